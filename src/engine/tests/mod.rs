//! Seeded property tests: the engine against path enumeration and a plain log-space version.

mod checks;
mod examples;
pub(crate) mod generate;
mod gradient;
mod properties;
mod reference;
mod uses;
pub(crate) mod varying;
