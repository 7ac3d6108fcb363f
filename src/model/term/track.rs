//! Step lengths and turning angles of a track of positions.

use std::f64::consts::{PI, TAU};

use super::TermError;

/// The mean radius of the Earth, in kilometres.
const EARTH_RADIUS: f64 = 6371.0088;

/// What the two columns of a track measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    /// x and y in a plane. Steps are in their units.
    Plane,
    /// Longitude and then latitude, in degrees. Steps are great-circle kilometres.
    LongitudeLatitude,
    /// Latitude and then longitude.
    LatitudeLongitude,
}

impl Geometry {
    /// Decides from the columns' names, such as `lon`, `Latitude` and Movebank's `location-long`.
    pub fn from_names(first: &str, second: &str) -> Self {
        let has_word = |name: &str, words: &[&str]| {
            let name = name.to_lowercase();
            let mut parts = name.split(|letter: char| !letter.is_alphabetic());
            name.contains(words[0]) || parts.any(|part| words.contains(&part))
        };
        let is_longitude = |name| has_word(name, &["longitude", "long", "lon", "lng"]);
        let is_latitude = |name| has_word(name, &["latitude", "lat"]);
        if is_longitude(first) && is_latitude(second) {
            Self::LongitudeLatitude
        } else if is_latitude(first) && is_longitude(second) {
            Self::LatitudeLongitude
        } else {
            Self::Plane
        }
    }
}

/// The columns that a track adds, with NaN where they are not defined.
#[derive(Clone, Debug)]
pub struct Track {
    /// The distance from each row to the next.
    pub step: Vec<f64>,
    /// The turn at each row, anticlockwise, in (−π, π].
    pub angle: Vec<f64>,
}

/// The move from one position to the next. Directions are anticlockwise from east.
struct Displacement {
    length: f64,
    direction_at_start: f64,
    direction_at_end: f64,
}

impl Track {
    /// Measures one sequence of positions, from its two columns.
    pub fn new(first: &[f64], second: &[f64], geometry: Geometry) -> Result<Self, TermError> {
        let (x, y) = match geometry {
            Geometry::LatitudeLongitude => (second, first),
            _ => (first, second),
        };
        if geometry != Geometry::Plane {
            check_degrees(y, 90.0, "a latitude must be between -90 and 90 degrees")?;
            check_degrees(x, 360.0, "a longitude must be between -360 and 360 degrees")?;
        }
        let measure = if geometry == Geometry::Plane { straight_line } else { great_circle };
        let mut track = Self { step: vec![f64::NAN; x.len()], angle: vec![f64::NAN; x.len()] };
        let mut arrival = f64::NAN;
        for row in 0..x.len().saturating_sub(1) {
            let next = measure([x[row], y[row]], [x[row + 1], y[row + 1]]);
            track.step[row] = next.length;
            // A step of length 0 has no direction.
            if next.length > 0.0 {
                track.angle[row] = wrap(next.direction_at_start - arrival);
                arrival = next.direction_at_end;
            } else {
                arrival = f64::NAN;
            }
        }
        Ok(track)
    }
}

fn check_degrees(values: &[f64], limit: f64, needs: &'static str) -> Result<(), TermError> {
    match values.iter().position(|value| value.abs() > limit) {
        Some(row) => Err(TermError::Domain { row, value: values[row], needs }),
        None => Ok(()),
    }
}

/// The same angle, in (−π, π].
fn wrap(angle: f64) -> f64 {
    angle - TAU * ((angle - PI) / TAU).ceil()
}

fn straight_line([x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> Displacement {
    let direction = (y1 - y0).atan2(x1 - x0);
    Displacement {
        length: (x1 - x0).hypot(y1 - y0),
        direction_at_start: direction,
        direction_at_end: direction,
    }
}

/// The haversine formula, which stays accurate for short steps.
fn great_circle([x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> Displacement {
    let (east, north) = (((x1 - x0) % 360.0).to_radians(), (y1 - y0).to_radians());
    let ((sin0, cos0), (sin1, cos1)) = (y0.to_radians().sin_cos(), y1.to_radians().sin_cos());
    let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
    let share = haversine(north) + cos0 * cos1 * haversine(east);
    let versine = 2.0 * haversine(east);
    Displacement {
        length: 2.0 * EARTH_RADIUS * share.sqrt().clamp(0.0, 1.0).asin(),
        direction_at_start: (north.sin() + sin0 * cos1 * versine).atan2(east.sin() * cos1),
        direction_at_end: (north.sin() - sin1 * cos0 * versine).atan2(east.sin() * cos0),
    }
}
