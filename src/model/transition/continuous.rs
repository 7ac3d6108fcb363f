//! Continuous time. The move into a step is exp(Q·Δt), where Δt is the time since the last step.

use crate::math::Matrix;
use crate::model::{
    Constraint, Definition, Dimension, Model, ModelError, Parameter, Part, Section, Table, limits,
    quoted,
};

#[expect(non_upper_case_globals, reason = "it is used like the variant of an enum")]
impl Table {
    /// Q without its diagonal: a column for each next state.
    pub const TransitionRates: Self = Self::new(Section::Chain, RATES.key);
}

const RATES: Definition = Definition::new(
    "rates",
    "Q",
    Constraint::Positive,
    "The rate of moving from {state} to {column}, for each unit of time.",
)
.labelled("q")
.within(0.0, limits::MAGNITUDE);

pub(super) fn parameter() -> Parameter {
    Parameter {
        zero_diagonal: Some("the rate of leaving a state is the sum of the rest of its row"),
        ..Parameter::new(RATES, [Dimension::States]).with_effects()
    }
}

/// The generator of a Markov chain in continuous time.
#[derive(Clone, Debug, PartialEq)]
pub struct Rates {
    /// The rate of moving from i to j, at row i and column j. The diagonal is 0.
    pub matrix: Matrix,
    /// The absorbing states whose time of entry is known exactly.
    pub exact: Vec<usize>,
}

impl Rates {
    pub(super) fn check_combination(&self, model: &Model) -> Result<(), ModelError> {
        if model.end.is_some() {
            let problem = "`end` does not combine with `rates`: use an absorbing state";
            return Err(ModelError::new(Part::Table(Table::End), problem));
        }
        if !model.normalized {
            return Err(ModelError::general("`normalized = false` does not combine with `rates`"));
        }
        for &state in &self.exact {
            let missing = || ModelError::general("`exact` names a state that the model lacks");
            let (name, row) =
                model.states.get(state).zip(self.matrix.rows().nth(state)).ok_or_else(missing)?;
            if row.iter().any(|&rate| rate != 0.0) {
                let name = quoted(name);
                let problem =
                    format!("{name} is in `exact`, so it must be absorbing: its rates must be 0");
                return Err(ModelError::new(Part::Row(Table::TransitionRates, state), problem));
            }
        }
        Ok(())
    }
}
