//! A TOML value with its span in the source, so that errors can point at it.

use std::ops::Range;

use toml::Spanned;
use toml::de::DeValue;

use super::parse::Packed;
use crate::files::{Error, Place, Result};
use crate::model::{nearest, parse_number, quoted};

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    file: &'a Packed<'a>,
    /// `None` for a number in a packed list, which is read from the source text.
    value: Option<&'a DeValue<'a>>,
    start: usize,
    end: usize,
}

/// A key of a table, and its value.
pub(super) struct Field<'a> {
    pub key: &'a str,
    pub node: Node<'a>,
    key_span: Range<usize>,
}

impl Field<'_> {
    /// An error that points at the key.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::new(cause).at(Place::within(self.node.file.source, 1, self.key_span.clone()))
    }
}

impl<'a> Node<'a> {
    pub fn root(file: &'a Packed<'a>, value: &'a DeValue<'a>) -> Self {
        Self { file, value: Some(value), start: 0, end: 0 }
    }

    fn child(self, value: &'a Spanned<DeValue<'a>>) -> Self {
        let Range { start, end } = self.file.source_span(value.span());
        Self { value: Some(value.get_ref()), start, end, ..self }
    }

    /// The numbers and the commas between them, if this is a list that was packed before parsing.
    fn packed(self) -> Option<&'a str> {
        self.value?.as_str()?;
        let inside = self.source_text().strip_prefix('[')?.strip_suffix(']')?;
        Some(inside.trim_end().trim_end_matches(','))
    }

    /// Gives `error` the place of this value.
    pub fn locate(self, error: impl Into<Error>) -> Error {
        match self.start..self.end {
            span if span.is_empty() => error.into(),
            span => error.into().at(Place::within(self.file.source, 1, span)),
        }
    }

    pub fn error(self, cause: impl Into<String>) -> Error {
        self.locate(Error::new(cause))
    }

    /// Moves an error from a place within this string to that place in the file.
    pub fn locate_within(self, error: Error) -> Error {
        let spot = || {
            let (place, string) = (error.place.as_ref()?, self.string()?);
            let lines = string.split_inclusive('\n').take(place.line - 1).map(str::len).sum();
            let (within, _) = string.get(lines..)?.char_indices().nth(place.column? - 1)?;
            // A string with escapes differs from its source text, and is not found.
            let start = self.start + self.source_text().find(string)? + lines + within;
            Some(Place::within(self.file.source, 1, start..start + place.marked_bytes()))
        };
        match spot() {
            Some(place) => error.at(place),
            None => self.locate(error),
        }
    }

    /// The error for a value that is not `what` was expected.
    pub fn expected(self, what: &str) -> Error {
        let found = match (self.value, self.string()) {
            _ if self.items().is_some() => "a list".into(),
            (_, Some(text)) => format!("the text {}", quoted(text)),
            (Some(DeValue::Table(_)), _) => "a table".into(),
            (Some(other), _) => format!("this {}", other.type_str()),
            (None, _) => quoted(self.source_text()),
        };
        self.error(format!("expected {what}, not {found}"))
    }

    /// The value as it is written in the file.
    pub fn source_text(self) -> &'a str {
        self.file.source.get(self.start..self.end).unwrap_or_default()
    }

    pub fn items(self) -> Option<impl Iterator<Item = Self>> {
        let (parsed, packed) = (self.value?.as_array(), self.packed());
        if parsed.is_none() && packed.is_none() {
            return None;
        }
        let (packed, mut from) = (packed.unwrap_or_default(), self.start + 1);
        let number = move |padded: &[u8]| {
            let end = from + padded.trim_ascii_end().len();
            from += padded.len() + 1;
            Self { value: None, start: end - padded.trim_ascii().len(), end, ..self }
        };
        let numbers = packed.as_bytes().split(|&byte| byte == b',').filter(|it| !it.is_empty());
        Some(parsed.into_iter().flatten().map(move |it| self.child(it)).chain(numbers.map(number)))
    }

    pub fn fields(self) -> Option<impl ExactSizeIterator<Item = Field<'a>>> {
        Some(self.value?.as_table()?.iter().map(move |(key, value)| Field {
            key: key.get_ref(),
            node: self.child(value),
            key_span: self.file.source_span(key.span()),
        }))
    }

    /// The values in a list or a table.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let fields = self.fields().into_iter().flatten().map(|field| field.node);
        self.items().into_iter().flatten().chain(fields)
    }

    pub fn get(self, key: &str) -> Option<Self> {
        Some(self.child(self.value?.as_table()?.get(key)?))
    }

    pub fn item(self, index: usize) -> Option<Self> {
        match self.value?.as_array() {
            Some(items) => Some(self.child(items.get(index)?)),
            None => self.items()?.nth(index),
        }
    }

    /// The value of a required key. `example` shows the user what to add.
    pub fn require(self, key: &str, example: &str) -> Result<Self> {
        let missing = || self.error(format!("`{key}` is missing")).mend(format!("add {example}"));
        self.get(key).ok_or_else(missing)
    }

    /// The number of values in a list or a table.
    pub fn count(self) -> Option<usize> {
        match self.value? {
            DeValue::Array(items) => Some(items.len()),
            DeValue::Table(fields) => Some(fields.len()),
            _ => self.packed().map(|it| memchr::memchr_iter(b',', it.as_bytes()).count() + 1),
        }
    }

    pub fn string(self) -> Option<&'a str> {
        self.value?.as_str().filter(|_| self.packed().is_none())
    }

    /// A name, which needs no quotes if it is a number or a date.
    pub fn name(self) -> Result<&'a str> {
        match self.count() {
            None => Ok(self.string().unwrap_or(self.source_text())),
            Some(_) => Err(self.expected("a name")),
        }
    }

    pub fn names(self) -> Result<Vec<String>> {
        let items =
            self.items().ok_or_else(|| self.expected("a list of names, as in [\"a\", \"b\"]"))?;
        items.map(|item| item.name().map(String::from)).collect()
    }

    /// A list of names, or one name without the brackets.
    pub fn one_or_more_names(self) -> Result<Vec<String>> {
        self.name().map_or_else(|_| self.names(), |only| Ok(vec![only.into()]))
    }

    pub fn number(self) -> Result<f64> {
        let number = match self.value {
            None => fast_float2::parse(self.source_text()).ok(),
            Some(DeValue::Float(float)) => float.as_str().parse().ok(),
            Some(DeValue::Integer(whole)) if whole.radix() == 10 => whole.as_str().parse().ok(),
            _ => self.string().map(parse_number).transpose().map_err(|error| self.locate(error))?,
        };
        number.ok_or_else(|| self.expected("a number"))
    }

    /// Reads a packed list in one pass. Returns false unless it has exactly `out.len()` numbers.
    pub fn read_packed(self, out: &mut [f64]) -> bool {
        let Some(mut rest) = self.packed().map(str::as_bytes) else { return false };
        let mut read = |number: &mut f64| {
            let padded = rest.trim_ascii_start();
            let (value, used) = match padded {
                [b'0', b',', ..] => (0.0, 1),
                _ => fast_float2::parse_partial(padded).ok()?,
            };
            *number = value;
            let after = padded[used..].trim_ascii_start();
            rest = after.strip_prefix(b",").or(after.is_empty().then_some(after))?;
            Some(())
        };
        out.iter_mut().all(|number| read(number).is_some()) && rest.is_empty()
    }

    pub fn boolean(self) -> Result<bool> {
        self.value.and_then(DeValue::as_bool).ok_or_else(|| self.expected("true or false"))
    }

    /// One of `all`, by its name in `names`.
    pub fn choice<T: Copy>(self, all: &[T], names: &[&str]) -> Result<T> {
        let typed = self.name()?;
        let found = names.iter().position(|name| name.eq_ignore_ascii_case(typed));
        found.map(|at| all[at]).ok_or_else(|| {
            self.error(format!("{} is not one of {}", quoted(typed), names.join(", ")))
                .suggest(nearest(typed, names.iter().copied()))
        })
    }
}
