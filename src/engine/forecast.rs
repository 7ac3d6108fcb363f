//! What has not been seen: the steps past the end of the data, and the gaps within it.

use super::{Filter, Slot, Trellis};
use crate::math::{Matrix, Wide, normalize};
use crate::model::{Durations, Emissions, Model, Sequence, Values};

/// Why a model has no answer to a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undefined {
    /// It is not normalised.
    #[error("a model with `normalized = false` holds weights, not probabilities")]
    Weights,
    /// It does not describe its observations.
    #[error("a model of kind `scores` leaves the observations to an outside model")]
    Scores,
}

/// P(state | the data) at each step past the data, without end. It assumes that nothing stops.
#[derive(Clone, Debug)]
pub struct Forecast {
    moves: Matrix,
    /// P(a stay ends here | it has lasted this long), by state and age.
    hazards: Matrix,
    /// The probability of each state and age, at the latest step.
    shares: Matrix,
}

/// P(a stay in `state` ends | it has reached each age).
pub(super) fn hazards(law: &Durations, state: usize) -> Vec<f64> {
    law.stays(state)
        .iter()
        .zip(law.survival(state))
        .map(|(stay, tail)| stay.share_of(tail))
        .collect()
}

impl Forecast {
    /// The forecast from all that `filter` has seen, which must be at least one step.
    pub fn after(filter: &Filter) -> Result<Self, Undefined> {
        Self::new(filter.engine().model(), |slot| filter.share(slot))
    }

    /// The forecast from the data up to and including `step`.
    pub fn from_step(trellis: &Trellis, step: usize) -> Result<Self, Undefined> {
        Self::new(trellis.engine().model(), |slot| trellis.slot_alpha(step, slot))
    }

    fn new(model: &Model, weight: impl Fn(Slot) -> Wide) -> Result<Self, Undefined> {
        if !model.normalized {
            return Err(Undefined::Weights);
        }
        let states = model.states.len();
        // A plain model is one whose stays all last one step, and may follow themselves.
        let hazards = model.transitions.durations().map_or(Matrix::filled(states, 1, 1.0), |law| {
            Matrix::from_flat(
                law.max(),
                (0..states).flat_map(|state| hazards(law, state)).collect(),
            )
        });
        let ages = hazards.width();
        let slots = (0..states).flat_map(|state| (0..ages).map(move |age| Slot { state, age }));
        let total: Wide = slots.clone().map(&weight).sum();
        let shares = Matrix::from_flat(ages, slots.map(|it| weight(it).share_of(total)).collect());
        Ok(Self { moves: model.ongoing_transitions(), hazards, shares })
    }
}

impl Iterator for Forecast {
    type Item = Vec<f64>;

    fn next(&mut self) -> Option<Vec<f64>> {
        let mut arriving = vec![0.0; self.moves.height()];
        let stays = self.shares.rows_mut().zip(self.hazards.rows());
        for ((stay, hazards), moves) in stays.zip(self.moves.rows()) {
            let (mut leaving, mut younger) = (0.0, 0.0);
            for (share, hazard) in stay.iter_mut().zip(hazards) {
                leaving += *share * hazard;
                (*share, younger) = (younger, *share * (1.0 - hazard));
            }
            arriving.iter_mut().zip(moves).for_each(|(sum, chance)| *sum += leaving * chance);
        }
        for (stay, share) in self.shares.rows_mut().zip(&mut arriving) {
            stay[0] = *share;
            *share = stay.iter().sum();
        }
        // Rows sum to 1 only within rounding, which would add up over many steps.
        let total = normalize(&mut arriving);
        if (total - 1.0).abs() > 1e-14 {
            normalize(self.shares.flat_mut());
        }
        Some(arriving)
    }
}

impl Model {
    /// What a step is expected to show if its state has the probabilities `states`: the probability
    /// of each symbol, or the mean of each column. A model of scores does not say.
    pub fn expected(&self, states: &[f64]) -> Option<Vec<f64>> {
        let Emissions::Categorical(family) = &self.emissions else {
            let part = |column, state| {
                Some(self.emissions.marginal(state, column)?.mean() * states[state])
            };
            let mean = |column| (0..states.len()).map(|state| part(column, state)).sum();
            return (0..self.emissions.columns()?).map(mean).collect();
        };
        let mut symbols = vec![0.0; family.symbols.len()];
        for (row, share) in family.probabilities.rows().zip(states) {
            symbols.iter_mut().zip(row).for_each(|(sum, chance)| *sum += share * chance);
        }
        Some(symbols)
    }

    /// `row`, with the expected value in place of each missing number.
    fn completed(&self, states: &[f64], row: &[f64]) -> Option<Vec<f64>> {
        let (mut sums, mut guess) = (vec![0.0; row.len()], row.to_vec());
        for (state, share) in states.iter().enumerate() {
            guess.copy_from_slice(row);
            self.emissions.complete(state, &mut guess);
            sums.iter_mut().zip(&guess).for_each(|(sum, value)| *sum += share * value);
        }
        sums.iter_mut().zip(row).filter(|(_, seen)| !seen.is_nan()).for_each(|(to, &x)| *to = x);
        sums.iter().all(|sum| !sum.is_nan()).then_some(sums)
    }
}

impl Trellis {
    /// What is missing at `step`, given everything else: the probability of each symbol, or the row
    /// of numbers with expected values in its gaps. It is `None` if nothing is missing, and for scores.
    pub fn completion(&self, sequence: &Sequence, step: usize) -> Option<Vec<f64>> {
        let model = self.engine().model();
        let gamma = |state| self.gamma(step, state).to_f64();
        let states = || (0..model.states.len()).map(gamma).collect::<Vec<_>>();
        match &sequence.values {
            _ if !sequence.values.lacks_any(step) => None,
            Values::Symbols(_) => {
                let mut symbols = model.expected(&states())?;
                normalize(&mut symbols);
                Some(symbols)
            }
            Values::Numbers(rows) => model.completed(&states(), rows.row(step)),
        }
    }
}
