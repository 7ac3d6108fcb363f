//! The explorer's files: loading, following, reloading, saving and recovery.

mod chooser;
mod follow;
pub(super) mod load;
pub(super) mod new_model;
pub(super) mod paths;
pub(super) mod picker;
pub(super) mod read;
pub(super) mod recovery;
pub(super) mod reload;
pub(super) mod save;
mod state;

pub(super) use state::{Disk, once_done};

use crate::tui::context::Context;
use crate::tui::keymap::Keymap;
use crate::tui::session::LOADING;

pub(super) static KEYMAPS: &[&Keymap] = &[&picker::KEYMAP, &chooser::KEYMAP];

pub(super) fn refresh(cx: &mut Context<Disk>) {
    state::run_postponed(cx);
    follow::refresh(cx);
    if cx.is_live && cx.has_model() && !cx.is_running(LOADING) {
        reload::watch(cx);
    }
    recovery::refresh(cx);
}
