//! The value of a term in each row of one sequence. NaN stands for no value.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use super::{Function, Term, TermError};
use crate::model::{Codes, Names};

/// A whole column of one sequence.
#[derive(Clone, Copy, Debug)]
pub enum Series<'a> {
    /// Numbers, with NaN where missing. Yes and no are 1 and 0, and dates are days from 1970.
    Numbers(&'a [f64]),
    /// Words, as indices into the names.
    Words(&'a Codes, &'a Names),
}

impl Series<'_> {
    fn get(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(numbers) => numbers[row],
            Self::Words(codes, _) => codes.get(row).map_or(f64::NAN, |code| code as f64),
        }
    }
}

/// Where a column is in the rows that an [`Evaluator`] is given.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// The position in a row.
    pub index: usize,
    /// The words, if the row holds an index into them in place of a number.
    pub words: Option<&'a Names>,
}

/// Evaluates a term row by row, remembering what lags and differences need. Use a new one, or a
/// clone of a new one, for each sequence.
#[derive(Clone, Debug)]
pub struct Evaluator {
    root: Node,
    row: usize,
}

#[derive(Clone, Debug)]
enum Node {
    Number { index: usize },
    Indicator { index: usize, level: f64 },
    Apply { function: Function, of: Box<Node>, last_known: f64 },
    Shift { of: Box<Node>, by: f64 },
    Lag { of: Box<Node>, rows: usize, recent: VecDeque<f64> },
    Wave { wave: fn(f64) -> f64, of: Box<Node>, period: f64 },
    Product(Vec<Node>),
}

impl Term {
    /// The value in each of `rows` rows, from the columns that `find` gives by name.
    pub fn evaluate<'a>(
        &self,
        rows: usize,
        find: &dyn Fn(&str) -> Option<Series<'a>>,
    ) -> Result<Vec<f64>, TermError> {
        let names = self.columns();
        let series = |name: &&str| find(name).ok_or_else(|| TermError::NoColumn(name.to_string()));
        let columns = names.iter().map(series).collect::<Result<Vec<_>, _>>()?;
        let mut evaluator = self.evaluator(&|name| {
            let index = names.iter().position(|known| *known == name)?;
            let words = match columns[index] {
                Series::Numbers(_) => None,
                Series::Words(_, words) => Some(words),
            };
            Some(Field { index, words })
        })?;
        let mut cells = vec![0.0; columns.len()];
        let value = |row| {
            cells.iter_mut().zip(&columns).for_each(|(cell, column)| *cell = column.get(row));
            evaluator.advance(&cells)
        };
        (0..rows).map(value).collect()
    }

    /// An evaluator at the first row of a sequence, for rows in which `find` locates each column.
    pub fn evaluator<'a>(
        &self,
        find: &dyn Fn(&str) -> Option<Field<'a>>,
    ) -> Result<Evaluator, TermError> {
        Ok(Evaluator { root: Node::new(self, find)?, row: 0 })
    }
}

impl Evaluator {
    /// The value in the current row, after which the next row is current.
    pub fn advance(&mut self, cells: &[f64]) -> Result<f64, TermError> {
        self.row += 1;
        self.root.value(cells, self.row - 1, true)
    }

    /// The value in the current row, which stays current. Cells that the term reads only through
    /// a lag are not used, so a sampler can ask before it has drawn them.
    pub fn peek(&mut self, cells: &[f64]) -> Result<f64, TermError> {
        self.root.value(cells, self.row, false)
    }
}

impl Node {
    fn new<'a>(term: &Term, find: &dyn Fn(&str) -> Option<Field<'a>>) -> Result<Self, TermError> {
        let field = |name: &str| find(name).ok_or_else(|| TermError::NoColumn(name.to_owned()));
        let inner = |term: &Term| Self::new(term, find).map(Box::new);
        Ok(match term {
            Term::Column(column) => match field(column)? {
                Field { index, words: None } => Self::Number { index },
                Field { words: Some(words), .. } => {
                    let example = words.last().cloned().unwrap_or_default();
                    return Err(TermError::NotNumbers { column: column.clone(), example });
                }
            },
            Term::Indicator { column, level } => {
                let Field { index, words } = field(column)?;
                let not_words =
                    || TermError::NotWords { column: column.clone(), level: level.clone() };
                let level = match words {
                    // New data may lack a level that the training data had. NaN equals no cell.
                    Some(words) => words.position(level).map_or(f64::NAN, |code| code as f64),
                    None => numeric_level(level).ok_or_else(not_words)?,
                };
                Self::Indicator { index, level }
            }
            &Term::Apply(function, ref of) => {
                Self::Apply { function, of: inner(of)?, last_known: f64::NAN }
            }
            &Term::Shift(ref of, by) => Self::Shift { of: inner(of)?, by },
            &Term::Lag(ref of, rows) => Self::Lag { of: inner(of)?, rows, recent: VecDeque::new() },
            &Term::Cos(ref of, period) => Self::Wave { wave: f64::cos, of: inner(of)?, period },
            &Term::Sin(ref of, period) => Self::Wave { wave: f64::sin, of: inner(of)?, period },
            Term::Product(factors) => {
                let factors = factors.iter().map(|factor| Self::new(factor, find));
                Self::Product(factors.collect::<Result<_, _>>()?)
            }
        })
    }

    fn value(&mut self, cells: &[f64], row: usize, advance: bool) -> Result<f64, TermError> {
        Ok(match self {
            Self::Number { index } => cells[*index],
            Self::Indicator { index, .. } if cells[*index].is_nan() => f64::NAN,
            Self::Indicator { index, level } => f64::from(cells[*index] == *level),
            Self::Apply { function, of, last_known } => {
                let (value, before) = (of.value(cells, row, advance)?, *last_known);
                if advance && !value.is_nan() {
                    *last_known = value;
                }
                let outside = |needs| Err(TermError::Domain { row, value, needs });
                match function {
                    Function::Log if value <= 0.0 => return outside("log needs values above 0"),
                    Function::LogReturns if value <= 0.0 => {
                        return outside("log-returns needs values above 0");
                    }
                    Function::Log => value.ln(),
                    Function::LogReturns => (value / before).ln(),
                    Function::Diff => value - before,
                    Function::Radians => value.to_radians(),
                }
            }
            Self::Shift { of, by } => of.value(cells, row, advance)? + *by,
            Self::Lag { of, rows, recent } => {
                let is_full = recent.len() == *rows;
                let value = recent.front().copied().filter(|_| is_full).unwrap_or(f64::NAN);
                if advance {
                    if is_full {
                        recent.pop_front();
                    }
                    recent.push_back(of.value(cells, row, true)?);
                }
                value
            }
            // Taking the remainder first keeps the phase of large values, such as Unix times,
            // exact.
            Self::Wave { wave, of, period } => {
                wave(TAU * (of.value(cells, row, advance)? % *period) / *period)
            }
            Self::Product(factors) => {
                let values = factors.iter_mut().map(|factor| factor.value(cells, row, advance));
                values.product::<Result<f64, _>>()?
            }
        })
    }
}

/// The number that a level stands for in a column of numbers, or of yes and no.
fn numeric_level(level: &str) -> Option<f64> {
    match level.to_ascii_lowercase().as_str() {
        "yes" | "true" => Some(1.0),
        "no" | "false" => Some(0.0),
        number => number.parse().ok().filter(|number: &f64| number.is_finite()),
    }
}
