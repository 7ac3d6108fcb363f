//! Tables with a row for each symbol or small count, from which each lane picks a row of its own.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use crate::math::lanes::{LANES, Vector};
use crate::math::pick::{PickTable, picked};
use crate::math::power_of_two;
use crate::math::special::replace;
use crate::math::transpose;

/// The table's row for each lane of `value`. It is `len` for a gap or a number past the table.
/// Lanes that the table covers become NaN in `value`, and `any_left` is set if a number is past it.
#[inline(always)]
pub fn take_picks<S: Simd>(simd: S, value: &mut Vector, len: usize, any_left: &mut bool) -> Vector {
    let (x, len) = (value.load(simd), len as f64);
    let is_inside = x.simd_lt(len) & x.simd_ge(0.0);
    *any_left |= x.simd_ge(len).any_true();
    value.store(replace(is_inside, f64::NAN, x));
    Vector((replace(!is_inside, len, x) + power_of_two(52)).to_array())
}

/// Stores each lane's row of `table` in `out`, which has a vector for each state, or with `ADDS`
/// adds it to `out`.
#[inline(always)]
pub fn pick<S: Simd, const ADDS: bool>(
    simd: S,
    table: &PickTable,
    picks: &Vector,
    out: &mut [Vector],
) {
    table.pick(
        simd,
        picks,
        out.len(),
        #[inline(always)]
        |state, entries| {
            let vector = &mut out[state];
            vector.store(if ADDS { vector.load(simd) + entries } else { entries });
        },
    );
}

/// Adds each lane's `weights`, a vector for each state, to its row of `counts`. The rows are padded
/// to whole vectors.
#[inline(always)]
pub fn count<S: Simd>(simd: S, counts: &mut [f64], picks: &Vector, weights: &[Vector]) {
    let (counts, parts) = (counts.as_chunks_mut::<LANES>().0, weights.len().div_ceil(LANES));
    for part in 0..parts {
        let mut columns = [f64x8::splat(simd, 0.0); LANES];
        for (k, column) in columns.iter_mut().enumerate() {
            if let Some(vector) = weights.get(part * LANES + k) {
                *column = vector.load(simd);
            }
        }
        for (lane, weights) in transpose::square(columns).into_iter().enumerate() {
            let count = &mut counts[picked(picks, lane) * parts + part];
            (f64x8::load_array_ref(simd, count) + weights).store_array(count);
        }
    }
}
