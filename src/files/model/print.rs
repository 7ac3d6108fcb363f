//! Lays a tree out as TOML that is pleasant to read and edit.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::model::is_unprintable;

/// The characters that a line should stay within.
const LINE: usize = 100;

/// A whole file.
pub(super) fn document(top: &Map<String, Value>) -> String {
    let mut text = String::new();
    let states = top.get("states").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    section(&mut text, "", top, states);
    text
}

fn section(text: &mut String, path: &str, keys: &Map<String, Value>, states: &[Value]) {
    let mut subsections = Vec::new();
    for (name, value) in keys {
        let name = key(name);
        let full = if path.is_empty() { name.to_string() } else { format!("{path}.{name}") };
        match value {
            // An effect stands beside its parameter, under a dotted key.
            Value::Object(parameters)
                if name == "effects" && parameters.values().all(Value::is_object) =>
            {
                for (parameter, terms) in parameters {
                    for (term, value) in terms.as_object().into_iter().flatten() {
                        text.extend([
                            "effects.",
                            parameter,
                            ".",
                            &key(term),
                            " = ",
                            &block(value, states),
                            "\n",
                        ]);
                    }
                }
            }
            Value::Object(keys)
                if path.is_empty()
                    || path == "emissions.columns"
                    || keys.len() > 8
                    || keys.values().any(Value::is_object) =>
            {
                subsections.push((full, keys));
            }
            _ => {
                let is_data = full == "observations" || full == "times";
                text.extend([
                    &name,
                    " = ",
                    &block(value, if is_data { &[] } else { states }),
                    "\n",
                ]);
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

/// The value of a key, on several lines if it is long. Rows get their `states` as comments.
pub(super) fn block(value: &Value, states: &[Value]) -> String {
    match value {
        Value::Array(rows) if rows.len() == states.len() && rows.iter().all(Value::is_array) => {
            let line = |(row, state): (&Value, &Value)| {
                let name = state.as_str().filter(|name| !name.contains(is_unprintable));
                format!("  {},  # {}\n", inline(row), name.unwrap_or_default())
            };
            format!("[\n{}]", rows.iter().zip(states).map(line).collect::<String>())
        }
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(inline).collect();
            if items.iter().map(|item| item.len() + 2).sum::<usize>() < LINE - 16 {
                return format!("[{}]", items.join(", "));
            }
            let mut text = String::from("[");
            let mut used = LINE;
            for item in &items {
                if used + item.len() + 2 > LINE {
                    text += "\n ";
                    used = 1;
                }
                text.extend([" ", item, ","]);
                used += item.len() + 2;
            }
            text + "\n]"
        }
        // A backslash at the end of a line joins it to the next.
        Value::String(long)
            if long.len() > LINE && !long.starts_with(' ') && !long.contains("  ") =>
        {
            let mut text = String::from("\"\"\"\\\n");
            let mut used = 0;
            for word in escaped(long).split_inclusive(' ') {
                if used > 0 && used + word.len() >= LINE {
                    text += "\\\n";
                    used = 0;
                }
                text += word;
                used += word.len();
            }
            text + "\"\"\""
        }
        _ => inline(value),
    }
}

/// A value on one line.
pub(super) fn inline(value: &Value) -> String {
    match value {
        Value::Null => "nan".into(),
        Value::Bool(flag) => flag.to_string(),
        // These are the fewest digits that read back as the same number.
        Value::Number(number) => match number.to_string() {
            digits if digits == "-0.0" => digits,
            digits => digits.trim_end_matches(".0").into(),
        },
        Value::String(text) => format!("\"{}\"", escaped(text)),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(keys) if keys.is_empty() => "{}".into(),
        Value::Object(keys) => {
            let field = |(name, value): (&String, _)| format!("{} = {}", key(name), inline(value));
            format!("{{ {} }}", keys.iter().map(field).collect::<Vec<_>>().join(", "))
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
