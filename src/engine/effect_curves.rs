//! Each parameter as a function of each covariate, with the other covariates at their means.

use std::f64::consts::TAU;

use super::periodic::{periodic_shares, steps_in_cycle};
use super::{Estimate, Scale, Summary};
use crate::engine::data::covariate_values;
use crate::math::Matrix;
use crate::model::term::{Series, Term, TermError};
use crate::model::{Entry, Link, Model, Section, Sequence, StepModel, Table, are_dates};

/// The intervals along a curve, or along each turn of its shortest cycle.
const INTERVALS: usize = 40;
/// The limit on a curve's intervals, which leaves 8 for each day of a year.
const MOST_INTERVALS: usize = 3000;

/// Curves that share their axes, one for each of some states.
#[derive(Clone, Debug, PartialEq)]
pub struct EffectPanel {
    /// What varies along the horizontal axis, with its unit if it is a cycle in dates.
    pub covariate: String,
    /// The quantity that the curves show, such as `move to resting` or `step.mean`.
    pub title: String,
    /// What the vertical axis measures.
    pub measure: &'static str,
    /// Evenly spaced values of the covariate.
    pub xs: Vec<f64>,
    /// Whether `xs` are the hours of a cycle in dates.
    pub is_in_hours: bool,
    /// The names of the values 0, 1, 2 and so on, if they are the days of a week.
    pub names: Vec<String>,
    /// Each state with its estimate at each of `xs`. A transition is listed under the state that it
    /// leaves.
    pub curves: Vec<(usize, Vec<Estimate>)>,
}

impl EffectPanel {
    /// This panel of a cycle in dates, which count in days. A cycle of up to a day is given in
    /// hours, and one of a week with the days' names.
    fn in_calendar_units(mut self, period: f64) -> Self {
        if period <= 1.0 {
            self.covariate += " (hours)";
            self.xs.iter_mut().for_each(|x| *x *= 24.0);
            self.is_in_hours = true;
        } else if period == 7.0 {
            // Day 0 is 1 January 1970.
            let days = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed", "Thu"];
            self.names = days.map(String::from).into();
        } else {
            self.covariate += " (days)";
        }
        self
    }

    /// The ends of a vertical axis for the curves, and for as much of their intervals as would not
    /// flatten them.
    pub fn range(&self) -> [f64; 2] {
        let estimates = || self.curves.iter().flat_map(|(_, curve)| curve);
        let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
        let [low, high] =
            estimates().map(|estimate| estimate.value).fold([f64::MAX, f64::MIN], widen);
        let margin = 2.0 * (high - low).max(0.2 * high.abs());
        let ends = estimates()
            .filter_map(|estimate| estimate.interval)
            .flat_map(|interval| [interval.lower, interval.upper]);
        ends.map(|end| end.max(low - margin).min(high + margin)).fold([low, high], widen)
    }
}

/// The effects in a model, as curves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EffectCurves {
    /// The panels, by covariate and then in the order of the model's tables.
    pub panels: Vec<EffectPanel>,
    /// The number of panels that were omitted to keep within the limit.
    pub left_out: usize,
}

/// At most `most` panels of the effects in `model`, over the ranges of the covariates in `data`.
/// With a `summary`, they are those of its optimum, and have intervals.
pub fn effect_curves(
    model: &Model,
    data: &[Sequence],
    summary: Option<&Summary>,
    most: usize,
) -> Result<EffectCurves, TermError> {
    let (model, mut all) =
        (summary.map_or(model, |summary| &summary.model), EffectCurves::default());
    let cycle = steps_in_cycle(model, data);
    let by_steps = cycle.map(|steps| grids(model, data, Some(steps))).transpose()?;
    let terms = model.parsed_terms()?;
    let is_scored = data.iter().any(Sequence::has_transition_scores);
    for (index, grid) in grids(model, data, None)?.into_iter().enumerate() {
        let period = grid.xs[grid.xs.len() - 1];
        let is_dated = grid.xs[0] == 0.0 && is_cycle_in_dates(model, data, &grid.covariate, period);
        let in_units =
            |panel: EffectPanel| if is_dated { panel.in_calendar_units(period) } else { panel };
        let is_affected = |table: Table| {
            model.effects.on(table).any(|effect| grid.varying.contains(&effect.term))
        };
        for spec in model
            .tables()
            .into_iter()
            .filter(|&table| is_affected(table))
            .flat_map(|table| panel_specs(model, table))
        {
            let is_cycle =
                grid.varying.len() == 2 && grid.varying.iter().all(|&term| terms[term].is_cyclic());
            let grid = match (&spec.numbers, &by_steps) {
                (Numbers::StationaryShares | Numbers::PeriodicShares, _) if is_scored => continue,
                (Numbers::PeriodicShares, Some(by_steps)) if is_cycle => &by_steps[index],
                (Numbers::PeriodicShares, _) => continue,
                _ => &grid,
            };
            match all.panels.len() < most {
                true => all.panels.push(in_units(spec.along(grid, model, summary))),
                false => all.left_out += 1,
            }
        }
    }
    Ok(all)
}

/// Whether the model has a cycle of `period` in `column`, and its phase is that of the data's dates
/// or clock times. Values are compared, since the times may be joined from several columns.
fn is_cycle_in_dates(model: &Model, data: &[Sequence], column: &str, period: f64) -> bool {
    let matches = |name: &str, wave: fn(f64) -> f64, sequence: &Sequence| {
        let times = sequence.times.as_ref().filter(|times| !times.is_empty())?;
        let days = times.numbers().filter(|_| are_dates(times))?;
        let covariates = sequence.covariates.as_ref()?;
        let values = covariates.values.column(covariates.position(name)?);
        let mut errors = values.zip(days).map(|(value, day)| value - wave(TAU * day / period));
        Some(errors.all(|error| error.is_nan() || error.abs() < 1e-6))
    };
    let parsed = model.parsed_terms().unwrap_or_default();
    parsed.iter().zip(model.terms()).any(|(parsed, term)| {
        let (argument, own_period, wave): (_, _, fn(f64) -> f64) = match parsed {
            Term::Cos(argument, period) => (argument, *period, f64::cos),
            Term::Sin(argument, period) => (argument, *period, f64::sin),
            _ => return false,
        };
        **argument == Term::Column(column.into())
            && (own_period - period).abs() <= 1e-12 * period
            && !data.is_empty()
            && data.iter().all(|sequence| matches(&term.name, wave, sequence) == Some(true))
    })
}

/// Evenly spaced values of one covariate, and the model's terms at each.
struct Grid {
    covariate: String,
    xs: Vec<f64>,
    /// All the terms at each of `xs`.
    terms: Matrix,
    /// The indices of the terms that depend on the covariate.
    varying: Vec<usize>,
}

/// The range and the mean of a covariate in the data.
#[derive(Clone, Copy)]
struct CovariateRange {
    low: f64,
    high: f64,
    mean: f64,
}

fn covariate_range(data: &[Sequence], name: &str) -> Option<CovariateRange> {
    let (mut low, mut high, mut sum, mut count) = (f64::MAX, f64::MIN, 0.0, 0.0);
    for value in covariate_values(data, name).filter(|value| value.is_finite()) {
        (low, high, sum, count) = (low.min(value), high.max(value), sum + value, count + 1.0);
    }
    (count > 0.0).then(|| CovariateRange { low, high, mean: sum / count })
}

/// A grid for each covariate, with `intervals` or else enough to show its cycles. Terms that are
/// functions of one column, such as the cosine and the sine of the hour, vary together along that
/// column, and so do its products with other columns. Any other term has a grid of its own.
fn grids(
    model: &Model,
    data: &[Sequence],
    intervals: Option<usize>,
) -> Result<Vec<Grid>, TermError> {
    let parsed = model.parsed_terms()?;
    // With no data, a term spans one unit to each side of its centre.
    let own: Vec<_> = (model.terms().iter())
        .map(|term| {
            covariate_range(data, &term.name).unwrap_or(CovariateRange {
                low: term.centre - 1.0,
                high: term.centre + 1.0,
                mean: term.centre,
            })
        })
        .collect();
    let periods = |name: &str| {
        let column = Term::Column(name.into());
        parsed.iter().filter_map(move |term| match term {
            Term::Cos(of, period) | Term::Sin(of, period) if **of == column => Some(*period),
            _ => None,
        })
    };
    let column = |name: &str| {
        let period = periods(name).reduce(f64::max);
        let as_term =
            parsed.iter().position(|term| *term == Term::Column(name.into())).map(|at| own[at]);
        as_term
            .or(period.map(|period| CovariateRange { low: 0.0, high: period, mean: 0.0 }))
            .or_else(|| covariate_range(data, name))
    };
    let is_derivable = |term: &Term| {
        term.lookback() == 0 && term.columns().into_iter().all(|name| column(name).is_some())
    };
    let mut grids: Vec<Grid> = Vec::new();
    for (index, term) in parsed.iter().enumerate() {
        let is_derived = is_derivable(term);
        for name in if is_derived { term.columns() } else { vec![&*model.terms()[index].name] } {
            let place = grids.iter().position(|grid| grid.covariate == name).unwrap_or_else(|| {
                let CovariateRange { low, high, .. } =
                    column(name).filter(|_| is_derived).unwrap_or(own[index]);
                let turns = periods(name).map(|period| (high - low) / period).fold(1.0, f64::max);
                let enough = ((INTERVALS as f64 * turns).round() as usize).min(MOST_INTERVALS);
                let last = intervals.unwrap_or(enough);
                let xs =
                    (0..=last).map(|at| low + (high - low) * at as f64 / last as f64).collect();
                let terms = Matrix::from_fn(last + 1, own.len(), |_, term| own[term].mean);
                grids.push(Grid { covariate: name.into(), xs, terms, varying: Vec::new() });
                grids.len() - 1
            });
            let Grid { xs, terms, varying, .. } = &mut grids[place];
            let points = xs.len();
            let held: Vec<_> = term
                .columns()
                .into_iter()
                .map(|other| (other, vec![column(other).map_or(0.0, |it| it.mean); points]))
                .collect();
            let find = |other: &str| match other == name {
                true => Some(Series::Numbers(xs)),
                false => held.iter().find(|it| it.0 == other).map(|it| Series::Numbers(&it.1)),
            };
            let values = if is_derived { term.evaluate(points, &find)? } else { xs.clone() };
            values.into_iter().enumerate().for_each(|(row, value)| terms[(row, index)] = value);
            varying.push(index);
        }
    }
    Ok(grids)
}

/// What one panel plots.
struct PanelSpec {
    title: String,
    measure: &'static str,
    scale: Scale,
    numbers: Numbers,
}

enum Numbers {
    Entries(Vec<Entry>),
    /// The stationary distribution with the covariate held at each value.
    StationaryShares,
    /// The periodically stationary distribution, for a covariate that is cyclic.
    PeriodicShares,
}

/// A panel for each column of `table`, and for the transitions one of the stationary shares too.
fn panel_specs(model: &Model, table: Table) -> Vec<PanelSpec> {
    let Some(parameter) = model.parameter(table) else { return Vec::new() };
    let link =
        if parameter.is_simplex() { Link::Logit } else { parameter.definition.constraint.link() };
    let is_transition = table == model.transitions.table();
    let measure = match table.section() {
        _ if parameter.is_simplex() => "probability",
        Section::Chain => "rate",
        _ => parameter.definition.label,
    };
    let of_column = |column: usize| {
        let entries = (0..model.states.len()).map(|state| table.at(state, column));
        let entries: Vec<_> = entries
            .filter(|&entry| !is_transition || (entry.state != column && model.get(entry) > 0.0))
            .collect();
        let title = match model.column_label(table, column) {
            target if is_transition => format!("move to {target}"),
            label if label.is_empty() => model.short_key(table),
            label => format!("{}: {label}", model.short_key(table)),
        };
        (!entries.is_empty()).then_some(PanelSpec {
            title,
            measure,
            scale: Scale::Linked(link),
            numbers: Numbers::Entries(entries),
        })
    };
    let has_shares = is_transition && model.normalized && model.long_run_shares().len() == 1;
    let (title, numbers) = match model.transitions_follow_a_cycle() {
        true => ("share over the cycle", Numbers::PeriodicShares),
        false => ("stationary share", Numbers::StationaryShares),
    };
    let shares = has_shares.then(|| PanelSpec {
        title: title.into(),
        measure: "probability",
        scale: Scale::Linked(Link::Logit),
        numbers,
    });
    (0..model.width(table)).filter_map(of_column).chain(shares).collect()
}

impl PanelSpec {
    fn along(self, grid: &Grid, model: &Model, summary: Option<&Summary>) -> EffectPanel {
        let along = |model: &Model| -> Vec<f64> {
            let (mut step_model, rows) = (StepModel::new(model), grid.terms.rows());
            match &self.numbers {
                Numbers::Entries(entries) => {
                    let at = |model: &Model| {
                        Vec::from_iter(entries.iter().map(|&entry| model.get(entry)))
                    };
                    rows.flat_map(|terms| at(step_model.at(terms))).collect()
                }
                Numbers::StationaryShares => rows
                    .flat_map(|terms| step_model.at(terms).long_run_shares().swap_remove(0))
                    .collect(),
                Numbers::PeriodicShares => {
                    let matrices =
                        rows.skip(1).map(|terms| step_model.at(terms).transitions.matrix().clone());
                    periodic_shares(&matrices.collect::<Vec<_>>())
                }
            }
        };
        let estimates: Vec<Estimate> = match summary {
            Some(summary) => summary.estimates(self.scale, along),
            None => {
                along(model).into_iter().map(|value| Estimate { value, interval: None }).collect()
            }
        };
        let count = estimates.len() / grid.xs.len();
        let curve = |index: usize| {
            let state = if let Numbers::Entries(entries) = &self.numbers {
                entries[index].state
            } else {
                index
            };
            (state, estimates.iter().copied().skip(index).step_by(count).collect())
        };
        let curves = (0..count).map(curve).collect();
        EffectPanel {
            covariate: grid.covariate.clone(),
            title: self.title,
            measure: self.measure,
            xs: grid.xs.clone(),
            is_in_hours: false,
            names: Vec::new(),
            curves,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Categorical, Covariates, Emissions, Names};

    /// A model in which each term has its slope on the log-odds of the move from a to b.
    fn with_slopes(slopes: [(&str, f64); 2]) -> Model {
        let even = Matrix::filled(2, 2, 0.5);
        let emissions =
            Emissions::Categorical(Categorical::new(Names::new(["x", "y"]), even.clone()));
        let mut model = Model::new(Names::new(["a", "b"]), vec![0.5; 2], even, emissions);
        for (term, slope) in slopes {
            let table = model.add_effect(Table::Transitions, term, false).unwrap();
            model.row_mut(table, 0)[1] = slope;
        }
        model
    }

    #[test]
    fn two_cycles_in_one_column_are_drawn_over_the_longer() {
        let model = with_slopes([("cos(hour, 24)", 1.0), ("cos(hour, 168)", 2.0)]);
        let panel = &effect_curves(&model, &[], None, 9).unwrap().panels[1];
        assert_eq!((panel.xs.len(), panel.xs[140], panel.xs[280]), (281, 84.0, 168.0));
        // Both cosines are −1 at hour 84.
        assert!((panel.curves[0].1[140].value - Link::Logit.invert(-3.0)).abs() < 1e-12);
    }

    #[test]
    fn a_cycle_is_one_curve_over_its_period() {
        let model = with_slopes([("cos(hour, 24)", 1.0), ("sin(hour, 24)", 2.0)]);
        let angle = |step: usize| std::f64::consts::TAU * step as f64 / 24.0;
        let values = Matrix::from_fn(50, 2, |step, term| [f64::cos, f64::sin][term](angle(step)));
        let names = Names::new(["cos(hour, 24)", "sin(hour, 24)"]);
        let covariates = Some(Covariates { names, values });
        let data = [Sequence { covariates, ..Sequence::of_symbols([0; 50]) }];
        let EffectCurves { panels, .. } = effect_curves(&model, &data, None, 9).unwrap();
        let titles: Vec<_> =
            panels.iter().map(|panel| (&*panel.covariate, &*panel.title)).collect();
        assert_eq!(
            titles,
            [("hour", "move to a"), ("hour", "move to b"), ("hour", "share over the cycle")]
        );
        // At hour 6 the cosine is 0 and the sine is 1.
        let leaving = Link::Logit.invert(2.0);
        assert_eq!(panels[1].xs[10], 6.0);
        assert!((panels[1].curves[0].1[10].value - leaving).abs() < 1e-12);
        // The share of b, by running the chain for twenty days and then to hour 6.
        let share = (1..=486).fold(0.5, |b, step| {
            (1.0 - b) * Link::Logit.invert(angle(step).cos() + 2.0 * angle(step).sin()) + 0.5 * b
        });
        assert_eq!(panels[2].xs[6], 6.0);
        assert!((panels[2].curves[1].1[6].value - share).abs() < 1e-12);
        assert_eq!(effect_curves(&model, &data, None, 1).unwrap().left_out, 2);
        // Outside scores move the shares, so the model alone does not give them.
        let transition_scores = Some(Matrix::filled(49, 4, 0.0));
        let scored = [Sequence { transition_scores, ..data[0].clone() }];
        assert_eq!(effect_curves(&model, &scored, None, 9).unwrap().panels, panels[..2]);
        // With no data, the number of steps in a cycle is unknown.
        assert_eq!(effect_curves(&model, &[], None, 9).unwrap().panels.len(), 2);
    }
}
