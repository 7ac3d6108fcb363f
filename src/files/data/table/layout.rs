//! The shape of a table, from its first rows: the separator, the header, and the columns' types.

use foldhash::HashSet;

use super::header::FirstRows;
use super::records::{Cell, NO_SEPARATOR, Record, Splitter, WIDEST};
use super::types::Types;
use crate::files::data::buffer::first_line;
use crate::files::data::numerals::{Numeral, is_missing};
use crate::files::data::sink::Sink;
use crate::files::data::source::ConvertedFrom;
use crate::files::data::{Decimal, dates};
use crate::files::{Error, Result};
use crate::model::Split;

/// The rows that decide the layout, unless they hold more than [`SAMPLE_CELLS`].
pub(super) const SAMPLE_ROWS: usize = 200;
const SAMPLE_CELLS: usize = 100_000;

pub(super) struct Layout<'a> {
    pub separator: u8,
    pub header: Option<Vec<String>>,
    /// The first rows of the body.
    pub rows: Vec<Record<'a>>,
    pub types: Types,
    /// The byte at which the header and its units end. Empty rows may come between there and
    /// `rows`.
    pub start: usize,
    /// A row that was skipped as units or a title, for a note in case it was data.
    pub skipped: Option<&'a str>,
}

impl<'a> Layout<'a> {
    /// `text` is whole lines from the start of the file, and `names` are the columns asked for.
    pub fn new(
        text: &'a str,
        converted_from: ConvertedFrom,
        names: &HashSet<String>,
        sink: &Sink,
    ) -> Result<Self> {
        let top = first_line(text);
        let declared = Cell(top).bare().strip_prefix("sep=");
        let mut start = declared.map_or(0, |_| top.len());
        let is_corpus = sink.reading.split == Some(Split::Paragraphs);
        let separator = match declared.and_then(|it| it.bytes().next()).filter(u8::is_ascii) {
            _ if converted_from != ConvertedFrom::Nothing => b',',
            declared => declared.unwrap_or_else(|| separator(text, is_corpus, sink)),
        };
        let mut rows = sample(&text[start..], &mut Splitter::new(separator, is_corpus));
        let widest = |rows: &[Record]| rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        if widest(&rows) > WIDEST {
            return Err(Error::new(format!("a row is past the limit of {WIDEST} cells")));
        }
        let markers = &sink.reading.missing;
        let types = Types::new(&rows[rows.len() / 2..], widest(&rows), markers);
        let top = FirstRows { rows: &rows, types: &types };
        let (header, first) = if converted_from == ConvertedFrom::Records
            || rows.first().is_some_and(is_own_header)
        {
            ((!rows.is_empty()).then_some(0), rows.len().min(1))
        } else {
            let header = top.header(names, sink);
            let after = header.map_or(0, |at| at + 1);
            (
                header,
                (after..rows.len())
                    .take(4)
                    .find(|&at| !top.is_subheading(&rows[at]))
                    .unwrap_or(after),
            )
        };
        let subheadings = &rows[header.map_or(0, |at| at + 1)..first];
        let title = header.filter(|_| separator == NO_SEPARATOR).and_then(|at| rows[..at].last());
        let skipped = subheadings.first().or(title).map(|row| row.raw);
        let mut header: Option<Vec<_>> =
            header.map(|at| rows[at].cells.iter().map(|cell| tidy(&cell.text())).collect());
        // Under several rows of names, pandas gives the name of its index a row of its own.
        if let (Some(names), Some(row), Some(0)) = (&mut header, subheadings.last(), types.time)
            && row.filled() == 1
        {
            names[0] = tidy(row.bare(0));
        }
        if let Some(last) = rows.drain(..first).next_back() {
            start = last.raw.as_ptr().addr() - text.as_ptr().addr() + last.raw.len();
        }
        // R's write.table leaves out the header of its row names.
        if let (Some(names), Some(row)) = (&mut header, rows.first())
            && rows.iter().all(|row| row.cells.len() == names.len() + 1)
            && rows.iter().any(|row| !row.bare(names.len()).is_empty())
            && (separator != b','
                || row.cells[0].is_quoted()
                || rows.len() > 3
                    && rows.iter().zip(1..).all(|(row, at)| row.bare(0).parse() == Ok(at)))
        {
            names.insert(0, String::new());
        }
        let types = Types::new(&rows, header.as_ref().map_or(widest(&rows), Vec::len), markers);
        Ok(Self { separator, header, rows, types, start, skipped })
    }

    /// Whether this program wrote the table.
    pub fn is_own_output(&self) -> bool {
        self.header.as_ref().is_some_and(|names| names.iter().take(2).eq(OWN_COLUMNS))
    }
}

/// The first columns of every table of steps that this program writes.
const OWN_COLUMNS: [&str; 2] = ["sequence", "step"];

fn is_own_header(row: &Record) -> bool {
    row.texts().take(2).eq(OWN_COLUMNS)
}

/// A column's name on one line, with single spaces.
pub(super) fn tidy(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first rows that are not empty. A comment that is as wide as the numbers right below it is
/// kept, since `numpy.savetxt` writes its header so.
fn sample<'a>(text: &'a str, splitter: &mut Splitter) -> Vec<Record<'a>> {
    let (mut rows, mut cells) = (Vec::new(), 0);
    for row in splitter.records(text).take(SAMPLE_ROWS) {
        cells += row.cells.len();
        rows.push(row);
        if cells > SAMPLE_CELLS && rows.len() >= 4 {
            break;
        }
    }
    if let Some(first) = rows.first().filter(|row| row.texts().all(|it| it.parse::<f64>().is_ok()))
    {
        let above = &text[..first.raw.as_ptr().addr() - text.as_ptr().addr()];
        let comment = above.split_inclusive('\n').next_back().and_then(|it| it.strip_prefix("# "));
        let names = comment.and_then(|line| splitter.record(line));
        rows.splice(
            0..0,
            names
                .filter(|it| it.filled() > 1 && it.cells.len() == first.cells.len())
                .into_iter()
                .collect::<Vec<_>>(),
        );
    }
    rows
}

/// The separator that gives the most rows of one width.
fn separator(text: &str, is_corpus: bool, sink: &Sink) -> u8 {
    let rows_by = |separator| sample(text, &mut Splitter::new(separator, is_corpus));
    let lines: Vec<_> = rows_by(NO_SEPARATOR).iter().map(|row| row.bare(0)).collect();
    let is_number =
        |line: &&str| line.len() < 64 && (is_missing(line) || Numeral::new(line).is_number());
    // One column of numbers may have decimal commas, with no quotes round them.
    if let [top, rest @ ..] = &lines[..]
        && (sink.options.decimal == Some(Decimal::Comma) && is_number(top)
            || !top.contains([',', ';', '\t', '|']))
        && rest.iter().all(is_number)
        && rest.iter().any(|line| !line.contains(' '))
    {
        return NO_SEPARATOR;
    }
    let agreement = |&separator: &u8| {
        let rows = rows_by(separator);
        let mut widths: Vec<_> =
            rows.iter().map(|row| row.cells.len()).skip_while(|&it| it < 2).collect();
        let all = widths.len();
        widths.retain(|&width| width > 1);
        widths.sort_unstable();
        let most = widths.chunk_by(|a, b| a == b).map(<[usize]>::len).max()?;
        // Free text has an occasional comma, whereas a table has one in most rows.
        let is_table = 2 * widths.len() > all && (all > 1 || rows.len() == 1);
        let last = rows.last()?;
        // Spaces also occur inside names and dates.
        let has_columns = is_corpus
            || last.cells[0].is_quoted()
            || sink.reading.columns.len() + usize::from(sink.options.labels.is_some()) > 1
            || last.texts().any(|text| text.parse::<f64>().is_ok());
        let is_aligned =
            || has_columns && 2 * most > all && dates::parse(last.raw.trim()).is_none();
        (is_table && (separator != b' ' || is_aligned())).then_some((most, separator))
    };
    // A tie goes to the last of these, since a comma is likelier than a semicolon to occur inside a
    // cell.
    let best = b"|,;\t".iter().filter_map(agreement).max_by_key(|&(most, _)| most);
    let spaces =
        agreement(&b' ').filter(|spaces| best.is_none_or(|it| is_corpus && it.0 < spaces.0));
    spaces.or(best).map_or(NO_SEPARATOR, |(_, separator)| separator)
}
