//! The Baum-Welch pane: the log-likelihood after each update, and which update is on screen.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::bars::log_likelihood;
use super::update;
use crate::math::significant;
use crate::tui::context::key;
use crate::tui::draw::{Canvas, glyphs, text};
use crate::tui::keymap::Keymap;
use crate::tui::session::Session;
use crate::tui::state::Pane;
use crate::tui::state::training::Run;

pub(in crate::tui) static KEYMAP: Keymap = Keymap {
    title: "In the Baum-Welch pane",
    keys: &[
        &key("h <Left>", "One update back", |cx| cx.step_through_updates(-1)).hint("←→ update"),
        &key("l <Right>", "One update forward", |cx| cx.step_through_updates(1)),
        &key("g <Home>", "Before the first update", |cx| cx.step_through_updates(isize::MIN))
            .hint("Home first"),
        &key("G <End>", "The last update", |cx| last(cx)).hint("End last"),
    ],
    commands: &[],
};

fn last(session: &mut Session) {
    session.show_update(session.run().map_or(0, |run| run.updates.len() - 1));
}

pub(in crate::tui) fn draw(session: &Session, area: Rect, canvas: &mut Canvas) {
    let (inner, theme) =
        (canvas.frame(area, "Baum-Welch", session.ui.focus == Pane::Training), canvas.theme);
    let status = if session.is_training() {
        Some("training…")
    } else {
        session.run().and_then(|run| run.ending)
    };
    if let Some(status) = status {
        canvas.caption(
            area,
            0,
            Line::styled(status, if status == "converged" { theme.good() } else { theme.lit() }),
        );
    }
    let Some(run) = session.run() else { return draw_prompt(session, inner, canvas) };
    let notes = run.notes.join(". ");
    let words = if inner.height > 4 { 2 + text::wrap(&notes, inner.width.into()).len() } else { 1 };
    let tallest = if session.ui.zoomed { usize::from(inner.height / 4).max(4) } else { 6 };
    let rows = usize::from(inner.height)
        .saturating_sub(words)
        .max(usize::from(inner.height / 4).max(1))
        .min(tallest);
    draw_curve(run, Rect { height: rows as u16, ..inner }, canvas);
    let now = run.updates[run.at].log_likelihood;
    let place = format!("{}/{}", run.at, run.updates.len() - 1);
    let value = Line::from(vec![Span::styled("ln P ", theme.dim()), log_likelihood(now).bold()]);
    let has_room = place.len() + value.width() + 8 <= inner.width.into();
    canvas.line(
        inner,
        rows,
        Line::from(vec![
            Span::styled(if has_room { "update " } else { "" }, theme.dim()),
            place.into(),
        ]),
    );
    canvas.right(inner, rows, value);
    if let Some(before) = run.at.checked_sub(1) {
        let gain = |from: usize| significant(now - run.updates[from].log_likelihood, 3);
        let gains = format!("gain {}, in all {}", gain(before), gain(0));
        canvas.line(
            inner,
            rows + 1,
            Span::styled(text::fit(&gains, inner.width.into()), theme.dim()),
        );
    }
    let below = canvas.prose(inner, rows + 2, &notes, theme.lit());
    let rest = crate::tui::draw::below(inner, below + 1);
    if rest.height > 2 && !session.is_training() {
        update::draw(session, rest, canvas);
    }
    let hint = Line::from(vec![
        Span::styled(", .", theme.accent()),
        Span::styled(" back, forward", theme.dim()),
    ]);
    canvas.caption(area, area.height - 1, hint);
}

fn draw_prompt(session: &Session, area: Rect, canvas: &mut Canvas) {
    let theme = canvas.theme;
    if !session.model().normalized {
        canvas.prose(area, 0, "Weights are not trained.", theme.dim());
        return;
    }
    let offers = [
        ("t", if session.is_training() { "  stop" } else { "  train on this data" }),
        (".", "  one update"),
    ];
    let offer = |(key, words)| {
        Line::from(vec![Span::styled(key, theme.accent()), Span::styled(words, theme.dim())])
    };
    canvas.paragraph(area, offers.map(offer));
    let about = "Each update counts what the model expects the hidden states to have done, and makes those counts the new model. ln P never falls.";
    if text::wrap(about, area.width.into()).len() + 3 <= area.height.into() {
        canvas.prose(area, 3, about, theme.dim());
    }
}

/// Bars from the lowest log-likelihood to the highest. The updates are stretched or thinned to fit.
fn draw_curve(run: &Run, area: Rect, canvas: &mut Canvas) {
    let (count, theme, height) = (run.updates.len(), canvas.theme, usize::from(area.height));
    let (room, pitch) = (usize::from(area.width), (usize::from(area.width) / count).clamp(1, 3));
    let width = room.min(pitch * count);
    let update_at = move |column: usize| match count > width {
        true => column * (count - 1) / (width - 1).max(1),
        false => column / pitch,
    };
    let values = run.updates.iter().map(|update| update.log_likelihood);
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let shown = (0..width).map(update_at).find(|&update| update >= run.at);
    // Wide bars have a blank between them.
    for column in (0..width).filter(|column| column % pitch < 2) {
        let update = update_at(column);
        let share = (run.updates[update].log_likelihood - low) / (high - low).max(1e-9);
        let filled = 0.125 + share * (height as f64 - 0.125);
        let style: Style = match Some(update).cmp(&shown) {
            std::cmp::Ordering::Less => theme.accent(),
            std::cmp::Ordering::Equal => theme.lit(),
            std::cmp::Ordering::Greater => theme.border(),
        };
        for row in 0..height {
            canvas.put(
                area,
                column,
                height - 1 - row,
                Span::styled(glyphs::level(filled - row as f64), style),
            );
        }
    }
    canvas.on_click(Rect { width: width as u16, ..area }, move |cx, at| {
        cx.ui.focus = Pane::Training;
        cx.stop_training();
        cx.show_update(update_at((at.x - area.x).into()));
    });
}
