//! The model's tables as they lie on the screen, and moving about in them.

use std::ops::Range;

use crate::model::{Entry, Model, Table};
use crate::tui::session::Session;

/// One table on the screen. A table with one number for each state is laid across, as one row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Section {
    pub table: Table,
    pub is_across: bool,
    pub rows: usize,
    pub columns: usize,
    /// Whether a line of column names comes first. Rows laid across share one.
    pub has_header: bool,
}

pub(crate) fn sections(model: &Model) -> Vec<Section> {
    let mut after_across = false;
    let section = |table| {
        let (states, width) = (model.states.len(), model.width(table));
        let is_across = width == 1 && !matches!(table, Table::Transitions | Table::Probabilities);
        let (rows, columns) = if is_across { (1, states) } else { (states, width) };
        let has_header = !(std::mem::replace(&mut after_across, is_across) && is_across);
        Section { table, is_across, rows, columns, has_header }
    };
    model.tables().into_iter().map(section).collect()
}

impl Section {
    pub fn entry(&self, row: usize, column: usize) -> Entry {
        if self.is_across { self.table.at(column, 0) } else { self.table.at(row, column) }
    }

    /// The row and column of `entry`.
    pub fn place(&self, entry: Entry) -> (usize, usize) {
        if self.is_across { (0, entry.state) } else { (entry.state, entry.column) }
    }

    /// Whether the columns are the states.
    pub fn is_by_state(&self) -> bool {
        self.is_across || self.table == Table::Transitions
    }

    /// Whether the numbers are probabilities, or weights in their place.
    pub fn holds_shares(&self) -> bool {
        !matches!(
            self.table,
            Table::Means
                | Table::Variances
                | Table::Covariances
                | Table::Rates
                | Table::StayRates
                | Table::StaySuccesses
        )
    }

    pub fn title(&self, is_ascii: bool) -> &'static str {
        match self.table {
            Table::Start if is_ascii => "pi",
            Table::Transitions if is_ascii => "A to ->",
            Table::Means if is_ascii => "mean",
            Table::Variances if is_ascii => "var",
            Table::Covariances if is_ascii => "cov",
            Table::Rates if is_ascii => "rate",
            Table::StayRates if is_ascii => "stay",
            Table::Start => "π start",
            Table::Transitions => "A  to →",
            Table::End => "end",
            Table::Probabilities => "B shows",
            Table::Weights => "w blend",
            Table::Means => "μ mean",
            Table::Variances => "σ² var",
            Table::Covariances => "Σ cov",
            Table::Rates => "λ rate",
            Table::Priors => "prior",
            Table::StayProbabilities if self.is_across => "stay p",
            Table::StayProbabilities => "stay of",
            Table::StayRates => "stay λ",
            Table::StaySuccesses => "stay r",
            table => table.key(),
        }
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

/// The sections that are shown along with `table` in `height` lines, each with a few rows at least.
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

/// Shares `height` lines among the sections, and returns how many rows of each are shown. Small tables
/// are shown whole, and large ones split what is left.
pub(crate) fn share_rows(sections: &[Section], height: usize) -> Vec<usize> {
    let headers = sections.iter().filter(|section| section.has_header).count();
    let mut left = height.saturating_sub(headers);
    let mut order: Vec<_> = (0..sections.len()).collect();
    order.sort_by_key(|&at| sections[at].rows);
    let mut shown = vec![0; sections.len()];
    for (served, at) in order.into_iter().enumerate() {
        shown[at] = sections[at].rows.min(left / (sections.len() - served)).max(1);
        left = left.saturating_sub(shown[at]);
    }
    shown
}
