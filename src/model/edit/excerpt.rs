//! The few rows that an edit of one number can affect. Only they are copied and checked, so the
//! edit costs one row and not a whole table.

use std::ops::Range;

use crate::math::RowView;
use crate::model::{Entry, Model, ModelError, Part, Table};

/// A copy of everything that setting one entry, or its row, can change.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    stationary: bool,
    tables: Vec<Rows>,
}

/// Adjacent rows of one table.
#[derive(Clone, Debug, PartialEq)]
struct Rows {
    table: Table,
    states: Range<usize>,
    numbers: Vec<f64>,
}

impl Excerpt {
    /// How many numbers it holds.
    pub fn size(&self) -> usize {
        self.tables.iter().map(|rows| rows.numbers.len()).sum()
    }

    /// Whether `other` is a copy of the same places.
    pub fn matches(&self, other: &Self) -> bool {
        let places = |rows: &Rows| (rows.table, rows.states.clone());
        self.tables.iter().map(places).eq(other.tables.iter().map(places))
    }
}

impl Model {
    /// The rows, with their tables, that setting `entry` or its row can change.
    pub(super) fn affected_rows(&self, entry: Entry) -> Vec<(Table, Range<usize>)> {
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

    /// Copies what is needed to undo an edit of `entry`.
    pub fn excerpt(&self, entry: Entry) -> Excerpt {
        let rows = |(table, states): (Table, Range<usize>)| {
            let views = self.views(table).take(states.end).skip(states.start);
            Rows { table, numbers: views.map(RowView::to_vec).collect::<Vec<_>>().concat(), states }
        };
        let tables = self.affected_rows(entry).into_iter().map(rows).collect();
        Excerpt { stationary: self.stationary, tables }
    }

    /// Swaps numbers with `excerpt`, which must come from a model of this shape.
    pub fn exchange(&mut self, excerpt: &mut Excerpt) {
        std::mem::swap(&mut self.stationary, &mut excerpt.stationary);
        for Rows { table, states, numbers } in &mut excerpt.tables {
            let width = self.width(*table).max(1);
            for (state, row) in states.clone().zip(numbers.chunks_exact_mut(width)) {
                self.row_mut(*table, state).swap_with_slice(row);
            }
        }
    }

    /// Makes `change`, which may touch only the rows affected by `entry`. It is undone if it leaves
    /// the model invalid.
    pub(super) fn edit_rows(
        &mut self,
        entry: Entry,
        change: impl FnOnce(&mut Self) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let (mut before, old_transitions) =
            (self.excerpt(entry), self.transitions.matrix().row(entry.state).to_vec());
        self.stationary &= entry.table != Table::Start;
        let outcome = self.change_keeping_shared_effects(change).and_then(|()| {
            self.check_values_in(self.affected_rows(entry))?;

            if self.stationary && self.transitions.matrix().row(entry.state) != old_transitions {
                self.start = self.stationary_start()?;
            }
            self.check_sums(|part| !matches!(part, Part::Row(_, row) if row != entry.state))
        });
        outcome.inspect_err(|_| self.exchange(&mut before))
    }
}
