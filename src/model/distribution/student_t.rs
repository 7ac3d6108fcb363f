//! Student's t distribution, with a location and a scale.

use std::f64::consts::TAU;

use super::{
    Distribution, Expr, MEAN, SD, Sampler, SpreadLimit, Support, Tails, WeightedData, sampler_of,
};
use crate::model::{Constraint, Definition};

const LOCATION: Definition = Definition {
    key: "location",
    label: "location",
    meaning: "The median{of} in {state}.",
    ..MEAN
};
const SCALE: Definition = Definition {
    key: "scale",
    label: "scale",
    meaning: "The width of the peak{of} in {state}.",
    ..SD
};
const DF: Definition = Definition::new(
    "df",
    "ν",
    Constraint::Positive,
    "The degrees of freedom{of} in {state}. With fewer, the tails are heavier.",
)
.within(1e-15, 1e15)
.limited(0.1, 1e6);

pub struct StudentT;

impl Distribution for StudentT {
    fn name(&self) -> &'static str {
        "student-t"
    }

    fn advice(&self) -> &'static str {
        "numbers with heavy tails or outliers, such as returns"
    }

    fn support(&self) -> Support {
        Support::Real
    }

    fn parameters(&self) -> &'static [Definition] {
        &[LOCATION, SCALE, DF]
    }

    fn formula(&self) -> &'static str {
        "Γ((ν + 1)/2) / (Γ(ν/2) σ √(νπ)) × (1 + ((x − μ)/σ)² / ν)^(−(ν + 1)/2)"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (location, scale, df) = (parameters[0], parameters[1], parameters[2]);
        let half = 0.5 * df;
        // ln[Γ((ν + 1)/2) / (Γ(ν/2) √(ν/2))], which tends to 0 as ν grows.
        let gammas = (half + 0.5).factorial_remainder() - half.factorial_remainder()
            + ((half - 0.5) * (1.0 / df).ln_1p() - 0.5);
        let distance = (x - location).square() / (df * scale.square());
        gammas - scale.ln() - 0.5 * TAU.ln() - (half + 0.5) * distance.ln_1p()
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        let (score, df) = ((x - parameters[0]) / parameters[1], parameters[2]);
        let odds = (score * score / df).min(1e300);
        let both = Tails::beta(0.5 * df, 0.5, 1.0 / (1.0 + odds), odds / (1.0 + odds)).below;
        if score < 0.0 { Tails::from_below(0.5 * both) } else { Tails::from_above(0.5 * both) }
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let (location, scale, df) = (parameters[0], parameters[1], parameters[2]);
        // Up to one degree of freedom there is no mean, and the median stands in for it.
        (location, if df > 2.0 { scale * scale * df / (df - 2.0) } else { f64::INFINITY })
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let (location, scale) = (parameters[0], parameters[1]);
        let standard = sampler_of(rand_distr::StudentT::new(parameters[2]), 0.0);
        Box::new(move |random| location + scale * standard(random))
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        let median = data.median(|x| x);
        let distance = |x: f64| (x - median).abs();
        // With 5 degrees of freedom, half of the values lie within 0.727 scales of the median.
        let scale = data.median(distance) / 0.727;
        vec![median, if scale > 0.0 { scale } else { data.mean(distance) }, 5.0]
    }

    fn spread_limit(&self, sd: f64, _: &[f64]) -> Option<SpreadLimit> {
        Some((1, sd..=f64::MAX))
    }
}
