//! A problem sheet for one model and one short sequence, and its worked solution.

mod inputs;
pub mod tables;

use std::slice;

use tables::{backpointer_grid, observation_grid, parameter_grid, trellis_grid};

use crate::engine::{Checkpoints, Engine, EngineError, Trainer, Training, Watch};
use crate::explain::Quantity::{Alpha, Beta, Delta, Gamma, Xi};
use crate::explain::{
    Cell, Expectation, Explainer, Explanation, Numbers, Quantity, observation, subscript, varies,
};
use crate::files::output::{Block, Document, Grid, Value};
use crate::math::{Wide, significant};
use crate::model::{Codes, Frozen, Model, Sequence, Table, counted};

/// The most states and steps that a worksheet has.
pub const MOST_STATES: usize = 12;
pub const MOST_STEPS: usize = 200;
/// The most entries that the model may have.
const MAX_ENTRIES: usize = 5000;
/// By default, a sequence longer than `WHOLE_STEPS` is cut to its first `EXCERPT_STEPS`.
const WHOLE_STEPS: usize = 50;
const EXCERPT_STEPS: usize = 8;
const DIGITS: usize = 6;

/// Why there is no worksheet.
#[derive(Debug, thiserror::Error)]
pub enum WorksheetError {
    #[error("a worksheet needs observations, and there are none")]
    NoData,
    #[error(
        "a worksheet has at most {MOST_STATES} states and {MAX_ENTRIES} parameters, \
         and this model is larger"
    )]
    TooLarge,
    #[error(transparent)]
    Engine(#[from] EngineError),
}

/// The options of a worksheet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// Whether each question is worked out, or left for the student.
    pub solutions: bool,
    /// The steps to use, from the start of the sequence.
    pub steps: Option<usize>,
}

impl Request {
    /// How many steps are used of a sequence of length `len`.
    pub fn steps_of(self, len: usize) -> usize {
        self.steps
            .unwrap_or(if len > WHOLE_STEPS { EXCERPT_STEPS } else { len })
            .min(len)
            .min(MOST_STEPS)
    }
}

/// The questions on α, β, Viterbi and one Baum-Welch update.
pub fn worksheet(
    engine: &Engine,
    whole: &Sequence,
    frozen: &Frozen,
    request: Request,
) -> Result<Document, WorksheetError> {
    let model = engine.model();
    let entries: usize =
        model.tables().into_iter().map(|table| model.width(table) * model.states.len()).sum();
    if model.states.len() > MOST_STATES || entries > MAX_ENTRIES {
        return Err(WorksheetError::TooLarge);
    } else if whole.is_empty() {
        return Err(WorksheetError::NoData);
    }
    let mut sequence = whole.slice(0..request.steps_of(whole.len()));
    // Known states would change the update, and the sheet does not give them.
    sequence.labels = None;
    let checkpoints = Checkpoints::new(engine, &sequence)?;
    checkpoints.score().possible(0)?;
    let trellis = checkpoints.trellis(engine, &sequence, 0..sequence.len())?;
    let explainer = Explainer { trellis: &trellis, sequence: &sequence, numbers: Numbers::Plain };

    let mut sheet = SheetWriter {
        model,
        frozen,
        explainer,
        solutions: request.solutions,
        document: Document::default(),
    };
    sheet.statement(whole.len());
    sheet.forward_and_backward();
    sheet.viterbi(checkpoints.path().map(|path| &path.states));
    if model.normalized {
        sheet.posteriors();
        sheet.update(engine)?;
    }
    Ok(sheet.document)
}

/// One of the model's tables, under the letter that the formulas use for it.
fn lettered_grid(model: &Model, sequence: &Sequence, table: Table) -> Grid {
    let grid = parameter_grid(model, table, |entry| Value::Number(model.get(entry)));
    let corner = match table {
        Table::Start => "start π(i)".into(),
        Table::Transitions => "a(row → column)".into(),
        _ if model.emission_matrix() == Some(table) => "b(state, symbol)".into(),
        _ => grid.corner,
    };
    let base = if varies(model, sequence, table) { "base " } else { "" };
    Grid { corner: format!("{base}{corner}"), ..grid }
}

struct SheetWriter<'a> {
    model: &'a Model,
    frozen: &'a Frozen,
    explainer: Explainer<'a>,
    solutions: bool,
    document: Document,
}

impl SheetWriter<'_> {
    fn len(&self) -> usize {
        self.explainer.sequence.len()
    }

    fn states(&self) -> std::ops::Range<usize> {
        0..self.model.states.len()
    }

    fn statement(&mut self, whole_len: usize) {
        let kind = if self.solutions { "Solutions" } else { "Worksheet" };
        let name = self.model.name.as_deref().unwrap_or("a hidden Markov model");
        self.document.0.push(Block::Title(format!("{kind}: {name}")));
        self.document.0.extend(
            self.model.description.iter().map(|text| {
                Block::Paragraph(text.split_whitespace().collect::<Vec<_>>().join(" "))
            }),
        );
        for table in self.model.tables() {
            self.document.grid(lettered_grid(self.model, self.explainer.sequence, table));
        }
        let observations: Vec<_> =
            (0..self.len()).map(|step| observation(self.explainer.sequence, step)).collect();
        let steps = match self.len() {
            len if len < whole_len => format!("the first {len} of {whole_len} steps"),
            len => counted(len, "step"),
        };
        let separator = if self.model.emissions.columns() > Some(1) { "; " } else { ", " };
        self.document
            .paragraph(format!("The observations O ({steps}): {}", observations.join(separator)));
        if (0..self.len()).any(|step| self.explainer.sequence.values.is_gap(step)) {
            self.document
                .paragraph("A ? is a missing observation, for which b is 1 in every state.");
        }
        // The list of observations abbreviates a row of many columns.
        let sequence = self.explainer.sequence;
        if sequence.values.width() > 1 {
            self.document.grid(observation_grid(self.model, sequence, 0..self.len()));
        }
        inputs::write(&mut self.document, self.model, sequence);
    }

    /// Adds a table of answers, which is blank unless solutions are wanted.
    fn answers(&mut self, grid: Grid) {
        if !grid.titles.is_empty() {
            self.document.grid(if self.solutions { grid } else { grid.unanswered() });
        }
    }

    /// Adds the termination of `quantity`, which is blank unless solutions are wanted.
    fn total(&mut self, quantity: Quantity) {
        let explanation = self.explainer.total(quantity);
        if self.solutions {
            self.document.lines([explanation.formula(), explanation.worked(DIGITS)]);
        } else {
            self.document.paragraph(format!("{} = ..............", explanation.subject));
        }
    }

    /// Adds the table of `quantity`. In solutions, each step's formula and arithmetic come before
    /// it.
    fn recursion(&mut self, quantity: Quantity) {
        let mut steps: Vec<usize> = (0..self.len() - usize::from(quantity == Xi)).collect();
        if quantity == Beta {
            steps.reverse();
        }
        for step in steps.into_iter().filter(|_| self.solutions) {
            let cells = Vec::from_iter(quantity.cells(self.model, step));
            let rule = self.explainer.cell(cells[0]).formula();
            self.document
                .paragraph(format!("Step {}: {rule}, and likewise for the others.", step + 1));
            let mut lines = Vec::new();
            if quantity == Alpha {
                lines.extend(self.states().flat_map(|it| self.explainer.emission_notes(step, it)));
                // The note on a missing covariate is the same for every state.
                lines.dedup();
                lines.extend(self.transition_derivations(step));
            }
            lines.extend(cells.into_iter().map(|cell| self.working(cell)));
            self.document.lines(lines);
        }
        self.answers(trellis_grid(&self.explainer, quantity, 0..self.len()));
    }

    /// The derivations of the start, or of the transitions into `step`, if they depend on the step.
    fn transition_derivations(&self, step: usize) -> Vec<String> {
        let table = if step == 0 { Table::Start } else { self.model.transitions.table() };
        self.model.entries(table).flat_map(|entry| self.explainer.derivation(entry, step)).collect()
    }

    fn working(&self, cell: Cell) -> String {
        let explanation = self.explainer.cell(cell);
        let line = match cell.quantity {
            // The denominator is P(O) at every step, and has been worked out already.
            Gamma => format!("{} = {}", explanation.subject, explanation.conclusion(DIGITS)),
            _ => explanation.worked(DIGITS),
        };
        match self.explainer.backpointer(cell) {
            Some(pointer) => format!("{line}, so {pointer}"),
            None => line,
        }
    }

    fn forward_and_backward(&mut self) {
        let total = self.explainer.likelihood_label();
        self.document.heading("1. The forward algorithm");
        self.document.paragraph(format!("Find αₜ(i) for every step and state, and then {total}."));
        self.recursion(Alpha);
        self.total(Alpha);
        self.document.heading("2. The backward algorithm");
        self.document.paragraph(format!(
            "Find βₜ(i) for every step and state, and check that it gives the same {total}."
        ));
        self.recursion(Beta);
        self.total(Beta);
    }

    fn viterbi(&mut self, path: Option<&Codes>) {
        self.document.heading("3. The Viterbi algorithm");
        self.document.paragraph(
            "Find δₜ(i) and the backpointers ψₜ(i), and then the best path and its probability.",
        );
        self.recursion(Delta);
        self.answers(backpointer_grid(&self.explainer, 1..self.len()));
        self.total(Delta);
        let Some(path) = path.filter(|_| self.solutions) else {
            return self.document.paragraph("The best path: ..............");
        };
        let names: Vec<&str> = (0..self.len())
            .map(|step| &self.model.states[path.get(step).unwrap_or(0)][..])
            .collect();
        let trace = |step: usize| {
            let (here, next) = (subscript(step + 1), subscript(step + 2));
            match names.get(step + 1) {
                None => format!("q{here} = {}, which has the largest term", names[step]),
                Some(to) if self.model.transitions.durations().is_none() => {
                    format!("q{here} = ψ{next}({to}) = {}", names[step])
                }
                Some(_) => format!("q{here} = {}", names[step]),
            }
        };
        let lines: Vec<_> = (0..self.len()).rev().map(trace).collect();
        self.document.paragraph("Trace back from the last step.");
        self.document.lines(lines);
        self.document.paragraph(format!("The best path: {}", names.join(", ")));
    }

    fn posteriors(&mut self) {
        self.document.heading("4. The posteriors");
        self.document.paragraph(
            "From α and β, find γₜ(i) for every state and ξₜ(i → j) for every transition.",
        );
        self.recursion(Gamma);
        self.recursion(Xi);
    }

    fn update(&mut self, engine: &Engine) -> Result<(), EngineError> {
        let (model, data) = (self.model, slice::from_ref(self.explainer.sequence));
        let training = Training { frozen: self.frozen.clone(), ..Training::default() };
        let Ok(trainer) = Trainer::new(model.clone(), data, &training, &Watch::default()) else {
            return Ok(());
        };
        let (expectation, next) = (Expectation::new(engine, data)?, trainer.next_model());
        self.document.heading("5. One Baum-Welch update");
        self.document.paragraph("From γ and ξ, re-estimate the model's parameters.");
        if !self.frozen.0.is_empty() {
            let names = self.frozen.names(model).join(", ");
            self.document.paragraph(format!("These are frozen, and keep their values: {names}."));
        }
        for table in model.estimated_tables() {
            if self.solutions {
                self.re_estimates(&expectation, &next, table);
            }
            let grid = lettered_grid(&next, self.explainer.sequence, table);
            self.answers(Grid { corner: format!("new {}", grid.corner), ..grid });
        }
        if self.solutions {
            let after = Engine::new(next).score(data)?[0].log_likelihood;
            let [before, after] = [self.explainer.likelihood(0), Wide::from_ln(after)]
                .map(|it| significant(it, DIGITS));
            self.document.paragraph(format!("The update takes P(O) from {before} to {after}."));
        }
        Ok(())
    }

    fn re_estimates(&mut self, expectation: &Expectation, next: &Model, table: Table) {
        let (mut explained, mut others) = (Vec::new(), Vec::new());
        for entry in self.model.entries(table).filter(|&it| !self.frozen.contains(it)) {
            match expectation.entry(entry, self.frozen) {
                Some(explanation) => explained.push((entry, explanation)),
                None => others.push(entry),
            }
        }
        if let Some(&entry) = others.first() {
            self.document.paragraph(format!(
                "The new {} is not {}a ratio of expected counts. {}",
                self.model.key(table),
                if explained.is_empty() { "" } else { "everywhere " },
                expectation.without_ratio(entry, self.frozen)
            ));
        }
        let Some((_, first)) = explained.first() else { return };
        self.document.paragraph(format!("New {}, and likewise for the others.", first.formula()));
        let line = |(entry, explanation): &(_, Explanation)| {
            let (ratio, used) = (explanation.value.to_f64(), next.get(*entry));
            match (ratio - used.abs()).abs() <= 1e-9 * ratio {
                true => format!("new {}", explanation.worked(DIGITS)),
                false => format!(
                    "new {}, which the model's constraints make {}",
                    explanation.worked(DIGITS),
                    significant(used, DIGITS)
                ),
            }
        };
        self.document.lines(explained.iter().map(line));
    }
}
