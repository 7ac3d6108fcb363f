//! The same formulas for semi-Markov models, where a stay of each age either goes on or ends.

use super::Quantity::{Alpha, Beta, Delta};
use super::{Cell, Combine, Explainer, Explanation, Factor, Input, Term};
use crate::engine::Slot;
use crate::math::Wide;
use crate::model::{Durations, Hazard, Table, counted};

/// Each stay that `state` can be in at `step`, and what may happen to it next.
fn stays(durations: &Durations, step: usize, state: usize) -> impl Iterator<Item = (Slot, Hazard)> {
    (0..=step).map(move |age| Slot { state, age }).zip(durations.hazards(state))
}

fn probability(value: Wide) -> Factor {
    Factor { value, input: Input::Aggregate }
}

fn one_step_older(slot: Slot) -> Slot {
    Slot { age: slot.age + 1, ..slot }
}

fn continuing(slot: Slot, factors: Vec<Factor>) -> Term {
    Term::new(format!("stay of {}", slot.age + 2), Some(slot.state), factors)
}

impl Explainer<'_> {
    /// A new stay begins as one in another state ends, or a stay here grows by a step.
    pub(super) fn stays_forward(&self, durations: &Durations, cell: Cell, why: &mut Explanation) {
        let (step, state) = (cell.step - 1, cell.state);
        let before = self.column(cell.quantity, step);
        let value = |slot: Slot| match cell.quantity {
            Delta => self.trellis.slot_delta(step, slot),
            _ => self.trellis.slot_alpha(step, slot),
        };
        (why.index, why.headings) = ("", vec![before.label("stay"), "p(move)".into()]);
        for from in self.states().filter(|&from| from != state) {
            let ended = stays(durations, step, from).map(|(slot, it)| value(slot) * it.ends);
            let ended = match cell.quantity {
                Delta => ended.fold(Wide::ZERO, Wide::max),
                _ => ended.sum(),
            };
            let link = self.entry(Table::Transitions.at(from, state));
            let label = format!("new, after {}", self.name(from));
            why.terms.push(Term::new(label, Some(from), vec![before.part(from, ended), link]));
        }
        for (slot, hazard) in stays(durations, step, state).filter(|(_, it)| !it.goes_on.is_zero())
        {
            why.terms.push(continuing(
                slot,
                vec![before.part(state, value(slot)), probability(hazard.goes_on)],
            ));
        }
    }

    /// The stay ends or goes on, and each age is weighted by its probability given the past.
    pub(super) fn stays_backward(&self, durations: &Durations, cell: Cell, why: &mut Explanation) {
        let (step, next, state) = (cell.step, cell.step + 1, cell.state);
        let after = self.column(Beta, next);
        let predicted = self.trellis.predicted(step, state);
        let weight = |slot: Slot| match predicted.is_zero() {
            true => f64::from(slot.age == 0).into(),
            false => self.trellis.slot_predicted(step, slot) / predicted,
        };
        let onward = |link: Factor, to: Slot| {
            let beta = after.part(to.state, self.trellis.slot_beta(next, to));
            vec![link, self.emission(next, to.state), beta]
        };
        let headings = vec!["p(move)".into(), self.emission_label(next, "j"), after.label("stay")];
        (why.index, why.headings) = ("", headings);
        let ends: Wide =
            stays(durations, step, state).map(|(slot, hazard)| weight(slot) * hazard.ends).sum();
        for to in self.states().filter(|&to| to != state) {
            let link = self.entry(Table::Transitions.at(state, to));
            let factors =
                onward(Factor { value: ends * link.value, ..link }, Slot { state: to, age: 0 });
            why.terms.push(Term::new(format!("ends, to {}", self.name(to)), Some(to), factors));
        }
        for (slot, hazard) in stays(durations, step, state).filter(|(_, it)| !it.goes_on.is_zero())
        {
            why.terms.push(continuing(
                slot,
                onward(probability(weight(slot) * hazard.goes_on), one_step_older(slot)),
            ));
        }
    }

    /// One term for each age that the stay may have reached.
    pub(super) fn stays_pair(&self, durations: &Durations, cell: Cell, why: &mut Explanation) {
        let Cell { step, state, to, .. } = cell;
        let (before, after) = (self.column(Alpha, step), self.column(Beta, step + 1));
        (why.combine, why.index) = (Combine::Sum, "");
        why.headings = vec![before.label("stay"), "p(move)".into(), after.label("stay")];
        why.times = vec![self.emission_factor(step + 1, to)];
        let link = self.entry(Table::Transitions.at(state, to));
        for (slot, hazard) in stays(durations, step, state) {
            let (link, target) = match state == to {
                true => (probability(hazard.goes_on), one_step_older(slot)),
                false => {
                    (Factor { value: hazard.ends * link.value, ..link }, Slot { state: to, age: 0 })
                }
            };
            if !link.value.is_zero() {
                let past = before.part(state, self.trellis.slot_alpha(step, slot));
                let future = after.part(to, self.trellis.slot_beta(step + 1, target));
                let label = format!("after {}", counted(slot.age + 1, "step"));
                why.terms.push(Term::new(label, Some(state), vec![past, link, future]));
            }
        }
    }
}
