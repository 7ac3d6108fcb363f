//! The data of one factor over a strip of steps.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::compiled::{FIRST_PARAMETER, TRIALS, VALUE};
use super::{Factor, Selection};
use crate::math::formula::{BLOCK, Evaluator};
use crate::math::lanes::{LANES, Vector};
use crate::math::special::replace;
use crate::math::{Vectors, pieces};
use crate::model::Covariate;
use crate::model::emission::{Strip, Trials};

/// A factor's data, with a vector for each row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    /// NaN at a gap.
    pub values: Vectors,
    /// Empty unless the distribution has trials.
    pub trials: Vec<Vector>,
    /// Each term, minus its centre.
    pub terms: Vec<Vec<Vector>>,
}

impl Observed {
    /// Takes `factor`'s data from a strip, whose `points` have a vector for each column in each
    /// row.
    pub fn load(&mut self, factor: &Factor, strip: &Strip, points: &[Vector]) {
        let columns = points.len() / strip.rows;
        self.values.clear_for(strip.rows);
        self.terms = factor.terms.iter().map(|term| strip.term(term)).collect();
        self.trials = match &factor.trials {
            None => Vec::new(),
            Some(Trials::Fixed(trials)) => vec![Vector::all(*trials); strip.rows],
            Some(Trials::Column(name)) => {
                strip.term(&Covariate { name: name.clone(), centre: 0.0 })
            }
        };
        self.values.extend(points.chunks_exact(columns).map(|point| point[factor.column]));
        dispatch!(strip.level, simd => {
            for needed in self.terms.iter().chain([&self.trials]) {
                for (value, needed) in self.values.iter_mut().zip(needed) {
                    value.store(replace(needed.load(simd).is_nan(), f64::NAN, value.load(simd)));
                }
            }
            for value in self.values.iter_mut().take_while(|_| factor.selection != Selection::All) {
                let (x, is_zero) = (value.load(simd), value.load(simd).simd_eq(0.0));
                value.store(match factor.selection {
                    Selection::IsZero => replace(is_zero, 1.0, x * 0.0),
                    _ => replace(is_zero, f64::NAN, x),
                });
            }
        });
    }

    /// Makes a gap of each count that exceeds its trials, and returns their rows and lanes.
    pub fn take_impossible(&mut self) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        for (row, (value, trials)) in self.values.iter_mut().zip(&self.trials).enumerate() {
            let exceeds: [bool; LANES] = std::array::from_fn(|lane| value.0[lane] > trials.0[lane]);
            if exceeds == [false; LANES] {
                continue;
            }
            for lane in (0..LANES).filter(|&lane| exceeds[lane]) {
                value.0[lane] = f64::NAN;
                found.push((row, lane));
            }
        }
        found
    }

    /// The whole numbers below `len`, with every term at its centre.
    pub fn whole_numbers(factor: &Factor, len: usize) -> Self {
        let number = |at: usize| if at < len { at as f64 } else { f64::NAN };
        let row = |row| Vector(std::array::from_fn(|lane| number(row * LANES + lane)));
        let rows = len.div_ceil(LANES);
        let trials = match factor.trials {
            Some(Trials::Fixed(trials)) => vec![Vector::all(trials); rows],
            _ => Vec::new(),
        };
        let terms = vec![vec![Vector::default(); rows]; factor.terms.len()];
        Self { values: Vec::from_iter((0..rows).map(row)).into(), trials, terms }
    }

    /// Whether a row holds any value.
    #[inline(always)]
    pub fn has_values(&self, row: usize) -> bool {
        self.values[row].0.iter().any(|value| !value.is_nan())
    }

    /// Adds a row of `other` at the end.
    pub fn push(&mut self, other: &Self, row: usize) {
        self.values.push(other.values[row]);
        self.trials.extend(other.trials.get(row));
        self.terms.resize(other.terms.len(), Vec::new());
        self.terms.iter_mut().zip(&other.terms).for_each(|(ours, theirs)| ours.push(theirs[row]));
    }

    /// The rows, a block at a time.
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        pieces(0..self.values.len(), BLOCK)
    }

    /// Gives `evaluator` a block of the data, and computes what depends on that alone.
    #[inline(always)]
    pub fn feed(&self, evaluator: &mut Evaluator, rows: Range<usize>) {
        evaluator.input(VALUE)[..rows.len()].copy_from_slice(&self.values[rows.clone()]);
        if let Some(trials) = self.trials.get(rows.clone()) {
            evaluator.input(TRIALS)[..rows.len()].copy_from_slice(trials);
        }
        evaluator.run_data(rows.len());
    }

    /// Gives `evaluator` the parameters that vary, from one state's `linked` coefficients.
    pub fn feed_predictors(
        &self,
        level: Level,
        evaluator: &mut Evaluator,
        factor: &Factor,
        linked: &[f64],
        rows: Range<usize>,
    ) {
        dispatch!(level, simd => for ((at, coefficient), &value) in factor.coefficients().zip(linked) {
            if factor.parameters[at].varies() {
                let sums = &mut evaluator.input(FIRST_PARAMETER + at)[..rows.len()];
                match coefficient.term {
                    None => sums.fill(Vector::all(value)),
                    Some(term) => {
                        let slope = f64x8::splat(simd, value);
                        for (sum, term) in sums.iter_mut().zip(&self.terms[term][rows.clone()]) {
                            sum.store(slope.mul_add(term.load(simd), sum.load(simd)));
                        }
                    }
                }
            }
        });
    }
}
