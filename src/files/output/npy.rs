//! Results as a NumPy array.

use std::io::{self, Write};

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

/// Writes the header of an array of this `shape`. Its `f64`s must follow row by row, in native byte
/// order.
pub fn write_npy_header(out: &mut dyn Write, shape: &[usize]) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&size| size as u64).collect();
    let options = WriteOptions::new_header_only().dtype(f64::default_dtype()).shape(&shape);
    options.writer(out).write_header_only().map(drop)
}
