//! The columns and the covariates of a data set, taken over all of its sequences.

use crate::model::{Sequence, Values};

pub fn total_steps(data: &[Sequence]) -> usize {
    data.iter().map(Sequence::len).sum()
}

/// One column of numbers at every step, with NaN where it is missing.
pub fn column_values(data: &[Sequence], column: usize) -> impl Iterator<Item = f64> + Clone {
    thinned_column(data, column, 1)
}

/// One column of numbers at every `stride`-th step of each sequence.
pub fn thinned_column(
    data: &[Sequence],
    column: usize,
    stride: usize,
) -> impl Iterator<Item = f64> + Clone {
    data.iter().flat_map(move |sequence| {
        let (numbers, width) = match &sequence.values {
            Values::Numbers(rows) if column < rows.width() => (rows.flat(), rows.width()),
            _ => (&[][..], 1),
        };
        numbers.iter().skip(column).step_by(stride * width).copied()
    })
}

/// The covariate `term` at every step, with NaN where it is missing or a sequence lacks it.
pub fn covariate_values<'a>(
    data: &'a [Sequence],
    term: &'a str,
) -> impl Iterator<Item = f64> + Clone {
    data.iter().flat_map(move |sequence| {
        let place = sequence.covariates.as_ref().and_then(|all| Some((all, all.position(term)?)));
        (0..sequence.len())
            .map(move |step| place.map_or(f64::NAN, |(all, at)| all.values[(step, at)]))
    })
}

/// The mean and variance of some numbers.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub mean: f64,
    pub variance: f64,
}

impl Moments {
    /// The moments of the numbers that are not NaN, or `None` if there are none.
    pub fn of(numbers: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let numbers = numbers.filter(|number| !number.is_nan());
        let (first, count) = (numbers.clone().next()?, numbers.clone().count() as f64);
        let mean = first + numbers.clone().map(|number| number - first).sum::<f64>() / count;
        let squares: f64 = numbers.map(|number| (number - mean).powi(2)).sum();
        Some(Self { mean, variance: squares / count })
    }

    /// The z-score of `value`, or 0 if it is missing or the variance is 0.
    pub fn score(&self, value: f64) -> f64 {
        Some((value - self.mean) / self.variance.sqrt()).filter(|it| it.is_finite()).unwrap_or(0.0)
    }
}
