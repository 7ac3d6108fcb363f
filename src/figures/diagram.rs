//! The states, with an arrow for each transition, or a shaded matrix if there are many.

use std::borrow::Cow;
use std::f64::consts::{PI, TAU};

use nalgebra::{Rotation2, Vector2};

use super::axis::{Axis, Ticks, extent};
use super::chart::{
    Colour, FONT_SIZE, Figure, INK, Panel, Point, Row, Shape, WHITE, WIDTH, shortened,
    state_colour, text_width, tint,
};
use super::{Figures, Result};
use crate::math::{Matrix, largest, normalize, significant};
use crate::model::{Column, Model, Sequence, listed};

/// The most states that are drawn as nodes, and the most cells along a side of the matrix.
const MAX_NODES: usize = 6;
const MAX_CELLS: usize = 64;
const RADIUS: f64 = 36.0;
/// The most lines that describe one state's emissions and expected stay.
const MAX_DETAIL_LINES: usize = 4;

type Vector = Vector2<f64>;

fn point(vector: Vector) -> Point {
    (vector.x, vector.y)
}

fn direction(angle: f64) -> Vector {
    Vector::new(angle.cos(), angle.sin())
}

/// A probability or a rate, with enough digits to distinguish it from 1.
fn number(value: f64) -> String {
    let nines = if value < 1.0 { -(1.0 - value).log10() } else { 0.0 };
    significant(value, (nines as usize + 2).clamp(3, 7))
}

/// The weight at or under which a transition has no arrow. Training drives unused transitions
/// toward 0, and their arrows would hide the others.
fn negligible(model: &Model) -> f64 {
    1e-9 * model
        .transitions
        .matrix()
        .views()
        .flat_map(|row| row.stored)
        .copied()
        .fold(0.0, f64::max)
}

/// A model without effects that represents all the steps, and a sentence for the caption on how it
/// was made.
fn typical<'a>(figures: &'a Figures) -> Result<(Cow<'a, Model>, &'static str)> {
    let (model, data) = (figures.estimated_model(), figures.data);
    let mut typical = model.at(&model.term_means(data));
    let is_scored = data.iter().any(Sequence::has_transition_scores);
    let is_cyclic = model.transitions_follow_a_cycle() && !data.is_empty();
    let sentence = if (is_scored || is_cyclic) && model.normalized && !model.depends_on_time() {
        let counts = figures.engine.expect(data)?.transitions;
        let transitions = typical.to_mut().transitions.matrix_mut();
        for (state, counts) in
            counts.rows().enumerate().filter(|it| it.1.iter().any(|&it| it > 0.0))
        {
            transitions.row_mut(state).copy_from_slice(counts);
            normalize(transitions.row_mut(state));
        }
        match is_scored {
            true => {
                " The transitions have scores, so these are their expected frequencies in the data."
            }
            false => {
                " The transitions follow a cycle, so these are their expected frequencies in the data."
            }
        }
    } else if is_scored {
        " Every transition score is 0, and any covariate is at its mean in the data."
    } else if model.terms().is_empty() {
        ""
    } else if data.is_empty() {
        " Every covariate is at its centre, which is 0 unless the model says otherwise."
    } else {
        " Every covariate is at its mean in the data."
    };
    Ok((typical, sentence))
}

pub fn draw(figures: &Figures) -> Result<Figure> {
    let (model, sentence) = typical(figures)?;
    let model = &*model;
    let mut caption = String::from(match model.transitions.durations() {
        Some(_) => "The probability of each next state, once a stay ends.",
        None if model.depends_on_time() => "The rate of each transition, for each unit of time.",
        None if model.normalized => "The probability of each transition.",
        None => "The weight of each transition.",
    });
    caption += sentence;
    let is_hidden = |weight: &f64| *weight > 0.0 && *weight <= negligible(model);
    if model.states.len() <= MAX_NODES && model.transitions.matrix().flat().iter().any(is_hidden) {
        caption +=
            &format!(" Transitions under {} have no arrow.", significant(negligible(model), 1));
    }
    let row = if model.states.len() <= MAX_NODES { graph(figures, model) } else { matrix(model) };
    Ok(Figure { rows: vec![row], legend: Vec::new(), caption })
}

/// Lines that describe a state's emissions, its expected stay and its probability of ending.
fn details(figures: &Figures, model: &Model, state: usize) -> Vec<String> {
    let describe = |(index, (column, title)): (usize, (&Column, &String))| {
        let description = match column.symbols() {
            Some(symbols) => {
                let probabilities = model.emissions.symbol_probabilities(state, index);
                let each = |at: usize| {
                    format!("{} {}", shortened(&symbols[at], 10), significant(probabilities[at], 2))
                };
                listed(largest(probabilities, 5).into_iter().map(each), ", ", 4)
            }
            None => model.emissions.marginal(state, index)?.description(),
        };
        Some(if figures.titles.len() > 1 { format!("{title}: {description}") } else { description })
    };
    let columns = model.observed_columns();
    let mut lines: Vec<String> = columns
        .iter()
        .zip(&figures.titles)
        .enumerate()
        .take(MAX_DETAIL_LINES - 1)
        .filter_map(describe)
        .collect();
    let stay = model.dwell(state).filter(|_| model.normalized);
    let condition = if model.end.is_some() { ", if the sequence does not stop" } else { "" };
    lines.extend(stay.map(|stay| {
        let stay = significant(stay, if stay < 1000.0 { 3 } else { 6 });
        format!("expected stay {stay}{condition}")
    }));
    lines.extend(model.end.as_ref().map(|end| format!("ends {}", number(end[state]))));
    lines
}

fn graph(figures: &Figures, model: &Model) -> Row {
    let count = model.states.len();
    let transitions = model.transitions.matrix();
    let details: Vec<Vec<String>> =
        (0..count).map(|state| details(figures, model, state)).collect();
    let ring_radius = [0.0, 140.0, 145.0, 160.0, 175.0, 190.0][count - 1];
    let table_height =
        17.0 * details.iter().map(Vec::len).sum::<usize>() as f64 + 6.0 * count as f64 + 10.0;
    let outward = |state: usize| {
        direction(
            PI - TAU * state as f64 / count as f64
                - if count % 2 == 1 && count > 1 { PI / 2.0 } else { 0.0 },
        )
    };
    // The vertical extent of each node's loop and label, from the middle.
    let extents = (0..count).map(|state| outward(state).y * (ring_radius + 2.7 * RADIUS));
    let heights = extent(extents.chain([-1.8 * RADIUS, 1.8 * RADIUS]));
    let graph_height = heights.end - heights.start + RADIUS;
    let middle = Vector::new(WIDTH / 2.0, table_height + 0.7 * RADIUS - heights.start);
    let centre = |state: usize| middle + ring_radius * outward(state);
    let mut panel = Panel::blank(graph_height + table_height);
    let largest =
        transitions.flat().iter().copied().fold(f64::from(!model.depends_on_time()), f64::max);
    let mut labels = Vec::new();
    for (from, to) in (0..count).flat_map(|from| (0..count).map(move |to| (from, to))) {
        let weight = transitions[(from, to)];
        if weight > negligible(model) {
            let curve = if from == to {
                self_loop(centre(from), outward(from))
            } else {
                arc(centre(from), centre(to))
            };
            arrow(&mut panel, &curve, 0.9 + 2.4 * (weight / largest).sqrt(), state_colour(from));
            // Labels are placed near the start of their arrows, since arrows cross in the middle.
            let along =
                if from == to || count <= 3 { curve.len() / 2 } else { curve.len() * 3 / 10 };
            let shift = if from == to { 1.0 } else { 0.0 }
                * outward(from)
                    .component_mul(&Vector::new(8.0 + text_width(&number(weight)) / 2.0, 13.0));
            labels.push((curve[along] + shift, number(weight)));
        }
    }
    for (at, text) in labels {
        let half = Vector::new(text_width(&text) / 2.0 + 2.0, 8.0);
        panel.add(Shape::Boxes(vec![[point(at - half), point(at + half)]]), WHITE);
        panel.add_text(point(at), text, INK);
    }
    let mut y = table_height - 10.0;
    for (state, name) in model.states.iter().enumerate() {
        let (at, name) = (point(centre(state)), shortened(name, 14));
        panel.add(Shape::Dots(vec![at], RADIUS), tint(state_colour(state), 0.16));
        panel.add(Shape::Ring(at, RADIUS, 2.0), state_colour(state));
        let size = FONT_SIZE * (1.9 * RADIUS / text_width(&name)).min(1.1);
        panel.add(Shape::Text(at, name.clone(), size), INK);
        panel.add(Shape::Dots(vec![(WIDTH / 2.0 - 240.0, y)], 5.0), state_colour(state));
        panel.add(Shape::Label((WIDTH / 2.0 - 228.0, y), name), INK);
        for line in &details[state] {
            panel.add(Shape::Label((WIDTH / 2.0 - 110.0, y), shortened(line, 80)), INK);
            y -= 17.0;
        }
        y -= if details[state].is_empty() { 17.0 } else { 6.0 };
    }
    Row::new(graph_height + table_height, vec![panel])
}

/// Points along a cubic Bézier curve.
fn bezier(controls: [Vector; 4]) -> Vec<Vector> {
    let at = |step: u8| {
        let (t, rest) = (f64::from(step) / 40.0, 1.0 - f64::from(step) / 40.0);
        let weights = [rest.powi(3), 3.0 * t * rest * rest, 3.0 * t * t * rest, t.powi(3)];
        controls.iter().zip(weights).map(|(control, weight)| weight * control).sum()
    };
    (0..=40).map(at).collect()
}

/// A curve between two nodes. It bends to its left, which separates it from the reverse transition.
fn arc(from: Vector, to: Vector) -> Vec<Vector> {
    let (ahead, third) = ((to - from).normalize(), ((to - from).norm() - 2.0 * RADIUS) / 3.0);
    let (out, back) = (Rotation2::new(0.3) * ahead, Rotation2::new(-0.3) * -ahead);
    bezier([
        from + RADIUS * out,
        from + (RADIUS + third) * out,
        to + (RADIUS + third) * back,
        to + (RADIUS + 1.0) * back,
    ])
}

fn self_loop(centre: Vector, outward: Vector) -> Vec<Vector> {
    let at = |angle: f64, distance: f64| centre + Rotation2::new(angle) * outward * distance;
    bezier([
        at(0.42, RADIUS),
        at(0.5, 2.9 * RADIUS),
        at(-0.5, 2.9 * RADIUS),
        at(-0.42, RADIUS + 1.0),
    ])
}

fn arrow(panel: &mut Panel, curve: &[Vector], width: f64, colour: Colour) {
    let (tip, length) = (curve[curve.len() - 1], 8.0 + 1.5 * width);
    let shaft = &curve
        [..curve.iter().rposition(|it| (it - tip).norm() >= length).map_or(1, |last| last + 1)];
    let ahead = (tip - shaft[shaft.len() - 1]).normalize();
    let (base, side) = (tip - length * ahead, 0.42 * length * Vector::new(-ahead.y, ahead.x));
    panel.add(
        Shape::Line(shaft.iter().copied().chain([base + ahead]).map(point).collect(), width),
        colour,
    );
    panel.add(Shape::Polygon([tip, base + side, base - side].map(point).into()), colour);
}

/// The transitions as shaded cells. With very many states, a cell shows the largest of a block.
fn matrix(model: &Model) -> Row {
    let (transitions, count) = (model.transitions.matrix(), model.states.len());
    let (side, names) = (count.min(MAX_CELLS), &model.states);
    let mut cells = Matrix::filled(side, side, 0.0);
    for (at, &value) in transitions.flat().iter().enumerate() {
        let cell = &mut cells[(at / count * side / count, at % count * side / count)];
        *cell = cell.max(value);
    }
    let mut panel =
        Panel::new(Axis::named("to", names.iter()), Axis::named("from", names.iter().rev()));
    if count > MAX_CELLS {
        panel.x.ticks = Ticks::Named(Vec::new());
        panel.y.ticks = Ticks::Named(Vec::new());
    }
    let (largest, size) =
        (cells.flat().iter().copied().fold(0.0, f64::max), count as f64 / side as f64);
    for (at, &value) in cells.flat().iter().enumerate().filter(|(_, value)| **value > 0.0) {
        let (x, y) = ((at % side) as f64 * size - 0.5, (side - 1 - at / side) as f64 * size - 0.5);
        let strength = 0.04 + 0.96 * (value / largest).sqrt();
        panel.add(
            Shape::Boxes(vec![[(x, y), (x + size, y + size)]]),
            tint(state_colour(0), strength),
        );
        if count <= 14 {
            let text = Shape::Text((x + 0.5, y + 0.5), significant(value, 2), FONT_SIZE - 2.0);
            panel.add(text, if strength > 0.7 { WHITE } else { INK });
        }
    }
    Row::new(
        (34.0 * count as f64).min(640.0),
        vec![panel.titled("darker is larger, on a square-root scale")],
    )
}
