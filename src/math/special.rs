//! Elementary and special functions of eight numbers at once, over their whole domains.
//!
//! A lane's result never depends on the other lanes, so it does not matter how data is cut up.

use std::f64::consts::{FRAC_1_PI, LN_2, PI, TAU};
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};

use super::lanes::{self, Vector, polynomial};
use super::power_of_two;

/// ln k! is tabulated for whole numbers below this.
const FACTORIALS: usize = 4096;
static LN_FACTORIALS: LazyLock<Vec<f64>> =
    LazyLock::new(|| (0..FACTORIALS).map(|k| libm::lgamma(k as f64 + 1.0)).collect());

/// `value` in the lanes of `mask`, and `otherwise` in the rest.
#[inline(always)]
pub fn replace<S: Simd>(mask: mask64x8<S>, value: f64, otherwise: f64x8<S>) -> f64x8<S> {
    mask.select(f64x8::splat(otherwise.simd, value), otherwise)
}

/// a × b, where 0 × ∞ is 0, as it is in 0 ln 0.
#[inline(always)]
pub fn times<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    replace(a.simd_eq(0.0), 0.0, a * b)
}

/// ln x, for any x ≥ 0.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (tiny, huge) = (x.simd_lt(1e-300), x.simd_gt(1e300));
    let shift = replace(tiny, 128.0, replace(huge, -128.0, f64x8::splat(x.simd, 0.0)));
    let ln = shift.mul_add(-LN_2, lanes::ln(x * lanes::power_of_two(shift)));
    replace(x.simd_le(0.0), f64::NEG_INFINITY, x.simd_eq(f64::INFINITY).select(x, ln))
}

/// ln(1 + x), accurate for small x.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let sum = x + 1.0;
    // The correction is what rounding dropped from the sum, and matters only when the sum is near
    // 1.
    let dropped = (x - (sum - 1.0)) * (-x + 1.0);
    ln(sum) + replace(x.abs().simd_gt(0.5), 0.0, dropped)
}

/// eˣ. It is 0 below the normal range, and stays finite above it.
#[inline(always)]
pub fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    replace(x.simd_lt(-707.5), 0.0, lanes::exp(x.min(709.0)))
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn logistic<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let small = exp(-x.abs());
    replace(x.simd_ge(0.0), 1.0, small) / (small + 1.0)
}

/// ln(1 + eˣ).
#[inline(always)]
pub fn softplus<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    x.max(0.0) + ln_1p(exp(-x.abs()))
}

/// sin(x + `half_turns` × π), where `half_turns` is 0 for the sine and ½ for the cosine.
#[inline(always)]
pub fn sine<S: Simd>(x: f64x8<S>, half_turns: f64) -> f64x8<S> {
    const SERIES: [f64; 11] = {
        let (mut terms, mut k) = ([1.0; 11], 1);
        while k < terms.len() {
            terms[k] = -terms[k - 1] / (2 * k * (2 * k + 1)) as f64;
            k += 1;
        }
        terms
    };
    // π in two parts, of which the first has so few bits that its multiples are exact.
    const PI_HIGH: f64 = PI as f32 as f64;
    const PI_LOW: f64 = PI - PI_HIGH + 1.224_646_799_147_353_2e-16;
    let whole = x.mul_add(FRAC_1_PI, half_turns).round_ties_even();
    let multiple = whole - half_turns;
    let rest = multiple.mul_add(-PI_LOW, multiple.mul_add(-PI_HIGH, x));
    let value = rest * polynomial(rest * rest, &SERIES);
    (whole * 0.5).simd_eq((whole * 0.5).floor()).select(value, -value)
}

/// x ln(x / m) + m − x, which is half the Poisson deviance. Near x = m, where its terms cancel, it
/// is summed as a series (Loader, "Fast and accurate computation of binomial probabilities").
#[inline(always)]
pub fn deviance<S: Simd>(x: f64x8<S>, m: f64x8<S>) -> f64x8<S> {
    let (excess, ratio) = (x - m, x / m);
    let v = excess / (x + m);
    let near = near_deviance(x, excess, v);
    let mut ln_ratio = lanes::ln(ratio);
    let extreme = (ratio.simd_lt(1e-300) | ratio.simd_gt(1e300)) & x.simd_gt(0.0);
    if extreme.any_true() {
        ln_ratio = extreme.select(ln(x) - ln(m), ln_ratio);
    }
    v.abs().simd_lt(0.17).select(near, times(x, ln_ratio) - excess)
}

/// The deviance of x from m, given x − m and v = (x − m) / (x + m), where |v| is under 0.17.
#[inline(always)]
pub fn near_deviance<S: Simd>(x: f64x8<S>, excess: f64x8<S>, v: f64x8<S>) -> f64x8<S> {
    const SERIES: [f64; 10] = {
        let (mut terms, mut k) = ([0.0; 10], 0);
        while k < terms.len() {
            terms[k] = 2.0 / (2 * k + 3) as f64;
            k += 1;
        }
        terms
    };
    excess.mul_add(v, x * v * (v * v) * polynomial(v * v, &SERIES))
}

/// ln z! − z ln z + z, for any z ≥ 0, or its derivative of `order` 1 or 2. It grows only as ½ ln
/// 2πz, so densities that are written with it avoid cancellation when z is large.
#[inline(always)]
pub fn factorial_remainder<S: Simd>(z: f64x8<S>, order: u8) -> f64x8<S> {
    /// Stirling's series is exact to rounding from here up. Smaller numbers are shifted by it.
    const SHIFT: u8 = 10;
    /// The coefficients of z⁻¹, z⁻³, … in the series and in its two derivatives.
    const SERIES: [[f64; 7]; 3] = {
        let inverses = [12.0, -360.0, 1260.0, -1680.0, 1188.0, -360_360.0 / 691.0, 156.0];
        let (mut series, mut k) = ([[0.0; 7]; 3], 0);
        while k < inverses.len() {
            let power = (2 * k + 1) as f64;
            series[0][k] = 1.0 / inverses[k];
            series[1][k] = -power / inverses[k];
            series[2][k] = power * (power + 1.0) / inverses[k];
            k += 1;
        }
        series
    };
    let small = z.simd_lt(f64::from(SHIFT));
    let w = small.select(z + f64::from(SHIFT), z);
    let inverse = w.recip();
    let series = inverse * polynomial(inverse * inverse, &SERIES[usize::from(order)]);
    let ln_w = lanes::ln(w);
    let shifted = match order {
        0 => (ln_w + TAU.ln()).mul_add(0.5, series),
        1 => (series + 0.5) * inverse,
        _ => (series - 0.5) * inverse * inverse,
    };
    if !small.any_true() {
        return shifted;
    }
    // w! / z! = (z + 1) … (z + 10), with its first derivative and half of its second.
    let zero = f64x8::splat(z.simd, 0.0);
    let (mut product, mut first, mut second) = (zero + 1.0, zero, zero);
    for k in 1..=SHIFT {
        let factor = z + f64::from(k);
        second = second.mul_add(factor, first);
        first = first.mul_add(factor, product);
        product *= factor;
    }
    let ln_z = ln(z);
    let correction = match order {
        0 => w * ln_w - f64::from(SHIFT) - times(z, ln_z) - lanes::ln(product),
        1 => ln_w - ln_z - first / product,
        _ => inverse - z.recip() + (first * first - second * product * 2.0) / (product * product),
    };
    small.select(shifted + correction, shifted)
}

/// ln z!, for any z ≥ 0.
#[inline(always)]
pub fn ln_factorial<S: Simd>(z: f64x8<S>) -> f64x8<S> {
    let (table, mut found) = (&LN_FACTORIALS[..FACTORIALS], Vector::default());
    let rounded = z + power_of_two(52);
    for (ln, bits) in found.0.iter_mut().zip(rounded.to_bits().to_array()) {
        *ln = table[bits as usize % FACTORIALS];
    }
    let absent = z.simd_ge(FACTORIALS as f64) | (rounded - power_of_two(52) - z).abs().simd_gt(0.0);
    if !absent.any_true() {
        return found.load(z.simd);
    }
    absent.select(factorial_remainder(z, 0) + z * ln(z) - z, found.load(z.simd))
}

/// ln(I₀(x) e⁻ˣ), where I₀ is the modified Bessel function, or its derivative of `order` 1 or 2.
pub fn ln_scaled_bessel(x: f64, order: u8) -> f64 {
    // Each sum comes with Σ p × term and Σ p(p − 1) × term, where p is the term's power of x.
    let (is_small, x) = (x < 25.0, x.max(1e-100));
    let (mut term, mut sums) = (1.0, [1.0, 0.0, 0.0]);
    for k in (1..=50).map(f64::from) {
        let (factor, power) = match is_small {
            true => ((0.5 * x / k).powi(2), 2.0 * k),
            false => ((2.0 * k - 1.0).powi(2) / (8.0 * k * x), -k),
        };
        term *= factor;
        sums = [sums[0] + term, sums[1] + power * term, sums[2] + power * (power - 1.0) * term];
        if term < 1e-18 * sums[0] {
            break;
        }
    }
    let (first, second) = (sums[1] / sums[0] / x, sums[2] / sums[0] / x / x);
    match (order, is_small) {
        (0, true) => sums[0].ln() - x,
        (0, false) => sums[0].ln() - 0.5 * (TAU * x).ln(),
        (1, true) => first - 1.0,
        (1, false) => first - 0.5 / x,
        (_, true) => second - first * first,
        (_, false) => second - first * first + 0.5 / x / x,
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    macro_rules! at {
        ($function:ident($x:expr $(, $more:expr)*)) => {
            dispatch!(Level::new(), simd => $function(f64x8::splat(simd, $x) $(, $more)*)[0])
        };
    }

    #[track_caller]
    fn assert_close(found: f64, expected: f64, tolerance: f64) {
        assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
    }

    #[test]
    fn elementary_functions_match_the_standard_library() {
        for x in (-320..308).map(|power| 1.37 * 10f64.powf(f64::from(power))) {
            assert_close(at!(ln(x)), x.ln(), 1e-15 * x.ln().abs());
            assert_close(at!(ln_1p(x)), x.ln_1p(), 1e-15 * x.ln_1p());
        }
        for x in (-500..500).map(|step| 0.0773 * f64::from(step)) {
            assert_close(at!(sine(x, 0.0)), x.sin(), 1e-15);
            assert_close(at!(sine(x, 0.5)), x.cos(), 1e-15);
            assert_close(at!(softplus(x)), x.exp().ln_1p(), 1e-13 * x.exp().ln_1p());
        }
        assert_eq!(at!(ln(0.0)), f64::NEG_INFINITY);
    }

    #[test]
    fn factorials_match_the_gamma_function() {
        for z in [0.0, 1e-9, 0.5, 1.0, 7.3, 10.0, 55.5, 4095.0, 4096.0, 1e9] {
            let expected = libm::lgamma(z + 1.0);
            assert_close(at!(ln_factorial(z)), expected, 3e-14 + 1e-15 * expected);
        }
    }

    #[test]
    fn derivatives_match_finite_differences() {
        for x in [0.01, 0.7, 9.99, 10.0, 24.9, 25.1, 3000.0] {
            for order in [0, 1] {
                let slope = |f: &dyn Fn(f64) -> f64| (f(x * 1.00001) - f(x * 0.99999)) / (2e-5 * x);
                let expected = slope(&|x| at!(factorial_remainder(x, order)));
                let found = at!(factorial_remainder(x, order + 1));
                assert_close(found, expected, 1e-6 * expected.abs());
                let expected = slope(&|x| ln_scaled_bessel(x, order));
                assert_close(ln_scaled_bessel(x, order + 1), expected, 1e-6 * expected.abs());
            }
        }
    }
}
