//! Inference and learning: exact on every model, and the same on any number of threads.
//!
//! ```
//! use hmm_tui::engine::{Engine, Method};
//! use hmm_tui::math::Matrix;
//! use hmm_tui::model::{Categorical, Emissions, Model, Names, Sequence};
//!
//! let shows = Matrix::from_rows(&[[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]);
//! let engine = Engine::new(Model::new(
//!     Names::new(["Rainy", "Sunny"]),
//!     vec![0.6, 0.4],
//!     Matrix::from_rows(&[[0.7, 0.3], [0.4, 0.6]]),
//!     Emissions::Categorical(Categorical::new(Names::new(["walk", "shop", "clean"]), shows)),
//! ));
//! let data = [Sequence::of_symbols([0, 1, 2])];
//!
//! assert!((engine.score(&data)?[0].log_likelihood.exp() - 0.033612).abs() < 1e-12);
//! assert_eq!(engine.decode(&data, Method::Viterbi)?[0].states, [1, 0, 0].into_iter().collect());
//! # Ok::<(), hmm_tui::engine::Halt>(())
//! ```

mod arithmetic;
mod blocks;
mod data;
pub mod diagnose;
mod effect_curves;
mod fill;
mod fit;
mod forecast;
mod gradient;
mod inference;
mod input_checks;
mod operator;
mod paths;
mod periodic;
pub(crate) mod predictive;
mod sample;
mod segments;
mod simulate;
pub(crate) mod spans;
mod summary;
mod top;
mod train;
mod watch;

use std::sync::{Arc, OnceLock};

pub(crate) use effect_curves::{EffectCurves, EffectPanel, effect_curves};
use fearless_simd::Level;
pub use fit::{
    Candidate, Criterion, Fit, Fitting, Formula, FormulaTerm, Spread, StartKind, TrainingData,
    Validation, compare, fit,
};
pub(crate) use fit::{Confusion, parse_states};
pub use forecast::{Backtest, Forecast, Predictions, Predictor, Undefined};
pub use gradient::Gradient;
pub use inference::{Checkpoints, Counts, DurationCounts, Filter, Method, Path, Score, Trellis};
pub(crate) use inference::{Scan, Slot};
pub use sample::{Sampler, Walk};
pub use simulate::Future;
pub use summary::{Estimate, Held, Interval, Line, Scale, Summary, Uncertainty, summary};
pub use top::TopPaths;
pub(crate) use train::{
    Guess, frozen_parts, guess, interchangeable, match_states, matched, nudged,
};
pub use train::{
    Online, Outcome, Progress, Restarts, TrainError, Trained, Trainer, Training, restarts,
};
pub use watch::{EngineError, Watch};

use crate::model::emission::Kernel;
use crate::model::{Model, ModelError, Sequence, VaryingTransitions};
use operator::OperatorCache;

/// The former name of [`EngineError`].
pub type Halt = EngineError;

/// A model prepared for inference. Cloning it is cheap.
///
/// Passes run on rayon's current thread pool.
#[derive(Clone)]
pub struct Engine {
    compiled: Arc<Compiled>,
    watch: Option<Watch>,
    level: Level,
}

struct Compiled {
    model: Arc<Model>,
    is_valid: bool,
    allowed: OnceLock<Vec<input_checks::Allowed>>,
    kernel: OnceLock<Box<dyn Kernel>>,
    varying: OnceLock<VaryingTransitions>,
    operators: OperatorCache,
}

impl Engine {
    /// Prepares `model`. If its numbers are not valid, every pass fails with
    /// [`EngineError::InvalidModel`]. Tables are made when a pass first needs them.
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        let model = model.into();
        let is_valid = model.check_numbers().is_ok();
        Self::compile(model, is_valid)
    }

    /// Like [`Engine::new`], but fails at once, with the reason, if the model is not valid.
    pub fn try_new(model: impl Into<Arc<Model>>) -> Result<Self, ModelError> {
        let model = model.into();
        model.check()?;
        Ok(Self::unchecked(model))
    }

    /// Skips the check, for a model that an update or an edit has made from a valid one.
    pub(crate) fn unchecked(model: impl Into<Arc<Model>>) -> Self {
        Self::compile(model.into(), true)
    }

    fn compile(model: Arc<Model>, is_valid: bool) -> Self {
        let (allowed, kernel, varying, operators) = Default::default();
        let compiled = Arc::new(Compiled { model, is_valid, allowed, kernel, varying, operators });
        Self { compiled, watch: None, level: Level::new() }
    }

    /// The model.
    pub fn model(&self) -> &Arc<Model> {
        &self.compiled.model
    }

    /// A clone of the engine, whose passes report to `watch` and stop when it is cancelled.
    pub fn watching(&self, watch: Watch) -> Self {
        Self { watch: Some(watch), ..self.clone() }
    }

    fn states(&self) -> usize {
        self.model().states.len()
    }

    /// The number of ages that a stay can have. It is 1 for a model without durations.
    fn ages(&self) -> usize {
        self.model().transitions.ages()
    }

    /// The length of the vectors that the recursions carry: one number for each state and age.
    fn slots(&self) -> usize {
        self.states() * self.ages()
    }

    fn kernel(&self) -> &dyn Kernel {
        &**self.compiled.kernel.get_or_init(|| self.model().emissions.kernel(&self.model().effects))
    }

    /// The start and the transitions as functions of the step, if they depend on `data`.
    fn varying(&self, data: &[&Sequence]) -> Option<&VaryingTransitions> {
        let is_scored = || data.iter().any(|sequence| sequence.transition_scores.is_some());
        let varies =
            self.compiled.is_valid && (self.model().has_varying_transitions() || is_scored());
        varies.then(|| self.compiled.varying.get_or_init(|| VaryingTransitions::new(self.model())))
    }

    /// Counts `steps` as done, and fails if the watch has been cancelled.
    fn tick(&self, steps: usize) -> Result<(), EngineError> {
        self.watch.as_ref().map_or(Ok(()), |watch| watch.tick(steps))
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Engine").field(self.model()).finish()
    }
}

#[cfg(test)]
pub(crate) mod tests;
