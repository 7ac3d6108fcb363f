//! The state that all the features share, and the operations that keep its parts consistent.

pub(super) mod at_step;
mod cursor;
mod history;
mod inference;
mod jobs;
pub(super) mod terms;
pub(super) mod training;
mod uncertainty;

use std::any::Any;
use std::sync::mpsc::Sender;

use super::draw::{Theme, ThemeName, glyphs};
use super::state::cursor::{Cursor, Trail};
use super::state::document::Document;
use super::state::inference::{Counted, Errors, Inference};
use super::state::jobs::{self as scheduler, Jobs};
use super::state::training::Settings;
use super::state::{Action, Launch, Layout, Message, Outcome, Request, Ui, ViewAction};
use super::terminal::Background;
use crate::files::Error;

/// The names of the jobs that read data, whose progress the panes show.
pub(crate) const LOADING: &str = "loading";
pub(crate) const FOLLOWING: &str = "following";

/// The owner of a session. Timers and the replies of jobs are called with it, and downcast it to
/// get their context. The trait keeps this module from importing the features.
pub(crate) trait Host: Any {
    fn session(&mut self) -> &mut Session;
}

pub(crate) type Event = scheduler::Event<dyn Host>;
pub(crate) type JobHandle = scheduler::JobHandle<dyn Host>;

pub(crate) struct Session {
    pub launch: Launch,
    /// False in snapshots and tests, which must not depend on time or on earlier runs.
    pub is_live: bool,
    pub document: Document,
    pub cursor: Cursor,
    pub trail: Trail,
    inference: Inference,
    pub counted: Counted,
    errors: Errors,
    pub training: Settings,
    pub jobs: Jobs<dyn Host>,
    pub ui: Ui,
    /// The actions that handlers have requested, which the event loop has yet to carry out.
    pub actions: Vec<Action>,
}

impl Session {
    pub fn new(launch: Launch, events: Sender<Event>, is_live: bool) -> Self {
        Self {
            launch,
            is_live,
            document: Document::blank(),
            cursor: Cursor::default(),
            trail: Trail::default(),
            inference: Inference::default(),
            counted: Counted::default(),
            errors: Errors::default(),
            training: Settings::default(),
            jobs: Jobs::new(events),
            ui: Ui::default(),
            actions: Vec::new(),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.ui.layout
    }

    pub fn theme(&self) -> Theme {
        Theme(self.launch.look.theme.unwrap_or(match self.ui.background {
            Background::Dark => ThemeName::Dark,
            Background::Light => ThemeName::Light,
        }))
    }

    /// `text` with its Greek letters, subscripts and keys spelled out, where only ASCII is drawn.
    pub fn spelled(&self, text: &str) -> String {
        glyphs::spelled(text, self.launch.look.ascii)
    }

    pub fn inform(&mut self, text: impl ToString) {
        self.ui.message = Some(Message { text: text.to_string(), is_warning: false });
    }

    pub fn warn(&mut self, text: impl ToString) {
        self.ui.message = Some(Message { text: text.to_string(), is_warning: true });
    }

    /// Shows the notes from reading or fitting, unless they are empty.
    pub fn note(&mut self, notes: &str) {
        if !notes.is_empty() {
            self.inform(format!("Note: {notes}"));
        }
    }

    /// Runs `action`, and shows the reason if it refuses.
    pub fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Outcome) {
        action(self).unwrap_or_else(|refusal| self.warn(refusal.0));
    }

    pub fn request(&mut self, action: Action) {
        self.actions.push(action);
    }

    pub fn request_view(&mut self, action: ViewAction) {
        self.request(Action::View(action));
    }

    /// Puts `text` on the user's clipboard.
    pub fn copy(&mut self, text: impl Into<String>) {
        self.request(Action::Terminal(Request::Copy(text.into())));
    }

    /// Leaves the explorer, to report `error` as a command would.
    pub fn fail(&mut self, error: Error) {
        self.request(Action::Fail(error));
    }
}
