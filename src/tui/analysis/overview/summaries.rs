//! Keeps the digests up to date in the background: one of the whole sequence, and a finer one of the
//! part in view once the user zooms past what the first can show.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::digest::{Bin, Digest, Spread};
use super::signal::Signal;
use crate::engine::{Checkpoints, Engine};
use crate::model::Sequence;
use crate::tui::App;

/// The steps, times the states, that one thread scans at a time.
const PIECE: usize = 1 << 16;
/// The pieces between two reports to the screen.
const BATCH: usize = 64;
const PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(in crate::tui::analysis) struct Summaries {
    pub whole: Digest,
    detail: Digest,
    /// Edits leave the bins of `whole` uneven. This takes its place once the edits have paused.
    even: Digest,
    is_uneven: bool,
    pub signal: Option<Arc<Signal>>,
    /// Which signal the user has chosen.
    pub choice: usize,
    made_for: Option<Subject>,
}

#[derive(Clone, Copy, PartialEq)]
struct Subject {
    revision: u64,
    sequence: usize,
    choice: usize,
}

impl Subject {
    fn of(app: &App) -> Self {
        let choice = app.analysis.summaries.choice;
        Self { revision: app.revision(), sequence: app.cursor.sequence, choice }
    }
}

#[derive(Clone, Copy)]
enum Level {
    Whole,
    Detail,
    Even,
}

impl Level {
    fn job(self) -> &'static str {
        match self {
            Self::Whole => "summarising",
            Self::Detail => "zooming",
            Self::Even => "evening",
        }
    }

    fn digest(self, app: &mut App) -> &mut Digest {
        match self {
            Self::Whole => &mut app.analysis.summaries.whole,
            Self::Detail => &mut app.analysis.summaries.detail,
            Self::Even => &mut app.analysis.summaries.even,
        }
    }

    fn reset(self, app: &mut App, steps: Range<usize>) {
        app.cancel(self.job());
        *self.digest(app) = Digest::blank(steps, app.model().states.len());
    }

    /// A job is left to finish when the model changes, or training would never let one finish.
    fn update(self, app: &mut App) {
        if app.is_running(self.job()) || self.digest(app).is_current() {
            return;
        }
        let (runs, subject) = (self.digest(app).outdated(), Subject::of(app));
        let (Some(checkpoints), Some(signal)) = (app.checkpoints(), &app.analysis.summaries.signal)
        else {
            return;
        };
        let (checkpoints, signal) = (Arc::clone(checkpoints), Arc::clone(signal));
        let (engine, data) = (Arc::clone(app.engine()), Arc::clone(app.data()));
        let work = move |job: &crate::tui::Job| {
            let scan = Summariser {
                engine: &engine,
                checkpoints: &checkpoints,
                sequence: &data[subject.sequence],
                signal: &signal,
            };
            let groups = scan.group(&runs);
            for batch in groups.chunks(BATCH) {
                let wanted = batch.par_iter().filter(|_| !job.watch.is_cancelled());
                let bins: Vec<_> = wanted
                    .flat_map_iter(|runs| runs.iter().cloned().zip(scan.bins(runs)))
                    .collect();
                job.post(move |app| {
                    let is_current = app.analysis.summaries.made_for == Some(subject);
                    for (steps, bin) in bins {
                        self.digest(app).fill(steps, bin, is_current);
                    }
                });
            }
        };
        app.spawn(self.job(), work, |_, ()| {});
    }
}

impl Summaries {
    /// The best digest for `window`, unless all that there is describes something else.
    pub fn of<'a>(app: &'a App, window: &Range<usize>) -> Option<&'a Digest> {
        let Self { whole, detail, made_for, .. } = &app.analysis.summaries;
        let fine = !whole.resolves(window) && detail.resolves(window) && detail.is_filled();
        let fits = made_for.as_ref()?.sequence == app.cursor.sequence
            && whole.states == app.model().states.len();
        fits.then_some(if fine { detail } else { whole })
    }

    /// Whether the digest of the whole sequence is final.
    pub fn are_current(app: &App) -> bool {
        let summaries = &app.analysis.summaries;
        summaries.made_for == Some(Subject::of(app)) && summaries.whole.is_current()
    }

    /// Outdates everything. What was known of the same sequence stays on show meanwhile.
    fn outdate(app: &mut App, is_same_sequence: bool) {
        let (steps, states) = (0..app.sequence().len(), app.model().states.len());
        let signal = Signal::new(app.model(), app.analysis.summaries.choice);
        let mut old = std::mem::take(&mut app.analysis.summaries.whole);
        let is_alike = is_same_sequence && old.states == states;
        Level::Even.reset(app, 0..0);
        if is_alike && old.steps() == steps && !app.analysis.summaries.is_uneven {
            old.outdate(steps.clone());
            app.analysis.summaries.whole = old;
            app.analysis.summaries.detail.outdate(steps);
        } else {
            Level::Detail.reset(app, 0..0);
            Level::Whole.reset(app, steps);
            let whole = &mut app.analysis.summaries.whole;
            for steps in whole.outdated().into_iter().filter(|_| is_alike) {
                whole.fill(steps.clone(), old.over(steps), false);
            }
        }
        let summaries = &mut app.analysis.summaries;
        (summaries.signal, summaries.is_uneven) = (Some(Arc::new(signal)), false);
    }

    pub fn refresh(app: &mut App, window: Range<usize>) {
        let (subject, steps) = (Subject::of(app), 0..app.sequence().len());
        if app.checkpoints().is_none() || steps.is_empty() {
            return;
        }
        let before = app.analysis.summaries.made_for.replace(subject);
        if before != Some(subject) {
            let is_same = before.is_some_and(|before| before.sequence == subject.sequence);
            Self::outdate(app, is_same);
        }
        if !app.analysis.summaries.whole.resolves(&window) {
            if !app.analysis.summaries.detail.resolves(&window) {
                let margin = window.len() / 2;
                let around =
                    window.start.saturating_sub(margin)..steps.end.min(window.end + margin);
                Level::Detail.reset(app, around);
            }
            Level::Detail.update(app);
        }
        Level::Whole.update(app);
        Level::Even.update(app);
        let summaries = &mut app.analysis.summaries;
        if summaries.even.steps() == steps && summaries.even.is_current() {
            (summaries.whole, summaries.is_uneven) = (std::mem::take(&mut summaries.even), false);
        }
    }
}

/// Stops the jobs that hold the checkpoints. They go on when there are new ones.
pub(in crate::tui) fn stop_summarising(app: &mut App) {
    [Level::Whole, Level::Detail, Level::Even].into_iter().for_each(|it| app.cancel(it.job()));
}

/// Follows an edit of the data that changed γ and the path only within `changed`.
pub(in crate::tui) fn spliced(
    app: &mut App,
    removed: Range<usize>,
    inserted: usize,
    changed: Range<usize>,
) {
    let subject = Subject::of(app);
    let before = Subject { revision: subject.revision.wrapping_sub(1), ..subject };
    let summaries = &mut app.analysis.summaries;
    if summaries.made_for == Some(before) && summaries.whole.splice(removed, inserted) {
        summaries.whole.outdate(changed);
        (summaries.made_for, summaries.is_uneven) = (Some(subject), true);
        app.cancel(Level::Whole.job());
        Level::Even.reset(app, 0..0);
        app.after(Level::Even.job(), PAUSE, |app| Level::Even.reset(app, 0..app.sequence().len()));
        Level::Detail.reset(app, 0..0);
    }
}

struct Summariser<'a> {
    engine: &'a Engine,
    checkpoints: &'a Checkpoints,
    sequence: &'a Sequence,
    signal: &'a Signal,
}

impl Summariser<'_> {
    fn piece(&self) -> usize {
        (PIECE / self.engine.model().states.len()).max(2048)
    }

    /// Neighbouring runs, in groups that are each worth one scan.
    fn group<'r>(&self, runs: &'r [Range<usize>]) -> Vec<&'r [Range<usize>]> {
        let together = |a: &Range<usize>, b: &Range<usize>| {
            a.end == b.start && a.start / self.piece() == b.start / self.piece()
        };
        runs.chunk_by(together).collect()
    }

    fn bins(&self, runs: &[Range<usize>]) -> Vec<Bin> {
        let mut bins: Vec<_> = runs.iter().map(|steps| self.seen(steps.clone())).collect();
        let (mut at, steps) = (0, runs[0].start..runs[runs.len() - 1].end);
        // Impossible data has no posterior, and its bins hold the data alone.
        for start in
            steps.clone().step_by(2 * self.piece()).filter(|_| self.checkpoints.path().is_some())
        {
            let piece = start..steps.end.min(start + 2 * self.piece());
            let Ok(scan) = self.checkpoints.scan(self.engine, self.sequence, piece.clone()) else {
                break;
            };
            for (step, (gamma, &surprise)) in piece.zip(scan.posteriors.rows().zip(&scan.surprises))
            {
                at += usize::from(step == runs[at].end);
                bins[at].believe(step, gamma, surprise);
            }
        }
        bins
    }

    /// What the data and the path say of `steps`.
    fn seen(&self, steps: Range<usize>) -> Bin {
        let mut bin = Bin::empty(self.engine.model().states.len());
        let value = |step| self.signal.at(&self.sequence.values, step);
        bin.data = Spread::over(steps.clone().filter_map(value));
        if let Some(path) = self.checkpoints.path() {
            let path = path.states.slice(steps.clone());
            path.segments().for_each(|run| bin.visits[run.state] += run.steps.len() as u32);
            if !self.signal.is_share() {
                let place = |end: f64| steps.clone().position(|step| value(step) == Some(end));
                bin.extremes = [bin.data.low, bin.data.high].map(|end| path.get(place(end)?));
            }
            if let Some(labels) = &self.sequence.labels {
                let known =
                    steps.zip(path.iter()).filter_map(|(step, ours)| labels.get(step).zip(ours));
                for (theirs, ours) in known {
                    bin.known += 1;
                    bin.mistakes += usize::from(theirs != ours);
                }
            }
        }
        bin
    }
}
