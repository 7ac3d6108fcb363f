//! The `[emissions.columns.NAME]` sections of a model file, apart from their numbers.

use serde_json::{Map, Value, json};

use super::node::Node;
use super::read::names;
use crate::files::{Result, ensure_room};
use crate::model::distribution::{ALL, Support, ZERO};
use crate::model::{Axis, ColumnModel, Independent, Trials, check_count, limits, nearest, quoted};

/// The columns under `[emissions]`, with placeholders for their parameters.
pub(super) fn outline(emissions: Node, states: usize) -> Result<Independent> {
    let example = "a section for each column, such as [emissions.columns.step]";
    let node = emissions.require("columns", example)?;
    let fields = node.fields().ok_or_else(|| node.expected(example))?;
    check_count(fields.len(), "column", limits::COLUMNS).map_err(|error| node.locate(error))?;
    let columns = fields.map(|field| column(field.key, field.node, states));
    Ok(Independent { columns: columns.collect::<Result<_>>()? })
}

fn column(name: &str, section: Node, states: usize) -> Result<ColumnModel> {
    let mut fields = section.fields().ok_or_else(|| section.expected("a [section] of keys"))?;
    let choices: Vec<&str> = ALL.iter().map(|distribution| distribution.name()).collect();
    let distribution = section.require("distribution", "a line like distribution = \"gamma\"")?;
    let distribution = distribution.choice(ALL, &choices)?;
    let (mut column, support) =
        (ColumnModel::new(name, distribution, states), distribution.support());

    let mut keys: Vec<&str> = column.definitions().map(|definition| definition.key).collect();
    keys.extend(support.takes_zero().then_some(ZERO.key));
    keys.extend((support == Support::Successes).then_some("trials"));
    keys.extend((support == Support::Symbols).then_some("symbols"));
    let is_known = |key| keys.contains(&key) || ["distribution", "effects"].contains(&key);
    if let Some(unexpected) = fields.find(|field| !is_known(field.key)) {
        let error = unexpected.error(format!(
            "{} has no key {}",
            distribution.name(),
            quoted(unexpected.key)
        ));
        let error = error.mend(format!("its keys are {}", keys.join(", ")));
        return Err(error.suggest(nearest(unexpected.key, keys)));
    }

    if section.get(ZERO.key).is_some() {
        column = column.with_zero();
    }
    if support == Support::Symbols {
        let symbols = section.require("symbols", "a line like symbols = [\"dry\", \"wet\"]")?;
        let symbols = names(symbols, Axis::Symbol)?;
        ensure_room(states * symbols.len() * size_of::<f64>())?;
        return Ok(column.with_symbols(symbols));
    } else if support == Support::Successes {
        let node = section.require("trials", "trials = 10, or the name of a column")?;
        column.trials = Some(match node.string() {
            Some(name) => Trials::Column(name.into()),
            None if Support::Counts.contains(node.number()?) => Trials::Fixed(node.number()?),
            None => return Err(node.error("`trials` must be a whole number or a column's name")),
        });
    }
    for definition in column.definitions() {
        if section.get(definition.key).is_some_and(|node| node.count().is_none()) {
            column.share(definition.key)?;
        }
    }
    Ok(column)
}

/// The keys of each column that hold no parameter.
pub(super) fn keys(columns: &[ColumnModel]) -> Value {
    let section = |column: &ColumnModel| {
        let mut keys = Map::from_iter([("distribution".into(), json!(column.distribution.name()))]);
        keys.extend(column.symbols.as_ref().map(|symbols| ("symbols".into(), json!(**symbols))));
        keys.extend(column.trials.as_ref().map(|trials| match trials {
            Trials::Fixed(trials) => ("trials".into(), json!(*trials as u64)),
            Trials::Column(name) => ("trials".into(), json!(name)),
        }));
        (column.name.clone(), Value::from(keys))
    };
    columns.iter().map(section).collect()
}
