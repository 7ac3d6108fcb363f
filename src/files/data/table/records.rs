//! Rows and cells. `csv_core` finds them, and each keeps its slice of the text, which gives its
//! place in a message and shows whether it was quoted.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

use crate::files::data::buffer::first_line;

/// The separator of a table that has one column. Text never holds this byte.
pub(super) const NO_SEPARATOR: u8 = 0;
/// The most cells in a row, chosen or not.
pub(super) const WIDEST: usize = 100_000;

/// The text of a cell, with any quotes and surrounding space.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a>(pub &'a str);

impl<'a> Cell<'a> {
    fn between_quotes(self) -> Option<&'a str> {
        self.0.trim().strip_prefix('"')?.strip_suffix('"')
    }

    pub fn is_quoted(self) -> bool {
        self.between_quotes().is_some()
    }

    /// The text without its quotes, but with any space inside them.
    pub fn untrimmed(self) -> &'a str {
        self.between_quotes().unwrap_or(self.0)
    }

    /// The text without the space and the quotes around it.
    #[inline]
    pub fn bare(self) -> &'a str {
        let is_plain = |byte: &u8| (b'#'..=b'~').contains(byte);
        let bytes = self.0.as_bytes();
        if bytes.first().is_some_and(is_plain) && bytes.last().is_some_and(is_plain) {
            return self.0;
        }
        self.untrimmed().trim()
    }

    /// Like [`Cell::bare`], with doubled quotes made single.
    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        let bare = self.bare();
        let has_escapes = bare.len() < self.0.len() && bare.contains("\"\"");
        if has_escapes { bare.replace("\"\"", "\"").into() } else { bare.into() }
    }
}

/// One row.
pub(super) struct Record<'a> {
    /// Its text, with the line break.
    pub raw: &'a str,
    /// At least one cell, and at most one more than [`WIDEST`].
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Record<'a> {
    /// The cell in `column`, which is empty if the row is too short.
    pub fn cell(&self, column: usize) -> Cell<'a> {
        let end = || Cell(&self.raw[self.raw.trim_end().len()..][..0]);
        self.cells.get(column).copied().unwrap_or_else(end)
    }

    pub fn bare(&self, column: usize) -> &'a str {
        self.cell(column).bare()
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter().map(|cell| cell.bare())
    }

    /// How many cells are not empty.
    pub fn filled(&self) -> usize {
        self.texts().filter(|text| !text.is_empty()).count()
    }
}

/// Cuts text into records.
pub(super) struct Splitter {
    pub separator: u8,
    /// Whether the text is a corpus with a token to a line, where `"` and `#` may be tokens.
    pub is_corpus: bool,
    reader: csv_core::Reader,
}

impl Splitter {
    pub fn new(separator: u8, is_corpus: bool) -> Self {
        let reader =
            ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build();
        Self { separator, is_corpus, reader }
    }

    /// The record that starts `text`, which is whole lines, or `None` if a quote is left open.
    pub fn record<'a>(&mut self, text: &'a str) -> Option<Record<'a>> {
        let (mut cells, mut at) = (Vec::new(), 0);
        loop {
            let rest = &text[at..];
            let spaces = rest.len() - rest.trim_start_matches(' ').len();
            let end = spaces + self.cell_length(&rest[spaces..], text)?;
            let is_padding = self.separator == b' ' && end == spaces && !cells.is_empty();
            if cells.len() <= WIDEST && !is_padding {
                cells.push(Cell(&rest[..end]));
            }
            at += end + 1;
            if rest.as_bytes()[end] == b'\n' {
                return Some(Record { raw: &text[..at], cells });
            }
        }
    }

    /// The length of the cell that starts `text`, within the `row` that holds it.
    fn cell_length(&mut self, text: &str, row: &str) -> Option<usize> {
        let bytes = text.as_bytes();
        if bytes.first() == Some(&b'\n') {
            return Some(0);
        }
        if self.is_corpus && text.starts_with('"') {
            let end = memchr::memchr2(self.separator, b'\n', bytes)?;
            let is_unpaired = || first_line(row).matches('"').count() % 2 == 1;
            if !Cell(&text[..end]).is_quoted() && (self.separator <= b' ' || is_unpaired()) {
                return Some(end);
            }
        }
        // An unclosed quote is scanned again with each window, so it is detected by a fast search
        // first.
        if text.starts_with('"') {
            memchr::memchr(b'"', &bytes[1..])?;
        }
        self.reader.reset();
        let (mut length, mut unused) = (0, [0; 64]);
        while length < bytes.len() {
            let (result, count, _) = self.reader.read_field(&bytes[length..], &mut unused);
            length += count;
            if let ReadFieldResult::Field { .. } = result {
                // A stray quote would otherwise make one cell of all the rows up to the next quote.
                let cell = &text[..length - 1];
                let is_closed = || {
                    Cell(cell)
                        .between_quotes()
                        .is_some_and(|it| !it.replace("\"\"", "").contains('"'))
                };
                let is_stray = cell.starts_with('"') && cell.contains('\n') && !is_closed();
                return (!is_stray).then_some(cell.len());
            }
        }
        None
    }

    /// The line that starts `text`, if it is a comment or the fence of pasted Markdown.
    pub fn comment<'a>(&mut self, text: &'a str, width: usize) -> Option<&'a str> {
        let line =
            ["# ", "#\n", "```"].iter().any(|it| text.starts_with(it)).then(|| first_line(text))?;
        let is_token =
            self.is_corpus && self.record(line).is_some_and(|it| it.cells.len() == width);
        (!is_token).then_some(line)
    }

    /// The records of `text` that are not empty or comments, as far as a quote that is left open.
    pub fn records<'a>(&mut self, mut text: &'a str) -> impl Iterator<Item = Record<'a>> {
        let next = move || {
            while let Some(line) = self.comment(text, 0) {
                text = &text[line.len()..];
            }
            self.record(text).inspect(|record| text = &text[record.raw.len()..])
        };
        std::iter::from_fn(next).filter(|record| record.filled() > 0)
    }
}
