//! The inner loops of the textbook emission matrix B.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u64x8};

use super::{Kernel, Strip, lookup, on_grid};
use crate::math::lanes::{LANES, Vector, with_small_constant};
use crate::math::pick::{PickTable, picked};
use crate::math::{Matrix, Vectors};
use crate::model::{Codes, Statistics, Values};

/// With this many symbols or fewer, looking a step up is as fast as reading its likelihoods back.
const FEW_SYMBOLS: usize = LANES - 1;

/// B, and tables made from it with a row for each symbol and a last row for gaps, so that a step is
/// one look-up.
pub struct SymbolKernel {
    probabilities: Matrix,
    states: usize,
    symbols: usize,
    plain: OnceLock<PickTable>,
    logs: OnceLock<PickTable>,
    grid_logs: OnceLock<PickTable>,
    /// How many steps have been read from B itself, without a table.
    direct_steps: AtomicUsize,
}

impl SymbolKernel {
    pub fn new(probabilities: Matrix) -> Self {
        let (states, symbols) = (probabilities.height(), probabilities.width());
        let (plain, logs, grid_logs, direct_steps) = Default::default();
        Self { probabilities, states, symbols, plain, logs, grid_logs, direct_steps }
    }

    /// The rows of the table that each row of the strip picks.
    fn picks(&self, strip: &Strip) -> Vectors {
        let (gap, mut picks) = (self.symbols as u64, Vectors::default());
        let parts = picks.sized(strip.rows.next_multiple_of(LANES)).as_chunks_mut::<LANES>().0;
        // The first of each eight rows is packed with the byte codes of all eight, which are then
        // unpacked into those rows.
        for (lane, run) in strip.runs.iter().enumerate() {
            let codes = match &run.sequence.values {
                Values::Symbols(Codes::Bytes(codes)) => &codes[run.start..][..run.len],
                _ => &[],
            };
            pack(codes, strip.reversed, parts.iter_mut().map(|rows| &mut rows[0].0[lane]));
        }
        dispatch!(strip.level, simd => for rows in parts {
            let mut words = rows[0].load(simd).to_bits();
            for row in rows {
                let codes = words & u64::from(u8::MAX);
                let is_gap = codes.simd_eq(u64::from(Codes::BYTE_GAP));
                row.store(f64x8::from_bits(is_gap.select(u64x8::splat(simd, gap), codes)));
                words >>= 8;
            }
        });
        picks.truncate(strip.rows);
        for (lane, run) in strip.runs.iter().enumerate() {
            if let Values::Symbols(Codes::Words(codes)) = &run.sequence.values {
                for (row, picks) in picks[..run.len].iter_mut().enumerate() {
                    let code = u64::from(codes[run.step(row, strip.reversed)]);
                    picks.0[lane] = f64::from_bits(code.min(gap));
                }
            }
        }
        picks
    }

    fn look_up(&self, table: &PickTable, strip: &Strip, out: &mut [Vector]) {
        let picks = self.picks(strip);
        dispatch!(strip.level, simd => with_small_constant!(self.states, states => {
            for (picks, vectors) in picks.iter().zip(out.chunks_exact_mut(states)) {
                lookup::pick::<_, false>(simd, table, picks, vectors);
            }
        }));
    }

    /// Sums each state's weights for four symbols at a time. The sums stay in registers, because
    /// with so few symbols each addition to `counts` would wait for the previous store to the same
    /// row.
    #[inline(always)]
    fn count_few<S: Simd>(
        &self,
        simd: S,
        picks: &[Vector],
        weights: &[Vector],
        counts: &mut [f64],
    ) {
        let (zero, stride) = (f64x8::splat(simd, 0.0), self.states.next_multiple_of(LANES));
        for first in (0..self.symbols).step_by(4) {
            for state in 0..self.states {
                let mut sums = [zero; 4];
                for (picks, weight) in
                    picks.iter().zip(weights[state..].iter().step_by(self.states))
                {
                    let (codes, weight) = (picks.load(simd).to_bits(), weight.load(simd));
                    for (k, sum) in sums.iter_mut().enumerate() {
                        *sum = codes.simd_eq((first + k) as u64).select(*sum + weight, *sum);
                    }
                }
                for (k, sum) in sums.iter().enumerate() {
                    if first + k < self.symbols {
                        counts[(first + k) * stride + state] += sum.reduce_sum();
                    }
                }
            }
        }
    }

    /// Looks up `map` of each probability, in a `table` that is made once enough steps have been
    /// seen to justify its cost.
    fn look_up_mapped(
        &self,
        table: &OnceLock<PickTable>,
        map: impl Fn(f64) -> f64,
        strip: &Strip,
        out: &mut [Vector],
    ) {
        /// With this many symbols or fewer, the table is made on first use.
        const ALWAYS_TABULATED: usize = 4096;
        /// Reading a step from B costs about as much as making a symbol's row of a table. A table
        /// takes memory too, so it is made only after this many steps for each symbol.
        const STEPS_PER_SYMBOL: usize = 4;
        let Self { states, symbols, .. } = *self;
        let entry = |symbol, state| {
            map(if symbol < symbols { self.probabilities[(state, symbol)] } else { 1.0 })
        };
        let direct_steps = || self.direct_steps.fetch_add(strip.rows * LANES, Ordering::Relaxed);
        if symbols <= ALWAYS_TABULATED
            || table.get().is_some()
            || direct_steps() > STEPS_PER_SYMBOL * symbols
        {
            let table = table.get_or_init(|| PickTable::new(symbols + 1, states, entry));
            return self.look_up(table, strip, out);
        }
        for (picks, vectors) in self.picks(strip).iter().zip(out.chunks_exact_mut(states)) {
            for (state, vector) in vectors.iter_mut().enumerate() {
                vector.0 = std::array::from_fn(|lane| entry(picked(picks, lane), state));
            }
        }
    }
}

/// Fills the bits of each of `words` with eight of `codes`, lowest byte first, and then with gaps.
#[inline]
fn pack<'a>(codes: &[u8], reversed: bool, mut words: impl Iterator<Item = &'a mut f64>) {
    let gaps = u64::from_le_bytes([Codes::BYTE_GAP; 8]);
    let push = |word: u64, &code: &u8| word << 8 | u64::from(code);
    let mut last = if reversed {
        let (rest, whole) = codes.as_rchunks();
        for (&codes, word) in whole.iter().rev().zip(&mut words) {
            *word = f64::from_bits(u64::from_be_bytes(codes));
        }
        rest.iter().fold(gaps, push)
    } else {
        let (whole, rest) = codes.as_chunks();
        for (&codes, word) in whole.iter().zip(&mut words) {
            *word = f64::from_le_bytes(codes);
        }
        rest.iter().rfold(gaps, push)
    };
    words.for_each(|word| *word = f64::from_bits(std::mem::replace(&mut last, gaps)));
}

impl Kernel for SymbolKernel {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        self.look_up_mapped(&self.logs, f64::ln, strip, out);
    }

    fn accumulate(&self, strip: &Strip, weights: &[Vector], statistics: &mut Statistics) {
        let picks = self.picks(strip);
        if self.symbols <= FEW_SYMBOLS {
            return dispatch!(strip.level, simd => self.count_few(simd, &picks, weights, &mut statistics.values));
        }
        dispatch!(strip.level, simd => with_small_constant!(self.states, states => {
            for (picks, vectors) in picks.iter().zip(weights.chunks_exact(states)) {
                lookup::count(simd, &mut statistics.values, picks, vectors);
            }
        }));
    }

    fn is_cheap(&self) -> bool {
        self.symbols <= FEW_SYMBOLS
    }

    fn grid_logs(&self, strip: &Strip, out: &mut [Vector], _: &mut [Vector]) -> bool {
        self.look_up_mapped(&self.grid_logs, |probability| on_grid(probability.ln()), strip, out);
        false
    }

    fn likelihoods(&self, strip: &Strip, out: &mut [Vector], _: &mut [Vector]) -> bool {
        self.look_up_mapped(&self.plain, |probability| probability, strip, out);
        false
    }

    fn exact_likelihoods(
        &self,
        strip: &Strip,
        mantissas: &mut [Vector],
        exponents: &mut [Vector],
        shifts: &mut [Vector],
    ) -> bool {
        exponents.fill(Vector::default());
        self.likelihoods(strip, mantissas, shifts)
    }
}
