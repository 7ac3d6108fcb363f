//! Numerical routines and containers that do not depend on Markov models.

pub(crate) mod exponential;
mod format;
pub(crate) mod formula;
pub(crate) mod lanes;
mod matrix;
pub(crate) mod memory;
pub(crate) mod newton;
pub(crate) mod parallel;
pub(crate) mod pick;
mod quadrature;
mod random;
mod row;
mod scratch;
pub(crate) mod special;
mod store;
mod tails;
pub(crate) mod transpose;
mod vectors;
mod wide;
mod wide_vec;

use std::ops::Range;

pub use format::significant;
pub(crate) use format::{POWERS_OF_TEN, write_significant};
pub use matrix::Matrix;
pub use memory::OutOfMemory;
pub(crate) use quadrature::{integrate, integrate_lanes};
pub(crate) use random::Weighted;
pub use random::draw;
pub(crate) use random::thinned;
pub(crate) use row::{Columns, Row, RowView};
pub(crate) use scratch::Scratch;
pub(crate) use store::Store;
pub use tails::Tails;

pub(crate) use vectors::Vectors;
pub use wide::Wide;
pub(crate) use wide::power_of_two;
pub(crate) use wide_vec::{Products, WideVec};

/// The position of the largest value. The first one wins a tie.
pub fn argmax(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}

/// The positions of the `most` largest values, the largest first. The first one wins a tie.
pub(crate) fn largest(values: &[f64], most: usize) -> Vec<usize> {
    let larger = |&a: &usize, &b: &usize| values[b].total_cmp(&values[a]).then(a.cmp(&b));
    let mut positions: Vec<usize> = (0..values.len()).collect();
    if most < positions.len() {
        positions.select_nth_unstable_by(most, larger);
        positions.truncate(most);
    }
    positions.sort_unstable_by(larger);
    positions
}

/// `range` in consecutive pieces of `size`, of which the last may be shorter.
pub(crate) fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// Turns log-weights into probabilities. If all are −∞, they become zeros.
pub(crate) fn softmax(logs: &mut [f64]) {
    let top = logs.iter().copied().fold(f64::MIN, f64::max);
    logs.iter_mut().for_each(|log| *log = (*log - top).exp());
    normalize(logs);
}

/// Scales `values` to sum to 1, unless they are all zero, and returns their sum before scaling.
pub fn normalize(values: &mut [f64]) -> f64 {
    let total: f64 = values.iter().sum();
    if total > 0.0 {
        values.iter_mut().for_each(|value| *value /= total);
    }
    total
}
