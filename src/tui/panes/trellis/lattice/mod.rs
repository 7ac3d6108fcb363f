//! The trellis as nodes and edges, where there is room for them.

mod edges;
#[cfg(test)]
mod tests;

use std::ops::Range;

use edges::node_quantity;
use ratatui::layout::{Rect, Size};
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::cells::{self, Cells};
use super::marks;
use crate::explain::{Cell, Quantity};
use crate::tui::draw::lattice::{Column, Direction, Geometry, Lattice, Needs, Node, Pen, Stage};
use crate::tui::draw::{Canvas, text};
use crate::tui::labels::{short_name, widest};
use crate::tui::session::Session;
use crate::tui::state::Mark;

/// The columns that a number gains where there is room for more digits.
const MORE_DIGITS: usize = 2;

/// The geometry of the lattice of `quantity` in `room`, or `None` if a table is drawn instead.
pub(super) fn geometry(session: &Session, quantity: Quantity, room: Size) -> Option<Geometry> {
    if session.ui.prefers_table || session.is_sorted() || session.sequence().is_empty() {
        return None;
    }
    let (states, width) = (&session.model().states, usize::from(room.width));
    let needs = Needs {
        states: states.len(),
        steps: session.sequence().len(),
        label: (widest(states, (width / 7).max(7)) + 1)
            .max(text::width(&session.spelled(quantity.letter()))),
        text: cells::least_width(session, quantity, width).max(if quantity.is_share() {
            6
        } else {
            7
        }) + 1,
        // The numbers of ξ are written on the edges, and need room there.
        gap: match (quantity, states.len()) {
            (Quantity::Xi, ..=2) => 2 * edges::LABEL,
            (Quantity::Xi, _) => 3 * edges::LABEL,
            _ => 0,
        },
    };
    let has_room = |it: &Geometry| quantity != Quantity::Xi || it.pitch > 2;
    let least = Geometry::fit(needs, room).filter(has_room)?;
    let wider = Geometry::fit(Needs { text: needs.text + MORE_DIGITS, ..needs }, room);
    let costs_nothing = |wider: &Geometry| {
        (wider.stage, wider.columns) == (Stage::Boxed, least.columns) && !quantity.is_share()
    };
    Some(wider.filter(costs_nothing).unwrap_or(least))
}

/// The steps in view while the cursor is on `step`.
pub(super) fn steps(session: &Session, geometry: &Geometry, step: usize) -> Range<usize> {
    text::page(step, session.sequence().len(), geometry.columns)
}

pub(super) fn draw(cells: &Cells, geometry: &Geometry, area: Rect, canvas: &mut Canvas) {
    let pen = Pen { theme: canvas.theme, is_ascii: canvas.is_ascii };
    build(cells, geometry).draw(geometry, area, pen, canvas.buffer);
    let cursor = cells.scene.cell();
    for (column, step) in cells.steps.clone().enumerate() {
        for state in 0..cells.scene.model().states.len() {
            let node = geometry.node_area(area, column, state);
            cells::make_clickable(Cell { step, state, ..cursor }, node, canvas);
        }
    }
}

fn build(cells: &Cells, geometry: &Geometry) -> Lattice {
    let (scene, quantity) = (cells.scene, node_quantity(cells.scene));
    let (states, theme) = (&scene.model().states, scene.theme());
    let name =
        |state| Span::styled(short_name(states, state, geometry.label - 1), theme.state(state));
    let column = |step: usize| {
        let is_last = step + 1 == cells.steps.end;
        let node = |state| node(cells, quantity.at(step, state), geometry);
        Column {
            heading: cells.heading(step, geometry.node + geometry.gap / 2 - 1),
            nodes: (0..states.len()).map(node).collect(),
            edges: if is_last { Vec::new() } else { edges::after(cells, step, geometry.gap) },
        }
    };
    Lattice {
        corner: text::clip(&scene.spelled(quantity.letter()), geometry.label).to_owned().bold(),
        names: (0..states.len()).map(name).collect(),
        columns: cells.steps.clone().map(column).collect(),
        direction: if quantity == Quantity::Beta {
            Direction::Backward
        } else {
            Direction::Forward
        },
    }
}

fn node(cells: &Cells, cell: Cell, geometry: &Geometry) -> Node {
    let theme = cells.scene.theme();
    let is_chosen = cells.mark(cell) == Some(Mark::Chosen);
    Node {
        text: cells.span(cell, cells.total(cell), geometry.text()),
        note: note(cells, cell, geometry).unwrap_or_default(),
        border: if cells.is_hidden(cell) { theme.border() } else { theme.state(cell.state) },
        is_heavy: is_chosen || marks::is_on_best_path(cells.scene, cell),
    }
}

/// ψ beside δ, β beside α, and α beside β.
fn note(cells: &Cells, cell: Cell, geometry: &Geometry) -> Option<Span<'static>> {
    let (scene, dim) = (cells.scene, cells.scene.theme().dim());
    let other = match cell.quantity {
        Quantity::Alpha => Cell { quantity: Quantity::Beta, ..cell },
        Quantity::Beta => Cell { quantity: Quantity::Alpha, ..cell },
        Quantity::Delta => {
            let letter = if scene.launch.look.ascii { "<" } else { "ψ" };
            let name = cells.backpointer_name(cell, geometry.note() - 2)?;
            return Some(Span::styled(format!("{letter} {name}"), name.style));
        }
        _ => return None,
    };
    let (digits, _) = cells.number(other, cells.total(other), geometry.note() - 2)?;
    Some(Span::styled(format!("{} {digits}", other.quantity.letter()), cells.style(other, dim)))
}
