//! Rows of a table, formatted as text. Threads can format rows in parallel for one thread to write.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::Format;
use crate::math::{Wide, write_significant};

/// The significant digits in formats for people.
const DIGITS: usize = 6;

/// The significant digits of a log-likelihood in formats for people. Log-likelihoods are compared
/// by their differences, so a large one keeps two decimals.
pub fn nats_digits(nats: f64) -> usize {
    if (1e4..1e14).contains(&nats.abs()) { nats.abs().log10() as usize + 3 } else { DIGITS }
}

/// A name that is escaped and measured once, however many rows repeat it.
#[derive(Clone, Debug)]
pub struct Label {
    text: String,
    width: usize,
}

impl Label {
    /// `text`, ready for `format`.
    pub fn new(format: Format, text: &str) -> Self {
        let text = format.escaped(text);
        Self { width: text.width(), text }
    }

    /// Each of `names`, ready for `format`.
    pub fn each(format: Format, names: &[String]) -> Vec<Self> {
        names.iter().map(|name| Self::new(format, name)).collect()
    }

    /// Its display width on a terminal.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The escaped text.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

/// The display width on each side of the point that a column is aligned on: the decimal point of a
/// number, or the start of text.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub left: usize,
    pub right: usize,
}

/// Rows that are filled in a cell at a time, for [`Table::write`](super::Table::write).
#[derive(Clone, Debug)]
pub struct Rows {
    format: Format,
    /// Whole lines, in formats for programs. In aligned formats it is the cells alone, since the
    /// columns' widths are not known yet.
    pub(super) text: String,
    /// The end in `text` and the extent of each cell, in aligned formats.
    pub(super) cells: Vec<(usize, Extent)>,
}

impl Rows {
    /// No rows yet.
    pub fn new(format: Format) -> Self {
        Self { format, text: String::new(), cells: Vec::new() }
    }

    /// Whether there is enough text to be worth writing out.
    pub fn is_full(&self) -> bool {
        self.text.len() >= 1 << 17
    }

    /// Ends the cell that began at `start`.
    #[inline]
    fn close(&mut self, start: usize, measure: impl FnOnce(&str) -> Extent) -> &mut Self {
        match self.format {
            Format::Csv | Format::Json => self.text.push(','),
            Format::Tsv | Format::Bed => self.text.push('\t'),
            _ => self.cells.push((self.text.len(), measure(&self.text[start..]))),
        }
        self
    }

    /// A cell of any text.
    pub fn text(&mut self, text: &str) -> &mut Self {
        let start = self.text.len();
        self.format.escape(text, &mut self.text);
        let width = |cell: &str| if cell.is_ascii() { cell.len() } else { cell.width() };
        self.close(start, |cell| Extent { left: 0, right: width(cell) })
    }

    /// A cell of text that is escaped already.
    #[inline]
    pub fn label(&mut self, label: &Label) -> &mut Self {
        self.text.push_str(&label.text);
        self.close(0, |_| Extent { left: 0, right: label.width })
    }

    /// An empty cell.
    pub fn blank(&mut self) -> &mut Self {
        self.close(0, |_| Extent::default())
    }

    /// A whole number.
    #[inline]
    pub fn count(&mut self, count: usize) -> &mut Self {
        let start = self.text.len();
        self.text.push_str(itoa::Buffer::new().format(count));
        self.close(start, |cell| Extent { left: cell.len(), right: 0 })
    }

    /// A number, or an empty cell for NaN.
    #[inline]
    pub fn number(&mut self, number: f64) -> &mut Self {
        self.rounded(number, DIGITS)
    }

    #[inline]
    fn rounded(&mut self, number: f64, digits: usize) -> &mut Self {
        let start = self.text.len();
        if number.is_nan() {
            return self.blank();
        } else if self.format.is_for_people() {
            write_significant(&mut self.text, number, digits);
        } else {
            self.text.push_str(zmij::Buffer::new().format(number + 0.0));
        }
        self.close_number(start)
    }

    /// A cell for each number.
    #[inline]
    pub fn numbers(&mut self, numbers: &[f64]) -> &mut Self {
        numbers.iter().fold(self, |rows, &number| rows.number(number))
    }

    /// A log-likelihood, with six digits, or more if its hundredths need them.
    #[inline]
    pub fn nats(&mut self, nats: f64) -> &mut Self {
        self.rounded(nats, nats_digits(nats))
    }

    /// The number whose logarithm is `ln`, or an empty cell if `ln` is too large to determine its
    /// digits.
    pub fn exp(&mut self, ln: f64) -> &mut Self {
        if ln.is_finite() && ln.abs() > 1e10 { self.blank() } else { self.wide(Wide::from_ln(ln)) }
    }

    /// A number whose exponent may be past the range of an `f64`.
    #[inline]
    pub fn wide(&mut self, number: Wide) -> &mut Self {
        let start = self.text.len();
        if number.fits() {
            return self.number(number.to_f64());
        } else if self.format.is_for_people() {
            write_significant(&mut self.text, number, DIGITS);
        } else {
            // Writing to a string cannot fail.
            let _ = write!(self.text, "{number}");
        }
        self.close_number(start)
    }

    #[inline]
    fn close_number(&mut self, start: usize) -> &mut Self {
        if self.format == Format::Latex {
            let plain = self.text.split_off(start).replace("inf", r"\infty");
            match plain.split_once('e') {
                Some((digits, power)) => {
                    self.text.extend(["$", digits, r"\times10^{", power, "}$"])
                }
                None => self.text.extend(["$", &plain, "$"]),
            }
        }
        self.close(start, |cell| {
            let left = cell.bytes().take_while(|byte| !b".e".contains(byte)).count();
            Extent { left, right: cell.len() - left }
        })
    }

    /// Ends the row, which must have a cell for each column.
    #[inline]
    pub fn end(&mut self) {
        if !self.format.is_for_people() {
            self.text.pop();
            self.text.push('\n');
        }
    }
}
