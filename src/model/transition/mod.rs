//! How the hidden state moves from one step to the next. Each kind of transition is one file.

mod constant;
mod continuous;
mod covariates;
mod durations;
mod regression;
mod statistics;
mod update;
mod varying;

pub use continuous::Rates;
pub use durations::{DurationKind, Durations, Hazard};
pub use statistics::VaryingStatistics;
pub use varying::MoveError;
pub(crate) use varying::VaryingTransitions;

use super::{Model, ModelError, Parameter, Parameterised, Storage, Table};
use crate::math::Matrix;

/// How the state moves into each step. Covariates act on it through [`Model::effects`].
#[derive(Clone, Debug, PartialEq)]
pub enum Transitions {
    /// P(the next state is j | this one is i), at row i and column j.
    Constant(Matrix),
    /// Each stay has a length of its own, and then another state follows.
    SemiMarkov {
        /// P(the next stay is in j | a stay in i ends), at row i and column j. The diagonal is 0.
        switches: Matrix,
        /// How long each state lasts.
        durations: Durations,
    },
    /// A chain in continuous time, observed at irregular times.
    Continuous(Rates),
}

impl Transitions {
    /// The N×N table as a model file states it: probabilities, or in continuous time the rates.
    ///
    /// For the probabilities at some step of some data, use `Engine::transition_into`.
    pub fn matrix(&self) -> &Matrix {
        match self {
            Self::Constant(matrix)
            | Self::SemiMarkov { switches: matrix, .. }
            | Self::Continuous(Rates { matrix, .. }) => matrix,
        }
    }

    /// [`Transitions::matrix`], to change. Nothing is checked or rebalanced.
    pub fn matrix_mut(&mut self) -> &mut Matrix {
        match self {
            Self::Constant(matrix)
            | Self::SemiMarkov { switches: matrix, .. }
            | Self::Continuous(Rates { matrix, .. }) => matrix,
        }
    }

    /// The address of [`Transitions::matrix`].
    pub fn table(&self) -> Table {
        if self.rates().is_some() { Table::TransitionRates } else { Table::Transitions }
    }

    /// The durations of a semi-Markov model.
    pub fn durations(&self) -> Option<&Durations> {
        match self {
            Self::SemiMarkov { durations, .. } => Some(durations),
            _ => None,
        }
    }

    /// The durations of a semi-Markov model, to change.
    pub fn durations_mut(&mut self) -> Option<&mut Durations> {
        match self {
            Self::SemiMarkov { durations, .. } => Some(durations),
            _ => None,
        }
    }

    /// Makes the model semi-Markov, or with `None` plain, and leaves the matrix as it is.
    pub fn set_durations(&mut self, durations: Option<Durations>) {
        let matrix = std::mem::take(self.matrix_mut());
        *self = match durations {
            Some(durations) => Self::SemiMarkov { switches: matrix, durations },
            None => Self::Constant(matrix),
        };
    }

    /// The rates of a model in continuous time.
    pub fn rates(&self) -> Option<&Rates> {
        match self {
            Self::Continuous(rates) => Some(rates),
            _ => None,
        }
    }

    /// How many ages of a stay inference distinguishes: the longest duration, or 1 if there are
    /// none.
    pub fn ages(&self) -> usize {
        self.durations().map_or(1, Durations::max)
    }

    /// Refuses the other parts of `model` that this kind of transition does not combine with.
    pub(super) fn check_combination(&self, model: &Model) -> Result<(), ModelError> {
        match self {
            Self::Constant(_) => Ok(()),
            Self::SemiMarkov { durations, .. } => durations.check_combination(model),
            Self::Continuous(rates) => rates.check_combination(model),
        }
    }

    /// Renumbers the exact states, once the model has kept only the states at `sources`.
    pub(super) fn select(&mut self, sources: &[usize]) {
        if let Self::Continuous(Rates { exact, .. }) = self {
            let position = |old: &usize| sources.iter().position(|source| source == old);
            *exact = exact.iter().filter_map(position).collect();
        }
    }
}

impl From<Matrix> for Transitions {
    fn from(matrix: Matrix) -> Self {
        Self::Constant(matrix)
    }
}

impl Parameterised for Transitions {
    fn tables(&self) -> Vec<Table> {
        let durations = self.durations().into_iter().flat_map(Parameterised::tables);
        [self.table()].into_iter().chain(durations).collect()
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        match self {
            _ if table != self.table() => self.durations()?.parameter(table),
            Self::Constant(_) => Some(constant::parameter()),
            Self::SemiMarkov { .. } => Some(durations::switches_parameter()),
            Self::Continuous(_) => Some(continuous::parameter()),
        }
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        if table == self.table() { Some(self.matrix()) } else { self.durations()?.storage(table) }
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        if table == self.table() {
            return Some(self.matrix_mut());
        }
        self.durations_mut()?.storage_mut(table)
    }
}
