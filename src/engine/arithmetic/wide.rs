//! [`Wide`] numbers in the inner loops, alone or eight side by side, with no branches.

use std::marker::PhantomData;

use fearless_simd::{Level, Simd, dispatch};

use super::plain::{EightLanes, FloatOps, OneLane};
use super::{Cell, SimdOps, Weight};
use crate::math::lanes::{self, LANES, Vector};
use crate::math::{Wide, power_of_two};

/// mantissa × 2^exponent. In registers the mantissa may drift a little from `1.0..2.0`.
#[derive(Clone, Copy)]
pub struct Parts<V> {
    mantissa: V,
    exponent: V,
}

impl Default for Parts<Vector> {
    fn default() -> Self {
        Self { mantissa: Vector::default(), exponent: Vector::all(Wide::ZERO.exponent()) }
    }
}

impl From<Wide> for Parts<f64> {
    #[inline(always)]
    fn from(wide: Wide) -> Self {
        Self { mantissa: wide.mantissa(), exponent: wide.exponent() }
    }
}

impl From<Parts<f64>> for Wide {
    #[inline(always)]
    fn from(parts: Parts<f64>) -> Self {
        Self::from_normal_parts(parts.mantissa, parts.exponent)
    }
}

impl Weight for Wide {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        Self::from(value)
    }
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.to_f64()
    }
}

impl Cell for Wide {
    type Item = Self;
    type Ops<S: Simd> = WideOps<OneLane<S>, Self>;
    const LANES: usize = 1;

    #[inline(always)]
    fn ops<S: Simd>(simd: S) -> Self::Ops<S> {
        WideOps(OneLane(simd), PhantomData)
    }
    #[inline(always)]
    fn lane(&self, _: usize) -> Self {
        *self
    }
    #[inline(always)]
    fn set_lane(&mut self, _: usize, item: Self) {
        *self = item;
    }
    fn join(_: Level, mantissas: &[Vector], exponents: &[Vector], cells: &mut [Self]) {
        for (lane, cells) in cells.chunks_mut(mantissas.len()).enumerate() {
            for ((cell, mantissa), exponent) in cells.iter_mut().zip(mantissas).zip(exponents) {
                *cell = Self::new(mantissa.0[lane], exponent.0[lane]);
            }
        }
    }
}

impl Cell for Parts<Vector> {
    type Item = Wide;
    type Ops<S: Simd> = WideOps<EightLanes<S>, Self>;
    const LANES: usize = LANES;

    #[inline(always)]
    fn ops<S: Simd>(simd: S) -> Self::Ops<S> {
        WideOps(Vector::ops(simd), PhantomData)
    }
    #[inline(always)]
    fn lane(&self, lane: usize) -> Wide {
        Wide::from_normal_parts(self.mantissa.0[lane], self.exponent.0[lane])
    }
    #[inline(always)]
    fn set_lane(&mut self, lane: usize, item: Wide) {
        (self.mantissa.0[lane], self.exponent.0[lane]) = (item.mantissa(), item.exponent());
    }
    fn join(level: Level, mantissas: &[Vector], exponents: &[Vector], cells: &mut [Self]) {
        /// Scales a subnormal number into the range where its exponent can be read from its bits.
        const LIFT: i64 = 60;
        dispatch!(level, simd => for ((cell, mantissa), exponent) in cells.iter_mut().zip(mantissas).zip(exponents) {
            let lifted = mantissa.load(simd) * power_of_two(LIFT);
            let (excess, wide) = (lanes::exponent(lifted), Self::ops(simd));
            let exponent = exponent.load(simd) + (excess - LIFT as f64);
            cell.mantissa.store(lifted * lanes::power_of_two(-excess));
            cell.exponent.store(wide.unless_zero(lifted, exponent, Wide::ZERO.exponent()));
        });
    }
}

/// Wide operations on cells `C`, made of the plain operations `P`.
#[derive(Clone, Copy)]
pub struct WideOps<P, C>(P, PhantomData<C>);

impl<P: FloatOps, C> WideOps<P, C> {
    /// The mantissa of `value`, restated for an exponent `top` that is no lower than its own.
    #[inline(always)]
    fn aligned(&self, value: Parts<P::Value>, top: P::Value) -> P::Value {
        let plain = self.0;
        let gap = plain.max(plain.sub(value.exponent, top), plain.splat(-900.0));
        plain.mul(value.mantissa, plain.power_of_two(gap))
    }

    /// `exponent` where `mantissa` is positive, and `zero` elsewhere.
    #[inline(always)]
    fn unless_zero(&self, mantissa: P::Value, exponent: P::Value, zero: f64) -> P::Value {
        self.0.if_less(self.0.splat(0.0), mantissa, exponent, self.0.splat(zero))
    }
}

impl<P: FloatOps, C> SimdOps for WideOps<P, C>
where
    C: Cell<Item = Wide> + From<Parts<P::Cell>> + Into<Parts<P::Cell>>,
{
    type Item = Wide;
    type Cell = C;
    type Value = Parts<P::Value>;
    const TILE: usize = if P::TILE >= 8 { 4 } else { 1 };

    #[inline(always)]
    fn load(self, cell: &C) -> Self::Value {
        let Parts { mantissa, exponent } = (*cell).into();
        Parts { mantissa: self.0.load(&mantissa), exponent: self.0.load(&exponent) }
    }
    #[inline(always)]
    fn cell(self, value: Self::Value) -> C {
        let plain = self.0;
        let excess = plain.exponent(value.mantissa);
        let mantissa =
            plain.mul(value.mantissa, plain.power_of_two(plain.sub(plain.splat(0.0), excess)));
        let exponent = self.unless_zero(
            value.mantissa,
            plain.add(value.exponent, excess),
            Wide::ZERO.exponent(),
        );
        C::from(Parts { mantissa: plain.cell(mantissa), exponent: plain.cell(exponent) })
    }
    #[inline(always)]
    fn splat(self, item: Wide) -> Self::Value {
        Parts { mantissa: self.0.splat(item.mantissa()), exponent: self.0.splat(item.exponent()) }
    }
    #[inline(always)]
    fn add(self, a: Self::Value, b: Self::Value) -> Self::Value {
        let exponent = self.0.max(a.exponent, b.exponent);
        Parts {
            mantissa: self.0.add(self.aligned(a, exponent), self.aligned(b, exponent)),
            exponent,
        }
    }
    #[inline(always)]
    fn mul(self, a: Self::Value, b: Self::Value) -> Self::Value {
        Parts {
            mantissa: self.0.mul(a.mantissa, b.mantissa),
            exponent: self.0.add(a.exponent, b.exponent),
        }
    }
    #[inline(always)]
    fn share(self, a: Self::Value, b: Self::Value) -> Self::Value {
        let mantissa = self.0.div(a.mantissa, self.unless_zero(b.mantissa, b.mantissa, 1.0));
        Parts {
            mantissa,
            exponent: self.0.sub(a.exponent, self.unless_zero(b.mantissa, b.exponent, 0.0)),
        }
    }
    #[inline(always)]
    fn mul_add(self, a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value {
        self.add(self.mul(a, b), c)
    }
    #[inline(always)]
    fn max(self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.if_less(a, b, b, a)
    }
    #[inline(always)]
    fn min(self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.if_less(a, b, a, b)
    }
    #[inline(always)]
    fn if_less(
        self,
        a: Self::Value,
        b: Self::Value,
        then: Self::Value,
        otherwise: Self::Value,
    ) -> Self::Value {
        Parts {
            mantissa: self.0.if_less(a.exponent, b.exponent, then.mantissa, otherwise.mantissa),
            exponent: self.0.if_less(a.exponent, b.exponent, then.exponent, otherwise.exponent),
        }
    }
    #[inline(always)]
    fn sum(self, value: Self::Value) -> Wide {
        let cell = self.cell(value);
        (0..C::LANES).map(|lane| cell.lane(lane)).sum()
    }
    #[inline(always)]
    fn rescale(self, total: Self::Value, exponent: &mut Self::Value) -> Self::Value {
        let (plain, excess) = (self.0, self.unless_zero(total.mantissa, total.exponent, 0.0));
        exponent.exponent = plain.add(exponent.exponent, excess);
        Parts { mantissa: plain.splat(1.0), exponent: plain.sub(plain.splat(0.0), excess) }
    }
}
