//! The overview at full size, with a line of text about the cursor's step.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::keys::{LEAVE, NEXT, PREVIOUS};
use crate::math::significant;
use crate::tui::analysis::jumps;
use crate::tui::analysis::overview::state::Overview;
use crate::tui::analysis::overview::{self, CLOSER, FARTHER, LEFT, RIGHT, SIGNAL, WHOLE};
use crate::tui::context::{Scene, key};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::{seen, step_label};
use crate::tui::session::Session;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Chart",
    keys: &[
        &LEFT,
        &RIGHT,
        &CLOSER,
        &FARTHER,
        &WHOLE,
        &SIGNAL,
        &key("]", "Next change of state", |cx| {
            cx.attempt(|cx| jumps::change(cx, jumps::Direction::Forward))
        })
        .hint("[ ] change"),
        &NEXT,
        &PREVIOUS,
        &LEAVE,
    ],
    commands: &[],
};

pub(super) fn draw(scene: &Scene<Overview>, area: Rect, canvas: &mut Canvas) {
    let [chart, readout] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(area);
    let name = scene.sequence().name.rsplit(std::path::MAIN_SEPARATOR).next().unwrap_or_default();
    let name = text::fit(name, usize::from(area.width) / 3);
    overview::draw(scene, chart, canvas, if name.is_empty() { "Chart" } else { &name }, true);
    if !scene.sequence().is_empty() {
        canvas.line(readout.inner(Margin::new(1, 0)), 0, at_cursor(scene, canvas));
    }
}

/// The time, the observation, the Viterbi state and any known state at the cursor's step.
pub(super) fn at_cursor(session: &Session, canvas: &Canvas) -> Line<'static> {
    let (step, sequence, theme) = (session.cursor.step, session.sequence(), canvas.theme);
    let mut line =
        Line::from(Span::styled(format!("t = {}", text::grouped(step + 1)), theme.accent()));
    let mut add = |label: &str, value: &str, style: Style| {
        line.push_span(Span::styled(format!("  {label}"), theme.dim()));
        line.push_span(Span::styled(text::fit(value, 28), style));
    };
    if sequence.times.is_some() {
        add("", &step_label(session, step), theme.accent());
    }
    add("seen ", &seen(sequence, step, 28), Style::new());
    if let Some(state) = jumps::path(session).ok().and_then(|path| path.get(step)) {
        add("Viterbi ", &session.model().states[state], theme.state(state).bold());
        if let Some(trellis) = session.trellis() {
            add(&session.spelled("γ "), &significant(trellis.gamma(step, state), 3), Style::new());
        }
    }
    if let Some(state) = sequence.labels.as_ref().and_then(|labels| labels.get(step)) {
        add("known ", &session.model().states[state], theme.state(state));
    }
    line
}
