//! A model's numbers by their addresses, whichever part of it holds them.

use super::{
    Constraint, Definition, Dimension, Entry, Model, Parameter, Parameterised, Role, Section,
    Sharing, Storage, Table,
};
use crate::math::RowView;

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// π: one column.
    pub const Start: Self = Self::new(Section::Chain, START.key);
    /// The chance of stopping: one column.
    pub const End: Self = Self::new(Section::Chain, END.key);
}

const START: Definition =
    Definition::new("start", "π", Constraint::Simplex, "The chance of starting in {state}.")
        .labelled("π");
const STATIONARY_START: Definition = Definition {
    meaning: "The chance of starting in {state}, tied to its long-run share under A.",
    ..START
};
const END: Definition = Definition::new(
    "end",
    "",
    Constraint::Simplex,
    "The chance that the sequence stops after a step in {state}.",
);

impl Model {
    /// The tables that this model has, in the order of the file. Each is followed by its effects.
    pub fn tables(&self) -> Vec<Table> {
        let mut bases = Vec::with_capacity(8);
        bases.extend([Table::Start, self.transitions.table()]);
        bases.extend(self.end.as_ref().map(|_| Table::End));
        bases.extend(self.emissions.tables());
        bases.extend(self.transitions.durations().into_iter().flat_map(Parameterised::tables));
        if self.effects.terms.is_empty() {
            return bases;
        }
        let effects = |base| self.effects.on(base).map(|effect| effect.table());
        bases.into_iter().flat_map(|base| [base].into_iter().chain(effects(base))).collect()
    }

    /// The description of a table, if this model has it.
    pub fn parameter(&self, table: Table) -> Option<Parameter> {
        if table.term().is_some() {
            return self.effect_parameter(table);
        }
        match table.section() {
            Section::Chain => self.chain_parameter(table),
            Section::Emissions => self.emissions.parameter(table),
            Section::Durations => self.transitions.parameter(table),
        }
    }

    /// The table of the probabilities of a column's symbols, if it has symbols.
    pub fn symbol_table(&self, column: usize) -> Option<Table> {
        let is_own = |table: &Table| table.column().unwrap_or(0) == column;
        let has_symbols = |table: &Table| {
            let shape = self.emissions.parameter(*table).map(|parameter| parameter.shape);
            matches!(shape.as_deref(), Some([Dimension::Symbols | Dimension::Levels(_)]))
        };
        self.emissions.tables().into_iter().filter(is_own).find(has_symbols)
    }

    /// The table B, if an observation is one symbol.
    pub fn emission_matrix(&self) -> Option<Table> {
        self.symbols().and_then(|_| self.symbol_table(0))
    }

    /// The side of its covariance matrices, if it has any.
    pub fn covariance_side(&self) -> Option<usize> {
        self.described().find_map(|(_, parameter)| parameter.covariance_side())
    }

    /// The tables that training estimates.
    pub fn estimated_tables(&self) -> Vec<Table> {
        let estimated = self.described().filter(|(_, it)| it.definition.role != Role::Given);
        estimated.map(|(table, _)| table).collect()
    }

    /// Every table with its description, in the order of the file.
    pub fn described(&self) -> impl Iterator<Item = (Table, Parameter)> {
        self.tables().into_iter().filter_map(|table| Some((table, self.parameter(table)?)))
    }

    fn chain_parameter(&self, table: Table) -> Option<Parameter> {
        match table {
            Table::Start if self.stationary => Some(Parameter::new(STATIONARY_START, [])),
            Table::Start => Some(Parameter::new(START, []).with_effects()),
            Table::End => self.end.as_ref().map(|_| Parameter::new(END, [])),
            _ => self.transitions.parameter(table).map(|parameter| Parameter {
                takes_effects: parameter.takes_effects && self.end.is_none(),
                ..parameter
            }),
        }
    }

    pub(super) fn storage(&self, table: Table) -> Option<&dyn Storage> {
        match (table, table.section()) {
            _ if table.term().is_some() => Some(&self.effects.get(table)?.slopes),
            (Table::Start, _) => Some(&self.start),
            (Table::End, _) => Some(self.end.as_ref()?),
            (_, Section::Emissions) => self.emissions.storage(table),
            (_, Section::Chain | Section::Durations) => self.transitions.storage(table),
        }
    }

    pub(super) fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        match (table, table.section()) {
            _ if table.term().is_some() => Some(&mut self.effects.get_mut(table)?.slopes),
            (Table::Start, _) => Some(&mut self.start),
            (Table::End, _) => Some(self.end.as_mut()?),
            (_, Section::Emissions) => self.emissions.storage_mut(table),
            (_, Section::Chain | Section::Durations) => self.transitions.storage_mut(table),
        }
    }

    /// The number of values along one dimension of a table.
    pub fn extent(&self, dimension: &Dimension) -> usize {
        match dimension {
            Dimension::States => self.states.len(),
            Dimension::Symbols => self.symbols().map_or(0, |symbols| symbols.len()),
            Dimension::Levels(names) => names.len(),
            Dimension::Components(len) | Dimension::Columns(len) | Dimension::Durations(len) => {
                *len
            }
        }
    }

    /// A table's numbers, row after row, if this model has that table. A large sparse table is
    /// expanded: see [`crate::Matrix::flat`].
    pub fn numbers(&self, table: Table) -> Option<&[f64]> {
        self.storage(table).map(Storage::numbers)
    }

    /// A table's numbers, to change. A sparse table becomes dense. Nothing is checked or
    /// rebalanced.
    pub fn numbers_mut(&mut self, table: Table) -> Option<&mut [f64]> {
        self.storage_mut(table).map(Storage::numbers_mut)
    }

    /// The number of columns in a table, or 0 if this model lacks it.
    pub fn width(&self, table: Table) -> usize {
        self.storage(table).map_or(0, |storage| storage.count() / self.states.len())
    }

    /// One state's row of a table, which is empty if this model lacks the table. A sparse row is
    /// expanded.
    pub fn row(&self, table: Table, state: usize) -> &[f64] {
        match self.storage(table).and_then(Storage::matrix) {
            Some(matrix) => matrix.row(state),
            None => self.view(table, state).stored,
        }
    }

    /// One state's row of a table as it is stored, which for a sparse one is without its zeros.
    pub(crate) fn view(&self, table: Table, state: usize) -> RowView<'_> {
        self.storage(table).map(|storage| self.view_in(storage, state)).unwrap_or_default()
    }

    /// [`Model::view`] of each state, or nothing if this model lacks the table.
    pub(crate) fn views(&self, table: Table) -> impl Iterator<Item = RowView<'_>> + Clone {
        let storage = self.storage(table);
        (0..self.states.len()).map_while(move |state| Some(self.view_in(storage?, state)))
    }

    fn view_in<'a>(&self, storage: &'a dyn Storage, state: usize) -> RowView<'a> {
        storage.matrix().map(|matrix| matrix.view(state)).unwrap_or_else(|| {
            let numbers = storage.numbers();
            let width = numbers.len() / self.states.len();
            numbers[state * width..][..width].into()
        })
    }

    /// One state's row of a table, to change. Nothing is checked or rebalanced.
    pub fn row_mut(&mut self, table: Table, state: usize) -> &mut [f64] {
        let states = self.states.len();
        self.storage_mut(table).map(|it| it.row_mut(state, states)).unwrap_or_default()
    }

    /// Puts `numbers` in place of a state's row. Nothing is checked or rebalanced.
    pub(crate) fn replace_row(&mut self, table: Table, state: usize, numbers: &[f64]) {
        match self.storage_mut(table).and_then(Storage::matrix_mut) {
            Some(matrix) => matrix.set_row(state, numbers),
            None => self.row_mut(table, state).copy_from_slice(numbers),
        }
    }

    /// Gives large tables of probabilities separate rows, which copies of the model then share.
    pub(crate) fn separate_rows(&mut self) {
        for table in [Table::Transitions].into_iter().chain(self.emission_matrix()) {
            if let Some(matrix) = self.storage_mut(table).and_then(Storage::matrix_mut) {
                matrix.separate_if_large();
            }
        }
    }

    /// The address of every number in a table.
    pub fn entries(&self, table: Table) -> impl Iterator<Item = Entry> + use<> {
        let width = self.width(table);
        (0..self.states.len()).flat_map(move |state| (0..width).map(move |at| table.at(state, at)))
    }

    /// The number at `entry`. Panics if this model has no such entry.
    pub fn get(&self, entry: Entry) -> f64 {
        *self.view(entry.table, entry.state).get(entry.column)
    }

    /// Whether a table holds probabilities that sum to 1, or the weights that stand for them.
    pub fn is_simplex(&self, table: Table) -> bool {
        self.parameter(table).is_some_and(|parameter| parameter.is_simplex())
    }

    /// The entries that sum to 1 together with `entry`, itself included, if it is in a
    /// distribution. A diagonal that is fixed at zero is in none.
    pub fn distribution(&self, entry: Entry) -> Option<Vec<Entry>> {
        let table = if entry.table == Table::End { Table::Transitions } else { entry.table };
        let parameter = self.parameter(table).filter(Parameter::is_simplex)?;
        if parameter.shape.is_empty() {
            return Some((0..self.states.len()).map(|state| table.at(state, 0)).collect());
        }
        let is_fixed = |it: &Entry| parameter.zero_diagonal.is_some() && it.column == it.state;
        let row = |table: Table| (0..self.width(table)).map(move |at| table.at(entry.state, at));
        let end = row(Table::End).filter(|_| table == Table::Transitions);
        (!is_fixed(&entry)).then(|| row(table).filter(|it| !is_fixed(it)).chain(end).collect())
    }

    /// The entries that are bound to equal `entry`, itself included: its mirror image in a
    /// covariance matrix, and its copies in the states that share it.
    pub fn copies(&self, entry: Entry) -> Vec<Entry> {
        let Some(parameter) = self.parameter(entry.table) else { return Vec::new() };
        let width = self.width(entry.table);
        let (place, all) = (entry.state * width + entry.column, self.states.len() * width);
        let period = parameter.sharing.period().unwrap_or(all);
        let mirror = parameter.covariance_side().map(|side| {
            let within = place % (side * side);
            place - within + within % side * side + within / side
        });
        let places = [place].into_iter().chain(mirror.filter(|&mirror| mirror != place));
        let copies = places.flat_map(|place| (place % period..all).step_by(period));
        let copies = copies.map(|place| entry.table.at(place / width, place % width));
        copies.filter(|&copy| self.is_idle_effect(copy) == self.is_idle_effect(entry)).collect()
    }

    /// The one number of a table that all states share, if it is such a table.
    pub fn shared_number(&self, table: Table) -> Option<f64> {
        self.parameter(table).filter(|parameter| parameter.sharing == Sharing::Scalar)?;
        let entry = self.entries(table).find(|&entry| !self.is_idle_effect(entry));
        Some(entry.map_or(0.0, |entry| self.get(entry)))
    }

    /// Gives a table one number throughout, except for the effects that are held at 0.
    pub(crate) fn set_shared_number(&mut self, table: Table, number: f64) {
        for entry in self.entries(table) {
            let value = if self.is_idle_effect(entry) { 0.0 } else { number };
            self.row_mut(table, entry.state)[entry.column] = value;
        }
    }

    /// Free parameters as the textbooks count them: each row's entries less one, zeros included.
    pub fn parameters(&self) -> usize {
        self.described().map(|(table, parameter)| self.free_in(table, &parameter)).sum()
    }

    /// The free parameters of the emissions alone.
    pub fn emission_parameters(&self) -> usize {
        let own = self.described().filter(|(table, _)| table.section() == Section::Emissions);
        own.map(|(table, parameter)| self.free_in(table, &parameter)).sum()
    }

    /// Whether `table` is neither given nor derived from another.
    pub(super) fn is_estimated(&self, table: Table, parameter: &Parameter) -> bool {
        parameter.definition.role != Role::Given && !(table == Table::Start && self.stationary)
    }

    fn free_in(&self, table: Table, parameter: &Parameter) -> usize {
        let states = self.states.len();
        let all = parameter.sharing.period().unwrap_or(states * self.width(table));
        if !self.is_estimated(table, parameter) {
            return 0;
        } else if parameter.sharing == Sharing::Scalar {
            return 1;
        } else if let Some(side) = parameter.covariance_side() {
            return all / side * (side + 1) / 2;
        }
        let sums = match table {
            Table::End => 0,
            _ if !self.is_simplex(table.base()) => 0,
            _ if parameter.shape.is_empty() => 1,
            _ => states,
        };
        all.saturating_sub(sums + parameter.zero_diagonal.map_or(0, |_| states))
    }
}
