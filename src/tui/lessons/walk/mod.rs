//! A walk-through: an algorithm fills an empty trellis, as slowly as the user likes.

mod draw;
mod script;

use std::time::Duration;

use ratatui::layout::Rect;
pub(super) use script::Algorithm;
use script::{Script, Stop};

use super::desk::{self, LESSON};
use crate::explain::{Cell, Combine, Explanation, Quantity};
use crate::tui::panes::why::{self, entry};
use crate::tui::{App, Canvas, Keymap, Layer, Lit, Mark, Pane, Place, key};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In a walk-through",
    keys: &[
        key("l <Right> <Enter>", "Go on", |app| by_hand(app, Walk::advance)).hint("←→ go"),
        key("h <Left> <Backspace>", "Go back", |app| by_hand(app, Walk::retreat)),
        key("j <Down>", "Smaller strides: column, cell, term", |app| stride(app, 1))
            .hint("↑↓ cell or term"),
        key("k <Up>", "Larger strides", |app| stride(app, -1)),
        key("<Space>", "Play or pause", |app| app.with(Walk::toggle)).hint("Space play"),
        key("+ =", "Play faster", |app| pace(app, 1)).hint("+- pace"),
        key("-", "Play slower", |app| pace(app, -1)),
        key("<Tab>", "The next algorithm", |app| switch(app, 1)).hint("Tab algorithm"),
        key("<BackTab>", "The algorithm before", |app| switch(app, Algorithm::ALL.len() - 1)),
        key("G <End> L <PageDown>", "Finish this stage", |app| by_hand(app, Walk::finish_stage)),
        key("g <Home> H <PageUp>", "Back to the empty trellis", |app| switch(app, 0)),
        key("<Esc>", "Leave", leave),
    ],
    commands: &[],
};

/// Strides a second.
const PACES: [f64; 6] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0];

/// How much one key press does.
#[derive(Clone, Copy, PartialEq)]
enum Stride {
    /// A whole step of the trellis, or a row of the model.
    Column,
    Cell,
    Term,
}

const STRIDES: [(Stride, &str); 3] =
    [(Stride::Column, "column"), (Stride::Cell, "cell"), (Stride::Term, "term")];

struct Walk {
    algorithm: Algorithm,
    stride: Stride,
    /// The number of the stop.
    at: usize,
    /// How many of its terms have been gathered, unless it is done.
    terms: Option<usize>,
    pace: usize,
    is_playing: bool,
}

/// Walks through whatever makes the view on screen.
pub(super) fn open(app: &mut App) {
    begin(
        app,
        match app.cursor.quantity {
            Quantity::Alpha | Quantity::Filter => Algorithm::Forward,
            Quantity::Beta => Algorithm::Backward,
            Quantity::Delta => Algorithm::Viterbi,
            Quantity::Gamma | Quantity::Xi => Algorithm::Update,
        },
    );
}

pub(super) fn open_update(app: &mut App) {
    begin(app, Algorithm::Update);
}

pub(super) fn open_named(app: &mut App, name: &str) -> crate::tui::Outcome {
    match Algorithm::named(name) {
        Some(algorithm) => begin(app, algorithm),
        None if name.is_empty() => open(app),
        None => return Err(format!("choose one of {}", Algorithm::NAMES.join(", ")).into()),
    }
    Ok(())
}

fn begin(app: &mut App, algorithm: Algorithm) {
    let walk =
        Walk { algorithm, stride: Stride::Cell, at: 0, terms: None, pace: 1, is_playing: false };
    desk::open_on_data(app, walk);
}

pub(super) fn wants_counts(app: &App) -> bool {
    app.layer::<Walk>().is_some_and(|walk| walk.algorithm == Algorithm::Update)
}

fn leave(app: &mut App) {
    app.close::<Walk>();
    app.focus = Pane::Trellis;
}

fn by_hand(app: &mut App, action: fn(&mut Walk, &mut App)) {
    app.with(|walk: &mut Walk, app| {
        walk.is_playing = false;
        action(walk, app);
    });
}

fn stride(app: &mut App, by: isize) {
    app.with(|walk: &mut Walk, _| {
        walk.stride = STRIDES[(walk.stride as usize).saturating_add_signed(by).min(2)].0;
    });
}

fn pace(app: &mut App, by: isize) {
    app.with(|walk: &mut Walk, _| {
        walk.pace = walk.pace.saturating_add_signed(by).min(PACES.len() - 1)
    });
}

fn switch(app: &mut App, by: usize) {
    app.with(|walk: &mut Walk, _| {
        walk.algorithm = Algorithm::ALL[(walk.algorithm as usize + by) % Algorithm::ALL.len()];
        (walk.at, walk.terms, walk.is_playing) = (0, None, false);
    });
}

impl Walk {
    fn script(&self, app: &App) -> Script {
        Script::new(self.algorithm, app.model(), app.sequence().len())
    }

    fn stop(&self, app: &App) -> Stop {
        self.script(app).stop(self.at)
    }

    /// The arithmetic of the present stop, if it has any and its numbers are known.
    fn explanation(&self, app: &App) -> Option<Explanation> {
        match self.stop(app) {
            Stop::Cell(_) | Stop::Trace(_) => why::explanation(app),
            Stop::Total => Some(
                why::explainer(app)
                    .filter(|_| app.trellis().is_some())?
                    .total(self.algorithm.quantity()),
            ),
            Stop::Entry(at) => entry::explanation(app, at),
            Stop::Start | Stop::Apply => None,
        }
    }

    /// The terms that the present stop gathers one by one.
    fn term_count(&self, app: &App) -> usize {
        let gathers = self.stride == Stride::Term && !matches!(self.stop(app), Stop::Trace(_));
        let why = self.explanation(app).filter(|why| gathers && why.combine != Combine::Product);
        why.map_or(0, |why| why.terms.len())
    }

    fn go(&mut self, app: &mut App, at: usize) {
        (self.at, self.terms) = (at.min(self.script(app).last()), None);
        self.refresh(app);
    }

    fn advance(&mut self, app: &mut App) {
        let script = self.script(app);
        if let Some(terms) = self.terms {
            self.terms = Some(terms + 1).filter(|&terms| terms <= self.term_count(app));
        } else if self.stop(app) == Stop::Apply {
            leave(app);
            app.scrub(1);
        } else if self.at < script.last() {
            let next = self.at + 1;
            self.go(app, if self.stride == Stride::Column { script.column(next).1 } else { next });
            self.terms = (self.term_count(app) > 0).then_some(1);
        }
    }

    fn retreat(&mut self, app: &mut App) {
        let terms = self.terms.map_or(self.term_count(app), |terms| terms - 1);
        if terms > 0 && self.stride == Stride::Term {
            self.terms = Some(terms);
        } else {
            let first = self.script(app).column(self.at).0;
            self.go(
                app,
                if self.stride == Stride::Column { first } else { self.at }.saturating_sub(1),
            );
        }
    }

    fn finish_stage(&mut self, app: &mut App) {
        let script = self.script(app);
        self.go(app, script.stage(script.last().min(self.at + 1)).1);
    }

    fn toggle(&mut self, app: &mut App) {
        self.is_playing = !self.is_playing;
        self.play(app);
    }

    /// Takes a stride and sets the timer for the next. It never makes the update unasked.
    fn play(&mut self, app: &mut App) {
        let is_over =
            |walk: &Self, app: &App| walk.at == walk.script(app).last() && walk.terms.is_none();
        if self.is_playing && !is_over(self, app) {
            self.advance(app);
            let delay = Duration::from_secs_f64(1.0 / PACES[self.pace]);
            app.after(LESSON, delay, |app| app.with(Self::play));
        }
        self.is_playing &= !is_over(self, app);
    }
}

fn on_best_path(app: &App, step: usize) -> Option<usize> {
    let states = &app.checkpoints()?.path()?.states;
    (step < states.len()).then(|| states.get(step))?
}

impl Layer for Walk {
    fn keymap(&self) -> &'static Keymap {
        &KEYMAP
    }

    fn place(&self) -> Place {
        Place::Popup
    }

    fn draw(&self, app: &App, _: Rect, canvas: &mut Canvas) {
        draw::draw(self, app, canvas);
    }

    fn mark(&self, app: &App, cell: Cell) -> Option<Mark> {
        let script = self.script(app);
        if let Stop::Trace(reached) = script.stop(self.at) {
            let is_traced =
                cell.step >= reached && on_best_path(app, cell.step) == Some(cell.state);
            return is_traced.then_some(Mark::Chosen);
        }
        let done = self.at + usize::from(self.terms.is_none());
        script.place_of(cell).is_none_or(|place| place >= done).then_some(Mark::Hidden)
    }

    fn lit(&self, app: &App) -> Option<Lit> {
        let stop = self.stop(app);
        if let Stop::Entry(entry) = stop {
            return Some(Lit { entries: vec![entry], ..Lit::default() });
        }
        let Some(mut why) = self.explanation(app) else { return Some(Lit::default()) };
        if let Some(terms) = self.terms {
            why.terms = why.terms.get(terms - 1).into_iter().cloned().collect();
            why.times.clear();
        } else if matches!(stop, Stop::Trace(_)) {
            why.terms = why.weightiest().into_iter().cloned().collect();
        }
        Some(why::inputs(app, why))
    }

    /// Holds the cursor on the present stop.
    fn refresh(&mut self, app: &mut App) {
        // Editing the data needs the cursor.
        if app.focus == Pane::Observations {
            return app.close::<Self>();
        }
        self.at = self.at.min(self.script(app).last());
        let (quantity, last) = (self.algorithm.quantity(), app.sequence().len().saturating_sub(1));
        let ends = if quantity == Quantity::Beta { [last, 0] } else { [0, last] };
        let best =
            |app: &App, step| on_best_path(app, step).filter(|_| quantity == Quantity::Delta);
        app.focus = Pane::Trellis;
        match self.stop(app) {
            Stop::Start => app.show(quantity.at(ends[0], 0)),
            Stop::Cell(cell) => app.show(cell),
            Stop::Total => app.show(quantity.at(ends[1], best(app, last).unwrap_or(0))),
            Stop::Trace(step) => app.show(quantity.at(step, best(app, step).unwrap_or(0))),
            Stop::Entry(entry) => {
                let is_move = entry.table == crate::model::Table::Transitions;
                let cell = Cell { to: entry.column, ..Quantity::Xi.at(0, entry.state) };
                app.show(if is_move { cell } else { quantity.at(0, entry.state) });
                (app.cursor.entry, app.focus) = (entry, Pane::Model);
            }
            Stop::Apply => {}
        }
    }
}
