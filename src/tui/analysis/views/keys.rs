//! The keys that every view has.

use crate::tui::context::{KeyFn, key};
use crate::tui::keymap::Binding;
use crate::tui::state::ViewAction;

pub(super) const NEXT: Binding<KeyFn<()>> =
    key("<Tab>", "Next view", |cx| cx.request_view(ViewAction::Next)).hint("Tab view");
pub(super) const PREVIOUS: Binding<KeyFn<()>> =
    key("<BackTab>", "Previous view", |cx| cx.request_view(ViewAction::Previous));
pub(super) const LEAVE: Binding<KeyFn<()>> =
    key("<Esc>", "Back to the trellis", |cx| cx.request_view(ViewAction::Close)).hint("Esc back");
