//! γ and the surprise of many steps as plain numbers, for overviews and diagnostics.

use std::ops::Range;

use fearless_simd::dispatch;

use super::output::{BlockOutput, PosteriorWriter};
use crate::engine::EngineError;
use crate::engine::arithmetic::{Cell, Semiring, SimdOps, Weight};
use crate::engine::blocks::{Boundaries, Chunk, Exit, Group, Keep, Pass, Plan, Workspace};
use crate::engine::operator::Direction;
use crate::math::Matrix;

/// Some consecutive steps of a sequence, with a row for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Scan {
    /// γ: P(state | all the observations). It is zero if the sequence is impossible.
    pub posteriors: Matrix,
    /// P(state | the observations before this step).
    pub forecasts: Matrix,
    /// −ln P(the observation | those before it), in nats. It is ∞ at an impossible step.
    pub surprises: Vec<f64>,
}

/// A row for each step of the blocks of `plan`.
fn blank(plan: &Plan, width: usize) -> Result<Matrix, EngineError> {
    Ok(Matrix::try_zeros(plan.blocks.iter().map(|block| block.steps.len()).sum(), width)?)
}

/// A `table` from [`blank`], without the rows outside `steps`.
fn cropped(mut table: Matrix, plan: &Plan, steps: &Range<usize>) -> Matrix {
    let first = plan.blocks.first().map_or(steps.start, |block| block.steps.start);
    table.splice((steps.end - first).min(table.height())..table.height(), &Matrix::default());
    table.splice(0..(steps.start - first).min(table.height()), &Matrix::default());
    table
}

impl<R: Semiring> Pass<'_, R> {
    /// Scans the blocks of `plan`, whose boundaries have converged, and keeps `steps` of them.
    pub fn scan(
        &self,
        plan: &Plan,
        boundaries: [Boundaries<Exit<R>>; 2],
        steps: Range<usize>,
    ) -> Result<Scan, EngineError> {
        let states = self.engine.states();
        let mut tables = [blank(plan, states)?, blank(plan, 1)?];
        let [forecasts, surprises] = tables
            .each_mut()
            .map(|table| BlockOutput::new(plan, table.width(), [table.flat_mut()]));
        let len_of = |block: usize| plan.blocks[block].steps.len();
        self.in_groups((0..plan.blocks.len()).collect(), len_of, |blocks, workspaces| {
            let jobs: Vec<_> =
                blocks.iter().map(|&block| self.job(plan, &boundaries[0], block)).collect();
            let group = Group { jobs: &jobs, direction: Direction::Forward };
            match jobs.len() {
                1 => self.predict_group(
                    &group,
                    blocks,
                    &mut workspaces.one,
                    [&forecasts, &surprises],
                ),
                _ => self.predict_group(
                    &group,
                    blocks,
                    &mut workspaces.many,
                    [&forecasts, &surprises],
                ),
            }
        })?;
        let [forecasts, surprises] = tables.map(|table| cropped(table, plan, &steps));
        let posteriors = self.scan_posteriors(plan, boundaries, steps)?;
        Ok(Scan { posteriors, forecasts, surprises: surprises.into_flat() })
    }

    /// Like [`Pass::scan`], for γ alone.
    pub fn scan_posteriors(
        &self,
        plan: &Plan,
        boundaries: [Boundaries<Exit<R>>; 2],
        steps: Range<usize>,
    ) -> Result<Matrix, EngineError> {
        let mut table = blank(plan, self.engine.states())?;
        let output = BlockOutput::new(plan, table.width(), [table.flat_mut()]);
        self.smooth_from(plan, boundaries, 64, || Ok(PosteriorWriter(plan, &output)))?;
        Ok(cropped(table, plan, &steps))
    }

    /// Writes the forecasts and the surprises of one group of blocks.
    fn predict_group<C: Cell<Item = R::Weight>>(
        &self,
        group: &Group<R::Weight>,
        blocks: &[usize],
        workspace: &mut Workspace<C>,
        [forecasts, surprises]: [&BlockOutput<f64>; 2],
    ) -> Result<Vec<Exit<R>>, EngineError> {
        let (states, ages, slots) = (self.engine.states(), self.engine.ages(), self.engine.slots());
        let mut by_state = Vec::new();
        self.sweep_on(group, workspace, Keep::Predictions, &mut |chunk: &Chunk<C>| {
            by_state.resize(chunk.rows.len() * states, C::default());
            dispatch!(self.engine.level, simd => {
                let ops = C::ops(simd);
                for (sum, stay) in by_state.iter_mut().zip(chunk.predictions.chunks_exact(ages)) {
                    *sum = ops.cell(ops.fold(stay, #[inline(always)] |a, b| R::plus(ops, a, b)));
                }
            });
            for (lane, &block) in blocks.iter().enumerate() {
                let (mut forecasts, mut surprises) = (forecasts.part(block), surprises.part(block));
                let exponent = |row: usize| R::factor(chunk.scalings[row].exponent.lane(lane));
                let mut shifts = chunk.shifts(lane);
                for row in 0..group.run(lane, chunk.rows.clone()).len {
                    let (predicted, at) = (
                        by_state[row * states..][..states].iter().map(|it| it.lane(lane)),
                        chunk.rows.start + row,
                    );
                    let before = predicted.clone().fold(R::ZERO, R::add);
                    let after = chunk.vectors[(row + 1) * (slots + 1) + slots].lane(lane);
                    for (share, weight) in forecasts[at * states..].iter_mut().zip(predicted) {
                        *share = R::share(weight, before).to_f64();
                    }
                    let probability =
                        R::wide(after) * exponent(row + 1) / (R::wide(before) * exponent(row));
                    surprises[at] = -probability.ln() - shifts.next().unwrap_or(0.0);
                }
            }
        })
    }
}
