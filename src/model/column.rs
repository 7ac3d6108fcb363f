//! The name and type of a column of observations.

use super::Names;

/// One column of observations.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its name in the data, which may be that of a derived column such as `log(x)`.
    pub name: String,
    /// What its numbers stand for.
    pub kind: ColumnKind,
}

/// What the numbers in a column of [`Values::Numbers`](super::Values::Numbers) stand for.
#[derive(Clone, Debug, PartialEq)]
pub enum ColumnKind {
    /// Themselves.
    Number,
    /// 1 for yes and 0 for no.
    YesNo,
    /// Indices into these symbols.
    Symbols(Names),
}

impl Column {
    /// A column of plain numbers.
    pub fn of_numbers(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: ColumnKind::Number }
    }
}
