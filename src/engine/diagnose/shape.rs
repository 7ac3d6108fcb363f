//! Tests of location, spread, skewness and each tail, on residuals that should be standard normal.

use super::evidence::{Count, about, add_to, normal_evidence, threshold};
use crate::engine::predictive::normal_cdf;

/// Moments are taken of residuals winsorised here, so that one outlier is not also called skewness.
const WINSOR: f64 = 3.5;
/// The tails that are counted: beyond each of these, away from 0.
const CUTS: [f64; 4] = [-3.0, -2.0, 2.0, 3.0];
/// The number of tests on one sample.
const TESTS: usize = 3 + CUTS.len();
/// With fewer values, skewness is too far from normally distributed to test.
const FEWEST_FOR_SKEW: f64 = 30.0;

/// How a sample departs from the standard normal.
#[derive(Clone, Copy, Debug)]
pub enum Departure {
    /// Its mean is this, and not 0.
    Shifted(f64),
    /// Its standard deviation is this, which is over 1.
    Wide(f64),
    /// Its standard deviation is this, which is under 1.
    Narrow(f64),
    /// Its skewness is this, and not 0.
    Skewed(f64),
    /// There are too many or too few values beyond `cut`.
    Tail { cut: f64, count: Count },
    /// There are too many or too few beyond both `cut` and −`cut`.
    Tails { cut: f64, count: Count },
}

impl Departure {
    /// What follows "The values" in a sentence. Only counts are said to be overdispersed.
    pub fn describe(self, are_counts: bool) -> String {
        let spread = |how: &str, sd| {
            format!("{how}: their residuals have a standard deviation of {}, not 1", about(sd))
        };
        let weight = |count: Count| if count.observed > count.expected { "heavy" } else { "light" };
        let beyond = |cut: f64, way: &str, count: Count| {
            let (seen, expected) = (count.observed, about(count.expected));
            format!(
                "{seen} are over {} standard deviations {way}, where the model expects {expected}",
                cut.abs()
            )
        };
        match self {
            Self::Shifted(mean) => {
                let way = if mean > 0.0 { "higher" } else { "lower" };
                format!(
                    "are {way} than the model expects, by {} standard deviations on average",
                    about(mean.abs())
                )
            }
            Self::Wide(sd) if are_counts => spread("are overdispersed", sd),
            Self::Narrow(sd) if are_counts => spread("are underdispersed", sd),
            Self::Wide(sd) => spread("vary more than the model allows (overdispersion)", sd),
            Self::Narrow(sd) => spread("vary less than the model expects", sd),
            Self::Skewed(skewness) => {
                let way = if skewness > 0.0 { "right" } else { "left" };
                format!(
                    "are skewed to the {way}: their residuals have a skewness of {}, not 0",
                    about(skewness)
                )
            }
            Self::Tail { cut, count } => {
                let (side, way) = if cut > 0.0 { ("upper", "high") } else { ("lower", "low") };
                format!("have a {} {side} tail: {}", weight(count), beyond(cut, way, count))
            }
            Self::Tails { cut, count } => {
                format!("have {} tails: {}", weight(count), beyond(cut, "out", count))
            }
        }
    }
}

/// The sums behind the tests.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// The count, and the sums of the winsorised residuals' first three powers.
    winsorised: [f64; 4],
    /// The sums of the residuals as they are, and of their squares. Sentences quote these.
    raw: [f64; 2],
    tails: [f64; CUTS.len()],
}

impl Shape {
    pub fn add(&mut self, residual: f64) {
        let z = residual.clamp(-WINSOR, WINSOR);
        add_to(&mut self.winsorised, &[1.0, z, z * z, z * z * z]);
        add_to(&mut self.raw, &[residual, residual * residual]);
        add_to(&mut self.tails, &CUTS.map(|cut| f64::from(u8::from(z * cut > cut * cut))));
    }

    pub fn merge(&mut self, other: &Self) {
        add_to(&mut self.winsorised, &other.winsorised);
        add_to(&mut self.raw, &other.raw);
        add_to(&mut self.tails, &other.tails);
    }

    /// The departure that best describes the sample, with its evidence, if any is both significant
    /// and large enough to matter. The threshold allows for this number of `samples`.
    pub fn departure(&self, samples: usize) -> Option<(Departure, f64)> {
        let tests = samples * TESTS;
        let is_significant = |&(_, evidence): &(Departure, f64)| evidence > threshold(tests);
        let by_evidence = |a: &(Departure, f64), b: &(Departure, f64)| a.1.total_cmp(&b.1);
        let [shift, spread, skew] = self.moments().map(|it| it.filter(is_significant));
        // A wrong mean or spread also fills or empties the tails, and skewness does so on one side.
        [shift, spread, skew]
            .into_iter()
            .flatten()
            .max_by(by_evidence)
            .or_else(|| self.worst_tail(tests))
    }

    fn moments(&self) -> [Option<(Departure, f64)>; 3] {
        let count = self.winsorised[0];
        let [_, mean, second, third] = self.winsorised.map(|sum| sum / count);
        let variance = (second - mean * mean).max(1e-6);
        let skewness = (third - 3.0 * mean * second + 2.0 * mean.powi(3)) / variance.powf(1.5);
        let [raw_mean, raw_second] = self.raw.map(|sum| sum / count);
        let raw_sd = (raw_second - raw_mean * raw_mean).max(0.0).sqrt();
        // Where the spread is too wide, the mean is judged against that spread.
        let shift = normal_evidence(mean, (variance.max(1.0) / count).sqrt());
        let spread = (count - 1.0) / 2.0 * (variance - 1.0 - variance.ln());
        // Winsorising also narrows a sample that is far off centre, but leaves its raw spread.
        let is_wide = variance.sqrt() > 1.05;
        let is_narrow = variance.sqrt().max(raw_sd) < 0.95;
        let is_skewed =
            count >= FEWEST_FOR_SKEW && skewness.abs() > 0.2 && mean.abs() < 1.0 && variance < 2.0;
        [
            (mean.abs() > 0.05).then_some((Departure::Shifted(raw_mean), shift)),
            (is_wide || is_narrow).then_some((
                if is_wide { Departure::Wide(raw_sd) } else { Departure::Narrow(raw_sd) },
                spread,
            )),
            is_skewed.then(|| {
                (Departure::Skewed(skewness), normal_evidence(skewness, (6.0 / count).sqrt()))
            }),
        ]
    }

    fn worst_tail(&self, tests: usize) -> Option<(Departure, f64)> {
        let tail = |at: usize| Count {
            observed: self.tails[at],
            expected: self.winsorised[0] * normal_cdf(-CUTS[at].abs()),
        };
        let candidates = (0..CUTS.len()).map(|at| {
            let (own, other) = (tail(at), tail(CUTS.len() - 1 - at));
            let both =
                Count { observed: own.observed + other.observed, expected: 2.0 * own.expected };
            // Two tails that are off in the same way have more evidence together than either alone.
            match both.evidence() > 1.2 * own.evidence().max(other.evidence()) {
                true => (Departure::Tails { cut: CUTS[at], count: both }, both),
                false => (Departure::Tail { cut: CUTS[at], count: own }, own),
            }
        });
        candidates
            .filter(|(_, count)| count.differs(1.5, tests))
            .map(|(departure, count)| (departure, count.evidence()))
            .max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
