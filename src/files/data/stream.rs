//! Data that is still arriving, from a pipe or a growing file.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::time::Duration;

use super::decoding::{Decoding, Window};
use super::parser::{Format, Parser};
use super::sink::Sink;
use super::{Input, Options, Source, Target, take_steps};
use crate::files::{Error, Result};
use crate::model::{Model, Sequence};

/// How long to wait before looking at the end of a growing file again.
const PAUSE: Duration = Duration::from_millis(50);
/// The bytes at each end of what has been read that show whether a file has been rewritten.
const FINGERPRINT: u64 = 256;

/// Reads text or CSV a little at a time, and keeps none of the steps that it has returned.
pub struct Stream {
    source: Source,
    grows: bool,
    parser: Parser,
    decoding: Decoding,
    window: Window,
    sink: Sink,
    /// How many sequences have ended and been dropped.
    closed: usize,
    /// The first and the last bytes that have been read of a growing file.
    fingerprint: Vec<u8>,
    /// An error that is held back until the values before it have been returned.
    error: Option<Error>,
}

/// What has arrived since the last batch.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The new steps of each sequence that has any.
    pub pieces: Vec<Piece>,
    /// Notes for the user on how they were read.
    pub notes: Vec<String>,
}

/// Some steps of one sequence.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Which sequence of the stream these steps continue.
    pub index: usize,
    /// The steps, under that sequence's name.
    pub sequence: Sequence,
}

impl Stream {
    /// Opens `source`. With `follow`, a file does not end, but is watched for more.
    pub fn open(source: &Source, model: &Model, options: &Options, follow: bool) -> Result<Self> {
        if matches!(source.input(options), Input::Npy | Input::Workbook | Input::Parquet)
            && (follow || source.input(options) == Input::Npy)
        {
            let error = Error::new("this kind of file cannot be read as it arrives");
            return Err(error.in_file(source.name()).mend("use text or CSV"));
        } else if options.transition_scores.is_some() {
            return Err(Error::new("--transition-scores needs the whole data, not a stream"));
        }
        let mut sink = Sink::new(Target::Model(model), options);
        let (parser, decoding) =
            Parser::open(source, &mut sink, true).map_err(|it| it.in_file(source.name()))?;
        let grows = follow && decoding.bytes.file().is_some();
        let (source, window) = (source.clone(), Window::default());
        Ok(Self {
            source,
            grows,
            parser,
            decoding,
            window,
            sink,
            closed: 0,
            fingerprint: Vec::new(),
            error: None,
        })
    }

    /// The next values, or `None` at the end. It waits for a pipe. For a file that has not grown it
    /// gives an empty batch after a short pause, so that the caller can stop.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        self.advance().map_err(|error| error.in_file(self.source.name()))
    }

    fn advance(&mut self) -> Result<Option<Batch>> {
        self.error.clone().map_or(Ok(()), Err)?;
        if self.parser.buffer.ended {
            return Ok(None);
        } else if self.grows && self.read_fingerprint().is_none_or(|it| it != self.fingerprint) {
            self.reopen("was rewritten")?;
        }
        let has_grown = self.decoding.poll(&mut self.window, self.grows)?;
        self.parser.buffer.take(&mut self.window)?;
        if has_grown && self.grows {
            self.fingerprint = self.read_fingerprint().unwrap_or_default();
        } else if self.grows {
            if self.is_replaced() {
                self.reopen("was replaced by another file")?;
            }
            std::thread::sleep(PAUSE);
            return Ok(Some(Batch {
                pieces: Vec::new(),
                notes: self.sink.take_notes(&self.source.name()),
            }));
        }
        self.error = self.parser.parse(&mut self.sink).err().map(Error::from);
        let mut pieces = Vec::new();
        let taken = take_steps(&mut self.sink, true, &mut |at, sequence, _| {
            pieces.extend(
                (!sequence.is_empty()).then(|| Piece { index: self.closed + at, sequence }),
            );
        });
        self.error = taken.err().or(self.error.take());
        if let Some(error) = self.error.clone().filter(|_| pieces.is_empty()) {
            return Err(error);
        }
        if !matches!(&self.parser.format, Format::Table(table) if table.is_interleaved()) {
            let ended = self.sink.drafts.len().saturating_sub(1);
            self.sink.drafts.drain(..ended);
            self.closed += ended;
        }
        Ok(Some(Batch { pieces, notes: self.sink.take_notes(&self.source.name()) }))
    }

    /// What the open file now holds at both ends of the part that has been read.
    fn read_fingerprint(&self) -> Option<Vec<u8>> {
        let (mut file, read) = (self.decoding.bytes.file()?, self.decoding.bytes.position());
        let length = read.min(FINGERPRINT);
        let mut bytes = vec![0; 2 * length as usize];
        // The second read leaves the file where it was.
        for (start, part) in
            [0, read - length].into_iter().zip(bytes.chunks_mut(length.max(1) as usize))
        {
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(part)).ok()?;
        }
        Some(bytes)
    }

    /// Whether the path now names another file, as it does once a log has been rotated.
    fn is_replaced(&self) -> bool {
        #[cfg(unix)]
        let identity = |file: Metadata| std::os::unix::fs::MetadataExt::ino(&file);
        #[cfg(not(unix))]
        let identity = |file: Metadata| file.created().ok();
        let open = self.decoding.bytes.file().map(File::metadata).and_then(Result::ok);
        let named = self.source.path().and_then(|path| path.metadata().ok());
        open.zip(named).is_some_and(|(open, named)| identity(open) != identity(named))
    }

    /// Reads the file again from its start, as new sequences.
    fn reopen(&mut self, event: &str) -> Result<()> {
        self.closed += std::mem::take(&mut self.sink.drafts).len();
        (self.sink.plan, self.sink.timeline, self.fingerprint) = Default::default();
        (self.parser, self.decoding) = Parser::open(&self.source, &mut self.sink, true)?;
        self.sink.notes.push(format!("it {event}, so it is read from its start as a new sequence"));
        Ok(())
    }
}
