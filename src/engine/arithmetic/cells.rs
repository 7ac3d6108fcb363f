//! How a number is stored, as an `f64` or a wide number, alone or in eight SIMD lanes.

use fearless_simd::{Level, Simd};

use crate::math::lanes::Vector;

/// One lane's number.
pub trait Weight: Cell<Item = Self> + PartialOrd + std::fmt::Debug {
    /// Converts `value` to this type.
    fn from_f64(value: f64) -> Self;
    /// The nearest `f64`.
    fn to_f64(self) -> f64;
}

/// The unit of storage in the recursions' tables: one number for each lane.
pub trait Cell: Copy + Default + Send + Sync + 'static {
    type Item: Weight;
    type Ops<S: Simd>: SimdOps<Cell = Self, Item = Self::Item>;
    const LANES: usize;

    fn ops<S: Simd>(simd: S) -> Self::Ops<S>;

    fn lane(&self, lane: usize) -> Self::Item;
    fn set_lane(&mut self, lane: usize, item: Self::Item);

    /// The cells as a slice of `f64`, if that is their type.
    fn as_plain(_: &mut [Self]) -> Option<&mut [f64]> {
        None
    }

    /// The cells as the emission kernels take them, if they are laid out that way already.
    fn as_vectors(_: &mut [Self]) -> Option<&mut [Vector]> {
        None
    }

    /// Builds wide cells from a strip's mantissas and exponents. It is never called for plain
    /// cells.
    fn join(_: Level, _mantissas: &[Vector], _exponents: &[Vector], _: &mut [Self]) {}
}

/// The operations on one kind of cell, with one instruction set.
pub trait SimdOps: Copy {
    type Item: Weight;
    type Cell;
    /// A cell in registers.
    type Value: Copy;
    /// How many sums can be kept in registers at once.
    const TILE: usize;
    /// Whether a value is one plain number, so that the compiler can put neighbouring states in one
    /// register.
    const IS_SCALAR: bool = false;

    fn load(self, cell: &Self::Cell) -> Self::Value;
    /// `value` in its stored form.
    fn cell(self, value: Self::Value) -> Self::Cell;
    fn splat(self, item: Self::Item) -> Self::Value;
    fn add(self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn mul(self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// a / b for a ≤ 1, and something finite where b is zero.
    fn share(self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn mul_add(self, a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value;
    /// a + b, where `max` is to take the result. It is the same number as `add` gives.
    #[inline(always)]
    fn add_for_max(self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.add(a, b)
    }
    /// The larger of the two. Like `min` and `if_less`, it compares wide numbers only by their
    /// exponents.
    fn max(self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn min(self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// `then` where a < b, and `otherwise` elsewhere.
    fn if_less(
        self,
        a: Self::Value,
        b: Self::Value,
        then: Self::Value,
        otherwise: Self::Value,
    ) -> Self::Value;
    /// The sum over the lanes.
    fn sum(self, value: Self::Value) -> Self::Item;
    /// The power of two that rescales `total` to the standard size. Its exponent is subtracted from
    /// `exponent`.
    fn rescale(self, total: Self::Value, exponent: &mut Self::Value) -> Self::Value;

    /// Combines one or more cells. Long rows use several accumulators, to hide the latency of each
    /// operation.
    #[inline(always)]
    fn fold(
        self,
        cells: &[Self::Cell],
        combine: impl Fn(Self::Value, Self::Value) -> Self::Value,
    ) -> Self::Value {
        const WAYS: usize = 8;
        let (mut result, mut rest) = (self.load(&cells[0]), &cells[1..]);
        if let ([first, chunks @ ..], last) = cells.as_chunks::<WAYS>() {
            let mut parts = [result; WAYS];
            for k in 0..WAYS {
                parts[k] = self.load(&first[k]);
            }
            for chunk in chunks {
                for k in 0..WAYS {
                    parts[k] = combine(parts[k], self.load(&chunk[k]));
                }
            }
            for half in [4, 2, 1] {
                for k in 0..half {
                    parts[k] = combine(parts[k], parts[k + half]);
                }
            }
            (result, rest) = (parts[0], last);
        }
        for cell in rest {
            result = combine(result, self.load(cell));
        }
        result
    }
}
