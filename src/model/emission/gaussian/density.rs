//! The inner loops of normals: they compute log-densities, and accumulate centred moments.

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::missing::{Gaps, Place, Precision, Request};
use super::{Covariance, Gaussian, log_peak, whitening};
use crate::math::Matrix;
use crate::math::lanes::{Vector, where_present};
use crate::model::emission::factor::Factors;
use crate::model::emission::{Kernel, Strip};
use crate::model::{Effects, Statistics};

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
    /// Made when a step first lacks some of its columns.
    precisions: OnceLock<Vec<Precision>>,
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
        for normal in 0..family.normal_count() {
            let matrix = whitening(family.matrix(normal));
            peaks.push(log_peak(&matrix));
            for row in 0..family.columns {
                whiten.extend((0..=row).map(|column| matrix[(row, column)] * 0.5f64.sqrt()));
            }
        }
        Self { family, whiten, peaks, precisions: OnceLock::new() }
    }

    pub(super) fn precision(&self, normal: usize) -> &Precision {
        let each = |normal| Precision::new(self.family.matrix(normal));
        &self.precisions.get_or_init(|| (0..self.family.normal_count()).map(each).collect())[normal]
    }

    /// The log-density of each row of `points` under each normal. It overwrites missing cells.
    pub(super) fn logs(&self, level: Level, points: &mut [Vector], out: &mut [Vector]) {
        let (gaps, normals) =
            (Gaps::find(level, points, self.family.columns), self.family.normal_count());
        let mut volumes = Vec::new();
        for batch in batches(normals, gaps.is_empty()) {
            let normal = batch.start;
            if !gaps.is_empty() {
                let mean = self.family.mean(normal);
                self.precision(normal).complete(
                    level,
                    mean,
                    &gaps,
                    points,
                    Request::Volumes(&mut volumes),
                );
            }
            dispatch!(level, simd => self.full_logs(simd, batch, points, out));
            for (Place { row, lane }, volume) in volumes.drain(..) {
                out[row * normals + normal].0[lane] += volume;
            }
        }
    }

    #[inline(always)]
    fn full_logs<S: Simd>(
        &self,
        simd: S,
        chosen: Range<usize>,
        points: &[Vector],
        out: &mut [Vector],
    ) {
        /// Rows handled together, so that each number of W is loaded once for several sums.
        const ROWS: usize = 4;
        let (columns, normals) = (self.family.columns, self.family.normal_count());
        let rows = points.len() / columns;
        let zero = f64x8::splat(simd, 0.0);
        let mut offsets = vec![[zero; ROWS]; columns];
        for first in (0..rows).step_by(ROWS) {
            let batch: [usize; ROWS] = std::array::from_fn(|k| (first + k).min(rows - 1));
            let mut whiten = &self.whiten[chosen.start * columns * (columns + 1) / 2..];
            for normal in chosen.clone() {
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

/// Batches of normals that can share one copy of the points. Each normal fills in missing columns
/// differently, so they are `together` only if no step needs that.
fn batches(normals: usize, together: bool) -> impl Iterator<Item = Range<usize>> {
    let size = if together { normals } else { 1 };
    (0..normals).step_by(size).map(move |first| first..first + size)
}

impl Gaussian {
    /// Adds the weighted moments of `points` to those of the `chosen` normals.
    #[inline(always)]
    fn add_moments<S: Simd>(
        &self,
        simd: S,
        chosen: Range<usize>,
        points: &[Vector],
        weights: &[Vector],
        statistics: &mut Statistics,
    ) {
        let (columns, normals) = (self.columns, self.normal_count());
        let rows = points.len() / columns;
        let zero = f64x8::splat(simd, 0.0);
        let full = self.covariance == Covariance::Full;
        // Each column's offsets from its centre, and the latest column's weighted offsets.
        let mut offsets = vec![zero; if full { rows * columns } else { 0 }];
        let mut weighted = vec![zero; if full { rows } else { 0 }];
        for normal in chosen {
            let mut moments = self.moments_mut(&mut statistics.values, normal);
            for column in 0..columns {
                let centre = statistics.centres[normal * columns + column];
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
                        weighted[row] = weight * offset;
                    }
                }
                moments.weights[column] += seen.reduce_sum();
                moments.firsts[column] += first.reduce_sum();
                moments.add_second(column, column, second.reduce_sum());
                for (other, offsets) in offsets.chunks_exact(rows).take(column).enumerate() {
                    moments.add_second(column, other, dot(simd, &weighted, offsets));
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, left: &[f64x8<S>], right: &[f64x8<S>]) -> f64 {
    // Four sums, to hide the latency of each addition.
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

    fn accumulate(&self, strip: &Strip, weights: &[Vector], statistics: &mut Statistics) {
        let (Self::Diagonal(family, _) | Self::Full(Correlated { family, .. })) = self;
        let (columns, mut points) = (family.columns, strip.points(family.columns));
        let full = if let Self::Full(full) = self { Some(full) } else { None };
        let gaps = full.map_or_else(Gaps::default, |_| Gaps::find(strip.level, &points, columns));
        let normals = family.normal_count();
        for batch in batches(normals, gaps.is_empty()) {
            // A missing cell counts at its expected value, plus the covariance that remains.
            if let Some(full) = full.filter(|_| !gaps.is_empty()) {
                let (normal, mut sum) = (batch.start, Matrix::filled(columns, columns, 0.0));
                let request = Request::Covariances {
                    weights: &weights[normal..],
                    stride: normals,
                    sum: &mut sum,
                };
                full.precision(normal).complete(
                    strip.level,
                    family.mean(normal),
                    &gaps,
                    &mut points,
                    request,
                );
                let mut moments = family.moments_mut(&mut statistics.values, normal);
                for (column, row) in sum.rows().enumerate() {
                    (0..=column).for_each(|other| moments.add_second(column, other, row[other]));
                }
            }
            dispatch!(strip.level, simd => family.add_moments(simd, batch, &points, weights, statistics));
        }
    }
}
