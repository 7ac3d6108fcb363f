//! Fresh starting values for a model. Its zeros and frozen values stay.

use std::borrow::Cow;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::resolution::min_variances;
use super::update::update_exits;
use super::{TrainError, Training, expect};
use crate::engine::{Counts, EngineError, Watch};
use crate::math::draw;
use crate::math::{Matrix, normalize};
use crate::model::{
    Axis, Constraint, Entry, Frozen, Model, Parameter, Role, Rules, Section, Sequence, Table,
    choices,
};

choices! {
    /// A kind of starting values.
    Guess {
        /// Random emissions, and states that tend to last.
        Sticky = "sticky",
        /// Everything at random.
        Random = "random",
        /// Every state the same, which training cannot change.
        Uniform = "uniform",
    }
}

/// `model` with starting values that depend only on the overall distribution of the data.
pub fn guess(
    model: &Model,
    data: &[Sequence],
    guess: Guess,
    frozen: &Frozen,
    seed: u64,
) -> Result<Model, TrainError> {
    let training = Training { frozen: frozen.clone(), ..Training::default() };
    let rules = Rules { min_variances: min_variances(model, data), ..training.rules(model)? };
    Ok(Guesser::new(model, data, &Watch::default())?.guess(guess, &rules, seed)?)
}

/// `model` with its values moved by a few percent, which breaks the symmetry of interchangeable states.
pub fn nudged(model: &Model, frozen: &Frozen, seed: u64) -> Model {
    perturbed(model, frozen, 0.1, &mut Pcg64::seed_from_u64(seed))
}

/// `model` with noise of `size` on its log-probabilities, and on its locations in standard deviations.
pub(in crate::engine) fn perturbed(
    model: &Model,
    frozen: &Frozen,
    size: f64,
    random: &mut Pcg64,
) -> Model {
    let mut noise = || size * random.sample::<f64, _>(StandardNormal);
    let mut new = reweighed(model, frozen, |entry| model.get(entry) * noise().exp());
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

/// The emission parameters that say where the values lie.
fn locations(model: &Model) -> impl Iterator<Item = (Table, Parameter)> {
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
pub(in crate::engine) fn soften_emissions(model: &mut Model, share: f64) {
    let own = model.described().filter(|(table, _)| table.section() == Section::Emissions);
    for (table, parameter) in own.collect::<Vec<_>>() {
        let definition = parameter.definition;
        for state in (0..model.states.len()).filter(|_| definition.role != Role::Given) {
            let row = model.row_mut(table, state);
            let (least, greatest) = match definition.constraint {
                Constraint::Simplex => {
                    let even = share / row.len() as f64;
                    row.iter_mut().for_each(|chance| *chance += even);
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
fn free<'a>(
    model: &Model,
    frozen: &'a Frozen,
    table: Table,
) -> impl Iterator<Item = Entry> + use<'a> {
    model.entries(table).filter(|&entry| !frozen.contains(entry))
}

/// `model` with the free part of each distribution shared out in proportion to `weight`.
pub(in crate::engine) fn reweighed(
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
            reweigh_rates(&mut new, state, frozen, &mut weight);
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

/// Shares out the free part of a state's exit rate in proportion to `weight`.
fn reweigh_rates(
    model: &mut Model,
    state: usize,
    frozen: &Frozen,
    weight: impl FnMut(Entry) -> f64,
) {
    let mut entries = model.row_entries(Table::TransitionRates.at(state, 0));
    entries.retain(|&entry| model.get(entry) > 0.0 && !frozen.contains(entry));
    let total: f64 = entries.iter().map(|&entry| model.get(entry)).sum();
    let mut shares: Vec<f64> = entries.iter().copied().map(weight).collect();
    crate::math::normalize(&mut shares);
    for (entry, share) in entries.into_iter().zip(shares) {
        model.row_mut(entry.table, state)[entry.column] = share * total;
    }
}

/// The mean and variance of some numbers.
#[derive(Clone, Copy, Debug)]
pub(in crate::engine) struct Moments {
    pub mean: f64,
    pub variance: f64,
}

impl Moments {
    /// Missing numbers are left out. There are no moments of none.
    pub fn of(numbers: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let numbers = numbers.filter(|number| !number.is_nan());
        let (first, count) = (numbers.clone().next()?, numbers.clone().count() as f64);
        let mean = first + numbers.clone().map(|number| number - first).sum::<f64>() / count;
        let squares: f64 = numbers.map(|number| (number - mean).powi(2)).sum();
        Some(Self { mean, variance: squares / count })
    }

    /// The deviations from the mean to `value`, or 0 if it is missing or nothing varies.
    pub fn score(&self, value: f64) -> f64 {
        Some((value - self.mean) / self.variance.sqrt()).filter(|it| it.is_finite()).unwrap_or(0.0)
    }
}

/// A source of guesses for one model and its data.
///
/// Each state's emissions are estimated from all of the data and from many copies of one random
/// step. The ordinary M step does that, so it suits every distribution and keeps every constraint.
pub(super) struct Guesser<'a> {
    model: &'a Model,
    data: &'a [Sequence],
    /// A plain model whose states are all alike, and its counts of the data, if it has locations.
    pooled: Option<(Arc<Model>, Counts)>,
}

impl<'a> Guesser<'a> {
    pub fn new(model: &'a Model, data: &'a [Sequence], watch: &Watch) -> Result<Self, TrainError> {
        if locations(model).next().is_none() || data.iter().all(Sequence::is_empty) {
            return Ok(Self { model, data, pooled: None });
        }
        let (states, mut alike) = (model.states.len(), model.clone());
        alike.select(Axis::State, &vec![0; states])?;
        soften_emissions(&mut alike, 1e-6);
        let even = 1.0 / states as f64;
        let chain = Matrix::filled(states, states, even);
        let mut effects = alike.effects;
        effects.list.retain(|effect| effect.base.section() == Section::Emissions);
        let plain = Model::new(model.states.clone(), vec![even; states], chain, alike.emissions);
        let alike = Model { effects, ..plain };
        let unlabelled: Cow<[Sequence]> = match data.iter().any(|it| it.labels.is_some()) {
            true => data.iter().map(|it| Sequence { labels: None, ..it.clone() }).collect(),
            false => data.into(),
        };
        let alike = Arc::new(alike);
        let counts = expect(&alike, &unlabelled, watch)?;
        Ok(Self { model, data, pooled: Some((alike, counts)) })
    }

    pub fn guess(&self, guess: Guess, rules: &Rules, seed: u64) -> Result<Model, EngineError> {
        let mut random = Pcg64::seed_from_u64(seed);
        let stay = self.model.states.len() as f64 * 10f64.powf(random.random_range(0.5..3.0));
        let placed = self.placed(rules, (guess != Guess::Uniform).then_some(&mut random))?;
        let mut new = reweighed(&placed, &rules.frozen, |entry| {
            let stays = entry.table == Table::Transitions && entry.state == entry.column;
            match guess {
                Guess::Uniform => 1.0,
                Guess::Sticky if stays => stay,
                Guess::Sticky => random.random_range(0.6..1.0),
                Guess::Random => random.random_range(0.05..1.0),
            }
        });
        guess_durations(&mut new, &rules.frozen, (guess != Guess::Uniform).then_some(random));
        Ok(new)
    }

    /// The model with each state near a random step, or else with all states like the whole data.
    /// Its free effects on the chain are zero.
    fn placed(&self, rules: &Rules, random: Option<&mut Pcg64>) -> Result<Model, EngineError> {
        let mut new = self.model.clone();
        for table in self.model.tables().into_iter().filter(|table| table.term().is_some()) {
            for entry in free(self.model, &rules.frozen, table) {
                new.row_mut(table, entry.state)[entry.column] = 0.0;
            }
        }
        let Some((alike, counts)) = &self.pooled else { return Ok(new) };
        let mut counts = counts.clone();
        let Some(random) = random else {
            new.emissions.reestimate(&counts.emissions, &mut new.effects, rules, &mut Vec::new());
            return Ok(new);
        };
        let states = new.states.len();
        let steps: Vec<Sequence> = (0..states).map(|state| self.any_step(state, random)).collect();
        let share = self.data.iter().map(Sequence::len).sum::<usize>() as f64 / states as f64;
        let copies = share * random.random_range(1.5..4.0);
        counts.blend(1.0, expect(alike, &steps, &Watch::default())?, copies, alike);
        new.emissions.reestimate(&counts.emissions, &mut new.effects, rules, &mut Vec::new());
        // States that drew equal steps must still differ.
        Ok(perturbed(&new, &rules.frozen, 0.2, random))
    }

    /// A random step of the data, labelled with `state`.
    fn any_step(&self, state: usize, random: &mut Pcg64) -> Sequence {
        let lengths: Vec<f64> = self.data.iter().map(|it| it.len() as f64).collect();
        let sequence = &self.data[draw(&lengths, random)];
        let step = random.random_range(0..sequence.len());
        Sequence { labels: Some([state].into_iter().collect()), ..sequence.slice(step..step + 1) }
    }
}

/// Gives parametric durations a mean near a quarter of the longest duration.
fn guess_durations(model: &mut Model, frozen: &Frozen, mut random: Option<Pcg64>) {
    let Some(quarter) = model.transitions.durations().map(|it| it.max() as f64 / 4.0) else {
        return;
    };
    let own = model.described().filter(|(table, _)| table.section() == Section::Durations);
    for (table, Parameter { definition, .. }) in own.collect::<Vec<_>>() {
        for entry in free(model, frozen, table) {
            let mean = quarter * random.as_mut().map_or(1.0, |it| it.random_range(0.3..1.5));
            let number = &mut model.row_mut(table, entry.state)[entry.column];
            *number = match (definition.constraint, definition.role) {
                (Constraint::Positive, Role::Location) if *number > 0.0 => mean,
                // One success, with this chance at each step, is the geometric distribution.
                (Constraint::Positive, Role::Other) => 1.0,
                (Constraint::UnitInterval, _) => 1.0 / (1.0 + mean),
                _ => *number,
            };
        }
    }
}
