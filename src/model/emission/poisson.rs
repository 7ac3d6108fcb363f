//! Counts, with independent columns.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use rand::RngExt;
use statrs::function::factorial::ln_factorial;
use statrs::function::gamma::{gamma_lr, gamma_ur};

use super::{Family, Kernel, Marginal, Ratio, Source, Strip};
use crate::math::lanes::{LANES, Vector, where_present};
use crate::math::{Matrix, power_of_two};
use crate::model::{
    Constraint, Definition, Dimension, Effects, Entry, NO_DATA, Parameter, Parameterised, Remark,
    Role, Rules, Section, Statistics, Storage, Table,
};

/// Past this, an `f64` cannot hold every whole number.
const LARGEST: f64 = 9e15;

/// From this count up, x ln λ − λ − ln x! would cancel away digits.
const LARGE: usize = 2048;
static LN_FACTORIALS: LazyLock<Vec<f64>> =
    LazyLock::new(|| (0..LARGE as u64).map(ln_factorial).collect());

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// Poisson rates: a column for each column of the data.
    pub const Rates: Self = Self::new(Section::Emissions, RATES.key);
}

const RATES: Definition = Definition::new(
    "rates",
    "λ",
    Constraint::Positive,
    "The expected count{of} at a step in {state}.",
)
.labelled("rate")
.with_role(Role::Location)
.within(0.0, LARGEST);

/// Poisson counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Poisson {
    /// The expected count of column d in state i, at row i and column d.
    pub rates: Matrix,
}

/// ln P(count), for counts of any size.
fn ln_probability(rate: f64, count: f64) -> f64 {
    if count == 0.0 {
        -rate
    } else if count < LARGE as f64 || rate < 1.0 {
        count * rate.ln() - rate - ln_factorial(count as u64)
    } else {
        // Stirling's series, arranged so that the large terms cancel before they are rounded.
        let excess = count - rate;
        let correction = (1.0 - 1.0 / (30.0 * count * count)) / (12.0 * count);
        excess - count * (excess / rate).ln_1p() - 0.5 * (TAU * count).ln() - correction
    }
}

impl Poisson {
    pub(super) fn kernel(&self) -> Rates {
        let logs = self.rates.flat().iter().map(|rate| rate.ln()).collect();
        Rates { rates: self.rates.clone(), logs }
    }

    /// The sums hold a total and a weight for each rate.
    fn moments(&self, sums: &Statistics, state: usize, column: usize) -> Ratio {
        let at = 2 * (state * self.rates.width() + column);
        Ratio { part: sums.values[at], whole: sums.values[at + 1] }
    }
}

impl Parameterised for Poisson {
    fn tables(&self) -> Vec<Table> {
        vec![Table::Rates]
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        let shape = [Dimension::Columns(self.rates.width())];
        (table == Table::Rates).then(|| Parameter::new(RATES, shape).with_effects())
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        (table == Table::Rates).then_some(&self.rates)
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        (table == Table::Rates).then_some(&mut self.rates)
    }
}

impl Family for Poisson {
    fn columns(&self) -> Option<usize> {
        Some(self.rates.width())
    }

    fn objection(&self, value: f64) -> Option<&'static str> {
        if value > LARGEST {
            return Some("is past the limit of 9e15 for a count");
        }
        (value < 0.0 || value != value as u64 as f64)
            .then_some("is not a count: Poisson data is whole numbers from 0 up")
            .filter(|_| !value.is_nan())
    }

    fn source(&self, state: usize) -> Option<Source> {
        let law = |&rate: &f64| rand_distr::Poisson::new(rate).ok();
        let laws: Vec<_> = self.rates.row(state).iter().map(law).collect();
        Some(Box::new(move |random, out| {
            out.extend(laws.iter().map(|law| law.as_ref().map_or(0.0, |law| random.sample(law))));
        }))
    }

    fn marginal(&self, state: usize, column: usize) -> Option<Box<dyn Marginal>> {
        Some(Box::new(Rate(self.rates[(state, column)])))
    }

    fn empty_statistics(&self) -> Statistics {
        Statistics { values: vec![0.0; 2 * self.rates.flat().len()], centres: Vec::new() }
    }

    fn ratio(&self, sums: &Statistics, entry: Entry) -> Option<Ratio> {
        (entry.table == Table::Rates).then(|| self.moments(sums, entry.state, entry.column))
    }

    fn gradient(&self, sums: &Statistics, _: &Effects, _: Table) -> Vec<f64> {
        let slope = |(sums, rate): (&[f64], &f64)| sums[0] - rate * sums[1];
        sums.values.chunks_exact(2).zip(self.rates.flat()).map(slope).collect()
    }

    fn reestimate(&mut self, sums: &Statistics, rules: &Rules, remarks: &mut Vec<Remark>) {
        let table = Table::Rates;
        for state in 0..self.rates.height() {
            for column in 0..self.rates.width() {
                let Ratio { part, whole } = self.moments(sums, state, column);
                let rate = &mut self.rates[(state, column)];
                if *rate == 0.0 || rules.frozen.contains(table.at(state, column)) {
                    continue;
                } else if whole < NO_DATA {
                    remarks.push(Remark::NoData { table, state });
                } else {
                    *rate = part / whole;
                }
            }
        }
    }
}

struct Rate(f64);

impl Rate {
    /// P(X ≤ value) and P(X > value).
    fn tails(&self, value: f64) -> (f64, f64) {
        if value < 0.0 {
            (0.0, 1.0)
        } else if self.0 == 0.0 || !value.is_finite() {
            (1.0, 0.0)
        } else {
            (gamma_ur(value.floor() + 1.0, self.0), gamma_lr(value.floor() + 1.0, self.0))
        }
    }
}

impl Marginal for Rate {
    fn mean(&self) -> f64 {
        self.0
    }

    fn variance(&self) -> f64 {
        self.0
    }

    fn density(&self, value: f64) -> f64 {
        if value < -0.5 { 0.0 } else { ln_probability(self.0, value.round().abs()).exp() }
    }

    fn below(&self, value: f64) -> f64 {
        self.tails(value).0
    }

    fn above(&self, value: f64) -> f64 {
        self.tails(value).1
    }
}

pub(super) struct Rates {
    rates: Matrix,
    logs: Vec<f64>,
}

impl Rates {
    /// Adds one column's term to every state's log-probability.
    #[inline(always)]
    fn add_column<S: Simd>(&self, simd: S, column: usize, counts: &Vector, out: &mut [Vector]) {
        let columns = self.rates.width();
        let count = counts.load(simd);
        if count.simd_ge(LARGE as f64).any_true() {
            for (line, rate) in out.iter_mut().zip(self.rates.column(column)) {
                for lane in (0..LANES).filter(|&lane| !counts.0[lane].is_nan()) {
                    line.0[lane] += ln_probability(rate, counts.0[lane]);
                }
            }
            return;
        }
        let table = &LN_FACTORIALS[..LARGE];
        let mut ln_factorials = Vector::default();
        for (ln, count) in
            ln_factorials.0.iter_mut().zip((count + power_of_two(52)).to_bits().to_array())
        {
            *ln = table[count as usize % LARGE];
        }
        let (zero, positive) = (f64x8::splat(simd, 0.0), count.simd_gt(0.0));
        for (state, line) in out.iter_mut().enumerate() {
            let at = state * columns + column;
            // 0 × ln 0 is 0 here.
            let gain = positive.select(count * self.logs[at], zero);
            let term = gain - ln_factorials.load(simd) - self.rates.flat()[at];
            line.store(line.load(simd) + where_present(count, term));
        }
    }
}

impl Kernel for Rates {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        let (states, columns) = (self.rates.height(), self.rates.width());
        let points = strip.points(columns);
        out.fill(Vector::default());
        dispatch!(strip.level, simd => {
            for (lines, point) in out.chunks_exact_mut(states).zip(points.chunks_exact(columns)) {
                for (column, counts) in point.iter().enumerate() {
                    self.add_column(simd, column, counts, lines);
                }
            }
        });
    }

    fn absorb(&self, strip: &Strip, weights: &[Vector], sums: &mut Statistics) {
        let (states, columns) = (self.rates.height(), self.rates.width());
        let points = strip.points(columns);
        dispatch!(strip.level, simd => for (at, sums) in sums.values.chunks_exact_mut(2).enumerate() {
            let (state, column) = (at / columns, at % columns);
            let (mut total, mut seen) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
            for row in 0..strip.rows {
                let count = points[row * columns + column].load(simd);
                let weight = weights[row * states + state].load(simd);
                total = weight.mul_add(where_present(count, count), total);
                seen += where_present(count, weight);
            }
            sums[0] += total.reduce_sum();
            sums[1] += seen.reduce_sum();
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_counts_keep_their_digits() {
        // At its mean, the law is 1 / √(2πλ) × (1 − 1/(12λ) + …).
        let expected = -0.5 * (TAU * 1e12).ln() - 1.0 / 12e12;
        assert!((ln_probability(1e12, 1e12) - expected).abs() < 1e-13);
        let direct = 3000.0 * 2900f64.ln() - 2900.0 - ln_factorial(3000);
        assert!((ln_probability(2900.0, 3000.0) - direct).abs() < 1e-10);
    }
}
