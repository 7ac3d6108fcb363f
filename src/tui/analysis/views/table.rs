//! A sortable list, and the keys that all of them share.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{View, segments};
use crate::tui::analysis::Analysis;
use crate::tui::context::{Context, KeyFn, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Binding;

pub(super) const DOWN: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<Down> j", "Next row", |cx| step(cx, 1)).hint("↑↓ choose");
pub(super) const UP: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<Up> k", "Previous row", |cx| step(cx, -1));
pub(super) const PAGE_DOWN: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<PageDown>", "Twenty rows down", |cx| step(cx, 20));
pub(super) const PAGE_UP: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<PageUp>", "Twenty rows up", |cx| step(cx, -20));
pub(super) const FIRST: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<Home> g", "First row", |cx| select(cx, 0));
pub(super) const LAST: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<End> G", "Last row", |cx| select(cx, usize::MAX));
pub(super) const SORT_ON: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<Right> l", "Sort by the next column", |cx| turn(cx, 1)).hint("←→ sort");
pub(super) const SORT_BACK: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<Left> h", "Sort by the column before", |cx| turn(cx, -1));
pub(super) const REVERSE: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("r", "Reverse the order", |cx| sort(cx, |column, _| column))
        .hint("r reverse");

/// The top of a column.
pub(super) struct Heading {
    pub title: &'static str,
    pub width: usize,
    pub is_text: bool,
}

/// The state of a list. Its owner sorts the rows, and this applies any reversal.
#[derive(Clone, Copy, Default)]
pub(in crate::tui::analysis) struct Table {
    pub len: usize,
    /// The row on screen, counted from the top.
    pub selected: usize,
    /// The column to sort by.
    pub sort: usize,
    pub reversed: bool,
}

impl Table {
    /// The place among the sorted rows of a row on screen, and the other way round.
    pub fn index(self, row: usize) -> usize {
        if self.reversed { self.len.saturating_sub(row + 1) } else { row }
    }

    /// `cells` gives the sorted row at an index. What follows the last heading is written as it is.
    pub(super) fn draw(
        self,
        headings: &[Heading],
        area: Rect,
        canvas: &mut Canvas,
        cells: impl Fn(usize) -> Vec<Span<'static>>,
    ) {
        let aligned = |heading: &Heading, cell: &str| match heading.is_text {
            true => text::pad(cell, heading.width) + "  ",
            false => text::pad_left(cell, heading.width) + "  ",
        };
        let mut x = 0;
        for (column, heading) in headings.iter().enumerate() {
            let (title, style) = match (column == self.sort, self.reversed) {
                (true, false) => (format!("{} ▾", heading.title), canvas.theme.accent().bold()),
                (true, true) => (format!("{} ▴", heading.title), canvas.theme.accent().bold()),
                (false, _) => (heading.title.into(), canvas.theme.dim()),
            };
            let place = canvas.put(area, x, 0, Span::styled(aligned(heading, &title), style));
            canvas.on_click_in::<Analysis>(place, move |cx, _| sort(cx, |_, _| column));
            x += heading.width + 2;
        }
        let rows = Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area };
        let first = canvas.list(rows, self.len, self.selected, |row| {
            let mut spans = cells(self.index(row));
            for (span, heading) in spans.iter_mut().zip(headings) {
                span.content = aligned(heading, &span.content).into();
            }
            Line::from(spans)
        });
        canvas.on_click_in::<Analysis>(rows, move |cx, at| {
            select(cx, first + usize::from(at.y - rows.y))
        });
    }
}

/// The list on screen, and how many of its columns sort.
fn shown<'a>(cx: &'a mut Context<Analysis>) -> (&'a mut Table, usize) {
    match View::shown(cx.layers) {
        Some(View::Segments) => (&mut cx.own.segments.table, segments::SORTS),
        Some(View::Sequences) => (&mut cx.own.sequences.table, super::sequences::SORTS),
        _ => (&mut cx.own.fits.table, 0),
    }
}

fn select(cx: &mut Context<Analysis>, row: usize) {
    let (table, _) = shown(cx);
    table.selected = row.min(table.len.saturating_sub(1));
    if View::shown(cx.layers) == Some(View::Segments) {
        segments::visit(cx);
    }
}

fn step(cx: &mut Context<Analysis>, rows: isize) {
    let row = shown(cx).0.selected.saturating_add_signed(rows);
    select(cx, row);
}

fn turn(cx: &mut Context<Analysis>, by: isize) {
    sort(cx, |column, columns| (column + columns).saturating_add_signed(by) % columns);
}

/// Sorts by the column that `choose` makes of the present one and their count. The same one reverses.
fn sort(cx: &mut Context<Analysis>, choose: impl Fn(usize, usize) -> usize) {
    let (table, columns) = shown(cx);
    let sort = choose(table.sort, columns);
    if sort < columns {
        *table = Table { sort, reversed: sort == table.sort && !table.reversed, ..*table };
        select(cx, 0);
    }
}

/// A thin bar, which unlike one of blocks does not run into those of the rows beside it.
pub(super) fn rule(share: f64, room: usize) -> String {
    let halves = (share.clamp(0.0, 1.0) * 2.0 * room as f64).ceil() as usize;
    "━".repeat(halves / 2) + &"╸".repeat(halves % 2)
}
