//! The mean, spread and quantiles of one column's distributions, mixed by the states'
//! probabilities.

use std::f64::consts::PI;

use crate::engine::predictive::normal_quantile;
use crate::model::Marginal;
use crate::model::distribution::Support;

type Marginals = [Box<dyn Marginal>];

/// Σ P(state) · `of`(state). A state of probability 0 adds nothing, even if `of` is infinite there.
fn average(marginals: &Marginals, states: &[f64], of: impl Fn(&dyn Marginal) -> f64) -> f64 {
    let possible = marginals.iter().zip(states).filter(|(_, share)| **share > 0.0);
    possible.map(|(marginal, share)| share * of(&**marginal)).sum()
}

/// The circular variance of an angle. Its distribution is symmetric, so its mean unit vector points
/// in the mean direction, and its length is 1 minus this.
fn spread_of_angle(marginal: &dyn Marginal) -> f64 {
    marginal.circular_variance().unwrap_or(f64::NAN)
}

/// The mean, or for angles the mean direction. Symbols have neither.
pub(super) fn mean(marginals: &Marginals, states: &[f64]) -> f64 {
    let of_angle = |f: fn(f64) -> f64| {
        average(marginals, states, |it| (1.0 - spread_of_angle(it)) * f(it.mean()))
    };
    match marginals[0].support() {
        Support::Symbols => f64::NAN,
        Support::Circle => of_angle(f64::sin).atan2(of_angle(f64::cos)),
        _ => average(marginals, states, |it| it.mean()),
    }
}

/// The standard deviation, by the law of total variance, which subtracts no large numbers. For
/// angles it is the circular standard deviation √(−2 ln R), where R is the mean cosine of the turn
/// from the mean direction.
pub(super) fn sd(marginals: &Marginals, states: &[f64]) -> f64 {
    let mean = mean(marginals, states);
    if marginals[0].is_circular() {
        let about_mean = |it: &dyn Marginal| {
            let (own, versine) =
                (spread_of_angle(it), 2.0 * ((it.mean() - mean) / 2.0).sin().powi(2));
            own + (1.0 - own) * versine
        };
        return circular_sd(average(marginals, states, about_mean));
    }
    average(marginals, states, |it| it.variance() + (it.mean() - mean).powi(2)).sqrt()
}

/// The circular standard deviation, from the circular variance 1 − R.
pub(super) fn circular_sd(variance: f64) -> f64 {
    (-2.0 * (-variance.min(1.0)).ln_1p()).sqrt()
}

/// The least x with P(X ≤ x) ≥ `level`, which must be strictly between 0 and 1. Angles are
/// counted from −π.
pub(super) fn quantile(marginals: &Marginals, states: &[f64], level: f64) -> f64 {
    // The smaller tail is the more accurate.
    let excess = |x: f64| match level <= 0.5 {
        true => average(marginals, states, |it| it.below(x)) - level,
        false => (1.0 - level) - average(marginals, states, |it| it.above(x)),
    };
    if marginals[0].is_circular() {
        return solve(marginals, states, level, 0.0, (-PI, PI), excess);
    }
    let scale = Some(sd(marginals, states)).filter(|sd| sd.is_normal()).unwrap_or(1.0);
    let centre = Some(mean(marginals, states)).filter(|mean| mean.is_finite()).unwrap_or(0.0);
    let guess = centre + scale * normal_quantile(level);
    if marginals[0].is_count() {
        let excess = |x: f64| if x < 0.0 { -level } else { excess(x) };
        let (mut low, mut high) = bracket(guess.round(), scale.ceil(), excess);
        while let Some(middle) =
            Some(low.midpoint(high).floor()).filter(|it| low < *it && *it < high)
        {
            *if excess(middle) >= 0.0 { &mut high } else { &mut low } = middle;
        }
        return high + 0.0;
    }
    let (low, high) = bracket(guess, scale, excess);
    // A distribution may have a mass at 0, where Newton's method would not converge.
    if low < 0.0 && high >= 0.0 && excess(0.0) >= 0.0 && excess(-f64::MIN_POSITIVE) < 0.0 {
        return 0.0;
    }
    solve(marginals, states, level, guess, (low, high), excess)
}

/// Newton's method, with a bisection wherever its step leaves the bracket or gains too little.
fn solve(
    marginals: &Marginals,
    states: &[f64],
    level: f64,
    guess: f64,
    (mut low, mut high): (f64, f64),
    excess: impl Fn(f64) -> f64,
) -> f64 {
    let (mut x, mut last_step) = (guess.clamp(low, high), f64::INFINITY);
    loop {
        let error = excess(x);
        *if error >= 0.0 { &mut high } else { &mut low } = x;
        let step = error / average(marginals, states, |it| it.density(x));
        if error.abs() <= 1e-14 * level.min(1.0 - level) {
            return x;
        }
        let is_useful = low < x - step && x - step < high && step.abs() < last_step / 2.0;
        let next = if is_useful { x - step } else { low.midpoint(high) };
        if !(low < next && next < high) {
            return high;
        }
        (last_step, x) = ((next - x).abs(), next);
    }
}

/// Two points around the root of a rising function, found by doubling steps from `start`.
fn bracket(start: f64, mut step: f64, excess: impl Fn(f64) -> f64) -> (f64, f64) {
    let (is_above, mut near) = (excess(start) >= 0.0, start);
    loop {
        let far = if is_above { near - step } else { near + step };
        if !far.is_finite() || (excess(far) >= 0.0) != is_above {
            return if is_above { (far, near) } else { (near, far) };
        }
        (near, step) = (far, 2.0 * step);
    }
}
