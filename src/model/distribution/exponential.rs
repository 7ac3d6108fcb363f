//! The exponential distribution, by its mean.

use super::{Distribution, Expr, POSITIVE_MEAN, Sampler, Support, Tails, WeightedData, sampler_of};
use crate::model::Definition;

pub struct Exponential;

impl Distribution for Exponential {
    fn name(&self) -> &'static str {
        "exponential"
    }

    fn advice(&self) -> &'static str {
        "waiting times between events that come at a constant rate"
    }

    fn support(&self) -> Support {
        Support::Positive
    }

    fn parameters(&self) -> &'static [Definition] {
        &[POSITIVE_MEAN]
    }

    fn formula(&self) -> &'static str {
        "exp(−x/μ) / μ"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        -parameters[0].ln() - x / parameters[0]
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        Tails::from_hazard(x / parameters[0])
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], parameters[0].powi(2))
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        sampler_of(rand_distr::Exp::new(parameters[0].recip()), parameters[0])
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        vec![data.mean(|x| x)]
    }
}
