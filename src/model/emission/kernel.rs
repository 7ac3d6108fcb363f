//! A family's inner loops: the likelihoods of a strip of steps, and the E step's statistics.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::Strip;
use crate::math::Wide;
use crate::math::lanes::{self, Vector};
use crate::model::Statistics;

/// Logs are rounded to multiples of 1 / `GRID` for Viterbi, so that their sums are exact and a tie
/// is a tie in whatever order its terms were added.
const GRID: f64 = (1u64 << 40) as f64;

/// `ln` on Viterbi's grid.
#[inline(always)]
pub fn on_grid(ln: f64) -> f64 {
    (ln * GRID).round_ties_even() / GRID
}

/// Puts `out`, which holds logs, on Viterbi's grid.
pub fn round_to_grid(level: Level, out: &mut [Vector]) {
    dispatch!(level, simd => for vector in out {
        vector.store(lanes_on_grid(vector.load(simd)));
    });
}

#[inline(always)]
fn lanes_on_grid<S: Simd>(logs: f64x8<S>) -> f64x8<S> {
    (logs * GRID).round_ties_even() * (1.0 / GRID)
}

/// The form in which a shifted log is stored.
#[derive(Clone, Copy)]
enum Output {
    Log,
    GridLog,
    Likelihood,
}

/// Subtracts from each row of `logs` its largest entry, which is written to `shifts`.
fn shift(strip: &Strip, logs: &mut [Vector], shifts: &mut [Vector], output: Output) {
    let states = logs.len() / strip.rows;
    dispatch!(strip.level, simd => for (row, shift) in logs.chunks_exact_mut(states).zip(shifts) {
        let top = lanes::finite_max(simd, row);
        shift.store(top);
        for vector in row {
            let ln = vector.load(simd) - top;
            vector.store(match output {
                Output::Log => ln,
                Output::GridLog => lanes_on_grid(ln),
                Output::Likelihood => lanes::exp(ln),
            });
        }
    });
}

/// Turns the logs in `mantissas` into mantissa × 2^exponent.
pub fn split_logs(level: Level, mantissas: &mut [Vector], exponents: &mut [Vector]) {
    dispatch!(level, simd => for (vector, power) in mantissas.iter_mut().zip(exponents) {
        let ln = vector.load(simd);
        let (mantissa, exponent) = lanes::exp_parts(ln.max(Wide::LEAST_LN));
        vector.store(ln.simd_ge(Wide::LEAST_LN).select(mantissa, f64x8::splat(simd, 0.0)));
        power.store(exponent);
    });
}

/// A family with its constants precomputed for inference. Only the logs and the statistics are
/// required.
pub trait Kernel: Send + Sync {
    /// ln b(state, observation), which is 0 for a gap.
    fn logs(&self, strip: &Strip, out: &mut [Vector]);

    /// Adds the strip's observations to `statistics`, each weighted by P(state | all data). The
    /// weights of padding are zero.
    fn accumulate(&self, strip: &Strip, weights: &[Vector], statistics: &mut Statistics);

    /// Whether computing the likelihoods again costs less than keeping them.
    fn is_cheap(&self) -> bool {
        false
    }

    /// The logs less the largest in each row, so that an outlier does not underflow in every state.
    /// Like the methods below, it returns whether it wrote `shifts`. If not, they are all zero.
    fn shifted_logs(&self, strip: &Strip, out: &mut [Vector], shifts: &mut [Vector]) -> bool {
        self.logs(strip, out);
        shift(strip, out, shifts, Output::Log);
        true
    }

    /// The shifted logs on Viterbi's grid.
    fn grid_logs(&self, strip: &Strip, out: &mut [Vector], shifts: &mut [Vector]) -> bool {
        self.logs(strip, out);
        shift(strip, out, shifts, Output::GridLog);
        true
    }

    /// b(state, observation) / e^shift, where a value too small for an `f64` is rounded up to the
    /// least normal one, never down to 0.
    fn likelihoods(&self, strip: &Strip, out: &mut [Vector], shifts: &mut [Vector]) -> bool {
        self.logs(strip, out);
        shift(strip, out, shifts, Output::Likelihood);
        true
    }

    /// The same likelihoods as mantissa × 2^exponent, which cannot underflow.
    fn exact_likelihoods(
        &self,
        strip: &Strip,
        mantissas: &mut [Vector],
        exponents: &mut [Vector],
        shifts: &mut [Vector],
    ) -> bool {
        let shifted = self.shifted_logs(strip, mantissas, shifts);
        split_logs(strip.level, mantissas, exponents);
        shifted
    }
}
