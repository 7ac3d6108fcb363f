//! Steps of several columns, of which some are symbols or yes and no.

use super::style::is_boundary;
use super::words::quotation;
use crate::files::Result;
use crate::files::data::Decimal;
use crate::files::data::buffer::TextBuffer;
use crate::files::data::numerals::yes_or_no;
use crate::files::data::sink::{Sink, Vocabulary};
use crate::model::ColumnKind;

/// Adds the values in `text` to the last sequence.
pub(super) fn scan(mut text: &str, buffer: &TextBuffer, sink: &mut Sink) -> Result<()> {
    let sequence = sink.drafts.len() - 1;
    loop {
        text = text.trim_start_matches(is_boundary);
        let Some(first) = text.chars().next() else { return Ok(()) };
        let unquoted = || text.find(is_boundary).unwrap_or(text.len());
        let (word, length) =
            quotation(text, first).unwrap_or_else(|| (&text[..unquoted()], unquoted()));
        let column = sink.drafts[sequence].numbers.len() % sink.kinds.len();
        let value = match (&sink.kinds[column], yes_or_no(word)) {
            (ColumnKind::Symbols(_), _) => {
                let code = sink.alphabet_mut(Vocabulary::Value(column)).code(word);
                code.map(|code| code.map_or(f64::NAN, |code| code as f64))
            }
            (ColumnKind::YesNo, Some(answer)) => Ok(answer),
            _ => sink.rules.number(word, &mut Some(Decimal::Point), Some(column)),
        };
        sink.drafts[sequence].push_number(value.map_err(|error| error.at(buffer.place(word)))?)?;
        text = &text[length..];
    }
}

/// A symbol, in quotes if [`scan`] needs them to read it back.
pub(super) fn quote_if_needed(symbol: &str) -> String {
    if !symbol.contains(is_boundary)
        && symbol.starts_with(|it: char| it.is_alphanumeric() || it == '-')
    {
        return symbol.into();
    }
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    let (open, close) = quotes.into_iter().find(|it| !symbol.contains(it.1)).unwrap_or(quotes[0]);
    format!("{open}{symbol}{close}")
}
