//! Recording every number of a recursion over a few steps, for a [`Trellis`](super::Trellis).

use std::ops::Range;

use crate::engine::arithmetic::{Exact, Semiring};
use crate::engine::blocks::{
    BlockJob, Chunk, Exit, Group, Keep, Pass, Workspace, shift_factor, shifts,
};
use crate::engine::operator::Direction;
use crate::engine::{Engine, EngineError};
use crate::math::{Matrix, OutOfMemory, Wide, memory};
use crate::model::Sequence;

impl Engine {
    /// Each state's share of the sum of the likelihoods, at each of `steps`.
    pub(in crate::engine) fn likelihood_shares(
        &self,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Matrix, EngineError> {
        let table = self.pass(Exact, &[sequence]).emissions(steps.clone())?;
        let shares = steps.flat_map(|step| {
            let total: Wide = table.row(step).iter().copied().sum();
            table.row(step).iter().map(move |likelihood| likelihood.share_of(total))
        });
        Ok(Matrix::from_flat(self.states(), shares.collect()))
    }
}

/// Some steps of a table. Each row's common factor is kept apart, so that ratios within a row stay
/// accurate however small the row is.
#[derive(Clone, Debug, Default)]
pub struct ScaledTable {
    first: usize,
    width: usize,
    cells: Vec<Wide>,
    scales: Vec<Wide>,
}

impl ScaledTable {
    pub fn new(steps: Range<usize>, width: usize) -> Result<Self, OutOfMemory> {
        let cells = memory::filled(Wide::ZERO, steps.len().saturating_mul(width))?;
        Ok(Self {
            first: steps.start,
            width,
            cells,
            scales: memory::filled(Wide::ONE, steps.len())?,
        })
    }

    fn steps(&self) -> Range<usize> {
        self.first..self.first + self.scales.len()
    }

    pub fn is_blank(&self) -> bool {
        self.cells.is_empty()
    }

    /// A step's numbers, divided by their common factor.
    #[inline]
    pub fn row(&self, step: usize) -> &[Wide] {
        &self.cells[(step - self.first) * self.width..][..self.width]
    }

    #[inline]
    pub fn scale(&self, step: usize) -> Wide {
        self.scales[step - self.first]
    }

    fn put(&mut self, step: usize, scale: Wide, cells: impl Iterator<Item = Wide>) {
        let row = step - self.first;
        self.scales[row] = scale;
        self.cells[row * self.width..][..self.width]
            .iter_mut()
            .zip(cells)
            .for_each(|(to, cell)| *to = cell);
    }
}

impl<R: Semiring> Pass<'_, R> {
    /// Runs `job`, whose entry has been divided by `base`, and writes the predictions that `table`
    /// covers.
    pub fn record(
        &self,
        job: BlockJob<R::Weight>,
        direction: Direction,
        base: Wide,
        table: &mut ScaledTable,
    ) -> Result<Exit<R>, EngineError> {
        let (group, slots) = (Group { jobs: &[job], direction }, self.engine.slots());
        let mut total_shift = 0.0;
        let mut exits = self.sweep_on(
            &group,
            &mut Workspace::<R::Weight>::default(),
            Keep::Predictions,
            &mut |chunk: &Chunk<_>| {
                let (run, mut shifts) = (group.run(0, chunk.rows.clone()), chunk.shifts(0));
                for (row, predicted) in
                    chunk.predictions.chunks_exact(slots).take(run.len).enumerate()
                {
                    let step = run.step(row, direction == Direction::Backward);
                    if table.steps().contains(&step) {
                        let scale = base
                            * R::factor(chunk.scalings[row].exponent)
                            * shift_factor(total_shift);
                        table.put(step, scale, predicted.iter().map(|&cell| R::wide(cell)));
                    }
                    total_shift += shifts.next().unwrap_or(0.0);
                }
            },
        )?;
        Ok(exits.swap_remove(0))
    }
}

impl Pass<'_, Exact> {
    /// The N×N move into each of `steps` of the first sequence. It is blank if they do not vary.
    pub fn matrices(&self, steps: Range<usize>) -> Result<ScaledTable, EngineError> {
        if self.varying.is_none() {
            return Ok(ScaledTable::default());
        }
        let size = self.engine.states().pow(2);
        let mut table = ScaledTable::new(steps.clone(), size)?;
        let jobs = &[BlockJob::new(self.data[0], steps.clone(), None)];
        let group = Group { jobs, direction: Direction::Forward };
        let (mut workspace, most) = (Workspace::<Wide>::default(), self.chunk_rows::<Wide>());
        for first in (0..steps.len()).step_by(most) {
            let rows = first..steps.len().min(first + most);
            self.fill_matrices(&group, rows.clone(), Direction::Forward, &mut workspace)?;
            for (row, cells) in rows.zip(workspace.matrices.chunks_exact(size)) {
                table.put(steps.start + row, Wide::ONE, cells.iter().copied());
            }
        }
        Ok(table)
    }

    /// b(state, observation) over `steps` of the first sequence.
    pub fn emissions(&self, steps: Range<usize>) -> Result<ScaledTable, EngineError> {
        let states = self.engine.states();
        let mut table = ScaledTable::new(steps.clone(), states)?;
        let group = Group {
            jobs: &[BlockJob::new(self.data[0], steps.clone(), None)],
            direction: Direction::Forward,
        };
        let (mut workspace, most) = (Workspace::<Wide>::default(), self.chunk_rows::<Wide>());
        for first in (0..steps.len()).step_by(most) {
            let rows = first..steps.len().min(first + most);
            workspace.likelihoods.grow(Wide::ZERO, rows.len() * states)?;
            self.fill(&group, rows.clone(), &mut workspace, 0..rows.len() * states);
            let mut shifts = shifts::<Wide>(&workspace.shifts, 0);
            for (row, cells) in rows.zip(workspace.likelihoods.chunks_exact(states)) {
                table.put(
                    steps.start + row,
                    shift_factor(shifts.next().unwrap_or(0.0)),
                    cells.iter().copied(),
                );
            }
        }
        Ok(table)
    }
}
