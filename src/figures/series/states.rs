//! The panels of the decoded path, and of the states' probabilities.

use std::ops::Range;

use super::timeline::{Bins, Timeline};
use super::{BINS, MAX_UNBINNED_STEPS};
use crate::figures::axis::{Axis, Ticks};
use crate::figures::chart::{Panel, Point, Row, Shape, state_colour, tint};
use crate::figures::{Figures, Result};
use crate::math::{Matrix, normalize};
use crate::model::{Codes, Names, Segment, Sequence};

/// The most states that get a horizontal lane each. With more, states share lanes, and the axis has
/// their numbers.
const MAX_LANES: usize = 32;
/// The number of shades for the fraction of a bin that a state occupies.
const SHADES: usize = 5;

/// Draws the path with a lane for each state, so that even a segment much narrower than a pixel is
/// visible.
pub fn path(timeline: &Timeline, paths: &[Codes], states: &Names) -> Row {
    let count = states.len();
    let (y, lanes) = match count <= MAX_LANES {
        true => (Axis::named("", states.iter().rev()), count),
        false => {
            (Axis::exact("state", 0.5..count as f64 + 0.5).with_ticks(Ticks::Integers), MAX_LANES)
        }
    };
    let lane_of = |state: usize| state * lanes / count;
    let bar = |lane: usize, xs: Range<f64>| {
        let size = count as f64 / lanes as f64;
        let middle = if count <= MAX_LANES {
            (count - 1 - lane) as f64
        } else {
            0.5 + (lane as f64 + 0.5) * size
        };
        [(xs.start, middle - 0.4 * size), (xs.end, middle + 0.4 * size)]
    };
    let mut panel = Panel::new(timeline.axis.clone(), y);
    if timeline.len() <= MAX_UNBINNED_STEPS {
        for part in &timeline.sequences {
            let first = part.steps.start;
            for Segment { steps, state } in paths[part.index].slice(part.steps.clone()).segments() {
                let xs = part.cell(first + steps.start).start..part.cell(first + steps.end - 1).end;
                panel
                    .add(Shape::Boxes(vec![bar(lane_of(state), xs)]), state_colour(lane_of(state)));
            }
        }
    } else {
        let bins = Bins::new(&timeline.axis, BINS);
        let mut counts = Matrix::filled(BINS, lanes, 0.0);
        for (part, step) in timeline.steps() {
            counts[(bins.of(part.x(step)), lane_of(paths[part.index].get(step).unwrap_or(0)))] +=
                1.0;
        }
        counts.rows_mut().for_each(|row| _ = normalize(row));
        for lane in 0..lanes {
            let shades: Codes =
                counts.column(lane).map(|share| (share * SHADES as f64).ceil() as usize).collect();
            for Segment { steps, state: shade } in shades.segments().filter(|it| it.state > 0) {
                let xs = bins.edge(steps.start as f64)..bins.edge(steps.end as f64);
                let colour = tint(state_colour(lane), 0.3 + 0.7 * shade as f64 / SHADES as f64);
                panel.add(Shape::Boxes(vec![bar(lane, xs)]), colour);
            }
        }
    }
    Row::new((16.0 * lanes as f64).min(420.0), vec![panel])
}

/// Draws γ, with the first state on top. A bin shows the mean of its steps.
pub fn probabilities(
    figures: &Figures,
    timeline: &Timeline,
    wanted: impl Fn(usize, &Sequence) -> Range<usize> + Sync,
) -> Result<Panel> {
    let (bins, is_binned) = (Bins::new(&timeline.axis, BINS), timeline.len() > MAX_UNBINNED_STEPS);
    let mut cells: Vec<Range<f64>> = match is_binned {
        true => (0..BINS).map(|bin| bins.edge(bin as f64)..bins.edge(bin as f64 + 1.0)).collect(),
        false => timeline.steps().map(|(part, step)| part.cell(step)).collect(),
    };
    let mut sums = Matrix::filled(cells.len(), figures.model().states.len(), 0.0);
    let mut steps = timeline.steps().enumerate();
    figures.decoding()?.each_posterior(figures.engine, figures.data, wanted, |_, _, gamma| {
        if let Some((count, (part, step))) = steps.next() {
            let row = sums.row_mut(if is_binned { bins.of(part.x(step)) } else { count });
            row.iter_mut().zip(gamma).for_each(|(sum, share)| *sum += share);
        }
    })?;
    // A bin with no step, such as a weekend, is covered by the one before it.
    let mut kept: Vec<usize> = Vec::new();
    for cell in 0..cells.len() {
        if normalize(sums.row_mut(cell)) > 0.0 {
            kept.push(cell);
        } else if let Some(&last) = kept.last() {
            cells[last].end = cells[cell].end;
        }
    }
    let columns = kept.into_iter().map(|cell| (cells[cell].clone(), sums.row(cell)));
    Ok(stacked(timeline.axis.clone(), columns.collect()))
}

/// The states' probabilities over each part of the axis, as areas stacked to 1.
pub fn stacked(x: Axis, columns: Vec<(Range<f64>, &[f64])>) -> Panel {
    let mut panel = Panel::new(x, Axis::probability("probability"));
    // Each area is drawn from 0, over the one before it, so that no seam shows between them.
    for state in 0..columns.first().map_or(0, |(_, shares)| shares.len()) {
        let mut outline: Vec<Point> =
            Vec::from_iter(columns.first().map(|(xs, _)| (xs.start, 0.0)));
        for (xs, shares) in &columns {
            let top = (shares[state..].iter().sum::<f64>() * 500.0).round() / 500.0;
            match &mut outline[..] {
                [_, _, .., last] if last.1 == top => last.0 = xs.end,
                _ => outline.extend([(xs.start, top), (xs.end, top)]),
            }
        }
        outline.extend(columns.last().map(|(xs, _)| (xs.end, 0.0)));
        panel.add(Shape::Polygon(outline), tint(state_colour(state), 0.75));
    }
    panel
}
