//! EM's objective for one table with effects, and its derivatives by the coefficients of η.
//!
//! It is a multinomial regression for each source state, or in continuous time a Poisson
//! regression: see [`super::statistics`]. A stationary start adds Σ γ ln π of each sequence's first
//! matrix.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use nalgebra::DVector;

use super::covariates::{Predictor, add_scores, rate, softmax};
use super::statistics::{FirstStep, MoveStatistics, VaryingStatistics};
use super::varying::VaryingTransitions;
use crate::math::lanes::{self, Vector, with_small_constant};
use crate::math::newton::Evaluation;
use crate::model::{Model, Table, chain};

/// The objective of the start, of the transitions or of the rates.
pub struct Regression<'a> {
    pub table: Table,
    pub data: Cow<'a, MoveStatistics>,
    pub level: Level,
    /// Whether the rows are scaled to sum to 1. If not, they are rates or else plain weights.
    pub is_simplex: bool,
    /// What a stationary start depends on.
    stationary: Option<(VaryingTransitions, &'a [FirstStep])>,
}

impl<'a> Regression<'a> {
    /// The objective of `table`, if it depends on the data.
    pub fn new(model: &Model, table: Table, statistics: &'a VaryingStatistics) -> Option<Self> {
        let (first_steps, terms) = (&statistics.first_steps[..], model.effects.on(table).count());
        let data = match table {
            _ if !statistics.covers(model, table) => return None,
            Table::Start => {
                Cow::Owned(MoveStatistics::of_first_steps(first_steps, model.states.len(), terms))
            }
            _ => Cow::Borrowed(statistics.moves.as_ref()?),
        };
        let stationary = model.stationary.then(|| (VaryingTransitions::new(model), first_steps));
        let is_simplex = model.normalized && table != Table::TransitionRates;
        Some(Self { table, data, level: Level::new(), is_simplex, stationary })
    }

    /// Whether the rows share a term of the objective.
    pub fn is_stationary(&self) -> bool {
        self.stationary.is_some()
    }

    /// The objective of each of `sources`, which must be all of them under a stationary start. That
    /// start's term is in the first value and in every gradient, but in no Hessian.
    pub fn evaluate(&self, predictor: &Predictor, sources: Range<usize>) -> Vec<Evaluation> {
        let mut rows: Vec<_> = sources.map(|source| self.of_source(predictor, source)).collect();
        for step in self.stationary.iter().flat_map(|(_, steps)| *steps) {
            self.add_stationary(predictor, step, &mut rows);
        }
        rows
    }

    /// The objective of the moves out of one state.
    fn of_source(&self, predictor: &Predictor, source: usize) -> Evaluation {
        let totals = self.data.totals(source);
        let coefficients = &predictor.coefficients[source * totals.len()..];
        let terms = totals.iter().zip(coefficients).filter(|(_, log)| log.is_finite());
        let mut found = Evaluation::zeros(totals.len());
        found.value = terms.map(|(total, coefficient)| total * coefficient).sum();
        found.gradient = DVector::from_vec(totals);
        if self.is_simplex || self.table == Table::TransitionRates {
            dispatch!(self.level, simd => with_small_constant!(predictor.stride(), stride => {
                self.subtract_expected(simd, predictor, stride, source, &mut found);
            }));
        }
        found
    }

    /// Subtracts the exposures' term from `found`, with its first and second derivatives.
    #[inline(always)]
    fn subtract_expected<S: Simd>(
        &self,
        simd: S,
        predictor: &Predictor,
        stride: usize,
        source: usize,
        found: &mut Evaluation,
    ) {
        let (targets, zero) = (self.data.targets, f64x8::splat(simd, 0.0));
        let is_possible = |&target: &usize| {
            predictor.coefficients[(source * targets + target) * stride].is_finite()
        };
        let possible: Vec<usize> = (0..targets).filter(is_possible).collect();
        let pairs = |len: usize| (0..len).flat_map(|later| (0..=later).map(move |at| (at, later)));
        // The rates of different moves do not interact.
        let moves: Vec<_> = pairs(possible.len())
            .filter(|(a, b)| self.is_simplex || a == b)
            .map(|(a, b)| (possible[a], possible[b]))
            .collect();
        let (products, mut value) = (stride * (stride + 1) / 2, zero);
        let (mut gradient, mut hessian) =
            (vec![zero; targets * stride], vec![zero; moves.len() * products]);
        let (mut row, mut terms, mut squares) =
            (vec![Vector::default(); targets], vec![zero + 1.0; stride], vec![zero; products]);
        let (terms, squares) = (&mut terms[..stride], &mut squares[..products]);
        for index in 0..self.data.len() {
            let record = self.data.record(index, source);
            let exposure = record.exposure.load(simd);
            predictor.write_logs(simd, &record.terms[..stride - 1], source * targets, &mut row);
            add_scores(simd, record.scores, &mut row);
            if self.is_simplex {
                let (top, total) = softmax(simd, &mut row);
                value = exposure.mul_add(top + lanes::ln(total), value);
            } else {
                for cell in &mut row {
                    cell.store(rate(cell.load(simd)));
                    value = exposure.mul_add(cell.load(simd), value);
                }
            }
            for later in 0..stride {
                if later > 0 {
                    terms[later] = record.terms[later - 1].load(simd);
                }
                for at in 0..=later {
                    squares[later * (later + 1) / 2 + at] = terms[at] * terms[later];
                }
            }
            for (sums, cell) in gradient.chunks_exact_mut(stride).zip(&row) {
                let expected = exposure * cell.load(simd);
                for at in 0..stride {
                    sums[at] = expected.mul_add(terms[at], sums[at]);
                }
            }
            for (sums, &(one, other)) in hessian.chunks_exact_mut(products).zip(&moves) {
                let share = if self.is_simplex { row[other].load(simd) } else { zero };
                let covariance =
                    exposure * row[one].load(simd) * (-share + f64::from(one == other));
                for at in 0..products {
                    sums[at] = covariance.mul_add(squares[at], sums[at]);
                }
            }
        }
        found.value -= value.reduce_sum();
        for (slope, expected) in found.gradient.iter_mut().zip(gradient) {
            *slope -= expected.reduce_sum();
        }
        for (sums, &(one, other)) in hessian.chunks_exact(products).zip(&moves) {
            for (sum, (first, second)) in sums.iter().zip(pairs(stride)) {
                for (k, m) in [(first, second), (second, first)] {
                    let (a, b) = (one * stride + k, other * stride + m);
                    (found.hessian[(a, b)], found.hessian[(b, a)]) =
                        (-sum.reduce_sum(), -sum.reduce_sum());
                }
            }
        }
    }

    /// Adds a stationary start's term, Σ γ ln π, for one first step.
    fn add_stationary(&self, predictor: &Predictor, step: &FirstStep, rows: &mut [Evaluation]) {
        let Some((varying, _)) = &self.stationary else { return };
        let matrix = varying.base_at(predictor, &step.terms);
        let shares =
            chain::stationary(&matrix, varying.stationary_class.as_deref().unwrap_or(&[0]));
        let seen = step.gamma.iter().zip(&shares).filter(|&(&gamma, _)| gamma > 0.0);
        rows[0].value += seen.map(|(gamma, share)| gamma * share.ln()).sum::<f64>();
        let slopes = chain::stationary_gradient(&matrix, &shares, &step.gamma, self.is_simplex);
        for (row, slopes) in rows.iter_mut().zip(slopes.iter().flat_map(|it| it.rows())) {
            for (gradient, slope) in
                row.gradient.as_mut_slice().chunks_exact_mut(predictor.stride()).zip(slopes)
            {
                let terms = [&1.0].into_iter().chain(&step.terms);
                gradient.iter_mut().zip(terms).for_each(|(sum, term)| *sum += slope * term);
            }
        }
    }
}

impl VaryingStatistics {
    /// Whether `table` depends on the data, so that these statistics are the ones to estimate it
    /// from.
    pub fn covers(&self, model: &Model, table: Table) -> bool {
        match table {
            Table::Start => model.effects.act_on(table),
            _ => table == model.transitions.table() && self.moves.is_some(),
        }
    }

    /// The derivative of ln P by the link of each entry of `table`, if that table or its base
    /// depends on the data. `model` must be the one that the E step ran under.
    pub fn gradient(&self, model: &Model, table: Table) -> Option<Vec<f64>> {
        let (regression, predictor) =
            (Regression::new(model, table.base(), self)?, Predictor::new(model, table.base()));
        let effect = model.effects.on(table.base()).position(|effect| effect.table() == table);
        let rows = regression.evaluate(&predictor, 0..regression.data.sources);
        let all = rows.iter().flat_map(|row| row.gradient.iter().copied());
        Some(all.skip(effect.map_or(0, |at| at + 1)).step_by(predictor.stride()).collect())
    }
}
