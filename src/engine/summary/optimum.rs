//! The optimum next to a model, at which its errors are taken.

use crate::engine::train::Momentum;
use crate::engine::{Counts, Engine, TrainError, Trainer, Training, Watch};
use crate::math::{argmax, significant};
use crate::model::{Frozen, Model, ModelError, Part, Sequence, Table};

/// A model whose parameters, the start aside, can gain more nats than this was not fitted to the
/// data.
const MOST_GAIN: f64 = 1.0;
/// Training continues until an update gains less than this, so that a probability that tends to 0
/// comes close to it.
const TOLERANCE: f64 = 1e-6;

/// A local maximum of the likelihood.
pub(super) struct Optimum {
    pub model: Model,
    /// The expected counts under `model`.
    pub counts: Counts,
    /// The numbers that are not estimated.
    pub frozen: Frozen,
    /// The rise in ln P from optimising the start alone.
    pub start_gain: f64,
}

pub(super) fn find(
    model: &Model,
    data: &[Sequence],
    frozen: &Frozen,
    watch: &Watch,
) -> Result<Optimum, TrainError> {
    let (model, start_gain) = with_best_start(model, data, frozen, watch)?;
    let mut frozen = frozen.clone();
    if data.len() == 1 && !model.stationary {
        let of_start = model.tables().into_iter().filter(|table| table.base() == Table::Start);
        frozen.0.extend(of_start.map(Part::Table));
    }
    let training = Training { tolerance: TOLERANCE, frozen: frozen.clone(), ..Training::default() };
    let mut trainer = Trainer::new(model, data, &training, watch)?;
    let (before, mut momentum) = (trainer.objective(), Momentum::default());
    while trainer.outcome().is_none() {
        let last = trainer.objective();
        momentum.update(&mut trainer, data, watch)?;
        if trainer.objective() - last < TOLERANCE {
            // Only a plain update can show that training has converged.
            momentum = Momentum::default();
        }
        let gain = trainer.objective() - before;
        if gain > MOST_GAIN {
            return Err(ModelError::general(format!(
                "this model is not at an optimum for this data: training gains {} nats or more, \
                 and standard errors hold only at one. Run `hmm-tui train MODEL DATA -o FITTED` \
                 first, or repeat any `--since` and `--until` that the model was fitted with",
                significant(gain, 3)
            ))
            .into());
        }
    }
    let (model, counts) = (Model::clone(trainer.model()), trainer.counts().clone());
    Ok(Optimum { model, counts, frozen, start_gain })
}

/// `model` with the start that explains `data` best, and the rise in ln P.
fn with_best_start(
    model: &Model,
    data: &[Sequence],
    frozen: &Frozen,
    watch: &Watch,
) -> Result<(Model, f64), TrainError> {
    let is_frozen = model.entries(Table::Start).any(|entry| frozen.contains(entry));
    if model.stationary || !model.normalized {
        return Ok((model.clone(), 0.0));
    } else if data.len() == 1 && !is_frozen && model.effects.on(Table::Start).next().is_none() {
        // The likelihood of one sequence is linear in the start, so the best start is certain.
        let first = Engine::new(model.clone()).watching(watch.clone()).expect(data)?.start;
        let ratio = |(seen, &probability): (&f64, &f64)| {
            if probability > 0.0 { seen / probability } else { 0.0 }
        };
        let ratios: Vec<f64> = first.iter().zip(&model.start).map(ratio).collect();
        let best = argmax(&ratios);
        let start = (0..ratios.len()).map(|state| f64::from(state == best)).collect();
        return Ok((Model { start, ..model.clone() }, ratios[best].ln()));
    }
    let mut frozen = frozen.clone();
    let others = model.tables().into_iter().filter(|table| table.base() != Table::Start);
    frozen.0.extend(others.map(Part::Table));
    let training = Training { frozen, ..Training::default() };
    let trained = Trainer::new(model.clone(), data, &training, watch)?.run(data, watch, |_| {})?;
    let gain = trained.log_likelihood() - trained.history[0];
    Ok((trained.model, gain))
}
