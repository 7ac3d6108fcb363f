//! Viterbi's backtrace: qₜ₋₁ = ψₜ(qₜ).
//!
//! With a constant matrix, ψ is computed from δ for the path's own states only, which costs N a
//! step where recording it would cost N².

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::engine::arithmetic::{Cell, MaxPlus, SimdOps};
use crate::engine::blocks::Chunk;
use crate::engine::operator::{DurationEnd, Operator};
use crate::math::lanes::{LANES, SMALL_SIZE, Vector, with_small_constant};
use crate::math::pick::{PickTable, picked};
use crate::math::power_of_two;

/// The largest of some logs, and its position. A log wins only if it is above all those before it
/// by more than a tie.
#[derive(Clone, Copy)]
pub struct Argmax {
    pub slot: usize,
    pub log: f64,
}

impl Argmax {
    pub const NONE: Self = Self { slot: 0, log: f64::NEG_INFINITY };

    #[inline(always)]
    pub fn offer(&mut self, slot: usize, log: f64) {
        let wins = log > self.log + MaxPlus::TIE;
        self.slot = std::hint::select_unpredictable(wins, slot, self.slot);
        self.log = if log > self.log { log } else { self.log };
    }
}

/// [`Argmax`] in every lane. Positions are whatever numbers the caller gives them.
struct LaneArgmax<P: SimdOps> {
    ops: P,
    position: P::Value,
    threshold: P::Value,
}

impl<P: SimdOps<Item = f64>> LaneArgmax<P> {
    #[inline(always)]
    fn new(ops: P) -> Self {
        Self { ops, position: ops.splat(0.0), threshold: ops.splat(f64::NEG_INFINITY) }
    }

    #[inline(always)]
    fn offer(&mut self, is_first: bool, position: f64, log: P::Value) {
        let ops = self.ops;
        let (position, threshold) = (ops.splat(position), ops.add(log, ops.splat(MaxPlus::TIE)));
        (self.position, self.threshold) = match is_first {
            true => (position, threshold),
            false => (
                ops.if_less(self.threshold, log, position, self.position),
                ops.max(self.threshold, threshold),
            ),
        };
    }
}

/// 2⁵² + `state`, an `f64` whose low bits are the state's index.
#[inline(always)]
fn encoded(state: usize) -> f64 {
    f64::from_bits(power_of_two(52).to_bits() + state as u64)
}

/// ψ: the slot that the best path into `slot` comes from.
#[inline(always)]
pub fn best_source<C: Cell<Item = f64>>(
    operator: &Operator<f64>,
    deltas: &[C],
    lane: usize,
    slot: usize,
) -> Argmax {
    let mut best = Argmax::NONE;
    operator.sources::<MaxPlus>(slot, |source, log_weight| {
        best.offer(source, deltas[source].lane(lane) + log_weight)
    });
    best
}

/// The best slot in these `deltas`. If the sequence `closes` here, the end weights count too.
pub fn best_last<C: Cell<Item = f64>>(
    operator: &Operator<f64>,
    deltas: &[C],
    lane: usize,
    closes: bool,
) -> usize {
    let mut best = Argmax::NONE;
    for (slot, (delta, closing)) in deltas.iter().zip(&operator.closing).enumerate() {
        let log = delta.lane(lane) + if closes { *closing } else { 0.0 };
        // Few of the many ages come near the best, so a branch is faster than a chain of selects.
        if log > best.log {
            best.offer(slot, log);
        }
    }
    best.slot
}

/// Writes ψ of each state in each row of `chunk`, whose matrices vary and are not kept.
pub fn record_sources<C: Cell<Item = f64>>(
    level: Level,
    states: usize,
    chunk: &Chunk<C>,
    sources: &mut [C],
) {
    dispatch!(level, simd => for (row, sources) in sources.chunks_exact_mut(states).enumerate() {
        let (ops, deltas) = (C::ops(simd), &chunk.vectors[row * (states + 1)..][..states]);
        let matrix = &chunk.matrices[row * states * states..][..states * states];
        for (target, cell) in sources.iter_mut().enumerate() {
            let mut best = LaneArgmax::new(ops);
            for (source, delta) in deltas.iter().enumerate() {
                let log = ops.add(ops.load(delta), ops.load(&matrix[source * states + target]));
                best.offer(source == 0, source as f64, log);
            }
            *cell = ops.cell(best.position);
        }
    });
}

/// Like [`walk_back`], along the ψ that [`record_sources`] wrote.
pub fn walk_back_recorded<C: Cell<Item = f64>>(
    states: usize,
    sources: &[C],
    last_rows: &[usize],
    path: &mut [u32],
) {
    for row in (0..last_rows.iter().copied().max().unwrap_or(0)).rev() {
        for (lane, _) in last_rows.iter().enumerate().filter(|&(_, &last_row)| row < last_row) {
            let next = path[(row + 1) * C::LANES + lane] as usize;
            path[row * C::LANES + lane] = sources[(row + 1) * states + next].lane(lane) as u32;
        }
    }
}

/// Like [`walk_back`], for a semi-Markov model: a whole stay at a time.
pub fn walk_back_durations<C: Cell<Item = f64>>(
    operator: &Operator<f64>,
    endings: &[DurationEnd<C>],
    last_rows: &[usize],
    path: &mut [u32],
) {
    for (lane, &last_row) in last_rows.iter().enumerate() {
        let slot = path[last_row * C::LANES + lane] as usize;
        let (mut state, mut age) = (slot / operator.ages, slot % operator.ages);
        for row in (0..last_row).rev() {
            if age == 0 {
                let (endings, mut best) = (&endings[row * operator.states..], Argmax::NONE);
                operator.moves_into(state, |source, log_weight| {
                    best.offer(source, endings[source].log.lane(lane) + log_weight);
                });
                (state, age) = (best.slot, endings[best.slot].age.lane(lane) as usize);
            } else {
                age -= 1;
            }
            path[row * C::LANES + lane] = (state * operator.ages + age) as u32;
        }
    }
}

/// Fills each lane of `path`, which has a slot for each row and lane, from its row
/// `last_rows[lane]` down.
pub fn walk_back<C: Cell<Item = f64>>(
    level: Level,
    operator: &Operator<f64>,
    deltas: &mut [C],
    last_rows: &[usize],
    path: &mut [u32],
) {
    let width = operator.slots() + 1;
    let few = operator.states <= SMALL_SIZE;
    let columns = if C::LANES > 1 && !few { operator.columns() } else { None };
    // Below the lowest of the last rows, all lanes can go back together.
    let shared = last_rows.iter().copied().min().filter(|_| few || columns.is_some()).unwrap_or(0);
    // The lanes are interleaved, so that their dependency chains overlap.
    for row in (shared..last_rows.iter().copied().max().unwrap_or(0)).rev() {
        let deltas = &deltas[row * width..][..width];
        for (lane, _) in last_rows.iter().enumerate().filter(|&(_, &last_row)| row < last_row) {
            let next = path[(row + 1) * C::LANES + lane] as usize;
            path[row * C::LANES + lane] = best_source(operator, deltas, lane, next).slot as u32;
        }
    }
    path[shared * C::LANES..][last_rows.len()..C::LANES].fill(0);
    if few {
        let path = &mut path[..(shared + 1) * C::LANES];
        dispatch!(level, simd => with_small_constant!(operator.states, states => {
            walk_back_few(C::ops(simd), operator, states.min(SMALL_SIZE), deltas, path);
        }));
    } else if let (Some(columns), Some(deltas)) = (columns, C::as_vectors(deltas)) {
        let path = path.as_chunks_mut::<LANES>().0;
        dispatch!(level, simd => walk_back_lanes(simd, columns, deltas, width, &mut path[..=shared]));
    }
}

/// With few states it is faster to compute ψ of every state, which has no dependency chain, and
/// then to select.
#[inline(always)]
fn walk_back_few<C: Cell<Item = f64>, P: SimdOps<Cell = C, Item = f64>>(
    ops: P,
    operator: &Operator<f64>,
    states: usize,
    deltas: &[C],
    path: &mut [u32],
) {
    let mut into = [[f64::NEG_INFINITY; SMALL_SIZE]; SMALL_SIZE];
    for (target, row) in into.iter_mut().enumerate().take(states) {
        operator.sources::<MaxPlus>(target, |source, log_weight| row[source] = log_weight);
    }
    let (rows, mut last) = (path.len() / C::LANES - 1, C::default());
    (0..C::LANES)
        .for_each(|lane| last.set_lane(lane, encoded(path[rows * C::LANES + lane] as usize)));
    let mut state = ops.load(&last);
    for row in (0..rows).rev() {
        let (deltas, next) = (&deltas[row * (states + 1)..][..states], state);
        for (target, log_weights) in into.iter().enumerate().take(states) {
            let mut best = LaneArgmax::new(ops);
            for (source, delta) in deltas.iter().enumerate() {
                best.offer(
                    source == 0,
                    encoded(source),
                    ops.add(ops.load(delta), ops.splat(log_weights[source])),
                );
            }
            let best = best.position;
            state = if target == 0 {
                best
            } else {
                ops.if_less(next, ops.splat(encoded(target)), state, best)
            };
        }
        let cell = ops.cell(state);
        for (lane, slot) in path[row * C::LANES..][..C::LANES].iter_mut().enumerate() {
            *slot = cell.lane(lane).to_bits() as u32;
        }
    }
}

/// [`best_source`] for all lanes at once, from the last row of `path` down.
#[inline(always)]
fn walk_back_lanes<S: Simd>(
    simd: S,
    columns: &PickTable,
    deltas: &[Vector],
    width: usize,
    path: &mut [[u32; LANES]],
) {
    let Some((last, path)) = path.split_last_mut() else { return };
    let (ops, mut targets) = (Vector::ops(simd), Vector(last.map(|state| encoded(state as usize))));
    for (row, states) in path.iter_mut().enumerate().rev() {
        let (deltas, mut best) = (&deltas[row * width..][..width - 1], LaneArgmax::new(ops));
        best.position = ops.splat(encoded(0));
        columns.pick(
            simd,
            &targets,
            deltas.len(),
            #[inline(always)]
            |source, log_weights| {
                best.offer(false, encoded(source), deltas[source].load(simd) + log_weights);
            },
        );
        targets.store(best.position);
        (0..LANES).for_each(|lane| states[lane] = picked(&targets, lane) as u32);
    }
}
