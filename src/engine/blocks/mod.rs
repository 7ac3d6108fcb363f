//! How a recursion is run over long data.
//!
//! Sequences are cut into blocks, and only the vector at each boundary is kept. Blocks run eight at
//! a time in SIMD lanes, and on all threads. A block whose true entry vector is not known yet
//! starts from a guess, made by running over the steps just before it, since most chains mix: their
//! vector soon stops depending on where it started. Each guess is then checked against the
//! neighbouring block's exit vector, and the block is run again if they differ. The outcome is that
//! of one serial pass.

mod batches;
mod boundaries;
mod group;
mod guess;
mod likelihoods;
mod plan;
mod recursion;
mod step;
mod sweep;
mod transitions;

pub use batches::on_all_threads;
pub use boundaries::{BlockResult, Boundaries};
pub use group::{BlockJob, Group};
pub use guess::lead_in;
pub use likelihoods::{Staging, as_strip, shift_factor, shifts};
pub use plan::{Block, Need, Plan};
pub use recursion::{Recursion, Scaling};
pub use sweep::{Chunk, Exit, Keep, Pass, Workspace, Workspaces, enter};
pub use transitions::moves_of;
