//! The gamma distribution, by its mean and standard deviation.

use super::{
    Distribution, Expr, POSITIVE_MEAN, SD, Sampler, SpreadLimit, Support, Tails, WeightedData,
    sampler_of,
};
use crate::model::Definition;

pub struct Gamma;

impl Distribution for Gamma {
    fn name(&self) -> &'static str {
        "gamma"
    }

    fn advice(&self) -> &'static str {
        "positive numbers that are skewed to the right, such as step lengths"
    }

    fn support(&self) -> Support {
        Support::Positive
    }

    fn parameters(&self) -> &'static [Definition] {
        &[POSITIVE_MEAN, SD]
    }

    fn formula(&self) -> &'static str {
        "(kx/μ)^k exp(−kx/μ) / (x Γ(k)) with k = μ²/σ²"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (mean, sd) = (parameters[0], parameters[1]);
        let shape = (mean / sd).square();
        shape.ln() - shape.factorial_remainder() - shape.deviance(shape / mean * x) - x.ln()
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        let shape = (parameters[0] / parameters[1]).powi(2);
        Tails::gamma(shape, shape * (x / parameters[0]))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        (parameters[0], parameters[1].powi(2))
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let (mean, sd) = (parameters[0], parameters[1]);
        sampler_of(rand_distr::Gamma::new((mean / sd).powi(2), sd / mean * sd), mean)
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        let (mean, sd) = data.mean_and_sd(|x| x);
        vec![mean, sd]
    }

    fn spread_limit(&self, sd: f64, parameters: &[f64]) -> Option<SpreadLimit> {
        // Past a shape of 1e10, the means of x and ln x no longer determine it.
        Some((1, sd.max(1e-5 * parameters[0])..=f64::MAX))
    }
}
