//! Some steps of the trellis: γ in the nodes, ξ on the edges, and the Viterbi path.

use super::axis::{Axis, Tick, Ticks};
use super::chart::{
    FONT_SIZE, Figure, GREY, INK, LegendEntry, Panel, Row, Shape, Swatch, WHITE, shortened,
    state_colour, tint,
};
use super::{Figures, Options, Result, unavailable};
use crate::engine::Checkpoints;
use crate::explain::datum_text;

const MAX_STATES: usize = 12;
const MAX_STEPS: usize = 40;
/// The most steps whose nodes have room for a number.
const MAX_NUMBERED_STEPS: usize = 14;

pub fn draw(figures: &Figures, options: &Options) -> Result<Figure> {
    let (model, engine, sequence) =
        (figures.model(), figures.engine, &figures.data[options.sequence.unwrap_or(0)]);
    let wanted = options.steps.clone().unwrap_or(0..usize::MAX);
    let end = if wanted.end == usize::MAX {
        wanted.start.saturating_add(Options::TRELLIS_STEPS)
    } else {
        wanted.end
    };
    let (steps, states) = (wanted.start..end.min(sequence.len()), model.states.len());
    if steps.is_empty() {
        return unavailable("the data has no such steps");
    } else if steps.len() > MAX_STEPS || states > MAX_STATES {
        return unavailable(format!(
            "a figure of the trellis has room for {MAX_STATES} states and {MAX_STEPS} steps"
        ));
    }
    let checkpoints = Checkpoints::new(engine, sequence)?;
    checkpoints.score().possible(options.sequence.unwrap_or(0))?;
    let trellis = checkpoints.forward_backward(engine, sequence, steps.clone())?;
    let on_path = |step: usize| checkpoints.path().and_then(|path| path.states.get(step));

    let label = |step: usize| {
        sequence
            .times
            .as_ref()
            .map_or_else(|| (step + 1).to_string(), |times| shortened(times.get(step), 19))
    };
    let ticks = steps.clone().map(|step| Tick { at: step as f64, label: label(step) });
    let title =
        if sequence.times.is_some() { figures.time_title.as_deref().unwrap_or("") } else { "step" };
    let x = Axis::exact(title, steps.start as f64 - 0.5..steps.end as f64 - 0.5)
        .with_ticks(Ticks::Named(ticks.collect()));
    let mut y = Axis::named("", model.states.iter().rev());
    y.range.end += 0.3;
    let mut panel = Panel::new(x, y);
    let node = |step: usize, state: usize| (step as f64, (states - 1 - state) as f64);
    for step in steps.start..steps.end - 1 {
        for (from, to) in (0..states).flat_map(|from| (0..states).map(move |to| (from, to))) {
            let xi = trellis.xi(step, from, to).to_f64();
            if xi > 0.0 {
                let edge = Shape::Line(vec![node(step, from), node(step + 1, to)], 0.5 + 8.0 * xi);
                panel.add_translucent(edge, GREY, 0.3 + 0.3 * xi);
            }
        }
    }
    panel.add(
        Shape::Line(
            steps.clone().filter_map(|step| Some(node(step, on_path(step)?))).collect(),
            1.8,
        ),
        INK,
    );
    let is_numbered = steps.len() <= MAX_NUMBERED_STEPS;
    let radius = if is_numbered { 18.0 } else { 260.0 / steps.len() as f64 };
    for step in steps.clone() {
        for state in 0..states {
            let (at, gamma) = (node(step, state), trellis.gamma(step, state).to_f64());
            panel.add(Shape::Dots(vec![at], radius), tint(state_colour(state), 0.85 * gamma));
            let (width, colour) =
                if on_path(step) == Some(state) { (1.8, INK) } else { (1.0, state_colour(state)) };
            panel.add(Shape::Ring(at, radius, width), colour);
            if is_numbered {
                // Only the first of the colours is dark enough to need white text.
                let ink = if gamma > 0.75 && state == 0 { WHITE } else { INK };
                panel.add(Shape::Text(at, format!("{gamma:.2}"), FONT_SIZE - 1.0), ink);
            }
        }
        let is_shown = sequence.values.width() == 1
            && (is_numbered
                || sequence.values.is_gap(step)
                || sequence.kind(0).symbols().is_some());
        if !is_shown {
            continue;
        }
        let observed = datum_text(sequence.datum(step, 0), 4);
        panel.add_text(
            (step as f64, states as f64 - 0.35),
            shortened(&observed, (110 / steps.len()).max(2)),
            INK,
        );
    }
    let legend = vec![
        LegendEntry::new("Viterbi path", INK, Swatch::Line),
        LegendEntry::new(
            "probability of a transition (ξ), by width",
            tint(GREY, 0.6),
            Swatch::Line,
        ),
    ];
    let caption =
        "The trellis. Each node holds the probability γ of its state, given all the data.".into();
    Ok(Figure { rows: vec![Row::new(66.0 * (states as f64 + 0.3), vec![panel])], legend, caption })
}
