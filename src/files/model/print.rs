//! Formats a tree of keys as TOML 1.0, laid out for people to read and edit.

use std::borrow::Cow;

use serde_json::Value;

use super::value::{Keys, Tree};
use crate::model::is_unprintable;

/// The characters that a line should stay within.
const LINE: usize = 100;

/// The text of a whole file.
pub(super) fn document(top: &Keys) -> String {
    let mut text = String::new();
    let states = top.get("states").map_or(&[][..], Tree::items);
    section(&mut text, "", top, states);
    text
}

fn section(text: &mut String, path: &str, keys: &Keys, states: &[Tree]) {
    let mut subsections = Vec::new();
    for (name, value) in keys {
        let name = key(name);
        let full = if path.is_empty() { name.to_string() } else { format!("{path}.{name}") };
        match value {
            // Effects are written as dotted keys, in the section of their parameter.
            Tree::Keys(parameters)
                if name == "effects" && parameters.values().all(Tree::is_keys) =>
            {
                for (parameter, terms) in parameters {
                    for (term, value) in terms.as_keys().into_iter().flatten() {
                        text.extend(["effects.", parameter, ".", &key(term), " = "]);
                        write_block(text, value, states);
                        text.push('\n');
                    }
                }
            }
            Tree::Keys(keys)
                if path.is_empty()
                    || path == "emissions.columns"
                    || keys.len() > 8
                    || keys.values().any(Tree::is_keys) =>
            {
                subsections.push((full, keys));
            }
            _ => {
                let is_data = full == "observations" || full == "times";
                text.extend([&name, " = "]);
                write_block(text, value, if is_data { &[] } else { states });
                text.push('\n');
            }
        }
    }
    for (path, keys) in subsections {
        // A section of nothing but sections needs no heading of its own.
        if path != "emissions.columns" {
            text.extend(["\n[", &path, "]\n"]);
        }
        section(text, &path, keys, states);
    }
}

/// The value of a key, on several lines if it is long.
pub(super) fn block(value: &Tree) -> String {
    let mut text = String::new();
    write_block(&mut text, value, &[]);
    text
}

/// Writes the value of a key. A table with a row for each of `states` gets a line for each row,
/// with the state's name as a comment.
fn write_block(text: &mut String, value: &Tree, states: &[Tree]) {
    match value {
        Tree::List(rows)
            if rows.len() == states.len() && rows.iter().all(|row| row.length().is_some()) =>
        {
            *text += "[\n";
            for (row, state) in rows.iter().zip(states) {
                let name = state.as_str().filter(|name| !name.contains(is_unprintable));
                *text += "  ";
                write_inline(text, row);
                text.extend([",  # ", name.unwrap_or_default(), "\n"]);
            }
            text.push(']');
        }
        Tree::List(items) => write_wrapped(text, items.iter().map(inline)),
        Tree::Numbers(row) => write_wrapped(text, row.view().iter().map(|it| inline(&it.into()))),
        // A backslash at the end of a line joins it to the next.
        Tree::Scalar(Value::String(long))
            if long.len() > LINE && !long.starts_with(' ') && !long.contains("  ") =>
        {
            *text += "\"\"\"\\\n";
            let mut used = 0;
            for word in escaped(long).split_inclusive(' ') {
                if used > 0 && used + word.len() >= LINE {
                    *text += "\\\n";
                    used = 0;
                }
                *text += word;
                used += word.len();
            }
            *text += "\"\"\"";
        }
        _ => write_inline(text, value),
    }
}

/// Writes a list, with as many items on each line as fit.
fn write_wrapped(text: &mut String, items: impl Iterator<Item = String> + Clone) {
    let take = |room: usize, item: String| room.checked_sub(item.len() + 2);
    if items.clone().try_fold(LINE - 17, take).is_some() {
        return text.extend(["[", &Vec::from_iter(items).join(", "), "]"]);
    }
    text.push('[');
    let mut used = LINE;
    for item in items {
        if used + item.len() + 2 > LINE {
            *text += "\n ";
            used = 1;
        }
        text.extend([" ", &item, ","]);
        used += item.len() + 2;
    }
    *text += "\n]";
}

/// A value on one line.
pub(super) fn inline(value: &Tree) -> String {
    let mut text = String::new();
    write_inline(&mut text, value);
    text
}

fn write_inline(text: &mut String, value: &Tree) {
    match value {
        Tree::Scalar(Value::String(string)) => text.extend(["\"", &escaped(string), "\""]),
        Tree::Scalar(scalar) if scalar.is_f64() || scalar.is_null() => {
            write_number(text, scalar.as_f64().unwrap_or(f64::NAN));
        }
        Tree::Scalar(scalar) => *text += &scalar.to_string(),
        Tree::Numbers(row) => write_each(text, ["[", "]"], row.view().iter(), write_number),
        Tree::List(items) => write_each(text, ["[", "]"], items.iter(), write_inline),
        Tree::Keys(keys) if keys.is_empty() => *text += "{}",
        Tree::Keys(keys) => write_each(text, ["{ ", " }"], keys.iter(), |text, (name, value)| {
            text.extend([&key(name), " = "]);
            write_inline(text, value);
        }),
    }
}

fn write_each<T>(
    text: &mut String,
    [open, close]: [&str; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    *text += open;
    for (at, item) in items.enumerate() {
        if at > 0 {
            *text += ", ";
        }
        write(text, item);
    }
    *text += close;
}

/// Writes the fewest digits that read back as the same number.
#[inline]
pub(super) fn write_number(text: &mut String, number: f64) {
    match number {
        0.0 if number.is_sign_negative() => *text += "-0.0",
        0.0 => text.push('0'),
        _ if !number.is_finite() => *text += "nan",
        _ => {
            let mut buffer = zmij::Buffer::new();
            let digits = buffer.format_finite(number);
            *text += digits.strip_suffix(".0").unwrap_or(digits);
        }
    }
}

fn key(name: &str) -> Cow<'_, str> {
    let bare = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if !name.is_empty() && name.bytes().all(bare) {
        name.into()
    } else {
        format!("\"{}\"", escaped(name)).into()
    }
}

/// Escapes more than TOML demands, because a model may be printed on a terminal.
fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '"' | '\\' | '\n' | '\t' => safe.extend(letter.escape_default()),
            _ if is_unprintable(letter) => safe += &format!("\\u{:04X}", u32::from(letter)),
            _ => safe.push(letter),
        }
    }
    safe
}
