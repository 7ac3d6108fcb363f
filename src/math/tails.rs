//! Both tails of the normal, gamma and beta distributions, each accurate where it is small.
//!
//! statrs stops its continued fraction after 140 terms, and its leading factors cancel, so it is
//! wrong for the large shapes that counts in the millions give.

use std::f64::consts::SQRT_2;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::{integrate_lanes, special};

/// Series and continued fractions take ever more terms as shapes grow. Above this shape, the
/// density is integrated numerically.
const LARGE_SHAPE: f64 = 1000.0;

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

    /// The tails of a mixture, from the weight and the tails of each component.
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

    /// The tails of the standard normal distribution at z.
    pub fn normal(z: f64) -> Self {
        let outer = Self::from_above(0.5 * libm::erfc(z.abs() / SQRT_2));
        if z < 0.0 { outer.swapped() } else { outer }
    }

    /// The tails at x of the gamma distribution with shape `a` and scale 1.
    pub fn gamma(a: f64, x: f64) -> Self {
        let ([deviance, ..], [remainder, ..]) = saddle_point_terms([a; 3], [x.min(1e300); 3]);
        // xᵃ e⁻ˣ / a!
        let factor = (-deviance - remainder).exp();
        if a > LARGE_SHAPE {
            return Self::by_quadrature(
                factor * a / x,
                (a - 1.0 - x) / x.min(1e300),
                &[(a - 1.0, 1.0 / x)],
            );
        } else if x < a + 1.0 {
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

    /// The tails of the beta distribution with shapes `a` and `b`, at x, where y is 1 − x.
    pub fn beta(a: f64, b: f64, x: f64, y: f64) -> Self {
        let n = a + b;
        if x * (b + 1.0) > y * (a + 1.0) {
            return Self::beta(b, a, y, x).swapped();
        }
        let (deviances, remainders) = saddle_point_terms([a, b, n], [n * x, n * y, n]);
        let ln = remainders[2] - remainders[0] - remainders[1] - deviances[0] - deviances[1];
        let factor = ln.exp() * (a / n) * b;
        if a.min(b) > LARGE_SHAPE {
            let slope = (a - 1.0).mul_add(y, -(b - 1.0) * x) / (x * y);
            let powers = [(a - 1.0, 1.0 / x), (b - 1.0, -1.0 / y)];
            return Self::by_quadrature(factor / (x * y), slope, &powers);
        }
        // DiDonato and Morris's form, in which x near 1 does not cancel.
        let shortfall = a * y - b * x + 1.0;
        let fraction = continued_fraction(a * shortfall / (a + 1.0), |k| {
            let (odd, inner) = (a + 2.0 * k - 1.0, k * (b - k) * x);
            let numerator = (a + k - 1.0) / odd * (n + k - 1.0) / odd * inner * x;
            (numerator, k + inner / odd + (a + k) * (shortfall + k * (1.0 + y)) / (odd + 2.0))
        });
        Self::from_below((factor / fraction).min(1.0))
    }

    /// Integrates a density away from its mode, from a value where it is `density` and its log has
    /// the derivative `slope`. Apart from an exponential, it is a product of factors (1 + rd)ᵖ at a
    /// distance d, for each (p, r) in `powers`.
    fn by_quadrature(density: f64, slope: f64, powers: &[(f64, f64)]) -> Self {
        /// The nats by which the density falls over the range.
        const FALL: f64 = 38.0;
        const PANELS: u32 = 12;
        let curvature: f64 = powers.iter().map(|&(p, r)| p * r * r).sum();
        let range = 2.0 * FALL / (slope.abs() + (slope * slope + 2.0 * FALL * curvature).sqrt());
        let range = range.copysign(-slope);
        let area = dispatch!(Level::new(), simd => {
            integrate_lanes(simd, 0.0, range, PANELS, #[inline(always)] |distance| {
                let mut ln = distance * slope;
                for &(p, r) in powers {
                    let (one, excess) = (f64x8::splat(simd, 1.0), distance * -r);
                    ln -= special::near_deviance(one, excess, excess / (-excess + 2.0)) * p;
                }
                special::exp(ln)
            })
        });
        // At the ends of the support, the density is 0 or 0 / 0.
        let outer = Self::from_above(if density > 0.0 { density * area.abs() } else { 0.0 });
        if range.is_sign_negative() { outer.swapped() } else { outer }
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

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    /// The recurrences in the first shape link a result just below `LARGE_SHAPE` to one just above.
    #[test]
    fn quadrature_continues_the_series_and_the_continued_fractions() {
        let (a, b) = (LARGE_SHAPE, 3.0 * LARGE_SHAPE);
        let ln_factorial = |n: f64| libm::lgamma(n + 1.0);
        let check = |before: Tails, after: Tails, ln_step: f64| {
            let step = ln_step.exp();
            assert!(((after.below + step) / before.below - 1.0).abs() < 1e-10, "{after:?}");
            assert!((after.above / (before.above + step) - 1.0).abs() < 1e-10, "{after:?}");
        };
        for ratio in [0.4, 0.8, 0.97, 1.0, 1.001, 1.05, 1.3, 2.0] {
            let x = a * ratio;
            check(Tails::gamma(a, x), Tails::gamma(a + 1.0, x), a * x.ln() - x - ln_factorial(a));
            let (x, y) = (0.25 * ratio, 1.0 - 0.25 * ratio);
            let ln_coefficient =
                ln_factorial(a + b - 1.0) - ln_factorial(a) - ln_factorial(b - 1.0);
            let step = ln_coefficient + a * x.ln() + b * y.ln();
            check(Tails::beta(a, b, x, y), Tails::beta(a + 1.0, b, x, y), step);
        }
    }

    #[test]
    fn huge_shapes_are_right_at_the_centre_and_at_the_ends() {
        let (none, a) = (Tails::from_below(0.0), 1e12);
        assert!((Tails::beta(a, a, 0.5, 0.5).below - 0.5).abs() < 1e-13);
        assert!((Tails::gamma(a, a).below - 0.5 - 1.0 / (3.0 * (TAU * a).sqrt())).abs() < 1e-13);
        assert_eq!([Tails::gamma(a, 0.0), Tails::beta(a, a, 0.0, 1.0)], [none; 2]);
        let ends = [Tails::gamma(a, f64::INFINITY), Tails::beta(a, a, 1.0, 0.0)];
        assert_eq!(ends, [none.swapped(); 2]);
    }
}
