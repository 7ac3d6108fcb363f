//! The overview of a sequence at any zoom: the data, the decoded states and their uncertainty.

mod cache;
pub(super) mod digest;
mod series;
pub(super) mod signal;
pub(super) mod state;
mod summariser;
mod tracks;
pub(super) mod window;

use std::ops::Range;
use std::sync::Arc;

use digest::{Bin, Digest};
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use state::Overview;
use tracks::{LONG, Track, Tracks};
use window::Ruler;

use crate::math::Wide;
use crate::tui::context::{Context, KeyFn, Scene, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::{Binding, Keymap};
use crate::tui::labels::{short_name, step_label, widest};
use crate::tui::plot;
use crate::tui::session::Session;
use crate::tui::state::{Pane, View, ViewAction};

/// Symbols always get an overview from `LONG` steps. From this many, they get one during training
/// or on a screen of at least `TALL` rows.
const MEDIUM: usize = 20;
const TALL: u16 = 28;
/// The key presses that it takes to cross the steps in view.
const STRIDES: usize = 64;

pub(super) const LEFT: Binding<KeyFn<Overview>> =
    key_in::<Overview>("<Left> h", "Back, by a stride that suits the zoom", |cx| stride(cx, -1))
        .hint("←→ move");
pub(super) const RIGHT: Binding<KeyFn<Overview>> =
    key_in::<Overview>("<Right> l", "On, by that stride", |cx| stride(cx, 1));
pub(super) const CLOSER: Binding<KeyFn<Overview>> =
    key_in::<Overview>("<Up> k + =", "Zoom in on the cursor", |cx| zoom(cx, 1.0 / 1.5))
        .hint("↑↓ zoom");
pub(super) const FARTHER: Binding<KeyFn<Overview>> =
    key_in::<Overview>("<Down> j -", "Zoom out", |cx| zoom(cx, 1.5));
pub(super) const WHOLE: Binding<KeyFn<Overview>> =
    key_in::<Overview>("0", "Show the whole sequence", |cx| zoom(cx, f64::from(u32::MAX)))
        .hint("0 all");
pub(super) const SIGNAL: Binding<KeyFn<Overview>> = key_in::<Overview>(
    "v",
    "Put the next column on top, or plot the symbols that the next state favours",
    |cx| {
        cx.own.choice += 1;
    },
);

pub(in crate::tui) static OVERVIEW: Keymap = Keymap {
    title: "Overview",
    keys: &[&LEFT, &RIGHT, &CLOSER, &FARTHER, &WHOLE, &SIGNAL],
    commands: &[],
};

fn stride(cx: &mut Context<Overview>, direction: isize) {
    let stride = (Overview::in_view(&cx.scene()).len() / STRIDES).max(1) as isize;
    cx.session.go_to(cx.cursor.step.saturating_add_signed(direction * stride));
}

pub(super) fn zoom(cx: &mut Context<Overview>, factor: f64) {
    let len = cx.sequence().len();
    cx.own.window.follow(cx.cursor.step, len);
    cx.own.window.zoom(factor, cx.cursor.step, len);
}

/// The preferred height of the overview on the main screen, frame included.
pub(in crate::tui) fn overview_height(session: &Session, screen: Rect) -> u16 {
    let len = session.sequence().len();
    let (useful, least) = match session.model().symbols() {
        None => (len >= 8, 5),
        Some(_) if len >= LONG => (true, 4),
        Some(_) => (len >= MEDIUM && (screen.height >= TALL || session.run().is_some()), 6),
    };
    if useful == session.ui.is_overview_toggled {
        0
    } else {
        (screen.height.saturating_sub(14) / 3).clamp(least, 16)
    }
}

/// Draws the overview in a frame, with the time labels in its bottom border.
pub(in crate::tui) fn draw_overview(scene: &Scene<Overview>, area: Rect, canvas: &mut Canvas) {
    draw(scene, area, canvas, "Overview", scene.ui.focus == Pane::Overview);
    // Links to the other views, as many as the top border has room for.
    let mut column = "╭ Overview ─".chars().count();
    for view in [View::Chart, View::Segments, View::Diagnosis] {
        let label = view.label(canvas.theme);
        let is_rule = |at: usize| {
            let cell = canvas.buffer.cell((area.x + at as u16, area.y));
            cell.is_some_and(|cell| matches!(cell.symbol(), "─" | "━"))
        };
        if !(column..=column + label.width()).all(is_rule) {
            break;
        }
        let cells = canvas.put(area, column, 0, label.style(Style::reset()));
        canvas.on_click(cells, move |cx, _| cx.request_view(ViewAction::Toggle(view)));
        column += usize::from(cells.width);
    }
}

pub(super) fn draw(
    scene: &Scene<Overview>,
    area: Rect,
    canvas: &mut Canvas,
    title: &str,
    focused: bool,
) {
    let inner = canvas.frame(area, title, focused);
    let (steps, dim) = (Overview::in_view(scene), canvas.theme.dim());
    let signals = &scene.own.signals[..];
    let (Some(digest), false) = (
        Overview::digest(scene, &steps),
        signals.is_empty() || steps.is_empty() || inner.is_empty(),
    ) else {
        let why = if steps.is_empty() { "No observations." } else { "Reading the sequence…" };
        canvas.line(inner, 0, Span::styled(why, dim));
        return;
    };
    let states = &scene.model().states;
    let longest = widest(states, 12) + 2;
    let labels = signals.iter().map(|signal| text::width(&signal.label));
    let gutter = (labels.fold(longest, usize::max).clamp(8, 14) as u16).min(inner.width / 4);
    let chart = Rect { x: inner.x + gutter + 1, width: inner.width - gutter - 1, ..inner };
    let ruler = Ruler { steps, columns: chart.width.into() };
    let plan = Track::plan_for(scene, inner.height.into());
    let inputs = cache::Inputs {
        area: inner,
        steps: ruler.steps.clone(),
        digest_version: digest.version(),
        revision: scene.revision(),
        signals: Arc::clone(&scene.own.signals),
        choice: scene.own.choice,
        theme: canvas.theme,
        is_ascii: canvas.is_ascii,
    };
    scene.own.cache.draw(inputs, canvas, |canvas| {
        let tracks = Tracks { scene, digest, ruler: &ruler, bins: digest.columns(&ruler) };
        let mut y = inner.y;
        for &(track, rows) in &plan {
            let strip = Rect { y, height: rows as u16, ..chart };
            tracks.draw(track, Rect { x: inner.x, width: gutter, ..strip }, strip, canvas);
            y = strip.bottom();
        }
    });
    mark_cursor(ruler.middle(scene.cursor.step), chart, canvas);
    axis(scene, &ruler, Rect { y: inner.bottom(), height: 1, ..chart }, canvas);
    // Rows for single states are labelled and have no textures, so they need no legend.
    let has_legend = !tracks::is_plain(scene) || plan.contains(&(Track::Ribbon, 1));
    let is_final = Overview::are_current(scene) && digest.is_current();
    let room = area.inner(Margin::new(text::width(title) as u16 / 2 + 4, 0)).width;
    let mut caption = caption(scene, &ruler.steps, digest, is_final);
    let legend = legend(scene, room.into());
    if has_legend && legend.width() + caption.width() <= room.into() {
        caption.spans.splice(..0, legend.spans);
    }
    canvas.caption(area, 0, caption);
    canvas.on_click(chart, move |cx, at| {
        let steps = ruler.under((at.x - chart.x).into());
        cx.go_to(steps.start + steps.len() / 2);
    });
}

/// Marks the cursor's `column` of `area`, without hiding what is in it.
fn mark_cursor(column: usize, area: Rect, canvas: &mut Canvas) {
    let (accent, behind) = (canvas.theme.accent(), canvas.theme.shade(0.4).bg);
    for y in area.top()..area.bottom() {
        let Some(cell) = canvas.buffer.cell_mut((area.x + column as u16, y)) else { continue };
        match behind {
            _ if cell.symbol() == " " => drop(cell.set_symbol("│").set_style(accent)),
            Some(colour) if cell.bg == Color::Reset => cell.bg = colour,
            _ => {}
        }
    }
}

/// The steps in view, and Viterbi's accuracy on those whose state is known.
fn caption(
    session: &Session,
    steps: &Range<usize>,
    digest: &Digest,
    is_final: bool,
) -> Line<'static> {
    let theme = session.theme();
    let total = text::grouped(session.sequence().len());
    let extent = match steps.len() == session.sequence().len() {
        true => format!("{total} steps"),
        false => {
            format!("{}–{} of {total}", text::grouped(steps.start + 1), text::grouped(steps.end))
        }
    };
    let mut line = Line::from(Span::styled(extent, theme.dim()));
    if !is_final {
        line.spans.insert(0, Span::styled("updating…  ", theme.lit()));
    } else if session.sequence().labels.is_some()
        && let Bin { known: known @ 1.., mistakes, .. } = digest.over(steps.clone())
    {
        let right = text::percent(Wide::from(1.0 - mistakes as f64 / known as f64));
        line.spans.insert(0, format!("{right} right  ").into());
    }
    line
}

fn legend(session: &Session, room: usize) -> Line<'static> {
    let states = &session.model().states;
    let entry = |state| {
        let mark = if tracks::is_plain(session) { tracks::texture(session, state) } else { "■" };
        Span::styled(
            format!("{mark} {}  ", short_name(states, state, 12)),
            session.theme().state(state),
        )
    };
    (0..states.len()).take(room / 4).map(entry).collect()
}

fn axis(session: &Session, ruler: &Ruler, row: Rect, canvas: &mut Canvas) {
    let Range { start, end } = ruler.steps;
    let cells = text::width(&step_label(session, end - 1)) + 4;
    // If the time labels are consecutive numbers, such as years, the ticks fall on round labels.
    let number = |step: usize| step_label(session, step).parse::<f64>().ok();
    let span = (end - 1 - start) as f64;
    let first = number(start)
        .filter(|first| number(end - 1) == Some(first + span))
        .unwrap_or(start as f64 + 1.0);
    let ticks = plot::ticks(&(first..first + span), (ruler.columns / cells).clamp(2, 12));
    let ticks =
        ticks.filter(|tick| tick.fract() == 0.0).map(|tick| start + (tick - first) as usize);
    // Times are also labelled at both ends, since no other pane shows the period that is in view.
    let is_timed = session.sequence().times.is_some() && ruler.columns >= 3 * cells;
    let (mut free, limit) = (0, ruler.columns - if is_timed { cells - 2 } else { 0 });
    if is_timed {
        canvas.right(row, 0, Span::styled(step_label(session, end - 1), canvas.theme.dim()));
    }
    for step in is_timed.then_some(start).into_iter().chain(ticks) {
        let (column, label) = (ruler.middle(step), step_label(session, step));
        if column >= free && column + text::width(&label) < limit {
            free = column + text::width(&label) + 2;
            let tick = Span::styled("┴", canvas.theme.border());
            canvas.put(
                row,
                column,
                0,
                Line::from(vec![tick, Span::styled(label, canvas.theme.dim())]),
            );
        }
    }
    let column = ruler.middle(session.cursor.step);
    let is_clear = canvas.buffer.cell((row.x + column as u16, row.y));
    if is_clear.is_some_and(|cell| matches!(cell.symbol(), "─" | "━" | "┴")) {
        canvas.put(row, column, 0, Span::styled("▲", canvas.theme.accent()));
    }
}
