//! Each state's distribution, over a histogram of the data.

use std::f64::consts::PI;
use std::ops::Range;

use super::axis::{Axis, Ticks, extent};
use super::chart::{
    Figure, INK, LegendEntry, MAX_COLOURED_STATES, PALE, Panel, Point, Row, Shape, Swatch,
    state_colour,
};
use super::{Figures, Result, unavailable};
use crate::engine::Undefined;
use crate::math::{Matrix, largest, significant, thinned};
use crate::model::{Marginal, Model, Names};

/// The most columns that get a panel, and the most symbols that get bars.
const MAX_COLUMNS: usize = 8;
const MAX_SYMBOLS: usize = 30;
/// The most values that a histogram is made from. Longer data is thinned evenly.
const MAX_VALUES: usize = 500_000;
/// The most steps whose covariates a density is averaged over.
const COVARIATE_STEPS: usize = 150;
const CURVE_POINTS: usize = 240;
/// The most bars in a histogram of counts. Over a wider range, a bar holds several counts.
const MAX_COUNT_BARS: f64 = 70.0;

/// A model without effects, and the weight of each of its states in the data's distribution.
struct WeightedModel {
    model: Model,
    weights: Vec<f64>,
}

/// The model itself, or, if its emissions depend on covariates, the model at a sample of the data's
/// steps.
fn weighted_models(figures: &Figures) -> Result<Vec<WeightedModel>> {
    let (model, decoding) = (figures.model(), figures.decoding()?);
    let at_centres = || model.at(&vec![f64::NAN; model.terms().len()]).into_owned();
    if decoding.shares.is_empty() {
        return Ok(vec![WeightedModel {
            weights: model.long_run_shares().swap_remove(0),
            model: at_centres(),
        }]);
    }
    let mut weighted_models = Vec::new();
    if model.emissions_vary() {
        let mut chosen = thinned(figures.steps(), COVARIATE_STEPS).peekable();
        let mut count = 0;
        decoding.each_posterior(
            figures.engine,
            figures.data,
            |_, it| 0..it.len(),
            |index, step, gamma| {
                let is_chosen = chosen.next_if_eq(&count).is_some();
                count += 1;
                if is_chosen {
                    let terms = model.term_values(&figures.data[index], step..step + 1);
                    if !terms.flat().iter().any(|term| term.is_nan()) {
                        weighted_models.push(WeightedModel {
                            model: model.at(terms.flat()).into_owned(),
                            weights: gamma.to_vec(),
                        });
                    }
                }
            },
        )?;
    }
    if weighted_models.is_empty() {
        return Ok(vec![WeightedModel { model: at_centres(), weights: decoding.shares.clone() }]);
    }
    let count = weighted_models.len() as f64;
    weighted_models.iter_mut().flat_map(|it| &mut it.weights).for_each(|weight| *weight /= count);
    Ok(weighted_models)
}

/// The distribution of one column over all the data.
struct Mixture(Vec<Component>);

struct Component {
    state: usize,
    weight: f64,
    marginal: Box<dyn Marginal>,
}

impl Mixture {
    fn new(weighted_models: &[WeightedModel], column: usize) -> Self {
        let parts = weighted_models.iter().flat_map(|WeightedModel { model, weights }| {
            let part = move |(state, &weight)| {
                let marginal = model.emissions.marginal(state, column)?;
                Some(Component { state, weight, marginal })
            };
            weights.iter().enumerate().filter_map(part)
        });
        Self(parts.collect())
    }

    /// Each state's weighted sum of `of`, with a row for each state and a column for each of `xs`.
    fn by_state(
        &self,
        states: usize,
        xs: &[f64],
        of: impl Fn(&dyn Marginal, f64) -> f64,
    ) -> Matrix {
        let mut sums = Matrix::filled(states, xs.len(), 0.0);
        for Component { state, weight, marginal } in &self.0 {
            sums.row_mut(*state)
                .iter_mut()
                .zip(xs)
                .for_each(|(sum, &x)| *sum += weight * of(&**marginal, x));
        }
        sums
    }
}

pub fn draw(figures: &Figures) -> Result<Figure> {
    let model = figures.model();
    Undefined::check_observations(model)?;
    if model.states.len() > MAX_COLOURED_STATES {
        return unavailable(format!(
            "a figure of densities can show at most {MAX_COLOURED_STATES} states"
        ));
    }
    let (weighted_models, columns) = (weighted_models(figures)?, model.observed_columns());
    let (mut panels, mut has_numbers, mut is_cut) = (Vec::new(), false, false);
    for (index, title) in figures.titles.iter().enumerate().take(MAX_COLUMNS) {
        if let Some(symbols) = columns[index].symbols() {
            panels.push(bars(title, symbols, &weighted_models, index));
            continue;
        }
        let values = sorted_values(figures, index);
        let panel =
            histogram(title, &values, &Mixture::new(&weighted_models, index), model.states.len());
        is_cut |= [values.first(), values.last()]
            .into_iter()
            .flatten()
            .any(|it| !(panel.x.range.start..=panel.x.range.end).contains(it));
        has_numbers = true;
        panels.push(panel);
    }
    let mut legend = LegendEntry::states(&model.states);
    let mut caption = String::from("The probability of each symbol in each state.");
    if has_numbers {
        legend.push(LegendEntry::new("all states", INK, Swatch::Dashed));
        legend.extend(
            (!figures.data.is_empty()).then(|| LegendEntry::new("data", PALE, Swatch::Fill)),
        );
        caption =
            "Each state's distribution, weighted by its share of the steps, and their sum.".into();
        caption += if weighted_models.len() > 1 {
            " They are averaged over the data's covariates."
        } else {
            ""
        };
        caption += if is_cut { " A few extreme values lie outside the axis." } else { "" };
    }
    if figures.titles.len() > MAX_COLUMNS {
        caption += &format!(
            " Only the first {MAX_COLUMNS} of {} columns are shown.",
            figures.titles.len()
        );
    }
    let height = if panels.len() == 1 { 300.0 } else { 220.0 };
    Ok(Figure { rows: Row::grid(height, 2, panels), legend, caption })
}

pub(super) fn sorted_values(figures: &Figures, column: usize) -> Vec<f64> {
    let mut chosen = thinned(figures.steps(), MAX_VALUES).peekable();
    let tables = figures.data.iter().filter_map(|it| it.values.rows());
    let mut values: Vec<f64> = tables
        .flat_map(|rows| rows.column(column))
        .enumerate()
        .filter_map(|(step, value)| chosen.next_if_eq(&step).map(|_| value))
        .filter(|it| it.is_finite())
        .collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The range of the data without its farthest outliers. With few values, it is the range that holds
/// almost all of each distribution.
fn shown_range(sorted: &[f64], mixture: &Mixture) -> Range<f64> {
    if sorted.len() < 20 {
        let ends = mixture.0.iter().flat_map(|Component { marginal, .. }| {
            [marginal.quantile(0.002), marginal.quantile(0.998)]
        });
        return extent(ends.chain(sorted.iter().copied()));
    }
    let at = |share: f64| sorted[(share * (sorted.len() - 1) as f64) as usize];
    let margin = 0.35 * (at(0.98) - at(0.02));
    if margin > 0.0 {
        at(0.0).max(at(0.02) - margin)..at(1.0).min(at(0.98) + margin)
    } else {
        at(0.0)..at(1.0)
    }
}

/// The range and the number of bins nearest to those given, such that each bin covers equally many
/// of the values to which the data is rounded. Otherwise the bars would alternate in height.
pub(super) fn aligned_bins(sorted: &[f64], range: Range<f64>, count: f64) -> (Range<f64>, f64) {
    let (span, shown) = (range.end - range.start, sorted.iter().filter(|it| range.contains(it)));
    let gaps = shown.clone().zip(shown.clone().skip(1)).map(|(a, b)| b - a);
    let resolution = gaps.filter(|&gap| gap > 1e-9 * span).fold(span, f64::min);
    // A few distinct values are no evidence of rounding.
    let Some(first) = shown.clone().next().filter(|_| resolution < span / 8.0) else {
        return (range, count);
    };
    let width = resolution * (span / count / resolution).round().max(1.0);
    let edge = first - resolution / 2.0;
    let start = edge - width * ((edge - range.start) / width).ceil().max(0.0);
    let count = ((range.end - start) / width).ceil();
    (start..start + count * width, count)
}

fn histogram(title: &str, sorted: &[f64], mixture: &Mixture, states: usize) -> Panel {
    let first = mixture.0.first().map(|Component { marginal, .. }| marginal);
    let (is_count, is_angle) = first.map_or((false, false), |it| (it.is_count(), it.is_circular()));
    let wrapped = |angle: &f64| angle - 2.0 * PI * (angle / (2.0 * PI)).round();
    let mut range =
        if is_angle { -PI..PI } else { Axis::exact("", shown_range(sorted, mixture)).range };
    let mut count = (2.0 * (sorted.len() as f64).cbrt() * if is_angle { 1.0 } else { 1.4 })
        .clamp(8.0, 90.0)
        .round();
    if is_count {
        // Each bin covers equally many integers, or the bars would be uneven for that reason alone.
        let (start, span) = (range.start.round().max(0.0), (range.end - range.start).round() + 1.0);
        let width = (span / MAX_COUNT_BARS).ceil();
        count = (span / width).ceil();
        range = start - 0.5..start - 0.5 + count * width;
    } else if !is_angle {
        (range, count) = aligned_bins(sorted, range, count);
    }
    let width = (range.end - range.start) / count;
    // A mass at 0 has no density to compare with, so its values are counted in the title instead.
    let has_zero =
        !is_count && mixture.0.iter().any(|Component { marginal, .. }| marginal.mass(0.0) > 0.0);
    let zeros = sorted.iter().filter(|&&value| has_zero && value == 0.0).count();
    let mut heights = vec![0.0; count as usize];
    for value in sorted.iter().map(|value| if is_angle { wrapped(value) } else { *value }) {
        if (range.start..=range.end).contains(&value) && !(has_zero && value == 0.0) {
            heights[((value - range.start) / width).min(count - 1.0) as usize] +=
                1.0 / (sorted.len() as f64 * width);
        }
    }
    let points = if is_count { count as usize } else { CURVE_POINTS };
    let xs: Vec<f64> = (0..points)
        .map(|at| range.start + (range.end - range.start) * (at as f64 + 0.5) / points as f64)
        .collect();
    let curves = mixture.by_state(states, &xs, |it, x| match is_count {
        true => (it.below(x + width / 2.0 - 0.5) - it.below(x - width / 2.0 - 0.5)) / width,
        false => it.density(x),
    });
    let total: Vec<f64> = (0..points).map(|at| curves.column(at).sum()).collect();
    // A density may be unbounded at an edge, so the axis is limited by the tallest bar.
    let tallest = extent(heights.iter().copied()).end;
    let peaks =
        total.iter().map(|&peak| if tallest > 0.0 { peak.min(1.5 * tallest) } else { peak });
    let y =
        Axis::from_zero(if is_count { "probability" } else { "density" }, peaks.chain([tallest]));
    let x = Axis::exact(title, range.clone()).with_ticks(if is_count {
        Ticks::Integers
    } else {
        Ticks::Numbers
    });
    let mut panel = Panel::new(x, y);
    if zeros > 0 {
        let percent = significant(100.0 * zeros as f64 / sorted.len() as f64, 2);
        panel.title = format!("{percent}% of the values are 0, and are not drawn");
    }
    let bar = |(bin, &height): (usize, &f64)| {
        let left = range.start + bin as f64 * width;
        (height > 0.0).then_some([(left + 0.04 * width, 0.0), (left + 0.96 * width, height)])
    };
    panel.add(Shape::Boxes(heights.iter().enumerate().filter_map(bar).collect()), PALE);
    let top = panel.y.range.end;
    let curve = |ys: &[f64]| -> Vec<Point> {
        xs.iter().zip(ys).map(|(&x, &y)| (x, if y > top { f64::NAN } else { y })).collect()
    };
    for (state, ys) in curves.rows().enumerate() {
        panel.add(Shape::Line(curve(ys), if is_count { 1.2 } else { 2.0 }), state_colour(state));
        if is_count {
            panel.add(Shape::Dots(curve(ys), 2.2), state_colour(state));
        }
    }
    panel.add(Shape::Dashed(curve(&total), 1.2), INK);
    panel
}

/// Bars of each state's probability of each of the commonest symbols.
fn bars(title: &str, symbols: &Names, weighted_models: &[WeightedModel], column: usize) -> Panel {
    let states = weighted_models[0].weights.len();
    let (mut joint, mut weights) = (Matrix::filled(states, symbols.len(), 0.0), vec![0.0; states]);
    for (WeightedModel { model, weights: shares }, state) in
        weighted_models.iter().flat_map(|it| (0..states).map(move |state| (it, state)))
    {
        // A state that the data never visits still has its probabilities.
        let weight = shares[state].max(1e-100);
        weights[state] += weight;
        let probabilities = model.emissions.symbol_probabilities(state, column);
        joint
            .row_mut(state)
            .iter_mut()
            .zip(probabilities)
            .for_each(|(sum, it)| *sum += weight * it);
    }
    let totals: Vec<f64> = (0..symbols.len()).map(|code| joint.column(code).sum()).collect();
    let shown = match symbols.len() {
        ..=MAX_SYMBOLS => (0..symbols.len()).collect(),
        _ => largest(&totals, MAX_SYMBOLS / 2),
    };
    let height = |state: usize, code: usize| joint[(state, code)] / weights[state];
    let heights = (0..states).flat_map(|state| shown.iter().map(move |&code| height(state, code)));
    let title = if shown.len() < symbols.len() {
        format!("{title} (the commonest {})", shown.len())
    } else {
        title.into()
    };
    let mut panel = Panel::new(
        Axis::named(&title, shown.iter().map(|&code| &symbols[code])),
        Axis::from_zero("probability", heights),
    );
    let width = 0.76 / states as f64;
    for state in 0..states {
        let bar = |(place, &code): (usize, &usize)| {
            let left = place as f64 - 0.38 + state as f64 * width;
            (height(state, code) > 0.0)
                .then_some([(left, 0.0), (left + 0.94 * width, height(state, code))])
        };
        panel.add(
            Shape::Boxes(shown.iter().enumerate().filter_map(bar).collect()),
            state_colour(state),
        );
    }
    panel
}
