//! Sources of data, and reading their bytes.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::binary::catch_panic;
use super::{Input, Options, json, parquet, workbook};
use crate::files::{Error, Result, ensure_room};

/// The largest workbook, Parquet or JSON file, each of which is held whole.
const MOST_BINARY_BYTES: u64 = 1 << 30;

/// Where data comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A file, which is unpacked if its name ends in `.gz`.
    File(PathBuf),
    /// Standard input.
    Stdin,
    /// Text that the user typed. It is in the model's units.
    Inline(String),
    /// The content of a file, held in memory.
    Kept {
        /// The file's name, whose extension gives its kind.
        name: String,
        /// Its content.
        bytes: Arc<[u8]>,
    },
}

/// What a source's text was converted from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ConvertedFrom {
    /// The source is text already.
    Nothing,
    /// A sheet of a workbook. The separator is a comma.
    Sheet,
    /// Parquet or JSON. The separator is a comma, and the first row is the header.
    Records,
}

/// How much of the input has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The bytes read so far, as they are stored.
    pub bytes: u64,
    /// The bytes in all, unless some come from a pipe.
    pub total: Option<u64>,
}

impl Source {
    /// The source that a command-line argument names, where `-` is standard input.
    pub fn from_argument(argument: impl Into<PathBuf>) -> Self {
        let path = argument.into();
        if path.as_os_str() == "-" { Self::Stdin } else { Self::File(path) }
    }

    /// Its name in messages.
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Stdin => "stdin".into(),
            Self::Inline(_) => "--obs".into(),
            Self::Kept { name, .. } => name.clone(),
        }
    }

    /// The path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// The same data, in a form that can be read more than once.
    pub fn kept(self) -> Result<Self> {
        if self != Self::Stdin {
            return Ok(self);
        }
        let (name, mut bytes) = (self.name(), Vec::new());
        io::stdin().read_to_end(&mut bytes).map_err(|error| Error::io("read", &name, &error))?;
        // Sharing the bytes copies them, which must not be what exhausts memory.
        ensure_room(bytes.len())?;
        Ok(Self::Kept { name, bytes: bytes.into() })
    }

    /// The name of its sequence, unless the content gives one.
    pub(super) fn sequence_name(&self) -> String {
        if let Self::Inline(_) = self { "observations".into() } else { self.name() }
    }

    /// The kind of file, from the flags or else the extension.
    pub(super) fn input(&self, options: &Options) -> Input {
        let name = self.name().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit_once('.').map(|(_, last)| last);
        let needs_table = options.table_flag().is_some() && !matches!(self, Self::Inline(_));
        let otherwise = if options.sheet.is_some() {
            Input::Workbook
        } else if needs_table {
            Input::Csv
        } else {
            Input::Text
        };
        options.input.or(extension.and_then(Input::of_extension)).unwrap_or(otherwise)
    }

    pub(super) fn is_gzip(&self) -> bool {
        self.name().to_lowercase().ends_with(".gz")
    }

    /// Its size in bytes as stored, if that is known before it is read.
    pub(super) fn size(&self) -> Option<u64> {
        match self {
            Self::File(path) => path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len()),
            Self::Stdin => None,
            Self::Inline(text) => Some(text.len() as u64),
            Self::Kept { bytes, .. } => Some(bytes.len() as u64),
        }
    }

    /// Opens it as text. A workbook, a Parquet file or saved JSON is given as CSV.
    pub(super) fn open_text(
        &self,
        options: &Options,
        notes: &mut Vec<String>,
    ) -> Result<(Bytes, ConvertedFrom)> {
        let (input, mut bytes) = (self.input(options), self.open()?);
        let is_json = options.input.is_none()
            && self.name().to_lowercase().trim_end_matches(".gz").ends_with(".json");
        if !is_json && !matches!(input, Input::Workbook | Input::Parquet) {
            return Ok((bytes, ConvertedFrom::Nothing));
        }
        let mut content = Vec::new();
        let read = bytes.reader.take(MOST_BINARY_BYTES + 1).read_to_end(&mut content);
        if read.map_err(|error| Error::io("read", self.name(), &error))? as u64 > MOST_BINARY_BYTES
        {
            return Err(Error::new("it is past the limit of 1 GB for a file of this kind"));
        }
        ensure_room(content.len())?;
        (bytes.file, bytes.size) = (None, bytes.size.map(|_| content.len() as u64));
        if is_json {
            // A JSON list is read as any pasted list is.
            let is_object = content.trim_ascii_start().starts_with(b"{");
            bytes.reader =
                Box::new(Cursor::new(if is_object { json::to_csv(&content)? } else { content }));
            return Ok((
                bytes,
                if is_object { ConvertedFrom::Records } else { ConvertedFrom::Nothing },
            ));
        } else if input == Input::Parquet {
            bytes.reader = Box::new(catch_panic("a Parquet file", || {
                parquet::CsvReader::new(content.into())
            })?);
            return Ok((bytes, ConvertedFrom::Records));
        }
        let text = catch_panic("a workbook", || {
            workbook::to_csv(content.into(), options.sheet.as_deref(), notes)
        })?;
        bytes.reader = Box::new(Cursor::new(text));
        Ok((bytes, ConvertedFrom::Sheet))
    }

    pub(super) fn open(&self) -> Result<Bytes> {
        let name = self.name();
        let mut file = None;
        let mut reader: Box<dyn Read + Send> = match self {
            Self::File(path) => {
                let opened = File::open(path).map_err(|error| Error::io("read", path, &error))?;
                file = opened.try_clone().ok().filter(|_| self.size().is_some());
                Box::new(opened)
            }
            Self::Stdin => Box::new(io::stdin()),
            Self::Inline(text) => Box::new(Cursor::new(text.clone())),
            Self::Kept { bytes, .. } => Box::new(Cursor::new(bytes.clone())),
        };
        if self.is_gzip() {
            reader = Box::new(MultiGzDecoder::new(reader));
        }
        Ok(Bytes { name, reader, file, size: self.size(), count: 0 })
    }
}

/// An open source.
pub(super) struct Bytes {
    pub name: String,
    size: Option<u64>,
    reader: Box<dyn Read + Send>,
    /// A second handle, whose position shows how much of a compressed file has been read.
    file: Option<File>,
    count: u64,
}

impl Bytes {
    /// Reads whatever has arrived. It returns 0 only at the end.
    pub fn read_some(&mut self, buffer: &mut [u8]) -> Result<usize> {
        loop {
            match self.reader.read(buffer) {
                Ok(count) => {
                    self.count += count as u64;
                    return Ok(count);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    return Err(error
                        .downcast()
                        .unwrap_or_else(|error| Error::io("read", &self.name, &error)));
                }
            }
        }
    }

    /// Reads until `buffer` is full or the source ends.
    pub fn read_full(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.read_some(&mut buffer[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }

    /// How many bytes have been read, as stored and not as decompressed.
    pub fn position(&self) -> u64 {
        let given = self.count.min(self.size.unwrap_or(u64::MAX));
        self.file.as_ref().and_then(|mut file| file.stream_position().ok()).unwrap_or(given)
    }

    /// The file, if the source is one.
    pub fn file(&self) -> Option<&File> {
        self.file.as_ref()
    }
}
