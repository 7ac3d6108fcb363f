//! Tables. The first rows decide the layout, each column's type and the columns to read. The body
//! is the run of rows that fit those types.

mod body;
mod cells;
mod choice;
mod columns;
mod fields;
mod grouping;
mod header;
mod layout;
mod plain;
mod records;
mod select;
mod sequences;
mod timestamp;
mod totals;
mod types;

use foldhash::HashSet;

use self::body::Body;
use self::columns::Columns;
use self::layout::{Layout, SAMPLE_ROWS};
use super::Failure;
use super::alphabet::fold;
use super::buffer::TextBuffer;
use super::sink::Sink;
use super::source::ConvertedFrom;
use crate::files::Error;

/// The layout is decided once this many bytes have been read, even if they are few rows.
const SAMPLE_BYTES: usize = 2 << 20;

pub(super) struct TableParser {
    name: String,
    converted_from: ConvertedFrom,
    /// Whether the layout must be decided as soon as one row of data has arrived.
    is_stream: bool,
    body: Option<Body>,
}

impl TableParser {
    pub fn new(name: String, converted_from: ConvertedFrom, is_stream: bool) -> Self {
        Self { name, converted_from, is_stream, body: None }
    }

    /// How many rows of data have been read.
    pub fn rows(&self) -> usize {
        self.body.as_ref().map_or(0, |body| body.rows)
    }

    /// Whether later rows may continue any of its sequences, and not just the last.
    pub fn is_interleaved(&self) -> bool {
        self.body.as_ref().is_some_and(Body::is_interleaved)
    }

    /// Reads every complete row, and returns the bytes consumed.
    pub fn parse(&mut self, buffer: &TextBuffer, sink: &mut Sink) -> Result<usize, Failure> {
        let text = buffer.whole_lines();
        let start = match self.body {
            Some(_) => 0,
            None => self.start(text, buffer, sink)?,
        };
        let Some(body) = &mut self.body else { return Ok(start) };
        Ok(start + body.parse(&text[start..], buffer, sink)?)
    }

    /// Creates the body once there is enough text to decide the layout, and returns the bytes to
    /// skip.
    fn start(
        &mut self,
        text: &str,
        buffer: &TextBuffer,
        sink: &mut Sink,
    ) -> Result<usize, Failure> {
        if text.trim().is_empty() {
            return Ok(text.len());
        }
        let enough =
            buffer.ended || text.len() > SAMPLE_BYTES || text.lines().nth(SAMPLE_ROWS).is_some();
        if !enough && !self.is_stream {
            return Ok(0);
        }
        let layout = Layout::new(text, self.converted_from, &asked_for(sink), sink)?;
        let Some(last) = layout.rows.last() else { return Ok(if enough { text.len() } else { 0 }) };
        if !enough && layout.types.fits(last) == 0 && !last.texts().any(|it| sink.declares(it)) {
            return Ok(0);
        }
        if let Some(row) = layout.skipped {
            let line = buffer.place(row).line;
            sink.notes.push(format!("skipped line {line}, which is neither the header nor data"));
        }
        if let (None, [zero, below @ ..]) = (&layout.header, &layout.rows[..])
            && zero.texts().eq(["0"])
            && below.len() > 1
            && below.iter().all(|row| row.bare(0).contains('.'))
            && sink.wanted_columns().is_empty()
        {
            return Err(Error::new("the first 0 may be a value, or the header that pandas writes")
                .at(buffer.place(zero.bare(0)))
                .mend("add --column 0 if it is the header, or --column 1 if it is a value")
                .into());
        }
        self.body = Some(Body::new(&self.name, &Columns::new(&layout), sink)?);
        Ok(layout.start)
    }
}

/// The folded names of the columns that the user or the model asks for.
pub(super) fn asked_for(sink: &Sink) -> HashSet<String> {
    let roles = [&sink.reading.by, &sink.reading.time, &sink.options.labels].into_iter().flatten();
    let states = sink.states.names.iter().filter(|_| sink.rules.is_scores());
    let names = sink.wanted_columns().iter().chain(roles).chain(&sink.reading.track).chain(states);
    let with_stem = |name: &'_ String| {
        let stem = name.rsplit_once(':').map_or(&name[..], |(stem, _)| stem);
        [name, stem].map(|it| fold(it.trim()).into_owned())
    };
    names.flat_map(with_stem).collect()
}
