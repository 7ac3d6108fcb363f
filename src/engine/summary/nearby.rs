//! The uncertainty of any function of a model, from its values on some nearby models.

use std::f64::consts::{PI, TAU};

use super::Estimate;
use crate::engine::predictive::normal_quantile;
use crate::model::{Link, Model};

/// A standard error, and the interval that goes with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The standard error, in the estimate's own units.
    pub standard_error: f64,
    /// The interval's lower end.
    pub lower: f64,
    /// Its upper end.
    pub upper: f64,
}

/// The scale on which an interval is symmetric, so that it stays within the estimate's range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// The scale of a link function.
    Linked(Link),
    /// The log of the excess over this least value.
    Above(f64),
    /// Radians. The interval may pass ±π, so that its lower end stays the lower.
    Circle,
}

impl Scale {
    /// How far `value` lies from `centre`, in its own units.
    fn difference(self, value: f64, centre: f64) -> f64 {
        match self {
            Self::Circle => (value - centre + PI).rem_euclid(TAU) - PI,
            _ => value - centre,
        }
    }

    /// The values that lie `width`, in the units of `centre`, to each side of it on this scale.
    fn around(self, centre: f64, width: f64) -> [f64; 2] {
        let (link, least) = match self {
            Self::Linked(link) => (link, 0.0),
            Self::Above(least) => (Link::Log, least),
            Self::Circle => (Link::Identity, 0.0),
        };
        let (linked, width) = (link.apply(centre - least), width / link.slope(centre - least));
        [linked - width, linked + width].map(|end| least + link.invert(end))
    }
}

/// Models around an optimum whose spread measures its uncertainty.
#[derive(Clone, Debug)]
pub(super) enum NearbyModels {
    /// For the delta method: a pair of models for each independent direction of the estimate's
    /// error, which lie [`NearbyModels::STEP`] standard errors to each side of the optimum.
    Directions(Vec<[Model; 2]>),
    /// The refits of a bootstrap.
    Refits(Vec<Model>),
}

impl NearbyModels {
    /// The distance of the delta method's models from the optimum, in standard errors. It is small
    /// enough for a linear approximation, and large enough to survive the rounding of a mean with a
    /// large offset.
    pub const STEP: f64 = 0.02;

    /// The numbers that `of` gives at `optimum`, with intervals on the `scale` of each.
    pub fn estimates(
        &self,
        optimum: &Model,
        level: f64,
        scale: impl Fn(usize) -> Scale,
        of: impl Fn(&Model) -> Vec<f64>,
    ) -> Vec<Estimate> {
        let nearby: Vec<Vec<f64>> = match self {
            Self::Directions(pairs) => pairs.iter().flatten().map(&of).collect(),
            Self::Refits(models) => models.iter().map(&of).collect(),
        };
        let estimate = |(at, value): (usize, f64)| {
            let scale = scale(at);
            let difference = |it: &Vec<f64>| Some(scale.difference(*it.get(at)?, value));
            let differences: Vec<f64> = nearby.iter().filter_map(difference).collect();
            let interval = match self {
                Self::Directions(_) => delta_method(value, &differences, level, scale),
                Self::Refits(_) => percentiles(value, differences, level),
            };
            // A number that varies only by rounding, such as the 1 beside a probability of 1e-20,
            // is treated as fixed.
            let is_usable = |it: &Interval| {
                it.standard_error > 1e-13 * value.abs()
                    && it.lower <= it.upper
                    && it.standard_error.is_finite()
            };
            Estimate { value, interval: Some(interval).filter(is_usable) }
        };
        of(optimum).into_iter().enumerate().map(estimate).collect()
    }
}

fn delta_method(value: f64, differences: &[f64], level: f64, scale: Scale) -> Interval {
    let slopes =
        differences.chunks_exact(2).map(|pair| (pair[1] - pair[0]) / (2.0 * NearbyModels::STEP));
    let standard_error = slopes.fold(0.0, f64::hypot);
    let deviations = normal_quantile(0.5 + level / 2.0);
    let [lower, upper] = scale.around(value, deviations * standard_error);
    Interval { standard_error, lower, upper }
}

fn percentiles(value: f64, mut differences: Vec<f64>, level: f64) -> Interval {
    differences.sort_unstable_by(f64::total_cmp);
    let count = differences.len() as f64;
    let mean = differences.iter().sum::<f64>() / count;
    let root_sum = differences.iter().map(|it| it - mean).fold(0.0, f64::hypot);
    // The k-th of B values has k / (B + 1) of the distribution below it, on average.
    let quantile = |share: f64| {
        let rank = (share * (count + 1.0) - 1.0).min(count - 1.0).max(0.0);
        let at = |rank: f64| differences.get(rank as usize).copied().unwrap_or(f64::NAN);
        value + at(rank.floor()) + rank.fract() * (at(rank.ceil()) - at(rank.floor()))
    };
    Interval {
        standard_error: root_sum / (count - 1.0).sqrt(),
        lower: quantile(0.5 - level / 2.0),
        upper: quantile(0.5 + level / 2.0),
    }
}
