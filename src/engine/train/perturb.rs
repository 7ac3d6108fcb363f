//! Changes to a model's values that keep it valid: noise, new weights and smoothing.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::update::update_exits;
use crate::math::normalize;
use crate::model::{Constraint, Entry, Frozen, Model, Parameter, Role, Rules, Section, Table};

/// `model` with its values moved by a few percent, which breaks the symmetry of interchangeable
/// states.
pub fn nudged(model: &Model, frozen: &Frozen, seed: u64) -> Model {
    perturbed(model, frozen, 0.1, &mut Pcg64::seed_from_u64(seed))
}

/// `model` with noise of `size` on its log-probabilities, and on its locations in standard
/// deviations.
pub(in crate::engine) fn perturbed(
    model: &Model,
    frozen: &Frozen,
    size: f64,
    random: &mut Pcg64,
) -> Model {
    let mut noise = || size * random.sample::<f64, _>(StandardNormal);
    let mut new = reweighted(model, frozen, |entry| model.get(entry) * noise().exp());
    for (table, parameter) in locations(model).filter(|(_, it)| it.sharing.period().is_none()) {
        let (link, limits) = (parameter.definition.constraint.link(), parameter.definition.limits);
        for entry in free(model, frozen, table) {
            let number = model.get(entry);
            let step = link_deviation(model, entry, &parameter) * noise();
            let moved = link.invert(link.apply(number) + step);
            new.row_mut(table, entry.state)[entry.column] =
                moved.clamp(limits.0.min(number), limits.1.max(number));
        }
    }
    new
}

/// The emission parameters that are locations, such as means.
pub(super) fn locations(model: &Model) -> impl Iterator<Item = (Table, Parameter)> {
    let is_location = |(table, parameter): &(Table, Parameter)| {
        table.section() == Section::Emissions && parameter.definition.role == Role::Location
    };
    model.described().filter(is_location)
}

/// About one standard deviation of the values, on the link scale of the location at `entry`.
fn link_deviation(model: &Model, entry: Entry, parameter: &Parameter) -> f64 {
    let relative = || {
        let marginal =
            model.emissions.marginal(entry.state, model.column_of(entry).unwrap_or(0))?;
        Some((marginal.variance().sqrt() / marginal.mean()).min(1.0))
    };
    match parameter.definition.constraint {
        Constraint::Positive => relative(),
        _ => model.natural_size(entry),
    }
    .unwrap_or(1.0)
}

/// Moves the emission parameters that can be exactly 0 or 1 away from there by `share`, so that no
/// value is impossible.
pub(in crate::engine) fn smooth_emissions(model: &mut Model, share: f64) {
    let own = model.described().filter(|(table, _)| table.section() == Section::Emissions);
    for (table, parameter) in own.collect::<Vec<_>>() {
        let definition = parameter.definition;
        for state in (0..model.states.len()).filter(|_| definition.role != Role::Given) {
            let row = model.row_mut(table, state);
            let (least, greatest) = match definition.constraint {
                Constraint::Simplex => {
                    let even = share / row.len() as f64;
                    row.iter_mut().for_each(|probability| *probability += even);
                    normalize(row);
                    continue;
                }
                Constraint::UnitInterval => (share.min(1e-3), 1.0 - share.min(1e-3)),
                Constraint::Positive if definition.range.0 == 0.0 => (share, f64::MAX),
                _ => continue,
            };
            row.iter_mut().for_each(|number| *number = number.clamp(least, greatest));
        }
    }
}

/// The entries of a table that are not frozen.
pub(super) fn free<'a>(
    model: &Model,
    frozen: &'a Frozen,
    table: Table,
) -> impl Iterator<Item = Entry> + use<'a> {
    model.entries(table).filter(|&entry| !frozen.contains(entry))
}

/// `model` with the free part of each distribution divided in proportion to `weight`.
pub(in crate::engine) fn reweighted(
    model: &Model,
    frozen: &Frozen,
    mut weight: impl FnMut(Entry) -> f64,
) -> Model {
    let rules = Rules { frozen: frozen.clone(), ..Rules::default() };
    let (mut weights, mut new) = (model.clone(), model.clone());
    let is_estimated = |it: &Parameter| it.is_simplex() && it.definition.role != Role::Given;
    let simplexes = model.described().filter(|(_, parameter)| is_estimated(parameter));
    let tables: Vec<Table> = simplexes.map(|(table, _)| table).collect();
    for entry in tables.iter().flat_map(|&table| free(model, frozen, table)) {
        weights.row_mut(entry.table, entry.state)[entry.column] = weight(entry);
    }
    rules.reestimate(&mut new.start, |at| weights.start[at], |at| Table::Start.at(at, 0));
    for state in 0..model.states.len() {
        if model.transitions.rates().is_some() {
            reweight_rates(&mut new, state, frozen, &mut weight);
        } else {
            update_exits(&mut new, state, &rules, |entry| weights.get(entry));
        }
        for &table in tables.iter().filter(|table| table.section() != Section::Chain) {
            let row = weights.row(table, state);
            rules.reestimate(new.row_mut(table, state), |at| row[at], |at| table.at(state, at));
        }
    }
    new.follow_transitions();
    new
}

/// Divides the free part of a state's exit rate in proportion to `weight`.
fn reweight_rates(
    model: &mut Model,
    state: usize,
    frozen: &Frozen,
    weight: impl FnMut(Entry) -> f64,
) {
    let mut entries = model.row_entries(Table::TransitionRates.at(state, 0));
    entries.retain(|&entry| model.get(entry) > 0.0 && !frozen.contains(entry));
    let total: f64 = entries.iter().map(|&entry| model.get(entry)).sum();
    let mut shares: Vec<f64> = entries.iter().copied().map(weight).collect();
    normalize(&mut shares);
    for (entry, share) in entries.into_iter().zip(shares) {
        model.row_mut(entry.table, state)[entry.column] = share * total;
    }
}
