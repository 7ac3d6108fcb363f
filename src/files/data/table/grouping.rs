//! Detects a column that seems to divide the rows into sequences, when `--by` is not given.

use foldhash::HashSet;

use super::columns::Columns;
use super::records::Record;
use super::types::Type;
use crate::files::data::sink::Sink;
use crate::model::quoted;

const ID_WORDS: [&str; 14] = [
    "id",
    "subject",
    "animal",
    "individual",
    "patient",
    "participant",
    "track",
    "series",
    "sequence",
    "session",
    "chrom",
    "ticker",
    "station",
    "user",
];
/// The most distinct values that are stored for a column.
const VALUES: usize = 1000;

/// Whether a column holds words or whole numbers, each of which comes twice on average.
pub(super) fn repeats(table: &Columns, column: usize) -> bool {
    let cells: Vec<_> = table.cells(column).collect();
    let is_discrete = match table.kind(column) {
        Type::Number => cells.iter().all(|cell| cell.parse::<i64>().is_ok()),
        kind => matches!(kind, Type::Text | Type::YesNo),
    };
    is_discrete && 2 * cells.iter().collect::<HashSet<_>>().len() <= cells.len()
}

/// Whether a column could identify each row's sequence.
pub(super) fn may_group(table: &Columns, column: usize) -> bool {
    let is_name = table.kind(column) == Type::Text || table.is_named(column, &ID_WORDS);
    is_name && repeats(table, column) && table.cells(column).count() == table.layout.rows.len()
}

/// The values of a column that [`may_group`], in rows sampled from the whole table.
pub(super) struct Grouping {
    column: usize,
    name: String,
    is_id: bool,
    seen: HashSet<String>,
    last: String,
    /// Whether a value has returned after a different one. States do that, and the ids of
    /// consecutive sequences do not.
    recurs: bool,
}

impl Grouping {
    /// One for each of the `unused` columns that could be a grouping, the likeliest first.
    pub fn candidates(table: &Columns, unused: impl Iterator<Item = usize>) -> Vec<Self> {
        let new = |column| {
            let (name, is_id) = (table.unique_name(column), table.is_named(column, &ID_WORDS));
            Self {
                column,
                name,
                is_id,
                seen: HashSet::default(),
                last: String::new(),
                recurs: false,
            }
        };
        let mut all: Vec<_> = unused.filter(|&at| may_group(table, at)).map(new).take(16).collect();
        all.sort_by_key(|it| !it.is_id);
        all
    }

    pub fn observe(&mut self, row: &Record) {
        let value = row.bare(self.column);
        if value != self.last && self.seen.len() < VALUES && value.len() < 256 {
            self.recurs |= !self.seen.insert(value.into());
            value.clone_into(&mut self.last);
        }
    }

    /// Records the likeliest of `all` in the sink. In a table with times, blocks of rows may be
    /// seasons, so a column that is not named like an id counts only if the times start again.
    pub fn report(all: &[Self], has_times: bool, sink: &mut Sink) {
        let varied = || all.iter().filter(|it| it.seen.len() > 1);
        let in_blocks = varied().find(|it| it.is_id || !it.recurs);
        sink.timeline.grouping_column = in_blocks.or(varied().next()).map(|it| it.name.clone());
        if let Some(Self { name, .. }) = in_blocks.filter(|it| it.is_id || !has_times) {
            let column = quoted(name);
            sink.notes.push(format!(
                "read the rows as one sequence; if the column {column} divides them into several, add --by {column}"
            ));
            sink.grouping.get_or_insert_with(|| name.clone());
        }
    }
}
