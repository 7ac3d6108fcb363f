//! The factors whose log-density is one square of the value, as a normal's is. They run together on
//! a strip's points, so that each state's sum over the columns stays in a register.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use crate::math::lanes::Vector;

/// The log-density of one column in one state: constant + coefficient × (value − centre)².
#[derive(Clone, Copy)]
pub struct Square {
    pub column: usize,
    pub coefficient: f64,
    pub centre: f64,
    pub constant: f64,
}

/// Stores in `out` each row's sum for each state. `squares` holds the squares of each state in
/// turn, and the same number for each.
pub fn store_sums(
    level: Level,
    squares: &[Square],
    states: usize,
    points: &[Vector],
    out: &mut [Vector],
) {
    /// Rows handled together, so that each square is loaded once for several sums.
    const ROWS: usize = 4;
    let rows = out.len() / states;
    let (columns, each) = (points.len() / rows, squares.len() / states);
    dispatch!(level, simd => for first in (0..rows).step_by(ROWS) {
        let batch: [usize; ROWS] = std::array::from_fn(|k| (first + k).min(rows - 1));
        let mut batch_points = [points; ROWS];
        for k in 0..ROWS {
            batch_points[k] = &points[batch[k] * columns..][..columns];
        }
        for state in 0..states {
            let mut sums = [f64x8::splat(simd, 0.0); ROWS];
            for square in &squares[state * each..][..each] {
                for k in 0..ROWS {
                    let value = batch_points[k][square.column].load(simd);
                    let offset = value - square.centre;
                    let term = (offset * square.coefficient).mul_add(offset, square.constant);
                    sums[k] = value.is_nan().select(sums[k], sums[k] + term);
                }
            }
            for k in 0..ROWS {
                out[batch[k] * states + state].store(sums[k]);
            }
        }
    });
}
