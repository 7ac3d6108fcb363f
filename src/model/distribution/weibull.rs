//! The Weibull distribution.

use super::{
    Distribution, Expr, POSITIVE_MEAN, Sampler, SpreadLimit, Support, Tails, WeightedData,
    sampler_of,
};
use crate::model::{Constraint, Definition, Role};

/// The standard deviation of ln x when the shape is 1, which is π/√6.
const LOG_SD: f64 = 1.2825;

const SCALE: Definition = Definition {
    key: "scale",
    label: "scale",
    symbol: "λ",
    meaning: "The value{of} that 63% of the steps in {state} stay below.",
    ..POSITIVE_MEAN
};
const SHAPE: Definition = Definition::new(
    "shape",
    "k",
    Constraint::Positive,
    "The shape{of} in {state}. It is 1 for an exponential, and more for a narrower peak.",
)
.with_role(Role::Spread)
.limited(0.02, 1e6);

pub struct Weibull;

impl Distribution for Weibull {
    fn name(&self) -> &'static str {
        "weibull"
    }

    fn advice(&self) -> &'static str {
        "lifetimes, wind speeds and other positive numbers with a light upper tail"
    }

    fn support(&self) -> Support {
        Support::Positive
    }

    fn parameters(&self) -> &'static [Definition] {
        &[SCALE, SHAPE]
    }

    fn formula(&self) -> &'static str {
        "(k/x) (x/λ)^k exp(−(x/λ)^k)"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (scale, shape) = (parameters[0], parameters[1]);
        let ln_hazard = shape * (x.ln() - scale.ln());
        shape.ln() - x.ln() + ln_hazard - ln_hazard.exp()
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        Tails::from_hazard((x / parameters[0]).powf(parameters[1]))
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let [first, second] = [1.0, 2.0].map(|power| libm::lgamma(1.0 + power / parameters[1]));
        let mean = parameters[0] * first.exp();
        (mean, mean * mean * (second - 2.0 * first).exp_m1())
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        sampler_of(rand_distr::Weibull::new(parameters[0], parameters[1]), parameters[0])
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        // The mean of ln x is ln λ − γ/k, where γ is Euler's constant.
        let (mean, sd) = data.mean_and_sd(f64::ln);
        vec![(mean + 0.5772 * sd / LOG_SD).exp(), LOG_SD / sd]
    }

    fn spread_limit(&self, sd: f64, parameters: &[f64]) -> Option<SpreadLimit> {
        Some((1, 0.0..=LOG_SD / (sd / parameters[0]).ln_1p()))
    }
}
