//! A model as a tree of the model file's keys, ready to be written as TOML or JSON.

use serde::Serialize;
use serde_json::{Value, json};

use super::observations;
use super::shape::{Level, Numbers, levels};
use super::value::{self, Keys, Tree};
use crate::math::{Row, RowView};
use crate::model::{
    Axis, DurationKind, Frozen, Kind, Model, Names, Section, Sequence, Sharing, Table,
};

/// Tables with rows longer than this go by name, if that leaves most of their numbers out.
const LONG_ROW: usize = 32;

/// A model under the model file's keys, with every row as an array.
pub fn model_json(model: &Model) -> Value {
    model_json_frozen(model, &Frozen::default())
}

/// [`model_json`], with the names of the `frozen` parameters if there are any.
pub fn model_json_frozen(model: &Model, frozen: &Frozen) -> Value {
    model_tree(model, frozen).to_json()
}

/// [`model_json`], ready to be written without a JSON value for each number.
pub fn model_keys(model: &Model) -> impl Serialize + use<> {
    model_tree(model, &Frozen::default())
}

/// The keys of a model without observations, with every row as an array.
pub(super) fn model_tree(model: &Model, frozen: &Frozen) -> Tree {
    Tree::Keys(with_frozen(tree(model, &[], |_| None), model, frozen))
}

/// The keys that a new TOML file would hold.
pub(super) fn file_tree(model: &Model, sequences: &[Sequence], frozen: &Frozen) -> Keys {
    with_frozen(tree(model, sequences, |table| by_name(model, table)), model, frozen)
}

fn with_frozen(mut top: Keys, model: &Model, frozen: &Frozen) -> Keys {
    if !frozen.0.is_empty() {
        // A key of the top level must come before the first section.
        let at = top.values().position(Tree::is_keys).unwrap_or(top.len());
        top.shift_insert(at, "frozen".into(), json!(frozen.names(model)).into());
    }
    top
}

/// The keys of a section, without those whose value is null.
fn section(keys: Vec<(&str, Value)>) -> Keys {
    let present = keys.into_iter().filter(|(_, value)| !value.is_null());
    value::keys(present.map(|(key, value)| (key.into(), value)))
}

/// Puts `value` at `path`, and creates any sections on that path that are missing.
fn insert(top: &mut Keys, path: &[&str], value: Tree) {
    match path {
        [] => {}
        [key] => drop(top.insert((*key).into(), value)),
        [key, rest @ ..] => {
            if let Tree::Keys(inner) = top.entry((*key).into()).or_insert(Tree::Keys(Keys::new())) {
                insert(inner, rest, value);
            }
        }
    }
}

/// The keys of a model and its observations. A table is arrays unless `by_name` gives another form.
fn tree(model: &Model, sequences: &[Sequence], by_name: impl Fn(Table) -> Option<ByName>) -> Keys {
    let add_tables = |top: &mut Keys, section: Section| {
        for table in model.tables().into_iter().filter(|table| table.section() == section) {
            let value = match by_name(table) {
                _ if table == Table::Start && model.stationary => json!("stationary").into(),
                Some(ByName { rows, unlisted: Some(unlisted) }) => {
                    insert(top, &["emissions", "unlisted"], json!(unlisted).into());
                    rows
                }
                Some(ByName { rows, unlisted: None }) => rows,
                None => nested(model, table),
            };
            insert(top, &model.key_path(table), value);
        }
    };

    let mut top = section(vec![
        ("name", json!(model.name)),
        ("description", json!(model.description)),
        ("states", json!(*model.states)),
        ("normalized", json!((!model.normalized).then_some(false))),
    ]);
    if let Some(rates) = model.transitions.rates().filter(|rates| !rates.exact.is_empty()) {
        let names: Value = rates.exact.iter().map(|&at| &*model.states[at]).collect();
        top.insert("exact".into(), names.into());
    }
    add_tables(&mut top, Section::Chain);
    top.extend(value::keys(observations::keys(model, sequences)));
    for term in model.terms().iter().filter(|term| term.centre != 0.0) {
        insert(&mut top, &["centres", &term.name], term.centre.into());
    }

    let reading = &model.reading;
    let data = vec![
        ("columns", json!(Some(&reading.columns).filter(|columns| !columns.is_empty()))),
        ("by", json!(reading.by)),
        ("time", json!(reading.time)),
        ("split", json!(reading.split.map(|split| split.name()))),
        ("transform", json!(reading.transform.map(|transform| transform.name()))),
        ("every", json!(reading.every)),
        ("track", json!(Some(&reading.track).filter(|columns| !columns.is_empty()))),
        ("missing", json!(Some(&reading.missing).filter(|values| !values.is_empty()))),
        ("missing_covariates", json!(reading.missing_covariates.map(|rule| rule.name()))),
        ("levels", json!(Some(&reading.levels).filter(|levels| !levels.is_empty()))),
    ];

    let mut durations = Vec::new();
    if let Some(stays) = model.transitions.durations() {
        durations.push(("kind", json!(stays.kind().name())));
        durations.push(("max", json!((stays.kind() != DurationKind::Table).then(|| stays.max()))));
    }

    let mut emissions = vec![("kind", json!(Kind::name(model.emissions.kind())))];
    if let Some(symbols) = model.symbols() {
        emissions.push(("unknown", json!(model.emissions.unknown_symbol().map(|at| &symbols[at]))));
        emissions.push(("symbols", json!(**symbols)));
    }
    if let columns @ [_, ..] = model.emissions.column_models() {
        emissions.push(("columns", super::independent::keys(columns)));
    }
    let is_tied = model.described().any(|(_, it)| matches!(it.sharing, Sharing::Tied(_)));
    emissions.push(("tied", json!(is_tied.then_some(true))));

    for (name, keys) in [("data", data), ("durations", durations), ("emissions", emissions)] {
        top.extend(
            Some(section(keys))
                .filter(|keys| !keys.is_empty())
                .map(|keys| (name.into(), Tree::Keys(keys))),
        );
    }
    add_tables(&mut top, Section::Durations);
    add_tables(&mut top, Section::Emissions);
    top
}

fn nested(model: &Model, table: Table) -> Tree {
    let arrays = || nest(&levels(model, table), Numbers::Table(model, table));
    model.shared_number(table).map_or_else(arrays, Tree::from)
}

/// `numbers` as arrays within arrays.
pub(super) fn nest(levels: &[Level], numbers: Numbers) -> Tree {
    match (levels, numbers) {
        ([], _) => numbers.first().into(),
        ([level, inner @ ..], _) if level.optional => nest(inner, numbers),
        ([_], Numbers::Row(row)) => Tree::Numbers(Row::new(row)),
        ([level, inner @ ..], _) => {
            Tree::List((0..level.len).map(|at| nest(inner, numbers.part(at, level.len))).collect())
        }
    }
}

/// The value of more than half of a row's entries, by Boyer and Moore's majority vote. If there is
/// none, the result is some entry. A sparse row gives 0.
pub(super) fn majority(row: RowView) -> f64 {
    let vote = |(leader, lead), &number| match lead {
        0 => (number, 1),
        _ => (leader, if number == leader { lead + 1 } else { lead - 1 }),
    };
    row.as_slice().map_or(0.0, |all| all.iter().fold((0.0, 0_usize), vote).0)
}

/// The entries of a row that differ from `omitted`, with their columns.
pub(super) fn differing(row: RowView<'_>, omitted: f64) -> impl Iterator<Item = (usize, f64)> {
    let stored = (omitted == 0.0).then(|| row.entries()).into_iter().flatten();
    let all = (omitted != 0.0).then(|| row.iter().enumerate()).into_iter().flatten();
    stored.chain(all).filter(move |&(_, number)| number != omitted)
}

/// A row by name, without the entries that equal `omitted`.
pub(super) fn listed(names: &Names, row: RowView, omitted: f64) -> Tree {
    let entry = |(at, number): (usize, f64)| (names[at].clone(), number.into());
    Tree::Keys(differing(row, omitted).map(entry).collect())
}

/// A table of probabilities by name.
struct ByName {
    rows: Tree,
    /// Each row's probability for the symbols that it leaves out, unless all of those are 0.
    unlisted: Option<Vec<f64>>,
}

/// A large table of probabilities by name, if that leaves most of it out.
fn by_name(model: &Model, table: Table) -> Option<ByName> {
    let [_, Level { names, axis, .. }] = <[_; 2]>::try_from(levels(model, table)).ok()?;
    let names = names.filter(|names| names.len() > LONG_ROW && table.term().is_none())?;
    let rows = model.views(table);
    let omitted: Vec<f64> = match axis? {
        Axis::Symbol => rows.clone().map(majority).collect(),
        Axis::State => vec![0.0; model.states.len()],
    };
    let rows = rows.zip(omitted.iter().copied());
    let kept: usize = rows.clone().map(|(row, omitted)| differing(row, omitted).count()).sum();
    if 2 * kept > names.len() * omitted.len() {
        return None;
    }
    let rows = model.states.iter().zip(rows);
    let rows = Tree::Keys(
        rows.map(|(state, (row, omitted))| (state.clone(), listed(&names, row, omitted))).collect(),
    );
    let unlisted = omitted.iter().any(|&number| number != 0.0).then_some(omitted);
    Some(ByName { rows, unlisted })
}
