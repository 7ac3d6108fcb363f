//! The minimum variance of a column: δ²/12, the variance of rounding to its resolution δ.

use foldhash::HashSet;

use crate::engine::data::{column_values, thinned_column, total_steps};
use crate::math::parallel;
use crate::model::{Model, Sequence};

/// The resolution is found from at most twice this many distinct values. With more, it is too fine
/// to matter.
const MANY_VALUES: usize = 1 << 12;

/// The minimum variance of each column, which is 0 unless the column has a density.
pub(in crate::engine) fn min_variances(model: &Model, data: &[Sequence]) -> Vec<f64> {
    let columns = model.emissions.columns().unwrap_or(0);
    let is_density = |at| model.emissions.marginal(0, at).is_some_and(|it| !it.is_count());
    let densities: Vec<bool> = (0..columns).map(is_density).collect();
    let least = |at| resolution(&distinct(data, at)).powi(2) / 12.0;
    parallel::map(0..columns, |at| if densities[at] { least(at) } else { 0.0 })
}

/// The distinct values of a column in rising order, or the first 2 × [`MANY_VALUES`] that are
/// found.
fn distinct(data: &[Sequence], at: usize) -> Vec<f64> {
    // A thinned pass comes first, so that the values kept come from all over the data.
    let stride = total_steps(data) / MANY_VALUES;
    let thin = (stride > 1).then(|| thinned_column(data, at, stride)).into_iter().flatten();
    let mut seen = HashSet::default();
    for value in thin.chain(column_values(data, at)).filter(|value| !value.is_nan()) {
        // Adding zero turns −0 into 0.
        if seen.insert((value + 0.0).to_bits()) && seen.len() == 2 * MANY_VALUES {
            break;
        }
    }
    let mut values: Vec<f64> = seen.into_iter().map(f64::from_bits).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The smallest gap between sorted, distinct `values`, apart from gaps that are floating-point
/// noise. Noise is judged from nearby values and from quantiles, so a huge outlier cannot make real
/// gaps look like noise.
fn resolution(values: &[f64]) -> f64 {
    /// Rounding noise splits one value into at most this many. A larger group is a real cluster.
    const MOST_NOISY_COPIES: usize = 8;
    let size = |a: f64, b: f64| a.abs().max(b.abs());
    // The widest few gaps may lead to outliers, or lie between clusters.
    let mut gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let common = match gaps.len().checked_sub(MOST_NOISY_COPIES) {
        Some(rank) => *gaps.select_nth_unstable_by(rank, f64::total_cmp).1,
        None => 0.0,
    };
    let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
    let typical = match sizes.len() {
        0 => 0.0,
        len => *sizes.select_nth_unstable_by((2 * len / 3).min(len.max(2) - 2), f64::total_cmp).1,
    };
    // A difference carries the noise of the larger numbers that it was taken from.
    let is_tiny = |&a: &f64, &b: &f64| {
        let (gap, size) = (b - a, size(a, b));
        let inherited = gap < 1e-7 * size && gap < 1e-6 * common;
        gap.fract() != 0.0 && (inherited || size < 8.0 * f64::EPSILON * typical)
    };
    let merged: Vec<f64> = values
        .chunk_by(is_tiny)
        .flat_map(
            |cluster| if cluster.len() <= MOST_NOISY_COPIES { &cluster[..1] } else { cluster },
        )
        .copied()
        .collect();
    let gaps = merged.windows(2).map(|pair| (pair[1] - pair[0], size(pair[0], pair[1])));
    let real = gaps.filter(|&(gap, size)| gap > 4.0 * f64::EPSILON * size).map(|(gap, _)| gap);
    // A constant has no resolution, so it is taken to be known to twelve digits.
    real.reduce(f64::min).unwrap_or(1e-12 * if typical > 0.0 { typical } else { 1.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(values: impl IntoIterator<Item = f64>) -> f64 {
        resolution(&distinct(&[Sequence::of_numbers(1, values.into_iter().collect())], 0))
    }

    #[test]
    fn finds_the_resolution_despite_rounding_noise() {
        assert!((step([0.3, 0.1 + 0.2, 0.5, f64::NAN]) - 0.2).abs() < 1e-12);
        assert!((step([0.0, 0.1 + 0.2 - 0.3, 0.5, 1.0]) - 0.5).abs() < 1e-12);
        let price = |day: u32| f64::from(9_000_000 + day * day % 37) / 100.0;
        assert!((step((0..500).map(|day| price(day + 1) - price(day))) - 0.01).abs() < 1e-9);
    }

    #[test]
    fn keeps_the_resolution_of_clusters_that_lie_far_apart() {
        assert_eq!(step([1e13, 1e13 + 1.0, 2e13, 2e13 + 2.0]), 1.0);
        assert_eq!(step([0.25, 0.5, 1e9, 1e9 + 0.5]), 0.25);
    }

    #[test]
    fn neither_an_offset_nor_a_fill_value_changes_the_resolution() {
        let noise = (0..200).map(|at| f64::from(at % 2) + f64::from(at * at % 97) * 1e-4);
        assert!((step(noise.clone().map(|value| value + 1e9)) - 1e-4).abs() < 1e-6);
        assert_eq!(step(noise.clone().chain([1e20, -9.9e36])), step(noise));
        assert_eq!(step([0.5, 0.75, 1e20]), 0.25);
    }

    #[test]
    fn finds_one_odd_value_among_many() {
        assert_eq!(step((0..200_000).map(|at| if at == 77_777 { 5.5 } else { 5.0 })), 0.5);
    }
}
