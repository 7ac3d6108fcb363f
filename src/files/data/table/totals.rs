//! Detects a row of totals by its numbers, in a table whose rows are named by text, where the row
//! fits the column types.

use std::ops::Range;

use foldhash::HashSet;

use super::columns::Columns;
use super::fields::{Field, FieldKind, Selection};
use super::records::Record;
use super::sequences::ParsedRows;
use super::types::Type;
use crate::files::data::sink::Sink;

/// With fewer values than this, one could be the sum or the mean of the others by chance.
const FEWEST: usize = 3;

/// The running sums of a table's columns of numbers.
pub(super) struct Totals {
    /// The first column of text, which names the rows.
    names: usize,
    /// The names that come more than once in the first rows. They name data, not a total.
    repeated: HashSet<String>,
    sums: Vec<Sum>,
}

struct Sum {
    field: usize,
    total: f64,
    count: usize,
}

impl Totals {
    /// `None` if the table needs no such test.
    pub fn new(table: &Columns, selection: &Selection) -> Option<Self> {
        let has_dates = table.layout.types.time.is_some();
        let names = (0..selection.width).find(|&at| table.kind(at) == Type::Text)?;
        let is_read = |field: &Field| field.column == names && field.kind != FieldKind::Line;
        if !selection.has_totals || has_dates || selection.fields.iter().any(is_read) {
            return None;
        }
        let mut seen = HashSet::default();
        let repeated =
            table.cells(names).filter(|&cell| !seen.insert(cell)).map(String::from).collect();
        let fields = 0..selection.fields.len();
        let numeric =
            fields.filter(|&at| matches!(selection.fields[at].kind, FieldKind::Number { .. }));
        let sums: Vec<_> = numeric.map(|field| Sum { field, total: 0.0, count: 0 }).collect();
        (!sums.is_empty()).then_some(Self { names, repeated, sums })
    }

    pub fn add(&mut self, rows: &ParsedRows, some: Range<usize>) {
        for Sum { field, total, count } in &mut self.sums {
            for value in rows.fields[*field][some.clone()].iter().filter(|value| !value.is_nan()) {
                (*total, *count) = (*total + value, *count + 1);
            }
        }
    }

    /// Whether `row` has a label of its own, and then the sums or the means of the rows so far.
    pub fn matches(&self, row: &Record, fields: &[Field], sink: &Sink) -> bool {
        let label = row.bare(self.names);
        let shows = |statistic: fn(&Sum) -> f64| {
            self.sums.iter().all(|sum| {
                let (field, wanted) = (&fields[sum.field], statistic(sum));
                let cell = row.cell(field.column);
                let tolerance = rounding(cell.bare()) + 1e-9 * wanted.abs();
                // A mean of counts is no count, so the rules for observations do not apply.
                let value = Field { value: None, ..field.clone() }.read_known(cell, sink);
                sum.count >= FEWEST && value.is_some_and(|it| (it - wanted).abs() <= tolerance)
            })
        };
        // A row that has its own number or time in the first column is data.
        let is_numbered = self.names > 0
            && self.sums.iter().all(|sum| fields[sum.field].column > 0)
            && !row.bare(0).is_empty();
        !is_numbered
            && !label.is_empty()
            && !label.contains(char::is_numeric)
            && !self.repeated.contains(label)
            && (shows(|sum| sum.total) || shows(|sum| sum.total / sum.count as f64))
    }
}

/// Half a unit in the last decimal of `number`. A whole number is taken to be exact.
fn rounding(number: &str) -> f64 {
    let decimals = |at: usize| number[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
    number.rfind(['.', ',']).map_or(0.0, |at| 0.5 * 0.1f64.powi(decimals(at) as i32))
}
