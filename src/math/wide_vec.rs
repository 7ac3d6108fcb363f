//! Sums of products of [`Wide`] numbers, eight terms at a time.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::lanes::{LANES, power_of_two};
use super::{OutOfMemory, Wide, memory};

/// Wide numbers, with the mantissas and the exponents in separate lists. Zeros follow them, so that
/// a loop may end on a whole vector.
#[derive(Clone)]
pub struct WideVec {
    mantissas: Vec<f64>,
    exponents: Vec<f64>,
}

impl WideVec {
    /// `len` numbers, of which those past the end of `values` are zero.
    pub fn new(len: usize, values: impl IntoIterator<Item = Wide>) -> Result<Self, OutOfMemory> {
        let mut all = Self {
            mantissas: memory::filled(0.0, len + LANES)?,
            exponents: memory::filled(Wide::ZERO.exponent(), len + LANES)?,
        };
        (0..len).zip(values).for_each(|(at, value)| all.set(at, value));
        Ok(all)
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Wide {
        Wide::from_normal_parts(self.mantissas[at], self.exponents[at])
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, value: Wide) {
        (self.mantissas[at], self.exponents[at]) = (value.mantissa(), value.exponent());
    }

    /// The products of its numbers from `start` on with the last `len` numbers of `other`.
    #[inline(always)]
    pub fn times_last<'a>(&'a self, start: usize, other: &'a Self, len: usize) -> Products<'a> {
        let other_start = other.mantissas.len() - LANES - len;
        let vectors =
            |parts: &'a [f64], start: usize| &parts[start..].as_chunks().0[..len.div_ceil(LANES)];
        Products {
            mantissas: [vectors(&self.mantissas, start), vectors(&other.mantissas, other_start)],
            exponents: [vectors(&self.exponents, start), vectors(&other.exponents, other_start)],
        }
    }
}

/// The products of two runs of wide numbers, padded with zeros to whole vectors.
#[derive(Clone, Copy)]
pub struct Products<'a> {
    mantissas: [&'a [[f64; LANES]]; 2],
    exponents: [&'a [[f64; LANES]]; 2],
}

impl Products<'_> {
    /// How many vectors the products fill.
    #[inline(always)]
    pub fn vectors(self) -> usize {
        self.mantissas[0].len()
    }

    #[inline(always)]
    fn exponent<S: Simd>(self, simd: S, at: usize) -> f64x8<S> {
        let [left, right] = self.exponents;
        f64x8::load_array_ref(simd, &left[at]) + f64x8::load_array_ref(simd, &right[at])
    }

    /// One vector of the products, times `factor`. Results must be below 2¹⁰²⁰, and those below the
    /// normal range become zero.
    #[inline(always)]
    pub fn scaled<S: Simd>(self, simd: S, at: usize, factor: Wide) -> f64x8<S> {
        let [left, right] = self.mantissas;
        let mantissa =
            f64x8::load_array_ref(simd, &left[at]) * f64x8::load_array_ref(simd, &right[at]);
        // An exponent of −1023 has the bits of zero.
        let exponent = (self.exponent(simd, at) + factor.exponent()).max(-1023.0);
        mantissa * factor.mantissa() * power_of_two(exponent)
    }

    #[inline(always)]
    pub fn sum<S: Simd>(self, simd: S) -> Wide {
        let mut top = f64x8::splat(simd, Wide::ZERO.exponent());
        for at in 0..self.vectors() {
            top = top.max(self.exponent(simd, at));
        }
        let (top, mut sum) = (top.reduce_max(), f64x8::splat(simd, 0.0));
        for at in 0..self.vectors() {
            sum += self.scaled(simd, at, Wide::from_normal_parts(1.0, -top));
        }
        Wide::new(sum.reduce_sum(), top)
    }
}
