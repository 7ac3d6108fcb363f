//! The sums behind the checks of each column, which use two kinds of pseudo-residual.
//!
//! A forecast residual is the normal score of a value under its one-step forecast. Under the model
//! these are independent and standard normal, so they serve the Q-Q plot and the autocorrelation.
//! But a value between two states has a small forecast residual, however unlikely it is. So shape
//! and outliers are judged by the residual given a state drawn from γ, which is standard normal
//! too.

use std::f64::consts::FRAC_2_PI;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::autocorrelation::{Autocorrelation, NEAR_LAGS};
use super::bounds::ValueRange;
use super::cycles::Cycles;
use super::dependence::Dependence;
use super::evidence::add_to;
use super::histogram::Histogram;
use super::outliers::{Outlier, Outliers};
use super::shape::Shape;
use crate::engine::predictive::ColumnForecast;
use crate::engine::spans::Span;
use crate::math::{Matrix, draw, normalize};
use crate::model::distribution::Support;
use crate::model::{Model, Sequence, StepModel, Values};

/// Residuals are winsorised here for correlations, which one outlier would otherwise hide.
const WINSOR: f64 = 4.0;
/// About this many of a column's values are kept, to find a distribution that suits them better.
const SAMPLE_SIZE: usize = 2000;

/// What is known of the columns before the pass over the data.
pub struct Columns<'a> {
    pub model: &'a Model,
    pub data: &'a [Sequence],
    /// Each column's distributions, with every term at its centre.
    pub forecasts: Vec<ColumnForecast>,
    pub ranges: Vec<ValueRange>,
    /// The number of symbols in each column, or `None` if it holds numbers.
    symbol_counts: Vec<Option<usize>>,
    outlier_limit: f64,
}

impl<'a> Columns<'a> {
    pub fn new(model: &'a Model, data: &'a [Sequence]) -> Self {
        let forecasts = ColumnForecast::all(model);
        let ranges = ValueRange::of(data, forecasts.len());
        let outlier_limit = Outlier::limit(ranges.iter().map(|range| range.count).sum());
        let symbol_count = |(at, column): (usize, &ColumnForecast)| match column.support() {
            Support::YesNo => Some(2),
            _ => model.emissions.column_kind(at).symbols().map(|symbols| symbols.len()),
        };
        let symbol_counts = forecasts.iter().enumerate().map(symbol_count).collect();
        Self { model, data, forecasts, ranges, symbol_counts, outlier_limit }
    }

    /// Adds Σ `steps[state]` × P(event | state) to `expected`, for each event of column `at`, whose
    /// distributions are in `column`. The events are its symbols if it has any, and otherwise those
    /// of [`ValueRange::events`].
    fn expect(&self, at: usize, column: &ColumnForecast, steps: &[f64], expected: &mut Vec<f64>) {
        for (marginal, &steps) in column.marginals().iter().zip(steps).filter(|(_, it)| **it > 0.0)
        {
            let events = match self.symbol_counts[at] {
                Some(symbols) => (0..symbols).map(|symbol| marginal.mass(symbol as f64)).collect(),
                None => self.ranges[at].events(&**marginal).to_vec(),
            };
            expected.resize(events.len(), 0.0);
            expected
                .iter_mut()
                .zip(events)
                .for_each(|(sum, probability)| *sum += steps * probability);
        }
    }
}

#[derive(Clone, Default)]
pub struct ColumnSums {
    pub histogram: Histogram,
    pub signed: Autocorrelation<NEAR_LAGS>,
    pub cycles: Cycles,
    /// The autocorrelation of the absolute residuals, which shows volatility clustering.
    pub absolute: Autocorrelation<NEAR_LAGS>,
    /// The residuals given each state.
    pub shapes: Vec<Shape>,
    pub outliers: Outliers,
    /// Some of the values, each with its drawn state.
    pub sample: Vec<(usize, f64)>,
    /// The count of each symbol, if the column has symbols.
    pub symbols: Vec<f64>,
    /// The forecast number of steps in each state, if the distributions are constant.
    steps: Vec<f64>,
    /// The forecast count of each event, if the distributions vary.
    expected: Vec<f64>,
}

impl ColumnSums {
    /// The forecast count of each event in column `at`.
    pub fn expected(&self, columns: &Columns, at: usize) -> Vec<f64> {
        let mut expected = self.expected.clone();
        columns.expect(at, &columns.forecasts[at], &self.steps, &mut expected);
        expected
    }

    fn merge(&mut self, other: &Self) {
        self.histogram.merge(&other.histogram);
        self.signed.merge(&other.signed);
        self.cycles.merge(&other.cycles);
        self.absolute.merge(&other.absolute);
        self.shapes.iter_mut().zip(&other.shapes).for_each(|(ours, theirs)| ours.merge(theirs));
        self.outliers.merge(&other.outliers);
        self.sample.extend(&other.sample);
        self.expected.resize(self.expected.len().max(other.expected.len()), 0.0);
        add_to(&mut self.symbols, &other.symbols);
        add_to(&mut self.steps, &other.steps);
        add_to(&mut self.expected, &other.expected);
    }
}

/// The sums behind the checks of every column.
pub struct ResidualSums {
    pub columns: Vec<ColumnSums>,
    pub dependence: Dependence,
}

/// The work on one span.
struct SpanPass<'a> {
    columns: &'a Columns<'a>,
    span: &'a Span<'a>,
    values: &'a Matrix,
    /// The one-step forecasts of the states.
    forecasts: &'a Matrix,
    /// A state for each step, drawn from γ.
    states: Vec<usize>,
    random: Pcg64Mcg,
    /// The winsorised residuals of each kind, with a row for each column and NaN at gaps.
    forecast_residuals: Matrix,
    state_residuals: Matrix,
}

impl SpanPass<'_> {
    /// Adds the value in column `at` and this `row` of the span, and returns whether there is one.
    fn add(
        &mut self,
        sums: &mut ColumnSums,
        at: usize,
        column: &ColumnForecast,
        row: usize,
    ) -> bool {
        let (step, state) = (self.span.steps.start + row, self.states[row]);
        let value = self.values[(step, at)];
        if value.is_nan() {
            return false;
        }
        let jitter = self.random.random();
        let [forecast, residual] = column.residuals(self.forecasts.row(row), state, value, jitter);
        sums.histogram.add(forecast);
        self.forecast_residuals[(at, row)] = forecast.clamp(-WINSOR, WINSOR);
        self.state_residuals[(at, row)] = residual.clamp(-WINSOR, WINSOR);
        sums.shapes[state].add(residual);
        if let Some(count) = sums.symbols.get_mut(value as usize) {
            *count += 1.0;
        }
        if residual.abs() > self.columns.outlier_limit {
            sums.outliers.add(Outlier { sequence: self.span.index, step, state, value, residual });
        }
        if self.random.random::<f64>() * (self.columns.ranges[at].count as f64) < SAMPLE_SIZE as f64
        {
            sums.sample.push((state, value));
        }
        true
    }

    fn add_constant(&mut self, all: &mut [ColumnSums]) {
        for (at, (sums, column)) in all.iter_mut().zip(&self.columns.forecasts).enumerate() {
            for row in 0..self.states.len() {
                if self.add(sums, at, column, row) {
                    add_to(&mut sums.steps, self.forecasts.row(row));
                }
            }
        }
    }

    /// A value whose term is missing is a gap, as it is in the likelihood.
    fn add_varying(&mut self, all: &mut [ColumnSums]) {
        let model = self.columns.model;
        let mut step_model = StepModel::new(model);
        let terms = model.term_values(self.span.sequence, self.span.steps.clone());
        for (row, terms) in terms.rows().enumerate() {
            let columns = ColumnForecast::for_one_step(step_model.at(terms));
            for (at, (sums, column)) in all.iter_mut().zip(&columns).enumerate() {
                if !model.lacks_term(at, terms) && self.add(sums, at, column, row) {
                    self.columns.expect(at, column, self.forecasts.row(row), &mut sums.expected);
                }
            }
        }
    }
}

/// If the model has exact states, `forecasts` given whether each step's drawn state is one of them.
/// Entering one causes an observation, so only within each kind are the weights probabilities.
fn given_kind_of_visit(model: &Model, forecasts: &Matrix, drawn: &[usize]) -> Option<Matrix> {
    let exact = &model.transitions.rates().filter(|rates| !rates.exact.is_empty())?.exact;
    let mut given = forecasts.clone();
    for (row, drawn) in given.rows_mut().zip(drawn) {
        let others = (0..row.len()).filter(|state| exact.contains(state) != exact.contains(drawn));
        others.for_each(|state| row[state] = 0.0);
        normalize(row);
    }
    Some(given)
}

impl ResidualSums {
    pub fn new(columns: &Columns) -> Self {
        let states = columns.model.states.len();
        let blank = |at: usize| ColumnSums {
            shapes: vec![Shape::default(); states],
            symbols: vec![0.0; columns.symbol_counts[at].unwrap_or(0)],
            steps: vec![0.0; states],
            ..Default::default()
        };
        let count = columns.forecasts.len();
        Self {
            columns: (0..count).map(blank).collect(),
            dependence: Dependence::new(columns.model, count),
        }
    }

    pub fn add(&mut self, columns: &Columns, span: &Span, forecasts: &Matrix, gamma: &Matrix) {
        let Values::Numbers(values) = &span.sequence.values else { return };
        if self.columns.is_empty() || span.steps.is_empty() {
            return;
        }
        let mut random =
            Pcg64Mcg::seed_from_u64(((span.index as u64) << 40) ^ span.steps.start as u64);
        let states: Vec<usize> = gamma.rows().map(|row| draw(row, &mut random)).collect();
        let given = given_kind_of_visit(columns.model, forecasts, &states);
        let forecasts = given.as_ref().unwrap_or(forecasts);
        let gaps = || Matrix::filled(self.columns.len(), span.steps.len(), f64::NAN);
        let (forecast_residuals, state_residuals) = (gaps(), gaps());
        let mut pass = SpanPass {
            columns,
            span,
            values,
            forecasts,
            states,
            random,
            forecast_residuals,
            state_residuals,
        };
        match columns.model.emissions_vary() {
            true => pass.add_varying(&mut self.columns),
            false => pass.add_constant(&mut self.columns),
        }
        for (sums, series) in self.columns.iter_mut().zip(pass.forecast_residuals.rows()) {
            sums.signed.add(series.iter().copied());
            sums.cycles.add(series);
            sums.absolute.add(series.iter().map(|z| z.abs() - FRAC_2_PI.sqrt()));
        }
        self.dependence.add(pass.state_residuals);
    }

    pub fn merge(&mut self, other: &Self) {
        self.columns.iter_mut().zip(&other.columns).for_each(|(ours, theirs)| ours.merge(theirs));
        self.dependence.merge(&other.dependence);
    }
}
