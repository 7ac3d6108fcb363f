//! Draws a lattice from plain data: a column of nodes for each step, and edges between the columns.

mod edges;
mod geometry;

pub(crate) use edges::{Direction, Edge, Label, Pen, Role, Stroke};
pub(crate) use geometry::{Geometry, Needs, Stage};
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

/// One state at one step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// Its number. The style fills the node.
    pub text: Span<'static>,
    /// A second fact about it, such as ψ.
    pub note: Span<'static>,
    pub border: Style,
    /// Whether a path goes through it.
    pub is_heavy: bool,
}

/// One step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub heading: Line<'static>,
    pub nodes: Vec<Node>,
    /// The edges to the next column.
    pub edges: Vec<Edge>,
}

/// The part of a lattice that is in view.
#[derive(Clone, Debug)]
pub(crate) struct Lattice {
    /// The text above the states' names.
    pub corner: Span<'static>,
    pub names: Vec<Span<'static>>,
    pub columns: Vec<Column>,
    pub direction: Direction,
}

impl Lattice {
    /// Draws in `area`, for which `geometry` was fitted.
    pub fn draw(&self, geometry: &Geometry, area: Rect, pen: Pen, buffer: &mut Buffer) {
        let area = area.intersection(buffer.area);
        let mut put = |x: usize, y: usize, line: Line| {
            let place = Rect { x: area.x + x as u16, y: area.y + y as u16, height: 1, ..area };
            line.render(place.intersection(area), buffer);
        };
        let (left, top) = geometry.origin();
        put(left, top, self.corner.clone().into());
        for (state, name) in self.names.iter().enumerate() {
            put(left, geometry.y(state), name.clone().into());
        }
        for (at, column) in self.columns.iter().enumerate() {
            let inset = usize::from(geometry.stage == Stage::Boxed);
            // The last heading may be wider than its node, and then begins before it.
            let latest = usize::from(area.width).saturating_sub(column.heading.width());
            put((geometry.x(at) + inset).min(latest), top, column.heading.clone());
            let gap = edges::Gap::new(geometry, &column.edges, self.direction, pen);
            for (x, y, span) in gap.spans() {
                put(geometry.x(at) + geometry.node + x, y, span.into());
            }
        }
        for (at, column) in self.columns.iter().enumerate() {
            for (state, node) in column.nodes.iter().enumerate() {
                node.draw(geometry.stage, geometry.node_area(area, at, state), buffer);
            }
        }
    }
}

impl Node {
    fn draw(&self, stage: Stage, area: Rect, buffer: &mut Buffer) {
        let mut inner = area;
        if stage == Stage::Boxed {
            let lines = if self.is_heavy { BorderType::Thick } else { BorderType::Rounded };
            Block::bordered().border_type(lines).border_style(self.border).render(area, buffer);
            inner = area.inner(Margin::new(1, 1));
        }
        let first = Rect { height: inner.height.min(1), ..inner };
        buffer.set_style(first, self.text.style);
        (&self.text).render(first, buffer);
        let second = Rect { y: first.bottom(), ..first }.intersection(area);
        let note = Span::styled(&*self.note.content, Style::reset().patch(self.note.style));
        match stage {
            Stage::Boxed => Line::from(note).centered().render(second, buffer),
            Stage::Compact => note.render(second, buffer),
        }
    }
}
