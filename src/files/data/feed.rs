//! A window of decoded text that moves through a source, and knows its line numbers.

use super::decoding::Window;
use crate::files::{Error, Place, Result};

/// The bytes read at a time. They stay in the cache while they are decoded and parsed.
pub(super) const WINDOW: usize = 128 << 10;
/// The most text that a parser may hold back, as one row or one name line.
pub(super) const LINE_BYTES: usize = 16 << 20;

pub(super) struct Feed {
    /// What has been read and not yet consumed. Every line break in it is `\n`.
    pub text: String,
    /// Whether `text` reaches the end of the source.
    pub ended: bool,
    /// The line on which `text` starts.
    pub line: usize,
    /// The characters of that line that are consumed already.
    pub column: usize,
}

impl Feed {
    pub fn new() -> Self {
        Self { text: String::new(), ended: false, line: 1, column: 0 }
    }

    /// Moves on to the next `window`, whose space is left to be used again.
    pub fn take(&mut self, window: &mut Window) -> Result<()> {
        match self.text.len() {
            0 => std::mem::swap(&mut self.text, &mut window.text),
            1..=LINE_BYTES => self.text.push_str(&window.text),
            _ => {
                let error = Error::new("this line is past the limit of 16 MB");
                return Err(error.at(Place::line(self.line)).mend("is a quote left open?"));
            }
        }
        self.ended = window.last;
        let line = || Place::line(self.place(&self.text[self.text.len()..]).line);
        window.fault.take().map_or(Ok(()), |fault| Err(fault.at(line())))
    }

    /// Gives the last line of the source its line break, if it has none.
    pub fn end_line(&mut self) {
        if self.ended && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }

    /// The line on which `part`, a slice of the text, starts.
    pub fn line_of(&self, part: &str) -> usize {
        let before = &self.text.as_bytes()[..part.as_ptr().addr() - self.text.as_ptr().addr()];
        self.line + memchr::memchr_iter(b'\n', before).count()
    }

    /// The text up to its last line break.
    pub fn whole_lines(&self) -> &str {
        &self.text[..memchr::memrchr(b'\n', self.text.as_bytes()).map_or(0, |at| at + 1)]
    }

    /// Drops the first `bytes` of the text.
    pub fn consume(&mut self, bytes: usize) {
        let done = &self.text[..bytes];
        self.line += memchr::memchr_iter(b'\n', done.as_bytes()).count();
        self.column = match memchr::memrchr(b'\n', done.as_bytes()) {
            Some(at) => done[at + 1..].chars().count(),
            None => self.column + done.chars().count(),
        };
        self.text.drain(..bytes);
    }

    /// Where `part`, a slice of the text, stands in the source.
    pub fn place(&self, part: &str) -> Place {
        let start =
            part.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr()).min(self.text.len());
        let mut place = Place::within(&self.text, self.line, start..start + part.len());
        if place.line == self.line {
            place.column = place.column.map(|column| column + self.column);
        }
        place
    }
}

/// The first line of `text`, with its line break.
pub(super) fn first_line(text: &str) -> &str {
    memchr::memchr(b'\n', text.as_bytes()).map_or(text, |at| &text[..=at])
}
