//! From a TOML file to a model. The outline comes first, which is the model with every table in its
//! shape but blank. Then the numbers are filled in and checked.

use std::collections::BTreeMap;

use super::keys::FileSection;
use super::node::Node;
use super::{effects, emissions, numbers, sums};
use crate::files::Result;
use crate::math::Matrix;
use crate::model::{
    Axis, DurationKind, Durations, Emissions, MissingCovariates, Model, Names, Rates, Reading,
    Split, Transform, Transitions, check_count, counted, limits, quoted,
};

/// The model in a file, and notes for the user on how it was read.
pub(super) fn model(root: Node) -> Result<(Model, Vec<String>)> {
    let mut model = outline(root)?;
    effects::outline(root, &mut model)?;
    // An engine will need a second copy of the numbers, in its own layout.
    model.ensure_room(1)?;
    let locate = |model: &Model, error| numbers::locate(root, model, error);
    model.check_shapes().map_err(|error| locate(&model, error))?;
    numbers::fill(root, &mut model)?;
    model.check_values().map_err(|error| locate(&model, error))?;
    let notes = sums::scale_rounded(root, &mut model)?;
    if model.stationary {
        model.start = model.stationary_start().map_err(|error| locate(&model, error))?;
    }
    Ok((model, notes))
}

fn outline(root: Node) -> Result<Model> {
    FileSection::Top.check(root)?;
    let states =
        names(root.require("states", "a line like states = [\"Rainy\", \"Sunny\"]")?, Axis::State)?;
    let count = states.len();
    let section = root.require("emissions", "an [emissions] section, for what the states emit")?;
    let emissions = emissions::outline(section, count)?;
    let reading = root.get("data").map(|node| reading(node, &emissions)).transpose()?;
    let start = root.get("start").filter(|start| start.string().is_some());
    let transitions = transitions(root, &states)?;
    Ok(Model {
        name: text(root, "name")?,
        description: text(root, "description")?,
        stationary: start.map_or(Ok(false), |start| start.choice(&[true], &["stationary"]))?,
        end: root.get("end").map(|_| vec![0.0; count]),
        normalized: root.get("normalized").map_or(Ok(true), Node::boolean)?,
        reading: reading.unwrap_or_default(),
        ..Model::new(states, vec![1.0 / count as f64; count], transitions, emissions)
    })
}

fn text(section: Node, key: &str) -> Result<Option<String>> {
    section.get(key).map(|node| node.name().map(String::from)).transpose()
}

pub(super) fn names(node: Node, axis: Axis) -> Result<Names> {
    let names = node.names()?;
    let locate = |(at, error): (Option<usize>, _)| {
        at.and_then(|at| node.item(at)).unwrap_or(node).locate(error)
    };
    axis.check(&names).map_err(locate)?;
    Ok(Names::new(names))
}

/// The length of the first list `depth` levels into the value of `key`, or 1 if a number is there.
pub(super) fn size(
    section: Node,
    key: &str,
    depth: usize,
    noun: &str,
    limit: usize,
) -> Result<usize> {
    let table = section.require(key, &format!("{key} = […], with a value for each state"))?;
    let list = (0..depth).try_fold(table, |node, _| node.children().next());
    let size = list.and_then(Node::count).unwrap_or(1);
    check_count(size, noun, limit).map_err(|error| list.unwrap_or(table).locate(error))?;
    Ok(size)
}

fn transitions(root: Node, states: &Names) -> Result<Transitions> {
    let matrix = Matrix::try_blank(states.len(), states.len())?;
    if let Some(rates) = root.get("rates") {
        if let Some(other) =
            ["transitions", "durations"].into_iter().find(|key| root.get(key).is_some())
        {
            let error = rates.error(format!("`rates` does not combine with `{other}`"));
            return Err(error.mend("rates at the top of the file make a model in continuous time: those of Poisson counts go under [emissions]"));
        }
        let exact = root.get("exact").map(|node| exact_states(node, states)).transpose()?;
        return Ok(Transitions::Continuous(Rates { matrix, exact: exact.unwrap_or_default() }));
    }
    if let Some(exact) = root.get("exact") {
        return Err(exact.error("`exact` is for a model in continuous time, which has `rates`"));
    }
    Ok(match root.get("durations") {
        Some(node) => {
            Transitions::SemiMarkov { switches: matrix, durations: durations(node, states.len())? }
        }
        None => Transitions::Constant(matrix),
    })
}

fn exact_states(node: Node, states: &Names) -> Result<Vec<usize>> {
    let names = node.one_or_more_names()?;
    let position = |name: &String| {
        let error = || node.error(format!("there is no state {}", quoted(name)));
        states.position(name).ok_or_else(|| error().suggest(states.nearest(name)))
    };
    names.iter().map(position).collect()
}

fn durations(section: Node, states: usize) -> Result<Durations> {
    let kind = section.require("kind", "kind = \"table\", \"poisson\" or \"negative-binomial\"")?;
    let kind = kind.choice(DurationKind::ALL, DurationKind::NAMES)?;
    FileSection::Durations(kind).check(section)?;
    let max = || {
        let node = section.require("max", "the longest stay, as in max = 100")?;
        let max = node.number()?;
        if max.fract() != 0.0 || !(1.0..=limits::STAY as f64).contains(&max) {
            let limit = limits::STAY;
            return Err(
                node.error(format!("`max` must be a whole number from 1 to the limit of {limit}"))
            );
        }
        Ok(max as usize)
    };
    let blank = || vec![0.0; states];
    Ok(match kind {
        DurationKind::Table => {
            let width = match section.get("max") {
                Some(_) => max()?,
                None => size(section, "probabilities", 1, "step", limits::STAY)?,
            };
            Durations::Table { probabilities: Matrix::try_filled(states, width, 0.0)? }
        }
        DurationKind::Poisson => Durations::Poisson { rates: blank(), max: max()? },
        DurationKind::NegativeBinomial => {
            Durations::NegativeBinomial { successes: blank(), probabilities: blank(), max: max()? }
        }
    })
}

fn reading(section: Node, emissions: &Emissions) -> Result<Reading> {
    FileSection::Data.check(section)?;
    let mut columns = Vec::new();
    if let Some(node) = section.get("columns") {
        columns = node.one_or_more_names()?;
        let needed = emissions.columns().unwrap_or(1);
        if ![0, needed].contains(&columns.len()) {
            let (needed, named) = (counted(needed, "column"), columns.len());
            return Err(node.error(format!("the emissions take {needed}, but this names {named}")));
        }
    }
    let list = |key| section.get(key).map_or(Ok(Vec::new()), Node::one_or_more_names);
    if let Some(node) = section.get("track").filter(|_| list("track").is_ok_and(|it| it.len() != 2))
    {
        return Err(node.error("a track takes two columns, as in [\"x\", \"y\"]"));
    }
    let split = section.get("split").map(|node| node.choice(Split::ALL, Split::NAMES));
    let transform =
        section.get("transform").map(|node| node.choice(Transform::ALL, Transform::NAMES));
    let mut levels = BTreeMap::new();
    if let Some(node) = section.get("levels") {
        let example = "a list of words for each column, as in { sex = [\"f\", \"m\"] }";
        for field in node.fields().ok_or_else(|| node.expected(example))? {
            levels.insert(field.key.to_owned(), field.node.names()?);
        }
    }
    Ok(Reading {
        columns,
        by: text(section, "by")?,
        time: text(section, "time")?,
        split: split.transpose()?,
        transform: transform.transpose()?,
        every: text(section, "every")?,
        track: list("track")?,
        missing: list("missing")?,
        missing_covariates: (section.get("missing_covariates"))
            .map(|node| node.choice(MissingCovariates::ALL, MissingCovariates::NAMES))
            .transpose()?,
        levels,
    })
}
