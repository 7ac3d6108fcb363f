//! The error of every file operation: its cause, its place, and a suggested fix.

use std::fmt;
use std::io;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::math::OutOfMemory;
use crate::model::{ModelError, printable, quoted};

/// The outcome of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written. It displays as one line, which fits a status bar, and
/// [`Error::report`] adds the source. Both forms are safe to print, whatever the file held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of error, for callers that handle some kinds differently.
    pub fault: Fault,
    /// The file, as the user named it.
    pub file: Option<String>,
    /// Where in the file.
    pub place: Option<Box<Place>>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub mend: Option<String>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The content is wrong, or past a limit.
    Content,
    /// The operating system reported an error.
    Io(io::ErrorKind),
    /// Someone else has changed the file since it was read.
    Changed,
    /// The caller asked to stop.
    Cancelled,
}

/// A position in a text file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The line, from 1.
    pub line: usize,
    /// The character within the line, from 1, if it is known.
    pub column: Option<usize>,
    /// The printable text around the position, and the byte range within it to underline.
    excerpt: Option<(String, Range<usize>)>,
}

impl Place {
    /// A line, counted from 1, whose text is not available.
    pub fn line(line: usize) -> Self {
        Self { line, column: None, excerpt: None }
    }

    /// The bytes `span` of `text`, which starts at the beginning of line `first_line`.
    pub fn within(text: &str, first_line: usize, span: Range<usize>) -> Self {
        /// The most characters shown before the span, of it, and after it. One line may hold a
        /// whole genome.
        const SHOWN: usize = 36;
        let (before, rest) = text.split_at(text.floor_char_boundary(span.start));
        let line = first_line + before.matches('\n').count();
        let before = before.rsplit('\n').next().unwrap_or_default();
        let rest = rest.lines().next().unwrap_or_default();
        let (marked, after) = rest.split_at(rest.floor_char_boundary(span.len()));
        let clean = |part: &str| printable(&part.replace('\t', " ")).into_owned();
        let head = |part: &str| match part.char_indices().nth(SHOWN) {
            Some((cut, _)) => clean(&part[..cut]) + "…",
            None => clean(part),
        };
        let lead = match before.char_indices().nth_back(SHOWN) {
            Some((cut, _)) => format!("…{}", clean(&before[cut..])),
            None => clean(before),
        };
        let marked = head(marked);
        let span = lead.len()..lead.len() + marked.len();
        let excerpt = Some((lead + &marked + &head(after), span));
        Self { line, column: Some(before.chars().count() + 1), excerpt }
    }

    /// The bytes that are underlined in the excerpt.
    pub(super) fn marked_bytes(&self) -> usize {
        self.excerpt.as_ref().map_or(0, |(_, span)| span.len())
    }
}

impl Error {
    /// An error in the content of a file.
    pub fn new(cause: impl Into<String>) -> Self {
        Self { fault: Fault::Content, file: None, place: None, cause: cause.into(), mend: None }
    }

    /// The `error` from an attempt to `verb` (read, write) the file at `path`.
    pub fn io(verb: &str, path: impl AsRef<Path>, error: &io::Error) -> Self {
        let message = error.to_string();
        let reason = message.split(" (os error").next().unwrap_or_default().to_lowercase();
        Self { fault: Fault::Io(error.kind()), ..Self::new(format!("cannot {verb} it: {reason}")) }
            .in_file(path.as_ref().display())
    }

    /// The caller asked to stop.
    pub fn cancelled() -> Self {
        Self { fault: Fault::Cancelled, ..Self::new("cancelled") }
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Sets the place in the file.
    pub fn at(self, place: Place) -> Self {
        Self { place: Some(Box::new(place)), ..self }
    }

    /// Sets the suggested fix.
    pub fn mend(self, mend: impl Into<String>) -> Self {
        Self { mend: Some(mend.into()), ..self }
    }

    /// Replaces the suggested fix by "did you mean", if there is a `nearest` name.
    pub fn suggest(self, nearest: Option<&str>) -> Self {
        match nearest {
            Some(name) => self.mend(format!("did you mean {}?", quoted(name))),
            None => self,
        }
    }

    /// `file:line:column: cause`, as far as they are known.
    fn headline(&self) -> String {
        let place = self.place.as_deref();
        let numbers = [place.map(|at| at.line), place.and_then(|at| at.column)];
        let numbers: String = numbers.iter().flatten().map(|number| format!(":{number}")).collect();
        let origin = match (&self.file, numbers.strip_prefix(':')) {
            (Some(file), _) => format!("{file}{numbers}: "),
            (None, Some(numbers)) => format!("line {numbers}: "),
            (None, None) => String::new(),
        };
        printable(&(origin + &self.cause)).into()
    }

    /// The full form, which starts with `error:` and shows the source with the error underlined.
    pub fn report(&self, coloured: bool) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(self.headline()));
        if let Some(Place { line, excerpt: Some((text, span)), .. }) = self.place.as_deref() {
            let mark = AnnotationKind::Primary.span(span.clone());
            group = group.element(Snippet::source(text).line_start(*line).annotation(mark));
        }
        if let Some(mend) = &self.mend {
            group = group.element(Level::HELP.message(printable(mend)));
        }
        if coloured { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.headline())?;
        self.mend.iter().try_for_each(|mend| write!(out, "; {}", printable(mend)))
    }
}

impl std::error::Error for Error {}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::new(error.problem)
    }
}

impl From<OutOfMemory> for Error {
    fn from(error: OutOfMemory) -> Self {
        Self { fault: Fault::Io(io::ErrorKind::OutOfMemory), ..Self::new(error.to_string()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_trimmed_and_keeps_its_true_column() {
        let text = format!("first\n{}\x1bshpo {}\n", "红 ".repeat(5000), "walk ".repeat(5000));
        let start = text.find("shpo").unwrap();
        let place = Place::within(&text, 1, start..start + 4);
        let error = Error::new("no such symbol").in_file("a.txt").at(place).suggest(Some("shop"));
        assert_eq!(error.to_string(), "a.txt:2:10002: no such symbol; did you mean \"shop\"?");
        let report = error.report(false);
        assert!(report.contains("a.txt:2:10002") && report.contains(r"\u{1b}shpo"), "{report}");
        assert!(report.contains(" ^^^^\n") && report.len() < 500, "{report}");
    }
}
