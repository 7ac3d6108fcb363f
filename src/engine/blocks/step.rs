//! One step of the recursion, for each kind of transition. Each writes `predicted` and `vector`,
//! and returns the sum of the vector and the least predicted weight.

use crate::engine::arithmetic::{Cell, Semiring, SimdOps, Weight};
use crate::engine::operator::{Direction, DurationOperator, Operator, StateHazards};

/// The inputs and outputs of one step. Rows have a cell for each slot.
pub struct Step<'a, C: Cell, P: SimdOps> {
    pub ops: P,
    /// How many steps of this run came before.
    pub index: usize,
    /// Its row in the tables of likelihoods and matrices.
    pub row: usize,
    /// The vector of the step before.
    pub last: &'a [C],
    /// b(state, observation) of each state.
    pub likelihoods: &'a [C],
    pub opening: Opening<'a, C::Item>,
    /// ε × the sum of `last`.
    pub epsilon: P::Value,
    /// The factor that keeps the vector within range.
    pub scale: P::Value,
    pub predicted: &'a mut [C],
    /// Whether `predicted` is read afterwards.
    pub keeps_predicted: bool,
    pub vector: &'a mut [C],
}

impl<C: Cell, P: SimdOps<Cell = C, Item = C::Item>> Step<'_, C, P> {
    /// The step with one matrix for all steps.
    #[inline(always)]
    pub fn constant<R: Semiring<Weight = C::Item>>(
        self,
        operator: &Operator<C::Item>,
    ) -> [P::Value; 2] {
        let Self { ops, scale, .. } = self;
        if const { P::IS_SCALAR } {
            operator.matrix.apply::<R, P>(ops, self.last, self.epsilon, self.predicted);
        } else {
            // Each prediction is multiplied by its likelihood while it is still in a register.
            let (mut total, mut least) =
                (ops.splat(R::ZERO), ops.splat(Weight::from_f64(f64::MAX)));
            let keeps = self.keeps_predicted || self.opening.lanes != 0;
            operator.matrix.product::<R, P>(
                ops,
                self.last,
                self.epsilon,
                #[inline(always)]
                |first, sums| {
                    let states = first..first + sums.len();
                    let cells = self.vector[states.clone()]
                        .iter_mut()
                        .zip(&self.likelihoods[states.clone()]);
                    for (&sum, (cell, likelihood)) in sums.iter().zip(cells) {
                        let weight = R::times(ops, sum, R::times(ops, ops.load(likelihood), scale));
                        (*cell, total, least) =
                            (ops.cell(weight), R::plus(ops, total, weight), ops.min(least, sum));
                    }
                    if keeps {
                        for (cell, &sum) in self.predicted[states].iter_mut().zip(sums) {
                            *cell = ops.cell(sum);
                        }
                    }
                },
            );
            if self.opening.lanes == 0 {
                return [total, least];
            }
        }
        self.opening.apply(self.predicted);
        self.observe::<R>()
    }

    /// The step with one matrix for exactly `N` states, whose `vector` stays in registers from one
    /// step to the next. ε is part of each entry of `matrix`.
    #[inline(always)]
    pub fn few_states<R: Semiring<Weight = C::Item>, const N: usize>(
        self,
        matrix: &[[C::Item; N]; N],
        vector: &mut [P::Value; N],
    ) -> [P::Value; 2] {
        let (ops, mut predicted) = (self.ops, *vector);
        for to in 0..N {
            predicted[to] = R::times(ops, vector[0], ops.splat(matrix[0][to]));
            for from in 1..N {
                predicted[to] =
                    R::fused(ops, vector[from], ops.splat(matrix[from][to]), predicted[to]);
            }
        }
        if self.keeps_predicted || self.opening.lanes != 0 {
            (0..N).for_each(
                #[inline(always)]
                |state| self.predicted[state] = ops.cell(predicted[state]),
            );
        }
        if self.opening.lanes != 0 {
            self.opening.apply(self.predicted);
            (0..N).for_each(
                #[inline(always)]
                |state| predicted[state] = ops.load(&self.predicted[state]),
            );
        }
        for state in 0..N {
            let likelihood = R::times(ops, ops.load(&self.likelihoods[state]), self.scale);
            vector[state] = R::times(ops, predicted[state], likelihood);
            self.vector[state] = ops.cell(vector[state]);
        }
        let (mut total, mut least) = (vector[0], predicted[0]);
        for state in 1..N {
            (total, least) = (R::plus(ops, total, vector[state]), ops.min(least, predicted[state]));
        }
        [total, least]
    }

    /// The step with a `matrix` of its own in each lane, and with a start of its own in each lane
    /// unless `starts` is empty.
    #[inline(always)]
    pub fn varying<R: Semiring<Weight = C::Item>>(
        self,
        matrix: &[C],
        direction: Direction,
        starts: &[C],
    ) -> [P::Value; 2] {
        let (ops, states) = (self.ops, self.last.len());
        let (from_stride, to_stride) =
            if direction == Direction::Forward { (states, 1) } else { (1, states) };
        for (to, cell) in self.predicted.iter_mut().enumerate() {
            let mut sum = self.epsilon;
            for (from, last) in self.last.iter().enumerate() {
                let weight = ops.load(&matrix[from * from_stride + to * to_stride]);
                sum = R::fused(ops, ops.load(last), weight, sum);
            }
            *cell = ops.cell(sum);
        }
        self.opening.apply(self.predicted);
        for lane in set_lanes(self.opening.lanes) {
            let cells = self.predicted.iter_mut().zip(starts);
            cells.for_each(|(cell, start)| cell.set_lane(lane, start.lane(lane)));
        }
        self.observe::<R>()
    }

    /// vector = predicted × b, rescaled.
    #[inline(always)]
    fn observe<R: Semiring<Weight = C::Item>>(self) -> [P::Value; 2] {
        let Self { ops, likelihoods, scale, .. } = self;
        times_likelihood::<R, C, P>(
            ops,
            self.predicted,
            self.vector,
            #[inline(always)]
            |state| R::times(ops, ops.load(&likelihoods[state]), scale),
        )
    }

    /// The step with durations, over the first `live_ages` ages. The stays that end go through the
    /// matrix, and the others grow one step older.
    ///
    /// `switching` holds each state's weight that can switch, and then room for the next step's.
    #[inline(always)]
    pub fn with_durations<R: Semiring<Weight = C::Item>>(
        self,
        semiring: R,
        operator: &Operator<C::Item>,
        durations: &DurationOperator<C::Item>,
        live_ages: usize,
        switching: &mut [C],
    ) -> [P::Value; 2] {
        let Self { ops, epsilon, opening, keeps_predicted, .. } = self;
        // The second half first holds what has switched into each state.
        let (switching, next) = switching.split_at_mut(operator.states);
        operator.matrix.apply::<R, P>(ops, switching, epsilon, next);
        let (mut total, mut least) = (ops.splat(R::ZERO), ops.splat(Weight::from_f64(f64::MAX)));
        for (state, next) in next.iter_mut().enumerate() {
            let hazards = durations.of(state).up_to(live_ages);
            let (first, switched) = (state * durations.ages, ops.load(next));
            let step = AgeStep {
                hazards,
                last: &self.last[first..][..live_ages],
                opening: Opening { weights: &opening.weights[first..], ..opening },
                predicted: &mut self.predicted[if keeps_predicted { first } else { 0 }..]
                    [..live_ages],
                keeps_predicted,
                vector: &mut self.vector[first..][..live_ages],
            };
            let likelihood = R::times(ops, ops.load(&self.likelihoods[state]), self.scale);
            let [sum, mut least_predicted, switching] =
                step.run::<R, P>(ops, switched, epsilon, likelihood);
            if semiring.is_by_state() {
                least_predicted = ops.max(
                    least_predicted,
                    R::times(ops, switched, ops.splat(hazards.new_stay_bound)),
                );
            }
            (total, least, *next) =
                (R::plus(ops, total, sum), ops.min(least, least_predicted), ops.cell(switching));
        }
        [total, least]
    }
}

/// The step of one state's ages, done together while they are in the cache.
struct AgeStep<'a, C: Cell> {
    hazards: StateHazards<'a, C::Item>,
    last: &'a [C],
    opening: Opening<'a, C::Item>,
    predicted: &'a mut [C],
    keeps_predicted: bool,
    vector: &'a mut [C],
}

impl<C: Cell> AgeStep<'_, C> {
    /// Returns the sum of the vector, the least predicted weight, and the weight that can switch at
    /// the next step.
    #[inline(always)]
    fn run<R: Semiring<Weight = C::Item>, P: SimdOps<Cell = C, Item = C::Item>>(
        self,
        ops: P,
        switched: P::Value,
        epsilon: P::Value,
        likelihood: P::Value,
    ) -> [P::Value; 3] {
        let Self { hazards, last, predicted, vector, .. } = self;
        if C::LANES == 1 || self.opening.lanes != 0 {
            hazards.each_predicted::<R, P>(
                ops,
                last,
                switched,
                epsilon,
                #[inline(always)]
                |age, value| predicted[age] = ops.cell(value),
            );
            self.opening.apply(predicted);
            let [sum, least_predicted] = times_likelihood::<R, C, P>(
                ops,
                predicted,
                vector,
                #[inline(always)]
                |_| likelihood,
            );
            return [sum, least_predicted, hazards.switching::<R, P>(ops, vector)];
        }
        // With several lanes, loads and stores limit the speed, so one loop does everything.
        let (zero, mut least_predicted) =
            (ops.splat(R::ZERO), ops.splat(Weight::from_f64(f64::MAX)));
        let (mut sum, mut ending) = (zero, zero);
        hazards.each_predicted::<R, P>(
            ops,
            last,
            switched,
            epsilon,
            #[inline(always)]
            |age, value| {
                let weight = R::times(ops, value, likelihood);
                if self.keeps_predicted {
                    predicted[age] = ops.cell(value);
                }
                vector[age] = ops.cell(weight);
                (sum, least_predicted) =
                    (R::plus(ops, sum, weight), ops.min(least_predicted, value));
                ending = R::fused(ops, weight, ops.splat(hazards.by_age[age].ends), ending);
            },
        );
        [
            sum,
            least_predicted,
            if hazards.direction == Direction::Forward { ending } else { ops.load(&vector[0]) },
        ]
    }
}

/// The lanes that are at the first step of a sequence, as bits, and the weights that replace their
/// prediction: π going forward, and the end weights going backward.
#[derive(Clone, Copy)]
pub struct Opening<'a, W> {
    pub weights: &'a [W],
    pub lanes: u8,
}

impl<W: Copy> Opening<'_, W> {
    #[inline(always)]
    pub fn apply<C: Cell<Item = W>>(self, cells: &mut [C]) {
        if self.lanes != 0 {
            open(cells, self.weights, self.lanes);
        }
    }
}

/// The positions of the bits that are set.
#[inline(always)]
fn set_lanes(bits: u8) -> impl Iterator<Item = usize> {
    (0..8 - bits.leading_zeros() as usize).filter(move |lane| bits >> lane & 1 == 1)
}

#[cold]
#[inline(never)]
fn open<C: Cell>(cells: &mut [C], weights: &[C::Item], lanes: u8) {
    for lane in set_lanes(lanes) {
        cells.iter_mut().zip(weights).for_each(|(cell, &weight)| cell.set_lane(lane, weight));
    }
}

/// vector = predicted × likelihood. Returns the sum of the vector and the least predicted weight.
#[inline(always)]
fn times_likelihood<
    R: Semiring,
    C: Cell<Item = R::Weight>,
    P: SimdOps<Cell = C, Item = R::Weight>,
>(
    ops: P,
    predicted: &[C],
    vector: &mut [C],
    likelihood: impl Fn(usize) -> P::Value,
) -> [P::Value; 2] {
    let (mut sum, mut least_predicted) = (ops.splat(R::ZERO), ops.load(&predicted[0]));
    for (slot, (cell, predicted)) in vector.iter_mut().zip(predicted).enumerate() {
        let value = R::times(ops, ops.load(predicted), likelihood(slot));
        *cell = ops.cell(value);
        if C::LANES > 1 {
            sum = if slot == 0 { value } else { R::plus(ops, sum, value) };
            least_predicted = ops.min(least_predicted, ops.load(predicted));
        }
    }
    if C::LANES > 1 {
        return [sum, least_predicted];
    }
    // The compiler vectorises a single block's loop only if it has no running sum.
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
