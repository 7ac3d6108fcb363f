//! The backward algorithm.
//!
//! ```text
//! β_T(i) = end(i), or 1
//! βₜ(i)  = Σⱼ aₜ₊₁(i → j) × b(j, oₜ₊₁) × βₜ₊₁(j)
//! ```
//!
//! end(i) is the probability of stopping in state i, or 1 in a model without `end`.
//!
//! This is the forward loop, `Recursion` in `blocks/recursion.rs`, run from the last step to the
//! first on the transposed matrix. The vector that it carries is b × β, so that β is its
//! *prediction*: the sum before the emission factor.
//!
//! [`BackwardSweep`] runs it over the blocks that a forward sweep has just covered, a chunk of
//! steps at a time. Each chunk of β is combined with α in [`super::posterior`] and then
//! overwritten, so β is never stored whole.

use std::ops::Range;

use crate::engine::EngineError;
use crate::engine::arithmetic::{Cell, Semiring};
use crate::engine::blocks::{BlockJob, Exit, Group, Pass, Recursion, Workspace, enter};
use crate::engine::operator::{Direction, Operator};
use crate::math::lanes::LANES;

/// A backward sweep over the blocks of a forward group, whose rows are in the order of time.
pub struct BackwardSweep<'a, R: Semiring, C> {
    pass: &'a Pass<'a, R>,
    group: &'a Group<'a, 'a, R::Weight>,
    operator: &'a Operator<R::Weight>,
    /// The most rows in a chunk.
    chunk_rows: usize,
    /// The rows of the latest chunk.
    rows: Range<usize>,
    /// 1 in the lanes whose blocks have begun, and 0 in the shorter ones that have not.
    pub active: C,
}

impl<'a, R: Semiring, C: Cell<Item = R::Weight>> BackwardSweep<'a, R, C> {
    /// A sweep that has not run yet. `is_counted` is whether Σₜ ξₜ will be computed from it.
    pub fn new(
        pass: &'a Pass<'a, R>,
        group: &'a Group<'a, 'a, R::Weight>,
        is_counted: bool,
        workspace: &mut Workspace<C>,
    ) -> Result<Self, EngineError> {
        let operator = pass.operator(Direction::Backward)?;
        // Σₜ ξₜ is a matrix product over a chunk's rows, which is faster with many rows.
        let counts_all_pairs = is_counted && operator.ages == 1 && pass.varying.is_none();
        let rows_for_pairs = (16384 / operator.states).min(128) * LANES / C::LANES;
        let chunk_rows = pass
            .chunk_rows::<C>()
            .max(if counts_all_pairs { rows_for_pairs } else { 0 })
            .min(group.rows());
        workspace.prepare(operator, chunk_rows, chunk_rows, chunk_rows)?;
        let input = &mut workspace.vectors[..=operator.slots()];
        (0..C::LANES).for_each(|lane| enter::<R, C>(input, &mut workspace.scalings[0], lane, None));
        Ok(Self {
            pass,
            group,
            operator,
            chunk_rows,
            rows: group.rows()..group.rows(),
            active: C::default(),
        })
    }

    /// Computes β over the next chunk, and returns its rows, unless the sweep is over.
    /// The likelihoods are those that the forward sweep `kept`, or else are computed again.
    /// `entry` gives b × β just after a lane's block, or `None` at the end of a sequence.
    pub fn next_chunk(
        &mut self,
        kept: Option<&[C]>,
        entry: impl Fn(usize) -> Option<&'a [R::Weight]>,
        workspace: &mut Workspace<C>,
    ) -> Result<Option<Range<usize>>, EngineError> {
        let Self { pass, group, operator, .. } = *self;
        let (states, width) = (operator.states, operator.slots() + 1);
        let (done, end) = (self.rows.len(), self.rows.start);
        // The last vector of the previous chunk is the input of this one.
        workspace.vectors.copy_within(done * width..(done + 1) * width, 0);
        workspace.scalings[0] = workspace.scalings[done];
        if end == 0 {
            return Ok(None);
        }
        // Blocks differ in length, and each lane begins at its own last row. So a chunk ends where
        // the next lane begins.
        let next_start = group.jobs.iter().map(BlockJob::rows).filter(|&rows| rows < end).max();
        self.rows = next_start.unwrap_or(0).max(end.saturating_sub(self.chunk_rows))..end;
        let mut opening = 0;
        for lane in (0..group.jobs.len()).filter(|&lane| group.jobs[lane].rows() == end) {
            opening |= u8::from(entry(lane).is_none()) << lane;
            enter::<R, C>(
                &mut workspace.vectors[..width],
                &mut workspace.scalings[0],
                lane,
                entry(lane),
            );
            self.active.set_lane(lane, R::ONE);
        }
        pass.fill_matrices(group, self.rows.clone(), Direction::Backward, workspace)?;
        if kept.is_none() {
            workspace.likelihoods.grow(C::default(), self.chunk_rows * states)?;
            pass.fill(group, self.rows.clone(), workspace, 0..self.rows.len() * states);
        }
        let likelihoods =
            kept.map_or(&workspace.likelihoods[..], |kept| &kept[self.rows.start * states..]);
        Recursion {
            operator,
            likelihoods: &likelihoods[..self.rows.len() * states],
            matrices: &workspace.matrices,
            starts: &[],
            reversed: true,
            opening,
            initial_ages: operator.ages,
            predictions: &mut workspace.predictions,
            keeps_predictions: true,
            vectors: &mut workspace.vectors,
            scalings: &mut workspace.scalings[..=self.rows.len()],
            switching: &mut workspace.switching,
        }
        .run(pass.semiring, pass.engine.level);
        pass.engine.tick(self.rows.len() * group.jobs.len())?;
        Ok(Some(self.rows.clone()))
    }

    /// One lane's result, once the sweep is over. Its gain does not include the likelihoods'
    /// shifts.
    pub fn exit(&self, lane: usize, workspace: &Workspace<C>) -> Exit<R> {
        let job = &self.group.jobs[lane];
        let closing =
            (job.steps.start == 0).then(|| self.pass.closing(self.operator, job.sequence));
        let vector = &workspace.vectors[..=self.operator.slots()];
        self.pass.exit(vector, &workspace.scalings[0], lane, closing.as_deref())
    }
}
