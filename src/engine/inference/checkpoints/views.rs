//! Rebuilds some steps of a sequence from the checkpoints around them.

use std::ops::Range;

use super::{Checkpoints, SumProduct, with_neighbours};
use crate::engine::arithmetic::{Exact, MaxPlus, Scaled, Semiring};
use crate::engine::blocks::{BlockJob, Boundaries, Exit, Group, Keep, Pass, Plan, Workspace};
use crate::engine::inference::table::ScaledTable;
use crate::engine::operator::Direction::{self, Backward, Forward};
use crate::engine::{Engine, EngineError, Scan, Trellis};
use crate::math::{Matrix, OutOfMemory, Wide};
use crate::model::Sequence;

fn parts<R: Semiring>(
    boundaries: &[Boundaries<Exit<R>>; 2],
    blocks: Range<usize>,
) -> [Boundaries<Exit<R>>; 2] {
    boundaries.each_ref().map(|boundaries| boundaries.part(blocks.clone()))
}

/// ln δ over one block. Each step's logs are known only up to a common additive term.
pub struct DeltaBlock {
    first: usize,
    slots: usize,
    /// A row for each step, with a log for each slot and then their maximum.
    deltas: Vec<f64>,
    /// The logs of the move into each step and into the one after the block, if they vary.
    matrices: Vec<f64>,
}

impl DeltaBlock {
    /// How many numbers it holds.
    pub fn size(&self) -> usize {
        self.deltas.len() + self.matrices.len()
    }

    pub fn deltas(&self, step: usize) -> &[f64] {
        &self.deltas[(step - self.first) * (self.slots + 1)..][..self.slots]
    }

    /// The logs of the move out of `step`. It is empty if there is none, or if they do not vary.
    pub fn matrix_after(&self, step: usize) -> &[f64] {
        let (row, size) = (step + 1 - self.first, self.slots * self.slots);
        self.matrices.get(row * size..(row + 1) * size).unwrap_or_default()
    }
}

impl Checkpoints {
    /// The index of the block that holds `step`.
    pub(in crate::engine) fn block_of(&self, step: usize) -> usize {
        self.plan.blocks.partition_point(|block| block.steps.end <= step)
    }

    pub(in crate::engine) fn delta_block(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        block: usize,
    ) -> Result<DeltaBlock, EngineError> {
        let data = [sequence];
        let pass = engine.pass(MaxPlus::UNROUNDED, &data);
        let job = pass.job(&self.plan, &self.viterbi.deltas, block);
        let (first, slots, overrun) =
            (job.steps.start, engine.slots(), usize::from(job.steps.end < sequence.len()));
        let group = Group { jobs: &[BlockJob { overrun, ..job }], direction: Forward };
        let (mut deltas, mut matrices) = (Vec::new(), Vec::new());
        deltas.try_reserve_exact(group.rows() * (slots + 1)).map_err(OutOfMemory::from)?;
        pass.sweep_on(&group, &mut Workspace::<f64>::default(), Keep::Nothing, &mut |chunk| {
            deltas.extend_from_slice(&chunk.vectors[slots + 1..]);
            matrices.extend(chunk.matrices.iter().take(chunk.rows.len() * slots * slots));
        })?;
        Ok(DeltaBlock { first, slots, deltas, matrices })
    }

    /// α, β and δ over `steps`, which are clamped to the sequence.
    pub fn trellis(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Trellis, EngineError> {
        let mut trellis = self.forward_backward(engine, sequence, steps)?;
        let data = [sequence];
        trellis.best_predictions = self.table(
            &engine.pass(MaxPlus::UNROUNDED, &data),
            &self.viterbi.deltas,
            Forward,
            trellis.steps(),
        )?;
        Ok(trellis)
    }

    /// Like [`Checkpoints::trellis`], but without δ, which saves a third of the time.
    pub fn forward_backward(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Trellis, EngineError> {
        let (steps, data) = (with_neighbours(steps, sequence), [sequence]);
        let table = |direction: Direction| match &self.sums {
            SumProduct::Scaled([forward, _]) if direction == Forward && engine.ages() > 1 => {
                self.table_of_ages(&engine.pass(Exact, &data), forward, steps.clone())
            }
            SumProduct::Scaled(boundaries) => self.table(
                &engine.pass(Scaled::BY_STATE, &data),
                &boundaries[direction as usize],
                direction,
                steps.clone(),
            ),
            SumProduct::Exact(boundaries) => self.table(
                &engine.pass(Exact, &data),
                &boundaries[direction as usize],
                direction,
                steps.clone(),
            ),
        };
        Trellis::from_tables(engine, sequence, steps.clone(), [table(Forward)?, table(Backward)?])
    }

    /// γ and the surprise over `steps` as plain numbers, many times faster than a trellis. It works
    /// on whole blocks, and is fastest on eight or more at once.
    pub fn scan(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Scan, EngineError> {
        let (data, (blocks, plan)) = ([sequence], self.part(&steps));
        match &self.sums {
            SumProduct::Scaled(all) => {
                engine.pass(Scaled::BY_STATE, &data).scan(&plan, parts(all, blocks), steps)
            }
            SumProduct::Exact(all) => {
                engine.pass(Exact, &data).scan(&plan, parts(all, blocks), steps)
            }
        }
    }

    /// γ alone over `steps`, which is several times faster than [`Checkpoints::scan`].
    pub fn posteriors(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Matrix, EngineError> {
        let (data, (blocks, plan)) = ([sequence], self.part(&steps));
        match &self.sums {
            SumProduct::Scaled(all) => engine.pass(Scaled::BY_STATE, &data).scan_posteriors(
                &plan,
                parts(all, blocks),
                steps,
            ),
            SumProduct::Exact(all) => {
                engine.pass(Exact, &data).scan_posteriors(&plan, parts(all, blocks), steps)
            }
        }
    }

    /// The blocks that cover `steps`, and a plan of just those.
    fn part(&self, steps: &Range<usize>) -> (Range<usize>, Plan) {
        let blocks = self.covering(steps.clone());
        (blocks.clone(), Plan { blocks: self.plan.blocks[blocks].to_vec(), ..self.plan })
    }

    /// The predictions of every age, from boundaries that are right only when summed over ages.
    /// Once the longest duration has passed, every age descends from a new stay, whose weight is
    /// right.
    fn table_of_ages(
        &self,
        pass: &Pass<Exact>,
        boundaries: &Boundaries<Exit<Scaled>>,
        steps: Range<usize>,
    ) -> Result<ScaledTable, EngineError> {
        let mut table = ScaledTable::new(steps.clone(), pass.engine.slots())?;
        if !steps.is_empty() {
            let block =
                self.covering(steps.start.saturating_sub(pass.engine.ages())..steps.end).start;
            let entry = boundaries.entries[block].as_ref();
            let entry: Option<Vec<_>> =
                entry.map(|it| it.iter().copied().map(Wide::from).collect());
            let steps = self.plan.blocks[block].steps.start..steps.end;
            let job = BlockJob::new(pass.data[0], steps, entry.as_deref());
            pass.record(job, Forward, boundaries.gain(0..block), &mut table)?;
        }
        Ok(table)
    }

    /// The predictions over `steps`, run from the nearest boundary before them.
    fn table<R: Semiring>(
        &self,
        pass: &Pass<R>,
        boundaries: &Boundaries<Exit<R>>,
        direction: Direction,
        steps: Range<usize>,
    ) -> Result<ScaledTable, EngineError> {
        let mut table = ScaledTable::new(steps.clone(), pass.engine.slots())?;
        let (blocks, all) = (self.covering(steps.clone()), &self.plan.blocks);
        if !steps.is_empty() {
            let (block, before, steps) = match direction {
                Forward => {
                    (blocks.start, 0..blocks.start, all[blocks.start].steps.start..steps.end)
                }
                Backward => (
                    blocks.end - 1,
                    blocks.end..all.len(),
                    steps.start..all[blocks.end - 1].steps.end,
                ),
            };
            let job = BlockJob { steps, ..pass.job(&self.plan, boundaries, block) };
            pass.record(job, direction, boundaries.gain(before), &mut table)?;
        }
        Ok(table)
    }
}
