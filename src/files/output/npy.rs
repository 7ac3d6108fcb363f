//! Results as a NumPy array.

use std::io::{self, Write};

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use crate::model::Sequence;

/// Writes the header of an array of this `shape`. Its `f64`s must follow row by row, in native byte
/// order.
pub fn write_npy_header(out: &mut dyn Write, shape: &[usize]) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&size| size as u64).collect();
    let options = WriteOptions::new_header_only().dtype(f64::default_dtype()).shape(&shape);
    options.writer(out).write_header_only().map(drop)
}

/// Writes the transition scores of `data` as one array, with a matrix for each move.
pub fn write_transition_scores(
    out: &mut dyn Write,
    states: usize,
    data: &[Sequence],
) -> io::Result<()> {
    let all = || data.iter().filter_map(|sequence| sequence.transition_scores.as_ref());
    write_npy_header(out, &[all().map(|scores| scores.height()).sum(), states, states])?;
    all().try_for_each(|scores| out.write_all(bytemuck::cast_slice(scores.flat())))
}
