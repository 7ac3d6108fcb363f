//! The backward algorithm.
//!
//! ```text
//! β_T(i) = end(i), or 1
//! βₜ(i)  = Σⱼ aₜ₊₁(i → j) × b(j, oₜ₊₁) × βₜ₊₁(j)
//! ```
//!
//! It is the one recursion with the arrows reversed: its vector is b × β, and its prediction is β.
//! Here it runs over the blocks of a forward sweep, a chunk at a time.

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
    most: usize,
    /// The rows of the latest chunk.
    rows: Range<usize>,
    /// 1 in the lanes whose blocks have begun, and 0 in the shorter ones that have not.
    pub active: C,
}

impl<'a, R: Semiring, C: Cell<Item = R::Weight>> BackwardSweep<'a, R, C> {
    pub fn new(
        pass: &'a Pass<'a, R>,
        group: &'a Group<'a, 'a, R::Weight>,
        is_counted: bool,
        workspace: &mut Workspace<C>,
    ) -> Result<Self, EngineError> {
        let operator = pass.operator(Direction::Backward)?;
        // Counting all pairs of states wants many rows at once.
        let is_paired = is_counted && operator.ages == 1 && pass.varying.is_none();
        let paired = (16384 / operator.states).min(128) * LANES / C::LANES;
        let most = pass.chunk_rows::<C>().max(if is_paired { paired } else { 0 }).min(group.rows());
        workspace.prepare(operator, most, most, most)?;
        let input = &mut workspace.vectors[..=operator.slots()];
        (0..C::LANES).for_each(|lane| enter::<R, C>(input, &mut workspace.scalings[0], lane, None));
        Ok(Self {
            pass,
            group,
            operator,
            most,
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
        workspace.vectors.copy_within(done * width..(done + 1) * width, 0);
        workspace.scalings[0] = workspace.scalings[done];
        if end == 0 {
            return Ok(None);
        }
        // A lane begins at its own last row, so a chunk stops where the next lane is due.
        let due = group.jobs.iter().map(BlockJob::rows).filter(|&rows| rows < end).max();
        self.rows = due.unwrap_or(0).max(end.saturating_sub(self.most))..end;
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
            workspace.likelihoods.grow(C::default(), self.most * states)?;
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
            ages_reached: operator.ages,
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

    /// One lane's result, once the sweep is over. Its gain lacks the likelihoods' shifts.
    pub fn exit(&self, lane: usize, workspace: &Workspace<C>) -> Exit<R> {
        let job = &self.group.jobs[lane];
        let closing =
            (job.steps.start == 0).then(|| self.pass.closing(self.operator, job.sequence));
        let vector = &workspace.vectors[..=self.operator.slots()];
        self.pass.exit(vector, &workspace.scalings[0], lane, closing.as_deref())
    }
}
