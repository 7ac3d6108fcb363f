//! Allocations whose size depends on the input. They return an error where `vec!` would abort.

use std::collections::TryReserveError;

/// An allocation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is not enough memory for this")]
pub struct OutOfMemory;

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

/// `vec![value; len]`, or an error.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut values = Vec::new();
    grow(&mut values, value, len)?;
    Ok(values)
}

/// Makes `values` at least `len` long.
pub fn grow<T: Clone>(values: &mut Vec<T>, value: T, len: usize) -> Result<(), OutOfMemory> {
    if len > values.len() {
        values.try_reserve_exact(len - values.len())?;
        values.resize(len, value);
    }
    Ok(())
}

/// Checks that `bytes` can be allocated. Call it before allocations that would abort on failure.
pub fn ensure_room(bytes: usize) -> Result<(), OutOfMemory> {
    let mut probe = Vec::<u8>::new();
    probe.try_reserve_exact(bytes)?;
    std::hint::black_box(probe);
    Ok(())
}
