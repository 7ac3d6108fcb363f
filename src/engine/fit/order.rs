//! A stable order for the states and components that a fit made.

use super::Request;
use super::names::state_names;
use crate::engine::data::{Moments, covariate_values};
use crate::math::Matrix;
use crate::model::{Axis, Dimension, Entry, Model, Section, Table};

/// `model` with its states named, in rising order of their means, and the old index of each.
/// Transition scores are indexed by state, so with them the order stays.
pub(super) fn ordered_and_named(model: &Model, request: &Request) -> (Model, Vec<usize>) {
    // With effects, states are described where each term is at its mean.
    let mean = |name: &str| Moments::of(covariate_values(request.input.sequences, name));
    let mut typical: Vec<f64> =
        model.terms().iter().map(|it| mean(&it.name).map_or(it.centre, |it| it.mean)).collect();
    model.trial_terms().for_each(|(_, term)| typical[term] = typical[term].ceil());
    let plain = model.at(&typical);
    let keys: Vec<Vec<f64>> = (0..model.states.len()).map(|state| means(&plain, state)).collect();
    let is_scored = request.input.sequences.iter().any(|it| it.transition_scores.is_some());
    let order = if is_scored { (0..keys.len()).collect() } else { argsort(&keys) };
    let mut new = model.clone();
    if new.select(Axis::State, &order).is_ok() {
        new.follow_transitions();
        order_components(&mut new);
        restore_references(&mut new);
        new.states = state_names(&new.at(&typical), &request.input.columns);
    }
    (new, order)
}

/// The indices that sort `keys` into rising order.
pub(super) fn argsort<T: PartialOrd>(keys: &[T]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| keys[a].partial_cmp(&keys[b]).unwrap_or(std::cmp::Ordering::Equal));
    order
}

/// The mean of each column, or the mean position of the symbols.
fn means(model: &Model, state: usize) -> Vec<f64> {
    let Some(columns) = model.emissions.columns() else {
        let tables = model.tables().into_iter().filter(|it| it.section() == Section::Emissions);
        let mean = |row: &[f64]| {
            row.iter().enumerate().map(|(at, probability)| at as f64 * probability).sum()
        };
        return tables.map(|table| mean(model.row(table, state))).collect();
    };
    let centre = |at| {
        let marginal = model.emissions.marginal(state, at)?;
        Some(if marginal.variance().is_finite() { marginal.mean() } else { marginal.quantile(0.5) })
    };
    (0..columns).filter_map(centre).collect()
}

fn order_components(model: &mut Model) {
    let nested =
        model.described().filter(|(_, it)| matches!(it.shape[..], [Dimension::Components(_), ..]));
    let tables: Vec<Table> = nested.map(|(table, _)| table).collect();
    for state in (0..model.states.len()).filter(|_| !tables.is_empty()) {
        let columns = 0..model.emissions.columns().unwrap_or(0);
        let parts: Vec<_> =
            columns.map(|column| model.emissions.components(state, column)).collect();
        let means = |at: usize| parts.iter().map(|column| column[at].1.mean()).collect::<Vec<_>>();
        let order = argsort(&(0..parts[0].len()).map(means).collect::<Vec<_>>());
        for &table in &tables {
            let row = model.row_mut(table, state);
            let old = Matrix::from_flat(row.len() / order.len(), row.to_vec());
            let sorted = order.iter().flat_map(|&component| old.row(component));
            row.iter_mut().zip(sorted).for_each(|(to, from)| *to = *from);
        }
    }
}

/// Shifts the effects on each simplex so that its reference has none, which changes no probability.
fn restore_references(model: &mut Model) {
    for table in model.tables().into_iter().filter(|table| table.term().is_some()) {
        let shifted = |entry: Entry| {
            let reference = model.reference(Entry { table: table.base(), ..entry });
            let shift = reference.map_or(0.0, |it| model.get(Entry { table, ..it }));
            if model.is_idle_effect(entry) { 0.0 } else { model.get(entry) - shift }
        };
        let slopes: Vec<f64> = model.entries(table).map(shifted).collect();
        model.numbers_mut(table).unwrap_or_default().copy_from_slice(&slopes);
    }
}
