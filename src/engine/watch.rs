//! The errors of inference, and the means to follow and cancel a pass from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::math::OutOfMemory;
use crate::model::MoveError;

/// Why a pass gave no answer. Sequences and steps count from 0 here, and from 1 in the messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineError {
    /// Its [`Watch`] was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// The pass conditions on data that has probability zero.
    #[error("sequence {} has probability zero: no path reaches step {}", sequence + 1, step + 1)]
    Impossible {
        /// The first such sequence.
        sequence: usize,
        /// Its first step at which every path has probability zero, or its last if no path can stop
        /// there.
        step: usize,
    },
    /// The data has symbols, columns or labels that the model lacks, or its symbols in another
    /// order.
    #[error("sequence {} is not the kind of data that the model describes", sequence + 1)]
    Mismatch {
        /// The first such sequence.
        sequence: usize,
    },
    /// A value is outside the support of its column's distribution, such as a count of 2.5.
    #[error(
        "sequence {} has a value outside the support of its distribution, at step {} in column {}",
        sequence + 1, step + 1, column + 1
    )]
    Unsupported {
        /// The first such sequence.
        sequence: usize,
        /// Its first such step.
        step: usize,
        /// The column of the value.
        column: usize,
    },
    /// The covariates, times or transition scores of the data do not suit the model.
    #[error("sequence {} {cause}", sequence + 1)]
    Moves {
        /// The first such sequence.
        sequence: usize,
        /// What is wrong with it.
        cause: MoveError,
    },
    /// The model does not pass [`Model::check`](crate::model::Model::check), which gives the
    /// reason.
    #[error("the model is not valid: `Model::check` or `Engine::try_new` gives the reason")]
    InvalidModel,
    /// The memory that the pass needs could not be allocated.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

/// A cancel flag and a progress counter, shared by all of its clones.
#[derive(Clone, Debug, Default)]
pub struct Watch(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: Arc<AtomicBool>,
    steps: AtomicU64,
}

impl Watch {
    /// Makes every watched pass stop soon, with [`EngineError::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether [`Watch::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::Relaxed)
    }

    /// The cancel flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0.cancelled)
    }

    /// The steps swept so far. A score sweeps the data about once, and a posterior about twice.
    pub fn steps(&self) -> u64 {
        self.0.steps.load(Ordering::Relaxed)
    }

    /// Counts `steps` as done, and fails if the watch has been cancelled.
    pub fn tick(&self, steps: usize) -> Result<(), EngineError> {
        self.0.steps.fetch_add(steps as u64, Ordering::Relaxed);
        if self.is_cancelled() { Err(EngineError::Cancelled) } else { Ok(()) }
    }
}
