//! How each table of numbers is nested in a file. Reading, printing and patching all use this.

use crate::math::RowView;
use crate::model::{Axis, Dimension, Model, Names, Table};

/// One level of nesting: a list of `len` values, or a table of them by name.
#[derive(Clone)]
pub(super) struct Level {
    /// What each value belongs to, for messages: "state", "column" and so on.
    pub noun: &'static str,
    pub len: usize,
    pub names: Option<Names>,
    /// The model's list of states or symbols, if this level has a value for each of them.
    pub axis: Option<Axis>,
    /// Whether the level is a single column, which is not written and may be left out of a file.
    pub optional: bool,
}

impl Level {
    fn counted(noun: &'static str, len: usize) -> Self {
        Self { noun, len, names: None, axis: None, optional: false }
    }

    fn along(model: &Model, axis: Axis) -> Self {
        let names = model.names(axis).cloned().unwrap_or_default();
        let level = Self::counted(axis.name(), names.len());
        Self { names: Some(names), axis: Some(axis), ..level }
    }
}

/// The levels of a table, from the outside in. The first is always the states.
pub(super) fn levels(model: &Model, table: Table) -> Vec<Level> {
    let level = |dimension: &Dimension| match *dimension {
        Dimension::States => Level::along(model, Axis::State),
        Dimension::Symbols => Level::along(model, Axis::Symbol),
        Dimension::Levels(ref names) => {
            Level { names: Some(names.clone()), ..Level::counted("symbol", names.len()) }
        }
        Dimension::Durations(len) => Level::counted("length of stay", len),
        Dimension::Components(len) => Level::counted("component", len),
        Dimension::Columns(len) => {
            let names = Some(&model.reading.columns).filter(|it| it.len() == len).map(Names::new);
            Level { names, optional: len == 1, ..Level::counted("column", len) }
        }
    };
    let shape = model.parameter(table).map(|parameter| parameter.shape).unwrap_or_default();
    [Dimension::States].iter().chain(&shape).map(level).collect()
}

/// The numbers under one value of a file.
#[derive(Clone, Copy)]
pub(super) enum Numbers<'a> {
    Table(&'a Model, Table),
    /// Some or all of one state's row, or a list with a number for each state.
    Row(RowView<'a>),
}

impl<'a> Numbers<'a> {
    /// The `at`-th of `count` equal parts.
    pub fn part(self, at: usize, count: usize) -> Self {
        Self::Row(match self {
            Self::Table(model, table) => model.view(table, at),
            Self::Row(row) => match row.as_slice() {
                Some(all) => all[at * (all.len() / count)..][..all.len() / count].into(),
                // A sparse row is not nested any further.
                None => std::slice::from_ref(row.get(at)).into(),
            },
        })
    }

    /// The row, or the first row of a table.
    pub fn row(self) -> RowView<'a> {
        match self {
            Self::Table(model, table) => model.view(table, 0),
            Self::Row(row) => row,
        }
    }

    pub fn first(self) -> f64 {
        *self.row().get(0)
    }
}
