//! Where a number came from, as data that any front end can lay out.
//!
//! The terms are worked out here from the same tables as the engine's values, but not by the same
//! code, so the tests can check each against the other.

mod cell;
mod counts;
mod derivation;
mod durations;
mod emission;
mod entry;
mod matrix;
mod paths;
pub mod practice;
mod recursions;
mod segmentation;
mod statistic;
mod words;
mod working;

pub use cell::{Cell, Numbers, Quantity};
pub use emission::describe;
pub use entry::Expectation;
pub use segmentation::word_ends;
pub use words::{observation, spelled, subscript};
pub use working::{Combine, Explanation, Factor, Input, Named, Term};

use crate::engine::Trellis;
use crate::model::{Model, Sequence};

/// Explains the cells of one trellis.
#[derive(Clone, Copy, Debug)]
pub struct Explainer<'a> {
    /// It must cover the steps asked about, and the step on each side that the sequence has.
    pub trellis: &'a Trellis,
    /// The sequence that the trellis was made from.
    pub sequence: &'a Sequence,
    /// How the numbers are to be written.
    pub numbers: Numbers,
}

impl<'a> Explainer<'a> {
    fn model(&self) -> &'a Model {
        self.trellis.engine().model()
    }

    fn states(&self) -> std::ops::Range<usize> {
        0..self.model().states.len()
    }

    fn name(&self, state: usize) -> &'a str {
        &self.model().states[state]
    }

    fn is_last(&self, step: usize) -> bool {
        step + 1 == self.sequence.len()
    }
}

#[cfg(test)]
mod tests;
