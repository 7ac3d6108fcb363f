//! A table's columns: finding them by name, and what their first cells show.

use foldhash::{HashMap, HashSet};

use super::layout::{Layout, tidy};
use super::records::NO_SEPARATOR;
use super::types::Type;
use crate::files::data::alphabet::{fold, listed};
use crate::files::data::numerals::Numeral;
use crate::files::data::{Candidate, Decimal};
use crate::files::{Error, Result};
use crate::model::{nearest, quoted};

pub(super) struct Columns<'a> {
    pub layout: &'a Layout<'a>,
    /// Each column's header, or its position from 1 if it has none.
    pub names: Vec<String>,
    by_name: HashMap<String, Vec<usize>>,
    /// The decimal mark of the file's numbers, if they show just one.
    decimal: Option<Decimal>,
}

impl<'a> Columns<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        let header = layout.header.as_deref().unwrap_or_default();
        let name = |at: usize| header.get(at).filter(|name| !name.is_empty()).cloned();
        let all = 0..layout.types.columns.len();
        let names: Vec<_> =
            all.clone().map(|at| name(at).unwrap_or((at + 1).to_string())).collect();
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for at in all.clone().filter(|&at| name(at).is_some()) {
            by_name.entry(fold(&names[at]).into_owned()).or_default().push(at);
        }
        let columns = Self { layout, names, by_name, decimal: None };
        let numeric = all.filter(|&at| columns.kind(at) == Type::Number);
        let marks: HashSet<_> = numeric.filter_map(|at| columns.shown_decimal(at)).collect();
        Self { decimal: marks.iter().next().copied().filter(|_| marks.len() == 1), ..columns }
    }

    pub fn kind(&self, column: usize) -> Type {
        self.layout.types.columns[column]
    }

    /// The first cells of a column that are not missing.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &'a str> {
        let cells = self.layout.rows.iter().map(move |row| row.bare(column));
        cells.filter(|text| self.layout.types.of(text) != Type::Empty)
    }

    pub fn numbers(&self, column: usize) -> Vec<f64> {
        self.cells(column).filter_map(|cell| cell.parse().ok()).collect()
    }

    /// Whether the header has this name. With no header, positions are names.
    pub fn has(&self, name: &str) -> bool {
        let is_position = || self.layout.header.is_none() && self.find(name).is_ok();
        self.by_name.contains_key(&*fold(&tidy(name))) || is_position()
    }

    /// The column with this name, or else at this position.
    pub fn find(&self, name: &str) -> Result<usize> {
        let name = tidy(name);
        let alike = self.by_name.get(&*fold(&name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<_> = alike.iter().copied().filter(|&at| self.names[at] == name).collect();
        match (alike, &exact[..], name.parse::<usize>()) {
            ([at], ..) | (_, [at], _) => Ok(*at),
            ([], _, Ok(number @ 1..)) if number <= self.names.len() => Ok(number - 1),
            ([], ..) => Err(Error::new(format!("there is no column called {}", quoted(&name)))
                .mend(format!("the columns are {}", listed(self.names.iter())))
                .suggest(nearest(&name, self.names.iter().map(String::as_str)))),
            ([a, b, ..], ..) => Err(Error::new(format!(
                "two columns are called {}",
                quoted(&name)
            ))
            .mend(format!("give its position instead: {} or {}", a + 1, b + 1))),
        }
    }

    /// A name that selects this column and no other: its header, or else its position.
    pub fn unique_name(&self, column: usize) -> String {
        let name = &self.names[column];
        let is_unique = self.by_name.get(&*fold(name)).is_some_and(|all| all == &[column]);
        if is_unique || self.find(name) == Ok(column) {
            name.clone()
        } else {
            (column + 1).to_string()
        }
    }

    pub fn candidate(&self, column: usize) -> Candidate {
        Candidate {
            name: self.unique_name(column),
            samples: self.cells(column).take(5).map(String::from).collect(),
            numeric: self.kind(column) == Type::Number,
        }
    }

    /// Whether one of `words` is a word of the column's name.
    pub fn is_named(&self, column: usize, words: &[&str]) -> bool {
        fold(&self.names[column])
            .split(|it: char| !it.is_alphabetic())
            .any(|it| words.contains(&it))
    }

    /// Whether the column's whole name is one of `names`.
    pub fn is_called(&self, column: usize, names: &[&str]) -> bool {
        names.contains(&&*fold(&self.names[column]))
    }

    /// Whether the column's numbers rise by 1 in each row.
    pub fn is_counter(&self, column: usize) -> bool {
        let numbers = self.numbers(column);
        numbers.len() > 1 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }

    /// Whether it is the row names of R or the index of pandas.
    pub fn is_index(&self, column: usize) -> bool {
        self.layout.header.as_ref().map(|header| header[column].as_str()).is_some_and(|name| {
            column == 0 && name.is_empty()
                || name.starts_with("Unnamed: 0")
                || name.starts_with("__index_level_")
                || ["index", "#", "rownames"].contains(&name) && self.is_counter(column)
        })
    }

    fn shown_decimal(&self, column: usize) -> Option<Decimal> {
        let marked = self.cells(column).filter(|cell| cell.contains(['.', ',']));
        marked.into_iter().find_map(|cell| Numeral::new(cell).evidence())
    }

    /// A column's decimal mark: the one that its own numbers show, else the file's.
    pub fn decimal(&self, column: usize) -> Option<Decimal> {
        let follows_file = ![b',', NO_SEPARATOR].contains(&self.layout.separator)
            || self.cells(column).any(|cell| cell.contains(','));
        self.shown_decimal(column).or(self.decimal.filter(|_| follows_file))
    }
}
