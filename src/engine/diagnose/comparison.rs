//! The model's likelihood, against that of a single state and that of the model refitted.

use std::borrow::Cow;

use super::evidence::{FEWEST_STEPS, about, threshold};
use super::remedy::TRAIN;
use super::{Diagnosis, Finding, Topic, Verdict};
use crate::engine::data::total_steps;
use crate::engine::{Engine, EngineError, TrainError, Trained, Trainer, Training};
use crate::math::Matrix;
use crate::model::{Axis, Constraint, Criteria, Frozen, Model, Section, Sequence, counted};

/// The likelihood of the model, beside that of a single state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gain {
    /// The model's ln P and size.
    pub model: Criteria,
    /// Those of one state of the same family, fitted to the same data.
    pub one_state: Criteria,
}

impl Gain {
    /// The gain in ln P.
    pub fn nats(&self) -> f64 {
        self.model.log_likelihood - self.one_state.log_likelihood
    }

    fn finding(&self, frozen: &Frozen) -> Finding {
        // Nothing in the single state is frozen, so training alone may never catch up with it.
        let remedy =
            if frozen.0.is_empty() { TRAIN } else { "Try training with fewer frozen parameters." };
        let (nats, each) =
            (about(self.nats().abs()), about(self.nats().abs() / self.model.steps as f64));
        // The single state was fitted to the same data, which is worth about a nat for each
        // parameter.
        let (verdict, sentence) = if -self.nats() > self.one_state.parameters as f64 + threshold(1)
        {
            (
                Verdict::Doubt,
                format!(
                    "A single state fits better than the model, by {nats} nats ({each} a step). \
                     {remedy}"
                ),
            )
        } else if self.nats() <= 0.0 {
            (Verdict::Note, "The model gains nothing over a single state.".into())
        } else if self.model.bic() >= self.one_state.bic() {
            (
                Verdict::Note,
                format!(
                    "The model gains {nats} nats over a single state, too little by BIC for its \
                     extra parameters."
                ),
            )
        } else {
            (
                Verdict::Good,
                format!("The model gains {nats} nats over a single state ({each} a step)."),
            )
        };
        Topic::Gain.finding(verdict, sentence)
    }
}

/// The likelihood of some steps, given those before them, under models that were fitted with and
/// without them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOut {
    /// The number of steps that the refits were trained on, from the start of the data.
    pub trained_steps: usize,
    /// The number of steps after those, which are held out.
    pub steps: usize,
    /// Their ln P under the model, refitted.
    pub refitted: f64,
    /// Their ln P under the model as it is, which may have been fitted to them.
    pub given: f64,
    /// Their ln P under one state, fitted like the refit.
    pub one_state: Option<f64>,
}

impl HeldOut {
    fn finding(&self) -> Finding {
        let each = |nats: f64| about(nats / self.steps as f64);
        let (seen, held) = (counted(self.trained_steps, "step"), self.steps);
        let lead = format!("Refitted on the first {seen}, the model predicts the next {held}");
        let (over_given, over_one) =
            (self.refitted - self.given, self.one_state.map(|it| self.refitted - it));
        // Under the true model, a likelihood ratio reaches e^x with a probability of e^−x at most.
        let (verdict, sentence) = if over_given > threshold(1).max(0.002 * held as f64) {
            (Verdict::Doubt, format!("{lead} better, by {} nats a step. {TRAIN}", each(over_given)))
        } else {
            match over_one {
                Some(gain) if gain > 0.0 => (
                    Verdict::Good,
                    format!("{lead} better than a single state, by {} nats a step.", each(gain)),
                ),
                Some(_) => (Verdict::Note, format!("{lead} no better than a single state does.")),
                None => (
                    Verdict::Good,
                    format!("{lead} little or no better, so more training would not help."),
                ),
            }
        };
        Topic::HeldOut.finding(verdict, sentence)
    }
}

/// A model of one state, with no zero that training would have to keep. Scores have no such model.
/// Nor do exact states, whose times of entry add densities to ln P that one state would lack.
fn one_state(model: &Model) -> Option<Model> {
    let mut single =
        Some(model).filter(|it| it.emissions.is_generative() && !it.has_exact_states())?.clone();
    single.select(Axis::State, &[0]).ok()?;
    single.effects.list.retain(|effect| effect.base.section() == Section::Emissions);
    for (table, parameter) in Vec::from_iter(single.described()) {
        let is_base = table.section() == Section::Emissions && table.term().is_none();
        let Some(numbers) = single.numbers_mut(table).filter(|_| is_base) else { continue };
        match parameter.definition.constraint {
            Constraint::Simplex => numbers.fill(1.0 / numbers.len() as f64),
            Constraint::UnitInterval => numbers.fill(0.5),
            Constraint::Positive => {
                numbers.iter_mut().filter(|it| **it == 0.0).for_each(|it| *it = 1.0)
            }
            _ => {}
        }
    }
    let end = model.end.as_ref().map(|_| vec![0.5]);
    let transitions = Matrix::filled(1, 1, if end.is_some() { 0.5 } else { 1.0 });
    Some(Model {
        end,
        effects: single.effects,
        ..Model::new(single.states, vec![1.0], transitions, single.emissions)
    })
}

/// Whether the data has transition scores, which have no counterpart in a model of one state.
fn has_scores(data: &[Sequence]) -> bool {
    data.iter().any(|sequence| sequence.transition_scores.is_some())
}

/// `model` after a few updates, unless it cannot be trained on `data`.
fn trained(
    engine: &Engine,
    model: Model,
    data: &[Sequence],
    training: Training,
) -> Result<Option<Trained>, EngineError> {
    let watch = engine.watch.clone().unwrap_or_default();
    let run =
        Trainer::new(model, data, &training, &watch).and_then(|it| it.run(data, &watch, |_| {}));
    watch.tick(0)?;
    match run {
        Ok(trained) => Ok(Some(trained)),
        Err(TrainError::Engine(error @ EngineError::OutOfMemory(_))) => Err(error),
        Err(_) => Ok(None),
    }
}

/// The first `steps` steps without their labels. If `whole` is set, a sequence that would be cut is
/// left out.
fn prefix(data: &[Sequence], mut steps: usize, whole: bool) -> Vec<Sequence> {
    let part = |sequence: &Sequence| {
        let len = sequence.len().min(steps);
        steps -= len;
        (len > 0 && (!whole || len == sequence.len()))
            .then(|| Sequence { labels: None, ..sequence.slice(0..len) })
    };
    data.iter().filter(|sequence| !sequence.is_empty()).map_while(part).collect()
}

fn held_out(
    engine: &Engine,
    data: &[Sequence],
    frozen: &Frozen,
    steps: usize,
) -> Result<Option<HeldOut>, EngineError> {
    let model = engine.model();
    // The refit is limited to about a second's work. Under a model with `end`, a cut would count as
    // the end of a sequence, so only whole sequences are used.
    let affordable =
        (50_000_000 / (engine.states().pow(2) + engine.slots() + 100)).max(FEWEST_STEPS);
    let all = prefix(data, steps.min(affordable), model.end.is_some());
    let first = prefix(&all, total_steps(&all) * 4 / 5, model.end.is_some());
    let (trained_steps, steps) = (total_steps(&first), total_steps(&all) - total_steps(&first));
    if total_steps(&all) < FEWEST_STEPS || trained_steps == 0 {
        return Ok(None);
    }
    let rest = |model: Model| -> Result<Option<f64>, EngineError> {
        let engine = Engine::new(model);
        Ok(Some(engine.log_likelihood(&all)? - engine.log_likelihood(&first)?)
            .filter(|nats| nats.is_finite()))
    };
    // A small pseudocount keeps a symbol that the first part lacks from being impossible.
    let refit = |model: Model, frozen: Frozen| {
        let training = Training { iterations: 30, tolerance: 0.01, pseudocount: 0.01, frozen };
        // At the variance floor, ln P measures the floor and not the fit.
        trained(engine, model, &first, training)?
            .filter(|it| !it.floored)
            .map_or(Ok(None), |it| rest(it.model))
    };
    let (refitted, given) =
        (refit(Model::clone(model), frozen.clone())?, rest(Model::clone(model))?);
    let one_state = one_state(model)
        .filter(|_| !has_scores(data))
        .map_or(Ok(None), |single| refit(single, Frozen::default()))?;
    Ok(refitted.zip(given).map(|(refitted, given)| HeldOut {
        trained_steps,
        steps,
        refitted,
        given,
        one_state,
    }))
}

pub fn report(
    engine: &Engine,
    data: &[Sequence],
    frozen: &Frozen,
    log_likelihood: f64,
    found: &mut Diagnosis,
) -> Result<(), EngineError> {
    let (model, steps) = (engine.model(), total_steps(data));
    if let Some(single) = one_state(model).filter(|_| model.states.len() > 1 && !has_scores(data)) {
        let is_labelled = data.iter().any(|sequence| sequence.labels.is_some());
        let bare =
            if is_labelled { Cow::Owned(prefix(data, steps, true)) } else { Cow::Borrowed(data) };
        // One update is exact, except for mixtures, effects and partly missing rows.
        let iterations = if model.symbols().is_some() && !model.emissions_vary() {
            1
        } else {
            (20_000_000 / steps.max(1)).clamp(2, 30)
        };
        let training = Training { iterations, tolerance: 0.01, ..Training::default() };
        let criteria = |parameters, log_likelihood| Criteria { log_likelihood, parameters, steps };
        found.gain = trained(engine, single, &bare, training)?.map(|single| Gain {
            model: criteria(model.free_parameters(frozen), log_likelihood),
            one_state: criteria(single.model.parameters(), single.log_likelihood()),
        });
    }
    found.held_out = held_out(engine, data, frozen, steps)?;
    found.findings.extend(found.gain.iter().map(|gain| gain.finding(frozen)));
    found.findings.extend(found.held_out.iter().map(HeldOut::finding));
    Ok(())
}
