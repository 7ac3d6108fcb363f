//! The rows of a table below its header: which of them are data, and where their values go.

use std::ops::Range;

use super::columns::Columns;
use super::fields::{Field, FieldKind, Selection};
use super::grouping::Grouping;
use super::plain::RegularRows;
use super::records::{Cell, Record, Splitter};
use super::select::select;
use super::sequences::{ParsedRows, Sequences};
use super::totals::Totals;
use super::types::{Type, Types, is_total};
use crate::files::data::buffer::{TextBuffer, first_line};
use crate::files::data::draft::Draft;
use crate::files::data::sink::Sink;
use crate::files::data::timeline::TimeKind;
use crate::files::data::{Failure, dates};
use crate::files::{Error, Result};
use crate::math::parallel;
use crate::model::{Split, counted, quoted};

/// The bytes that one thread takes at a time.
const PIECE: usize = 32 << 10;
/// The most rows in a footer.
const FOOTER_ROWS: usize = 40;

pub(super) struct Body {
    pub rows: usize,
    splitter: Splitter,
    names: Vec<String>,
    types: Types,
    selection: Selection,
    split: Split,
    /// The fewest cells that a row may have. It may leave out unused ones that are mostly empty.
    least_width: usize,
    sequences: Sequences,
    groupings: Vec<Grouping>,
    totals: Option<Totals>,
    has_undated_row: bool,
    empty: Skipped,
    /// The empty rows since the last row of data. They are not counted if the file ends with them.
    trailing: usize,
    commented: Skipped,
    /// Buffers that are reused: `pieces` for each window, and `row` for each row of the general
    /// path.
    pieces: Vec<RegularRows>,
    row: ParsedRows,
    dates: dates::Reader,
}

/// Rows that were skipped, though they may have been data.
#[derive(Default)]
struct Skipped {
    first_line: Option<usize>,
    count: usize,
}

impl Body {
    pub fn new(name: &str, table: &Columns, sink: &mut Sink) -> Result<Self, Failure> {
        let (selection, layout) = (select(table, sink)?, table.layout);
        let split = sink.reading.split.filter(|_| !selection.is_own_output).unwrap_or(Split::None);
        let time =
            selection.timestamp.iter().flat_map(|timestamp| timestamp.columns.iter().copied());
        let fields = selection.fields.iter().filter(|it| it.kind != FieldKind::Line);
        let used: Vec<_> = fields.map(|it| it.column).chain(time).chain(selection.by).collect();
        let is_needed = |at: &usize| {
            let filled = layout.rows.iter().filter(|row| !row.bare(*at).is_empty());
            used.contains(at) || 2 * filled.count() > layout.rows.len()
        };
        let last_needed = (0..selection.width).rfind(is_needed).filter(|_| split != Split::Lines);
        let mut types = layout.types.clone();
        for field in &selection.fields {
            match field.kind {
                FieldKind::Word(..) => types.columns[field.column] = Type::Text,
                FieldKind::Number { .. } => types.columns[field.column] = Type::Number,
                _ => {}
            }
        }
        let timestamp = selection
            .timestamp
            .as_ref()
            .filter(|timestamp| timestamp.time_kind != TimeKind::Labels);
        types.time = timestamp.map(|timestamp| timestamp.columns[0]);
        let is_whole = selection.by.is_none() && split == Split::None;
        let unused = (0..selection.width).filter(|at| is_whole && !used.contains(at));
        if sink.options.keep && split != Split::Lines {
            sink.kept.begin(&table.names);
        }
        Ok(Self {
            rows: 0,
            splitter: Splitter::new(layout.separator, split == Split::Paragraphs),
            names: table.names.clone(),
            types,
            split,
            least_width: last_needed.map_or(0, |at| at + 1),
            sequences: Sequences::new(name, split, selection.is_own_output),
            groupings: Grouping::candidates(table, unused),
            totals: Totals::new(table, &selection).filter(|_| split == Split::None),
            has_undated_row: false,
            empty: Skipped::default(),
            trailing: 0,
            commented: Skipped::default(),
            pieces: Vec::new(),
            row: ParsedRows::default(),
            dates: dates::Reader::default(),
            selection,
        })
    }

    pub fn is_interleaved(&self) -> bool {
        self.selection.by.is_some()
    }

    /// Reads the rows of `text`, which is whole lines, and returns the bytes consumed.
    pub fn parse(&mut self, text: &str, buffer: &TextBuffer, sink: &mut Sink) -> Result<usize> {
        let mut pieces = std::mem::take(&mut self.pieces);
        let is_row = |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with("# ");
        let last_rows = text.rsplit('\n').filter(is_row).nth(FOOTER_ROWS);
        // The rows before this have too many below them to be a footer.
        let inside = last_rows.map_or(0, |line| line.as_ptr().addr() - text.as_ptr().addr());
        let is_regular = self.split == Split::None && !sink.options.keep;
        let spans =
            self.read_plain_rows(&text[..if is_regular { inside } else { 0 }], &mut pieces, sink);
        let mut plain = spans.iter().zip(&pieces).filter(|(_, it)| it.rows.count > 0).peekable();
        let (mut at, mut line) = (0, buffer.line_of(text));
        while at < text.len() {
            // A piece that starts inside a quoted cell was misread, and is not used.
            while plain.next_if(|(span, _)| span.start < at).is_some() {}
            let rest = &text[at..];
            if let Some((_, piece)) = plain.next_if(|(span, _)| span.start == at) {
                let added = self.add_piece(piece, rest, line, sink)?;
                (at, line) = (at + piece.cells.start(added), line + added);
                continue;
            }
            let Some(length) = self.read_next(rest, line, at < inside, buffer, sink)? else {
                break;
            };
            line += memchr::memchr_iter(b'\n', &rest.as_bytes()[..length]).count();
            at += length;
        }
        self.pieces = pieces;
        if buffer.ended {
            self.finish(sink);
        }
        Ok(at)
    }

    /// Cuts `text` into pieces, and reads the regular rows at the start of each.
    fn read_plain_rows(
        &self,
        text: &str,
        pieces: &mut Vec<RegularRows>,
        sink: &Sink,
    ) -> Vec<Range<usize>> {
        let after = |start: usize| {
            let from = text.ceil_char_boundary(start + PIECE);
            (start < text.len()).then(|| start..from + first_line(&text[from..]).len())
        };
        let spans: Vec<_> = std::iter::successors(after(0), |span| after(span.end)).collect();
        pieces.resize_with(pieces.len().max(spans.len()), RegularRows::default);
        let (separator, selection) = (self.splitter.separator, &self.selection);
        let read = |(span, piece): (&Range<usize>, &mut RegularRows)| {
            piece.read(&text[span.clone()], separator, selection, sink);
        };
        // Starting the threads would take longer than a small file does.
        if spans.len() < 4 || rayon::current_num_threads() == 1 {
            spans.iter().zip(pieces).for_each(read);
        } else {
            parallel::map(spans.iter().zip(pieces), read);
        }
        spans
    }

    /// Adds the rows of a `piece` that starts `text`, up to the first invalid one, and returns
    /// their count.
    fn add_piece(
        &mut self,
        piece: &RegularRows,
        text: &str,
        line: usize,
        sink: &mut Sink,
    ) -> Result<usize> {
        let RegularRows { cells, rows } = piece;
        if let Some(first) = self.splitter.record(text) {
            self.groupings.iter_mut().for_each(|grouping| grouping.observe(&first));
        }
        let by = self.selection.by;
        let name = |row: usize| by.map(|column| &text[cells.cell(row, column)]);
        let step =
            |row: usize| rows.fields.iter().take(sink.width.unwrap_or(0)).map(move |it| it[row]);
        let is_invalid = |&row: &usize| sink.rules.check_step(step(row)).is_err();
        let count = (0..if sink.rules.is_scores() { rows.count } else { 0 })
            .find(is_invalid)
            .unwrap_or(rows.count);
        let mut start = 0;
        while start < count {
            let end = by
                .and_then(|_| (start..count).find(|&row| name(row) != name(start)))
                .unwrap_or(count);
            let Ok(sequence) = self.sequences.next(name(start).map(Cell), sink) else { break };
            self.add(rows, start..end, &mut sink.drafts[sequence], line)?;
            start = end;
        }
        Ok(start)
    }

    /// Reads or skips the row that starts `text`, and returns its length, or `None` if more text is
    /// needed. `is_inside` means that too many rows follow for it to be a footer.
    fn read_next(
        &mut self,
        text: &str,
        line: usize,
        is_inside: bool,
        buffer: &TextBuffer,
        sink: &mut Sink,
    ) -> Result<Option<usize>> {
        let width = self.selection.width;
        if let Some(comment) = self.splitter.comment(text, width) {
            let is_wide =
                self.splitter.record(comment).is_some_and(|it| it.cells.len() == width.max(2));
            if is_wide && self.splitter.separator != b' ' {
                self.commented.first_line.get_or_insert(line);
                self.commented.count += 1;
            }
            return Ok(Some(comment.len()));
        }
        let Some(row) = self.splitter.record(text) else {
            let error = || Error::new("a quote in this row is never closed").at(buffer.place(text));
            return if buffer.ended { Err(error()) } else { Ok(None) };
        };
        let is_blank = |cell: &Cell| {
            cell.bare().is_empty() || self.split == Split::Paragraphs && cell.0 == "NA"
        };
        // A spreadsheet may leave separators of another kind in a row that it has emptied.
        let is_emptied = || {
            self.types.time.is_some_and(|at| row.bare(at).is_empty())
                && row.texts().all(|text| text.bytes().all(|it| b",;".contains(&it)))
        };
        // pandas writes a gap in its only column as "", to distinguish it from an empty row.
        if (row.cells.iter().all(is_blank) || is_emptied())
            && !(width == 1 && row.cells[0].is_quoted() && self.split == Split::None)
        {
            self.sequences.end_part();
            if row.cells.len() == width && self.split == Split::None {
                self.empty.first_line.get_or_insert(line);
                self.trailing += 1;
            }
            return Ok(Some(row.raw.len()));
        }
        if !is_inside && self.may_be_footer(&row, sink) {
            let below: Vec<_> = self.splitter.records(text).take(2 * FOOTER_ROWS).collect();
            if below.len() < 2 * FOOTER_ROWS
                && below.iter().all(|row| self.may_be_footer(row, sink))
            {
                if !buffer.ended {
                    return Ok(None);
                } else if self.rows > 0 {
                    let first = quoted(row.texts().find(|it| !it.is_empty()).unwrap_or_default());
                    let count = counted(below.len().max(1), "row");
                    sink.notes
                        .push(format!("skipped {count} below the data, from line {line}: {first}"));
                    return Ok(Some(text.len()));
                }
            }
        }
        self.read_row(&row, line, buffer, sink)?;
        Ok(Some(row.raw.len()))
    }

    /// Whether a row would be a total or a note, if no data follows it.
    fn may_be_footer(&self, row: &Record, sink: &Sink) -> bool {
        let Selection { width, has_totals, is_own_output, by, .. } = self.selection;
        let fields = self.selection.fields.iter().map(|field| field.column);
        let is_undated =
            |time| !self.has_undated_row && self.types.of(row.bare(time)) == Type::Empty;
        let is_remark =
            || has_totals && width > 1 && row.bare(0).contains(' ') && row.filled() == 1;
        let is_odd = !(self.least_width..=width).contains(&row.cells.len())
            && self.split != Split::Lines
            || fields.chain([0]).chain(self.types.time).any(|at| self.types.is_misfit(row, at))
            || self.types.time.is_some_and(is_undated)
            || by.is_some_and(|at| row.bare(at).is_empty())
            || has_totals && is_total(row.bare(0))
            || is_remark();
        is_odd && !is_own_output && !self.splitter.is_corpus && !self.types.is_data(row)
            || self.totals.as_ref().is_some_and(|it| it.matches(row, &self.selection.fields, sink))
    }

    fn check_shape(&self, row: &Record, buffer: &TextBuffer) -> Result<()> {
        let (first, width) = (row.bare(0), self.selection.width);
        let columns = || counted(width, "column");
        if self.selection.has_totals && is_total(first) {
            let error = Error::new(format!("{} starts a total, among the data", quoted(first)));
            return Err(error.at(buffer.place(first)).mend("remove this row"));
        }
        if row.cells.len() < self.least_width {
            let error = Error::new(format!(
                "this row has {} of the table's {}",
                row.cells.len(),
                columns()
            ));
            return Err(error
                .at(buffer.place(row.raw.trim()))
                .mend("write NA for each missing value"));
        }
        match row.texts().skip(width).find(|text| !text.is_empty()) {
            Some(extra) => {
                Err(Error::new(format!("this row has more than the table's {}", columns()))
                    .at(buffer.place(extra))
                    .mend("put quotes round a value that holds the separator"))
            }
            None => Ok(()),
        }
    }

    /// Parses a whole row before it adds any of it, so that a stream never returns part of a step.
    fn read_row(
        &mut self,
        row: &Record,
        line: usize,
        buffer: &TextBuffer,
        sink: &mut Sink,
    ) -> Result<()> {
        self.check_shape(row, buffer)?;
        let locate = |names: &[String], column: usize, error: Error| {
            let cause = format!("{} (column {})", error.cause, quoted(&names[column]));
            Error { cause, ..error }.at(buffer.place(row.bare(column)))
        };
        let mut read = std::mem::take(&mut self.row);
        read.fields.resize_with(self.selection.fields.len(), || vec![0.0]);
        let Selection { fields, timestamp, is_own_output, by, .. } = &mut self.selection;
        for (field, value) in fields.iter_mut().zip(&mut read.fields) {
            let number = field.read(row.cell(field.column), *is_own_output, sink);
            value[0] = number.map_err(|error| locate(&self.names, field.column, error))?;
        }
        let step = read.fields.iter().take(sink.width.unwrap_or(0)).map(|values| values[0]);
        sink.rules.check_step(step).map_err(|error| error.at(buffer.place(row.raw)))?;
        let by = *by;
        if let Some(timestamp) = timestamp {
            let label = timestamp.label(|column| row.cell(column));
            let time = timestamp
                .number(&label, &mut self.dates)
                .or_else(|| sink.rules.is_marker(&label).then_some(f64::NAN));
            let time = time.ok_or_else(|| {
                let error = Error::new(format!(
                    "{} is not a time like those of the other rows",
                    quoted(&label)
                ));
                locate(
                    &self.names,
                    timestamp.columns[0],
                    error.mend("correct it, or leave it empty"),
                )
            })?;
            self.has_undated_row |= time.is_nan();
            read.labels.clear();
            read.labels.push(self.selection.unguarded(&label));
            read.times.clear();
            read.times.push(time);
        }
        let sequence = self.sequences.next(by.map(|column| row.cell(column)), sink);
        let sequence = sequence.map_err(|error| locate(&self.names, by.unwrap_or(0), error))?;
        if self.split == Split::Lines {
            let filled = |field: &Field| !row.bare(field.column).is_empty();
            let steps = self.selection.fields.iter().rposition(filled).map_or(0, |last| last + 1);
            let values: Vec<_> = read.fields[..steps].iter().map(|values| values[0]).collect();
            sink.drafts[sequence].extend_values(&values, sink.numeric == Some(true))?;
            self.rows += 1;
            self.sequences.end_part();
        } else {
            self.add(&read, 0..1, &mut sink.drafts[sequence], line)?;
        }
        if sink.options.keep {
            sink.kept.push(line, |column| row.cell(column).text())?;
        }
        self.groupings.iter_mut().for_each(|grouping| grouping.observe(row));
        self.row = read;
        Ok(())
    }

    /// Appends `rows[some]` to `draft`. `line` is the line of `rows[0]` in the file.
    fn add(
        &mut self,
        rows: &ParsedRows,
        some: Range<usize>,
        draft: &mut Draft,
        line: usize,
    ) -> Result<()> {
        self.empty.count += std::mem::take(&mut self.trailing);
        self.rows += some.len();
        self.totals.iter_mut().for_each(|totals| totals.add(rows, some.clone()));
        Ok(rows.append(some, line, &self.selection, draft)?)
    }

    fn finish(&mut self, sink: &mut Sink) {
        if let Skipped { first_line: Some(line), count } = self.commented {
            let skipped =
                format!("skipped {} after \"# \", from line {line} on", counted(count, "row"));
            sink.notes.push(format!("{skipped}; if that is data, put quotes round the first cell"));
        }
        if let Skipped { first_line: Some(line), count: count @ 1.. } = self.empty {
            let skipped = format!("skipped {}, from line {line} on", counted(count, "empty row"));
            sink.notes.push(format!("{skipped}; if they are gaps, write NA in them"));
        }
        Grouping::report(&self.groupings, self.types.time.is_some(), sink);
    }
}
