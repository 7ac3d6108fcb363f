//! The range that a column's values keep to, against the probability that the model puts outside it.

use super::evidence::{Count, about};
use crate::math::significant;
use crate::model::{Marginal, Sequence, Values};

/// A model must put this share of its probability past a bound for that to matter.
const LEAST_SHARE: f64 = 0.005;

/// What the values of one column look like, whatever the model.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub count: usize,
    pub lowest: f64,
    pub highest: f64,
    pub zeros: usize,
    pub are_whole: bool,
}

impl Range {
    /// One for each of the data's `columns`.
    pub fn of(data: &[Sequence], columns: usize) -> Vec<Self> {
        let empty = Self {
            count: 0,
            lowest: f64::INFINITY,
            highest: f64::NEG_INFINITY,
            zeros: 0,
            are_whole: true,
        };
        let mut ranges = vec![empty; columns];
        for sequence in data.iter().filter(|_| columns > 0) {
            let Values::Numbers(rows) = &sequence.values else { continue };
            for row in rows.rows() {
                for (range, &value) in ranges.iter_mut().zip(row).filter(|(_, it)| !it.is_nan()) {
                    range.count += 1;
                    (range.lowest, range.highest) =
                        (range.lowest.min(value), range.highest.max(value));
                    range.zeros += usize::from(value == 0.0);
                    range.are_whole &= value == value as i64 as f64;
                }
            }
        }
        ranges
    }

    /// The probability of a value that is negative, under the lowest, over the highest, and zero.
    pub fn events(&self, marginal: &dyn Marginal) -> [f64; 4] {
        if marginal.is_circular() {
            return [0.0; 4];
        }
        let under = |value: f64| marginal.below(value.next_down());
        [under(0.0), under(self.lowest), marginal.above(self.highest), marginal.mass(0.0)]
    }
}

/// How many of each of [`Range::events`] the one-step forecasts expect.
pub struct Bounds([f64; 4]);

impl Bounds {
    pub fn new(expected: &[f64]) -> Self {
        Self(expected.try_into().unwrap_or_default())
    }

    /// The evidence in seeing none of so many `expected` values, if it is a doubt.
    fn none_seen(expected: f64, range: &Range, tests: usize) -> Option<f64> {
        let count = Count { observed: 0.0, expected };
        (expected > LEAST_SHARE * range.count as f64 && count.is_off(1.0, tests))
            .then(|| count.evidence())
    }

    /// What follows "The values" in a sentence, with its evidence, if they are bounded by 0.
    pub fn never_negative(&self, range: &Range, tests: usize) -> Option<(String, f64)> {
        let evidence = Self::none_seen(self.0[0], range, tests).filter(|_| range.lowest >= 0.0)?;
        Some((
            format!("are never negative, where the model expects {} to be", about(self.0[0])),
            evidence,
        ))
    }

    /// Likewise, if they stop short of the model's range at either end.
    pub fn bounded(&self, range: &Range, tests: usize) -> Option<(String, f64)> {
        let [_, under, over, _] = self.0;
        let (side, limit, expected) = if under > over {
            ("below", range.lowest, under)
        } else {
            ("above", range.highest, over)
        };
        let evidence = Self::none_seen(expected, range, tests)?;
        let (limit, expected) = (significant(limit, 6), about(expected));
        Some((
            format!("look bounded: none is {side} {limit}, where the model expects {expected}"),
            evidence,
        ))
    }

    /// Likewise, if they are 0 too often, where 0 has a probability.
    pub fn excess_zeros(&self, range: &Range, tests: usize) -> Option<(String, f64)> {
        let count = Count { observed: range.zeros as f64, expected: self.0[3] };
        let matters = count.observed - count.expected > LEAST_SHARE * range.count as f64;
        (matters && count.expected > 0.0 && count.is_off(1.1, tests)).then(|| {
            let (seen, due) = (range.zeros, about(count.expected));
            (
                format!("are zero-inflated: {seen} are 0, where the model expects {due}"),
                count.evidence(),
            )
        })
    }
}
