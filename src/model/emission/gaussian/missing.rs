//! Steps at which only some of the correlated columns were seen.
//!
//! With Λ = Σ⁻¹, the missing columns m are normal given the others, with covariance C = (Λₘₘ)⁻¹ and
//! mean μₘ − C (Λ d)ₘ, where d is x − μ with zeros in m. The density of the known columns is the full
//! density at that mean, times √det(2πC). So a step with few missing cells costs little more than a
//! whole one, and the vectorised loops run on the completed points.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use nalgebra::DMatrix;

use super::whitening;
use crate::math::lanes::{LANES, Vector};

/// The steps of a strip that lack the same columns.
pub struct Pattern {
    pub missing: Vec<usize>,
    /// The row and the lane of each.
    pub steps: Vec<(usize, usize)>,
}

/// The steps in `points` that lack some of the `columns`, but not all.
pub fn patterns(points: &[Vector], columns: usize) -> Vec<Pattern> {
    let (mut found, mut missing) = (BTreeMap::<Vec<usize>, Vec<_>>::new(), Vec::new());
    for (row, point) in points.chunks_exact(columns).enumerate() {
        let sums = crate::math::lanes::sum_lanes(point);
        for lane in (0..LANES).filter(|&lane| sums[lane].is_nan()) {
            missing.clear();
            missing.extend((0..columns).filter(|&column| point[column].0[lane].is_nan()));
            match found.get_mut(&missing) {
                Some(steps) => steps.push((row, lane)),
                None if missing.len() == columns => {}
                None => drop(found.insert(missing.clone(), vec![(row, lane)])),
            }
        }
    }
    found.into_iter().map(|(missing, steps)| Pattern { missing, steps }).collect()
}

/// The inverse of one normal's covariances, as Λ and as the W for which Λ = WᵀW.
pub struct Precision {
    whiten: DMatrix<f64>,
    matrix: DMatrix<f64>,
}

/// The distribution of the missing columns given the others, apart from its mean.
#[derive(Default)]
pub struct Conditional {
    /// C, row after row.
    pub covariances: Vec<f64>,
    /// ln √det(2πC).
    pub ln_volume: f64,
    work: Vec<f64>,
}

impl Precision {
    pub fn new(covariances: DMatrix<f64>) -> Self {
        let whiten = whitening(covariances);
        Self { matrix: whiten.tr_mul(&whiten), whiten }
    }

    /// An entry of Λ.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.matrix[(row, column)]
    }

    /// Sets the missing cells of `points` to their expected values, and calls `each` with every
    /// pattern and the rest of its distribution.
    #[inline(always)]
    pub fn complete(
        &self,
        mean: &[f64],
        patterns: &[Pattern],
        points: &mut [Vector],
        mut each: impl FnMut(&Pattern, &Conditional),
    ) {
        let (columns, mut conditional) = (mean.len(), Conditional::default());
        let (mut offsets, mut pulls) = (vec![0.0; columns], Vec::new());
        for pattern @ Pattern { missing, steps } in patterns {
            self.condition(missing, &mut conditional);
            for &(row, lane) in steps {
                let point = &mut points[row * columns..][..columns];
                for ((offset, value), mean) in offsets.iter_mut().zip(&*point).zip(mean) {
                    *offset = value.0[lane] - mean;
                }
                missing.iter().for_each(|&column| offsets[column] = 0.0);
                pulls.clear();
                pulls.extend(missing.iter().map(|&at| dot(column(&self.matrix, at), &offsets)));
                for (&at, covariances) in
                    missing.iter().zip(conditional.covariances.chunks(missing.len().max(1)))
                {
                    point[at].0[lane] = mean[at] - dot(covariances, &pulls);
                }
            }
            each(pattern, &conditional);
        }
    }

    /// Orthogonalises the missing columns of W by Gram and Schmidt's method, which keeps twice the
    /// digits that inverting Λₘₘ would. The same steps on the identity give an F with C = F Fᵀ.
    #[inline(always)]
    fn condition(&self, missing: &[usize], out: &mut Conditional) {
        let (size, count) = (self.whiten.nrows(), missing.len());
        out.work.clear();
        for (k, &at) in missing.iter().enumerate() {
            out.work.extend_from_slice(column(&self.whiten, at));
            out.work.extend((0..count).map(|other| f64::from(other == k)));
        }
        out.covariances.clear();
        out.covariances.resize(count * count, 0.0);
        out.ln_volume = 0.0;
        for k in 0..count {
            let (own, later) = out.work[k * (size + count)..].split_at_mut(size + count);
            let variance = dot(&own[..size], &own[..size]).recip();
            out.ln_volume += 0.5 * (TAU * variance).ln();
            for other in later.chunks_exact_mut(size + count) {
                let slope = variance * dot(&own[..size], &other[..size]);
                other.iter_mut().zip(&*own).for_each(|(other, own)| *other -= slope * own);
            }
            for (row, factor) in out.covariances.chunks_exact_mut(count).zip(&own[size..]) {
                row.iter_mut()
                    .zip(&own[size..])
                    .for_each(|(sum, own)| *sum += variance * factor * own);
            }
        }
    }
}

impl Conditional {
    /// Each pair of missing columns, the later one first, with Σ weight × their covariance over the
    /// pattern's steps. `weight` takes a row.
    pub fn weighted<'a>(
        &self,
        Pattern { missing, steps }: &Pattern,
        weight: impl Fn(usize) -> &'a Vector,
    ) -> impl Iterator<Item = (usize, usize, f64)> {
        let total: f64 = steps.iter().map(|&(row, lane)| weight(row).0[lane]).sum();
        let pairs = (0..missing.len()).flat_map(|i| (0..=i).map(move |j| (i, j)));
        pairs.map(move |(i, j)| {
            (missing[i], missing[j], total * self.covariances[i * missing.len() + j])
        })
    }
}

#[inline(always)]
fn column(matrix: &DMatrix<f64>, at: usize) -> &[f64] {
    &matrix.as_slice()[at * matrix.nrows()..][..matrix.nrows()]
}

#[inline(always)]
fn dot(left: &[f64], right: &[f64]) -> f64 {
    // Four sums, which the compiler keeps in one register.
    let ((lefts, left_rest), (rights, right_rest)) =
        (left.as_chunks::<4>(), right.as_chunks::<4>());
    let add = |sums: [f64; 4], (a, b): (&[f64; 4], &[f64; 4])| {
        std::array::from_fn(|k| sums[k] + a[k] * b[k])
    };
    let [a, b, c, d] = lefts.iter().zip(rights).fold([0.0; 4], add);
    left_rest.iter().zip(right_rest).fold((a + c) + (b + d), |sum, (a, b)| sum + a * b)
}
