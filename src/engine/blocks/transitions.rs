//! The matrices and the starts of a chunk of steps, when they depend on the data.

use std::borrow::Cow;
use std::ops::Range;

use super::{Group, Pass, Workspace};
use crate::engine::EngineError;
use crate::engine::arithmetic::{Cell, Semiring};
use crate::engine::operator::{Direction, Operator};
use crate::math::memory;
use crate::model::Sequence;
use crate::model::emission::{Run, Strip};

/// The strip of the moves that a recursion in `direction` uses at the steps of `strip`: the moves
/// into them going forward, and the moves out of them going backward.
pub fn moves_of<'a>(strip: Strip<'a>, direction: Direction) -> Strip<'a> {
    let later = usize::from(direction == Direction::Backward);
    Strip { runs: strip.runs.map(|run| Run { start: run.start + later, ..run }), ..strip }
}

impl<R: Semiring> Pass<'_, R> {
    /// Sets `workspace.matrices` to the moves that a recursion in `direction` uses at `rows`. It is
    /// left empty if the transitions are constant.
    pub fn fill_matrices<C: Cell<Item = R::Weight>>(
        &self,
        group: &Group<R::Weight>,
        rows: Range<usize>,
        direction: Direction,
        workspace: &mut Workspace<C>,
    ) -> Result<(), EngineError> {
        let Some(varying) = self.varying else { return Ok(()) };
        let size = self.engine.states().pow(2);
        memory::grow(&mut workspace.matrices, C::default(), rows.len() * size)?;
        let out = &mut workspace.matrices[..rows.len() * size];
        let strip = moves_of(group.strip(self.engine.level, rows), direction);
        workspace.staging.fill(&strip, size, out, &mut |values, exponents| {
            self.semiring.fill_transitions(varying, &strip, values, exponents);
        });
        Ok(())
    }

    /// The start of each lane that opens a sequence going forward, or nothing if it is constant.
    pub fn starts<C: Cell<Item = R::Weight>>(&self, group: &Group<R::Weight>) -> Vec<C> {
        if self.varying.is_none() || group.direction == Direction::Backward {
            return Vec::new();
        }
        let mut starts = vec![C::default(); self.engine.states()];
        for (lane, job) in group.jobs.iter().enumerate().filter(|(_, job)| job.entry.is_none()) {
            let start = self.varying_start(job.sequence).unwrap_or_default();
            starts.iter_mut().zip(start).for_each(|(cell, weight)| cell.set_lane(lane, weight));
        }
        starts
    }

    /// The weight of each slot after the last step of `sequence` in the operator's direction.
    pub fn closing<'a>(
        &self,
        operator: &'a Operator<R::Weight>,
        sequence: &Sequence,
    ) -> Cow<'a, [R::Weight]> {
        let start =
            (operator.direction == Direction::Backward).then(|| self.varying_start(sequence));
        start.flatten().map_or(Cow::Borrowed(&operator.closing), Cow::Owned)
    }

    /// A start too large for this arithmetic is given as zeros, which makes its pass unreliable.
    fn varying_start(&self, sequence: &Sequence) -> Option<Vec<R::Weight>> {
        let start = self.varying?.start(sequence);
        let fits = start.iter().all(|&weight| R::can_represent(weight));
        Some(
            start
                .into_iter()
                .map(|it| if fits { self.semiring.weight(it) } else { R::ZERO })
                .collect(),
        )
    }
}
