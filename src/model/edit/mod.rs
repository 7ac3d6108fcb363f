//! Changes to a model that leave it valid. An edit that is refused changes nothing.

mod excerpt;
mod labels;
mod names;
mod numbers;

pub use excerpt::Excerpt;
pub use names::{Axis, Removal};
pub use numbers::parse_number;

use super::{Effect, Model, ModelError, Table};

impl Model {
    /// Makes `change` on a copy, and keeps the copy if it is valid.
    fn edit(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let mut edited = self.clone();
        edited.change_keeping_shared_effects(change)?;
        edited.check_shapes()?;
        edited.check_values()?;
        if edited.stationary && edited.transitions != self.transitions {
            edited.start = edited.stationary_start()?;
        }
        edited.check_sums(|_| true)?;
        *self = edited;
        Ok(())
    }

    /// Makes `change`. If that alters which probabilities are zero, it also alters which entries of
    /// a shared effect are held at 0, so each such effect is written again.
    fn change_keeping_shared_effects(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let snapshot = |table: Table| {
            Some((table, self.shared_number(table)?, self.numbers(table.base())?.to_vec()))
        };
        let before: Vec<_> =
            self.effects.list.iter().map(Effect::table).filter_map(snapshot).collect();
        change(self)?;
        for (table, number, base) in before {
            if self.numbers(table.base()) != Some(&base) {
                self.set_shared_number(table, number);
            }
        }
        Ok(())
    }
}
