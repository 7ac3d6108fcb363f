//! The decoded text that a parser has yet to consume, with its position in the source.

use super::decoding::Window;
use crate::files::{Error, Place, Result};

/// The bytes read at a time. They stay in the cache while they are decoded and parsed.
pub(super) const WINDOW: usize = 128 << 10;
/// The most text that a parser may leave unconsumed, as one row or one name line.
pub(super) const LINE_BYTES: usize = 16 << 20;

pub(super) struct TextBuffer {
    /// What has been read and not yet consumed. Every line break in it is `\n`.
    pub text: String,
    /// Whether `text` reaches the end of the source.
    pub ended: bool,
    /// The line on which `text` starts.
    pub line: usize,
    /// How many characters of that line are consumed already.
    pub column: usize,
}

impl TextBuffer {
    pub fn new() -> Self {
        Self { text: String::new(), ended: false, line: 1, column: 0 }
    }

    /// Appends the next `window`. Its allocation can then be reused.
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
        window.error.take().map_or(Ok(()), |error| Err(error.at(line())))
    }

    /// Adds a line break to the last line of the source, if it has none.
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

    /// The place in the source of `part`, a slice of the text.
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
