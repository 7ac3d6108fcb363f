//! The M step of normals, from centred moments, subject to the minimum variance.

use nalgebra::DMatrix;

use super::{Covariance, Gaussian, complete};
use crate::model::{Entry, NO_DATA, Ratio, Remark, Rules, Statistics, Table};

/// The least variance in any direction, relative to those of the columns. Below it, a covariance
/// matrix is too ill-conditioned to factor.
const LEAST_RELATIVE_VARIANCE: f64 = 1e-10;

/// One normal's statistics: weights and moments about its centre.
pub(super) struct Moments<T> {
    /// Σ γ over the steps where each column was seen.
    pub weights: T,
    /// Σ γ (x − centre) for each column.
    pub firsts: T,
    /// Σ γ (x − centre)(y − centre), laid out like the normal's spread.
    seconds: T,
}

impl Moments<&mut [f64]> {
    pub fn add_second(&mut self, column: usize, other: usize, amount: f64) {
        let columns = self.weights.len();
        if self.seconds.len() == columns {
            self.seconds[column] += amount;
        } else {
            self.seconds[column * columns + other] += amount;
            self.seconds[other * columns + column] = self.seconds[column * columns + other];
        }
    }
}

impl Moments<&[f64]> {
    /// How far the data's mean lies from the centre.
    fn offset(&self, column: usize) -> f64 {
        if self.weights[column] < NO_DATA {
            0.0
        } else {
            self.firsts[column] / self.weights[column]
        }
    }
}

impl Gaussian {
    pub(super) fn moments_len(&self) -> usize {
        2 * self.columns + self.spread_len()
    }

    pub(super) fn moments<'a>(
        &self,
        statistics: &'a Statistics,
        normal: usize,
    ) -> Moments<&'a [f64]> {
        let (weights, rest) =
            statistics.values[normal * self.moments_len()..].split_at(self.columns);
        let (firsts, rest) = rest.split_at(self.columns);
        Moments { weights, firsts, seconds: &rest[..self.spread_len()] }
    }

    pub(super) fn moments_mut<'a>(
        &self,
        values: &'a mut [f64],
        normal: usize,
    ) -> Moments<&'a mut [f64]> {
        let (weights, rest) = values[normal * self.moments_len()..].split_at_mut(self.columns);
        let (firsts, rest) = rest.split_at_mut(self.columns);
        Moments { weights, firsts, seconds: &mut rest[..self.spread_len()] }
    }

    /// The two columns that the `index`-th number of a spread relates.
    fn pair(&self, index: usize) -> (usize, usize) {
        match self.covariance {
            Covariance::Diagonal => (index, index),
            Covariance::Full => (index / self.columns, index % self.columns),
        }
    }

    /// The weighted mean of a normal's data.
    fn data_mean(&self, statistics: &Statistics, normal: usize) -> Vec<f64> {
        let moments = self.moments(statistics, normal);
        let centres = &statistics.centres[normal * self.columns..][..self.columns];
        centres.iter().enumerate().map(|(column, centre)| centre + moments.offset(column)).collect()
    }

    /// Σ γ (x − about)(y − about), over Σ γ, for the `index`-th number of a normal's spread.
    pub(super) fn scatter(
        &self,
        statistics: &Statistics,
        normal: usize,
        about: &[f64],
        index: usize,
    ) -> Ratio {
        let moments = self.moments(statistics, normal);
        let (x, y) = self.pair(index);
        // Both halves are computed from the lower triangle, so that the result is symmetric to the
        // bit.
        let (x, y) = (x.max(y), x.min(y));
        let shift =
            |column: usize| about[column] - statistics.centres[normal * self.columns + column];
        let whole = moments.weights[x];
        let cross = moments.firsts[x] * shift(y) + moments.firsts[y] * shift(x);
        Ratio { part: moments.seconds[index] - cross + whole * shift(x) * shift(y), whole }
    }

    /// The means of the data, if some variance about the present centres would lose four digits or
    /// more to cancellation.
    pub(super) fn centres_if_cancelling(&self, statistics: &Statistics) -> Option<Vec<f64>> {
        let cancels = |normal: usize| {
            let moments = self.moments(statistics, normal);
            (0..self.spread_len()).any(|index| {
                let (column, other) = self.pair(index);
                let offset = moments.offset(column);
                let cancelled = moments.firsts[column] * offset;
                let centre = statistics.centres[normal * self.columns + column];
                column == other
                    && centre + offset != centre
                    && cancelled > 0.9999 * moments.seconds[index]
            })
        };
        let centres = || {
            (0..self.normal_count()).flat_map(|normal| self.data_mean(statistics, normal)).collect()
        };
        (0..self.normal_count()).any(cancels).then(centres)
    }

    /// Converts `statistics` to moments about other `centres`.
    pub(super) fn move_centres(&self, statistics: &mut Statistics, centres: &[f64]) {
        let old = statistics.clone();
        for (normal, about) in centres.chunks_exact(self.columns).enumerate() {
            let moments = self.moments_mut(&mut statistics.values, normal);
            for (index, second) in moments.seconds.iter_mut().enumerate() {
                *second = self.scatter(&old, normal, about, index).part;
            }
            for (column, first) in moments.firsts.iter_mut().enumerate() {
                let shift = about[column] - old.centres[normal * self.columns + column];
                *first -= moments.weights[column] * shift;
            }
        }
        statistics.centres = centres.to_vec();
    }

    pub(super) fn moment_ratio(&self, statistics: &Statistics, entry: Entry) -> Option<Ratio> {
        let first = entry.state * self.per_state();
        if entry.table == Table::Means {
            let (normal, column) =
                (first + entry.column / self.columns, entry.column % self.columns);
            let whole = self.moments(statistics, normal).weights[column];
            return Some(Ratio { part: whole * self.data_mean(statistics, normal)[column], whole });
        }
        let (normal, index) =
            (first + entry.column / self.spread_len(), entry.column % self.spread_len());
        let sharing = if self.tied { 0..self.normal_count() } else { normal..normal + 1 };
        let scatter =
            |normal| self.scatter(statistics, normal, &self.data_mean(statistics, normal), index);
        (entry.table == self.spread_table()).then(|| pooled(sharing.map(scatter)))
    }

    pub(super) fn update_spreads(
        &mut self,
        statistics: &Statistics,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) {
        let group = if self.tied { self.normal_count() } else { 1 };
        for first in (0..self.normal_count()).step_by(group) {
            if self.update_spread(statistics, first..first + group, rules) {
                let states = (first..first + group).map(|normal| normal / self.per_state());
                remarks.extend(states.map(|state| Remark::MinVariance { state }));
            }
        }
    }

    pub(super) fn update_mean(
        &mut self,
        statistics: &Statistics,
        normal: usize,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) {
        let weights = self.moments(statistics, normal).weights;
        let frozen = |column| rules.frozen.contains(self.entry(Table::Means, normal, column));
        if (0..self.columns).any(|column| weights[column] < NO_DATA && !frozen(column)) {
            remarks.push(Remark::NoData { table: Table::Means, state: normal / self.per_state() });
        }
        let held = |column| frozen(column) || weights[column] < NO_DATA;
        let best = self.data_mean(statistics, normal);
        let mut mean = self.mean(normal).to_vec();
        if self.covariance == Covariance::Full && (0..self.columns).any(held) {
            // With correlated columns, the best free means are regressions on the frozen ones.
            (0..self.columns).filter(|&column| !held(column)).for_each(|at| mean[at] = f64::NAN);
            complete(self.matrix(normal), &best, &mut mean);
        } else {
            (0..self.columns).filter(|&column| !held(column)).for_each(|at| mean[at] = best[at]);
        }
        self.means.flat_mut()[normal * self.columns..][..mean.len()].copy_from_slice(&mean);
    }

    /// Gives `normals` one new spread. Returns whether it is at the minimum variance.
    fn update_spread(
        &mut self,
        statistics: &Statistics,
        normals: std::ops::Range<usize>,
        rules: &Rules,
    ) -> bool {
        let (table, len) = (self.spread_table(), self.spread_len());
        let estimate = |index| {
            let frozen = |normal| rules.frozen.contains(self.entry(table, normal, index));
            let scatter = |normal| self.scatter(statistics, normal, self.mean(normal), index);
            let Ratio { part, whole } = pooled(normals.clone().map(scatter));
            (whole >= NO_DATA && !normals.clone().any(frozen)).then_some(part / whole)
        };
        let mut spread: Vec<Option<f64>> = (0..len).map(estimate).collect();
        let minimum =
            |column: usize| rules.min_variances.get(column).map_or(0.0, |&f| f).max(1e-300);
        let mut is_at_minimum = false;
        if self.covariance == Covariance::Diagonal {
            for (column, variance) in spread.iter_mut().enumerate() {
                // A variance that starts below the minimum is not raised, which would lower ln P.
                let minimum = minimum(column).min(self.spread(normals.start)[column]);
                is_at_minimum |= variance.is_some_and(|variance| variance <= minimum);
                *variance = variance.map(|variance| variance.max(minimum));
            }
        } else {
            // One frozen covariance freezes its whole matrix, which must stay positive definite.
            let Some(numbers) = spread.iter().copied().collect::<Option<Vec<f64>>>() else {
                return false;
            };
            let matrix = DMatrix::from_vec(self.columns, self.columns, numbers);
            if let Some(raised) = raised_to_minimum(&matrix, &self.matrix(normals.start), minimum) {
                spread = raised.iter().copied().map(Some).collect();
                is_at_minimum = true;
            }
        }
        let numbers = &mut self.spreads.flat_mut()[normals.start * len..normals.end * len];
        for (number, new) in numbers.iter_mut().zip(spread.iter().cycle()) {
            *number = new.unwrap_or(*number);
        }
        is_at_minimum
    }
}

fn pooled(ratios: impl Iterator<Item = Ratio>) -> Ratio {
    ratios.fold(Ratio { part: 0.0, whole: 0.0 }, |sum, ratio| Ratio {
        part: sum.part + ratio.part,
        whole: sum.whole + ratio.whole,
    })
}

/// The maximum-likelihood covariances with at least the minimum variance in every direction, if
/// `matrix` has less.
fn raised_to_minimum(
    matrix: &DMatrix<f64>,
    old: &DMatrix<f64>,
    minimum: impl Fn(usize) -> f64,
) -> Option<DMatrix<f64>> {
    let size = matrix.nrows();
    let units: Vec<f64> = (0..size)
        .map(|at| minimum(at).max(LEAST_RELATIVE_VARIANCE * matrix[(at, at)]).sqrt())
        .collect();
    let in_units =
        |m: &DMatrix<f64>| m.map_with_location(|i, j, value| value / units[i] / units[j]);
    if (in_units(matrix) - DMatrix::identity(size, size)).cholesky().is_some() {
        return None;
    }
    // As for variances, a matrix that starts below the minimum is not raised to it.
    let eigen = |m: DMatrix<f64>| m.try_symmetric_eigen(f64::EPSILON, 1000 * size);
    let old_least = eigen(in_units(old)).map_or(1.0, |old| old.eigenvalues.min());
    let Some(mut new) = eigen(in_units(matrix)) else { return Some(old.clone()) };
    let least = old_least.max(new.eigenvalues.max() * 1e-13).clamp(1e-100, 1.0);
    // If the old matrix is singular in these units, its least eigenvalue is rounding noise.
    let least = if old_least > 0.0 { least } else { 1.0 };
    new.eigenvalues.apply(|value| *value = value.max(least));
    let raised = new.recompose();
    Some(DMatrix::from_fn(size, size, |i, j| raised[(i.max(j), i.min(j))] * (units[i] * units[j])))
}
