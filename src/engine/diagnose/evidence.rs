//! The common scale of all the tests. A result has x nats of evidence against the model if the
//! model would give one as extreme with a probability of at most about e⁻ˣ.

use crate::math::significant;

/// A bound on the probability that one family of tests raises a false doubt.
const FALSE_ALARM: f64 = 0.002;
/// With fewer steps, none are held out, and a check that finds no misfit is not reported as good.
pub const FEWEST_STEPS: usize = 50;
/// With fewer pairs of values, a correlation is too far from normally distributed to test.
pub const FEWEST_PAIRS: f64 = 30.0;

/// The evidence that the most extreme of a number of two-sided `tests` needs, by Bonferroni's rule.
pub fn threshold(tests: usize) -> f64 {
    (2.0 * tests.max(1) as f64 / FALSE_ALARM).ln()
}

/// The evidence in an estimate that is off by `gap`, and has the standard error `error`.
pub fn normal_evidence(gap: f64, error: f64) -> f64 {
    (gap / error).powi(2) / 2.0
}

/// A count of events, and the sum of their one-step forecast probabilities.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count {
    pub observed: f64,
    pub expected: f64,
}

impl Count {
    /// The exponent of Chernoff's bound, which holds for small counts and dependent events too.
    pub fn evidence(self) -> f64 {
        let Self { observed, expected } = self;
        let log_ratio = if observed > 0.0 { observed * (observed / expected).ln() } else { 0.0 };
        log_ratio - (observed - expected)
    }

    /// The observed and the expected count, as part of a sentence.
    pub fn describe(self) -> String {
        format!("{} times, where the model expects {}", self.observed, about(self.expected))
    }

    /// Whether one exceeds the other by over `factor`, and significantly for this number of
    /// `tests`.
    pub fn differs(self, factor: f64, tests: usize) -> bool {
        let Self { observed, expected } = self;
        observed.max(expected) > factor * observed.min(expected)
            && self.evidence() > threshold(tests)
    }
}

/// A failed test of one column, before its remedy is known.
pub struct Problem {
    pub evidence: f64,
    /// What follows "The values" in the sentence.
    pub description: String,
}

/// A failed test.
pub struct Doubt {
    pub evidence: f64,
    /// The problem, and then its remedy.
    pub sentence: String,
}

pub fn add_to(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// A number within a sentence: three digits, or the whole number if it has more.
pub fn about(value: f64) -> String {
    if (100.0..1e15).contains(&value.abs()) { format!("{value:.0}") } else { significant(value, 3) }
}
