//! Keeps the digests up to date in the background: one of the whole sequence, and a finer one of the
//! part in view once the user zooms past what the first can show.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::digest::{Bin, Digest, Spread, Values};
use super::signal::Signal;
use crate::engine::{Checkpoints, Engine};
use crate::model::Sequence;
use crate::tui::analysis::Analysis;
use crate::tui::context::{Context, Scene};
use crate::tui::session::{JobHandle, Session};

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
    pub signals: Arc<[Signal]>,
    /// Which signal the user has put first.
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
    fn of(scene: &Scene<Analysis>) -> Self {
        let choice = scene.own.summaries.choice;
        Self { revision: scene.revision(), sequence: scene.cursor.sequence, choice }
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

    fn digest(self, summaries: &mut Summaries) -> &mut Digest {
        match self {
            Self::Whole => &mut summaries.whole,
            Self::Detail => &mut summaries.detail,
            Self::Even => &mut summaries.even,
        }
    }

    fn reset(self, cx: &mut Context<Analysis>, steps: Range<usize>) {
        cx.cancel(self.job());
        *self.digest(&mut cx.own.summaries) = Digest::blank(steps, cx.model().states.len());
    }

    /// A job is not cancelled when the model changes, since during training none would ever finish.
    fn update(self, cx: &mut Context<Analysis>) {
        if cx.is_running(self.job()) || self.digest(&mut cx.own.summaries).is_current() {
            return;
        }
        let (runs, subject) =
            (self.digest(&mut cx.own.summaries).outdated(), Subject::of(&cx.scene()));
        let Some(checkpoints) = cx.checkpoints().cloned() else { return };
        let signals = Arc::clone(&cx.own.summaries.signals);
        let (engine, data) = (Arc::clone(cx.engine()), Arc::clone(cx.data()));
        let work = move |job: &JobHandle| {
            let scan = Summariser {
                engine: &engine,
                checkpoints: &checkpoints,
                sequence: &data[subject.sequence],
                signals: &signals,
            };
            let groups = scan.group(&runs);
            for batch in groups.chunks(BATCH) {
                let wanted = batch.par_iter().filter(|_| !job.watch.is_cancelled());
                let bins: Vec<_> = wanted
                    .flat_map_iter(|runs| runs.iter().cloned().zip(scan.bins(runs)))
                    .collect();
                job.post_in::<Analysis>(move |cx| {
                    let is_current = cx.own.summaries.made_for == Some(subject);
                    // A bin is copied, because small allocations that outlive the job would lie between
                    // a worker's large buffers, and keep the allocator from reusing their space.
                    for (steps, bin) in bins.iter().cloned() {
                        self.digest(&mut cx.own.summaries).fill(steps, bin, is_current);
                    }
                });
            }
        };
        cx.spawn(self.job(), work, |_, ()| {});
    }
}

impl Summaries {
    /// The best digest for `window`, unless all that there is describes something else.
    pub fn of<'a>(scene: &'a Scene<'a, Analysis>, window: &Range<usize>) -> Option<&'a Digest> {
        let Self { whole, detail, made_for, .. } = &scene.own.summaries;
        let fine = !whole.resolves(window) && detail.resolves(window) && detail.is_filled();
        let fits = made_for.as_ref()?.sequence == scene.cursor.sequence
            && whole.states == scene.model().states.len();
        fits.then_some(if fine { detail } else { whole })
    }

    /// Whether the digest of the whole sequence is final.
    pub fn are_current(scene: &Scene<Analysis>) -> bool {
        let summaries = &scene.own.summaries;
        summaries.made_for == Some(Subject::of(scene)) && summaries.whole.is_current()
    }

    /// Outdates everything. Old summaries of the same sequence are drawn meanwhile.
    fn outdate(cx: &mut Context<Analysis>, is_same_sequence: bool) {
        let (steps, states) = (0..cx.sequence().len(), cx.model().states.len());
        let signals = Signal::stack(cx.model(), cx.own.summaries.choice);
        let mut old = std::mem::take(&mut cx.own.summaries.whole);
        let is_alike = is_same_sequence && old.states == states;
        Level::Even.reset(cx, 0..0);
        if is_alike && old.steps() == steps && !cx.own.summaries.is_uneven {
            old.outdate(steps.clone());
            cx.own.summaries.whole = old;
            cx.own.summaries.detail.outdate(steps);
        } else {
            Level::Detail.reset(cx, 0..0);
            Level::Whole.reset(cx, steps);
            let whole = &mut cx.own.summaries.whole;
            for steps in whole.outdated().into_iter().filter(|_| is_alike) {
                whole.fill(steps.clone(), old.over(steps), false);
            }
        }
        let summaries = &mut cx.own.summaries;
        (summaries.signals, summaries.is_uneven) = (signals.into(), false);
    }

    pub fn refresh(cx: &mut Context<Analysis>, window: Range<usize>) {
        let (subject, steps) = (Subject::of(&cx.scene()), 0..cx.sequence().len());
        if cx.checkpoints().is_none() || steps.is_empty() {
            return;
        }
        let before = cx.own.summaries.made_for.replace(subject);
        if before != Some(subject) {
            let is_same = before.is_some_and(|before| before.sequence == subject.sequence);
            Self::outdate(cx, is_same);
        }
        if !cx.own.summaries.whole.resolves(&window) {
            if !cx.own.summaries.detail.resolves(&window) {
                let margin = window.len() / 2;
                let around =
                    window.start.saturating_sub(margin)..steps.end.min(window.end + margin);
                Level::Detail.reset(cx, around);
            }
            Level::Detail.update(cx);
        }
        Level::Whole.update(cx);
        Level::Even.update(cx);
        let summaries = &mut cx.own.summaries;
        if summaries.even.steps() == steps && summaries.even.is_current() {
            (summaries.whole, summaries.is_uneven) = (std::mem::take(&mut summaries.even), false);
        }
    }
}

/// Stops the jobs that hold the checkpoints. They go on when there are new ones.
pub(in crate::tui) fn stop_summarising(session: &mut Session) {
    [Level::Whole, Level::Detail, Level::Even].into_iter().for_each(|it| session.cancel(it.job()));
}

/// Follows an edit of the data that changed γ and the path only within `changed`.
pub(in crate::tui) fn spliced(
    cx: &mut Context<Analysis>,
    removed: Range<usize>,
    inserted: usize,
    changed: Range<usize>,
) {
    let subject = Subject::of(&cx.scene());
    let before = Subject { revision: subject.revision.wrapping_sub(1), ..subject };
    let summaries = &mut cx.own.summaries;
    if summaries.made_for == Some(before) && summaries.whole.splice(removed, inserted) {
        summaries.whole.outdate(changed);
        (summaries.made_for, summaries.is_uneven) = (Some(subject), true);
        cx.cancel(Level::Whole.job());
        Level::Even.reset(cx, 0..0);
        cx.after(Level::Even.job(), PAUSE, |cx| Level::Even.reset(cx, 0..cx.sequence().len()));
        Level::Detail.reset(cx, 0..0);
    }
}

struct Summariser<'a> {
    engine: &'a Engine,
    checkpoints: &'a Checkpoints,
    sequence: &'a Sequence,
    signals: &'a [Signal],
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
                bins[at].add_posterior(step, gamma, surprise);
            }
        }
        bins
    }

    fn values(&self, signal: &Signal, steps: Range<usize>) -> Values {
        let value = |step| signal.at(&self.sequence.values, step);
        let spread = Spread::over(steps.clone().filter_map(value));
        let path = self.checkpoints.path().filter(|_| !signal.is_share());
        let state_at = |end: f64| {
            let states = &path?.states;
            Some(states.get(steps.clone().find(|&step| value(step) == Some(end))?)? as u32)
        };
        Values { spread, extremes: [spread.low, spread.high].map(state_at) }
    }

    /// The part of a summary that comes from the data and the path.
    fn seen(&self, steps: Range<usize>) -> Bin {
        let mut bin = Bin::empty(self.engine.model().states.len());
        bin.data = self.signals.iter().map(|signal| self.values(signal, steps.clone())).collect();
        if let Some(path) = self.checkpoints.path() {
            let path = path.states.slice(steps.clone());
            path.segments().for_each(|run| bin.visits[run.state] += run.steps.len() as u32);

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
