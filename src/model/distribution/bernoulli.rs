//! The distribution of a yes or a no.

use rand::RngExt;

use super::{Distribution, Expr, PROBABILITY, Sampler, Support, Tails, WeightedData};
use crate::model::Definition;

const YES: Definition = Definition {
    meaning: "The chance that the value{of} is yes at a step in {state}.",
    ..PROBABILITY
};

pub struct Bernoulli;

impl Distribution for Bernoulli {
    fn name(&self) -> &'static str {
        "bernoulli"
    }

    fn advice(&self) -> &'static str {
        "yes or no"
    }

    fn support(&self) -> Support {
        Support::YesNo
    }

    fn parameters(&self) -> &'static [Definition] {
        &[YES]
    }

    fn formula(&self) -> &'static str {
        "p^x (1 − p)^(1 − x)"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        x.times(parameters[0].ln()) + (1.0 - x).times((1.0 - parameters[0]).ln())
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        Tails::from_above(if x < 1.0 { parameters[0] } else { 0.0 })
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], parameters[0] * (1.0 - parameters[0]))
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let probability = parameters[0];
        Box::new(move |random| f64::from(random.random::<f64>() < probability))
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        vec![data.mean(|x| x)]
    }
}
