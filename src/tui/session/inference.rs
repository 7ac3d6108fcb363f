//! Keeps the results of inference consistent with the model and the data. Small passes run at once,
//! and large ones in the background. Results that a change makes stale are dropped, and never
//! shown.

use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use super::Session;
use crate::engine::{Checkpoints, Engine, EngineError, Score, Trellis};
use crate::model::{Model, Sequence};
use crate::tui::state::Action;
use crate::tui::state::inference::{Inference, Progress, Splice, step_cost};

const CHECKPOINTS: &str = "checkpoints";
const WINDOW: &str = "window";
const SCORES: &str = "scores";
/// A pass of at most this many multiplications runs on the explorer's thread.
const QUICK_PASS: usize = 500_000;
/// So does the window around the cursor, if each step takes at most this many.
const QUICK_STEP: usize = 128;

impl Session {
    pub fn engine(&self) -> &Arc<Engine> {
        prepared(&self.inference.engine, self.model())
    }

    /// The checkpoints of the cursor's sequence, unless they are still being made.
    pub fn checkpoints(&self) -> Option<&Arc<Checkpoints>> {
        match &self.inference.progress {
            Progress::Done(checkpoints) if self.inference.sequence == self.cursor.sequence => {
                Some(checkpoints)
            }
            _ => None,
        }
    }

    /// The exact numbers around the cursor, unless they are still being worked out.
    pub fn trellis(&self) -> Option<&Trellis> {
        self.trellis_or_preview().filter(|trellis| !trellis.is_preview())
    }

    /// Like [`Session::trellis`], but an approximate preview is accepted.
    pub fn trellis_or_preview(&self) -> Option<&Trellis> {
        let is_here =
            self.inference.sequence == self.cursor.sequence && !self.sequence().is_empty();
        self.inference
            .window
            .as_ref()
            .filter(|window| is_here && covers(&window.steps(), &self.around(1)))
    }

    /// The error that stopped the checkpoints from being computed, if any.
    pub fn error(&self) -> Option<EngineError> {
        if let Progress::Failed(error) = self.inference.progress { Some(error) } else { None }
    }

    /// Every sequence's score, once there are several and they are known.
    pub fn scores(&self) -> Option<&[Score]> {
        self.inference.scores.as_deref()
    }

    /// ln P of all the sequences.
    pub fn total(&self) -> Option<f64> {
        let scored =
            self.scores().map(|scores| scores.iter().map(|score| score.log_likelihood).sum());
        // With known states, training maximises the joint likelihood, which is a different number.
        let run = self.run().filter(|_| self.sequence().labels.is_none());
        scored.or(run.map(|run| run.updates[run.at].log_likelihood))
    }

    pub fn is_inferring(&self) -> bool {
        [CHECKPOINTS, WINDOW, SCORES].into_iter().any(|name| self.is_running(name))
    }

    pub fn forget_inference(&mut self) {
        [CHECKPOINTS, WINDOW, SCORES].into_iter().for_each(|name| self.cancel(name));
        self.inference = Inference { sequence: self.cursor.sequence, ..Inference::default() };
    }

    /// Uses checkpoints of the current model that training has already computed.
    pub fn adopt(&mut self, engine: Engine, sequence: usize, checkpoints: Checkpoints) {
        self.inference.engine = Arc::new(Arc::new(engine).into());
        (self.inference.sequence, self.inference.progress) =
            (sequence, Progress::Done(Arc::new(checkpoints)));
    }

    /// Drops the checkpoints of `sequence`, to free memory before training computes new ones. The
    /// result shows whether a job still holds them.
    pub fn release_checkpoints(&mut self, sequence: usize) -> Weak<Checkpoints> {
        if sequence != self.inference.sequence {
            return Weak::new();
        }
        let released = self.checkpoints().map(Arc::downgrade).unwrap_or_default();
        self.cancel(CHECKPOINTS);
        self.request(Action::ReleaseCheckpoints);
        self.inference.progress = Progress::Awaited;
        released
    }

    fn forget_window(&mut self) {
        self.cancel(WINDOW);
        (self.inference.window, self.inference.asked) = (None, None);
    }

    pub fn note_splice(&mut self, sequence: usize, removed: Range<usize>, inserted: usize) {
        self.cancel(SCORES);
        (self.inference.scores, self.inference.are_scores_asked) = (None, false);
        if sequence != self.inference.sequence {
            return;
        }
        self.forget_window();
        let splice = Splice { removed, inserted };
        self.inference.progress = match std::mem::take(&mut self.inference.progress) {
            Progress::Done(checkpoints) => Progress::Behind(checkpoints, splice),
            Progress::Behind(checkpoints, earlier) => {
                Progress::Behind(checkpoints, earlier.then(splice))
            }
            Progress::Editing(None) => Progress::Editing(Some(splice)),
            Progress::Editing(Some(earlier)) => Progress::Editing(Some(earlier.then(splice))),
            Progress::Wanted | Progress::Computing | Progress::Awaited | Progress::Failed(_) => {
                self.cancel(CHECKPOINTS);
                Progress::Wanted
            }
        };
    }

    /// Starts the inference that the screen needs, unless it is done or under way.
    pub fn infer(&mut self) {
        if self.inference.sequence != self.cursor.sequence {
            self.cancel(CHECKPOINTS);
            self.forget_window();
            (self.inference.sequence, self.inference.progress) =
                (self.cursor.sequence, Progress::Wanted);
        }
        if !self.sequence().is_empty() {
            self.update_checkpoints();
            self.update_window();
        }

        if self.data().len() > 1
            && !self.is_training()
            && !std::mem::replace(&mut self.inference.are_scores_asked, true)
        {
            self.in_background(
                SCORES,
                |engine, data| engine.score(data),
                |session, scores| session.inference.scores = scores.ok(),
            );
        }
    }

    /// Runs `work` on the cursor's sequence, on this thread if it `is_quick`, or else as a job.
    fn compute<T: Send + 'static>(
        &mut self,
        name: &'static str,
        is_quick: bool,
        work: impl FnOnce(&Engine, &Sequence) -> T + Send + 'static,
        done: impl FnOnce(&mut Session, T) + Send + 'static,
    ) {
        if is_quick {
            self.cancel(name);
            let result = work(self.engine(), self.sequence());
            return done(self, result);
        }
        let index = self.cursor.sequence;
        self.in_background(name, move |engine, data| work(engine, &data[index]), done);
    }

    /// Runs `work` as a job, with an engine that stops when the job is cancelled.
    pub fn in_background<T: Send + 'static>(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&Engine, &[Sequence]) -> T + Send + 'static,
        done: impl FnOnce(&mut Session, T) + Send + 'static,
    ) {
        let (engine, model, data) =
            (Arc::clone(&self.inference.engine), Arc::clone(self.model()), Arc::clone(self.data()));
        self.spawn(
            name,
            move |job| work(&prepared(&engine, &model).watching(job.watch.clone()), &data),
            done,
        );
    }

    fn update_checkpoints(&mut self) {
        let is_quick = self.sequence().len().saturating_mul(step_cost(self.model())) <= QUICK_PASS;
        match std::mem::replace(&mut self.inference.progress, Progress::Computing) {
            Progress::Awaited if self.is_training() => self.inference.progress = Progress::Awaited,
            Progress::Wanted | Progress::Awaited => {
                self.compute(CHECKPOINTS, is_quick, Checkpoints::new, |session, checkpoints| {
                    session.inference.progress =
                        checkpoints.map(Arc::new).map_or_else(Progress::Failed, Progress::Done);
                })
            }
            Progress::Behind(checkpoints, splice) => {
                self.inference.progress = Progress::Editing(None);
                let Splice { removed, inserted } = splice.clone();
                let work = move |engine: &Engine, sequence: &Sequence| {
                    let mut checkpoints = Arc::unwrap_or_clone(checkpoints);
                    let changed = checkpoints.edit(engine, sequence, removed, inserted)?;
                    Ok((Arc::new(checkpoints), changed))
                };
                self.compute(CHECKPOINTS, is_quick, work, |session, edited| {
                    session.take_edited(splice, edited)
                });
            }
            progress => self.inference.progress = progress,
        }
    }

    fn take_edited(
        &mut self,
        splice: Splice,
        edited: Result<(Arc<Checkpoints>, Range<usize>), EngineError>,
    ) {
        match (edited, std::mem::take(&mut self.inference.progress)) {
            (Err(_), _) => {}
            (Ok((checkpoints, _)), Progress::Editing(Some(later))) => {
                (self.inference.progress, self.inference.has_unreported_edits) =
                    (Progress::Behind(checkpoints, later), true);
            }
            (Ok((checkpoints, changed)), _) => {
                self.inference.progress = Progress::Done(checkpoints);
                if !std::mem::take(&mut self.inference.has_unreported_edits) {
                    let Splice { removed, inserted } = splice;
                    self.request(Action::Spliced { removed, inserted, changed });
                }
            }
        }
    }

    fn around(&self, radius: usize) -> Range<usize> {
        let step = self.cursor.step;
        step.saturating_sub(radius)..self.sequence().len().min(step + radius + 1)
    }

    /// Whether it is cheap to compute the trellis for every step that the Observations pane shows.
    pub fn is_step_cheap(&self) -> bool {
        step_cost(self.model()) <= 16 * QUICK_STEP
    }

    fn update_window(&mut self) {
        let width = usize::from(self.ui.size.width);
        let radius = 2 + if self.is_step_cheap() { width } else { width / 8 };
        let checkpoints = self.checkpoints().cloned();
        let is_exact = checkpoints.is_some();
        let is_enough = |(steps, exact): &(Range<usize>, bool)| {
            *exact == is_exact && covers(steps, &self.around(radius))
        };
        if self.inference.asked.as_ref().is_some_and(is_enough) {
            return;
        }
        let steps = self.around(2 * radius);
        self.inference.asked = Some((steps.clone(), is_exact));
        let is_quick = step_cost(self.model()) <= QUICK_STEP
            || self.sequence().len().saturating_mul(step_cost(self.model())) <= QUICK_PASS / 4;
        let work = move |engine: &Engine, sequence: &Sequence| match checkpoints {
            Some(checkpoints) => checkpoints.trellis(engine, sequence, steps).map(Some),
            None => Trellis::preview(engine, sequence, steps),
        };
        self.compute(WINDOW, is_quick && is_exact, work, |session, window| match window {
            Ok(window) => session.inference.window = window,
            Err(error) => session.warn(error),
        });
    }
}

/// The engine for `model`, built on first use. Readers and edits have already checked the model,
/// and checking all of it again would cost more than an edit does.
fn prepared<'a>(engine: &'a OnceLock<Arc<Engine>>, model: &Arc<Model>) -> &'a Arc<Engine> {
    engine.get_or_init(|| {
        debug_assert_eq!(model.check_numbers(), Ok(()));
        Arc::new(Engine::unchecked(Arc::clone(model)))
    })
}

fn covers(steps: &Range<usize>, wanted: &Range<usize>) -> bool {
    steps.start <= wanted.start && wanted.end <= steps.end
}

#[cfg(test)]
mod tests {
    use crate::tui::{Driver, Launch};

    #[test]
    fn released_checkpoints_are_freed_and_made_again_if_training_brings_none() {
        let mut driver = Driver::new(Launch::of("gc"), 80, 24).unwrap();
        let before = driver.text();
        assert_eq!(driver.app.release_checkpoints(0).strong_count(), 0);
        assert!(driver.app.checkpoints().is_none());
        driver.settle();
        assert_eq!(driver.text(), before);
    }
}
