//! The one recursion. In every arithmetic and in both directions, a step is
//!
//! ```text
//! prior(j) = Σᵢ vector(i) × link(i → j)
//! vector(j) = prior(j) × b(j, observation)
//! ```
//!
//! Forward, `vector` is α. Backward, `predicted` is β. With maxima for sums, `vector` is δ.

use fearless_simd::{Level, dispatch};

use crate::engine::arithmetic::{Cell, Semiring, SimdOps, Weight};
use crate::engine::operator::{Direction, DurationOperator, Operator, StateHazards};
use crate::math::lanes::with_small_constant;

/// The running account of a recursion after some step.
#[derive(Clone, Copy, Default)]
pub struct Scaling<C> {
    /// All rescaling so far.
    pub exponent: C,
    /// The smallest sum of a vector so far.
    pub least_total: C,
    /// The smallest entry of a prior so far, once rescaled.
    pub least_predicted: C,
}

impl<C: Cell> Scaling<C> {
    /// Starts one lane's account afresh.
    pub fn open<R: Semiring<Weight = C::Item>>(&mut self, lane: usize) {
        self.exponent.set_lane(lane, R::UNSCALED);
        self.least_total.set_lane(lane, Weight::from_f64(f64::MAX));
        self.least_predicted.set_lane(lane, Weight::from_f64(f64::MAX));
    }
}

/// Some steps of the recursion. In `vectors` and `scalings`, row 0 is the input, and row k + 1 is
/// the result of step k. Each row of `vectors` has a cell for each slot, and then their sum.
pub struct Recursion<'a, C: Cell> {
    pub operator: &'a Operator<C::Item>,
    /// A row for each step, with a cell for each state.
    pub likelihoods: &'a [C],
    /// Whether `likelihoods` is read from its last row to its first.
    pub reversed: bool,
    /// The lanes whose first step opens a sequence, as bits.
    pub opening: u8,
    /// Going forward, how many ages may have weight in the input. Those that are still out of reach
    /// at a step are not written.
    pub ages_reached: usize,
    /// A row for each step if `keeps_predictions`, and else scratch space of one row.
    pub predictions: &'a mut [C],
    pub keeps_predictions: bool,
    pub vectors: &'a mut [C],
    pub scalings: &'a mut [Scaling<C>],
    /// For each row of `vectors`, each state's [`StateHazards::moving`], if there are stays.
    pub moving: &'a mut [C],
}

impl<C: Cell> Recursion<'_, C> {
    pub fn run<R: Semiring<Weight = C::Item>>(self, semiring: R, level: Level) {
        // Stays that all last one step are no stays at all.
        let durations = self.operator.durations.as_ref().filter(|durations| durations.ages > 1);
        dispatch!(level, simd => {
            let ops = C::ops(simd);
            match (self.operator.states, durations) {
                (states, None) if R::IS_PLAIN => with_small_constant!(states, states => self.steps(semiring, ops, states, None)),
                (states, durations) => self.steps(semiring, ops, states, durations),
            }
        });
    }

    #[inline(always)]
    fn steps<R: Semiring<Weight = C::Item>, P: SimdOps<Cell = C, Item = C::Item>>(
        self,
        semiring: R,
        ops: P,
        states: usize,
        durations: Option<&DurationOperator<C::Item>>,
    ) {
        let (ages, steps) =
            (durations.map_or(1, |durations| durations.ages), self.scalings.len() - 1);
        let (slots, epsilon, largest) =
            (states * ages, ops.splat(semiring.epsilon()), Weight::from_f64(f64::MAX));
        let mut exponent = ops.load(&self.scalings[0].exponent);
        let mut least_total = ops.load(&self.scalings[0].least_total);
        let mut least_predicted = ops.load(&self.scalings[0].least_predicted);
        let mut total = ops.load(&self.vectors[slots]);
        if let Some(durations) = durations {
            for (state, cell) in self.moving[..states].iter_mut().enumerate() {
                *cell = ops
                    .cell(durations.of(state).moving::<R, P>(ops, &self.vectors[state * ages..]));
            }
        }
        for step in 0..steps {
            let (last, next) = self.vectors[step * (slots + 1)..].split_at_mut(slots + 1);
            let row = if self.reversed { steps - 1 - step } else { step };
            let likelihoods = &self.likelihoods[row * states..][..states];
            let predictions = &mut self.predictions
                [if self.keeps_predictions { step * slots } else { 0 }..][..slots];
            let opening = Opening {
                weights: &self.operator.opening,
                lanes: if step == 0 { self.opening } else { 0 },
            };

            let (last, epsilon) = (&last[..slots], R::times(ops, total, epsilon));
            let scale = R::rescale(ops, total, &mut exponent);
            let mut least = ops.splat(largest);
            if let Some(durations) = durations {
                // Each row of `moving` first holds what has moved into each state.
                let (moving, moved) =
                    self.moving[step * states..][..2 * states].split_at_mut(states);
                self.operator.apply::<R, P>(ops, moving, epsilon, moved);
                let reached = ages.min(self.ages_reached + step + 1);
                total = ops.splat(R::ZERO);
                for (state, moved) in moved.iter_mut().enumerate() {
                    let (stay, first, head) =
                        (durations.of(state).up_to(reached), state * ages, ops.load(moved));
                    let kept = if self.keeps_predictions { first } else { 0 };
                    let step = AgeStep {
                        stay,
                        last: &last[first..][..reached],
                        opening: Opening { weights: &opening.weights[first..], ..opening },
                        predicted: &mut predictions[kept..][..reached],
                        keeps_predicted: self.keeps_predictions,
                        vector: &mut next[first..][..reached],
                    };
                    let likelihood = R::times(ops, ops.load(&likelihoods[state]), scale);
                    let [sum, mut low, leaving] = step.run::<R, P>(ops, head, epsilon, likelihood);
                    if semiring.is_by_state() {
                        low = ops.max(low, R::times(ops, head, ops.splat(stay.cover)));
                    }
                    (total, least, *moved) =
                        (R::plus(ops, total, sum), ops.min(least, low), ops.cell(leaving));
                }
            } else {
                self.operator.apply::<R, P>(ops, last, epsilon, predictions);
                opening.apply(predictions);
                [total, least] = weigh::<R, C, P>(
                    ops,
                    predictions,
                    &mut next[..slots],
                    #[inline(always)]
                    |state| R::times(ops, ops.load(&likelihoods[state]), scale),
                );
            }
            next[slots] = ops.cell(total);

            least_total = ops.min(least_total, total);
            least_predicted = ops.min(least_predicted, R::times(ops, least, scale));
            if opening.lanes != 0 {
                // A zero in the start is a true zero, not one that the floor may have touched.
                let mut cell = [ops.cell(least_predicted)];
                Opening { weights: &[largest], ..opening }.apply(&mut cell);
                least_predicted = ops.load(&cell[0]);
            }
            self.scalings[step + 1] = Scaling {
                exponent: ops.cell(exponent),
                least_total: ops.cell(least_total),
                least_predicted: ops.cell(least_predicted),
            };
        }
    }
}

/// The step of one state's ages, which is taken whole while they are in the cache.
struct AgeStep<'a, C: Cell> {
    stay: StateHazards<'a, C::Item>,
    last: &'a [C],
    opening: Opening<'a, C::Item>,
    predicted: &'a mut [C],
    keeps_predicted: bool,
    vector: &'a mut [C],
}

impl<C: Cell> AgeStep<'_, C> {
    /// Returns what [`weigh`] does, and then the weight that takes part in the next transitions.
    #[inline(always)]
    fn run<R: Semiring<Weight = C::Item>, P: SimdOps<Cell = C, Item = C::Item>>(
        self,
        ops: P,
        moved: P::Value,
        epsilon: P::Value,
        likelihood: P::Value,
    ) -> [P::Value; 3] {
        let Self { stay, last, predicted, vector, .. } = self;
        if C::LANES == 1 || self.opening.lanes != 0 {
            stay.each_predicted::<R, P>(
                ops,
                last,
                moved,
                epsilon,
                #[inline(always)]
                |age, value| predicted[age] = ops.cell(value),
            );
            self.opening.apply(predicted);
            let [sum, low] = weigh::<R, C, P>(
                ops,
                predicted,
                vector,
                #[inline(always)]
                |_| likelihood,
            );
            return [sum, low, stay.moving::<R, P>(ops, vector)];
        }
        // Lanes are bound by their loads and stores, so they do all of that in one loop.
        let (zero, mut low) = (ops.splat(R::ZERO), ops.splat(Weight::from_f64(f64::MAX)));
        let (mut sum, mut ending) = (zero, zero);
        stay.each_predicted::<R, P>(
            ops,
            last,
            moved,
            epsilon,
            #[inline(always)]
            |age, value| {
                let weight = R::times(ops, value, likelihood);
                if self.keeps_predicted {
                    predicted[age] = ops.cell(value);
                }
                vector[age] = ops.cell(weight);
                (sum, low) = (R::plus(ops, sum, weight), ops.min(low, value));
                ending = R::fused(ops, weight, ops.splat(stay.hazards[age].ends), ending);
            },
        );
        [sum, low, if stay.direction == Direction::Forward { ending } else { ops.load(&vector[0]) }]
    }
}

/// The lanes that open a sequence, as bits, and the weights that they then have for a prior.
#[derive(Clone, Copy)]
struct Opening<'a, W> {
    weights: &'a [W],
    lanes: u8,
}

impl<W: Copy> Opening<'_, W> {
    #[inline(always)]
    fn apply<C: Cell<Item = W>>(self, cells: &mut [C]) {
        if self.lanes != 0 {
            open(cells, self.weights, self.lanes);
        }
    }
}

#[inline(never)]
fn open<C: Cell>(cells: &mut [C], weights: &[C::Item], lanes: u8) {
    for lane in (0..C::LANES).filter(|lane| lanes >> lane & 1 == 1) {
        cells.iter_mut().zip(weights).for_each(|(cell, &weight)| cell.set_lane(lane, weight));
    }
}

/// vector = prior × likelihood. Returns the sum of the vector and the least entry of the prior.
#[inline(always)]
fn weigh<R: Semiring, C: Cell<Item = R::Weight>, P: SimdOps<Cell = C, Item = R::Weight>>(
    ops: P,
    predicted: &[C],
    vector: &mut [C],
    likelihood: impl Fn(usize) -> P::Value,
) -> [P::Value; 2] {
    let (mut sum, mut low) = (ops.splat(R::ZERO), ops.load(&predicted[0]));
    for (slot, (cell, predicted)) in vector.iter_mut().zip(predicted).enumerate() {
        let value = R::times(ops, ops.load(predicted), likelihood(slot));
        *cell = ops.cell(value);
        if C::LANES > 1 {
            sum = if slot == 0 { value } else { R::plus(ops, sum, value) };
            low = ops.min(low, ops.load(predicted));
        }
    }
    if C::LANES > 1 {
        return [sum, low];
    }
    // A lone block's loop is spread over the vector registers only if it has no running sum.
    [
        ops.fold(
            vector,
            #[inline(always)]
            |a, b| R::plus(ops, a, b),
        ),
        ops.fold(
            predicted,
            #[inline(always)]
            |a, b| ops.min(a, b),
        ),
    ]
}
