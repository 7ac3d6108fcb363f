//! The user's edits. Each becomes one step of the history, or is refused and changes nothing.

pub(super) mod entries;
pub(super) mod freeze;
pub(super) mod grid;
pub(super) mod names;
pub(super) mod observations;
mod state;
pub(super) mod typing;

pub(super) use state::Editing;

use crate::tui::context::Context;
use crate::tui::keymap::Keymap;
use crate::tui::state::Pane;

pub(super) static KEYMAPS: &[&Keymap] = &[&observations::KEYMAP];

/// Pasted text is a row or a matrix of numbers in the Model pane, and observations anywhere else.
pub(super) fn paste(cx: &mut Context<Editing>, text: &str) {
    let step = cx.cursor.step;
    match cx.ui.focus {
        Pane::Model => cx.attempt(|cx| entries::enter(cx, text)),
        _ => cx.attempt(|cx| observations::paste_or_offer(cx, text, step).map(drop)),
    }
}
