//! Freezing entries, rows and tables, so that training leaves them unchanged.

use super::grid;
use crate::model::{Entry, Frozen, Part, Table, quoted};
use crate::tui::session::Session;
use crate::tui::state::{Change, Outcome};

fn record(session: &mut Session, frozen: Frozen, message: String) {
    if frozen != *session.frozen() {
        session.change("the freezing", [Change::Frozen(frozen)]);
    }
    session.inform(message);
}

/// Freezes or unfreezes the entry under the cursor. The rest of a frozen row or table stays frozen.
pub(in crate::tui) fn entry(session: &mut Session) {
    let (model, mut frozen) = (session.model(), session.frozen().clone());
    let entry @ Entry { table, state, .. } = session.cursor.entry;
    if frozen.0.remove(&Part::Table(table)) {
        frozen.0.extend((0..model.states.len()).map(|state| Part::Row(table, state)));
    }
    if frozen.0.remove(&Part::Row(table, state)) {
        frozen.0.extend((0..model.width(table)).map(|column| Part::Entry(table.at(state, column))));
    }
    let is_frozen = !frozen.0.remove(&Part::Entry(entry)) && frozen.0.insert(Part::Entry(entry));
    let now = if is_frozen { "is frozen: training leaves it alone" } else { "trains again" };
    let message = format!("{} {now}", model.entry_label(entry));
    record(session, frozen, message);
}

/// Freezes the cursor's row, or its table if the row is frozen, or unfreezes a frozen table.
pub(in crate::tui) fn widen(session: &mut Session) {
    let (Entry { table, state, .. }, mut frozen) = (session.cursor.entry, session.frozen().clone());
    let is_whole = grid::current(session).is_across || frozen.0.contains(&Part::Table(table));
    if is_whole || !frozen.0.insert(Part::Row(table, state)) {
        return toggle(session, &[table]);
    }
    record(session, frozen, "The row is frozen; F again freezes the whole table".into());
}

/// Freezes all of `tables` as one step of the history, or unfreezes them if all are frozen.
fn toggle(session: &mut Session, tables: &[Table]) {
    let mut frozen = session.frozen().clone();
    let were_frozen = tables.iter().all(|&table| frozen.0.contains(&Part::Table(table)));
    frozen.0.retain(|part| {
        let (Part::Table(table) | Part::Row(table, _) | Part::Entry(Entry { table, .. })) = part;
        !tables.contains(table)
    });
    if !were_frozen {
        frozen.0.extend(tables.iter().map(|&table| Part::Table(table)));
    }
    let keys = Vec::from_iter(tables.iter().map(|&table| session.model().key(table))).join(", ");
    let now = if were_frozen { "trains again" } else { "is frozen" };
    record(session, frozen, format!("All of {keys} {now}"));
}

/// Freezes or unfreezes the tables that `name` stands for: `means`, `emissions.means` or
/// `emissions`.
pub(in crate::tui) fn named(session: &mut Session, name: &str) -> Outcome {
    let mut tables = session.model().tables();
    tables.retain(|table| session.model().table_names(*table).iter().any(|it| it == name));
    if tables.is_empty() {
        return Err(format!("this model has no table {}; Tab lists them", quoted(name)).into());
    }
    toggle(session, &tables);
    Ok(())
}

pub(in crate::tui) fn thaw(session: &mut Session) {
    record(session, Frozen::default(), "Nothing is frozen".into());
}
