//! How a cell and a step's heading are written, in the lattice and the table alike.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::marks;
use crate::engine::Trellis;
use crate::explain::{Cell, Numbers, Quantity};
use crate::math::{Wide, significant};
use crate::tui::context::Scene;
use crate::tui::draw::{Canvas, text};
use crate::tui::labels::{BRIEF, seen, short_name};
use crate::tui::session::Session;
use crate::tui::state::{Lit, Mark, Pane};

/// Below this, a number is written with an exponent.
const LEAST_DECIMAL: f64 = 1e-4;
/// If any number in view is that small, all numbers below this get an exponent too.
const SMALL: f64 = 0.1;

/// The fewest columns for a number of `quantity`, in a pane that is `room` wide.
pub(super) fn least_width(session: &Session, quantity: Quantity, room: usize) -> usize {
    let len = session.sequence().len();
    // An exponent has about as many digits as the length has.
    let digits = len.to_string().len();
    let number = match session.ui.numbers {
        Numbers::Log if quantity.is_share() => 8,
        Numbers::Log => (digits + 5).max(7),
        Numbers::Plain if quantity.is_share() => 6,
        Numbers::Plain if len > 4 => digits.max(3) + if room < 60 { 5 } else { 7 },
        Numbers::Plain => 7,
        Numbers::Scaled => 6,
    };
    let times = session.sequence().times.as_ref().filter(|times| !times.is_empty());
    number.max(digits).max(times.map_or(0, |times| text::width(times.get(0)).min(10)))
}

/// Moves the cursor to `cell` on a click in `area`.
pub(super) fn make_clickable(cell: Cell, area: Rect, canvas: &mut Canvas) {
    canvas.on_click(area, move |cx, _| {
        cx.ui.focus = Pane::Trellis;
        cx.show(cell);
    });
}

/// The cells of the steps in view.
pub(super) struct Cells<'a> {
    pub scene: &'a Scene<'a>,
    pub lit: &'a Lit,
    pub steps: Range<usize>,
    /// The quantities that have a number in view so small that all their small ones get an
    /// exponent.
    with_exponents: Vec<Quantity>,
}

impl<'a> Cells<'a> {
    pub fn new(scene: &'a Scene<'a>, lit: &'a Lit, steps: Range<usize>) -> Self {
        let mut cells = Self { scene, lit, steps, with_exponents: Vec::new() };
        let is_small = |cell: Cell| {
            let value = cells.trellis(cell).map_or(Wide::ZERO, |trellis| cell.value(trellis));
            !value.is_zero() && value.to_f64() < LEAST_DECIMAL
        };
        let has_small = |&quantity: &Quantity| {
            let mut states = 0..scene.model().states.len();
            states.any(|state| cells.steps.clone().any(|step| is_small(quantity.at(step, state))))
        };
        let shown = quantities(scene).into_iter().filter(|it| !it.is_share());
        cells.with_exponents = shown.filter(has_small).collect();
        cells
    }

    /// What the open layers do to `cell`.
    pub fn mark(&self, cell: Cell) -> Option<Mark> {
        self.scene.layers.iter().rev().find_map(|layer| layer.mark_of(self.scene, cell))
    }

    pub fn is_hidden(&self, cell: Cell) -> bool {
        self.mark(cell) == Some(Mark::Hidden)
    }

    /// The trellis that holds `cell`, once it is computed.
    pub fn trellis(&self, cell: Cell) -> Option<&'a Trellis> {
        let last = cell.step + usize::from(cell.quantity == Quantity::Xi);
        let covers = |trellis: &&Trellis| {
            trellis.steps().contains(&cell.step) && trellis.steps().contains(&last)
        };
        self.scene.session.trellis_or_preview().filter(covers)
    }

    /// The sum of the step that holds `cell`.
    pub fn total(&self, cell: Cell) -> Wide {
        let sum = |trellis| cell.quantity.scale(trellis, cell.step, Numbers::Scaled);
        self.trellis(cell).map_or(Wide::ONE, sum)
    }

    /// The digits of `cell` and its share of `total`, unless it is hidden or not yet known.
    pub fn number(&self, cell: Cell, total: Wide, width: usize) -> Option<(String, f64)> {
        let trellis = self.trellis(cell).filter(|_| !self.is_hidden(cell))?;
        let numbers = self.scene.ui.numbers;
        let is_relative = cell.quantity.is_share() || numbers == Numbers::Scaled;
        if trellis.is_preview() && (!is_relative || total.is_zero()) {
            return None;
        }
        let value = cell.value(trellis);
        let share = value.share_of(total);
        let most = if self.scene.is_crowded() { BRIEF } else { 6 };
        let digits = match numbers {
            Numbers::Log => {
                text::spelled(width, |digits| numbers.write(value, digits).replace("inf", "∞"))
            }
            _ if is_relative && share == 0.0 && !value.is_zero() => "≈0".into(),
            _ if is_relative => text::share(share, width.min(6)),
            _ if self.with_exponents.contains(&cell.quantity) && value.to_f64() < SMALL => {
                text::spelled(width, |digits| text::scientific(value, digits.min(most)))
            }
            _ => text::wide(value, width.min(significant(value, most).len())),
        };
        Some((digits, share))
    }

    /// `cell` in exactly `width` columns: its mark and its number, shaded by its share of `total`.
    pub fn span(&self, cell: Cell, total: Wide, width: usize) -> Span<'static> {
        let (scene, theme, mark) = (self.scene, self.scene.theme(), self.mark(cell));
        let is_past_end = cell.quantity == Quantity::Xi && cell.step + 1 == scene.sequence().len();
        let (digits, style) = match self.number(cell, total, width - 1) {
            // With many states, the shades would be most of the bytes of each frame.
            Some((digits, share)) if scene.is_crowded() && share < 0.4 => {
                (digits, if share < 0.1 { theme.dim() } else { Style::new() })
            }
            Some((digits, share)) => (digits, theme.shade(share)),
            None if is_past_end || mark == Some(Mark::Hidden) => ("·".into(), theme.dim()),
            None => ("…".into(), theme.dim()),
        };
        let sign = match mark {
            Some(Mark::Chosen) => "◆",
            Some(Mark::Hidden) => " ",
            _ => marks::of_cell(scene, cell),
        };
        Span::styled(format!("{sign}{}", text::pad(&digits, width - 1)), self.style(cell, style))
    }

    /// `usual`, changed if `cell` is under the cursor or is an input of what is explained.
    pub fn style(&self, cell: Cell, usual: Style) -> Style {
        let theme = self.scene.theme();
        let is_lit = self.mark(cell) == Some(Mark::Lit) || self.lit.cells.contains(&cell);
        let style = if is_lit { usual.patch(theme.lit()) } else { usual };
        match cell == self.scene.cell() {
            true if self.scene.ui.focus == Pane::Model => style.underlined().bold(),
            true => theme.cursor(),
            false => style,
        }
    }

    /// ψ of a δ cell: the state that its best path comes from.
    pub fn backpointer(&self, cell: Cell) -> Option<usize> {
        let trellis = self.trellis(cell).filter(|_| !self.is_hidden(cell))?;
        trellis.best_sources(cell.step, cell.state).first().copied()
    }

    /// The name of that state in at most `width` columns.
    pub fn backpointer_name(&self, cell: Cell, width: usize) -> Option<Span<'static>> {
        let from = self.backpointer(cell)?;
        let name = short_name(&self.scene.model().states, from, width);
        Some(Span::styled(name, self.scene.theme().state(from)))
    }

    /// Whether a lesson has chosen a path through the steps in view.
    pub fn has_chosen_path(&self) -> bool {
        let (quantity, mut states) =
            (self.scene.cursor.quantity, 0..self.scene.model().states.len());
        let is_chosen = |step, state| self.mark(quantity.at(step, state)) == Some(Mark::Chosen);
        states.any(|state| self.steps.clone().any(|step| is_chosen(step, state)))
    }

    /// The mark of `step`, and its number or time.
    pub fn time(&self, step: usize, width: usize) -> Line<'static> {
        let (scene, theme) = (self.scene, self.scene.theme());
        let time = scene.sequence().times.as_ref().map(|times| times.get(step));
        let time = time.filter(|time| !time.is_empty());
        let time = time.map_or((step + 1).to_string(), |time| text::fit(time, width));
        let style = if step == scene.cursor.step { theme.accent().bold() } else { theme.dim() };
        let mark = marks::of_step(scene, step).unwrap_or(" ".into());
        Line::from(vec![mark, Span::styled(time, style)])
    }

    pub fn observation(&self, step: usize, width: usize) -> Span<'static> {
        let scene = self.scene;
        let style = if self.lit.steps.contains(&step) { scene.theme().lit() } else { Style::new() };
        Span::styled(seen(scene.sequence(), step, width), style)
    }

    /// The time and, if it fits too, the observation, in at most `width` columns.
    pub fn heading(&self, step: usize, width: usize) -> Line<'static> {
        let mut line = self.time(step, width.saturating_sub(1));
        let room = width.saturating_sub(line.width() + 2);
        let shown = self.observation(step, room);
        // A number is not cut short, since 5 in place of 5.4 would read as the exact value.
        let is_too_rough = room < 4
            && self.scene.model().symbols().is_none()
            && shown != self.observation(step, 4);
        if !matches!(&*shown.content, "" | "…") && !is_too_rough {
            line.extend([Span::styled(": ", self.scene.theme().dim()), shown]);
        }
        line
    }
}

/// The quantities in the cursor's view.
pub(super) fn quantities(session: &Session) -> Vec<Quantity> {
    match session.cursor.quantity {
        Quantity::Alpha | Quantity::Beta => vec![Quantity::Alpha, Quantity::Beta],
        quantity => vec![quantity],
    }
}
