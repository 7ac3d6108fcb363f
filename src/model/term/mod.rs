//! Derived columns, such as `log(x)`, `lag(diff(y), 2)` and `sex=male*age`.
//!
//! A [`Term`] is parsed from a column's name, and evaluated within one sequence: a whole column at
//! once with [`Term::evaluate`], or row by row with an [`Evaluator`].

mod derive;
mod evaluate;
mod parse;
#[cfg(test)]
mod tests;
mod track;

use std::fmt;

pub use evaluate::{Evaluator, Field, Series};
pub use parse::{split_call, split_top_level};
pub use track::{Geometry, Track};

use super::{choices, quoted};

choices! {
    /// A function of one column.
    Function {
        /// The natural logarithm.
        Log = "log",
        /// Degrees to radians.
        Radians = "radians",
        /// The change since the last known value.
        Diff = "diff",
        /// The logarithm of the ratio to the last known value.
        LogReturns = "log-returns",
    }
}

/// A column of the data, or one derived from columns. It displays in a form that parses back.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// The column of this name.
    Column(String),
    /// `column=level`: 1 where the column holds the level, and 0 where it holds another.
    Indicator {
        /// The column's name.
        column: String,
        /// A word, or a number.
        level: String,
    },
    /// `log(x)` and the like.
    Apply(Function, Box<Term>),
    /// `x + 1`, which is read only as the argument of `log`.
    Shift(Box<Term>, f64),
    /// `lag(x, rows)`: the value that many rows earlier.
    Lag(Box<Term>, usize),
    /// `cos(x, period)`: the cosine of 2π·x/period.
    Cos(Box<Term>, f64),
    /// `sin(x, period)`: the sine of 2π·x/period.
    Sin(Box<Term>, f64),
    /// `a*b`, with two or more factors.
    Product(Vec<Term>),
}

/// Why a term cannot be parsed or evaluated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TermError {
    /// The text is not a term.
    #[error("cannot read {} as a column: {reason}", quoted(.text))]
    Syntax {
        /// The part at fault.
        text: String,
        /// What was expected.
        reason: String,
    },
    /// The data has no such column.
    #[error("there is no column {}", quoted(.0))]
    NoColumn(String),
    /// A column of words is used as a number.
    #[error("the column {} holds words, not numbers; write {} for 1 or 0", quoted(.column), quoted(&format!("{}={}", .column, .example)))]
    NotNumbers {
        /// The column's name.
        column: String,
        /// One of its words.
        example: String,
    },
    /// A column of numbers is compared with a word.
    #[error("the column {} holds numbers, so it never equals {}", quoted(.column), quoted(.level))]
    NotWords {
        /// The column's name.
        column: String,
        /// The word.
        level: String,
    },
    /// A value is outside a function's domain. The caller converts `row` to a place in the file.
    #[error("{needs}, and this one is {value}")]
    Domain {
        /// The row within the sequence, from 0.
        row: usize,
        /// The value at fault.
        value: f64,
        /// What the function requires, as in "log needs values above 0".
        needs: &'static str,
    },
}

impl Term {
    /// The terms that this one is computed from.
    fn arguments(&self) -> &[Self] {
        match self {
            Self::Column(_) | Self::Indicator { .. } => &[],
            Self::Apply(_, of)
            | Self::Shift(of, _)
            | Self::Lag(of, _)
            | Self::Cos(of, _)
            | Self::Sin(of, _) => std::slice::from_ref(of),
            Self::Product(factors) => factors,
        }
    }

    /// The columns of the data that it reads, in order of appearance, with any repeats.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Column(column) | Self::Indicator { column, .. } => vec![column],
            _ => self.arguments().iter().flat_map(Self::columns).collect(),
        }
    }

    /// The columns whose value in the current row it needs: all but those read through a lag.
    pub fn unlagged_columns(&self) -> Vec<&str> {
        match self {
            Self::Column(column) | Self::Indicator { column, .. } => vec![column],
            Self::Lag(..) => Vec::new(),
            _ => self.arguments().iter().flat_map(Self::unlagged_columns).collect(),
        }
    }

    /// Whether it has a cosine or a sine in it.
    pub fn is_cyclic(&self) -> bool {
        matches!(self, Self::Cos(..) | Self::Sin(..))
            || self.arguments().iter().any(Self::is_cyclic)
    }

    /// This term, in which each indicator of a column that is not `kept` is a column itself, named
    /// as the indicator is written.
    pub(super) fn with_inputs(mut self, kept: &dyn Fn(&str) -> bool) -> Self {
        match &mut self {
            Self::Indicator { column, .. } if !kept(column) => {
                return Self::Column(self.to_string());
            }
            Self::Column(_) | Self::Indicator { .. } => {}
            Self::Apply(_, of)
            | Self::Shift(of, _)
            | Self::Lag(of, _)
            | Self::Cos(of, _)
            | Self::Sin(of, _) => {
                **of = of.clone().with_inputs(kept);
            }
            Self::Product(factors) => {
                factors.iter_mut().for_each(|factor| *factor = factor.clone().with_inputs(kept));
            }
        }
        self
    }

    /// How many rows at the start of a sequence have no value because the term refers to rows
    /// before the first row. A NaN in any later row comes from a missing cell.
    pub fn lookback(&self) -> usize {
        let inner = self.arguments().iter().map(Self::lookback).max().unwrap_or(0);
        match self {
            Self::Lag(_, rows) => inner.saturating_add(*rows),
            Self::Apply(Function::Diff | Function::LogReturns, _) => inner.saturating_add(1),
            _ => inner,
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Within `log`, a plus sign would be read as a shift.
            Self::Column(column) if column.contains('+') => out.write_str(&parse::quote(column)),
            Self::Column(column) => write!(out, "{}", parse::escape(column)),
            Self::Indicator { column, level } => {
                write!(out, "{}={}", parse::escape(column), parse::escape(level))
            }
            Self::Apply(function, of) => write!(out, "{function}({of})"),
            Self::Shift(of, by) => write!(out, "{of} + {by}"),
            Self::Lag(of, rows) => write!(out, "lag({of}, {rows})"),
            Self::Cos(of, period) => write!(out, "cos({of}, {period})"),
            Self::Sin(of, period) => write!(out, "sin({of}, {period})"),
            Self::Product(factors) => {
                let factors: Vec<String> = factors.iter().map(Self::to_string).collect();
                out.write_str(&factors.join("*"))
            }
        }
    }
}
