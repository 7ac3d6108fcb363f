//! The Poisson distribution.

use super::{Distribution, Expr, MEAN_COUNT, Sampler, Support, Tails, WeightedData, sampler_of};
use crate::model::Definition;

const RATE: Definition = Definition { key: "rate", label: "rate", symbol: "λ", ..MEAN_COUNT };

pub struct Poisson;

impl Distribution for Poisson {
    fn name(&self) -> &'static str {
        "poisson"
    }

    fn advice(&self) -> &'static str {
        "counts whose variance is about their mean"
    }

    fn support(&self) -> Support {
        Support::Counts
    }

    fn parameters(&self) -> &'static [Definition] {
        &[RATE]
    }

    fn formula(&self) -> &'static str {
        "λ^x exp(−λ) / x!"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        -x.deviance(parameters[0]) - x.factorial_remainder()
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        Tails::gamma(x + 1.0, parameters[0]).swapped()
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], parameters[0])
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        sampler_of(rand_distr::Poisson::new(parameters[0]), 0.0)
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        vec![data.mean(|x| x)]
    }
}
