//! The keys that the views share.

use crate::tui::context::{KeyFn, key};
use crate::tui::keymap::Binding;
use crate::tui::state::ViewAction;

pub(super) const NEXT: Binding<KeyFn<()>> =
    key("<Tab>", "Next view", |cx| cx.request_view(ViewAction::Next)).hint("Tab view");
pub(super) const PREVIOUS: Binding<KeyFn<()>> =
    key("<BackTab>", "Previous view", |cx| cx.request_view(ViewAction::Previous));
pub(super) const LEAVE: Binding<KeyFn<()>> =
    key("<Esc>", "Back to the trellis", |cx| cx.request_view(ViewAction::Close)).hint("Esc back");
pub(super) const NEXT_STATE: Binding<KeyFn<()>> = key("<Down> j", "Next state", |cx| {
    cx.cursor.state = (cx.cursor.state + 1).min(cx.model().states.len() - 1);
})
.hint("↑↓ state");
pub(super) const PREVIOUS_STATE: Binding<KeyFn<()>> =
    key("<Up> k", "Previous state", |cx| cx.cursor.state = cx.cursor.state.saturating_sub(1));
