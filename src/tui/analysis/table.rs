//! A sortable list, and the keys that all the lists share.

use std::any::Any;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::tui::context::{Context, KeyFn, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Binding;

type Key<L> = Binding<KeyFn<L>>;

/// The state of a view that is a list.
pub(super) trait List: Any + Sized {
    /// How many of the first columns it can be sorted by.
    const SORTABLE_COLUMNS: usize;

    const DOWN: Key<Self> =
        key_in::<Self>("<Down> j", "Next row", |cx| move_selection(cx, 1)).hint("↑↓ choose");
    const UP: Key<Self> = key_in("<Up> k", "Previous row", |cx| move_selection(cx, -1));
    const PAGE_DOWN: Key<Self> =
        key_in("<PageDown>", "Twenty rows down", |cx| move_selection(cx, 20));
    const PAGE_UP: Key<Self> = key_in("<PageUp>", "Twenty rows up", |cx| move_selection(cx, -20));
    const FIRST: Key<Self> = key_in("<Home> g", "First row", |cx| select(cx, 0));
    const LAST: Key<Self> = key_in("<End> G", "Last row", |cx| select(cx, usize::MAX));
    const SORT_NEXT: Key<Self> =
        key_in::<Self>("<Right> l", "Sort by the next column", |cx| cycle_sort(cx, 1))
            .hint("←→ sort");
    const SORT_PREVIOUS: Key<Self> =
        key_in("<Left> h", "Sort by the column before", |cx| cycle_sort(cx, -1));
    const REVERSE: Key<Self> =
        key_in::<Self>("r", "Reverse the order", |cx| cycle_sort(cx, 0)).hint("r reverse");

    fn table(&mut self) -> &mut ListState;

    /// Runs after the user has selected a row.
    fn on_select(_cx: &mut Context<Self>) {}
}

/// A column's title and layout. Text is aligned left, and numbers right.
pub(super) struct ColumnHeading {
    pub title: &'static str,
    pub width: usize,
    pub is_text: bool,
}

/// The selection and the order of a list. Its owner sorts the rows, and this applies any reversal.
#[derive(Clone, Copy, Default)]
pub(super) struct ListState {
    pub len: usize,
    /// The selected row, counted from the top as the rows are shown.
    pub selected: usize,
    /// The column to sort by.
    pub sort: usize,
    pub reversed: bool,
}

impl ListState {
    /// Maps a row as shown to its index among the sorted rows. The mapping is its own inverse.
    pub fn index(self, row: usize) -> usize {
        if self.reversed { self.len.saturating_sub(row + 1) } else { row }
    }

    /// Draws the list. `cells` gives the sorted row at an index. Cells beyond the last heading are
    /// not padded.
    pub fn draw<L: List>(
        self,
        headings: &[ColumnHeading],
        area: Rect,
        canvas: &mut Canvas,
        cells: impl Fn(usize) -> Vec<Span<'static>>,
    ) {
        let aligned = |heading: &ColumnHeading, cell: &str| match heading.is_text {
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
            canvas.on_click_in::<L>(place, move |cx, _| sort(cx, column));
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
        canvas.on_click_in::<L>(rows, move |cx, at| select(cx, first + usize::from(at.y - rows.y)));
    }
}

fn select<L: List>(cx: &mut Context<L>, row: usize) {
    let table = cx.own.table();
    table.selected = row.min(table.len.saturating_sub(1));
    L::on_select(cx);
}

fn move_selection<L: List>(cx: &mut Context<L>, rows: isize) {
    let row = cx.own.table().selected.saturating_add_signed(rows);
    select(cx, row);
}

fn cycle_sort<L: List>(cx: &mut Context<L>, by: isize) {
    let column = (cx.own.table().sort + L::SORTABLE_COLUMNS).saturating_add_signed(by)
        % L::SORTABLE_COLUMNS.max(1);
    sort(cx, column);
}

/// Sorts by `column`, or reverses the order if the list is sorted by it already.
fn sort<L: List>(cx: &mut Context<L>, column: usize) {
    let table = cx.own.table();
    if column < L::SORTABLE_COLUMNS {
        *table =
            ListState { sort: column, reversed: column == table.sort && !table.reversed, ..*table };
        select(cx, 0);
    }
}

/// A bar that fills `share` of `room` cells. It is thin, so that those of adjacent rows stay apart.
pub(super) fn thin_bar(share: f64, room: usize) -> String {
    let halves = (share.clamp(0.0, 1.0) * 2.0 * room as f64).ceil() as usize;
    "━".repeat(halves / 2) + &"╸".repeat(halves % 2)
}
