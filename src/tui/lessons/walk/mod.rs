//! A walk-through: an algorithm fills an empty trellis, as slowly as the user likes.

mod draw;
pub(super) mod quiz;
mod script;

use std::time::Duration;

use quiz::Quiz;
use ratatui::layout::Rect;
pub(super) use script::Algorithm;
use script::{Script, Stop};

use super::workspace::{self, LESSON};
use crate::explain::{Cell, Combine, Explanation, Quantity};
use crate::model::Table;
use crate::tui::context::{Context, Layer, Layers, Scene, key};
use crate::tui::draw::Canvas;
use crate::tui::keymap::Keymap;
use crate::tui::panes::why::{self, entry};
use crate::tui::session::Session;
use crate::tui::state::{Lit, Mark, Outcome, Pane, Place};
use crate::tui::terminal::Input;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In a walk-through",
    keys: &[
        &key("l <Right> <Enter>", "Go on", |cx| by_hand(cx, Walk::advance)).hint("←→ go"),
        &key("h <Left> <Backspace>", "Go back", |cx| by_hand(cx, Walk::retreat)),
        &key("a", "Answer the next one yourself; typing a number does too", |cx| {
            cx.with(Walk::start_asking)
        })
        .hint("a answer"),
        &key("j <Down>", "Smaller strides: column, cell, term", |cx| stride(cx, 1))
            .hint("↑↓ stride"),
        &key("k <Up>", "Larger strides", |cx| stride(cx, -1)),
        &key("<Space>", "Play or pause", |cx| cx.with(Walk::toggle)).hint("Space play"),
        &key("+ =", "Play faster", |cx| pace(cx, 1)),
        &key("-", "Play slower", |cx| pace(cx, -1)),
        &key("<Tab>", "The next algorithm", |cx| switch(cx, 1)).hint("Tab algorithm"),
        &key("<BackTab>", "The algorithm before", |cx| switch(cx, Algorithm::ALL.len() - 1)),
        &key("G <End> L <PageDown>", "Finish this stage", |cx| by_hand(cx, Walk::finish_stage)),
        &key("g <Home> H <PageUp>", "Back to the empty trellis", |cx| switch(cx, 0)),
        &key("<Esc>", "Leave", leave),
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
    quiz: Quiz,
}

/// Walks through whatever makes the view on screen.
pub(super) fn open(cx: &mut Context) {
    begin(
        cx,
        match cx.cursor.quantity {
            Quantity::Alpha | Quantity::Filter => Algorithm::Forward,
            Quantity::Beta => Algorithm::Backward,
            Quantity::Delta => Algorithm::Viterbi,
            Quantity::Gamma | Quantity::Xi => Algorithm::Update,
        },
    );
}

pub(super) fn open_update(cx: &mut Context) {
    begin(cx, Algorithm::Update);
}

pub(super) fn open_named(cx: &mut Context, name: &str) -> Outcome {
    match Algorithm::named(name) {
        Some(algorithm) => begin(cx, algorithm),
        None if name.is_empty() => open(cx),
        None => return Err(format!("choose one of {}", Algorithm::NAMES.join(", ")).into()),
    }
    Ok(())
}

fn begin(cx: &mut Context, algorithm: Algorithm) {
    let walk = Walk {
        algorithm,
        stride: Stride::Cell,
        at: 0,
        terms: None,
        pace: 1,
        is_playing: false,
        quiz: Quiz::default(),
    };
    workspace::open_on_data(cx, walk);
}

pub(super) fn wants_counts(layers: &Layers) -> bool {
    layers.get::<Walk>().is_some_and(|walk| walk.algorithm == Algorithm::Update)
}

/// Whether a student is working the answers out, so that the rest of the screen must not give them.
pub(super) fn is_asking(layers: &Layers) -> bool {
    layers.get::<Walk>().is_some_and(|walk| walk.quiz.asking.is_some())
}

/// The edge that the backtrace has just followed, from the next step to `step`.
fn traced(session: &Session, step: usize) -> Option<Lit> {
    let (from, to) = (on_best_path(session, step)?, on_best_path(session, step + 1)?);
    let entry = session.model().transitions.table().at(from, to);
    Some(Lit {
        cells: vec![Quantity::Delta.at(step + 1, to)],
        entries: vec![entry],
        steps: Vec::new(),
    })
}

fn leave(cx: &mut Context) {
    cx.close::<Walk>();
    cx.ui.focus = Pane::Trellis;
}

fn by_hand(cx: &mut Context, action: fn(&mut Walk, &mut Context)) {
    cx.with(|walk: &mut Walk, cx| {
        (walk.is_playing, walk.quiz.shows_tally) = (false, false);
        action(walk, cx);
    });
}

fn stride(cx: &mut Context, by: isize) {
    cx.with(|walk: &mut Walk, _| {
        walk.stride = STRIDES[(walk.stride as usize).saturating_add_signed(by).min(2)].0;
    });
}

fn pace(cx: &mut Context, by: isize) {
    cx.with(|walk: &mut Walk, _| {
        walk.pace = walk.pace.saturating_add_signed(by).min(PACES.len() - 1)
    });
}

fn switch(cx: &mut Context, by: usize) {
    cx.with(|walk: &mut Walk, _| {
        walk.algorithm = Algorithm::ALL[(walk.algorithm as usize + by) % Algorithm::ALL.len()];
        (walk.at, walk.terms, walk.is_playing, walk.quiz) = (0, None, false, Quiz::default());
    });
}

impl Walk {
    fn script(&self, session: &Session) -> Script {
        Script::new(self.algorithm, session.model(), session.sequence().len())
    }

    fn stop(&self, session: &Session) -> Stop {
        self.script(session).stop(self.at)
    }

    /// The arithmetic of the present stop, if it has any and its numbers are known.
    fn explanation(&self, session: &Session) -> Option<Explanation> {
        match self.stop(session) {
            Stop::Cell(_) | Stop::Trace(_) => why::explanation(session),
            Stop::Total => Some(
                why::explainer(session)
                    .filter(|_| session.trellis().is_some())?
                    .total(self.algorithm.quantity()),
            ),
            Stop::Entry(at) => entry::explanation(session, at),
            Stop::Start | Stop::Apply => None,
        }
    }

    /// Whether the present stop's result is still to be found, by its terms or by the student.
    fn is_open(&self, session: &Session) -> bool {
        let is_unanswered = self.quiz.asking.as_ref().is_some_and(|asking| !asking.is_revealed);
        self.terms.is_some() || is_unanswered || self.has_backpointer_to_come(session)
    }

    /// The terms that the present stop gathers one by one.
    fn term_count(&self, session: &Session) -> usize {
        let gathers = self.stride == Stride::Term && !matches!(self.stop(session), Stop::Trace(_));
        let why =
            self.explanation(session).filter(|why| gathers && why.combine != Combine::Product);
        why.map_or(0, |why| why.terms.len())
    }

    fn go(&mut self, cx: &mut Context, at: usize) {
        (self.at, self.terms) = (at.min(self.script(cx).last()), None);
        self.refresh(cx);
    }

    fn advance(&mut self, cx: &mut Context) {
        let script = self.script(cx);
        if let Some(terms) = self.terms {
            self.terms = Some(terms + 1).filter(|&terms| terms <= self.term_count(cx));
        } else if self.stop(cx) == Stop::Apply {
            leave(cx);
            cx.step_through_updates(1);
        } else if self.at < script.last() {
            let next = self.at + 1;
            self.go(cx, if self.stride == Stride::Column { script.column(next).1 } else { next });
            self.terms = (self.term_count(cx) > 0).then_some(1);
        }
    }

    fn retreat(&mut self, cx: &mut Context) {
        let terms = self.terms.map_or(self.term_count(cx), |terms| terms - 1);
        if terms > 0 && self.stride == Stride::Term {
            self.terms = Some(terms);
        } else {
            let first = self.script(cx).column(self.at).0;
            self.go(
                cx,
                if self.stride == Stride::Column { first } else { self.at }.saturating_sub(1),
            );
        }
    }

    fn finish_stage(&mut self, cx: &mut Context) {
        let script = self.script(cx);
        self.go(cx, script.stage(script.last().min(self.at + 1)).1);
    }

    fn toggle(&mut self, cx: &mut Context) {
        (self.is_playing, self.quiz.shows_tally) = (!self.is_playing, false);
        self.play(cx);
    }

    /// Takes a stride and sets the timer for the next. It never makes the update unasked.
    fn play(&mut self, cx: &mut Context) {
        let is_over = |walk: &Self, session: &Session| {
            walk.at == walk.script(session).last() && walk.terms.is_none()
        };
        if self.is_playing && !is_over(self, cx) {
            self.advance(cx);
            let delay = Duration::from_secs_f64(1.0 / PACES[self.pace]);
            cx.after(LESSON, delay, |cx| cx.with(Self::play));
        }
        self.is_playing &= !is_over(self, cx);
    }
}

fn on_best_path(session: &Session, step: usize) -> Option<usize> {
    let states = &session.checkpoints()?.path()?.states;
    (step < states.len()).then(|| states.get(step))?
}

impl Layer for Walk {
    type Own = ();

    const IS_LESSON: bool = true;

    fn keymap(&self) -> &'static Keymap {
        if self.quiz.asking.is_some() { &quiz::KEYMAP } else { &KEYMAP }
    }

    fn input(&mut self, cx: &mut Context, input: &Input) -> bool {
        self.type_answer(cx, input)
    }

    fn place(&self) -> Place {
        if self.quiz.asking.is_some() { Place::Dialog } else { Place::Popup }
    }

    fn draw(&self, scene: &Scene, _: Rect, canvas: &mut Canvas) {
        draw::draw(self, scene, canvas);
    }

    fn mark(&self, session: &Session, cell: Cell) -> Option<Mark> {
        let script = self.script(session);
        if let Stop::Trace(reached) = script.stop(self.at) {
            let is_traced = cell.step >= reached + usize::from(self.is_open(session))
                && on_best_path(session, cell.step) == Some(cell.state);
            return is_traced.then_some(Mark::Chosen);
        }
        let done = self.at + usize::from(!self.is_open(session));
        script.place_of(cell).is_none_or(|place| place >= done).then_some(Mark::Hidden)
    }

    fn lit(&self, session: &Session) -> Option<Lit> {
        let stop = self.stop(session);
        if let Stop::Entry(entry) = stop {
            return Some(Lit { entries: vec![entry], ..Lit::default() });
        }
        let hides_inputs = self
            .quiz
            .asking
            .as_ref()
            .is_some_and(|it| !it.shows_inputs(stop) || self.has_backpointer_to_come(session));
        let Some(mut why) = self.explanation(session).filter(|_| !hides_inputs) else {
            return Some(Lit::default());
        };
        if let Some(terms) = self.terms {
            why.terms = why.terms.get(terms - 1).into_iter().cloned().collect();
            why.times.clear();
        } else if let Stop::Trace(step) = stop {
            return Some(traced(session, step).unwrap_or_default());
        }
        Some(why::inputs(session, why))
    }

    /// Holds the cursor on the present stop.
    fn refresh(&mut self, cx: &mut Context) {
        // Editing the data needs the cursor.
        if cx.ui.focus == Pane::Observations {
            return cx.close::<Self>();
        }
        self.at = self.at.min(self.script(cx).last());
        let (quantity, last) = (self.algorithm.quantity(), cx.sequence().len().saturating_sub(1));
        let ends = if quantity == Quantity::Beta { [last, 0] } else { [0, last] };
        // While the path is asked for, the cursor must not sit on it.
        let shows_path = quantity == Quantity::Delta
            && self
                .quiz
                .asking
                .as_ref()
                .is_none_or(|it| it.is_revealed && self.stop(cx) != Stop::Total);
        let best = |session: &Session, step| on_best_path(session, step).filter(|_| shows_path);
        cx.ui.focus = Pane::Trellis;
        match self.stop(cx) {
            Stop::Start => cx.show(quantity.at(ends[0], 0)),
            Stop::Cell(cell) => cx.show(cell),
            Stop::Total => cx.session.show(quantity.at(ends[1], best(cx, last).unwrap_or(0))),
            Stop::Trace(step) => cx.session.show(quantity.at(step, best(cx, step).unwrap_or(0))),
            Stop::Entry(entry) => {
                let is_move = entry.table == Table::Transitions;
                let cell = Cell { to: entry.column, ..Quantity::Xi.at(0, entry.state) };
                cx.show(if is_move { cell } else { quantity.at(0, entry.state) });
                (cx.cursor.entry, cx.ui.focus) = (entry, Pane::Model);
            }
            Stop::Apply => {}
        }
    }
}
