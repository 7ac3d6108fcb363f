//! How each table of numbers is nested in a file. The reader, the writer and saving all follow it.

use crate::model::{Axis, Dimension, Model, Names, Table};

/// One level of nesting: a list of `len` values, or a table of them by name.
#[derive(Clone)]
pub(super) struct Level {
    /// What there is one value for.
    pub noun: &'static str,
    pub len: usize,
    pub names: Option<Names>,
    /// The list of names that the explorer can edit, if this level follows one.
    pub axis: Option<Axis>,
    /// Whether the level is left out in writing, and may be in reading: a single column.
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
