//! Numbers in text, where a comma may separate two of them or be part of one.

use super::style::{call_length, is_boundary, is_no_break, is_quote};
use crate::files::data::Decimal;
use crate::files::data::buffer::TextBuffer;
use crate::files::data::draft::Draft;
use crate::files::data::numerals::{self, Numeral};
use crate::files::data::rules::Rules;
use crate::files::data::{digits, swar};
use crate::files::{Error, Result};
use crate::model::quoted;

/// More bytes than a number in full precision has.
const LONGEST: usize = 32;

pub(super) struct Numbers {
    /// `None` until a flag, or a comma that can only be a separator, has decided it.
    decimal: Option<Decimal>,
    /// The numbers in a step.
    width: usize,
}

fn ends_run(letter: char) -> bool {
    letter != ',' && (is_boundary(letter) || is_quote(letter))
}

/// Whether the commas in `text` could all be inside numbers, as in `1,5` or `1,234.5`. Runs such as
/// `100,200,300` alone are taken for lists.
fn could_be_inside_numbers(text: &str) -> bool {
    let runs = || {
        let all = text.split(ends_run).map(|run| run.trim_matches(','));
        all.filter(|run| run.contains(',') && !run.starts_with(char::is_alphabetic))
    };
    runs().all(|run| Numeral::new(run).is_number())
        && runs().any(|run| run.matches(',').count() == 1 || run.contains(",0"))
}

impl Numbers {
    pub fn new(decimal: Option<Decimal>, width: usize) -> Self {
        Self { decimal, width }
    }

    pub fn scan(
        &mut self,
        text: &str,
        buffer: &TextBuffer,
        rules: &Rules,
        draft: &mut Draft,
    ) -> Result<()> {
        let (bytes, mut at) = (text.as_bytes(), 0);
        while at < bytes.len() {
            if bytes[at].is_ascii_whitespace() {
                at += 1;
                continue;
            }
            let separator = if self.decimal == Some(Decimal::Point) { b',' } else { b';' };
            let near = &bytes[..bytes.len().min(at + LONGEST)];
            let end = swar::find(near, at, |it| swar::below(it, b'!') | swar::equal(it, separator));
            let mark = self.decimal.unwrap_or(Decimal::Point);
            let long =
                || fast_float2::parse(&bytes[at..end]).ok().filter(|_| mark == Decimal::Point);
            let ends =
                bytes.get(end).is_some_and(|&next| next.is_ascii_whitespace() || next == separator);
            match digits::short_number(bytes, at..end, mark.byte()).or_else(long) {
                Some(value)
                    if ends && rules.are_plain(Some(self.column(rules, draft)), &[value]) =>
                {
                    draft.push_number(value)?;
                    at = end + 1;
                }
                _ if self.ends_empty_value(text, at) => {
                    draft.push_number(f64::NAN)?;
                    at += 1;
                }
                _ => at += self.scan_slowly(&text[at..], buffer, rules, draft)?,
            }
        }
        Ok(())
    }

    /// The column of the next number, or 0 if no column has a rule of its own to look up.
    #[inline]
    fn column(&self, rules: &Rules, draft: &Draft) -> usize {
        if rules.is_uniform() { 0 } else { draft.numbers.len() % self.width }
    }

    /// Whether the byte `at` is a separator with no value before it, as in `1,,3`.
    fn ends_empty_value(&self, text: &str, at: usize) -> bool {
        let (before, mark) = (text[..at].trim_end_matches([' ', '\t']), text.as_bytes()[at]);
        matches!(mark, b',' | b';')
            && (before.ends_with(char::from(mark)) || self.width > 1 && before.is_empty())
    }

    /// Reads the value or the separator that `text` starts with, and returns its length.
    fn scan_slowly(
        &mut self,
        text: &str,
        buffer: &TextBuffer,
        rules: &Rules,
        draft: &mut Draft,
    ) -> Result<usize> {
        let first = text.chars().next().unwrap_or(' ');
        if is_boundary(first) || is_quote(first) {
            let inside = text
                .strip_prefix('(')
                .map(|rest| rest.split_at(rest.find(is_boundary).unwrap_or(0)));
            if let Some((number, after)) =
                inside.filter(|it| it.1.starts_with(')') && Numeral::new(it.0).is_number())
            {
                let whole = &text[..text.len() - after.len() + 1];
                return Err(Error::new(format!(
                    "{} may be a negative number, as in accounts",
                    quoted(whole)
                ))
                .at(buffer.place(whole))
                .mend(format!("write -{number} or {number}")));
            }
            if matches!(first, '[' | '(') {
                self.decimal.get_or_insert(Decimal::Point);
            }
            return Ok(first.len_utf8());
        }
        if let Some(length) = call_length(text) {
            self.decimal.get_or_insert(Decimal::Point);
            return Ok(length);
        }
        let commas_separate = self.decimal == Some(Decimal::Point);
        let end =
            text.find(|it| ends_run(it) || commas_separate && it == ',').unwrap_or(text.len());
        // Where the decimal mark is a comma, a no-break space may separate the thousands.
        let near = &text[..text.floor_char_boundary(LONGEST)];
        let wide = || near.find(|it| ends_run(it) && !is_no_break(it)).unwrap_or(near.len());
        let is_grouped = self.decimal == Some(Decimal::Comma)
            && text[end..].starts_with(is_no_break)
            && (end..LONGEST - 4).contains(&wide())
            && Numeral::new(&text[..wide()]).is_number();
        let end = if is_grouped { wide() } else { end };
        let run = text[..end].trim_end_matches(',');
        let here = |error: Error| error.at(buffer.place(run));
        if self.decimal.is_none() && run.contains(',') {
            if could_be_inside_numbers(&buffer.text) && Numeral::new(run).is_number() {
                let error = here(numerals::ambiguous(run, "two numbers", "one"));
                return Err(match Numeral::new(run).evidence() {
                    Some(Decimal::Point) => error
                        .mend("add --decimal point for two numbers, or take out the comma for one"),
                    _ => error,
                });
            }
            self.decimal = Some(Decimal::Point);
            return Ok(0);
        }
        let value = rules
            .number(
                run,
                &mut self.decimal.or(Some(Decimal::Point)),
                Some(self.column(rules, draft)),
            )
            .map_err(|error| {
                let heading = buffer.place(run).line == 1
                    && draft.numbers.is_empty()
                    && !Numeral::new(run).is_number();
                here(if heading {
                    error.mend("if this is a table, add --input csv")
                } else {
                    error
                })
            })?;
        draft.push_number(value)?;
        Ok(end)
    }
}
