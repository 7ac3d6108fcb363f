//! The inputs and outputs of the M step that all families share: its rules, the expected sufficient
//! statistics, and remarks for the user.

use super::emission::FactorStatistics;
use super::{Entry, Frozen, Table};

/// An expected count below this is "no data": the parameters that it would estimate keep their
/// values.
pub const NO_DATA: f64 = 1e-300;

/// What an update may and may not do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// The numbers that stay as they are.
    pub frozen: Frozen,
    /// Added to the expected count of each probability that is neither zero nor frozen.
    pub pseudocount: f64,
    /// The smallest variance for each column of the data. A column without one has no minimum.
    pub min_variances: Vec<f64>,
}

/// Something that happened during an update, and that is reported to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Remark {
    /// A row, or a part of it, got no data and kept its values.
    NoData {
        /// The table.
        table: Table,
        /// The row.
        state: usize,
    },
    /// A state's variance, or that of one of its components, is held at the minimum.
    MinVariance {
        /// The state.
        state: usize,
    },
    /// The data would drive a parameter or an effect past its limit, and it stopped there.
    Limit {
        /// The table.
        table: Table,
        /// The row.
        state: usize,
    },
}

/// An emission family's expected sufficient statistics. Only that family knows their layout.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    /// The statistics, which add up across data as long as the centres are the same.
    pub values: Vec<f64>,
    /// The points that moments are taken about, so that large values do not cancel.
    pub centres: Vec<f64>,
    /// The statistics of each factor, if the likelihood is a product over columns.
    pub(crate) factors: Vec<FactorStatistics>,
}

impl Statistics {
    /// Becomes `keep` × these statistics + `add` × `other`, which have the same centres.
    pub fn blend(&mut self, keep: f64, other: Self, add: f64) {
        let pairs = self.values.iter_mut().zip(other.values);
        pairs.for_each(|(ours, theirs)| *ours = keep * *ours + add * theirs);
        let len = self.factors.len().max(other.factors.len());
        self.factors.resize_with(len, Default::default);
        let theirs = other.factors.into_iter().chain(std::iter::repeat_with(Default::default));
        self.factors
            .iter_mut()
            .zip(theirs)
            .for_each(|(ours, theirs)| ours.blend(keep, theirs, add));
    }
}

impl Rules {
    /// Re-estimates a distribution from the expected count of each of its entries. Zeros and frozen
    /// entries stay, and the others share what is left. Returns false, and changes nothing, if
    /// those others got no data.
    pub fn reestimate(
        &self,
        probabilities: &mut [f64],
        count: impl Fn(usize) -> f64,
        entry: impl Fn(usize) -> Entry,
    ) -> bool {
        let (mut total, mut frozen_mass, mut free_mass) = (0.0, 0.0, 0.0);
        for (column, &probability) in probabilities.iter().enumerate() {
            if self.frozen.contains(entry(column)) {
                frozen_mass += probability;
            } else if probability > 0.0 {
                total += count(column) + self.pseudocount;
                free_mass += probability;
            }
        }
        if total < NO_DATA {
            return free_mass == 0.0;
        }
        // 1 − `frozen_mass` would cancel when the frozen entries hold nearly everything.
        let available = if frozen_mass > 0.5 { free_mass } else { 1.0 - frozen_mass };
        for (column, probability) in probabilities.iter_mut().enumerate() {
            if *probability > 0.0 && !self.frozen.contains(entry(column)) {
                *probability = (count(column) + self.pseudocount) / total * available;
            }
        }
        true
    }
}

/// The derivative of Σ count × ln p by each ln p, with the `probabilities` kept summing to 1.
pub fn simplex_gradient(probabilities: &[f64], count: impl Fn(usize) -> f64) -> Vec<f64> {
    let total: f64 = (0..probabilities.len()).map(&count).sum();
    probabilities.iter().enumerate().map(|(at, chance)| count(at) - chance * total).collect()
}
