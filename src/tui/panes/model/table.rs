//! The part of one table that is in view, as numbers or as a heat map.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::titles;
use crate::explain::Quantity;
use crate::math::significant;
use crate::model::{Entry, Model};
use crate::tui::context::Scene;
use crate::tui::draw::{Canvas, text};
use crate::tui::editing::Editing;
use crate::tui::editing::grid::{Heading, Section};
use crate::tui::labels::{short_name, widest};
use crate::tui::overlays::Prompt;
use crate::tui::session::Session;
use crate::tui::state::{Lit, Pane};

/// A table of shares with more columns than this is a heat map, unless its numbers all fit.
const MANY_COLUMNS: usize = 30;
/// The cells of a column where there is room.
pub(super) const ROOMY: usize = 9;
/// The cells of four digits between two marks.
pub(super) const NARROW: usize = 6;
/// The cells of a column of shares that is squeezed, as in ` .25`.
pub(super) const TIGHT: usize = 4;
/// The longest name of a state that widens its column. A longer one would be cut anyway.
const LONG_NAME: usize = 16;
const NEAR_ZERO: &str = "≈0";

pub(super) struct TableView<'a> {
    scene: &'a Scene<'a>,
    /// The numbers to show, which may be those at one step.
    model: &'a Model,
    lit: &'a Lit,
    section: Section,
    area: Rect,
    label: usize,
    /// The width of a column, which is 1 in a heat map.
    cell: usize,
    /// Whether two decimals write every number in view exactly.
    is_round: bool,
    /// Whether a probability that would round to 0 is written with an exponent.
    has_exponents: bool,
    /// The column that a heat map names.
    named: Option<usize>,
    rows: Range<usize>,
    columns: Vec<usize>,
}

impl<'a> TableView<'a> {
    pub fn new(
        scene: &'a Scene<'a>,
        model: &'a Model,
        lit: &'a Lit,
        section: Section,
        area: Rect,
        label: usize,
        rows: usize,
    ) -> Self {
        let room = usize::from(area.width).saturating_sub(label);
        let even = room / section.columns;
        let is_map = section.holds_shares && section.columns > MANY_COLUMNS && even < 6;
        let has_letters = model.symbols().is_some_and(|symbols| widest(symbols, TIGHT) < TIGHT);
        let may_squeeze = even >= TIGHT || (has_letters && section.heading == Heading::Symbols);
        let is_tight = section.holds_shares && model.normalized && even < 6 && may_squeeze;
        let cell = match () {
            () if is_map => 1,
            () if is_tight => even.max(TIGHT),
            () => even.clamp(least(model, &section), named_width(model, &section).max(ROOMY + 2)),
        };
        let own = Some(&scene.cursor.entry).filter(|_| scene.ui.focus == Pane::Model);
        let own = own.filter(|entry| entry.table == section.table);
        // The page follows the cursor's state, since following its inputs would redraw it at every
        // step.
        let state = scene.cursor.chosen_state.unwrap_or(scene.cursor.state);
        let next =
            if scene.cursor.quantity == Quantity::Xi && !is_map { scene.cursor.to } else { state };
        let usual = section.table.at(
            state,
            if section.heading == Heading::States && !section.is_across { next } else { 0 },
        );
        let anchor = section.place(*own.unwrap_or(&usual));
        let rows = text::page(anchor.0, section.rows, rows);
        let mut columns: Vec<_> =
            text::page(anchor.1, section.columns, (room / cell).max(1)).collect();
        let input = lit.entries.iter().find(|entry| entry.table == section.table);
        let wanted = own.or(input).map_or(anchor.1, |entry| section.place(*entry).1);
        // The last column shows the symbol that was seen, if its own column is off the page.
        if section.heading == Heading::Symbols && !is_map && !columns.contains(&wanted) {
            columns.pop();
            columns.push(wanted);
        }
        let named = columns.iter().position(|&column| column == wanted);
        let is_round = |row, column| {
            let hundredths = 100.0 * model.get(section.entry(row, column));
            (hundredths - hundredths.round()).abs() <= 1e-9 * hundredths
        };
        let is_round = rows.clone().all(|row| columns.iter().all(|&column| is_round(row, column)));
        Self {
            scene,
            model,
            lit,
            section,
            area,
            label,
            cell,
            is_round,
            has_exponents: false,
            named,
            rows,
            columns,
        }
    }

    pub fn with_exponents(self, has_exponents: bool) -> Self {
        Self { has_exponents, ..self }
    }

    pub fn has_room_for_exponents(&self) -> bool {
        let fits = |row, &column: &usize| {
            let value = self.model.get(self.section.entry(row, column));
            self.rounded(value) != NEAR_ZERO || self.with_exponent(value) != "…"
        };
        self.cell == 1
            || !self.holds_probabilities()
            || self.rows.clone().all(|row| self.columns.iter().all(|column| fits(row, column)))
    }

    fn holds_probabilities(&self) -> bool {
        self.section.holds_shares && self.model.normalized
    }

    /// The columns of a number. The rest are for its marks, of which a tight column has one only.
    fn digits(&self) -> usize {
        match self.cell {
            ..6 => 3,
            cell => cell - 2 - usize::from(cell > 6 && self.scene.run().is_some()),
        }
    }

    fn rounded(&self, probability: f64) -> String {
        match self.digits() {
            width if width >= 4 && self.is_round => text::share(probability, 4),
            width @ ..=4 => text::bare_share(probability, width),
            width => text::share(probability, width.min(6)),
        }
    }

    fn with_exponent(&self, probability: f64) -> String {
        text::spelled(self.digits(), |digits| text::scientific(probability.into(), digits.min(2)))
    }

    /// Draws from line `top` on, and returns the line after the last.
    pub fn draw(&self, mut top: usize, canvas: &mut Canvas) -> usize {
        let (Self { section, area, .. }, theme) = (self, canvas.theme);
        let model = self.model;
        let mut title = titles::title(model, section.table, self.label, canvas.is_ascii);
        if section.holds_shares
            && model.depends_on_time()
            && section.table == model.transitions.table()
        {
            title = "P(Δt) →".into();
        }
        let title = Span::from(title);
        let group = titles::group(model, section.table).filter(|_| section.is_across);
        let title =
            if group.is_some() || section.table.term().is_some() { title } else { title.bold() };
        if section.has_header {
            if !section.is_across {
                canvas.line(*area, top, title.clone());
            } else if let Some(name) = group {
                canvas.line(*area, top, text::fit(&name, self.label).bold());
            }
            self.draw_header(top, canvas);
            top += 1;
        }
        let lit: Vec<_> = self.lit.entries.iter().filter(|entry| self.shows(**entry)).collect();
        for (line, row) in (top..).zip(self.rows.clone()) {
            let name = short_name(&self.model.states, row, self.label);
            let name = Span::styled(name, theme.state(row));
            canvas.line(*area, line, if section.is_across { title.clone() } else { name });
            for (at, column) in self.columns.iter().copied().enumerate() {
                let entry = section.entry(row, column);
                let cell = self.entry(entry, lit.contains(&&entry));
                let cells = canvas.put(*area, self.label + at * self.cell, line, cell);
                canvas.on_click(cells, move |cx, _| {
                    (cx.ui.focus, cx.cursor.entry) = (Pane::Model, entry)
                });
            }
        }
        let bottom = top + self.rows.len();
        let border = Rect { x: area.right(), width: 1, ..*area };
        for (more, line, mark) in [
            (self.rows.start > 0, top, "▲"),
            (self.rows.end < section.rows, bottom - 1, "▼"),
            (
                self.columns.len() < section.columns && section.has_header,
                top.saturating_sub(1),
                "▸",
            ),
        ] {
            if more {
                canvas.line(border, line, Span::styled(mark, theme.dim()));
            }
        }
        bottom
    }

    fn shows(&self, entry: Entry) -> bool {
        let (row, column) = self.section.place(entry);
        entry.table == self.section.table
            && self.rows.contains(&row)
            && self.columns.contains(&column)
    }

    fn column_name(&self, column: usize, cells: usize) -> (String, Style) {
        let model = self.model;
        match model.symbols().filter(|_| self.section.heading == Heading::Symbols) {
            _ if self.section.heading == Heading::States => {
                (short_name(&model.states, column, cells), self.scene.theme().state(column))
            }
            Some(symbols) => (short_name(symbols, column, cells), Style::new()),
            None => {
                (text::fit(&model.column_label(self.section.table, column), cells), Style::new())
            }
        }
    }

    fn draw_header(&self, line: usize, canvas: &mut Canvas) {
        if self.cell > 1 {
            for (at, column) in self.columns.iter().copied().enumerate() {
                let (name, style) = self.column_name(column, self.cell - 1);
                let name = if self.cell == TIGHT { format!(" {name}") } else { name };
                let name = Span::styled(text::centre(&name, self.cell), style);
                canvas.put(self.area, self.label + at * self.cell, line, name);
            }
            return;
        }
        // A heat map has room to name only the cursor's or the highlighted column.
        let room = self.columns.len();
        let Some(at) = self.named else {
            let part = format!("{room} of {}", text::grouped(self.section.columns));
            canvas.put(self.area, self.label + 1, line, Span::styled(part, canvas.theme.dim()));
            return;
        };
        let (name, style) = self.column_name(self.columns[at], room / 2);
        let (start, name) = match at < room / 2 {
            true => (at, format!("▾{name}")),
            false => (at.saturating_sub(text::width(&name)), format!("{name}▾")),
        };
        canvas.put(self.area, self.label + start, line, Span::styled(name, style));
    }

    fn entry(&self, entry: Entry, is_lit: bool) -> Line<'static> {
        let (scene, theme) = (self.scene, self.scene.theme());
        let value = self.model.get(entry);
        let is_cursor = scene.ui.focus == Pane::Model && scene.cursor.entry == entry;
        if self.cell == 1 {
            // The shade is relative to a uniform row, since every entry of a long row is small.
            let ratio = value * self.section.columns as f64;
            let level = [0.0, 0.25, 1.5, 4.0, 12.0].iter().filter(|&&least| ratio > least).count();
            let style = if is_lit { theme.lit() } else { theme.accent() };
            let glyph =
                if is_cursor { "◆" } else { [" ", "·", "░", "▒", "▓", "█"][level] };
            return Span::styled(glyph, if is_cursor { theme.lit().reversed() } else { style })
                .into();
        }
        let cells = self.digits();
        let (digits, shade) = match self.holds_probabilities().then(|| self.rounded(value)) {
            Some(digits) if digits == NEAR_ZERO && self.has_exponents => {
                (self.with_exponent(value), theme.shade(value))
            }
            Some(digits) => (digits, theme.shade(value)),
            None => (text::number(value, cells), Style::new()),
        };
        let typed = scene.layers.get().and_then(Prompt::<Editing>::mirror).filter(|_| is_cursor);
        let digits = typed.map_or(digits, |typed| text::pad(typed, cells));
        let digits = if self.cell == TIGHT { text::centre(&digits, cells) } else { digits };
        let frozen = scene.frozen().contains(entry).then_some("*");
        let moved = change(scene, entry).map(arrow);
        let (open, close) = match (self.cell == TIGHT, is_lit) {
            (true, _) => (is_lit.then_some("›").or(frozen).or(moved).unwrap_or(" "), ""),
            (false, true) => ("[", "]"),
            (false, false) => (frozen.unwrap_or(" "), moved.unwrap_or(" ")),
        };
        // Brackets take the places of the marks, which go after them if there is room.
        let has_room = is_lit && text::width(&digits) + 3 <= self.cell && self.cell > TIGHT;
        let mark = frozen.or(moved).filter(|_| has_room).unwrap_or("");
        let style = if is_lit { shade.patch(theme.lit()) } else { shade };
        Line::styled(
            text::centre(&format!("{open}{digits}{close}{mark}"), self.cell),
            if is_cursor { theme.cursor() } else { style },
        )
    }
}

/// The cells of a column that is headed by a state's name. Other columns give 0.
pub(super) fn named_width(model: &Model, section: &Section) -> usize {
    match widest(&model.states, LONG_NAME + 1) {
        _ if section.heading != Heading::States => 0,
        name @ ..=LONG_NAME => name + 1,
        _ => ROOMY + 1,
    }
}

/// The fewest cells for a column: a number, with a mark on each side.
pub(super) fn narrowest(section: &Section) -> usize {
    if section.holds_shares { NARROW } else { ROOMY }
}

pub(in crate::tui::panes) fn change(session: &Session, entry: Entry) -> Option<f64> {
    let (now, before) = (session.model().get(entry), session.run()?.before()?.get(entry));
    Some(now - before).filter(|change| change.abs() > 1e-9 * now.abs())
}

pub(in crate::tui::panes) fn arrow(change: f64) -> &'static str {
    if change > 0.0 { "▴" } else { "▾" }
}

/// The fewest cells for a column that still show three digits of the table's first numbers.
fn least(model: &Model, section: &Section) -> usize {
    let numbers = model.views(section.table).flat_map(|row| row.iter()).take(256);
    let digits = numbers.map(|value| significant(value, 3).len()).max().unwrap_or(0);
    // A column wider than the minimum keeps a cell for the mark of an update.
    if digits + 2 <= NARROW { NARROW } else { (digits + 3).min(narrowest(section)) }
}
