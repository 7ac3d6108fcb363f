//! The binomial distribution.

use super::{
    Distribution, Expr, PROBABILITY, Sampler, Support, Tails, WeightedData, ln_binomial, sampler_of,
};
use crate::model::Definition;

pub struct Binomial;

impl Distribution for Binomial {
    fn name(&self) -> &'static str {
        "binomial"
    }

    fn advice(&self) -> &'static str {
        "counts of successes in a known number of trials"
    }

    fn support(&self) -> Support {
        Support::Successes
    }

    fn parameters(&self) -> &'static [Definition] {
        &[PROBABILITY]
    }

    fn formula(&self) -> &'static str {
        "C(n, x) p^x (1 − p)^(n − x)"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (p, trials) = (parameters[0], parameters[1]);
        ln_binomial(x, trials - x, trials, p, 1.0 - p)
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        let (p, trials) = (parameters[0], parameters[1]);
        Tails::beta(trials - x, x + 1.0, 1.0 - p, p)
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let (p, trials) = (parameters[0], parameters[1]);
        (trials * p, trials * p * (1.0 - p))
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let binomial = rand_distr::Binomial::new(parameters[1] as u64, parameters[0]);
        sampler_of(binomial.map(|it| rand_distr::Distribution::map(it, |x| x as f64)), 0.0)
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        vec![data.mean(|x| x) / data.mean_trials()]
    }
}
