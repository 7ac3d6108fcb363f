//! The layout of forecasts, as columns of a table or as arrays of JSON.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::cli::job::Job;
use crate::engine::Predictions;
use crate::files::output::json::Array;
use crate::files::output::{Column, Format, Rows, ValueColumns};
use crate::math::{Matrix, largest, significant};
use crate::model::Model;

/// The most symbols that get a column each in a table for people.
const MAX_SYMBOL_COLUMNS: usize = 12;
/// How many of the likeliest symbols are listed in place of those columns.
const LISTED_SYMBOLS: usize = 5;

/// One array of a sequence's JSON.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    States,
    Symbols,
    Means,
    Sds,
    Quantiles,
    LogScores,
    Residuals,
}

impl Key {
    fn name(self) -> &'static str {
        ["states", "symbols", "means", "sds", "quantiles", "log_scores", "residuals"][self as usize]
    }
}

/// The parts of a forecast that are written, given the model and the flags.
pub struct ForecastColumns<'a> {
    model: &'a Model,
    levels: &'a [f64],
    /// The titles of all the data's columns, or none if no column is numeric.
    pub titles: Vec<String>,
    /// The indices of the numeric columns.
    numeric: Vec<usize>,
    symbols: Vec<String>,
    /// Whether the likeliest symbols are listed in one cell.
    lists_symbols: bool,
    is_for_people: bool,
}

#[derive(serde::Serialize)]
pub struct Header<'a> {
    states: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    symbols: Option<&'a [String]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    columns: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    quantiles: &'a [f64],
}

impl<'a> ForecastColumns<'a> {
    pub fn new(job: &'a Job, format: Format, levels: &'a [f64]) -> Self {
        let model = job.model();
        let titles = ValueColumns::new(format, model, &job.columns).titles;
        let (symbols, columns) = (model.all_symbols(), model.observed_columns());
        let numeric: Vec<usize> =
            (0..titles.len()).filter(|&at| columns[at].symbols().is_none()).collect();
        Self {
            model,
            levels,
            titles: if numeric.is_empty() { Vec::new() } else { titles },
            numeric,
            is_for_people: format.is_for_people(),
            lists_symbols: symbols.len() > MAX_SYMBOL_COLUMNS && format.is_for_people(),
            symbols,
        }
    }

    /// The column of one `statistic`. Formats for people omit the data column's name if it is the
    /// only one.
    fn numeric_column(&self, statistic: &str, column: usize) -> Column {
        match self.titles.len() == 1 && self.is_for_people {
            true => Column::number(statistic),
            false => Column::number(format!("{statistic} {}", self.titles[column])),
        }
    }

    /// A column of `statistic` for each numeric column, such as `mean price`.
    pub fn numeric_columns(&self, statistic: &str) -> impl Iterator<Item = Column> {
        self.numeric.iter().map(move |&at| self.numeric_column(statistic, at))
    }

    /// Adds the cells of the numeric columns. `numbers` has an equal number of values for each of
    /// the data's columns, numeric or not.
    pub fn add_numeric(&self, row: &mut Rows, numbers: &[f64]) {
        let each = numbers.len() / self.titles.len().max(1);
        self.numeric.iter().fold(row, |row, at| row.numbers(&numbers[at * each..][..each]));
    }

    /// How many numbers one step's forecast has.
    pub fn width(&self) -> usize {
        self.model.states.len() + self.symbols.len() + self.titles.len() * (2 + self.levels.len())
    }

    /// The keys beside `sequences`, which name the columns of the arrays.
    pub fn header(&self) -> Header<'_> {
        let symbols = Some(&self.symbols[..]).filter(|symbols| !symbols.is_empty());
        Header {
            states: &self.model.states,
            symbols,
            columns: &self.titles,
            quantiles: self.levels,
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        let (has_symbols, has_numbers) = (!self.symbols.is_empty(), !self.titles.is_empty());
        let keys = [
            (Key::States, true),
            (Key::Symbols, has_symbols),
            (Key::Means, has_numbers),
            (Key::Sds, has_numbers),
            (Key::Quantiles, !self.levels.is_empty()),
        ];
        keys.into_iter().filter_map(|(key, is_present)| is_present.then_some(key))
    }

    /// The array of one of [`ForecastColumns::keys`] over some steps.
    pub fn json(&self, key: Key, predictions: Predictions) -> StepArray {
        match key {
            Key::Symbols => StepArray::Rows(predictions.symbols()),
            Key::Means => StepArray::Rows(predictions.means()),
            Key::Sds => StepArray::Rows(predictions.sds()),
            Key::Quantiles => {
                StepArray::Nested(predictions.quantiles(self.levels), self.levels.len())
            }
            _ => StepArray::Rows(predictions.states),
        }
    }

    pub fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<Column> = self.model.states.iter().map(Column::number).collect();
        if self.lists_symbols {
            columns.push(Column::text("likeliest symbols"));
        } else {
            columns.extend(self.symbols.iter().map(|name| Column::number(format!("shows {name}"))));
        }
        // The means come first and together, since scripts may read them by position.
        columns.extend(self.numeric_columns("mean").chain(self.numeric_columns("sd")));
        for &at in &self.numeric {
            columns.extend(
                self.levels.iter().map(|level| self.numeric_column(&format!("q{level}"), at)),
            );
        }
        columns
    }

    /// A function that adds the cells of [`ForecastColumns::columns`] for one of the steps of
    /// `predictions`.
    pub fn cells(&self, predictions: &'a Predictions) -> impl Fn(&mut Rows, usize) {
        let symbols = predictions.symbols();
        let numbers = [predictions.means(), predictions.sds(), predictions.quantiles(self.levels)];
        move |row, step| {
            row.numbers(predictions.states.row(step));
            if self.lists_symbols {
                row.text(&likeliest(&self.symbols, symbols.row(step)));
            } else {
                row.numbers(symbols.row(step));
            }
            numbers.iter().for_each(|table| self.add_numeric(row, table.row(step)));
        }
    }
}

/// The likeliest few of many `symbols`, with their probabilities.
fn likeliest(symbols: &[String], probabilities: &[f64]) -> String {
    let shown = |&at: &usize| format!("{} {}", symbols[at], significant(probabilities[at], 3));
    largest(probabilities, LISTED_SYMBOLS).iter().map(shown).collect::<Vec<_>>().join(", ")
}

/// An array with an item for each step.
pub enum StepArray {
    Flat(Vec<f64>),
    Rows(Matrix),
    /// Each row is split into arrays of this length.
    Nested(Matrix, usize),
}

impl Serialize for StepArray {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Flat(numbers) => numbers.serialize(serializer),
            Self::Rows(rows) => serializer.collect_seq(rows.rows()),
            Self::Nested(rows, length) => {
                serializer.collect_seq(rows.rows().map(|row| Array(move || row.chunks(*length))))
            }
        }
    }
}

/// The keys of one sequence: its `times`, if it has any, and what `array` gives for each of `keys`.
pub struct SequenceJson<T, F> {
    pub times: Option<T>,
    pub keys: Vec<Key>,
    pub array: F,
}

impl<T: Serialize, F: Fn(Key) -> A, A: Serialize> Serialize for SequenceJson<T, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        if let Some(times) = &self.times {
            object.serialize_entry("times", times)?;
        }
        self.keys
            .iter()
            .try_for_each(|&key| object.serialize_entry(key.name(), &(self.array)(key)))?;
        object.end()
    }
}
