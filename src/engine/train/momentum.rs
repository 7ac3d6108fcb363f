//! Baum-Welch, accelerated by Nesterov's momentum.
//!
//! Each update is extrapolated by as much again as the parameters have just moved, which crosses
//! plateaus quickly at one pass for each update. An extrapolation that does not raise the objective
//! is discarded, and the momentum is reset.

use super::{TrainError, Trainer};
use crate::engine::Watch;
use crate::model::{Constraint, Definition, Frozen, Model, Part, Sequence, Table};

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
    }
    // A row of transitions sums to 1 only together with its `end`.
    for row in next.distributions().into_iter().filter(|part| matches!(part, Part::Row(..))) {
        let entries = next.members(row);
        let total: f64 = entries.iter().map(|&entry| last.get(entry)).sum();
        // Scaling the row would change its frozen entries.
        let is_held = entries.iter().any(|&entry| frozen.contains(entry));
        for entry in entries {
            let number = &mut last.row_mut(entry.table, entry.state)[entry.column];
            *number = if is_held { next.get(entry) } else { *number / total };
        }
    }
    last.follow_transitions();
    last
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Matrix;
    use crate::model::{Categorical, Emissions, Names};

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

    #[test]
    fn a_row_of_transitions_is_scaled_together_with_its_end() {
        let model = |stay: f64| {
            let only = Categorical::new(Names::numbered("o", 1), Matrix::filled(1, 1, 1.0));
            let (states, chain) = (Names::numbered("s", 1), Matrix::filled(1, 1, stay));
            let plain = Model::new(states, vec![1.0], chain, Emissions::Categorical(only));
            Model { end: Some(vec![1.0 - stay]), ..plain }
        };
        // The odds of going on went from 1 to 3/2, so they continue to 9/4.
        let moved = extrapolated(model(0.5), &model(0.6), &Frozen::default());
        assert!((moved.get(Table::Transitions.at(0, 0)) - 9.0 / 13.0).abs() < 1e-12);
        assert!((moved.get(Table::End.at(0, 0)) - 4.0 / 13.0).abs() < 1e-12);
    }
}
