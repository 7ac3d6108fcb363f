//! Hidden Markov models: an exact, fast inference engine, and the terminal explorer built on it.

#[cfg(feature = "app")]
pub mod cli;
pub mod engine;
pub mod explain;
#[cfg(feature = "app")]
pub mod figures;
#[cfg(feature = "files")]
pub mod files;
pub mod math;
pub mod model;
#[cfg(feature = "app")]
pub mod tui;
#[cfg(feature = "app")]
mod worksheet;
