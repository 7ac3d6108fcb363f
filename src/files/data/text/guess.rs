//! Infers what text holds: a table or a run of values and, when there is no model, numbers, words
//! or letters that run together.

use foldhash::HashSet;

use super::style::{AMBIGUITY_CODES, SymbolStyle, is_boundary, is_quote};
use super::{IN_MODEL_UNITS, MARKS};
use crate::files::data::Decimal;
use crate::files::data::alphabet::fold;
use crate::files::data::buffer::TextBuffer;
use crate::files::data::numerals::{Numeral, is_missing};
use crate::files::data::sink::Sink;
use crate::files::data::{dates, table};
use crate::files::{Error, Result};
use crate::model::{ColumnKind, Split, quoted};

/// How many values are examined.
const SAMPLE: usize = 2000;
/// How many lines are examined to decide whether text is a table.
const ROWS: usize = 40;
/// A number with more digits than this is not a plausible count or measurement, and does not fit a
/// float.
const TOO_MANY_DIGITS: usize = 17;

/// Infers the style of the symbols from the start of the text, and records in the sink whether it
/// holds numbers instead.
pub(super) fn symbol_style(
    buffer: &TextBuffer,
    fasta: bool,
    split: Split,
    sink: &mut Sink,
) -> Result<SymbolStyle> {
    let lines = lines(buffer);
    let words: Vec<_> = lines.iter().flat_map(|line| values(line)).take(SAMPLE).collect();
    let digit_runs = are_digit_runs(&words);
    let huge = words.iter().find(|word| word.len() > TOO_MANY_DIGITS).filter(|_| digit_runs);
    // One typo among numbers is reported as an error, and does not make every number a symbol.
    let numbers =
        2 * words.iter().filter(|word| Numeral::new(word).is_number()).count() > words.len();
    let unclear = digit_runs && huge.is_none() && words.len() > 1 && sink.numeric.is_none();
    if unclear {
        return Err(Error::new(format!(
            "{} may be a number or a run of symbols",
            quoted(words[0])
        ))
        .at(buffer.place(words[0]))
        .mend("add --emissions categorical for symbols, or gaussian or poisson for numbers"));
    }
    if *sink.numeric.get_or_insert(numbers && !digit_runs && !fasta) {
        if let Some(word) = huge {
            return Err(Error::new(format!("{} is a run of digits, not a number", quoted(word)))
                .at(buffer.place(word))
                .mend("add --emissions categorical to read each digit as a symbol"));
        }
        sink.expect_columns(vec![ColumnKind::Number; sink.width.unwrap_or(1)], Vec::new())?;
        return Ok(SymbolStyle::default());
    }
    let nucleotides = are_bases(&words, fasta);
    let one_a_line = lines.iter().all(|line| values(line).nth(1).is_none());
    let together = !numbers && run_together(&words, one_a_line, split);
    let letters = fasta || nucleotides || digit_runs || together;
    Ok(SymbolStyle {
        letters,
        nucleotides,
        capitals: fasta || nucleotides,
        ..SymbolStyle::default()
    })
}

/// The first lines that hold values: not blank lines, names or comments.
fn lines(buffer: &TextBuffer) -> Vec<&str> {
    let is_values = |line: &&str| {
        !line.starts_with(MARKS.map(char::from)) && !line.starts_with(';') && line.trim() != ""
    };
    buffer.text.lines().filter(is_values).take(SAMPLE).collect()
}

/// Whether text is a table: rows with dates, or rows of numbers with a header or a column that
/// counts them. Excel's "Unicode text" and R's `write.table` produce such files, which would be
/// refused or misread as a run of values.
pub(in crate::files::data) fn is_table(buffer: &TextBuffer, sink: &Sink, is_stream: bool) -> bool {
    let is_named = buffer.text.starts_with('>') || buffer.text.contains("\n>");
    if sink.options.tagged || is_named || buffer.text.starts_with(IN_MODEL_UNITS) {
        return false;
    } else if has_wanted_columns(buffer, sink) {
        return true;
    } else if sink.reading.split.is_some_and(|it| it != Split::None)
        || sink.symbols.unknown.is_some()
    {
        return false;
    }
    let mut lines = lines(buffer);
    if is_stream && (1..4).contains(&lines.len()) {
        // A stream must be classified from the few lines that have arrived.
        lines.resize(4, lines[lines.len() - 1]);
        if sink.numeric == Some(true)
            && !sink.is_mixed()
            && values(lines[0]).next().is_some()
            && values(lines[0]).all(is_word)
        {
            return true;
        }
    }
    // Titles may follow the first line, and the last may be cut short or be a total.
    let [top, below @ .., _] = &lines[..lines.len().min(ROWS)] else { return false };
    let body = &below[below.len() / 2..];
    let is_date = |word: &str| {
        number(word).is_none() && dates::parse(word).is_some() && sink.symbols.find(word).is_none()
    };
    let are_rows = body.iter().all(|line| values(line).nth(1).is_some());
    let is_dated = are_rows && body.iter().all(|line| values(line).next().is_some_and(is_date));
    let numeric = body.iter().filter(|line| values(line).any(|it| number(it).is_some())).count();
    let has_numbers = sink.numeric != Some(false) && 2 * numeric > body.len();
    // With no model, words among the numbers make every value a symbol.
    let has_words = || below.contains(top) || body.iter().any(|line| values(line).any(is_word));
    let is_headed = values(top).next().is_some()
        && values(top).all(is_word)
        && (sink.numeric.is_some() || !has_words());
    let is_counted = are_rows
        && sink.width.unwrap_or(1) == 1
        && sink.options.decimal != Some(Decimal::Comma)
        && rises_evenly(body, 0)
        && !rises_evenly(body, 1);
    below.len() > 1 && (is_dated || has_numbers && (is_headed || is_counted))
}

/// Whether text has the columns that the model names, which then act as their flags would.
pub(in crate::files::data) fn has_wanted_columns(buffer: &TextBuffer, sink: &Sink) -> bool {
    let (lines, names) = (lines(buffer), table::asked_for(sink));
    let cells = |line: &'_ str| {
        let parts = |is_mark: fn(char) -> bool| {
            line.split(is_mark).map(|it| fold(it.trim().trim_matches('"')).into_owned())
        };
        parts(|it| ",;\t|".contains(it)).chain(parts(char::is_whitespace)).collect::<Vec<_>>()
    };
    let is_name = |cell: &String| {
        number(cell).is_none() && names.contains(cell) && sink.symbols.find(cell).is_none()
    };
    let has_header = lines
        .first()
        .is_some_and(|line| cells(line).iter().any(is_name) || line.starts_with("sequence,step,"));
    let positions: Option<Vec<usize>> =
        sink.model_reading.columns.iter().map(|it| it.parse().ok()).collect();
    let width = |line: &&str| line.split([',', ';', ' ', '\t']).filter(|it| !it.is_empty()).count();
    let has_positions = positions.and_then(|all| all.into_iter().max()).is_some_and(|last| {
        let usual = lines.first().map_or(0, width);
        lines.len() > 1
            && usual >= last.max(2)
            && lines.iter().take(ROWS.min(lines.len() - 1)).all(|it| width(it) == usual)
    });
    has_header
        || has_positions
        || !sink.terms.is_empty()
            && lines.first().is_some_and(|it| values(it).all(is_word))
            && sink.numeric == Some(true)
}

fn number(word: &str) -> Option<f64> {
    word.parse().ok()
}

/// Whether `word` is neither a number nor a mistyped one.
fn is_word(word: &str) -> bool {
    let digits = word.trim_start_matches(['-', '−', '+', '.', '$']);
    number(word).is_none() && !digits.starts_with(char::is_numeric)
}

/// Whether a column rises by a constant amount, over enough lines to rule out chance.
fn rises_evenly(lines: &[&str], column: usize) -> bool {
    let cell = |line| values(line).nth(column).and_then(number);
    let mut steps = lines.windows(2).map(|pair| Some(cell(pair[1])? - cell(pair[0])?));
    let first = steps.next().flatten().filter(|&step| step > 0.0);
    lines.len() >= 6 && first.is_some() && steps.all(|step| step == first)
}

fn values(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(is_boundary).map(|word| word.trim_matches(is_quote));
    words.filter(|word| !is_missing(word) && !word.starts_with("np."))
}

fn distinct_letters(words: &[&str]) -> usize {
    words.iter().flat_map(|word| word.chars()).collect::<HashSet<_>>().len()
}

/// Whether the words are runs of one-digit symbols, such as dice rolls: very long, or of equal
/// length and without the digits 7 to 9.
fn are_digit_runs(words: &[&str]) -> bool {
    let Some((_, full)) = words.split_last() else { return false };
    let width = words[0].len();
    let digits = words.iter().all(|word| word.bytes().all(|it| it.is_ascii_digit() || it == b'?'));
    let wrapped = width >= 5 && full.iter().all(|word| word.len() == width);
    let few_digits = || !words.iter().any(|word| word.contains(['7', '8', '9']));
    let long = words.iter().map(|word| word.len()).sum::<usize>() >= 8 * words.len();
    let huge = words.iter().any(|word| word.len() > TOO_MANY_DIGITS);
    digits && (huge || words.len() == 1 && wrapped || (wrapped || long) && few_digits())
}

/// Whether the words are DNA or RNA, and not a protein or prose.
fn are_bases(words: &[&str], fasta: bool) -> bool {
    let letters = || words.iter().flat_map(|word| word.chars()).map(|it| it.to_ascii_uppercase());
    let count = |set: &str| letters().filter(|&letter| set.contains(letter)).count();
    let (all, bases) = (letters().count(), count("ACGTUN-?"));
    let long = fasta || all >= 8 * words.len() && count("ACG") > 0;
    long && 10 * bases >= 9 * all && count("ACGTU?") + count(AMBIGUITY_CODES) == all
}

/// Whether the words are runs of one-character symbols, because they are too long, too varied or
/// too few to be symbols themselves.
fn run_together(words: &[&str], one_a_line: bool, split: Split) -> bool {
    let length = words.iter().map(|word| word.chars().count()).sum::<usize>() / words.len().max(1);
    let varied = 2 * words.iter().collect::<HashSet<_>>().len() > words.len();
    let few_letters = length >= 5 && distinct_letters(words) <= 4;
    // Chinese and Japanese have no spaces, and short sentences.
    let sentence =
        if words.iter().all(|word| word.starts_with(|it| it >= '\u{3000}')) { 5 } else { 16 };
    words.len() == 1
        || length >= 40
        || one_a_line && split == Split::Lines
        || varied && (few_letters || one_a_line && length >= sentence)
}

/// Adds a note if every line has the same count of numbers, since text is read as one column and
/// the user may have meant a table.
pub(super) fn note_columns(buffer: &TextBuffer, split: Split, sink: &mut Sink) {
    let lines = lines(buffer);
    let mut counts = lines.iter().map(|line| values(line).count()).filter(|&count| count > 0);
    if let (Some(width @ 2..), Some(second)) = (counts.next(), counts.next())
        && second == width
        && counts.rev().skip(1).all(|count| count == width)
        && split != Split::Lines
        && sink.options.decimal.is_none()
        && sink.options.input.is_none()
    {
        sink.notes.push(format!(
            "read the {width} numbers on each line as {width} steps; --input csv reads them as columns"
        ));
    }
}
