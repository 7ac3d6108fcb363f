//! Fresh starting values for a model. Its zeros and frozen values stay.

use std::borrow::Cow;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::perturb::{free, locations, perturbed, reweighted, smooth_emissions};
use super::resolution::min_variances;
use super::{TrainError, Training, expect};
use crate::engine::data::total_steps;
use crate::engine::{Counts, EngineError, Watch};
use crate::math::{Matrix, draw};
use crate::model::{
    Axis, Constraint, Frozen, Model, Parameter, Role, Rules, Section, Sequence, Table, choices,
};

choices! {
    /// A kind of starting values.
    Guess {
        /// Random emissions, and states that tend to last.
        Sticky = "sticky",
        /// Everything at random.
        Random = "random",
        /// Identical states, which training cannot separate.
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

/// A source of guesses for one model and its data.
///
/// Each state's emissions are estimated from all of the data and from many copies of one random
/// step. The ordinary M step does that, so it suits every distribution and keeps every constraint.
pub(super) struct Guesser<'a> {
    model: &'a Model,
    data: &'a [Sequence],
    /// A model with identical states and uniform transitions, and its counts of the data. It is
    /// `None` if the emissions have no locations or the data is empty.
    pooled: Option<(Arc<Model>, Counts)>,
}

impl<'a> Guesser<'a> {
    pub fn new(model: &'a Model, data: &'a [Sequence], watch: &Watch) -> Result<Self, TrainError> {
        if locations(model).next().is_none() || data.iter().all(Sequence::is_empty) {
            return Ok(Self { model, data, pooled: None });
        }
        let (states, mut alike) = (model.states.len(), model.clone());
        alike.select(Axis::State, &vec![0; states])?;
        smooth_emissions(&mut alike, 1e-6);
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
        let with_guessed_emissions =
            self.with_guessed_emissions(rules, (guess != Guess::Uniform).then_some(&mut random))?;
        let mut new = reweighted(&with_guessed_emissions, &rules.frozen, |entry| {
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
    fn with_guessed_emissions(
        &self,
        rules: &Rules,
        random: Option<&mut Pcg64>,
    ) -> Result<Model, EngineError> {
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
        let steps: Vec<Sequence> =
            (0..states).map(|state| self.random_step(state, random)).collect();
        let share = total_steps(self.data) as f64 / states as f64;
        let copies = share * random.random_range(1.5..4.0);
        counts.blend(1.0, expect(alike, &steps, &Watch::default())?, copies, alike);
        new.emissions.reestimate(&counts.emissions, &mut new.effects, rules, &mut Vec::new());
        // States that drew equal steps must still differ.
        Ok(perturbed(&new, &rules.frozen, 0.2, random))
    }

    /// A random step of the data, labelled with `state`.
    fn random_step(&self, state: usize, random: &mut Pcg64) -> Sequence {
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
                // One success, with this probability at each step, is the geometric distribution.
                (Constraint::Positive, Role::Other) => 1.0,
                (Constraint::UnitInterval, _) => 1.0 / (1.0 + mean),
                _ => *number,
            };
        }
    }
}
