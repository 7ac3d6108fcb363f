//! One column's values, and each state's density over their range, computed in the background.

use std::f64::consts::PI;
use std::ops::Range;

use crate::engine::{Checkpoints, Engine};
use crate::math::thinned;
use crate::model::distribution::Support;
use crate::model::{ColumnKind, Marginal, Model, Sequence, Values};
use crate::tui::analysis::overview::digest::Spread;
use crate::tui::labels::column_name;
use crate::tui::plot;

/// The most values that the histogram samples. More would not change the picture.
const MAX_VALUES: usize = 100_000;
/// The number of steps whose covariates a density is averaged over.
const COVARIATE_STEPS: usize = 100;
/// The number of points at which a density is evaluated.
pub(super) const POINTS: usize = 400;
/// The most components of a mixture that are drawn.
const MAX_COMPONENTS: usize = 8;

/// The model at one step's covariates, and each state's γ at that step.
pub(super) struct AtStep {
    model: Model,
    weights: Vec<f64>,
}

/// The model at a sample of the steps. It is empty unless the emissions depend on covariates.
pub(super) fn over_covariates(
    engine: &Engine,
    sequence: &Sequence,
    checkpoints: &Checkpoints,
) -> Vec<AtStep> {
    let model = engine.model();
    let at = |step: usize| {
        let terms = model.term_values(sequence, step..step + 1);
        let is_known = !terms.flat().iter().any(|term| term.is_nan());
        let trellis = is_known
            .then(|| checkpoints.forward_backward(engine, sequence, step..step + 1).ok())??;
        let weights =
            (0..model.states.len()).map(|state| trellis.gamma(step, state).to_f64()).collect();
        Some(AtStep { model: model.at(terms.flat()).into_owned(), weights })
    };
    let varies = model.emissions_vary() && model.symbols().is_none();
    let len = if varies && checkpoints.path().is_some() { sequence.len() } else { 0 };
    thinned(len, COVARIATE_STEPS).filter_map(at).collect()
}

/// One state's distribution of one column.
pub(super) struct Density {
    pub state: usize,
    /// The density at [`POINTS`] evenly spaced points of the column's range.
    pub heights: Vec<f64>,
    /// For each component of a mixture, its density at those points times its weight.
    pub components: Vec<Vec<f64>>,
    /// The probability of exactly 0, where the other values have a density.
    pub zero: f64,
    pub description: String,
}

pub(super) struct ColumnFit {
    pub label: String,
    pub support: Support,
    /// The names of the categories. It is empty if the values are numbers.
    pub names: Vec<String>,
    pub range: Range<f64>,
    pub densities: Vec<Density>,
    /// Whether the densities are averages over the covariates. The descriptions are then of the
    /// base parameters.
    pub is_averaged: bool,
    /// The sampled values, without the zeros if those have a probability of their own.
    sorted: Vec<f64>,
    /// How many values were sampled, zeros included.
    count: usize,
}

impl ColumnFit {
    pub fn new(
        model: &Model,
        sequence: &Sequence,
        column: usize,
        states: &[usize],
        steps: &[AtStep],
    ) -> Option<Self> {
        let Values::Numbers(rows) = &sequence.values else { return None };
        // A binomial with a column of trials has a distribution only at a step.
        let marginal = |&state: &usize| {
            let at_first_step = || steps.first()?.model.emissions.marginal(state, column);
            model.emissions.marginal(state, column).or_else(at_first_step)
        };
        let marginals: Vec<_> = states.iter().map(marginal).collect::<Option<_>>()?;
        let support = marginals.first()?.support();
        let values =
            thinned(rows.height(), MAX_VALUES).map(|step| support.canonical(rows[(step, column)]));
        let mut sorted: Vec<_> = values.filter(|value| value.is_finite()).collect();
        let count = sorted.len();
        let zero_mass =
            |marginal: &dyn Marginal| if support.is_discrete() { 0.0 } else { marginal.mass(0.0) };
        if marginals.iter().any(|marginal| zero_mass(&**marginal) > 0.0) {
            sorted.retain(|&value| value != 0.0);
        }
        sorted.sort_unstable_by(f64::total_cmp);
        let names = match model.observed_columns().swap_remove(column).kind {
            ColumnKind::Number => Vec::new(),
            ColumnKind::YesNo => vec!["no".into(), "yes".into()],
            ColumnKind::Symbols(symbols) => symbols.to_vec(),
        };
        let range = match support {
            _ if !names.is_empty() => -0.5..names.len() as f64 - 0.5,
            Support::Circle => -PI..PI,
            _ => shown_range(&sorted, &marginals, support),
        };
        let heights = |marginal: &dyn Marginal, weight: f64| {
            Vec::from_iter(points(&range, support).map(|x| weight * marginal.density(x)))
        };
        let density = |(&state, marginal): (&usize, &dyn Marginal)| {
            let total: f64 = steps.iter().map(|step| step.weights[state]).sum();
            let at_step = |step: &AtStep| {
                Some((step.model.emissions.marginal(state, column)?, step.weights[state] / total))
            };
            let parts: Vec<_> = steps.iter().filter(|_| total > 0.0).filter_map(at_step).collect();
            let add = |a: Vec<f64>, b: Vec<f64>| a.into_iter().zip(b).map(|(a, b)| a + b).collect();
            let averaged = parts.iter().map(|(part, weight)| heights(&**part, *weight)).reduce(add);
            let zeros = parts.iter().map(|(part, weight)| weight * zero_mass(&**part));
            let components =
                model.emissions.components(state, column).into_iter().take(MAX_COMPONENTS);
            Density {
                state,
                heights: averaged.unwrap_or_else(|| heights(marginal, 1.0)),
                components: components.map(|(weight, part)| heights(&*part, weight)).collect(),
                zero: zeros.reduce(|a, b| a + b).unwrap_or_else(|| zero_mass(marginal)),
                description: marginal.description(),
            }
        };
        let densities = states.iter().zip(marginals.iter().map(Box::as_ref)).map(density).collect();
        let label = column_name(model, column).unwrap_or("value".into());
        Some(Self {
            label,
            support,
            names,
            range,
            densities,
            is_averaged: !steps.is_empty(),
            sorted,
            count,
        })
    }

    /// The distinct points at which the densities were evaluated.
    pub fn points(&self) -> Vec<f64> {
        let mut points = Vec::from_iter(points(&self.range, self.support));
        points.dedup();
        points
    }

    /// The entry of `heights` whose point is nearest to `x`.
    pub fn at(&self, heights: &[f64], x: f64) -> f64 {
        let place = (x - self.range.start) / (self.range.end - self.range.start) * POINTS as f64;
        heights[(place as usize).min(POINTS - 1)]
    }

    /// The sum of the states' densities at `x`, each times its share.
    pub fn total(&self, shares: &[f64], x: f64) -> f64 {
        self.densities.iter().map(|it| shares[it.state] * self.at(&it.heights, x)).sum()
    }

    /// The share of the values that are exactly 0 and are left out of the histogram.
    pub fn zeros(&self) -> f64 {
        1.0 - self.sorted.len() as f64 / self.count.max(1) as f64
    }

    /// The histogram as a density, with bins that suit a plot of so many `columns`.
    pub fn histogram(&self, columns: u16) -> impl Fn(f64) -> f64 {
        let columns = f64::from(columns.max(1));
        let bins = (2.0 * (self.count as f64).powf(0.4)).max(6.0);
        let cell = (self.range.end - self.range.start) / columns;
        let width = cell * (columns / bins).ceil();
        let (origin, width) = match self.support.is_discrete() {
            true if !self.names.is_empty() => (-0.5, 1.0),
            true => (-0.5, width.floor().max(cell.ceil())),
            false => (self.range.start, width),
        };
        move |x| {
            let from = origin + ((x - origin) / width).floor() * width;
            let below = |edge: f64| self.sorted.partition_point(|&value| value < edge);
            (below(from + width) - below(from)) as f64 / self.count.max(1) as f64 / width
        }
    }
}

/// Evenly spaced points in `range`. They are rounded, and may then repeat, if the values are whole.
fn points(range: &Range<f64>, support: Support) -> impl Iterator<Item = f64> {
    let x = |at: usize| range.start + (range.end - range.start) * (at as f64 + 0.5) / POINTS as f64;
    (0..POINTS).map(x).map(move |x| if support.is_discrete() { x.round() + 0.0 } else { x })
}

/// The range of the values, without the far outliers that would compress the rest into one bar.
/// With no values, it covers the bulk of every distribution.
fn shown_range(sorted: &[f64], marginals: &[Box<dyn Marginal>], support: Support) -> Range<f64> {
    let Some(last) = sorted.len().checked_sub(1) else {
        let ends = marginals
            .iter()
            .flat_map(|marginal| [0.002, 0.998].map(|share| marginal.quantile(share)));
        let Spread { low, high, .. } = Spread::over(ends);
        return plot::extent(low, high);
    };
    let tail = if last < 20 { 0 } else { 1 + last / 200 };
    let bulk = plot::extent(sorted[tail], sorted[last - tail]);
    let (max_extension, margin) = ((bulk.end - bulk.start) / 3.0, (bulk.end - bulk.start) / 12.0);
    let low = sorted[0].clamp(bulk.start - max_extension, bulk.start);
    let high = sorted[last].clamp(bulk.end, bulk.end + max_extension);
    let (least, greatest) = support.bounds();
    match support.is_discrete() {
        true => (low - margin).max(least).floor() - 0.5..(high + margin).ceil() + 0.5,
        false => (low - margin).max(least)..(high + margin).min(greatest),
    }
}
