//! The one recursion. In every arithmetic and in both directions, a step is
//!
//! ```text
//! prior(j) = Σᵢ vector(i) × link(i → j)
//! vector(j) = prior(j) × b(j, observation)
//! ```
//!
//! Forward, `vector` is α. Backward, `prior` is β. With maxima for sums, `vector` is δ.

use fearless_simd::{Level, dispatch};

use crate::engine::arithmetic::{Cell, Pack, Semiring, Weight};
use crate::engine::links::{Direction, Links, Stay, Stays};
use crate::math::lanes::with_small_constant;

/// The running account of a recursion after some step.
#[derive(Clone, Copy, Default)]
pub struct Ledger<C> {
    /// All rescaling so far.
    pub tally: C,
    /// The smallest sum of a vector so far.
    pub least_total: C,
    /// The smallest entry of a prior so far, once rescaled.
    pub least_prior: C,
}

impl<C: Cell> Ledger<C> {
    /// Starts one lane's account afresh.
    pub fn open<R: Semiring<Weight = C::Item>>(&mut self, lane: usize) {
        self.tally.set_lane(lane, R::NO_TALLY);
        self.least_total.set_lane(lane, Weight::from_f64(f64::MAX));
        self.least_prior.set_lane(lane, Weight::from_f64(f64::MAX));
    }
}

/// Some steps of the recursion. In `vectors` and `ledgers`, row 0 is the input, and row k + 1 is
/// the result of step k. Each row of `vectors` has a cell for each slot, and then their sum.
pub struct Recursion<'a, C: Cell> {
    pub links: &'a Links<C::Item>,
    /// A row for each step, with a cell for each state.
    pub likelihoods: &'a [C],
    /// Whether `likelihoods` is read from its last row to its first.
    pub reversed: bool,
    /// The lanes whose first step opens a sequence, as bits.
    pub opening: u8,
    /// Going forward, how many ages may have weight in the input. Those that are still out of reach
    /// at a step are not written.
    pub ages_reached: usize,
    /// A row for each step if `keeps_priors`, and else scratch space of one row.
    pub priors: &'a mut [C],
    pub keeps_priors: bool,
    pub vectors: &'a mut [C],
    pub ledgers: &'a mut [Ledger<C>],
    /// For each row of `vectors`, each state's [`Stay::moving`], if there are stays.
    pub moving: &'a mut [C],
}

impl<C: Cell> Recursion<'_, C> {
    pub fn run<R: Semiring<Weight = C::Item>>(self, semiring: R, level: Level) {
        // Stays that all last one step are no stays at all.
        let stays = self.links.stays.as_ref().filter(|stays| stays.ages > 1);
        dispatch!(level, simd => {
            let pack = C::pack(simd);
            match (self.links.states, stays) {
                (states, None) if R::IS_PLAIN => with_small_constant!(states, states => self.steps(semiring, pack, states, None)),
                (states, stays) => self.steps(semiring, pack, states, stays),
            }
        });
    }

    #[inline(always)]
    fn steps<R: Semiring<Weight = C::Item>, P: Pack<Cell = C, Item = C::Item>>(
        self,
        semiring: R,
        pack: P,
        states: usize,
        stays: Option<&Stays<C::Item>>,
    ) {
        let (ages, steps) = (stays.map_or(1, |stays| stays.ages), self.ledgers.len() - 1);
        let (slots, floor, largest) =
            (states * ages, pack.splat(semiring.floor()), Weight::from_f64(f64::MAX));
        let mut tally = pack.load(&self.ledgers[0].tally);
        let mut least_total = pack.load(&self.ledgers[0].least_total);
        let mut least_prior = pack.load(&self.ledgers[0].least_prior);
        let mut total = pack.load(&self.vectors[slots]);
        if let Some(stays) = stays {
            for (state, cell) in self.moving[..states].iter_mut().enumerate() {
                *cell =
                    pack.cell(stays.of(state).moving::<R, P>(pack, &self.vectors[state * ages..]));
            }
        }
        for step in 0..steps {
            let (last, next) = self.vectors[step * (slots + 1)..].split_at_mut(slots + 1);
            let row = if self.reversed { steps - 1 - step } else { step };
            let likelihoods = &self.likelihoods[row * states..][..states];
            let priors =
                &mut self.priors[if self.keeps_priors { step * slots } else { 0 }..][..slots];
            let opening = Opening {
                weights: &self.links.opening,
                lanes: if step == 0 { self.opening } else { 0 },
            };

            let (last, floor) = (&last[..slots], R::times(pack, total, floor));
            let scale = R::rescale(pack, total, &mut tally);
            let mut least = pack.splat(largest);
            if let Some(stays) = stays {
                // Each row of `moving` first holds what has moved into each state.
                let (moving, moved) =
                    self.moving[step * states..][..2 * states].split_at_mut(states);
                self.links.apply::<R, P>(pack, moving, floor, moved);
                let reached = ages.min(self.ages_reached + step + 1);
                total = pack.splat(R::ZERO);
                for (state, moved) in moved.iter_mut().enumerate() {
                    let (stay, first, head) =
                        (stays.of(state).up_to(reached), state * ages, pack.load(moved));
                    let kept = if self.keeps_priors { first } else { 0 };
                    let step = StayStep {
                        stay,
                        last: &last[first..][..reached],
                        opening: Opening { weights: &opening.weights[first..], ..opening },
                        prior: &mut priors[kept..][..reached],
                        keeps_prior: self.keeps_priors,
                        vector: &mut next[first..][..reached],
                    };
                    let likelihood = R::times(pack, pack.load(&likelihoods[state]), scale);
                    let [sum, mut low, leaving] = step.run::<R, P>(pack, head, floor, likelihood);
                    if semiring.is_by_state() {
                        low = pack.max(low, R::times(pack, head, pack.splat(stay.cover)));
                    }
                    (total, least, *moved) =
                        (R::plus(pack, total, sum), pack.min(least, low), pack.cell(leaving));
                }
            } else {
                self.links.apply::<R, P>(pack, last, floor, priors);
                opening.apply(priors);
                [total, least] = weigh::<R, C, P>(
                    pack,
                    priors,
                    &mut next[..slots],
                    #[inline(always)]
                    |state| R::times(pack, pack.load(&likelihoods[state]), scale),
                );
            }
            next[slots] = pack.cell(total);

            least_total = pack.min(least_total, total);
            least_prior = pack.min(least_prior, R::times(pack, least, scale));
            if opening.lanes != 0 {
                // A zero in the start is a true zero, not one that the floor may have touched.
                let mut cell = [pack.cell(least_prior)];
                Opening { weights: &[largest], ..opening }.apply(&mut cell);
                least_prior = pack.load(&cell[0]);
            }
            self.ledgers[step + 1] = Ledger {
                tally: pack.cell(tally),
                least_total: pack.cell(least_total),
                least_prior: pack.cell(least_prior),
            };
        }
    }
}

/// The step of one state's ages, which is taken whole while they are in the cache.
struct StayStep<'a, C: Cell> {
    stay: Stay<'a, C::Item>,
    last: &'a [C],
    opening: Opening<'a, C::Item>,
    prior: &'a mut [C],
    keeps_prior: bool,
    vector: &'a mut [C],
}

impl<C: Cell> StayStep<'_, C> {
    /// Returns what [`weigh`] does, and then the weight that takes part in the next transitions.
    #[inline(always)]
    fn run<R: Semiring<Weight = C::Item>, P: Pack<Cell = C, Item = C::Item>>(
        self,
        pack: P,
        moved: P::Value,
        floor: P::Value,
        likelihood: P::Value,
    ) -> [P::Value; 3] {
        let Self { stay, last, prior, vector, .. } = self;
        if C::LANES == 1 || self.opening.lanes != 0 {
            stay.each_prior::<R, P>(
                pack,
                last,
                moved,
                floor,
                #[inline(always)]
                |age, value| prior[age] = pack.cell(value),
            );
            self.opening.apply(prior);
            let [sum, low] = weigh::<R, C, P>(
                pack,
                prior,
                vector,
                #[inline(always)]
                |_| likelihood,
            );
            return [sum, low, stay.moving::<R, P>(pack, vector)];
        }
        // Lanes are bound by their loads and stores, so they do all of that in one loop.
        let (zero, mut low) = (pack.splat(R::ZERO), pack.splat(Weight::from_f64(f64::MAX)));
        let (mut sum, mut ending) = (zero, zero);
        stay.each_prior::<R, P>(
            pack,
            last,
            moved,
            floor,
            #[inline(always)]
            |age, value| {
                let weight = R::times(pack, value, likelihood);
                if self.keeps_prior {
                    prior[age] = pack.cell(value);
                }
                vector[age] = pack.cell(weight);
                (sum, low) = (R::plus(pack, sum, weight), pack.min(low, value));
                ending = R::fused(pack, weight, pack.splat(stay.hazards[age].ends), ending);
            },
        );
        [
            sum,
            low,
            if stay.direction == Direction::Forward { ending } else { pack.load(&vector[0]) },
        ]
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
fn weigh<R: Semiring, C: Cell<Item = R::Weight>, P: Pack<Cell = C, Item = R::Weight>>(
    pack: P,
    prior: &[C],
    vector: &mut [C],
    likelihood: impl Fn(usize) -> P::Value,
) -> [P::Value; 2] {
    let (mut sum, mut low) = (pack.splat(R::ZERO), pack.load(&prior[0]));
    for (slot, (cell, prior)) in vector.iter_mut().zip(prior).enumerate() {
        let value = R::times(pack, pack.load(prior), likelihood(slot));
        *cell = pack.cell(value);
        if C::LANES > 1 {
            sum = if slot == 0 { value } else { R::plus(pack, sum, value) };
            low = pack.min(low, pack.load(prior));
        }
    }
    if C::LANES > 1 {
        return [sum, low];
    }
    // A lone block's loop is spread over the vector registers only if it has no running sum.
    [
        pack.fold(
            vector,
            #[inline(always)]
            |a, b| R::plus(pack, a, b),
        ),
        pack.fold(
            prior,
            #[inline(always)]
            |a, b| pack.min(a, b),
        ),
    ]
}
