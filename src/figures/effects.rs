//! Each parameter as a function of each covariate, with the other covariates at their means.

use std::f64::consts::TAU;

use super::axis::{Axis, Tick, Ticks, extent};
use super::chart::{
    Figure, LegendEntry, MAX_COLOURED_STATES, PALE, Panel, Row, Shape, Swatch, state_colour,
};
use super::{Figures, Result, unavailable};
use crate::engine::{EffectCurves, EffectPanel, Estimate, Undefined, effect_curves};
use crate::files::output::{are_dates, date_of};
use crate::model::term::Term;
use crate::model::{Model, Sequence};

const MAX_PANELS: usize = 12;

pub fn draw(figures: &Figures) -> Result<Figure> {
    let model = figures.estimated_model();
    if model.effects.is_empty() {
        return unavailable("the model has no effects of covariates; `train --formula` fits them");
    } else if model.states.len() > MAX_COLOURED_STATES {
        return unavailable(format!(
            "a figure of effects can show at most {MAX_COLOURED_STATES} states"
        ));
    }
    let EffectCurves { panels, left_out } =
        effect_curves(model, figures.data, figures.summary.as_ref(), MAX_PANELS)
            .map_err(Undefined::from)?;
    let panels: Vec<_> =
        panels.iter().map(|it| panel(it, covariate_axis(model, figures.data, it))).collect();
    let mut legend = LegendEntry::states(&model.states);
    let mut caption = String::from(
        "Each parameter over the range of each covariate, with the others at their means.",
    );
    if model.effects.on(model.transitions.table()).next().is_some() {
        caption += " A transition has the colour of the state that it leaves.";
        if figures.data.iter().any(Sequence::has_transition_scores) {
            caption += " Every transition score is 0.";
        }
    }
    if let Some(summary) = &figures.summary {
        let level = crate::math::significant(100.0 * summary.level, 4);
        legend.push(LegendEntry::new(&format!("{level}% interval"), PALE, Swatch::Fill));
    }
    if left_out > 0 {
        caption +=
            &format!(" Only the first {MAX_PANELS} of {} panels are shown.", MAX_PANELS + left_out);
    }
    let columns = if panels.len() % 3 == 0 { 3 } else { 2 };
    Ok(Figure { rows: Row::grid(200.0, columns, panels), legend, caption })
}

/// The horizontal axis of a panel. Dates count in days, so a cycle in them of up to a day is
/// labelled in hours, and one of a week with the days' names.
fn covariate_axis(model: &Model, data: &[Sequence], effects: &EffectPanel) -> Axis {
    let (name, range) = (&effects.covariate, extent(effects.xs.iter().copied()));
    let (axis, period) = (Axis::exact(name, range.clone()), range.end);
    if range.start != 0.0 || !is_cycle_in_dates(model, data, name, period) {
        axis
    } else if period <= 1.0 {
        Axis { title: format!("{name} (hours)"), ticks: Ticks::Hours, ..axis }
    } else if period == 7.0 {
        let tick = |at: f64| Some(Tick { at, label: date_of(at)?.strftime("%a").to_string() });
        axis.with_ticks(Ticks::Named((0..=7).map(f64::from).filter_map(tick).collect()))
    } else {
        Axis { title: format!("{name} (days)"), ..axis }
    }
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
            && data.iter().all(|sequence| matches(&term.name, wave, sequence) == Some(true))
    })
}

fn panel(effects: &EffectPanel, x: Axis) -> Panel {
    let EffectPanel { title, measure, xs, curves, .. } = effects;
    let y = Axis::around(measure, effects.range());
    let mut panel = Panel::new(x, y);
    for (state, curve) in curves {
        let ends =
            |it: &Estimate| it.interval.map_or((f64::NAN, f64::NAN), |it| (it.lower, it.upper));
        let (low, high): (Vec<_>, Vec<_>) = curve.iter().map(ends).unzip();
        panel.add_band(xs, &low, &high, state_colour(*state), 0.18);
    }
    for (state, curve) in curves {
        let points = xs.iter().zip(curve).map(|(&x, estimate)| (x, estimate.value));
        panel.add(Shape::Line(points.collect(), 2.0), state_colour(*state));
    }
    panel.titled(title)
}
