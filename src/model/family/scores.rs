//! Log-likelihoods that an outside model, such as a neural network, has already worked out.

use super::{Family, Kernel, Ratio, Strip};
use crate::math::lanes::Vector;
use crate::model::{Entry, Flaw, Part, Remark, Rules, Sums, Table};

/// The data has one column for each state, and is its own emission table.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// The number of states, and so of columns.
    pub states: usize,
    /// P(state), if the columns are log-posteriors that must be divided by it.
    pub priors: Option<Vec<f64>>,
}

impl Scores {
    pub(super) fn kernel(&self) -> Offsets {
        let ln_prior = |state: usize| self.priors.as_ref().map_or(0.0, |priors| priors[state].ln());
        Offsets((0..self.states).map(ln_prior).collect())
    }
}

impl Family for Scores {
    fn columns(&self) -> Option<usize> {
        Some(self.states)
    }

    fn parameters(&self) -> usize {
        0
    }

    fn numbers(&self, table: Table) -> Option<&[f64]> {
        self.priors.as_deref().filter(|_| table == Table::Priors)
    }

    fn numbers_mut(&mut self, table: Table) -> Option<&mut [f64]> {
        self.priors.as_deref_mut().filter(|_| table == Table::Priors)
    }

    fn check(&self) -> Result<(), Flaw> {
        match self.priors.iter().flatten().position(|&prior| prior <= 0.0) {
            Some(state) => Err(Flaw::new(
                Part::Entry(Table::Priors.at(state, 0)),
                "a prior must be above 0, because scores are divided by it",
            )),
            None => Ok(()),
        }
    }

    fn objection(&self, value: f64) -> Option<&'static str> {
        // −∞ is the log of zero, which rules a state out.
        let too_large = value.abs() > crate::model::limits::MAGNITUDE && value != f64::NEG_INFINITY;
        too_large.then_some("is past the limit of 1e140")
    }

    fn is_density(&self) -> bool {
        true
    }

    fn empty_sums(&self) -> Sums {
        Sums::default()
    }

    fn ratio(&self, _: &Sums, _: Entry) -> Option<Ratio> {
        None
    }

    fn reestimate(&mut self, _: &Sums, _: &Rules, _: &mut Vec<Remark>) {}
}

/// ln prior for each state.
pub(super) struct Offsets(Vec<f64>);

impl Kernel for Offsets {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        let scores = strip.points(self.0.len());
        for ((line, scores), offset) in out.iter_mut().zip(scores).zip(self.0.iter().cycle()) {
            line.0 = scores.0.map(|score| if score.is_nan() { 0.0 } else { score - offset });
        }
    }

    fn absorb(&self, _: &Strip, _: &[Vector], _: &mut Sums) {}
}
