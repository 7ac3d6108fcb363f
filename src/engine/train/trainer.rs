//! Baum-Welch, one update at a time.

use std::sync::Arc;

use super::degenerate::{Narrowing, PointMasses};
use super::update::{log_prior, maximise};
use super::{Outcome, TrainError, Trained, Training, min_variances, notes};
use crate::engine::data::total_steps;
use crate::engine::{Counts, Engine, EngineError, Watch};
use crate::model::{Frozen, Model, Remark, Rules, Sequence};

/// A model in training. Every call must be given the data that it was created with.
#[derive(Clone, Debug)]
pub struct Trainer {
    model: Arc<Model>,
    counts: Counts,
    rules: Arc<Rules>,
    iterations: usize,
    tolerance: f64,
    history: Vec<f64>,
    /// ln P, with the pseudocounts' term.
    objective: f64,
    /// What the last update added to the objective.
    gain: f64,
    remarks: Vec<Remark>,
    /// Whether some steps have known states.
    labelled: bool,
}

impl Trainer {
    /// Scores `model`, and runs the E step of the first update.
    pub fn new(
        model: impl Into<Arc<Model>>,
        data: &[Sequence],
        training: &Training,
        watch: &Watch,
    ) -> Result<Self, TrainError> {
        let model = model.into();
        let rules = Rules { min_variances: min_variances(&model, data), ..training.rules(&model)? };
        Ok(Self::with_rules(Arc::new(rules), model, data, training, watch)?)
    }

    /// Like [`Trainer::new`], with rules that many trainers share.
    pub(in crate::engine) fn with_rules(
        rules: Arc<Rules>,
        model: Arc<Model>,
        data: &[Sequence],
        training: &Training,
        watch: &Watch,
    ) -> Result<Self, EngineError> {
        let counts = expect(&model, data, watch)?;
        Ok(Self {
            iterations: training.iterations,
            tolerance: training.tolerance,
            history: vec![counts.log_likelihood],
            objective: counts.log_likelihood + log_prior(&model, &rules),
            gain: f64::INFINITY,
            remarks: Vec::new(),
            labelled: data.iter().any(|sequence| sequence.labels.is_some()),
            model,
            counts,
            rules,
        })
    }

    /// The model after the updates so far.
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The expected counts under that model, which the next update is made from.
    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    /// ln P after each number of updates, from none.
    pub fn history(&self) -> &[f64] {
        &self.history
    }

    /// What training maximises: ln P + pseudocount × Σ ln p.
    pub fn objective(&self) -> f64 {
        self.objective
    }

    /// Whether the last update held some variance at its minimum.
    pub fn is_at_min_variance(&self) -> bool {
        notes::has_min_variance(&self.remarks)
    }

    pub(in crate::engine) fn narrowing(&self, masses: &PointMasses) -> Narrowing {
        masses.narrowing(&self.model, &self.remarks)
    }

    /// Why training should stop here, if it should.
    pub fn outcome(&self) -> Option<Outcome> {
        if self.tolerance > 0.0 && self.gain < self.tolerance {
            Some(Outcome::Converged)
        } else {
            (self.updates_left() == 0).then_some(Outcome::Limit)
        }
    }

    pub(super) fn frozen(&self) -> &Frozen {
        &self.rules.frozen
    }

    pub(in crate::engine) fn updates_left(&self) -> usize {
        self.iterations.saturating_sub(self.history.len() - 1)
    }

    /// Notes for the user about the model and the last update.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = notes::notes(&self.model, &self.remarks);
        if self.labelled {
            notes.push(
                "this ln P is of the data together with its labels, which `score` leaves out"
                    .into(),
            );
        }
        notes
    }

    /// The model that the next update makes. It takes no pass over the data.
    pub fn next_model(&self) -> Model {
        maximise(&self.model, &self.counts, &self.rules).0
    }

    /// Makes one update. After an error, nothing has changed.
    pub fn step(&mut self, data: &[Sequence], watch: &Watch) -> Result<(), TrainError> {
        let (model, remarks) = maximise(&self.model, &self.counts, &self.rules);
        let model = Arc::new(model);
        let counts = expect(&model, data, watch)?;
        self.accept(model, counts.log_likelihood, remarks, data)?;
        self.counts = counts;
        Ok(())
    }

    /// The counts under `target`, if its objective is higher than the present one.
    fn counts_if_better(
        &self,
        target: &Arc<Model>,
        data: &[Sequence],
        watch: &Watch,
    ) -> Result<Option<Counts>, EngineError> {
        let counts = match expect(target, data, watch) {
            Err(EngineError::Impossible { .. }) => return Ok(None),
            counts => counts?,
        };
        let objective = counts.log_likelihood + log_prior(target, &self.rules);
        Ok((objective > self.objective).then_some(counts))
    }

    /// Moves to `target` in place of an update, if that raises the objective. Returns whether it
    /// did.
    pub(in crate::engine) fn move_if_better(
        &mut self,
        target: Model,
        data: &[Sequence],
        watch: &Watch,
    ) -> Result<bool, TrainError> {
        let target = Arc::new(target);
        let Some(counts) = self.counts_if_better(&target, data, watch)? else { return Ok(false) };
        self.accept(target, counts.log_likelihood, self.remarks.clone(), data)?;
        (self.counts, self.gain) = (counts, f64::INFINITY);
        Ok(true)
    }

    /// Like [`Trainer::move_if_better`], for a `target` whose variances may be below the minimum.
    /// If it moves, it returns the model that the next update makes.
    pub(in crate::engine) fn extrapolate(
        &mut self,
        target: Model,
        data: &[Sequence],
        watch: &Watch,
    ) -> Result<Option<Model>, TrainError> {
        let target = Arc::new(target);
        let Some(counts) = self.counts_if_better(&target, data, watch)? else { return Ok(None) };
        let (next, remarks) = maximise(&target, &counts, &self.rules);
        if notes::has_min_variance(&remarks) {
            return Ok(None);
        }
        self.accept(target, counts.log_likelihood, remarks, data)?;
        // A step that overshoots gains little, which is no sign of convergence.
        (self.counts, self.gain) = (counts, f64::INFINITY);
        Ok(Some(next))
    }

    /// Replaces the result of the last update by `model`, which may have another structure. Later
    /// calls must be given this `data`.
    pub(in crate::engine) fn replace_model(
        &mut self,
        model: Model,
        data: &[Sequence],
    ) -> Result<(), EngineError> {
        self.model = model.into();
        self.counts = expect(&self.model, data, &Watch::default())?;
        self.objective = self.counts.log_likelihood + log_prior(&self.model, &self.rules);
        self.history.pop();
        self.history.push(self.counts.log_likelihood);
        Ok(())
    }

    /// Makes the last update, which needs only a forward pass to score it.
    fn last_step(&mut self, data: &[Sequence], watch: &Watch) -> Result<(), TrainError> {
        let (model, remarks) = maximise(&self.model, &self.counts, &self.rules);
        let model = Arc::new(model);
        let scores = Engine::unchecked(Arc::clone(&model)).watching(watch.clone()).score(data)?;
        self.accept(model, scores.iter().map(|score| score.log_likelihood).sum(), remarks, data)
    }

    fn accept(
        &mut self,
        model: Arc<Model>,
        log_likelihood: f64,
        remarks: Vec<Remark>,
        data: &[Sequence],
    ) -> Result<(), TrainError> {
        let objective = log_likelihood + log_prior(&model, &self.rules);
        let gain = objective - self.objective;
        if gain.is_nan() || gain < -self.rounding_allowance(data, notes::has_min_variance(&remarks))
        {
            return Err(TrainError::Fell { update: self.history.len(), drop: -gain });
        }
        self.history.push(log_likelihood);
        (self.model, self.objective, self.gain, self.remarks) = (model, objective, gain, remarks);
        Ok(())
    }

    /// The largest fall in the objective that rounding errors can explain.
    fn rounding_allowance(&self, data: &[Sequence], at_min_variance: bool) -> f64 {
        let steps = total_steps(data);
        // Nearly singular covariances keep only a few digits of their determinant.
        let each_column = if at_min_variance { 1e-4 } else { 1e-6 };
        let each_step = self.model.covariance_side().map_or(1e-9, |side| each_column * side as f64);
        1e-9 * self.objective.abs() + each_step * steps as f64
    }

    /// Trains to the end, and calls `each` after every update. If `watch` is cancelled, the result
    /// holds the model so far.
    pub fn run(
        mut self,
        data: &[Sequence],
        watch: &Watch,
        each: impl FnMut(&Self),
    ) -> Result<Trained, TrainError> {
        self.converge(data, watch, each)?;
        Ok(self.finish())
    }

    /// Ends the training with `model` as its result, whose state i is the trainer's state
    /// `order[i]`.
    pub(in crate::engine) fn finish_reordered(mut self, model: Model, order: &[usize]) -> Trained {
        for Remark::NoData { state, .. }
        | Remark::MinVariance { state }
        | Remark::Limit { state, .. } in &mut self.remarks
        {
            *state = order.iter().position(|old| old == state).unwrap_or(*state);
        }
        self.model = model.into();
        self.finish()
    }

    /// Makes the remaining updates. The counts are stale afterwards.
    pub(in crate::engine) fn converge(
        &mut self,
        data: &[Sequence],
        watch: &Watch,
        mut each: impl FnMut(&Self),
    ) -> Result<(), TrainError> {
        while self.outcome().is_none() {
            // A score ignores labels, so labelled data needs a full E step.
            let is_last = !self.labelled && self.updates_left() == 1;
            let step = if is_last { Self::last_step } else { Self::step };
            if TrainError::unless_cancelled(step(self, data, watch))?.is_none() {
                break;
            }
            each(self);
        }
        Ok(())
    }

    pub(in crate::engine) fn finish(self) -> Trained {
        Trained {
            outcome: self.outcome().unwrap_or(Outcome::Interrupted),
            floored: self.is_at_min_variance(),
            notes: self.notes(),
            iterations: self.history.len() - 1,
            history: self.history,
            model: Arc::unwrap_or_clone(self.model),
        }
    }
}

pub(in crate::engine) fn expect(
    model: &Arc<Model>,
    data: &[Sequence],
    watch: &Watch,
) -> Result<Counts, EngineError> {
    watch.tick(0)?;
    Engine::unchecked(Arc::clone(model)).watching(watch.clone()).expect(data)
}
