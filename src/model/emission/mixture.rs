//! A mixture of normal components in each state.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::gaussian::Normals;
use super::{Family, Gaussian, Kernel, MOST_SHOWN, Marginal, Ratio, Run, Source, Strip};
use crate::math::lanes::{self, LANES, Vector};
use crate::math::{Matrix, Vectors, Weighted, Wide, significant, softmax};
use crate::model::distribution::{Support, Tails};
use crate::model::{
    Constraint, Definition, Dimension, Effects, Entry, ModelError, Parameter, Parameterised,
    Remark, Rules, Section, Sequence, Statistics, Storage, Table, check_count, limits, listed,
    simplex_gradient,
};

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// A mixture's weights: a column for each component.
    pub const Weights: Self = Self::new(Section::Emissions, WEIGHTS.key);
}

const WEIGHTS: Definition = Definition::new(
    "weights",
    "w",
    Constraint::Simplex,
    "The chance that {state} draws from its component {column}.",
)
.labelled("weight");

/// Gaussian-mixture emissions.
#[derive(Clone, Debug, PartialEq)]
pub struct Mixture {
    /// P(component k | state i), at row i and column k.
    pub weights: Matrix,
    /// K normals for each state.
    pub components: Gaussian,
}

impl Mixture {
    pub(super) fn kernel(&self, _: &Effects) -> Box<dyn Kernel> {
        Box::new(self.weighted_normals())
    }

    fn weighted_normals(&self) -> WeightedNormals {
        WeightedNormals {
            normals: Normals::new(&self.components),
            log_weights: self.weights.flat().iter().map(|weight| weight.ln()).collect(),
            per_state: self.weights.width(),
            columns: self.components.columns,
        }
    }

    /// The distribution of one column in one component of a state, without its weight.
    pub fn component(&self, state: usize, component: usize, column: usize) -> Box<dyn Marginal> {
        Box::new(self.components.instance(state * self.weights.width() + component, column))
    }

    /// ln(weight × density) of each component of `state` at one observation.
    pub fn component_logs(&self, state: usize, point: &[f64]) -> Vec<f64> {
        let sequence = Sequence::of_numbers(point.len(), point.to_vec());
        let runs = [Run { sequence: &sequence, start: 0, len: 1 }; LANES];
        let strip = Strip { level: Level::new(), runs, rows: 1, reversed: false };
        let logs = self.weighted_normals().weighted_logs(&strip);
        let components = self.weights.width();
        logs[state * components..][..components].iter().map(|vector| vector.0[0]).collect()
    }

    /// The expected count of each component of `state`. The counts come last in the statistics,
    /// after the components' moments.
    fn counts<'a>(&self, statistics: &'a Statistics, state: usize) -> &'a [f64] {
        let all = &statistics.values[statistics.values.len() - self.weights.flat().len()..];
        &all[state * self.weights.width()..][..self.weights.width()]
    }
}

impl Parameterised for Mixture {
    fn tables(&self) -> Vec<Table> {
        [vec![Table::Weights], self.components.tables()].concat()
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        let mut parameter = match table {
            Table::Weights => Parameter::new(WEIGHTS, []),
            _ => Parameter { takes_effects: false, ..self.components.parameter(table)? },
        };
        parameter.shape.insert(0, Dimension::Components(self.weights.width()));
        Some(parameter)
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        match table {
            Table::Weights => Some(&self.weights),
            _ => self.components.storage(table),
        }
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        match table {
            Table::Weights => Some(&mut self.weights),
            _ => self.components.storage_mut(table),
        }
    }
}

impl Family for Mixture {
    fn columns(&self) -> Option<usize> {
        self.components.columns()
    }

    fn scale(&self, entry: Entry) -> Option<f64> {
        self.components.scale(entry)
    }

    fn check_sizes(&self, _: usize) -> Result<(), ModelError> {
        check_count(self.weights.width(), "component", limits::COMPONENTS)
    }

    fn check(&self) -> Result<(), ModelError> {
        self.components.check()
    }

    fn is_density(&self) -> bool {
        true
    }

    fn source(&self, state: usize) -> Option<Source> {
        let weights = self.weights.row(state).to_vec();
        let part = |k| self.components.source(state * weights.len() + k);
        let parts: Vec<Source> = (0..weights.len()).map(part).collect::<Option<_>>()?;
        let weights = Weighted::new(weights);
        Some(Box::new(move |random, out| parts[weights.draw(random)](random, out)))
    }

    fn components(&self, state: usize, column: usize) -> Vec<(f64, Box<dyn Marginal>)> {
        let weights = self.weights.row(state).iter().enumerate();
        weights.map(|(at, &weight)| (weight, self.component(state, at, column))).collect()
    }

    fn marginal(&self, state: usize, column: usize) -> Option<Box<dyn Marginal>> {
        Some(Box::new(MixedNormals(self.components(state, column))))
    }

    fn normals(&self) -> Option<&Gaussian> {
        Some(&self.components)
    }

    fn working(&self, state: usize, observed: &[f64]) -> Option<String> {
        let weights = self.weights.row(state);
        let term = |(at, &weight): (usize, &f64)| {
            let normal = self.components.working(state * weights.len() + at, observed)?;
            Some(format!("{} × {normal}", significant(weight, 5)))
        };
        let terms = listed(weights.iter().enumerate().filter_map(term), " + ", MOST_SHOWN);
        let logs = self.component_logs(state, observed).into_iter();
        let values = listed(logs.map(|ln| significant(Wide::from_ln(ln), 5)), " + ", MOST_SHOWN);
        Some(if weights.len() > 1 { format!("{terms} = {values}") } else { terms })
    }

    fn responsibilities(&self, state: usize, observed: &[f64]) -> Vec<f64> {
        let mut shares = self.component_logs(state, observed);
        softmax(&mut shares);
        shares
    }

    fn complete(&self, state: usize, row: &mut [f64]) {
        let responsibilities = self.responsibilities(state, row);
        let mut expected = vec![0.0; row.len()];
        for (component, responsibility) in responsibilities.iter().enumerate() {
            let mut filled = row.to_vec();
            self.components.complete(state * responsibilities.len() + component, &mut filled);
            expected.iter_mut().zip(filled).for_each(|(sum, value)| *sum += responsibility * value);
        }
        row.iter_mut()
            .zip(expected)
            .filter(|(value, _)| value.is_nan())
            .for_each(|(to, x)| *to = x);
    }

    fn empty_statistics(&self, effects: &Effects) -> Statistics {
        let mut statistics = self.components.empty_statistics(effects);
        statistics.values.resize(statistics.values.len() + self.weights.flat().len(), 0.0);
        statistics
    }

    fn better_centres(&self, statistics: &Statistics) -> Option<Vec<f64>> {
        self.components.better_centres(statistics)
    }

    fn recentre(&self, statistics: &mut Statistics, centres: &[f64]) {
        self.components.recentre(statistics, centres);
    }

    fn ratio(&self, statistics: &Statistics, entry: Entry) -> Option<Ratio> {
        if entry.table != Table::Weights {
            return self.components.ratio(statistics, entry);
        }
        let counts = self.counts(statistics, entry.state);
        Some(Ratio { part: counts[entry.column], whole: counts.iter().sum() })
    }

    fn gradient(&self, statistics: &Statistics, effects: &Effects, table: Table) -> Vec<f64> {
        if table != Table::Weights {
            return self.components.gradient(statistics, effects, table);
        }
        let of_state = |(state, row)| simplex_gradient(row, |k| self.counts(statistics, state)[k]);
        self.weights.rows().enumerate().flat_map(of_state).collect()
    }

    fn reestimate(
        &mut self,
        statistics: &Statistics,
        effects: &mut Effects,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) {
        let table = Table::Weights;
        for state in 0..self.weights.height() {
            let counts = self.counts(statistics, state);
            if !rules.reestimate(self.weights.row_mut(state), |k| counts[k], |k| table.at(state, k))
            {
                remarks.push(Remark::NoData { table, state });
            }
        }
        self.components.reestimate(statistics, effects, rules, remarks);
    }
}

/// One column of a state's components, with their weights.
struct MixedNormals(Vec<(f64, Box<dyn Marginal>)>);

impl MixedNormals {
    fn average(&self, of: impl Fn(&dyn Marginal) -> f64) -> f64 {
        self.0.iter().map(|(weight, normal)| weight * of(&**normal)).sum()
    }
}

impl Marginal for MixedNormals {
    fn support(&self) -> Support {
        Support::Real
    }

    fn mean(&self) -> f64 {
        self.average(|normal| normal.mean())
    }

    fn variance(&self) -> f64 {
        let mean = self.mean();
        self.average(|normal| normal.variance() + (normal.mean() - mean).powi(2))
    }

    fn ln_density(&self, value: f64) -> f64 {
        let logs: Vec<f64> =
            self.0.iter().map(|(weight, it)| weight.ln() + it.ln_density(value)).collect();
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        top + logs.iter().map(|ln| (ln - top).exp()).sum::<f64>().ln()
    }

    fn tails(&self, value: f64) -> Tails {
        Tails::mixed(self.0.iter().map(|(weight, normal)| (*weight, normal.tails(value))))
    }

    fn description(&self) -> String {
        format!("a mixture of {} normals", self.0.len())
    }
}

/// The kernel of a mixture.
struct WeightedNormals {
    normals: Normals,
    log_weights: Vec<f64>,
    per_state: usize,
    columns: usize,
}

impl WeightedNormals {
    /// ln(weight × density) of every component in every row.
    fn weighted_logs(&self, strip: &Strip) -> Vectors {
        let mut logs = Vectors::default();
        self.normals.logs(strip, logs.sized(strip.rows * self.log_weights.len()));
        dispatch!(strip.level, simd => for row in logs.chunks_exact_mut(self.log_weights.len()) {
            for (vector, &weight) in row.iter_mut().zip(&self.log_weights) {
                vector.store(vector.load(simd) + weight);
            }
        });
        logs
    }

    /// 1 in each row and lane where some column was observed, and 0 at a gap.
    fn observed(&self, strip: &Strip) -> Vec<Vector> {
        let any =
            |point: &[Vector], lane: usize| point.iter().any(|vector| !vector.0[lane].is_nan());
        let row =
            |point: &[Vector]| Vector(std::array::from_fn(|lane| f64::from(any(point, lane))));
        strip.points(self.columns).chunks_exact(self.columns).map(row).collect()
    }
}

/// Replaces one state's logs by e^(log − largest). Returns their sum, and the largest log.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, logs: &mut [Vector]) -> (f64x8<S>, f64x8<S>) {
    let top = lanes::finite_max(simd, logs);
    let zero = f64x8::splat(simd, 0.0);
    let mut sum = zero;
    for vector in logs {
        let gap = vector.load(simd) - top;
        vector.store(gap.simd_gt(-707.0).select(lanes::exp(gap), zero));
        sum += vector.load(simd);
    }
    (sum.max(1.0), top)
}

impl Kernel for WeightedNormals {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        let (mut logs, observed) = (self.weighted_logs(strip), self.observed(strip));
        let states = out.len() / strip.rows;
        dispatch!(strip.level, simd => {
            let mut components = logs.chunks_exact_mut(self.per_state);
            for (row, observed) in out.chunks_exact_mut(states).zip(&observed) {
                for (vector, components) in row.iter_mut().zip(&mut components) {
                    let (sum, top) = exponentiate(simd, components);
                    vector.store((top + lanes::ln(sum)) * observed.load(simd));
                }
            }
        });
    }

    fn accumulate(&self, strip: &Strip, weights: &[Vector], statistics: &mut Statistics) {
        let (mut responsibilities, observed) = (self.weighted_logs(strip), self.observed(strip));
        let normals = self.log_weights.len();
        let first_count = statistics.values.len() - normals;
        dispatch!(strip.level, simd => {
            let mut components = responsibilities.chunks_exact_mut(self.per_state);
            for (row, observed) in weights.chunks_exact(normals / self.per_state).zip(&observed) {
                for (weight, components) in row.iter().zip(&mut components) {
                    let (sum, _) = exponentiate(simd, components);
                    let scale = weight.load(simd) * observed.load(simd) / sum;
                    for vector in components {
                        vector.store(vector.load(simd) * scale);
                    }
                }
            }
            for (normal, count) in statistics.values[first_count..].iter_mut().enumerate() {
                let mut total = f64x8::splat(simd, 0.0);
                for row in responsibilities.chunks_exact(normals) {
                    total += row[normal].load(simd);
                }
                *count += total.reduce_sum();
            }
        });
        self.normals.accumulate(strip, &responsibilities, statistics);
    }
}
