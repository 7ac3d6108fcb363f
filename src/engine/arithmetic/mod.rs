//! What the one recursion is generic over: how numbers are held, and what "plus" and "times" mean.

mod cells;
mod plain;
mod semirings;
mod wide;

pub use cells::{Cell, SimdOps, Weight};
pub use semirings::{Accuracy, Exact, MaxPlus, Scaled, Semiring, StripBuffers};
