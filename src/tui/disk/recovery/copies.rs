//! Where this explorer keeps its copies of unsaved work, and how recent they are.

use std::path::PathBuf;
use std::time::Duration;

use super::draft::{Draft, Store};
use crate::files::Result;
use crate::tui::session::Session;
use crate::tui::state::document::Versions;

#[derive(Default)]
pub(in crate::tui) struct Recovery {
    /// The directory of the recovery folders. It is `None` in snapshots, which never use recovery.
    pub home: Option<PathBuf>,
    store: Store,
    /// The versions at the start of the last copy, or `None` if nothing was unsaved then.
    pub(super) copied: Option<Versions>,
    /// How long the last copy took.
    pub(super) cost: Duration,
    /// Whether to look for an earlier run's work as soon as no dialog is open.
    pub(super) is_offer_due: bool,
    /// The subject that was last offered, which is not offered again.
    pub(super) offered: Option<String>,
}

/// The user's directory for the explorer's state.
pub(in crate::tui) fn home() -> Option<PathBuf> {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" };
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("hmm-tui"))
}

impl Recovery {
    /// Allows the same work to be offered again, after a model is opened.
    pub fn forget_offer(&mut self) {
        self.offered = None;
    }

    /// A function that copies the work as it is now, or removes the copy if nothing is unsaved.
    pub fn copier(&self, session: &Session) -> impl FnOnce() -> Result<()> + Send + use<> {
        let work = self.home.clone().map(|home| (home, Draft::of(session)));
        let (store, revision) = (self.store.clone(), session.revision());
        move || work.map_or(Ok(()), |(home, draft)| store.keep(home, revision, draft))
    }

    /// Copies any unsaved work before returning.
    pub fn keep_now(&self, session: &Session) -> Result<()> {
        self.copier(session)()
    }

    /// Removes this explorer's folder, and stops any further copies.
    pub fn discard(&mut self) {
        if let Some(home) = self.home.take() {
            _ = self.store.keep(home, u64::MAX, None);
        }
    }
}
