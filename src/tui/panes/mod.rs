//! The panes of the main screen. Each draws itself from the state, and has its own keys.

pub(super) mod bars;
pub(super) mod model;
pub(super) mod observations;
pub(super) mod training;
pub(super) mod trellis;
mod update;
pub(super) mod why;
