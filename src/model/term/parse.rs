//! The syntax of derived columns.
//!
//! Column names may hold any character, so the text is split from the outside in, and each part is
//! first tried as the name of a column.

use std::borrow::Cow;

use super::{Function, Term, TermError};
use crate::model::limits;

/// The deepest nesting that is accepted, which bounds the recursion.
const MAX_DEPTH: usize = 32;

impl Term {
    /// Parses `text`. Any part that `is_column` accepts is that column, whatever it looks like. A
    /// part with no other meaning is taken as a column too, so the caller can report that it is
    /// absent.
    pub fn parse(text: &str, is_column: &dyn Fn(&str) -> bool) -> Result<Self, TermError> {
        if text.len() > limits::NAME_BYTES {
            return Err(syntax(text, format!("it is over {} bytes long", limits::NAME_BYTES)));
        }
        parse(text, is_column, 0)
    }
}

fn syntax(text: &str, reason: impl Into<String>) -> TermError {
    TermError::Syntax { text: text.to_owned(), reason: reason.into() }
}

fn parse(whole: &str, is_column: &dyn Fn(&str) -> bool, depth: usize) -> Result<Term, TermError> {
    let text = whole.trim();
    if let Some(name) = [whole, text].into_iter().find(|name| is_column(name)) {
        return Ok(Term::Column(name.to_owned()));
    }
    if text.is_empty() {
        return Err(syntax(whole, "a name is missing"));
    }
    if depth > MAX_DEPTH {
        return Err(syntax(text, format!("it nests more than {MAX_DEPTH} deep")));
    }
    let inner = |part: &str| match part.trim() {
        "" => Err(syntax(text, "a name is missing")),
        _ => parse(part, is_column, depth + 1),
    };
    let factors = split_top_level(text, '*');
    if factors.len() > 1 {
        return Ok(Term::Product(factors.into_iter().map(inner).collect::<Result<_, _>>()?));
    }
    if let [column, _, ..] = split_top_level(text, '=')[..] {
        let level = unescape(&text[column.len() + 1..]);
        return match inner(column)? {
            Term::Column(column) if !level.is_empty() => Ok(Term::Indicator { column, level }),
            _ => Err(syntax(text, "write a column and one of its values, as in sex=male")),
        };
    }
    let Some((name, arguments)) = split_call(text) else {
        return Ok(Term::Column(unescape(text)));
    };
    // The first argument may be a column whose name holds commas, so the number is the last one.
    let (first, number) = match split_top_level(arguments, ',')[..] {
        [_, .., last] if !is_column(arguments.trim()) => {
            (&arguments[..arguments.len() - last.len() - 1], Some(last.trim()))
        }
        _ => (arguments, None),
    };
    let shift = || {
        let [_, .., last] = split_top_level(first, '+')[..] else { return None };
        let by = last.trim().parse::<f64>().ok().filter(|by| by.is_finite())?;
        (!is_column(first.trim())).then(|| (&first[..first.len() - last.len() - 1], by))
    };
    match (name, Function::named(name)) {
        (_, Some(Function::Log)) if number.is_none() => {
            let argument = match shift() {
                Some((of, by)) => Term::Shift(inner(of)?.into(), by),
                None => inner(first)?,
            };
            Ok(Term::Apply(Function::Log, argument.into()))
        }
        (_, Some(function)) if number.is_none() => Ok(Term::Apply(function, inner(first)?.into())),
        (_, Some(_)) => Err(syntax(text, format!("{name} takes one column, as in {name}(x)"))),
        ("lag", _) => match number.unwrap_or("1").parse() {
            Ok(rows @ 1..) => Ok(Term::Lag(inner(first)?.into(), rows)),
            _ => Err(syntax(text, "lag takes a whole number of rows from 1, as in lag(x, 2)")),
        },
        ("cos" | "sin", _) => {
            let period = number.and_then(|number| number.parse::<f64>().ok());
            let period = period.filter(|period| period.is_finite() && *period > 0.0);
            let reason = || format!("{name} takes a period above 0, as in {name}(hour, 24)");
            let period = period.ok_or_else(|| syntax(text, reason()))?;
            let wave = if name == "cos" { Term::Cos } else { Term::Sin };
            Ok(wave(inner(first)?.into(), period))
        }
        _ => Ok(Term::Column(text.to_owned())),
    }
}

/// The characters outside backticks, each with its offset and the parentheses open around it.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut in_quotes, mut depth) = (false, 0_usize);
    text.char_indices().filter_map(move |(offset, letter)| {
        in_quotes ^= letter == '`';
        if in_quotes {
            return None;
        }
        depth = depth.saturating_sub(usize::from(letter == ')'));
        let around = depth;
        depth += usize::from(letter == '(');
        Some((offset, letter, around))
    })
}

/// Splits at each `separator` that is outside parentheses and backticks. Parts are not trimmed.
pub fn split_top_level(text: &str, separator: char) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (offset, letter, depth) in unquoted(text) {
        if letter == separator && depth == 0 {
            parts.push(&text[start..offset]);
            start = offset + letter.len_utf8();
        }
    }
    parts.push(&text[start..]);
    parts
}

/// Splits `name(arguments)` into the name and the text between the parentheses.
pub fn split_call(text: &str) -> Option<(&str, &str)> {
    let text = text.trim();
    let (open, ..) = unquoted(text).find(|&(_, letter, _)| letter == '(')?;
    let closes = |&(offset, letter, depth): &_| offset > open && letter == ')' && depth == 0;
    let (close, ..) = unquoted(text).find(closes)?;
    (close + 1 == text.len()).then(|| (text[..open].trim(), &text[open + 1..close]))
}

/// `name` without its backticks, if it has them. A doubled backtick inside stands for one.
fn unescape(name: &str) -> String {
    let name = name.trim();
    match name.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        Some(inside) => inside.replace("``", "`"),
        None => name.to_owned(),
    }
}

/// `name`, in backticks if it would otherwise be read as something else.
pub(super) fn escape(name: &str) -> Cow<'_, str> {
    if name.is_empty() || name.trim() != name || name.contains(['`', '(', ')', ',', '*', '=']) {
        quote(name).into()
    } else {
        name.into()
    }
}

/// `name` in backticks.
pub(super) fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
