//! The columns of every table with a row for each step: the step's position, and its values.

use serde::{Serialize, Serializer};

use super::json::Array;
use super::{Column, Format, Label, Rows};
use crate::model::{self, Model, Sequence, Values};

/// The first columns: `sequence`, `step` and `time`. The reader recognises this program's output by
/// them.
#[derive(Clone, Copy, Debug)]
pub struct IndexColumns {
    /// Whether rows name their sequence.
    pub named: bool,
    /// Whether rows have a time label.
    pub timed: bool,
    /// The highest step.
    pub last: usize,
}

impl IndexColumns {
    /// The columns that `data` needs.
    pub fn new(format: Format, data: &[Sequence]) -> Self {
        Self {
            named: format.names_sequences(data.len()),
            timed: data.iter().any(|sequence| sequence.times.is_some()),
            last: data.iter().map(Sequence::len).max().unwrap_or(0),
        }
    }

    /// The table's columns, with their titles.
    pub fn columns(self) -> impl Iterator<Item = Column> {
        (self.named.then(|| Column::text("sequence")).into_iter())
            .chain([Column::count("step", self.last)])
            .chain(self.timed.then(|| Column::text("time")))
    }

    /// Starts the row of `step`.
    #[inline]
    pub fn write<'a>(
        self,
        rows: &'a mut Rows,
        name: &Label,
        step: usize,
        time: &str,
    ) -> &'a mut Rows {
        if self.named {
            rows.label(name);
        }
        rows.count(step + 1);
        if self.timed { rows.text(time) } else { rows }
    }
}

/// The columns that hold a model's observations.
#[derive(Clone, Debug)]
pub struct ValueColumns {
    /// A title for each column.
    pub titles: Vec<String>,
    /// Each column's symbols, which are empty for a column of numbers.
    symbols: Vec<Vec<Label>>,
    gap: Label,
}

impl ValueColumns {
    /// The columns beside a result. Outside scores are not observations, and have none.
    pub fn new(format: Format, model: &Model, names: &[String]) -> Self {
        let mut all = Self::of_data(format, model, names);
        if !model.emissions.is_generative() {
            (all.titles, all.symbols) = Default::default();
        }
        all
    }

    /// Every column of the data. Numbers take their titles from `names`, if there is one for each.
    pub(super) fn of_data(format: Format, model: &Model, names: &[String]) -> Self {
        let columns = model.observed_columns();
        let titles = match model.emissions.columns() {
            Some(count) if count == names.len() => names.to_vec(),
            Some(_) if model.columns().is_some() => model.column_titles(),
            Some(count) => (0..count).map(|index| model::Column::unnamed(index, count)).collect(),
            None => vec!["symbol".into()],
        };
        let symbols = |index: usize| {
            columns[index].symbols().map_or(Vec::new(), |names| Label::each(format, names))
        };
        Self {
            symbols: (0..titles.len()).map(symbols).collect(),
            titles,
            gap: Label::new(format, if format.is_for_people() { "?" } else { "" }),
        }
    }

    /// The table's columns, with their titles.
    pub fn columns(&self) -> impl Iterator<Item = Column> {
        self.titles.iter().zip(&self.symbols).map(|(title, symbols)| {
            if symbols.is_empty() { Column::number(title) } else { Column::text(title) }
        })
    }

    /// Like [`ValueColumns::columns`], but wide enough for values that a stream has yet to give.
    pub fn wide_columns(&self) -> impl Iterator<Item = Column> {
        self.columns().zip(&self.symbols).map(|(column, symbols)| {
            let widest = symbols.iter().map(Label::width).max();
            let (left, right) = widest.map_or((6, 8), |width| (0, width.min(24)));
            column.with_room(left, right)
        })
    }

    /// Adds the cells of `step` to a row.
    #[inline]
    pub fn write<'a>(&self, rows: &'a mut Rows, values: &Values, step: usize) -> &'a mut Rows {
        match values {
            Values::Symbols(codes) => {
                rows.label(codes.get(step).map_or(&self.gap, |code| &self.symbols[0][code]))
            }
            Values::Numbers(table) => {
                let cells = table.row(step).iter().zip(&self.symbols);
                cells.fold(rows, |rows, (&value, symbols)| match symbols.get(value as usize) {
                    _ if value.is_nan() => rows.label(&self.gap),
                    Some(symbol) => rows.label(symbol),
                    None => rows.number(value),
                })
            }
        }
    }

    /// The observation at `step` as JSON: a symbol, a number, or an array if there are several.
    pub fn json<'a>(&'a self, values: &'a Values, step: usize) -> impl Serialize + use<'a> {
        Observation { symbols: &self.symbols, values, step }
    }
}

struct Observation<'a> {
    symbols: &'a [Vec<Label>],
    values: &'a Values,
    step: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Cell<'a> {
    Symbol(&'a Label),
    Number(f64),
    /// A number that JSON cannot hold.
    Text(&'static str),
}

impl Serialize for Observation<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let row = match self.values {
            Values::Numbers(rows) => rows.row(self.step),
            Values::Symbols(codes) => {
                let symbol = codes.get(self.step).map(|code| &self.symbols[0][code]);
                return symbol.serialize(serializer);
            }
        };
        let cell = |column: usize| {
            if row[column] == f64::NEG_INFINITY {
                return Cell::Text("-inf");
            }
            let symbol = self.symbols[column].get(row[column] as usize);
            symbol.filter(|_| !row[column].is_nan()).map_or(Cell::Number(row[column]), Cell::Symbol)
        };
        match row.len() {
            1 => cell(0).serialize(serializer),
            columns => Array(|| (0..columns).map(&cell)).serialize(serializer),
        }
    }
}
