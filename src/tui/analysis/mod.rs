//! Navigating long data and assessing a model: the overview, searches, full-screen views and fits.

mod export;
mod fitting;
mod jumps;
mod overview;

#[cfg(test)]
mod tests;
mod views;

pub(super) use export::{copy_screen, save_screen};
pub(super) use fitting::fit;
use jumps::Direction::{Back, On};
use overview::summaries::Summaries;
pub(super) use overview::summaries::{spliced, stop_summarising};
pub(super) use overview::{OVERVIEW, draw_overview, overview_height};
pub(super) use views::KEYMAPS;
use views::View;

use crate::tui::context::{Context, command_in, key, key_in};
use crate::tui::draw::text;
use crate::tui::keymap::Keymap;
use crate::tui::session::Session;
use crate::tui::state::Action;

/// What the overview and the views remember.
#[derive(Default)]
pub(crate) struct Analysis {
    summaries: Summaries,
    window: overview::window::Window,

    /// What `n` looks for.
    search: Option<jumps::Search>,
    /// The rank of the peak that `U` or `!` last went to.
    rank: Option<usize>,
    segments: views::segments::Segments,
    sequences: views::sequences::Sequences,
    densities: views::densities::Densities,
    effects: views::effects::Effects,
    map: views::map::Map,
    checks: views::diagnosis::Checks,
    fits: fitting::Fits,
}

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Long data",
    keys: &[
        &key_in::<Analysis>("c", "Chart of the whole sequence", |cx| View::Chart.toggle(cx)),
        &key_in::<Analysis>("s", "List of segments", |cx| View::Segments.toggle(cx)),
        &key_in::<Analysis>("S", "List of sequences", |cx| View::Sequences.toggle(cx)),
        &key_in::<Analysis>("E", "Each state's density over the histogram", |cx| {
            View::Densities.toggle(cx)
        }),
        &key_in::<Analysis>("V", "How long each state lasts", |cx| View::Stays.toggle(cx)),
        &key_in::<Analysis>("D", "Diagnostics: is the model any good?", |cx| {
            View::Diagnosis.toggle(cx)
        }),
        &key_in::<Analysis>("C", "Compare fitted models", |cx| View::Fits.toggle(cx)),
        &key_in::<Analysis>("B", "Effects of covariates, as curves", |cx| View::Effects.toggle(cx)),
        &key_in::<Analysis>("@", "Map of a track", |cx| View::Map.toggle(cx)),
        &key("o", "Show or hide the overview", |cx| cx.ui.is_overview_toggled ^= true),
        &key_in::<Analysis>(">", "Zoom the overview in", |cx| overview::zoom(cx, 0.25)),
        &key_in::<Analysis>("<lt>", "Zoom the overview out", |cx| overview::zoom(cx, 4.0)),
        &key("]", "Next change of state", |cx| cx.attempt(|cx| jumps::change(cx, On))),
        &key("[", "Previous change of state", |cx| cx.attempt(|cx| jumps::change(cx, Back))),
        &key_in::<Analysis>("U", "The least certain step, then the next", |cx| {
            cx.attempt(jumps::least_certain)
        }),
        &key_in::<Analysis>("!", "The most surprising observation, then the next", |cx| {
            cx.attempt(jumps::most_surprising)
        }),
        &key_in("*", "Find a run of symbols or a time label", jumps::ask),
        &key_in::<Analysis>("n", "Next match", |cx| cx.attempt(|cx| jumps::again(cx, On))),
        &key_in::<Analysis>("N", "Previous match", |cx| cx.attempt(|cx| jumps::again(cx, Back))),
        &key("J", "Next mistake against the known labels", |cx| {
            cx.attempt(|cx| jumps::mistake(cx, On))
        }),
        &key("K", "Previous mistake", |cx| cx.attempt(|cx| jumps::mistake(cx, Back))),
        &key("y", "Copy the screen as text", |cx| cx.request(Action::CopyScreen)),
        &key("Y", "Copy the segments as CSV", |cx| cx.session.attempt(export::copy_segments)),
    ],
    commands: &[
        &command_in("find", "SYMBOLS", "Go to the next run of these symbols", jumps::find),
        &command_in("time", "LABEL", "Go to the step with this time label", jumps::time),
        &command_in(
            "export",
            "[FIGURE] FILE",
            "Write this view (.md, .tex, .csv), a figure (.png), the report (.html), the segments (.bed) or the screen (.svg, .txt)",
            export::export,
        )
        .completing(export::names),
        &command_in::<Analysis>(
            "worksheet",
            "[FILE]",
            "Write a problem sheet (.md, .tex)",
            |cx, name| export::export_worksheet(cx, name, false),
        ),
        &command_in::<Analysis>(
            "solution",
            "[FILE]",
            "Write its worked solution (.md, .tex)",
            |cx, name| export::export_worksheet(cx, name, true),
        ),
        &command_in(
            "fit",
            "N|A..B",
            "Fit new models with this many states to the data",
            fitting::refit,
        ),
        &command_in(
            "add-term",
            "TARGET ~ TERM",
            "Fit the model again with an effect, and compare",
            fitting::terms::add,
        )
        .completing(fitting::terms::targets),
        &command_in(
            "drop-term",
            "[TARGET ~] TERM",
            "Fit the model again without an effect, and compare",
            fitting::terms::drop,
        )
        .completing(fitting::terms::names),
    ],
};

/// Starts whatever work the screen now needs.
pub(super) fn refresh(cx: &mut Context<Analysis>) {
    fitting::refresh(cx);
    if cx.has_model() {
        overview::refresh(cx);
        views::refresh(cx);
    }
}

/// A step's time label, or else its number.
fn step_label(session: &Session, step: usize) -> String {
    match session.sequence().times.as_ref().filter(|times| step < times.len()) {
        Some(times) => text::fit(times.get(step), 24),
        None => text::grouped(step + 1),
    }
}
