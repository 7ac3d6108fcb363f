//! What the recursion is generic over: how numbers are stored, and what "add" and "multiply" mean.

mod cells;
mod plain;
mod semirings;
mod wide;

pub use cells::{Cell, SimdOps, Weight};
pub use semirings::{Accuracy, Exact, MaxPlus, Scaled, Semiring, StripBuffers};
