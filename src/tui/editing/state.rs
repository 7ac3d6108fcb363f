//! What editing remembers between keys.

use std::time::Instant;

use crate::explain::Quantity;
use crate::model::Entry;

#[derive(Default)]
pub(in crate::tui) struct Editing {
    pub(super) typed: Typed,
    pub(super) prefixes: Vec<Prefix>,
}

/// The entries typed in a row. They keep their values when the next is typed and the row is rescaled.
#[derive(Default)]
pub(super) struct Typed {
    pub entries: Vec<Entry>,
    /// The revision that the last of them made. Any other change starts afresh.
    pub revision: u64,
}

/// A key that has acted, and what is needed to take that back.
pub(super) struct Prefix {
    pub key: char,
    pub pressed: Instant,
    pub revision: u64,
    pub had_run: bool,
    pub view: Quantity,
}
