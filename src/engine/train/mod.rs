//! Baum-Welch, from a model that the user gives.

mod degenerate;
mod durations;
mod fragment;
mod guess;
mod matching;
mod momentum;
mod notes;
mod online;
mod perturb;
mod reservoir;
mod resolution;
mod restarts;
mod stationary;
#[cfg(test)]
mod tests;
mod trainer;
mod update;

pub use crate::model::frozen_parts;
pub(super) use degenerate::{Cause, Narrowing, PointMass, PointMasses};
pub(super) use durations::gradient as duration_gradient;
pub use guess::{Guess, guess};
pub use matching::{match_states, matched};
pub(super) use momentum::Momentum;
pub use notes::interchangeable;
pub use online::Online;
pub use perturb::nudged;
pub(super) use perturb::{perturbed, reweighted, smooth_emissions};
pub(super) use resolution::min_variances;
pub(super) use restarts::seed_of;
pub use restarts::{Progress, Restarts, restarts};
pub(super) use stationary::start_gradient;
pub use trainer::Trainer;
pub(super) use trainer::expect;
pub(super) use update::maximise;

use super::EngineError;
use crate::math::OutOfMemory;
use crate::model::{Frozen, Model, ModelError, Rules, Table, choices};

/// How to train.
#[derive(Clone, Debug, PartialEq)]
pub struct Training {
    /// The most updates to make.
    pub iterations: usize,
    /// Training stops after an update that gains fewer nats than this. At 0, it never stops early.
    pub tolerance: f64,
    /// Added to the expected count of each probability that is neither zero nor frozen.
    pub pseudocount: f64,
    /// The numbers that stay as they are.
    pub frozen: Frozen,
}

impl Default for Training {
    fn default() -> Self {
        Self { iterations: 1000, tolerance: 1e-4, pseudocount: 0.0, frozen: Frozen::default() }
    }
}

impl Training {
    /// The limit on `iterations`.
    pub const MOST_ITERATIONS: usize = 10_000_000;
    /// The limit on the number of restarts.
    pub const MOST_RESTARTS: usize = 10_000;

    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<(), ModelError> {
        if self.iterations > Self::MOST_ITERATIONS {
            let (asked, limit) = (self.iterations, Self::MOST_ITERATIONS);
            return Err(ModelError::general(format!(
                "{asked} iterations are past the limit of {limit}"
            )));
        }
        for (name, value) in [("tolerance", self.tolerance), ("pseudocount", self.pseudocount)] {
            if !(0.0..=1e15).contains(&value) {
                let problem = format!("the {name} must lie between 0 and 1e15, not {value:?}");
                return Err(ModelError::general(problem));
            }
        }
        Ok(())
    }

    /// The number of model-sized objects that an update holds at once: models, kernels and counts.
    pub(in crate::engine) const COPIES: usize = 6;

    /// The rules for training `model`, or the reason why these settings cannot train it.
    fn rules(&self, model: &Model) -> Result<Rules, ModelError> {
        self.check()?;
        model.check_numbers()?;
        if !model.normalized {
            return Err(ModelError::general(
                "a model with `normalized = false` holds weights, not probabilities, so it cannot \
                 be trained: make each row sum to 1, and leave that key out",
            ));
        }
        model.ensure_room(Self::COPIES).map_err(|error| ModelError::general(error.to_string()))?;
        let states = model.states.len();
        let held = |table: Table, state, column| self.frozen.contains(table.at(state, column));
        if model.stationary
            && (0..states).any(|state| held(Table::Start, state, 0))
            && !(0..states * states)
                .all(|at| held(model.transitions.table(), at / states, at % states))
        {
            return Err(ModelError::general(
                "a stationary start follows the transitions, so it cannot be frozen alone: freeze \
                 the transitions too, or give the start as numbers",
            ));
        }
        Ok(Rules {
            frozen: self.frozen.clone(),
            pseudocount: self.pseudocount,
            min_variances: Vec::new(),
        })
    }
}

choices! {
    /// Why training stopped.
    Outcome {
        /// An update gained less than the tolerance.
        Converged = "converged",
        /// It reached the limit on iterations.
        Limit = "limit",
        /// It was cancelled.
        Interrupted = "interrupted",
    }
}

/// The result of training.
#[derive(Clone, Debug, PartialEq)]
pub struct Trained {
    /// The model after the last update.
    pub model: Model,
    /// ln P after each number of updates, from none. The last belongs to `model`.
    pub history: Vec<f64>,
    /// The number of updates that were made.
    pub iterations: usize,
    /// Why training stopped.
    pub outcome: Outcome,
    /// Whether some variance is held at its minimum, the "floor", on which ln P then depends.
    pub floored: bool,
    /// Notes for the user, as sentences.
    pub notes: Vec<String>,
}

impl Trained {
    /// ln P(data) under `model`.
    pub fn log_likelihood(&self) -> f64 {
        self.history.last().copied().unwrap_or(f64::NEG_INFINITY)
    }
}

/// Why training or fitting gave no model.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TrainError {
    /// A pass over the data gave no answer.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The model, the data or the settings are not valid for training.
    #[error(transparent)]
    Refused(#[from] ModelError),
    /// An update lowered the objective, which Baum-Welch never does.
    #[error(
        "update {update} lowered the objective by {drop:.3e} nats, which is a bug in hmm-tui: \
         please report it, with the model and the data"
    )]
    Fell {
        /// The update, counted from 1.
        update: usize,
        /// The loss, in nats.
        drop: f64,
    },
}

impl From<OutOfMemory> for TrainError {
    fn from(error: OutOfMemory) -> Self {
        Self::Engine(error.into())
    }
}

impl TrainError {
    /// Turns a cancellation into `Ok(None)`, and passes other errors on.
    pub(super) fn unless_cancelled<T>(result: Result<T, Self>) -> Result<Option<T>, Self> {
        match result {
            Err(Self::Engine(EngineError::Cancelled)) => Ok(None),
            other => other.map(Some),
        }
    }
}
