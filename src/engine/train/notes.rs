//! Notes for the user about a trained model.

use std::collections::{BTreeMap, BTreeSet};

use crate::math::significant;
use crate::model::{Dimension, Model, Remark, Table, quoted};

/// The groups of states that can be swapped without changing the model. Every update treats them
/// alike, so training cannot separate them.
pub fn interchangeable(model: &Model) -> Vec<Vec<usize>> {
    // Each state of a scores model has a column of its own.
    if !model.emissions.is_generative() {
        return Vec::new();
    }
    let close = |a: f64, b: f64| (a - b).abs() <= 1e-12 * a.abs().max(b.abs());
    let (tables, chain) = (model.tables(), model.transitions.matrix());
    // Sparse rows agree nearly everywhere, so each state's likeliest transition is compared first.
    let likeliest = |state: usize| {
        let others = chain.view(state).entries().filter(|&(to, _)| to != state);
        others.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(state, |(to, _)| to)
    };
    let first_checked: Vec<usize> = (0..chain.height()).map(likeliest).collect();
    let alike = |one: usize, other: usize| {
        let swap = |at| {
            if at == one {
                other
            } else if at == other {
                one
            } else {
                at
            }
        };
        let same = |i, j| close(chain[(i, j)], chain[(swap(i), swap(j))]);
        same(one, first_checked[one])
            && tables.iter().all(|&table| match table {
                _ if table == model.transitions.table() => {
                    (0..chain.width()).all(|at| same(one, at) && same(at, one))
                }
                _ => model
                    .view(table, one)
                    .iter()
                    .zip(model.view(table, other).iter())
                    .all(|(a, b)| close(a, b)),
            })
    };
    // A state that is interchangeable with this one has the same likeliest transition, or is the
    // target of that transition.
    let into = chain.transposed();
    let candidates = |state: usize| -> Vec<usize> {
        match first_checked[state] {
            to if to == state || chain[(state, to)] == 0.0 => (0..state).collect(),
            to => into.view(to).non_zeros().map(|(from, _)| from).chain([to]).collect(),
        }
    };
    // Each group is kept at the index of its first state.
    let mut groups = vec![Vec::new(); model.states.len()];
    for state in 0..groups.len() {
        let firsts = candidates(state).into_iter().filter(|&first| !groups[first].is_empty());
        let first = firsts.filter(|&first| alike(first, state)).min().unwrap_or(state);
        groups[first].push(state);
    }
    groups.retain(|group| group.len() > 1);
    groups
}

pub(super) fn has_min_variance(remarks: &[Remark]) -> bool {
    remarks.iter().any(|remark| matches!(remark, Remark::MinVariance { .. }))
}

pub(super) fn notes(model: &Model, remarks: &[Remark]) -> Vec<String> {
    let (mut empty, mut floored) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
    let mut limited = BTreeMap::<_, BTreeSet<_>>::new();
    for &remark in remarks {
        match remark {
            Remark::NoData { table, state } => empty.entry(table).or_default().insert(state),
            Remark::MinVariance { state } => floored.insert(state),
            Remark::Limit { table, state } => limited.entry(table).or_default().insert(state),
        };
    }
    let empty = empty.into_iter().map(|(table, states)| {
        let what = match model.parameter(table).map(|it| it.shape).as_deref() {
            Some([Dimension::Components(_)]) => table.key(),
            Some([Dimension::Components(_), ..]) => "mixture components",
            _ => table.section().name().unwrap_or(table.key()),
        };
        format!(
            "there was no data for the {what} of {}, which keep their values",
            list(model, states)
        )
    });
    let floored = (!floored.is_empty()).then(|| {
        format!(
            "the variance of {} is held at the floor, which is set by the data's resolution, so \
             ln P depends on that resolution",
            list(model, floored)
        )
    });
    let alike = interchangeable(model).into_iter().take(3).map(|group| {
        format!(
            "{} are interchangeable, so training cannot separate them: make their values \
             differ, or use `--restarts`",
            list(model, group)
        )
    });
    let successes = model.numbers(Table::StaySuccesses).unwrap_or_default();
    let regular: Vec<usize> =
        (0..successes.len()).filter(|&state| successes[state] > 1e5).collect();
    let regular = (!regular.is_empty()).then(|| {
        format!(
            "the stays of {} vary no more than Poisson ones, so their successes grow without bound",
            list(model, regular)
        )
    });
    let limited = limited.into_iter().map(|(table, states)| limit_note(model, table, states));
    empty.chain(floored).chain(limited).chain(alike).chain(regular).collect()
}

fn limit_note(model: &Model, table: Table, states: BTreeSet<usize>) -> String {
    let (key, first) = (model.short_key(table), states.first().copied().unwrap_or(0));
    let (row, states) = (model.row(table, first), list(model, states));
    match *row {
        _ if table.term().is_some() => format!(
            "`{key}` of {states} stopped at its limit: the term separates the outcomes perfectly, \
             so the effect would grow without bound"
        ),
        [value] if value < 1.0 && value > 1.0 - 1e-6 => {
            format!(
                "`{key}` of {states} stopped at its limit of 1 − {}",
                significant(1.0 - value, 2)
            )
        }
        [value] => {
            format!("`{key}` of {states} stopped at its limit of {}", significant(value, 3))
        }
        _ => format!("some of `{key}` of {states} stopped at their limit, next to 0"),
    }
}

/// `"a"`, `"a" and "b"`, or the first few and how many more.
fn list(model: &Model, states: impl IntoIterator<Item = usize>) -> String {
    let mut states = states.into_iter();
    let mut names: Vec<String> =
        states.by_ref().take(8).map(|at| quoted(&model.states[at])).collect();
    names.extend(Some(states.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}
