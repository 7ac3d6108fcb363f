//! Cycles in a series, such as a day in hourly data, from its autocorrelation at long lags.

use super::autocorrelation::{Autocorrelation, Correlation, WEAKEST};
use super::evidence::normal_evidence;

/// The longest period, which covers a year of daily values.
const LAGS: usize = 400;
/// The most values that are kept. More would be slow, and are not needed.
const VALUES: usize = 8192;
/// The least score of a cycle. A slowly decaying autocorrelation seldom exceeds it.
const LEAST_SCORE: f64 = 0.35;
/// The least score in standard errors. Independent values do not reach it.
const LEAST_ERRORS: f64 = 6.0;

/// Some runs of consecutive values, where NaN is missing.
#[derive(Clone, Default)]
pub struct Cycles {
    runs: Vec<Vec<f64>>,
    values: usize,
}

impl Cycles {
    pub fn add(&mut self, series: &[f64]) {
        let kept = series.len().min(VALUES - self.values);
        if kept > 0 {
            self.runs.push(series[..kept].to_vec());
            self.values += kept;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.runs.iter().for_each(|run| self.add(run));
    }

    /// The period of the clearest cycle as a lag, with the autocorrelation there.
    ///
    /// A cycle makes a peak at every multiple of its period. The score of a period is the sum of
    /// the heights of its m peaks, each above the mean of the lags since the last, over √m. That
    /// favours the period itself over its multiples.
    pub fn strongest(&self) -> Option<Correlation> {
        let mut sums = Autocorrelation::<LAGS>::default();
        self.runs.iter().for_each(|run| sums.add(run.iter().copied()));
        let mut by_lag = sums.by_lag();
        by_lag.truncate(self.runs.iter().map(Vec::len).max()? / 3);
        let height =
            |cycle: &[f64]| cycle[cycle.len() - 1] - cycle.iter().sum::<f64>() / cycle.len() as f64;
        let score = |period: usize| {
            let cycles = by_lag.chunks_exact(period);
            (cycles.len() as f64).sqrt().recip() * cycles.map(height).sum::<f64>()
        };
        let scores = (3..=by_lag.len()).map(|period| (period, score(period)));
        let (lag, score) = scores.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (value, error) = (by_lag[lag - 1], sums.pairs(by_lag.len()).sqrt().recip());
        (value > WEAKEST && score > LEAST_SCORE.max(LEAST_ERRORS * error)).then(|| Correlation {
            lag,
            value,
            evidence: normal_evidence(score, error),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;
    use rand_pcg::Pcg64Mcg;

    use super::*;

    /// The period found in `pattern` plus autoregressive noise.
    fn period(seed: u64, memory: f64, pattern: impl Fn(f64) -> f64) -> Option<usize> {
        let (mut random, mut noise) = (Pcg64Mcg::seed_from_u64(seed), 0.0);
        let series = Vec::from_iter((0..3000).map(|step| {
            noise = memory * noise + random.sample::<f64, _>(StandardNormal);
            noise + pattern(f64::from(step))
        }));
        let mut cycles = Cycles::default();
        cycles.add(&series);
        cycles.strongest().map(|it| it.lag)
    }

    #[test]
    fn a_cycle_is_named_by_its_period_and_memory_alone_is_no_cycle() {
        for seed in 0..4 {
            assert_eq!(period(seed, 0.5, |step| 0.8 * (TAU * step / 24.0).sin()), Some(24));
            assert_eq!(period(seed, 0.0, |step| 8.0 * f64::from(step % 96.0 == 0.0)), Some(96));
            assert_eq!(period(seed, 0.0, |step| f64::from(step % 7.0 < 2.0)), Some(7));
            for memory in [-0.8, 0.0, 0.9, 0.97] {
                assert_eq!(period(seed, memory, |_| 0.0), None);
            }
        }
    }
}
