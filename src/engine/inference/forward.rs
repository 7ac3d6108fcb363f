//! The forward algorithm.
//!
//! ```text
//! α₁(j)   = π(j) × b(j, o₁)
//! αₜ(j)   = Σᵢ αₜ₋₁(i) × aₜ(i → j) × b(j, oₜ)
//! P(data) = Σⱼ α_T(j) × end(j)
//! ```
//!
//! Here a(i → j) and b(j, o) are Rabiner's aᵢⱼ and bⱼ(o). end(j) is the probability of stopping in
//! state j, or 1 in a model without `end`.
//!
//! The loop over t is `Recursion::each_step` in `blocks/recursion.rs`. The sum over i is in
//! `blocks/step.rs` for a few states, and otherwise in `operator/matrix.rs`. α is kept in range by
//! powers of two, whose exponents are summed, so no α need be stored. The data is cut into blocks,
//! and a block's *gain* is its factor of P.
//!
//! Each sequence is first run in plain `f64`, with a tiny ε added to every transition so that no
//! state underflows. If ε may have changed its result, it is run again in numbers that cannot
//! underflow. Long durations first try the method in [`super::stays`].

use std::ops::Range;

use super::Answers;
use crate::engine::arithmetic::{Accuracy, Exact, Scaled, Semiring};
use crate::engine::blocks::{Boundaries, Exit, Need, Plan};
use crate::engine::operator::Direction;
use crate::engine::{Engine, EngineError};
use crate::model::Sequence;

/// How likely one sequence is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// ln P(sequence), which is −∞ if it is impossible.
    pub log_likelihood: f64,
    /// The first step that no path explains, or the last step if no path can stop there.
    pub impossible_at: Option<usize>,
}

impl Score {
    /// The score of the sequence that `blocks` make up, from converged forward boundaries.
    pub(super) fn of<R: Semiring>(
        plan: &Plan,
        boundaries: &Boundaries<Exit<R>>,
        blocks: Range<usize>,
    ) -> Self {
        let total = boundaries.gain(blocks.clone());
        let mut exits = plan.blocks[blocks.clone()].iter().zip(boundaries.exits(blocks));
        let impossible_at = exits.find(|(_, exit)| exit.gain.is_zero()).map(|(block, exit)| {
            exit.zero_at.map_or(block.steps.end - 1, |row| block.steps.start + row)
        });
        Self { log_likelihood: total.ln(), impossible_at }
    }

    /// This score, or an error if its sequence, whose index is `sequence`, is impossible.
    pub fn possible(self, sequence: usize) -> Result<Self, EngineError> {
        self.impossible_at.map_or(Ok(self), |step| Err(EngineError::Impossible { sequence, step }))
    }
}

impl Engine {
    /// ln P of all of `data`, which is −∞ if any sequence has probability zero.
    pub fn log_likelihood(&self, data: &[Sequence]) -> Result<f64, EngineError> {
        Ok(self.score(data)?.iter().map(|score| score.log_likelihood).sum())
    }

    /// ln P of each sequence. A sequence of probability zero gets −∞, not an error.
    pub fn score(&self, data: &[Sequence]) -> Result<Vec<Score>, EngineError> {
        self.check_inputs(data)?;
        let mut answers = Answers::new(data);
        if let Some(by_stays) = self.stays_for_scores()? {
            answers.attempt_each(|sequence| by_stays.score(sequence))?;
        }
        if self.fits_f64() {
            answers.attempt(|data| self.score_scaled(data))?;
        }
        answers.attempt(|data| self.score_exact(data))?;
        Ok(answers.finish())
    }

    /// The forward pass in wide numbers, which is accurate on every sequence.
    fn score_exact(&self, data: &[&Sequence]) -> Result<Vec<Option<Score>>, EngineError> {
        let pass = self.pass(Exact, data);
        let plan = pass.plan(Need::Boundaries)?;
        let boundaries = pass.boundaries(&plan, Direction::Forward)?;
        let score = |blocks| Some(Score::of(&plan, &boundaries, blocks));
        Ok(plan.by_sequence(data.len()).map(score).collect())
    }

    /// The forward pass in scaled `f64`. It gives `None` for a sequence on which it cannot be shown
    /// to be accurate.
    fn score_scaled(&self, data: &[&Sequence]) -> Result<Vec<Option<Score>>, EngineError> {
        let pass = self.pass(Scaled::BY_STATE, data);
        let plan = pass.plan(Need::Boundaries)?;
        let mut boundaries = pass.boundaries(&plan, Direction::Forward)?;
        let score = |blocks: Range<usize>| {
            (boundaries.accuracy(blocks.clone()) > Accuracy::Unreliable)
                .then(|| Score::of(&plan, &boundaries, blocks))
        };
        let mut scores: Vec<_> = plan.by_sequence(data.len()).map(score).collect();
        let is_upper_bound = |&block: &usize| {
            boundaries.accuracy(block..block + 1) == Accuracy::UpperBound
                && scores[plan.blocks[block].sequence].is_some()
        };
        let bounded: Vec<usize> = (0..plan.blocks.len()).filter(is_upper_bound).collect();
        if bounded.is_empty() {
            return Ok(scores);
        }
        // P is a polynomial in ε, with no negative term. If an ε that is 2¹⁰⁰ times larger does not
        // even triple it, the ε terms are under 2⁻⁹⁸ of it.
        self.pass(Scaled::LARGE_EPSILON, data).redo(&plan, &mut boundaries, bounded)?;
        for (score, blocks) in scores.iter_mut().zip(plan.by_sequence(data.len())) {
            let with_large_epsilon = boundaries.gain(blocks).ln();
            // Above 10¹³, the rounding of the logs could hide that difference.
            score.take_if(|score| {
                with_large_epsilon >= score.log_likelihood + 1.0 || with_large_epsilon.abs() > 1e13
            });
        }
        Ok(scores)
    }
}
