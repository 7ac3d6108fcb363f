//! Normal numbers, with independent or correlated columns.
//!
//! The same type holds a mixture's components, so its methods take the index of a normal: a plain
//! Gaussian family has one for each state, and a mixture has K.

mod density;
mod gradient;
mod missing;
mod regression;
mod update;

use std::f64::consts::TAU;

pub(super) use density::Normals;
use missing::{Gaps, Precision, Request};
use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::factor::{Factor, Factors, Predictor};
use super::{Family, Kernel, MOST_SHOWN, Marginal, Ratio, Source};
use crate::math::lanes::Vector;
use crate::math::{Matrix, significant};
use crate::model::distribution::normal::Normal;
use crate::model::distribution::{Distribution, Instance};
use crate::model::{
    Constraint, Definition, Dimension, Effects, Entry, ModelError, Parameter, Parameterised, Part,
    Remark, Role, Rules, Section, Sharing, Statistics, Storage, Table, listed,
};

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// Gaussian means: K×D columns, component by component.
    pub const Means: Self = Self::new(Section::Emissions, MEANS.key);
    /// Gaussian variances: K×D columns.
    pub const Variances: Self = Self::new(Section::Emissions, VARIANCES.key);
    /// Gaussian covariances: K×D×D columns.
    pub const Covariances: Self = Self::new(Section::Emissions, COVARIANCES.key);
}

const MEANS: Definition =
    Definition::new("means", "μ", Constraint::Real, "The average value{of} in {state}.")
        .labelled("mean")
        .with_role(Role::Location);
const VARIANCES: Definition = Definition::new(
    "variances",
    "σ²",
    Constraint::Positive,
    "The mean squared distance{of} from its mean, in {state}.",
)
.labelled("variance")
.with_role(Role::Spread);
const COVARIANCES: Definition = Definition::new(
    "covariances",
    "Σ",
    Constraint::Covariance,
    "The mean product of the deviations{of}, in {state}.",
)
.labelled("covariance")
.with_role(Role::Spread);

/// How a normal's spread is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Covariance {
    /// D variances.
    Diagonal,
    /// A D×D matrix.
    Full,
}

/// Gaussian emissions.
#[derive(Clone, Debug, PartialEq)]
pub struct Gaussian {
    /// D, the columns of an observation.
    pub columns: usize,
    /// A row for each state, with D means for each of its normals.
    pub means: Matrix,
    /// A row for each state, with D variances or D×D covariances for each of its normals.
    pub spreads: Matrix,
    /// Whether `spreads` holds variances or covariance matrices.
    pub covariance: Covariance,
    /// Whether training keeps one spread for all normals.
    pub tied: bool,
}

impl Gaussian {
    /// Independent columns, from N×D means and N×D variances.
    pub fn diagonal(means: Matrix, variances: Matrix) -> Self {
        let (columns, covariance) = (means.width(), Covariance::Diagonal);
        Self { columns, means, spreads: variances, covariance, tied: false }
    }

    /// Correlated columns, from N×D means and N rows of D×D covariances.
    pub fn full(means: Matrix, covariances: Matrix) -> Self {
        Self { covariance: Covariance::Full, ..Self::diagonal(means, covariances) }
    }

    /// The table that holds the spreads.
    pub fn spread_table(&self) -> Table {
        match self.covariance {
            Covariance::Diagonal => Table::Variances,
            Covariance::Full => Table::Covariances,
        }
    }

    /// The normals in each state: 1, or a mixture's K.
    pub fn per_state(&self) -> usize {
        self.means.width() / self.columns
    }

    fn normal_count(&self) -> usize {
        self.means.flat().len() / self.columns
    }

    fn spread_len(&self) -> usize {
        self.spreads.width() / self.per_state()
    }

    fn mean(&self, normal: usize) -> &[f64] {
        &self.means.flat()[normal * self.columns..][..self.columns]
    }

    fn spread(&self, normal: usize) -> &[f64] {
        &self.spreads.flat()[normal * self.spread_len()..][..self.spread_len()]
    }

    fn matrix(&self, normal: usize) -> DMatrix<f64> {
        DMatrix::from_row_slice(self.columns, self.columns, self.spread(normal))
    }

    /// The address of a normal's `index`-th number in the means or the spreads.
    fn entry(&self, table: Table, normal: usize, index: usize) -> Entry {
        let len = if table == Table::Means { self.columns } else { self.spread_len() };
        table.at(normal / self.per_state(), normal % self.per_state() * len + index)
    }

    /// The distribution of one column of one normal. A state's normals are numbered consecutively.
    pub(super) fn instance(&self, normal: usize, column: usize) -> Instance {
        Instance::new(&Normal, [self.mean(normal)[column], self.sd(normal, column)])
    }

    fn sd(&self, normal: usize, column: usize) -> f64 {
        let stride = if self.covariance == Covariance::Full { self.columns + 1 } else { 1 };
        self.spread(normal)[column * stride].sqrt()
    }

    /// Uncorrelated columns as a factor each, in which every normal stands for a state.
    fn factors(&self, effects: &Effects) -> Factors {
        let factor = |column: usize| {
            let (mut factor, normals) = (Factor::new(column, &Normal), 0..self.normal_count());
            let fixed = |at: usize, values| Predictor::fixed(Normal.parameters()[at], values);
            if effects.act_on(Table::Means) {
                factor.add(self, effects, Table::Means, column);
            } else {
                let means = normals.clone().map(|it| self.mean(it)[column]).collect();
                factor.parameters.push(fixed(0, means));
            }
            factor.parameters.push(fixed(1, normals.map(|it| self.sd(it, column)).collect()));
            factor
        };
        Factors::new(self.columns, (0..self.columns).map(factor).collect())
    }

    pub(super) fn kernel(&self, effects: &Effects) -> Box<dyn Kernel> {
        match effects.act_on(Table::Means) {
            true => Box::new(self.regression_kernel(effects)),
            false => Box::new(Normals::new(self)),
        }
    }

    fn empty_moments(&self) -> Statistics {
        let values = vec![0.0; self.normal_count() * self.moments_len()];
        Statistics { values, centres: self.means.flat().to_vec(), ..Statistics::default() }
    }

    fn check_normal(&self, normal: usize) -> Result<(), ModelError> {
        let table = self.spread_table();
        let error = |index, problem| {
            Err(ModelError::new(Part::Entry(self.entry(table, normal, index)), problem))
        };
        let (columns, spread) = (self.columns, self.spread(normal));
        let stride = if self.covariance == Covariance::Full { columns + 1 } else { 1 };
        if let Some(at) = (0..columns).map(|at| at * stride).find(|&at| spread[at] < 1e-300) {
            return error(
                at,
                format!("a variance must be above 0 (at least 1e-300), not {:?}", spread[at]),
            );
        }
        if self.covariance == Covariance::Diagonal {
            return Ok(());
        }
        for at in 0..spread.len() {
            let (row, column) = (at / columns, at % columns);
            let (value, mirror) = (spread[at], spread[column * columns + row]);
            let size = spread[row * stride].sqrt() * spread[column * stride].sqrt();
            if (value - mirror).abs() > 1e-9 * size {
                let problem =
                    format!("covariances must be symmetric, but {value} is opposite {mirror}");
                return error(at, problem);
            }
        }
        match self.matrix(normal).cholesky() {
            Some(_) => Ok(()),
            None => Err(ModelError::new(
                Part::Row(table, normal / self.per_state()),
                "the covariances are not positive definite: make those off the diagonal smaller",
            )),
        }
    }
}

impl Parameterised for Gaussian {
    fn tables(&self) -> Vec<Table> {
        vec![Table::Means, self.spread_table()]
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        let (definition, depth) = match (table, self.covariance) {
            (Table::Means, _) => {
                return Some(
                    Parameter::new(MEANS, [Dimension::Columns(self.columns)]).with_effects(),
                );
            }
            (Table::Variances, Covariance::Diagonal) => (VARIANCES, 1),
            (Table::Covariances, Covariance::Full) => (COVARIANCES, 2),
            _ => return None,
        };
        let sharing =
            if self.tied { Sharing::Tied(self.columns.pow(depth)) } else { Sharing::Separate };
        let shape = vec![Dimension::Columns(self.columns); depth as usize];
        Some(Parameter { sharing, ..Parameter::new(definition, shape) })
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        match table {
            Table::Means => Some(&self.means),
            _ => (table == self.spread_table()).then_some(&self.spreads),
        }
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        match table {
            Table::Means => Some(&mut self.means),
            _ => (table == self.spread_table()).then_some(&mut self.spreads),
        }
    }
}

impl Family for Gaussian {
    fn columns(&self) -> Option<usize> {
        Some(self.columns)
    }

    fn scale(&self, entry: Entry) -> Option<f64> {
        // `at` counts the state's means, and each has a variance.
        let deviation = |at: usize| {
            let normal = entry.state * self.per_state() + at / self.columns;
            self.sd(normal, at % self.columns)
        };
        let (row, column) = (entry.column / self.columns, entry.column % self.columns);
        match entry.table {
            Table::Means => Some(deviation(entry.column)),
            Table::Covariances if row % self.columns != column => {
                Some(deviation(row) * deviation(row - row % self.columns + column))
            }
            _ => None,
        }
    }

    fn check(&self) -> Result<(), ModelError> {
        (0..self.normal_count()).try_for_each(|normal| self.check_normal(normal))
    }

    fn normals(&self) -> Option<&Gaussian> {
        Some(self)
    }

    fn takes_any_number(&self) -> bool {
        self.covariance == Covariance::Diagonal
    }

    fn working(&self, normal: usize, _: &[f64]) -> Option<String> {
        let vector = |values: &[f64]| {
            let list = listed(values.iter().map(|&value| significant(value, 5)), ", ", MOST_SHOWN);
            if values.len() == 1 { list } else { format!("[{list}]") }
        };
        let noun = if self.spread_len() > self.columns { "covariances" } else { "variance" };
        Some(format!(
            "Normal(mean {}, {noun} {})",
            vector(self.mean(normal)),
            vector(self.spread(normal))
        ))
    }

    fn is_density(&self) -> bool {
        true
    }

    fn source(&self, normal: usize) -> Option<Source> {
        // Each column is its mean, plus its row of the Cholesky factor times standard normal noise.
        let loadings: Vec<Vec<f64>> = match self.covariance {
            Covariance::Diagonal => self.spread(normal).iter().map(|it| vec![it.sqrt()]).collect(),
            Covariance::Full => {
                let factor = self.matrix(normal).cholesky()?.l();
                (0..self.columns).map(|i| (0..=i).map(|j| factor[(i, j)]).collect()).collect()
            }
        };
        let means = self.mean(normal).to_vec();
        Some(Box::new(move |random, out| {
            let first = out.len();
            out.extend(means.iter().map(|_| random.sample::<f64, _>(StandardNormal)));
            let row = &mut out[first..];
            for (column, (loading, mean)) in loadings.iter().zip(&means).enumerate().rev() {
                let noise = &row[column + 1 - loading.len()..];
                row[column] = mean + loading.iter().zip(noise).map(|(a, z)| a * z).sum::<f64>();
            }
        }))
    }

    fn marginal(&self, state: usize, column: usize) -> Option<Box<dyn Marginal>> {
        Some(Box::new(self.instance(state, column)))
    }

    fn complete(&self, normal: usize, row: &mut [f64]) {
        if self.covariance == Covariance::Full {
            complete(self.matrix(normal), self.mean(normal), row);
        } else {
            let pairs = row.iter_mut().zip(self.mean(normal));
            pairs.filter(|(value, _)| value.is_nan()).for_each(|(value, mean)| *value = *mean);
        }
    }

    fn empty_statistics(&self, effects: &Effects) -> Statistics {
        match effects.act_on(Table::Means) {
            true => self.empty_cross_moments(effects),
            false => self.empty_moments(),
        }
    }

    fn better_centres(&self, statistics: &Statistics) -> Option<Vec<f64>> {
        if self.is_regression(statistics) { None } else { self.centres_if_cancelling(statistics) }
    }

    fn recentre(&self, statistics: &mut Statistics, centres: &[f64]) {
        match self.is_regression(statistics) {
            true => *statistics = self.rebased(statistics, centres),
            false => self.move_centres(statistics, centres),
        }
    }

    fn ratio(&self, statistics: &Statistics, entry: Entry) -> Option<Ratio> {
        if self.is_regression(statistics) { None } else { self.moment_ratio(statistics, entry) }
    }

    fn gradient(&self, statistics: &Statistics, effects: &Effects, table: Table) -> Vec<f64> {
        match self.is_regression(statistics) {
            true => self.regression_gradient(statistics, effects, table),
            false => self.moment_gradient(statistics, table),
        }
    }

    fn reestimate(
        &mut self,
        statistics: &Statistics,
        effects: &mut Effects,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) {
        if self.is_regression(statistics) {
            return self.regress(statistics, effects, rules, remarks);
        }
        (0..self.normal_count())
            .for_each(|normal| self.update_mean(statistics, normal, rules, remarks));
        self.update_spreads(statistics, rules, remarks);
    }
}

/// Fills the NaNs in `point` with their expected values under a normal, given the other columns.
fn complete(covariances: DMatrix<f64>, mean: &[f64], point: &mut [f64]) {
    if point.iter().all(|value| value.is_nan()) {
        return point.copy_from_slice(mean);
    }
    let mut vectors: Vec<Vector> = point.iter().map(|&value| Vector::all(value)).collect();
    let level = fearless_simd::Level::new();
    let gaps = Gaps::find(level, &vectors, point.len());
    let unused = Request::Volumes(&mut Vec::new());
    Precision::new(covariances).complete(level, mean, &gaps, &mut vectors, unused);
    point.iter_mut().zip(vectors).for_each(|(value, vector)| *value = vector.0[0]);
}

/// The lower triangular W that makes W (x − μ) standard normal.
fn whitening(covariances: DMatrix<f64>) -> DMatrix<f64> {
    let mut whiten = DMatrix::identity(covariances.nrows(), covariances.nrows());
    let factor = nalgebra::Cholesky::new_unchecked(covariances);
    factor.l_dirty().solve_lower_triangular_unchecked_mut(&mut whiten);
    whiten
}

/// The log-density at the mean.
fn log_peak(whiten: &DMatrix<f64>) -> f64 {
    whiten.diagonal().iter().map(|scale| scale.ln() - 0.5 * TAU.ln()).sum()
}
