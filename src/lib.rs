//! Hidden Markov models: an exact, fast inference engine, and the terminal explorer built on it.
//!
//! A [`Model`] holds the parameters, a [`Sequence`] holds the data, and an [`Engine`] runs a
//! model's algorithms on data. Results are as accurate as those computed in log space, and the same
//! on any number of threads.
//!
//! ```
//! use hmm_tui::{Engine, Fitting, Method, Sequence, TrainingData, Uncertainty, Watch};
//!
//! let flows = vec![11.2, 11.6, 9.6, 12.1, 11.6, 10.9, 7.7, 8.4, 8.7, 6.9, 9.4, 8.3, 7.0, 9.1];
//! let data = [Sequence::of_numbers(1, flows)];
//!
//! // Fit two states, with no starting values.
//! let input = TrainingData { sequences: &data, ..TrainingData::default() };
//! let fitting = Fitting { states: Some(2..=2), ..Fitting::default() };
//! let fit = hmm_tui::fit(&input, &fitting, &Watch::default(), &|_progress| {})?;
//! let model = &fit.candidates[fit.best].trained.model;
//!
//! // The flow drops after the sixth step.
//! let path = &Engine::new(model.clone()).decode(&data, Method::Viterbi)?[0];
//! assert_ne!(path.states.get(5), path.states.get(6));
//!
//! let summary = hmm_tui::summary(model, &data, &Uncertainty::default(), &Watch::default())?;
//! for line in summary.lines() {
//!     println!("{}: {:?}", line.label, line.estimate);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Build a model | [`Model::new`], with [`Emissions`] of some family |
//! | Read or save one | `ModelFile`; and `files::data::read` for data |
//! | Find ln P, or the states | [`Engine::score`], [`Engine::decode`] |
//! | Improve a model | [`Trainer`] |
//! | Fit one from data alone | [`fit`] |
//! | Get standard errors | [`summary`] |
//! | Draw sequences | [`Sampler`] |
//!
//! Steps, states and symbols count from 0. A model that fails [`Model::check`], or data that does
//! not match it, gives an [`EngineError`], never a wrong result.
//!
//! The default feature, `app`, builds the commands and the explorer. With `default-features =
//! false` a program gets the engine alone, and the feature `files` adds the file formats.

// The engine has parts that only the commands and the explorer call.
#![cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]

#[cfg(feature = "app")]
#[doc(hidden)]
pub mod cli;
pub mod engine;
#[cfg(feature = "app")]
mod explain;
#[cfg(feature = "app")]
pub mod figures;
#[cfg(feature = "files")]
pub mod files;
pub mod math;
pub mod model;
#[cfg(feature = "app")]
#[doc(hidden)]
pub mod tui;
#[cfg(feature = "app")]
mod worksheet;

pub use engine::{
    Engine, EngineError, Fit, Fitting, Method, Path, Sampler, Score, Summary, TrainError, Trained,
    Trainer, Training, TrainingData, Uncertainty, Watch, fit, summary,
};
#[cfg(feature = "files")]
pub use files::ModelFile;
pub use math::Matrix;
pub use model::{Emissions, Model, ModelError, Names, Sequence};
