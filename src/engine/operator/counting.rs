//! Σₜ ξₜ(i, j) over many steps at once, as a matrix product, with no ξ ever stored.

use super::{DurationOperator, Operator, TransitionMatrix};
use crate::engine::arithmetic::{Cell, SimdOps, Weight};
use crate::engine::{Counts, DurationCounts};
use crate::math::Matrix;

/// The two factors of ξ over some steps, each with [`XiFactors::stride`] cells for every state:
/// ξₜ(i, j) = leaving(i, t) × a(i → j) × arriving(j, t) × unit.
#[derive(Clone, Copy)]
pub struct XiFactors<'a, C> {
    pub leaving: &'a [C],
    pub arriving: &'a [C],
    pub rows: usize,
    pub unit: f64,
}

impl<'a, C> XiFactors<'a, C> {
    /// The distance between states. It is odd, so that they do not all map to one cache set.
    #[inline(always)]
    pub fn stride(rows: usize) -> usize {
        rows | 1
    }

    #[inline(always)]
    fn leaving(&self, state: usize) -> &'a [C] {
        &self.leaving[state * Self::stride(self.rows)..][..self.rows]
    }

    #[inline(always)]
    fn arriving(&self, state: usize) -> &'a [C] {
        &self.arriving[state * Self::stride(self.rows)..][..self.rows]
    }
}

impl<C: Cell> XiFactors<'_, C> {
    /// Writes each row's N×N ξ, given each row's own matrix.
    #[inline(always)]
    pub fn write_xi<P: SimdOps<Cell = C, Item = C::Item>>(
        &self,
        ops: P,
        matrices: &[C],
        xi: &mut [C],
    ) {
        let (states, unit) =
            (self.leaving.len() / Self::stride(self.rows), ops.splat(Weight::from_f64(self.unit)));
        let rows = xi.chunks_exact_mut(states).zip(matrices.chunks_exact(states));
        for (index, (xi, weights)) in rows.enumerate() {
            let (row, source) = (index / states, index % states);
            let leaving = ops.load(&self.leaving(source)[row]);
            for (target, (cell, weight)) in xi.iter_mut().zip(weights).enumerate() {
                let both = ops.mul(leaving, ops.load(&self.arriving(target)[row]));
                *cell = ops.cell(ops.mul(ops.mul(both, ops.load(weight)), unit));
            }
        }
    }
}

/// The factors of the same steps' ξ for each age, as the recursions laid them out.
#[derive(Clone, Copy)]
pub struct AgeFactors<'a, C> {
    /// α, in the order of time.
    pub alphas: &'a [C],
    /// b × β of the following steps, from the last row to the first.
    pub onward: &'a [C],
    /// For each row, the factor that makes `onward` into [`XiFactors::arriving`].
    pub scales: &'a [C],
}

impl<W: Weight> Operator<W> {
    /// Adds the expected count of every transition and duration to `counts`. This must be a forward
    /// operator.
    #[inline(always)]
    pub fn count<C: Cell<Item = W>, P: SimdOps<Cell = C, Item = W>>(
        &self,
        ops: P,
        factors: XiFactors<C>,
        aged: AgeFactors<C>,
        counts: &mut Counts,
    ) {
        count_moves(ops, &self.matrix, factors, &mut counts.transitions);
        if let (Some(durations), Some(counts)) = (&self.durations, &mut counts.stays) {
            self.count_durations(ops, durations, factors, aged, counts);
        }
    }

    /// Adds the expected stays that end, and those that continue, at each state and age.
    #[inline(always)]
    fn count_durations<C: Cell<Item = W>, P: SimdOps<Cell = C, Item = W>>(
        &self,
        ops: P,
        durations: &DurationOperator<W>,
        factors: XiFactors<C>,
        AgeFactors { alphas, onward, scales }: AgeFactors<C>,
        counts: &mut DurationCounts,
    ) {
        let (rows, width, zero) = (factors.rows, self.slots() + 1, ops.load(&C::default()));
        // Σⱼ a(state → j) × arriving(j) in each row: the weight of the data after a stay that ends
        // there.
        let mut after = vec![C::default(); self.states * rows];
        for state in 0..self.states {
            self.matrix.sources(
                state,
                #[inline(always)]
                |source, weight| {
                    add_times(
                        ops,
                        &mut after[source * rows..][..rows],
                        factors.arriving(state),
                        weight,
                    );
                },
            );
        }
        let (ended, went_on) = (counts.ended.flat_mut(), counts.went_on.flat_mut());
        for (state, after) in after.chunks_exact(rows).enumerate() {
            for (slot, hazard) in (state * durations.ages..).zip(durations.of(state).by_age) {
                let (mut ending, mut continuing) = (zero, zero);
                for (row, (after, scale)) in after.iter().zip(scales).enumerate() {
                    let alpha = ops.load(&alphas[row * width + slot]);
                    let older = ops.load(&onward[(rows - 1 - row) * width + slot + 1]);
                    ending = ops.mul_add(alpha, ops.load(after), ending);
                    continuing = ops.mul_add(alpha, ops.mul(older, ops.load(scale)), continuing);
                }
                ended[slot] += expected(ops, ending, hazard.ends, factors.unit);
                went_on[slot] += if slot + 1 == (state + 1) * durations.ages {
                    0.0
                } else {
                    expected(ops, continuing, hazard.goes_on, factors.unit)
                };
            }
        }
    }
}

/// Adds Σₜ ξₜ(i, j) to `counts`, for every arc of `matrix`.
#[inline(always)]
fn count_moves<C: Cell, P: SimdOps<Cell = C, Item = C::Item>>(
    ops: P,
    matrix: &TransitionMatrix<C::Item>,
    factors: XiFactors<C>,
    counts: &mut Matrix,
) {
    match matrix {
        TransitionMatrix::Dense { states, stride, weights } if C::LANES > 1 && *states > 6 => {
            if const { P::TILE >= 8 } {
                count_tiles::<C, P, 4>(ops, weights, *stride, factors, counts);
            } else {
                count_tiles::<C, P, 2>(ops, weights, *stride, factors, counts);
            }
        }
        _ => {
            for target in 0..counts.width() {
                matrix.sources(
                    target,
                    #[inline(always)]
                    |source, weight| {
                        let sum = dot(ops, factors.leaving(source), factors.arriving(target));
                        counts[(source, target)] += expected(ops, sum, weight, factors.unit);
                    },
                );
            }
        }
    }
}

/// [`count_moves`] for a dense matrix, a square tile of pairs of states at a time, so that each
/// load serves several sums.
#[inline(always)]
fn count_tiles<C: Cell, P: SimdOps<Cell = C, Item = C::Item>, const TILE: usize>(
    ops: P,
    weights: &[C::Item],
    stride: usize,
    factors: XiFactors<C>,
    counts: &mut Matrix,
) {
    let (states, counts) = (counts.width(), counts.flat_mut());
    for top in (0..states).step_by(TILE) {
        let leaving: [&[C]; TILE] =
            std::array::from_fn(|k| factors.leaving((top + k).min(states - 1)));
        for left in (0..states).step_by(TILE) {
            let arriving: [&[C]; TILE] =
                std::array::from_fn(|k| factors.arriving((left + k).min(states - 1)));
            let mut sums = [[ops.load(&C::default()); TILE]; TILE];
            for row in 0..factors.rows {
                for i in 0..TILE {
                    for j in 0..TILE {
                        let (out, into) = (ops.load(&leaving[i][row]), ops.load(&arriving[j][row]));
                        sums[i][j] = ops.mul_add(out, into, sums[i][j]);
                    }
                }
            }
            for (source, sums) in (top..states).zip(sums) {
                for (target, sum) in (left..states).zip(sums) {
                    let weight = weights[source * stride + target];
                    counts[source * states + target] += expected(ops, sum, weight, factors.unit);
                }
            }
        }
    }
}

/// The expected count of an arc of this `weight`, from the `sum` of the products of its factors.
#[inline(always)]
fn expected<P: SimdOps>(ops: P, sum: P::Value, weight: P::Item, unit: f64) -> f64 {
    ops.sum(ops.mul(sum, ops.splat(weight))).to_f64() * unit
}

#[inline(always)]
pub fn dot<C: Cell, P: SimdOps<Cell = C>>(ops: P, left: &[C], right: &[C]) -> P::Value {
    if const { P::IS_SCALAR } {
        partial_sums::<C, P, 16>(ops, left, right)
    } else {
        partial_sums::<C, P, 4>(ops, left, right)
    }
}

/// A dot product with `WAYS` accumulators, to hide the latency of each addition.
#[inline(always)]
fn partial_sums<C: Cell, P: SimdOps<Cell = C>, const WAYS: usize>(
    ops: P,
    left: &[C],
    right: &[C],
) -> P::Value {
    let mut rest = ops.load(&C::default());
    let ((lefts, last_left), (rights, last_right)) =
        (left.as_chunks::<WAYS>(), right.as_chunks::<WAYS>());
    let mut sums = [rest; WAYS];
    for (left, right) in lefts.iter().zip(rights) {
        for k in 0..WAYS {
            sums[k] = ops.mul_add(ops.load(&left[k]), ops.load(&right[k]), sums[k]);
        }
    }
    for (left, right) in last_left.iter().zip(last_right) {
        rest = ops.mul_add(ops.load(left), ops.load(right), rest);
    }
    for level in (0..WAYS.ilog2()).rev() {
        for k in 0..1 << level {
            sums[k] = ops.add(sums[k], sums[k + (1 << level)]);
        }
    }
    ops.add(sums[0], rest)
}

#[inline(always)]
fn add_times<P: SimdOps>(ops: P, sums: &mut [P::Cell], terms: &[P::Cell], weight: P::Item) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = ops.cell(ops.mul_add(ops.load(term), ops.splat(weight), ops.load(sum)));
    }
}
