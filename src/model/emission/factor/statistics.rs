//! What the E step keeps of a factor's data: sufficient statistics if the distribution has them, a
//! histogram of symbols and small counts, and otherwise the weighted data itself.

use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::kernel::{Prepared, Shortcut, StripWorkspace};
use super::observed::Observed;
use crate::math::lanes::{LANES, Vector, where_present};
use crate::model::emission::lookup;

/// The most rows of weighted data, of eight steps each, that are kept from earlier batches of a
/// stream.
const MOST_RETAINED_ROWS: usize = 1 << 15;

/// A factor's expected statistics. Each list is empty until it has had data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FactorStatistics {
    /// Σ γ in each state, over the steps where the factor has a value.
    weights: Vec<f64>,
    /// For each state, the moments of each sufficient statistic.
    pub(super) moments: Vec<Moments>,
    /// Σ γ for each tabulated value and then for the rest, in rows that are padded to whole
    /// vectors.
    counts: Vec<f64>,
    /// The values that are not in the histogram. Each sample has a multiplier for its weights.
    pub(super) samples: Vec<(f64, Arc<Sample>)>,
}

/// The weighted mean and variance of one statistic in one state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Moments {
    pub mean: f64,
    pub variance: f64,
}

/// Data with its posterior weights.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Sample {
    pub observed: Observed,
    /// A vector for each state in each row.
    pub weights: Vec<Vector>,
}

impl Moments {
    /// Pools two sets by Chan's formula, in which large means do not cancel.
    fn merge(&mut self, weight: f64, other: Self, other_weight: f64) {
        if other_weight > weight {
            let ours = std::mem::replace(self, other);
            self.merge(other_weight, ours, weight);
        } else if other_weight > 0.0 {
            let (share, gap) = (other_weight / (weight + other_weight), other.mean - self.mean);
            self.mean += share * gap;
            self.variance += share * (other.variance - self.variance + (1.0 - share) * gap * gap);
        }
    }
}

impl FactorStatistics {
    /// Σ γ in `state`, over the steps where the factor has a value.
    pub fn weight(&self, state: usize) -> f64 {
        self.weights.get(state).copied().unwrap_or(0.0)
    }

    /// The weighted mean of the first sufficient statistic in `state`, if there is one.
    pub fn mean(&self, state: usize) -> Option<f64> {
        let count = self.moments.len() / self.weights.len().max(1);
        self.moments.get(state * count).map(|moments| moments.mean)
    }

    /// Σ γ in `state`, over the steps with a tabulated `value`.
    pub fn count(&self, value: usize, state: usize) -> f64 {
        let stride = self.weights.len().next_multiple_of(LANES);
        self.counts.get(value * stride + state).copied().unwrap_or(0.0)
    }

    /// Whether all of the data is in the histogram.
    pub fn is_histogram(&self) -> bool {
        !self.counts.is_empty() && self.samples.is_empty()
    }

    /// The number of values up to the largest tabulated one that was seen.
    pub(super) fn tabulated(&self) -> usize {
        let stride = self.weights.len().next_multiple_of(LANES).max(1);
        let own = &self.counts[..self.counts.len().saturating_sub(stride)];
        own.iter().rposition(|&count| count > 0.0).map_or(0, |last| last / stride + 1)
    }

    /// Adds the strip of data that is in `workspace`, with these posterior `weights`.
    pub(super) fn accumulate(
        &mut self,
        level: Level,
        prepared: &Prepared,
        workspace: &mut StripWorkspace,
        weights: &[Vector],
    ) {
        let states = prepared.factor.states();
        self.weights.resize(states, 0.0);
        if let Some(sufficient) = prepared.sufficient() {
            workspace.compute(level, sufficient, sufficient.count);
            self.moments.resize(states * sufficient.count, Moments::default());
            for (state, all) in self.moments.chunks_exact_mut(sufficient.count).enumerate() {
                let mut weight = 0.0;
                for (at, moments) in all.iter_mut().enumerate() {
                    let rows =
                        (&workspace.observed.values[..], workspace.statistic(sufficient, at));
                    let is_squared = sufficient.statistics[at].is_squared;
                    let found;
                    (weight, found) = weighted_moments(level, rows, weights, state, is_squared);
                    moments.merge(self.weights[state], found, weight);
                }
                self.weights[state] += weight;
            }
            return;
        }
        let observed = &mut workspace.observed;
        for (state, weight) in self.weights.iter_mut().enumerate() {
            *weight += weighted_moments(
                level,
                (&observed.values, &observed.values),
                weights,
                state,
                false,
            )
            .0;
        }
        if let Shortcut::Table(len, _) = prepared.shortcut {
            self.counts.resize((len + 1) * states.next_multiple_of(LANES), 0.0);
            let mut any_left = false;
            dispatch!(level, simd => {
                for (value, weights) in observed.values.iter_mut().zip(weights.chunks_exact(states)) {
                    let picks = lookup::take_picks(simd, value, len, &mut any_left);
                    lookup::count(simd, &mut self.counts, &picks, weights);
                }
            });
            if !any_left {
                return;
            }
        }
        let rows = 0..observed.values.len();
        let sample = match rows.clone().all(|row| observed.has_values(row)) {
            true => Sample { observed: std::mem::take(observed), weights: weights.to_vec() },
            false => {
                let mut sample = Sample::default();
                let kept = rows.filter(|&row| observed.has_values(row));
                kept.for_each(|row| sample.push(observed, weights, row, 1.0));
                sample
            }
        };
        self.samples.extend((!sample.weights.is_empty()).then(|| (1.0, Arc::new(sample))));
    }

    /// Becomes `keep` × these statistics + `add` × `other`.
    pub fn blend(&mut self, keep: f64, other: Self, add: f64) {
        let states = self.weights.len().max(other.weights.len());
        self.moments.resize(self.moments.len().max(other.moments.len()), Moments::default());
        let count = self.moments.len() / states.max(1);
        for (at, &theirs) in other.moments.iter().enumerate() {
            let weights = (keep * self.weight(at / count), add * other.weight(at / count));
            self.moments[at].merge(weights.0, theirs, weights.1);
        }
        for (ours, theirs) in
            [(&mut self.weights, &other.weights), (&mut self.counts, &other.counts)]
        {
            ours.iter_mut().for_each(|sum| *sum *= keep);
            ours.resize(ours.len().max(theirs.len()), 0.0);
            ours.iter_mut().zip(theirs).for_each(|(sum, more)| *sum += add * more);
        }
        if keep != 1.0 {
            self.samples.iter_mut().for_each(|(multiplier, _)| *multiplier *= keep);
            self.samples.retain(|&(multiplier, _)| multiplier > 0.0);
            self.resample();
        }
        let theirs =
            other.samples.into_iter().map(|(multiplier, sample)| (add * multiplier, sample));
        self.samples.extend(theirs);
    }

    /// Keeps a stream's memory bounded, by systematic resampling of the rows.
    fn resample(&mut self) {
        let rows = |sample: &Sample| sample.observed.values.len();
        if self.samples.iter().map(|(_, sample)| rows(sample)).sum::<usize>() <= MOST_RETAINED_ROWS
        {
            return;
        }
        let total: f64 = self.samples.iter().map(|(times, it)| times * rows(it) as f64).sum();
        let spacing = total / MOST_RETAINED_ROWS as f64;
        let (mut kept, mut cumulative) = (Sample::default(), 0.5 * spacing);
        for (multiplier, sample) in &self.samples {
            for row in 0..rows(sample) {
                cumulative += multiplier;
                let copies = (cumulative / spacing).floor();
                if copies > 0.0 {
                    cumulative -= copies * spacing;
                    kept.push(&sample.observed, &sample.weights, row, copies);
                }
            }
        }
        self.samples = vec![(spacing, Arc::new(kept))];
    }
}

impl Sample {
    fn push(&mut self, observed: &Observed, weights: &[Vector], row: usize, multiplier: f64) {
        let states = weights.len() / observed.values.len();
        self.observed.push(observed, row);
        let scaled = |weights: &Vector| Vector(weights.0.map(|weight| weight * multiplier));
        self.weights.extend(weights[row * states..][..states].iter().map(scaled));
    }

    /// The whole numbers of `observed`, with `weight(number, state)`.
    pub fn of_whole_numbers(
        observed: Observed,
        states: usize,
        weight: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let vector = |at: usize| {
            Vector(std::array::from_fn(|lane| weight(at / states * LANES + lane, at % states)))
        };
        Self { weights: (0..observed.values.len() * states).map(vector).collect(), observed }
    }
}

/// One state's weight over the rows where a value is present, with the mean of a statistic, and its
/// variance if that is asked for.
fn weighted_moments(
    level: Level,
    (values, statistics): (&[Vector], &[Vector]),
    weights: &[Vector],
    state: usize,
    with_variance: bool,
) -> (f64, Moments) {
    let states = weights.len() / values.len();
    let rows = || values.iter().zip(statistics).zip(weights.chunks_exact(states));
    dispatch!(level, simd => {
        let zero = f64x8::splat(simd, 0.0);
        let (mut total, mut sum) = (zero, zero);
        for ((value, statistic), weights) in rows() {
            let (value, weight) = (value.load(simd), weights[state].load(simd));
            total += where_present(value, weight);
            sum += where_present(value, weight * statistic.load(simd));
        }
        let total = total.reduce_sum();
        let mean = if total > 0.0 { sum.reduce_sum() / total } else { 0.0 };
        if !with_variance || total == 0.0 {
            return (total, Moments { mean, variance: 0.0 });
        }
        // A second pass about the mean also corrects its rounding.
        let (mut first, mut second) = (zero, zero);
        for ((value, statistic), weights) in rows() {
            let offset = where_present(value.load(simd), statistic.load(simd) - mean);
            first = weights[state].load(simd).mul_add(offset, first);
            second = (weights[state].load(simd) * offset).mul_add(offset, second);
        }
        let drift = first.reduce_sum() / total;
        let variance = (second.reduce_sum() / total - drift * drift).max(0.0);
        (total, Moments { mean: mean + drift, variance })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A batch of one state, in which every value is `value` and weighs 1.
    fn batch(value: f64, rows: usize) -> FactorStatistics {
        let observed =
            Observed { values: vec![Vector::all(value); rows].into(), ..Observed::default() };
        let sample = Sample { observed, weights: vec![Vector::all(1.0); rows] };
        FactorStatistics { samples: vec![(1.0, Arc::new(sample))], ..FactorStatistics::default() }
    }

    #[test]
    fn a_stream_keeps_its_weighted_mean_in_bounded_memory() {
        let (mut kept, mut sum, mut total) = (FactorStatistics::default(), 0.0, 0.0);
        for value in (0..12).map(f64::from) {
            kept.blend(0.8, batch(value, 10_000), 1.0);
            (sum, total) = (0.8 * sum + value, 0.8 * total + 1.0);
        }
        let rows = kept.samples.iter().flat_map(|(multiplier, sample)| {
            let pairs = sample.observed.values.iter().zip(&sample.weights);
            pairs.map(move |(value, weight)| (value.0[0], multiplier * weight.0[0] / 10_000.0))
        });
        assert!(rows.clone().count() <= MOST_RETAINED_ROWS + 10_000);
        assert!((rows.clone().map(|(_, weight)| weight).sum::<f64>() - total).abs() < 1e-3);
        assert!((rows.map(|(value, weight)| value * weight).sum::<f64>() - sum).abs() < 1e-2);
    }
}
