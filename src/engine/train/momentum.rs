//! Baum-Welch, accelerated by Nesterov's momentum.
//!
//! Each update is extrapolated by as much again as the parameters have just moved, which crosses
//! plateaus quickly at one pass for each update. An extrapolation that does not raise the objective
//! is discarded, and the momentum is reset.

use super::{TrainError, Trainer};
use crate::engine::Watch;
use crate::math::normalize;
use crate::model::{Constraint, Definition, Frozen, Model, Sequence, Table};

/// The largest factor by which extrapolation may change a positive number. A probability that came
/// too near zero would take many updates to recover.
const LARGEST_FACTOR: f64 = 1.7;

/// The results of a plain update from the previous model and from the current one. The default has
/// no momentum, so its next update is plain.
#[derive(Clone, Default)]
pub struct Momentum(Option<[Model; 2]>);

impl Momentum {
    /// Makes one update.
    pub fn update(
        &mut self,
        trainer: &mut Trainer,
        data: &[Sequence],
        watch: &Watch,
    ) -> Result<(), TrainError> {
        // Training ends on a plain update, which respects the minimum variance.
        if let Some([last, next]) = self.0.take().filter(|_| trainer.updates_left() > 1) {
            let target = extrapolated(last, &next, trainer.frozen());
            if target.emissions.check().is_ok()
                && let Some(after) = trainer.extrapolate(target, data, watch)?
            {
                self.0 = Some([next, after]);
                return Ok(());
            }
        }
        trainer.step(data, watch)?;
        let models = || [Model::clone(trainer.model()), trainer.next_model()];
        self.0 = (!trainer.is_at_min_variance()).then(models);
        Ok(())
    }
}

/// `next` + (`next` − `last`), on a scale that keeps each parameter within its constraint.
fn extrapolated(mut last: Model, next: &Model, frozen: &Frozen) -> Model {
    for (table, parameter) in next.described() {
        let Definition { constraint, limits: (least, greatest), .. } = parameter.definition;
        let factor = |ratio: f64| ratio.clamp(1.0 / LARGEST_FACTOR, LARGEST_FACTOR);
        let numbers = last.numbers_mut(table).into_iter().flatten();
        for (number, &next) in numbers.zip(next.numbers(table).into_iter().flatten()) {
            let moved = match constraint {
                _ if table == Table::Start || next == *number => next,
                Constraint::Real | Constraint::Covariance => next + (next - *number),
                Constraint::Angle => next + (next - *number).sin(),
                Constraint::Positive | Constraint::Simplex => next * factor(next / *number),
                Constraint::UnitInterval => {
                    let odds = factor(next / *number * (1.0 - *number) / (1.0 - next));
                    next * odds / (next * odds + (1.0 - next))
                }
            };
            *number = moved.clamp(least.min(next), greatest.max(next));
        }
        if table != Table::Start && parameter.is_simplex() {
            for state in 0..next.states.len() {
                let row = last.row_mut(table, state);
                // Scaling the row would change its frozen entries.
                match (0..row.len()).any(|column| frozen.contains(table.at(state, column))) {
                    true => row.copy_from_slice(next.row(table, state)),
                    false => drop(normalize(row)),
                }
            }
        }
    }
    last.follow_transitions();
    last
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Matrix;
    use crate::model::{Categorical, Emissions, Names, Part};

    #[test]
    fn extrapolation_continues_the_change_and_keeps_what_is_frozen() {
        let model = |row: [f64; 3]| {
            let probabilities = Matrix::from_rows(&[row, row]);
            let emissions =
                Emissions::Categorical(Categorical::new(Names::numbered("o", 3), probabilities));
            Model::new(Names::numbered("s", 2), vec![0.5; 2], Matrix::filled(2, 2, 0.5), emissions)
        };
        let (entry, mut frozen) = (Table::Probabilities.at(0, 0), Frozen::default());
        frozen.0.insert(Part::Entry(entry));
        let moved = extrapolated(model([0.2, 0.4, 0.4]), &model([0.2, 0.5, 0.3]), &frozen);
        assert_eq!(moved.get(entry), 0.2);
        assert!(moved.get(Table::Probabilities.at(1, 1)) > 0.55 && moved.check().is_ok());
    }
}
