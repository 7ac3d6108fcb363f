//! The distribution of a column's residuals in bounded memory, for the Q-Q plot and the
//! Kolmogorov-Smirnov distance.

use super::evidence::add_to;
use crate::engine::predictive::{normal_cdf, normal_quantile};

/// The bins cover ±`EDGE`, and the outermost two take everything beyond.
const EDGE: f64 = 8.0;
const BINS: usize = 3200;
const BIN_WIDTH: f64 = 2.0 * EDGE / BINS as f64;
/// The most points of a Q-Q plot.
const POINTS: usize = 101;
/// The number of residuals beyond each edge that are also kept exactly.
const KEPT: usize = 256;

/// One point of a Q-Q plot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantile {
    /// The expected value of this rank in a standard normal sample.
    pub expected: f64,
    /// The residual of this rank: to within 0.0025, or exact if it is beyond ±8. Where over 256 are
    /// beyond one of those edges, the inner ones are given as ±8.
    pub observed: f64,
}

#[derive(Clone)]
pub struct Histogram {
    bins: Vec<u32>,
    /// The count, the sum and the sum of squares.
    powers: [f64; 3],
    /// The sizes of the residuals under −`EDGE`, and of those over `EDGE`, largest first.
    extremes: [Vec<f64>; 2],
}

impl Default for Histogram {
    fn default() -> Self {
        Self { bins: vec![0; BINS], powers: [0.0; 3], extremes: Default::default() }
    }
}

impl Histogram {
    pub fn add(&mut self, residual: f64) {
        self.bins[(((residual + EDGE) / BIN_WIDTH) as usize).min(BINS - 1)] += 1;
        add_to(&mut self.powers, &[1.0, residual, residual * residual]);
        if residual.abs() > EDGE {
            self.keep(usize::from(residual > 0.0), residual.abs());
        }
    }

    fn keep(&mut self, side: usize, size: f64) {
        let kept = &mut self.extremes[side];
        kept.insert(kept.partition_point(|&other| other >= size), size);
        kept.truncate(KEPT);
    }

    pub fn merge(&mut self, other: &Self) {
        self.bins
            .iter_mut()
            .zip(&other.bins)
            .for_each(|(ours, theirs)| *ours = ours.saturating_add(*theirs));
        add_to(&mut self.powers, &other.powers);
        for (side, sizes) in other.extremes.iter().enumerate() {
            sizes.iter().for_each(|&size| self.keep(side, size));
        }
    }

    pub fn count(&self) -> f64 {
        self.powers[0]
    }

    pub fn mean(&self) -> f64 {
        self.powers[1] / self.count()
    }

    pub fn deviation(&self) -> f64 {
        (self.powers[2] / self.count() - self.mean().powi(2)).max(0.0).sqrt()
    }

    /// Each bin's upper edge, with the number of residuals up to it.
    fn cumulative(&self) -> impl Iterator<Item = (f64, f64)> {
        self.bins.iter().enumerate().scan(0.0, |total, (bin, &count)| {
            *total += f64::from(count);
            Some(((bin + 1) as f64 * BIN_WIDTH - EDGE, *total))
        })
    }

    /// The largest gap between the residuals' distribution function and the standard normal one.
    pub fn distance_from_normal(&self) -> f64 {
        let gap = |(edge, total): (f64, f64)| (total / self.count() - normal_cdf(edge)).abs();
        self.cumulative().map(gap).fold(0.0, f64::max)
    }

    /// The points of a Q-Q plot. Ranks are spread evenly on the normal scale, to show the tails.
    pub fn quantiles(&self) -> Vec<Quantile> {
        let (count, mut cumulative) = (self.count(), self.cumulative().peekable());
        let lowest = normal_quantile(0.5 / count);
        let mut ranks: Vec<f64> = (0..POINTS)
            .map(|point| lowest * (1.0 - 2.0 * point as f64 / (POINTS - 1) as f64))
            .map(|z| (normal_cdf(z) * count).floor().min(count - 1.0))
            .collect();
        ranks.dedup();
        let quantile = |rank: f64| {
            while cumulative.next_if(|&(_, total)| total <= rank).is_some() {}
            let binned = cumulative.peek().map_or(EDGE, |(edge, _)| edge - BIN_WIDTH / 2.0);
            let low = self.extremes[0].get(rank as usize).map(|size| -size);
            let high = self.extremes[1].get((count - 1.0 - rank) as usize).copied();
            Quantile {
                expected: normal_quantile((rank + 0.5) / count),
                observed: low.or(high).unwrap_or(binned),
            }
        };
        ranks.into_iter().map(quantile).collect()
    }
}
