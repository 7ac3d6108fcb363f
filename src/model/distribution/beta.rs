//! The beta distribution, by its mean and its precision, which is the sum of its two shapes.

use super::{
    Distribution, Expr, MEAN, PROBABILITY, Sampler, SpreadLimit, Support, Tails, WeightedData,
    ln_binomial, sampler_of,
};
use crate::model::{Constraint, Definition, Role};

const PROPORTION: Definition = Definition { constraint: Constraint::UnitInterval, ..MEAN }
    .within(1e-300, 1.0 - 1e-15)
    .limited(PROBABILITY.limits.0, PROBABILITY.limits.1);
const PRECISION: Definition = Definition::new(
    "precision",
    "φ",
    Constraint::Positive,
    "How closely the values{of} gather around their mean in {state}.",
)
.with_role(Role::Spread)
.within(1e-15, 1e15)
.limited(1e-6, 1e10);

pub struct Beta;

impl Distribution for Beta {
    fn name(&self) -> &'static str {
        "beta"
    }

    fn advice(&self) -> &'static str {
        "proportions"
    }

    fn support(&self) -> Support {
        Support::UnitInterval
    }

    fn parameters(&self) -> &'static [Definition] {
        &[PROPORTION, PRECISION]
    }

    fn formula(&self) -> &'static str {
        "x^(a − 1) (1 − x)^(b − 1) / B(a, b) with a = μφ and b = (1 − μ)φ"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (mean, precision) = (parameters[0], parameters[1]);
        let (a, b) = (mean * precision, (1.0 - mean) * precision);
        let factor = mean.ln() + (1.0 - mean).ln() + precision.ln();
        ln_binomial(a, b, precision, x, 1.0 - x) + factor - x.ln() - (1.0 - x).ln()
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        let (mean, precision) = (parameters[0], parameters[1]);
        Tails::beta(mean * precision, (1.0 - mean) * precision, x, 1.0 - x)
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let (mean, precision) = (parameters[0], parameters[1]);
        (mean, mean * (1.0 - mean) / (1.0 + precision))
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let (mean, precision) = (parameters[0], parameters[1]);
        sampler_of(rand_distr::Beta::new(mean * precision, (1.0 - mean) * precision), mean)
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        let (mean, sd) = data.mean_and_sd(|x| x);
        vec![mean, (mean * (1.0 - mean) / (sd * sd) - 1.0).max(0.1)]
    }

    fn spread_limit(&self, sd: f64, parameters: &[f64]) -> Option<SpreadLimit> {
        Some((1, 0.0..=(parameters[0] * (1.0 - parameters[0]) / (sd * sd)).max(1.0)))
    }
}
