//! Unsaved work, kept on disk in case the explorer is killed or loses its terminal. The next run on
//! the same model and data offers to recover it.

pub(super) mod copies;
mod draft;
mod folder;
mod model;
mod restore;
mod sequences;

use std::time::{Duration, Instant};

pub(in crate::tui) use copies::home;
use folder::Folder;

use super::state::Disk;
use crate::tui::context::Context;
use crate::tui::overlays::Menu;
use crate::tui::state::document::Versions;

const COPYING: &str = "copying for recovery";
/// The delay from the first uncopied change to the copy. Later changes do not extend it.
const DELAY: Duration = Duration::from_secs(1);

fn unsaved_versions(cx: &Context<Disk>) -> Option<Versions> {
    cx.document.is_unsaved().then_some(cx.document.status.versions)
}

pub(super) fn refresh(cx: &mut Context<Disk>) {
    if cx.own.recovery.home.is_none() {
        return;
    }
    // The offer waits for any dialog to close, except while there is no model: it must then come
    // before the questions about a first fit.
    if cx.own.recovery.is_offer_due
        && !(cx.has_model() && cx.layers.is_modal())
        && cx.actions.is_empty()
    {
        cx.own.recovery.is_offer_due = false;
        offer(cx);
    }
    let is_pending = cx.jobs.has_timer(COPYING) || cx.is_running(COPYING);
    if !is_pending && cx.own.recovery.copied != unsaved_versions(cx) {
        // Copies of very long data take at most a fifth of the time.
        cx.after(COPYING, DELAY.max(4 * cx.own.recovery.cost), copy);
    }
}

fn copy(cx: &mut Context<Disk>) {
    cx.own.recovery.copied = unsaved_versions(cx);
    let (keep, began) = (cx.own.recovery.copier(cx), Instant::now());
    cx.spawn(
        COPYING,
        |_| keep(),
        move |cx, kept| {
            cx.own.recovery.cost = began.elapsed();
            kept.unwrap_or_else(|error| cx.warn(error));
        },
    );
}

/// Offers an earlier run's work on the same model and data, once no dialog is open.
pub(in crate::tui) fn offer_soon(cx: &mut Context<Disk>) {
    cx.own.recovery.is_offer_due = true;
}

fn left_behind(cx: &Context<Disk>, is_wanted: impl Fn(&str) -> bool) -> Option<(Folder, String)> {
    Folder::left_behind(cx.own.recovery.home.as_ref()?, is_wanted)
}

fn offer(cx: &mut Context<Disk>) {
    let current = draft::subject(cx);
    if cx.own.recovery.offered.as_ref() != Some(&current)
        && let Some((folder, _)) = left_behind(cx, |subject| subject == current)
    {
        cx.own.recovery.offered = Some(current);
        ask(cx, folder, " this work.");
    }
}

/// Offers the newest unsaved work of an earlier run, on any model and data.
pub(in crate::tui) fn offer_any(cx: &mut Context<Disk>) {
    if let Some((folder, subject)) = left_behind(cx, |_| true) {
        ask(cx, folder, &format!(":\n{subject}"));
    }
}

/// Asks whether to recover `folder`. `ending` completes the sentence that describes its work.
fn ask(cx: &mut Context<Disk>, folder: Folder, ending: &str) {
    let manifest = match restore::manifest(&folder, cx) {
        Ok(manifest) => manifest,
        Err(error) => {
            return cx.warn(format!("An earlier run's work cannot be recovered: {error}"));
        }
    };
    let mut text = format!("An earlier run ended with unsaved changes to{ending}");
    if restore::is_outdated(&manifest, cx) {
        text += "\nThe model file has changed since. Recovering does not merge the two.";
    }
    let path = folder.path.clone();
    let menu = Menu::new("Recover unsaved work?", text)
        .suggesting_first()
        .choice('r', "recover them", move |cx| restore::start(cx, folder, manifest))
        .choice('X', "discard them", move |_| drop(std::fs::remove_dir_all(path)))
        .choice('l', "decide later", |_| {});
    cx.open(menu);
}
