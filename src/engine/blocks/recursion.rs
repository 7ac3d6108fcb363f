//! The one recursion. In every arithmetic and in both directions, a step is
//!
//! ```text
//! predicted(j) = Σᵢ vector(i) × a(i → j) + ε × Σᵢ vector(i)
//! vector(j)    = predicted(j) × b(j, observation)
//! ```
//!
//! Forward, `vector` is α. Backward, with the matrix transposed, `predicted` is β. With maxima in
//! place of sums, `vector` is δ. This file has the loop and its rescaling. The step itself is in
//! [`super::step`], once for each kind of transition.

use fearless_simd::{Level, dispatch};

use super::step::{Opening, Step};
use crate::engine::arithmetic::{Cell, Semiring, SimdOps, Weight};
use crate::engine::operator::{DurationOperator, Operator};

/// How a recursion has been rescaled up to some step, and how near it has come to ε.
#[derive(Clone, Copy, Default)]
pub struct Scaling<C> {
    /// The exponent of the product of all scale factors so far.
    pub exponent: C,
    /// The smallest sum of a vector so far.
    pub least_total: C,
    /// The smallest predicted weight so far, once rescaled.
    pub least_predicted: C,
}

impl<C: Cell> Scaling<C> {
    /// Resets one lane.
    pub fn reset<R: Semiring<Weight = C::Item>>(&mut self, lane: usize) {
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
    /// If the transitions vary, a row for each step with its N×N matrix. Otherwise it is empty.
    pub matrices: &'a [C],
    /// If the start varies and is needed, each lane's start. Otherwise it is empty.
    pub starts: &'a [C],
    /// Whether `likelihoods` and `matrices` are read from their last row to their first.
    pub reversed: bool,
    /// The lanes whose first step opens a sequence, as bits.
    pub opening: u8,
    /// Going forward, how many ages may have weight in the input. Each step adds one, and older
    /// ages are not written.
    pub initial_ages: usize,
    /// A row for each step if `keeps_predictions`, and else scratch space of one row.
    pub predictions: &'a mut [C],
    pub keeps_predictions: bool,
    pub vectors: &'a mut [C],
    pub scalings: &'a mut [Scaling<C>],
    /// With durations, for each row of `vectors`, the weight of each state that can switch.
    pub switching: &'a mut [C],
}

impl<C: Cell> Recursion<'_, C> {
    pub fn run<R: Semiring<Weight = C::Item>>(self, semiring: R, level: Level) {
        match &self.operator.durations {
            // If every duration is 1, the switches are an ordinary matrix.
            Some(durations) if durations.ages > 1 => {
                self.run_with_durations(semiring, level, durations)
            }
            _ if self.matrices.is_empty() => self.run_constant(semiring, level),
            _ => self.run_varying(semiring, level),
        }
    }

    fn run_constant<R: Semiring<Weight = C::Item>>(self, semiring: R, level: Level) {
        dispatch!(level, simd => self.constant_steps(semiring, C::ops(simd)));
    }

    #[inline(always)]
    fn constant_steps<R: Semiring<Weight = C::Item>, P: SimdOps<Cell = C, Item = C::Item>>(
        self,
        semiring: R,
        ops: P,
    ) {
        let operator = self.operator;
        macro_rules! if_in_registers {
            ($($states:literal)*) => {$(
                if const { R::IS_PLAIN && ($states <= 4 || P::TILE >= 16 && C::LANES > 1 || P::TILE >= 32) } && operator.states == $states {
                    return self.few_state_steps::<R, P, $states>(semiring, ops);
                }
            )*};
        }
        if_in_registers!(2 3 4 5 6 7 8);
        self.each_step(
            semiring,
            ops,
            operator.states,
            1,
            #[inline(always)]
            |step| step.constant::<R>(operator),
        );
    }

    #[inline(always)]
    fn few_state_steps<
        R: Semiring<Weight = C::Item>,
        P: SimdOps<Cell = C, Item = C::Item>,
        const N: usize,
    >(
        self,
        semiring: R,
        ops: P,
    ) {
        let (mut matrix, mut vector) = ([[semiring.epsilon(); N]; N], [ops.splat(R::ZERO); N]);
        for to in 0..N {
            self.operator.moves_into(to, |from, weight| {
                matrix[from][to] = R::add(weight, semiring.epsilon())
            });
            vector[to] = ops.load(&self.vectors[to]);
        }
        self.each_step(
            semiring,
            ops,
            N,
            1,
            #[inline(always)]
            |step| step.few_states::<R, N>(&matrix, &mut vector),
        );
    }

    fn run_varying<R: Semiring<Weight = C::Item>>(self, semiring: R, level: Level) {
        let Self { operator: &Operator { states, direction, .. }, matrices, starts, .. } = self;
        dispatch!(level, simd => self.each_step(semiring, C::ops(simd), states, 1, #[inline(always)] |step| {
            let matrix = &matrices[step.row * states * states..][..states * states];
            step.varying::<R>(matrix, direction, starts)
        }));
    }

    fn run_with_durations<R: Semiring<Weight = C::Item>>(
        mut self,
        semiring: R,
        level: Level,
        durations: &DurationOperator<C::Item>,
    ) {
        let (operator, switching) = (self.operator, std::mem::take(&mut self.switching));
        let (states, ages, live_ages) = (operator.states, durations.ages, self.initial_ages);
        dispatch!(level, simd => {
            let ops = C::ops(simd);
            for (state, cell) in switching[..states].iter_mut().enumerate() {
                *cell = ops.cell(durations.of(state).switching::<R, _>(ops, &self.vectors[state * ages..]));
            }
            self.each_step(semiring, ops, states, ages, #[inline(always)] |step| {
                let switching = &mut switching[step.index * states..][..2 * states];
                let live_ages = ages.min(live_ages + step.index + 1);
                step.with_durations(semiring, operator, durations, live_ages, switching)
            });
        });
    }

    /// The loop. `run_step` makes one step, and returns the sum of its vector and its least
    /// prediction.
    #[inline(always)]
    fn each_step<R: Semiring<Weight = C::Item>, P: SimdOps<Cell = C, Item = C::Item>>(
        self,
        semiring: R,
        ops: P,
        states: usize,
        ages: usize,
        mut run_step: impl FnMut(Step<C, P>) -> [P::Value; 2],
    ) {
        let (slots, steps) = (states * ages, self.scalings.len() - 1);
        let epsilon = ops.splat(semiring.epsilon());
        let mut exponent = ops.load(&self.scalings[0].exponent);
        let mut least_total = ops.load(&self.scalings[0].least_total);
        let mut least_predicted = ops.load(&self.scalings[0].least_predicted);
        let mut total = ops.load(&self.vectors[slots]);
        for index in 0..steps {
            let (last, next) = self.vectors[index * (slots + 1)..].split_at_mut(slots + 1);
            let row = if self.reversed { steps - 1 - index } else { index };
            let kept = if self.keeps_predictions { index * slots } else { 0 };
            let lanes = if index == 0 { self.opening } else { 0 };
            let (epsilon, scale) =
                (R::times(ops, total, epsilon), R::rescale(ops, total, &mut exponent));
            let least;
            [total, least] = run_step(Step {
                ops,
                index,
                row,
                last: &last[..slots],
                likelihoods: &self.likelihoods[row * states..][..states],
                opening: Opening { weights: &self.operator.opening, lanes },
                epsilon,
                scale,
                predicted: &mut self.predictions[kept..][..slots],
                keeps_predicted: self.keeps_predictions,
                vector: &mut next[..slots],
            });
            next[slots] = ops.cell(total);

            least_total = ops.min(least_total, total);
            least_predicted = ops.min(least_predicted, R::times(ops, least, scale));
            if lanes != 0 {
                // ε is not added to the start, so a zero there is no sign that ε matters.
                let mut cell = [ops.cell(least_predicted)];
                Opening { weights: &[Weight::from_f64(f64::MAX)], lanes }.apply(&mut cell);
                least_predicted = ops.load(&cell[0]);
            }
            self.scalings[index + 1] = Scaling {
                exponent: ops.cell(exponent),
                least_total: ops.cell(least_total),
                least_predicted: ops.cell(least_predicted),
            };
        }
    }
}
