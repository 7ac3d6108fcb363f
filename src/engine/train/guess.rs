//! Fresh starting values for a model. Its zeros and frozen values stay.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::resolution::{column, min_variances};
use super::update::update_exits;
use super::{TrainError, Training};
use crate::model::{
    Durations, Entry, Frozen, Model, Rules, Section, Sequence, Table, Values, choices,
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

/// `model` with starting values that know nothing but the range of the data.
pub fn guess(
    model: &Model,
    data: &[Sequence],
    guess: Guess,
    frozen: &Frozen,
    seed: u64,
) -> Result<Model, TrainError> {
    let training = Training { frozen: frozen.clone(), ..Training::default() };
    let rules = Rules { min_variances: min_variances(model, data), ..training.rules(model)? };
    Ok(Columns::new(model, data).guess(model, guess, &rules, seed))
}

/// `model` with its values moved by a few percent, so that interchangeable states can part.
pub fn nudged(model: &Model, frozen: &Frozen, seed: u64) -> Model {
    shaken(model, frozen, 0.1, &mut Pcg64::seed_from_u64(seed))
}

/// `model` with noise of `size` on its log-probabilities, and on its means in deviations.
pub(in crate::engine) fn shaken(
    model: &Model,
    frozen: &Frozen,
    size: f64,
    random: &mut Pcg64,
) -> Model {
    let mut noise = || size * random.sample::<f64, _>(StandardNormal);
    let mut new = reweighed(model, frozen, |entry| model.get(entry) * noise().exp());
    for entry in free(model, frozen, Table::Means).chain(free(model, frozen, Table::Rates)) {
        let number = &mut new.row_mut(entry.table, entry.state)[entry.column];
        match model.natural_size(entry) {
            Some(deviation) => *number += deviation * noise(),
            None => *number *= (noise() / number.sqrt().max(1.0)).exp(),
        }
    }
    new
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
    let shared = |&table: &Table| table != Table::Priors && model.is_simplex(table);
    let tables: Vec<Table> = model.tables().into_iter().filter(shared).collect();
    for entry in tables.iter().flat_map(|&table| free(model, frozen, table)) {
        weights.row_mut(entry.table, entry.state)[entry.column] = weight(entry);
    }
    rules.reestimate(&mut new.start, |at| weights.start[at], |at| Table::Start.at(at, 0));
    for state in 0..model.states.len() {
        update_exits(&mut new, state, &rules, |entry| weights.get(entry));
        for &table in tables.iter().filter(|table| table.section() != Section::Chain) {
            let row = weights.row(table, state);
            rules.reestimate(new.row_mut(table, state), |at| row[at], |at| table.at(state, at));
        }
    }
    new.follow_transitions();
    new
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

/// What a guess knows of the data.
pub(super) struct Columns<'a> {
    data: &'a [Sequence],
    moments: Vec<Option<Moments>>,
}

impl<'a> Columns<'a> {
    pub fn new(model: &Model, data: &'a [Sequence]) -> Self {
        let columns = model.emissions.columns().unwrap_or(0);
        Self { data, moments: (0..columns).map(|at| Moments::of(column(data, at))).collect() }
    }

    pub fn guess(&self, model: &Model, guess: Guess, rules: &Rules, seed: u64) -> Model {
        let mut random = Pcg64::seed_from_u64(seed);
        let stay = model.states.len() as f64 * 10f64.powf(random.random_range(0.5..3.0));
        let mut new = reweighed(model, &rules.frozen, |entry| {
            let stays = entry.table == Table::Transitions && entry.state == entry.column;
            match guess {
                Guess::Uniform => 1.0,
                Guess::Sticky if stays => stay,
                Guess::Sticky => random.random_range(0.6..1.0),
                Guess::Random => random.random_range(0.05..1.0),
            }
        });
        let mut random = (guess != Guess::Uniform).then_some(random);
        self.place(&mut new, &rules.frozen, &mut random);
        self.widen(&mut new, rules);
        guess_stays(&mut new, &rules.frozen, &mut random);
        new
    }

    /// Puts each mean and rate near a random step of the data, or else at the data's mean.
    fn place(&self, model: &mut Model, frozen: &Frozen, random: &mut Option<Pcg64>) {
        let mut point = Vec::new();
        for table in [Table::Means, Table::Rates] {
            for entry in free(model, frozen, table) {
                let column = entry.column % self.moments.len();
                let Some(Moments { mean, .. }) = self.moments[column] else { continue };
                let mut offset = 0.0;
                if let Some(random) = random {
                    if column == 0 || point.is_empty() {
                        point = self.any_step(random);
                    }
                    // Stopping short of the step keeps equal steps apart, and rates above zero.
                    let seen = point.get(column).filter(|value| !value.is_nan());
                    offset =
                        seen.map_or(0.0, |value| (value - mean) * random.random_range(0.6..0.95));
                }
                let number = &mut model.row_mut(table, entry.state)[entry.column];
                if table == Table::Means || *number > 0.0 {
                    *number = mean + offset;
                }
            }
        }
    }

    fn any_step(&self, random: &mut Pcg64) -> Vec<f64> {
        match self.data.get(random.random_range(0..self.data.len().max(1))).map(|it| &it.values) {
            Some(Values::Numbers(rows)) if rows.height() > 0 => {
                rows.row(random.random_range(0..rows.height())).to_vec()
            }
            _ => Vec::new(),
        }
    }

    /// Gives every normal the data's variances, unless a frozen one ties its hands.
    fn widen(&self, model: &mut Model, rules: &Rules) {
        let Some(normals) = model.normals() else { return };
        let (table, columns) = (normals.spread_table(), normals.columns);
        let entries: Vec<Entry> = free(model, &rules.frozen, table).collect();
        let bound = normals.tied || table == Table::Covariances;
        if self.moments.iter().any(Option::is_none)
            || (bound && entries.len() < normals.spreads.flat().len())
        {
            return;
        }
        for entry in entries {
            let column = entry.column % columns;
            let own = table == Table::Variances || entry.column / columns % columns == column;
            let floor = rules.min_variances[column].max(1e-300);
            let variance = self.moments[column].map_or(floor, |it| it.variance.max(floor));
            model.row_mut(table, entry.state)[entry.column] = if own { variance } else { 0.0 };
        }
    }
}

/// Gives the laws of stays a mean near a quarter of the longest stay.
fn guess_stays(model: &mut Model, frozen: &Frozen, random: &mut Option<Pcg64>) {
    let Some(law) =
        model.transitions.durations().filter(|law| !matches!(law, Durations::Table { .. }))
    else {
        return;
    };
    let quarter = law.max() as f64 / 4.0;
    for table in [Table::StayRates, Table::StaySuccesses, Table::StayProbabilities] {
        for entry in free(model, frozen, table) {
            let mean = quarter * random.as_mut().map_or(1.0, |it| it.random_range(0.3..1.5));
            let number = &mut model.row_mut(table, entry.state)[0];
            *number = match table {
                Table::StayRates if *number == 0.0 => 0.0,
                Table::StayRates => mean,
                Table::StaySuccesses => 1.0,
                _ => 1.0 / (1.0 + mean),
            };
        }
    }
}
