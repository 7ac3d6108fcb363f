//! The Trellis pane: a column for each step and a row for each state, in one of five views.

mod edges;
mod marks;
mod sheet;

use std::ops::Range;

pub(in crate::tui) use marks::{Decodings, find_underflow};
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use sheet::{Sheet, Widths, blocks, rows_per_block};

use crate::explain::{Numbers, Quantity};
use crate::tui::{App, Canvas, Keymap, Lit, Pane, key, text};

pub(in crate::tui) static KEYMAP: Keymap = Keymap {
    title: "In the Trellis pane",
    keys: &[key("^", "List the likeliest states first, or in order", toggle_order)],
    commands: &[],
};

const TITLE: &str = "Trellis ";

/// Below the likeliest few, the rows of a sorted list hold next to nothing.
const SORTED_HEIGHT: u16 = 12;

/// The views, in the order of their keys.
const VIEWS: [(Quantity, &str, &str); 5] = [
    (Quantity::Alpha, "α/β", "α sees the past, β the future"),
    (Quantity::Gamma, "γ", "γ sees the past and the future"),
    (Quantity::Delta, "Viterbi", "δ sees the past, the ● path the future too"),
    (Quantity::Filter, "filter", "the filter sees only the past"),
    (Quantity::Xi, "ξ", "ξ sees the past and the future"),
];

fn toggle_order(app: &mut App) {
    (app.cursor.sorted, app.cursor.is_pinned) = (Some(!app.is_sorted()), false);
}

/// The height that the pane would like, out of `most`.
pub(in crate::tui) fn height(app: &App, most: u16) -> u16 {
    // Where there is room it is the same in every view but ξ, so that switching moves nothing else.
    let states = app.model().states.len();
    let most = if app.is_sorted() && app.is_crowded() { most.min(SORTED_HEIGHT) } else { most };
    let rows = rows_per_block(app).max(2 * states);
    let heights =
        [(2 * rows).max(6 * states) + 6, 2 * rows + 5, blocks(app).len() * rows_per_block(app) + 4];
    // Where α and β do not both fit, one of them is shown, and Why has the rest.
    let tight = [blocks(app).len(), 1].map(|count| count * rows_per_block(app) + 3);
    heights
        .into_iter()
        .chain(tight)
        .find(|&height| height <= most.into())
        .map_or(most, |height| height as u16)
}

/// The steps in view.
pub(in crate::tui) fn shown(app: &App) -> Range<usize> {
    widths(app).steps(app, app.cursor.step)
}

fn widths(app: &App) -> Widths {
    let area = app.layout().area(Pane::Trellis).unwrap_or(Rect::from(app.size));
    Widths::new(app, area.inner(Margin::new(2, 1)))
}

/// The page of `len` steps that another pane shows in `room` places. It turns a step late where the
/// trellis turns too, so that one key never sends both over a slow link.
pub(in crate::tui) fn page_beside(app: &App, len: usize, room: usize) -> Range<usize> {
    let (widths, step) = (widths(app), app.cursor.step);
    let turns = room > 2 && step > 0 && widths.steps(app, step) != widths.steps(app, step - 1);
    text::page(step - usize::from(turns), len, room)
}

/// The steps from one page to the next.
pub(in crate::tui) fn page(app: &App) -> isize {
    shown(app).len().saturating_sub(2).max(1) as isize
}

/// Moves the cursor up or down the rows as they are listed.
pub(in crate::tui) fn move_row(app: &mut App, by: isize) {
    let (order, blocks, rows) = (app.state_order(), blocks(app), rows_per_block(app));
    let block = blocks.iter().position(|&quantity| quantity == app.cursor.quantity).unwrap_or(0);
    let row = block * rows + sheet::cursor_row(app, &order);
    let row = row.saturating_add_signed(by).min(blocks.len() * rows - 1);
    app.show(sheet::cell_at(blocks[row / rows], &order, row % rows, app.cursor.step));
}

pub(in crate::tui) fn draw(app: &App, lit: &Lit, area: Rect, canvas: &mut Canvas) {
    let view = VIEWS.iter().position(|view| view.0 == blocks(app)[0]).unwrap_or(0);
    let inner = draw_frame(app, view, area, canvas);
    let theme = canvas.theme;
    if app.sequence().is_empty() {
        let advice = match app.progress() {
            Some(_) => "Reading the data…",
            None if app.is_running(crate::tui::disk::FOLLOWING) => "Waiting for data…",
            None => {
                "There are no observations yet. Press i to type or paste some, or read a file with :data FILE."
            }
        };
        canvas.prose(inner, 1, advice, theme.dim());
        return;
    }
    if let Some(error) = app.error() {
        canvas.prose(inner, 1, &error.to_string(), theme.warning());
        return;
    }
    let sheet = Sheet::new(app, lit, inner);
    sheet.draw(canvas);
    let room = usize::from(area.width.saturating_sub(4));
    let (note, style) = marks::note(app).unwrap_or_else(|| {
        let numbers = match app.numbers {
            Numbers::Plain => "",
            Numbers::Scaled => "scaled · ",
            Numbers::Log => "ln · ",
        };
        let order = if app.is_sorted() { "likeliest first · " } else { "" };
        let sees = match app.cursor.quantity {
            Quantity::Alpha if sheet.has_one_block() => "α sees the past; β is below it",
            Quantity::Beta if sheet.has_one_block() => "β sees the future; α is above it",
            _ if app.model().normalized => VIEWS[view].2,
            _ => "from weights, not probabilities",
        };
        (format!("{numbers}{order}{}", app.spelled(sees)), theme.dim())
    });
    canvas.caption(area, area.height - 1, Line::styled(text::fit(&note, room), style));
}

/// Draws the frame, with the place of the cursor and as much of the row of views as fits.
fn draw_frame(app: &App, view: usize, area: Rect, canvas: &mut Canvas) -> Rect {
    let (theme, len) = (canvas.theme, app.sequence().len());
    // The room left by the last step's number, so that the title holds still as the cursor moves.
    let room = usize::from(area.width).saturating_sub(2 * len.to_string().len() + 10);
    let tabs = |(title, gap, are_named): (&'static str, &str, bool)| {
        let name = |at: usize| match VIEWS[at] {
            (Quantity::Alpha, ..) if are_named && title.is_empty() && app.launch.look.ascii => {
                [gap, "alpha"].concat()
            }
            (_, name, _) if are_named || at == view => [gap, &app.spelled(name)].concat(),
            (quantity, ..) => [gap, text::clip(&app.spelled(quantity.letter()), 1)].concat(),
        };
        (title, (0..VIEWS.len()).map(name).collect::<Vec<_>>())
    };
    let fits = |(title, names): &(&str, Vec<String>)| {
        title.len() + names.iter().map(|name| text::width(name) + 2).sum::<usize>() <= room
    };
    let choices =
        [(TITLE, " ", true), ("", " ", true), ("", "", true), ("", " ", false), ("", "", false)];
    let (title, names) =
        choices.into_iter().map(tabs).find(fits).unwrap_or((VIEWS[view].1, Vec::new()));
    let inner = canvas.frame(area, title, app.focus == Pane::Trellis);
    if title.is_empty() {
        // The corner above the states' names is free.
        canvas.line(inner, 0, TITLE.bold());
    }
    let mut column = title.len() + 2;
    for (at, name) in names.into_iter().enumerate() {
        let [key, words] =
            if at == view { [theme.cursor(); 2] } else { [theme.accent(), theme.dim()] };
        let spans =
            [Span::styled((at + 1).to_string(), key), Span::styled(name, words), " ".into()];
        let cells = canvas.put(area, column, 0, Line::from_iter(spans).style(Style::reset()));
        canvas.on_click(cells, move |app, _| app.cursor.quantity = VIEWS[at].0);
        column += usize::from(cells.width);
    }
    canvas.caption(area, 0, format!("t = {}/{len}", len.min(app.cursor.step + 1)).bold());
    inner
}
