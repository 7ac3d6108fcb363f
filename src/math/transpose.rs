//! Turning eight rows of numbers into vectors, and back, a square of 8 × 8 at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::lanes::{LANES, Vector};

/// Swaps the rows and the columns of a square. It is inlined, so the compiler drops the shuffles of
/// any unused result.
#[inline(always)]
pub fn square<S: Simd>(mut rows: [f64x8<S>; LANES]) -> [f64x8<S>; LANES] {
    // Three perfect shuffles.
    for _ in 0..3 {
        let old = rows;
        for k in 0..LANES / 2 {
            (rows[2 * k], rows[2 * k + 1]) = old[k].interleave(old[k + LANES / 2]);
        }
    }
    rows
}

/// Appends vectors whose lane k comes from `rows[k]`, for as many whole squares as every row has.
pub fn extend_with_lanes(level: Level, vectors: &mut Vec<Vector>, rows: [&[f64]; LANES]) {
    let squares = rows.iter().map(|row| row.len() / LANES).min().unwrap_or(0);
    dispatch!(level, simd => for index in 0..squares {
        let mut parts = [f64x8::splat(simd, 0.0); LANES];
        for lane in 0..LANES {
            parts[lane] = f64x8::from_slice(simd, &rows[lane][index * LANES..][..LANES]);
        }
        let mut cells = [Vector::default(); LANES];
        for (cell, column) in cells.iter_mut().zip(square(parts)) {
            cell.store(column);
        }
        vectors.extend_from_slice(&cells);
    });
}

/// Fills each of `rows` from its lane of `vectors`.
pub fn split_lanes(level: Level, vectors: &[Vector], mut rows: [&mut [f64]; LANES]) {
    dispatch!(level, simd => for (index, cells) in vectors.as_chunks::<LANES>().0.iter().enumerate() {
        let mut parts = [f64x8::splat(simd, 0.0); LANES];
        for k in 0..LANES {
            parts[k] = cells[k].load(simd);
        }
        for (row, part) in rows.iter_mut().zip(square(parts)) {
            if let Some(numbers) = row.get_mut(index * LANES..(index + 1) * LANES) {
                part.store_slice(numbers);
            }
        }
    });
    for (lane, row) in rows.into_iter().enumerate() {
        let done = row.len() / LANES * LANES;
        row[done..]
            .iter_mut()
            .zip(&vectors[done..])
            .for_each(|(number, vector)| *number = vector.0[lane]);
    }
}
