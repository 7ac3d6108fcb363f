//! The M step for a start, transitions or rates that depend on the data: Newton's method on the
//! objective of [`Regression`], with backtracking, so that the objective never falls.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::covariates::{Predictor, RATE_LOGS};
use super::regression::Regression;
use super::statistics::VaryingStatistics;
use crate::math::newton::{Evaluation, Newton, Variable};
use crate::model::{Entry, Model, NO_DATA, Remark, Rules, Table};

/// The most that an effect may change a log-odds or a log-rate over its term's spread. Under
/// perfect separation, the likelihood rises for ever as the effect grows.
const EFFECT_LIMIT: f64 = 20.0;
/// The logs of a row's base stay within this of each other, so that none underflows.
const BASE_LIMIT: f64 = 300.0;
/// An M step stops when the next Newton step predicts less than this share of its gain so far.
const NEGLIGIBLE_SHARE: f64 = 1e-3;

impl VaryingStatistics {
    /// Re-estimates `table` and its effects in `model`, which the E step ran under. Returns false,
    /// and changes nothing, if that table does not depend on the data.
    pub fn reestimate(
        &self,
        model: &mut Model,
        table: Table,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) -> bool {
        let Some(regression) = Regression::new(model, table, self) else { return false };
        let (data, predictor) = (&regression.data, Predictor::new(model, table));
        let spreads: Vec<f64> =
            (0..data.term_count).map(|term| data.spread(regression.level, term)).collect();
        let is_joint = regression.is_stationary() || model.effects.on(table).any(|it| it.shared);
        let together = if is_joint { data.sources } else { 1 };
        for first in (0..data.sources).step_by(together) {
            let mut problem = Problem {
                regression: &regression,
                predictor: predictor.clone(),
                sources: first..first + together,
                pseudocount: if regression.is_simplex { rules.pseudocount } else { 0.0 },
                unknowns: Vec::new(),
                free: Vec::new(),
            };
            problem.add_base_unknowns(model, rules, remarks);
            problem.add_effect_unknowns(model, rules, &spreads);
            let best = problem.solve();
            problem.write(&best, model, remarks);
        }
        model.follow_transitions();
        true
    }
}

/// A number to estimate: the log of a base, or an effect.
struct Unknown {
    variable: Variable,
    table: Table,
    /// 0 for a base, and otherwise 1 + the place of its term.
    coefficient: usize,
    /// Its places in the table. A shared effect has several.
    places: Vec<usize>,
}

/// The entries of a row of probabilities that training may change, and what they sum to.
struct FreeEntries {
    places: Vec<usize>,
    total: f64,
}

/// The maximisation over some rows.
struct Problem<'a> {
    regression: &'a Regression<'a>,
    predictor: Predictor,
    sources: Range<usize>,
    pseudocount: f64,
    unknowns: Vec<Unknown>,
    /// One for each source.
    free: Vec<FreeEntries>,
}

fn entry_at(model: &Model, table: Table, place: usize) -> Entry {
    table.at(place / model.width(table), place % model.width(table))
}

impl Problem<'_> {
    fn places(&self, sources: Range<usize>) -> Range<usize> {
        sources.start * self.regression.data.targets..sources.end * self.regression.data.targets
    }

    fn has_data(&self, source: usize) -> bool {
        self.regression.is_stationary()
            || self.regression.data.exposure(source) + self.pseudocount >= NO_DATA
    }

    fn add_base_unknowns(&mut self, model: &Model, rules: &Rules, remarks: &mut Vec<Remark>) {
        let (table, is_simplex) = (self.regression.table, self.regression.is_simplex);
        let numbers = model.numbers(table).unwrap_or_default();
        for source in self.sources.clone() {
            let is_free = |&at: &usize| {
                numbers[at] > 0.0 && !rules.frozen.contains(entry_at(model, table, at))
            };
            let mut places: Vec<usize> = self.places(source..source + 1).filter(is_free).collect();
            if !places.is_empty() && !self.has_data(source) {
                remarks.push(Remark::NoData { table, state: source });
                places.clear();
            }
            // Probabilities are measured against the largest, which is therefore not an unknown.
            let largest = places.iter().copied().max_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
            for &place in places.iter().filter(|&&at| !is_simplex || Some(at) != largest) {
                let start = numbers[place].ln();
                let least = if is_simplex { -BASE_LIMIT } else { RATE_LOGS.0 + 10.0 };
                let variable = Variable {
                    start,
                    least: least.min(start),
                    greatest: BASE_LIMIT.max(start),
                    scale: 1.0,
                };
                self.unknowns.push(Unknown {
                    variable,
                    table,
                    coefficient: 0,
                    places: vec![place],
                });
            }
            if !is_simplex || places.len() < 2 {
                places.clear();
            }
            self.free
                .push(FreeEntries { total: places.iter().map(|&at| numbers[at]).sum(), places });
        }
    }

    fn add_effect_unknowns(&mut self, model: &Model, rules: &Rules, spreads: &[f64]) {
        let has_data: Vec<bool> =
            self.sources.clone().map(|source| self.has_data(source)).collect();
        let (all, targets) = (self.places(self.sources.clone()), self.regression.data.targets);
        for (index, (effect, &spread)) in
            model.effects.on(self.regression.table).zip(spreads).enumerate()
        {
            let (table, limit) = (effect.table(), EFFECT_LIMIT / spread);
            let places: Vec<usize> = all
                .clone()
                .filter(|&at| !model.is_idle_effect(entry_at(model, table, at)))
                .collect();
            for places in places.chunks(if effect.shared { places.len().max(1) } else { 1 }) {
                let is_frozen =
                    places.iter().any(|&at| rules.frozen.contains(entry_at(model, table, at)));
                // A constant term is confounded with the base.
                if is_frozen
                    || spread == 0.0
                    || !places.iter().any(|at| has_data[(at - all.start) / targets])
                {
                    continue;
                }
                let start = effect.slopes[places[0]];
                let variable = Variable {
                    start,
                    least: start.min(-limit),
                    greatest: start.max(limit),
                    scale: spread.recip(),
                };
                self.unknowns.push(Unknown {
                    variable,
                    table,
                    coefficient: index + 1,
                    places: places.to_vec(),
                });
            }
        }
    }

    fn solve(&mut self) -> Vec<f64> {
        // A weight of 0 makes `Newton` evaluate every step before it accepts it, as it must when
        // the Hessian is inexact.
        let mut newton = Newton::new(self.unknowns.iter().map(|it| it.variable).collect(), 0.0);
        let mut first = None;
        while let Some(trial) = newton.trial().map(<[f64]>::to_vec) {
            let found = self.evaluate(&trial);
            newton.advance(&found);
            let gain = found.value - *first.get_or_insert(found.value);
            if let Some(next) = newton.trial().filter(|_| newton.best() == trial) {
                let steps = next.iter().zip(&trial).map(|(to, from)| to - from);
                let predicted_gain: f64 =
                    steps.zip(&found.gradient).map(|(step, slope)| step * slope).sum();
                if predicted_gain.abs() < NEGLIGIBLE_SHARE * gain + 1e-14 * found.value.abs() {
                    break;
                }
            }
        }
        newton.best().to_vec()
    }

    /// The coefficients at `point`, with each row of probabilities brought back to its sum.
    fn predictor_at(&self, point: &[f64]) -> Predictor {
        let (mut predictor, stride) = (self.predictor.clone(), self.predictor.stride());
        let logs = &mut predictor.coefficients;
        for (unknown, &value) in self.unknowns.iter().zip(point) {
            unknown.places.iter().for_each(|at| logs[at * stride + unknown.coefficient] = value);
        }
        for FreeEntries { places, total } in &self.free {
            let excess =
                (places.iter().map(|at| logs[at * stride].exp()).sum::<f64>() / total).ln();
            places.iter().for_each(|at| logs[at * stride] -= excess);
        }
        predictor
    }

    /// The objective and its derivatives by the unknowns, by the chain rule.
    fn evaluate(&self, point: &[f64]) -> Evaluation {
        let (predictor, stride) = (self.predictor_at(point), self.predictor.stride());
        let rows = self.regression.evaluate(&predictor, self.sources.clone());
        let mut found = Evaluation::zeros(point.len());
        for ((mut row, source), free) in rows.into_iter().zip(self.sources.clone()).zip(&self.free)
        {
            let own = self.places(source..source + 1);
            let mut jacobian = DMatrix::zeros(row.gradient.len(), point.len());
            let mut shares = DVector::zeros(point.len());
            for (index, unknown) in self.unknowns.iter().enumerate() {
                for &at in unknown.places.iter().filter(|at| own.contains(at)) {
                    jacobian[((at - own.start) * stride + unknown.coefficient, index)] = 1.0;
                    if unknown.coefficient == 0 && !free.places.is_empty() {
                        shares[index] = predictor.coefficients[at * stride].exp() / free.total;
                    }
                }
            }
            // Raising one probability lowers the logs of all in its row, by its share.
            let mut row_slope = 0.0;
            for &at in &free.places {
                let base = (at - own.start) * stride;
                row.value += self.pseudocount * predictor.coefficients[at * stride];
                row.gradient[base] += self.pseudocount;
                row_slope += row.gradient[base];
                jacobian.row_mut(base).iter_mut().zip(&shares).for_each(|(it, share)| *it -= share);
            }
            found.value += row.value;
            found.gradient += jacobian.tr_mul(&row.gradient);
            found.hessian += jacobian.tr_mul(&(row.hessian * &jacobian));
            found.hessian.ger(row_slope.max(0.0), &shares, &shares, 1.0);
            (0..point.len())
                .for_each(|at| found.hessian[(at, at)] -= row_slope.max(0.0) * shares[at]);
        }
        // An unknown with almost no data could get a huge step, and scaling that back would shorten
        // all the others. This damping bounds each step, and vanishes at the maximum.
        for (at, unknown) in self.unknowns.iter().enumerate() {
            found.hessian[(at, at)] -= found.gradient[at].abs() / (4.0 * unknown.variable.scale);
        }
        found
    }

    fn write(&self, best: &[f64], model: &mut Model, remarks: &mut Vec<Remark>) {
        let (predictor, stride) = (self.predictor_at(best), self.predictor.stride());
        let base = |at: usize| predictor.coefficients[at * stride].exp().max(f64::MIN_POSITIVE);
        for (Unknown { variable, table, coefficient, places }, &value) in
            self.unknowns.iter().zip(best)
        {
            let numbers = model.numbers_mut(*table).unwrap_or_default();
            places
                .iter()
                .for_each(|&at| numbers[at] = if *coefficient == 0 { base(at) } else { value });
            if *coefficient > 0 && value.abs() >= (1.0 - 1e-9) * EFFECT_LIMIT * variable.scale {
                remarks.push(Remark::Limit {
                    table: *table,
                    state: entry_at(model, *table, places[0]).state,
                });
            }
        }
        let numbers = model.numbers_mut(self.regression.table).unwrap_or_default();
        self.free.iter().flat_map(|free| &free.places).for_each(|&at| numbers[at] = base(at));
    }
}
