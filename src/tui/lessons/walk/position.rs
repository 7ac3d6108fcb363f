//! The position of a walk-through, and moving it forward or back.

use std::time::Duration;

use super::answers::{Part, Quiz};
use super::script::{Algorithm, Script, Stop};
use crate::explain::{Cell, Combine, Explanation, Quantity};
use crate::model::{Table, choices};
use crate::tui::context::Context;
use crate::tui::lessons::workspace::LESSON;
use crate::tui::panes::why::{self, entry};
use crate::tui::session::Session;
use crate::tui::state::Pane;

/// The speeds of playing, in strides per second.
pub(super) const PACES: [f64; 6] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0];

choices! {
    /// How far one key press moves.
    Stride {
        /// A whole step of the trellis, or a row of the model.
        Column = "column",
        /// One stop.
        Cell = "cell",
        /// One term of a stop's sum or maximum.
        Term = "term",
    }
}

pub(super) struct Walk {
    pub algorithm: Algorithm,
    pub stride: Stride,
    /// The number of the present stop in the [`Script`].
    pub at: usize,
    /// How many of the stop's terms are shown, or `None` once its result is.
    pub terms: Option<usize>,
    /// An index into [`PACES`].
    pub pace: usize,
    pub is_playing: bool,
    pub quiz: Quiz,
}

impl Walk {
    pub fn script(&self, session: &Session) -> Script {
        Script::new(self.algorithm, session.model(), session.sequence().len())
    }

    pub fn stop(&self, session: &Session) -> Stop {
        self.script(session).stop(self.at)
    }

    /// The arithmetic of the present stop, if it has any and its numbers are known.
    pub fn explanation(&self, session: &Session) -> Option<Explanation> {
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

    /// Whether the present stop's result is still hidden, while its terms are shown one by one or
    /// the student is asked for it.
    pub fn is_open(&self, session: &Session) -> bool {
        let is_unanswered = self.quiz.asking.as_ref().is_some_and(|asking| !asking.is_revealed);
        self.terms.is_some() || is_unanswered || self.has_backpointer_to_come(session)
    }

    /// Whether the present stop has a backpointer that is still to be asked for.
    pub fn has_backpointer_to_come(&self, session: &Session) -> bool {
        let Stop::Cell(cell) = self.stop(session) else { return false };
        self.quiz.asking.as_ref().is_some_and(|asking| asking.part == Part::Value)
            && cell.quantity == Quantity::Delta
            && why::explainer(session).is_some_and(|it| it.backpointer(cell).is_some())
    }

    /// Holds the cursor on the present stop.
    pub fn hold_cursor(&mut self, cx: &mut Context) {
        // Editing the data moves the cursor, so it ends the walk-through.
        if cx.ui.focus == Pane::Observations {
            return cx.close::<Self>();
        }
        self.at = self.at.min(self.script(cx).last());
        let (quantity, last) = (self.algorithm.quantity(), cx.sequence().len().saturating_sub(1));
        let ends = if quantity == Quantity::Beta { [last, 0] } else { [0, last] };
        // While the student is asked for the path, the cursor would reveal it.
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

    /// The number of terms that the present stop shows one by one.
    pub fn term_count(&self, session: &Session) -> usize {
        let is_by_term =
            self.stride == Stride::Term && !matches!(self.stop(session), Stop::Trace(_));
        let why =
            self.explanation(session).filter(|why| is_by_term && why.combine != Combine::Product);
        why.map_or(0, |why| why.terms.len())
    }

    pub fn go(&mut self, cx: &mut Context, at: usize) {
        (self.at, self.terms) = (at.min(self.script(cx).last()), None);
        self.hold_cursor(cx);
    }

    pub fn advance(&mut self, cx: &mut Context) {
        let script = self.script(cx);
        if let Some(terms) = self.terms {
            self.terms = Some(terms + 1).filter(|&terms| terms <= self.term_count(cx));
        } else if self.stop(cx) == Stop::Apply {
            leave(cx);
            cx.step_through_updates(1);
        } else if self.at < script.last() {
            let next = self.at + 1;
            let at = if self.stride == Stride::Column { *script.column(next).end() } else { next };
            self.go(cx, at);
            self.terms = (self.term_count(cx) > 0).then_some(1);
        }
    }

    pub fn retreat(&mut self, cx: &mut Context) {
        let terms = self.terms.map_or(self.term_count(cx), |terms| terms - 1);
        if terms > 0 && self.stride == Stride::Term {
            self.terms = Some(terms);
        } else {
            let first = *self.script(cx).column(self.at).start();
            let start = if self.stride == Stride::Column { first } else { self.at };
            self.go(cx, start.saturating_sub(1));
        }
    }

    pub fn finish_stage(&mut self, cx: &mut Context) {
        let script = self.script(cx);
        self.go(cx, script.stage_end(script.last().min(self.at + 1)));
    }

    pub fn toggle(&mut self, cx: &mut Context) {
        (self.is_playing, self.quiz.shows_tally) = (!self.is_playing, false);
        self.play(cx);
    }

    /// Takes a stride and sets the timer for the next. It stops short of applying an update.
    pub fn play(&mut self, cx: &mut Context) {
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

pub(super) fn leave(cx: &mut Context) {
    cx.close::<Walk>();
    cx.ui.focus = Pane::Trellis;
}

/// The state of the Viterbi path at `step`, if both exist.
pub(super) fn on_best_path(session: &Session, step: usize) -> Option<usize> {
    let states = &session.checkpoints()?.path()?.states;
    (step < states.len()).then(|| states.get(step))?
}
