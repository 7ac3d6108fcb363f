//! Keeps the digests up to date in the background: one of the whole sequence, and a finer one of
//! the part in view once the user zooms past what the first can show.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::cache::TrackCache;
use super::digest::Digest;
use super::signal::Signal;
use super::summariser::Summariser;
use super::window::Window;
use crate::math::parallel;
use crate::tui::context::{Context, Scene};
use crate::tui::session::{JobHandle, Session};

/// The groups of runs between two reports to the screen.
const BATCH: usize = 64;
/// The time after an edit until the bins are made even again.
const PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(in crate::tui) struct Overview {
    pub(in crate::tui::analysis) window: Window,
    /// The rank of the peak that `U` or `!` last went to.
    pub rank: Option<usize>,
    pub(in crate::tui::analysis) whole: Digest,
    detail: Digest,
    /// Edits leave the bins of `whole` uneven. This takes its place once the edits have paused.
    even: Digest,
    is_uneven: bool,
    pub(super) signals: Arc<[Signal]>,
    /// Which signal the user has put first.
    pub choice: usize,
    made_for: Option<Version>,
    pub(super) cache: TrackCache,
}

#[derive(Clone, Copy, PartialEq)]
struct Version {
    revision: u64,
    sequence: usize,
    choice: usize,
}

impl Version {
    fn of(scene: &Scene<Overview>) -> Self {
        let choice = scene.own.choice;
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
            Self::Even => "rebinning",
        }
    }

    fn digest(self, overview: &mut Overview) -> &mut Digest {
        match self {
            Self::Whole => &mut overview.whole,
            Self::Detail => &mut overview.detail,
            Self::Even => &mut overview.even,
        }
    }

    fn reset(self, cx: &mut Context<Overview>, steps: Range<usize>) {
        cx.cancel(self.job());
        *self.digest(cx.own) = Digest::blank(steps, cx.model().states.len());
    }

    /// A job is not cancelled when the model changes, since during training none would ever finish.
    fn update(self, cx: &mut Context<Overview>) {
        if cx.is_running(self.job()) || self.digest(cx.own).is_current() {
            return;
        }
        let (runs, version) = (self.digest(cx.own).outdated(), Version::of(&cx.scene()));
        let Some(checkpoints) = cx.checkpoints().cloned() else { return };
        let signals = Arc::clone(&cx.own.signals);
        let (engine, data) = (Arc::clone(cx.engine()), Arc::clone(cx.data()));
        let work = move |job: &JobHandle| {
            let scan = Summariser {
                engine: &engine,
                checkpoints: &checkpoints,
                sequence: &data[version.sequence],
                signals: &signals,
            };
            let groups = scan.group(&runs);
            for batch in groups.chunks(BATCH) {
                let bins = parallel::map(batch, |runs| {
                    let bins = (!job.watch.is_cancelled()).then(|| scan.bins(runs));
                    runs.iter().cloned().zip(bins.into_iter().flatten())
                });
                let bins: Vec<_> = bins.into_iter().flatten().collect();
                job.post_in::<Overview>(move |cx| {
                    let is_current = cx.own.made_for == Some(version);
                    // A bin is copied, because small allocations that outlive the job would lie
                    // between a worker's large buffers, and keep the allocator from reusing their
                    // space.
                    for (steps, bin) in bins.iter().cloned() {
                        self.digest(cx.own).fill(steps, bin, is_current);
                    }
                });
            }
        };
        cx.spawn(self.job(), work, |_, ()| {});
    }
}

impl Overview {
    /// The best digest for `window`. `None` if the digests are of another sequence or other states.
    pub(in crate::tui::analysis) fn digest<'a>(
        scene: &'a Scene<'a, Overview>,
        window: &Range<usize>,
    ) -> Option<&'a Digest> {
        let Self { whole, detail, made_for, .. } = scene.own;
        let fine = !whole.resolves(window) && detail.resolves(window) && detail.is_filled();
        let fits = made_for.as_ref()?.sequence == scene.cursor.sequence
            && whole.states == scene.model().states.len();
        fits.then_some(if fine { detail } else { whole })
    }

    pub fn in_view(scene: &Scene<Self>) -> Range<usize> {
        scene.own.window.steps(scene.sequence().len())
    }

    /// Whether the digest of the whole sequence is final.
    pub fn are_current(scene: &Scene<Overview>) -> bool {
        scene.own.made_for == Some(Version::of(scene)) && scene.own.whole.is_current()
    }

    /// Marks every bin as outdated. Old bins of the same sequence are drawn until they are
    /// replaced.
    fn outdate(cx: &mut Context<Overview>, is_same_sequence: bool) {
        let (steps, states) = (0..cx.sequence().len(), cx.model().states.len());
        let signals = Signal::stack(cx.model(), cx.own.choice);
        let mut old = std::mem::take(&mut cx.own.whole);
        let is_alike = is_same_sequence && old.states == states;
        Level::Even.reset(cx, 0..0);
        if is_alike && old.steps() == steps && !cx.own.is_uneven {
            old.outdate(steps.clone());
            cx.own.whole = old;
            cx.own.detail.outdate(steps);
        } else {
            Level::Detail.reset(cx, 0..0);
            Level::Whole.reset(cx, steps);
            let whole = &mut cx.own.whole;
            for steps in whole.outdated().into_iter().filter(|_| is_alike) {
                whole.fill(steps.clone(), old.over(steps), false);
            }
        }
        let overview = &mut *cx.own;
        (overview.signals, overview.is_uneven) = (signals.into(), false);
    }

    pub fn refresh(cx: &mut Context<Overview>) {
        let (version, steps) = (Version::of(&cx.scene()), 0..cx.sequence().len());
        cx.own.window.follow(cx.cursor.step, steps.end);
        let window = cx.own.window.steps(steps.end);
        if cx.checkpoints().is_none() || steps.is_empty() {
            return;
        }
        let before = cx.own.made_for.replace(version);
        if before != Some(version) {
            let is_same = before.is_some_and(|before| before.sequence == version.sequence);
            Self::outdate(cx, is_same);
        }
        if !cx.own.whole.resolves(&window) {
            if !cx.own.detail.resolves(&window) {
                let margin = window.len() / 2;
                let around =
                    window.start.saturating_sub(margin)..steps.end.min(window.end + margin);
                Level::Detail.reset(cx, around);
            }
            Level::Detail.update(cx);
        }
        Level::Whole.update(cx);
        Level::Even.update(cx);
        let overview = &mut *cx.own;
        if overview.even.steps() == steps && overview.even.is_current() {
            (overview.whole, overview.is_uneven) = (std::mem::take(&mut overview.even), false);
        }
    }
}

/// Stops the jobs that hold the checkpoints. They start again when there are new ones.
pub(in crate::tui) fn stop_summarising(session: &mut Session) {
    [Level::Whole, Level::Detail, Level::Even].into_iter().for_each(|it| session.cancel(it.job()));
}

/// Updates the digests after an edit of the data that changed γ and the path only within `changed`.
pub(in crate::tui) fn spliced(
    cx: &mut Context<Overview>,
    removed: Range<usize>,
    inserted: usize,
    changed: Range<usize>,
) {
    let version = Version::of(&cx.scene());
    let before = Version { revision: version.revision.wrapping_sub(1), ..version };
    let overview = &mut *cx.own;
    if overview.made_for == Some(before) && overview.whole.splice(removed, inserted) {
        overview.whole.outdate(changed);
        (overview.made_for, overview.is_uneven) = (Some(version), true);
        cx.cancel(Level::Whole.job());
        Level::Even.reset(cx, 0..0);
        cx.after(Level::Even.job(), PAUSE, |cx| Level::Even.reset(cx, 0..cx.sequence().len()));
        Level::Detail.reset(cx, 0..0);
    }
}
