//! Plain `f64`, alone or eight side by side.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::{Cell, SimdOps, Weight};
use crate::math::lanes::{self, LANES, Vector};
use crate::math::power_of_two;

/// Plain vectors are rescaled to sum to about 2⁴⁰⁰, not 1, so that the product of a small entry and
/// a small probability stays clear of the slow subnormal range.
const UNIT_EXPONENT: i64 = 400;
/// A smaller total is rescaled as if it were this. Its pass is marked unreliable in any case.
const LEAST_TOTAL: f64 = power_of_two(-600);

/// A smaller Σ α × β at a step is raised to this before dividing by it.
const LEAST_DIVISOR: f64 = power_of_two(-700);

/// The further operations that wide numbers are built from.
pub trait FloatOps: SimdOps<Item = f64> {
    fn sub(self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn div(self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// ⌊log₂ a⌋, which is −1023 for zero.
    fn exponent(self, a: Self::Value) -> Self::Value;
    /// 2ᵃ, for a whole number in `-1022..=1023`.
    fn power_of_two(self, a: Self::Value) -> Self::Value;
}

/// Eight `f64` in vector registers.
#[derive(Clone, Copy)]
pub struct EightLanes<S> {
    simd: S,
    /// 1, hidden from the compiler so that it does not simplify `add_for_max` to an addition.
    one: f64,
}

impl Cell for Vector {
    type Item = f64;
    type Ops<S: Simd> = EightLanes<S>;
    const LANES: usize = LANES;

    #[inline(always)]
    fn ops<S: Simd>(simd: S) -> EightLanes<S> {
        EightLanes { simd, one: std::hint::black_box(1.0) }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> f64 {
        self.0[lane]
    }
    #[inline(always)]
    fn set_lane(&mut self, lane: usize, item: f64) {
        self.0[lane] = item;
    }
    fn as_vectors(cells: &mut [Self]) -> Option<&mut [Vector]> {
        Some(cells)
    }
}

impl<S: Simd> SimdOps for EightLanes<S> {
    type Item = f64;
    type Cell = Vector;
    type Value = f64x8<S>;
    const TILE: usize = if S::f64s::LEN == LANES { 16 } else { S::f64s::LEN };

    #[inline(always)]
    fn load(self, cell: &Vector) -> f64x8<S> {
        cell.load(self.simd)
    }
    #[inline(always)]
    fn cell(self, value: f64x8<S>) -> Vector {
        Vector(value.to_array())
    }
    #[inline(always)]
    fn splat(self, item: f64) -> f64x8<S> {
        f64x8::splat(self.simd, item)
    }
    #[inline(always)]
    fn add(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }
    #[inline(always)]
    fn mul(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a * b
    }
    #[inline(always)]
    fn share(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a / b.max(LEAST_DIVISOR)
    }
    #[inline(always)]
    fn mul_add(self, a: f64x8<S>, b: f64x8<S>, c: f64x8<S>) -> f64x8<S> {
        a.mul_add(b, c)
    }
    #[inline(always)]
    fn add_for_max(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        // On AMD processors, additions and maxima share execution units. Writing the addition as a
        // × 1 + b moves it to the multipliers, which would be idle.
        if S::f64s::LEN >= 4 { a.mul_add(self.one, b) } else { a + b }
    }
    #[inline(always)]
    fn max(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a.max(b)
    }
    #[inline(always)]
    fn min(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a.min(b)
    }
    #[inline(always)]
    fn if_less(self, a: f64x8<S>, b: f64x8<S>, then: f64x8<S>, otherwise: f64x8<S>) -> f64x8<S> {
        a.simd_lt(b).select(then, otherwise)
    }
    #[inline(always)]
    fn sum(self, value: f64x8<S>) -> f64 {
        value.reduce_sum()
    }
    #[inline(always)]
    fn rescale(self, total: f64x8<S>, exponent: &mut f64x8<S>) -> f64x8<S> {
        let total = total.max(LEAST_TOTAL);
        *exponent += lanes::exponent(total) - UNIT_EXPONENT as f64;
        let biased = fearless_simd::u64x8::splat(self.simd, (2046 + UNIT_EXPONENT) as u64);
        f64x8::from_bits((biased - (total.to_bits() >> 52)) << 52)
    }
}

impl<S: Simd> FloatOps for EightLanes<S> {
    #[inline(always)]
    fn sub(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a - b
    }
    #[inline(always)]
    fn div(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a / b
    }
    #[inline(always)]
    fn exponent(self, a: f64x8<S>) -> f64x8<S> {
        lanes::exponent(a)
    }
    #[inline(always)]
    fn power_of_two(self, a: f64x8<S>) -> f64x8<S> {
        lanes::power_of_two(a)
    }
}

/// One `f64` at a time. The compiler spreads neighbouring states over the vector registers.
#[derive(Clone, Copy)]
pub struct OneLane<S>(pub S);

impl Weight for f64 {
    #[inline(always)]
    fn from_f64(value: f64) -> f64 {
        value
    }
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }
}

impl Cell for f64 {
    type Item = f64;
    type Ops<S: Simd> = OneLane<S>;
    const LANES: usize = 1;

    #[inline(always)]
    fn ops<S: Simd>(simd: S) -> OneLane<S> {
        OneLane(simd)
    }
    #[inline(always)]
    fn lane(&self, _: usize) -> f64 {
        *self
    }
    #[inline(always)]
    fn set_lane(&mut self, _: usize, item: f64) {
        *self = item;
    }
    fn as_plain(cells: &mut [Self]) -> Option<&mut [f64]> {
        Some(cells)
    }
}

impl<S: Simd> SimdOps for OneLane<S> {
    type Item = f64;
    type Cell = f64;
    type Value = f64;
    const TILE: usize = 8 * S::f64s::LEN;
    const IS_SCALAR: bool = true;

    #[inline(always)]
    fn load(self, cell: &f64) -> f64 {
        *cell
    }
    #[inline(always)]
    fn cell(self, value: f64) -> f64 {
        value
    }
    #[inline(always)]
    fn splat(self, item: f64) -> f64 {
        item
    }
    #[inline(always)]
    fn add(self, a: f64, b: f64) -> f64 {
        a + b
    }
    #[inline(always)]
    fn mul(self, a: f64, b: f64) -> f64 {
        a * b
    }
    #[inline(always)]
    fn share(self, a: f64, b: f64) -> f64 {
        a / self.max(b, LEAST_DIVISOR)
    }
    #[inline(always)]
    fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        // Without the instruction, a fused multiply-add is a slow library call.
        if S::f64s::LEN >= 4 || cfg!(target_arch = "aarch64") { a.mul_add(b, c) } else { a * b + c }
    }
    #[inline(always)]
    fn max(self, a: f64, b: f64) -> f64 {
        if a > b { a } else { b }
    }
    #[inline(always)]
    fn min(self, a: f64, b: f64) -> f64 {
        if a < b { a } else { b }
    }
    #[inline(always)]
    fn if_less(self, a: f64, b: f64, then: f64, otherwise: f64) -> f64 {
        std::hint::select_unpredictable(a < b, then, otherwise)
    }
    #[inline(always)]
    fn sum(self, value: f64) -> f64 {
        value
    }
    #[inline(always)]
    fn rescale(self, total: f64, exponent: &mut f64) -> f64 {
        // In a single lane, rescaling lengthens the dependency chain of every step, so it is done
        // only when needed.
        if (power_of_two(UNIT_EXPONENT - 100)..power_of_two(UNIT_EXPONENT + 1)).contains(&total) {
            return 1.0;
        }
        let excess = (self.max(total, LEAST_TOTAL).to_bits() >> 52) as i64 - 1023 - UNIT_EXPONENT;
        *exponent += excess as f64;
        power_of_two(-excess)
    }
}

impl<S: Simd> FloatOps for OneLane<S> {
    #[inline(always)]
    fn sub(self, a: f64, b: f64) -> f64 {
        a - b
    }
    #[inline(always)]
    fn div(self, a: f64, b: f64) -> f64 {
        a / b
    }
    #[inline(always)]
    fn exponent(self, a: f64) -> f64 {
        ((a.to_bits() >> 52) as i64 - 1023) as f64
    }
    #[inline(always)]
    fn power_of_two(self, a: f64) -> f64 {
        f64::from_bits((a + lanes::EXPONENT_OFFSET).to_bits() << 52)
    }
}
