//! The settings of training, and the record of a run.

use std::sync::Arc;

use crate::engine::Training;
use crate::model::Model;

/// The settings for the next run of training.
#[derive(Default)]
pub(crate) struct Settings {
    pub rules: Training,
    /// Single updates that were asked for while another was being made.
    pub pending: usize,
    pub is_stepping: bool,
}

/// The model after some number of updates.
#[derive(Clone)]
pub(crate) struct Update {
    /// `None` if it was dropped to save memory.
    pub model: Option<Arc<Model>>,
    /// ln P of all the sequences.
    pub log_likelihood: f64,
    /// The document's version while this model is shown.
    pub version: u64,
}

/// The updates since the model was last changed by anything else.
#[derive(Clone)]
pub(crate) struct Run {
    /// The first is the model that training began with.
    pub updates: Vec<Update>,
    /// The update on screen.
    pub at: usize,
    /// Why training ended, in one word. `None` while it runs or goes one update at a time.
    pub ending: Option<&'static str>,
    pub notes: Vec<String>,
    pub was_trained: bool,
}

impl Run {
    /// The model that the update on screen was made from.
    pub fn before(&self) -> Option<&Arc<Model>> {
        self.updates[self.at.checked_sub(1)?].model.as_ref()
    }

    pub fn is_at_end(&self) -> bool {
        self.at + 1 == self.updates.len()
    }
}
