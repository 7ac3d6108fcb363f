//! Sequences as text that reads back as the same sequences.

use std::io::{self, Write};

use super::style::SymbolStyle;
use super::{IN_MODEL_UNITS, is_declared, mixed};
use crate::files::data::alphabet::{Alphabet, GAPS};
use crate::files::data::sink::Sink;
use crate::files::data::{Options, Target};
use crate::model::{Codes, ColumnKind, Model, Sequence, Split, Transform, Values, printable};

/// The bytes after which a line is ended.
const LINE: usize = 70;

/// Writes `sequences` as text that `model` reads back as they are.
pub fn write_text(out: &mut dyn Write, model: &Model, sequences: &[Sequence]) -> io::Result<()> {
    let mut writer = TextWriter::new(out, model, sequences.len() > 1);
    for sequence in sequences {
        writer.begin(&sequence.name)?;
        writer.write(&sequence.values)?;
    }
    writer.finish()
}

/// Like [`write_text`], for sequences that are made a piece at a time.
pub struct TextWriter<W> {
    out: W,
    symbols: Alphabet,
    letters: bool,
    /// For each column of a row, how its symbols and then a gap are written, if it holds symbols.
    words: Vec<Vec<String>>,
    /// Whether each sequence gets a `>` line, which also keeps the model's `split` from applying.
    named: bool,
    /// Whether the [`IN_MODEL_UNITS`] comment has yet to be written. It keeps the model's transform
    /// and column positions from applying when the text is read.
    units: bool,
    gap: &'static str,
    /// The separator between two symbols.
    between: &'static str,
    /// The line being written.
    line: String,
}

impl<W: Write> TextWriter<W> {
    /// A writer for `model`'s values, in one sequence or in `several`.
    pub fn new(out: W, model: &Model, several: bool) -> Self {
        let Sink { symbols, kinds, .. } = Sink::new(Target::Model(model), &Options::default());
        let words = |kind: &ColumnKind| {
            let ColumnKind::Symbols(names) = kind else { return Vec::new() };
            let gap = GAPS
                .into_iter()
                .rfind(|gap| names.position(gap).is_none())
                .filter(|_| names.position(GAPS[0]).is_some());
            names
                .iter()
                .map(|name| mixed::quote_if_needed(name))
                .chain([gap.unwrap_or(GAPS[0]).into()])
                .collect()
        };
        let SymbolStyle { letters, nucleotides, spaced, .. } = SymbolStyle::of(&symbols);
        let between = match letters {
            true if spaced || nucleotides => "",
            // No symbol contains a line break, so two adjacent symbols cannot be read as a third.
            false if spaced => "\n",
            _ => " ",
        };
        Self {
            out,
            letters,
            words: kinds.iter().map(words).collect(),
            named: several || model.reading.split.is_some_and(|split| split != Split::None),
            units: model.reading.transform.is_some_and(|it| it != Transform::None)
                || model.symbols().is_none()
                    && model.reading.columns.iter().any(|it| it.parse::<usize>().is_ok()),
            gap: GAPS.into_iter().find(|gap| symbols.find(gap).is_none()).unwrap_or(GAPS[0]),
            between,
            line: String::new(),
            symbols,
        }
    }

    /// Starts a sequence.
    pub fn begin(&mut self, name: &str) -> io::Result<()> {
        self.end_line()?;
        if self.named {
            let plain = format!(">{}", printable(name));
            let marked = ('§'..=char::MAX).map(|mark| format!(">{mark}{}", printable(name)));
            let mut titles = [plain].into_iter().chain(marked);
            let title = titles.find(|title| !is_declared(title, &self.symbols, self.letters));
            writeln!(self.out, "{}", title.unwrap_or_default())?;
        }
        if std::mem::take(&mut self.units) {
            writeln!(self.out, "{IN_MODEL_UNITS}")?;
        }
        Ok(())
    }

    /// Adds steps to the sequence.
    pub fn write(&mut self, values: &Values) -> io::Result<()> {
        match values {
            Values::Symbols(codes) => self.write_symbols(codes),
            Values::Numbers(rows) => rows.rows().try_for_each(|row| {
                for (&number, words) in row.iter().zip(&self.words) {
                    let mut digits = zmij::Buffer::new();
                    self.line += if self.line.is_empty() { "" } else { " " };
                    self.line += match words.last() {
                        gap if number.is_nan() => gap.map_or(GAPS[0], String::as_str),
                        Some(_) => &words[number as usize],
                        None => {
                            let text = digits.format(number);
                            text.strip_suffix(".0").unwrap_or(text)
                        }
                    };
                }
                self.end_line()
            }),
        }
    }

    fn write_symbols(&mut self, codes: &Codes) -> io::Result<()> {
        for code in codes.iter() {
            if self.line.len() >= LINE {
                self.end_line()?;
            } else if !self.line.is_empty() && !self.between.is_empty() {
                self.line += self.between;
            }
            self.line += code.map_or(self.gap, |code| &self.symbols.names[code]);
        }
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        if !self.line.is_empty() {
            self.line.push('\n');
            self.out.write_all(self.line.as_bytes())?;
            self.line.clear();
        }
        Ok(())
    }

    /// Ends the last line.
    pub fn finish(mut self) -> io::Result<()> {
        self.end_line()?;
        self.out.flush()
    }
}
