//! The names, types and symbols of the columns that a model observes.

use std::sync::Arc;

use super::{Column, ColumnKind, Model, Sequence};

impl Model {
    /// The name and type of each column, if the emissions themselves name them.
    pub fn columns(&self) -> Option<Vec<Column>> {
        let columns = Some(self.emissions.column_models()).filter(|all| !all.is_empty())?;
        Some(columns.iter().map(|it| Column { name: it.name.clone(), kind: it.kind() }).collect())
    }

    /// The model's own columns, under the names by which terms refer to them.
    pub fn observed_columns(&self) -> Vec<Column> {
        let count = self.emissions.columns().unwrap_or(1);
        let column = |index: usize| Column {
            name: self
                .reading
                .columns
                .get(index)
                .cloned()
                .unwrap_or_else(|| Column::unnamed(index, count)),
            kind: self.emissions.column_kind(index),
        };
        self.columns().unwrap_or_else(|| (0..count).map(column).collect())
    }

    /// The type of each of its columns.
    pub fn column_kinds(&self) -> Arc<[ColumnKind]> {
        let count = self.emissions.columns().unwrap_or(1);
        (0..count).map(|column| self.emissions.column_kind(column)).collect()
    }

    /// A sequence of its observations, in which a symbol is given as its index and a gap as NaN.
    pub fn sequence_of(&self, numbers: Vec<f64>) -> Sequence {
        let code = |number: f64| (!number.is_nan()).then_some(number as usize);
        let sequence = match self.emissions.columns() {
            Some(columns) => Sequence::of_numbers(columns, numbers),
            None => Sequence::of_symbols(numbers.into_iter().map(code)),
        };
        sequence.with_kinds(self.column_kinds())
    }

    /// The titles under which its observations read back as they are: `diff(price)` for a column
    /// that the model transforms. There are none if its columns have no names.
    pub fn column_titles(&self) -> Vec<String> {
        let title = |column: Column| match (self.reading.transform, column.kind) {
            (Some(transform), ColumnKind::Number) => transform.title(&column.name),
            _ => column.name,
        };
        let is_named = !self.reading.columns.is_empty() || self.columns().is_some();
        self.observed_columns().into_iter().filter(|_| is_named).map(title).collect()
    }

    /// The probability of each symbol of `column`, where the states have these probabilities.
    pub fn mixed_symbols(&self, states: &[f64], column: usize) -> Vec<f64> {
        let mut mixed = Vec::new();
        for (state, share) in states.iter().enumerate() {
            let own = self.emissions.symbol_probabilities(state, column);
            mixed.resize(own.len(), 0.0);
            mixed.iter_mut().zip(own).for_each(|(sum, probability)| *sum += share * probability);
        }
        mixed
    }

    /// The symbols of all its columns in turn. Where columns have names, they read like `sex=male`.
    pub fn all_symbols(&self) -> Vec<String> {
        let Some(columns) = self.columns() else {
            return self.symbols().map_or(Vec::new(), |it| it.to_vec());
        };
        let named = |column: &Column| -> Vec<String> {
            let symbols = column.symbols().into_iter().flat_map(|symbols| symbols.iter());
            symbols.map(|symbol| format!("{}={symbol}", column.name)).collect()
        };
        columns.iter().flat_map(named).collect()
    }
}
