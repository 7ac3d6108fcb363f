//! The two views of a whole step, for screens where Why has no room for them.

use super::desk::{self, Desk, Lesson};
use crate::explain::Quantity;
use crate::tui::panes::why::step::{draw_matrix, draw_totals};
use crate::tui::{App, Canvas, Keymap, key};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the matrix form, and P(O) at every step",
    keys: &[key("<Esc>", "Leave", App::close::<Whole>)],
    commands: &[],
};

enum Whole {
    Matrix,
    Totals,
}

pub(super) fn open_matrix(app: &mut App) {
    if app.cursor.quantity.is_share() {
        app.cursor.quantity = Quantity::Alpha;
    }
    // A base case has no matrix, so begin beside it.
    match app.cursor.quantity {
        Quantity::Beta => app.go_to(app.cursor.step.min(app.sequence().len().saturating_sub(2))),
        _ => app.go_to(app.cursor.step.max(1)),
    }
    desk::open_on_data(app, Whole::Matrix);
}

pub(super) fn open_totals(app: &mut App) {
    app.cursor.quantity = Quantity::Alpha;
    desk::open_on_data(app, Whole::Totals);
}

impl Lesson for Whole {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, app: &App, canvas: &mut Canvas) {
        if matches!(self, Self::Totals) {
            let desk = Desk::draw(app, canvas, "The same total at every step", "Why");
            desk.remark(canvas, &[
                "α covers the data up to a step and β the rest, so α·β sums all paths through one cell.",
                "Every path passes through one cell of each step.",
                "A state's share of the total is its γ.",
            ]);
            return draw_totals(app, desk.main, canvas);
        }
        let desk = Desk::draw(app, canvas, "Matrix form", "How to read it");
        desk.remark(canvas, &[
            "Multiply the vector at the left into each column, and add up (for δ, take the largest).",
            "∘ multiplies entry by entry.",
        ]);
        if draw_matrix(app, desk.main, canvas).is_none() {
            let reason = match app.model().transitions.durations() {
                Some(_) => "With durations the vector runs over stays, and Why shows their sum.",
                None if app.cursor.quantity.is_share() => {
                    "Only α, β and δ are recursions: press 1 or 3."
                }
                None => {
                    "This is the base case, with no matrix: α₁ = π ∘ b(o₁), δ₁ is the same, and the last β is 1 or `end`."
                }
            };
            canvas.prose(desk.main, 0, reason, canvas.theme.dim());
        }
    }
}
