//! The inner loops of normals: they compute log-densities, and accumulate centred moments.

use std::sync::{Arc, Mutex, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use foldhash::HashMap;

use super::{Covariance, Gaussian, Given, log_peak, whitening};
use crate::math::lanes::{LANES, Vector, where_present};
use crate::model::emission::factor::Factors;
use crate::model::emission::{Kernel, Strip};
use crate::model::{Effects, Statistics};

/// Numbers that the cache of missing-column patterns may hold before it is cleared.
const CACHE_NUMBERS: usize = 1 << 22;

/// The kernel of a Gaussian without effects, or of a mixture's components.
pub(in crate::model::emission) enum Normals {
    Diagonal(Gaussian, Factors),
    Full(Correlated),
}

/// Normals with full covariance matrices.
pub(in crate::model::emission) struct Correlated {
    family: Gaussian,
    /// For each normal, the rows of the lower triangle of its whitening matrix W, over √2.
    whiten: Vec<f64>,
    /// For each normal, its log-density at the mean.
    peaks: Vec<f64>,
    /// Every normal's conditional distribution, for each pattern of known columns met so far.
    patterns: Mutex<HashMap<Vec<bool>, Arc<[Given]>>>,
}

/// A step at which only some of the correlated columns were seen.
pub(super) struct Partial {
    pub row: usize,
    pub lane: usize,
    pub point: Vec<f64>,
    pub normals: Arc<[Given]>,
}

impl Normals {
    pub fn new(family: &Gaussian) -> Self {
        match family.covariance {
            Covariance::Diagonal => {
                Self::Diagonal(family.clone(), family.factors(&Effects::default()))
            }
            Covariance::Full => Self::Full(Correlated::new(family.clone())),
        }
    }
}

impl Correlated {
    pub(super) fn new(family: Gaussian) -> Self {
        let (mut whiten, mut peaks) = (Vec::new(), Vec::new());
        for normal in 0..family.normals() {
            let matrix = whitening(family.matrix(normal));
            peaks.push(log_peak(&matrix));
            for row in 0..family.columns {
                whiten.extend((0..=row).map(|column| matrix[(row, column)] * 0.5f64.sqrt()));
            }
        }
        Self { family, whiten, peaks, patterns: Mutex::default() }
    }

    /// The log-density of each row of `points` under each normal. It overwrites some of the points.
    pub(super) fn logs(&self, level: Level, points: &mut [Vector], out: &mut [Vector]) {
        let partials = self.take_partials(points);
        dispatch!(level, simd => self.full_logs(simd, points, out));
        for Partial { row, lane, point, normals } in partials {
            for (normal, given) in normals.iter().enumerate() {
                let ln = given.log_density(self.family.mean(normal), &point);
                out[row * normals.len() + normal].0[lane] = ln;
            }
        }
    }

    /// Takes the partly missing steps out of `points`, which leaves whole steps and whole gaps.
    pub(super) fn take_partials(&self, points: &mut [Vector]) -> Vec<Partial> {
        let mut partials = Vec::new();
        let any_nan = |lines: &[Vector]| lines.iter().flat_map(|line| line.0).sum::<f64>().is_nan();
        for (row, lines) in points.chunks_exact_mut(self.family.columns).enumerate() {
            let mixed = |lines: &[Vector], lane: usize| {
                lines.iter().any(|line| line.0[lane].is_nan() != lines[0].0[lane].is_nan())
            };
            if !any_nan(lines) {
                continue;
            }
            for lane in 0..LANES {
                if mixed(lines, lane) {
                    let take = |line: &mut Vector| std::mem::replace(&mut line.0[lane], f64::NAN);
                    let point: Vec<f64> = lines.iter_mut().map(take).collect();
                    partials.push(Partial { row, lane, normals: self.given(&point), point });
                }
            }
        }
        partials
    }

    fn given(&self, point: &[f64]) -> Arc<[Given]> {
        let family = &self.family;
        let mut patterns = self.patterns.lock().unwrap_or_else(PoisonError::into_inner);
        if patterns.len() * 3 * family.spreads.flat().len() > CACHE_NUMBERS {
            patterns.clear();
        }
        let known = point.iter().map(|value| !value.is_nan()).collect();
        let make = |known: &Vec<bool>| {
            let normal = |normal| Given::new(&family.matrix(normal), |column| known[column]);
            (0..family.normals()).map(normal).collect()
        };
        patterns.entry(known).or_insert_with_key(make).clone()
    }

    #[inline(always)]
    fn full_logs<S: Simd>(&self, simd: S, points: &[Vector], out: &mut [Vector]) {
        /// Rows handled together, so that each number of W is loaded once for several sums.
        const ROWS: usize = 4;
        let (columns, normals) = (self.family.columns, self.family.normals());
        let rows = points.len() / columns;
        let zero = f64x8::splat(simd, 0.0);
        let mut offsets = vec![[zero; ROWS]; columns];
        for first in (0..rows).step_by(ROWS) {
            let batch: [usize; ROWS] = std::array::from_fn(|k| (first + k).min(rows - 1));
            let mut whiten = &self.whiten[..];
            for normal in 0..normals {
                let mut sums = [f64x8::splat(simd, self.peaks[normal]); ROWS];
                for (column, &mean) in self.family.mean(normal).iter().enumerate() {
                    for k in 0..ROWS {
                        offsets[column][k] = points[batch[k] * columns + column].load(simd) - mean;
                    }
                    let mut scores = [zero; ROWS];
                    for (offset, &weight) in offsets.iter().zip(&whiten[..=column]) {
                        for k in 0..ROWS {
                            scores[k] = offset[k].mul_add(weight, scores[k]);
                        }
                    }
                    whiten = &whiten[column + 1..];
                    for k in 0..ROWS {
                        sums[k] = (-scores[k]).mul_add(scores[k], sums[k]);
                    }
                }
                for k in 0..ROWS {
                    out[batch[k] * normals + normal].store(where_present(offsets[0][k], sums[k]));
                }
            }
        }
    }
}

impl Gaussian {
    #[inline(always)]
    fn add_moments<S: Simd>(
        &self,
        simd: S,
        points: &[Vector],
        weights: &[Vector],
        sums: &mut Statistics,
    ) {
        let (columns, normals) = (self.columns, self.normals());
        let rows = points.len() / columns;
        let zero = f64x8::splat(simd, 0.0);
        let full = self.covariance == Covariance::Full;
        // Each column's offsets from its centre, and the latest column's weighed offsets.
        let mut offsets = vec![zero; if full { rows * columns } else { 0 }];
        let mut weighed = vec![zero; if full { rows } else { 0 }];
        for normal in 0..normals {
            let mut moments = self.moments_mut(&mut sums.values, normal);
            for column in 0..columns {
                let centre = sums.centres[normal * columns + column];
                let (mut seen, mut first, mut second) = (zero, zero, zero);
                for row in 0..rows {
                    let value = points[row * columns + column].load(simd);
                    let weight = where_present(value, weights[row * normals + normal].load(simd));
                    let offset = where_present(value, value - centre);
                    seen += weight;
                    first += weight * offset;
                    second = (weight * offset).mul_add(offset, second);
                    if full {
                        offsets[column * rows + row] = offset;
                        weighed[row] = weight * offset;
                    }
                }
                moments.weights[column] += seen.reduce_sum();
                moments.firsts[column] += first.reduce_sum();
                moments.add_second(column, column, second.reduce_sum());
                for (other, offsets) in offsets.chunks_exact(rows).take(column).enumerate() {
                    moments.add_second(column, other, dot(simd, &weighed, offsets));
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, left: &[f64x8<S>], right: &[f64x8<S>]) -> f64 {
    // Four sums, so that each need not wait for the one before.
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    let ((lefts, left_rest), (rights, right_rest)) =
        (left.as_chunks::<4>(), right.as_chunks::<4>());
    for (left, right) in lefts.iter().zip(rights) {
        for k in 0..4 {
            sums[k] = left[k].mul_add(right[k], sums[k]);
        }
    }
    for (&left, &right) in left_rest.iter().zip(right_rest) {
        sums[0] = left.mul_add(right, sums[0]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum()
}

impl Kernel for Normals {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        match self {
            Self::Diagonal(_, factors) => factors.logs(strip, out),
            Self::Full(full) => full.logs(strip.level, &mut strip.points(full.family.columns), out),
        }
    }

    fn absorb(&self, strip: &Strip, weights: &[Vector], sums: &mut Statistics) {
        let (Self::Diagonal(family, _) | Self::Full(Correlated { family, .. })) = self;
        let (columns, mut points) = (family.columns, strip.points(family.columns));
        let partials = match self {
            Self::Diagonal(..) => Vec::new(),
            Self::Full(full) => full.take_partials(&mut points),
        };
        dispatch!(strip.level, simd => family.add_moments(simd, &points, weights, sums));
        // A missing column counts at its expected value, with the spread that remains around that.
        for Partial { row, lane, point, normals } in partials {
            for (normal, given) in normals.iter().enumerate() {
                let weight = weights[row * normals.len() + normal].0[lane];
                let mut offsets = point.clone();
                given.complete(family.mean(normal), &mut offsets);
                let centres = &sums.centres[normal * columns..];
                offsets.iter_mut().zip(centres).for_each(|(value, centre)| *value -= centre);
                let mut moments = family.moments_mut(&mut sums.values, normal);
                for column in 0..columns {
                    moments.weights[column] += weight;
                    moments.firsts[column] += weight * offsets[column];
                    for other in 0..=column {
                        let product =
                            offsets[column] * offsets[other] + given.residual[(column, other)];
                        moments.add_second(column, other, weight * product);
                    }
                }
            }
        }
    }
}
