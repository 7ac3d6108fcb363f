//! The formulas of α, β, δ and ξ for semi-Markov models, in which a stay of each age either
//! continues or ends.

use super::Quantity::{Alpha, Beta, Delta};
use super::{Cell, Combine, Explainer, Explanation, Factor, Input, NamedFactor, Term};
use crate::engine::Slot;
use crate::math::Wide;
use crate::model::{Codes, Durations, Hazard, Table, counted};

/// Each age that a stay in `state` can have at `step`, with its hazard.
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
    /// The probability that the stay of `path` before `step` continues or ends there, as the path
    /// does. It is `None` without durations, and at the first step.
    pub(super) fn stay_factor(&self, path: &Codes, step: usize) -> Option<NamedFactor> {
        let (durations, before) = (self.model().transitions.durations()?, step.checked_sub(1)?);
        let state = path.get(before)?;
        let earlier = (0..before).rev().take(durations.max());
        let age = earlier.take_while(|&at| path.get(at) == Some(state)).count();
        let hazard = durations.hazards(state).get(age).copied();
        let (label, value) = match path.get(step) == Some(state) {
            true => ("p(stay continues)", hazard.map(|it| it.goes_on)),
            false => ("p(stay ends)", hazard.map(|it| it.ends)),
        };
        Some(NamedFactor { label: label.into(), factor: probability(value.unwrap_or(Wide::ZERO)) })
    }

    /// The terms of α or δ: a stay in another state ends and a new one begins here, or a stay here
    /// continues.
    pub(super) fn forward_with_durations(
        &self,
        durations: &Durations,
        cell: Cell,
        explanation: &mut Explanation,
    ) {
        let (step, state) = (cell.step - 1, cell.state);
        let before = self.column(cell.quantity, step);
        let value = |slot: Slot| match cell.quantity {
            Delta => self.trellis.slot_delta(step, slot),
            _ => self.trellis.slot_alpha(step, slot),
        };
        (explanation.index, explanation.headings) =
            ("", vec![before.label("stay"), "p(move)".into()]);
        for from in self.states().filter(|&from| from != state) {
            let ended = stays(durations, step, from).map(|(slot, it)| value(slot) * it.ends);
            let ended = match cell.quantity {
                Delta => ended.fold(Wide::ZERO, Wide::max),
                _ => ended.sum(),
            };
            let transition = self.entry(Table::Transitions.at(from, state));
            let label = format!("new, after {}", self.name(from));
            explanation.terms.push(Term::new(
                label,
                Some(from),
                vec![before.part(from, ended), transition],
            ));
        }
        for (slot, hazard) in stays(durations, step, state).filter(|(_, it)| !it.goes_on.is_zero())
        {
            explanation.terms.push(continuing(
                slot,
                vec![before.part(state, value(slot)), probability(hazard.goes_on)],
            ));
        }
    }

    /// The terms of β: the stay ends or continues. Each age is weighted by its probability given
    /// the earlier data.
    pub(super) fn backward_with_durations(
        &self,
        durations: &Durations,
        cell: Cell,
        explanation: &mut Explanation,
    ) {
        let (step, next, state) = (cell.step, cell.step + 1, cell.state);
        let after = self.column(Beta, next);
        let predicted = self.trellis.predicted(step, state);
        let weight = |slot: Slot| match predicted.is_zero() {
            true => f64::from(slot.age == 0).into(),
            false => self.trellis.slot_predicted(step, slot) / predicted,
        };
        let onward = |transition: Factor, to: Slot| {
            let beta = after.part(to.state, self.trellis.slot_beta(next, to));
            vec![transition, self.emission(next, to.state), beta]
        };
        let headings = vec!["p(move)".into(), self.emission_label(next, "j"), after.label("stay")];
        (explanation.index, explanation.headings) = ("", headings);
        let ends: Wide =
            stays(durations, step, state).map(|(slot, hazard)| weight(slot) * hazard.ends).sum();
        for to in self.states().filter(|&to| to != state) {
            let transition = self.entry(Table::Transitions.at(state, to));
            let factors = onward(
                Factor { value: ends * transition.value, ..transition },
                Slot { state: to, age: 0 },
            );
            explanation.terms.push(Term::new(
                format!("ends, to {}", self.name(to)),
                Some(to),
                factors,
            ));
        }
        for (slot, hazard) in stays(durations, step, state).filter(|(_, it)| !it.goes_on.is_zero())
        {
            explanation.terms.push(continuing(
                slot,
                onward(probability(weight(slot) * hazard.goes_on), one_step_older(slot)),
            ));
        }
    }

    /// The terms of ξ: one for each age that the stay may have.
    pub(super) fn xi_with_durations(
        &self,
        durations: &Durations,
        cell: Cell,
        explanation: &mut Explanation,
    ) {
        let Cell { step, state, to, .. } = cell;
        let (before, after) = (self.column(Alpha, step), self.column(Beta, step + 1));
        (explanation.combine, explanation.index) = (Combine::Sum, "");
        explanation.headings = vec![before.label("stay"), "p(move)".into(), after.label("stay")];
        explanation.times = vec![self.emission_factor(step + 1, to)];
        let transition = self.entry(Table::Transitions.at(state, to));
        for (slot, hazard) in stays(durations, step, state) {
            let (transition, target) = match state == to {
                true => (probability(hazard.goes_on), one_step_older(slot)),
                false => (
                    Factor { value: hazard.ends * transition.value, ..transition },
                    Slot { state: to, age: 0 },
                ),
            };
            if !transition.value.is_zero() {
                let past = before.part(state, self.trellis.slot_alpha(step, slot));
                let future = after.part(to, self.trellis.slot_beta(step + 1, target));
                let label = format!("after {}", counted(slot.age + 1, "step"));
                explanation.terms.push(Term::new(
                    label,
                    Some(state),
                    vec![past, transition, future],
                ));
            }
        }
    }
}
