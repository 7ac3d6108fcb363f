//! Writing a command's result: some tables and sentences, or one JSON object.

pub mod json;
mod steps;

use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use serde::Serialize;

use super::failure::print_stderr;
use super::progress::Progress;
use super::{Failure, Result};
use crate::engine::spans::{Span, batches, in_order};
use crate::files::output::{self, Column, Format, Table, nats_digits};
use crate::math::significant;
use crate::model::{Sequence, printable};

/// A result that is being written.
pub struct Report<'a> {
    pub format: Format,
    out: &'a mut dyn Write,
    /// The kind of block written last, which decides whether a blank line precedes the next.
    last: Option<Block>,
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Sentence,
    Other,
}

/// Calls `write` with buffered standard output, and flushes it.
pub fn print(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

/// Applies `make` in parallel to the `wanted` steps of `data`, in batches of up to `batch_size`
/// steps, and passes the results to `take` in order.
pub fn in_batches<T: Send>(
    data: &[Sequence],
    wanted: impl Fn(&Sequence) -> Range<usize>,
    batch_size: usize,
    make: impl Fn(Vec<Span>) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    // A bar would be mixed with results that go to the terminal or to a pager.
    let progress = Path::new("/dev/stdout").is_file().then(|| Progress::start("writing"));
    let (all, mut done) = (data.iter().map(|it| wanted(it).len()).sum::<usize>(), 0);
    let make_and_count = |spans: Vec<Span>| {
        let steps: usize = spans.iter().map(|span| span.steps.len()).sum();
        Ok((steps, make(spans)?))
    };
    in_order(batches(data, wanted, batch_size), make_and_count, |(steps, result)| {
        done += steps;
        progress.iter().for_each(|bar| bar.show(Some(done as f64 / all as f64), String::new));
        take(result)
    })
}

/// Formats a log-likelihood to six digits, or to two decimal places if that is more.
pub fn nats(value: f64) -> String {
    significant(value, nats_digits(value))
}

impl<'a> Report<'a> {
    pub fn new(out: &'a mut dyn Write, format: Format) -> Self {
        Self { format, out, last: None }
    }

    /// Calls `write` with a report on standard output.
    pub fn print(format: Format, write: impl FnOnce(&mut Report) -> Result<()>) -> Result<()> {
        print(|out| write(&mut Report::new(out, format)))
    }

    fn begin(&mut self, block: Block) -> io::Result<&mut dyn Write> {
        // Markdown and LaTeX would run adjacent lines together.
        let joins = self.format == Format::Table && block == Block::Sentence;
        if self.last.replace(block).is_some_and(|last| !(joins && last == block)) {
            self.out.write_all(b"\n")?;
        }
        Ok(self.out)
    }

    /// Starts a block, and returns the output for a caller that formats the block itself.
    pub fn block(&mut self) -> io::Result<&mut dyn Write> {
        self.begin(Block::Other)
    }

    pub fn table(&mut self, columns: impl IntoIterator<Item = Column>) -> io::Result<Table<'_>> {
        let format = self.format;
        Ok(Table::new(self.block()?, format, columns))
    }

    /// Writes an explanatory sentence. It is omitted from formats for programs, such as CSV.
    pub fn sentence(&mut self, sentence: impl AsRef<str>) -> io::Result<()> {
        if !self.format.is_for_people() {
            return Ok(());
        }
        let text = self.format.escaped(sentence.as_ref());
        writeln!(self.begin(Block::Sentence)?, "{text}")
    }

    /// Writes a sentence that is part of the result. In formats for programs it goes to stderr.
    pub fn result_sentence(&mut self, sentence: &str) -> io::Result<()> {
        if !self.format.is_for_people() {
            print_stderr(printable(sentence));
        }
        self.sentence(sentence)
    }

    /// Writes the whole result as one JSON value. Numbers that are not finite are `null`.
    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        // The serializer makes many small writes, so a buffer saves a dynamic call for each.
        let mut out = BufWriter::with_capacity(1 << 12, &mut *self.out);
        match output::json::write(&mut out, value) {
            Err(error) if !error.is_io() => return Err(Failure::input(error.to_string())),
            other => other.map_err(io::Error::from)?,
        }
        Ok(out.into_inner().map_err(io::Error::from)?.write_all(b"\n")?)
    }

    /// Writes the whole result as an object with the keys of `header`, and then `sequences`.
    pub fn json_sequences(
        &mut self,
        header: impl Serialize,
        sequences: impl Serialize,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Whole<T, S> {
            #[serde(flatten)]
            header: T,
            sequences: S,
        }
        self.json(&Whole { header, sequences })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
