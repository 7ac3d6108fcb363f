//! Checks the range of a column's values against the probability that the model puts outside it.

use super::evidence::{Count, Problem, about};
use crate::math::significant;
use crate::model::{Marginal, Sequence, Values};

/// A model must put this share of its probability past a bound for that to matter.
const LEAST_SHARE: f64 = 0.005;

/// The range and the counts of one column's values, which do not depend on the model.
#[derive(Clone, Copy, Debug)]
pub struct ValueRange {
    pub count: usize,
    pub lowest: f64,
    pub highest: f64,
    pub zeros: usize,
    pub are_whole: bool,
}

impl ValueRange {
    /// The range of each of the data's `columns`.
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

    /// The probabilities of four events: a value is negative, is under the lowest, is over the
    /// highest, or is zero.
    pub fn events(&self, marginal: &dyn Marginal) -> [f64; 4] {
        if marginal.is_circular() {
            return [0.0; 4];
        }
        let under = |value: f64| marginal.below(value.next_down());
        [under(0.0), under(self.lowest), marginal.above(self.highest), marginal.mass(0.0)]
    }
}

/// How many of each of [`ValueRange::events`] the one-step forecasts expect.
pub struct Bounds {
    negative: f64,
    below_lowest: f64,
    above_highest: f64,
    zeros: f64,
}

impl Bounds {
    pub fn new(expected: &[f64]) -> Self {
        let [negative, below_lowest, above_highest, zeros] =
            expected.try_into().unwrap_or_default();
        Self { negative, below_lowest, above_highest, zeros }
    }

    /// The evidence against the model when none of the `expected` values occurs, if it is enough
    /// for a doubt.
    fn none_seen(expected: f64, range: &ValueRange, tests: usize) -> Option<f64> {
        let count = Count { observed: 0.0, expected };
        (expected > LEAST_SHARE * range.count as f64 && count.differs(1.0, tests))
            .then(|| count.evidence())
    }

    /// The problem, if no value is negative although the model expects many to be.
    pub fn never_negative(&self, range: &ValueRange, tests: usize) -> Option<Problem> {
        let evidence =
            Self::none_seen(self.negative, range, tests).filter(|_| range.lowest >= 0.0)?;
        let description =
            format!("are never negative, where the model expects {} to be", about(self.negative));
        Some(Problem { evidence, description })
    }

    /// The problem, if the model expects many values beyond the lowest or the highest one.
    pub fn bounded(&self, range: &ValueRange, tests: usize) -> Option<Problem> {
        let (side, limit, expected) = if self.below_lowest > self.above_highest {
            ("below", range.lowest, self.below_lowest)
        } else {
            ("above", range.highest, self.above_highest)
        };
        let evidence = Self::none_seen(expected, range, tests)?;
        let (limit, expected) = (significant(limit, 6), about(expected));
        let description =
            format!("look bounded: none is {side} {limit}, where the model expects {expected}");
        Some(Problem { evidence, description })
    }

    /// The problem, if the model gives 0 a probability and the values are 0 more often than that.
    pub fn excess_zeros(&self, range: &ValueRange, tests: usize) -> Option<Problem> {
        let count = Count { observed: range.zeros as f64, expected: self.zeros };
        let matters = count.observed - count.expected > LEAST_SHARE * range.count as f64;
        (matters && count.expected > 0.0 && count.differs(1.1, tests)).then(|| {
            let (seen, expected) = (range.zeros, about(count.expected));
            let description =
                format!("are zero-inflated: {seen} are 0, where the model expects {expected}");
            Problem { evidence: count.evidence(), description }
        })
    }
}
