//! The M step: the parameters that maximise the expected complete-data log-likelihood.
//!
//! ```text
//! π(i)     = γ₁(i), averaged over the sequences
//! a(i → j) = Σₜ ξₜ(i, j) / Σₖ Σₜ ξₜ(i, k)
//! ```
//!
//! With `end`, the expected stops in i join the denominator. The division is in `Rules::reestimate`
//! (`model/estimate.rs`), which also applies pseudocounts and frozen values. Each family of
//! emissions has its own `reestimate`.

use super::{durations, stationary};
use crate::engine::Counts;
use crate::model::{Entry, Model, Parameter, Ratio, Remark, Role, Rules, Section, Table};

impl Counts {
    /// The re-estimate of `entry` as a ratio of two expected quantities, before pseudocounts,
    /// frozen values and limits apply. `model` must be the one that these counts were taken under.
    /// It is `None` for a parameter whose update is not a ratio, such as a stationary start.
    /// It serves explanations: training itself does not call it.
    pub fn ratio(&self, model: &Model, entry: Entry) -> Option<Ratio> {
        match entry.table {
            Table::Start if model.stationary => None,
            table if self.varying.as_ref().is_some_and(|it| it.covers(model, table.base())) => None,
            Table::Start | Table::Transitions | Table::End => {
                let whole = model.distribution(entry)?.iter().map(|&it| self.of_chain(it)).sum();
                Some(Ratio { part: self.of_chain(entry), whole })
            }
            table if table.section() == Section::Durations => {
                durations::ratio(model.transitions.durations()?, self.stays.as_ref()?, entry)
            }
            _ => model.emissions.ratio(&self.emissions, entry),
        }
    }

    /// The expected number of steps in each state.
    pub fn occupancy(&self) -> Vec<f64> {
        let within = |state| self.stays.as_ref().map_or(0.0, |it| it.went_on.view(state).sum());
        let of_state = |state| self.transitions.view(state).sum() + self.end[state] + within(state);
        (0..self.end.len()).map(of_state).collect()
    }

    /// The expected count of a start, an end or a transition.
    pub(in crate::engine) fn of_chain(&self, entry: Entry) -> f64 {
        match entry.table {
            Table::Start => self.start[entry.state],
            Table::End => self.end[entry.state],
            _ => self.transitions[(entry.state, entry.column)],
        }
    }
}

/// The model after one M step, with remarks on any parameter that had no data or reached a limit.
pub(in crate::engine) fn maximise(
    model: &Model,
    counts: &Counts,
    rules: &Rules,
) -> (Model, Vec<Remark>) {
    let (mut new, mut remarks) = (model.clone(), Vec::new());
    let mut regress = |new: &mut Model, table| {
        counts.varying.as_ref().is_some_and(|it| it.reestimate(new, table, rules, &mut remarks))
    };
    if !model.stationary && !regress(&mut new, Table::Start) {
        rules.reestimate(&mut new.start, |at| counts.start[at], |at| Table::Start.at(at, 0));
    }
    if !regress(&mut new, model.transitions.table()) {
        for state in 0..model.states.len() {
            if !update_exits(&mut new, state, rules, |entry| counts.of_chain(entry)) {
                remarks.push(Remark::NoData { table: Table::Transitions, state });
            }
        }
        if model.stationary {
            new = stationary::maximise(model, new, counts, rules);
        }
    }
    if let Some((own, counts)) = new.transitions.durations_mut().zip(counts.stays.as_ref()) {
        durations::reestimate(own, counts, rules, &mut remarks);
    }
    new.emissions.reestimate(&counts.emissions, &mut new.effects, rules, &mut remarks);
    (new, remarks)
}

/// Re-estimates a state's transitions together with its `end`. Returns whether they had data.
pub(super) fn update_exits(
    model: &mut Model,
    state: usize,
    rules: &Rules,
    count: impl Fn(Entry) -> f64,
) -> bool {
    let (targets, row) = model.transitions.matrix_mut().stored_mut(state);
    let stored = row.len();
    let entry = |at| match at < stored {
        true => Table::Transitions.at(state, targets.of(at)),
        false => Table::End.at(state, 0),
    };
    let Some(end) = &mut model.end else {
        return rules.reestimate(row, |at| count(entry(at)), entry);
    };
    let mut exits = [row, &end[state..=state]].concat();
    let had_data = rules.reestimate(&mut exits, |at| count(entry(at)), entry);
    row.copy_from_slice(&exits[..stored]);
    end[state] = exits[stored];
    had_data
}

/// The pseudocount × Σ ln p, over the probabilities that it is added to.
pub(super) fn log_prior(model: &Model, rules: &Rules) -> f64 {
    if rules.pseudocount == 0.0 {
        return 0.0;
    }
    let is_smoothed = |(table, parameter): &(Table, Parameter)| {
        parameter.is_simplex()
            && parameter.definition.role != Role::Given
            && !(*table == Table::Start && model.stationary)
    };
    let mut sum = 0.0;
    for (table, _) in model.described().filter(is_smoothed) {
        for (state, row) in model.views(table).enumerate() {
            for (column, probability) in row.non_zeros() {
                if !rules.frozen.contains(table.at(state, column)) {
                    sum += probability.ln();
                }
            }
        }
    }
    rules.pseudocount * sum
}
