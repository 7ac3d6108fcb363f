//! Which sequence each row of a table belongs to, and how rows are added to it.

use std::ops::Range;

use foldhash::HashMap;

use super::fields::{FieldKind, Selection, unguarded};
use super::records::Cell;
use crate::files::data::alphabet::check_length;
use crate::files::data::draft::Draft;
use crate::files::data::sink::{Sink, Vocabulary};
use crate::files::{Error, Result};
use crate::math::OutOfMemory;
use crate::model::{Split, Times};

/// Rows that have been read, and are yet to be added to their sequences.
#[derive(Default)]
pub(super) struct ParsedRows {
    pub count: usize,
    /// The values of each field. A list may be longer than `count`.
    pub fields: Vec<Vec<f64>>,
    /// The time label of each row.
    pub labels: Times,
    pub times: Vec<f64>,
}

impl ParsedRows {
    /// Adds `some` of these rows, of which the first starts on `line`, to `draft`.
    pub fn append(
        &self,
        some: Range<usize>,
        line: usize,
        selection: &Selection,
        draft: &mut Draft,
    ) -> Result<(), OutOfMemory> {
        let Selection { fields, stored, timestamp, .. } = selection;
        let columns = || {
            fields
                .iter()
                .zip(&self.fields)
                .map(|(field, values)| (&field.kind, &values[some.clone()]))
        };
        for (kind, values) in columns().skip(*stored) {
            match kind {
                FieldKind::Word(Vocabulary::States, _) => draft.extend_labels(values)?,
                _ => draft.extend_values(values, false)?,
            }
        }
        if *stored == 1 && fields[0].kind != FieldKind::Line {
            draft.numbers.try_extend(&self.fields[0][some.clone()])?;
        } else {
            let mut numbers = vec![0.0; stored * some.len()];
            for (at, (kind, values)) in columns().enumerate().take(*stored) {
                let cells = numbers.chunks_exact_mut(*stored).map(|row| &mut row[at]);
                match kind {
                    FieldKind::Line => {
                        cells.zip(line + some.start..).for_each(|(cell, line)| *cell = line as f64)
                    }
                    _ => cells.zip(values).for_each(|(cell, value)| *cell = *value),
                }
            }
            draft.numbers.try_extend(&numbers)?;
        }
        if timestamp.is_some() {
            draft.times.get_or_insert_default().try_extend(&self.labels, some.clone())?;
            draft.time_values.try_reserve(some.len())?;
            draft.time_values.extend_from_slice(&self.times[some]);
        }
        Ok(())
    }
}

pub(super) struct Sequences {
    /// The name of the source.
    name: String,
    split: Split,
    is_own_output: bool,
    /// The sequence of each value of the `by` column, within this part.
    groups: HashMap<String, usize>,
    /// How many paragraphs or lines have been begun. A table that is not split has one part.
    parts: usize,
    /// Whether the next row continues the current part.
    is_open: bool,
}

impl Sequences {
    pub fn new(name: &str, split: Split, is_own_output: bool) -> Self {
        Self {
            name: name.into(),
            split,
            is_own_output,
            groups: HashMap::default(),
            parts: 0,
            is_open: false,
        }
    }

    /// Ends a paragraph or a line, if the table is split.
    pub fn end_part(&mut self) {
        self.is_open &= self.split == Split::None;
    }

    /// The sequence of the next row, whose cell in the `by` column is `group`.
    pub fn next(&mut self, group: Option<Cell>, sink: &mut Sink) -> Result<usize> {
        if !std::mem::replace(&mut self.is_open, true) {
            self.parts += 1;
            self.groups.clear();
        } else if group.is_none() {
            return Ok(sink.drafts.len() - 1);
        }
        let text = group.map(Cell::text);
        let name = text
            .as_deref()
            .map_or(&self.name[..], |it| if self.is_own_output { unguarded(it) } else { it });
        if let Some(&sequence) = self.groups.get(name) {
            return Ok(sequence);
        } else if name.is_empty() {
            return Err(Error::new("this row does not say which sequence it belongs to"));
        }
        check_length(name)?;
        let is_numbered =
            self.split == Split::Paragraphs || self.split == Split::Lines && group.is_none();
        let sequence =
            sink.begin(if is_numbered { format!("{name}:{}", self.parts) } else { name.into() })?;
        self.groups.try_reserve(1).map_err(OutOfMemory::from)?;
        self.groups.insert(name.into(), sequence);
        Ok(sequence)
    }
}
