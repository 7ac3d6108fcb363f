//! The explorer without a terminal, for snapshots and tests. Background work is finished after each
//! key and timers run only on request, so the same keys always give the same screen.

use std::sync::mpsc::{Receiver, channel};

use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};

use crate::files::{Error, Result};
use crate::model::quoted;
use crate::tui::app::App;
use crate::tui::session::Event;
use crate::tui::state::Launch;
use crate::tui::terminal::{Background, Input};
use crate::tui::{notation, svg};

/// One screen.
pub struct Shot {
    /// Its cells.
    pub buffer: Buffer,
    /// The background that its colours were chosen for.
    pub background: Background,
}

impl Shot {
    /// The screen as lines of text.
    pub fn text(&self) -> String {
        svg::text(&self.buffer)
    }

    /// The screen as an SVG picture.
    pub fn svg(&self) -> String {
        svg::picture(&self.buffer, self.background)
    }
}

/// The screen that `keys` lead to. See [`Driver::keys`] for how they are written.
pub fn snapshot(launch: Launch, keys: &str, width: u16, height: u16) -> Result<Shot> {
    Ok(Driver::new(launch, width, height)?.keys(keys)?.shot())
}

/// An explorer that is driven by strings of keys.
pub struct Driver {
    pub(in crate::tui) app: App,
    events: Receiver<Event>,
}

impl Driver {
    /// Opens the explorer on a screen of this size, and waits for its data.
    pub fn new(launch: Launch, width: u16, height: u16) -> Result<Self> {
        let (sender, events) = channel();
        let mut driver = Self { app: App::new(launch, sender, false)?, events };
        driver.app.ui.size = Size::new(width, height);
        driver.settle();
        driver.app.failure.take().map_or(Ok(driver), Err)
    }

    /// Presses keys: a letter stands for itself, and other keys are written `<Enter>`, `<Esc>`,
    /// `<Tab>`, `<Left>`, `<C-s>` and so on. `<lt>` is `<`, and `<Wait>` lets the next timer run.
    pub fn keys(&mut self, keys: &str) -> Result<&mut Self> {
        for token in notation::tokens(keys) {
            if token == "<Wait>" {
                self.app.jobs.deadline().into_iter().for_each(|due| self.app.run_timers(due));
                self.settle();
                continue;
            }
            let key = notation::press(token).ok_or_else(|| {
                Error::new(format!("{} is not a key", quoted(token)))
                    .mend("keys are letters, or names such as <Enter>, <Esc>, <Left> and <C-s>")
            })?;
            self.send(Input::Key(key));
        }
        self.app.failure.take().map_or(Ok(self), Err)
    }

    pub(in crate::tui) fn send(&mut self, input: Input) -> &mut Self {
        self.app.handle(Event::Input(input));
        self.settle();
        self
    }

    pub(in crate::tui) fn settle(&mut self) {
        self.app.refresh();
        while self.app.jobs.running().next().is_some() {
            let Ok(event) = self.events.recv() else { break };
            self.app.handle(event);
            self.app.refresh();
        }
        self.app.present(&mut Buffer::empty(Rect::from(self.app.ui.size)));
    }

    /// The screen now.
    pub fn shot(&self) -> Shot {
        Shot { buffer: self.app.picture(), background: self.app.theme().background() }
    }

    /// The screen now, as lines of text.
    pub fn text(&self) -> String {
        self.shot().text()
    }
}

#[cfg(test)]
impl Driver {
    /// An explorer that waits for its followed file to grow, as it does on a terminal.
    pub(in crate::tui) fn live(launch: Launch) -> Self {
        let (sender, events) = channel();
        let mut app = App::new(launch, sender, true).unwrap();
        app.parts.context::<crate::tui::disk::Disk>().own.recovery.home = None;
        Self { app, events }
    }

    /// Handles events and timers until `is_done`, even if jobs are still running.
    pub(in crate::tui) fn run_until(
        &mut self,
        is_done: impl Fn(&crate::tui::session::Session) -> bool,
    ) {
        use std::time::{Duration, Instant};
        let began = Instant::now();
        while !is_done(&self.app) {
            assert!(began.elapsed() < Duration::from_secs(60), "{}", self.text());
            self.events
                .recv_timeout(Duration::from_millis(5))
                .into_iter()
                .for_each(|event| self.app.handle(event));
            self.app.run_timers(Instant::now());
            if !is_done(&self.app) {
                self.app.refresh();
            }
        }
    }
}
