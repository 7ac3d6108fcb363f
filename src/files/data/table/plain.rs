//! A fast path for regular rows, which threads read a column at a time. It stops at the first row
//! that needs a decision or has a fault, and leaves that to the general path in `body`.
//! It stands beside `csv_core` because it makes `score` on the files of benches/tables.py over five
//! times as fast (measured at opt-level 1).

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::fields::{Field, FieldKind, Selection};
use super::grid::Grid;
use super::records::Cell;
use super::sequences::Rows;
use super::types::is_total;
use crate::files::data::digits::{self, BATCH};
use crate::files::data::sink::Sink;
use crate::files::data::timeline::Scale;
use crate::files::data::{Decimal, dates};

/// The regular rows at the start of a piece of text.
#[derive(Default)]
pub(super) struct Piece {
    pub grid: Grid,
    pub rows: Rows,
}

impl Piece {
    pub fn read(&mut self, text: &str, separator: u8, selection: &Selection, sink: &Sink) {
        let Self { grid, rows } = self;
        rows.fields.resize_with(selection.fields.len(), Vec::new);
        dispatch!(Level::new(), simd => {
            grid.find(simd, text.as_bytes(), separator, selection.width);
            for (field, values) in selection.fields.iter().zip(&mut rows.fields) {
                values.clear();
                read_field(text, grid, field, sink, values);
                grid.rows = values.len();
            }
        });
        let is_data = |&row: &usize| match text.as_bytes()[grid.start(row)] {
            // One range holds the digits and the minus, so that mixed signs cost no branch.
            b'-'..=b'9' => true,
            b'#' | b'`' => false,
            _ => {
                let is_empty = |column| Cell(&text[grid.cell(row, column)]).bare().is_empty();
                let is_blank = (0..selection.width).all(is_empty);
                !(is_blank
                    || (selection.has_totals && is_total(Cell(&text[grid.cell(row, 0)]).bare())))
            }
        };
        rows.count = (0..grid.rows).take_while(is_data).count();
        rows.labels.clear();
        rows.times.clear();
        if let Some(stamp) = &selection.stamp {
            let mut reader = dates::Reader::default();
            for row in 0..rows.count {
                let label = stamp.label(|column| Cell(&text[grid.cell(row, column)]));
                let is_usual = |time: &f64| !time.is_nan() || stamp.scale == Scale::Labels;
                let Some(time) = stamp.number(&label, &mut reader).filter(is_usual) else { break };
                rows.labels.push(selection.unguarded(&label));
                rows.times.push(time);
            }
            rows.count = rows.times.len();
        }
    }
}

/// Reads a field into `values`, as far as its first cell that the general path must read.
#[inline(always)]
fn read_field(text: &str, grid: &Grid, field: &Field, sink: &Sink, values: &mut Vec<f64>) {
    let general = |span: Range<usize>| field.read_known(Cell(&text[span]), sink);
    let FieldKind::Number { decimal, .. } = field.kind else {
        return values.extend(grid.cells(field.column, 0..grid.rows).map_while(general));
    };
    let mark = decimal.map_or(0, Decimal::byte);
    let longest = grid.cells(field.column, 0..grid.rows.min(128)).map(|cell| cell.len()).max();
    for first in (0..grid.rows).step_by(BATCH) {
        let rows = first..grid.rows.min(first + BATCH);
        let cells = || grid.cells(field.column, rows.clone());
        let numbers = digits::numbers(text.as_bytes(), cells(), longest.unwrap_or(0), mark);
        let numbers = &numbers[..rows.len()];
        if sink.rules.are_plain(field.value, numbers) {
            values.extend_from_slice(numbers);
            continue;
        }
        for (&number, span) in numbers.iter().zip(cells()) {
            let is_plain = sink.rules.are_plain(field.value, &[number]);
            let Some(value) = is_plain.then_some(number).or_else(|| general(span)) else { return };
            values.push(value);
        }
    }
}
