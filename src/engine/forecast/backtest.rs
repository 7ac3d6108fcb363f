//! One-step forecasts of the steps of the data, with their log scores.

use std::ops::Range;
use std::sync::Arc;

use super::Undefined;
use super::predictions::{Observations, Predictions};
use crate::engine::predictive::ColumnForecast;
use crate::engine::{Checkpoints, Engine, EngineError, Scan, Trellis};
use crate::math::Wide;
use crate::model::{Model, Rates, Sequence, Transitions};

/// Forecasts each step of the data from the steps before it. The model must hold probabilities.
pub struct Backtest {
    engine: Engine,
    constant: Option<Arc<[ColumnForecast]>>,
    /// If the model has `exact` states, its engine without them, whose moves are all probabilities.
    inexact: Option<Engine>,
}

impl Backtest {
    /// Fails if the model holds weights.
    pub fn new(engine: &Engine) -> Result<Self, Undefined> {
        Undefined::check_probabilities(engine.model())?;
        let model = engine.model();
        let constant = model.terms().is_empty().then(|| ColumnForecast::all(model).into());
        let inexact = model.transitions.rates().filter(|it| !it.exact.is_empty()).map(|rates| {
            let transitions = Transitions::Continuous(Rates { exact: Vec::new(), ..rates.clone() });
            Engine::new(Model { transitions, ..Model::clone(model) })
        });
        Ok(Self { engine: engine.clone(), constant, inexact })
    }

    /// The forecasts of `steps`, and ln P(each observation | those before it). If the model has
    /// `end`, each score includes the probability of continuing, and the last that of ending, so
    /// that they always sum to ln P.
    pub fn forecasts(
        &self,
        checkpoints: &Checkpoints,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<(Predictions, Vec<f64>), EngineError> {
        let model = Arc::clone(self.engine.model());
        let Scan { forecasts: mut states, surprises, .. } =
            checkpoints.scan(&self.engine, sequence, steps.clone())?;
        // A scan scales each step's predicted weights to 1, which is right only if the rows of the
        // transitions sum to 1.
        let log_scores = if model.end.is_none() && self.inexact.is_none() {
            surprises.iter().map(|surprise| -surprise).collect()
        } else {
            let trellis = checkpoints.forward_backward(&self.engine, sequence, steps.clone())?;
            if let Some(inexact) = &self.inexact {
                let moves = steps.start.max(1)..steps.end;
                for (step, matrix) in moves.clone().zip(inexact.transitions_into(sequence, moves)?)
                {
                    let filter = |state| trellis.filter(step - 1, state).to_f64();
                    let before: Vec<f64> = (0..matrix.height()).map(filter).collect();
                    states
                        .row_mut(step - steps.start)
                        .copy_from_slice(&matrix.premultiply(&before));
                }
            }
            alpha_ratios(&trellis, steps.clone(), sequence.len())
        };
        let varying = || Observations::Varying(model.term_values(sequence, steps));
        let observations = self.constant.clone().map_or_else(varying, Observations::Constant);
        Ok((Predictions { model, states, observations }, log_scores))
    }
}

/// The log of each step's Σ α over that of the step before, in a sequence of `len` steps.
fn alpha_ratios(trellis: &Trellis, steps: Range<usize>, len: usize) -> Vec<f64> {
    let so_far = |step: usize| -> Wide {
        let stop = |state| if step + 1 == len { trellis.beta(step, state) } else { Wide::ONE };
        (0..trellis.engine().states()).map(|state| trellis.alpha(step, state) * stop(state)).sum()
    };
    steps.map(|step| (so_far(step) / step.checked_sub(1).map_or(Wide::ONE, so_far)).ln()).collect()
}
