//! The Observations pane: what was seen at each step, with the decoded states beneath.

mod rows;
mod strip;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use rows::{Row, TITLE, rows};
use strip::Strip;

use crate::explain::describe;
use crate::model::{Column, Model, Sequence};
use crate::tui::context::{Scene, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::editing::{Editing, observations};
use crate::tui::keymap::Keymap;
use crate::tui::labels::{seen, value, widest};
use crate::tui::session::Session;
use crate::tui::state::{Lit, Pane};

pub(in crate::tui) static KEYMAP: Keymap = Keymap {
    title: "In the Observations pane",
    keys: &[
        &key_in("a", "Add observations after the cursor", observations::append).hint("a add after"),
        &key_in("r <Enter>", "Type over the observations", observations::replace).hint("r replace"),
        &key_in::<Editing>("x <Delete>", "Delete this step", |cx| {
            let step = cx.cursor.step;
            observations::delete(cx, step);
        })
        .hint("x delete"),
    ],
    commands: &[],
};

pub(in crate::tui) fn height(session: &Session, is_tall: bool) -> u16 {
    rows(session, is_tall).len() as u16 + 2
}

/// Whether the whole sequence, with every state named, fits in a pane of `width`.
pub(in crate::tui) fn fits_whole(session: &Session, width: u16) -> bool {
    let (model, len) = (session.model(), session.sequence().len());
    let value = model.symbols().map_or(6, |symbols| widest(symbols, 10));
    let pitch = value.max(widest(&model.states, 12)) + 1;
    let sequence = session.sequence();
    // Times, numbers and gaps have captions, which need the width.
    let is_plain = || {
        sequence.times.is_none()
            && model.symbols().is_some()
            && !(0..len).any(|step| sequence.values.is_gap(step))
    };
    len > 0 && TITLE + len.saturating_mul(pitch) + 4 <= width.into() && is_plain()
}

pub(in crate::tui) fn draw(scene: &Scene, lit: &Lit, area: Rect, canvas: &mut Canvas) {
    let inner = canvas.frame(area, "Observations", scene.ui.focus == Pane::Observations);
    let is_tall = rows(scene, true).len() <= inner.height.into();
    let mut rows = rows(scene, is_tall);
    // γ and the filter are computed for one strip of steps only, so several strips leave them out.
    if usize::from(inner.height) > 2 * rows.len() {
        rows.retain(|row| !matches!(row, Row::Posterior | Row::Filter));
    }
    let strips = Strip::all(scene, inner, rows.len());
    strips.iter().for_each(|strip| strip.draw(&rows, lit, canvas));
    let room = usize::from(area.width).saturating_sub(18);
    let legend = strips.iter().find_map(Strip::legend).filter(|words| text::width(words) <= room);
    let legend = || Some((legend?, canvas.theme.dim()));
    let mut line = strips.iter().find_map(Strip::state_legend).unwrap_or_default();
    if line.width() > room {
        line = Line::default();
    }
    if let Some((words, style)) = caption(scene).map(|words| (words, Style::new())).or_else(legend)
    {
        line.push_span(Span::styled(text::fit(&scene.spelled(&words), room - line.width()), style));
    }
    if line.width() > 0 {
        canvas.caption(area, 0, line);
    }
}

/// The cursor's step in full. For a gap, that is what it probably was, given everything else.
fn caption(session: &Session) -> Option<String> {
    let (model, sequence, step) = (session.model(), session.sequence(), session.cursor.step);
    if sequence.is_empty() {
        return None;
    }
    let time = sequence.times.as_ref().map(|times| format!("{}: ", times.get(step)));
    if !sequence.values.is_gap(step) {
        let is_cut = model.emissions.columns().is_some();
        let whole = || in_full(model, sequence, step);
        return (time.is_some() || is_cut).then(|| time.unwrap_or_default() + &whole());
    }
    let expected = session.trellis_or_preview()?.completion(sequence, step)?;
    let guess = match model.columns() {
        Some(_) => in_full(model, &model.sequence_of(expected), 0),
        None => describe(model, &expected),
    };
    Some(format!("{}? is probably {guess}", time.unwrap_or_default()))
}

/// One step's values, each after the name of its column if the model has several named ones.
fn in_full(model: &Model, sequence: &Sequence, step: usize) -> String {
    let Some(columns) = model.columns().filter(|columns| columns.len() > 1) else {
        return seen(sequence, step, 120);
    };
    let named = |(at, column): (usize, &Column)| {
        format!("{} {}", column.name, value(sequence.kind(at), sequence.values.number(step, at), 7))
    };
    columns.iter().enumerate().take(16).map(named).collect::<Vec<_>>().join(", ")
}
