//! The edges between two columns, as braille dots.
//!
//! A cell has one colour, so where edges cross, the more important one takes the cell. ratatui's
//! Canvas cannot do that, nor draw dotted and thick lines, nor fall back to ASCII slopes.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::style::Style;
use ratatui::text::Span;

use super::geometry::Geometry;
use crate::tui::draw::Theme;

/// Which end of an edge has the arrowhead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

/// The colours and the character set to draw with.
#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub theme: Theme,
    pub is_ascii: bool,
}

/// The thickness of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stroke {
    Dotted,
    Thin,
    Thick,
}

impl Stroke {
    /// The stroke of a term that is `ratio` times the largest between the same two steps.
    pub fn of(ratio: f64) -> Self {
        match ratio {
            0.5.. => Self::Thick,
            0.1.. => Self::Thin,
            _ => Self::Dotted,
        }
    }

    /// One cell of a level edge.
    fn level(self, is_ascii: bool) -> char {
        (if is_ascii { ['.', '-', '='] } else { ['╌', '─', '━'] })[self as usize]
    }

    /// A piece of such an edge, for a legend.
    pub fn sample(self, pen: Pen) -> Span<'static> {
        Span::styled(self.level(pen.is_ascii).to_string(), pen.theme.edge(self as usize))
    }
}

/// Why an edge is drawn. A later role is drawn over an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Plain,
    /// It is a term of the number under the cursor.
    Input,
    /// It is on the Viterbi path.
    Best,
    /// It is on a path that the user chose or drew.
    Chosen,
}

/// A number written on an edge.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub text: Span<'static>,
    /// Whether it may hide a part of other edges. If not, it is left out where it would.
    pub is_needed: bool,
}

/// An edge from the state `from` in one column to `to` in the next.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
    pub stroke: Stroke,
    pub role: Role,
    pub label: Option<Label>,
}

impl Edge {
    fn rank(&self) -> (Role, Stroke) {
        (self.role, self.stroke)
    }

    fn style(&self, Pen { theme, .. }: Pen) -> Style {
        match self.rank() {
            (Role::Plain, stroke) => theme.edge(stroke as usize),
            (Role::Input, _) => theme.input_edge(),
            (Role::Best, _) => Style::new().bold(),
            (Role::Chosen, _) => theme.accent().bold(),
        }
    }
}

/// A column within the gap, and a row.
type Place = (usize, usize);

/// The bit of each dot of a braille pattern, by column and row.
const DOTS: [[u8; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];

/// The dots of `edge` in each cell that it crosses. The cell of the arrowhead is left free.
fn trace(edge: &Edge, geometry: &Geometry, direction: Direction, pen: Pen) -> BTreeMap<Place, u8> {
    let [mut top, mut end] = [edge.from, edge.to].map(|state| 4.0 * geometry.y(state) as f64 + 1.5);
    // Edges leave a node side by side, so that none hides the start of another, and meet at the
    // head.
    let fan = 2.5 * (edge.to as f64 - edge.from as f64).clamp(-1.0, 1.0);
    let mut left = 0.0;
    match direction {
        Direction::Forward => top += fan,
        Direction::Backward => (left, end) = (2.0, end - fan),
    }
    let (across, down) = (2.0 * geometry.gap as f64 - 3.0, end - top);
    let (count, is_steep) = match pen.is_ascii {
        true => ((across / 2.0).max(down.abs() / 4.0) as usize, false),
        false => (across.max(down.abs()) as usize, down.abs() > across),
    };
    // The dots from one to the next, and whether the line is two dots thick.
    let (stride, is_double) = match (edge.stroke, edge.role) {
        _ if edge.from == edge.to => (1, false),
        (Stroke::Dotted, _) if pen.is_ascii => (2, false),
        _ if pen.is_ascii => (1, false),
        (Stroke::Dotted, Role::Plain) if geometry.is_dense() => (3, false),
        (_, Role::Plain) if geometry.is_dense() => (1, false),
        (Stroke::Dotted, _) => (2, false),
        (stroke, _) => (1, stroke == Stroke::Thick),
    };
    let offsets: &[f64] = if is_double { &[-0.5, 0.5] } else { &[0.0] };
    let mut cells = BTreeMap::new();
    for at in (0..=count).step_by(stride) {
        let along = at as f64 / count as f64;
        for offset in offsets {
            let (sideways, upward) = if is_steep { (*offset, 0.0) } else { (0.0, *offset) };
            let x = (left + (along * across + sideways).clamp(0.0, across)).round() as usize;
            let y = (top + along * down + upward).round() as usize;
            *cells.entry((x / 2, y / 4)).or_default() |= DOTS[x % 2][y % 4];
        }
    }
    cells
}

/// The glyph for `dots` in a cell that `edge` has taken.
fn glyph(edge: &Edge, dots: u8, geometry: &Geometry, is_ascii: bool) -> char {
    if edge.from == edge.to {
        return edge.stroke.level(is_ascii);
    } else if !is_ascii {
        return char::from_u32(0x2800 + u32::from(dots)).unwrap_or(' ');
    }
    let rows = [0, 1, 2, 3].map(|row| dots & (DOTS[0][row] | DOTS[1][row]) != 0);
    let is_steep = 2 * geometry.y(edge.from).abs_diff(geometry.y(edge.to)) > geometry.gap;
    match (edge.stroke, rows) {
        (Stroke::Dotted, _) => '.',
        (Stroke::Thick, _) => '#',
        _ if is_steep && edge.to < edge.from => '/',
        _ if is_steep => '\\',
        (_, [true, ..]) => '\'',
        (_, [.., true]) => '_',
        _ => '-',
    }
}

/// The edges between two columns, laid out.
pub(super) struct Gap<'a> {
    geometry: &'a Geometry,
    direction: Direction,
    pen: Pen,
    /// Each edge with its cells, the most important first.
    traces: Vec<(&'a Edge, BTreeMap<Place, u8>)>,
}

impl<'a> Gap<'a> {
    pub fn new(geometry: &'a Geometry, edges: &'a [Edge], direction: Direction, pen: Pen) -> Self {
        let mut traces: Vec<_> =
            edges.iter().map(|edge| (edge, trace(edge, geometry, direction, pen))).collect();
        traces.sort_by_key(|(edge, _)| std::cmp::Reverse((edge.rank(), edge.from == edge.to)));
        Self { geometry, direction, pen, traces }
    }

    /// What to write at each column and row, in order.
    pub fn spans(&self) -> Vec<(usize, usize, Span<'static>)> {
        let mut spans = self.lines();
        spans.extend(self.arrowheads());
        spans.extend(self.labels());
        spans
    }

    fn lines(&self) -> Vec<(usize, usize, Span<'static>)> {
        let mut cells: BTreeMap<Place, (&Edge, u8)> = BTreeMap::new();
        for (edge, trace) in &self.traces {
            for (&place, &dots) in trace {
                let (owner, all) = cells.entry(place).or_insert((edge, 0));
                // Solid lines of one role cross without a break.
                if owner.rank() == edge.rank()
                    || owner.role == edge.role && edge.stroke != Stroke::Dotted
                {
                    *all |= dots;
                }
            }
        }
        let span = |edge: &Edge, dots| {
            let glyph = glyph(edge, dots, self.geometry, self.pen.is_ascii);
            Span::styled(glyph.to_string(), edge.style(self.pen))
        };
        cells.into_iter().map(|((x, y), (edge, dots))| (x, y, span(edge, dots))).collect()
    }

    /// One for each node that an edge reaches, in the style of its most important edge.
    fn arrowheads(&self) -> impl Iterator<Item = (usize, usize, Span<'static>)> {
        self.traces.iter().rev().map(|(edge, _)| {
            let (x, state, head) = match self.direction {
                Direction::Forward => (self.geometry.gap - 1, edge.to, "▶"),
                Direction::Backward => (0, edge.from, "◀"),
            };
            (
                x,
                self.geometry.y(state),
                Span::styled(head, Style::reset().patch(edge.style(self.pen)).not_bold()),
            )
        })
    }

    /// Each label goes on its own edge, where it hides the least of the others.
    fn labels(&self) -> Vec<(usize, usize, Span<'static>)> {
        let labelled = self.traces.iter().filter_map(|it| Some((it.0.label.as_ref()?, it)));
        // In a narrow gap, a label would hide most of its edge.
        let fits = labelled.filter(|(label, _)| {
            2 * label.text.width() <= self.geometry.gap && !self.geometry.is_cramped()
        });
        let mut labelled: Vec<_> = fits.collect();
        labelled.sort_by_key(|(label, _)| !label.is_needed);
        let (mut taken, mut spans) = (BTreeSet::new(), Vec::new());
        for (label, (edge, trace)) in labelled {
            let width = label.text.width();
            let starts = trace.keys().filter_map(|&(x, y)| Some((x.checked_sub(width / 2)?, y)));
            let free = starts.filter(|&(x, y)| {
                x > 0
                    && x + width < self.geometry.gap
                    && taken.range((y, x - 1)..=(y, x + width)).next().is_none()
            });
            let costs = free.filter_map(|at| Some((self.hidden_by(edge, at, width)?, at)));
            let allowed = costs.filter(|&(hidden, _)| label.is_needed || hidden == 0);
            // The cursor's inputs converge at their heads, so their labels go near the tails. Other
            // edges mostly share their tails, so theirs go near the heads.
            let is_near_left = (self.direction == Direction::Forward) == label.is_needed;
            let ideal = self.geometry.gap * if is_near_left { 1 } else { 2 } / 3;
            let best =
                allowed.min_by_key(|&(hidden, (x, _))| hidden + 2 * ideal.abs_diff(x + width / 2));
            if let Some((_, (x, y))) = best {
                taken.extend((x..x + width).map(|x| (y, x)));
                let style = Style::reset().patch(label.text.style);
                spans.push((x, y, label.text.clone().style(style)));
            }
        }
        spans
    }

    /// How much of the other edges a label of `edge` would hide, or `None` if it would cut a path.
    fn hidden_by(&self, edge: &Edge, (left, y): Place, width: usize) -> Option<usize> {
        let others = self.traces.iter().filter(|other| !std::ptr::eq(other.0, edge));
        let cost = |(other, trace): &(&Edge, BTreeMap<Place, u8>)| {
            let cells = (left..left + width).filter(|&x| trace.contains_key(&(x, y))).count();
            match other.role {
                Role::Plain => Some(cells * other.stroke as usize),
                Role::Input => Some(cells * 8),
                Role::Best | Role::Chosen => (cells == 0).then_some(0),
            }
        };
        others.map(cost).sum()
    }
}
