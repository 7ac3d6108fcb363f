//! The start and the transition matrix at given steps of a sequence.

use std::borrow::Cow;
use std::ops::Range;

use crate::engine::arithmetic::Exact;
use crate::engine::{Engine, EngineError};
use crate::math::{Matrix, Wide};
use crate::model::Sequence;

impl Engine {
    /// Whether the start or the moves in `sequence` depend on its covariates, times or scores.
    pub fn transitions_vary(&self, sequence: &Sequence) -> bool {
        self.varying(&[sequence]).is_some()
    }

    /// P(the first state is i) in `sequence`, given the covariates of its first step.
    pub fn start_of(&self, sequence: &Sequence) -> Result<Cow<'_, [f64]>, EngineError> {
        self.check_model()?;
        let Some(varying) = self.varying(&[sequence]).filter(|_| !sequence.is_empty()) else {
            return Ok(Cow::Borrowed(&self.model().start));
        };
        self.admit_moves(&sequence.slice(0..1), 0)?;
        Ok(varying.start(sequence).into_iter().map(Wide::to_f64).collect())
    }

    /// P(state j at `step` | state i at the step before), at row i and column j.
    ///
    /// It reads the covariates, times and transition scores of `sequence`, but not its values.
    /// Entering an `exact` state has a density, and with durations these are the switches between
    /// stays. Panics unless `step` is a step of `sequence` after the first, if the transitions
    /// vary.
    pub fn transition_into(
        &self,
        sequence: &Sequence,
        step: usize,
    ) -> Result<Cow<'_, Matrix>, EngineError> {
        self.check_model()?;
        if !self.transitions_vary(sequence) {
            return Ok(Cow::Borrowed(self.model().transitions.matrix()));
        }
        Ok(Cow::Owned(self.transitions_into(sequence, step..step + 1)?.swap_remove(0)))
    }

    /// [`Engine::transition_into`] for each of `steps`, several times faster than one at a time.
    pub fn transitions_into(
        &self,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Vec<Matrix>, EngineError> {
        self.check_model()?;
        if steps.is_empty() || !self.transitions_vary(sequence) {
            return Ok(vec![self.model().transitions.matrix().clone(); steps.len()]);
        }
        assert!(steps.start > 0, "no move leads into the first step");
        let part = sequence.slice(steps.start - 1..steps.end);
        self.admit_moves(&part, steps.start - 1)?;
        let table = self.pass(Exact, &[&part]).matrices(1..part.len())?;
        let matrix = |step| {
            Matrix::from_flat(self.states(), table.row(step).iter().map(|it| it.to_f64()).collect())
        };
        Ok((1..part.len()).map(matrix).collect())
    }

    /// Checks `part`, which begins at the step `first` of its sequence.
    fn admit_moves(&self, part: &Sequence, first: usize) -> Result<(), EngineError> {
        let error = |cause: crate::model::MoveError| EngineError::Moves {
            sequence: 0,
            cause: cause.later(first),
        };
        self.model().check_moves(part).map_err(error)
    }
}
