//! The distribution of a positive number whose logarithm is normal.

use super::normal::Normal;
use super::{Distribution, Expr, MEAN, SD, Sampler, SpreadLimit, Support, Tails, WeightedData};
use crate::model::Definition;

const LOG_MEAN: Definition = Definition {
    key: "log_mean",
    label: "log_mean",
    meaning: "The mean of the logarithm{of} in {state}.",
    ..MEAN
};
const LOG_SD: Definition = Definition {
    key: "log_sd",
    label: "log_sd",
    meaning: "The standard deviation of the logarithm{of} in {state}.",
    ..SD
};

pub struct LogNormal;

impl Distribution for LogNormal {
    fn name(&self) -> &'static str {
        "log-normal"
    }

    fn advice(&self) -> &'static str {
        "positive numbers that span orders of magnitude"
    }

    fn support(&self) -> Support {
        Support::Positive
    }

    fn parameters(&self) -> &'static [Definition] {
        &[LOG_MEAN, LOG_SD]
    }

    fn formula(&self) -> &'static str {
        "exp(−(ln x − μ)² / 2σ²) / (x σ √(2π))"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        Normal.log_density(x.ln(), parameters) - x.ln()
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        Normal.tails(x.ln(), parameters)
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let mean = (parameters[0] + 0.5 * parameters[1].powi(2)).exp();
        (mean, mean * mean * parameters[1].powi(2).exp_m1())
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let normal = Normal.sampler(parameters);
        Box::new(move |random| normal(random).exp())
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        let (mean, sd) = data.mean_and_sd(f64::ln);
        vec![mean, sd]
    }

    fn spread_limit(&self, sd: f64, parameters: &[f64]) -> Option<SpreadLimit> {
        Some((1, (sd / parameters[0].exp()).ln_1p()..=f64::MAX))
    }
}
