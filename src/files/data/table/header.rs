//! Distinguishes a table's header from the titles above it, and from the units and the data below.

use foldhash::HashSet;

use super::records::Record;
use super::types::{Type, Types, is_typo};
use crate::files::data::alphabet::fold;
use crate::files::data::sink::Sink;
use crate::model::Split;

/// The first rows of a table, with the column types inferred from the later half of them.
pub(super) struct FirstRows<'a> {
    pub rows: &'a [Record<'a>],
    pub types: &'a Types,
}

impl FirstRows<'_> {
    /// The header's row, if there is one. `names` are the folded names of the columns asked for.
    pub fn header(&self, names: &HashSet<String>, sink: &Sink) -> Option<usize> {
        if self.types.columns.iter().any(|it| it.is_strict()) {
            let guess =
                || self.above_data().or_else(|| self.numbered()).or_else(|| self.below_details());
            return self.named(names).or_else(guess);
        }
        // In a table of words every row fits, so only the first full one can be the header.
        let is_ragged = sink.reading.split == Some(Split::Lines);
        let at = self.rows.iter().position(|row| is_ragged || self.is_full(row))?;
        let comes_again = |row: &Record| {
            row.texts().zip(self.rows[at].texts()).any(|(a, b)| a == b && !a.is_empty())
        };
        let is_data = self.rows[at].texts().any(|it| sink.declares(it))
            || self.rows[at + 1..].iter().any(comes_again);
        self.named(names).filter(|&named| named <= at + 2).or((!is_data).then_some(at))
    }

    /// Whether a row below the header holds units or more names.
    pub fn is_subheading(&self, row: &Record) -> bool {
        let misfits = self.types.misfits(row);
        if let Some(time) = self.types.time.filter(|&time| !row.bare(time).is_empty()) {
            return misfits.contains(&time)
                && !self.types.is_data(row)
                && self.is_wordy_or_numbered(row);
        }
        let is_words =
            self.types.fits(row) == 0 && !misfits.iter().any(|&at| is_typo(row.bare(at)));
        is_words
            && (misfits.len() > 1
                || misfits.len() == 1 && (has_units(row) || self.types.time.is_some()))
    }

    /// Whether a row has no measurement in it. A ticker such as `600519` may be a name.
    fn is_wordy_or_numbered(&self, row: &Record) -> bool {
        row.texts()
            .all(|text| self.types.of(text) != Type::Number || !text.contains(['.', ',', '-']))
    }

    /// Whether a row has as many filled cells as any other, allowing for an unnamed index column.
    fn is_full(&self, row: &Record) -> bool {
        let fullest = self.rows.iter().map(Record::filled).max().unwrap_or(0);
        row.filled() + usize::from(row.bare(0).is_empty()) >= fullest
    }

    /// The first row with the most of `names`.
    fn named(&self, names: &HashSet<String>) -> Option<usize> {
        let count = |(at, row): (usize, &Record)| {
            // A number such as a year may be a name, but only in the first row and if it is not a
            // column's position.
            let may_name = |text: &str| {
                text.parse()
                    .map_or(true, |it: usize| at == 0 && !(1..=row.cells.len()).contains(&it))
            };
            let is_lone =
                row.filled() == 1 && self.types.columns.len() > 1 && !row.bare(0).is_empty();
            let found = row.texts().filter(|it| may_name(it) && names.contains(&*fold(it))).count();
            (found > 0 && !is_lone).then_some((found, at))
        };
        self.rows.iter().enumerate().rev().filter_map(count).max_by_key(|it| it.0).map(|it| it.1)
    }

    /// The row with the most names among those above the first that fits.
    fn above_data(&self) -> Option<usize> {
        let fullest = self.rows.iter().map(Record::filled).max()?;
        let fits = |(at, row): (usize, &Record)| match self.types.time {
            // A date alone on its line is a title.
            Some(_) if row.cells.len() == 1 && fullest > 1 => false,
            Some(time) => self.types.of(row.bare(time)) != Type::Empty && self.types.is_data(row),
            None => {
                let (misfits, is_wide) = (self.types.misfits(row), 2 * row.filled() > fullest);
                let typos = misfits.iter().filter(|&&it| at > 0 && is_typo(row.bare(it))).count();
                is_wide && self.types.fits(row) + typos > misfits.len() - typos
            }
        };
        let first = self.rows.iter().enumerate().position(fits).unwrap_or(self.rows.len());
        let rank = |&at: &usize| {
            let row = &self.rows[at];
            let names: HashSet<_> = row.texts().filter(|text| !text.is_empty()).collect();
            let has_words = names.iter().any(|text| text.starts_with(char::is_alphabetic));
            (names.len(), self.types.misfits(row).len(), has_words && !has_units(row))
        };
        let has_names = |&at: &usize| !self.types.misfits(&self.rows[at]).is_empty();
        let mut header = (0..first).filter(has_names).max_by_key(rank)?;
        while header > 0 && self.may_be_bad_row(header) {
            header -= 1;
        }
        Some(header)
    }

    /// Whether the row `at` may be data with one bad cell, right below the true header. A title is
    /// narrower than the header, or is several words, or has an empty line after it.
    fn may_be_bad_row(&self, at: usize) -> bool {
        let (above, row) = (&self.rows[at - 1], &self.rows[at]);
        let is_title = above.filled() < row.filled()
            || above.raw.as_bytes().as_ptr_range().end != row.raw.as_ptr()
            || above.bare(0).contains(' ') && !row.raw.contains(char::is_numeric);
        !is_title && self.types.time.is_none() && self.types.misfits(row).len() == 1
    }

    /// The first row, if it is the 0, 1, 2… that pandas writes for columns without names.
    fn numbered(&self) -> Option<usize> {
        let [first, second, ..] = self.rows else { return None };
        let is_indexed =
            first.cells.len() > 1 && first.bare(0).is_empty() && !second.bare(0).is_empty();
        let counts =
            first.texts().skip(is_indexed.into()).enumerate().all(|(at, it)| it.parse() == Ok(at));
        let floats = first.cells.len() > 1 && second.texts().all(|text| text.contains('.'));
        let lacks_date =
            self.types.time == Some(0) && is_indexed && self.is_wordy_or_numbered(first);
        let has_index =
            is_indexed && (second.bare(0) == "0" || self.types.columns[0] != Type::Number);
        (counts && (has_index || floats) || lacks_date && second.raw.contains('.')).then_some(0)
    }

    /// A row of only words, below metadata rows that look like data, such as `Version,3`.
    fn below_details(&self) -> Option<usize> {
        let is_word = |text| self.types.of(text) == Type::Text;
        let is_words = |row: &Record| {
            row.filled() > 1 && row.texts().all(|it| self.types.of(it) == Type::Text)
        };
        let at = self.rows[..self.rows.len() / 2].iter().take(20).position(is_words)?;
        self.rows[..at].iter().all(|row| is_word(row.bare(0))).then_some(at)
    }
}

fn has_units(row: &Record) -> bool {
    row.texts().any(|it| it.starts_with(['(', '[', '°']) || it == "-" && row.cells.len() > 1)
}
