//! A table from which each lane picks a row of its own.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u8x64, u64x8};

use super::Vectors;
use super::lanes::{LANES, Vector};
use super::transpose::square;

/// A table laid out for look-ups by lane. A *pick* is a vector that holds a row's index in the low
/// bits of each lane.
pub struct PickTable {
    /// The vectors in each row, the last of which is padded.
    stride: usize,
    vectors: Vectors,
    /// Each column as one vector, if the table has no more rows than a vector has lanes.
    columns: Vectors,
}

/// The index of the row in one lane of a pick.
#[inline(always)]
pub fn picked(picks: &Vector, lane: usize) -> usize {
    picks.0[lane].to_bits() as u32 as usize
}

impl PickTable {
    /// A table of `entry(row, column)`.
    pub fn new(height: usize, width: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let stride = width.div_ceil(LANES);
        let mut vectors = Vectors::zeros(height * stride);
        let mut columns = Vectors::zeros(if height <= LANES { width } else { 0 });
        for (row, vectors) in vectors.chunks_exact_mut(stride).enumerate() {
            for column in 0..width {
                let value = entry(row, column);
                vectors[column / LANES].0[column % LANES] = value;
                if let Some(column) = columns.get_mut(column) {
                    column.0[row] = value;
                }
            }
        }
        Self { stride, vectors, columns }
    }

    /// Visits the first `width` columns in order, with each lane taken from its row in `picks`.
    #[inline(always)]
    pub fn pick<S: Simd>(
        &self,
        simd: S,
        picks: &Vector,
        width: usize,
        mut visit: impl FnMut(usize, f64x8<S>),
    ) {
        // Where a column fits in one register, one permutation of its bytes serves all lanes.
        if const { S::f64s::LEN == LANES } && !self.columns.is_empty() {
            let lowest_byte = u8x64::from_fn(simd, |byte| byte as u8 & 8);
            let first_bytes =
                (picks.load(simd).to_bits() << 3).swizzle_dyn_within_blocks(lowest_byte);
            let bytes = (first_bytes | u64x8::splat(simd, 0x0706_0504_0302_0100)).to_bytes();
            for (column, entries) in self.columns[..width].iter().enumerate() {
                visit(column, entries.load(simd).swizzle_dyn(bytes));
            }
            return;
        }
        for part in 0..width.div_ceil(LANES) {
            let mut rows = [f64x8::splat(simd, 0.0); LANES];
            for (lane, row) in rows.iter_mut().enumerate() {
                *row = self.vectors[picked(picks, lane) * self.stride + part].load(simd);
            }
            for (k, &entries) in square(rows).iter().enumerate() {
                if part * LANES + k < width {
                    visit(part * LANES + k, entries);
                }
            }
        }
    }
}
