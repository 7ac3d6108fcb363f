//! JSON under hmmlearn's attribute names. It is translated to and from the model file's keys, so
//! that one reader checks both.

use serde_json::{Value, json};

use super::shape::{Numbers, levels};
use super::tree::{model_tree, nest};
use super::value::{self, Keys, Tree};
use super::within_limit;
use crate::files::{Error, Place, Result, ensure_room};
use crate::model::{Covariance, Frozen, Kind, Model, Table, choices, quoted};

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

/// Keys of the model file that hmmlearn ignores. They are copied to and from the JSON unchanged.
const COPIED_KEYS: [&str; 5] = ["name", "description", "states", "frozen", "data"];
const COPIED_EMISSION_KEYS: [&str; 3] = ["symbols", "unknown", "tied"];

choices! {
    /// hmmlearn's `covariance_type`.
    CovarianceType {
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
pub(super) fn write(model: &Model, frozen: &Frozen) -> Result<String> {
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
    let widths: usize = ATTRIBUTES.iter().map(|&(table, _)| model.width(table)).sum();
    let is_tied = model.normals().is_some_and(|normals| normals.tied);
    // A number and its comma take at least four bytes.
    within_limit(4 * widths * if is_tied { 1 } else { model.states.len() }, "it would be")?;
    let model_keys = model_tree(model, frozen);
    let mut keys = value::keys([("class".into(), json!(class))]);
    copy(&model_keys, &COPIED_KEYS, &mut keys);
    model_keys
        .get("emissions")
        .into_iter()
        .for_each(|it| copy(it, &COPIED_EMISSION_KEYS, &mut keys));
    let covariance_type = model.normals().map(|normals| match normals.covariance {
        Covariance::Diagonal => CovarianceType::Diagonal,
        Covariance::Full if normals.tied && model.emissions.kind() == Kind::Gaussian => {
            CovarianceType::Tied
        }
        Covariance::Full => CovarianceType::Full,
    });
    keys.extend(
        covariance_type.map(|covariance_type| {
            ("covariance_type".into(), json!(covariance_type.name()).into())
        }),
    );
    for (table, attribute) in ATTRIBUTES.into_iter().filter(|&(table, _)| model.width(table) > 0) {
        let (mut levels, numbers) = (levels(model, table), Numbers::Table(model, table));
        levels.iter_mut().for_each(|level| level.optional = false);
        let value =
            match table == Table::Covariances && covariance_type == Some(CovarianceType::Tied) {
                true => nest(&levels[1..], numbers.part(0, levels[0].len)),
                false => nest(&levels, numbers),
            };
        keys.insert(attribute.into(), value);
    }
    let mut text = Vec::new();
    for (at, (key, value)) in keys.iter().enumerate() {
        text.extend(format!("{}\n  \"{key}\": ", if at == 0 { '{' } else { ',' }).bytes());
        serde_json::to_writer(&mut text, value).map_err(|error| Error::new(error.to_string()))?;
    }
    text.extend(b"\n}\n");
    String::from_utf8(text).map_err(|error| Error::new(error.to_string()))
}

fn copy(from: &Tree, keys: &[&str], to: &mut Keys) {
    to.extend(keys.iter().filter_map(|&key| Some((key.into(), from.get(key)?.clone()))));
}

/// Translates JSON to the model file's keys. The output of `train --format json` has those keys
/// already, and is taken as it is.
pub(super) fn read(text: &str) -> Result<Keys> {
    // The parser aborts if it runs out of memory, so its need is estimated first from the
    // punctuation. A number takes far less memory than any other value.
    let cost = |(byte, bytes)| bytes * memchr::memchr_iter(byte, text.as_bytes()).count();
    ensure_room([(b',', 24), (b'"', 110), (b'[', 500), (b':', 500)].map(cost).iter().sum())?;
    let attributes: Tree = serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let span = error.column().saturating_sub(1)..error.column();
        Error::new(format!("this is not valid JSON: {cause}")).at(Place::within(
            line,
            error.line().max(1),
            span,
        ))
    })?;
    let is_native = |it: &&Tree| it.get("emissions").is_some_and(Tree::is_keys);
    let native = [&attributes].into_iter().chain(attributes.get("model")).find(is_native);
    if let Some(keys) = native.and_then(Tree::as_keys) {
        return Ok(keys.clone());
    }
    let has = |attribute: &str| attributes.get(attribute).is_some();
    let missing = |what| {
        Error::new(format!("{what} is missing")).mend("a .json model holds hmmlearn's attributes")
    };
    let kind = match () {
        () if !has("transmat_") => return Err(missing("`transmat_`")),
        () if !has("startprob_") => return Err(missing("`startprob_`")),
        () if attributes.get("n_trials").is_some_and(|it| *it != json!(1).into()) => {
            return Err(Error::new("MultinomialHMM, with `n_trials`, has no counterpart here"));
        }
        () if has("emissionprob_") => Kind::Categorical,
        () if has("lambdas_") => Kind::Poisson,
        () if !has("means_") => return Err(missing("`emissionprob_`, `means_` or `lambdas_`")),
        () if !has("covars_") => return Err(missing("`covars_`")),
        () if has("weights_") => Kind::Mixture,
        () => Kind::Gaussian,
    };
    // hmmlearn numbers its states and symbols from 0, and has no names for them.
    let numbered = |list: Option<&Tree>| {
        let names = (0..list.and_then(Tree::length).unwrap_or(0)).map(|at| at.to_string());
        names.collect::<Value>()
    };
    let mut top = value::keys([("states".into(), numbered(attributes.get("transmat_")))]);
    let mut emissions = value::keys([("kind".into(), json!(kind.name()))]);
    if kind == Kind::Categorical {
        let row = attributes.get("emissionprob_").and_then(|rows| rows.items().first());
        emissions.insert("symbols".into(), numbered(row).into());
    }
    copy(&attributes, &COPIED_KEYS, &mut top);
    copy(&attributes, &COPIED_EMISSION_KEYS, &mut emissions);
    for (table, attribute) in ATTRIBUTES.into_iter().filter(|&(_, it)| it != "covars_") {
        let section = if table.section().name().is_some() { &mut emissions } else { &mut top };
        section.extend(attributes.get(attribute).map(|value| (table.key().into(), value.clone())));
    }
    if has("covars_") {
        let mut normals = Keys::new();
        copy(&attributes, &["means_", "covars_", "covariance_type"], &mut normals);
        let normals = Tree::Keys(normals);
        ensure_room(normals.size().saturating_mul(220))?;
        add_covariances(&normals.to_json(), kind, &mut emissions)?;
    }
    top.insert("emissions".into(), Tree::Keys(emissions));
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

/// Adds `covars_` to `emissions` as variances or covariances. It may have either of two shapes:
/// hmmlearn's setter takes that of the `covariance_type`, and its getter returns full matrices.
fn add_covariances(attributes: &Value, kind: Kind, emissions: &mut Keys) -> Result<()> {
    let (means, covars) = (&attributes["means_"], &attributes["covars_"]);
    // The levels of nesting above one normal's parameters, and the innermost list of normals.
    let (outer, normals) = if kind == Kind::Mixture { (2, &means[0]) } else { (1, means) };
    let matrices = depth(covars) == outer + 2;
    let covariance_type = match attributes["covariance_type"].as_str() {
        Some(name) => CovarianceType::named(name).ok_or_else(|| {
            let (name, known) = (quoted(name), CovarianceType::NAMES.join(", "));
            Error::new(format!("`covariance_type` is {name}, not one of {known}"))
        })?,
        None if matrices => CovarianceType::Full,
        None => CovarianceType::Diagonal,
    };
    let repeated = |levels, count: usize, pick: fn(&Value) -> &Value| {
        within_limit(count.saturating_mul(covars.to_string().len()), "in full, `covars_` is")?;
        Ok::<_, Error>(map_at(covars, levels, &|one| vec![pick(one).clone(); count].into()))
    };
    let (table, value) = match covariance_type {
        CovarianceType::Tied if !matrices => {
            (Table::Covariances, repeated(outer - 1, items(normals).len(), |it| it)?)
        }
        CovarianceType::Tied | CovarianceType::Full => (Table::Covariances, covars.clone()),
        _ if matrices && !all_diagonal(covars, outer) => {
            return Err(Error::new(format!(
                "`covariance_type` is \"{covariance_type}\", but `covars_` is not diagonal"
            )));
        }
        _ if matrices => {
            // A fitted spherical model repeats each state's matrix once for each column.
            let repeats = (items(covars).len() / items(means).len().max(1)).max(1);
            let covars = items(covars).iter().step_by(repeats).cloned().collect();
            (Table::Variances, map_at(&covars, outer, &diagonal))
        }
        CovarianceType::Spherical => {
            let columns = items(&normals[0]).len().max(1);
            (Table::Variances, repeated(outer, columns, |it| it.get(0).unwrap_or(it))?)
        }
        CovarianceType::Diagonal => (Table::Variances, covars.clone()),
    };
    if covariance_type == CovarianceType::Tied && kind == Kind::Gaussian {
        emissions.insert("tied".into(), json!(true).into());
    }
    emissions.insert(table.key().into(), value.into());
    Ok(())
}

/// Replaces the model file's keys in an error or a note by hmmlearn's attribute names.
pub(super) fn with_attribute_names(message: &str) -> String {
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
