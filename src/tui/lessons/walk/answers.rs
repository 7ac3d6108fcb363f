//! The record of a student's answers in a walk-through.

use std::collections::BTreeSet;

use super::script::Stop;
use crate::explain::practice::{Attempt, Judgement, Tally};
use crate::tui::overlays::TextInput;

/// The part of a stop that is asked for. A cell of Viterbi has two: δ, and then ψ.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    #[default]
    Value,
    Backpointer,
}

/// The response to the last answer.
pub(super) struct Feedback {
    pub text: String,
    /// `None` if the answer could not be read.
    pub judgement: Option<Judgement>,
}

/// The question that is being asked at the walk-through's stop.
#[derive(Default)]
pub(super) struct Asking {
    pub part: Part,
    pub attempt: Attempt,
    pub field: TextInput,
    pub last_typed: String,
    pub feedback: Option<Feedback>,
    /// Whether the hints have run out, and the answer is on screen.
    pub is_revealed: bool,
}

impl Asking {
    /// Whether the inputs of the answer may be highlighted. If the answer is a state, they would
    /// reveal it.
    pub fn shows_inputs(&self, stop: Stop) -> bool {
        self.is_revealed
            || self.attempt.hints > 1 && self.part == Part::Value && !matches!(stop, Stop::Trace(_))
    }
}

/// The student's practice on one algorithm.
#[derive(Default)]
pub(super) struct Quiz {
    pub asking: Option<Asking>,
    pub tally: Tally,
    /// The questions in the tally, so that going back does not count one twice.
    pub counted: BTreeSet<(usize, Part)>,
    /// Whether the tally is on screen, in place of the stop's arithmetic.
    pub shows_tally: bool,
}
