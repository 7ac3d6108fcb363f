//! Viterbi's way back. Each ψ on the path is worked out again from δ.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8, u64x8};

use crate::engine::arithmetic::{Best, Cell, Pack};
use crate::engine::links::{Ending, Links};
use crate::math::lanes::{FEW, LANES, Vector, with_small_constant};
use crate::math::power_of_two;
use crate::math::transpose::Rows;

/// The best of some logs. The first one wins a tie.
#[derive(Clone, Copy)]
pub struct Winner {
    pub slot: usize,
    pub log: f64,
}

impl Winner {
    pub const NOBODY: Self = Self { slot: 0, log: f64::NEG_INFINITY };

    #[inline(always)]
    pub fn offer(&mut self, slot: usize, log: f64) {
        let wins = log > self.log + Best::TIE;
        self.slot = std::hint::select_unpredictable(wins, slot, self.slot);
        self.log = std::hint::select_unpredictable(wins, log, self.log);
    }
}

/// ψ: the slot that the best path into `slot` comes from.
#[inline(always)]
pub fn best_source<C: Cell<Item = f64>>(
    links: &Links<f64>,
    deltas: &[C],
    lane: usize,
    slot: usize,
) -> Winner {
    let mut winner = Winner::NOBODY;
    links.sources::<Best>(slot, |source, link| {
        winner.offer(source, deltas[source].lane(lane) + link)
    });
    winner
}

/// The slot in which the best path leaves these `deltas`, where it either `closes` or is cut off.
pub fn best_last<C: Cell<Item = f64>>(
    links: &Links<f64>,
    deltas: &[C],
    lane: usize,
    closes: bool,
) -> usize {
    let mut winner = Winner::NOBODY;
    for (slot, (delta, closing)) in deltas.iter().zip(&links.closing).enumerate() {
        let log = delta.lane(lane) + if closes { *closing } else { 0.0 };
        // Among the many ages of stays few are in the running, so a branch beats waiting on each.
        if log > winner.log {
            winner.offer(slot, log);
        }
    }
    winner.slot
}

/// Like [`walk_back`], for a semi-Markov model: a whole stay at a time.
pub fn walk_back_stays<C: Cell<Item = f64>>(
    links: &Links<f64>,
    endings: &[Ending<C>],
    tops: &[usize],
    trail: &mut [u32],
) {
    for (lane, &top) in tops.iter().enumerate() {
        let slot = trail[top * C::LANES + lane] as usize;
        let (mut state, mut age) = (slot / links.ages, slot % links.ages);
        for row in (0..top).rev() {
            if age == 0 {
                let (endings, mut winner) = (&endings[row * links.states..], Winner::NOBODY);
                links.moves_into(state, |source, link| {
                    winner.offer(source, endings[source].log.lane(lane) + link);
                });
                (state, age) = (winner.slot, endings[winner.slot].age.lane(lane) as usize);
            } else {
                age -= 1;
            }
            trail[row * C::LANES + lane] = (state * links.ages + age) as u32;
        }
    }
}

/// Fills each lane of `trail`, which has a slot for each row and lane, from its row `tops[lane]` down.
pub fn walk_back<C: Cell<Item = f64>>(
    level: Level,
    links: &Links<f64>,
    deltas: &mut [C],
    tops: &[usize],
    trail: &mut [u32],
) {
    let width = links.slots() + 1;
    let few = links.states <= FEW;
    let columns = if C::LANES > 1 && !few { links.columns() } else { None };
    // Below the lowest top, all lanes can go back together.
    let shared = tops.iter().copied().min().filter(|_| few || columns.is_some()).unwrap_or(0);
    // The lanes take turns, so that the CPU can work on one while another waits for its last answer.
    for row in (shared..tops.iter().copied().max().unwrap_or(0)).rev() {
        let deltas = &deltas[row * width..][..width];
        for (lane, _) in tops.iter().enumerate().filter(|&(_, &top)| row < top) {
            let next = trail[(row + 1) * C::LANES + lane] as usize;
            trail[row * C::LANES + lane] = best_source(links, deltas, lane, next).slot as u32;
        }
    }
    trail[shared * C::LANES..][tops.len()..C::LANES].fill(0);
    if few {
        let trail = &mut trail[..(shared + 1) * C::LANES];
        dispatch!(level, simd => with_small_constant!(links.states, states => {
            walk_back_few(C::pack(simd), links, states.min(FEW), deltas, trail);
        }));
    } else if let (Some(columns), Some(deltas)) = (columns, C::as_lines(deltas)) {
        let trail = trail.as_chunks_mut::<LANES>().0;
        dispatch!(level, simd => with_small_constant!(links.states, states => for row in (0..shared).rev() {
            trail[row] = best_sources(simd, columns, &deltas[row * (states + 1)..][..states], &trail[row + 1]);
        }));
    }
}

/// With few states it is quicker to find every state's ψ, which waits for nothing, and then to pick.
#[inline(always)]
fn walk_back_few<C: Cell<Item = f64>, P: Pack<Cell = C, Item = f64>>(
    pack: P,
    links: &Links<f64>,
    states: usize,
    deltas: &[C],
    trail: &mut [u32],
) {
    // A state is held as 2⁵² plus its number, which is then the low bits.
    let code = |state: usize| f64::from_bits(power_of_two(52).to_bits() + state as u64);
    let mut into = [[f64::NEG_INFINITY; FEW]; FEW];
    for (target, row) in into.iter_mut().enumerate().take(states) {
        links.sources::<Best>(target, |source, link| row[source] = link);
    }
    let (rows, mut last) = (trail.len() / C::LANES - 1, C::default());
    (0..C::LANES)
        .for_each(|lane| last.set_lane(lane, code(trail[rows * C::LANES + lane] as usize)));
    let mut state = pack.load(&last);
    for row in (0..rows).rev() {
        let (deltas, next) = (&deltas[row * (states + 1)..][..states], state);
        for (target, links) in into.iter().enumerate().take(states) {
            let (mut bar, mut winner) = (pack.splat(f64::NEG_INFINITY), pack.splat(code(0)));
            for (source, delta) in deltas.iter().enumerate() {
                let log = pack.add(pack.load(delta), pack.splat(links[source]));
                winner = pack.if_less(bar, log, pack.splat(code(source)), winner);
                bar = pack.if_less(bar, log, pack.add(log, pack.splat(Best::TIE)), bar);
            }
            state = if target == 0 {
                winner
            } else {
                pack.if_less(next, pack.splat(code(target)), state, winner)
            };
        }
        let cell = pack.cell(state);
        for (lane, slot) in trail[row * C::LANES..][..C::LANES].iter_mut().enumerate() {
            *slot = cell.lane(lane).to_bits() as u32;
        }
    }
}

/// [`best_source`] for all lanes at once.
#[inline(always)]
fn best_sources<S: Simd>(
    simd: S,
    columns: &Rows,
    deltas: &[Vector],
    targets: &[u32; LANES],
) -> [u32; LANES] {
    let (mut bar, mut winners) = (f64x8::splat(simd, f64::NEG_INFINITY), u64x8::splat(simd, 0));
    for part in 0..deltas.len().div_ceil(LANES) {
        let links = columns.pick(simd, targets, part);
        for (k, &link) in links.iter().enumerate() {
            let source = part * LANES + k;
            let Some(delta) = deltas.get(source) else { break };
            let log = delta.load(simd) + link;
            let wins = log.simd_gt(bar);
            winners = wins.select(u64x8::splat(simd, source as u64), winners);
            bar = wins.select(log + Best::TIE, bar);
        }
    }
    let mut slots = [0; LANES];
    for (slot, winner) in slots.iter_mut().zip(winners.to_array()) {
        *slot = winner as u32;
    }
    slots
}
