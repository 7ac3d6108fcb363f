//! The loop that whole files and streams share: text in, steps out.

use super::decoding::Decoding;
use super::draft::Draft;
use super::feed::{Feed, WINDOW};
use super::sink::Sink;
use super::source::Origin;
use super::table::Table;
use super::text::{self, Text};
use super::{Failure, Input, Source};
use crate::files::{Error, Place, Result, ensure_room};

/// The most text that may pass without a value, which is what stops an endless file of blanks.
const IDLE_BYTES: usize = 32 << 20;
/// More than all the small allocations that one window of text can cause.
const HEADROOM: usize = 96 << 20;

pub(super) enum Format {
    Text(Box<Text>),
    Table(Box<Table>),
}

pub(super) struct Parser {
    pub feed: Feed,
    pub format: Format,
    /// The name of a source that is taken for text, until its start shows whether it is a table.
    unsure: Option<String>,
    live: bool,
    idle: usize,
}

impl Parser {
    /// A `live` parser makes its choices as soon as it can, and not from a whole window.
    pub fn open(source: &Source, sink: &mut Sink, live: bool) -> Result<(Self, Decoding)> {
        let inline = matches!(source, Source::Inline(_));
        let (bytes, origin) = source.open_text(&sink.options, &mut sink.notes)?;
        let encoding =
            sink.options.encoding.as_deref().filter(|_| !inline && origin == Origin::Text);
        let name = source.sequence_name();
        let input = source.input(&sink.options);
        let is_unsure = input == Input::Text && sink.options.input.is_none() && !inline;
        let unsure = is_unsure.then(|| name.clone());
        let is_table = origin != Origin::Text
            || matches!(input, Input::Csv | Input::Tsv) && !sink.options.tagged;
        if let Some(flag) = sink.options.table_flag().filter(|_| !is_table) {
            return Err(Error::new(format!(
                "{flag} needs a table, and this is read as a run of values"
            )));
        } else if sink.options.sheet.is_some() && origin != Origin::Sheet {
            return Err(Error::new("--sheet needs a workbook"));
        }
        let format = match is_table {
            true => Format::Table(Box::new(Table::new(name, origin, live))),
            false => Format::Text(Box::new(Text::new(name, input == Input::Fasta, inline))),
        };
        let window = match (source, &format) {
            // Enough rows to share among the threads.
            (_, Format::Table(_)) => 2 * WINDOW,
            (Source::Inline(text), _) => WINDOW.min(text.len() + 1),
            _ => WINDOW,
        };
        let decoding = Decoding::new(bytes, encoding, window)?;
        Ok((Self { feed: Feed::new(), format, unsure, live, idle: 0 }, decoding))
    }

    /// Moves every complete value from the feed to the sink.
    pub fn parse(&mut self, sink: &mut Sink) -> Result<(), Failure> {
        if !self.feed.ended {
            ensure_room(HEADROOM).map_err(Error::from)?;
        }
        if self.unsure.is_some()
            && !self.feed.ended
            && self.feed.text.trim().is_empty()
            && self.live
        {
            return Ok(());
        }
        if let Some(name) =
            self.unsure.take().filter(|_| text::is_table(&self.feed, sink, self.live))
        {
            if !text::has_wanted_columns(&self.feed, sink) {
                sink.notes
                    .push("read it as a table; --input text reads it as a run of values".into());
            }
            self.format = Format::Table(Box::new(Table::new(name, Origin::Text, self.live)));
        }
        let (consumed, busy) = match &mut self.format {
            Format::Table(table) => {
                let before = table.rows();
                self.feed.end_line();
                (table.parse(&self.feed, sink)?, table.rows() > before)
            }
            Format::Text(text) => {
                let from = sink.drafts.len().saturating_sub(1);
                let count =
                    |sink: &Sink| sink.drafts[from..].iter().map(Draft::count).sum::<usize>();
                let before = count(sink);
                (text.parse(&self.feed, sink)?, count(sink) > before)
            }
        };
        self.feed.consume(consumed);
        self.idle = if busy { 0 } else { self.idle + consumed };
        if self.idle > IDLE_BYTES {
            let error = Error::new("this is past the limit of 32 MB of text without a value");
            return Err(error.at(Place::line(self.feed.line)).into());
        }
        Ok(())
    }
}
