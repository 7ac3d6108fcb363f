//! The effects that a fit's formulas and lags ask for, checked against the data.

use std::borrow::Cow;

use super::columns::choose_columns;
use super::fitting::require;
use super::scale::{ColumnScale, first_dependent};
use super::{Fitting, Formula, TrainingData};
use crate::engine::data::{column_values, covariate_values};
use crate::math::{Matrix, significant};
use crate::model::distribution::Support;
use crate::model::term::Term;
use crate::model::{
    DistributionChoice, Link, Model, ModelError, Sequence, Table, check_count, quoted,
};

/// What an effect acts on.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Target {
    Start,
    /// The transitions, or in continuous time the rates.
    Transitions,
    /// The named parameter of a column, or else its first.
    Column {
        column: usize,
        key: Option<String>,
    },
}

impl Target {
    pub fn is_of_chain(&self) -> bool {
        !matches!(self, Self::Column { .. })
    }
}

#[derive(Clone, Debug)]
pub(super) struct WantedEffect {
    pub target: Target,
    pub term: String,
    pub shared: bool,
    centre: f64,
}

impl WantedEffect {
    pub fn add_to(&self, model: &mut Model, base: Table) -> Result<(), ModelError> {
        // Moving the centre of a term that already has effects would change the model.
        let in_use = model.effects.list.iter().any(|it| model.terms()[it.term].name == self.term);
        model.add_effect(base, &self.term, self.shared)?;
        if !in_use {
            let term = model.effects.term(&self.term);
            model.effects.terms[term].centre = self.centre;
        }
        Ok(())
    }
}

fn position(input: &TrainingData, name: &str) -> Option<usize> {
    let is_named = |&at: &usize| {
        input.column_key(at) == name || input.columns.get(at).is_some_and(|own| own == name)
    };
    (0..input.width()).find(is_named)
}

/// The column that `COLUMN` or `COLUMN.PARAMETER` names, and the parameter. A name may hold dots.
pub(super) fn find_column(input: &TrainingData, text: &str) -> Option<(usize, Option<String>)> {
    let find =
        |name: &str| position(input, name).or_else(|| position(input, name.trim_matches('`')));
    find(text).map(|at| (at, None)).or_else(|| {
        let (name, key) = text.rsplit_once('.')?;
        Some((find(name)?, Some(key.into())))
    })
}

pub(super) fn targets(
    input: &TrainingData,
    fitting: &Fitting,
    formula: &Formula,
) -> Result<Vec<Target>, ModelError> {
    let all = 0..input.width();
    match (&*formula.target, find_column(input, &formula.target)) {
        ("start", _) => Ok(vec![Target::Start]),
        ("transitions", _) => Ok(vec![Target::Transitions]),
        ("rates", _) if fitting.continuous => Ok(vec![Target::Transitions]),
        (_, Some((column, key))) => Ok(vec![Target::Column { column, key }]),
        ("means", _) => Ok(all.map(|column| Target::Column { column, key: None }).collect()),
        ("rates", _) => Err(ModelError::general("effects on the rates need `--continuous`")),
        (other, _) => {
            let columns: Vec<String> =
                all.take(8).map(|at| quoted(&input.column_key(at))).collect();
            Err(ModelError::general(format!(
                "{} is not the target of an effect: name transitions, start, rates or a fitted \
                 column ({})",
                quoted(other),
                columns.join(", ")
            )))
        }
    }
}

/// The expression whose lags `--lags` uses, for column `at` under `choice`.
///
/// The mean of a positive number or a count is the exponential of its effects. On a raw lag it
/// would grow without bound once a value was large, so the lag is of the logarithm. The least
/// positive value, or for counts 1, is added first. That keeps a value at or near 0 from taking the
/// mean to 0.
fn lagged(input: &TrainingData, at: usize, choice: &DistributionChoice) -> String {
    let (name, distribution) = (input.column_key(at), choice.distribution);
    let models_the_log = distribution.parameters()[0].constraint.link() == Link::Identity;
    let shift = match distribution.support() {
        Support::Counts => "1".into(),
        Support::Positive if models_the_log && !choice.zero => return format!("log({name})"),
        Support::Positive => {
            let positive = column_values(input.sequences, at).filter(|&value| value > 0.0);
            significant(positive.reduce(f64::min).unwrap_or(1.0), 1)
        }
        _ => return name,
    };
    format!("log({name} + {shift})")
}

/// The name of the covariate that holds `term`. The reader quotes a column whose name looks like
/// an expression, so this may differ from the term as it was typed.
fn as_read(input: &TrainingData, term: &str) -> String {
    let covariates = input.sequences.first().and_then(|it| it.covariates.as_ref());
    let means_the_same = |name: &&String| {
        let is_observed = |part: &str| position(input, part).is_some();
        Term::parse(name, &is_observed).is_ok_and(|read| {
            let is_column = |part: &str| read.columns().contains(&part);
            name.contains('`') && Term::parse(term, &is_column).as_ref() == Ok(&read)
        })
    };
    let others = covariates.filter(|it| it.position(term).is_none());
    others.and_then(|it| it.names.iter().find(means_the_same)).map_or(term.into(), String::clone)
}

/// Every effect that was asked for, each once and with no centre yet. `columns` may be empty
/// if there are no lags.
pub(super) fn listed_effects(
    input: &TrainingData,
    fitting: &Fitting,
    columns: &[DistributionChoice],
) -> Result<Vec<WantedEffect>, ModelError> {
    let mut effects: Vec<WantedEffect> = Vec::new();
    let mut add = |target: &Target, term: String, shared: bool| {
        let mut target = target.clone();
        // `x.mean` and `x` must count as one target.
        if let Target::Column { column, key } = &mut target
            && let Some(choice) = columns.get(*column).filter(|choice| !choice.auto)
        {
            key.take_if(|key| key == choice.distribution.parameters()[0].key);
        }
        if !effects.iter().any(|it| it.target == target && it.term == term) {
            effects.push(WantedEffect { target, term, shared, centre: 0.0 });
        }
    };
    for formula in &fitting.formulas {
        for (target, term) in targets(input, fitting, formula)?
            .iter()
            .flat_map(|target| formula.terms.iter().map(move |term| (target, term)))
        {
            let is_term = |name: &String| *name == term.name || name == term.name.trim_matches('`');
            let Some((name, levels)) = input.levels.iter().find(|(name, _)| is_term(name)) else {
                add(target, as_read(input, &term.name), term.shared);
                continue;
            };
            require(levels.len() > 1, || constant(name))?;
            for level in levels.iter().skip(1).cloned() {
                add(
                    target,
                    Term::Indicator { column: name.clone(), level }.to_string(),
                    term.shared,
                );
            }
        }
    }
    check_count(fitting.lags.max(1), "lag", Formula::MOST_LAGS)?;
    for column in (0..input.width()).filter(|_| fitting.lags > 0) {
        require(input.kind(column).symbols().is_none(), || {
            format!("{} holds symbols, and `--lags` needs numbers", input.column_name(column))
        })?;
        let sources =
            if fitting.has_full_covariance() { 0..input.width() } else { column..column + 1 };
        let sources: Vec<String> = (columns.iter().enumerate())
            .filter(|(at, _)| sources.contains(at))
            .map(|(at, choice)| lagged(input, at, choice))
            .collect();
        // A positive distribution whose `sd` stayed constant as its mean fell would pile up at 0.
        let has_sd = columns.get(column).map(|it| it.distribution).is_some_and(|it| {
            it.support() == Support::Positive && it.parameters().iter().any(|it| it.key == "sd")
        });
        let own_sd = format!("{}.sd", input.column_key(column));
        let shares_sd = fitting.shared.iter().any(|it| it == "sd" || *it == own_sd);
        for lag in 1..=fitting.lags {
            for term in sources.iter().map(|name| format!("lag({name}, {lag})")) {
                add(&Target::Column { column, key: None }, term.clone(), false);
                if has_sd {
                    add(&Target::Column { column, key: Some("sd".into()) }, term, shares_sd);
                }
            }
        }
    }
    Ok(effects)
}

fn constant(term: &str) -> String {
    format!(
        "the term {} is constant, so its effect cannot be estimated: leave it out",
        quoted(term)
    )
}

/// Every effect that was asked for, with its centre. It fails if one cannot be estimated.
pub(super) fn wanted_effects(
    input: &TrainingData,
    fitting: &Fitting,
    columns: &[DistributionChoice],
) -> Result<Vec<WantedEffect>, ModelError> {
    let (mut effects, data) = (listed_effects(input, fitting, columns)?, input.sequences);
    for effect in &mut effects {
        refuse_circular(input, effect)?;
        effect.centre = centre(covariate_values(data, &effect.term)).ok_or_else(|| {
            ModelError::general(format!("the term {} has no values", quoted(&effect.term)))
        })?;
    }
    for (at, effect) in effects.iter().enumerate() {
        if effects[..at].iter().all(|earlier| earlier.target != effect.target) {
            let own = effects.iter().filter(|it| it.target == effect.target);
            refuse_dependent(data, &effect.target, &own.map(|it| &*it.term).collect::<Vec<_>>())?;
        }
    }
    Ok(effects)
}

/// Refuses a term that depends on the current value of the column that it predicts.
fn refuse_circular(input: &TrainingData, effect: &WantedEffect) -> Result<(), ModelError> {
    let is_column = |name: &str| position(input, name).is_some();
    let Ok(term) = Term::parse(&effect.term, &is_column) else { return Ok(()) };
    let is_predicted = |name: &&str| match (&effect.target, position(input, name)) {
        (Target::Column { column, .. }, Some(at)) => *column == at,
        (_, at) => at.is_some(),
    };
    term.unlagged_columns().into_iter().find(is_predicted).map_or(Ok(()), |name| {
        Err(ModelError::general(format!(
            "the term {} would let {} predict itself: use lag({name}, 1)",
            quoted(&effect.term),
            quoted(name)
        )))
    })
}

/// Refuses a term that is constant, or that the terms before it determine, where `target` uses it.
fn refuse_dependent(data: &[Sequence], target: &Target, terms: &[&str]) -> Result<(), ModelError> {
    let is_used = |step: usize| match target {
        Target::Start => step == 0,
        Target::Transitions => step > 0,
        Target::Column { .. } => true,
    };
    let steps = || data.iter().flat_map(|sequence| 0..sequence.len());
    let used =
        |term| covariate_values(data, term).zip(steps()).filter(|it| is_used(it.1)).map(|it| it.0);
    let columns: Vec<Vec<f64>> = terms.iter().map(|term| used(term).collect()).collect();
    let scale = |(term, values): (&&str, &Vec<f64>)| {
        let scale = ColumnScale::of(values.iter().copied(), values.len());
        // The sine of a period of 2 is zero but for rounding.
        let noise = if term.starts_with("sin(") || term.starts_with("cos(") { 1.0 } else { 0.0 };
        let varies = |it: &ColumnScale| {
            it.moments.variance.sqrt() > 1e-14 * it.moments.mean.abs() + 1e-9 * noise
        };
        scale.filter(varies).ok_or_else(|| {
            ModelError::general(match target {
                Target::Start => format!("over the sequences' first rows, {}", constant(term)),
                _ => constant(term),
            })
        })
    };
    let scales: Vec<ColumnScale> =
        terms.iter().zip(&columns).map(scale).collect::<Result<_, _>>()?;
    let rows = Matrix::from_fn(columns[0].len(), terms.len(), |step, term| columns[term][step]);
    let complete = rows.rows().filter(|row| row.iter().all(|value| !value.is_nan())).count();
    require(complete > terms.len(), || {
        format!("only {complete} rows have all {} terms of one formula: use fewer", terms.len())
    })?;
    first_dependent(rows.rows(), &scales).map_or(Ok(()), |at| {
        let earlier: Vec<String> = terms[..at].iter().take(8).map(|term| quoted(term)).collect();
        Err(ModelError::general(match at {
            0 => constant(terms[0]),
            _ => format!(
                "the term {} is collinear with {}, so their effects cannot be separated: leave it \
                 out",
                quoted(terms[at]),
                earlier.join(", ")
            ),
        }))
    })
}

/// A round number near the middle of a term's values, if 0 lies further from them than their range.
fn centre(values: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    let values = values.filter(|value| !value.is_nan());
    let (least, greatest) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
    let range = greatest - least;
    if least.max(-greatest) <= range || range == 0.0 {
        return Some(0.0);
    }
    let exponent = range.log10().floor() as i32 - 1;
    let digits = (least.midpoint(greatest) / 10f64.powi(exponent)).round();
    format!("{digits}e{exponent}").parse().ok()
}

impl<'a> TrainingData<'a> {
    /// Lists in `model` the levels of the columns of text, so that it refuses any other.
    pub(super) fn record_levels(&self, model: &mut Model) {
        let levels = self.levels.iter().map(|(name, levels)| (name.clone(), levels.to_vec()));
        model.reading.levels.extend(levels);
    }

    /// The sequences with every term that `fitting` needs. Those that they lack are derived from
    /// their values and from the terms that they have.
    pub fn with_terms(&self, fitting: &Fitting) -> Result<Cow<'a, [Sequence]>, ModelError> {
        let mut data = Cow::Borrowed(self.sequences);
        let mut columns = Vec::new();
        if fitting.lags > 0 {
            columns = choose_columns(self, fitting, &ColumnScale::of_columns(self)?)?;
        }
        let mut effects = listed_effects(self, fitting, &columns)?;
        for at in (0..columns.len()).filter(|&at| columns[at].auto) {
            let mut trial = columns.clone();
            for choice in
                DistributionChoice::suitable(self.kind(at), column_values(self.sequences, at))
            {
                trial[at] = choice;
                effects.extend(listed_effects(self, fitting, &trial)?);
            }
        }
        for WantedEffect { term, .. } in effects {
            let has = |it: &Sequence| {
                it.covariates.as_ref().is_some_and(|it| it.position(&term).is_some())
            };
            for at in 0..data.len() {
                if !has(&data[at]) {
                    let added = data.to_mut()[at].add_term(&term, &|name| position(self, name));
                    added.map_err(|error| {
                        ModelError::general(format!("the term {}: {error}", quoted(&term)))
                    })?;
                }
            }
        }
        Ok(data)
    }
}
