//! The parts of the explorer's state. They do not depend on any pane, mode or key.

mod action;
pub(super) mod cursor;
pub(super) mod document;
pub(super) mod inference;
pub(super) mod jobs;
mod launch;
pub(super) mod training;
mod ui;
mod view;

pub(crate) use action::{Action, Outcome, Refusal, Request};
pub(crate) use document::Change;
pub use launch::{Launch, Look};
pub(crate) use ui::{Layout, Lit, Mark, Message, Pane, Place, Ui};
pub(crate) use view::{View, ViewAction};
