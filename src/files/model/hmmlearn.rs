//! JSON under hmmlearn's attribute names. It is translated to and from the model file's keys, so
//! that one reader checks both.

use serde_json::{Map, Value, json};

use super::shape::levels;
use super::tree::{model_json, nest};
use super::within_limit;
use crate::files::{Error, Place, Result, ensure_room};
use crate::model::{Covariance, Kind, Model, Table, choices, quoted};

/// hmmlearn's name for each table.
const ATTRIBUTES: [(Table, &str); 8] = [
    (Table::Start, "startprob_"),
    (Table::Transitions, "transmat_"),
    (Table::Probabilities, "emissionprob_"),
    (Table::Weights, "weights_"),
    (Table::Means, "means_"),
    (Table::Variances, "covars_"),
    (Table::Covariances, "covars_"),
    (Table::Rates, "lambdas_"),
];

/// Keys of ours that hmmlearn has no use for, and that travel along as they are.
const OUR_KEYS: [&str; 4] = ["name", "description", "states", "data"];
const OUR_EMISSION_KEYS: [&str; 3] = ["symbols", "unknown", "tied"];

choices! {
    /// hmmlearn's `covariance_type`.
    Spread {
        /// One variance for all columns.
        Spherical = "spherical",
        /// A variance for each column.
        Diagonal = "diag",
        /// A matrix.
        Full = "full",
        /// One matrix for all states, or in a mixture for all of a state's components.
        Tied = "tied",
    }
}

/// The JSON text of a model, with each attribute in the shape that hmmlearn's setter takes.
pub(super) fn write(model: &Model) -> Result<String> {
    let lacks = |what: &str| {
        Err(Error::new(format!("hmmlearn has no models with {what}")).mend("save it as .toml"))
    };
    let class = match model.emissions.kind() {
        _ if model.end.is_some() => return lacks("`end`"),
        _ if model.transitions.durations().is_some() => return lacks("durations"),
        _ if model.transitions.rates().is_some() => return lacks("continuous time"),
        _ if !model.effects.is_empty() => return lacks("effects of covariates"),
        _ if !model.normalized => return lacks("`normalized = false`"),
        Kind::Independent => return lacks("a distribution for each column"),
        Kind::Scores => return lacks("scores"),
        Kind::Categorical => "CategoricalHMM",
        Kind::Gaussian => "GaussianHMM",
        Kind::Poisson => "PoissonHMM",
        Kind::Mixture => "GMMHMM",
    };
    let ours = model_json(model);
    let mut keys = Map::from_iter([("class".into(), json!(class))]);
    copy(&ours, &OUR_KEYS, &mut keys);
    copy(&ours["emissions"], &OUR_EMISSION_KEYS, &mut keys);
    let spread = model.normals().map(|normals| match normals.covariance {
        Covariance::Diagonal => Spread::Diagonal,
        Covariance::Full if normals.tied && model.emissions.kind() == Kind::Gaussian => {
            Spread::Tied
        }
        Covariance::Full => Spread::Full,
    });
    keys.extend(spread.map(|spread| ("covariance_type".into(), json!(spread.name()))));
    for (table, attribute) in ATTRIBUTES {
        let Some(numbers) = model.numbers(table) else { continue };
        let mut levels = levels(model, table);
        levels.iter_mut().for_each(|level| level.optional = false);
        let mut value = nest(&levels, numbers);
        if table == Table::Covariances && spread == Some(Spread::Tied) {
            value = value[0].take();
        }
        keys.insert(attribute.into(), value);
    }
    let lines: Vec<_> = keys.iter().map(|(key, value)| format!("  \"{key}\": {value}")).collect();
    Ok(format!("{{\n{}\n}}\n", lines.join(",\n")))
}

fn copy(from: &Value, keys: &[&str], to: &mut Map<String, Value>) {
    let present = keys.iter().filter(|&&key| !from[key].is_null());
    to.extend(present.map(|&key| (key.into(), from[key].clone())));
}

/// The model file's keys for some JSON. What `train --format json` prints has them already.
pub(super) fn read(text: &str) -> Result<Map<String, Value>> {
    // The parser aborts if it runs out of memory. A list or a table costs more than a number.
    let cost = |byte| match byte {
        b',' => 220,
        b'[' | b'{' | b':' => 500,
        _ => 0,
    };
    ensure_room(text.bytes().map(cost).fold(0, usize::saturating_add))?;
    let theirs: Value = serde_json::from_str(text).map_err(|error| {
        let said = error.to_string();
        let cause = said.split(" at line ").next().unwrap_or_default();
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let span = error.column().saturating_sub(1)..error.column();
        Error::new(format!("this is not valid JSON: {cause}")).at(Place::within(
            line,
            error.line().max(1),
            span,
        ))
    })?;
    let native = [&theirs, &theirs["model"]].into_iter().find(|it| it["emissions"].is_object());
    if let Some(keys) = native.and_then(Value::as_object) {
        return Ok(keys.clone());
    }
    let has = |attribute: &str| !theirs[attribute].is_null();
    let missing = |what| {
        Error::new(format!("{what} is missing")).mend("a .json model holds hmmlearn's attributes")
    };
    let kind = match () {
        () if !has("transmat_") => return Err(missing("`transmat_`")),
        () if !has("startprob_") => return Err(missing("`startprob_`")),
        () if has("n_trials") && theirs["n_trials"] != 1 => {
            return Err(Error::new("MultinomialHMM, with `n_trials`, has no counterpart here"));
        }
        () if has("emissionprob_") => Kind::Categorical,
        () if has("lambdas_") => Kind::Poisson,
        () if !has("means_") => return Err(missing("`emissionprob_`, `means_` or `lambdas_`")),
        () if !has("covars_") => return Err(missing("`covars_`")),
        () if has("weights_") => Kind::Mixture,
        () => Kind::Gaussian,
    };
    // hmmlearn knows states and symbols by their numbers, from 0.
    let numbered =
        |list: &Value| (0..items(list).len()).map(|at| at.to_string()).collect::<Value>();
    let mut top = Map::from_iter([("states".into(), numbered(&theirs["transmat_"]))]);
    let mut emissions = Map::from_iter([("kind".into(), json!(kind.name()))]);
    if kind == Kind::Categorical {
        emissions.insert("symbols".into(), numbered(&theirs["emissionprob_"][0]));
    }
    copy(&theirs, &OUR_KEYS, &mut top);
    copy(&theirs, &OUR_EMISSION_KEYS, &mut emissions);
    for (table, attribute) in ATTRIBUTES.into_iter().filter(|&(_, it)| has(it) && it != "covars_") {
        let section = if table.section().name().is_some() { &mut emissions } else { &mut top };
        section.insert(table.key().into(), theirs[attribute].clone());
    }
    if has("covars_") {
        spreads(&theirs, kind, &mut emissions)?;
    }
    top.insert("emissions".into(), emissions.into());
    Ok(top)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn depth(value: &Value) -> usize {
    value.get(0).map_or(0, |first| 1 + depth(first))
}

/// Changes each value that lies `levels` deep.
fn map_at(value: &Value, levels: usize, change: &dyn Fn(&Value) -> Value) -> Value {
    match levels {
        0 => change(value),
        _ => items(value).iter().map(|item| map_at(item, levels - 1, change)).collect(),
    }
}

/// Whether every matrix that lies `levels` deep is zero off its diagonal.
fn all_diagonal(value: &Value, levels: usize) -> bool {
    let row =
        |i, row| items(row).iter().enumerate().all(|(j, it)| i == j || it.as_f64() == Some(0.0));
    let holds = |(i, item)| if levels == 0 { row(i, item) } else { all_diagonal(item, levels - 1) };
    items(value).iter().enumerate().all(holds)
}

fn diagonal(matrix: &Value) -> Value {
    items(matrix).iter().enumerate().map(|(i, row)| row[i].clone()).collect()
}

/// `GaussianHMM.covars_` is set in the shape of its type, but reads back as full matrices.
fn spreads(theirs: &Value, kind: Kind, emissions: &mut Map<String, Value>) -> Result<()> {
    let (means, covars) = (&theirs["means_"], &theirs["covars_"]);
    // The levels above one normal's numbers, and the innermost list of normals.
    let (outer, normals) = if kind == Kind::Mixture { (2, &means[0]) } else { (1, means) };
    let matrices = depth(covars) == outer + 2;
    let spread = match theirs["covariance_type"].as_str() {
        Some(name) => Spread::named(name).ok_or_else(|| {
            let (name, known) = (quoted(name), Spread::NAMES.join(", "));
            Error::new(format!("`covariance_type` is {name}, not one of {known}"))
        })?,
        None if matrices => Spread::Full,
        None => Spread::Diagonal,
    };
    let repeated = |levels, count: usize, pick: fn(&Value) -> &Value| {
        within_limit(count.saturating_mul(covars.to_string().len()), "in full, `covars_` is")?;
        Ok::<_, Error>(map_at(covars, levels, &|one| vec![pick(one).clone(); count].into()))
    };
    let (table, value) = match spread {
        Spread::Tied if !matrices => {
            (Table::Covariances, repeated(outer - 1, items(normals).len(), |it| it)?)
        }
        Spread::Tied | Spread::Full => (Table::Covariances, covars.clone()),
        _ if matrices && !all_diagonal(covars, outer) => {
            return Err(Error::new(format!(
                "`covariance_type` is \"{spread}\", but `covars_` is not diagonal"
            )));
        }
        _ if matrices => {
            // A fitted spherical model repeats each state's matrix once for each column.
            let repeats = (items(covars).len() / items(means).len().max(1)).max(1);
            let covars = items(covars).iter().step_by(repeats).cloned().collect();
            (Table::Variances, map_at(&covars, outer, &diagonal))
        }
        Spread::Spherical => {
            let columns = items(&normals[0]).len().max(1);
            (Table::Variances, repeated(outer, columns, |it| it.get(0).unwrap_or(it))?)
        }
        Spread::Diagonal => (Table::Variances, covars.clone()),
    };
    if spread == Spread::Tied && kind == Kind::Gaussian {
        emissions.insert("tied".into(), true.into());
    }
    emissions.insert(table.key().into(), value);
    Ok(())
}

/// Restates what the reader says of the translated keys in the JSON's own words.
pub(super) fn restate(message: &str) -> String {
    ATTRIBUTES.iter().fold(message.into(), |message: String, (table, attribute)| {
        let section = table.section().name().map_or_else(String::new, |name| format!("{name}."));
        message.replace(&format!("`{section}{}`", table.key()), &format!("`{attribute}`"))
    })
}

/// The key in `json`, or the row under it, from which a `line` of its translation `toml` was made.
pub(super) fn locate(json: &str, toml: &str, line: usize) -> Option<Place> {
    let above: Vec<&str> = toml.lines().take(line).collect();
    let below_key = above.iter().rev().position(|line| !line.starts_with(' '))?;
    let (key, _) = above[above.len() - 1 - below_key].split_once(" = ")?;
    let attribute = ATTRIBUTES.iter().find(|(table, _)| table.key() == key).map(|&(_, it)| it);
    let find = |key: &str| Some((json.find(&format!("\"{key}\""))?, key.len() + 2));
    let (start, length) = attribute.and_then(find).or_else(|| find(key))?;
    let mut depth = 0;
    let mut rows = json[start..].match_indices(['[', ']']).filter(|&(_, bracket)| {
        depth += if bracket == "[" { 1 } else { -1 };
        depth == 2 && bracket == "["
    });
    // A table has a line for each state, unless all of them share one matrix in the JSON.
    let is_row = below_key > 0 && above.last()?.contains("],  #") && !json.contains("\"tied\"");
    let span = match is_row.then(|| rows.nth(below_key - 1)).flatten() {
        Some((at, _)) => start + at..start + at + json[start + at..].find(']')? + 1,
        None => start..start + length,
    };
    Some(Place::within(json, 1, span))
}
