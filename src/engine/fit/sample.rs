//! A representative sample of long data, for the search to run on.

use std::borrow::Cow;

use super::scale::Scale;
use crate::model::{Sequence, Values};

/// The windows that are evenly spaced.
const EVEN: usize = 26;
/// The windows that are taken for being the most unusual, in each of two directions. Without them
/// a rare regime would seldom be in the sample.
const ODD: usize = 3;

/// About `size` steps, in windows from all over the data; or all of it, if it is not much longer.
pub(super) fn sample<'a>(
    data: &'a [Sequence],
    scales: &[Scale],
    size: usize,
) -> Cow<'a, [Sequence]> {
    let steps: usize = data.iter().map(Sequence::len).sum();
    if steps <= 2 * size {
        return Cow::Borrowed(data);
    }
    let length = size / (EVEN + 2 * ODD);
    let unusualness = unusualness(data, scales, length);
    let mut ranked: Vec<usize> = (0..unusualness.len()).collect();
    ranked.sort_by(|&one, &other| unusualness[one].total_cmp(&unusualness[other]));
    let odd = ranked.iter().take(ODD).chain(ranked.iter().rev().take(ODD)).copied();
    let mut taken = vec![false; unusualness.len()];
    (0..EVEN).map(|at| at * ranked.len() / EVEN).chain(odd).for_each(|window| taken[window] = true);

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

/// A number for each window of all the steps: how far it lies from the mean, or how late in the
/// list its symbols are. Every seventh step is enough, except to find a wild value.
fn unusualness(data: &[Sequence], scales: &[Scale], length: usize) -> Vec<f32> {
    let steps: usize = data.iter().map(Sequence::len).sum();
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
            for (at, _) in values.filter(|(_, (value, scale))| scale.is_wild(**value)) {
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
    use crate::engine::train::column;

    #[test]
    fn a_rare_regime_is_in_the_sample() {
        let value = |step| f64::from(step % 3 + if (7100..7130).contains(&step) { 50 } else { 0 });
        let data = [Sequence::of_numbers(1, (0..20_000).map(value).collect())];
        let few = sample(&data, &[Scale::of(column(&data, 0), 20_000).unwrap()], 1000);
        assert!(column(&few, 0).count() <= 1000 && column(&few, 0).any(|value| value > 40.0));
    }
}
