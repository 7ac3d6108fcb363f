//! The negative binomial distribution, by its mean. Its variance is mean + mean² / size.

use rand::RngExt;

use super::{
    Distribution, Expr, LARGEST_COUNT, MEAN_COUNT, Sampler, Support, Tails, WeightedData,
    ln_binomial, sampler_of,
};
use crate::model::{Constraint, Definition, Role};

const SIZE: Definition = Definition::new(
    "size",
    "r",
    Constraint::Positive,
    "The size{of} in {state}. The larger it is, the nearer the counts are to Poisson.",
)
.with_role(Role::Spread)
.within(1e-15, 1e15)
.limited(1e-6, 1e8);

pub struct NegativeBinomial;

impl Distribution for NegativeBinomial {
    fn name(&self) -> &'static str {
        "negative-binomial"
    }

    fn advice(&self) -> &'static str {
        "counts that vary more than their mean, such as read depths"
    }

    fn support(&self) -> Support {
        Support::Counts
    }

    fn parameters(&self) -> &'static [Definition] {
        &[MEAN_COUNT, SIZE]
    }

    fn formula(&self) -> &'static str {
        "Γ(x + r) / (Γ(r) x!) × (r/(r + μ))^r (μ/(r + μ))^x"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (mean, size) = (parameters[0], parameters[1]);
        let (p, q) = (size / (size + mean), mean / (size + mean));
        ln_binomial(size, x, size + x, p, q) - (x / size).ln_1p()
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        let (mean, size) = (parameters[0], parameters[1]);
        Tails::beta(size, x + 1.0, size / (size + mean), mean / (size + mean))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let (mean, size) = (parameters[0], parameters[1]);
        (mean, mean + mean * mean / size)
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let (mean, size) = (parameters[0], parameters[1]);
        // It is a Poisson distribution whose rate has a gamma distribution.
        let rate = sampler_of(rand_distr::Gamma::new(size, mean / size), 0.0);
        Box::new(move |random| {
            let poisson = rand_distr::Poisson::new(rate(random).min(LARGEST_COUNT));
            poisson.map_or(0.0, |poisson| random.sample(poisson))
        })
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        let (mean, sd) = data.mean_and_sd(|x| x);
        vec![mean, mean * mean / (sd * sd - mean).max(0.05 * mean)]
    }
}
