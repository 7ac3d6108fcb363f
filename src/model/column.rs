//! The name and type of a column of observations, and the value in one of its cells.

use super::Names;

/// One column of observations.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its name in the data, which may be that of a derived column such as `log(x)`.
    pub name: String,
    /// Its type.
    pub kind: ColumnKind,
}

impl Column {
    /// What column `index` of `count` is called where the data gives it no name.
    pub fn unnamed(index: usize, count: usize) -> String {
        if count == 1 { "value".into() } else { format!("value{}", index + 1) }
    }

    /// The symbols, if it is a column of symbols.
    pub fn symbols(&self) -> Option<&Names> {
        self.kind.symbols()
    }
}

/// The type of a column: what the values stored in it stand for.
#[derive(Clone, Debug, PartialEq)]
pub enum ColumnKind {
    /// Plain numbers.
    Number,
    /// 1 for yes and 0 for no.
    YesNo,
    /// Indices into these symbols.
    Symbols(Names),
}

/// The value of one column at one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum<'a> {
    /// A gap.
    Missing,
    /// A number, or the index of a symbol that has no name.
    Number(f64),
    /// Yes or no.
    YesNo(bool),
    /// A symbol's name.
    Symbol(&'a str),
}

impl ColumnKind {
    /// The symbols, if it is a column of symbols.
    pub fn symbols(&self) -> Option<&Names> {
        if let Self::Symbols(symbols) = self { Some(symbols) } else { None }
    }

    /// What a `stored` value stands for. NaN is a gap.
    pub fn read(&self, stored: f64) -> Datum<'_> {
        match self {
            _ if stored.is_nan() => Datum::Missing,
            Self::YesNo if stored == 0.0 || stored == 1.0 => Datum::YesNo(stored == 1.0),
            Self::Symbols(names) if (stored as usize) < names.len() => {
                Datum::Symbol(&names[stored as usize])
            }
            _ => Datum::Number(stored),
        }
    }

    /// Whether a value of this type means the same in a column of type `other`. Yes and no are
    /// numbers too, and `other` may have further symbols after these.
    pub fn fits(&self, other: &Self) -> bool {
        match (self.symbols(), other.symbols()) {
            (Some(own), Some(others)) => own == others || others.starts_with(own),
            (own, others) => own.is_none() && others.is_none(),
        }
    }
}
