//! Numbers as people and spreadsheets write them.

use super::Decimal;
use super::alphabet::{GAPS, check_length, fold};
use crate::files::{Error, Result};
use crate::model::quoted;

const CURRENCY: [char; 5] = ['$', '€', '£', '¥', ' '];

/// Whether `text` is one of the standard markers of a missing value.
pub(super) fn is_missing(text: &str) -> bool {
    const WORDS: [&str; 9] = ["", ".", "NA", "NaN", "null", "None", "N/A", "#N/A", "<NA>"];
    WORDS.iter().chain(&GAPS).any(|word| word.eq_ignore_ascii_case(text))
}

/// 1 for yes or true, and 0 for no or false.
pub(super) fn yes_or_no(text: &str) -> Option<f64> {
    let at = ["no", "yes", "false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text));
    at.map(|at| (at % 2) as f64)
}

/// Whether `text` is a measurement with its unit, such as `5%` or `1.5 kg`.
pub(super) fn has_unit(text: &str) -> bool {
    let (number, unit) = text.split_at(text.trim_end_matches(|it: char| !it.is_numeric()).len());
    let is_unit = unit.starts_with([' ', '°', '%']) && unit.chars().count() <= 5;
    is_unit && Numeral::new(number).is_number()
}

/// The value of some text with a decimal point, and with a decimal comma.
#[derive(Clone, Copy)]
pub(super) struct Numeral {
    point: Option<f64>,
    comma: Option<f64>,
}

impl Numeral {
    pub fn new(text: &str) -> Self {
        let text = fold(text);
        let text = text.trim_matches(CURRENCY);
        Self { point: value(text, '.', ','), comma: value(text, ',', '.') }
    }

    pub fn is_number(self) -> bool {
        self.point.or(self.comma).is_some()
    }

    /// The decimal mark that it must have, if only one of them makes it a number.
    pub fn evidence(self) -> Option<Decimal> {
        self.point.map(|_| Decimal::Point).xor(self.comma.map(|_| Decimal::Comma))
    }
}

/// The value of `text` with this decimal `mark`. `group`, a space or an apostrophe may separate the
/// thousands.
fn value(text: &str, mark: char, group: char) -> Option<f64> {
    let (sign, digits) = match text.strip_prefix(['-', '−', '–']) {
        Some(digits) => ("-", digits),
        None => ("+", text.strip_prefix('+').unwrap_or(text)),
    };
    let digits = digits.trim_start_matches(CURRENCY);
    if digits.starts_with(['-', '+']) {
        return None;
    }
    let (whole, fraction) = digits.split_at(digits.find(mark).unwrap_or(digits.len()));
    let groups: Vec<_> = whole.split([group, ' ', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let three_digits = |it: &&str| it.len() == 3 && it.bytes().all(|it| it.is_ascii_digit());
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        let is_mixed = whole.contains(group) && whole.contains([' ', '\'', '’']);
        (leads && !is_mixed && rest.iter().all(three_digits)).then_some(())?;
    }
    let fraction = Some(fraction).filter(|it| !it.contains(group))?.replace(mark, ".");
    fast_float2::parse([sign, &groups.concat(), &fraction].concat()).ok()
}

/// The number in `text`, or NaN if it is missing. If `decimal` is `None`, the first number that is
/// valid with only one of the marks sets it.
#[inline]
pub(super) fn parse(text: &str, decimal: &mut Option<Decimal>) -> Result<f64> {
    let mut copy = [0; 32];
    let plain = match (*decimal, copy.get_mut(..text.len())) {
        (Some(Decimal::Point), _) => text.as_bytes(),
        _ if text.bytes().any(|byte| byte == b'.') => &[],
        (Some(Decimal::Comma), Some(copy)) => {
            let swapped = text.bytes().map(|byte| if byte == b',' { b'.' } else { byte });
            copy.iter_mut().zip(swapped).for_each(|(to, byte)| *to = byte);
            copy
        }
        _ => text.as_bytes(),
    };
    fast_float2::parse(plain).or_else(|_| parse_slowly(text, decimal))
}

#[cold]
fn parse_slowly(text: &str, decimal: &mut Option<Decimal>) -> Result<f64> {
    if is_missing(text) {
        return Ok(f64::NAN);
    }
    check_length(text)?;
    let numeral = Numeral::new(text);
    *decimal = decimal.or(numeral.evidence());
    let value = match (*decimal, numeral.point, numeral.comma) {
        (None, Some(point), Some(comma)) if point != comma => {
            return Err(ambiguous(text, &point.to_string(), &comma.to_string()));
        }
        (Some(Decimal::Comma), _, value) | (_, value, _) => value,
    };
    value.ok_or_else(|| match decimal {
        Some(mark) if numeral.is_number() => {
            Error::new(format!("{} is not a number with a decimal {mark}", quoted(text)))
                .mend("write every number with one decimal mark, or name it with --decimal")
        }
        _ => Error::new(format!("{} is not a number", quoted(text))).mend(match text {
            _ if has_unit(text) => "save the numbers without their unit",
            _ if text.len() > 1 && text.ends_with(['-', ')']) => {
                "write a negative number as in -1.5"
            }
            _ => "correct it, or if it marks a missing value, name it with --missing",
        }),
    })
}

/// The error for text that has one meaning with a decimal `point` and another with a `comma`.
pub(super) fn ambiguous(text: &str, point: &str, comma: &str) -> Error {
    Error::new(format!("{} can be read in two ways", quoted(text)))
        .mend(format!("add --decimal point for {point}, or --decimal comma for {comma}"))
}
