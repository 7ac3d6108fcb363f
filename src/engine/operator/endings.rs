//! The best age at which each state's stay can end at a step. Viterbi's backtrace needs nothing
//! else about the ages, so δ itself need not be stored.

use fearless_simd::{Level, dispatch};

use super::Operator;
use crate::engine::arithmetic::{Cell, MaxPlus, SimdOps};
use crate::model::Hazard;

/// One state's best stay to end at one step.
#[derive(Clone, Copy, Default)]
pub struct DurationEnd<C> {
    /// ln (δ × the hazard of ending).
    pub log: C,
    /// The lowest age that ties with it.
    pub age: C,
}

impl Operator<f64> {
    /// Writes the best ending of each state in each row of `deltas`, given its log in `logs`. Only
    /// the first `ages` have weight. This must be a forward operator.
    pub fn best_endings<C: Cell<Item = f64>>(
        &self,
        level: Level,
        deltas: &[C],
        logs: &[C],
        ages: usize,
        endings: &mut [DurationEnd<C>],
    ) {
        let Some(durations) = &self.durations else { return };
        dispatch!(level, simd => for (row, deltas) in deltas.chunks_exact(self.slots() + 1).enumerate() {
            for (state, stay) in deltas.chunks_exact(self.ages).enumerate() {
                let (at, hazards) = (row * self.states + state, durations.of(state).up_to(ages).by_age);
                endings[at] = DurationEnd { log: logs[at], age: best_age(C::ops(simd), &stay[..ages], hazards, &logs[at]) };
            }
        });
    }
}

/// The lowest age of `stay` at which ending ties with `log`.
#[inline(always)]
fn best_age<P: SimdOps<Item = f64>>(
    ops: P,
    stay: &[P::Cell],
    hazards: &[Hazard<f64>],
    log: &P::Cell,
) -> P::Cell {
    let (threshold, mut best) = (ops.add(ops.load(log), ops.splat(-MaxPlus::TIE)), ops.splat(0.0));
    let mut age = ops.splat(stay.len() as f64);
    for (cell, hazard) in stay.iter().zip(hazards).rev() {
        age = ops.add(age, ops.splat(-1.0));
        best = ops.if_less(ops.add(ops.load(cell), ops.splat(hazard.ends)), threshold, best, age);
    }
    ops.cell(best)
}
