//! Σₜ ξₜ(i, j) over many steps at once, as a matrix product, with no ξ ever stored.

use super::{Links, Moves, Stays};
use crate::engine::arithmetic::{Cell, Pack, Weight};
use crate::engine::{Counts, DurationCounts};
use crate::math::Matrix;

/// Some steps' two halves of ξ, each with `rows` cells in a row for every state:
/// ξₜ(i, j) = leaving(i, t) × link(i → j) × arriving(j, t) × unit.
#[derive(Clone, Copy)]
pub struct Flows<'a, C> {
    pub leaving: &'a [C],
    pub arriving: &'a [C],
    pub rows: usize,
    pub unit: f64,
}

impl<'a, C> Flows<'a, C> {
    #[inline(always)]
    fn leaving(&self, state: usize) -> &'a [C] {
        &self.leaving[state * self.rows..][..self.rows]
    }

    #[inline(always)]
    fn arriving(&self, state: usize) -> &'a [C] {
        &self.arriving[state * self.rows..][..self.rows]
    }
}

/// What the same steps' ξ is made of, age by age. It stays where the recursions left it.
#[derive(Clone, Copy)]
pub struct AgedFlows<'a, C> {
    /// α, in the order of time.
    pub alphas: &'a [C],
    /// b × β of the following steps, from the last row to the first.
    pub onward: &'a [C],
    /// For each row, the factor that makes `onward` into [`Flows::arriving`].
    pub scales: &'a [C],
}

impl<W: Weight> Links<W> {
    /// Adds the expected use of every link to `counts`. These must be forward links.
    #[inline(always)]
    pub fn count<C: Cell<Item = W>, P: Pack<Cell = C, Item = W>>(
        &self,
        pack: P,
        flows: Flows<C>,
        aged: AgedFlows<C>,
        counts: &mut Counts,
    ) {
        count_moves(pack, &self.moves, flows, &mut counts.transitions);
        if let (Some(stays), Some(tallies)) = (&self.stays, &mut counts.stays) {
            self.count_stays(pack, stays, flows, aged, tallies);
        }
    }

    /// Counts the stays that end and that go on.
    #[inline(always)]
    fn count_stays<C: Cell<Item = W>, P: Pack<Cell = C, Item = W>>(
        &self,
        pack: P,
        stays: &Stays<W>,
        flows: Flows<C>,
        AgedFlows { alphas, onward, scales }: AgedFlows<C>,
        tallies: &mut DurationCounts,
    ) {
        let (rows, width, zero) = (flows.rows, self.slots() + 1, pack.load(&C::default()));
        // What follows the end of a stay in each state, in each row.
        let mut after = vec![C::default(); self.states * rows];
        for state in 0..self.states {
            self.moves.sources(
                state,
                #[inline(always)]
                |source, weight| {
                    add_times(
                        pack,
                        &mut after[source * rows..][..rows],
                        flows.arriving(state),
                        weight,
                    );
                },
            );
        }
        let (ended, went_on) = (tallies.ended.flat_mut(), tallies.went_on.flat_mut());
        for (state, after) in after.chunks_exact(rows).enumerate() {
            for (slot, hazard) in (state * stays.ages..).zip(stays.of(state).hazards) {
                let (mut ending, mut going) = (zero, zero);
                for (row, (after, scale)) in after.iter().zip(scales).enumerate() {
                    let alpha = pack.load(&alphas[row * width + slot]);
                    let older = pack.load(&onward[(rows - 1 - row) * width + slot + 1]);
                    ending = pack.mul_add(alpha, pack.load(after), ending);
                    going = pack.mul_add(alpha, pack.mul(older, pack.load(scale)), going);
                }
                ended[slot] += expected(pack, ending, hazard.ends, flows.unit);
                went_on[slot] += if slot + 1 == (state + 1) * stays.ages {
                    0.0
                } else {
                    expected(pack, going, hazard.goes_on, flows.unit)
                };
            }
        }
    }
}

#[inline(always)]
fn count_moves<C: Cell, P: Pack<Cell = C, Item = C::Item>>(
    pack: P,
    moves: &Moves<C::Item>,
    flows: Flows<C>,
    counts: &mut Matrix,
) {
    match moves {
        Moves::Dense { states, stride, weights } if C::LANES > 1 && *states > 6 => {
            if const { P::TILE >= 8 } {
                count_tiles::<C, P, 4>(pack, weights, *stride, flows, counts);
            } else {
                count_tiles::<C, P, 2>(pack, weights, *stride, flows, counts);
            }
        }
        _ => {
            for target in 0..counts.width() {
                moves.sources(
                    target,
                    #[inline(always)]
                    |source, weight| {
                        let sum = dot(pack, flows.leaving(source), flows.arriving(target));
                        counts[(source, target)] += expected(pack, sum, weight, flows.unit);
                    },
                );
            }
        }
    }
}

/// All pairs of states, a square of them at a time, so that each load serves several sums.
#[inline(always)]
fn count_tiles<C: Cell, P: Pack<Cell = C, Item = C::Item>, const TILE: usize>(
    pack: P,
    weights: &[C::Item],
    stride: usize,
    flows: Flows<C>,
    counts: &mut Matrix,
) {
    let states = counts.width();
    for top in (0..states).step_by(TILE) {
        let leaving: [&[C]; TILE] =
            std::array::from_fn(|k| flows.leaving((top + k).min(states - 1)));
        for left in (0..states).step_by(TILE) {
            let arriving: [&[C]; TILE] =
                std::array::from_fn(|k| flows.arriving((left + k).min(states - 1)));
            let mut sums = [[pack.load(&C::default()); TILE]; TILE];
            for row in 0..flows.rows {
                for i in 0..TILE {
                    for j in 0..TILE {
                        let (out, into) =
                            (pack.load(&leaving[i][row]), pack.load(&arriving[j][row]));
                        sums[i][j] = pack.mul_add(out, into, sums[i][j]);
                    }
                }
            }
            for (source, sums) in (top..states).zip(sums) {
                for (target, sum) in (left..states).zip(sums) {
                    let weight = weights[source * stride + target];
                    counts[(source, target)] += expected(pack, sum, weight, flows.unit);
                }
            }
        }
    }
}

#[inline(always)]
fn expected<P: Pack>(pack: P, sum: P::Value, weight: P::Item, unit: f64) -> f64 {
    pack.sum(pack.mul(sum, pack.splat(weight))).to_f64() * unit
}

#[inline(always)]
pub fn dot<C: Cell, P: Pack<Cell = C>>(pack: P, left: &[C], right: &[C]) -> P::Value {
    if const { C::LANES == 1 && P::TILE > 8 } {
        partial_sums::<C, P, 16>(pack, left, right)
    } else {
        partial_sums::<C, P, 4>(pack, left, right)
    }
}

/// A dot product as `WAYS` sums, so that each need not wait for the one before.
#[inline(always)]
fn partial_sums<C: Cell, P: Pack<Cell = C>, const WAYS: usize>(
    pack: P,
    left: &[C],
    right: &[C],
) -> P::Value {
    let mut rest = pack.load(&C::default());
    let ((lefts, last_left), (rights, last_right)) =
        (left.as_chunks::<WAYS>(), right.as_chunks::<WAYS>());
    let mut sums = [rest; WAYS];
    for (left, right) in lefts.iter().zip(rights) {
        for k in 0..WAYS {
            sums[k] = pack.mul_add(pack.load(&left[k]), pack.load(&right[k]), sums[k]);
        }
    }
    for (left, right) in last_left.iter().zip(last_right) {
        rest = pack.mul_add(pack.load(left), pack.load(right), rest);
    }
    for level in (0..WAYS.ilog2()).rev() {
        for k in 0..1 << level {
            sums[k] = pack.add(sums[k], sums[k + (1 << level)]);
        }
    }
    pack.add(sums[0], rest)
}

#[inline(always)]
fn add_times<P: Pack>(pack: P, sums: &mut [P::Cell], terms: &[P::Cell], weight: P::Item) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = pack.cell(pack.mul_add(pack.load(term), pack.splat(weight), pack.load(sum)));
    }
}
