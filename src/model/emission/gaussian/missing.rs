//! Steps at which only some of the correlated columns were observed.
//!
//! With Λ = Σ⁻¹, the missing columns m are normal given the others, with covariance C = (Λₘₘ)⁻¹ and
//! mean μₘ − C (Λ d)ₘ, where d is x − μ with zeros in m. The density of the known columns is the
//! full density at that mean, times √det(2πC). So the vectorised loops run on the completed points.
//!
//! Steps that lack the same number of columns take the same arithmetic, whichever those are, so
//! they are completed eight at a time.

use std::f64::consts::TAU;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use nalgebra::DMatrix;

use super::whitening;
use crate::math::lanes::{LANES, Vector, sum_lanes, where_present};
use crate::math::{Matrix, special};

/// Where a step is in a strip.
#[derive(Clone, Copy)]
pub struct Place {
    pub row: usize,
    pub lane: usize,
}

/// The steps of a strip that lack some columns but not all, by how many they lack.
#[derive(Default)]
pub struct Gaps(Vec<GapClass>);

/// Steps that lack the same number of columns, in groups of one for each lane. A group's first step
/// fills its spare lanes.
#[derive(Clone, Default)]
struct GapClass {
    places: Vec<Place>,
    /// For each group, the first missing column of each lane, then the second, and so on.
    missing: Vec<[usize; LANES]>,
    /// For each group, the values of every column.
    points: Vec<Vector>,
}

impl Gaps {
    pub fn find(level: Level, points: &[Vector], columns: usize) -> Self {
        if !dispatch!(level, simd => has_nan(simd, points)) {
            return Self::default();
        }
        let sums: Vec<_> = points.chunks_exact(columns).map(sum_lanes).collect();
        let (mut all, mut missing) = (Vec::<GapClass>::new(), vec![0; columns]);
        // In the order of time, so that a column that is missing for long makes equal groups.
        for lane in 0..LANES {
            for row in (0..sums.len()).filter(|&row| sums[row][lane].is_nan()) {
                let (point, mut count) = (&points[row * columns..][..columns], 0);
                for (column, value) in point.iter().enumerate() {
                    missing[count] = column;
                    count += usize::from(value.0[lane].is_nan());
                }
                if (1..columns).contains(&count) {
                    all.resize(all.len().max(count), GapClass::default());
                    all[count - 1].push(Place { row, lane }, &missing[..count], point);
                }
            }
        }
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[inline(always)]
fn has_nan<S: Simd>(simd: S, points: &[Vector]) -> bool {
    let mut sum = f64x8::splat(simd, 0.0);
    for vector in points {
        sum += vector.load(simd);
    }
    sum.is_nan().any_true()
}

impl GapClass {
    fn push(&mut self, place: Place, missing: &[usize], point: &[Vector]) {
        let (group, lane) = (self.places.len() / LANES, self.places.len() % LANES);
        self.places.push(place);
        if lane == 0 {
            self.missing.extend(missing.iter().map(|&column| [column; LANES]));
            self.points.extend(point.iter().map(|value| Vector::all(value.0[place.lane])));
            return;
        }
        for (to, &column) in self.missing[group * missing.len()..].iter_mut().zip(missing) {
            to[lane] = column;
        }
        for (to, value) in self.points[group * point.len()..].iter_mut().zip(point) {
            to.0[lane] = value.0[place.lane];
        }
    }
}

/// What to compute about the missing columns, besides their means.
pub enum Request<'a> {
    /// ln √det(2πC) of each step.
    Volumes(&'a mut Vec<(Place, f64)>),
    /// Σ weight × C, added to the lower triangle of `sum`. The rows of `weights` are `stride`
    /// apart.
    Covariances { weights: &'a [Vector], stride: usize, sum: &'a mut Matrix },
}

/// The inverse of one normal's covariances, as Λ and as the W for which Λ = WᵀW.
pub struct Precision {
    /// W, which is lower triangular.
    whiten: Matrix,
    matrix: DMatrix<f64>,
}

impl Precision {
    pub fn new(covariances: DMatrix<f64>) -> Self {
        let (size, whiten) = (covariances.nrows(), whitening(covariances));
        let matrix = whiten.tr_mul(&whiten);
        Self { matrix, whiten: Matrix::from_fn(size, size, |row, column| whiten[(row, column)]) }
    }

    /// An entry of Λ.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.matrix[(row, column)]
    }

    /// Sets the missing cells of `points` to their expected values.
    pub fn complete(
        &self,
        level: Level,
        mean: &[f64],
        gaps: &Gaps,
        points: &mut [Vector],
        mut request: Request,
    ) {
        let columns = mean.len();
        dispatch!(level, simd => {
            let mut conditional = Conditional::new(simd, columns);
            let zero = f64x8::splat(simd, 0.0);
            let (mut offsets, mut scores) = (vec![zero; columns], vec![zero; columns]);
            for (count, class) in (1..).zip(&gaps.0) {
                let groups = class.places.chunks(LANES).zip(class.missing.chunks_exact(count));
                for ((places, missing), values) in groups.zip(class.points.chunks_exact(columns)) {
                    conditional.condition(&self.whiten, missing);
                    for (column, row) in self.whiten.rows().enumerate() {
                        let value = values[column].load(simd);
                        offsets[column] = where_present(value, value - mean[column]);
                        scores[column] = zero;
                        for (offset, &weight) in offsets.iter().zip(&row[..=column]) {
                            scores[column] = offset.mul_add(weight, scores[column]);
                        }
                    }
                    for (shifts, missing) in conditional.shifts(&scores).iter().zip(missing) {
                        for ((place, &column), shift) in places.iter().zip(missing).zip(shifts.as_slice()) {
                            points[place.row * columns + column].0[place.lane] = mean[column] + shift;
                        }
                    }
                    conditional.write_request(places, &mut request);
                }
            }
        });
    }
}

/// The distribution of the missing columns given the others, in each lane.
///
/// Gram-Schmidt orthogonalisation of the missing columns of W loses half as many digits as
/// inverting Λₘₘ would. Applied to the identity, the same steps give an F with C = Σₖ varianceₖ Fₖ
/// Fₖᵀ.
struct Conditional<'a, S: Simd> {
    zero: f64x8<S>,
    columns: usize,
    missing: &'a [[usize; LANES]],
    /// For each missing column, its orthogonal column and then Fₖ.
    work: Vec<f64x8<S>>,
    variances: Vec<f64x8<S>>,
    shifts: Vec<f64x8<S>>,
}

impl<'a, S: Simd> Conditional<'a, S> {
    #[inline(always)]
    fn new(simd: S, columns: usize) -> Self {
        let (zero, [work, variances, shifts]) = (f64x8::splat(simd, 0.0), Default::default());
        Self { zero, columns, missing: &[], work, variances, shifts }
    }

    /// Computes the conditional covariance for these `missing` columns, unless they are unchanged.
    #[inline(always)]
    fn condition(&mut self, whiten: &Matrix, missing: &'a [[usize; LANES]]) {
        if std::mem::replace(&mut self.missing, missing) == missing {
            return;
        }
        let (size, width) = (self.columns, self.columns + missing.len());
        self.work.resize(missing.len() * width, self.zero);
        for (k, (own, at)) in self.work.chunks_exact_mut(width).zip(missing).enumerate() {
            for (cell, row) in own.iter_mut().zip(whiten.rows()) {
                *cell = f64x8::from_fn(
                    self.zero.simd,
                    #[inline(always)]
                    |lane| row[at[lane]],
                );
            }
            own[size..].fill(self.zero);
            own[size + k] += 1.0;
        }
        self.variances.clear();
        for k in 0..missing.len() {
            let (own, later) = self.work[k * width..].split_at_mut(width);
            let variance = (self.zero + 1.0) / dot(self.zero, &own[..size], own);
            self.variances.push(variance);
            for other in later.chunks_exact_mut(width) {
                let slope = -variance * dot(self.zero, &own[..size], other);
                for (other, own) in other.iter_mut().zip(&own[..=size + k]) {
                    *other = own.mul_add(slope, *other);
                }
            }
        }
    }

    /// How far the expected value of each missing column is from its mean, given the `scores` W d.
    #[inline(always)]
    fn shifts(&mut self, scores: &[f64x8<S>]) -> &[f64x8<S>] {
        let width = self.columns + self.missing.len();
        self.shifts.clear();
        self.shifts.resize(self.missing.len(), self.zero);
        for (own, &variance) in self.work.chunks_exact(width).zip(&self.variances) {
            let slope = -variance * dot(self.zero, scores, own);
            for (shift, factor) in self.shifts.iter_mut().zip(&own[self.columns..]) {
                *shift = factor.mul_add(slope, *shift);
            }
        }
        &self.shifts
    }

    #[inline(always)]
    fn write_request(&self, places: &[Place], request: &mut Request) {
        match request {
            Request::Volumes(volumes) => {
                let mut volume = self.zero;
                for &variance in &self.variances {
                    volume += special::ln(variance * TAU) * 0.5;
                }
                volumes.extend(places.iter().copied().zip(volume.as_slice().iter().copied()));
            }
            Request::Covariances { weights, stride, sum } => {
                let mut weight = Vector::default();
                for (to, place) in weight.0.iter_mut().zip(places) {
                    *to = weights[place.row * *stride].0[place.lane];
                }
                self.add_covariances(weight.load(self.zero.simd), sum);
            }
        }
    }

    #[inline(always)]
    fn add_covariances(&self, weight: f64x8<S>, sum: &mut Matrix) {
        let (size, width) = (self.columns, self.columns + self.missing.len());
        for (i, rows) in self.missing.iter().enumerate() {
            for (j, columns) in self.missing[..=i].iter().enumerate() {
                let mut covariance = self.zero;
                for (k, &variance) in self.variances.iter().enumerate().skip(i) {
                    let factor = &self.work[k * width + size..];
                    covariance = (variance * factor[i]).mul_add(factor[j], covariance);
                }
                for (lane, amount) in (covariance * weight).as_slice().iter().enumerate() {
                    sum.flat_mut()[rows[lane] * size + columns[lane]] += amount;
                }
            }
        }
    }
}

/// The dot product in each lane, over the length of `left`.
#[inline(always)]
fn dot<S: Simd>(zero: f64x8<S>, left: &[f64x8<S>], right: &[f64x8<S>]) -> f64x8<S> {
    let mut sum = zero;
    for (left, &right) in left.iter().zip(right) {
        sum = left.mul_add(right, sum);
    }
    sum
}
