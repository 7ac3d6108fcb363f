//! The centre and spread of a column, which a few wild values do not change.

use crate::engine::train::Moments;

/// Quantiles are taken from about this many values.
const SAMPLE: usize = 4096;

/// The moments of a column's ordinary values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    pub moments: Moments,
    /// Values outside these bounds are wild.
    bounds: (f64, f64),
}

impl Scale {
    /// The scale of a column of `len` values, unless all are missing.
    pub fn of(values: impl Iterator<Item = f64> + Clone, len: usize) -> Option<Self> {
        let thinned = values.clone().step_by(len.div_ceil(SAMPLE) | 1);
        let mut sorted: Vec<f64> = thinned.filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let trimmed = sorted.len().div_ceil(50);
        let bounds = match sorted.get(trimmed..sorted.len() - trimmed) {
            Some(&[low, .., high]) if low < high => {
                (low - 5.0 * (high - low), high + 5.0 * (high - low))
            }
            _ => (f64::MIN, f64::MAX),
        };
        let ordinary = values.filter(move |value| (bounds.0..=bounds.1).contains(value));
        Some(Self { moments: Moments::of(ordinary)?, bounds })
    }

    pub fn is_wild(&self, value: f64) -> bool {
        value < self.bounds.0 || value > self.bounds.1
    }

    /// `value` in standard deviations from the mean. A wild one counts as lying on its bound, and a
    /// missing one as the mean.
    pub fn score(&self, value: f64) -> f64 {
        self.moments.score(value.clamp(self.bounds.0, self.bounds.1))
    }
}
