//! The event loop's state. It passes each handler a context, and carries out the actions that
//! result.

use std::any::TypeId;
use std::ops::{Deref, DerefMut};
use std::sync::mpsc::Sender;
use std::time::Instant;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use super::context::{Layers, Parts};
use super::disk::{self, Disk};
use super::draw::Target;
use super::editing::{self, Editing};
use super::keymap::Keymap;
use super::keys::{self, command_line, help};
use super::lessons::{self, Lessons};
use super::session::{Event, Session};
use super::state::cursor::Cursor;
use super::state::{Action, Launch, Pane, Place, Request};
use super::terminal::{Input, Mouse, MouseKind, command_key};
use super::{analysis, layout, panes, screen};
use crate::files::{Error, ModelFile, Result};

/// Each function brings one feature up to date, and is idempotent. Their order is arbitrary.
const REFRESHERS: [fn(&mut Parts); 6] = [
    |parts| disk::refresh(&mut parts.context()),
    |parts| panes::why::refresh(&mut parts.session),
    |parts| panes::trellis::keep_cursor_near_top(&mut parts.context()),
    analysis::refresh,
    |parts| lessons::refresh(&mut parts.context()),
    |parts| {
        for kind in parts.layers.kinds() {
            parts.with_layer(kind, |layer, parts| layer.update(parts));
        }
    },
];

/// A refresh takes two or three rounds. The limit only keeps a fault from freezing the screen.
const MOST_ROUNDS: usize = 12;

/// The shared state that one refresher may change and another may depend on.
#[derive(PartialEq)]
struct Fingerprint {
    revision: u64,
    cursor: Cursor,
    focus: Pane,
    zoomed: [bool; 2],
    layers: Vec<TypeId>,
    wants_counts: bool,
}

pub(super) struct App {
    pub parts: Parts,
    pub refreshers: Vec<fn(&mut Parts)>,
    pub requests: Vec<Request>,
    pub failure: Option<Error>,
    /// The clickable areas of the screen as last drawn.
    targets: Vec<Target>,
}

impl Deref for App {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.parts.session
    }
}

impl DerefMut for App {
    fn deref_mut(&mut self) -> &mut Session {
        &mut self.parts.session
    }
}

impl App {
    /// Reads the model now, so that a bad one is an ordinary error, and the data in the background.
    pub fn new(launch: Launch, events: Sender<Event>, is_live: bool) -> Result<Self> {
        let file = launch.model.as_deref().map(ModelFile::open_or_built_in);
        let problem = launch.problem.clone().map(disk::new_model::problem_file);
        let file = file.map(disk::read::with_room).transpose()?.or(problem);
        let mut parts = Parts {
            session: Session::new(launch, events, is_live),
            layers: Layers::default(),
            features: vec![
                Box::new(()),
                Box::<Disk>::default(),
                Box::<Editing>::default(),
                Box::<Lessons>::default(),
            ],
        };
        parts.features.extend(analysis::states());
        let cx = &mut parts.context::<Disk>();
        cx.own.recovery.home = disk::recovery::home().filter(|_| is_live);
        match file {
            Some(file) => disk::load::open_model(cx, file),
            None if cx.launch.sources.is_empty() => disk::picker::open(cx),
            None => disk::load::load_data(cx),
        }
        let refreshers = REFRESHERS.to_vec();
        Ok(Self { parts, refreshers, requests: Vec::new(), failure: None, targets: Vec::new() })
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Report(report) => match self.jobs.receive(report) {
                Ok(reply) => reply.into_iter().for_each(|reply| reply(&mut self.parts)),
                Err(error) => self.warn(error),
            },
            Event::Input(Input::Background(background)) => self.ui.background = background,
            Event::Input(Input::Suspend) => self.requests.push(Request::Suspend),
            Event::Input(Input::Redraw | Input::Close) => {}
            Event::Input(input) => self.input(&input),
        }
        self.perform_actions();
    }

    /// Runs the timers that are due by `now`.
    pub fn run_timers(&mut self, now: Instant) {
        self.jobs.take_due(now).into_iter().for_each(|alarm| alarm(&mut self.parts));
        self.perform_actions();
    }

    fn perform_actions(&mut self) {
        while !self.actions.is_empty() {
            std::mem::take(&mut self.actions).into_iter().for_each(|action| self.perform(action));
        }
    }

    fn perform(&mut self, action: Action) {
        let parts = &mut self.parts;
        match action {
            Action::Terminal(request) => self.requests.push(request),
            Action::Fail(error) => {
                self.failure = Some(error);
                self.requests.push(Request::Quit);
            }
            Action::Invoke(keys) => {
                let mut rows = self.keymaps().into_iter().flat_map(|keymap| keymap.keys);
                if let Some(row) = rows.find(|row| row.keys == keys) {
                    row.handler.run(&mut self.parts);
                }
            }
            Action::Help => help::open(&mut parts.context()),
            Action::OpenCommandLine => command_line::open(&mut parts.context()),
            Action::RunCommand(line) => {
                if let Err(refusal) = command_line::run(parts, &line) {
                    command_line::reopen(&mut parts.context(), line, refusal);
                }
            }
            Action::Save => parts.context().attempt(|cx| disk::save::save(cx, "", false)),
            Action::Quit => disk::save::quit(&mut parts.context()),
            Action::PickModel => disk::picker::open(&mut parts.context()),
            Action::ReadData => disk::load::load_data(&mut parts.context()),
            Action::Fit(data) => analysis::fit(&mut parts.context(), *data),
            Action::View(action) => analysis::perform(parts, action),
            Action::CopyScreen => {
                let picture = screen::picture(parts);
                analysis::copy_screen(&mut parts.session, &picture);
            }
            Action::ExportScreen(path) => {
                let picture = screen::picture(parts);
                analysis::save_screen(&mut parts.context(), &picture, path);
            }
            Action::ReleaseCheckpoints => analysis::stop_summarising(&mut parts.session),
            Action::Spliced { removed, inserted, changed } => {
                analysis::spliced(&mut parts.context(), removed, inserted, changed);
            }
        }
    }

    fn input(&mut self, input: &Input) {
        self.ui.message = None;
        // Keys that arrive together must act as they would one at a time.
        self.refresh();
        let top = self.parts.layers.kinds().pop();
        if top.and_then(|top| self.parts.with_layer(top, |layer, parts| layer.offer(parts, input)))
            == Some(true)
        {
            return;
        }
        match input {
            Input::Key(key) => self.press(command_key(*key)),
            Input::Paste(text) if !self.parts.layers.is_modal() => {
                editing::paste(&mut self.parts.context(), text)
            }
            Input::Mouse(Mouse { kind: MouseKind::Click, at }) => self.click(*at),
            Input::Mouse(Mouse { kind, at }) => self.wheel(*at, *kind == MouseKind::WheelDown),
            _ => {}
        }
    }

    pub fn keymaps(&self) -> Vec<&'static Keymap> {
        keys::active(&self.parts.scene())
    }

    fn press(&mut self, key: KeyEvent) {
        self.ui.pressed = [key.code, self.ui.pressed[0]];
        match self.keymaps().iter().find_map(|keymap| keymap.find(key)) {
            Some(binding) => binding.handler.run(&mut self.parts),
            None if key.code == KeyCode::Esc => keys::main::back(&mut self.parts.context()),
            None => {}
        }
    }

    fn click(&mut self, at: Position) {
        let targets = std::mem::take(&mut self.targets);
        if let Some(target) = targets.iter().rfind(|target| target.area.contains(at)) {
            (target.click)(&mut self.parts, at);
        }
    }

    /// The wheel acts as the arrow keys of the pane under the pointer.
    fn wheel(&mut self, at: Position, down: bool) {
        let layers = &self.parts.layers;
        let is_covered =
            layers.is_modal() || layers.iter().any(|layer| layer.placement() == Place::Screen);
        let pane = self.layout().pane_at(at).filter(|_| !is_covered);
        let code = match (pane.is_some_and(Pane::runs_sideways), down) {
            (true, true) => KeyCode::Right,
            (true, false) => KeyCode::Left,
            (false, true) => KeyCode::Down,
            (false, false) => KeyCode::Up,
        };
        self.ui.focus = pane.unwrap_or(self.ui.focus);
        self.press(code.into());
    }

    /// Brings everything that follows from the model, the data and the cursor up to date.
    ///
    /// Every refresher sees a current layout and current inference, and all of them run again until
    /// none changes the shared state. So the result does not depend on their order.
    pub fn refresh(&mut self) {
        let mut seen = self.derive();
        for _ in 0..MOST_ROUNDS {
            let mut is_stable = true;
            for at in 0..self.refreshers.len() {
                self.refreshers[at](&mut self.parts);
                self.perform_actions();
                if self.fingerprint() != seen {
                    (seen, is_stable) = (self.derive(), false);
                }
            }
            if is_stable {
                return;
            }
        }
        debug_assert!(false, "two refreshers undo each other's changes");
    }

    /// Updates the layout and the inference, which are functions of the shared state.
    fn derive(&mut self) -> Fingerprint {
        layout::update(self);
        self.infer();
        self.perform_actions();
        self.fingerprint()
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            revision: self.revision(),
            cursor: self.cursor,
            focus: self.ui.focus,
            zoomed: [self.ui.zoomed, self.ui.is_why_zoomed],
            layers: self.parts.layers.kinds(),
            wants_counts: self.counted.wants_next,
        }
    }

    /// Draws the screen, stores its clickable areas, and returns the caret's position.
    pub fn present(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let canvas = screen::paint(&self.parts, buffer);
        self.targets = canvas.targets;
        canvas.caret
    }

    /// The screen as it is now.
    pub fn picture(&self) -> Buffer {
        screen::picture(&self.parts)
    }
}
