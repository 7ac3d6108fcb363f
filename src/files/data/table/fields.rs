//! What is read from each row: the fields, and how a cell becomes a field's value.

use super::records::Cell;
use super::timestamp::Timestamp;
use crate::files::data::alphabet::{Alphabet, fold, listed};
use crate::files::data::numerals::{is_missing, yes_or_no};
use crate::files::data::sink::{Sink, Vocabulary};
use crate::files::data::{Decimal, dates};
use crate::files::output::is_formula;
use crate::files::{Error, Result};
use crate::model::quoted;

/// The role of each of a table's columns.
pub(super) struct Selection {
    /// How many columns a row has.
    pub width: usize,
    /// The first `stored` are kept as a row of numbers. Any others are the symbol and the label.
    pub fields: Vec<Field>,
    pub stored: usize,
    pub timestamp: Option<Timestamp>,
    pub by: Option<usize>,
    /// Whether a first cell such as `Total` marks a row that is not data.
    pub has_totals: bool,
    /// Whether this program wrote the table, and so put `'` before text that looks like a formula.
    pub is_own_output: bool,
}

impl Selection {
    #[inline]
    pub fn unguarded<'a>(&self, text: &'a str) -> &'a str {
        if self.is_own_output { unguarded(text) } else { text }
    }
}

/// `text` without the `'` that keeps a spreadsheet from taking it for a formula.
pub(super) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

/// A column, read in one way. Every field's value is a number, and NaN where it is missing.
#[derive(Clone, PartialEq)]
pub(super) struct Field {
    pub column: usize,
    pub kind: FieldKind,
    /// Its index among the observations, if it is one of them with no derivation.
    pub value: Option<usize>,
}

#[derive(Clone, PartialEq)]
pub(super) enum FieldKind {
    Number {
        decimal: Option<Decimal>,
        /// Whether `1.234` may be over a thousand, as semicolons suggest.
        point_may_group: bool,
    },
    YesNo,
    /// Days from 1970.
    Date,
    /// An index into an alphabet.
    Word(Vocabulary, WordRules),
    /// 1 where the cell holds `level`, and 0 where it holds another word.
    Is {
        level: String,
        /// Every word that it may hold, if the model lists them.
        known: Option<Vec<String>>,
    },
    /// The line of the file on which the row starts.
    Line,
}

/// Which rules apply to the cells of a column of symbols.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WordRules {
    /// Those for numbers: `NaN` and `.` are missing, and `3.0` is `3`.
    Numbers,
    /// An empty cell and an unquoted `?` or `NA` are missing.
    Words,
    /// In a corpus, `?` is a word too.
    Tokens,
}

impl WordRules {
    fn is_gap(self, cell: Cell) -> bool {
        match (self, cell.bare()) {
            (Self::Numbers, text) => is_missing(text),
            (_, "") => true,
            (Self::Words, "?") | (_, "NA") => !cell.is_quoted(),
            _ => false,
        }
    }

    /// The symbol in `cell`, or NaN for a gap. It is `None` if the symbol is not in the alphabet.
    #[inline]
    fn find(self, cell: Cell, alphabet: &Alphabet) -> Option<f64> {
        // A model's symbol overrides the markers of a gap. In a fit, the markers come first.
        if alphabet.is_open() && self.is_gap(cell) {
            return Some(f64::NAN);
        }
        let text = cell.text();
        let padded =
            || Some(cell.untrimmed()).filter(|it| it.len() > text.len() && cell.is_quoted());
        let as_number = || {
            (self == Self::Numbers || !alphabet.is_open() && text.contains('.'))
                .then(|| alphabet.find_value(&text))?
        };
        let code = (padded().and_then(|it| alphabet.exact(it)))
            .or_else(|| alphabet.find(&text))
            .or_else(|| alphabet.exact(unguarded(&text)))
            .or_else(|| as_number().filter(|_| !alphabet.is_open() || text.contains('.')));
        let is_marker = || !alphabet.is_open() && self != Self::Tokens && is_missing(&text);
        code.map(|code| code as f64)
            .or_else(|| (self.is_gap(cell) || is_marker()).then_some(f64::NAN))
    }
}

impl Field {
    /// The value of `cell`, if reading it neither fails nor changes how later cells are read.
    #[inline]
    pub fn read_known(&self, cell: Cell, sink: &Sink) -> Option<f64> {
        match self.kind {
            FieldKind::Word(vocabulary, rules) => rules.find(cell, sink.alphabet(vocabulary)?),
            FieldKind::Number { decimal, .. } => {
                let mut settled = decimal;
                let number = sink.rules.number(cell.bare(), &mut settled, self.value).ok();
                number.filter(|_| settled == decimal)
            }
            _ => self.convert(cell, sink).ok(),
        }
    }

    /// The value of `cell`.
    pub fn read(&mut self, cell: Cell, is_own_output: bool, sink: &mut Sink) -> Result<f64> {
        match &mut self.kind {
            &mut FieldKind::Word(vocabulary, rules) => {
                let alphabet = sink.alphabet_mut(vocabulary);
                if let Some(code) = rules.find(cell, alphabet) {
                    return Ok(code);
                }
                let text = cell.text();
                let code =
                    alphabet.read_unlisted(if is_own_output { unguarded(&text) } else { &text })?;
                Ok(code.map_or(f64::NAN, |code| code as f64))
            }
            FieldKind::Number { decimal, point_may_group } => {
                let text = cell.bare();
                let ends_in_point = || text.bytes().rfind(|it| b".,".contains(it)) == Some(b'.');
                if decimal.is_none() && !*point_may_group && ends_in_point() && !is_missing(text) {
                    *decimal = Some(Decimal::Point);
                }
                sink.rules.number(text, decimal, self.value)
            }
            _ => self.convert(cell, sink),
        }
    }

    /// Reads the kinds of field that need no state.
    fn convert(&self, cell: Cell, sink: &Sink) -> Result<f64> {
        let text = cell.bare();
        let refusal = |what: &str| Error::new(format!("{} is not {what}", quoted(text)));
        let holds = |level: &String| cell.text() == *level || fold(text) == fold(level);
        match &self.kind {
            _ if sink.rules.is_marker(text) => Ok(f64::NAN),
            FieldKind::Is { level, .. } if holds(level) => Ok(1.0),
            FieldKind::Is { .. } if WordRules::Words.is_gap(cell) => Ok(f64::NAN),
            FieldKind::Is { known: Some(known), .. }
                if !known.iter().any(|it| it == text) && !known.iter().any(holds) =>
            {
                let expected = format!("a level that the model knows: {}", listed(known.iter()));
                let help = "fit again, or list it in the model's `data.levels` to treat it as \
                            the reference level";
                Err(refusal(&expected).mend(help))
            }
            FieldKind::Is { .. } => Ok(0.0),
            FieldKind::YesNo if !is_missing(text) => {
                let number = || text.parse().ok().filter(|it| [0.0, 1.0].contains(it));
                yes_or_no(text).or_else(number).ok_or_else(|| {
                    refusal("yes or no, true or false, or 1 or 0")
                        .mend("a categorical distribution takes any values")
                })
            }
            FieldKind::Date if !is_missing(text) => dates::unambiguous(text).ok_or_else(|| {
                refusal("a date that can be read in only one way")
                    .mend("write it as in 2024-01-31, or make this the --time column")
            }),
            _ => Ok(f64::NAN),
        }
    }
}
