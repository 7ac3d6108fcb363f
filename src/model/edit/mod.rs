//! Changes to a model that leave it valid. An edit that is refused changes nothing.

mod excerpt;
mod labels;
mod names;
mod numbers;

pub use excerpt::Excerpt;
pub use names::{Axis, Removal};
pub use numbers::parse_number;

use super::{Model, ModelError};

impl Model {
    /// Makes `change` on a copy, and keeps the copy if it is sound.
    fn edit(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let mut edited = self.clone();
        change(&mut edited)?;
        edited.check_shapes()?;
        edited.check_values()?;
        if edited.stationary && edited.transitions != self.transitions {
            edited.start = edited.stationary_start()?;
        }
        edited.check_sums()?;
        *self = edited;
        Ok(())
    }
}
