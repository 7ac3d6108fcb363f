//! The sentences of a cell's explanation: its meaning, and notes.

use std::ops::Range;

use super::Quantity::{Alpha, Beta, Delta, Filter, Gamma, Xi};
use super::{
    Cell, Combine, Explainer, Explanation, Input, Numbers, Quantity, observation, subscript,
};
use crate::math::significant;
use crate::model::listed;

const PROBABILITY: &str = "probability";

impl Explainer<'_> {
    /// A short heading for a column of unscaled values of α, β or δ.
    pub fn noun(&self) -> &'static str {
        Some(self.measure()).filter(|&word| word != PROBABILITY).unwrap_or("P")
    }

    /// The word for an unscaled value of α, β or δ.
    pub(super) fn measure(&self) -> &'static str {
        let model = self.model();
        if !model.normalized || !model.emissions.is_generative() {
            "weight"
        } else if model.emissions.is_density() || model.has_exact_states() {
            "density"
        } else {
            PROBABILITY
        }
    }

    /// The name of the total over all paths: the partition function, if the model has weights.
    pub fn likelihood_label(&self) -> &'static str {
        if self.model().normalized { "P(O)" } else { "Z" }
    }

    /// The observations at `steps` if they are few and short, or else a phrase that names the
    /// steps.
    fn describe_observations(&self, steps: Range<usize>) -> String {
        let each = steps.clone().take(9).map(|step| observation(self.sequence, step));
        let is_row = self.model().emissions.columns() > Some(1);
        let each = each.map(|seen| if is_row { format!("({seen})") } else { seen });
        let text = each.collect::<Vec<_>>().join(" ");
        match steps.len() {
            ..=8 if text.chars().count() <= 20 => text,
            1 => format!("step {}'s data", steps.end),
            _ => format!("steps {} to {}", steps.start + 1, steps.end),
        }
    }

    pub(super) fn meaning(&self, Cell { quantity, step, state, to }: Cell) -> String {
        let (name, at, past) =
            (self.name(state), step + 1, self.describe_observations(0..step + 1));
        let noun = match self.numbers {
            Numbers::Plain => self.measure().into(),
            numbers => format!("{numbers} {}", self.measure()),
        };
        let probability =
            if self.numbers == Numbers::Log { "log probability" } else { "probability" };
        let stop = if self.model().end.is_some() { " and stopping" } else { "" };
        match quantity {
            Alpha => format!("The {noun} of seeing {past} and being in {name} at step {at}."),
            Beta if !self.is_last(step) => {
                let future = self.describe_observations(at..self.sequence.len());
                // The data so far tells how long the stay has lasted.
                let has_ages = self.model().transitions.durations().is_some();
                let so_far = if has_ages { " and the data so far" } else { "" };
                format!(
                    "The {noun} of then seeing {future}{stop}, given {name} at step {at}{so_far}."
                )
            }
            Beta if stop.is_empty() => {
                "Nothing is left to see after the last step, so β starts from 1.".into()
            }
            Beta => format!("The {noun} of stopping, given {name} at the last step."),
            Gamma => {
                format!("The {probability} of {name} at step {at}, given past and future data.")
            }
            Filter => {
                format!("The {probability} of {name} at step {at}, given the data so far: {past}.")
            }
            Delta => format!("The {noun} of the best path that emits {past} and ends in {name}."),
            Xi if self.is_last(step) => "No step follows the last one, so it has no ξ.".into(),
            Xi => format!(
                "The {probability} of {name} at step {at} and {} next, given all the data.",
                self.name(to)
            ),
        }
    }

    pub(super) fn short_meaning(&self, quantity: Quantity) -> String {
        let noun = self.measure();
        match quantity {
            Alpha => format!("The {noun} of the past, ending here."),
            Beta => format!("The {noun} of the future, from here."),
            Gamma => "P(this state | all the data).".into(),
            Filter => "P(this state | the data so far).".into(),
            Delta => format!("The {noun} of the best path to here."),
            Xi => "P(this transition | all the data).".into(),
        }
    }

    pub(super) fn notes(&self, cell: Cell, explanation: &Explanation) -> Vec<String> {
        let Cell { quantity, step, state, to } = cell;
        let emitter = match quantity {
            Alpha | Delta => Some((step, state)),
            Beta | Xi if self.is_last(step) => None,
            Beta => explanation.largest_term().and_then(|term| Some((step + 1, term.state?))),
            Xi => Some((step + 1, to)),
            Gamma | Filter => None,
        };
        let gap = emitter.filter(|&(step, _)| self.sequence.values.is_gap(step));
        let notes = [
            self.impossibility(step).or_else(|| self.zero_note(cell, explanation)),
            self.backpointer_note(cell),
            self.gap_note(step),
            gap.map(|(step, _)| format!("Nothing was seen at step {}, so b is 1.", step + 1)),
        ];
        let mut notes: Vec<_> = notes.into_iter().flatten().collect();
        notes
            .extend(emitter.into_iter().flat_map(|(step, state)| self.emission_notes(step, state)));
        notes.extend(self.transition_notes(cell, explanation));
        notes.extend(self.durations_note(explanation).map(String::from));
        notes.extend(self.numbers_note(cell, explanation));
        notes
    }

    /// The derivation of the start or the transition in the largest term, if it depends on the
    /// step.
    fn transition_notes(&self, cell: Cell, explanation: &Explanation) -> Vec<String> {
        let step = if matches!(cell.quantity, Beta | Xi) { cell.step + 1 } else { cell.step };
        let factors = explanation.largest_term().into_iter().flat_map(|term| &term.factors);
        let named = explanation.times.iter().map(|named| &named.factor);
        let entry = factors.chain(named).find_map(|factor| match factor.input {
            Input::Entry(entry) => Some(entry),
            _ => None,
        });
        entry.map_or_else(Vec::new, |entry| self.derivation(entry, step))
    }

    /// Why the data has probability zero, if it has, from the cells at `step`.
    pub fn impossibility(&self, step: usize) -> Option<String> {
        if !self.likelihood(step).is_zero() {
            return None;
        }
        let states_where = |has: &dyn Fn(usize) -> bool| {
            let names = self.states().filter(|&at| has(at)).map(|at| self.name(at).to_owned());
            Some(listed(names, ", ", 4)).filter(|names| !names.is_empty())
        };
        let predicted = states_where(&|state| !self.trellis.predicted(step, state).is_zero());
        let surviving = states_where(&|state| !self.trellis.alpha(step, state).is_zero());
        let emitting = states_where(&|state| !self.trellis.emission(step, state).is_zero());
        let (seen, at) = (self.describe_observations(step..step + 1), step + 1);
        let cause = match (predicted, surviving, emitting) {
            (_, Some(surviving), _) if self.is_last(step) => {
                format!("it can only finish in {surviving}, where `end` is 0")
            }
            (_, Some(_), _) => format!("no path continues from step {at} to the end"),
            (None, ..) => format!("every path has probability 0 before step {at}"),
            (Some(_), None, None) => format!("no state can emit {seen} at step {at}"),
            (Some(predicted), None, Some(emitting)) => format!(
                "only {emitting} can emit {seen}, but at step {at} the paths reach only {predicted}"
            ),
        };
        Some(format!("The data is impossible: {cause}."))
    }

    fn zero_note(&self, cell: Cell, explanation: &Explanation) -> Option<String> {
        let name = self.name(cell.state);
        match explanation.times.iter().find(|named| named.factor.value.is_zero()) {
            Some(zero) => Some(format!("This cannot happen, because {} is 0.", zero.label)),
            None if explanation.combine == Combine::Product || !explanation.total().is_zero() => {
                None
            }
            None if cell.quantity == Beta => Some(format!("No path from {name} emits the rest.")),
            None => Some("This cannot happen: every term has a factor of 0.".into()),
        }
    }

    /// The backpointer of a cell of δ and its ties, such as `ψ₂(box1) = box3`, if it has one.
    pub fn backpointer(&self, cell: Cell) -> Option<String> {
        let Cell { quantity, step, state, .. } = cell;
        if quantity != Delta || cell.value(self.trellis).is_zero() {
            return None;
        }
        let sources = self.trellis.best_sources(step, state);
        let (&first, ties) = sources.split_first()?;
        let pointer =
            format!("ψ{}({}) = {}", subscript(step + 1), self.name(state), self.name(first));
        let ties = listed(ties.iter().map(|&tie| self.name(tie).to_owned()), ", ", 4);
        Some(if ties.is_empty() { pointer } else { format!("{pointer}, tied with {ties}") })
    }

    fn backpointer_note(&self, cell: Cell) -> Option<String> {
        let pointer = self.backpointer(cell)?;
        Some(match self.trellis.best_sources(cell.step, cell.state).len() {
            _ if self.model().transitions.durations().is_some() => {
                format!("{pointer}, over all ages. The backtrace has a ψ for each age.")
            }
            1 => format!("{pointer}: the backtrace follows it."),
            _ => format!("{pointer}: the first state is taken."),
        })
    }

    fn durations_note(&self, explanation: &Explanation) -> Option<&'static str> {
        let note = "Each term is one stay. p(move) is the probability that it continues, from \
                    the distribution of durations, or that it ends and the transitions \
                    lead to the other state.";
        (self.model().transitions.durations().is_some() && explanation.index.is_empty())
            .then_some(note)
    }

    /// Two sentences for a scaled cell: how its divisor is computed, and how that compares with
    /// Rabiner's scaling.
    pub(super) fn scaling_notes(
        &self,
        cell: Cell,
        explanation: &Explanation,
    ) -> Option<[String; 2]> {
        let is_scaled = self.numbers == Numbers::Scaled && !cell.quantity.is_share();
        let over =
            explanation.over.as_ref().filter(|over| is_scaled && !over.factor.value.is_zero())?;
        let (name, divisor) = (&over.label, over.factor.value);
        let shares = cell.quantity.column(self.trellis, cell.step, Numbers::Scaled).into_iter();
        let parts = listed(shares.map(|share| significant(share * divisor, 4)), " + ", 4);
        let sum = format!("{name} = {parts}, the step's sum before dividing.");
        let comparison = match cell.quantity {
            Alpha => format!(
                "The product of all the c is {}. Rabiner's c is the reciprocal of this one.",
                if self.model().end.is_some() {
                    "the last step's plain sum"
                } else {
                    self.likelihood_label()
                }
            ),
            Beta => {
                "Rabiner scales β by α's factors c instead, so his β does not sum to 1. It is a \
                     multiple of this one, and gives the same γ."
                    .into()
            }
            _ => "Dividing a whole step by one number leaves every ψ as it was.".into(),
        };
        Some([sum, comparison])
    }

    fn numbers_note(&self, cell: Cell, explanation: &Explanation) -> Option<String> {
        Some(match self.numbers {
            Numbers::Log => "In logs, products become sums, so nothing underflows.".into(),
            Numbers::Plain if cell.quantity == Gamma => {
                format!("The sum is {}, and is the same at every step.", self.likelihood_label())
            }
            Numbers::Plain if explanation.value.to_f64() == 0.0 && !explanation.value.is_zero() => {
                "A 64-bit float would hold 0 here, which is why programs scale or use logs.".into()
            }
            _ => return None,
        })
    }
}
