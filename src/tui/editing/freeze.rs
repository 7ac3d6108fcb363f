//! Holding entries, rows and tables still in training.

use crate::model::{Entry, Frozen, Part, Table, quoted};
use crate::tui::panes::model::grid;
use crate::tui::{App, Change, Outcome};

fn record(app: &mut App, frozen: Frozen, said: String) {
    app.change("the freezing", [Change::Frozen(frozen)]);
    app.say(said);
}

/// Freezes or frees the entry under the cursor. Whatever was frozen along with it stays so.
pub(in crate::tui) fn entry(app: &mut App) {
    let (model, mut frozen) = (app.model(), app.frozen().clone());
    let entry @ Entry { table, state, .. } = app.cursor.entry;
    if frozen.0.remove(&Part::Table(table)) {
        frozen.0.extend((0..model.states.len()).map(|state| Part::Row(table, state)));
    }
    if frozen.0.remove(&Part::Row(table, state)) {
        frozen.0.extend((0..model.width(table)).map(|column| Part::Entry(table.at(state, column))));
    }
    let is_frozen = !frozen.0.remove(&Part::Entry(entry)) && frozen.0.insert(Part::Entry(entry));
    let now = if is_frozen { "is frozen: training leaves it alone" } else { "trains again" };
    let said = format!("{} {now}", model.entry_label(entry));
    record(app, frozen, said);
}

/// Freezes the cursor's row, or its table if the row is frozen, or frees a frozen table.
pub(in crate::tui) fn widen(app: &mut App) {
    let (Entry { table, state, .. }, mut frozen) = (app.cursor.entry, app.frozen().clone());
    let is_whole = grid::current(app).is_across || frozen.0.contains(&Part::Table(table));
    if is_whole || !frozen.0.insert(Part::Row(table, state)) {
        return toggle(app, table);
    }
    record(app, frozen, "The row is frozen; F again freezes the whole table".into());
}

fn toggle(app: &mut App, table: Table) {
    let mut frozen = app.frozen().clone();
    let was_frozen = frozen.0.contains(&Part::Table(table));
    frozen.0.retain(
        |&(Part::Table(own) | Part::Row(own, _) | Part::Entry(Entry { table: own, .. }))| {
            own != table
        },
    );
    frozen.0.extend((!was_frozen).then_some(Part::Table(table)));
    let key = app.model().key(table);
    record(
        app,
        frozen,
        format!("All of {key} {}", if was_frozen { "trains again" } else { "is frozen" }),
    );
}

/// Freezes or frees the tables that `name` stands for: `means`, `emissions.means` or `emissions`.
pub(in crate::tui) fn named(app: &mut App, name: &str) -> Outcome {
    let mut tables = app.model().tables();
    tables.retain(|table| app.model().table_names(*table).iter().any(|it| it == name));
    if tables.is_empty() {
        return Err(format!("this model has no table {}; Tab lists them", quoted(name)).into());
    }
    tables.into_iter().for_each(|table| toggle(app, table));
    Ok(())
}

pub(in crate::tui) fn thaw(app: &mut App) {
    record(app, Frozen::default(), "Nothing is frozen".into());
}
