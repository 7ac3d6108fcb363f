//! The least variance that the data can show: δ²/12, the variance of rounding to a step of δ.

use foldhash::HashSet;
use rayon::prelude::*;

use crate::model::{Model, Sequence, Values};

/// With this many distinct values in a column, the step is too fine for the rest to matter.
const PLENTY: usize = 1 << 15;

/// The floor of each column, if `model` has variances.
pub(in crate::engine) fn min_variances(model: &Model, data: &[Sequence]) -> Vec<f64> {
    let columns = model.normals().map_or(0, |normals| normals.columns);
    (0..columns).into_par_iter().map(|at| resolution(&distinct(data, at)).powi(2) / 12.0).collect()
}

/// One column of all the data, with NaN where it is missing.
pub(in crate::engine) fn column(
    data: &[Sequence],
    column: usize,
) -> impl Iterator<Item = f64> + Clone {
    every(1, data, column)
}

fn every(stride: usize, data: &[Sequence], column: usize) -> impl Iterator<Item = f64> + Clone {
    data.iter().flat_map(move |sequence| {
        let (numbers, width) = match &sequence.values {
            Values::Numbers(rows) if column < rows.width() => (rows.flat(), rows.width()),
            _ => (&[][..], 1),
        };
        numbers.iter().skip(column).step_by(stride * width).copied()
    })
}

/// The distinct values of a column in rising order, or plenty of them.
fn distinct(data: &[Sequence], at: usize) -> Vec<f64> {
    // A thin pass comes first, so that the values that are enough come from all over the data.
    let stride = data.iter().map(Sequence::len).sum::<usize>() / PLENTY;
    let thin = (stride > 1).then(|| every(stride, data, at)).into_iter().flatten();
    let mut seen = HashSet::default();
    for value in thin.chain(column(data, at)).filter(|value| !value.is_nan()) {
        // Adding zero turns −0 into 0.
        if seen.insert((value + 0.0).to_bits()) && seen.len() == 2 * PLENTY {
            break;
        }
    }
    let mut values: Vec<f64> = seen.into_iter().map(f64::from_bits).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The smallest gap between rising `values` that is more than rounding noise.
fn resolution(values: &[f64]) -> f64 {
    let gaps =
        || values.windows(2).map(|pair| (pair[1] - pair[0], pair[0].abs().max(pair[1].abs())));
    // Differences of large numbers carry the noise of those numbers. It shows as gaps far below
    // the common ones; a few wide gaps are only clusters that lie far apart.
    let mut widths: Vec<f64> = gaps().map(|(gap, _)| gap).collect();
    let common = match widths.len().checked_sub(8) {
        Some(rank) => *widths.select_nth_unstable_by(rank, f64::total_cmp).1,
        None => 0.0,
    };
    let widest = widths.into_iter().fold(0.0, f64::max);
    let is_noise = |gap: f64, size: f64| {
        let whole = gap.fract() == 0.0 && gap > 4.0 * f64::EPSILON * size;
        let lost = gap < 1e-11 * size || (gap < 1e-7 * size && gap < 1e-6 * common);
        !whole && (lost || gap < 4.0 * f64::EPSILON * widest)
    };
    let real = gaps().filter(|&(gap, size)| !is_noise(gap, size)).map(|(gap, _)| gap);
    // A constant has no step, so it is taken to be known to twelve digits.
    let size = values.last().map_or(0.0, |value| value.abs());
    real.reduce(f64::min).unwrap_or(1e-12 * if size > 0.0 { size } else { 1.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(values: impl IntoIterator<Item = f64>) -> f64 {
        resolution(&distinct(&[Sequence::of_numbers(1, values.into_iter().collect())], 0))
    }

    #[test]
    fn finds_the_step_beneath_rounding_noise() {
        assert!((step([0.3, 0.1 + 0.2, 0.5, f64::NAN]) - 0.2).abs() < 1e-12);
        assert!((step([0.0, 0.1 + 0.2 - 0.3, 0.5]) - 0.5).abs() < 1e-12);
        let price = |day: u32| f64::from(9_000_000 + day * day % 37) / 100.0;
        assert!((step((0..500).map(|day| price(day + 1) - price(day))) - 0.01).abs() < 1e-9);
    }

    #[test]
    fn keeps_the_step_of_clusters_that_lie_far_apart() {
        assert_eq!(step([1e13, 1e13 + 1.0, 2e13, 2e13 + 2.0]), 1.0);
        assert_eq!(step([0.25, 0.5, 1e9, 1e9 + 0.5]), 0.25);
    }

    #[test]
    fn finds_one_odd_value_among_many() {
        assert_eq!(step((0..200_000).map(|at| if at == 77_777 { 5.5 } else { 5.0 })), 0.5);
    }
}
