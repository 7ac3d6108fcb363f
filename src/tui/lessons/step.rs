//! The two views of a whole step as lessons, for screens where Why has no room for them.

use super::workspace::{self, Lesson, Workspace};
use crate::explain::Quantity;
use crate::tui::context::{Context, Scene, key};
use crate::tui::draw::Canvas;
use crate::tui::keymap::Keymap;
use crate::tui::panes::why::step::{draw_matrix, draw_totals};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the matrix form, and P(O) at every step",
    keys: &[&key("<Esc>", "Leave", |cx| cx.close::<StepView>())],
    commands: &[],
};

enum StepView {
    Matrix,
    Totals,
}

pub(super) fn open_matrix(cx: &mut Context) {
    if cx.cursor.quantity.is_share() {
        cx.cursor.quantity = Quantity::Alpha;
    }
    // A base case has no matrix, so begin beside it.
    match cx.cursor.quantity {
        Quantity::Beta => {
            cx.session.go_to(cx.cursor.step.min(cx.sequence().len().saturating_sub(2)))
        }
        _ => cx.session.go_to(cx.cursor.step.max(1)),
    }
    workspace::open_on_data(cx, StepView::Matrix);
}

pub(super) fn open_totals(cx: &mut Context) {
    cx.cursor.quantity = Quantity::Alpha;
    workspace::open_on_data(cx, StepView::Totals);
}

impl Lesson for StepView {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        if matches!(self, Self::Totals) {
            let workspace = Workspace::draw(scene, canvas, "The same total at every step", "Why");
            workspace.draw_remarks(canvas, &[
                "α covers the data up to a step and β the rest, so α·β sums all paths through one cell.",
                "Every path passes through one cell of each step.",
                "A state's share of the total is its γ.",
            ]);
            return draw_totals(scene, workspace.main, canvas);
        }
        let workspace = Workspace::draw(scene, canvas, "Matrix form", "How to read it");
        workspace.draw_remarks(canvas, &[
            "Multiply the vector at the left into each column, and add up (for δ, take the largest).",
            "∘ multiplies entry by entry.",
        ]);
        if draw_matrix(scene, workspace.main, canvas).is_none() {
            let reason = match scene.model().transitions.durations() {
                Some(_) => "With durations the vector runs over stays, and Why shows their sum.",
                None if scene.cursor.quantity.is_share() => {
                    "Only α, β and δ are recursions: press 1 or 3."
                }
                None => {
                    "This is the base case, with no matrix: α₁ = π ∘ b(o₁), δ₁ is the same, and the last β is 1 or `end`."
                }
            };
            canvas.prose(workspace.main, 0, reason, canvas.theme.dim());
        }
    }
}
