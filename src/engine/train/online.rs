//! Online EM: training on a stream in constant memory.
//!
//! The stream is taken a batch at a time. Each batch gets a few updates, from its own expected
//! counts and those of the earlier batches. Old counts cannot be recomputed, so a first batch that
//! holds only one regime would permanently fit every state to that regime. A sample of the earlier
//! batches is therefore kept as well. From time to time the first model is trained afresh on it,
//! and replaces the current one if it is clearly better.

use std::sync::Arc;

use super::fragment::{FragmentCounts, expect_fragments};
use super::reservoir::Reservoir;
use super::update::{log_prior, maximise};
use super::{Outcome, TrainError, Trained, Trainer, Training, min_variances, notes};
use crate::engine::{Counts, EngineError, Watch};
use crate::math::normalize;
use crate::model::{Model, ModelError, Parameter, Remark, Rules, Sequence, Table};

/// The steps in a batch, unless there are many columns or the stays are long.
const BATCH: usize = 1 << 17;
/// The most updates that a fresh start gets.
const FRESH_UPDATES: usize = 40;

/// A model in training on data that comes a piece at a time.
#[derive(Clone, Debug)]
pub struct Online {
    model: Arc<Model>,
    /// The model that training began from.
    first: Arc<Model>,
    training: Training,
    rules: Rules,
    pub(super) batch_steps: usize,
    /// The batch that is being collected.
    batch: Vec<Sequence>,
    /// The position of its first step in the stream.
    origin: StreamPosition,
    /// P(state) at the last step of the previous batch, if this batch continues that sequence.
    carried: Option<Vec<f64>>,
    /// The counts of the earlier batches.
    past: Counts,
    past_steps: usize,
    /// A sample of the earlier batches.
    reservoir: Reservoir,
    /// The lowest ln P per step of any batch, under the model before that batch's updates.
    lowest: f64,
    steps: usize,
    /// Σ ln P of the earlier batches, each under the model as it was then.
    log_likelihood: f64,
    updates: usize,
    remarks: Vec<Remark>,
}

/// A step in the stream.
#[derive(Clone, Copy, Debug, Default)]
struct StreamPosition {
    sequence: usize,
    step: usize,
}

impl Online {
    /// A trainer with no data yet.
    pub fn new(model: impl Into<Arc<Model>>, training: &Training) -> Result<Self, TrainError> {
        let model = model.into();
        if model.has_varying_transitions() {
            let problem = "`--online` does not combine with continuous time, or with effects on \
                           the start or the transitions: train without it";
            return Err(ModelError::general(problem).into());
        }
        let columns = model.emissions.columns().unwrap_or(1);
        let longest_stay = model.transitions.ages();
        Ok(Self {
            rules: training.rules(&model)?,
            batch_steps: (BATCH / columns.div_ceil(8)).max(50 * longest_stay),
            past: Counts::empty(&model)?,
            training: training.clone(),
            first: Arc::clone(&model),
            model,
            batch: Vec::new(),
            origin: StreamPosition::default(),
            carried: None,
            past_steps: 0,
            reservoir: Reservoir::default(),
            lowest: f64::INFINITY,
            steps: 0,
            log_likelihood: 0.0,
            updates: 0,
            remarks: Vec::new(),
        })
    }

    /// The number of steps pushed so far.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Adds a new sequence, or extends the last one if `piece` `continues` it.
    pub fn push(
        &mut self,
        piece: Sequence,
        continues: bool,
        watch: &Watch,
    ) -> Result<(), TrainError> {
        // A piece that is joined to the one before takes its types, so its own are checked first.
        if continues && !piece.fits(&self.model.column_kinds()) {
            let sequence = self.origin.sequence + self.batch.len().saturating_sub(1);
            return Err(EngineError::Mismatch { sequence }.into());
        }
        let mut taken = 0;
        while taken < piece.len() {
            let continues = continues || taken > 0;
            if self.steps - self.past_steps == self.batch_steps {
                self.train_on_batch(continues, false, watch)?;
            }
            let room = self.batch_steps - (self.steps - self.past_steps);
            let part =
                Sequence { times: None, ..piece.slice(taken..piece.len().min(taken + room)) };
            (taken, self.steps) = (taken + part.len(), self.steps + part.len());
            match self.batch.last_mut().filter(|_| continues) {
                Some(open) => open.splice(open.len()..open.len(), &part),
                None => self.batch.push(part),
            }
        }
        Ok(())
    }

    /// The model after all that was pushed. A stream that fits in one batch gets plain Baum-Welch.
    /// If `watch` is cancelled, the last batch still gets one update.
    pub fn finish(mut self, watch: &Watch) -> Result<Trained, TrainError> {
        if self.steps == 0 {
            watch.tick(0)?;
            return Err(ModelError::general("the stream ended before its first value").into());
        }
        if self.past_steps == 0 && !watch.is_cancelled() {
            let trainer = Trainer::new(self.model, &self.batch, &self.training, watch)?;
            return trainer.run(&self.batch, watch, |_| {});
        }
        let mut outcome = Outcome::Converged;
        if TrainError::unless_cancelled(self.train_on_batch(false, true, watch))?.is_none() {
            (outcome, self.training.iterations) = (Outcome::Interrupted, 1);
            self.train_on_batch(false, false, &Watch::default())?;
        }
        let mut notes = notes::notes(&self.model, &self.remarks);
        notes.push("ln P sums the stream's batches, each under the model as it was then".into());
        Ok(Trained {
            model: Arc::unwrap_or_clone(self.model),
            history: vec![self.log_likelihood],
            iterations: self.updates,
            outcome,
            floored: notes::has_min_variance(&self.remarks),
            notes,
        })
    }

    /// Trains on the batch, and keeps its counts. If it is `cut`, its last sequence continues in
    /// the next batch.
    fn train_on_batch(
        &mut self,
        cut: bool,
        is_last: bool,
        watch: &Watch,
    ) -> Result<(), TrainError> {
        let earlier =
            self.rules.min_variances.iter().copied().chain(std::iter::repeat(f64::INFINITY));
        let found = min_variances(&self.model, &self.batch).into_iter().zip(earlier);
        self.rules.min_variances = found.map(|(least, earlier)| least.min(earlier)).collect();
        // Early counts came from a poorer model, so batch k gets a weight of about √k.
        let keep = (self.past_steps as f64 / self.steps as f64).sqrt();
        // The more counts there are, the less a batch can move the model.
        let rounds = match self.past_steps / self.batch_steps {
            0 => self.training.iterations,
            earlier => self.training.iterations.min(1 + 16 / earlier),
        };
        self.mix_in_first_model();
        let resumed = self.carried.is_some();
        let first_count = self.count(&self.model, cut, watch)?;
        let per_step = first_count.counts.log_likelihood / (self.steps - self.past_steps) as f64;
        let mut first_count = Some(first_count);
        let batches = self.past_steps / self.batch_steps;
        let is_due = is_last || batches.is_power_of_two() || per_step < self.lowest - 0.02;
        if batches > 0 {
            self.lowest = self.lowest.min(per_step);
            if is_due && self.training.iterations > 0 && self.try_fresh_start(cut, watch)? {
                first_count = None;
            }
        }
        let mut before = f64::NEG_INFINITY;
        for round in 0.. {
            let FragmentCounts { counts, last_shares } = match first_count.take() {
                Some(counted) => counted,
                None => self.count(&self.model, cut, watch)?,
            };
            let log_likelihood = counts.log_likelihood;
            let objective = log_likelihood + log_prior(&self.model, &self.rules);
            let mut all = self.past.clone();
            all.blend(keep, counts, 1.0, &self.model);
            if round < rounds {
                let (model, remarks) = maximise(&self.model, &all, &self.rules);
                (self.model, self.remarks, self.updates) =
                    (model.into(), remarks, self.updates + 1);
            }
            if round + 1 >= rounds || (objective - before).abs() < self.training.tolerance {
                self.log_likelihood += log_likelihood;
                (self.past, self.past_steps, self.carried) = (all, self.steps, last_shares);
                break;
            }
            before = objective;
        }
        let earlier = if self.batch.len() == 1 { self.origin.step } else { 0 };
        self.origin = StreamPosition {
            sequence: self.origin.sequence + self.batch.len() - usize::from(cut),
            step: self.batch.last().filter(|_| cut).map_or(0, |open| earlier + open.len()),
        };
        let ages = self.model.transitions.ages();
        self.reservoir.add(&self.batch, resumed, cut, (self.batch_steps / 256).max(20 * ages));
        self.batch.clear();
        Ok(())
    }

    /// Trains the first model on the sample and the batch. If it beats the current model there, it
    /// replaces that model, and its counts of the sample replace the earlier counts.
    fn try_fresh_start(&mut self, cut: bool, watch: &Watch) -> Result<bool, TrainError> {
        let count = |model: &Arc<Model>| {
            let past = self.reservoir.count(model, self.past_steps, watch)?;
            let mut all = past.clone();
            all.blend(1.0, self.count(model, cut, watch)?.counts, 1.0, model);
            Ok::<_, EngineError>((all, past))
        };
        // Training on a sample gains about half a nat there for each parameter, by chance.
        let margin = self.past_steps as f64 * self.model.parameters() as f64
            / self.reservoir.steps() as f64
            + 1e-4 * self.steps as f64;
        let threshold = count(&self.model)?.0.log_likelihood + margin;
        let (mut model, mut before) = (Arc::clone(&self.first), f64::NEG_INFINITY);
        for left in (0..FRESH_UPDATES).rev() {
            let (all, past) = match count(&model) {
                Err(EngineError::Impossible { .. }) => break,
                counts => counts?,
            };
            let gain = all.log_likelihood - before;
            let has_converged = gain < 1e-5 * self.steps as f64 || left == 0;
            if has_converged && all.log_likelihood > threshold {
                (self.model, self.past) = (model, past);
                return Ok(true);
            } else if has_converged || all.log_likelihood + left as f64 * gain < threshold {
                break;
            }
            (model, before) = (maximise(&model, &all, &self.rules).0.into(), all.log_likelihood);
        }
        Ok(false)
    }

    /// Mixes in the first model, with the weight of about one observation. Updates leave a
    /// probability near 0 for any event that the earlier batches lacked, and this batch may contain
    /// that event.
    fn mix_in_first_model(&mut self) {
        let (first, model) = (&self.first, Arc::make_mut(&mut self.model));
        let sequences: f64 = self.past.start.iter().sum();
        let can_vanish = |it: &Parameter| it.is_probability() || it.definition.range.0 == 0.0;
        for (table, _) in first.described().filter(|(_, parameter)| can_vanish(parameter)) {
            let seen = if table == Table::Start { sequences } else { self.past_steps as f64 };
            let firsts = first.numbers(table).into_iter().flatten();
            for (number, first) in model.numbers_mut(table).into_iter().flatten().zip(firsts) {
                *number += (first - *number) / (seen + 1.0);
            }
        }
        model.follow_transitions();
    }

    /// The counts of the batch and, if it is `cut`, P(state) at its last step. A cut in a sequence
    /// is neither a start nor an end.
    fn count(
        &self,
        model: &Model,
        cut: bool,
        watch: &Watch,
    ) -> Result<FragmentCounts, EngineError> {
        let (len, resumed) = (self.batch.len(), self.carried.is_some());
        let mut edges = vec![0, usize::from(resumed), len - usize::from(cut), len];
        edges.sort_unstable();
        edges.dedup();
        let (mut all, mut last_shares) = (Counts::empty(&self.model)?, None);
        for edges in edges.windows(2) {
            let carried = self.carried.as_ref().filter(|_| edges[0] == 0);
            let entry = carried.map(|shares| self.predicted_states(shares));
            let (sequences, is_cut) = (&self.batch[edges[0]..edges[1]], cut && edges[1] == len);
            let part = expect_fragments(model, sequences, entry, is_cut, watch)
                .map_err(|error| self.positioned_in_stream(error, edges[0]))?;
            all.blend(1.0, part.counts, 1.0, &self.model);
            last_shares = part.last_shares;
        }
        Ok(FragmentCounts { counts: all, last_shares })
    }

    /// `error` with its position counted from the start of the stream, and not from sequence
    /// `first` of the batch.
    fn positioned_in_stream(&self, mut error: EngineError, first: usize) -> EngineError {
        let (sequence, step) = match &mut error {
            EngineError::Impossible { sequence, step }
            | EngineError::Unsupported { sequence, step, .. } => (sequence, Some(step)),
            EngineError::Mismatch { sequence } | EngineError::Moves { sequence, .. } => {
                (sequence, None)
            }
            _ => return error,
        };
        if let Some(step) = step.filter(|_| first + *sequence == 0) {
            *step += self.origin.step;
        }
        *sequence += self.origin.sequence + first;
        error
    }

    /// P(state) a step after `shares`. A stay that spans two batches is counted as two.
    fn predicted_states(&self, shares: &[f64]) -> Vec<f64> {
        let own =
            |to: usize| if self.model.transitions.durations().is_some() { shares[to] } else { 0.0 };
        let arrivals =
            |to| self.model.transitions.matrix().column(to).zip(shares).map(|(a, share)| a * share);
        let mut next: Vec<f64> =
            (0..shares.len()).map(|to| own(to) + arrivals(to).sum::<f64>()).collect();
        normalize(&mut next);
        next
    }
}
