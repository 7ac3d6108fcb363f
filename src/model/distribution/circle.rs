//! What distributions of angles share. Each is symmetric about its mean direction.

use std::f64::consts::PI;

use super::{Expr, MEAN, Support, Tails, WeightedData};
use crate::math::integrate;
use crate::model::{Constraint, Definition};

/// The mean direction, which is the first parameter of every distribution of angles.
pub const DIRECTION: Definition = Definition {
    constraint: Constraint::Angle,
    meaning: "The mean direction{of} in {state}, in radians.",
    ..MEAN
};

/// 2 − 2 cos(x − mean), as the squared distance between two points on the unit circle. It does not
/// cancel when they are close.
pub fn squared_chord<'a>(x: Expr<'a>, mean: Expr<'a>) -> Expr<'a> {
    (x.cos() - mean.cos()).square() + (x.sin() - mean.sin()).square()
}

/// The mean direction of the data, and the length of its mean resultant vector.
pub fn resultant(data: &WeightedData) -> (f64, f64) {
    let (sin, cos) = (data.mean(f64::sin), data.mean(f64::cos));
    (sin.atan2(cos), sin.hypot(cos).min(1.0))
}

/// The probabilities from −π to x and from x to π. `beyond(θ)` is the probability of a turn from
/// the mean of between θ and π, to one side.
pub fn tails(x: f64, mean: f64, beyond: impl Fn(f64) -> f64) -> Tails {
    let mean = Support::Circle.canonical(mean);
    let at = |turn: f64| (turn, beyond(Support::Circle.canonical(turn).abs()));
    let (own, end) = (at(x - mean), at(PI - mean));
    // The density is monotone between multiples of π, so each piece is one difference.
    let arc = |from: (f64, f64), to: (f64, f64)| {
        let cuts = [(-PI, 0.0), (0.0, 0.5), (PI, 0.0)].into_iter();
        let ends = cuts.filter(|cut| from.0 < cut.0 && cut.0 < to.0).chain([to]);
        ends.fold((from.1, 0.0), |(last, sum), (_, next)| (next, sum + (next - last).abs())).1
    };
    Tails { below: arc((-PI - mean, end.1), own), above: arc(own, end) }
}

/// The mean direction, and the mean square of the turn from it. `density` is that of the turn, up
/// to a factor, and has a peak of about this `width`.
pub fn moments(mean: f64, width: f64, density: impl Fn(f64) -> f64) -> (f64, f64) {
    let (mut from, mut to, mut squares, mut total) =
        (0.0, (0.5 * width).clamp(1e-150, 1.0), 0.0, 0.0);
    while from < PI {
        squares += integrate(|turn| turn * turn * density(turn), from, to);
        total += integrate(&density, from, to);
        (from, to) = (to, PI.min(2.0 * to));
    }
    (Support::Circle.canonical(mean), squares / total)
}
