//! Two views of a whole step: its matrix form, and the sum that is P(O) at every step.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::cell::explainer;
use crate::explain::{Explainer, Numbers, Quantity};
use crate::math::Wide;
use crate::tui::context::Scene;
use crate::tui::draw::{Canvas, below, text};
use crate::tui::labels::{short_name, widest};
use crate::tui::panes::trellis;
use crate::tui::session::Session;

/// Draws the matrix form or the totals, whichever applies to the cursor's cell, or both.
pub(super) fn draw(scene: &Scene, area: Rect, canvas: &mut Canvas) {
    let (height, states) = (usize::from(area.height), scene.model().states.len());
    let totals = listed_steps(scene).min(scene.sequence().len()) + 2;
    // Only some cells have a matrix. It goes last, so that the totals do not move when it appears.
    if totals + states + 7 <= height {
        draw_totals(scene, area, canvas);
        draw_matrix(scene, below(area, totals), canvas);
        return;
    }
    let has_room = height >= states.min(3) + 7;
    let rows =
        has_room.then(|| draw_matrix(scene, area, canvas)).flatten().map_or(0, |rows| rows + 1);
    if rows + 3 < height {
        draw_totals(scene, below(area, rows), canvas);
    }
}

/// The most steps whose totals are listed. They are few beside the other panes, to limit the bytes
/// that each key sends to the terminal.
fn listed_steps(scene: &Scene) -> usize {
    // A list of the whole sequence never turns a page, so it is never redrawn.
    if scene.sequence().len() <= 12 || scene.ui.zoomed || scene.layers.lesson().is_some() {
        12
    } else {
        4
    }
}

/// The cells that a number of about the size of `value` needs for `digits` significant digits. The
/// factor keeps a round `value` from being written short.
fn cells_for(value: Wide, numbers: Numbers, digits: usize) -> usize {
    numbers.write(value * Wide::from(0.987_654_321), digits).len()
}

/// Draws the cursor's step as a vector times a matrix, if it is one, and returns the rows taken.
pub(in crate::tui) fn draw_matrix(
    session: &Session,
    area: Rect,
    canvas: &mut Canvas,
) -> Option<usize> {
    let (explainer, cell, theme) = (explainer(session)?, session.cell(), canvas.theme);
    let (names, width) = (&session.model().states, usize::from(area.width));
    let size = if session.ui.numbers == Numbers::Scaled {
        Wide::ONE
    } else {
        cell.value(explainer.trellis)
    };
    let names_cells = widest(names, width / 6).max(5) + 1;
    let least = cells_for(size, Numbers::Plain, 2).max(7) + 1;
    let across = (width.saturating_sub(names_cells + 1) / least).saturating_sub(1);
    let count = across.min(usize::from(area.height).saturating_sub(6)).max(1);
    let shown = text::page(cell.state, names.len(), count.min(8));
    let form = explainer.matrix(cell.quantity, cell.step, shown.clone())?;
    let cells = (width.saturating_sub(names_cells + 1) / (shown.len() + 1)).min(least + 4).max(2);
    let number = |value: Wide| text::pad(&text::wide(value, cells - 1), cells);
    let name = |state, cells: usize| {
        Span::styled(text::pad(&short_name(names, state, cells - 1), cells), theme.state(state))
    };
    let styled = |values: &[Wide], own: Style| -> Vec<Span> {
        let style = |state| if state == cell.state { own } else { Style::new() };
        values
            .iter()
            .zip(shown.clone())
            .map(|(&it, state)| Span::styled(number(it), style(state)))
            .collect()
    };
    let mut title = Line::from(session.spelled(&form.formula).bold());
    if shown.len() < names.len() {
        title.push_span(Span::styled(
            format!("  {} of {} states", shown.len(), names.len()),
            theme.dim(),
        ));
    }
    let matrix = if cell.quantity == Quantity::Beta { "Aᵀ" } else { "A" };
    let corner = format!(
        "{}{}",
        text::pad(&session.spelled(&form.input.label), cells),
        text::pad(&session.spelled(matrix), names_cells + 1)
    );
    let mut heads = Line::from(Span::styled(corner, theme.dim()));
    heads.extend(shown.clone().map(|state| name(state, cells)));
    let mut lines = vec![title, heads];
    for ((state, &input), row) in shown.clone().zip(&form.input.values).zip(&form.matrix) {
        let left = [
            Span::styled(number(input), theme.lit()),
            name(state, names_cells),
            Span::styled("│", theme.border()),
        ];
        lines.push(left.into_iter().chain(styled(row, theme.lit())).collect());
    }
    let rule = format!("{:1$}╰{2}", "", cells + names_cells, "─".repeat(cells * shown.len() - 1));
    lines.push(Line::styled(rule, theme.border()));
    for (at, vector) in form.lines.iter().enumerate() {
        let own = if at + 1 == form.lines.len() { theme.accent().bold() } else { Style::new() };
        let label = Span::styled(
            text::pad_left(&session.spelled(&vector.label), cells + names_cells - 1) + "  ",
            theme.dim(),
        );
        lines.push([label].into_iter().chain(styled(&vector.values, own)).collect());
    }
    let rows = lines.len();
    canvas.paragraph(area, lines);
    Some(rows)
}

/// Draws Σᵢ α(i) β(i) for the steps around the cursor, with each state's part of it.
pub(in crate::tui) fn draw_totals(scene: &Scene, area: Rect, canvas: &mut Canvas) {
    let Some(explainer) = explainer(scene).filter(|it| !it.trellis.is_preview()) else { return };
    let (Explainer { trellis, numbers, .. }, theme) = (explainer.unscaled(), canvas.theme);
    let (len, width, states) =
        (scene.sequence().len(), usize::from(area.width), scene.model().states.len());
    let rule = format!("{} = Σᵢ αₜ(i) · βₜ(i), at any t", explainer.likelihood_label());
    canvas.line(area, 0, scene.spelled(&rule).bold());
    let whole = explainer.likelihood(scene.cursor.step);
    let label = len.to_string().len() + 3;
    let room = width.saturating_sub(label + numbers.write(whole, 6).len() + 1);
    let cells = (room / states).saturating_sub(3).min(cells_for(whole, numbers, 6) + 1);
    let shows_terms = numbers == Numbers::Plain && cells > cells_for(whole, numbers, 2);
    let steps = trellis::page_beside(
        scene,
        len,
        usize::from(area.height).saturating_sub(1).clamp(1, listed_steps(scene)),
    );
    for (row, step) in steps.enumerate().filter(|(_, step)| trellis.steps().contains(step)) {
        let style = if step == scene.cursor.step { theme.accent().bold() } else { theme.dim() };
        let mut line =
            Line::from(Span::styled(text::pad(&format!("t={}", step + 1), label), style));
        let (mut sum, mut used) = (Wide::ZERO, 0);
        for state in 0..states {
            let part = trellis.alpha(step, state) * trellis.beta(step, state);
            sum = sum + part;
            if shows_terms {
                let sign = if state + 1 == states { " = " } else { " + " };
                line.push_span(Span::styled(
                    text::pad(&text::wide(part, cells), cells),
                    theme.state(state),
                ));
                line.push_span(Span::styled(sign, theme.dim()));
            } else {
                let end =
                    (sum.share_of(whole).min(1.0) * room.saturating_sub(1) as f64).round() as usize;
                let block = ["█", "▓"][state % 2].repeat(end.saturating_sub(used));
                line.push_span(Span::styled(block, theme.state(state)));
                used = used.max(end);
            }
        }
        let gap = if shows_terms { "" } else { " " };
        line.push_span(format!("{gap}{}", numbers.write(sum, 6)).bold());
        canvas.line(area, row + 1, line);
    }
}
