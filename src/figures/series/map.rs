//! Maps of tracks, with each step in its state's colour.

use super::timeline::{Stretch, Timeline};
use crate::figures::axis::Axis;
use crate::figures::chart::{INK, Panel, Point, Row, Shape, state_colour};
use crate::model::term::Geometry;
use crate::model::{Codes, Segment};

/// The most tracks that get a map.
const MAPS: usize = 6;
/// The most moves drawn of one track. A longer one is thinned.
const MOVES: usize = 2500;

pub fn rows(
    timeline: &Timeline,
    paths: &[Codes],
    names: &[String; 2],
    position: [impl Fn(&Stretch, usize) -> f64; 2],
) -> Vec<Row> {
    let geometry = Geometry::from_names(&names[0], &names[1]);
    let (x, y) = if geometry == Geometry::LatitudeLongitude { (1, 0) } else { (0, 1) };
    let map = |stretch: &Stretch| {
        let steps: Vec<usize> =
            stretch.steps.clone().step_by(stretch.steps.len().div_ceil(MOVES)).collect();
        let points: Vec<Point> = steps
            .iter()
            .map(|&step| (position[x](stretch, step), position[y](stretch, step)))
            .collect();
        let across = Axis::around(&names[x], points.iter().map(|point| point.0));
        let up = Axis::around(&names[y], points.iter().map(|point| point.1));
        // A degree of longitude shrinks with the cosine of the latitude.
        let aspect = if geometry == Geometry::Plane {
            1.0
        } else {
            up.range.start.midpoint(up.range.end).to_radians().cos().max(0.05)
        };
        let mut panel =
            Panel { aspect: Some(aspect), ..Panel::new(across, up) }.titled(&stretch.sequence.name);
        let states: Codes = steps.iter().map(|&step| paths[stretch.index].get(step)).collect();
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
    Row::grid(220.0, 2, timeline.stretches.iter().take(MAPS).map(map).collect())
}
