//! The checks of each column of numbers, which use two kinds of pseudo-residual.
//!
//! A forecast residual places a value in its one-step forecast. Under the model these are independent
//! and standard normal, so they serve the Q-Q plot and the autocorrelation. But a mixture hides
//! whatever lies between its states. So shape and outliers are judged by the residual given a state
//! drawn from γ, which is standard normal too.

use std::f64::consts::FRAC_2_PI;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::autocorrelation::Autocorrelation;
use super::bounds::{Bounds, Range};
use super::evidence::{Doubt, about, add_to, threshold};
use super::histogram::{Histogram, Quantile};
use super::outliers::{Outlier, Outliers};
use super::remedy::Remedies;
use super::shape::{Departure, Shape};
use super::{Diagnosis, Topic};
use crate::engine::predictive::ColumnForecast;
use crate::engine::spans::Span;
use crate::math::Matrix;
use crate::math::draw;
use crate::model::{Model, Sequence, Values, quoted};

/// Residuals are winsorised here for the autocorrelation, which one outlier would otherwise hide.
const WINSOR: f64 = 4.0;
/// Where a larger share of the values are outliers, the fault is the distribution's shape.
const MOST_OUTLIERS: f64 = 0.02;
/// The smallest Kolmogorov-Smirnov distance that matters.
const LEAST_DISTANCE: f64 = 0.02;

/// The forecast pseudo-residuals of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Residuals {
    /// The column.
    pub column: usize,
    /// The values that are not missing.
    pub count: usize,
    /// Their mean, which should be 0.
    pub mean: f64,
    /// Their standard deviation, which should be 1.
    pub deviation: f64,
    /// The points of a Q-Q plot, from the lowest residual to the highest.
    pub quantiles: Vec<Quantile>,
    /// The autocorrelation at lags 1, 2 and so on, which should be 0.
    pub autocorrelation: Vec<f64>,
    /// Under the model, 95% of autocorrelations are smaller than this.
    pub band: f64,
    /// The most extreme outliers, the worst first.
    pub outliers: Vec<Outlier>,
    /// The evidence in nats for the column's strongest doubt, or 0 if it has none.
    pub evidence: f64,
}

/// What is known of the columns before the pass over the data.
pub struct Columns<'a> {
    model: &'a Model,
    data: &'a [Sequence],
    forecasts: Vec<ColumnForecast>,
    ranges: Vec<Range>,
    /// For each column and state, the probabilities that [`Bounds`] adds up.
    beyond: Vec<Vec<[f64; 4]>>,
    outlier_limit: f64,
}

impl<'a> Columns<'a> {
    pub fn new(model: &'a Model, data: &'a [Sequence]) -> Self {
        let forecasts = ColumnForecast::all(model);
        let ranges = Range::of(data, forecasts.len());
        let beyond = |(column, range): (&ColumnForecast, &Range)| {
            column.marginals().iter().map(|it| range.probabilities(&**it, column)).collect()
        };
        let beyond = forecasts.iter().zip(&ranges).map(beyond).collect();
        let outlier_limit = Outlier::limit(ranges.iter().map(|range| range.count).sum());
        Self { model, data, forecasts, ranges, beyond, outlier_limit }
    }
}

#[derive(Clone, Default)]
struct ColumnSums {
    histogram: Histogram,
    signed: Autocorrelation,
    /// That of the absolute residuals, which shows volatility clustering.
    absolute: Autocorrelation,
    /// The residuals given each state.
    shapes: Vec<Shape>,
    outliers: Outliers,
    bounds: Bounds,
}

/// The sums behind the checks of every column.
pub struct ResidualSums(Vec<ColumnSums>);

impl ResidualSums {
    pub fn new(columns: &Columns) -> Self {
        let shapes = vec![Shape::default(); columns.model.states.len()];
        Self(
            columns
                .forecasts
                .iter()
                .map(|_| ColumnSums { shapes: shapes.clone(), ..Default::default() })
                .collect(),
        )
    }

    pub fn add(&mut self, columns: &Columns, span: &Span, forecasts: &Matrix, posteriors: &Matrix) {
        let Values::Numbers(rows) = &span.sequence.values else { return };
        let mut random =
            Pcg64Mcg::seed_from_u64(((span.index as u64) << 40) ^ span.steps.start as u64);
        let states: Vec<usize> = posteriors.rows().map(|gamma| draw(gamma, &mut random)).collect();
        for (at, (sums, column)) in self.0.iter_mut().zip(&columns.forecasts).enumerate() {
            let mut series = vec![f64::NAN; states.len()];
            let mut expected_steps = vec![0.0; forecasts.width()];
            for (row, step) in span.steps.clone().enumerate() {
                let (value, forecast, state) = (rows[(step, at)], forecasts.row(row), states[row]);
                if value.is_nan() {
                    continue;
                }
                let jitter = random.random();
                let residual = column.residual(forecast, value, jitter);
                sums.histogram.add(residual);
                series[row] = residual.clamp(-WINSOR, WINSOR);
                add_to(&mut expected_steps, forecast);

                let residual = column.state_residual(state, value, jitter);
                sums.shapes[state].add(residual);
                if residual.abs() > columns.outlier_limit {
                    sums.outliers.add(Outlier { sequence: span.index, step, value, residual });
                }
            }
            for (&probabilities, steps) in columns.beyond[at].iter().zip(expected_steps) {
                sums.bounds.add(probabilities, steps);
            }
            sums.signed.add(series.iter().copied());
            sums.absolute.add(series.iter().map(|z| z.abs() - FRAC_2_PI.sqrt()));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            ours.histogram.merge(&theirs.histogram);
            ours.signed.merge(&theirs.signed);
            ours.absolute.merge(&theirs.absolute);
            ours.shapes
                .iter_mut()
                .zip(&theirs.shapes)
                .for_each(|(ours, theirs)| ours.merge(theirs));
            ours.outliers.merge(&theirs.outliers);
            ours.bounds.merge(&theirs.bounds);
        }
    }

    pub fn report(&self, columns: &Columns, found: &mut Diagnosis) {
        let (mut misfits, mut memories) = (Vec::new(), Vec::new());
        for (at, sums) in self.0.iter().enumerate().filter(|(_, it)| it.histogram.count() > 0.0) {
            let check = ColumnCheck { columns, at, sums };
            let (misfit, memory) = (check.misfits(), check.memory());
            let evidence = misfit.iter().chain(&memory).map(|it| it.evidence).fold(0.0, f64::max);
            found.residuals.push(check.summary(evidence));
            misfits.extend(misfit);
            memories.extend(memory);
        }
        if !found.residuals.is_empty() {
            let well = "The values scatter about their forecasts as the model says they should.";
            found.findings.extend(Topic::Residuals.findings(misfits, well));
            let well = "The residuals show no autocorrelation that matters.";
            found.findings.extend(Topic::Memory.findings(memories, well));
        }
    }
}

/// The tests of one column.
struct ColumnCheck<'a> {
    columns: &'a Columns<'a>,
    at: usize,
    sums: &'a ColumnSums,
}

impl ColumnCheck<'_> {
    fn summary(&self, evidence: f64) -> Residuals {
        let histogram = &self.sums.histogram;
        Residuals {
            column: self.at,
            count: histogram.count() as usize,
            mean: histogram.mean(),
            deviation: histogram.deviation(),
            quantiles: histogram.quantiles(),
            autocorrelation: self.sums.signed.by_lag(),
            band: 1.96 / histogram.count().sqrt(),
            outliers: self.sums.outliers.worst.clone(),
            evidence,
        }
    }

    fn column_count(&self) -> usize {
        self.columns.forecasts.len()
    }

    fn remedies(&self) -> Remedies<'_> {
        let column = self.columns.model.reading.columns.get(self.at).map(String::as_str);
        Remedies { column, range: &self.columns.ranges[self.at] }
    }

    /// `problem` is what follows "The values" in the sentence.
    fn doubt(&self, (problem, evidence): (String, f64), remedy: String) -> Doubt {
        let of = match self.column_count() {
            1 => String::new(),
            _ => format!(" of {}", self.columns.model.data_column(self.at)),
        };
        Doubt { evidence, sentence: format!("The values{of} {problem}. {remedy}") }
    }

    /// The worst departure from the standard normal, in all the states together or in one of them.
    fn departure(&self) -> Option<(Option<usize>, Departure, f64)> {
        let (shapes, mut pooled) = (&self.sums.shapes, Shape::default());
        shapes.iter().for_each(|shape| pooled.merge(shape));
        let samples = 2 * self.column_count();
        let each = shapes
            .iter()
            .enumerate()
            .map(|(state, it)| (Some(state), it.departure(samples * shapes.len())));
        // Of equals the last is taken, so a model of one state is not told its name.
        each.chain([(None, pooled.departure(samples))])
            .filter_map(|(state, found)| {
                found.map(|(departure, evidence)| (state, departure, evidence))
            })
            .max_by(|a, b| a.2.total_cmp(&b.2))
    }

    /// What is wrong with the distribution of the values.
    fn misfits(&self) -> Vec<Doubt> {
        let (Columns { model, data, .. }, ColumnSums { bounds, outliers, .. }) =
            (self.columns, self.sums);
        let (range, remedies) = (&self.columns.ranges[self.at], self.remedies());
        let (tests, are_counts) =
            (4 * self.column_count(), self.columns.forecasts[self.at].is_discrete());
        let mut doubts = Vec::new();

        let departure = self.departure();
        if let Some((state, departure, evidence)) = departure {
            let place = state
                .map_or(String::new(), |state| format!("in {} ", quoted(&model.states[state])));
            doubts.push(self.doubt(
                (place + &departure.describe(are_counts), evidence),
                remedies.departure(departure),
            ));
        }
        // A wrong mean or spread leaves the model's range empty at one end, without any true bound.
        let bound = bounds
            .never_negative(range, tests)
            .or_else(|| bounds.bounded(range, tests).filter(|_| departure.is_none()));
        doubts.extend(bound.map(|it| self.doubt(it, remedies.other_distribution())));
        let zeros = bounds.excess_zeros(range, tests).filter(|_| are_counts);
        doubts.extend(zeros.map(|it| self.doubt(it, remedies.zeros())));
        let are_few = outliers.count as f64 <= (MOST_OUTLIERS * range.count as f64).max(3.0);
        if let Some(worst) = outliers.worst.first().filter(|_| are_few || departure.is_none()) {
            doubts.push(self.doubt(
                (outliers.describe(data), worst.residual.powi(2) / 2.0),
                remedies.outliers(),
            ));
        }

        let distance = self.sums.histogram.distance_from_normal();
        let evidence = 2.0 * range.count as f64 * distance * distance;
        if doubts.is_empty() && distance > LEAST_DISTANCE && evidence > threshold(tests) {
            let problem = format!(
                "do not follow their forecast distributions: the Kolmogorov-Smirnov distance is {}",
                about(distance)
            );
            doubts.push(self.doubt((problem, evidence), remedies.other_distribution()));
        }
        doubts
    }

    /// What the earlier values say of the next one, beyond what the states take from them.
    fn memory(&self) -> Option<Doubt> {
        let columns = self.column_count();
        if let Some(it) = self.sums.signed.strongest(2 * columns) {
            let problem = format!(
                "are autocorrelated beyond what the states explain: {} at lag {}",
                about(it.value),
                it.lag
            );
            return Some(
                self.doubt(
                    (problem, it.evidence),
                    self.remedies().autocorrelation(it.lag, it.value),
                ),
            );
        }
        // Products of absolute residuals are skewed, so this test gets a higher threshold.
        let it = self.sums.absolute.strongest(20 * columns).filter(|it| it.value > 0.0)?;
        let problem = format!(
            "show volatility clustering: the absolute residuals correlate by {} at lag {}",
            about(it.value),
            it.lag
        );
        Some(self.doubt((problem, it.evidence), "Try more states.".into()))
    }
}
