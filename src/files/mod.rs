//! Reading and writing models and data. Nothing here knows of inference.

pub mod data;
mod error;
mod model;
pub mod output;
mod save;

pub use error::{Error, Fault, Place, Result};
pub use model::{
    BUILT_IN, BuiltIn, ModelFile, Origin, is_model, model_json, model_keys, nearby_models,
};
pub use save::{Stamp, save, save_unless_changed};

use crate::math::memory::ensure_room;
