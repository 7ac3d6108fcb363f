//! One Baum-Welch update as a table: each parameter's old value, expected count and new value.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::model::{arrow, change};
use crate::model::{Entry, Model};
use crate::tui::draw::{Canvas, text};
use crate::tui::labels::short_label;
use crate::tui::session::Session;
use crate::tui::state::Pane;

/// The changes of a model with more parameters than this take too long to sort for every frame.
const MOST_LISTED: usize = 5000;
/// The columns of a number, of the longest label, and between two tables side by side.
const NUMBER: usize = 7;
const LABEL: usize = 28;
const GUTTER: usize = 4;

fn entries(model: &Model) -> Vec<Entry> {
    let of_table = |table| {
        let width = model.width(table);
        (0..model.states.len() * width).map(move |at| Entry {
            table,
            state: at / width,
            column: at % width,
        })
    };
    model.tables().into_iter().flat_map(of_table).collect()
}

/// The widths of one table.
#[derive(Clone, Copy)]
struct Widths {
    label: usize,
    number: usize,
    /// Whether each count is followed by the total that divides it.
    has_totals: bool,
}

impl Widths {
    /// The widest form that fits in `room` with labels of `label` columns, or else shorter labels.
    fn new(label: usize, room: usize) -> Self {
        let choices = [(NUMBER, true), (NUMBER - 2, true), (NUMBER, false), (NUMBER - 2, false)];
        let mut all =
            choices.into_iter().map(|(number, has_totals)| Self { label, number, has_totals });
        all.find(|widths| widths.total() <= room).unwrap_or_else(|| {
            let numbers = Self { label: 0, number: NUMBER - 2, has_totals: false };
            Self { label: room.saturating_sub(numbers.total()), ..numbers }
        })
    }

    fn total(self) -> usize {
        self.label + 3 * (self.number + 1) + 1 + if self.has_totals { self.number + 5 } else { 0 }
    }

    /// One line, from its label, old value, count, total and new value.
    fn line(self, parts: [Span<'static>; 5], signs: [&'static str; 2]) -> Line<'static> {
        let [label, old, count, total, new] = parts;
        let padded = |span: Span, width| Span::styled(text::pad(&span.content, width), span.style);
        let mut line = Line::from(padded(label, self.label + 1));
        line.extend([padded(old, self.number + 1), padded(count, self.number + 1)]);
        if self.has_totals {
            line.extend([signs[0].into(), padded(total, self.number + 1), signs[1].into()]);
        }
        line.push_span(padded(new, self.number + 1));
        line
    }
}

/// Draws the update on screen, and returns whether it all fitted. If not, the largest changes are
/// shown.
pub(super) fn draw(session: &Session, area: Rect, canvas: &mut Canvas) -> bool {
    let (model, rows) = (session.model(), usize::from(area.height).saturating_sub(1));
    let Some(before) = session.run().and_then(|run| run.before()) else { return true };
    if rows == 0 || model.parameters() > MOST_LISTED {
        return false;
    }
    let (mut entries, room) = (entries(model), usize::from(area.width));
    let labels = entries.iter().take(256).map(|&entry| short_label(session, entry, LABEL));
    let label = labels.map(|label| text::width(&label)).max().unwrap_or(0);
    let least = Widths { label, number: NUMBER - 2, has_totals: false }.total();
    let tables = entries.len().div_ceil(rows).min((room + GUTTER) / (least + GUTTER)).max(1);
    let widths = Widths::new(label, (room + GUTTER) / tables - GUTTER);
    let is_whole = entries.len() <= tables * rows;
    if !is_whole {
        // A mean or a variance has units, so its change counts in proportion to its size.
        let size = |&entry: &Entry| {
            change(session, entry).unwrap_or(0.0).abs() / model.get(entry).abs().max(1.0)
        };
        entries.sort_by(|a, b| size(b).total_cmp(&size(a)));
    }
    let (dim, rows) = (canvas.theme.dim(), rows.min(entries.len().div_ceil(tables)));
    for (table, entries) in entries.chunks(rows).take(tables).enumerate() {
        let left = table * (widths.total() + GUTTER);
        let headings = [if is_whole { "" } else { "most changed" }, "old", "count", "total", "new"];
        canvas.put(area, left, 0, widths.line(headings.map(Span::raw), ["  "; 2]).style(dim));
        for (row, &entry) in entries.iter().enumerate() {
            let line = line(session, before, entry, widths);
            let cells = canvas.put(area, left, row + 1, line);
            canvas.on_click(cells, move |cx, _| {
                (cx.ui.focus, cx.cursor.entry) = (Pane::Model, entry)
            });
        }
    }
    is_whole
}

fn line(session: &Session, before: &Model, entry: Entry, widths: Widths) -> Line<'static> {
    let (model, width) = (session.model(), widths.number);
    let is_probability = model.is_simplex(entry.table);
    let value =
        |value| if is_probability { text::share(value, width) } else { text::number(value, width) };
    let amount = |amount: f64| match is_probability && amount < 1.0 {
        true => text::share(amount, width),
        false => text::number(amount, width),
    };
    // A walk-through holds the counts of the next update instead.
    let counted = session.counted.expectation.as_ref().filter(|_| !session.counted.wants_next);
    let ratio = counted.and_then(|counted| counted.ratio(entry));
    let [count, total] = ratio.map(|it| [it.part, it.whole].map(amount)).unwrap_or_default();
    let new = value(model.get(entry)) + change(session, entry).map_or("", arrow);
    let parts = [
        short_label(session, entry, widths.label).into(),
        Span::styled(value(before.get(entry)), session.theme().dim()),
        count.into(),
        total.into(),
        new.bold(),
    ];
    // Pseudocounts, frozen entries and limits can keep the new value from being the plain ratio.
    let now = model.get(entry);
    let signs = match ratio {
        Some(it) if (it.part / it.whole - now).abs() <= 1e-9 * now.abs() => ["÷ ", "= "],
        Some(_) => ["÷ ", "  "],
        None => ["  "; 2],
    };
    widths.line(parts, signs)
}
