//! Explicit distributions for how long a state lasts, which make a model semi-Markov.

use super::constant::TRANSITIONS;
use crate::math::{Matrix, Wide};
use crate::model::{
    Constraint, Definition, Dimension, Model, ModelError, Parameter, Parameterised, Part, Role,
    Section, Storage, Table, check_count, choices, limits,
};

choices! {
    /// The kind of distribution that durations have.
    DurationKind {
        /// Any probabilities, for stays of 1, 2 and so on.
        Table = "table",
        /// 1 + a Poisson count.
        Poisson = "poisson",
        /// 1 + the failures before a given number of successes.
        NegativeBinomial = "negative-binomial",
    }
}

/// The distribution of each state's durations.
#[derive(Clone, Debug, PartialEq)]
pub enum Durations {
    /// Any probabilities.
    Table {
        /// P(a stay in state i lasts d + 1 steps), at row i and column d.
        probabilities: Matrix,
    },
    /// 1 + Poisson, cut at `max` and renormalised.
    Poisson {
        /// Each state's rate.
        rates: Vec<f64>,
        /// The longest stay.
        max: usize,
    },
    /// 1 + negative binomial, cut at `max` and renormalised.
    NegativeBinomial {
        /// The successes that end each state's stay. They need not be whole.
        successes: Vec<f64>,
        /// Each state's chance of a success.
        probabilities: Vec<f64>,
        /// The longest stay.
        max: usize,
    },
}

/// What happens next to a stay of a given state and age.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hazard<W = Wide> {
    /// P(it ends here | it has lasted this long).
    pub ends: W,
    /// P(it goes on | it has lasted this long).
    pub goes_on: W,
}

impl Durations {
    /// Which kind of distribution this is.
    pub fn kind(&self) -> DurationKind {
        match self {
            Self::Table { .. } => DurationKind::Table,
            Self::Poisson { .. } => DurationKind::Poisson,
            Self::NegativeBinomial { .. } => DurationKind::NegativeBinomial,
        }
    }

    /// The longest stay.
    pub fn max(&self) -> usize {
        match self {
            Self::Table { probabilities } => probabilities.width(),
            Self::Poisson { max, .. } | Self::NegativeBinomial { max, .. } => *max,
        }
    }

    /// P(a stay in `state` lasts d + 1 steps), for each d below [`Durations::max`].
    pub fn stays(&self, state: usize) -> Vec<Wide> {
        // Each term is the one before it times a ratio, so no factorial is needed.
        let from_ratios = |ratio: &dyn Fn(f64) -> f64| {
            let mut terms = vec![Wide::ONE];
            for extra in 1..self.max() {
                terms.push(terms[extra - 1] * Wide::from(ratio(extra as f64)));
            }
            let total: Wide = terms.iter().copied().sum();
            terms.into_iter().map(|term| term / total).collect()
        };
        match self {
            Self::Table { probabilities } => {
                probabilities.row(state).iter().copied().map(Wide::from).collect()
            }
            Self::Poisson { rates, .. } => from_ratios(&|extra| rates[state] / extra),
            Self::NegativeBinomial { successes, probabilities, .. } => from_ratios(&|extra| {
                (extra - 1.0 + successes[state]) / extra * (1.0 - probabilities[state])
            }),
        }
    }

    /// P(a stay in `state` lasts at least d + 1 steps), for each d up to and including the longest.
    pub fn survival(&self, state: usize) -> Vec<Wide> {
        let mut tails = self.stays(state);
        tails.push(Wide::ZERO);
        for age in (0..tails.len() - 1).rev() {
            tails[age] = tails[age] + tails[age + 1];
        }
        tails
    }

    /// The hazard of a stay in `state` at each age. Both its probabilities are zero at an age that
    /// is impossible.
    pub fn hazards(&self, state: usize) -> Vec<Hazard> {
        let survival = self.survival(state);
        let hazard = |(stay, tail): (Wide, &[Wide])| Hazard {
            ends: stay / tail[0],
            goes_on: tail[1] / tail[0],
        };
        self.stays(state).into_iter().zip(survival.windows(2)).map(hazard).collect()
    }

    pub(super) fn check_combination(&self, model: &Model) -> Result<(), ModelError> {
        check_count(self.max(), "step", limits::STAY)
            .map_err(|error| ModelError::general(format!("in the longest stay, {error}")))?;
        if model.end.is_some() {
            let problem = "`end` does not combine with durations: leave one of them out";
            return Err(ModelError::new(Part::Table(Table::End), problem));
        }
        if model.states.len() < 2 {
            return Err(ModelError::general(
                "durations need two states or more, because a stay ends with a change of state",
            ));
        }
        if !model.effects.is_empty() {
            let problem =
                "effects of covariates do not combine with durations: leave one of them out";
            return Err(ModelError::general(problem));
        }
        Ok(())
    }

    /// The expected length of a stay in `state`.
    pub fn mean(&self, state: usize) -> f64 {
        self.survival(state).into_iter().sum::<Wide>().to_f64()
    }
}

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// A table of stays, with a column for each length, or one column of success probabilities.
    pub const StayProbabilities: Self = Self::new(Section::Durations, LENGTHS.key);
    /// The rates of Poisson stays: one column.
    pub const StayRates: Self = Self::new(Section::Durations, RATES.key);
    /// The successes of negative-binomial stays: one column.
    pub const StaySuccesses: Self = Self::new(Section::Durations, SUCCESSES.key);
}

/// The transition matrix of a semi-Markov model.
pub(super) fn switches_parameter() -> Parameter {
    let meaning = "The chance that a stay in {state} is followed by one in {column}.";
    Parameter {
        zero_diagonal: Some("the durations determine how long a state lasts"),
        ..Parameter::new(Definition { meaning, ..TRANSITIONS }, [Dimension::States])
    }
}

const LENGTHS: Definition = Definition::new(
    "probabilities",
    "",
    Constraint::Simplex,
    "The chance that a stay in {state} has length {column}.",
)
.labelled("stay");
const RATES: Definition = Definition::new(
    "rates",
    "λ",
    Constraint::Positive,
    "A stay in {state} lasts 1 step plus a Poisson count of this rate, cut at `max`.",
)
.labelled("stay rate")
.with_role(Role::Location)
.within(0.0, 1e15);
const SUCCESSES: Definition = Definition::new(
    "successes",
    "r",
    Constraint::Positive,
    "A stay in {state} ends after this many successes, and its length is cut at `max`.",
)
.within(1e-300, 1e15);
const SUCCESS_CHANCES: Definition = Definition::new(
    "probabilities",
    "p",
    Constraint::UnitInterval,
    "The chance of a success at each trial: the larger, the shorter {state} lasts.",
)
.labelled("success chance")
.within(1e-300, 1.0);

impl Parameterised for Durations {
    fn tables(&self) -> Vec<Table> {
        match self {
            Self::Table { .. } => vec![Table::StayProbabilities],
            Self::Poisson { .. } => vec![Table::StayRates],
            Self::NegativeBinomial { .. } => vec![Table::StayProbabilities, Table::StaySuccesses],
        }
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        self.storage(table).map(|_| match (self, table) {
            (Self::Table { .. }, _) => Parameter::new(LENGTHS, [Dimension::Durations(self.max())]),
            (_, Table::StayRates) => Parameter::new(RATES, []),
            (_, Table::StaySuccesses) => Parameter::new(SUCCESSES, []),
            _ => Parameter::new(SUCCESS_CHANCES, []),
        })
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        match (self, table) {
            (Self::Table { probabilities }, Table::StayProbabilities) => Some(probabilities),
            (Self::Poisson { rates: numbers, .. }, Table::StayRates)
            | (Self::NegativeBinomial { successes: numbers, .. }, Table::StaySuccesses)
            | (Self::NegativeBinomial { probabilities: numbers, .. }, Table::StayProbabilities) => {
                Some(numbers)
            }
            _ => None,
        }
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        match (self, table) {
            (Self::Table { probabilities }, Table::StayProbabilities) => Some(probabilities),
            (Self::Poisson { rates: numbers, .. }, Table::StayRates)
            | (Self::NegativeBinomial { successes: numbers, .. }, Table::StaySuccesses)
            | (Self::NegativeBinomial { probabilities: numbers, .. }, Table::StayProbabilities) => {
                Some(numbers)
            }
            _ => None,
        }
    }
}
