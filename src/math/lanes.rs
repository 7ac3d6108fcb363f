//! Vectors of eight `f64`, one for each SIMD lane, and the elementary functions on them.
//!
//! Vector code is written once, generic over the instruction set, and chosen at run time.
//! Everything that it calls must be inlined, or it would be compiled for the baseline CPU.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use super::wide::LN_2_REST;

/// How many independent computations run side by side.
pub const LANES: usize = 8;

/// One number for each lane. It fills one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Vector(pub [f64; LANES]);

impl Vector {
    /// The same number in every lane.
    pub const fn all(value: f64) -> Self {
        Self([value; LANES])
    }

    /// Loads the vector into registers.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    /// Stores the vector from registers.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: f64x8<S>) {
        value.store_array(&mut self.0);
    }
}

/// The largest size that `with_small_constant` makes a constant.
pub const SMALL_SIZE: usize = 4;

/// Evaluates `body` with `name` bound to `size`, as a constant if it is small, so that short loops
/// over it unroll. The form with `if` does so only where the constant `wanted` is true.
macro_rules! with_small_constant {
    (if $wanted:expr, $size:expr, $name:ident => $body:expr) => {
        if const { $wanted } {
            with_small_constant!($size, $name => $body)
        } else {
            let $name = $size;
            $body
        }
    };
    ($size:expr, $name:ident => $body:expr) => {
        match $size {
            2 => {
                let $name: usize = 2;
                $body
            }
            3 => {
                let $name: usize = 3;
                $body
            }
            4 => {
                let $name: usize = 4;
                $body
            }
            $name => $body,
        }
    };
}
pub(crate) use with_small_constant;

/// Adding this to a small whole number leaves that number, plus 1023, in the lowest bits.
pub const EXPONENT_OFFSET: f64 = (1u64 << 52) as f64 + 1023.0;

/// 2 to the power of whole numbers in `-1022..=1023`.
#[inline(always)]
pub fn power_of_two<S: Simd>(exponent: f64x8<S>) -> f64x8<S> {
    f64x8::from_bits((exponent + EXPONENT_OFFSET).to_bits() << 52)
}

/// ⌊log₂ x⌋ of non-negative numbers. Zero gives −1023.
#[inline(always)]
pub fn exponent<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let whole = u64x8::splat(x.simd, ((1u64 << 52) as f64).to_bits());
    f64x8::from_bits((x.to_bits() >> 52) | whole) - EXPONENT_OFFSET
}

/// The polynomial with these `coefficients`, lowest power first. It is split into four polynomials
/// in x⁴, so that their dependency chains overlap.
#[inline(always)]
pub(super) fn polynomial<S: Simd, const N: usize>(
    x: f64x8<S>,
    coefficients: &[f64; N],
) -> f64x8<S> {
    let square = x * x;
    let mut sums = [x; 4];
    for index in (0..N).rev() {
        sums[index % 4] = match index + 4 < N {
            true => sums[index % 4].mul_add(square * square, coefficients[index]),
            false => f64x8::splat(x.simd, coefficients[index]),
        };
    }
    sums[3].mul_add(x, sums[2]).mul_add(square, sums[1].mul_add(x, sums[0]))
}

/// The Taylor coefficients of eˣ.
const TAYLOR: [f64; 13] = {
    let mut terms = [1.0; 13];
    let mut k = 1;
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// Splits x into r + k ln 2, with a small r and a whole k, and returns (r, k).
#[inline(always)]
fn reduced<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let multiple = (x * LOG2_E).round_ties_even();
    (multiple.mul_add(-LN_2_REST, multiple.mul_add(-LN_2, x)), multiple)
}

/// eˣ of finite numbers, as a mantissa near 1 and a power of two, so that it cannot underflow.
#[inline(always)]
pub fn exp_parts<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let (rest, exponent) = reduced(x);
    // Past 2⁵³ the remainder is all rounding error, so it is clamped to keep the result finite.
    (polynomial(rest.max(-1.0).min(1.0), &TAYLOR), exponent)
}

/// eˣ for x ≤ 0. A result below the normal range is raised to about 2⁻¹⁰²¹, never dropped to zero.
#[inline(always)]
pub fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (rest, exponent) = reduced(x.max(-707.5));
    polynomial(rest, &TAYLOR) * power_of_two(exponent)
}

/// ln x of positive, normal numbers.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // ln m = 2 atanh((m − 1) / (m + 1)), whose series is short for m between 1/√2 and √2.
    const ODD: [f64; 11] = {
        let mut terms = [0.0; 11];
        let mut k = 0;
        while k < terms.len() {
            terms[k] = 2.0 / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    let whole = exponent(x * SQRT_2);
    let mantissa = x * power_of_two(-whole);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    whole.mul_add(LN_2, ratio * polynomial(ratio * ratio, &ODD))
}

/// `value` where `point` is present, and zero where it is missing.
#[inline(always)]
pub fn where_present<S: Simd>(point: f64x8<S>, value: f64x8<S>) -> f64x8<S> {
    point.is_nan().select(f64x8::splat(point.simd, 0.0), value)
}

/// The largest of `vectors`, lane by lane, but never −∞, so that it can be subtracted.
#[inline(always)]
pub fn finite_max<S: Simd>(simd: S, vectors: &[Vector]) -> f64x8<S> {
    let mut top = f64x8::splat(simd, -1e300);
    for vector in vectors {
        top = top.max(vector.load(simd));
    }
    top
}

/// The sum of `vectors`, lane by lane.
pub fn sum_lanes<'a>(vectors: impl IntoIterator<Item = &'a Vector>) -> [f64; LANES] {
    let mut sums = [0.0; LANES];
    for vector in vectors {
        sums.iter_mut().zip(&vector.0).for_each(|(sum, value)| *sum += value);
    }
    sums
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for step in 0..7000 {
            let x = -0.1003 * f64::from(step);
            let (power, log) = dispatch!(Level::new(), simd => (
                exp(f64x8::splat(simd, x))[0],
                ln(f64x8::splat(simd, x.exp() * 3.0))[0],
            ));
            assert!((power / x.exp() - 1.0).abs() < 1e-13, "exp({x})");
            assert!((log - (x.exp() * 3.0).ln()).abs() < 1e-15 * (1.0 - x), "ln at {x}");
        }
    }
}
