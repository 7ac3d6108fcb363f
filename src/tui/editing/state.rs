//! What editing remembers between keys.

use std::time::Instant;

use crate::explain::Quantity;
use crate::model::Entry;

#[derive(Default)]
pub(in crate::tui) struct Editing {
    pub(super) typed: Typed,
    pub(super) prefixes: Vec<Prefix>,
}

/// The entries that were typed one after another. They keep their values when the next one is typed
/// and their row is rescaled.
#[derive(Default)]
pub(super) struct Typed {
    pub entries: Vec<Entry>,
    /// The revision after the last of them. At any other revision, `entries` no longer applies.
    pub revision: u64,
}

/// A key that ran its usual action but may turn out to begin a number, and the state before it.
pub(super) struct Prefix {
    pub key: char,
    pub pressed: Instant,
    pub revision: u64,
    pub had_run: bool,
    pub view: Quantity,
}
