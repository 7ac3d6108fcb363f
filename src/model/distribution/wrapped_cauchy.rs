//! The Cauchy distribution, wrapped around the circle.

use std::f64::consts::{PI, TAU};

use super::circle::{self, DIRECTION};
use super::{Distribution, Expr, Sampler, SpreadLimit, Support, Tails, WeightedData, sampler_of};
use crate::model::{Constraint, Definition, Role};

const CONCENTRATION: Definition = Definition::new(
    "concentration",
    "ρ",
    Constraint::UnitInterval,
    "How closely the angles{of} gather in {state}, from 0 (not at all) to nearly 1.",
)
.with_role(Role::Spread)
.within(0.0, 1.0 - 1e-12)
.limited(1e-8, 1.0 - 1e-8);

pub struct WrappedCauchy;

impl Distribution for WrappedCauchy {
    fn name(&self) -> &'static str {
        "wrapped-cauchy"
    }

    fn advice(&self) -> &'static str {
        "angles with a sharp peak and heavy tails"
    }

    fn support(&self) -> Support {
        Support::Circle
    }

    fn parameters(&self) -> &'static [Definition] {
        &[DIRECTION, CONCENTRATION]
    }

    fn formula(&self) -> &'static str {
        "(1 − ρ²) / (2π (1 + ρ² − 2ρ cos(x − μ)))"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (mean, rho) = (parameters[0], parameters[1]);
        let denominator = (1.0 - rho).square() + rho * circle::squared_chord(x, mean);
        (1.0 - rho).ln() + rho.ln_1p() - TAU.ln() - denominator.ln()
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        circle::tails(x, parameters[0], |turn| {
            (scale(parameters[1]) * (0.5 * (PI - turn)).sin()).atan2((0.5 * turn).sin()) / PI
        })
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let (mean, rho) = (parameters[0], parameters[1]);
        let density =
            |turn: f64| ((1.0 - rho).powi(2) + 4.0 * rho * (0.5 * turn).sin().powi(2)).recip();
        circle::moments(mean, 1.0 - rho, density)
    }

    fn circular_variance(&self, parameters: &[f64]) -> Option<f64> {
        Some(1.0 - parameters[1])
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let (mean, cauchy) = (parameters[0], rand_distr::Cauchy::new(0.0, scale(parameters[1])));
        let cauchy = sampler_of(cauchy, 0.0);
        Box::new(move |random| mean + 2.0 * cauchy(random).atan())
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        let (mean, length) = circle::resultant(data);
        vec![mean, length]
    }

    fn spread_limit(&self, sd: f64, _: &[f64]) -> Option<SpreadLimit> {
        Some((1, 0.0..=(-sd).exp()))
    }
}

/// The tangent of half the turn from the mean has a Cauchy distribution with this scale.
fn scale(rho: f64) -> f64 {
    (1.0 - rho) / (1.0 + rho)
}
