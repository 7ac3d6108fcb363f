//! Covariates and outside scores. The log-weight of the move from i to j into step t is
//!
//! ```text
//! ηₜ(i, j) = ln base(i, j) + Σₖ effectₖ(i, j) × (termₖ(t) − centreₖ) + scoreₜ(i, j)
//! ```
//!
//! Probabilities are the rows of e^η, scaled to sum to 1. In continuous time, e^η are the rates.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use crate::math::lanes::{self, Vector};
use crate::model::emission::Strip;
use crate::model::{Covariate, Model, Sequence, Table};

/// A weight with a smaller log is taken as zero by the fast arithmetic, whose ε is far larger.
const NEGLIGIBLE_LOG: f64 = -480.0;
/// The logs of the least and the greatest rate that effects can produce.
pub const RATE_LOGS: (f64, f64) = (-700.0, 330.0);

/// η as a function of the terms, for each entry of one table.
#[derive(Clone, Debug)]
pub struct Predictor {
    /// The terms that have effects on the table.
    pub terms: Vec<Covariate>,
    /// For each entry, ln base and then the effect of each term.
    pub coefficients: Vec<f64>,
}

impl Predictor {
    pub fn new(model: &Model, table: Table) -> Self {
        let effects = model.effects.on(table);
        let of_entry = |(at, base): (usize, &f64)| {
            [base.ln()].into_iter().chain(effects.clone().map(move |effect| effect.slopes[at]))
        };
        let bases = model.numbers(table).unwrap_or_default().iter().enumerate();
        Self {
            coefficients: bases.flat_map(of_entry).collect(),
            terms: effects.clone().map(|effect| model.terms()[effect.term].clone()).collect(),
        }
    }

    /// How many coefficients each entry has.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.terms.len() + 1
    }

    /// The centred terms at one step. A missing term counts as its centre.
    pub fn terms_at(&self, sequence: &Sequence, step: usize) -> Vec<f64> {
        let value = |term: &Covariate| {
            let covariates = sequence.covariates.as_ref()?;
            Some(centred(covariates.values[(step, covariates.position(&term.name)?)], term))
        };
        self.terms.iter().map(|term| value(term).unwrap_or(0.0)).collect()
    }

    /// The centred terms in each row of a strip. They are 0 past the end of a sequence.
    pub fn terms_in(&self, strip: &Strip) -> Vec<Vector> {
        let count = self.terms.len();
        let mut terms = vec![Vector::default(); strip.rows * count];
        for (lane, run) in strip.runs.iter().enumerate() {
            let Some(covariates) = &run.sequence.covariates else { continue };
            let (values, width) = (covariates.values.flat(), covariates.values.width());
            for (index, term) in self.terms.iter().enumerate() {
                let Some(column) = covariates.position(&term.name) else { continue };
                for (row, cells) in terms.chunks_exact_mut(count).take(run.len).enumerate() {
                    let value = values.get(run.step(row, strip.reversed) * width + column);
                    cells[index].0[lane] = value.map_or(0.0, |&value| centred(value, term));
                }
            }
        }
        terms
    }

    /// η of every entry, without scores, given the centred terms.
    pub fn logs_at(&self, terms: &[f64]) -> Vec<f64> {
        let log = |entry: &[f64]| {
            entry[0] + entry[1..].iter().zip(terms).map(|(slope, term)| slope * term).sum::<f64>()
        };
        self.coefficients.chunks_exact(self.stride()).map(log).collect()
    }

    /// Writes η of as many entries as `out` holds, from the entry `first` on, without scores.
    #[inline(always)]
    pub fn write_logs<S: Simd>(&self, simd: S, terms: &[Vector], first: usize, out: &mut [Vector]) {
        let stride = terms.len() + 1;
        for (at, cell) in out.iter_mut().enumerate() {
            let entry = &self.coefficients[(first + at) * stride..][..stride];
            let mut log = f64x8::splat(simd, entry[0]);
            for (term, &slope) in terms.iter().zip(&entry[1..]) {
                log = term.load(simd).mul_add(slope, log);
            }
            cell.store(log);
        }
    }
}

#[inline(always)]
fn centred(value: f64, term: &Covariate) -> f64 {
    if value.is_nan() { 0.0 } else { value - term.centre }
}

/// The `size` scores of the move into each row of a strip, or nothing if no sequence has any.
pub fn scores_in(strip: &Strip, size: usize) -> Vec<Vector> {
    let mut cells = Vec::new();
    for (lane, run) in strip.runs.iter().enumerate() {
        let Some(scores) = &run.sequence.transition_scores else { continue };
        cells.resize(strip.rows * size, Vector::default());
        for (row, cells) in cells.chunks_exact_mut(size).take(run.len).enumerate() {
            let step = run.step(row, strip.reversed);
            if (1..run.sequence.len()).contains(&step) {
                let scores = scores.row(step - 1);
                cells.iter_mut().zip(scores).for_each(|(cell, &score)| cell.0[lane] = score);
            }
        }
    }
    cells
}

/// Adds `scores`, which may be empty, to `logs`.
#[inline(always)]
pub fn add_scores<S: Simd>(simd: S, scores: &[Vector], logs: &mut [Vector]) {
    for (log, score) in logs.iter_mut().zip(scores) {
        log.store(log.load(simd) + score.load(simd));
    }
}

/// e^log, or 0 where that is negligible.
#[inline(always)]
pub fn weight<S: Simd>(log: f64x8<S>) -> f64x8<S> {
    let power = lanes::exp(log.min(RATE_LOGS.1));
    log.simd_gt(NEGLIGIBLE_LOG).select(power, f64x8::splat(log.simd, 0.0))
}

/// e^log as a rate, which is 0 only if its base is.
#[inline(always)]
pub fn rate<S: Simd>(log: f64x8<S>) -> f64x8<S> {
    let power = lanes::exp(log.max(RATE_LOGS.0).min(RATE_LOGS.1));
    log.simd_gt(f64::NEG_INFINITY).select(power, f64x8::splat(log.simd, 0.0))
}

/// Turns a row of log-weights into probabilities. Returns the largest log, and the sum of the
/// weights relative to it. A row with no weight becomes zeros.
#[inline(always)]
pub fn softmax<S: Simd>(simd: S, row: &mut [Vector]) -> (f64x8<S>, f64x8<S>) {
    let (top, mut total) = (lanes::finite_max(simd, row), f64x8::splat(simd, 0.0));
    for cell in row.iter_mut() {
        let weight = weight(cell.load(simd) - top);
        cell.store(weight);
        total += weight;
    }
    let total = total.max(1.0);
    let scale = f64x8::splat(simd, 1.0) / total;
    for cell in row {
        cell.store(cell.load(simd) * scale);
    }
    (top, total)
}

/// Turns a row of log-weights into log-probabilities.
#[inline(always)]
pub fn log_softmax<S: Simd>(simd: S, row: &mut [Vector]) {
    let (top, mut total) = (lanes::finite_max(simd, row), f64x8::splat(simd, 0.0));
    for cell in row.iter() {
        total += lanes::exp(cell.load(simd) - top);
    }
    let log_total = lanes::ln(total.max(1.0));
    for cell in row {
        cell.store((cell.load(simd) - top) - log_total);
    }
}
