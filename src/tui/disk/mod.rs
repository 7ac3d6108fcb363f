//! The explorer's files: loading, following, reloading, saving and recovery.

mod chooser;
mod follow;
pub(super) mod load;
mod new_model;
pub(super) mod paths;
pub(super) mod picker;
pub(super) mod problem;
pub(super) mod recovery;
pub(super) mod reload;
pub(super) mod save;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::files::data::Piece;
use crate::files::{ModelFile, Result, Stamp};
use crate::model::Model;
use crate::tui::context::Context;
use crate::tui::keymap::Keymap;
use crate::tui::session::LOADING;

pub(super) static KEYMAPS: &[&Keymap] = &[&picker::KEYMAP, &chooser::KEYMAP];

/// A model file that has been `opened`, if there is memory for what the explorer keeps of it: the
/// model on screen, its engine, and the copies that edits and undo work on.
pub(super) fn with_room(opened: Result<ModelFile>) -> Result<ModelFile> {
    let file = opened?;
    file.model.ensure_room(8)?;
    Ok(file)
}

/// What the explorer knows of its files.
#[derive(Default)]
pub(super) struct Disk {
    pub recovery: recovery::Recovery,
    /// The data files, as they were when read.
    data_stamps: Vec<Option<Stamp>>,
    /// The model file and the data files, as they were when last looked at.
    watched: Vec<reload::FileStamp>,

    /// A key's action that waits for a job to end.
    postponed: Option<Postponed>,
    /// Values that have been followed, and wait for the passes over the data to end.
    arrived: Vec<Piece>,
    /// The place in the data of each of the stream's sequences.
    followed: BTreeMap<usize, usize>,
    /// The model that those values were read for.
    followed_for: Option<Arc<Model>>,
}

struct Postponed {
    job: &'static str,
    action: fn(&mut Context<Disk>),
}

pub(super) fn refresh(cx: &mut Context<Disk>) {
    if let Some(Postponed { job, action }) = cx.own.postponed.take() {
        once_done(cx, job, action);
    }
    follow::refresh(cx);
    if cx.is_live && cx.has_model() && !cx.is_running(LOADING) {
        reload::watch(cx);
    }
    recovery::refresh(cx);
}

/// Runs `action` now or, if the job of this name is running, once it has ended.
pub(super) fn once_done(cx: &mut Context<Disk>, job: &'static str, action: fn(&mut Context<Disk>)) {
    match cx.is_running(job) {
        true => cx.own.postponed = Some(Postponed { job, action }),
        false => action(cx),
    }
}
