//! The trellis as a table, for many states or little room.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::cells::{self, Cells, quantities};
use crate::explain::{Cell, Quantity};
use crate::tui::draw::{Canvas, glyphs, text};
use crate::tui::labels::{short_name, widest};
use crate::tui::session::Session;

/// The cells between two columns, where the edges run.
pub(super) const GUTTER: usize = 3;
/// The most numbers on a page, if there are several pages. It keeps the frame of a key under 3 kB.
const MOST_CELLS: usize = 54;
const MOST_WITH_BARS: usize = 48;
/// The title of the pane. It goes above the states' names if the frame has no room for it.
pub(super) const TITLE: &str = "Trellis ";

/// The letter before a block's first row.
fn letter(session: &Session, letter: &str) -> String {
    match session.launch.look.ascii {
        true => session.spelled(letter),
        false => text::clip(letter, 1).to_owned(),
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

/// The blocks of rows that fit in the pane's height.
struct Stack {
    /// Each block's quantity. A second block of δ holds ψ.
    blocks: Vec<Quantity>,
    /// Whether each row has a second line, for a bar.
    has_bars: bool,
}

impl Stack {
    fn new(session: &Session, height: usize) -> Self {
        let (mut blocks, each) = (quantities(session), rows_per_block(session));
        // If both blocks do not fit, the cursor's is shown whole, with every edge into the cursor.
        if (height < 5 || each < height) && height < 2 * each + 1 {
            blocks.retain(|&quantity| quantity == session.cursor.quantity);
        }
        // With room to spare, α and β are followed by γ.
        if blocks.len() == 2 && 3 * (2 * each + 1) < height {
            blocks.push(Quantity::Gamma);
        }
        if blocks == [Quantity::Delta] && 2 * each < height && !session.is_crowded() {
            blocks.push(Quantity::Delta);
        }
        Self { has_bars: blocks.len() * (2 * each + 1) < height, blocks }
    }
}

/// The widths of the table's parts.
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
        let letter = text::width(&letter(session, quantities(session)[0].letter())) + 1;
        let label = letter + if quantity == Quantity::Xi { 2 * name + 2 } else { name + 1 };
        let label = label.max(TITLE.len());
        let least = cells::least_width(session, quantity, room) + 1;
        let across = room.saturating_sub(label) + GUTTER;
        let columns = (across / (least + GUTTER)).clamp(1, len.max(1));
        // A page is sent whole when it turns, so a tall one has fewer columns.
        let (stack, height) = (Stack::new(session, area.height.into()), usize::from(area.height));
        let rows = (stack.blocks.len() * rows_per_block(session)).min(height.saturating_sub(2));
        let cells = if stack.has_bars { MOST_WITH_BARS } else { MOST_CELLS };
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
        // With room for only two columns, they show the cursor's step and the step of its inputs.
        let looks_back = !matches!(session.cursor.quantity, Quantity::Beta | Quantity::Xi);
        let start = step.saturating_sub(looks_back.into()).min(len - 2);
        start..start + 2
    }
}

/// One row on the screen: a cell of it, and its line.
pub(super) struct Row {
    pub cell: Cell,
    pub line: usize,
    /// Whether it shows the backpointer of its cell, and not the number.
    pub is_psi: bool,
}

impl Row {
    fn is_in_block_of(&self, other: &Self) -> bool {
        (self.cell.quantity, self.is_psi) == (other.cell.quantity, other.is_psi)
    }
}

pub(super) struct Table<'a> {
    pub cells: &'a Cells<'a>,
    pub area: Rect,
    pub rows: Vec<Row>,
    widths: Widths,
    has_bars: bool,
    /// Whether the observations get a line below that of the steps.
    has_two_headings: bool,
}

impl<'a> Table<'a> {
    pub fn new(cells: &'a Cells<'a>, order: &[usize], area: Rect) -> Self {
        let scene = cells.scene;
        let (each, height) = (rows_per_block(scene), area.height.into());
        let Stack { blocks, has_bars } = Stack::new(scene, height);
        let pitch = 1 + usize::from(has_bars);
        let lines = blocks.len() * (each * pitch + 1) - 1;
        let has_two_headings = lines + 2 <= height || height > 12;
        let mut line = 1 + usize::from(has_two_headings);
        let gap = usize::from(lines + line <= height || height > 12);
        let room = height.saturating_sub(line + gap * (blocks.len() - 1)) / blocks.len() / pitch;
        let mut rows = Vec::new();
        for (at, quantity) in blocks.into_iter().enumerate() {
            let is_psi = quantity == Quantity::Delta && at > 0;
            for row in text::page(cursor_row(scene, order), each, room.max(1)) {
                rows.push(Row { cell: cell_at(quantity, order, row, 0), line, is_psi });
                line += if is_psi { 1 } else { pitch };
            }
            line += gap;
        }
        Self { cells, area, rows, widths: Widths::new(scene, area), has_bars, has_two_headings }
    }

    fn blocks(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(Row::is_in_block_of)
    }

    pub fn has_one_block(&self) -> bool {
        self.blocks().count() == 1
    }

    /// Where the column of `step` begins.
    pub fn left(&self, step: usize) -> usize {
        self.widths.label + (step - self.cells.steps.start) * (self.widths.cell + GUTTER)
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        self.blocks().for_each(|block| self.draw_labels(block, canvas));
        for step in self.cells.steps.clone() {
            self.draw_heading(step, canvas);
            self.blocks().for_each(|block| self.draw_column(step, block, canvas));
        }
    }

    fn draw_labels(&self, block: &[Row], canvas: &mut Canvas) {
        let (scene, theme, width) = (self.cells.scene, canvas.theme, self.widths.name);
        let name = |state| {
            let name = short_name(&scene.model().states, state, width);
            Span::styled(text::pad(&name, width), theme.state(state))
        };
        let symbol = if block[0].is_psi { "ψ" } else { block[0].cell.quantity.letter() };
        canvas.line(self.area, block[0].line, letter(scene, symbol).bold());
        for Row { cell, line, .. } in block {
            let mut label = Line::from(name(cell.state));
            if cell.quantity == Quantity::Xi {
                label.extend([Span::styled("→", theme.dim()), name(cell.to)]);
            }
            canvas.put(self.area, self.widths.letter, *line, label);
        }
        if let Some(last) = block.last().filter(|_| block.len() < rows_per_block(scene)) {
            canvas.line(self.area, last.line, Span::styled("⋮", theme.dim()));
        }
    }

    fn draw_heading(&self, step: usize, canvas: &mut Canvas) {
        let (left, width) = (self.left(step), self.widths.cell - 1);
        if self.has_two_headings {
            canvas.put(self.area, left, 0, self.cells.time(step, width));
            canvas.put(self.area, left + 1, 1, self.cells.observation(step, width));
        } else {
            // On one line, the observation may run on into the gutter, if there is one.
            let room = (width + GUTTER).min(usize::from(self.area.width).saturating_sub(left));
            canvas.put(self.area, left, 0, self.cells.heading(step, room));
        }
    }

    fn draw_column(&self, step: usize, block: &[Row], canvas: &mut Canvas) {
        let (cells, left, width) = (self.cells, self.left(step), self.widths.cell);
        let total = cells.total(Cell { step, ..block[0].cell });
        for row in block {
            let cell = Cell { step, ..row.cell };
            if row.is_psi {
                let none = Span::styled("·", canvas.theme.dim());
                let name = cells.backpointer_name(cell, width - 1).unwrap_or(none);
                cells::make_clickable(
                    cell,
                    canvas.put(self.area, left + 1, row.line, name),
                    canvas,
                );
                continue;
            }
            let mut span = cells.span(cell, total, width);
            // With no blank line between two blocks, an underline separates them.
            if self.rows.iter().any(|next| next.line == row.line + 1 && !next.is_in_block_of(row)) {
                span = span.underlined();
            }
            cells::make_clickable(cell, canvas.put(self.area, left, row.line, span), canvas);
            if self.has_bars
                && let Some((_, share)) = cells.number(cell, total, width)
            {
                let bar = Span::styled(glyphs::rule(share, width), canvas.theme.state(cell.state));
                canvas.put(self.area, left, row.line + 1, bar);
            }
        }
    }
}
