//! The order in which each algorithm does its work, and its pseudocode.

use std::ops::RangeInclusive;

use crate::explain::Quantity::{Alpha, Beta, Delta, Gamma, Xi};
use crate::explain::{Cell, Quantity, varies};
use crate::model::{Entry, Model, Section, Sequence, Table, choices};

choices! {
    /// The algorithm that is walked through.
    Algorithm {
        /// α.
        Forward = "forward",
        /// β.
        Backward = "backward",
        /// δ and the backtrace.
        Viterbi = "viterbi",
        /// One update.
        Update = "baum-welch",
    }
}

/// One operation of an algorithm, at which a walk-through stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stop {
    /// The empty trellis.
    Start,
    Cell(Cell),
    /// The sum or the largest of the last column.
    Total,
    /// The backtrace reaches this step.
    Trace(usize),
    /// The re-estimation of one of the model's numbers.
    Entry(Entry),
    /// The new numbers are ready to replace the old.
    Apply,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    One(Stop),
    Fill(Quantity),
    Trace,
    Table(Table),
}

/// Consecutive stops of one kind, in `columns` groups of `height`.
struct Stage {
    kind: Kind,
    columns: usize,
    height: usize,
}

/// The stops of an algorithm on one sequence, numbered from 0. They may be millions, so each is
/// computed from its number.
pub(super) struct Script {
    algorithm: Algorithm,
    stages: Vec<Stage>,
    states: usize,
    steps: usize,
}

impl Script {
    pub fn new(algorithm: Algorithm, model: &Model, steps: usize) -> Self {
        let states = model.states.len();
        let stage = |kind, columns, height| Stage { kind, columns, height };
        let one = |stop| stage(Kind::One(stop), 1, 1);
        let fill = |it| stage(Kind::Fill(it), steps, states);
        let mut stages = vec![one(Stop::Start)];
        match algorithm {
            _ if steps == 0 => {}
            Algorithm::Forward => stages.extend([fill(Alpha), one(Stop::Total)]),
            Algorithm::Backward => stages.extend([fill(Beta), one(Stop::Total)]),
            Algorithm::Viterbi => {
                stages.extend([fill(Delta), one(Stop::Total), stage(Kind::Trace, steps, 1)]);
            }
            Algorithm::Update => {
                stages.extend([fill(Gamma), stage(Kind::Fill(Xi), steps - 1, states * states)]);
                let tables = model.estimated_tables().into_iter();
                stages.extend(tables.map(|it| stage(Kind::Table(it), states, model.width(it))));
                stages.push(one(Stop::Apply));
            }
        }
        Self { algorithm, stages, states, steps }
    }

    pub fn last(&self) -> usize {
        self.stages.iter().map(Stage::len).sum::<usize>() - 1
    }

    /// The stage of stop number `at`, and its offset in that stage.
    fn locate(&self, mut at: usize) -> (&Stage, usize) {
        for stage in &self.stages {
            if at < stage.len() {
                return (stage, at);
            }
            at -= stage.len();
        }
        (&self.stages[0], 0)
    }

    pub fn stop(&self, at: usize) -> Stop {
        let (stage, offset) = self.locate(at);
        let (column, row) = (offset / stage.height, offset % stage.height);
        match stage.kind {
            Kind::One(stop) => stop,
            Kind::Fill(Xi) => {
                Stop::Cell(Cell { to: row % self.states, ..Xi.at(column, row / self.states) })
            }
            Kind::Fill(Beta) => Stop::Cell(Beta.at(self.steps - 1 - column, row)),
            Kind::Fill(quantity) => Stop::Cell(quantity.at(column, row)),
            Kind::Trace => Stop::Trace(self.steps - 1 - column),
            Kind::Table(table) => Stop::Entry(table.at(column, row)),
        }
    }

    /// The number of the stop that computes `cell`, if any does.
    pub fn place_of(&self, cell: Cell) -> Option<usize> {
        let at = self.stages.iter().position(|stage| stage.kind == Kind::Fill(cell.quantity))?;
        let column =
            if cell.quantity == Beta { self.steps.checked_sub(cell.step + 1)? } else { cell.step };
        let row = if cell.quantity == Xi { cell.state * self.states + cell.to } else { cell.state };
        let before: usize = self.stages[..at].iter().map(Stage::len).sum();
        Some(before + column * self.stages[at].height + row)
    }

    /// The stops of the column that holds `at`.
    pub fn column(&self, at: usize) -> RangeInclusive<usize> {
        let (stage, offset) = self.locate(at);
        let first = at - offset % stage.height;
        first..=first + stage.height - 1
    }

    /// The last stop of the stage that holds `at`.
    pub fn stage_end(&self, at: usize) -> usize {
        let (stage, offset) = self.locate(at);
        at - offset + stage.len() - 1
    }

    pub fn pseudocode(&self, model: &Model, sequence: &Sequence) -> Vec<&'static str> {
        let has_end = model.end.is_some();
        let is_solved = |table| {
            model.stationary || table == Table::TransitionRates || varies(model, sequence, table)
        };
        match self.algorithm {
            Algorithm::Forward => vec![
                "initialise",
                " α₁(j) = π(j) b(j,o₁)",
                "recurse, t = 2…T",
                " s = Σᵢ αₜ₋₁(i) a(i→j)",
                " αₜ(j) = s b(j,oₜ)",
                "terminate, t = T",
                if has_end { " P(O) = Σᵢ αₜ(i) end(i)" } else { " P(O) = Σᵢ αₜ(i)" },
            ],
            Algorithm::Backward => vec![
                "initialise, t = T",
                " βₜ(i) = 1, or end(i)",
                "recurse, t = T−1…1",
                " x(j) = b(j,oₜ₊₁)βₜ₊₁(j)",
                " βₜ(i) = Σⱼ a(i→j) x(j)",
                "terminate",
                " P(O) = Σᵢ π(i) b β₁(i)",
            ],
            Algorithm::Viterbi => vec![
                "initialise",
                " δ₁(j) = π(j) b(j,o₁)",
                "recurse, t = 2…T",
                " m = maxᵢ δₜ₋₁(i) a(i→j)",
                " δₜ(j) = m b; ψₜ(j) = i",
                "terminate, t = T",
                if has_end { " qₜ = best i of δₜ end" } else { " qₜ = best i of δₜ(i)" },
                "backtrace, t = T…2",
                " qₜ₋₁ = ψₜ(qₜ)",
            ],
            Algorithm::Update => vec![
                "expect, from α and β",
                " γₜ(i) = α β / P(O)",
                " ξₜ(i→j) = α a b β / P",
                "re-estimate",
                if is_solved(Table::Start) { " π: solved for" } else { " π(i) = γ₁(i)" },
                if is_solved(model.transitions.table()) {
                    " a: solved for, from ξₜ"
                } else {
                    " a(i→j) = Σ ξₜ / Σ γₜ"
                },
                " b: data weighted by γₜ",
                "replace, and repeat",
            ],
        }
    }

    /// The line of the pseudocode that finishes `stop`, or while `is_mid_sum` the one that forms
    /// its terms.
    pub fn line(&self, stop: Stop, is_mid_sum: bool) -> Option<usize> {
        Some(match stop {
            Stop::Start => return None,
            Stop::Cell(Cell { quantity: Gamma, .. }) => 1,
            Stop::Cell(Cell { quantity: Xi, .. }) => 2,
            Stop::Cell(Cell { quantity: Beta, step, .. }) if step + 1 == self.steps => 1,
            Stop::Cell(Cell { quantity: Alpha | Delta, step: 0, .. }) => 1,
            Stop::Cell(_) => 4 - usize::from(is_mid_sum),
            Stop::Trace(step) if step + 1 < self.steps => 8,
            Stop::Total | Stop::Trace(_) => 6,
            Stop::Entry(entry) if entry.table.base() == Table::Start => 4,
            Stop::Entry(entry) => 5 + usize::from(entry.table.section() == Section::Emissions),
            Stop::Apply => 7,
        })
    }
}

impl Stage {
    fn len(&self) -> usize {
        self.columns * self.height
    }
}

impl Algorithm {
    pub(super) fn title(self) -> &'static str {
        ["Forward", "Backward", "Viterbi", "Baum-Welch"][self as usize]
    }

    /// The quantity that the algorithm computes first.
    pub(super) fn quantity(self) -> Quantity {
        [Alpha, Beta, Delta, Gamma][self as usize]
    }

    /// The problem that the algorithm solves, and how, for the first screen.
    pub(super) fn purpose(self) -> &'static str {
        match self {
            Self::Forward => {
                "How likely is the data? Each α adds up every path into its cell, so a column needs \
                 only the one before it."
            }
            Self::Backward => {
                "How likely is the rest of the data, from each state? β runs from the last step to \
                 the first, and finds the same total as α."
            }
            Self::Viterbi => {
                "Which path is best? δ is α with the largest term in place of the sum, and ψ notes \
                 which term that was."
            }
            Self::Update => {
                "Which numbers fit the data better? Count how often the model expects each start, \
                 move and observation, and then divide."
            }
        }
    }
}
