//! The parametric bootstrap: data is drawn from the fitted model, and the model is fitted to it
//! again.

use super::nearby::NearbyModels;
use super::optimum::Optimum;
use crate::engine::{EngineError, Sampler, TrainError, Trainer, Training, Watch, matched};
use crate::math::parallel;
use crate::model::{ModelError, Sequence};

/// Refits `samples` sets of data that have the lengths, the gaps and the covariates of `data`.
pub(super) fn refit(
    optimum: &Optimum,
    data: &[Sequence],
    samples: usize,
    seed: u64,
    watch: &Watch,
) -> Result<NearbyModels, TrainError> {
    let model = &optimum.model;
    // A drawn subject who outlived the real one would need visits that the data does not have.
    if model.transitions.rates().is_some_and(|rates| !rates.exact.is_empty()) {
        let problem = "there can be no bootstrap of a model with `exact` states, since the data \
                       does not record how long a sequence that entered one would have been \
                       followed: leave out `--bootstrap`";
        return Err(ModelError::general(problem).into());
    }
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
