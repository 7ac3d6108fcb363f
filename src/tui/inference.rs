//! Keeps the numbers on screen true to the model and the data. Small work is done on the spot, and
//! the rest in the background. Whatever a change makes stale is dropped at once, and never shown.

use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use super::{App, analysis};
use crate::engine::{Checkpoints, Engine, EngineError, Score, Trellis};
use crate::model::{Model, Sequence};

const CHECKPOINTS: &str = "checkpoints";
const WINDOW: &str = "window";
const SCORES: &str = "scores";
/// Passes of at most this many multiplications, and windows at this many a step, fit between frames.
const QUICK_PASS: usize = 500_000;
const QUICK_STEP: usize = 128;

/// `inserted` steps in place of `removed`.
#[derive(Clone)]
struct Splice {
    removed: Range<usize>,
    inserted: usize,
}

impl Splice {
    /// One splice that does what this one and then `next` do.
    fn then(self, next: Self) -> Self {
        let start = self.removed.start.min(next.removed.start);
        let end = (self.removed.start + self.inserted).max(next.removed.end);
        Self {
            removed: start..end + self.removed.len() - self.inserted,
            inserted: end - start - next.removed.len() + next.inserted,
        }
    }
}

/// How far the checkpoints of the cursor's sequence have got.
#[derive(Default)]
enum Progress {
    #[default]
    Wanted,
    Computing,
    /// Training is making the next one.
    Awaited,
    Done(Arc<Checkpoints>),
    /// The checkpoints from before an edit of the data.
    Behind(Arc<Checkpoints>, Splice),
    /// A job is catching up with an edit. Any made since then wait here.
    Editing(Option<Splice>),
    Failed(EngineError),
}

#[derive(Default)]
pub(super) struct Inference {
    /// Made by whichever thread needs it first, since that is slow for a large vocabulary.
    engine: Arc<OnceLock<Arc<Engine>>>,
    /// The sequence that the checkpoints and the window describe.
    sequence: usize,
    progress: Progress,
    /// Whether edits have gone by that the overview did not hear of.
    has_skipped: bool,
    window: Option<Trellis>,
    /// The steps last asked for, and whether exactly.
    asked: Option<(Range<usize>, bool)>,
    scores: Option<Vec<Score>>,
    are_scores_asked: bool,
}

/// Roughly the multiplications in one step of a pass.
pub(super) fn step_cost(model: &Model) -> usize {
    let ages = model.transitions.durations().map_or(0, |durations| 4 * durations.max());
    // Symbols are only looked up, but a large table of them is slow to prepare.
    let shows = model.emission_parameters();
    let shows = if model.symbols().is_some() { shows / 512 } else { 8 * shows };
    model.states.len() * (model.states.len() + ages) + shows + 4
}

impl App {
    pub(crate) fn engine(&self) -> &Arc<Engine> {
        prepared(&self.inference.engine, self.model())
    }

    /// The checkpoints of the cursor's sequence, unless they are still being made.
    pub(crate) fn checkpoints(&self) -> Option<&Arc<Checkpoints>> {
        match &self.inference.progress {
            Progress::Done(checkpoints) if self.inference.sequence == self.cursor.sequence => {
                Some(checkpoints)
            }
            _ => None,
        }
    }

    /// The exact numbers around the cursor, unless they are still being worked out.
    pub(crate) fn trellis(&self) -> Option<&Trellis> {
        self.glimpse().filter(|trellis| !trellis.is_preview())
    }

    /// Like [`App::trellis`], but a preview will do.
    pub(super) fn glimpse(&self) -> Option<&Trellis> {
        let is_here =
            self.inference.sequence == self.cursor.sequence && !self.sequence().is_empty();
        self.inference
            .window
            .as_ref()
            .filter(|window| is_here && covers(&window.steps(), &self.around(1)))
    }

    /// Why there are no checkpoints, if there will be none.
    pub(super) fn error(&self) -> Option<EngineError> {
        if let Progress::Failed(error) = self.inference.progress { Some(error) } else { None }
    }

    /// Every sequence's score, once there are several and they are known.
    pub(crate) fn scores(&self) -> Option<&[Score]> {
        self.inference.scores.as_deref()
    }

    /// ln P of all the sequences.
    pub(crate) fn total(&self) -> Option<f64> {
        let scored =
            self.scores().map(|scores| scores.iter().map(|score| score.log_likelihood).sum());
        // Labels hold training to their states, which makes its likelihood another one.
        let run = self.run().filter(|_| self.sequence().labels.is_none());
        scored.or(run.map(|run| run.updates[run.at].log_likelihood))
    }

    pub(super) fn is_inferring(&self) -> bool {
        [CHECKPOINTS, WINDOW, SCORES].into_iter().any(|name| self.is_running(name))
    }

    pub(super) fn forget_inference(&mut self) {
        [CHECKPOINTS, WINDOW, SCORES].into_iter().for_each(|name| self.cancel(name));
        self.inference = Inference { sequence: self.cursor.sequence, ..Inference::default() };
    }

    /// Takes checkpoints of the present model that were made elsewhere.
    pub(super) fn adopt(&mut self, engine: Engine, sequence: usize, checkpoints: Checkpoints) {
        self.inference.engine = Arc::new(Arc::new(engine).into());
        (self.inference.sequence, self.inference.progress) =
            (sequence, Progress::Done(Arc::new(checkpoints)));
    }

    /// Lets go of the checkpoints of `sequence`, to make room for training's next. Jobs may hold them yet.
    pub(super) fn release_checkpoints(&mut self, sequence: usize) -> Weak<Checkpoints> {
        if sequence != self.inference.sequence {
            return Weak::new();
        }
        let released = self.checkpoints().map(Arc::downgrade).unwrap_or_default();
        self.cancel(CHECKPOINTS);
        analysis::stop_summarising(self);
        self.inference.progress = Progress::Awaited;
        released
    }

    fn forget_window(&mut self) {
        self.cancel(WINDOW);
        (self.inference.window, self.inference.asked) = (None, None);
    }

    pub(super) fn note_splice(&mut self, sequence: usize, removed: Range<usize>, inserted: usize) {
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

    /// Starts whatever work the screen needs and lacks.
    pub(super) fn infer(&mut self) {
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
                |app, scores| app.inference.scores = scores.ok(),
            );
        }
    }

    /// Runs `work` on the cursor's sequence: here if it `is_quick`, and else in the background.
    fn compute<T: Send + 'static>(
        &mut self,
        name: &'static str,
        is_quick: bool,
        work: impl FnOnce(&Engine, &Sequence) -> T + Send + 'static,
        done: impl FnOnce(&mut App, T) + Send + 'static,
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
    pub(crate) fn in_background<T: Send + 'static>(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&Engine, &[Sequence]) -> T + Send + 'static,
        done: impl FnOnce(&mut App, T) + Send + 'static,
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
                self.compute(CHECKPOINTS, is_quick, Checkpoints::new, |app, checkpoints| {
                    app.inference.progress =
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
                self.compute(CHECKPOINTS, is_quick, work, |app, edited| {
                    app.take_edited(splice, edited)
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
                (self.inference.progress, self.inference.has_skipped) =
                    (Progress::Behind(checkpoints, later), true);
            }
            (Ok((checkpoints, changed)), _) => {
                self.inference.progress = Progress::Done(checkpoints);
                if !std::mem::take(&mut self.inference.has_skipped) {
                    analysis::spliced(self, splice.removed, splice.inserted, changed);
                }
            }
        }
    }

    fn around(&self, reach: usize) -> Range<usize> {
        let step = self.cursor.step;
        step.saturating_sub(reach)..self.sequence().len().min(step + reach + 1)
    }

    /// Whether steps are cheap enough for the trellis to cover every one in Observations.
    pub(super) fn is_light(&self) -> bool {
        step_cost(self.model()) <= 16 * QUICK_STEP
    }

    fn update_window(&mut self) {
        let width = usize::from(self.size.width);
        let reach = 2 + if self.is_light() { width } else { width / 8 };
        let checkpoints = self.checkpoints().cloned();
        let is_exact = checkpoints.is_some();
        let is_enough = |(steps, exact): &(Range<usize>, bool)| {
            *exact == is_exact && covers(steps, &self.around(reach))
        };
        if self.inference.asked.as_ref().is_some_and(is_enough) {
            return;
        }
        let steps = self.around(2 * reach);
        self.inference.asked = Some((steps.clone(), is_exact));
        let is_quick = step_cost(self.model()) <= QUICK_STEP
            || self.sequence().len().saturating_mul(step_cost(self.model())) <= QUICK_PASS / 4;
        let work = move |engine: &Engine, sequence: &Sequence| match checkpoints {
            Some(checkpoints) => checkpoints.trellis(engine, sequence, steps).map(Some),
            None => Trellis::preview(engine, sequence, steps),
        };
        self.compute(WINDOW, is_quick && is_exact, work, |app, window| match window {
            Ok(window) => app.inference.window = window,
            Err(error) => app.warn(error),
        });
    }
}

fn prepared<'a>(engine: &'a OnceLock<Arc<Engine>>, model: &Arc<Model>) -> &'a Arc<Engine> {
    engine.get_or_init(|| Arc::new(Engine::new(Arc::clone(model))))
}

fn covers(steps: &Range<usize>, wanted: &Range<usize>) -> bool {
    steps.start <= wanted.start && wanted.end <= steps.end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_checkpoints_are_freed_and_made_again_if_training_brings_none() {
        let mut driver = crate::tui::Driver::new(crate::tui::Launch::of("gc"), 80, 24).unwrap();
        let before = driver.text();
        assert_eq!(driver.app.release_checkpoints(0).strong_count(), 0);
        assert!(driver.app.checkpoints().is_none());
        driver.settle();
        assert_eq!(driver.text(), before);
    }

    #[test]
    fn merged_splices_touch_everything_that_either_did() {
        let splices = |len: usize| {
            let ranges = (0..=len).flat_map(move |start| (start..=len).map(move |end| start..end));
            ranges.flat_map(|removed| {
                (0..3).map(move |inserted| Splice { removed: removed.clone(), inserted })
            })
        };
        let apply = |items: &[usize], splice: &Splice| {
            [
                &items[..splice.removed.start],
                &vec![99; splice.inserted],
                &items[splice.removed.end..],
            ]
            .concat()
        };
        let old = [0, 1, 2, 3, 4];
        for first in splices(old.len()) {
            let middle = apply(&old, &first);
            for second in splices(middle.len()) {
                let (new, merged) =
                    (apply(&middle, &second), apply(&old, &first.clone().then(second)));
                assert_eq!(new.len(), merged.len());
                assert!(
                    new.iter().zip(&merged).all(|(new, merged)| *merged == 99 || new == merged)
                );
            }
        }
    }
}
