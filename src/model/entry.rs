//! Every number in a model has one address. Editors, files and training all go through it, so none
//! of them depends on the family of the emissions.

use std::collections::BTreeSet;

/// The part of a model that a table belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Section {
    /// The start and the transitions, at the top of the file.
    Chain,
    /// The emission distributions.
    Emissions,
    /// How long the states last.
    Durations,
}

impl Section {
    /// Its heading in a model file, if it has one.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Chain => None,
            Self::Emissions => Some("emissions"),
            Self::Durations => Some("durations"),
        }
    }
}

/// The address of a block of a model's numbers, which has one row for each state.
///
/// Whatever holds a table defines its address, and describes it: see [`super::Parameter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Table {
    section: Section,
    column: Option<u32>,
    key: &'static str,
    term: Option<u32>,
}

impl Table {
    /// The table with this `key` in a section of the file.
    pub const fn new(section: Section, key: &'static str) -> Self {
        Self { section, column: None, key, term: None }
    }

    /// A parameter of the distribution of one of the independent columns.
    pub const fn of_column(column: usize, key: &'static str) -> Self {
        Self { column: Some(column as u32), ..Self::new(Section::Emissions, key) }
    }

    /// The effect on this table of the model's `term`-th covariate.
    pub const fn effect(self, term: usize) -> Self {
        Self { term: Some(term as u32), ..self }
    }

    /// The table that this effect is on, or else this table.
    pub const fn base(self) -> Self {
        Self { term: None, ..self }
    }

    /// The key without its section, such as `means`. An effect has the key of its base.
    pub fn key(self) -> &'static str {
        self.key
    }

    /// The part of the model that it belongs to.
    pub fn section(self) -> Section {
        self.section
    }

    /// The independent column that it belongs to, if it does.
    pub fn column(self) -> Option<usize> {
        self.column.map(|column| column as usize)
    }

    /// The covariate whose effect it holds, if it holds one.
    pub fn term(self) -> Option<usize> {
        self.term.map(|term| term as usize)
    }

    /// The address of one number in this table.
    pub fn at(self, state: usize, column: usize) -> Entry {
        Entry { table: self, state, column }
    }
}

/// The address of one number in a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entry {
    /// The table.
    pub table: Table,
    /// The row.
    pub state: usize,
    /// The place within the row.
    pub column: usize,
}

/// Some of a model's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    /// A whole table.
    Table(Table),
    /// One state's row of a table.
    Row(Table, usize),
    /// One number.
    Entry(Entry),
}

impl Part {
    /// The table that it is in.
    pub fn table(self) -> Table {
        match self {
            Self::Table(table) | Self::Row(table, _) | Self::Entry(Entry { table, .. }) => table,
        }
    }
}

/// The numbers that training must leave bit for bit as they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frozen(pub BTreeSet<Part>);

impl Frozen {
    /// Whether training must leave `entry` as it is. If its table `is_shared`, freezing any part of
    /// the table freezes all of it.
    pub fn holds(&self, entry: Entry, is_shared: bool) -> bool {
        self.contains(entry) || (is_shared && self.0.iter().any(|part| part.table() == entry.table))
    }

    /// Whether `entry` is frozen, by itself or with its row or table.
    pub fn contains(&self, entry: Entry) -> bool {
        !self.0.is_empty()
            && [Part::Table(entry.table), Part::Row(entry.table, entry.state), Part::Entry(entry)]
                .iter()
                .any(|part| self.0.contains(part))
    }
}
