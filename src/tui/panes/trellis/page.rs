//! The page of the trellis that is in view, and its numbers.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::{edges, marks, state_order};
use crate::engine::Trellis;
use crate::explain::{Cell, Numbers, Quantity};
use crate::math::{Wide, significant};
use crate::tui::context::Scene;
use crate::tui::draw::{Canvas, glyphs, text};
use crate::tui::labels::{BRIEF, seen, short_name, widest};
use crate::tui::panes::model::share;
use crate::tui::session::Session;
use crate::tui::state::{Lit, Mark, Pane};

/// The cells between two columns, where the edges run.
pub(super) const GUTTER: usize = 3;
/// The most numbers on a page that turns, which keeps a key under 3 kB.
const MOST_CELLS: usize = 54;
const MOST_WITH_BARS: usize = 48;

/// What stands before a block's first row.
fn letter(session: &Session, quantity: Quantity) -> String {
    match session.launch.look.ascii {
        true => session.spelled(quantity.letter()),
        false => text::clip(quantity.letter(), 1).to_owned(),
    }
}

/// The quantities in the cursor's view, from the top.
pub(super) fn blocks(session: &Session) -> Vec<Quantity> {
    match session.cursor.quantity {
        Quantity::Alpha | Quantity::Beta => vec![Quantity::Alpha, Quantity::Beta],
        quantity => vec![quantity],
    }
}

pub(super) fn rows_per_block(session: &Session) -> usize {
    session.model().states.len().pow(if session.cursor.quantity == Quantity::Xi { 2 } else { 1 })
}

/// The cell in a row of a block, given the order of the states.
pub(super) fn cell_at(quantity: Quantity, order: &[usize], row: usize, step: usize) -> Cell {
    match quantity {
        Quantity::Xi => {
            Cell { quantity, step, state: order[row / order.len()], to: order[row % order.len()] }
        }
        _ => quantity.at(step, order[row]),
    }
}

pub(super) fn cursor_row(session: &Session, order: &[usize]) -> usize {
    let rank = |state| order.iter().position(|&own| own == state).unwrap_or(0);
    match session.cursor.quantity {
        Quantity::Xi => rank(session.cursor.state) * order.len() + rank(session.cursor.to),
        _ => rank(session.cursor.state),
    }
}

/// How the room down is shared out.
struct Stack {
    blocks: Vec<Quantity>,
    /// Whether each row has a second line, for a bar.
    is_airy: bool,
}

impl Stack {
    fn new(session: &Session, height: usize) -> Self {
        let (mut blocks, each) = (blocks(session), rows_per_block(session));
        // One whole block, with every edge into the cursor, says more than a part of each.
        if (height < 5 || each < height) && height < 2 * each + 1 {
            blocks.retain(|&quantity| quantity == session.cursor.quantity);
        }
        // With room to spare, α and β are followed by what they make together.
        if blocks.len() == 2 && 3 * (2 * each + 1) < height {
            blocks.push(Quantity::Gamma);
        }
        Self { is_airy: blocks.len() * (2 * each + 1) < height, blocks }
    }
}

/// How the room across is shared out.
pub(super) struct Widths {
    /// The letter of a block, and a blank.
    letter: usize,
    name: usize,
    pub label: usize,
    /// A number, and the mark before it.
    pub cell: usize,
    columns: usize,
}

impl Widths {
    pub fn new(session: &Session, area: Rect) -> Self {
        let room = usize::from(area.width);
        let (quantity, len) = (session.cursor.quantity, session.sequence().len());
        let name = widest(&session.model().states, (room / 7).max(4));
        let letter = text::width(&letter(session, blocks(session)[0])) + 1;
        let label = letter + if quantity == Quantity::Xi { 2 * name + 2 } else { name + 1 };
        let label = label.max(super::TITLE.len());
        // An exponent has about as many digits as the length has.
        let digits = len.to_string().len();
        let number = match session.ui.numbers {
            Numbers::Log => {
                if quantity.is_share() {
                    8
                } else {
                    (digits + 5).max(7)
                }
            }
            Numbers::Plain if !quantity.is_share() && len > 4 => {
                digits.max(3) + if room < 60 { 5 } else { 7 }
            }
            Numbers::Plain if !quantity.is_share() => 7,
            _ => 6,
        };
        let times = session.sequence().times.as_ref().filter(|times| !times.is_empty());
        let time = times.map_or(0, |times| text::width(times.get(0)).min(10));
        let least = number.max(digits).max(time) + 1;
        let across = room.saturating_sub(label) + GUTTER;
        let columns = (across / (least + GUTTER)).clamp(1, len.max(1));
        // A page is sent whole when it turns, so a tall one has fewer columns.
        let (stack, height) = (Stack::new(session, area.height.into()), usize::from(area.height));
        let rows = (stack.blocks.len() * rows_per_block(session)).min(height.saturating_sub(2));
        let cells = if stack.is_airy { MOST_WITH_BARS } else { MOST_CELLS };
        let turns = columns < len && !session.ui.zoomed;
        let columns = if turns { columns.min((cells / rows.max(1)).max(4)) } else { columns };
        let cell = (across / columns).saturating_sub(GUTTER).clamp(least, least + 6);
        Self { letter, name, label, cell, columns }
    }

    /// The steps in view while the cursor is on `step`.
    pub fn steps(&self, session: &Session, step: usize) -> Range<usize> {
        let len = session.sequence().len();
        if self.columns != 2 {
            return text::page(step, len, self.columns);
        }
        // Two columns are the cursor's and that of its inputs.
        let looks_back = !matches!(session.cursor.quantity, Quantity::Beta | Quantity::Xi);
        let start = step.saturating_sub(looks_back.into()).min(len - 2);
        start..start + 2
    }
}

/// One row on the screen: a cell of it, and its line.
pub(super) struct Row {
    pub cell: Cell,
    pub line: usize,
}

pub(super) struct Page<'a> {
    pub scene: &'a Scene<'a>,
    pub lit: &'a Lit,
    pub area: Rect,
    pub widths: Widths,
    pub steps: Range<usize>,
    pub rows: Vec<Row>,
    is_airy: bool,
    /// Whether the observations get a line below that of the steps.
    has_two_heads: bool,
}

impl<'a> Page<'a> {
    pub fn new(scene: &'a Scene<'a>, lit: &'a Lit, area: Rect) -> Self {
        let widths = Widths::new(scene, area);
        let steps = widths.steps(scene, scene.cursor.step);
        let (order, each, height) = (state_order(scene), rows_per_block(scene), area.height.into());
        let Stack { blocks, is_airy } = Stack::new(scene, height);
        let lines = |pitch: usize| blocks.len() * (each * pitch + 1) - 1;
        let pitch = 1 + usize::from(is_airy);
        let has_two_heads = lines(pitch) + 2 <= height || height > 12;
        let mut line = 1 + usize::from(has_two_heads);
        let gap = usize::from(lines(pitch) + line <= height || height > 12);
        let room = height.saturating_sub(line + gap * (blocks.len() - 1)) / blocks.len() / pitch;
        let mut rows = Vec::new();
        for quantity in blocks {
            for row in text::page(cursor_row(scene, &order), each, room.max(1)) {
                rows.push(Row { cell: cell_at(quantity, &order, row, 0), line });
                line += pitch;
            }
            line += gap;
        }
        Self { scene, lit, area, widths, steps, rows, is_airy, has_two_heads }
    }

    pub fn has_one_block(&self) -> bool {
        self.rows.chunk_by(|a, b| a.cell.quantity == b.cell.quantity).count() == 1
    }

    /// Where the column of `step` begins.
    pub fn left(&self, step: usize) -> usize {
        self.widths.label + (step - self.steps.start) * (self.widths.cell + GUTTER)
    }

    pub fn mark(&self, cell: Cell) -> Option<Mark> {
        self.scene.layers.iter().rev().find_map(|layer| layer.mark_of(self.scene, cell))
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        self.draw_labels(canvas);
        for step in self.steps.clone() {
            self.draw_head(step, canvas);
            for block in self.rows.chunk_by(|a, b| a.cell.quantity == b.cell.quantity) {
                self.draw_column(step, block, canvas);
            }
        }
        edges::draw(self, canvas);
    }

    fn draw_labels(&self, canvas: &mut Canvas) {
        let (states, theme) = (&self.scene.model().states, canvas.theme);
        let name = |state| {
            Span::styled(
                text::pad(&short_name(states, state, self.widths.name), self.widths.name),
                theme.state(state),
            )
        };
        for block in self.rows.chunk_by(|a, b| a.cell.quantity == b.cell.quantity) {
            canvas.line(
                self.area,
                block[0].line,
                letter(self.scene, block[0].cell.quantity).bold(),
            );
            for Row { cell, line } in block {
                let mut label = Line::from(name(cell.state));
                if cell.quantity == Quantity::Xi {
                    label.extend([Span::styled("→", theme.dim()), name(cell.to)]);
                }
                canvas.put(self.area, self.widths.letter, *line, label);
            }
            if let Some(last) = block.last().filter(|_| block.len() < rows_per_block(self.scene)) {
                canvas.line(self.area, last.line, Span::styled("⋮", theme.dim()));
            }
        }
    }

    fn draw_head(&self, step: usize, canvas: &mut Canvas) {
        let (scene, theme, cells) = (self.scene, canvas.theme, self.widths.cell - 1);
        let time = scene
            .sequence()
            .times
            .as_ref()
            .map(|times| times.get(step))
            .filter(|time| !time.is_empty());
        let when = time.map_or((step + 1).to_string(), |time| text::fit(time, cells));
        let is_cursor = step == scene.cursor.step;
        let when = Span::styled(when, if is_cursor { theme.accent().bold() } else { theme.dim() });
        // On one line, the observation may run on into the gutter, if there is one.
        let across = usize::from(self.area.width).saturating_sub(self.left(step));
        let beside = (cells + GUTTER).min(across).saturating_sub(when.width() + 3);
        let room = if self.has_two_heads { cells } else { beside };
        let style = if self.lit.steps.contains(&step) { theme.lit() } else { Style::new() };
        let shown =
            Span::styled(seen(scene.model(), &scene.sequence().values.get(step), room), style);
        // 5.4 cut down to 5 would pass for the value itself.
        let is_too_rough = room < 4
            && scene.model().symbols().is_none()
            && shown.content != seen(scene.model(), &scene.sequence().values.get(step), 4);
        let mark = marks::of_step(scene, step).unwrap_or(" ".into());
        if self.has_two_heads {
            canvas.put(self.area, self.left(step), 0, Line::from(vec![mark, when]));
            canvas.put(self.area, self.left(step) + 1, 1, shown);
        } else if matches!(&*shown.content, "" | "…") || is_too_rough {
            canvas.put(self.area, self.left(step), 0, Line::from(vec![mark, when]));
        } else {
            canvas.put(
                self.area,
                self.left(step),
                0,
                Line::from(vec![mark, when, Span::styled(": ", theme.dim()), shown]),
            );
        }
    }

    fn draw_column(&self, step: usize, block: &[Row], canvas: &mut Canvas) {
        let (scene, theme, quantity) = (self.scene, canvas.theme, block[0].cell.quantity);
        let is_past_end = quantity == Quantity::Xi && step + 1 == scene.sequence().len();
        let last = step + usize::from(quantity == Quantity::Xi);
        let trellis = scene
            .glimpse()
            .filter(|trellis| [step, last].iter().all(|step| trellis.steps().contains(step)));
        let whole =
            trellis.map_or(Wide::ONE, |trellis| quantity.scale(trellis, step, Numbers::Scaled));
        for row in block {
            let cell = Cell { step, ..row.cell };
            let mark = self.mark(cell);
            let number = trellis.filter(|_| mark != Some(Mark::Hidden));
            let number = number.and_then(|trellis| self.number(trellis, cell, whole));
            let (digits, mut style) = match &number {
                // Among many states, shades would be most of what a key sends.
                Some((digits, share)) if scene.is_crowded() && *share < 0.4 => {
                    (digits.as_str(), if *share < 0.1 { theme.dim() } else { Style::new() })
                }
                // A bar beneath the number has the state's colour already.
                Some((digits, share)) if self.is_airy => (digits.as_str(), theme.shade(*share)),
                Some((digits, share)) => (digits.as_str(), theme.tint(cell.state, *share)),
                None if is_past_end || mark == Some(Mark::Hidden) => ("·", theme.dim()),
                None => ("…", theme.dim()),
            };
            if mark == Some(Mark::Lit) || self.lit.cells.contains(&cell) {
                style = style.patch(theme.lit());
            }
            if cell == scene.cell() {
                style = if scene.ui.focus == Pane::Model {
                    style.underlined().bold()
                } else {
                    theme.cursor()
                };
            }
            // With no blank line between α and β, a rule parts them.
            if self
                .rows
                .iter()
                .any(|next| next.line == row.line + 1 && next.cell.quantity != quantity)
            {
                style = style.underlined();
            }
            let sign = match mark {
                Some(Mark::Chosen) => "◆",
                Some(Mark::Hidden) => " ",
                _ => marks::of_cell(scene, cell),
            };
            let cells =
                Span::styled(format!("{sign}{}", text::pad(digits, self.widths.cell - 1)), style);
            let cells = canvas.put(self.area, self.left(step), row.line, cells);
            canvas.on_click(cells, move |cx, _| {
                cx.ui.focus = Pane::Trellis;
                cx.show(cell);
            });
            if let Some((_, share)) = number.filter(|_| self.is_airy) {
                let bar = glyphs::rule(share, self.widths.cell);
                canvas.put(
                    self.area,
                    self.left(step),
                    row.line + 1,
                    Span::styled(bar, theme.state(cell.state)),
                );
            }
        }
    }

    /// A cell's digits and its share of `whole`, if it is known in the chosen kind of numbers.
    fn number(&self, trellis: &Trellis, cell: Cell, whole: Wide) -> Option<(String, f64)> {
        let (numbers, cells) = (self.scene.ui.numbers, self.widths.cell - 1);
        let is_relative = cell.quantity.is_share() || numbers == Numbers::Scaled;
        if trellis.is_preview() && (!is_relative || whole.is_zero()) {
            return None;
        }
        let value = cell.value(trellis);
        let part = value.share_of(whole);
        let digits = match numbers {
            Numbers::Log => {
                text::spelled(cells, |digits| numbers.write(value, digits).replace("inf", "∞"))
            }
            _ if !is_relative && self.scene.is_crowded() => {
                text::wide(value, cells.min(significant(value, BRIEF).len()))
            }
            _ if !is_relative => text::wide(value, cells),
            _ if part == 0.0 && !value.is_zero() => "≈0".into(),
            _ => share(part, cells.min(6)),
        };
        Some((digits, part))
    }
}
