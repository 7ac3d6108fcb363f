//! Each parameter as a function of each covariate, with the other covariates at their means.

use super::axis::{Axis, Tick, Ticks, extent};
use super::chart::{
    Figure, LegendEntry, MAX_COLOURED_STATES, PALE, Panel, Row, Shape, Swatch, state_colour,
};
use super::{Figures, Result, unavailable};
use crate::engine::{EffectCurves, EffectPanel, Estimate, Undefined, effect_curves};
use crate::model::Sequence;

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
    let panels: Vec<_> = panels.iter().map(panel).collect();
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

fn covariate_axis(effects: &EffectPanel) -> Axis {
    let axis = Axis::exact(&effects.covariate, extent(effects.xs.iter().copied()));
    let tick = |(at, label): (usize, &String)| Tick { at: at as f64, label: label.clone() };
    match &effects.names[..] {
        [] if effects.is_in_hours => axis.with_ticks(Ticks::Hours),
        [] => axis,
        names => axis.with_ticks(Ticks::Named(names.iter().enumerate().map(tick).collect())),
    }
}

fn panel(effects: &EffectPanel) -> Panel {
    let EffectPanel { title, measure, xs, curves, .. } = effects;
    let y = Axis::around(measure, effects.range());
    let mut panel = Panel::new(covariate_axis(effects), y);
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
