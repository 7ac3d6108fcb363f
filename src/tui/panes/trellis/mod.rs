//! The Trellis pane: a column for each step and a row for each state, in one of five views. It
//! is a lattice where there is room, and a table otherwise.

mod cells;
mod gutter;
mod lattice;
mod legend;
mod marks;
mod table;

use std::ops::Range;

use cells::{Cells, quantities};
pub(in crate::tui) use marks::{Decodings, find_underflow};
use ratatui::layout::{Margin, Rect, Size};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use table::{TITLE, Table, Widths, rows_per_block};

use crate::explain::Quantity;
use crate::tui::context::{Context, Scene, key};
use crate::tui::draw::lattice::{Geometry, Stage};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::session::{FOLLOWING, Session};
use crate::tui::state::cursor::VIEWS;
use crate::tui::state::{Lit, Pane, Place};

pub(in crate::tui) static KEYMAP: Keymap = Keymap {
    title: "In the Trellis pane",
    keys: &[&key("^", "List the likeliest states first, or in order", |cx| toggle_order(cx))],
    commands: &[],
};

/// The most rows of a sorted list. Beyond these, the probabilities are negligible.
const SORTED_HEIGHT: u16 = 12;

fn view_name(view: Quantity) -> &'static str {
    match view {
        Quantity::Alpha => "α/β",
        Quantity::Delta => "Viterbi",
        _ => view.letter(),
    }
}

pub(in crate::tui) fn toggle_table(session: &mut Session) {
    session.ui.prefers_table ^= true;
    session.inform(match session.ui.prefers_table {
        true => "The trellis is a table. | brings the lattice back",
        false => "The trellis is a lattice, for 2 to 6 states where there is room",
    });
}

fn toggle_order(session: &mut Session) {
    (session.cursor.sorted, session.cursor.is_pinned) = (Some(!session.is_sorted()), false);
}

/// The pane's height within `room`, which it shares with Why. Why gets `why` rows, or fewer if that
/// makes room for a lattice.
pub(in crate::tui) fn height(session: &Session, room: Size, why: u16) -> u16 {
    let usual = room.height.saturating_sub(why);
    let states = session.model().states.len().min(9) as u16;
    let inside = |height: u16| Size::new(room.width.saturating_sub(4), height.saturating_sub(2));
    let fitted = |height| lattice::geometry(session, session.cursor.quantity, inside(height));
    let least = |why: u16, is_enough: fn(&Geometry) -> bool| {
        (usual..=room.height.saturating_sub(why).max(usual)).filter_map(fitted).find(is_enough)
    };
    let geometry = least(states + 6, |it| it.stage == Stage::Boxed)
        .or_else(|| least(states + 7, |it| it.pitch > 2))
        .or_else(|| least(states + 4, |_| true));
    // α may be taller than this view. Its height is kept, so that switching views moves nothing
    // else.
    let alpha = lattice::geometry(session, Quantity::Alpha, inside(usual));
    match geometry {
        Some(own) => own.height().max(alpha.map_or(0, |it| it.height())) as u16 + 2,
        None => table_height(session, usual),
    }
}

fn table_height(session: &Session, most: u16) -> u16 {
    // Where there is room it is the same in every view but ξ, so that switching moves nothing else.
    let states = session.model().states.len();
    let most =
        if session.is_sorted() && session.is_crowded() { most.min(SORTED_HEIGHT) } else { most };
    let rows = rows_per_block(session).max(2 * states);
    let heights = [
        (2 * rows).max(6 * states) + 6,
        2 * rows + 5,
        quantities(session).len() * rows_per_block(session) + 4,
    ];
    // Where α and β do not both fit, one of them is shown, and Why has the rest.
    let tight = [quantities(session).len(), 1].map(|count| count * rows_per_block(session) + 3);
    heights
        .into_iter()
        .chain(tight)
        .find(|&height| height <= most.into())
        .map_or(most, |height| height as u16)
}

/// The steps in view.
pub(in crate::tui) fn shown(session: &Session) -> Range<usize> {
    steps_around(session, session.cursor.step)
}

/// The steps in view while the cursor is on `step`.
fn steps_around(session: &Session, step: usize) -> Range<usize> {
    let area = session.layout().area(Pane::Trellis).unwrap_or(Rect::from(session.ui.size));
    let inner = area.inner(Margin::new(2, 1));
    match geometry(session, inner) {
        Some(geometry) => lattice::steps(session, &geometry, step),
        None => Widths::new(session, inner).steps(session, step),
    }
}

fn geometry(session: &Session, inner: Rect) -> Option<Geometry> {
    lattice::geometry(session, session.cursor.quantity, inner.as_size())
}

/// The steps, out of `len`, that another pane shows in `room` places. If the trellis changes page
/// at the same step, this page changes one step later, so that no key resends both over a slow
/// link.
pub(in crate::tui) fn page_beside(session: &Session, len: usize, room: usize) -> Range<usize> {
    let step = session.cursor.step;
    let turns = room > 2 && step > 0 && shown(session) != steps_around(session, step - 1);
    text::page(step - usize::from(turns), len, room)
}

/// The steps from one page to the next.
pub(in crate::tui) fn page(session: &Session) -> isize {
    shown(session).len().saturating_sub(2).max(1) as isize
}

/// Moves the cursor up or down the rows as they are listed.
pub(in crate::tui) fn move_row(session: &mut Session, by: isize) {
    let (order, blocks, rows) =
        (state_order(session), quantities(session), rows_per_block(session));
    let block =
        blocks.iter().position(|&quantity| quantity == session.cursor.quantity).unwrap_or(0);
    let row = block * rows + table::cursor_row(session, &order);
    let row = row.saturating_add_signed(by).min(blocks.len() * rows - 1);
    session.show(table::cell_at(blocks[row / rows], &order, row % rows, session.cursor.step));
}

pub(in crate::tui) fn draw(scene: &Scene, lit: &Lit, area: Rect, canvas: &mut Canvas) {
    let view = VIEWS.iter().position(|&view| view == quantities(scene)[0]).unwrap_or(0);
    let (inner, has_title) = draw_frame(scene, view, area, canvas);
    let theme = canvas.theme;
    if scene.sequence().is_empty() {
        let advice = match scene.progress() {
            Some(_) => "Reading the data…",
            None if scene.is_running(FOLLOWING) => "Waiting for data…",
            None => {
                "There are no observations yet. Press i to type or paste some, or read a file with :data FILE."
            }
        };
        canvas.prose(inner, 1, advice, theme.dim());
        return;
    }
    if let Some(error) = scene.error() {
        canvas.prose(inner, 1, &error.to_string(), theme.warning());
        return;
    }
    let cells = Cells::new(scene, lit, shown(scene));
    let form = match geometry(scene, inner) {
        Some(geometry) => {
            lattice::draw(&cells, &geometry, inner, canvas);
            mark_hidden_steps(&cells, area, canvas);
            legend::Form::Lattice
        }
        None => {
            let table = Table::new(&cells, &state_order(scene), inner);
            table.draw(canvas);
            gutter::draw(&table, canvas);
            if !has_title {
                // The corner above the states' names is free.
                canvas.line(inner, 0, TITLE.bold());
            }
            if table.has_one_block() { legend::Form::OneBlock } else { legend::Form::Blocks }
        }
    };
    legend::draw(&cells, form, area, canvas);
}

/// Points to the steps before and after those in view, from the margins inside `frame`.
fn mark_hidden_steps(cells: &Cells, frame: Rect, canvas: &mut Canvas) {
    let style = canvas.theme.accent();
    if cells.steps.start > 0 {
        canvas.put(frame, 1, 1, Span::styled("‹", style));
    }
    if cells.steps.end < cells.scene.sequence().len() {
        canvas.put(frame, usize::from(frame.width.saturating_sub(2)), 1, Span::styled("›", style));
    }
}

/// Draws the frame, with the place of the cursor and as much of the row of views as fits. Returns
/// the room inside, and whether the title fitted.
fn draw_frame(session: &Session, view: usize, area: Rect, canvas: &mut Canvas) -> (Rect, bool) {
    let (theme, len) = (canvas.theme, session.sequence().len());
    // The room left by the last step's number, so that the title does not shift as the cursor
    // moves.
    let room = usize::from(area.width).saturating_sub(2 * len.to_string().len() + 10);
    let tabs = |(title, gap, are_named): (&'static str, &str, bool)| {
        let name = |at: usize| match VIEWS[at] {
            Quantity::Alpha if are_named && title.is_empty() && session.launch.look.ascii => {
                [gap, "alpha"].concat()
            }
            own if are_named || at == view => [gap, &session.spelled(view_name(own))].concat(),
            quantity => [gap, text::clip(&session.spelled(quantity.letter()), 1)].concat(),
        };
        (title, (0..VIEWS.len()).map(name).collect::<Vec<_>>())
    };
    let fits = |(title, names): &(&str, Vec<String>)| {
        title.len() + names.iter().map(|name| text::width(name) + 2).sum::<usize>() <= room
    };
    let choices = [
        (TITLE, " ", true),
        (TITLE, "", true),
        // The initial of a spelled-out Greek name is not recognisable, so ASCII keeps whole names.
        (TITLE, "", session.launch.look.ascii),
        ("", " ", true),
        ("", "", true),
        ("", " ", false),
        ("", "", false),
    ];
    let (title, names) =
        choices.into_iter().map(tabs).find(fits).unwrap_or((view_name(VIEWS[view]), Vec::new()));
    let inner = canvas.frame(area, title, session.ui.focus == Pane::Trellis);
    let mut column = title.len() + 2;
    for (at, name) in names.into_iter().enumerate() {
        let [key, words] =
            if at == view { [theme.cursor(); 2] } else { [theme.accent(), theme.dim()] };
        let spans =
            [Span::styled((at + 1).to_string(), key), Span::styled(name, words), " ".into()];
        let cells = canvas.put(area, column, 0, Line::from_iter(spans).style(Style::reset()));
        canvas.on_click(cells, move |cx, _| cx.cursor.quantity = VIEWS[at]);
        column += usize::from(cells.width);
    }
    canvas.caption(area, 0, format!("t = {}/{len}", len.min(session.cursor.step + 1)).bold());
    (inner, !title.is_empty())
}

/// In a sorted list, the cursor leaves a state that is not among this many at the top.
const LEADING: usize = 4;

/// The states in the order of the trellis's rows. A sorted list ranks them by their largest
/// probability on the cursor's page, so that the order changes only when the page does.
pub(super) fn state_order(session: &Session) -> Vec<usize> {
    let mut order: Vec<_> = (0..session.model().states.len()).collect();
    if let Some(trellis) = session.trellis_or_preview().filter(|_| session.is_sorted()) {
        let is_past = matches!(session.cursor.quantity, Quantity::Alpha | Quantity::Filter);
        let quantity = if is_past { Quantity::Filter } else { Quantity::Gamma };
        let steps = shown(session).filter(|step| trellis.steps().contains(step));
        let best = |&state: &usize| {
            steps
                .clone()
                .map(|step| quantity.at(step, state).value(trellis).ln())
                .fold(f64::MIN, f64::max)
        };
        let weights: Vec<_> = order.iter().map(best).collect();
        order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    }
    order
}

/// Keeps the cursor among the likeliest states as the steps go by, if they are listed first.
pub(in crate::tui) fn keep_cursor_near_top(cx: &mut Context) {
    let is_free = !cx.cursor.is_pinned && cx.is_sorted() && cx.trellis_or_preview().is_some();
    if is_free && cx.layers.iter().all(|layer| layer.placement() == Place::Bottom) {
        let order = state_order(cx);
        let cursor = &mut cx.cursor;
        cursor.chosen_state.get_or_insert(cursor.state);
        for state in [&mut cursor.state, &mut cursor.to] {
            if !order.iter().take(LEADING).any(|leading| leading == state) {
                *state = order[0];
            }
        }
    } else if cx.cursor.is_pinned || !cx.is_sorted() {
        cx.cursor.chosen_state = None;
    }
}
