//! Forecasts: of the steps after the data, and of each step of the data from those before it.

mod backtest;
mod mixture;
mod predictions;
mod predictor;
#[cfg(test)]
mod tests;

pub use backtest::Backtest;
pub use predictions::Predictions;
pub use predictor::Predictor;

use super::{Filter, Slot, Trellis};
use crate::math::{Matrix, Wide, normalize};
use crate::model::term::TermError;
use crate::model::{Model, quoted};

/// Why a forecast or a sample is not defined for a model.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Undefined {
    /// The model holds weights, and not probabilities.
    #[error("a model with `normalized = false` holds weights, not probabilities")]
    Weights,
    /// The model's emissions are outside scores, so it has no distribution of observations.
    #[error("a model of kind `scores` leaves the observations to an outside model")]
    Scores,
    /// A term of the model has no value at a step, counted from 0 in the sequence.
    #[error("it depends on {}, which has no value at step {}", quoted(.term), .step + 1)]
    MissingTerm {
        /// The term.
        term: String,
        /// The step.
        step: usize,
    },
    /// A term needs an observation of the step that is being drawn or forecast.
    #[error(
        "its term {} needs an observation of the same step; only lags can be fed back",
        quoted(.0)
    )]
    SameStep(String),
    /// Through the lags, some simulated values have grown far beyond all the others, at this step
    /// after the data.
    #[error(
        "its lags make the forecast explode at step {} after the data; forecast fewer steps, or \
         take the lags of a logarithm, as --lags does",
        .0 + 1
    )]
    Explosive(usize),
    /// A term cannot be computed.
    #[error(transparent)]
    Term(#[from] TermError),
}

impl Undefined {
    /// Fails unless `model` holds probabilities.
    pub fn check_probabilities(model: &Model) -> Result<(), Self> {
        if model.normalized { Ok(()) } else { Err(Self::Weights) }
    }

    /// Fails unless `model` has a distribution of observations.
    pub fn check_observations(model: &Model) -> Result<(), Self> {
        if model.emissions.is_generative() { Ok(()) } else { Err(Self::Scores) }
    }
}

/// For a model with durations, P(a stay ends | its state and its age).
pub(super) fn hazard_table(model: &Model) -> Option<Matrix> {
    let durations = model.transitions.durations()?;
    let hazards = |state| durations.hazards(state).into_iter().map(|it| it.ends.to_f64());
    Some(Matrix::from_flat(durations.max(), (0..model.states.len()).flat_map(hazards).collect()))
}

/// For a model with `end`, P(another step follows | the state).
fn continuation(model: &Model) -> Option<Vec<f64>> {
    let row_sum = |state| model.transitions.matrix().view(state).sum();
    model.end.is_some().then(|| (0..model.states.len()).map(row_sum).collect())
}

/// P(state | the data, and that the sequence reaches the step) at each step past the data: α·Aᵏ,
/// scaled to sum to 1. Past a step at which the sequence is certain to stop, the states stay.
///
/// As an iterator it uses the model's transitions where every term is at its centre. A
/// [`Predictor`] allows for covariates and times, and forecasts the observations too.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// The transitions given that another step follows.
    transitions: Matrix,
    continuation: Option<Vec<f64>>,
    /// P(a stay ends here | it has lasted this long), by state and age.
    hazards: Matrix,
    /// The probability of each state and age, at the latest step.
    shares: Matrix,
}

impl Forecast {
    /// The forecast from all that `filter` has seen, which must be at least one step.
    pub fn after(filter: &Filter) -> Result<Self, Undefined> {
        Self::new(filter.engine().model(), |slot| filter.share(slot))
    }

    /// The forecast from the data up to and including `step`.
    pub fn from_step(trellis: &Trellis, step: usize) -> Result<Self, Undefined> {
        Self::new(trellis.engine().model(), |slot| trellis.slot_alpha(step, slot))
    }

    fn new(model: &Model, weight: impl Fn(Slot) -> Wide) -> Result<Self, Undefined> {
        Undefined::check_probabilities(model)?;
        let states = model.states.len();
        // Without durations, every stay lasts one step, and may be followed by another in its
        // state.
        let hazards = hazard_table(model).unwrap_or_else(|| Matrix::filled(states, 1, 1.0));
        let ages = hazards.width();
        let slots = (0..states).flat_map(|state| (0..ages).map(move |age| Slot { state, age }));
        let total: Wide = slots.clone().map(&weight).sum();
        let shares = Matrix::from_flat(ages, slots.map(|it| weight(it).share_of(total)).collect());
        let transitions = model.ongoing_transitions().separated();
        Ok(Self { transitions, continuation: continuation(model), hazards, shares })
    }

    /// The probabilities that the forecasts settle on, if they do so within a bounded amount of
    /// work. With `end` this is a quasi-stationary distribution, and not the stationary one.
    pub fn limit(mut self) -> Option<Vec<f64>> {
        let mut before = self.advance();
        let most = (20_000_000 / (before.len().pow(2) + self.shares.flat().len() + 100)).max(100);
        self.take(most).find(|now| {
            let is_settled =
                now.iter().zip(&before).all(|(a, b)| (a - b).abs() <= 1e-13 * a + 1e-30);
            before.clone_from(now);
            is_settled
        })
    }

    /// Moves one step on, and returns the states' probabilities there.
    fn advance(&mut self) -> Vec<f64> {
        let mut leaving = vec![0.0; self.shares.height()];
        let stays = self.shares.rows_mut().zip(self.hazards.rows());
        for ((stay, hazards), leaving) in stays.zip(&mut leaving) {
            let mut younger = 0.0;
            for (share, hazard) in stay.iter_mut().zip(hazards) {
                *leaving += *share * hazard;
                (*share, younger) = (younger, *share * (1.0 - hazard));
            }
        }
        // That the sequence goes on is evidence about the state that it leaves.
        if let Some(continuation) = &self.continuation {
            let mut going_on: Vec<f64> =
                leaving.iter().zip(continuation).map(|(a, b)| a * b).collect();
            if normalize(&mut going_on) > 0.0 {
                leaving = going_on;
            }
        }
        let mut arriving = self.transitions.premultiply(&leaving);
        for (stay, share) in self.shares.rows_mut().zip(&mut arriving) {
            stay[0] = *share;
            *share = stay.iter().sum();
        }
        // Rows sum to 1 only within rounding, which would add up over many steps.
        let total = normalize(&mut arriving);
        if (total - 1.0).abs() > 1e-14 {
            normalize(self.shares.flat_mut());
        }
        arriving
    }
}

impl Iterator for Forecast {
    type Item = Vec<f64>;

    fn next(&mut self) -> Option<Vec<f64>> {
        Some(self.advance())
    }
}

impl Model {
    /// The expected observation at a step whose state has the probabilities `states`: the
    /// probability of each symbol, or the mean of each column. It is `None` for a model of scores.
    pub fn expected(&self, states: &[f64]) -> Option<Vec<f64>> {
        match self.emissions.columns() {
            Some(columns) => {
                (0..columns).map(|column| self.expected_column(states, column)).collect()
            }
            None => Some(self.mixed_symbols(states, 0)),
        }
    }

    /// The mean of one column, or its mean direction. A column of symbols has NaN.
    pub(super) fn expected_column(&self, states: &[f64], column: usize) -> Option<f64> {
        let marginals = (0..states.len()).map(|state| self.emissions.marginal(state, column));
        Some(mixture::mean(&marginals.collect::<Option<Vec<_>>>()?, states))
    }
}
