//! The few rows that an edit of one number can reach. Only they are copied and checked, so the edit
//! costs a row and not a whole vocabulary.

use std::ops::Range;

use crate::math::RowView;
use crate::model::{Entry, Model, ModelError, Part, Table};

/// A copy of everything that setting one entry, or its row, can change.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    stationary: bool,
    runs: Vec<Run>,
}

/// Adjacent rows of one table.
#[derive(Clone, Debug, PartialEq)]
struct Run {
    table: Table,
    states: Range<usize>,
    numbers: Vec<f64>,
}

impl Excerpt {
    /// How many numbers it holds.
    pub fn size(&self) -> usize {
        self.runs.iter().map(|run| run.numbers.len()).sum()
    }

    /// Whether `other` is a copy of the same places.
    pub fn matches(&self, other: &Self) -> bool {
        let places = |run: &Run| (run.table, run.states.clone());
        self.runs.iter().map(places).eq(other.runs.iter().map(places))
    }
}

impl Model {
    /// The rows, with their tables, that setting `entry` or its row can change.
    pub(super) fn reach(&self, entry: Entry) -> Vec<(Table, Range<usize>)> {
        let mut tables = match entry.table {
            Table::Transitions | Table::End => vec![Table::Start, Table::Transitions, Table::End],
            Table::TransitionRates => vec![Table::Start, entry.table],
            table => vec![table],
        };
        tables.extend(self.effects.on(entry.table).filter(|it| it.shared).map(|it| it.table()));
        let places = |table: Table| {
            let is_tied = self.parameter(table).is_some_and(|it| it.sharing.period().is_some());
            let is_whole = self.width(table) == 1 || is_tied;
            (table, if is_whole { 0..self.states.len() } else { entry.state..entry.state + 1 })
        };
        tables.into_iter().map(places).collect()
    }

    /// Copies what an edit of `entry` would need, to be taken back.
    pub fn excerpt(&self, entry: Entry) -> Excerpt {
        let run = |(table, states): (Table, Range<usize>)| {
            let rows = self.views(table).take(states.end).skip(states.start);
            Run { table, numbers: rows.map(RowView::to_vec).collect::<Vec<_>>().concat(), states }
        };
        let runs = self.reach(entry).into_iter().map(run).collect();
        Excerpt { stationary: self.stationary, runs }
    }

    /// Swaps numbers with `excerpt`, which must come from a model of this shape.
    pub fn exchange(&mut self, excerpt: &mut Excerpt) {
        std::mem::swap(&mut self.stationary, &mut excerpt.stationary);
        for Run { table, states, numbers } in &mut excerpt.runs {
            let width = self.width(*table).max(1);
            for (state, row) in states.clone().zip(numbers.chunks_exact_mut(width)) {
                self.row_mut(*table, state).swap_with_slice(row);
            }
        }
    }

    /// Makes `change`, which stays within the reach of `entry`, and takes it back if it is unsound.
    pub(super) fn edit_near(
        &mut self,
        entry: Entry,
        change: impl FnOnce(&mut Self) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let (mut before, exits) =
            (self.excerpt(entry), self.transitions.matrix().row(entry.state).to_vec());
        self.stationary &= entry.table != Table::Start;
        let outcome = self.keeping_shared_effects(change).and_then(|()| {
            self.check_values_in(self.reach(entry))?;

            if self.stationary && self.transitions.matrix().row(entry.state) != exits {
                self.start = self.stationary_start()?;
            }
            self.check_sums_of(|part| !matches!(part, Part::Row(_, row) if row != entry.state))
        });
        outcome.inspect_err(|_| self.exchange(&mut before))
    }
}
