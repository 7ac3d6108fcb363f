//! A fast path for regular rows, which threads read a column at a time. It stops at the first row
//! that needs a decision or is invalid, and leaves that to the general path in `body`. It exists
//! beside `csv_core` because it makes `score` on the files of benches/tables.py over five times as
//! fast (measured at opt-level 1).

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::cells::CellIndex;
use super::fields::{Field, FieldKind, Selection};
use super::records::Cell;
use super::sequences::ParsedRows;
use super::types::is_total;
use crate::files::data::digits::{self, BATCH};
use crate::files::data::sink::Sink;
use crate::files::data::timeline::TimeKind;
use crate::files::data::{Decimal, dates};

/// The regular rows at the start of a piece of text.
#[derive(Default)]
pub(super) struct RegularRows {
    pub cells: CellIndex,
    pub rows: ParsedRows,
}

impl RegularRows {
    pub fn read(&mut self, text: &str, separator: u8, selection: &Selection, sink: &Sink) {
        let Self { cells, rows } = self;
        rows.fields.resize_with(selection.fields.len(), Vec::new);
        dispatch!(Level::new(), simd => {
            cells.find(simd, text.as_bytes(), separator, selection.width);
            for (field, values) in selection.fields.iter().zip(&mut rows.fields) {
                values.clear();
                read_field(text, cells, field, sink, values);
                cells.rows = values.len();
            }
        });
        let is_data = |&row: &usize| match text.as_bytes()[cells.start(row)] {
            // One range holds the digits and the minus, so that mixed signs cost no branch.
            b'-'..=b'9' => true,
            b'#' | b'`' => false,
            _ => {
                let is_empty = |column| Cell(&text[cells.cell(row, column)]).bare().is_empty();
                let is_blank = (0..selection.width).all(is_empty);
                !(is_blank
                    || (selection.has_totals && is_total(Cell(&text[cells.cell(row, 0)]).bare())))
            }
        };
        rows.count = (0..cells.rows).take_while(is_data).count();
        rows.labels.clear();
        rows.times.clear();
        if let Some(timestamp) = &selection.timestamp {
            let mut reader = dates::Reader::default();
            for row in 0..rows.count {
                let label = timestamp.label(|column| Cell(&text[cells.cell(row, column)]));
                let is_usual =
                    |time: &f64| !time.is_nan() || timestamp.time_kind == TimeKind::Labels;
                let Some(time) = timestamp.number(&label, &mut reader).filter(is_usual) else {
                    break;
                };
                rows.labels.push(selection.unguarded(&label));
                rows.times.push(time);
            }
            rows.count = rows.times.len();
        }
    }
}

/// Reads a field into `values`, as far as its first cell that the general path must read.
#[inline(always)]
fn read_field(text: &str, cells: &CellIndex, field: &Field, sink: &Sink, values: &mut Vec<f64>) {
    let general = |span: Range<usize>| field.read_known(Cell(&text[span]), sink);
    let FieldKind::Number { decimal, .. } = field.kind else {
        return values.extend(cells.column(field.column, 0..cells.rows).map_while(general));
    };
    let mark = decimal.map_or(0, Decimal::byte);
    let longest = cells.column(field.column, 0..cells.rows.min(128)).map(|cell| cell.len()).max();
    for first in (0..cells.rows).step_by(BATCH) {
        let rows = first..cells.rows.min(first + BATCH);
        let spans = || cells.column(field.column, rows.clone());
        let numbers = digits::numbers(text.as_bytes(), spans(), longest.unwrap_or(0), mark);
        let numbers = &numbers[..rows.len()];
        if sink.rules.are_plain(field.value, numbers) {
            values.extend_from_slice(numbers);
            continue;
        }
        for (&number, span) in numbers.iter().zip(spans()) {
            let is_plain = sink.rules.are_plain(field.value, &[number]);
            let Some(value) = is_plain.then_some(number).or_else(|| general(span)) else { return };
            values.push(value);
        }
    }
}
