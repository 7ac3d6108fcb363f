//! Log-likelihoods that an outside model, such as a neural network, has already computed.

use super::{Family, Kernel, Marginal, Ratio, Source, Strip};
use crate::math::lanes::Vector;
use crate::math::significant;
use crate::model::{
    Constraint, Definition, Effects, Entry, ModelError, Parameter, Parameterised, Part, Remark,
    Role, Rules, Section, Statistics, Storage, Table,
};

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// The priors that divide a network's posteriors: one column.
    pub const Priors: Self = Self::new(Section::Emissions, PRIORS.key);
}

const PRIORS: Definition = Definition::new(
    "priors",
    "",
    Constraint::Simplex,
    "How common {state} was for the network: its score is divided by it.",
)
.labelled("prior")
.with_role(Role::Given);

/// The data has one column for each state, and is its own emission table.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// The number of states, and so of columns.
    pub states: usize,
    /// P(state), if the columns are log-posteriors that must be divided by it.
    pub priors: Option<Vec<f64>>,
}

impl Scores {
    pub(super) fn kernel(&self, _: &Effects) -> Box<dyn Kernel> {
        let ln_prior = |state: usize| self.priors.as_ref().map_or(0.0, |priors| priors[state].ln());
        Box::new(ScoreKernel((0..self.states).map(ln_prior).collect()))
    }
}

impl Parameterised for Scores {
    fn tables(&self) -> Vec<Table> {
        self.priors.iter().map(|_| Table::Priors).collect()
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        self.storage(table).map(|_| Parameter::new(PRIORS, []))
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        Some(self.priors.as_ref().filter(|_| table == Table::Priors)?)
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        Some(self.priors.as_mut().filter(|_| table == Table::Priors)?)
    }
}

impl Family for Scores {
    fn columns(&self) -> Option<usize> {
        Some(self.states)
    }

    fn check_sizes(&self, states: usize) -> Result<(), ModelError> {
        match self.states == states {
            true => Ok(()),
            false => Err(ModelError::general(
                "scores need one column for each state, so their states cannot be added or removed",
            )),
        }
    }

    fn check(&self) -> Result<(), ModelError> {
        match self.priors.iter().flatten().position(|&prior| prior <= 0.0) {
            Some(state) => Err(ModelError::new(
                Part::Entry(Table::Priors.at(state, 0)),
                "a prior must be above 0, because scores are divided by it",
            )),
            None => Ok(()),
        }
    }

    fn source(&self, _: usize) -> Option<Source> {
        None
    }

    fn marginal(&self, _: usize, _: usize) -> Option<Box<dyn Marginal>> {
        None
    }

    fn working(&self, state: usize, observation: &[f64]) -> Option<String> {
        let score = significant(Some(observation[state]).filter(|score| !score.is_nan())?, 5);
        Some(match &self.priors {
            Some(priors) => format!("exp(score {score}) / prior {}", significant(priors[state], 5)),
            None => format!("exp(score {score})"),
        })
    }

    fn is_density(&self) -> bool {
        true
    }

    fn empty_statistics(&self, _: &Effects) -> Statistics {
        Statistics::default()
    }

    fn ratio(&self, _: &Statistics, _: Entry) -> Option<Ratio> {
        None
    }

    fn gradient(&self, _: &Statistics, _: &Effects, _: Table) -> Vec<f64> {
        vec![0.0; self.states]
    }

    fn reestimate(&mut self, _: &Statistics, _: &mut Effects, _: &Rules, _: &mut Vec<Remark>) {}
}

/// The kernel of scores. It holds ln prior for each state, or 0 without priors.
struct ScoreKernel(Vec<f64>);

impl Kernel for ScoreKernel {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        let scores = strip.points(self.0.len());
        for ((vector, scores), offset) in
            out.iter_mut().zip(scores.iter()).zip(self.0.iter().cycle())
        {
            vector.0 = scores.0.map(|score| if score.is_nan() { 0.0 } else { score - offset });
        }
    }

    fn accumulate(&self, _: &Strip, _: &[Vector], _: &mut Statistics) {}
}
