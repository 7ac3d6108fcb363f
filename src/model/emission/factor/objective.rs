//! The M step's objective for one factor in one state, Q = Σₜ γₜ ln f(xₜ), with its derivatives in
//! the factor's coefficients on their links' scales.

use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::compiled::{Compiled, FIRST_PARAMETER};
use super::observed::Observed;
use super::statistics::Sample;
use super::{Factor, FactorStatistics};
use crate::math::formula::{BLOCK, Block, Bound, Evaluator};
use crate::math::lanes::{Vector, where_present};
use crate::math::newton::Evaluation;
use crate::math::parallel;
use crate::math::special::{replace, times};
use crate::model::distribution::Support;

/// Samples are summed in batches of about this many rows. The cuts depend on the data alone, so the
/// sums do not depend on the number of threads.
const BATCH_ROWS: usize = 4096;

/// A state, and the coefficients at which to evaluate its objective.
pub type Point = (usize, Vec<f64>);

/// Q of one factor, for any state and coefficients.
pub struct Objective<'a> {
    pub factor: &'a Factor,
    pub statistics: &'a FactorStatistics,
    compiled: Arc<Compiled>,
    batches: Vec<Vec<(f64, Arc<Sample>)>>,
}

impl<'a> Objective<'a> {
    /// `pseudocount` is added to each possible symbol, where every term is at its centre.
    pub fn new(factor: &'a Factor, statistics: &'a FactorStatistics, pseudocount: f64) -> Self {
        let whole_numbers = |len, weight: &dyn Fn(usize, usize) -> f64| {
            let observed = Observed::whole_numbers(factor, len);
            (len > 0).then(|| {
                (1.0, Arc::new(Sample::of_whole_numbers(observed, factor.states(), weight)))
            })
        };
        let histogram =
            whole_numbers(statistics.tabulated(), &|value, state| statistics.count(value, state));
        let is_smoothed = pseudocount > 0.0 && factor.distribution.support() == Support::Symbols;
        let prior =
            whole_numbers(usize::from(is_smoothed) * factor.parameters.len(), &|symbol, state| {
                let is_possible =
                    factor.parameters.get(symbol).is_some_and(|it| it.base(state) > 0.0);
                if is_possible { pseudocount } else { 0.0 }
            });
        let (mut batches, mut rows) = (Vec::<Vec<_>>::new(), BATCH_ROWS);
        for sample in statistics.samples.iter().cloned().chain(histogram).chain(prior) {
            if rows >= BATCH_ROWS {
                batches.push(Vec::new());
                rows = 0;
            }
            rows += sample.1.observed.values.len();
            let last = batches.len() - 1;
            batches[last].push(sample);
        }
        Self { factor, statistics, compiled: factor.compiled(), batches }
    }

    /// The mean size of a term, minus its centre, where that is not 0.
    pub fn typical_size(&self, term: usize) -> f64 {
        let (mut sum, mut count) = (Vector::default(), Vector::default());
        dispatch!(Level::new(), simd => for (_, sample) in self.batches.iter().flatten() {
            for (value, term) in sample.observed.values.iter().zip(&sample.observed.terms[term]) {
                let size = where_present(value.load(simd), term.load(simd).abs());
                sum.store(sum.load(simd) + size);
                count.store(count.load(simd) + replace(size.simd_gt(0.0), 1.0, size));
            }
        });
        sum.0.iter().sum::<f64>() / count.0.iter().sum::<f64>().max(1.0)
    }

    /// Q with its gradient and Hessian, at each of `points`.
    pub fn evaluate(&self, points: &[Point]) -> Vec<Evaluation> {
        let (factor, program) = (self.factor, &self.compiled.derivatives);
        let size = factor.coefficients().count();
        let bases: Vec<usize> = (factor.coefficients().enumerate())
            .filter_map(|(at, (_, coefficient))| coefficient.term.is_none().then_some(at))
            .collect();
        let Some(sufficient) = &self.compiled.sufficient else {
            let base = |point: usize, input: usize| points[point].1[bases[input - FIRST_PARAMETER]];
            let bound = program.bind(points.len(), base);
            let sum = |batch: &Vec<_>| self.sum(batch, points, &bound);
            let sums: Vec<_> = match self.batches.len() {
                0..=2 => self.batches.iter().map(sum).collect(),
                _ => parallel::map(&self.batches, sum),
            };
            let each = output_count(size);
            let total = |at: usize| sums.iter().map(|sums| sums[at]).sum();
            return (0..points.len())
                .map(|point| evaluation_from(size, |at| total(point * each + at)))
                .collect();
        };
        let bound = program.bind(points.len(), |point, input| {
            let (state, linked) = &points[point];
            let moments = || self.statistics.moments.get(state * sufficient.count + input / 2);
            match input.checked_sub(2 * sufficient.count) {
                Some(parameter) => linked[parameter],
                None => moments().map_or(0.0, |it| [it.mean, it.variance][input % 2]),
            }
        });
        let evaluation = |(point, &(state, _)): (usize, &Point)| match self.statistics.weight(state)
        {
            0.0 => Evaluation::zeros(size),
            weight => evaluation_from(size, |output| {
                weight * program.uniform_output(&bound, point, output)
            }),
        };
        points.iter().enumerate().map(evaluation).collect()
    }

    /// For each point, the value, the gradient and the Hessian's lower triangle over some samples.
    fn sum(&self, batch: &[(f64, Arc<Sample>)], points: &[Point], bound: &Bound) -> Vec<f64> {
        let (factor, states, level) = (self.factor, self.factor.states(), Level::new());
        let sources = self.chain_rule_factors();
        let mut sums = vec![Vector::default(); points.len() * sources.len()];
        let mut evaluator = Evaluator::new(&self.compiled.derivatives, level);
        let (ones, mut weights) = ([Vector::all(1.0); BLOCK], Block::default());
        for (multiplier, sample) in batch {
            let observed = &sample.observed;
            for rows in observed.blocks() {
                observed.feed(&mut evaluator, rows.clone());
                let term = |term: Option<usize>| match term {
                    Some(term) => &observed.terms[term][rows.clone()],
                    None => &ones[..rows.len()],
                };
                for (point, sums) in sums.chunks_exact_mut(sources.len()).enumerate() {
                    let (state, linked) = &points[point];
                    if factor.varies() {
                        observed.feed_predictors(
                            level,
                            &mut evaluator,
                            factor,
                            linked,
                            rows.clone(),
                        );
                    }
                    evaluator.run_state(bound, point, rows.len());
                    dispatch!(level, simd => {
                        for (weight, row) in weights.iter_mut().zip(rows.clone()) {
                            let own = sample.weights[row * states + state].load(simd) * *multiplier;
                            weight.store(where_present(observed.values[row].load(simd), own));
                        }
                        for (sum, &(output, terms)) in sums.iter_mut().zip(&sources) {
                            let (output, mut total) = (evaluator.output(output), sum.load(simd));
                            let weights = weights[..rows.len()].iter().enumerate();
                            if terms == [None, None] {
                                for (row, weight) in weights {
                                    total += times(weight.load(simd), output(row).load(simd));
                                }
                            } else {
                                for ((row, weight), (a, b)) in weights.zip(term(terms[0]).iter().zip(term(terms[1]))) {
                                    let product = output(row).load(simd) * a.load(simd) * b.load(simd);
                                    total += times(weight.load(simd), product);
                                }
                            }
                            sum.store(total);
                        }
                    });
                }
            }
        }
        sums.iter().map(|sum| sum.0.iter().sum()).collect()
    }

    /// By the chain rule, each derivative in the coefficients is one in the parameters, times the
    /// coefficients' terms. This gives the program's output and the terms for each.
    fn chain_rule_factors(&self) -> Vec<(usize, [Option<usize>; 2])> {
        let all: Vec<_> = self.factor.coefficients().map(|(at, it)| (at, it.term)).collect();
        let mut sources = vec![(0, [None, None])];
        sources.extend(all.iter().map(|&(at, term)| (1 + at, [term, None])));
        for (index, &(row, term)) in all.iter().enumerate() {
            let position = |column| hessian_position(self.factor.parameters.len(), row, column);
            sources.extend(all[..=index].iter().map(|&(at, other)| (position(at), [term, other])));
        }
        sources
    }
}

/// How many numbers the value, the gradient and the Hessian's lower triangle have together.
fn output_count(size: usize) -> usize {
    hessian_position(size, size, 0)
}

fn hessian_position(size: usize, row: usize, column: usize) -> usize {
    1 + size + row * (row + 1) / 2 + column
}

fn evaluation_from(size: usize, output: impl Fn(usize) -> f64) -> Evaluation {
    let second = |i: usize, j: usize| output(hessian_position(size, i.max(j), i.min(j)));
    Evaluation {
        value: output(0),
        gradient: nalgebra::DVector::from_fn(size, |at, _| output(1 + at)),
        hessian: nalgebra::DMatrix::from_fn(size, size, second),
    }
}
