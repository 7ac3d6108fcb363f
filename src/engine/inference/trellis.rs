//! Every number of the recursions over a few steps, exactly, for display and explanation.

use std::ops::Range;

use super::Method;
use super::table::ScaledTable;
use crate::engine::Engine;
use crate::engine::EngineError;
use crate::engine::arithmetic::{Exact, MaxPlus};
use crate::engine::operator::Direction;
use crate::math::Wide;
use crate::model::Sequence;

/// A state, and the steps already spent in it before this one. Only semi-Markov models have ages
/// other than 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot {
    /// The state.
    pub state: usize,
    /// The age of the stay: 0 at its first step.
    pub age: usize,
}

/// α, β, δ and all that follows from them, over some steps of one sequence.
///
/// Methods take a step of the whole sequence, and panic if it is outside [`Trellis::steps`]. A
/// probability conditioned on impossible data is 0.
#[derive(Clone, Debug)]
pub struct Trellis {
    pub(super) engine: Engine,
    pub(super) steps: Range<usize>,
    pub(super) emissions: ScaledTable,
    /// The move into each step. It is blank if the transitions are constant.
    pub(super) matrices: ScaledTable,
    /// α before the step's observation.
    pub(super) predictions: ScaledTable,
    pub(super) betas: ScaledTable,
    /// δ before the step's observation. It may be blank.
    pub(super) best_predictions: ScaledTable,
    pub(super) totals: Vec<Totals>,
    pub(super) preview: bool,
}

/// Sums over all slots at one step, without the tables' common factors.
#[derive(Clone, Copy, Debug)]
pub(super) struct Totals {
    predicted: Wide,
    alpha: Wide,
    joint: Wide,
}

impl Trellis {
    pub(super) fn from_tables(
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
        [predictions, betas]: [ScaledTable; 2],
    ) -> Result<Self, EngineError> {
        let data = [sequence];
        let exact = engine.pass(Exact, &data);
        let (emissions, matrices) =
            (exact.emissions(steps.clone())?, exact.matrices(steps.clone())?);
        let (engine, best_predictions) = (engine.clone(), ScaledTable::default());
        Ok(Self {
            engine,
            steps,
            emissions,
            matrices,
            predictions,
            betas,
            best_predictions,
            totals: Vec::new(),
            preview: false,
        }
        .with_totals())
    }

    /// Computes the sums that each step's probabilities are divided by.
    fn with_totals(mut self) -> Self {
        let ages = self.engine.ages();
        let totals = |step| {
            let mut totals = Totals { predicted: Wide::ZERO, alpha: Wide::ZERO, joint: Wide::ZERO };
            let by_state = self
                .predictions
                .row(step)
                .chunks_exact(ages)
                .zip(self.betas.row(step).chunks_exact(ages));
            for ((predictions, betas), &emission) in by_state.zip(self.emissions.row(step)) {
                for (&predicted, &beta) in predictions.iter().zip(betas) {
                    let alpha = predicted * emission;
                    totals = Totals {
                        predicted: totals.predicted + predicted,
                        alpha: totals.alpha + alpha,
                        joint: totals.joint + alpha * beta,
                    };
                }
            }
            totals
        };
        self.totals = self.steps.clone().map(totals).collect();
        self
    }

    /// The steps that this trellis covers: those asked for, and one more on each side.
    pub fn steps(&self) -> Range<usize> {
        self.steps.clone()
    }

    /// The engine that computed this trellis.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Whether this came from [`Trellis::preview`]. Then α, β and δ are each known only up to a
    /// factor at each step, so that only their shares within a step mean anything.
    pub fn is_preview(&self) -> bool {
        self.preview
    }

    fn slots(&self, state: usize) -> Range<usize> {
        state * self.engine.ages()..(state + 1) * self.engine.ages()
    }

    fn index(&self, slot: Slot) -> usize {
        slot.state * self.engine.ages() + slot.age
    }

    fn totals(&self, step: usize) -> Totals {
        self.totals[step - self.steps.start]
    }

    fn predicted_part(&self, step: usize, state: usize) -> Wide {
        self.predictions.row(step)[self.slots(state)].iter().copied().sum()
    }

    /// Σ over the ages of predicted × β.
    fn joint_part(&self, step: usize, state: usize) -> Wide {
        let (predictions, betas) = (self.predictions.row(step), self.betas.row(step));
        self.slots(state).map(|slot| predictions[slot] * betas[slot]).sum()
    }

    /// b(state, the observation at `step`): a probability or a density, and 1 at a gap.
    pub fn emission(&self, step: usize, state: usize) -> Wide {
        self.emissions.row(step)[state] * self.emissions.scale(step)
    }

    /// a(`from` → `to`) of the move into `step`, which is not the first of its sequence. With
    /// durations, it is the probability that `to` follows a stay in `from`.
    pub fn transition(&self, step: usize, from: usize, to: usize) -> Wide {
        if self.matrices.is_blank() {
            return Wide::from(self.engine.model().transitions.matrix()[(from, to)]);
        }
        self.matrices.row(step)[from * self.engine.states() + to]
    }

    /// P(the observations before `step`, `state` at `step`): α before its emission factor.
    pub fn predicted(&self, step: usize, state: usize) -> Wide {
        self.predicted_part(step, state) * self.predictions.scale(step)
    }

    /// α: P(the observations up to and including `step`, `state` at `step`).
    pub fn alpha(&self, step: usize, state: usize) -> Wide {
        self.predicted(step, state) * self.emission(step, state)
    }

    /// β: P(the observations after `step` | `state` at `step`). For a semi-Markov model it is the
    /// mean over the stay's ages, weighted by α, so that γ is still α × β / P.
    pub fn beta(&self, step: usize, state: usize) -> Wide {
        let predicted = self.predicted_part(step, state);
        if self.engine.ages() == 1 || predicted.is_zero() {
            return self.slot_beta(step, Slot { state, age: 0 });
        }
        self.joint_part(step, state) / predicted * self.betas.scale(step)
    }

    /// δ: the probability of the best path to `state` at `step`, with its observations.
    pub fn delta(&self, step: usize, state: usize) -> Wide {
        let ages = 0..self.engine.ages();
        ages.map(|age| self.slot_delta(step, Slot { state, age })).fold(Wide::ZERO, Wide::max)
    }

    /// [`Trellis::predicted`] of one age of a stay.
    pub fn slot_predicted(&self, step: usize, slot: Slot) -> Wide {
        self.predictions.row(step)[self.index(slot)] * self.predictions.scale(step)
    }

    /// α of one age of a stay.
    pub fn slot_alpha(&self, step: usize, slot: Slot) -> Wide {
        self.slot_predicted(step, slot) * self.emission(step, slot.state)
    }

    /// β of one age of a stay.
    pub fn slot_beta(&self, step: usize, slot: Slot) -> Wide {
        self.betas.row(step)[self.index(slot)] * self.betas.scale(step)
    }

    /// δ of one age of a stay. It is zero in a trellis made without δ.
    pub fn slot_delta(&self, step: usize, slot: Slot) -> Wide {
        if self.best_predictions.is_blank() {
            return Wide::ZERO;
        }
        self.best_predictions.row(step)[self.index(slot)]
            * self.best_predictions.scale(step)
            * self.emission(step, slot.state)
    }

    /// P(`state` at `step` | the observations before it).
    pub fn forecast(&self, step: usize, state: usize) -> Wide {
        self.predicted_part(step, state) / self.totals(step).predicted
    }

    /// The filter: P(`state` at `step` | the observations up to and including it).
    pub fn filter(&self, step: usize, state: usize) -> Wide {
        self.predicted_part(step, state) * self.emissions.row(step)[state] / self.totals(step).alpha
    }

    /// γ: P(`state` at `step` | all the observations).
    pub fn gamma(&self, step: usize, state: usize) -> Wide {
        self.joint_part(step, state) * self.emissions.row(step)[state] / self.totals(step).joint
    }

    /// ξ: P(`from` at `step` and `to` at the next | all the observations). Both must be covered.
    pub fn xi(&self, step: usize, from: usize, to: usize) -> Wide {
        let (predictions, next) = (self.predictions.row(step), step + 1);
        let arriving = |slot: usize| self.betas.row(next)[slot];
        let mut sum = Wide::ZERO;
        if self.engine.ages() == 1 {
            sum = predictions[from] * self.transition(next, from, to) * arriving(to);
        } else {
            let targets = self.slots(to).take(if from == to { usize::MAX } else { 1 });
            for target in targets {
                self.each_source(next, target, |source, weight| {
                    if self.slots(from).contains(&source) {
                        sum = sum + predictions[source] * weight * arriving(target);
                    }
                });
            }
        }
        // The common factors cancel, except for the next step's emissions and the ratio of β's
        // factors at the two steps.
        let factor = self.emissions.scale(next) * self.betas.scale(next) / self.betas.scale(step);
        sum * self.emissions.row(step)[from] * self.emissions.row(next)[to] * factor
            / self.totals(step).joint
    }

    /// −ln P(the observation at `step` | those before it), in nats. It is ∞ at an impossible step.
    pub fn surprise(&self, step: usize) -> f64 {
        let totals = self.totals(step);
        -(totals.alpha / totals.predicted * self.emissions.scale(step)).ln()
    }

    /// The state that [`Method::Posterior`] picks at `step`.
    pub fn posterior_state(&self, step: usize) -> usize {
        Method::pick((0..self.engine.states()).map(|state| self.gamma(step, state).to_f64()))
    }

    /// The state that [`Method::Filter`] picks at `step`.
    pub fn filter_state(&self, step: usize) -> usize {
        Method::pick((0..self.engine.states()).map(|state| self.filter(step, state).to_f64()))
    }

    /// ψ and its ties: the states at the step before from which a best path reaches `state`, lowest
    /// first. It is empty at the first covered step, and where no path leads.
    pub fn best_sources(&self, step: usize, state: usize) -> Vec<usize> {
        if step == self.steps.start || self.best_predictions.is_blank() {
            return Vec::new();
        }
        let (ages, mut terms) = (self.engine.ages(), Vec::new());
        for target in self.slots(state) {
            self.each_source(step, target, |source, weight| {
                let delta = self.best_predictions.row(step - 1)[source]
                    * self.emissions.row(step - 1)[source / ages];
                terms.push((source / ages, delta * weight));
            });
        }
        let best = terms.iter().map(|&(_, term)| term).fold(Wide::ZERO, Wide::max);
        let ties = terms.into_iter().filter(|(_, term)| term.share_of(best) > 1.0 - MaxPlus::TIE);
        let mut sources: Vec<usize> = ties.map(|(source, _)| source).collect();
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    /// Visits each slot that may lead to `slot` at `step`, lowest first, with the move's weight.
    fn each_source(&self, step: usize, slot: usize, mut visit: impl FnMut(usize, Wide)) {
        if !self.matrices.is_blank() {
            (0..self.engine.states())
                .for_each(|from| visit(from, self.transition(step, from, slot)));
        } else if let Ok(operator) = self.engine.operator(Exact, Direction::Forward) {
            operator.sources::<Exact>(slot, visit);
        }
    }
}
