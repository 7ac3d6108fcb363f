//! A representative sample of long data, for the search to run on.

use std::borrow::Cow;

use super::scale::ColumnScale;
use crate::engine::data::total_steps;
use crate::model::{Sequence, Values};

/// The number of evenly spaced windows.
const EVEN_WINDOWS: usize = 26;
/// The number of windows taken from each end of the ranking by unusualness. Without them a rare
/// regime would seldom be in the sample.
const UNUSUAL_WINDOWS: usize = 3;

/// About `size` steps, in windows from all over the data; or all of it, if it is not much longer.
pub(super) fn sample<'a>(
    data: &'a [Sequence],
    scales: &[ColumnScale],
    size: usize,
) -> Cow<'a, [Sequence]> {
    let steps = total_steps(data);
    if steps <= 2 * size {
        return Cow::Borrowed(data);
    }
    let length = size / (EVEN_WINDOWS + 2 * UNUSUAL_WINDOWS);
    let unusualness = unusualness(data, scales, length);
    let mut ranked: Vec<usize> = (0..unusualness.len()).collect();
    ranked.sort_by(|&one, &other| unusualness[one].total_cmp(&unusualness[other]));
    let unusual = ranked
        .iter()
        .take(UNUSUAL_WINDOWS)
        .chain(ranked.iter().rev().take(UNUSUAL_WINDOWS))
        .copied();
    let mut taken = vec![false; unusualness.len()];
    (0..EVEN_WINDOWS)
        .map(|at| at * ranked.len() / EVEN_WINDOWS)
        .chain(unusual)
        .for_each(|window| taken[window] = true);

    let (mut pieces, mut offset) = (Vec::new(), 0);
    for sequence in data {
        let end = offset + sequence.len();
        for window in (offset / length..end.div_ceil(length)).filter(|&window| taken[window]) {
            let (from, to) = ((window * length).max(offset), ((window + 1) * length).min(end));
            pieces.push(sequence.slice(from - offset..to - offset));
        }
        offset = end;
    }
    Cow::Owned(pieces)
}

/// A score for each window of `length` steps: the sum of its absolute z-scores, or of its symbols'
/// indices. Only every seventh step counts, but any outlying value adds `length`.
fn unusualness(data: &[Sequence], scales: &[ColumnScale], length: usize) -> Vec<f32> {
    let steps = total_steps(data);
    let (mut unusualness, mut offset) = (vec![0.0; steps.div_ceil(length)], 0);
    for sequence in data {
        for step in (0..sequence.len()).step_by(7) {
            unusualness[(offset + step) / length] += match &sequence.values {
                Values::Symbols(codes) => codes.get(step).unwrap_or(0) as f32,
                Values::Numbers(rows) => {
                    let scores = rows.row(step).iter().zip(scales).map(|(&x, it)| it.score(x));
                    scores.map(f64::abs).sum::<f64>() as f32
                }
            };
        }
        if let Values::Numbers(rows) = &sequence.values {
            let values = rows.flat().iter().zip(scales.iter().cycle()).enumerate();
            for (at, _) in values.filter(|(_, (value, scale))| scale.is_outlying(**value)) {
                unusualness[(offset + at / rows.width()) / length] += length as f32;
            }
        }
        offset += sequence.len();
    }
    unusualness
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::data::column_values;

    #[test]
    fn a_rare_regime_is_in_the_sample() {
        let value = |step| f64::from(step % 3 + if (7100..7130).contains(&step) { 50 } else { 0 });
        let data = [Sequence::of_numbers(1, (0..20_000).map(value).collect())];
        let few = sample(&data, &[ColumnScale::of(column_values(&data, 0), 20_000).unwrap()], 1000);
        assert!(
            column_values(&few, 0).count() <= 1000
                && column_values(&few, 0).any(|value| value > 40.0)
        );
    }
}
