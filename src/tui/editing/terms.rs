//! Keeping covariates true to edited data. A lag of the values changes when an earlier step does.

use std::ops::Range;

use crate::model::term::{Term, TermError};
use crate::model::{Column, Model, Sequence};

/// The model's own column that a term calls `name`.
fn own_column(model: &Model, columns: &[Column], name: &str) -> Option<usize> {
    let is_named = |&at: &usize| match model.reading.columns.get(at) {
        _ if columns[at].name == name => true,
        Some(read) => read == name,
        None if columns.len() == 1 => name == "value",
        None => name == format!("value{}", at + 1),
    };
    (0..columns.len()).find(is_named)
}

/// The covariates of `sequence` that can be computed from its values and its other covariates.
fn derived(model: &Model, sequence: &Sequence) -> Vec<(usize, Term)> {
    let Some(covariates) = &sequence.covariates else { return Vec::new() };
    let columns = model.observed_columns();
    let parse = |(at, name): (usize, &String)| {
        let is_known = |part: &str| {
            own_column(model, &columns, part).is_some()
                || (part != name && covariates.position(part).is_some())
        };
        let term = Term::parse(name, &is_known).ok()?;
        term.columns().into_iter().all(is_known).then_some((at, term))
    };
    covariates.names.iter().enumerate().filter_map(parse).collect()
}

/// The edit that puts `with` in place of `steps`, widened to the later steps whose terms it changes.
pub(super) fn widened(
    model: &Model,
    sequence: &Sequence,
    steps: Range<usize>,
    with: Sequence,
) -> Result<(Range<usize>, Sequence), TermError> {
    let terms = derived(model, sequence);
    let Some(reach) = terms.iter().map(|(_, term)| term.lookback()).max() else {
        return Ok((steps, with));
    };
    // A difference is taken from the last known value, so only steps with no gap count.
    let is_whole = |step: &usize| !sequence.values.lacks_any(*step);
    let first = (0..steps.start).rev().filter(is_whole).nth(reach).unwrap_or(0);
    let end = (steps.end..sequence.len()).filter(is_whole).nth(reach).unwrap_or(sequence.len());
    let mut window = sequence.slice(first..end);
    window.splice(steps.start - first..steps.end - first, &with);
    let columns = model.observed_columns();
    for (column, term) in terms {
        let values = window.evaluate(&term, &|name| own_column(model, &columns, name))?;
        let Some(covariates) = &mut window.covariates else { continue };
        for (step, value) in values.into_iter().enumerate().skip(steps.start - first) {
            covariates.values[(step, column)] = value;
        }
    }
    Ok((steps.start..end, window.slice(steps.start - first..window.len())))
}

/// A term of the model that a typed step cannot have, because it comes from another column.
pub(super) fn unknowable<'a>(model: &'a Model, sequence: &Sequence) -> Option<&'a str> {
    let (columns, terms) = (model.observed_columns(), derived(model, sequence));
    let is_own =
        |term: &Term| term.columns().iter().all(|name| own_column(model, &columns, name).is_some());
    let is_known = |name: &&str| {
        let at = sequence.covariates.as_ref().and_then(|all| all.position(name));
        terms.iter().any(|(own, term)| Some(*own) == at && is_own(term))
    };
    model.terms().iter().map(|term| &*term.name).find(|name| !is_known(name))
}

/// The covariates of `sequence` that no other column gives.
pub(super) fn outside(model: &Model, sequence: &Sequence) -> Vec<String> {
    let derived = derived(model, sequence);
    let names = sequence.covariates.iter().flat_map(|all| all.names.iter().enumerate());
    names
        .filter(|(at, _)| derived.iter().all(|(own, _)| own != at))
        .map(|it| it.1.clone())
        .collect()
}
