//! Text measured in terminal cells.

use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::math::{Wide, significant};
use crate::model::printable;

/// The cells that `text` takes.
pub(crate) fn width(text: &str) -> usize {
    text.width()
}

/// The bytes at the start of `text` that fit in `cells`.
fn fitting(text: &str, cells: usize) -> usize {
    let mut used = 0;
    let mut start = 0;
    for (at, letter) in text.char_indices().skip(1).chain([(text.len(), ' ')]) {
        // An emoji with a variation selector, a modifier or a joiner is measured and cut whole.
        let is_modifier = ('\u{1f3fb}'..='\u{1f3ff}').contains(&letter);
        if at < text.len()
            && (letter.width() == Some(0) || is_modifier || text[..at].ends_with('\u{200d}'))
        {
            continue;
        }
        used += width(&text[start..at]);
        if used > cells {
            return start;
        }
        start = at;
    }
    text.len()
}

/// The start of `text` that fits in `cells`.
pub(crate) fn clip(text: &str, cells: usize) -> &str {
    &text[..fitting(text, cells)]
}

/// `text` made printable, and cut short with `…` if it takes more than `cells`.
pub(crate) fn fit(text: &str, cells: usize) -> String {
    let text = printable(text);
    match cells {
        _ if fitting(&text, cells) == text.len() => text.into_owned(),
        0 => String::new(),
        _ => format!("{}…", &text[..fitting(&text, cells - 1)]),
    }
}

fn aligned(text: &str, cells: usize, before: fn(usize) -> usize) -> String {
    let text = fit(text, cells);
    let spare = cells.saturating_sub(width(&text));
    format!("{}{text}{}", " ".repeat(before(spare)), " ".repeat(spare - before(spare)))
}

/// `text` at the left of exactly `cells`.
pub(crate) fn pad(text: &str, cells: usize) -> String {
    aligned(text, cells, |_| 0)
}

/// `text` at the right of exactly `cells`.
pub(crate) fn pad_left(text: &str, cells: usize) -> String {
    aligned(text, cells, |spare| spare)
}

/// `text` in the middle of exactly `cells`.
pub(crate) fn centre(text: &str, cells: usize) -> String {
    aligned(text, cells, |spare| spare / 2)
}

/// `text` broken at spaces into lines of at most `cells`.
pub(crate) fn wrap(mut text: &str, cells: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    while !text.is_empty() {
        let most = fitting(text, cells).max(text.ceil_char_boundary(1));
        let at_break = most == text.len() || text[most..].starts_with(' ');
        let end = text[..most].rfind(' ').filter(|&at| !at_break && at > 0).unwrap_or(most);
        lines.push(&text[..end]);
        text = text[end..].trim_start_matches(' ');
    }
    lines
}

/// The result of `spell` with the most significant digits, up to six, that fits in `cells`.
pub(crate) fn spelled(cells: usize, spell: impl Fn(usize) -> String) -> String {
    (1..=6).rev().map(spell).find(|text| width(text) <= cells).unwrap_or_else(|| "…".into())
}

/// `value` with as many of six digits as fit in `cells`.
pub(crate) fn number(value: f64, cells: usize) -> String {
    let text = spelled(cells, |digits| significant(value, digits));
    if text == "…" { spelled(cells, |digits| format!("{value:.0$e}", digits - 1)) } else { text }
}

/// A number of any size, with as many of six digits as fit in `cells`.
pub(crate) fn wide(value: Wide, cells: usize) -> String {
    if value.fits() {
        return number(value.to_f64(), cells);
    }
    spelled(cells, |digits| significant(value, digits))
}

/// `value` with an exponent, whatever its size.
pub(crate) fn scientific(value: Wide, digits: usize) -> String {
    if value.is_zero() || !value.fits() {
        return significant(value, digits);
    }
    let written = format!("{:.1$e}", value.to_f64(), digits - 1);
    let (mantissa, exponent) = written.split_once('e').unwrap_or((&written, "0"));
    let mantissa = mantissa.trim_end_matches('0').trim_end_matches('.');
    if exponent == "0" { mantissa.to_owned() } else { format!("{mantissa}e{exponent}") }
}

/// A probability in at most `cells`, where only an exact 0 or 1 is written as one.
pub(crate) fn share(value: f64, cells: usize) -> String {
    rounded_share(value, cells.clamp(3, 7) - 2)
}

/// Like [`share`], but without the leading zero, which makes room for one more digit.
pub(crate) fn bare_share(value: f64, cells: usize) -> String {
    let written = rounded_share(value, cells.clamp(2, 7) - 1);
    written.strip_prefix("0.").map_or(written.clone(), |decimals| format!(".{decimals}"))
}

fn rounded_share(value: f64, decimals: usize) -> String {
    let unit = 10_f64.powi(decimals as i32);
    // Halves go up, as on paper. Formatting alone would take 0.125 to the even 0.12.
    match (value * unit).round() / unit {
        _ if value == 0.0 => "0".into(),
        // A smaller difference from 1 is rounding error.
        _ if (value - 1.0).abs() < 1e-14 => "1".into(),
        0.0 => "≈0".into(),
        1.0 => "≈1".into(),
        rounded => format!("{rounded:.decimals$}"),
    }
}

/// A share as a percentage. Rounding never gives 0% or 100%.
pub(crate) fn percent(share: Wide) -> String {
    match share.to_f64() {
        plain if plain > 1.0 - 1e-10 => "100%".into(),
        0.9995.. => ">99.9%".into(),
        plain @ 0.001.. => format!("{:.1}%", 100.0 * plain),
        _ => format!("{}%", significant(share * Wide::from(100.0), 2)),
    }
}

/// A count with its thousands set apart: `48,502`.
pub(crate) fn grouped(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// Which of `len` items to show in `room` places so that `cursor` is among them, with a neighbour
/// on each side. The view turns a page at a time, since scrolling would resend every cell at each
/// step.
pub(crate) fn page(cursor: usize, len: usize, room: usize) -> Range<usize> {
    let margin = usize::from(room > 2);
    let stride = (room - 2 * margin).max(1);
    let start = (cursor.saturating_sub(margin) / stride * stride).min(len.saturating_sub(room));
    start..len.min(start + room)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_letters_are_never_split() {
        assert_eq!([pad("红白红", 4), centre("红", 5), fit("abc", 0)], ["红… ", " 红  ", ""]);
        assert_eq!(wrap("one two 红白红白", 7), ["one two", "红白红", "白"]);
    }

    #[test]
    fn an_emoji_is_measured_and_cut_whole() {
        let family = "👨\u{200d}👩\u{200d}👧";
        assert_eq!(fit(&format!("{family} of three"), 3), format!("{family}…"));
        assert_eq!([pad("☀️☀️☀️", 4), pad("☀️", 3)], ["☀️… ", "☀️ "]);
    }

    #[test]
    fn numbers_lose_digits_and_keep_their_size() {
        assert_eq!(
            [number(0.123456, 5), number(123456.0, 4), number(-1e-200, 3)],
            ["0.123", "1e5", "…"]
        );
    }

    #[test]
    fn shares_round_as_on_paper_and_never_pass_for_0_or_1() {
        let written = [0.125, 1e-9, 0.999, 1.0].map(|value| share(value, 4));
        assert_eq!(written, ["0.13", "≈0", "≈1", "1"]);
        assert_eq!([bare_share(0.125, 4), scientific(Wide::from(0.05), 6)], [".125", "5e-2"]);
    }

    #[test]
    fn a_page_always_holds_the_cursor() {
        for (cursor, room) in (0..20).flat_map(|cursor| (1..25).map(move |room| (cursor, room))) {
            let shown = page(cursor, 20, room);
            assert!(shown.contains(&cursor) && shown.len() == room.min(20));
        }
    }
}
