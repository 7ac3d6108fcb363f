//! How many steps of a lattice fit in a pane, and where each node goes.

use ratatui::layout::{Rect, Size};

/// The numbers of states that are drawn as a lattice. With more, the edges cannot be told apart.
const STATES: std::ops::RangeInclusive<usize> = 2..=6;

/// How a node is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// In a box, with its note in the bottom border.
    Boxed,
    /// On one line, with its note on the next.
    Compact,
}

impl Stage {
    /// The rows of a node.
    fn rows(self) -> usize {
        if self == Self::Boxed { 3 } else { 2 }
    }

    /// The columns that a node takes beside its text.
    fn margins(self) -> usize {
        if self == Self::Boxed { 3 } else { 0 }
    }

    /// The least width between two nodes at which the edges of `states` can be followed.
    fn least_gap(self, states: usize) -> usize {
        if self == Self::Boxed { 3 * states + 3 } else { 2 * states + 1 }
    }
}

/// What a lattice has to hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub states: usize,
    /// The length of the sequence.
    pub steps: usize,
    /// The width of the states' names.
    pub label: usize,
    /// The width of a node's text.
    pub text: usize,
    /// The width between two nodes that the edges' labels need.
    pub gap: usize,
}

/// The places of a lattice's parts, measured from the corner of its area.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub stage: Stage,
    /// The steps in view.
    pub columns: usize,
    /// The width of a node.
    pub node: usize,
    /// The width between two nodes.
    pub gap: usize,
    /// The rows from one state to the next.
    pub pitch: usize,
    states: usize,
    /// The width of the states' names.
    pub label: usize,
    left: usize,
    top: usize,
}

/// The most rows from one state to the next, and the most columns between two nodes.
const MOST_PITCH: usize = 9;
const MOST_GAP: usize = 48;
/// If the sequence takes several pages, this limits both the steps on a page and the pitch.
const MOST_PAGED: usize = 6;
/// The most steps of a sequence that gets narrower gaps in order to be shown whole.
const MOST_NARROWED: usize = 5;
/// The most bytes for a page of the lattice, which is sent whole when it turns. The other panes
/// take the rest of a key's 6 kB.
const PAGE_BYTES: usize = 3500;

impl Geometry {
    /// The best stage that shows a step with both of its neighbours in `room`, if any does.
    pub fn fit(needs: Needs, room: Size) -> Option<Self> {
        let stages = [Stage::Boxed, Stage::Compact].into_iter();
        stages.filter(|_| STATES.contains(&needs.states)).find_map(|it| Self::at(it, needs, room))
    }

    fn at(stage: Stage, needs: Needs, room: Size) -> Option<Self> {
        let Needs { states, steps, label, text, gap } = needs;
        let across = usize::from(room.width).checked_sub(label)?;
        let spread = usize::from(room.height).checked_sub(1 + stage.rows())?;
        let (node, least_gap) = (text + stage.margins(), stage.least_gap(states).max(gap));
        let fitting = (across + least_gap) / (node + least_gap);
        if spread / (states - 1) < stage.rows() || fitting < steps.clamp(1, 3) {
            return None;
        }
        let narrow_gap = (3 * states).max(8).max(gap).min(least_gap);
        let fits_narrowed =
            steps <= MOST_NARROWED && steps * (node + narrow_gap) <= across + narrow_gap;
        let is_paged = steps > fitting && !fits_narrowed;
        // A page gets slightly wider gaps in place of one more step.
        let paged = (across + least_gap + 1) / (node + least_gap + 1);
        let columns = if is_paged { paged.max(3) } else { steps.max(1) };
        let gap = ((across - columns * node) / (columns - 1).max(1)).min(MOST_GAP);
        // The steepest edge falls by at most a row in each column.
        let pitch = (spread.min(gap) / (states - 1)).clamp(stage.rows(), MOST_PITCH);
        let mut fit = Self { stage, columns, node, gap, pitch, states, label, left: 0, top: 0 };
        if is_paged {
            // A long sequence also has charts, which take a part of the frame's bytes.
            fit.columns = fit.columns.min(MOST_PAGED);
            fit.pitch = fit.pitch.min(MOST_PAGED);
        }
        while is_paged && fit.page_bytes() > PAGE_BYTES && fit.shrink(least_gap) {}
        fit.left = (across - fit.columns * node - (fit.columns - 1) * fit.gap) / 2;
        fit.top = (spread - fit.pitch * (states - 1)) / 2;
        Some(fit)
    }

    /// An estimate of what turning a page sends, fitted to random lattices of 2 to 6 states.
    fn page_bytes(&self) -> usize {
        let between = (self.columns - 1) * self.gap * self.pitch * (self.states - 1);
        60 * self.columns * self.states + 4 * between
    }

    /// Shrinks the dimension that matters least to the picture. Returns false if none can shrink.
    fn shrink(&mut self, least_gap: usize) -> bool {
        match () {
            () if self.pitch > 5 => self.pitch -= 1,
            () if self.gap > least_gap + 6 => self.gap -= 1,
            () if self.pitch > 4 => self.pitch -= 1,
            () if self.columns > 3 => self.columns -= 1,
            () if self.gap > least_gap => self.gap -= 1,
            () if self.pitch > self.stage.rows() => self.pitch -= 1,
            () => return false,
        }
        true
    }

    /// The rows that are drawn on.
    pub fn height(&self) -> usize {
        1 + self.pitch * (self.states - 1) + self.stage.rows()
    }

    /// Whether so many edges cross in so few rows that double lines would run together.
    pub(super) fn is_dense(&self) -> bool {
        self.states > 2 && self.pitch < 4
    }

    /// Whether the edges are too close to show which of them a label belongs to.
    pub(super) fn is_cramped(&self) -> bool {
        self.is_dense() && self.gap < 12
    }

    /// The width of a node's text.
    pub fn text(&self) -> usize {
        self.node - self.stage.margins()
    }

    /// The width of a node's note.
    pub fn note(&self) -> usize {
        self.node - if self.stage == Stage::Boxed { 2 } else { 0 }
    }

    /// Where the states' names begin, and the row of the steps' headings.
    pub(super) fn origin(&self) -> (usize, usize) {
        (self.left, self.top)
    }

    /// Where the nodes of a column begin.
    pub(super) fn x(&self, column: usize) -> usize {
        self.left + self.label + column * (self.node + self.gap)
    }

    /// The row of a state's number, where its edges meet it.
    pub(super) fn y(&self, state: usize) -> usize {
        self.top + 1 + usize::from(self.stage == Stage::Boxed) + state * self.pitch
    }

    /// The cells of a node, when the lattice is drawn in `area`.
    pub fn node_area(&self, area: Rect, column: usize, state: usize) -> Rect {
        let top = self.top + 1 + state * self.pitch;
        let (x, y) = (area.x + self.x(column) as u16, area.y + top as u16);
        Rect::new(x, y, self.node as u16, self.stage.rows() as u16).intersection(area)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shrinking_pane_falls_back_by_stages() {
        let needs = Needs { states: 3, steps: 3, label: 6, text: 8, gap: 0 };
        let stage =
            |width, height| Geometry::fit(needs, Size::new(width, height)).map(|it| it.stage);
        assert_eq!([stage(76, 10), stage(76, 9)], [Some(Stage::Boxed), Some(Stage::Compact)]);
        assert_eq!(
            [stage(46, 10), stage(46, 6), stage(40, 10)],
            [Some(Stage::Compact), None, None]
        );
    }

    #[test]
    fn every_node_lies_inside_the_room() {
        for (states, steps) in STATES.flat_map(|states| [1, 2, 5, 99].map(|steps| (states, steps)))
        {
            for (width, height) in (0..220).flat_map(|width| (0..50).map(move |it| (width, it))) {
                let needs = Needs { states, steps, label: 7, text: 9, gap: 0 };
                let Some(fit) = Geometry::fit(needs, Size::new(width, height)) else { continue };
                assert!(fit.x(fit.columns - 1) + fit.node <= width.into());
                assert!(fit.top + fit.height() <= height.into());
            }
        }
    }
}
