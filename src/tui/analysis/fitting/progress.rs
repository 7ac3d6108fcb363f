//! The dialog that shows the progress of a fit.

use std::sync::atomic::{AtomicU32, Ordering};

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::fits::Fits;
use crate::engine::{self, Progress};
use crate::model::counted;
use crate::tui::context::{Layer, Scene, key};
use crate::tui::draw::{Canvas, glyphs};
use crate::tui::keymap::Keymap;
use crate::tui::panes::bars::log_likelihood;
use crate::tui::session::JobHandle;
use crate::tui::state::{Action, Place};

pub(super) const JOB: &str = "fitting";

pub(in crate::tui::analysis) static KEYMAP: Keymap = Keymap {
    title: "While models are fitted",
    keys: &[
        &key("<Esc>", "Stop, and take the best so far", |cx| {
            cx.jobs.watch(JOB).into_iter().for_each(engine::Watch::cancel)
        })
        .hint("Esc stop"),
        &key("q <C-c>", "Quit", |cx| cx.request(Action::Quit)).hint("q quit"),
    ],
    commands: &[],
};

/// The dialog is modal, so nothing can change the data while the fit runs.
pub(super) struct ProgressDialog {
    pub summary: String,
    pub progress: Option<Progress>,
}

impl Layer for ProgressDialog {
    type Own = Fits;

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Dialog;

    fn draw(&self, _: &Scene<Fits>, area: Rect, canvas: &mut Canvas) {
        let (inner, theme) = (canvas.popup(area, 60, 6, "Fitting"), canvas.theme);
        if let Some(Progress { states, fraction, log_likelihood: best }) = &self.progress {
            let best = best.map_or(String::new(), |best| {
                format!(", best ln P so far {}", log_likelihood(best))
            });
            canvas.line(inner, 0, format!("Trying {}{best}", counted(*states, "state")));
            let bar = Span::styled(glyphs::bar(*fraction, 54), theme.accent());
            canvas.line(
                inner,
                1,
                Line::from(vec![bar, format!("{:5.0}%", 100.0 * fraction).into()]),
            );
        }
        canvas.prose(inner, 3, &crate::model::printable(&self.summary), theme.dim());
    }
}

/// Passes a fit's progress to the dialog, once for each percent.
pub(super) fn reporter(job: &JobHandle) -> impl Fn(Progress) + Sync {
    let shown = AtomicU32::new(u32::MAX);
    move |progress: Progress| {
        let percent = (100.0 * progress.fraction) as u32;
        if shown.swap(percent, Ordering::Relaxed) != percent {
            job.post_in::<Fits>(move |cx| {
                cx.with(|dialog: &mut ProgressDialog, _| dialog.progress = Some(progress))
            });
        }
    }
}
