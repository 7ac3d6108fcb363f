//! The Model pane: every table of numbers, shaded. A table with many columns becomes a heat map.

mod table;
mod titles;

use ratatui::layout::Rect;
use ratatui::text::Line;
use table::{NARROW, ROOMY, TIGHT, TableView, named_width, narrowest};
pub(super) use table::{arrow, change};

use crate::math::significant;
use crate::model::Model;
use crate::tui::context::{Scene, key, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::editing::grid::{self, Section};
use crate::tui::editing::{Editing, entries, freeze, names, typing};
use crate::tui::keymap::Keymap;
use crate::tui::labels::{short_label, widest};
use crate::tui::session::Session;
use crate::tui::session::at_step::AtStep;
use crate::tui::state::{Lit, Pane};

pub(in crate::tui) static KEYMAP: Keymap = Keymap {
    title: "In the Model pane",
    keys: &[
        &key_in("<Enter> e", "Type a number, a fraction, a row or a matrix", typing::enter)
            .hint("⏎ type"),
        &key_in(
            "0 1 2 3 4 5 6 7 8 9",
            "Begin a number. On a probability, 1 to 5 alone switch views",
            typing::digit,
        ),
        &key_in(
            "/ % <Space>",
            "After digits, go on to a fraction, a percentage or a row",
            typing::suffix,
        ),
        &key_in::<Editing>("+ =", "Nudge up", |cx| entries::nudge(cx, 1)).hint("+- nudge"),
        &key_in("-", "Nudge down; before digits, a minus sign", typing::minus),
        &key_in(".", "One update forward; before digits, a decimal point", typing::point),
        &key("f", "Freeze this entry in training, or unfreeze it", |cx| freeze::entry(cx))
            .hint("f freeze"),
        &key("F", "Freeze the row, then the table, then nothing", |cx| freeze::widen(cx)),
        &key_in("a", "Add a state or a symbol", names::add).hint("a add"),
        &key_in("r", "Rename a state or a symbol", names::rename).hint("r rename"),
        &key_in("x <Delete>", "Remove a state or a symbol", names::remove).hint("x remove"),
        &key("h <Left>", "Previous column", |cx| grid::move_column(cx, -1)),
        &key("l <Right>", "Next column", |cx| grid::move_column(cx, 1)),
        &key("k <Up>", "Previous row", |cx| grid::move_row(cx, -1)),
        &key("j <Down>", "Next row", |cx| grid::move_row(cx, 1)),
        &key("H", "Ten columns back", |cx| grid::move_column(cx, -10)),
        &key("L", "Ten columns on", |cx| grid::move_column(cx, 10)),
        &key("<PageUp>", "Ten rows up", |cx| grid::move_row(cx, -10)),
        &key("<PageDown>", "Ten rows down", |cx| grid::move_row(cx, 10)),
        &key("g <Home>", "First column", |cx| grid::move_column(cx, isize::MIN)),
        &key("G <End>", "Last column", |cx| grid::move_column(cx, isize::MAX)),
    ],
    commands: &[],
};

/// The least width of the titles.
const TITLE: usize = 7;

fn label_width(model: &Model, room: usize) -> usize {
    widest(&model.states, room / 4).max(titles::widest_named(model).min(room * 2 / 5)).max(TITLE)
}

/// The pane's preferred width, up to `most`.
pub(in crate::tui) fn width(session: &Session, most: u16) -> u16 {
    let most = usize::from(most);
    let column = if most > 45 { ROOMY } else { 0 };
    let label = label_width(session.model(), most) + 3;
    let wanted = |section: &Section| {
        let least = if section.holds_shares { TIGHT } else { NARROW };
        let named = named_width(session.model(), section);
        let whole = narrowest(section).max(named.min(ROOMY + 1));
        let widths =
            [column.max(whole).max(named), column.max(whole), whole, narrowest(section), least]
                .map(|cell| section.columns * cell);
        widths.into_iter().find(|cells| label + cells <= most).unwrap_or(most)
    };
    let columns = grid::sections(session.model()).iter().map(wanted).max().unwrap_or(0);
    (label + 1 + columns).max(28).max(most * 3 / 5).min(most) as u16
}

/// The height that shows every row.
pub(in crate::tui) fn height(session: &Session) -> u16 {
    let lines = |section: &Section| section.rows + 2 * usize::from(section.has_header);
    (grid::sections(session.model()).iter().map(lines).sum::<usize>() + 1).min(999) as u16
}

pub(in crate::tui) fn draw(scene: &Scene, lit: &Lit, area: Rect, canvas: &mut Canvas) {
    let (model, focused) = (scene.model(), scene.ui.focus == Pane::Model);
    // With the focus, the pane shows the numbers that typing changes.
    let at_step = AtStep::of_cell(scene);
    let title = match &at_step {
        Some(_) if focused => "Model · base".into(),
        Some(at) => AtStep::title("Model", Some(at)),
        None if model.normalized => "Model".into(),
        None => "Model · weights".to_owned(),
    };
    let (at_step, title_cells) = (at_step.filter(|_| !focused), text::width(&title));
    let mut inner = canvas.frame(area, title, focused);
    // The mark after the last column takes the margin.
    inner.width += 1;
    let (all, room) = (grid::sections(model), usize::from(inner.height));
    let page = grid::page(&all, scene.cursor.entry.table, room);
    let mut sections = all[page.clone()].to_vec();
    sections[0].has_header = true;
    if at_step.as_ref().is_some_and(|at| at.has_interval) {
        let rates =
            sections.iter_mut().filter(|section| section.table == model.transitions.table());
        rates.for_each(|section| section.holds_shares = true);
    }
    let numbers = at_step.as_ref().map_or(&**model, |at| &at.model);
    let shown = grid::share_rows(&sections, room);
    let headers = sections.iter().filter(|section| section.has_header).count();
    let has_gaps = shown.iter().sum::<usize>() + 2 * headers <= room + 1;
    // A blank follows the labels, unless it would cost a column.
    let (label, across) = (label_width(model, inner.width.into()), usize::from(inner.width));
    let costs = |section: &Section| {
        [TIGHT, narrowest(section)].iter().any(|cell| label + cell * section.columns == across)
    };
    let label = label + usize::from(!sections.iter().any(costs));
    let view = |(section, rows)| TableView::new(scene, numbers, lit, section, inner, label, rows);
    let views: Vec<_> = sections.iter().copied().zip(shown).map(view).collect();
    // A probability that rounds to 0 gets an exponent only if every such one on screen can.
    let has_exponents = views.iter().all(TableView::has_room_for_exponents);
    let mut row = 0;
    for (section, view) in sections.iter().zip(views) {
        row += usize::from(has_gaps && section.has_header && row > 0);
        row = view.with_exponents(has_exponents).draw(row, canvas);
    }
    if focused {
        canvas.caption(area, area.height - 1, caption(scene, area.width.saturating_sub(4).into()));
    } else if model.has_exact_states() && at_step.as_ref().is_some_and(|at| at.has_interval) {
        let legend =
            text::fit("into an exact state: a density", area.width.saturating_sub(4).into());
        canvas.caption(area, area.height - 1, Line::styled(legend, canvas.theme.dim()));
    } else if model.normalized {
        let mut legend = Line::styled("probability ", canvas.theme.dim());
        legend.extend(canvas.theme.shade_legend());
        canvas.caption(area, area.height - 1, legend);
    }
    if page.len() < all.len() {
        let (first, last, count) = (page.start + 1, page.end, all.len());
        let place = match format!("{first}–{last} of {count} tables") {
            whole if text::width(&whole) + title_cells + 6 <= area.width.into() => whole,
            _ => format!("{first}–{last}/{count}"),
        };
        canvas.caption(area, 0, Line::styled(place, canvas.theme.dim()));
    }
}

/// The entry under the cursor in full, and what the last update did to it.
fn caption(session: &Session, room: usize) -> Line<'static> {
    let entry = session.cursor.entry;
    let label = session.spelled(&session.model().entry_label(entry));
    let [full, brief] =
        [6, 3].map(|digits| format!(" = {}", significant(session.model().get(entry), digits)));
    let moved = change(session, entry)
        .map(|by| format!("{full} {}{}", arrow(by), significant(by.abs(), 2)));
    let fits = |value: &String| text::width(&label) + text::width(value) <= room;
    let value = moved.into_iter().chain([full]).find(fits).unwrap_or(brief);
    Line::from(short_label(session, entry, room.saturating_sub(text::width(&value))) + &value)
}
