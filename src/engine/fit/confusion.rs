//! The confusion matrix of decoded states against known ones.

use crate::model::Codes;

/// How often each label was decoded as each state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    states: usize,
    counts: Vec<usize>,
}

impl Confusion {
    /// An empty table for a model of this many states.
    pub fn new(states: usize) -> Self {
        Self { states, counts: vec![0; states * states] }
    }

    /// Counts the steps of one sequence whose label is known.
    pub fn add(&mut self, labels: &Codes, path: &Codes) {
        for (label, decoded) in labels.iter().zip(path.iter()).filter_map(|(a, b)| a.zip(b)) {
            self.counts[label * self.states + decoded] += 1;
        }
    }

    /// The steps with `label` that were decoded as `decoded`.
    pub fn count(&self, label: usize, decoded: usize) -> usize {
        self.counts[label * self.states + decoded]
    }

    /// The number of labelled steps.
    pub fn total(&self) -> usize {
        self.counts.iter().sum()
    }

    /// The number of steps that were decoded as their label.
    pub fn correct(&self) -> usize {
        (0..self.states).map(|state| self.count(state, state)).sum()
    }

    /// The share of the labelled steps that are correct, if there are any.
    pub fn accuracy(&self) -> Option<f64> {
        (self.total() > 0).then(|| self.correct() as f64 / self.total() as f64)
    }
}
