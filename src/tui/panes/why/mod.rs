//! The Why pane: the arithmetic of whatever the cursor is on, and what it means.

mod cell;
pub(in crate::tui) mod entry;
pub(in crate::tui) mod step;
pub(in crate::tui) mod trail;
pub(in crate::tui) mod working;

use cell::avoids_plain_numbers;
pub(in crate::tui) use cell::{explainer, explanation};
use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::style::Style;
use working::Working;

use super::bars;
use crate::explain::{Explanation, Input, Quantity};
use crate::tui::context::{Scene, key};
use crate::tui::draw::{Canvas, below};
use crate::tui::keymap::Keymap;
use crate::tui::session::Session;
use crate::tui::state::{Lit, Pane};

pub(in crate::tui) static KEYMAP: Keymap = Keymap {
    title: "In the Why pane",
    keys: &[
        &key("j <Down>", "Pick the next term", |cx| trail::pick(cx, 1)).hint("↑↓ term"),
        &key("k <Up>", "Pick the term before", |cx| trail::pick(cx, -1)),
        &key("<Enter>", "Follow the picked term to its cell", |cx| trail::follow(cx))
            .hint("⏎ follow"),
    ],
    commands: &[],
};

/// From this width, the whole step is shown beside the cell's working.
const WIDE: u16 = 116;
const NO_DATA: &str = "The number under the cursor is worked out here. Tab goes to the model's.";
const FIRST_STEP: &str = "Press → for the next step, where each α adds up every way in from this column, or w to watch the trellis fill.";

/// The pane's preferred height, borders included.
pub(in crate::tui) fn height(session: &Session) -> u16 {
    session.model().states.len().min(12) as u16 + 10
}

/// Gives Why the whole screen, or goes back. It stays on the cell or the entry that it was about.
pub(in crate::tui) fn zoom(session: &mut Session) {
    let has_changed_update = entry::changes_update(session.ui.pressed[1])
        && entry::model_before_update(session).is_some();
    if has_changed_update && session.ui.focus == Pane::Trellis {
        session.ui.focus = Pane::Training;
    }
    if entry::is_about_model(session) {
        session.ui.zoomed = !session.ui.is_why_zoomed;
        session.ui.is_why_zoomed = session.ui.zoomed;
        return;
    }
    session.ui.zoomed = !(session.ui.zoomed && session.ui.focus == Pane::Why);
    session.ui.focus = if session.ui.zoomed { Pane::Why } else { Pane::Trellis };
}

pub(in crate::tui) fn refresh(session: &mut Session) {
    trail::refresh(session);
    entry::refresh(session);
}

/// What is highlighted in every pane.
pub(in crate::tui) fn highlights(scene: &Scene) -> Lit {
    let lit = scene.layers.iter().rev().find_map(|layer| layer.highlights(scene));
    lit.unwrap_or_else(|| cursor_inputs(scene))
}

fn cursor_inputs(session: &Session) -> Lit {
    if entry::is_about_model(session) {
        return Lit {
            entries: entry::explained_entry(session).into_iter().collect(),
            ..Lit::default()
        };
    }
    explanation(session).map(|why| inputs(session, why)).unwrap_or_default()
}

/// The inputs of `why`, to be highlighted. Of a long sum, only the leading terms count.
pub(in crate::tui) fn inputs(session: &Session, mut why: Explanation) -> Lit {
    why.sort();
    if why.terms.len() > cell::FEW_TERMS {
        why.terms.truncate(cell::LEADING_TERMS);
    }
    let mut lit = Lit::default();
    for input in why.inputs() {
        match input {
            Input::Cell(cell) => lit.cells.push(cell),
            Input::Emission { step, .. } => lit.steps.push(step),
            Input::Entry(_) | Input::Aggregate => {}
        }
        lit.entries.extend(explainer(session).into_iter().flat_map(|it| it.entries(input)));
    }
    lit
}

pub(in crate::tui) fn draw(scene: &Scene, area: Rect, canvas: &mut Canvas) {
    if entry::is_about_model(scene) {
        return entry::draw(scene, area, canvas);
    }
    let title = trail::title(scene, area.width.saturating_sub(6).into());
    let mut inner = canvas.frame(area, title, scene.ui.focus == Pane::Why);
    let Some(mut why) = explanation(scene) else {
        let description =
            bars::description(scene).filter(|_| scene.layout().description.is_empty());
        let words = match scene.sequence().is_empty() {
            true => description.as_deref().unwrap_or(NO_DATA),
            false => "Working it out…",
        };
        canvas.prose(inner, 0, words, canvas.theme.dim());
        return;
    };
    inner = below(inner, draw_description(scene, inner, canvas));
    // With many states the step's matrix would not fit, and would be redrawn at every step.
    let has_step = scene.ui.zoomed || !scene.is_crowded() && !avoids_plain_numbers(scene);
    let is_wide = has_step && inner.width >= WIDE;
    if is_wide {
        let width = inner.width * 11 / 20;
        step::draw(
            scene,
            Rect { x: inner.x + width + 4, width: inner.width - width - 4, ..inner },
            canvas,
        );
        inner.width = width;
    }
    if scene.trellis().is_none() {
        why.notes.insert(0, "These are scaled numbers, until the full pass is done.".into());
    }
    let (sources, picked) = (trail::sources(&why), trail::picked(scene, &why));
    let working = Working { why, picked, shown: None };
    let used = if inner.height > 1 { working.draw(scene, inner, canvas) } else { None };
    if let Some(mut row) = used.filter(|row| row + 3 < inner.height.into()) {
        let is_first = scene.cursor.quantity == Quantity::Alpha && scene.cursor.step == 0;
        if is_first && scene.sequence().len() > 1 {
            row = canvas.prose(inner, row + 1, FIRST_STEP, canvas.theme.dim());
        }
        if has_step && !is_wide {
            step::draw(scene, below(inner, row + 1), canvas);
        }
    }
    let follow = picked.map(|cell| format!("⏎ to {}", trail::label(scene, cell)));
    let hints = [
        (scene.ui.focus == Pane::Trellis && entry::model_before_update(scene).is_some())
            .then_some("Tab what the update did"),
        follow.as_deref(),
        trail::has_way_back(scene).then_some("⌫ back"),
        (used.is_none() && !scene.ui.zoomed).then_some("Z more"),
        Some("M lessons"),
        (sources.len() > 1).then_some("Space term"),
    ];
    canvas.hints(area, hints.into_iter().flatten());
}

/// Draws the model's description until the first key, if there is no room for it under the header.
/// Returns the rows that it took.
fn draw_description(scene: &Scene, area: Rect, canvas: &mut Canvas) -> usize {
    let is_due = scene.layout().description.is_empty() && scene.ui.pressed[0] == KeyCode::Null;
    let description = bars::description(scene).filter(|_| is_due);
    description.map_or(0, |description| canvas.prose(area, 0, &description, Style::new().italic()))
}
