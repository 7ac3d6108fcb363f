//! Moving the cursor, and keeping it on something that exists.

use super::Session;
use crate::explain::{Cell, Quantity};
use crate::model::Entry;
use crate::tui::state::cursor::Cursor;

/// With more states than this, which is the number of colours, the panes show less detail.
const FEW_STATES: usize = 8;
/// With more states than this, the trellis lists the likeliest first unless told otherwise.
const MANY_STATES: usize = 32;

/// The longest sequence that opens on α, as a textbook's example does.
const SHORT: usize = 40;

impl Session {
    /// Whether the data is long or numeric, so that plain α would be too small to mean much.
    pub fn opens_on_posterior(&self) -> bool {
        self.sequence().len() > SHORT || self.model().symbols().is_none()
    }

    /// Selects the view that suits data which has just been opened.
    pub fn choose_first_view(&mut self) {
        if self.opens_on_posterior() && self.cursor.quantity == Quantity::Alpha {
            self.cursor.quantity = Quantity::Gamma;
        }
    }

    /// The cell under the cursor.
    pub fn cell(&self) -> Cell {
        let Cursor { quantity, step, state, to, .. } = self.cursor;
        Cell { quantity, step, state, to: if quantity == Quantity::Xi { to } else { 0 } }
    }

    /// The step whose parameters the cursor's cell is computed from. β and ξ use the next one's.
    pub fn parameter_step(&self) -> usize {
        let is_next = matches!(self.cursor.quantity, Quantity::Beta | Quantity::Xi);
        (self.cursor.step + usize::from(is_next)).min(self.sequence().len().saturating_sub(1))
    }

    /// Moves the cursor to `cell`, in whichever view has it.
    pub fn show(&mut self, Cell { quantity, step, state, to }: Cell) {
        self.cursor = Cursor { quantity, step, state, to, is_pinned: true, ..self.cursor };
        self.keep_cursor_inside();
    }

    /// Moves to `step`, or as near as the sequence allows.
    pub fn go_to(&mut self, step: usize) {
        self.cursor.step = step.min(self.sequence().len().saturating_sub(1));
    }

    pub fn move_by(&mut self, steps: isize) {
        self.cursor.is_pinned = false;
        self.go_to(self.cursor.step.saturating_add_signed(steps));
    }

    /// Moves to the start of another sequence.
    pub fn go_to_sequence(&mut self, sequence: usize) {
        let sequence = sequence.min(self.data().len() - 1);
        if sequence != self.cursor.sequence {
            self.cursor = Cursor { sequence, step: 0, ..self.cursor };
        }
    }

    /// Whether there are so many states that the panes show less, to stay quick on a slow link.
    pub fn is_crowded(&self) -> bool {
        !self.ui.zoomed && self.model().states.len() > FEW_STATES
    }

    pub fn is_sorted(&self) -> bool {
        self.cursor.sorted.unwrap_or(self.model().states.len() > MANY_STATES)
    }

    /// Clamps the cursor after a change, which may have removed its state, entry or step.
    pub fn keep_cursor_inside(&mut self) {
        let last = self.model().states.len() - 1;
        let Entry { table, state, column } = self.cursor.entry;
        self.cursor.entry = match self.model().width(table) {
            0 => Cursor::default().entry,
            width => table.at(state.min(last), column.min(width - 1)),
        };
        self.cursor.state = self.cursor.state.min(last);
        self.cursor.to = self.cursor.to.min(last);
        self.cursor.chosen_state = self.cursor.chosen_state.filter(|&state| state <= last);
        self.go_to_sequence(self.cursor.sequence);
        self.go_to(self.cursor.step);
    }
}
