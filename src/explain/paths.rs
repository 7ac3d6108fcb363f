//! The termination of a recursion, and the factors of one step of a path.

use super::Quantity::{Beta, Delta};
use super::{Combine, Explainer, Explanation, Numbers, Quantity};
use crate::math::Wide;
use crate::model::{Codes, Table};

impl Explainer<'_> {
    /// The termination of α, β or δ. The trellis must cover the step where that recursion ends.
    pub fn total(&self, quantity: Quantity) -> Explanation {
        let plain = self.unscaled();
        let step = if quantity == Beta { 0 } else { self.sequence.len() - 1 };
        let (column, has_end) = (plain.column(quantity, step), self.model().end.is_some());
        let name = if quantity == Delta { "best" } else { self.likelihood_label() };
        let mut explanation = Explanation::new(name.into(), Wide::ZERO);
        explanation.numbers = plain.numbers;
        explanation.combine = if quantity == Delta { Combine::Max } else { Combine::Sum };
        explanation.headings = vec![column.label("i")];
        if quantity == Beta {
            explanation.headings.splice(..0, ["π(i)".into(), self.emission_label(0, "i")]);
        } else if has_end {
            explanation.headings.push("end(i)".into());
        }
        explanation.terms = self.each_state("", |state| match quantity {
            Beta => {
                vec![self.start(state), self.emission(0, state), column.factor(state)]
            }
            _ if has_end => vec![column.factor(state), self.entry(Table::End.at(state, 0))],
            _ => vec![column.factor(state)],
        });
        let value = if quantity == Delta { explanation.total() } else { self.likelihood(step) };
        explanation
            .terms
            .iter_mut()
            .for_each(|term| term.is_chosen = quantity == Delta && term.value == value);
        explanation.value = value;
        explanation.meaning = match quantity {
            Delta => format!("The {} of the best path, with the data.", self.measure()),
            _ => format!("The {} of the data, summed over every path.", self.measure()),
        };
        explanation
    }

    /// The factors of the probability of `path` at `step`.
    pub fn path_step(&self, path: &Codes, step: usize) -> Explanation {
        let state = |step| path.get(step).unwrap_or(0);
        let entering = match step.checked_sub(1).map(state) {
            None => Some(self.start_factor(state(step))),
            Some(from) if from == state(step) && self.model().transitions.durations().is_some() => {
                None
            }
            Some(from) => Some(self.transition_factor(step, from, state(step))),
        };
        let end = self.model().end.as_ref().filter(|_| self.is_last(step));
        let mut explanation = Explanation::new(format!("step {}", step + 1), Wide::ZERO);
        explanation.numbers = self.unscaled().numbers;
        explanation.times.extend(self.stay_factor(path, step));
        explanation.times.extend(entering);
        explanation.times.push(self.emission_factor(step, state(step)));
        explanation.times.extend(end.map(|_| self.named(Table::End.at(state(step), 0))));
        explanation.value = explanation.result();
        explanation
    }

    /// This explainer with plain numbers instead of scaled ones, since scaling does not apply to a
    /// total. Logarithms are kept.
    pub fn unscaled(&self) -> Self {
        Self {
            numbers: if self.numbers == Numbers::Log { Numbers::Log } else { Numbers::Plain },
            ..*self
        }
    }
}
