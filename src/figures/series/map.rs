//! Maps of tracks, with each step in its state's colour.

use super::timeline::{ShownSequence, Timeline};
use crate::figures::axis::Axis;
use crate::figures::chart::{INK, Panel, Point, Row, Shape, state_colour};
use crate::model::term::Geometry;
use crate::model::{Codes, Segment};

/// The most tracks that get a map.
const MAX_MAPS: usize = 6;
/// The most points drawn of one track. A longer one is thinned.
const MAX_POINTS: usize = 2500;

pub fn rows(
    timeline: &Timeline,
    paths: &[Codes],
    names: &[String; 2],
    position: [impl Fn(&ShownSequence, usize) -> f64; 2],
) -> Vec<Row> {
    let geometry = Geometry::from_names(&names[0], &names[1]);
    let (x, y) = if geometry == Geometry::LatitudeLongitude { (1, 0) } else { (0, 1) };
    let map = |part: &ShownSequence| {
        let steps: Vec<usize> =
            part.steps.clone().step_by(part.steps.len().div_ceil(MAX_POINTS)).collect();
        let points: Vec<Point> =
            steps.iter().map(|&step| (position[x](part, step), position[y](part, step))).collect();
        let across = Axis::around(&names[x], points.iter().map(|point| point.0));
        let up = Axis::around(&names[y], points.iter().map(|point| point.1));
        // A degree of longitude shrinks with the cosine of the latitude.
        let aspect = if geometry == Geometry::Plane {
            1.0
        } else {
            up.range.start.midpoint(up.range.end).to_radians().cos().max(0.05)
        };
        let mut panel =
            Panel { aspect: Some(aspect), ..Panel::new(across, up) }.titled(&part.sequence.name);
        let states: Codes = steps.iter().map(|&step| paths[part.index].get(step)).collect();
        for Segment { steps, state } in states.segments() {
            let moves = &points[steps.start..points.len().min(steps.end + 1)];
            panel.add(Shape::Line(moves.to_vec(), 1.1), state_colour(state));
        }
        if let Some(&start) = points.iter().find(|point| point.0.is_finite() && point.1.is_finite())
        {
            panel.add(Shape::Ring(start, 4.0, 1.2), INK);
        }
        panel
    };
    Row::grid(220.0, 2, timeline.sequences.iter().take(MAX_MAPS).map(map).collect())
}
