//! Computing covariates for data that was sampled or edited. A lag of the values changes when an
//! earlier step does.

use std::ops::Range;

use crate::model::term::{Term, TermError};
use crate::model::{Column, Model, Sequence};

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
    covariates.names.iter().enumerate().filter_map(parse).collect()
}

/// Gives a sample of `model` the model's terms, which must follow from the observations alone.
pub(super) fn add_to_sample(model: &Model, sample: &mut Sequence) -> Result<(), TermError> {
    let columns = model.observed_columns();
    let column = |name: &str| observed_column(model, &columns, name);
    model.terms().iter().try_for_each(|term| sample.add_term(&term.name, &column))
}

/// The splice that puts `with` in place of `steps`, extended over the later steps whose terms it
/// changes.
pub(crate) fn extended_splice(
    model: &Model,
    sequence: &Sequence,
    steps: Range<usize>,
    with: Sequence,
) -> Result<(Range<usize>, Sequence), TermError> {
    let terms = derived(model, sequence);
    let Some(lookback) = terms.iter().map(|(_, term)| term.lookback()).max() else {
        return Ok((steps, with));
    };
    // A difference is taken from the last known value, so only steps with no gap count.
    let has_no_gap = |step: &usize| !sequence.values.lacks_any(*step);
    let first = (0..steps.start).rev().filter(has_no_gap).nth(lookback).unwrap_or(0);
    let end =
        (steps.end..sequence.len()).filter(has_no_gap).nth(lookback).unwrap_or(sequence.len());
    let mut window = sequence.slice(first..end);
    window.splice(steps.start - first..steps.end - first, &with);
    let columns = model.observed_columns();
    for (column, term) in terms {
        let values = window.evaluate(&term, &|name| observed_column(model, &columns, name))?;
        let Some(covariates) = &mut window.covariates else { continue };
        for (step, value) in values.into_iter().enumerate().skip(steps.start - first) {
            covariates.values[(step, column)] = value;
        }
    }
    Ok((steps.start..end, window.slice(steps.start - first..window.len())))
}

/// The first term of the model whose value at a typed step is unknown, because it does not follow
/// from the observations alone.
pub(crate) fn first_unknown<'a>(model: &'a Model, sequence: &Sequence) -> Option<&'a str> {
    let (columns, terms) = (model.observed_columns(), derived(model, sequence));
    let is_of_observations = |term: &Term| {
        term.columns().iter().all(|name| observed_column(model, &columns, name).is_some())
    };
    let is_known = |name: &&str| {
        let at = sequence.covariates.as_ref().and_then(|all| all.position(name));
        terms.iter().any(|(index, term)| Some(*index) == at && is_of_observations(term))
    };
    model.terms().iter().map(|term| &*term.name).find(|name| !is_known(name))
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
