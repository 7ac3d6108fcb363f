//! A walk-through: an algorithm fills an empty trellis, one term, cell or column at a time.

mod answers;
mod draw;
mod position;
pub(super) mod quiz;
mod script;

use answers::Quiz;
use position::{PACES, Stride, Walk, leave, on_best_path};
use ratatui::layout::Rect;
pub(super) use script::Algorithm;
use script::Stop;

use super::workspace;
use crate::explain::{Cell, Quantity};
use crate::tui::context::{Context, Layer, Layers, Scene, key};
use crate::tui::draw::Canvas;
use crate::tui::keymap::Keymap;
use crate::tui::panes::why;
use crate::tui::session::Session;
use crate::tui::state::{Lit, Mark, Outcome, Place};
use crate::tui::terminal::Input;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In a walk-through",
    keys: &[
        &key("l <Right> <Enter>", "Go on", |cx| pause_and(cx, Walk::advance)).hint("←→ go"),
        &key("h <Left> <Backspace>", "Go back", |cx| pause_and(cx, Walk::retreat)),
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
        &key("G <End> L <PageDown>", "Finish this stage", |cx| pause_and(cx, Walk::finish_stage)),
        &key("g <Home> H <PageUp>", "Back to the empty trellis", |cx| switch(cx, 0)),
        &key("<Esc>", "Leave", leave),
    ],
    commands: &[],
};

/// Walks through the algorithm that computes the view on screen.
pub(super) fn open(cx: &mut Context) {
    let algorithm = match cx.cursor.quantity {
        Quantity::Alpha | Quantity::Filter => Algorithm::Forward,
        Quantity::Beta => Algorithm::Backward,
        Quantity::Delta => Algorithm::Viterbi,
        Quantity::Gamma | Quantity::Xi => Algorithm::Update,
    };
    begin(cx, algorithm);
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

/// Whether a walk-through needs the expected counts of the next update.
pub(super) fn wants_counts(layers: &Layers) -> bool {
    layers.get::<Walk>().is_some_and(|walk| walk.algorithm == Algorithm::Update)
}

/// Whether a student is answering, so that the rest of the screen must hide the answers.
pub(super) fn is_asking(layers: &Layers) -> bool {
    layers.get::<Walk>().is_some_and(|walk| walk.quiz.asking.is_some())
}

/// The edge that the backtrace has just followed, from the next step to `step`.
fn traced_edge(session: &Session, step: usize) -> Option<Lit> {
    let (from, to) = (on_best_path(session, step)?, on_best_path(session, step + 1)?);
    let entry = session.model().transitions.table().at(from, to);
    Some(Lit {
        cells: vec![Quantity::Delta.at(step + 1, to)],
        entries: vec![entry],
        steps: Vec::new(),
    })
}

/// Pauses the walk-through, and runs `action` on it.
fn pause_and(cx: &mut Context, action: fn(&mut Walk, &mut Context)) {
    cx.with(|walk: &mut Walk, cx| {
        (walk.is_playing, walk.quiz.shows_tally) = (false, false);
        action(walk, cx);
    });
}

fn stride(cx: &mut Context, by: isize) {
    cx.with(|walk: &mut Walk, _| {
        let at = (walk.stride as usize).saturating_add_signed(by);
        walk.stride = Stride::ALL[at.min(Stride::ALL.len() - 1)];
    });
}

fn pace(cx: &mut Context, by: isize) {
    cx.with(|walk: &mut Walk, _| {
        walk.pace = walk.pace.saturating_add_signed(by).min(PACES.len() - 1)
    });
}

/// Starts again, with the algorithm that is `by` places further on.
fn switch(cx: &mut Context, by: usize) {
    cx.with(|walk: &mut Walk, _| {
        walk.algorithm = Algorithm::ALL[(walk.algorithm as usize + by) % Algorithm::ALL.len()];
        (walk.at, walk.terms, walk.is_playing, walk.quiz) = (0, None, false, Quiz::default());
    });
}

impl Layer for Walk {
    type Own = ();

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Popup;
    const IS_LESSON: bool = true;

    fn keymap(&self) -> &'static Keymap {
        if self.quiz.asking.is_some() { &quiz::KEYMAP } else { Self::KEYMAP }
    }

    fn input(&mut self, cx: &mut Context, input: &Input) -> bool {
        self.type_answer(cx, input)
    }

    fn place(&self) -> Place {
        if self.quiz.asking.is_some() { Place::Dialog } else { Self::PLACE }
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
            return Some(traced_edge(session, step).unwrap_or_default());
        }
        Some(why::inputs(session, why))
    }

    fn refresh(&mut self, cx: &mut Context) {
        self.hold_cursor(cx);
    }
}
