//! The parametric bootstrap: data is drawn from the fitted model, and the model is fitted to it
//! again.

use super::nearby::NearbyModels;
use super::optimum::Optimum;
use crate::engine::{EngineError, Sampler, TrainError, Trainer, Training, Watch, matched};
use crate::math::parallel;
use crate::model::{Model, ModelError, Sequence};

/// Fails if a draw from `model` could need something that `data` does not record.
pub(super) fn check(model: &Model, data: &[Sequence]) -> Result<(), ModelError> {
    let is_varying = !model.terms().is_empty() || model.depends_on_time();
    let case = if model.has_exact_states() {
        "of a model with `exact` states, since the data does not record how long a sequence that \
         entered one would have been followed"
    } else if model.end.is_some() && is_varying {
        "of a model with `end` and covariates, since the data does not record the covariates of a \
         drawn sequence that outlasts the real one"
    } else if data.iter().any(Sequence::has_transition_scores) {
        "with transition scores, since the model that made them would have to score each sample"
    } else {
        return Ok(());
    };
    Err(ModelError::general(format!("there can be no bootstrap {case}: leave out `--bootstrap`")))
}

/// Refits `samples` sets of data that have the lengths, the gaps and the covariates of `data`.
pub(super) fn refit(
    optimum: &Optimum,
    data: &[Sequence],
    samples: usize,
    seed: u64,
    watch: &Watch,
) -> Result<NearbyModels, TrainError> {
    let model = &optimum.model;
    model.ensure_room(samples)?;
    let sampler = Sampler::new(model)
        .map_err(|cause| ModelError::general(format!("there can be no bootstrap: {cause}")))?;
    let training = Training { frozen: optimum.frozen.clone(), ..Training::default() };
    let refit = |sample: usize| {
        let draw = |(at, like)| sampler.replicate(like, seed, sample * data.len() + at);
        let drawn = data.iter().enumerate().map(draw).collect::<Result<Vec<_>, _>>()?;
        let trained =
            Trainer::new(model.clone(), &drawn, &training, watch)?.run(&drawn, watch, |_| {})?;
        if watch.is_cancelled() {
            return Err(EngineError::Cancelled.into());
        }
        Ok(matched(model, &trained.model))
    };
    parallel::try_map(0..samples, refit).map(NearbyModels::Refits)
}
