//! The type of each column, and how well a row fits those types.

use super::records::Record;
use crate::files::data::dates;
use crate::files::data::numerals::{Numeral, has_unit, is_missing, yes_or_no};

/// The usual labels of a spreadsheet's row of totals. They mark such a row even if data follows it,
/// or if its numbers are not the sums of the rows above.
const TOTALS: [&str; 12] = [
    "total", "totals", "totale", "totaal", "sum", "summe", "gesamt", "mean", "average", "合计",
    "总计", "合計",
];

/// The type of a cell or a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    /// Nothing but missing values.
    Empty,
    Text,
    YesNo,
    Number,
    Date,
}

impl Type {
    /// The type of `text`, where `markers` are the values of `--missing`.
    fn of(text: &str, markers: &[String]) -> Self {
        let has_digit = text.len() < 64 && text.contains(char::is_numeric);
        match text {
            _ if is_missing(text) || markers.iter().any(|marker| marker == text) => Self::Empty,
            _ if fast_float2::parse::<f64, _>(text).is_ok() => Self::Number,
            _ if has_digit && dates::parse(text).is_some() => Self::Date,
            // `5 kg` counts as a number so that it is refused. As text, it would be fitted as a
            // symbol.
            _ if has_digit && (Numeral::new(text).is_number() || has_unit(text)) => Self::Number,
            _ if yes_or_no(text).is_some() => Self::YesNo,
            _ => Self::Text,
        }
    }

    /// Whether a column of this type refuses cells of other types.
    pub fn is_strict(self) -> bool {
        matches!(self, Self::Number | Self::Date)
    }
}

/// The types of a table's columns.
#[derive(Clone)]
pub(super) struct Types {
    pub columns: Vec<Type>,
    /// The column of times, whose cell is the best evidence of whether a row is data.
    pub time: Option<usize>,
    markers: Vec<String>,
    /// Whether the first column holds percentages, so that `25%` there is a value.
    has_percentages: bool,
}

impl Types {
    /// Gives each column the type that most of its cells in `rows` have.
    pub fn new(rows: &[Record], width: usize, markers: &[String]) -> Self {
        const KINDS: [Type; 4] = [Type::Text, Type::YesNo, Type::Number, Type::Date];
        let usual = |column: usize| {
            let cells: Vec<_> =
                rows.iter().map(|row| Type::of(row.bare(column), markers)).collect();
            let counts = KINDS.map(|kind| (cells.iter().filter(|&&it| it == kind).count(), kind));
            match counts.into_iter().max_by_key(|&(count, _)| count) {
                Some((_, Type::YesNo)) if cells.contains(&Type::Text) => Type::Text,
                Some((1.., kind)) => kind,
                _ => Type::Empty,
            }
        };
        let columns: Vec<_> = (0..width).map(usual).collect();
        let time = columns.iter().position(|&it| it == Type::Date);
        let percentages = rows.iter().filter(|row| row.bare(0).ends_with('%')).count();
        let has_percentages = width == 1 || 2 * percentages > rows.len();
        Self { columns, time, markers: markers.to_vec(), has_percentages }
    }

    pub fn of(&self, text: &str) -> Type {
        Type::of(text, &self.markers)
    }

    /// Whether a cell is neither missing nor of its column's type.
    pub fn is_misfit(&self, row: &Record, column: usize) -> bool {
        let wanted = self.columns[column];
        let fits = [Type::Empty, wanted].contains(&self.of(row.bare(column)));
        wanted.is_strict() && (!fits || (column == 0 && self.is_percentile(row)))
    }

    /// Whether a row is labelled as a percentile, as in a footer of summary statistics.
    fn is_percentile(&self, row: &Record) -> bool {
        !self.has_percentages && row.bare(0).ends_with('%')
    }

    pub fn misfits(&self, row: &Record) -> Vec<usize> {
        (0..self.columns.len()).filter(|&column| self.is_misfit(row, column)).collect()
    }

    /// How many cells hold the number or the date that their column should.
    pub fn fits(&self, row: &Record) -> usize {
        let pairs = self.columns.iter().zip(row.texts());
        pairs.filter(|&(&wanted, text)| wanted.is_strict() && self.of(text) == wanted).count()
    }

    /// Whether a row at the edge of the body is data, even if it is invalid. Such a row is read, so
    /// that its error is reported, and is never skipped as a title or a footer.
    pub fn is_data(&self, row: &Record) -> bool {
        if is_total(row.bare(0)) || self.is_percentile(row) {
            return false;
        }
        if let Some(time) = self.time.filter(|&time| self.of(row.bare(time)) != Type::Empty) {
            return !self.is_misfit(row, time) || is_typo(row.bare(time));
        }
        let misfits = self.misfits(row);
        let is_bad_reading = |column: usize| {
            // A footer's label is in the first column, or is several words.
            (column > 0 || self.columns.len() == 1) && !row.bare(column).contains([' ', ':'])
        };
        match misfits[..] {
            _ if misfits.iter().any(|&column| is_typo(row.bare(column))) => true,
            _ if self.time.is_some() => false,
            [] => self.fits(row) > 0,
            [column] => row.cells.len() >= self.columns.len() && is_bad_reading(column),
            _ => false,
        }
    }
}

/// Whether `text` is mostly digits, as a mistyped number or date such as `2.1S` is.
pub(super) fn is_typo(text: &str) -> bool {
    2 * text.bytes().filter(u8::is_ascii_digit).count() >= text.len().max(1)
}

/// Whether a row's first cell makes it a total.
#[inline]
pub(super) fn is_total(text: &str) -> bool {
    let word = || text.strip_prefix("Grand ").unwrap_or(text).trim_end_matches(':');
    text.as_bytes().first() > Some(&b'9') && TOTALS.iter().any(|it| it.eq_ignore_ascii_case(word()))
}
