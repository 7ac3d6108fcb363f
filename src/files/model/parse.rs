//! From text to a tree of TOML values.
//!
//! The parser needs about 240 bytes for each number, and a large model has millions of them. So
//! long lists of plain numbers are first "packed": each is replaced by a short placeholder string,
//! and its numbers are later read directly from the source.

use std::ops::Range;

use toml::de::{DeTable, DeValue};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::node::Node;
use crate::files::{Error, Place, Result, ensure_room};
use crate::math::OutOfMemory;
use crate::model::parse_number;

/// A shorter list is not worth packing.
const LONG_BYTES: usize = 256;
/// The start of a placeholder, which the list's index follows. U+FDD0 is a noncharacter, which
/// Unicode reserves for internal use.
const MARK: &str = "'\u{fdd0}";

/// Parses `text`, and gives its top-level table to `read`.
pub(super) fn with_root<T>(text: &str, read: impl Fn(Node) -> Result<T>) -> Result<T> {
    let packed = Packed::new(text);
    ensure_room_to_parse(&packed.text)?;
    let table = DeTable::parse(&packed.text).map_err(|error| syntax_error(&packed, &error))?;
    read(Node::root(&packed, &DeValue::Table(table.into_inner())))
}

pub(super) struct Packed<'a> {
    pub source: &'a str,
    /// The source with its long lists packed.
    pub text: String,
    lists: Vec<List>,
}

struct List {
    /// What is between its brackets, in the source.
    inside: Range<usize>,
    /// The end of its placeholder in the packed text.
    packed_end: usize,
}

impl<'a> Packed<'a> {
    pub fn new(source: &'a str) -> Self {
        let (mut text, mut lists, mut done) = (String::new(), Vec::new(), 0);
        while let Some(found) = next_long_list(&source[done..]) {
            let inside = done + found.start..done + found.end;
            text.extend([&source[done..inside.start - 1], MARK, &lists.len().to_string(), "'"]);
            done = inside.end + 1;
            lists.push(List { inside, packed_end: text.len() });
        }
        Self { source, text: text + &source[done..], lists }
    }

    /// The place in the source of a `span` of the packed text.
    pub fn source_span(&self, span: Range<usize>) -> Range<usize> {
        let moved = |at: usize| {
            let before = &self.lists[..self.lists.partition_point(|list| list.packed_end <= at)];
            before.last().map_or(at, |list| at - list.packed_end + list.inside.end + 1)
        };
        moved(span.start)..moved(span.end)
    }

    /// The index of the list whose placeholder is `string`, and the source between its brackets.
    pub fn list(&self, string: &str) -> Option<(usize, &'a str)> {
        let index = string.strip_prefix(&MARK[1..])?.parse().ok()?;
        self.lists.get(index).map(|list: &List| (index, &self.source[list.inside.clone()]))
    }

    /// Restores the lists in an `edited` form of the packed text. `write` is given the index and
    /// the source of each, and writes what goes between its brackets.
    pub fn unpack(&self, edited: &str, write: impl Fn(&mut String, usize, &str)) -> String {
        let (mut text, mut rest) = (String::with_capacity(self.source.len()), edited);
        while let Some(start) = rest.find(MARK) {
            let Some((string, after)) = rest[start + 1..].split_once('\'') else { break };
            let Some((index, numbers)) = self.list(string) else { break };
            text.extend([&rest[..start], "["]);
            write(&mut text, index, numbers);
            text.push(']');
            rest = after;
        }
        text + rest
    }

    /// Every comment, from its `#` on.
    pub fn comments(&self) -> impl Iterator<Item = &str> {
        let comments = Source::new(&self.text).lex().filter(|it| it.kind() == TokenKind::Comment);
        comments.map(|it| self.text[it.span().start()..it.span().end()].trim_end())
    }
}

/// What is between the brackets of the first long list of plain numbers.
fn next_long_list(text: &str) -> Option<Range<usize>> {
    let (tokens, bytes) = (Source::new(text).lex(), text.as_bytes());
    tokens.filter(|it| it.kind() == TokenKind::LeftSquareBracket).find_map(|open| {
        let start = open.span().end();
        let end = start + memchr::memchr2(b'[', b']', &bytes[start..])?;
        let is_long = end - start > LONG_BYTES && bytes[end] == b']';
        (is_long && is_plain(bytes[start..end].trim_ascii())).then_some(start..end)
    })
}

/// Whether `list` has only the characters of numbers, with one comma between each word and the
/// next. The tests have no branches, so that they vectorise.
fn is_plain(list: &[u8]) -> bool {
    let is_gap = |byte: u8| (byte <= b' ') | (byte == b',');
    let belongs = |byte: u8| {
        let is_space = (byte == b' ') | (byte == b'\n') | (byte == b'\r') | (byte == b'\t');
        // From `+` to `.` are the signs, the comma and the point.
        byte.is_ascii_digit() | (byte.wrapping_sub(b'+') < 4) | (byte | 0x20 == b'e') | is_space
    };
    let Some(&last) = list.last() else { return false };
    let later_words = list.chunks(128).zip(list[1..].chunks(128)).map(|(before, bytes)| {
        let begins = before.iter().zip(bytes).map(|(&a, &b)| u8::from(is_gap(a) & !is_gap(b)));
        usize::from(begins.sum::<u8>())
    });
    list.iter().fold(list[0] != b',', |all, &byte| all & belongs(byte))
        && later_words.sum::<usize>() + usize::from(last == b',')
            == memchr::memchr_iter(b',', list).count()
}

/// The TOML parsers abort if they run out of memory, so this checks first that there is enough.
pub(super) fn ensure_room_to_parse(text: &str) -> Result<(), OutOfMemory> {
    let tokens = text.bytes().filter(|byte| b",.=[]{} \n".contains(byte)).count();
    ensure_room(tokens.saturating_mul(160))
}

fn syntax_error(packed: &Packed, error: &toml::de::Error) -> Error {
    let problem = Error::new(format!("this is not valid TOML: {}", error.message()));
    let Some(span) = error.span() else { return problem };
    let (text, span) = (packed.source, packed.source_span(span));
    let place = Place::within(text, 1, span.clone());
    let line = text.lines().nth(place.line - 1).unwrap_or_default();
    let word = text.get(span).unwrap_or_default();
    let mend = if line
        .contains(['“', '”', '‘', '’', '，', '；', '＝', '【', '［', '\u{a0}', '\u{3000}'])
    {
        "retype the quotes, commas, brackets and spaces on this line as plain ASCII ones"
    } else if word.contains(['/', '%']) && parse_number(word).is_ok() {
        "put a fraction in quotes, as in \"1/6\""
    } else if word.contains(' ') && word.split_whitespace().all(|it| parse_number(it).is_ok()) {
        "put a comma between the numbers"
    } else if [" .", "[.", ",."].iter().any(|dot| line.contains(dot)) {
        "write 0.5, not .5"
    } else if [".,", ".]"].iter().any(|dot| line.contains(dot)) {
        "write 1.0 or 1, with no bare point"
    } else if line.contains("\":") || line.contains("':") {
        "write a table as in { Rainy = 0.6, Sunny = 0.4 }"
    } else if line.starts_with("```") {
        "remove the lines of backticks, which are Markdown"
    } else if line.contains('\r') {
        "save the file with Unix or Windows line endings"
    } else if !word.is_ascii() || error.message().contains("must be quoted") {
        "put this name in quotes"
    } else {
        "`hmm-tui models weather` prints a model to start from"
    };
    problem.at(place).mend(mend)
}
