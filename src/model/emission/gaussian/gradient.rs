//! The gradient of the expected log-density of normals, from their moments.
//!
//! With n steps, a data mean m and a scatter S about the mean μ, it is n Σ⁻¹ (m − μ) in μ, and
//! ½ Σ⁻¹ (S − n Σ) Σ⁻¹ in Σ.

use nalgebra::{DMatrix, DVector};

use super::{Covariance, Gaussian, whitening};
use crate::model::{Ratio, Statistics, Table};

impl Gaussian {
    pub(super) fn moment_gradient(&self, statistics: &Statistics, table: Table) -> Vec<f64> {
        (0..self.normal_count())
            .flat_map(|normal| self.normal_gradient(statistics, table, normal))
            .collect()
    }

    fn normal_gradient(&self, statistics: &Statistics, table: Table, normal: usize) -> Vec<f64> {
        let (mean, spread, size) = (self.mean(normal), self.spread(normal), self.columns);
        let (moments, centres) =
            (self.moments(statistics, normal), &statistics.centres[normal * size..]);
        let residual =
            |at: usize| moments.firsts[at] - moments.weights[at] * (mean[at] - centres[at]);
        let excess = |index: usize| {
            let Ratio { part, whole } = self.scatter(statistics, normal, mean, index);
            (part - whole * spread[index]) / 2.0
        };
        if self.covariance == Covariance::Diagonal {
            // A variance's link is its log, which cancels one of the two divisions by it.
            let slope = |at| if table == Table::Means { residual(at) } else { excess(at) };
            return (0..size).map(|at| slope(at) / spread[at]).collect();
        }
        let whiten = whitening(self.matrix(normal));
        let precision = whiten.transpose() * whiten;
        if table == Table::Means {
            return (precision * DVector::from_fn(size, |at, _| residual(at))).data.into();
        }
        (&precision * DMatrix::from_fn(size, size, |i, j| excess(i * size + j)) * &precision)
            .data
            .into()
    }
}
