//! A pane of the main screen, as a document.

use std::ops::Range;

use crate::explain::{Cell, Explainer, Explanation, Quantity};
use crate::files::output::{Document, Format, Grid, Value};
use crate::tui::context::Scene;
use crate::tui::panes::why;
use crate::tui::state::inference::step_cost;
use crate::tui::state::{Mark, Pane, Refusal};
use crate::worksheet::tables::{
    backpointer_grid, model_grids, observation_grid, terms_grid, trellis_grid,
};

/// A sequence is written whole if it has at most `WHOLE_STEPS` steps, and its trellis takes at most
/// `WHOLE_COST` multiplications. Otherwise only the steps around the cursor are written.
const WHOLE_STEPS: usize = 1000;
const WHOLE_COST: usize = 20_000_000;
const MAX_CELLS: usize = 1 << 21;

const NOT_READY: &str = "The numbers are still being worked out";

/// A document to write, and its description for the message that follows.
pub(super) struct Export {
    pub document: Document,
    pub subject: String,
}

impl Export {
    pub fn of(subject: impl Into<String>, grids: impl IntoIterator<Item = Grid>) -> Self {
        let mut document = Document::default();
        grids.into_iter().for_each(|grid| document.grid(grid));
        Self { document, subject: subject.into() }
    }
}

/// The contents of the pane that has the focus.
pub(super) fn on_screen(scene: &Scene, format: Format) -> Result<Export, Refusal> {
    match scene.ui.focus {
        Pane::Model if !scene.ui.is_why_zoomed => {
            Ok(Export::of("the model", model_grids(scene.model())))
        }
        Pane::Model => working(why::entry::explanation(scene, scene.cursor.entry)),
        Pane::Why => working(why::explanation(scene)),
        Pane::Training => history(scene),
        Pane::Observations => {
            let (steps, phrase) = steps(scene)?;
            Ok(Export::of(
                format!("the observations{phrase}"),
                [observation_grid(scene.model(), scene.sequence(), steps)],
            ))
        }
        Pane::Trellis | Pane::Overview => trellis(scene, format),
    }
}

/// The steps to write, and a phrase such as " for steps 3 to 9", which is empty if they are all.
fn steps(scene: &Scene) -> Result<(Range<usize>, String), Refusal> {
    let len = scene.sequence().len();
    if len == 0 {
        return Err("There are no observations: press i to type some".into());
    } else if len <= WHOLE_STEPS && len * step_cost(scene.model()) <= WHOLE_COST {
        return Ok((0..len, String::new()));
    }
    // The window has an extra step at each end, as an input to the formulas. Its own values are
    // incomplete, so it is left out.
    let window = scene.trellis().ok_or(NOT_READY)?.steps();
    let steps =
        window.start + usize::from(window.start > 0)..window.end - usize::from(window.end < len);
    let phrase = format!(" for steps {} to {}", steps.start + 1, steps.end);
    Ok((steps, phrase))
}

fn trellis(scene: &Scene, format: Format) -> Result<Export, Refusal> {
    let ((steps, phrase), quantity) = (steps(scene)?, scene.cursor.quantity);
    let (sequence, states) = (scene.sequence(), scene.model().states.len());
    let checkpoints = scene.checkpoints().ok_or(NOT_READY)?;
    if quantity.is_share() {
        checkpoints.score().possible(scene.cursor.sequence)?;
    }
    let targets = if quantity == Quantity::Xi { states } else { 1 };
    if steps.len() * states * targets > MAX_CELLS {
        return Err("That table is too large to export here: `hmm-tui trellis` writes it".into());
    } else if quantity == Quantity::Xi && sequence.len() == 1 {
        return Err("One step has no ξ".into());
    }
    let trellis = checkpoints.trellis(scene.engine(), sequence, steps.clone())?;
    let explainer = Explainer { trellis: &trellis, sequence, numbers: scene.ui.numbers };
    // The cells that a walk-through has not reached are left blank.
    let as_shown = |quantity, mut grid: Grid| {
        for (row, (_, values)) in grid.rows.iter_mut().enumerate() {
            for (step, value) in steps.clone().zip(values) {
                let cell = Cell { quantity, step, state: row / targets, to: row % targets };
                if scene.layers.iter().any(|layer| layer.mark_of(scene, cell) == Some(Mark::Hidden))
                {
                    *value = Value::Blank;
                }
            }
        }
        grid
    };
    let grid = |quantity| as_shown(quantity, trellis_grid(&explainer, quantity, steps.clone()));
    let (names, grids) = match quantity {
        Quantity::Alpha | Quantity::Beta => {
            ("α and β", vec![Grid::stacked([Quantity::Alpha, Quantity::Beta].map(grid))])
        }
        // ψ holds names, so it is left out of a CSV file, whose columns are numeric.
        Quantity::Delta if format.is_for_people() => (
            "δ and ψ",
            vec![grid(quantity), as_shown(quantity, backpointer_grid(&explainer, steps.clone()))],
        ),
        _ => (quantity.letter(), vec![grid(quantity)]),
    };
    let mut export = Export::of(format!("{names}{phrase}"), grids);
    let path = checkpoints
        .path()
        .filter(|_| quantity == Quantity::Delta && scene.layers.lesson().is_none());
    if let Some(path) = path {
        let names =
            steps.filter_map(|step| Some(scene.model().states[path.states.get(step)?].as_str()));
        export
            .document
            .paragraph(format!("The best path{phrase}: {}", Vec::from_iter(names).join(", ")));
    }
    Ok(export)
}

fn working(why: Option<Explanation>) -> Result<Export, Refusal> {
    let why = why.ok_or("Why has no arithmetic to write just now")?;
    let mut document = Document::default();
    document.paragraph(why.formula());
    document.grid(terms_grid(&why));
    document.paragraph(format!("{} = {}", why.written(&why.subject), why.conclusion(6)));
    [&why.meaning].into_iter().chain(&why.notes).for_each(|sentence| document.paragraph(sentence));
    Ok(Export { document, subject: format!("the working of {}", why.subject) })
}

fn history(scene: &Scene) -> Result<Export, Refusal> {
    let run = scene.run().ok_or("There has been no training yet: press t")?;
    let rows = run
        .updates
        .iter()
        .enumerate()
        .map(|(at, update)| (at.to_string(), vec![Value::Nats(update.log_likelihood)]));
    Ok(Export::of(
        "ln P after each update",
        [Grid { corner: "update".into(), titles: vec!["ln P".into()], rows: rows.collect() }],
    ))
}
