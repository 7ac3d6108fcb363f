//! The distribution of one symbol from a list. A value is the index of its symbol.

use super::{Distribution, Expr, Sampler, Support, Tails, WeightedData};
use crate::math::Weighted;
use crate::model::{Constraint, Definition};

const PROBABILITIES: Definition = Definition::new(
    "probabilities",
    "p",
    Constraint::Simplex,
    "The chance that a step in {state} shows {column}.",
)
.labelled("p");

pub struct Categorical;

impl Distribution for Categorical {
    fn name(&self) -> &'static str {
        "categorical"
    }

    fn advice(&self) -> &'static str {
        "words or codes from a short list"
    }

    fn support(&self) -> Support {
        Support::Symbols
    }

    fn parameters(&self) -> &'static [Definition] {
        &[PROBABILITIES]
    }

    fn formula(&self) -> &'static str {
        "p(x)"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        // Under covariates the parameters are weights, which must be scaled to sum to 1.
        let logs: Vec<_> = parameters.iter().map(|weight| weight.ln()).collect();
        let own =
            logs.iter().zip(0..).map(|(&ln, symbol)| (x - f64::from(symbol)).is_zero().times(ln));
        own.fold(-logs[0].ln_sum_exp(&logs[1..]), |sum, term| sum + term)
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        let (below, above) = parameters.split_at(x as usize + 1);
        Tails { below: below.iter().sum(), above: above.iter().sum() }
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let expected = |f: &dyn Fn(f64) -> f64| -> f64 {
            parameters.iter().zip(0..).map(|(p, symbol)| p * f(f64::from(symbol))).sum()
        };
        let mean = expected(&|x| x);
        (mean, expected(&|x| (x - mean).powi(2)))
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let weights = Weighted::new(parameters.iter().copied());
        Box::new(move |random| weights.draw(random) as f64)
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        data.frequencies()
    }
}
