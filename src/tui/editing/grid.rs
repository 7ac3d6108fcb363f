//! The model's tables as they are laid out on the screen, and moving the cursor through them.

use std::ops::Range;

use crate::model::{Dimension, Entry, Model, Parameter, Table};
use crate::tui::session::Session;

/// One table on the screen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Section {
    pub table: Table,
    /// Whether the table has one number for each state, and is laid across as one row.
    pub is_across: bool,
    pub rows: usize,
    pub columns: usize,
    /// Whether a line of column names comes first. Consecutive tables that are laid across share
    /// one.
    pub has_header: bool,
    pub heading: Heading,
    /// Whether the numbers are probabilities, or weights in their place.
    pub holds_shares: bool,
}

/// What a section's columns stand for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Heading {
    States,
    Symbols,
    Other,
}

pub(crate) fn sections(model: &Model) -> Vec<Section> {
    let (tables, states) = (model.tables(), model.states.len());
    // A data column with several parameters has a header of its own, with the column's name.
    let group = |table: Table| table.column().filter(|_| has_own_header(&tables, table));
    let mut previous_header = None;
    let section = |(table, parameter): (Table, Parameter)| {
        let width = model.width(table);
        let is_named = matches!(
            parameter.shape[..],
            [Dimension::States | Dimension::Symbols | Dimension::Levels(_)]
        );
        let is_across = width == 1 && !is_named;
        let heading = match parameter.shape[..] {
            _ if is_across => Heading::States,
            [Dimension::States] => Heading::States,
            [Dimension::Symbols] => Heading::Symbols,
            _ => Heading::Other,
        };
        let (rows, columns) = if is_across { (1, states) } else { (states, width) };
        let header = is_across.then(|| group(table));
        let has_header = std::mem::replace(&mut previous_header, header) != header || !is_across;
        Section {
            table,
            is_across,
            rows,
            columns,
            has_header,
            heading,
            holds_shares: parameter.is_probability(),
        }
    };
    model.described().map(section).collect()
}

/// Whether `table` belongs to a data column that has other tables too.
pub(crate) fn has_own_header(tables: &[Table], table: Table) -> bool {
    table.column().is_some()
        && tables.iter().any(|&other| other != table && other.column() == table.column())
}

impl Section {
    pub fn entry(&self, row: usize, column: usize) -> Entry {
        if self.is_across { self.table.at(column, 0) } else { self.table.at(row, column) }
    }

    /// The row and column of `entry`.
    pub fn place(&self, entry: Entry) -> (usize, usize) {
        if self.is_across { (0, entry.state) } else { (entry.state, entry.column) }
    }
}

/// The section that holds the cursor.
pub(crate) fn current(session: &Session) -> Section {
    let sections = sections(session.model());
    *sections
        .iter()
        .find(|section| section.table == session.cursor.entry.table)
        .unwrap_or(&sections[0])
}

pub(crate) fn move_column(session: &mut Session, by: isize) {
    let section = current(session);
    let (row, column) = section.place(session.cursor.entry);
    session.cursor.entry =
        section.entry(row, column.saturating_add_signed(by).min(section.columns - 1));
}

/// Moves up or down, through all the tables as if they were one.
pub(crate) fn move_row(session: &mut Session, by: isize) {
    let (sections, own) = (sections(session.model()), current(session));
    let (row, column) = own.place(session.cursor.entry);
    let above: usize = sections.iter().take_while(|&&section| section != own).map(|s| s.rows).sum();
    let all: usize = sections.iter().map(|section| section.rows).sum();
    let mut row = (above + row).saturating_add_signed(by).min(all - 1);
    for section in sections {
        if row < section.rows {
            session.cursor.entry = section.entry(row, column.min(section.columns - 1));
            return;
        }
        row -= section.rows;
    }
}

/// Moves to the next entry in reading order.
pub(crate) fn advance(session: &mut Session) {
    let before = session.cursor.entry;
    move_column(session, 1);
    if session.cursor.entry == before {
        move_row(session, 1);
        if session.cursor.entry != before {
            move_column(session, isize::MIN);
        }
    }
}

/// The sections on the page that holds `table`. A page has `height` lines, and gives each section
/// up to three rows.
pub(crate) fn page(sections: &[Section], table: Table, height: usize) -> Range<usize> {
    let own = sections.iter().position(|section| section.table == table).unwrap_or(0);
    let (mut start, mut used) = (0, 0);
    for (at, section) in sections.iter().enumerate() {
        let rows = section.rows.min(3);
        used += rows + usize::from(section.has_header);
        if used > height && at > own {
            return start..at;
        } else if used > height {
            (start, used) = (at, rows + 1);
        }
    }
    start..sections.len()
}

/// Shares `height` lines among the sections, and returns how many rows of each are shown. Small
/// tables are shown whole, and large ones split what is left.
pub(crate) fn share_rows(sections: &[Section], height: usize) -> Vec<usize> {
    let headers = sections.iter().filter(|section| section.has_header).count();
    let mut left = height.saturating_sub(headers);
    let mut order: Vec<_> = (0..sections.len()).collect();
    order.sort_by_key(|&at| sections[at].rows);
    let mut shown = vec![0; sections.len()];
    for (done, at) in order.into_iter().enumerate() {
        shown[at] = sections[at].rows.min(left / (sections.len() - done)).max(1);
        left = left.saturating_sub(shown[at]);
    }
    shown
}
