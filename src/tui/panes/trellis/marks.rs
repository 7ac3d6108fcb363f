//! Marks for ties, underflow, impossible data and decodings that differ, with their explanations.

use std::sync::Arc;

use ratatui::style::Style;
use ratatui::text::Span;

use crate::engine::{Engine, EngineError, Trellis};
use crate::explain::{Cell, Quantity};
use crate::math::Wide;
use crate::model::Sequence;
use crate::tui::context::Scene;
use crate::tui::labels::short_name;
use crate::tui::session::Session;
use crate::tui::state::Outcome;

/// The state that each way of decoding picks at one step.
pub(in crate::tui) struct Decodings {
    pub viterbi: usize,
    pub posterior: usize,
    pub filter: usize,
    /// The posterior's pick at the step before, if no path leads from there to this one.
    pub broken_from: Option<usize>,
}

impl Decodings {
    pub fn at(session: &Session, step: usize) -> Option<Self> {
        let viterbi = session
            .checkpoints()
            .filter(|_| !session.ui.hides_answers)?
            .path()?
            .states
            .get(step)?;
        let trellis = covering(session, step)?;
        let posterior = trellis.posterior_state(step);
        let before = (step > trellis.steps().start).then(|| trellis.posterior_state(step - 1));
        let broken_from =
            before.filter(|&before| trellis.xi(step - 1, before, posterior).is_zero());
        Some(Self { viterbi, posterior, filter: trellis.filter_state(step), broken_from })
    }

    pub fn mark(&self, session: &Session) -> Option<Span<'static>> {
        let differ = self.viterbi != self.posterior || self.viterbi != self.filter;
        let broken = self.broken_from.map(|_| Span::styled("✗", session.theme().warning()));
        broken.or(differ.then(|| Span::styled("≠", session.theme().dim())))
    }
}

fn covering(session: &Session, step: usize) -> Option<&Trellis> {
    session.trellis().filter(|trellis| trellis.steps().contains(&step))
}

/// Whether every α at `step` is too small for an `f64`, though not all are zero.
fn has_underflowed(trellis: &Trellis, step: usize) -> bool {
    let states = 0..trellis.engine().model().states.len();
    let largest = states.map(|state| trellis.alpha(step, state)).fold(Wide::ZERO, Wide::max);
    !largest.is_zero() && largest.to_f64() == 0.0
}

/// Whether `step` is the first at which α underflows an `f64`.
fn underflows_at(trellis: &Trellis, step: usize) -> bool {
    let was_lost =
        step > 0 && (step == trellis.steps().start || has_underflowed(trellis, step - 1));
    !was_lost && has_underflowed(trellis, step)
}

fn impossible_at(session: &Session) -> Option<usize> {
    session.checkpoints()?.score().impossible_at
}

/// The mark beside a step's number.
pub(super) fn of_step(session: &Session, step: usize) -> Option<Span<'static>> {
    match session.cursor.quantity {
        _ if impossible_at(session) == Some(step) => {
            Some(Span::styled("✗", session.theme().warning()))
        }
        Quantity::Alpha | Quantity::Beta => underflows_at(covering(session, step)?, step)
            .then(|| Span::styled("↓", session.theme().warning())),
        _ => Decodings::at(session, step)?.mark(session),
    }
}

/// Whether `cell` is a δ on the Viterbi path. A lesson may be building that path up, and then hides
/// it.
pub(super) fn is_on_best_path(scene: &Scene, cell: Cell) -> bool {
    let path = scene.checkpoints().and_then(|checkpoints| checkpoints.path());
    cell.quantity == Quantity::Delta
        && path.is_some_and(|path| path.states.get(cell.step) == Some(cell.state))
        && !is_path_withheld(scene)
}

pub(super) fn is_path_withheld(scene: &Scene) -> bool {
    scene.layers.iter().any(|layer| layer.highlights(scene).is_some())
}

/// The mark before a number: whether it is on the Viterbi path, or is reached by a tie.
pub(super) fn of_cell(scene: &Scene, cell: Cell) -> &'static str {
    if cell.quantity != Quantity::Delta {
        return " ";
    }
    let is_on_path = is_on_best_path(scene, cell);
    // Ties cost N for each cell, so with many states only the path is looked at.
    let trellis = covering(scene, cell.step).filter(|_| is_on_path || scene.is_step_cheap());
    let is_tied =
        trellis.is_some_and(|trellis| trellis.best_sources(cell.step, cell.state).len() > 1);
    match (is_tied, is_on_path) {
        (true, _) => "=",
        (false, true) => "●",
        (false, false) => " ",
    }
}

/// The explanation of a mark at the cursor's step, which replaces the view's usual caption.
pub(super) fn note(scene: &Scene) -> Option<(String, Style)> {
    let (step, theme) = (scene.cursor.step, scene.theme());
    if let Some(at) = impossible_at(scene) {
        let advice = if at == step { "see Why".into() } else { format!(":{} goes there", at + 1) };
        return Some((format!("✗ impossible at step {}; {advice}", at + 1), theme.warning()));
    }
    let Some(trellis) = scene.trellis() else {
        return Some(("… the full pass is still running".into(), theme.lit()));
    };
    if matches!(scene.cursor.quantity, Quantity::Alpha | Quantity::Beta) {
        let words = format!("↓ a plain 64-bit {} would be 0 here", scene.spelled("α"));
        return has_underflowed(trellis, step).then(|| (words, theme.dim()));
    }
    if of_cell(scene, scene.cell()) == "=" {
        return Some(("= a tie: the earliest state is taken".into(), theme.lit()));
    }
    if is_path_withheld(scene) {
        return None;
    }
    let (picks, name) =
        (Decodings::at(scene, step)?, |state: usize| short_name(&scene.model().states, state, 8));
    let (mark, gamma) = (picks.mark(scene)?, scene.spelled("γ"));
    let words = match picks.broken_from {
        Some(from) => {
            format!(
                "✗ {gamma} picks {} → {}, which cannot happen",
                name(from),
                name(picks.posterior)
            )
        }
        None => format!(
            "≠ Viterbi {} · {gamma} {} · filter {}",
            name(picks.viterbi),
            name(picks.posterior),
            name(picks.filter)
        ),
    };
    Some((words, mark.style))
}

/// Goes to the first step where α underflows an `f64`.
pub(in crate::tui) fn find_underflow(session: &mut Session) -> Outcome {
    let checkpoints = Arc::clone(session.checkpoints().ok_or("the full pass is still running")?);

    let (index, revision) = (session.cursor.sequence, session.revision());
    let work = move |engine: &Engine, data: &[Sequence]| -> Result<_, EngineError> {
        for mut steps in checkpoints.blocks() {
            let trellis = checkpoints.forward_backward(engine, &data[index], steps.clone())?;
            if let Some(step) = steps.find(|&step| has_underflowed(&trellis, step)) {
                return Ok(Some(step));
            }
        }
        Ok(None)
    };
    session.in_background("underflow", work, move |session, found| match found {
        _ if (index, revision) != (session.cursor.sequence, session.revision()) => {}
        Ok(Some(step)) => session.show(Cell { quantity: Quantity::Alpha, step, ..session.cell() }),
        Ok(None) => session.inform("A plain 64-bit α never underflows on this sequence"),
        Err(error) => session.warn(error),
    });
    Ok(())
}
