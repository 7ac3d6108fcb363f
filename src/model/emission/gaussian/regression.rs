//! Gaussians whose means depend on covariates: regressions and vector autoregressions.
//!
//! The statistics are the cross moments Σ γ v vᵀ of v = (1, terms, residuals), for each state and
//! each block of correlated columns. The residuals are taken from the coefficients that the
//! statistics hold as their centres, so that a small variance is not lost to cancellation. The M
//! step is weighted least squares.

use std::collections::BTreeMap;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use nalgebra::{DMatrix, DVector};

use super::density::{Correlated, dot};
use super::missing::{Gaps, Precision, Request};
use super::{Covariance, Gaussian};
use crate::math::Matrix;
use crate::math::lanes::{Vector, where_present};
use crate::math::newton::{Evaluation, Newton, Variable};
use crate::model::emission::factor::Factors;
use crate::model::emission::{Kernel, Strip};
use crate::model::{Covariate, Effects, NO_DATA, Remark, Rules, Statistics, Table};

/// A coefficient's state, its column, and 0 for the mean or 1 + the position of its effect.
type Position = (usize, usize, usize);

/// How the statistics and their centres are laid out.
#[derive(Clone, Copy)]
struct Layout {
    states: usize,
    columns: usize,
    /// The columns in a block: all of them, or one if they are uncorrelated.
    block: usize,
    /// The coefficients of one column in one state: its mean and its effects.
    regressors: usize,
}

impl Layout {
    fn of(family: &Gaussian, coefficients: &[f64]) -> Self {
        let (states, columns) = (family.normal_count(), family.columns);
        let block = if family.covariance == Covariance::Full { columns } else { 1 };
        Self { states, columns, block, regressors: coefficients.len() / (states * columns) }
    }

    fn side(self) -> usize {
        self.regressors + self.block
    }

    /// Each state with the first column of each block.
    fn blocks(self) -> impl Iterator<Item = (usize, usize)> {
        let firsts = move |state| (0..self.columns).step_by(self.block).map(move |it| (state, it));
        (0..self.states).flat_map(firsts)
    }

    /// Where the cross moments of the block with this column are.
    fn range(self, state: usize, column: usize) -> Range<usize> {
        let start = (state * self.columns + column) / self.block * self.side().pow(2);
        start..start + self.side().pow(2)
    }

    /// The cross moment of two entries of v, in the block with this column.
    fn moment(
        self,
        statistics: &Statistics,
        state: usize,
        column: usize,
        (i, j): (usize, usize),
    ) -> f64 {
        statistics.values[self.range(state, column).start + i.max(j) * self.side() + i.min(j)]
    }

    /// The position in v of a column's residual.
    fn residual(self, column: usize) -> usize {
        self.regressors + column % self.block
    }

    fn index(self, (state, column, regressor): Position) -> usize {
        (regressor * self.states + state) * self.columns + column
    }
}

impl Gaussian {
    /// The means, and then the slopes of each effect.
    fn coefficients(&self, effects: &Effects) -> Vec<f64> {
        let slopes = effects.on(Table::Means).flat_map(|effect| &effect.slopes);
        self.means.flat().iter().chain(slopes).copied().collect()
    }

    /// Whether `statistics` belong to a regression.
    pub(super) fn is_regression(&self, statistics: &Statistics) -> bool {
        statistics.centres.len() > self.means.flat().len()
    }

    pub(super) fn empty_cross_moments(&self, effects: &Effects) -> Statistics {
        let centres = self.coefficients(effects);
        let layout = Layout::of(self, &centres);
        let values = vec![0.0; layout.range(layout.states, 0).start];
        Statistics { values, centres, ..Statistics::default() }
    }

    /// The cross moments with the residuals taken from other coefficients.
    pub(super) fn rebased(&self, statistics: &Statistics, coefficients: &[f64]) -> Statistics {
        let (layout, mut new) = (Layout::of(self, coefficients), statistics.clone());
        let side = layout.side();
        for (state, first) in layout.blocks() {
            let old = DMatrix::from_fn(side, side, |i, j| {
                layout.moment(statistics, state, first, (i, j))
            });
            let map = DMatrix::from_fn(side, side, |i, j| match i.checked_sub(layout.regressors) {
                Some(column) if j < layout.regressors => {
                    let index = layout.index((state, first + column, j));
                    statistics.centres[index] - coefficients[index]
                }
                _ => f64::from(i == j),
            });
            let mut moved = &map * &old * map.transpose();
            // Rounding must not leave a variance too small, which could lower ln P.
            let sizes = map.abs() * old.diagonal().map(f64::sqrt);
            (layout.regressors..side).for_each(|at| moved[(at, at)] += 1e-14 * sizes[at].powi(2));
            new.values[layout.range(state, first)].copy_from_slice(moved.as_slice());
        }
        new.centres = coefficients.to_vec();
        new
    }

    /// The statistics of a plain Gaussian whose data is the means plus the residuals.
    fn residual_moments(&self, statistics: &Statistics) -> Statistics {
        let (layout, mut plain) = (Layout::of(self, &statistics.centres), self.empty_moments());
        for state in 0..layout.states {
            let mut moments = self.moments_mut(&mut plain.values, state);
            for column in 0..layout.columns {
                let moment = |other| {
                    layout.moment(statistics, state, column, (layout.residual(column), other))
                };
                moments.weights[column] = layout.moment(statistics, state, column, (0, 0));
                moments.firsts[column] = moment(0);
                for other in column - column % layout.block..=column {
                    moments.add_second(column, other, moment(layout.residual(other)));
                }
            }
        }
        plain
    }

    /// The inverse of each block's covariance matrix, as a function of a state and two columns.
    fn precision(&self) -> impl Fn(usize, usize, usize) -> f64 {
        let inverse = |state| Precision::new(self.matrix(state));
        let full =
            (self.covariance == Covariance::Full).then(|| (0..self.normal_count()).map(inverse));
        let inverses: Vec<_> = full.into_iter().flatten().collect();
        move |state, a, b| match inverses.get(state) {
            Some(inverse) => inverse.get(a, b),
            None => f64::from(a == b) / self.spread(state)[a],
        }
    }

    pub(super) fn regression_gradient(
        &self,
        statistics: &Statistics,
        effects: &Effects,
        table: Table,
    ) -> Vec<f64> {
        let statistics = self.rebased(statistics, &self.coefficients(effects));
        let Some(regressor) = tables(effects).iter().position(|&(it, _)| it == table) else {
            return self.moment_gradient(&self.residual_moments(&statistics), table);
        };
        let (layout, precision) = (Layout::of(self, &statistics.centres), self.precision());
        let slope = |at: usize| {
            slope(
                layout,
                &statistics,
                &precision,
                (at / layout.columns, at % layout.columns, regressor),
            )
        };
        (0..self.means.flat().len()).map(slope).collect()
    }

    /// The M step: weighted least squares for the coefficients, and then the spreads.
    pub(super) fn regress(
        &mut self,
        statistics: &Statistics,
        effects: &mut Effects,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) {
        let mut coefficients = self.coefficients(effects);
        let layout = Layout::of(self, &coefficients);
        let (groups, is_coupled) = groups(layout, statistics, &tables(effects), rules, remarks);
        // Shared or frozen coefficients make the others depend on the covariances, so the two are
        // maximised in turn.
        for round in (0..if is_coupled { 100 } else { 1 }).rev() {
            let (current, mut gain, mut found) =
                (self.rebased(statistics, &coefficients), 0.0, Vec::new());
            let precision = self.precision();
            let uncoupled = |_, a, b| f64::from(a == b);
            for group in &groups {
                let precision: &dyn Fn(_, _, _) -> f64 =
                    if is_coupled { &precision } else { &uncoupled };
                gain += least_squares(layout, &current, &precision, group, &mut coefficients);
            }
            drop(precision);
            let len = self.means.flat().len();
            self.means.flat_mut().copy_from_slice(&coefficients[..len]);
            let moments = self.residual_moments(&self.rebased(statistics, &coefficients));
            self.update_spreads(&moments, rules, &mut found);
            if gain < 1e-12 || round == 0 {
                remarks.extend(found);
                break;
            }
        }
        let own = effects.list.iter_mut().filter(|effect| effect.base == Table::Means);
        let slopes = coefficients.chunks_exact(self.means.flat().len()).skip(1);
        own.zip(slopes).for_each(|(effect, slopes)| effect.slopes.copy_from_slice(slopes));
    }

    pub(super) fn regression_kernel(&self, effects: &Effects) -> RegressionKernel {
        let centred = |state| {
            let spreads = Matrix::from_rows(&[self.spread(state)]);
            Gaussian { means: Matrix::filled(1, self.columns, 0.0), spreads, ..*self }
        };
        let (is_full, states) = (self.covariance == Covariance::Full, 0..self.normal_count());
        let coefficients = self.coefficients(effects);
        RegressionKernel {
            layout: Layout::of(self, &coefficients),
            coefficients,
            terms: effects.on(Table::Means).map(|it| effects.terms[it.term].clone()).collect(),
            diagonal: (!is_full).then(|| self.factors(effects)),
            full: states.filter(|_| is_full).map(|state| Correlated::new(centred(state))).collect(),
        }
    }
}

/// The table of each regressor's coefficients, and whether it is one shared number.
fn tables(effects: &Effects) -> Vec<(Table, bool)> {
    let slopes = effects.on(Table::Means).map(|effect| (effect.table(), effect.shared));
    [(Table::Means, false)].into_iter().chain(slopes).collect()
}

/// The derivative of the objective in one coefficient, at the centres of `statistics`.
fn slope(
    layout: Layout,
    statistics: &Statistics,
    precision: &impl Fn(usize, usize, usize) -> f64,
    (state, column, regressor): Position,
) -> f64 {
    let first = column - column % layout.block;
    let moment =
        |other| layout.moment(statistics, state, column, (layout.residual(other), regressor));
    (first..first + layout.block).map(|other| precision(state, column, other) * moment(other)).sum()
}

/// The free coefficients that must be solved for together, each with the index of its unknown, and
/// whether they depend on the covariances.
fn groups(
    layout: Layout,
    statistics: &Statistics,
    tables: &[(Table, bool)],
    rules: &Rules,
    remarks: &mut Vec<Remark>,
) -> (Vec<Vec<(Position, usize)>>, bool) {
    let (mut free, mut any_frozen) = (Vec::new(), false);
    for (state, column) in
        (0..layout.states * layout.columns).map(|at| (at / layout.columns, at % layout.columns))
    {
        let has_data = layout.moment(statistics, state, column, (0, 0)) >= NO_DATA;
        for (regressor, &(table, is_shared)) in tables.iter().enumerate() {
            if rules.frozen.holds(table.at(state, column), is_shared) {
                any_frozen = true;
            } else if has_data || is_shared {
                free.push((state, column, regressor));
            } else {
                remarks.push(Remark::NoData { table: Table::Means, state });
            }
        }
    }
    let any_shared = tables.iter().any(|&(_, is_shared)| is_shared);
    let is_coupled = any_shared || (any_frozen && layout.block > 1);
    let mut groups = BTreeMap::<_, (Vec<_>, BTreeMap<Position, usize>)>::new();
    for position @ (state, column, regressor) in free {
        let key = if any_shared { (0, 0) } else { (state, if is_coupled { 0 } else { column }) };
        let (members, unknowns) = groups.entry(key).or_default();
        let next = unknowns.len();
        let first_copy = if tables[regressor].1 { (0, 0, regressor) } else { position };
        members.push((position, *unknowns.entry(first_copy).or_insert(next)));
    }
    (groups.into_values().map(|(members, _)| members).collect(), is_coupled)
}

/// Moves one group's `coefficients` to their best values. Returns the gain in the objective.
fn least_squares(
    layout: Layout,
    statistics: &Statistics,
    precision: &impl Fn(usize, usize, usize) -> f64,
    group: &[(Position, usize)],
    coefficients: &mut [f64],
) -> f64 {
    let size = group.iter().map(|&(_, unknown)| unknown + 1).max().unwrap_or(0);
    let mut origin = Evaluation::zeros(size);
    for &(position @ (state, column, a), i) in group {
        origin.gradient[i] += slope(layout, statistics, precision, position);
        for &((_, other, b), j) in group.iter().filter(|((it, ..), _)| *it == state) {
            origin.hessian[(i, j)] -=
                precision(state, column, other) * layout.moment(statistics, state, column, (a, b));
        }
    }
    let (least, greatest, scale) = (f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY);
    let mut search = Newton::new(vec![Variable { start: 0.0, least, greatest, scale }; size], 0.0);
    let at = |change: &[f64]| {
        let change = DVector::from_column_slice(change);
        let gradient = &origin.gradient + &origin.hessian * &change;
        let value = 0.5 * change.dot(&(&origin.gradient + &gradient));
        Evaluation { value, gradient, hessian: origin.hessian.clone() }
    };
    while let Some(change) = search.trial() {
        search.advance(&at(change));
    }
    for &(position, unknown) in group {
        coefficients[layout.index(position)] += search.best()[unknown];
    }
    at(search.best()).value
}

/// The inner loops of a Gaussian with effects on its means.
pub struct RegressionKernel {
    layout: Layout,
    coefficients: Vec<f64>,
    terms: Vec<Covariate>,
    diagonal: Option<Factors>,
    /// If the columns are correlated, the distribution of each state's residuals.
    full: Vec<Correlated>,
}

impl RegressionKernel {
    /// Calls `each` with the terms, and with each state and its residuals, laid out like the
    /// points.
    fn for_each_state(
        &self,
        strip: &Strip,
        coefficients: &[f64],
        mut each: impl FnMut(&[Vec<Vector>], usize, &mut [Vector]),
    ) {
        let (layout, points) = (self.layout, strip.points(self.layout.columns));
        let terms: Vec<_> = self.terms.iter().map(|term| strip.term(term)).collect();
        let mut residuals = points.clone();
        for state in 0..layout.states {
            dispatch!(strip.level, simd => for column in 0..layout.columns {
                let coefficient = |regressor| coefficients[layout.index((state, column, regressor))];
                let own = (column..points.len()).step_by(layout.columns);
                own.clone().for_each(|at| residuals[at].store(points[at].load(simd) - coefficient(0)));
                for (regressor, term) in (1..).zip(&terms) {
                    let slope = -coefficient(regressor);
                    for (at, term) in own.clone().zip(term) {
                        let residual = term.load(simd).mul_add(slope, residuals[at].load(simd));
                        residuals[at].store(residual);
                    }
                }
            });
            each(&terms, state, &mut residuals);
        }
    }
}

impl Kernel for RegressionKernel {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        if let Some(diagonal) = &self.diagonal {
            return diagonal.logs(strip, out);
        }
        let mut logs = vec![Vector::default(); strip.rows];
        self.for_each_state(strip, &self.coefficients, |_, state, residuals| {
            self.full[state].logs(strip.level, residuals, &mut logs);
            out[state..]
                .iter_mut()
                .step_by(self.layout.states)
                .zip(&logs)
                .for_each(|(to, ln)| *to = *ln);
        });
    }

    fn accumulate(&self, strip: &Strip, weights: &[Vector], statistics: &mut Statistics) {
        let (layout @ Layout { states, columns, regressors, .. }, rows) = (self.layout, strip.rows);
        let Statistics { values, centres, .. } = statistics;
        self.for_each_state(strip, centres, |terms, state, residuals| {
            if let Some(full) = self.full.get(state)
                && let gaps = Gaps::find(strip.level, residuals, columns)
                && !gaps.is_empty()
            {
                let moments = &mut values[layout.range(state, 0)];
                let (mut sum, mean) = (Matrix::filled(columns, columns, 0.0), vec![0.0; columns]);
                let weights = &weights[state..];
                let request = Request::Covariances { weights, stride: states, sum: &mut sum };
                full.precision(0).complete(strip.level, &mean, &gaps, residuals, request);
                for (i, j) in (0..columns).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                    moments[layout.residual(i) * layout.side() + layout.residual(j)] += sum[(i, j)];
                }
            }
            dispatch!(strip.level, simd => {
                let mut entries = vec![f64x8::splat(simd, 0.0); layout.side() * rows];
                let mut weighted = entries[..rows].to_vec();
                for first in (0..columns).step_by(layout.block) {
                    let moments = &mut values[layout.range(state, first)];
                    for (i, moments) in moments.chunks_exact_mut(layout.side()).enumerate() {
                        for row in 0..rows {
                            let entry = match i {
                                0 => f64x8::splat(simd, 1.0),
                                _ if i < regressors => terms[i - 1][row].load(simd),
                                _ => residuals[row * columns + first + i - regressors].load(simd),
                            };
                            entries[i * rows + row] = where_present(residuals[row * columns + first].load(simd), entry);
                            weighted[row] = entries[i * rows + row] * weights[row * states + state].load(simd);
                        }
                        for (moment, other) in moments[..=i].iter_mut().zip(entries.chunks_exact(rows)) {
                            *moment += dot(simd, &weighted, other);
                        }
                    }
                }
            });
        });
    }
}
