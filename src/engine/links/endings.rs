//! The best way for each state's stay to end at a step. It is all that Viterbi's way back needs of
//! the many ages, so δ itself can stay in the cache and be forgotten.

use fearless_simd::{Level, dispatch};

use super::Links;
use crate::engine::arithmetic::{Best, Cell, Pack};
use crate::model::Hazard;

/// One state's best stay to end at one step.
#[derive(Clone, Copy, Default)]
pub struct Ending<C> {
    /// δ, with the chance of ending.
    pub log: C,
    /// The lowest age that ties with it.
    pub age: C,
}

impl Links<f64> {
    /// Writes an ending for each state in each row of `deltas`, given its log in `logs`, and that
    /// only the first `ages` have weight. These must be forward links.
    pub fn best_endings<C: Cell<Item = f64>>(
        &self,
        level: Level,
        deltas: &[C],
        logs: &[C],
        ages: usize,
        endings: &mut [Ending<C>],
    ) {
        let Some(stays) = &self.stays else { return };
        dispatch!(level, simd => for (row, deltas) in deltas.chunks_exact(self.slots() + 1).enumerate() {
            for (state, stay) in deltas.chunks_exact(self.ages).enumerate() {
                let (at, hazards) = (row * self.states + state, stays.of(state).up_to(ages).hazards);
                endings[at] = Ending { log: logs[at], age: best_age(C::pack(simd), &stay[..ages], hazards, &logs[at]) };
            }
        });
    }
}

#[inline(always)]
fn best_age<P: Pack<Item = f64>>(
    pack: P,
    stay: &[P::Cell],
    hazards: &[Hazard<f64>],
    log: &P::Cell,
) -> P::Cell {
    let (bar, mut best) = (pack.add(pack.load(log), pack.splat(-Best::TIE)), pack.splat(0.0));
    let mut age = pack.splat(stay.len() as f64);
    for (cell, hazard) in stay.iter().zip(hazards).rev() {
        age = pack.add(age, pack.splat(-1.0));
        best = pack.if_less(pack.add(pack.load(cell), pack.splat(hazard.ends)), bar, best, age);
    }
    pack.cell(best)
}
