//! Explicit durations. A stay either grows one step older or ends, and only an ending stay takes
//! part in the transitions, so a step costs N² + N·max.

use super::{Direction, TransitionMatrix};
use crate::engine::arithmetic::{Semiring, SimdOps};
use crate::math::{OutOfMemory, Wide};
use crate::model::{Durations, Hazard};

/// The hazards of every state and age, for one direction and one arithmetic.
pub struct DurationOperator<W> {
    pub ages: usize,
    pub hazards: Vec<Hazard<W>>,
    /// [`StateHazards::new_stay_bound`] of each state.
    new_stay_bounds: Vec<W>,
    direction: Direction,
}

/// The moves between the ages of one state.
#[derive(Clone, Copy)]
pub struct StateHazards<'a, W> {
    pub by_age: &'a [Hazard<W>],
    /// A lower bound on P(later data | a new stay) / P(later data | a stay of any age). A new stay
    /// can explain any data that an older one can, at odds no worse than those of its rarest
    /// length. It is zero going backward.
    pub new_stay_bound: W,
    pub direction: Direction,
}

impl<W: Copy> DurationOperator<W> {
    pub fn new<R: Semiring<Weight = W>>(
        distribution: &Durations,
        states: usize,
        semiring: R,
        direction: Direction,
    ) -> Result<Self, OutOfMemory> {
        let (mut hazards, mut new_stay_bounds) = (Vec::new(), Vec::new());
        hazards.try_reserve_exact(states * distribution.max())?;
        for state in 0..states {
            let (mut survival, mut rarest) = (Wide::ONE, Wide::ONE);
            for Hazard { ends, goes_on } in distribution.hazards(state) {
                if !survival.is_zero() && survival * ends < rarest {
                    rarest = survival * ends;
                }
                survival = survival * goes_on;
                hazards.push(Hazard {
                    ends: semiring.transition_weight(ends),
                    goes_on: semiring.transition_weight(goes_on),
                });
            }
            let new_stay_bound = rarest / Wide::from(distribution.max() as f64);
            new_stay_bounds.push(if direction == Direction::Forward {
                semiring.transition_weight(new_stay_bound)
            } else {
                R::ZERO
            });
        }
        Ok(Self { ages: distribution.max(), hazards, new_stay_bounds, direction })
    }

    #[inline(always)]
    pub fn of(&self, state: usize) -> StateHazards<'_, W> {
        let hazards = &self.hazards[state * self.ages..][..self.ages];
        StateHazards {
            by_age: hazards,
            new_stay_bound: self.new_stay_bounds[state],
            direction: self.direction,
        }
    }

    /// Visits each slot that may lead to `slot`, with the weight of that move.
    #[inline(always)]
    pub fn sources<R: Semiring<Weight = W>>(
        &self,
        matrix: &TransitionMatrix<W>,
        slot: usize,
        mut visit: impl FnMut(usize, W),
    ) {
        if !slot.is_multiple_of(self.ages) {
            return visit(slot - 1, self.hazards[slot - 1].goes_on);
        }
        matrix.sources(slot / self.ages, |state, weight| {
            for source in state * self.ages..(state + 1) * self.ages {
                visit(source, R::multiply(self.hazards[source].ends, weight));
            }
        });
    }
}

impl<W: Copy> StateHazards<'_, W> {
    /// The hazards of the first `ages` alone.
    #[inline(always)]
    pub fn up_to(self, ages: usize) -> Self {
        Self { by_age: &self.by_age[..ages], ..self }
    }

    /// The part of `vector` that takes part in the transitions: going forward the stays that end,
    /// and going backward the one that begins.
    #[inline(always)]
    pub fn switching<R: Semiring<Weight = W>, P: SimdOps<Item = W>>(
        self,
        ops: P,
        vector: &[P::Cell],
    ) -> P::Value {
        match self.direction {
            Direction::Forward => ending::<R, P>(ops, &vector[..self.by_age.len()], self.by_age),
            Direction::Backward => ops.load(&vector[0]),
        }
    }

    /// Visits each age with its predicted weight, given the `last` vector and the weight that has
    /// `switched` into this state.
    #[inline(always)]
    pub fn each_predicted<R: Semiring<Weight = W>, P: SimdOps<Item = W>>(
        self,
        ops: P,
        last: &[P::Cell],
        switched: P::Value,
        epsilon: P::Value,
        mut visit: impl FnMut(usize, P::Value),
    ) {
        let hazards = self.by_age;
        let (last, oldest) = (&last[..hazards.len()], hazards.len() - 1);
        if self.direction == Direction::Forward {
            visit(0, switched);
            for age in 0..oldest {
                visit(
                    age + 1,
                    R::fused(ops, ops.load(&last[age]), ops.splat(hazards[age].goes_on), epsilon),
                );
            }
        } else {
            for age in 0..oldest {
                let ends = R::fused(ops, switched, ops.splat(hazards[age].ends), epsilon);
                visit(
                    age,
                    R::fused(ops, ops.load(&last[age + 1]), ops.splat(hazards[age].goes_on), ends),
                );
            }
            visit(oldest, R::fused(ops, switched, ops.splat(hazards[oldest].ends), epsilon));
        }
    }
}

/// The weight of one state's stays that end here, whatever their age.
#[inline(always)]
fn ending<R: Semiring, P: SimdOps<Item = R::Weight>>(
    ops: P,
    stay: &[P::Cell],
    hazards: &[Hazard<R::Weight>],
) -> P::Value {
    // Four accumulators, to hide the latency of each addition.
    let mut sums = [ops.splat(R::ZERO); 4];
    let ((cells, last_cells), (hazards, last_hazards)) =
        (stay.as_chunks::<4>(), hazards.as_chunks::<4>());
    for (cells, hazards) in cells.iter().zip(hazards) {
        for k in 0..4 {
            sums[k] = R::fused(ops, ops.load(&cells[k]), ops.splat(hazards[k].ends), sums[k]);
        }
    }
    for (cell, hazard) in last_cells.iter().zip(last_hazards) {
        sums[0] = R::fused(ops, ops.load(cell), ops.splat(hazard.ends), sums[0]);
    }
    R::plus(ops, R::plus(ops, sums[0], sums[1]), R::plus(ops, sums[2], sums[3]))
}
