//! The two ways to run the explorer: on a terminal, and without one.

mod driver;
mod live;

pub use driver::{Driver, Shot, snapshot};
pub use live::run;
