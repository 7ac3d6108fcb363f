//! A model as a tree of the model file's keys, ready to be written as TOML or JSON.

use serde_json::{Map, Value, json};

use super::observations;
use super::shape::{Level, levels};
use crate::model::{
    Axis, DurationKind, Emissions, Frozen, Kind, Model, Names, Section, Sequence, Table,
};

/// Tables with rows longer than this go by name, if that leaves most of their numbers out.
const LONG_ROW: usize = 32;

type Keys = Vec<(&'static str, Value)>;

/// A model under the model file's keys, with every row as an array.
pub fn model_json(model: &Model) -> Value {
    tree(model, &[], |_| None).into()
}

/// What a new file holds.
pub(super) fn file_tree(
    model: &Model,
    sequences: &[Sequence],
    frozen: &Frozen,
) -> Map<String, Value> {
    let mut top = tree(model, sequences, |table| by_name(model, table));
    if !frozen.0.is_empty() {
        // A key of the top level must come before the first section.
        let at = top.values().position(Value::is_object).unwrap_or(top.len());
        top.shift_insert(at, "frozen".into(), json!(frozen.names(model)));
    }
    top
}

/// The keys of a section. One whose value is null is left out.
fn section(keys: Keys) -> Map<String, Value> {
    keys.into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.into(), value))
        .collect()
}

/// Puts `value` at the end of `path`, and makes the sections on the way.
fn insert(top: &mut Map<String, Value>, path: &[&str], value: Value) {
    match path {
        [] => {}
        [key] => drop(top.insert((*key).into(), value)),
        [key, rest @ ..] => {
            if let Some(inner) = top.entry(*key).or_insert_with(|| json!({})).as_object_mut() {
                insert(inner, rest, value);
            }
        }
    }
}

fn tree(
    model: &Model,
    sequences: &[Sequence],
    by_name: impl Fn(Table) -> Option<ByName>,
) -> Map<String, Value> {
    let add_tables = |top: &mut Map<String, Value>, section: Section| {
        for table in model.tables().into_iter().filter(|table| table.section() == section) {
            let value = match by_name(table) {
                _ if table == Table::Start && model.stationary => json!("stationary"),
                Some(ByName { rows, unlisted: Some(unlisted) }) => {
                    insert(top, &["emissions", "unlisted"], json!(unlisted));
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
        top.insert("exact".into(), rates.exact.iter().map(|&at| &*model.states[at]).collect());
    }
    add_tables(&mut top, Section::Chain);
    top.extend(observations::keys(model, sequences));
    for term in model.terms().iter().filter(|term| term.centre != 0.0) {
        insert(&mut top, &["centres", &term.name], json!(term.centre));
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
    ];

    let mut durations = Vec::new();
    if let Some(stays) = model.transitions.durations() {
        durations.push(("kind", json!(stays.kind().name())));
        durations.push(("max", json!((stays.kind() != DurationKind::Table).then(|| stays.max()))));
    }

    let mut emissions = vec![("kind", json!(Kind::name(model.emissions.kind())))];
    if let Emissions::Categorical(family) = &model.emissions {
        emissions.push(("unknown", json!(family.unknown.map(|at| &family.symbols[at]))));
        emissions.push(("symbols", json!(*family.symbols)));
    }
    if let Emissions::Independent(family) = &model.emissions {
        emissions.push(("columns", super::independent::keys(family)));
    }
    emissions.push(("tied", json!(model.normals().is_some_and(|it| it.tied).then_some(true))));

    for (name, keys) in [("data", data), ("durations", durations), ("emissions", emissions)] {
        top.extend(
            Some(section(keys))
                .filter(|keys| !keys.is_empty())
                .map(|keys| (name.into(), keys.into())),
        );
    }
    add_tables(&mut top, Section::Durations);
    add_tables(&mut top, Section::Emissions);
    top
}

fn nested(model: &Model, table: Table) -> Value {
    let arrays = || nest(&levels(model, table), model.numbers(table).unwrap_or_default());
    model.shared_number(table).map_or_else(arrays, Value::from)
}

/// `numbers` as arrays within arrays.
pub(super) fn nest(levels: &[Level], numbers: &[f64]) -> Value {
    match levels.split_first() {
        None => numbers[0].into(),
        Some((level, inner)) if level.optional => nest(inner, numbers),
        Some((level, inner)) => {
            numbers.chunks(numbers.len() / level.len).map(|part| nest(inner, part)).collect()
        }
    }
}

/// The number that most of a row holds, if one does: Boyer and Moore's majority vote.
pub(super) fn commonest(row: &[f64]) -> f64 {
    let vote = |(leader, lead), &number| match lead {
        0 => (number, 1),
        _ => (leader, if number == leader { lead + 1 } else { lead - 1 }),
    };
    row.iter().fold((0.0, 0_usize), vote).0
}

/// A row by name, without the entries that equal `omitted`.
pub(super) fn listed(names: &Names, row: &[f64], omitted: f64) -> Value {
    let entries = names.iter().zip(row).filter(|&(_, &number)| number != omitted);
    entries.map(|(name, &number)| (name.as_str(), number)).collect()
}

/// A table of probabilities by name.
struct ByName {
    rows: Value,
    /// What each row gives the symbols that it leaves out, if that is not 0.
    unlisted: Option<Vec<f64>>,
}

/// A large table of probabilities by name, if that leaves most of it out.
fn by_name(model: &Model, table: Table) -> Option<ByName> {
    let [_, Level { names, axis, .. }] = <[_; 2]>::try_from(levels(model, table)).ok()?;
    let names = names.filter(|names| names.len() > LONG_ROW && table.term().is_none())?;
    let rows = model.numbers(table)?.chunks(names.len());
    let omitted: Vec<f64> = match axis? {
        Axis::Symbol => rows.clone().map(commonest).collect(),
        Axis::State => vec![0.0; rows.len()],
    };
    let rows = rows.zip(omitted.iter().copied());
    let kept: usize =
        rows.clone().map(|(row, omitted)| row.iter().filter(|&&p| p != omitted).count()).sum();
    if 2 * kept > names.len() * omitted.len() {
        return None;
    }
    let rows = model.states.iter().zip(rows);
    let rows = rows
        .map(|(state, (row, omitted))| (state.as_str(), listed(&names, row, omitted)))
        .collect();
    let unlisted = omitted.iter().any(|&number| number != 0.0).then_some(omitted);
    Some(ByName { rows, unlisted })
}
