//! Users' text, made safe to show.

use std::borrow::Cow;

/// Whether `letter` is a control or bidirectional character, which a terminal acts on and does not
/// display.
pub fn is_unprintable(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with its control and bidirectional characters escaped, as in `\n` and `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut safe = String::new();
    for letter in text.chars() {
        if is_unprintable(letter) {
            safe.extend(letter.escape_default());
        } else {
            safe.push(letter);
        }
    }
    safe.into()
}

/// `text` as a message cites it: printable, in quotes, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((cut, _)) => format!("\"{}…\"", printable(&text[..cut])),
        None => format!("\"{}\"", printable(text)),
    }
}

/// A count and its noun: `1 state`, `3 states`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` items, and an ellipsis if there are more.
pub fn listed(items: impl Iterator<Item = String>, separator: &str, most: usize) -> String {
    let mut items: Vec<String> = items.take(most + 1).collect();
    if items.len() > most {
        items[most] = "…".into();
    }
    items.join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_only_control_and_bidirectional_characters() {
        assert_eq!(printable("红\x1b[2J\n\u{202e}é"), r"红\u{1b}[2J\n\u{202e}é");
        assert_eq!(quoted(&"红".repeat(61)), format!("\"{}…\"", "红".repeat(60)));
    }
}
