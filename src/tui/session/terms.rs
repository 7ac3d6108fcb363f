//! Computing covariates for data that was sampled or edited. A lag of the values changes when an
//! earlier step does.

use std::ops::Range;

use super::Session;
use crate::model::term::{Term, TermError};
use crate::model::{Column, MissingCovariates, Model, Section, Sequence};

/// The index of the column of observations that a term refers to as `name`.
fn observed_column(model: &Model, columns: &[Column], name: &str) -> Option<usize> {
    let is_named = |&at: &usize| match model.reading.columns.get(at) {
        _ if columns[at].name == name => true,
        Some(read) => read == name,
        None if columns.len() == 1 => name == "value",
        None => name == format!("value{}", at + 1),
    };
    (0..columns.len()).find(is_named)
}

/// The covariates of `sequence` that are functions of its values and its other covariates, each
/// with its index.
fn derived(model: &Model, sequence: &Sequence) -> Vec<(usize, Term)> {
    let Some(covariates) = &sequence.covariates else { return Vec::new() };
    let columns = model.observed_columns();
    let parse = |(at, name): (usize, &String)| {
        let is_known = |part: &str| {
            observed_column(model, &columns, part).is_some()
                || (part != name && covariates.position(part).is_some())
        };
        let term = Term::parse(name, &is_known).ok()?;
        term.columns().into_iter().all(is_known).then_some((at, term))
    };
    let mut terms: Vec<_> = covariates.names.iter().enumerate().filter_map(parse).collect();
    // A term comes after any that it is computed from, whose names are part of its own.
    terms.sort_by_key(|(at, _)| covariates.names[*at].len());
    terms
}

/// Whether the start or the transitions depend on the term `name`.
fn drives_chain(model: &Model, name: &str) -> bool {
    let mut effects = model.effects.list.iter();
    effects.any(|it| it.base.section() == Section::Chain && model.terms()[it.term].name == name)
}

/// Whether a missing term of the transitions takes the value before it.
pub(crate) fn carries(session: &Session) -> bool {
    let flag = session.launch.options.reading.missing_covariates;
    flag.or(session.model().reading.missing_covariates) == Some(MissingCovariates::Previous)
}

/// Gives each missing term of the transitions the value before it.
pub(crate) fn carry_over_gaps(model: &Model, sequence: &mut Sequence) {
    let Some(all) = &mut sequence.covariates else { return };
    for column in (0..all.names.len()).filter(|&at| drives_chain(model, &all.names[at])) {
        let mut last = f64::NAN;
        for row in all.values.rows_mut() {
            last = if row[column].is_nan() { last } else { row[column] };
            row[column] = last;
        }
    }
}

/// Gives a sample of `model` the model's terms, which must follow from the observations alone.
pub(super) fn add_to_sample(model: &Model, sample: &mut Sequence) -> Result<(), TermError> {
    let columns = model.observed_columns();
    let column = |name: &str| observed_column(model, &columns, name);
    model.terms().iter().try_for_each(|term| sample.add_term(&term.name, &column))
}

/// The splice that puts `with` in place of `steps`, extended over the later steps whose terms it
/// changes. If `carries`, a missing term of the transitions takes the value before it.
pub(crate) fn extended_splice(
    model: &Model,
    sequence: &Sequence,
    steps: Range<usize>,
    with: Sequence,
    carries: bool,
) -> Result<(Range<usize>, Sequence), TermError> {
    let terms = derived(model, sequence);
    let Some(lookback) = terms.iter().map(|(_, term)| term.lookback()).max() else {
        return Ok((steps, with));
    };
    // A difference is taken from the last known value, so only steps with no gap count.
    let Some(all) = &sequence.covariates else { return Ok((steps, with)) };
    let names = terms.iter().flat_map(|(_, term)| term.columns());
    let sources: Vec<_> = names.filter_map(|name| all.position(name)).collect();
    let has_no_gap = |&step: &usize| {
        !sequence.values.lacks_any(step)
            && sources.iter().all(|&at| !all.values[(step, at)].is_nan())
    };
    let first = (0..steps.start).rev().filter(has_no_gap).nth(lookback).unwrap_or(0);
    let end =
        (steps.end..sequence.len()).filter(has_no_gap).nth(lookback).unwrap_or(sequence.len());
    let mut window = sequence.slice(first..end);
    window.splice(steps.start - first..steps.end - first, &with);
    let columns = model.observed_columns();
    for (column, term) in terms {
        let values = window.evaluate(&term, &|name| observed_column(model, &columns, name))?;
        let Some(covariates) = &mut window.covariates else { continue };
        let carries = carries && drives_chain(model, &all.names[column]);
        for (step, mut value) in values.into_iter().enumerate().skip(steps.start - first) {
            if matches!(term, Term::Lag(_, rows) if first + step < rows.min(sequence.len())) {
                // It comes from a row before the first step, which `--since` may have left out.
                value = all.values[(first + step, column)];
            } else if carries && value.is_nan() && step > 0 {
                value = covariates.values[(step - 1, column)];
            }
            covariates.values[(step, column)] = value;
        }
    }
    Ok((steps.start..end, window.slice(steps.start - first..window.len())))
}

/// The first covariate that the model needs and a typed step lacks, because it does not follow from
/// the observations alone.
pub(crate) fn first_unknown(model: &Model, sequence: &Sequence) -> Option<String> {
    let (columns, terms) = (model.observed_columns(), derived(model, sequence));
    let is_outside = |name: &&str| observed_column(model, &columns, name).is_none();
    model.terms().iter().find_map(|needed| {
        let at = sequence.covariates.as_ref().and_then(|all| all.position(&needed.name));
        match terms.iter().find(|(index, _)| Some(*index) == at) {
            Some((_, term)) => term.columns().into_iter().find(is_outside).map(String::from),
            None => Some(needed.name.clone()),
        }
    })
}

/// The names of the covariates of `sequence` that are not derived from other columns.
pub(crate) fn external(model: &Model, sequence: &Sequence) -> Vec<String> {
    let derived = derived(model, sequence);
    let names = sequence.covariates.iter().flat_map(|all| all.names.iter().enumerate());
    names
        .filter(|(at, _)| derived.iter().all(|(index, _)| index != at))
        .map(|it| it.1.clone())
        .collect()
}

/// The first step at which the transitions lack a term, with that term. The reader refuses such data.
pub(crate) fn first_missing<'a>(model: &'a Model, sequence: &Sequence) -> Option<(usize, &'a str)> {
    let covariates = sequence.covariates.as_ref()?;
    let terms = model.terms().iter().zip(model.parsed_terms().ok()?);
    terms.filter(|(it, _)| drives_chain(model, &it.name)).find_map(|(it, term)| {
        let column = covariates.position(&it.name)?;
        let is_missing = |&step: &usize| covariates.values[(step, column)].is_nan();
        Some(((term.lookback()..sequence.len()).find(is_missing)?, &*it.name))
    })
}
