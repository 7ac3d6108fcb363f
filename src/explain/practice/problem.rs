//! Invented exercises, with round numbers and no ties.

use std::ops::RangeInclusive;

use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::engine::{Checkpoints, Engine};
use crate::explain::{Explainer, Explanation, Numbers, Quantity};
use crate::math::Matrix;
use crate::model::{Categorical, Emissions, Model, Names, Sequence, Table};

const COLOURS: [&str; 3] = ["red", "white", "blue"];
/// Each maximum exceeds the next term by at least this fraction, so that rounding cannot change a
/// path.
const MARGIN: f64 = 0.02;

/// Why no problem can be invented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProblemError {
    /// The number of states is out of range.
    #[error("an invented problem has from {} to {} states", Problem::STATES.start(), Problem::STATES.end())]
    States,
    /// The number of steps is out of range.
    #[error("an invented problem has from {} to {} steps", Problem::STEPS.start(), Problem::STEPS.end())]
    Steps,
}

/// A model and its observations, small enough to work by hand.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Urns that hold coloured balls.
    pub model: Model,
    /// The colours that were drawn.
    pub sequence: Sequence,
}

impl Problem {
    /// The numbers of states that a problem may have.
    pub const STATES: RangeInclusive<usize> = 2..=8;
    /// The numbers of steps that a problem may have.
    pub const STEPS: RangeInclusive<usize> = 2..=12;

    /// The problem with this `seed`. By default, it has 4 steps for two states and 3 for more.
    pub fn invent(states: usize, seed: u64, steps: Option<usize>) -> Result<Self, ProblemError> {
        let len = steps.unwrap_or(if states == 2 { 4 } else { 3 });
        if !Self::STATES.contains(&states) {
            return Err(ProblemError::States);
        } else if !Self::STEPS.contains(&len) {
            return Err(ProblemError::Steps);
        }
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        loop {
            let mut problem = Self::draw(states, len, &mut random);
            if problem.reveals_slips() && problem.has_no_ties() {
                problem.model.name = Some(format!("{states} urns, seed {seed}"));
                return Ok(problem);
            }
        }
    }

    fn draw(states: usize, steps: usize, random: &mut Pcg64Mcg) -> Self {
        let colours = if steps > 3 || states > 4 { 3 } else { 2 };
        let mut table = |height: usize, width: usize| {
            Matrix::from_flat(width, (0..height).flat_map(|_| round_row(width, random)).collect())
        };
        let (start, transitions, emissions) =
            (table(1, states), table(states, states), table(states, colours));
        let emissions = Categorical::new(Names::new(COLOURS[..colours].iter().copied()), emissions);
        let mut model = Model::new(
            Names::numbered("urn", states),
            start.into_flat(),
            transitions,
            Emissions::Categorical(emissions),
        );
        model.description = Some(
            "At each step a ball is drawn from one of the urns and put back. The next urn \
             depends only on this one. You see the colours, but not the urns."
                .into(),
        );
        let sequence = Sequence::of_symbols((0..steps).map(|_| random.random_range(0..colours)));
        Self { sequence: sequence.with_kinds(model.column_kinds()), model }
    }

    /// Whether transposing A, or taking b from the wrong step or state, changes the answers.
    fn reveals_slips(&self) -> bool {
        let Self { model, sequence } = self;
        let (states, seen) = (model.states.len(), |step| sequence.values.get(step));
        let a = |from, to| model.get(Table::Transitions.at(from, to));
        let b = |state| model.emissions.symbol_probabilities(state, 0);
        let symbols =
            (0..sequence.len()).filter(|&step| (0..step).all(|before| seen(before) != seen(step)));
        symbols.count() == b(0).len().min(sequence.len())
            && seen(0) != seen(1)
            && (0..states).all(|state| (0..states).any(|other| a(state, other) != a(other, state)))
            && (0..states).all(|state| b(state)[0] != b(state)[1])
            && (0..states).all(|state| (0..state).all(|other| b(other) != b(state)))
    }

    fn has_no_ties(&self) -> bool {
        let (engine, sequence) = (Engine::new(self.model.clone()), &self.sequence);
        let trellis = Checkpoints::new(&engine, sequence)
            .and_then(|it| it.trellis(&engine, sequence, 0..sequence.len()));
        let Ok(trellis) = &trellis else { return false };
        let explainer = Explainer { trellis, sequence, numbers: Numbers::Plain };
        let is_clear = |explanation: Explanation| {
            explanation
                .terms
                .iter()
                .filter(|term| term.value.share_of(explanation.total()) > 1.0 - MARGIN)
                .count()
                == 1
        };
        let mut cells = (1..sequence.len())
            .flat_map(|step| explainer.states().map(move |state| Quantity::Delta.at(step, state)));
        cells.all(|cell| is_clear(explainer.arithmetic(cell)))
            && is_clear(explainer.total(Quantity::Delta))
    }
}

/// Positive probabilities that sum to 1: tenths, or twentieths if there are more than five.
fn round_row(width: usize, random: &mut Pcg64Mcg) -> Vec<f64> {
    let parts = if width > 5 { 20 } else { 10 };
    let mut cuts: Vec<usize> =
        index::sample(random, parts - 1, width - 1).iter().map(|cut| cut + 1).collect();
    cuts.extend([0, parts]);
    cuts.sort_unstable();
    cuts.windows(2).map(|pair| (pair[1] - pair[0]) as f64 / parts as f64).collect()
}
