//! Copies of a large model that are ready to be edited. Jobs read the model on screen, so an edit
//! needs a copy, and copying a large vocabulary takes longer than one frame.

use std::sync::Arc;

use super::Editing;
use crate::model::{Entry, Model};
use crate::tui::context::Context;
use crate::tui::state::Pane;

const COPYING: &str = "copying";
/// A model with fewer numbers than this is copied on each edit.
const LARGE: usize = 100_000;
/// Cancelled jobs may hold all but one of them for a while.
const MOST: usize = 3;

#[derive(Default)]
pub(in crate::tui) struct Spares {
    /// The revision that they are copies of, while the Model pane has the focus on a large model.
    revision: Option<u64>,
    list: Vec<Spare>,
}

struct Spare {
    model: Arc<Model>,
    /// The edits that it has missed.
    stale: Vec<Entry>,
}

/// Makes copies in the background before they are needed, and frees them afterwards.
pub(in crate::tui) fn refresh(cx: &mut Context<Editing>) {
    let is_wanted =
        cx.ui.focus == Pane::Model && !cx.is_training() && cx.model().parameters() >= LARGE;
    let revision = is_wanted.then(|| cx.revision());
    if cx.own.spares.revision == revision {
        return;
    }
    cx.cancel(COPYING);
    cx.own.spares = Spares { revision, list: Vec::new() };
    if is_wanted {
        let model = Arc::clone(cx.model());
        let copy = move |_| Spare { model: Arc::new(Model::clone(&model)), stale: Vec::new() };
        cx.spawn(
            COPYING,
            move |_| (0..MOST).map(copy).collect(),
            |cx, list| cx.own.spares.list = list,
        );
    }
}

/// A copy of the model on screen.
pub(super) fn take(cx: &mut Context<Editing>) -> Model {
    let is_current = cx.own.spares.revision == Some(cx.revision());
    let is_free = |spare: &Spare| is_current && Arc::strong_count(&spare.model) == 1;
    let Some(at) = cx.own.spares.list.iter().position(is_free) else {
        return Model::clone(cx.model());
    };
    let Spare { model, stale } = cx.own.spares.list.swap_remove(at);
    let mut model = Arc::unwrap_or_clone(model);
    stale.into_iter().for_each(|entry| model.exchange(&mut cx.model().excerpt(entry)));
    model
}

/// Keeps the model of `revision`, which an edit of `entry` has just replaced.
pub(super) fn retire(cx: &mut Context<Editing>, model: Arc<Model>, revision: u64, entry: Entry) {
    if cx.own.spares.revision != Some(revision) {
        return;
    }
    // Copies that are still being made would lack this edit.
    cx.cancel(COPYING);
    cx.own.spares.revision = Some(cx.revision());
    let list = &mut cx.own.spares.list;
    list.truncate(MOST);
    list.push(Spare { model, stale: Vec::new() });
    let row = entry.table.at(entry.state, 0);
    list.iter_mut()
        .filter(|spare| !spare.stale.contains(&row))
        .for_each(|spare| spare.stale.push(row));
}
