//! The arithmetic behind a number, as data that any front end can lay out.
//!
//! The terms are computed from the same tables as the engine's values, but by separate code, so the
//! tests can check each against the other.

mod cell;
mod counts;
mod covariates;
mod derivation;
mod durations;
mod emission;
mod explanation;
mod matrix;
mod notation;
mod notes;
mod paths;
pub mod practice;
mod recursions;
mod segmentation;
mod statistic;
mod update;

pub use cell::{Cell, Numbers, Quantity};
pub use covariates::CovariateValues;
pub use derivation::varies;
pub use emission::describe;
pub use explanation::{Combine, Explanation, Factor, Input, NamedFactor, Term};
pub use notation::{datum_text, observation, subscript};
pub use segmentation::word_ends;
pub use update::Expectation;

use crate::engine::Trellis;
use crate::model::{Model, Sequence};

/// Explains the cells of one trellis.
#[derive(Clone, Copy, Debug)]
pub struct Explainer<'a> {
    /// The trellis, which must cover the steps that are explained and their neighbours.
    pub trellis: &'a Trellis,
    /// The sequence that the trellis was made from.
    pub sequence: &'a Sequence,
    /// Whether numbers are plain, scaled or logarithms.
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
