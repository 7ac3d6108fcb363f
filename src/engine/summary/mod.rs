//! Standard errors and intervals for a fitted model's parameters.
//!
//! They come from the observed information at the optimum next to the model, or from a parametric
//! bootstrap. Either way the result is a set of nearby models, and the uncertainty of any function
//! of the model is computed from its values on those.

mod bootstrap;
mod information;
mod nearby;
mod notes;
mod optimum;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use nearby::{Interval, Scale};

use self::nearby::NearbyModels;
use super::train::{PointMasses, min_variances};
use super::{TrainError, Watch};
use crate::engine::data::total_steps;
use crate::model::{
    Constraint, Criteria, Entry, Frozen, Link, Model, ModelError, Role, Sequence, Table,
    check_count,
};

/// How to measure the uncertainty.
#[derive(Clone, Debug, PartialEq)]
pub struct Uncertainty {
    /// The share of intervals that should cover the truth.
    pub level: f64,
    /// The number of samples to refit, in place of using the observed information.
    pub bootstrap: Option<usize>,
    /// The seed of those samples.
    pub seed: u64,
    /// The numbers that were not estimated.
    pub frozen: Frozen,
}

impl Default for Uncertainty {
    fn default() -> Self {
        Self { level: 0.95, bootstrap: None, seed: 0, frozen: Frozen::default() }
    }
}

impl Uncertainty {
    /// The limit on `bootstrap`.
    pub const MOST_SAMPLES: usize = 100_000;
    /// The limit on free parameters, whose information matrix takes a pass for each.
    pub const MOST_PARAMETERS: usize = 2000;

    /// Fails if the level or the number of samples is out of range.
    pub fn check(&self) -> Result<(), ModelError> {
        if !(self.level > 0.0 && self.level < 1.0) {
            let problem =
                format!("the level must lie between 0 and 1, as 0.95 does, not {}", self.level);
            return Err(ModelError::general(problem));
        } else if self.bootstrap == Some(1) {
            return Err(ModelError::general("a bootstrap needs at least 2 samples; 200 is usual"));
        }
        check_count(self.bootstrap.unwrap_or(1), "bootstrap sample", Self::MOST_SAMPLES)
    }
}

/// Why a parameter is held fixed, and has no standard error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Held {
    /// The user froze it, or it is a constant of the model.
    Frozen,
    /// It is a start, and the data is one sequence.
    OneSequence,
    /// It is at an end of its range, or at a limit of the fit.
    Boundary,
    /// Quite different values explain the data as well.
    Undetermined,
    /// It is zero or one by the model's design, as the effect on a reference probability is.
    Structural,
}

/// A number that was estimated, directly or through others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// Its value at the optimum.
    pub value: f64,
    /// Its uncertainty, unless it is held fixed.
    pub interval: Option<Interval>,
}

/// One row of a table of results.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// The number's name, such as `mean(high)`.
    pub label: String,
    /// The number.
    pub estimate: Estimate,
    /// Why it has no interval, if it is a parameter that was held fixed.
    pub held: Option<Held>,
}

/// A model's estimates with their uncertainty.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The optimum next to the model that was given.
    pub model: Model,
    /// The numbers that the user froze.
    pub frozen: Frozen,
    /// The ln P and the size of that optimum.
    pub criteria: Criteria,
    /// The level of the intervals.
    pub level: f64,
    /// The expected length of a stay in each state, which is infinite if it is never left. There
    /// are none, and no shares, if the transitions follow a cycle or have outside scores.
    pub stays: Vec<Estimate>,
    /// The long-run share of the steps in each state, or none if that depends on the start.
    pub shares: Vec<Estimate>,
    /// Notes for the user, as sentences.
    pub notes: Vec<String>,
    entries: BTreeMap<Entry, Result<Interval, Held>>,
    nearby: NearbyModels,
}

/// Measures the uncertainty of `model`, which must be at or next to an optimum for `data`.
pub fn summary(
    model: &Model,
    data: &[Sequence],
    uncertainty: &Uncertainty,
    watch: &Watch,
) -> Result<Summary, TrainError> {
    uncertainty.check()?;
    if uncertainty.bootstrap.is_some() {
        bootstrap::check(model, data)?;
    }
    let refusal = match of_all_values(model, data, uncertainty, watch) {
        Err(refusal @ TrainError::Refused(_)) => refusal,
        other => return other,
    };
    // A fit from data alone may have left out a value that is scattered among the others.
    let masses = PointMasses::find(data, &min_variances(model, data));
    let Some((mass, rest)) = masses.without_scattered(model, data) else { return Err(refusal) };
    let mut summary = of_all_values(model, &rest, uncertainty, watch)?;
    summary
        .notes
        .push(format!("the repeated value {} is left out, as it was by the fit", mass.value));
    Ok(summary)
}

fn of_all_values(
    model: &Model,
    data: &[Sequence],
    uncertainty: &Uncertainty,
    watch: &Watch,
) -> Result<Summary, TrainError> {
    let optimum = optimum::find(model, data, &uncertainty.frozen, watch)?;
    let (nearby, held) = match uncertainty.bootstrap {
        Some(samples) => {
            (bootstrap::refit(&optimum, data, samples, uncertainty.seed, watch)?, Vec::new())
        }
        None => information::invert(&optimum, data, watch)?,
    };
    let (log_likelihood, model) = (optimum.counts.log_likelihood, optimum.model);
    let (parameters, steps) = (model.free_parameters(&uncertainty.frozen), total_steps(data));
    let mut summary = Summary {
        criteria: Criteria { log_likelihood, parameters, steps },
        model,
        frozen: uncertainty.frozen.clone(),
        level: uncertainty.level,
        stays: Vec::new(),
        shares: Vec::new(),
        notes: Vec::new(),
        entries: BTreeMap::new(),
        nearby,
    };
    for table in summary.model.tables() {
        summary.add_table(table, &uncertainty.frozen, data.len());
    }
    for (entry, reason) in held {
        summary.entries.extend(summary.model.copies(entry).into_iter().map(|it| (it, Err(reason))));
    }
    let is_scored = data.iter().any(Sequence::has_transition_scores);
    if !is_scored && !summary.model.transitions_follow_a_cycle() {
        summary.add_stays_and_shares(data);
    }
    summary.notes = notes::notes(&summary, optimum.start_gain, is_scored);
    Ok(summary)
}

impl Summary {
    /// The uncertainty of one of the model's numbers, or why it has none.
    pub fn interval(&self, entry: Entry) -> Result<Interval, Held> {
        self.entries.get(&entry).copied().unwrap_or(Err(Held::Structural))
    }

    /// Any list of numbers that `of` computes from a model, such as a curve over a covariate, with
    /// intervals that are made on `scale`.
    pub fn estimates(&self, scale: Scale, of: impl Fn(&Model) -> Vec<f64>) -> Vec<Estimate> {
        self.nearby.estimates(&self.model, self.level, |_| scale, of)
    }

    /// The model with `part` of each number's interval in its place, and NaN where there is none.
    /// It is a table of results, and not a valid model.
    pub fn shaped(&self, part: impl Fn(Interval) -> f64) -> Model {
        let mut shaped = self.model.clone();
        for (entry, interval) in &self.entries {
            shaped.row_mut(entry.table, entry.state)[entry.column] =
                interval.map_or(f64::NAN, &part);
        }
        shaped
    }

    /// The rows of a table of results: the model's numbers, the expected stays and the shares.
    pub fn lines(&self) -> Vec<Line> {
        let model = &self.model;
        let of_entry = |entry| Line {
            label: model.shared_label(entry),
            estimate: Estimate { value: model.get(entry), interval: self.interval(entry).ok() },
            held: self.interval(entry).err(),
        };
        let mut lines: Vec<Line> = self.listed().map(of_entry).collect();
        for (name, estimates) in
            [("expected stay", &self.stays), ("stationary share", &self.shares)]
        {
            let line = |(state, &estimate)| Line {
                label: format!("{name}({state})"),
                estimate,
                held: None,
            };
            lines.extend(model.states.iter().zip(estimates).map(line));
        }
        lines
    }

    /// The model's numbers in the order of the file, with each shared number once, and without
    /// those that are fixed by design or follow from the transitions.
    fn listed(&self) -> impl Iterator<Item = Entry> {
        let entries = self.model.tables().into_iter().flat_map(|table| self.model.entries(table));
        entries.filter(|&entry| {
            self.interval(entry) != Err(Held::Structural)
                && !(entry.table == Table::Start && self.model.stationary)
                && self.model.copies(entry).into_iter().min() == Some(entry)
        })
    }

    fn add_stays_and_shares(&mut self, data: &[Sequence]) {
        let means = self.model.term_means(data);
        let stays = |model: &Model| {
            let model = model.at(&means);
            (0..model.states.len())
                .map(|state| model.dwell(state).unwrap_or(f64::INFINITY))
                .collect()
        };
        let shares = |model: &Model| match <[_; 1]>::try_from(model.at(&means).long_run_shares()) {
            Ok([shares]) => shares,
            Err(_) => Vec::new(),
        };
        let shortest = f64::from(self.model.transitions.rates().is_none());
        self.stays = self.estimates(Scale::Above(shortest), stays);
        for state in 0..self.stays.len() {
            // A self-transition probability that is held fixed still changes a little, with the
            // rest of its row.
            let staying = self.interval(Table::Transitions.at(state, state));
            if staying.is_err_and(|reason| reason != Held::Structural) {
                self.stays[state].interval = None;
            }
        }
        self.shares = self.estimates(Scale::Linked(Link::Logit), shares);
    }

    fn add_table(&mut self, table: Table, frozen: &Frozen, sequences: usize) {
        let model = &self.model;
        let Some(parameter) = model.parameter(table) else { return };
        let entries: Vec<Entry> = model.entries(table).collect();
        let scale = |at: usize| match parameter.definition.constraint {
            Constraint::Angle => Scale::Circle,
            Constraint::Simplex => Scale::Linked(Link::Logit),
            Constraint::Covariance if model.column_of(entries[at]).is_some() => {
                Scale::Linked(Link::Log)
            }
            constraint => Scale::Linked(constraint.link()),
        };
        let numbers = |model: &Model| model.numbers(table).unwrap_or_default().to_vec();
        let estimates = self.nearby.estimates(model, self.level, scale, numbers);
        for (&entry, Estimate { value, interval }) in entries.iter().zip(estimates) {
            let is_diagonal = parameter.zero_diagonal.is_some() && entry.state == entry.column;
            let is_alone = model.distribution(entry).is_some_and(|all| all.len() == 1);
            let reason = if is_diagonal || is_alone || model.is_idle_effect(entry) {
                Held::Structural
            } else if frozen.contains(entry) || parameter.definition.role == Role::Given {
                Held::Frozen
            } else if table.base() == Table::Start && !model.stationary && sequences == 1 {
                Held::OneSequence
            } else if information::is_near_bound(&parameter, value) {
                Held::Boundary
            } else {
                Held::Undetermined
            };
            self.entries.insert(entry, interval.ok_or(reason));
        }
    }
}
