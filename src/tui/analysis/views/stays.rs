//! How long each state lasts, beside the geometric distribution that a plain HMM would imply.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::{LEAVE, NEXT, PREVIOUS};
use crate::math::significant;
use crate::tui::analysis::Analysis;
use crate::tui::context::{Scene, key};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::plot::Plot;
use crate::tui::session::Session;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Stays",
    keys: &[
        &key("<Down> j", "Next state", |cx| {
            cx.cursor.state = (cx.cursor.state + 1).min(cx.model().states.len() - 1);
        })
        .hint("↑↓ state"),
        &key("<Up> k", "Previous state", |cx| cx.cursor.state = cx.cursor.state.saturating_sub(1)),
        &NEXT,
        &PREVIOUS,
        &LEAVE,
    ],
    commands: &[],
};

pub(super) fn draw(scene: &Scene<Analysis>, area: Rect, canvas: &mut Canvas) {
    let states = scene.model().states.len();
    let shown = text::page(scene.cursor.state, states, usize::from(area.height / 7).max(1));
    let places = Layout::vertical(vec![Constraint::Fill(1); shown.len()]).split(area);
    for (state, &place) in shown.zip(places.iter()) {
        draw_state(scene, state, place, canvas);
    }
}

fn draw_state(session: &Session, state: usize, area: Rect, canvas: &mut Canvas) {
    let (model, theme) = (session.model(), canvas.theme);
    let title = Span::styled(text::fit(&model.states[state], 20), theme.state(state));
    let inner = canvas.frame(area, title, state == session.cursor.state);
    let Some(mean) = model.dwell(state).filter(|mean| mean.is_finite()) else {
        canvas.line(inner, 0, Span::styled("Once entered, this state is never left.", theme.dim()));
        return;
    };
    let geometric = |stay: f64| (1.0 - 1.0 / mean).powf(stay.round().max(1.0) - 1.0) / mean;
    let table: Option<Vec<f64>> = model
        .transitions
        .durations()
        .map(|law| law.stays(state).into_iter().map(|chance| chance.to_f64()).collect());
    let chance = |stay: f64| match &table {
        Some(table) => table.get((stay.round() as usize).saturating_sub(1)).copied().unwrap_or(0.0),
        None => geometric(stay),
    };
    let peak = table.iter().flatten().fold(1.0 / mean, |peak, &chance| peak.max(chance));
    let last =
        table.as_ref().and_then(|table| table.iter().rposition(|&chance| chance > peak / 200.0));
    let longest = last.map_or(4.0 * mean, |last| (last as f64 + 2.0).max(2.0 * mean)).ceil();
    let plot = Plot::with_axes(canvas, inner, 0.5..longest + 0.5, 0.0..1.05 * peak);
    plot.bars(canvas, chance, theme.state(state));
    let mut key =
        Line::from(Span::styled(format!("mean stay {}  ", significant(mean, 4)), theme.dim()));
    if table.is_some() {
        plot.curve(canvas, geometric, Style::new().fg(Color::Reset));
        key.extend([Span::styled("■ this model  ", theme.state(state)), "⠒⠒ a plain HMM".into()]);
    } else {
        key.push_span(Span::styled("geometric, as in any plain HMM", theme.dim()));
    }
    canvas.caption(area, 0, key);
}
