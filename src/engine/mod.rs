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
pub mod diagnose;
mod fill;
mod fit;
mod forecast;
mod gradient;
mod inference;
mod operator;
mod paths;
pub(crate) mod predictive;
mod sample;
mod simulate;
pub(crate) mod spans;
mod summary;
mod top;
mod train;
mod watch;

use std::sync::Arc;

use fearless_simd::Level;
pub use fit::{
    Candidate, ColumnChoice, Confusion, Criterion, Fit, Fitting, Formula, FormulaTerm, Spread,
    StartKind, TrainingData, Validation, compare, fit, parse_states,
};
pub use forecast::{Backtest, Forecast, Predictions, Predictor, Undefined};
pub use gradient::Gradient;
pub use inference::{
    Checkpoints, Counts, DurationCounts, Filter, Method, Path, Scan, Score, Slot, Trellis,
};
pub use sample::{Sampler, Walk};
pub use simulate::Future;
pub use summary::{Estimate, Held, Interval, Line, Scale, Summary, Uncertainty, summary};
pub use top::TopPaths;
pub use train::{
    Guess, Online, Outcome, Progress, Restarts, TrainError, Trained, Trainer, Training,
    frozen_parts, guess, interchangeable, match_states, matched, nudged, restarts,
};
pub use watch::{EngineError, Watch};

use crate::model::emission::Kernel;
use crate::model::{Codes, Model, Sequence, Values};
use operator::OperatorCache;

/// The former name of [`EngineError`].
pub type Halt = EngineError;

/// A model made ready for inference. Cloning it is cheap.
///
/// The model must pass [`Model::check`]. Passes run on rayon's current thread pool.
#[derive(Clone)]
pub struct Engine {
    compiled: Arc<Compiled>,
    watch: Option<Watch>,
    level: Level,
}

struct Compiled {
    model: Arc<Model>,
    kernel: Box<dyn Kernel>,
    operators: OperatorCache,
}

impl Engine {
    /// Prepares `model`. Tables that only some passes need are made when first used.
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        let model = model.into();
        let kernel = model.emissions.kernel(&model.effects);
        let compiled = Arc::new(Compiled { model, kernel, operators: OperatorCache::default() });
        Self { compiled, watch: None, level: Level::new() }
    }

    /// The model.
    pub fn model(&self) -> &Arc<Model> {
        &self.compiled.model
    }

    /// The same engine, whose passes report to `watch` and stop when it is cancelled.
    pub fn watching(&self, watch: Watch) -> Self {
        Self { watch: Some(watch), ..self.clone() }
    }

    fn states(&self) -> usize {
        self.model().states.len()
    }

    /// The ages that a stay can have. A plain model does not track them, and has one.
    fn ages(&self) -> usize {
        self.model().transitions.ages()
    }

    /// The length of the vectors that the recursions carry: one number for each state and age.
    fn slots(&self) -> usize {
        self.states() * self.ages()
    }

    fn kernel(&self) -> &dyn Kernel {
        &*self.compiled.kernel
    }

    /// Counts `steps` as done, and fails if the work is no longer wanted.
    fn tick(&self, steps: usize) -> Result<(), EngineError> {
        self.watch.as_ref().map_or(Ok(()), |watch| watch.tick(steps))
    }

    /// Refuses data that is not of the model's kind.
    fn admit(&self, data: &[Sequence]) -> Result<(), EngineError> {
        let model = self.model();
        let below = |codes: &Codes, count: usize| codes.bound() <= count;
        let fits = |sequence: &Sequence| {
            let values = match (&sequence.values, model.symbols()) {
                (Values::Symbols(codes), Some(symbols)) => below(codes, symbols.len()),
                (Values::Numbers(rows), None) => model.emissions.columns() == Some(rows.width()),
                _ => false,
            };
            let labels =
                |labels: &Codes| labels.len() == sequence.len() && below(labels, self.states());
            values && sequence.labels.as_ref().is_none_or(labels)
        };
        data.iter()
            .position(|one| !fits(one))
            .map_or(Ok(()), |sequence| Err(EngineError::Mismatch { sequence }))
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Engine").field(self.model()).finish()
    }
}

#[cfg(test)]
pub(crate) mod tests;
