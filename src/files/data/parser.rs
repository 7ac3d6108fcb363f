//! Chooses the parser for a source and runs it on each window, for whole files and streams alike.

use super::buffer::{TextBuffer, WINDOW};
use super::decoding::Decoding;
use super::draft::Draft;
use super::sink::Sink;
use super::source::ConvertedFrom;
use super::table::TableParser;
use super::text::{self, TextParser};
use super::{Failure, Input, Source};
use crate::files::{Error, Place, Result, ensure_room};

/// The most text that may pass without a value. It ends the reading of an endless stream of blanks.
const IDLE_BYTES: usize = 32 << 20;
/// More than all the small allocations that one window of text can cause.
const HEADROOM: usize = 96 << 20;

pub(super) enum Format {
    Text(Box<TextParser>),
    Table(Box<TableParser>),
}

pub(super) struct Parser {
    pub buffer: TextBuffer,
    pub format: Format,
    /// The name of a source that is taken for text, until its start shows whether it is a table.
    undecided: Option<String>,
    is_stream: bool,
    /// The bytes consumed since the last value.
    idle: usize,
}

impl Parser {
    /// The parser of a stream decides the format as soon as it can, without waiting for a whole
    /// window.
    pub fn open(source: &Source, sink: &mut Sink, is_stream: bool) -> Result<(Self, Decoding)> {
        let inline = matches!(source, Source::Inline(_));
        let (bytes, converted_from) = source.open_text(&sink.options, &mut sink.notes)?;
        let encoding = sink
            .options
            .encoding
            .as_deref()
            .filter(|_| !inline && converted_from == ConvertedFrom::Nothing);
        let name = source.sequence_name();
        let input = source.input(&sink.options);
        let is_undecided = input == Input::Text && sink.options.input.is_none() && !inline;
        let undecided = is_undecided.then(|| name.clone());
        let is_table = converted_from != ConvertedFrom::Nothing
            || matches!(input, Input::Csv | Input::Tsv) && !sink.options.tagged;
        if let Some(flag) = sink.options.table_flag().filter(|_| !is_table) {
            return Err(Error::new(format!(
                "{flag} needs a table, and this is read as a run of values"
            )));
        } else if sink.options.sheet.is_some() && converted_from != ConvertedFrom::Sheet {
            return Err(Error::new("--sheet needs a workbook"));
        }
        let format = match is_table {
            true => Format::Table(Box::new(TableParser::new(name, converted_from, is_stream))),
            false => Format::Text(Box::new(TextParser::new(name, input == Input::Fasta, inline))),
        };
        let window = match (source, &format) {
            // Enough rows to share among the threads.
            (_, Format::Table(_)) => 2 * WINDOW,
            (Source::Inline(text), _) => WINDOW.min(text.len() + 1),
            _ => WINDOW,
        };
        let decoding = Decoding::new(bytes, encoding, window)?;
        Ok((Self { buffer: TextBuffer::new(), format, undecided, is_stream, idle: 0 }, decoding))
    }

    /// Moves every complete value from the buffer to the sink.
    pub fn parse(&mut self, sink: &mut Sink) -> Result<(), Failure> {
        if !self.buffer.ended {
            ensure_room(HEADROOM).map_err(Error::from)?;
        }
        if self.undecided.is_some()
            && !self.buffer.ended
            && self.buffer.text.trim().is_empty()
            && self.is_stream
        {
            return Ok(());
        }
        if let Some(name) =
            self.undecided.take().filter(|_| text::is_table(&self.buffer, sink, self.is_stream))
        {
            if !text::has_wanted_columns(&self.buffer, sink) {
                sink.notes
                    .push("read it as a table; --input text reads it as a run of values".into());
            }
            self.format = Format::Table(Box::new(TableParser::new(
                name,
                ConvertedFrom::Nothing,
                self.is_stream,
            )));
        }
        let (consumed, busy) = match &mut self.format {
            Format::Table(table) => {
                let before = table.rows();
                self.buffer.end_line();
                (table.parse(&self.buffer, sink)?, table.rows() > before)
            }
            Format::Text(text) => {
                let from = sink.drafts.len().saturating_sub(1);
                let count =
                    |sink: &Sink| sink.drafts[from..].iter().map(Draft::count).sum::<usize>();
                let before = count(sink);
                (text.parse(&self.buffer, sink)?, count(sink) > before)
            }
        };
        self.buffer.consume(consumed);
        self.idle = if busy { 0 } else { self.idle + consumed };
        if self.idle > IDLE_BYTES {
            let error = Error::new("this is past the limit of 32 MB of text without a value");
            return Err(error.at(Place::line(self.buffer.line)).into());
        }
        Ok(())
    }
}
