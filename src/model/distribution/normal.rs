//! The normal distribution.

use std::f64::consts::TAU;

use super::{
    Distribution, Expr, MEAN, SD, Sampler, SpreadLimit, Support, Tails, WeightedData, sampler_of,
};
use crate::model::Definition;

pub struct Normal;

impl Distribution for Normal {
    fn name(&self) -> &'static str {
        "normal"
    }

    fn advice(&self) -> &'static str {
        "numbers that vary symmetrically, without outliers"
    }

    fn support(&self) -> Support {
        Support::Real
    }

    fn parameters(&self) -> &'static [Definition] {
        &[MEAN, SD]
    }

    fn formula(&self) -> &'static str {
        "exp(−(x − μ)² / 2σ²) / (σ √(2π))"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (mean, sd) = (parameters[0], parameters[1]);
        -0.5 / sd.square() * (x - mean).square() - (sd.ln() + 0.5 * TAU.ln())
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        Tails::normal((x - parameters[0]) / parameters[1])
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], parameters[1].powi(2))
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        sampler_of(rand_distr::Normal::new(parameters[0], parameters[1]), parameters[0])
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        let (mean, sd) = data.mean_and_sd(|x| x);
        vec![mean, sd]
    }

    fn spread_limit(&self, sd: f64, _: &[f64]) -> Option<SpreadLimit> {
        Some((1, sd..=f64::MAX))
    }
}
