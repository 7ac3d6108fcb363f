//! Each parameter as a function of each covariate, with the other covariates at their means.

use std::ops::Range;

use super::axis::{Axis, extent};
use super::chart::{
    COLOURED_STATES, Figure, LegendEntry, PALE, Panel, Row, Shape, Swatch, state_colour,
};
use super::{Figures, Result, unavailable};
use crate::engine::{Estimate, Scale, Undefined};
use crate::math::Matrix;
use crate::model::term::{Series, Term};
use crate::model::{Entry, Link, Model, Section, Sequence, StepModel, Table};

const PANELS: usize = 12;
const POINTS: usize = 41;

/// One covariate over its range in the data.
struct Sweep {
    title: String,
    xs: Vec<f64>,
    /// All the terms at each of `xs`.
    terms: Matrix,
    /// The terms that change.
    moving: Vec<usize>,
}

/// The known values of a covariate.
fn values<'a>(data: &'a [Sequence], name: &'a str) -> impl Iterator<Item = f64> + Clone + 'a {
    let columns = data.iter().filter_map(move |it| {
        let covariates = it.covariates.as_ref()?;
        Some(covariates.values.column(covariates.position(name)?))
    });
    columns.flatten().filter(|value| value.is_finite())
}

/// Terms that are functions of one column, such as the cosine and the sine of the hour, move together
/// along that column. Any other term is swept by itself.
fn sweeps(model: &Model, data: &[Sequence]) -> Result<Vec<Sweep>> {
    let parsed = model.parsed_terms().map_err(Undefined::from)?;
    let mean = |name: &str| values(data, name).sum::<f64>() / values(data, name).count() as f64;
    let means: Vec<f64> = model.terms().iter().map(|term| mean(&term.name)).collect();
    let column_of = |term: &'_ Term| {
        let columns = term.columns();
        let is_plain = term.lookback() == 0 && columns.iter().all(|it| *it == columns[0]);
        (is_plain && values(data, columns[0]).next().is_some()).then(|| columns[0].to_owned())
    };
    let mut sweeps: Vec<Sweep> = Vec::new();
    for (index, term) in parsed.iter().enumerate() {
        let column = column_of(term);
        let title = column.clone().unwrap_or_else(|| model.terms()[index].name.clone());
        let place = sweeps.iter().position(|it| it.title == title).unwrap_or_else(|| {
            let Range { start, end } = extent(values(data, &title));
            let xs = (0..POINTS)
                .map(|at| start + (end - start) * at as f64 / (POINTS - 1) as f64)
                .collect();
            let terms = Matrix::from_fn(POINTS, means.len(), |_, term| means[term]);
            sweeps.push(Sweep { title, xs, terms, moving: Vec::new() });
            sweeps.len() - 1
        });
        let Sweep { xs, terms, moving, .. } = &mut sweeps[place];
        let swept = match column {
            Some(_) => {
                term.evaluate(POINTS, &|_| Some(Series::Numbers(xs))).map_err(Undefined::from)?
            }
            None => xs.clone(),
        };
        swept.into_iter().enumerate().for_each(|(row, value)| terms[(row, index)] = value);
        moving.push(index);
    }
    Ok(sweeps)
}

/// The entries of `table` that share a panel, with its title. Each panel has a curve for each state.
fn groups(model: &Model, table: Table) -> Vec<(String, Vec<Entry>)> {
    let (states, width) = (0..model.states.len(), model.width(table));
    let is_move = table == model.transitions.table();
    let group = |column: usize| {
        let entries = states.clone().map(|state| table.at(state, column));
        let title = match model.column_label(table, column) {
            target if is_move => format!("move to {target}"),
            label if label.is_empty() || width == 1 => model.short_key(table),
            label => format!("{}: {label}", model.short_key(table)),
        };
        (
            title,
            entries
                .filter(|it| !is_move || (it.state != column && model.get(*it) > 0.0))
                .collect::<Vec<_>>(),
        )
    };
    (0..width).map(group).filter(|(_, entries)| !entries.is_empty()).collect()
}

pub fn draw(figures: &Figures) -> Result<Figure> {
    let model = figures.estimated_model();
    if model.effects.is_empty() {
        return unavailable("the model has no effects of covariates; `train --formula` fits them");
    } else if model.states.len() > COLOURED_STATES {
        return unavailable(format!(
            "a figure of effects can tell at most {COLOURED_STATES} states apart"
        ));
    }
    let (mut panels, mut wanted) = (Vec::new(), 0);
    let mut add = |make: &dyn Fn() -> Panel| {
        wanted += 1;
        panels.extend((wanted <= PANELS).then(make));
    };
    for sweep in sweeps(model, figures.data)? {
        let is_moved =
            |table: &Table| model.effects.on(*table).any(|it| sweep.moving.contains(&it.term));
        for (table, parameter) in model.described().filter(|(table, _)| is_moved(table)) {
            let link = if parameter.is_simplex() {
                Link::Logit
            } else {
                parameter.definition.constraint.link()
            };
            let measure = match table.section() {
                Section::Chain if parameter.is_simplex() => "probability",
                _ => parameter.definition.label,
            };
            for (title, entries) in groups(model, table) {
                let states: Vec<usize> = entries.iter().map(|entry| entry.state).collect();
                let of = |model: &Model| entries.iter().map(|&entry| model.get(entry)).collect();
                add(&|| curves(figures, model, &sweep, &states, link, measure, &of).titled(&title));
            }
            if table == model.transitions.table()
                && model.normalized
                && model.long_run_shares().len() == 1
            {
                let (states, of) = (Vec::from_iter(0..model.states.len()), |it: &Model| {
                    it.long_run_shares().swap_remove(0)
                });
                add(&|| {
                    curves(figures, model, &sweep, &states, Link::Logit, "probability", &of)
                        .titled("stationary share")
                });
            }
        }
    }
    let mut legend = LegendEntry::states(&model.states);
    let mut caption = String::from(
        "Each parameter over the range of each covariate, with the others at their means. A move has the colour of the state that it leaves.",
    );
    if let Some(summary) = &figures.summary {
        let level = crate::math::significant(100.0 * summary.level, 4);
        legend.push(LegendEntry::new(&format!("{level}% interval"), PALE, Swatch::Fill));
    }
    if wanted > PANELS {
        caption += &format!(" Only the first {PANELS} of {wanted} panels are shown.");
    }
    let places = if panels.len() % 3 == 0 { 3 } else { 2 };
    Ok(Figure { rows: Row::grid(200.0, places, panels), legend, caption })
}

/// A curve for each of `states`, whose values `of` gives from the model at one point of the sweep.
fn curves(
    figures: &Figures,
    model: &Model,
    sweep: &Sweep,
    states: &[usize],
    link: Link,
    measure: &str,
    of: &dyn Fn(&Model) -> Vec<f64>,
) -> Panel {
    let along = |model: &Model| -> Vec<f64> {
        let mut step_model = StepModel::new(model);
        sweep.terms.rows().flat_map(|terms| of(step_model.at(terms))).collect()
    };
    let estimates: Vec<Estimate> = match &figures.summary {
        Some(summary) => summary.estimates(Scale::Linked(link), along),
        None => along(model).into_iter().map(|value| Estimate { value, interval: None }).collect(),
    };
    let part = |curve: usize, of: fn(&Estimate) -> Option<f64>| -> Vec<f64> {
        estimates
            .iter()
            .skip(curve)
            .step_by(states.len())
            .map(|it| of(it).unwrap_or(f64::NAN))
            .collect()
    };
    let ends = estimates
        .iter()
        .flat_map(|it| it.interval.map_or([it.value; 2], |it| [it.lower, it.upper]));
    // A band may be far wider than the curves, and must not flatten them.
    let Range { start, end } = extent(estimates.iter().map(|it| it.value));
    let reach = 2.0 * (end - start).max(0.2 * end.abs());
    let y = Axis::around(measure, ends.map(|it| it.clamp(start - reach, end + reach)));
    let mut panel = Panel::new(Axis::exact(&sweep.title, extent(sweep.xs.iter().copied())), y);
    for (curve, &state) in states.iter().enumerate() {
        let (low, high) = (
            part(curve, |it| Some(it.interval?.lower)),
            part(curve, |it| Some(it.interval?.upper)),
        );
        panel.add_band(&sweep.xs, &low, &high, state_colour(state), 0.18);
    }
    for (curve, &state) in states.iter().enumerate() {
        let points = sweep.xs.iter().copied().zip(part(curve, |it| Some(it.value)));
        panel.add(Shape::Line(points.collect(), 2.0), state_colour(state));
    }
    panel
}
