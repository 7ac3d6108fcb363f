//! The findings about each column: its distribution, its serial dependence, and its independence of
//! the others.

use super::bounds::Bounds;
use super::evidence::{Count, Doubt, Problem, about, threshold};
use super::frequencies::worst;
use super::histogram::Quantile;
use super::outliers::Outlier;
use super::remedy::{Remedies, TRAIN};
use super::residuals::{ColumnSums, Columns, ResidualSums};
use super::shape::{Departure, Shape};
use super::{Diagnosis, Topic, memory_findings};
use crate::math::significant;
use crate::model::distribution::{Support, WeightedData};
use crate::model::{ColumnKind, Section, counted, quoted};

/// Where a larger share of the values are outliers, the misfit is reported as one of shape.
const MOST_OUTLIERS: f64 = 0.02;
/// A point mass must occur at least this many times in a state's sample.
const FEWEST_REPEATS: usize = 20;
/// It must also make up more than this share of that sample.
const MASS_SHARE: f64 = 0.6;
/// The smallest Kolmogorov-Smirnov distance that matters.
const LEAST_DISTANCE: f64 = 0.02;

/// The forecast pseudo-residuals of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Residuals {
    /// The column's index.
    pub column: usize,
    /// The number of values that are not missing.
    pub count: usize,
    /// The residuals' mean, which should be 0.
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

pub fn report(all: &ResidualSums, columns: &Columns, found: &mut Diagnosis) {
    let (mut misfits, mut serial_doubts) = (Vec::new(), Vec::new());
    for (at, sums) in all.columns.iter().enumerate().filter(|(_, it)| it.histogram.count() > 0.0) {
        let check = ColumnCheck { columns, at, sums };
        let misfit = if sums.symbols.is_empty() {
            check.misfits()
        } else {
            Vec::from_iter(check.frequency())
        };
        let serial_dependence = check.serial_dependence();
        let evidence =
            misfit.iter().chain(&serial_dependence).map(|it| it.evidence).fold(0.0, f64::max);
        found.residuals.push(check.summary(evidence));
        misfits.extend(misfit);
        serial_doubts.extend(serial_dependence);
    }
    misfits.extend(dependence(all, columns));
    if !found.residuals.is_empty() {
        let if_good = "The values are consistent with their forecast distributions.";
        found.findings.extend(Topic::Residuals.findings(misfits, if_good));
        let if_good = "The residuals show no autocorrelation that matters.";
        let pairs = all.columns.iter().map(|sums| sums.signed.pairs(1)).fold(0.0, f64::max);
        found.findings.extend(memory_findings(serial_doubts, pairs, if_good));
    }
}

fn dependence(all: &ResidualSums, columns: &Columns) -> Option<Doubt> {
    let pairs = all.dependence.correlated();
    let (pair, others) = pairs.split_first()?;
    let [first, second] = pair.columns.map(|at| columns.model.data_column(at));
    let others = match others.len() {
        0 => String::new(),
        count => format!(", and {} too", counted(count, "more pair")),
    };
    let remedy = match columns.model.normals() {
        Some(_) => "`--covariance full`".into(),
        None => format!("`--formula '{second} ~ {first}'`, or more states"),
    };
    let sentence = format!(
        "The columns are not independent given the state: the residuals of {first} and {second} \
         correlate by {}{others}. Try {remedy}.",
        about(pair.correlation)
    );
    Some(Doubt { evidence: pair.evidence, sentence })
}

/// One value that makes up most of a state's sample.
#[derive(Clone, Copy)]
struct RepeatedValue {
    state: usize,
    value: f64,
    share: f64,
    count: usize,
}

/// A significant departure of the residuals from the standard normal.
#[derive(Clone, Copy)]
struct ShapeMisfit {
    /// The state whose residuals depart, or `None` for those of all states together.
    state: Option<usize>,
    departure: Departure,
    evidence: f64,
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
        let model = self.columns.model;
        let remembered = || model.reading.columns.get(self.at).map(String::as_str);
        let mut samples = vec![Vec::new(); model.states.len()];
        let outliers = self.sums.outliers.worst.iter().map(|it| (it.state, it.value));
        let missed = outliers.filter(|outlier| !self.sums.sample.contains(outlier));
        self.sums
            .sample
            .iter()
            .copied()
            .chain(missed)
            .for_each(|(state, value)| samples[state].push(value));
        let terms = model.parsed_terms().unwrap_or_default();
        let effects = model.effects.list.iter().filter(|it| {
            it.base.section() == Section::Emissions
                && it.base.column().is_none_or(|own| own == self.at)
        });
        let lags = effects
            .filter_map(|effect| Some(terms.get(effect.term)?.lookback()))
            .max()
            .unwrap_or(0);
        Remedies {
            lags: model.transitions.durations().is_none().then_some(lags),
            is_left_skewed: self
                .shape_misfit(&[])
                .is_some_and(|it| matches!(it.departure, Departure::Skewed(..0.0))),
            column: model.emissions.column_name(self.at).or_else(remembered),
            range: &self.columns.ranges[self.at],
            marginal: &*self.columns.forecasts[self.at].marginals()[0],
            samples,
        }
    }

    /// The symbol whose count is furthest from its forecast, if that is a doubt.
    fn frequency(&self) -> Option<Doubt> {
        let counts = self.sums.symbols.iter().zip(self.sums.expected(self.columns, self.at));
        let counts =
            Vec::from_iter(counts.map(|(&observed, expected)| Count { observed, expected }));
        let symbol = worst(&counts, self.column_count())?;
        let name = match &self.columns.model.columns()?[self.at].kind {
            ColumnKind::Symbols(symbols) => quoted(&symbols[symbol]),
            _ => symbol.to_string(),
        };
        let description = format!("are {name} {}", counts[symbol].describe());
        Some(self.doubt(Problem { evidence: counts[symbol].evidence(), description }, TRAIN))
    }

    fn doubt(&self, Problem { evidence, description }: Problem, remedy: &str) -> Doubt {
        let of = match self.column_count() {
            1 => String::new(),
            _ => format!(" of {}", self.columns.model.data_column(self.at)),
        };
        Doubt { evidence, sentence: format!("The values{of} {description}. {remedy}") }
    }

    /// The worst departure from the standard normal, in all the states together or in one of them.
    /// The states that have a point mass are left out.
    fn shape_misfit(&self, masses: &[RepeatedValue]) -> Option<ShapeMisfit> {
        let (mut shapes, mut pooled) = (self.sums.shapes.clone(), Shape::default());
        masses.iter().for_each(|mass| shapes[mass.state] = Shape::default());
        shapes.iter().for_each(|shape| pooled.merge(shape));
        let samples = 2 * self.column_count();
        let each = shapes
            .iter()
            .enumerate()
            .map(|(state, it)| (Some(state), it.departure(samples * shapes.len())));
        // A tie goes to the last, so the finding for a model of one state names no state.
        each.chain([(None, pooled.departure(samples))])
            .filter_map(|(state, found)| {
                found.map(|(departure, evidence)| ShapeMisfit { state, departure, evidence })
            })
            .max_by(|a, b| a.evidence.total_cmp(&b.evidence))
    }

    /// The states in which most sampled values are one value that the model gives no probability.
    fn point_masses(&self, samples: &[Vec<f64>]) -> Vec<RepeatedValue> {
        let column = &self.columns.forecasts[self.at];
        let find = |(state, sample): (usize, &Vec<f64>)| {
            // A value that is over half of a sample is its median.
            let value = WeightedData { values: sample, ..Default::default() }.median(|value| value);
            let count = sample.iter().filter(|&&other| other == value).count();
            let share = count as f64 / sample.len() as f64;
            let is_mass = count >= FEWEST_REPEATS
                && share > MASS_SHARE
                && column.marginals()[state].mass(value) == 0.0;
            (is_mass && !column.is_discrete()).then_some(RepeatedValue {
                state,
                value,
                share,
                count,
            })
        };
        samples.iter().enumerate().filter_map(find).collect()
    }

    /// The doubts about the distribution of the values.
    fn misfits(&self) -> Vec<Doubt> {
        let (Columns { model, data, .. }, outliers) = (self.columns, &self.sums.outliers);
        let bounds = Bounds::new(&self.sums.expected(self.columns, self.at));
        let (range, remedies) = (&self.columns.ranges[self.at], self.remedies());
        let (tests, are_counts) =
            (4 * self.column_count(), self.columns.forecasts[self.at].is_discrete());
        let mut doubts = Vec::new();

        let masses = self.point_masses(&remedies.samples);
        doubts.extend(masses.first().map(|&RepeatedValue { state, value, share, count }| {
            let (name, shown) = (quoted(&model.states[state]), significant(value, 6));
            let description = format!(
                "in {name} have a point mass, which a density cannot describe: {:.0}% of them are \
                 {shown}",
                100.0 * share
            );
            self.doubt(Problem { evidence: count as f64, description }, &remedies.point_mass(value))
        }));
        let misfit = self.shape_misfit(&masses);
        if let Some(ShapeMisfit { state, departure, evidence }) = misfit {
            let place = state
                .map_or(String::new(), |state| format!("in {} ", quoted(&model.states[state])));
            let problem =
                Problem { evidence, description: place + &departure.describe(are_counts) };
            doubts.push(self.doubt(problem, &remedies.departure(departure)));
        }
        // A wrong mean or spread leaves the model's range empty at one end, without any true bound.
        let bound = bounds
            .never_negative(range, tests)
            .or_else(|| bounds.bounded(range, tests).filter(|_| misfit.is_none()))
            .filter(|_| masses.is_empty());
        doubts.extend(bound.map(|it| self.doubt(it, &remedies.other_distribution())));
        let zeros = bounds.excess_zeros(range, tests);
        doubts.extend(zeros.map(|it| self.doubt(it, &remedies.zeros())));
        let are_few = outliers.count as f64 <= (MOST_OUTLIERS * range.count as f64).max(3.0);
        // Angles are bounded, so they have no outliers.
        let is_linear = self.columns.forecasts[self.at].support() != Support::Circle;
        if let Some(worst) =
            outliers.worst.first().filter(|_| is_linear && (are_few || misfit.is_none()))
        {
            let (evidence, description) = (worst.residual.powi(2) / 2.0, outliers.describe(data));
            doubts.push(self.doubt(Problem { evidence, description }, &remedies.outliers()));
        }

        let distance = self.sums.histogram.distance_from_normal();
        let evidence = 2.0 * range.count as f64 * distance * distance;
        if doubts.is_empty() && distance > LEAST_DISTANCE && evidence > threshold(tests) {
            let description = format!(
                "do not follow their forecast distributions: the Kolmogorov-Smirnov distance is {}",
                about(distance)
            );
            doubts.push(
                self.doubt(Problem { evidence, description }, &remedies.other_distribution()),
            );
        }
        doubts
    }

    /// The doubt about autocorrelation in the residuals or in their absolute values, if there is
    /// one.
    fn serial_dependence(&self) -> Option<Doubt> {
        let columns = self.column_count();
        let cycle = self.sums.cycles.strongest();
        let period = cycle.as_ref().map(|it| it.lag);
        if let Some(it) = self.sums.signed.strongest(2 * columns).or(cycle) {
            let description = format!(
                "are autocorrelated beyond what the states explain: {} at lag {}",
                about(it.value),
                it.lag
            );
            let remedy =
                self.remedies().autocorrelation(it.lag, &self.sums.signed.by_lag(), period);
            return Some(self.doubt(Problem { evidence: it.evidence, description }, &remedy));
        }
        // Products of absolute residuals are skewed, so this test gets a higher threshold.
        let it = self.sums.absolute.strongest(20 * columns).filter(|it| it.value > 0.0)?;
        let description = format!(
            "show volatility clustering: the absolute residuals correlate by {} at lag {}",
            about(it.value),
            it.lag
        );
        Some(self.doubt(Problem { evidence: it.evidence, description }, "Try more states."))
    }
}
