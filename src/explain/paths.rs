//! Numbers about whole paths: the total that ends a recursion, and one step of one path.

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
        let mut why = Explanation::new(name.into(), Wide::ZERO);
        why.numbers = plain.numbers;
        why.combine = if quantity == Delta { Combine::Max } else { Combine::Sum };
        why.headings = vec![column.label("i")];
        if quantity == Beta {
            why.headings.splice(..0, ["π(i)".into(), self.emission_label(0, "i")]);
        } else if has_end {
            why.headings.push("end(i)".into());
        }
        why.terms = self.each_state("", |state| match quantity {
            Beta => {
                vec![self.start(state), self.emission(0, state), column.factor(state)]
            }
            _ if has_end => vec![column.factor(state), self.entry(Table::End.at(state, 0))],
            _ => vec![column.factor(state)],
        });
        let value = if quantity == Delta { why.total() } else { self.likelihood(step) };
        why.terms
            .iter_mut()
            .for_each(|term| term.is_chosen = quantity == Delta && term.value == value);
        why.value = value;
        why.meaning = match quantity {
            Delta => format!("The {} of the best path, with the data.", self.noun()),
            _ => format!("The {} of the data, summed over every path.", self.noun()),
        };
        why
    }

    /// The factors that `path` takes on at `step`. The length of a stay is counted apart from them.
    pub fn path_step(&self, path: &Codes, step: usize) -> Explanation {
        let state = |step| path.get(step).unwrap_or(0);
        let link = match step.checked_sub(1).map(state) {
            None => Some(self.start_factor(state(step))),
            Some(from) if from == state(step) && self.model().transitions.durations().is_some() => {
                None
            }
            Some(from) => Some(self.transition_factor(step, from, state(step))),
        };
        let end = self.model().end.as_ref().filter(|_| self.is_last(step));
        let mut why = Explanation::new(format!("step {}", step + 1), Wide::ZERO);
        why.numbers = self.unscaled().numbers;
        why.times.extend(link);
        why.times.push(self.emission_factor(step, state(step)));
        why.times.extend(end.map(|_| self.named(Table::End.at(state(step), 0))));
        why.value = why.result();
        why
    }

    /// The same, but in plain numbers if they were scaled, which a total cannot be.
    pub fn unscaled(&self) -> Self {
        Self {
            numbers: if self.numbers == Numbers::Log { Numbers::Log } else { Numbers::Plain },
            ..*self
        }
    }
}
