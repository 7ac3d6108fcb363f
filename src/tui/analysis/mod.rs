//! Navigating long data and assessing a model: the overview, searches, full-screen views and fits.

mod export;
mod fitting;
mod jumps;
mod overview;
mod search;
mod table;
#[cfg(test)]
mod tests;
mod views;

use std::any::Any;

pub(super) use export::{copy_screen, save_screen};
pub(super) use fitting::fit;
use fitting::fits::Fits;
use jumps::Direction::{Backward, Forward};
use overview::state::Overview;
pub(super) use overview::state::{spliced, stop_summarising};
pub(super) use overview::{OVERVIEW, draw_overview, overview_height};
use search::LastSearch;
pub(super) use views::{KEYMAPS, perform};

use crate::tui::context::{Parts, command, command_in, key, key_in};
use crate::tui::keymap::Keymap;
use crate::tui::session::Session;
use crate::tui::state::{Action, View, ViewAction};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Long data",
    keys: &[
        &key(View::Chart.key(), "Chart of the whole sequence", |cx| toggle(cx, View::Chart)),
        &key(View::Segments.key(), "List of segments", |cx| toggle(cx, View::Segments)),
        &key(View::Sequences.key(), "List of sequences", |cx| toggle(cx, View::Sequences)),
        &key(View::Densities.key(), "Each state's density over the histogram", |cx| {
            toggle(cx, View::Densities)
        }),
        &key(View::Stays.key(), "How long each state lasts", |cx| toggle(cx, View::Stays)),
        &key(View::Diagnosis.key(), "Diagnostics: is the model any good?", |cx| {
            toggle(cx, View::Diagnosis)
        }),
        &key(View::Fits.key(), "Compare fitted models", |cx| toggle(cx, View::Fits)),
        &key(View::Effects.key(), "Effects of covariates, as curves", |cx| {
            toggle(cx, View::Effects)
        }),
        &key(View::Map.key(), "Map of a track", |cx| toggle(cx, View::Map)),
        &key("o", "Show or hide the overview", |cx| cx.ui.is_overview_toggled ^= true),
        &key_in::<Overview>(">", "Zoom the overview in", |cx| overview::zoom(cx, 0.25)),
        &key_in::<Overview>("<lt>", "Zoom the overview out", |cx| overview::zoom(cx, 4.0)),
        &key("]", "Next change of state", |cx| cx.attempt(|cx| jumps::change(cx, Forward))),
        &key("[", "Previous change of state", |cx| cx.attempt(|cx| jumps::change(cx, Backward))),
        &key_in::<Overview>("U", "The least certain step, then the next", |cx| {
            cx.attempt(jumps::least_certain)
        }),
        &key_in::<Overview>("!", "The most surprising observation, then the next", |cx| {
            cx.attempt(jumps::most_surprising)
        }),
        &key_in("*", "Find a run of symbols or a time label", search::ask),
        &key_in::<LastSearch>("n", "Next match", |cx| cx.attempt(|cx| search::again(cx, Forward))),
        &key_in::<LastSearch>("N", "Previous match", |cx| {
            cx.attempt(|cx| search::again(cx, Backward))
        }),
        &key("J", "Next mistake against the known labels", |cx| {
            cx.attempt(|cx| search::mistake(cx, Forward))
        }),
        &key("K", "Previous mistake", |cx| cx.attempt(|cx| search::mistake(cx, Backward))),
        &key("y", "Copy the screen as text", |cx| cx.request(Action::CopyScreen)),
        &key("Y", "Copy the segments as CSV", |cx| cx.session.attempt(export::segments::copy)),
    ],
    commands: &[
        &command_in("find", "SYMBOLS", "Go to the next run of these symbols", search::find),
        &command_in("time", "LABEL", "Go to the step with this time label", search::time),
        &command_in(
            "export",
            "[FIGURE] FILE",
            "Write this view (.md, .tex, .csv), a figure (.png), the report (.html), the \
             segments (.bed) or the screen (.svg, .txt)",
            export::export,
        )
        .completing(export::completions),
        &command("worksheet", "[FILE]", "Write a problem sheet (.md, .tex)", |cx, name| {
            export::export_worksheet(cx, name, false)
        }),
        &command("solution", "[FILE]", "Write its worked solution (.md, .tex)", |cx, name| {
            export::export_worksheet(cx, name, true)
        }),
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

fn toggle(session: &mut Session, view: View) {
    session.request_view(ViewAction::Toggle(view));
}

/// The private state of each feature here.
pub(super) fn states() -> impl Iterator<Item = Box<dyn Any>> {
    let own: [Box<dyn Any>; 3] =
        [Box::<Overview>::default(), Box::<LastSearch>::default(), Box::<Fits>::default()];
    own.into_iter().chain(views::states())
}

/// Starts whatever work the screen now needs.
pub(super) fn refresh(parts: &mut Parts) {
    fitting::refresh(&mut parts.context());
    if parts.session.has_model() {
        Overview::refresh(&mut parts.context());
        views::refresh(parts);
    }
}
