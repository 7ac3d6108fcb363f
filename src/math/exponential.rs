//! The exponential of a Markov generator, and its derivative in a given direction.
//!
//! With λ the largest exit rate, Q + λI has no negative entry, and exp(Q·t) is the exponential of
//! (Q + λI)·t with its rows scaled to sum to 1. A Taylor series gives it for a short time, and
//! repeated squaring for the whole time. Nothing is subtracted, so each entry has a small relative
//! error however small it is. A library's Padé approximation is accurate only relative to the
//! largest entry.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::Wide;

/// The Taylor series is used where λt is below 2^−`SHORT_TIME_EXPONENT`.
pub const SHORT_TIME_EXPONENT: f64 = 4.0;
/// How many terms of the Taylor series are summed after the first that is not zero.
const EXTRA_TERMS: usize = 8;

/// A non-negative number, or eight side by side.
pub trait Number: Copy {
    /// `value` as a number of this kind.
    fn like(self, value: f64) -> Self;
    /// self × factor.
    fn times(self, factor: Self) -> Self;
    /// self × factor + term.
    fn times_plus(self, factor: Self, term: Self) -> Self;
    /// self ÷ divisor, or 0 if both are 0.
    fn over(self, divisor: Self) -> Self;
    /// `then` where self is above `bound`, and `otherwise` elsewhere.
    fn if_above(self, bound: f64, then: Self, otherwise: Self) -> Self;
}

impl<S: Simd> Number for f64x8<S> {
    #[inline(always)]
    fn like(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }
    #[inline(always)]
    fn times(self, factor: Self) -> Self {
        self * factor
    }
    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }
    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        self / divisor.max(f64::MIN_POSITIVE)
    }
    #[inline(always)]
    fn if_above(self, bound: f64, then: Self, otherwise: Self) -> Self {
        self.simd_gt(bound).select(then, otherwise)
    }
}

impl Number for Wide {
    fn like(self, value: f64) -> Self {
        Self::from(value)
    }
    fn times(self, factor: Self) -> Self {
        self * factor
    }
    fn times_plus(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }
    fn if_above(self, bound: f64, then: Self, otherwise: Self) -> Self {
        if self > Self::from(bound) { then } else { otherwise }
    }
}

/// The inputs and results of one exponential. Matrices are stored row after row.
pub struct Exponential<T> {
    /// Q + λI.
    pub generator: Vec<T>,
    /// t / 2^`doublings`: the short time for which the series is summed.
    pub time: T,
    /// How many squarings take the short time to t.
    pub doublings: T,
    /// The most doublings in any lane.
    pub most_doublings: usize,
    /// The direction E in which the derivative is taken.
    pub direction: Vec<T>,
    /// exp(Q·t).
    pub value: Vec<T>,
    /// The integral of exp(Q·(t − s)) E exp(Q·s) over s from 0 to t.
    pub derivative: Vec<T>,
    scratch: Vec<T>,
}

impl<T: Number> Exponential<T> {
    /// Allocates matrices of `side` × `side`.
    #[inline(always)]
    pub fn new(side: usize, zero: T) -> Self {
        let blank = vec![zero; side * side];
        Self {
            generator: blank.clone(),
            time: zero,
            doublings: zero,
            most_doublings: 0,
            direction: blank.clone(),
            value: blank.clone(),
            derivative: blank.clone(),
            scratch: blank,
        }
    }

    /// Computes the value, and the derivative if `DERIVE`.
    #[inline(always)]
    pub fn compute<const DERIVE: bool>(&mut self, side: usize) {
        let (zero, one, size) = (self.time.like(0.0), self.time.like(1.0), side * side);
        let (generator, direction) = (&self.generator[..size], &self.direction[..size]);
        let (value, derivative) = (&mut self.value[..size], &mut self.derivative[..size]);
        let scratch = &mut self.scratch[..size];
        for at in 0..size {
            (value[at], derivative[at]) = (if at % (side + 1) == 0 { one } else { zero }, zero);
        }
        // Horner's rule. A state may be side − 1 jumps away from another.
        for term in (1..side + EXTRA_TERMS).rev() {
            let factor = self.time.times(zero.like(1.0 / term as f64));
            if DERIVE {
                sum_of_products(side, [[generator, derivative], [direction, value]], scratch);
                for at in 0..size {
                    derivative[at] = scratch[at].times(factor);
                }
            }
            sum_of_products(side, [[generator, value]], scratch);
            for at in 0..size {
                value[at] = scratch[at].times(factor);
            }
            for row in 0..side {
                value[row * (side + 1)] = scratch[row * (side + 1)].times_plus(factor, one);
            }
        }
        for row in 0..side {
            let scale = one.over(sum(&value[row * side..][..side]));
            for at in row * side..(row + 1) * side {
                (value[at], derivative[at]) = (value[at].times(scale), derivative[at].times(scale));
            }
        }
        // Each lane stops at its own count, so that its result does not depend on the others.
        for done in 0..self.most_doublings {
            let done = done as f64;
            if DERIVE {
                sum_of_products(side, [[value, derivative], [derivative, value]], scratch);
                for at in 0..size {
                    derivative[at] = self.doublings.if_above(done, scratch[at], derivative[at]);
                }
            }
            sum_of_products(side, [[value, value]], scratch);
            for row in 0..side {
                // Without rescaling, each squaring would double the rounding error in a row's sum.
                let scale = one.over(sum(&scratch[row * side..][..side]));
                for at in row * side..(row + 1) * side {
                    value[at] = self.doublings.if_above(done, scratch[at].times(scale), value[at]);
                }
            }
        }
    }
}

#[inline(always)]
fn sum<T: Number>(terms: &[T]) -> T {
    let (mut total, one) = (terms[0], terms[0].like(1.0));
    for &term in &terms[1..] {
        total = term.times_plus(one, total);
    }
    total
}

/// Writes the sum of the matrix products of `pairs`.
#[inline(always)]
fn sum_of_products<T: Number, const PAIRS: usize>(
    side: usize,
    pairs: [[&[T]; 2]; PAIRS],
    out: &mut [T],
) {
    for row in 0..side {
        for column in 0..side {
            let mut total = out[0].like(0.0);
            for [left, right] in pairs {
                for k in 0..side {
                    total = left[row * side + k].times_plus(right[k * side + column], total);
                }
            }
            out[row * side + column] = total;
        }
    }
}
