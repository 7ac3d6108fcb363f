//! The one-step forecast of each column: the states' distributions, mixed by P(state | the past).

use std::f64::consts::{PI, SQRT_2};

use statrs::function::erf::erfc_inv;

use crate::math::{Matrix, Tails};
use crate::model::distribution::Support;
use crate::model::{Marginal, Model};

/// A state with a smaller probability than this is left out of a forecast residual.
const NEGLIGIBLE: f64 = 1e-17;
/// A tail probability under this is too near underflow to be accurate. Its normal score is about
/// 37.
const SMALLEST_TAIL: f64 = 1e-300;
/// Scores are capped here, so that a sum of their squares stays finite.
const LARGEST_SCORE: f64 = 1e140;

/// Φ, the standard normal distribution function.
pub fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z / SQRT_2) / 2.0
}

/// Φ⁻¹.
pub fn normal_quantile(probability: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * probability)
}

/// Where the circle is cut, an ordinary angle such as π would have an empty tail. So each tail gets
/// at least the probability of a milliradian at this `density`.
fn with_least_tails(tails: Tails, density: f64) -> Tails {
    let least = (1e-3 * density).min(0.01);
    Tails { below: tails.below.max(least), above: tails.above.max(least) }
}

/// The standard normal value with the same tails, unless one of them has underflowed.
fn normal_score(Tails { below, above }: Tails) -> Option<f64> {
    let (tail, sign) = if below < above { (below, 1.0) } else { (above, -1.0) };
    (tail > SMALLEST_TAIL).then(|| sign * normal_quantile(tail))
}

/// One column's distribution in each state.
pub struct ColumnForecast {
    marginals: Vec<Box<dyn Marginal>>,
    support: Support,
    /// For counts, P(X < k) at row k, with a column for each state.
    cdf_table: Matrix,
}

impl ColumnForecast {
    /// A forecast for each column of numbers, or none if the emissions are outside scores.
    pub fn all(model: &Model) -> Vec<Self> {
        Self::with_tables(model, (4096 / model.states.len()).min(256))
    }

    /// Like [`ColumnForecast::all`], without the tables that pay off only over many steps.
    pub fn for_one_step(model: &Model) -> Vec<Self> {
        Self::with_tables(model, 0)
    }

    fn with_tables(model: &Model, rows: usize) -> Vec<Self> {
        let columns = 0..model.emissions.columns().unwrap_or(0);
        columns.map_while(|column| Self::new(model, column, rows)).collect()
    }

    fn new(model: &Model, column: usize, rows: usize) -> Option<Self> {
        let states = model.states.len();
        let marginals: Vec<_> = (0..states)
            .map(|state| model.emissions.marginal(state, column))
            .collect::<Option<_>>()?;
        let support = marginals[0].support();
        let rows = if support.is_discrete() { rows } else { 0 };
        let under =
            |k, state: usize| if k == 0 { 0.0 } else { marginals[state].below(k as f64 - 1.0) };
        Some(Self { cdf_table: Matrix::from_fn(rows, states, under), marginals, support })
    }

    /// Whether the column holds counts.
    pub fn is_discrete(&self) -> bool {
        self.support.is_discrete()
    }

    /// The distribution in each state.
    pub fn marginals(&self) -> &[Box<dyn Marginal>] {
        &self.marginals
    }

    /// The values that the column can take.
    pub fn support(&self) -> Support {
        self.support
    }

    /// The tail probabilities of `value` in `state`. The probability of the value itself is split
    /// between them, with the share `jitter` going to the upper tail.
    fn tails(&self, state: usize, value: f64, jitter: f64) -> Tails {
        let (marginal, table, count) = (&self.marginals[state], &self.cdf_table, value as usize);
        if count < table.height().saturating_sub(1) {
            let lower = jitter * table[(count, state)] + (1.0 - jitter) * table[(count + 1, state)];
            if lower < 0.999 {
                return Tails::from_below(lower);
            }
        }
        let shifted =
            if self.is_discrete() || value == 0.0 { jitter * marginal.mass(value) } else { 0.0 };
        let plain = marginal.tails(value);
        let tails = Tails { below: plain.below - shifted, above: plain.above + shifted };
        if self.support == Support::Circle {
            with_least_tails(tails, marginal.density(value))
        } else {
            tails
        }
    }

    /// The normal score of a value whose tail probability underflows: the signed root of the
    /// deviance. For a normal distribution, that is the distance from the mean in standard
    /// deviations.
    fn deviance_score(&self, state: usize, value: f64) -> f64 {
        let marginal = &self.marginals[state];
        let deviance = 2.0 * (marginal.ln_density(marginal.mean()) - marginal.ln_density(value));
        deviance
            .sqrt()
            .max(-normal_quantile(SMALLEST_TAIL))
            .min(LARGEST_SCORE)
            .copysign(value - marginal.mean())
    }

    /// The [`ColumnForecast::residual`] of `value`, and its pseudo-residual given `state`.
    pub fn residuals(&self, forecast: &[f64], state: usize, value: f64, jitter: f64) -> [f64; 2] {
        let own = self.tails(state, value, jitter);
        let tails = |other| if other == state { own } else { self.tails(other, value, jitter) };
        [self.mixed_residual(forecast, value, tails), self.state_residual(state, value, own)]
    }

    /// The pseudo-residual of `value` given `state`. An angle is measured from the direction
    /// opposite to the state's mean, so that large residuals are the angles furthest from that
    /// mean.
    fn state_residual(&self, state: usize, value: f64, tails: Tails) -> f64 {
        let marginal = &self.marginals[state];
        let tails = if self.support == Support::Circle {
            let lower =
                (marginal.below(value) - marginal.below(marginal.mean() + PI)).rem_euclid(1.0);
            with_least_tails(Tails::from_below(lower), marginal.density(value).max(1e-12))
        } else {
            tails
        };
        normal_score(tails).unwrap_or_else(|| self.deviance_score(state, value))
    }

    /// The forecast pseudo-residual Φ⁻¹(P(X ≤ `value`)), where the states have the probabilities
    /// `forecast`. A uniform `jitter` makes that of a count standard normal too.
    pub fn residual(&self, forecast: &[f64], value: f64, jitter: f64) -> f64 {
        self.mixed_residual(forecast, value, |state| self.tails(state, value, jitter))
    }

    fn mixed_residual(&self, forecast: &[f64], value: f64, tails: impl Fn(usize) -> Tails) -> f64 {
        let states = || forecast.iter().enumerate().filter(|(_, share)| **share > NEGLIGIBLE);
        let mixed = Tails::mixed(states().map(|(state, &share)| (share, tails(state))));
        normal_score(mixed).unwrap_or_else(|| {
            let scores = states().map(|(state, _)| self.deviance_score(state, value));
            scores.min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
        })
    }
}
