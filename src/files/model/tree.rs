//! A model as a tree of the model file's keys, ready to be written as TOML or JSON.

use serde_json::{Map, Value, json};

use super::observations;
use super::shape::{Level, levels};
use crate::model::{DurationKind, Emissions, Kind, Model, Names, Sequence, Table};

/// Tables with rows longer than this go by name, if that leaves most of their numbers out.
const LONG_ROW: usize = 32;

/// A model under the model file's keys, with every row as an array.
pub fn model_json(model: &Model) -> Value {
    tree(model, &[], |table| vec![(table.key(), nested(model, table))]).into()
}

/// What a new file holds.
pub(super) fn file_tree(model: &Model, sequences: &[Sequence]) -> Map<String, Value> {
    tree(model, sequences, |table| {
        by_name(model, table).unwrap_or_else(|| vec![(table.key(), nested(model, table))])
    })
}

type Keys = Vec<(&'static str, Value)>;

fn tree(
    model: &Model,
    sequences: &[Sequence],
    numbers: impl Fn(Table) -> Keys,
) -> Map<String, Value> {
    // A key whose value is null is left out.
    let section = |keys: Keys| -> Map<String, Value> {
        keys.into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.into(), value))
            .collect()
    };
    let tables = |name: Option<&'static str>| {
        let tables = model.tables().into_iter().filter(move |table| table.section() == name);
        tables.flat_map(|table| match table {
            Table::Start if model.stationary => vec![("start", json!("stationary"))],
            _ => numbers(table),
        })
    };

    let mut top = vec![
        ("name", json!(model.name)),
        ("description", json!(model.description)),
        ("states", json!(*model.states)),
        ("normalized", json!((!model.normalized).then_some(false))),
    ];
    top.extend(tables(None));
    let mut top = section(top);
    top.extend(observations::keys(model, sequences));

    let reading = &model.reading;
    let data = vec![
        ("columns", json!(Some(&reading.columns).filter(|columns| !columns.is_empty()))),
        ("by", json!(reading.by)),
        ("time", json!(reading.time)),
        ("split", json!(reading.split.map(|split| split.name()))),
        ("transform", json!(reading.transform.map(|transform| transform.name()))),
    ];

    let mut durations = Vec::new();
    if let Some(stays) = &model.durations {
        durations.push(("kind", json!(stays.kind().name())));
        durations.push(("max", json!((stays.kind() != DurationKind::Table).then(|| stays.max()))));
        durations.extend(tables(Some("durations")));
    }

    let mut emissions = vec![("kind", json!(Kind::name(model.emissions.kind())))];
    if let Emissions::Categorical(family) = &model.emissions {
        emissions.push(("unknown", json!(family.unknown.map(|at| &family.symbols[at]))));
        emissions.push(("symbols", json!(*family.symbols)));
    }
    emissions.push(("tied", json!(model.normals().is_some_and(|it| it.tied).then_some(true))));
    emissions.extend(tables(Some("emissions")));

    for (name, keys) in [("data", data), ("durations", durations), ("emissions", emissions)] {
        top.extend(
            Some(section(keys))
                .filter(|keys| !keys.is_empty())
                .map(|keys| (name.into(), keys.into())),
        );
    }
    top
}

fn nested(model: &Model, table: Table) -> Value {
    nest(&levels(model, table), model.numbers(table).unwrap_or_default())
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

/// A large table of probabilities by name, with `unlisted` if it needs that.
fn by_name(model: &Model, table: Table) -> Option<Keys> {
    let names = levels(model, table).pop()?.names.filter(|names| names.len() > LONG_ROW)?;
    let rows = model.numbers(table)?.chunks(names.len());
    let omitted: Vec<f64> = match table {
        Table::Probabilities => rows.clone().map(commonest).collect(),
        Table::Transitions => vec![0.0; rows.len()],
        _ => return None,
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
    Some(vec![("unlisted", json!(unlisted)), (table.key(), rows)])
}
