//! The posteriors of the states and of the moves, from α and β.
//!
//! ```text
//! γₜ(i)    = αₜ(i) × βₜ(i) / P(data)
//! ξₜ(i, j) = αₜ(i) × aₜ₊₁(i → j) × b(j, oₜ₊₁) × βₜ₊₁(j) / P(data)
//! ```
//!
//! α and β are each rescaled, so a step divides by its own Σᵢ αₜ(i) × βₜ(i) in place of P(data).
//! `PosteriorStep::run` below does that.
//!
//! With a constant matrix, ξ is needed only summed over t. So a step writes just its two factors,
//! `leaving`(i) = αₜ(i) and `arriving`(j) = b(j, oₜ₊₁) × βₜ₊₁(j) / P(data), and
//! `operator/counting.rs` sums their products. [`super::forward_backward`] supplies α and β, block
//! by block.

use std::ops::Range;

use fearless_simd::dispatch;

use super::forward_backward::accepted;
use super::output::{BlockOutput, PosteriorWriter};
use super::{Answers, Counts};
use crate::engine::arithmetic::{Cell, Exact, Scaled, Semiring, SimdOps, Weight};
use crate::engine::blocks::{Need, Pass, Workspace, as_strip, moves_of};
use crate::engine::operator::{AgeFactors, Direction, DurationOperator, XiFactors, dot};
use crate::engine::{Engine, EngineError};
use crate::math::lanes::with_small_constant;
use crate::math::{Matrix, Vectors, memory, power_of_two};
use crate::model::Sequence;
use crate::model::emission::Strip;

/// The factors of ξ are scaled up by this, to keep them clear of the subnormal range.
const XI_SCALE: f64 = power_of_two(300);

impl Engine {
    /// γ for each sequence: P(state i at step t | the whole sequence), at row t and column i.
    pub fn posteriors(&self, data: &[Sequence]) -> Result<Vec<Matrix>, EngineError> {
        self.check_inputs(data)?;
        let mut answers = Answers::new(data);
        if let Some(by_stays) = self.stays_for_posteriors()? {
            answers.attempt_each(|sequence| by_stays.posteriors(sequence))?;
        }
        if self.fits_f64() {
            answers.attempt(|data| self.pass(Scaled::BY_STATE, data).posteriors())?;
        }
        answers.attempt(|data| self.pass(Exact, data).posteriors())?;
        Ok(answers.finish())
    }
}

/// The inputs and outputs of γ and ξ over a chunk of rows.
struct PosteriorStep<'a, C> {
    rows: usize,
    /// α, in the order of time. Each row ends with its sum.
    alphas: &'a [C],
    /// β, from the last row to the first.
    betas: &'a [C],
    /// b × β of the following step, in the order of `betas` and with each row's sum. It is zero
    /// after the last step of a sequence.
    onward: &'a [C],
    /// 1 in the lanes whose backward sweep has begun, and 0 in the others.
    active: C,
    /// The posterior weight of the ε arcs, divided by ε.
    epsilon_flow: &'a mut C,
    /// γ.
    posteriors: &'a mut [C],
    /// The two factors of ξ, as in [`XiFactors`]. They are empty if ξ is not wanted.
    leaving: &'a mut [C],
    arriving: &'a mut [C],
    /// Each row's factor from `onward` to `arriving`.
    scales: &'a mut [C],
}

impl<C: Cell> PosteriorStep<'_, C> {
    #[inline(always)]
    fn run<R: Semiring<Weight = C::Item>, P: SimdOps<Cell = C, Item = C::Item>>(
        self,
        ops: P,
        states: usize,
        durations: Option<&DurationOperator<C::Item>>,
    ) {
        let ages = durations.map_or(1, |durations| durations.ages);
        let (slots, stride) = (states * ages, XiFactors::<C>::stride(self.rows));
        let (active, mut epsilon_flow) = (ops.load(&self.active), ops.load(self.epsilon_flow));
        let xi_scale = ops.splat(Weight::from_f64(XI_SCALE));
        for row in 0..self.rows {
            let back = self.rows - 1 - row;
            let alpha = &self.alphas[row * (slots + 1)..][..slots + 1];
            let beta = &self.betas[back * slots..][..slots];
            let onward = &self.onward[back * (slots + 1)..][..slots + 1];
            let gamma = &mut self.posteriors[row * states..][..states];
            // γ = α × β, summed over the ages of a stay, and then scaled to sum to 1.
            for (state, cell) in gamma.iter_mut().enumerate() {
                *cell = ops.cell(match durations {
                    None => ops.mul(ops.load(&alpha[state]), ops.load(&beta[state])),
                    Some(_) => {
                        dot(ops, &alpha[state * ages..][..ages], &beta[state * ages..][..ages])
                    }
                });
            }
            let total = ops.fold(
                gamma,
                #[inline(always)]
                |a, b| ops.add(a, b),
            );
            let scale = ops.share(active, total);
            for cell in gamma {
                *cell = ops.cell(ops.mul(ops.load(cell), scale));
            }
            // Σᵢⱼ ξ(i, j) over the ε arcs, which join every pair of slots.
            let scaled_onward_sum = ops.mul(ops.load(&onward[slots]), scale);
            epsilon_flow = ops.mul_add(ops.load(&alpha[slots]), scaled_onward_sum, epsilon_flow);
            if !self.leaving.is_empty() {
                let scale = ops.mul(scale, xi_scale);
                self.scales[row] = ops.cell(scale);
                for state in 0..states {
                    self.leaving[state * stride + row] = match durations {
                        None => alpha[state],
                        Some(durations) => ops.cell(
                            durations.of(state).switching::<R, P>(ops, &alpha[state * ages..]),
                        ),
                    };
                    self.arriving[state * stride + row] =
                        ops.cell(ops.mul(ops.load(&onward[state * ages]), scale));
                }
            }
        }
        *self.epsilon_flow = ops.cell(epsilon_flow);
    }
}

/// One thread's tables for forward-backward.
#[derive(Default)]
pub struct PosteriorTables<C: Cell> {
    pub forward: Workspace<C>,
    pub backward: Workspace<C>,
    pub posteriors: Vec<C>,
    leaving: Vec<C>,
    arriving: Vec<C>,
    scales: Vec<C>,
    /// ξ of each row of a chunk, if the transitions vary.
    xi: Vec<C>,
    pub vectors: Vectors,
}

impl<R: Semiring> Pass<'_, R> {
    /// γ for each sequence, or `None` where this arithmetic is not accurate.
    fn posteriors(&self) -> Result<Vec<Option<Matrix>>, EngineError> {
        let (plan, states) = (self.plan(Need::Tables)?, self.engine.states());
        let blank = |sequence: &&Sequence| Matrix::try_zeros(sequence.len(), states);
        let mut tables = self.data.iter().map(blank).collect::<Result<Vec<_>, _>>()?;
        let output = BlockOutput::new(&plan, states, tables.iter_mut().map(Matrix::flat_mut));
        let (_, outcomes) =
            self.smooth(&plan, usize::MAX, || Ok(PosteriorWriter(&plan, &output)))?;
        accepted(tables, outcomes)
    }

    /// Combines α and β over `rows`: writes γ, and adds ξ to `counts` if there are any.
    pub fn posterior_step<C: Cell<Item = R::Weight>>(
        &self,
        tables: &mut PosteriorTables<C>,
        rows: Range<usize>,
        active: C,
        epsilon_flow: &mut C,
        counts: Option<(&mut Counts, &Strip)>,
    ) -> Result<(), EngineError> {
        let operator = self.operator(Direction::Forward)?;
        let (slots, count) = (operator.slots(), rows.len());
        let factor_cells =
            counts.as_ref().map_or(0, |_| XiFactors::<C>::stride(count) * operator.states);
        memory::grow(&mut tables.posteriors, C::default(), count * operator.states)?;
        memory::grow(&mut tables.leaving, C::default(), factor_cells)?;
        memory::grow(&mut tables.arriving, C::default(), factor_cells)?;
        memory::grow(&mut tables.scales, C::default(), count)?;
        let alphas = &tables.forward.vectors[(rows.start + 1) * (slots + 1)..];
        let step = PosteriorStep {
            rows: count,
            alphas,
            betas: &tables.backward.predictions,
            onward: &tables.backward.vectors,
            active,
            epsilon_flow,
            posteriors: &mut tables.posteriors,
            leaving: &mut tables.leaving[..factor_cells],
            arriving: &mut tables.arriving[..factor_cells],
            scales: &mut tables.scales,
        };
        dispatch!(self.engine.level, simd => match (operator.states, &operator.durations) {
            (states, None) if R::IS_PLAIN => with_small_constant!(states, states => step.run::<R, _>(C::ops(simd), states, None)),
            (states, durations) => step.run::<R, _>(C::ops(simd), states, durations.as_ref()),
        });
        if let Some((counts, strip)) = counts {
            let (leaving, arriving) =
                (&tables.leaving[..factor_cells], &tables.arriving[..factor_cells]);
            let factors = XiFactors { leaving, arriving, rows: count, unit: 1.0 / XI_SCALE };
            if let Some(varying) = self.varying {
                let size = operator.states.pow(2);
                memory::grow(&mut tables.xi, C::default(), count * size)?;
                let (matrices, xi) = (&tables.backward.matrices, &mut tables.xi[..count * size]);
                dispatch!(self.engine.level, simd => factors.write_xi(C::ops(simd), matrices, xi));
                let xi = as_strip(xi, &mut tables.vectors, strip.rows * size);
                counts.add_xi(varying, &moves_of(*strip, Direction::Backward), xi);
                return Ok(());
            }
            let aged =
                AgeFactors { alphas, onward: &tables.backward.vectors, scales: &tables.scales };
            dispatch!(self.engine.level, simd => operator.count(C::ops(simd), factors, aged, counts));
        }
        Ok(())
    }
}
