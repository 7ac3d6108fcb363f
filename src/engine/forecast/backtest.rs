//! One-step forecasts of the steps of the data, with their log scores.

use std::ops::Range;
use std::sync::Arc;

use super::Undefined;
use super::predictions::{Observations, Predictions};
use crate::engine::predictive::ColumnForecast;
use crate::engine::{Checkpoints, Engine, EngineError};
use crate::math::Wide;
use crate::model::Sequence;

/// Forecasts each step of the data from the steps before it. The model must hold probabilities.
pub struct Backtest {
    engine: Engine,
    constant: Option<Arc<[ColumnForecast]>>,
}

impl Backtest {
    /// Fails if the model holds weights.
    pub fn new(engine: &Engine) -> Result<Self, Undefined> {
        Undefined::check_probabilities(engine.model())?;
        let model = engine.model();
        let constant = model.terms().is_empty().then(|| ColumnForecast::all(model).into());
        Ok(Self { engine: engine.clone(), constant })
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
        let scan = checkpoints.scan(&self.engine, sequence, steps.clone())?;
        let log_scores = match model.end {
            None => scan.surprises.iter().map(|surprise| -surprise).collect(),
            Some(_) => self.log_scores_with_end(checkpoints, sequence, steps.clone())?,
        };
        let varying = || Observations::Varying(model.term_values(sequence, steps));
        let observations = self.constant.clone().map_or_else(varying, Observations::Constant);
        Ok((Predictions { model, states: scan.forecasts, observations }, log_scores))
    }

    /// The log scores as ratios of Σ α. A scan's surprises will not do, since they are conditional
    /// on the sequence continuing.
    fn log_scores_with_end(
        &self,
        checkpoints: &Checkpoints,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Vec<f64>, EngineError> {
        let trellis = checkpoints.forward_backward(&self.engine, sequence, steps.clone())?;
        let so_far = |step: usize| -> Wide {
            let stop = |state| {
                if step + 1 == sequence.len() { trellis.beta(step, state) } else { Wide::ONE }
            };
            (0..self.engine.states()).map(|state| trellis.alpha(step, state) * stop(state)).sum()
        };
        Ok(steps
            .map(|step| (so_far(step) / step.checked_sub(1).map_or(Wide::ONE, so_far)).ln())
            .collect())
    }
}
