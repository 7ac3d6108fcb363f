//! Checks that the columns are independent given the state, where the model assumes it.

use super::evidence::{FEWEST_PAIRS, add_to, normal_evidence, threshold};
use crate::math::Matrix;
use crate::model::{Dimension, Model};

/// Only pairs among the first this many columns are tested.
const MOST_COLUMNS: usize = 64;
/// A weaker correlation does not matter, however significant it is.
const WEAKEST: f64 = 0.1;

/// Two columns whose residuals are correlated.
pub struct Pair {
    pub columns: [usize; 2],
    pub correlation: f64,
    pub evidence: f64,
}

/// For each pair of columns, over the steps that have both: the count, Σx, Σy, Σx², Σy² and Σxy.
pub struct Dependence {
    columns: usize,
    sums: Vec<[f64; 6]>,
}

fn pairs(columns: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..columns).flat_map(|second| (0..second).map(move |first| [first, second]))
}

impl Dependence {
    /// No columns are tested if the model allows for their dependence, by a covariance matrix or by
    /// mixture components.
    pub fn new(model: &Model, columns: usize) -> Self {
        let are_tied = model.described().any(|(_, it)| {
            it.covariance_side().is_some() || matches!(it.shape[..], [Dimension::Components(2..)])
        });
        let columns = if are_tied { 0 } else { columns.min(MOST_COLUMNS) };
        Self { columns, sums: vec![[0.0; 6]; pairs(columns).count()] }
    }

    /// `residuals` has a row for each column, with NaN at gaps.
    pub fn add(&mut self, residuals: Matrix) {
        for ([first, second], sums) in pairs(self.columns).zip(&mut self.sums) {
            let mut local = [0.0; 6];
            for (&x, &y) in residuals.row(first).iter().zip(residuals.row(second)) {
                if !(x * y).is_nan() {
                    add_to(&mut local, &[1.0, x, y, x * x, y * y, x * y]);
                }
            }
            add_to(sums, &local);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.sums.iter_mut().zip(&other.sums).for_each(|(ours, theirs)| add_to(ours, theirs));
    }

    /// The pairs whose correlation is significant and matters, the strongest first.
    pub fn correlated(&self) -> Vec<Pair> {
        let pair = |(columns, sums): ([usize; 2], &[f64; 6])| {
            let [_, x, y, xx, yy, xy] = sums.map(|sum| sum / sums[0]);
            let correlation = (xy - x * y) / ((xx - x * x) * (yy - y * y)).sqrt();
            let evidence = normal_evidence(correlation, sums[0].powf(-0.5));
            let matters = sums[0] >= FEWEST_PAIRS && (WEAKEST..1.001).contains(&correlation.abs());
            (matters && evidence > threshold(self.sums.len())).then_some(Pair {
                columns,
                correlation,
                evidence,
            })
        };
        let mut found: Vec<_> = pairs(self.columns).zip(&self.sums).filter_map(pair).collect();
        found.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        found
    }
}
