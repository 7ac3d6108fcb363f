//! The cursor: one cell of the trellis, and one entry of the model.

use crate::explain::{Cell, Quantity};
use crate::model::{Entry, Table};

/// The views of the trellis, in the order of their keys.
pub(crate) const VIEWS: [Quantity; 5] =
    [Quantity::Alpha, Quantity::Gamma, Quantity::Delta, Quantity::Filter, Quantity::Xi];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cursor {
    pub sequence: usize,
    pub step: usize,
    pub state: usize,
    /// For ξ, the state at the next step.
    pub to: usize,
    pub quantity: Quantity,
    /// The cursor of the Model pane.
    pub entry: Entry,
    /// Whether the trellis lists the likeliest states first. `None` chooses by their number.
    pub sorted: Option<bool>,
    /// Whether the user chose this state at this step. If so, the cursor stays on it even where a
    /// sorted list would move it to a likelier state.
    pub is_pinned: bool,
    /// The state that the user last chose, if the cursor has since left it for a likelier one.
    pub chosen_state: Option<usize>,
}

impl Default for Cursor {
    fn default() -> Self {
        let (quantity, entry) = (Quantity::Alpha, Table::Start.at(0, 0));
        Self {
            sequence: 0,
            step: 0,
            state: 0,
            to: 0,
            quantity,
            entry,
            sorted: None,
            is_pinned: false,
            chosen_state: None,
        }
    }
}

/// The cells visited with Enter, which Backspace returns through. Any other move clears them.
#[derive(Default)]
pub(crate) struct Trail {
    pub behind: Vec<Cell>,
    pub here: Option<Cell>,
    /// The input that the user has picked in place of the largest.
    pub picked: Option<Cell>,
}
