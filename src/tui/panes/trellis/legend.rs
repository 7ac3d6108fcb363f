//! The Trellis pane's bottom border: which data the view uses, and what its shades and edges mean.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::cells::Cells;
use super::marks;
use crate::explain::{Numbers, Quantity};
use crate::tui::draw::lattice::{Pen, Stroke};
use crate::tui::draw::{Canvas, text};

/// How the trellis was drawn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Lattice,
    /// A table with room for only the cursor's quantity.
    OneBlock,
    Blocks,
}

pub(super) fn draw(cells: &Cells, form: Form, frame: Rect, canvas: &mut Canvas) {
    let (scene, row) = (cells.scene, frame.height - 1);
    let room = usize::from(frame.width.saturating_sub(4));
    let (words, style) =
        marks::note(scene).unwrap_or_else(|| (caption(cells, form), canvas.theme.dim()));
    let words = text::fit(&words, room);
    let spare = room.saturating_sub(text::width(&words) + 2);
    canvas.caption(frame, row, Line::styled(words, style));

    let mut line = Line::default().style(Style::reset());
    for part in [edges(cells, form, canvas), Some(shades(canvas))].into_iter().flatten() {
        if line.width() + part.width() + 2 <= spare {
            line.extend([" ".into()].into_iter().chain(part.spans).chain([" ".into()]));
        }
    }
    canvas.line(frame.inner(Margin::new(1, 0)), row.into(), line);
}

/// Which data the view uses.
fn caption(cells: &Cells, form: Form) -> String {
    let scene = cells.scene;
    let numbers = match scene.ui.numbers {
        Numbers::Plain => "",
        Numbers::Scaled => "scaled · ",
        Numbers::Log => "ln · ",
    };
    let order = if scene.is_sorted() { "likeliest first · " } else { "" };
    let sees = match (scene.cursor.quantity, form) {
        _ if cells.has_chosen_path() => "◆ the path in the lesson",
        (Quantity::Alpha, Form::OneBlock) => "α sees the past; β is below it",
        (Quantity::Beta, Form::OneBlock) => "β sees the future; α is above it",
        _ if !scene.model().normalized => "from weights, not probabilities",
        (Quantity::Alpha, Form::Lattice) => "α sees the past; ↓ leads to β",
        (Quantity::Beta, Form::Lattice) => "β sees the future; ↑ leads to α",
        (Quantity::Alpha | Quantity::Beta, _) => "α sees the past, β the future",
        (Quantity::Gamma, _) => "γ sees the past and the future",
        (Quantity::Delta, _) if marks::is_path_withheld(scene) => "δ sees only the past",
        (Quantity::Delta, _) => "δ sees the past, the ● path the future too",
        (Quantity::Filter, _) => "the filter sees only the past",
        _ => "ξ sees the past and the future",
    };
    format!("{numbers}{order}{}", scene.spelled(sees))
}

fn shades(canvas: &Canvas) -> Line<'static> {
    let mut line = Line::from(Span::styled("share of step ", canvas.theme.dim()));
    line.extend(canvas.theme.shade_legend());
    line
}

fn edges(cells: &Cells, form: Form, canvas: &Canvas) -> Option<Line<'static>> {
    let pen = Pen { theme: canvas.theme, is_ascii: canvas.is_ascii };
    let words = |words: &str| Span::styled(cells.scene.spelled(words), pen.theme.dim());
    let subject = match cells.scene.cursor.quantity {
        _ if form != Form::Lattice => return None,
        Quantity::Delta => return Some(Line::from(vec![Stroke::Thin.sample(pen), words(" ψ")])),
        Quantity::Gamma | Quantity::Xi => " size of ξ",
        _ => " size of term",
    };
    let samples = [Stroke::Dotted, Stroke::Thin, Stroke::Thick].map(|it| it.sample(pen));
    Some(samples.into_iter().chain([words(subject)]).collect())
}
