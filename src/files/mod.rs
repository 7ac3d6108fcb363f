//! Reading and writing models and data. This layer runs no inference.

pub mod data;
mod error;
mod model;
pub mod output;
mod save;

pub use error::{Error, Fault, Place, Result};
pub(crate) use model::is_json;
pub use model::{
    BUILT_IN, BuiltIn, ModelFile, Origin, is_model, model_json, model_json_frozen, model_keys,
    nearby_models,
};
pub use save::{Stamp, save, save_unless_changed};

use crate::math::memory::ensure_room;
