//! Comparing fitted models: ICL, the held-out likelihood, and fits with different terms.

use std::borrow::Cow;
use std::sync::Arc;

use super::run::Run;
use super::sample::sample;
use super::search::SAMPLE;
use super::{Request, proposals};
use crate::engine::data::total_steps;
use crate::engine::train::{TrainError, Trainer, Training};
use crate::engine::{Engine, Method, Watch};
use crate::math::parallel;
use crate::model::{Criteria, Frozen, Model, Section, Sequence, choices};

/// Cross-validation cuts the data into this many blocks, and leaves out every `FOLDS`-th in turn.
const BLOCKS: usize = 20;
const FOLDS: usize = 4;

choices! {
    /// The criterion for choosing the number of states.
    Criterion {
        /// −2 ln P + parameters × ln steps.
        Bic = "bic",
        /// −2 ln P + 2 × parameters.
        Aic = "aic",
        /// BIC, with ln P of the data together with its best path. It prefers distinct states.
        Icl = "icl",
        /// The cross-validated ln P.
        HeldOut = "held-out",
    }
}

/// The criteria that need further passes over the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Validation {
    /// The integrated completed likelihood, on the scale of BIC. Lower is better.
    pub icl: f64,
    /// Σ ln P(a block of values | the rest), under models that were trained without that block.
    pub held_out: f64,
}

impl Validation {
    pub(super) fn of(
        request: &Request,
        model: &Model,
        criteria: Criteria,
        watch: &Watch,
    ) -> Result<Self, TrainError> {
        let engine = Engine::new(model.clone()).watching(watch.clone());
        let paths = engine.decode(request.input.sequences, Method::Viterbi)?;
        let log_likelihood = paths.iter().map(|path| path.log_probability).sum();
        let icl = Criteria { log_likelihood, ..criteria }.bic();
        Ok(Self { icl, held_out: held_out(request, model, watch)? })
    }
}

/// The cross-validated ln P. Values are held out by making them gaps, so each sequence keeps its
/// length and its covariates. For long data, the result is that of a sample, scaled up.
fn held_out(request: &Request, model: &Model, watch: &Watch) -> Result<f64, TrainError> {
    let data = sample(request.input.sequences, &request.scales, SAMPLE);
    let steps = total_steps(&data);
    let rules = Arc::new(request.rules(model));
    let fold = |fold: usize| {
        let (mut rest, mut offset) = (data.to_vec(), 0);
        for sequence in &mut rest {
            let len = sequence.len();
            let within =
                |block: usize| (block * steps / BLOCKS).clamp(offset, offset + len) - offset;
            for block in (fold..BLOCKS).step_by(FOLDS) {
                (within(block)..within(block + 1)).for_each(|step| sequence.values.clear(step));
            }
            offset += len;
        }
        let start = proposals::mixed_keeping_start(model, 1e-3).into();
        let trainer =
            Trainer::with_rules(Arc::clone(&rules), start, &rest, &request.training, watch)?;
        let mut run = Run::new(trainer, 0.01f64.max(1e-5 * steps as f64), Arc::default());
        run.advance(20, &rest, watch)?;
        // A held-out value or transition that the training part lacks must not have probability 0.
        let engine = Engine::new(proposals::mixed_keeping_start(run.model(), 0.1 / steps as f64));
        let engine = engine.watching(watch.clone());
        Ok(engine.log_likelihood(&data)? - engine.log_likelihood(&rest)?)
    };
    let folds: Vec<f64> = parallel::try_map::<_, _, TrainError>(0..FOLDS, fold)?;
    Ok(folds.iter().sum::<f64>() * request.steps as f64 / steps as f64)
}

/// The criteria of fitted models with different terms, on the values that all of them observe.
///
/// A lag makes the first values gaps, and a model that skips values would gain or lose by that
/// alone. So a model that observed more than the others is trained again on the common values.
/// Each model comes with its frozen numbers, and `data` must hold every model's terms.
pub fn compare(
    models: &[(&Model, &Frozen)],
    data: &[Sequence],
    watch: &Watch,
) -> Result<Vec<Criteria>, TrainError> {
    let observed: Vec<_> = models.iter().map(|it| as_observed(data.into(), it.0)).collect();
    let common = models.iter().fold(Cow::from(data), |data, it| as_observed(data, it.0));
    let gaps = |data: &[Sequence]| -> usize {
        data.iter().map(|sequence| sequence.values.missing()).sum()
    };
    let steps = total_steps(data);
    let criteria = |(&(model, frozen), own): (&(&Model, &Frozen), &Cow<[Sequence]>)| {
        let mut training = Training { frozen: frozen.clone(), ..Training::default() };
        if gaps(own) == gaps(&common) {
            training.iterations = 0;
        }
        // A trainer scores every model, because it counts known labels and a plain score does not.
        let trainer = Trainer::new(model.clone(), &common, &training, watch)?;
        let log_likelihood = trainer.run(&common, watch, |_| {})?.log_likelihood();
        Ok(Criteria { log_likelihood, parameters: model.free_parameters(frozen), steps })
    };
    models.iter().zip(&observed).map(criteria).collect()
}

/// `data` with a gap for each value whose term under `model` is missing.
fn as_observed<'a>(mut data: Cow<'a, [Sequence]>, model: &Model) -> Cow<'a, [Sequence]> {
    for effect in model.effects.list.iter().filter(|it| it.base.section() == Section::Emissions) {
        for Sequence { values, covariates, .. } in data.to_mut() {
            let Some(covariates) = covariates else { continue };
            let Some(term) = covariates.position(&model.terms()[effect.term].name) else {
                continue;
            };
            for step in (0..values.len()).filter(|&at| covariates.values[(at, term)].is_nan()) {
                match effect.base.column() {
                    Some(column) => values.set(step, column, f64::NAN),
                    None => values.clear(step),
                }
            }
        }
    }
    data
}
