//! The state that loading, following, reloading and saving share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::recovery::copies::Recovery;
use crate::files::Stamp;
use crate::files::data::Piece;
use crate::model::Model;
use crate::tui::context::Context;
use crate::tui::state::Launch;

/// A file, and its stamp when it was last checked.
#[derive(Clone, PartialEq)]
pub(super) struct FileStamp {
    pub path: PathBuf,
    pub stamp: Option<Stamp>,
}

/// The state of the explorer's files.
#[derive(Default)]
pub(in crate::tui) struct Disk {
    pub recovery: Recovery,
    /// The stamps of the data files when they were read.
    pub(super) data_stamps: Vec<Option<Stamp>>,
    /// The model file and the data files, with their stamps at the last poll.
    pub(super) watched: Vec<FileStamp>,
    /// The launch from before a `:data` whose columns are being chosen. Cancelling restores it.
    pub(super) launch_before_choice: Option<Launch>,
    /// A key's action that waits for a job to end.
    pub(super) postponed: Option<Postponed>,
    /// Values from the followed stream, which are appended once no pass is running.
    pub(super) arrived: Vec<Piece>,
    /// For each sequence's index in the stream, its index in the data.
    pub(super) followed: BTreeMap<usize, usize>,
    /// The model that the followed stream is read for.
    pub(super) followed_for: Option<Arc<Model>>,
}

pub(super) struct Postponed {
    job: &'static str,
    action: fn(&mut Context<Disk>),
}

/// Runs `action` now or, if the job of this name is running, once it has ended.
pub(in crate::tui) fn once_done(
    cx: &mut Context<Disk>,
    job: &'static str,
    action: fn(&mut Context<Disk>),
) {
    match cx.is_running(job) {
        true => cx.own.postponed = Some(Postponed { job, action }),
        false => action(cx),
    }
}

/// Runs the action that waits for a job, if that job has ended.
pub(super) fn run_postponed(cx: &mut Context<Disk>) {
    if let Some(Postponed { job, action }) = cx.own.postponed.take() {
        once_done(cx, job, action);
    }
}
