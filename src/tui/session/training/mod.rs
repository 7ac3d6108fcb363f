//! Baum-Welch in the background, and going back and forth through its updates.
//!
//! A run is one step of the history, however many updates it has.

mod worker;

use std::sync::Arc;

use worker::Report;

use super::{Session, terms};
use crate::engine::{Sampler, TrainError, Training, interchangeable, nudged};
use crate::model::{Model, Sequence, counted, parse_number};
use crate::tui::state::training::{Run, Update};
use crate::tui::state::{Change, Outcome, Refusal};

/// The steps that `:sample` draws by default, and at most.
const SAMPLED: usize = 500;
const MOST_SAMPLED: usize = 1_000_000;
const TRAINING: &str = "training";
/// The most parameters that a run stores over all its models. Past it, older models are dropped.
const MOST_KEPT: usize = 4_000_000;

impl Session {
    /// The training that made the model on screen, if it has not been changed since.
    pub fn run(&self) -> Option<&Run> {
        self.document.status.run.as_ref()
    }

    pub fn is_training(&self) -> bool {
        self.is_running(TRAINING)
    }

    /// The present settings of training.
    pub fn training_rules(&self) -> Training {
        Training { frozen: self.frozen().clone(), ..self.training.rules.clone() }
    }

    pub fn toggle_training(&mut self) {
        if !self.stop_training() {
            self.train(self.training.rules.iterations, false);
        }
    }

    /// Stops at the update on screen, and returns whether training was running.
    pub fn stop_training(&mut self) -> bool {
        let was_training = self.is_training();
        self.cancel(TRAINING);
        self.training.pending = 0;
        if let Some(run) = self.document.status.run.as_mut().filter(|_| was_training) {
            run.ending = Some("stopped");
        }
        was_training
    }

    /// Goes back or forward through the updates. Forward from the last makes a new one.
    pub fn step_through_updates(&mut self, by: isize) {
        if by > 0 && self.is_training() && self.training.is_stepping {
            self.training.pending += 1;
            return;
        }
        self.stop_training();
        match self.run() {
            Some(run) if by < 0 && run.at > 0 || by > 0 && !run.is_at_end() => {
                let wanted = run.at.saturating_add_signed(by).min(run.updates.len() - 1);
                let is_kept = |at: &usize| run.updates[*at].model.is_some();
                let kept = if by < 0 {
                    (0..=wanted).rfind(is_kept)
                } else {
                    (wanted..run.updates.len()).find(is_kept)
                };
                self.show_update(kept.unwrap_or(run.at));
            }
            _ if by > 0 => self.train(1, true),
            _ => self.inform("This is the model before any update; . makes one"),
        }
    }

    pub fn show_update(&mut self, at: usize) {
        let status = &mut self.document.status;
        let Some(run) = &mut status.run else { return };
        let Some(Update { model: Some(model), version, .. }) = run.updates.get(at).cloned() else {
            return;
        };
        (run.at, status.versions.model, status.is_trained) =
            (at, version, at > 0 || run.was_trained);
        self.apply(Change::Model(model));
    }

    fn train(&mut self, iterations: usize, is_stepping: bool) {
        if self.data().iter().all(|sequence| sequence.is_empty()) {
            return self.warn("There is no data to train on. Press i to type some");
        }
        self.training.is_stepping = is_stepping;
        let rules = Training { iterations, ..self.training_rules() };
        let (model, data, sequence) =
            (Arc::clone(self.model()), Arc::clone(self.data()), self.cursor.sequence);
        self.spawn(
            TRAINING,
            move |job| worker::train(job, model, &data, sequence, &rules),
            Session::end_training,
        );
    }

    fn take_report(&mut self, report: Report) {
        if self.run().is_none() {
            self.begin_run(report.before);
        }
        self.document.forget_redo();
        let kept = (MOST_KEPT / self.model().parameters().max(1)).max(2);
        let document = &mut self.document;
        let Some(run) = &mut document.status.run else { return };
        run.updates.truncate(run.at + 1);
        for (model, log_likelihood) in report.updates {
            document.revision += 1;
            run.updates.push(Update {
                model: Some(model),
                log_likelihood,
                version: document.revision,
            });
        }
        let last = run.updates.len() - 1;
        run.updates
            .iter_mut()
            .skip(1)
            .take(last.saturating_sub(kept))
            .for_each(|old| old.model = None);
        (run.ending, run.notes) = (None, report.notes);
        self.show_update(last);
        if let Some(view) = report.view {
            self.adopt(view.engine, view.sequence, view.checkpoints);
        }
    }

    fn begin_run(&mut self, log_likelihood: f64) {
        let (model, status) = (Arc::clone(self.model()), self.document.status.clone());
        self.record("the training", vec![Change::Model(Arc::clone(&model))], status.clone());
        let first = Update { model: Some(model), log_likelihood, version: status.versions.model };
        let was_trained = status.is_trained;
        self.document.status.run =
            Some(Run { updates: vec![first], at: 0, ending: None, notes: Vec::new(), was_trained });
    }

    /// A note, if the data is so short that training can overfit it.
    fn overfitting(&self) -> Option<String> {
        let steps: usize = self.data().iter().map(|sequence| sequence.len()).sum();
        let (model, free) = (self.model(), self.model().free_parameters(self.frozen()));
        let values = steps * model.emissions.columns().unwrap_or(1);
        (values <= free).then(|| {
            format!(
                "With only {} for {}, the model has memorised the data. \
                 :sample replaces it by {SAMPLED} steps from the untrained model",
                counted(values, "observation"),
                counted(free, "free parameter"),
            )
        })
    }

    fn end_training(&mut self, ended: Result<worker::Ending, TrainError>) {
        let pending = std::mem::take(&mut self.training.pending);
        let ending = match ended {
            Ok(ending) => ending,
            Err(error) => return self.warn(format!("Cannot train: {error}")),
        };
        self.take_report(ending.report);
        let is_stepping = self.training.is_stepping;
        let overfitting = self.overfitting();
        let Some(run) = &mut self.document.status.run else { return };
        run.ending =
            Some(ending.outcome.name()).filter(|&word| !is_stepping || word == "converged");
        if let Some(note) = overfitting.filter(|_| run.ending.is_some()) {
            run.ending = Some("overfitted");
            run.notes.insert(0, note);
        }
        let notes = run.notes.join(". ");
        if !interchangeable(self.model()).is_empty() {
            self.warn(format!("{notes}. :nudge sets them apart"));
        } else if !notes.is_empty() {
            self.inform(format!("Note: {notes}"));
        }
        if pending > 0 {
            self.train(pending, true);
        }
    }
}

/// Replaces the data by a sample of the model as it was before this run of training.
pub fn sample(session: &mut Session, steps: &str) -> Outcome {
    let steps = if steps.is_empty() { Some(SAMPLED) } else { steps.parse().ok() };
    let steps = steps.filter(|steps| (1..=MOST_SAMPLED).contains(steps));
    let steps =
        steps.ok_or(format!("give from 1 to {MOST_SAMPLED} steps; `hmm-tui sample` makes more"))?;
    let untrained = session.run().and_then(|run| run.updates[0].model.clone());
    let model = untrained.unwrap_or_else(|| Arc::clone(session.model()));
    let data = unlabelled(&sampled(&model, steps, session.revision())?);
    session.change("the sample", [Change::Model(model), Change::Data(Arc::new(data))]);
    session
        .inform(format!("Sampled {}. t trains on them, and u goes back", counted(steps, "step")));
    Ok(())
}

/// `steps` steps of `model`. A model with `end` stops by itself, so it gives several sequences.
pub fn sampled(model: &Model, steps: usize, seed: u64) -> Result<Vec<Sequence>, Refusal> {
    let (sampler, mut sample, mut left) = (Sampler::new(model)?, Vec::new(), steps);
    while left > 0 {
        let mut walk = sampler.walk(seed, sample.len());
        let mut drawn = walk.take(left);
        if let Some(error) = walk.error() {
            return Err(error.into());
        }
        terms::add_to_sample(model, &mut drawn)?;
        left -= drawn.len();
        sample.push(Sequence { name: format!("sample {}", sample.len() + 1), ..drawn });
    }
    Ok(sample)
}

/// The sample without its true states, which would make training supervised.
pub fn unlabelled(sample: &[Sequence]) -> Vec<Sequence> {
    sample.iter().map(|it| Sequence { labels: None, ..it.clone() }).collect()
}

pub fn train_for(session: &mut Session, updates: &str) -> Outcome {
    let mut rules = session.training.rules.clone();
    if !updates.is_empty() {
        rules.iterations =
            updates.parse().ok().filter(|&count| count > 0).ok_or("give a number of updates")?;
    }
    rules.check()?;
    session.stop_training();
    session.train(rules.iterations, false);
    Ok(())
}

fn set(session: &mut Session, rules: Training) -> Outcome {
    rules.check()?;
    session.inform(format!(
        "Training will use pseudocount {} and tolerance {}",
        rules.pseudocount, rules.tolerance
    ));
    session.training.rules = rules;
    Ok(())
}

pub fn set_pseudocount(session: &mut Session, value: &str) -> Outcome {
    set(session, Training { pseudocount: parse_number(value)?, ..session.training.rules.clone() })
}

pub fn set_tolerance(session: &mut Session, value: &str) -> Outcome {
    set(session, Training { tolerance: parse_number(value)?, ..session.training.rules.clone() })
}

/// Perturbs the parameters slightly, so that training can separate identical states.
pub fn nudge(session: &mut Session, _: &str) -> Outcome {
    let model = nudged(session.model(), session.frozen(), session.revision());
    session.change("the nudge", [Change::Model(Arc::new(model))]);
    session.inform("Nudged. Press t to train again");
    Ok(())
}
