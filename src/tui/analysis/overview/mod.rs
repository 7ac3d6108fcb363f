//! The overview of a sequence at any zoom: the data, the decoded states and their uncertainty.

pub(super) mod digest;
mod series;
pub(super) mod signal;
pub(super) mod state;
mod summariser;
mod tracks;
pub(super) mod window;

use std::ops::Range;

use digest::{Bin, Digest};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use state::Overview;
use tracks::{Track, Tracks};
use window::Ruler;

use crate::math::Wide;
use crate::tui::context::{Context, KeyFn, Scene, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::{Binding, Keymap};
use crate::tui::labels::{short_name, step_label, widest};
use crate::tui::plot;
use crate::tui::session::Session;
use crate::tui::state::{Pane, View, ViewAction};

/// Sequences of symbols get an overview from this many steps.
const LONG: usize = 60;
/// From this length, shorter symbols get one on a screen of `TALL` rows, and in training on any.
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

/// The rows that the overview would like on the main screen, frame included.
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
    let bins = (0..ruler.columns).map(|column| digest.over(ruler.under(column))).collect();
    let tracks = Tracks { scene, digest, signals, ruler, bins };
    let mut y = inner.y;
    let height = usize::from(inner.height);
    // Too few symbols have no trend to show, so the chart is of γ, which moves with each update.
    let plan = if scene.model().symbols().is_some() && scene.sequence().len() < LONG {
        let state = states.len() - 1 - scene.own.choice % states.len();
        let ribbon = usize::from(height > 6);
        vec![(Track::Curve(state), height - ribbon), (Track::Ribbon, ribbon)]
    } else {
        Track::plan(
            height,
            states.len(),
            scene.sequence().labels.is_some(),
            series::wanted_rows(signals),
        )
    };
    // Rows for single states are labelled and have no textures, so they need no legend.
    let has_legend = !tracks::is_plain(scene) || plan.contains(&(Track::Ribbon, 1));
    for (track, rows) in plan {
        let strip = Rect { y, height: rows as u16, ..chart };
        tracks.draw(track, Rect { x: inner.x, width: gutter, ..strip }, strip, canvas);
        y = strip.bottom();
    }
    tracks.cursor(chart, canvas);
    axis(scene, &tracks.ruler, Rect { y: inner.bottom(), height: 1, ..chart }, canvas);
    let is_final = Overview::are_current(scene) && digest.is_current();
    let room = area.inner(Margin::new(text::width(title) as u16 / 2 + 4, 0)).width;
    let mut caption = caption(scene, &tracks.ruler.steps, digest, is_final);
    let legend = legend(scene, room.into());
    if has_legend && legend.width() + caption.width() <= room.into() {
        caption.spans.splice(..0, legend.spans);
    }
    canvas.caption(area, 0, caption);
    let ruler = tracks.ruler;
    canvas.on_click(chart, move |cx, at| {
        let steps = ruler.under((at.x - chart.x).into());
        cx.go_to(steps.start + steps.len() / 2);
    });
}

/// The steps in view, and how well Viterbi does on their known states.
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
    } else if let Bin { known: known @ 1.., mistakes, .. } = digest.over(steps.clone()) {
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
    // Labels that count by ones, such as years, get ticks that are round in their own terms.
    let number = |step: usize| step_label(session, step).parse::<f64>().ok();
    let span = (end - 1 - start) as f64;
    let first = number(start)
        .filter(|first| number(end - 1) == Some(first + span))
        .unwrap_or(start as f64 + 1.0);
    let ticks = plot::ticks(&(first..first + span), (ruler.columns / cells).clamp(2, 12));
    let ticks =
        ticks.filter(|tick| tick.fract() == 0.0).map(|tick| start + (tick - first) as usize);
    // Times are also named at both ends, since nothing else says when the data begins and ends.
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
