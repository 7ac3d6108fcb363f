//! Baum-Welch in the background, and going back and forth through its updates.
//!
//! A run is one step of the history, however many updates it has.

mod worker;

use std::sync::Arc;

use worker::Report;

use super::{App, Change, Outcome};
use crate::engine::{TrainError, Training, interchangeable, nudged};
use crate::model::{Model, parse_number};

const TRAINING: &str = "training";
/// The numbers that a run keeps for going back. Past it, only the first and latest models stay.
const MOST_KEPT: usize = 4_000_000;

/// How the next run goes.
#[derive(Default)]
pub(super) struct Settings {
    pub rules: Training,
    /// Single updates that were asked for while another was being made.
    owed: usize,
    is_stepping: bool,
}

/// The model after some number of updates.
#[derive(Clone)]
pub(crate) struct Update {
    /// `None` if it was let go to save memory.
    pub model: Option<Arc<Model>>,
    /// Of all the data.
    pub log_likelihood: f64,
    /// The document's version while this model is shown.
    version: u64,
}

/// The updates since the model was last changed by anything else.
#[derive(Clone)]
pub(crate) struct Run {
    /// The first is the model that training began with.
    pub updates: Vec<Update>,
    /// The update on screen.
    pub at: usize,
    /// How it ended, in a word, unless it is going on or being stepped.
    pub ending: Option<&'static str>,
    pub notes: Vec<String>,
    was_trained: bool,
}

impl Run {
    /// The model that the update on screen was made from.
    pub fn before(&self) -> Option<&Arc<Model>> {
        self.updates[self.at.checked_sub(1)?].model.as_ref()
    }

    fn is_at_end(&self) -> bool {
        self.at + 1 == self.updates.len()
    }
}

impl App {
    /// The training that made the model on screen, if it has not been changed since.
    pub(crate) fn run(&self) -> Option<&Run> {
        self.document.status.run.as_ref()
    }

    pub(crate) fn is_training(&self) -> bool {
        self.is_running(TRAINING)
    }

    /// The rules that training goes by now.
    pub(crate) fn training_rules(&self) -> Training {
        Training { frozen: self.frozen().clone(), ..self.training.rules.clone() }
    }

    pub(super) fn toggle_training(&mut self) {
        if !self.stop_training() {
            self.train(self.training.rules.iterations, false);
        }
    }

    /// Stops at the update on screen, and says whether training was going on.
    pub(super) fn stop_training(&mut self) -> bool {
        let was_training = self.is_training();
        self.cancel(TRAINING);
        self.training.owed = 0;
        if let Some(run) = self.document.status.run.as_mut().filter(|_| was_training) {
            run.ending = Some("stopped");
        }
        was_training
    }

    /// Goes back or forward through the updates. Forward from the last makes a new one.
    pub(crate) fn scrub(&mut self, by: isize) {
        if by > 0 && self.is_training() && self.training.is_stepping {
            self.training.owed += 1;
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
            _ => self.say("This is the model before any update; . makes one"),
        }
    }

    pub(super) fn show_update(&mut self, at: usize) {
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
            App::end_training,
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

    fn end_training(&mut self, ended: Result<worker::Ending, TrainError>) {
        let owed = std::mem::take(&mut self.training.owed);
        let ending = match ended {
            Ok(ending) => ending,
            Err(error) => return self.warn(format!("Cannot train: {error}")),
        };
        self.take_report(ending.report);
        let is_stepping = self.training.is_stepping;
        let Some(run) = &mut self.document.status.run else { return };
        run.ending =
            Some(ending.outcome.name()).filter(|&word| !is_stepping || word == "converged");
        let notes = run.notes.join(". ");
        if !interchangeable(self.model()).is_empty() {
            self.warn(format!("{notes}. :nudge sets them apart"));
        } else if !notes.is_empty() {
            self.say(format!("Note: {notes}"));
        }
        if owed > 0 {
            self.train(owed, true);
        }
    }
}

pub(super) fn train_for(app: &mut App, updates: &str) -> Outcome {
    let mut rules = app.training.rules.clone();
    if !updates.is_empty() {
        rules.iterations =
            updates.parse().ok().filter(|&count| count > 0).ok_or("give a number of updates")?;
    }
    rules.check()?;
    app.stop_training();
    app.train(rules.iterations, false);
    Ok(())
}

fn set(app: &mut App, rules: Training) -> Outcome {
    rules.check()?;
    app.say(format!(
        "Training goes on with pseudocount {} and tolerance {}",
        rules.pseudocount, rules.tolerance
    ));
    app.training.rules = rules;
    Ok(())
}

pub(super) fn set_pseudocount(app: &mut App, value: &str) -> Outcome {
    set(app, Training { pseudocount: parse_number(value)?, ..app.training.rules.clone() })
}

pub(super) fn set_tolerance(app: &mut App, value: &str) -> Outcome {
    set(app, Training { tolerance: parse_number(value)?, ..app.training.rules.clone() })
}

/// Shakes the numbers a little, so that training can part states that are alike.
pub(super) fn nudge(app: &mut App, _: &str) -> Outcome {
    let model = nudged(app.model(), app.frozen(), app.revision());
    app.change("the nudge", [Change::Model(Arc::new(model))]);
    app.say("Nudged. Press t to train again");
    Ok(())
}
