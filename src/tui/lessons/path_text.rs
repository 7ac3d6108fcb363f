//! A path of states, written as a line of names and marked in the trellis.

use std::ops::Range;

use ratatui::text::{Line, Span};

use crate::explain::{Cell, Quantity};
use crate::model::Codes;
use crate::tui::draw::text;
use crate::tui::labels::{short_name, widest};
use crate::tui::session::Session;
use crate::tui::state::Mark;

/// The steps where two paths differ.
pub(super) fn differing_steps(one: &Codes, other: &Codes) -> impl Iterator<Item = usize> {
    one.iter().zip(other.iter()).enumerate().filter(|(_, (a, b))| a != b).map(|(step, _)| step)
}

/// The cells that each state of a path gets, if `steps` of them share `room`.
pub(super) fn name_cells(session: &Session, steps: usize, room: usize) -> usize {
    widest(&session.model().states, ((room + 1) / steps.max(1)).saturating_sub(1).max(2))
}

/// The steps around the cursor that a path can show in `room`.
pub(super) fn window(session: &Session, room: usize) -> Range<usize> {
    let len = session.sequence().len();
    text::page(session.cursor.step, len, (room + 1) / (name_cells(session, len, room) + 1))
}

/// The names of the states at as many of `steps` as fit in `room`. Those that differ from `other`
/// are underlined.
pub(super) fn path_line(
    session: &Session,
    path: &Codes,
    other: Option<&Codes>,
    steps: Range<usize>,
    room: usize,
) -> Line<'static> {
    let cells = name_cells(session, steps.len(), room);
    let name = |step| {
        let state = path.get(step).unwrap_or(0);
        let differs = other.is_some_and(|other| other.get(step) != Some(state));
        let style = session.theme().state(state);
        let name = text::pad(&short_name(&session.model().states, state, cells), cells);
        [Span::styled(name, if differs { style.bold().underlined() } else { style }), " ".into()]
    };
    steps.take((room + 1) / (cells + 1)).flat_map(name).collect()
}

/// The mark of a cell of the trellis, while `path` is being shown.
pub(super) fn mark(path: &Codes, cell: Cell) -> Option<Mark> {
    let passes = cell.step < path.len() && path.get(cell.step) == Some(cell.state);
    (passes && !matches!(cell.quantity, Quantity::Beta | Quantity::Xi)).then_some(Mark::Chosen)
}
