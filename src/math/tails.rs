//! Both tails of the normal, gamma and beta distributions, each accurate where it is small.
//!
//! statrs stops its continued fraction after 140 terms, and its leading factors cancel, so it is
//! wrong for the large shapes that counts in the millions give.

use std::f64::consts::{SQRT_2, TAU};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::special;

/// The probabilities on the two sides of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails {
    /// P(X ≤ value).
    pub below: f64,
    /// P(X > value).
    pub above: f64,
}

impl Tails {
    /// From P(X ≤ value), where that is the smaller tail.
    pub fn from_below(below: f64) -> Self {
        Self { below, above: 1.0 - below }
    }

    /// From P(X > value), where that is the smaller tail.
    pub fn from_above(above: f64) -> Self {
        Self::from_below(above).swapped()
    }

    /// From the cumulative hazard, −ln P(X > value).
    pub fn from_hazard(hazard: f64) -> Self {
        Self { below: -(-hazard).exp_m1(), above: (-hazard).exp() }
    }

    /// Those of a mixture, from the weight and the tails of each component.
    pub fn mixed(components: impl Iterator<Item = (f64, Self)>) -> Self {
        components.fold(Self { below: 0.0, above: 0.0 }, |sum, (weight, own)| Self {
            below: sum.below + weight * own.below,
            above: sum.above + weight * own.above,
        })
    }

    /// The tails of −X.
    pub fn swapped(self) -> Self {
        Self { below: self.above, above: self.below }
    }

    /// Of the standard normal distribution.
    pub fn normal(z: f64) -> Self {
        let outer = Self::from_above(0.5 * libm::erfc(z.abs() / SQRT_2));
        if z < 0.0 { outer.swapped() } else { outer }
    }

    /// Of the gamma distribution with shape `a` and scale 1.
    pub fn gamma(a: f64, x: f64) -> Self {
        let ([deviance, ..], [remainder, ..]) = saddle_point_terms([a; 3], [x.min(1e300); 3]);
        if a > 1e7 {
            // The first term of Temme's uniform expansion. The series would take √a terms.
            let (z, excess) = ((2.0 * deviance).sqrt().copysign(x - a), x / a - 1.0);
            let far = || 1.0 / excess - a.sqrt() / z;
            let term = if excess.abs() < 1e-4 { excess / 12.0 - 1.0 / 3.0 } else { far() };
            let (normal, shift) = (Self::normal(z), term * (-deviance).exp() / (TAU * a).sqrt());
            return Self { below: normal.below - shift, above: normal.above + shift };
        }
        // xᵃ e⁻ˣ / a!
        let factor = (-deviance - remainder).exp();
        if x < a + 1.0 {
            let terms = (1..).scan(1.0, |term, k| {
                *term *= x / (a + f64::from(k));
                Some(*term)
            });
            let sum: f64 = terms.take_while(|&term| term > 1e-18).sum();
            return Self::from_below((factor * (1.0 + sum)).min(1.0));
        }
        let fraction = continued_fraction(x + 1.0 - a, |k| (k * (a - k), x + 1.0 - a + 2.0 * k));
        Self::from_above(if factor == 0.0 { 0.0 } else { a * factor / fraction })
    }

    /// Of the beta distribution with shapes `a` and `b`, at x, where y is 1 − x.
    pub fn beta(a: f64, b: f64, x: f64, y: f64) -> Self {
        let n = a + b;
        if x * (b + 1.0) > y * (a + 1.0) {
            return Self::beta(b, a, y, x).swapped();
        }
        let (deviances, remainders) = saddle_point_terms([a, b, n], [n * x, n * y, n]);
        let ln = remainders[2] - remainders[0] - remainders[1] - deviances[0] - deviances[1];
        // DiDonato and Morris's form, in which x near 1 does not cancel.
        let shortfall = a * y - b * x + 1.0;
        let fraction = continued_fraction(a * shortfall / (a + 1.0), |k| {
            let (odd, inner) = (a + 2.0 * k - 1.0, k * (b - k) * x);
            let numerator = (a + k - 1.0) / odd * (n + k - 1.0) / odd * inner * x;
            (numerator, k + inner / odd + (a + k) * (shortfall + k * (1.0 + y)) / (odd + 2.0))
        });
        Self::from_below((ln.exp() * (a / n) * b / fraction).min(1.0))
    }
}

/// The deviance of each count from its mean, and the remainder of each count's factorial.
fn saddle_point_terms(counts: [f64; 3], means: [f64; 3]) -> ([f64; 3], [f64; 3]) {
    dispatch!(Level::new(), simd => {
        let [counts, means] = [counts, means].map(|all| f64x8::from_fn(simd, |lane| all[lane % 3]));
        let deviances = special::deviance(counts, means);
        let remainders = special::factorial_remainder(counts, 0);
        ([deviances[0], deviances[1], deviances[2]], [remainders[0], remainders[1], remainders[2]])
    })
}

/// b₀ + a₁ / (b₁ + a₂ / (b₂ + …)) by Lentz's method, where `terms(k)` is (aₖ, bₖ).
fn continued_fraction(first: f64, terms: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |value: f64| if value == 0.0 { 1e-300 } else { value };
    let (mut value, mut c, mut d) = (nonzero(first), nonzero(first), 0.0);
    for k in 1..1_000_000 {
        let (a, b) = terms(f64::from(k));
        (c, d) = (nonzero(b + a / c), 1.0 / nonzero(b + a * d));
        value *= c * d;
        if (c * d - 1.0).abs() < 1e-15 || !value.is_finite() {
            break;
        }
    }
    value
}

/// ∫ f over `from..to`, by the Gauss-Legendre rule of 8 points on each of `panels` equal parts.
pub fn integrate(f: impl Fn(f64) -> f64, from: f64, to: f64, panels: u32) -> f64 {
    const RULE: [(f64, f64); 4] = [
        (0.183_434_642_495_649_8, 0.362_683_783_378_362),
        (0.525_532_409_916_329, 0.313_706_645_877_887_3),
        (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
        (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
    ];
    let half = 0.5 * (to - from) / f64::from(panels);
    let panel = |index| {
        let middle = from + f64::from(2 * index + 1) * half;
        let pair = |(node, weight): (f64, f64)| {
            weight * (f(middle - node * half) + f(middle + node * half))
        };
        RULE.into_iter().map(pair).sum::<f64>()
    };
    half * (0..panels).map(panel).sum::<f64>()
}
