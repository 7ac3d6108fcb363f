//! The centre and spread of a column, which a few outlying values do not change.

use nalgebra::{Cholesky, DMatrix, DVector};

use super::TrainingData;
use crate::engine::data::{Moments, column_values, total_steps};
use crate::model::ModelError;

/// Quantiles are taken from about this many values.
const QUANTILE_SAMPLE: usize = 4096;

/// The moments of a column's ordinary values.
#[derive(Clone, Copy, Debug)]
pub(super) struct ColumnScale {
    pub moments: Moments,
    /// Values outside these bounds are outlying.
    bounds: (f64, f64),
}

impl ColumnScale {
    /// The scale of each column of numbers. It fails if one has no values.
    pub fn of_columns(input: &TrainingData) -> Result<Vec<Self>, ModelError> {
        let steps = total_steps(input.sequences);
        let scale = |at| {
            let empty = || format!("{} has no values: leave it out", input.column_name(at));
            Self::of(column_values(input.sequences, at), steps)
                .ok_or_else(|| ModelError::general(empty()))
        };
        (0..if input.symbols().is_some() { 0 } else { input.width() }).map(scale).collect()
    }

    /// The scale of a column of `len` values, unless all are missing.
    pub fn of(values: impl Iterator<Item = f64> + Clone, len: usize) -> Option<Self> {
        let thinned = values.clone().step_by(len.div_ceil(QUANTILE_SAMPLE) | 1);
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

    pub fn is_outlying(&self, value: f64) -> bool {
        value < self.bounds.0 || value > self.bounds.1
    }

    /// `value` in standard deviations from the mean. An outlying one counts as lying on its bound,
    /// and a missing one as the mean.
    pub fn score(&self, value: f64) -> f64 {
        self.moments.score(value.clamp(self.bounds.0, self.bounds.1))
    }
}

/// The first column that is a linear combination of a constant and the columns before it, judged by
/// the rows in which no value is missing or outlying.
pub(super) fn first_dependent(
    rows: impl Iterator<Item = impl AsRef<[f64]>>,
    scales: &[ColumnScale],
) -> Option<usize> {
    let (products, count) = cross_products(rows, scales);
    // Each pivot of Cholesky's factor is the part of a column that those before it do not explain.
    let factor = Cholesky::new_unchecked(products).unpack_dirty();
    let is_new = |at: usize| factor[(at + 1, at + 1)].powi(2) > 1e-10 * count as f64;
    (0..scales.len()).find(|&at| !is_new(at)).filter(|_| count > scales.len())
}

/// The lower triangle of XᵀX, and the number of rows in X. X has a row for each complete row of the
/// data: a 1, and then its z-scores.
fn cross_products(
    rows: impl Iterator<Item = impl AsRef<[f64]>>,
    scales: &[ColumnScale],
) -> (DMatrix<f64>, usize) {
    let size = scales.len() + 1;
    let (mut products, mut point) = (DMatrix::zeros(size, size), DVector::repeat(size, 1.0));
    let is_ordinary =
        |(value, scale): (&f64, &ColumnScale)| !value.is_nan() && !scale.is_outlying(*value);
    let mut count = 0;
    for row in rows.filter(|row| row.as_ref().iter().zip(scales).all(is_ordinary)) {
        for (at, (value, scale)) in row.as_ref().iter().zip(scales).enumerate() {
            point[at + 1] = scale.score(*value);
        }
        products.syger(1.0, &point, &point, 1.0);
        count += 1;
    }
    (products, count)
}
