//! What a cell means, and what else is worth saying about it.

use std::ops::Range;

use super::Quantity::{Alpha, Beta, Delta, Filter, Gamma, Xi};
use super::{Cell, Combine, Explainer, Explanation, Input, Numbers, Quantity};
use crate::math::significant;
use crate::model::{Datum, Sequence, listed};

/// `count` as a subscript.
pub fn subscript(count: usize) -> String {
    let low = |digit: char| char::from_u32('₀' as u32 + digit.to_digit(10)?);
    count.to_string().chars().filter_map(low).collect()
}

/// What was seen at `step`, with `?` for whatever is missing.
pub fn observation(sequence: &Sequence, step: usize) -> String {
    listed(sequence.row(step).map(|datum| spelled(datum, 6)), ",", 4)
}

/// A symbol, a number of so many `digits`, or `?`.
pub fn spelled(datum: Datum, digits: usize) -> String {
    match datum {
        Datum::Missing => "?".into(),
        Datum::Number(value) => significant(value, digits),
        Datum::YesNo(is_yes) => u8::from(is_yes).to_string(),
        Datum::Symbol(symbol) => symbol.into(),
    }
}

/// A number within a sentence.
pub(super) fn number(value: f64) -> String {
    significant(value, 5)
}

impl Explainer<'_> {
    /// What the plain numbers of α, β and δ are.
    pub fn noun(&self) -> &'static str {
        let model = self.model();
        if !model.normalized || !model.emissions.is_generative() {
            "weight"
        } else if model.emissions.is_density() {
            "density"
        } else {
            "chance"
        }
    }

    /// The name of the total over all paths: the partition function, if the model has weights.
    pub fn likelihood_label(&self) -> &'static str {
        if self.model().normalized { "P(O)" } else { "Z" }
    }

    /// Some steps' observations, spelled out if they are few and short.
    fn seen(&self, steps: Range<usize>) -> String {
        let each = steps.clone().take(9).map(|step| observation(self.sequence, step));
        let is_row = self.model().emissions.columns() > Some(1);
        let each = each.map(|seen| if is_row { format!("({seen})") } else { seen });
        let spelled = each.collect::<Vec<_>>().join(" ");
        match steps.len() {
            ..=8 if spelled.chars().count() <= 20 => spelled,
            1 => format!("step {}'s data", steps.end),
            _ => format!("steps {} to {}", steps.start + 1, steps.end),
        }
    }

    pub(super) fn meaning(&self, Cell { quantity, step, state, to }: Cell) -> String {
        let (name, at, past) = (self.name(state), step + 1, self.seen(0..step + 1));
        let noun = match self.numbers {
            Numbers::Plain => self.noun().into(),
            numbers => format!("{numbers} {}", self.noun()),
        };
        let chance = if self.numbers == Numbers::Log { "log chance" } else { "chance" };
        let stop = if self.model().end.is_some() { " and stopping" } else { "" };
        match quantity {
            Alpha => format!("The {noun} of seeing {past} and being in {name} at step {at}."),
            Beta if !self.is_last(step) => {
                let future = self.seen(at..self.sequence.len());
                format!("The {noun} of then seeing {future}{stop}, given {name} at step {at}.")
            }
            Beta if stop.is_empty() => {
                "Nothing is left to see after the last step, so β starts from 1.".into()
            }
            Beta => format!("The {noun} of stopping, given {name} at the last step."),
            Gamma => format!("The {chance} of {name} at step {at}, given past and future data."),
            Filter => format!("The {chance} of {name} at step {at}, given only the past: {past}."),
            Delta => format!("The {noun} of the best path that shows {past} and ends in {name}."),
            Xi if self.is_last(step) => "No step follows the last one, so it has no ξ.".into(),
            Xi => format!(
                "The {chance} of {name} at step {at} and {} next, given all the data.",
                self.name(to)
            ),
        }
    }

    pub(super) fn gist(&self, quantity: Quantity) -> String {
        let noun = self.noun();
        match quantity {
            Alpha => format!("The {noun} of the past, ending here."),
            Beta => format!("The {noun} of the future, from here."),
            Gamma => "This state's chance, given all the data.".into(),
            Filter => "This state's chance, given the past.".into(),
            Delta => format!("The {noun} of the best path to here."),
            Xi => "This move's chance, given all the data.".into(),
        }
    }

    pub(super) fn notes(&self, cell: Cell, why: &Explanation) -> Vec<String> {
        let Cell { quantity, step, state, to } = cell;
        let emitter = match quantity {
            Alpha | Delta => Some((step, state)),
            Beta | Xi if self.is_last(step) => None,
            Beta => why.largest_term().and_then(|term| Some((step + 1, term.state?))),
            Xi => Some((step + 1, to)),
            Gamma | Filter => None,
        };
        let gap = emitter.filter(|&(step, _)| self.sequence.values.is_gap(step));
        let notes = [
            self.impossibility(step).or_else(|| self.zero_note(cell, why)),
            self.pointer_note(cell),
            self.gap_note(step),
            gap.map(|(step, _)| format!("Nothing was seen at step {}, so b is 1.", step + 1)),
        ];
        let mut notes: Vec<_> = notes.into_iter().flatten().collect();
        notes
            .extend(emitter.into_iter().flat_map(|(step, state)| self.emission_notes(step, state)));
        notes.extend(self.transition_notes(cell, why));
        notes.extend(self.stays_note(why).map(String::from));
        notes.extend(self.numbers_note(cell, why));
        notes
    }

    /// The derivation of the start or the transition in the largest term, if it depends on the step.
    fn transition_notes(&self, cell: Cell, why: &Explanation) -> Vec<String> {
        let step = if matches!(cell.quantity, Beta | Xi) { cell.step + 1 } else { cell.step };
        let factors = why.largest_term().into_iter().flat_map(|term| &term.factors);
        let entry = factors.chain(why.times.iter().map(|named| &named.factor)).find_map(|factor| {
            match factor.input {
                Input::Entry(entry) => Some(entry),
                _ => None,
            }
        });
        entry.map_or_else(Vec::new, |entry| self.derivation(entry, step))
    }

    /// Why the data has probability zero, if it has, as far as can be seen from `step`.
    pub fn impossibility(&self, step: usize) -> Option<String> {
        if !self.likelihood(step).is_zero() {
            return None;
        }
        let those = |has: &dyn Fn(usize) -> bool| {
            let names = self.states().filter(|&at| has(at)).map(|at| self.name(at).to_owned());
            Some(listed(names, ", ", 4)).filter(|names| !names.is_empty())
        };
        let reached = those(&|state| !self.trellis.predicted(step, state).is_zero());
        let alive = those(&|state| !self.trellis.alpha(step, state).is_zero());
        let able = those(&|state| !self.trellis.emission(step, state).is_zero());
        let (seen, at) = (self.seen(step..step + 1), step + 1);
        let cause = match (reached, alive, able) {
            (_, Some(alive), _) if self.is_last(step) => {
                format!("it can only finish in {alive}, where `end` is 0")
            }
            (_, Some(_), _) => format!("no path goes on from step {at} to the end"),
            (None, ..) => format!("every path has failed before step {at}"),
            (Some(_), None, None) => format!("no state can show {seen} at step {at}"),
            (Some(reached), None, Some(able)) => format!(
                "only {able} can show {seen}, but at step {at} the paths reach only {reached}"
            ),
        };
        Some(format!("The data is impossible: {cause}."))
    }

    fn zero_note(&self, cell: Cell, why: &Explanation) -> Option<String> {
        let name = self.name(cell.state);
        match why.times.iter().find(|named| named.factor.value.is_zero()) {
            Some(zero) => Some(format!("This cannot happen, because {} is 0.", zero.label)),
            None if why.combine == Combine::Product || !why.total().is_zero() => None,
            None if cell.quantity == Beta => Some(format!("No path from {name} shows the rest.")),
            None => Some("This cannot happen: every term has a factor of 0.".into()),
        }
    }

    /// The backpointer of a cell of δ and its ties, such as `ψ₂(box1) = box3`, if it has one.
    pub fn pointer(&self, cell: Cell) -> Option<String> {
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

    fn pointer_note(&self, cell: Cell) -> Option<String> {
        let pointer = self.pointer(cell)?;
        Some(match self.trellis.best_sources(cell.step, cell.state).len() {
            1 => format!("{pointer}: the backtrace goes that way."),
            _ => format!("{pointer}: the first state wins."),
        })
    }

    fn stays_note(&self, why: &Explanation) -> Option<&'static str> {
        let note = "Each term is one stay. p(move) is the chance that it goes on, from the distribution of \
                    durations, or that it ends and the transitions lead to the other state.";
        (self.model().transitions.durations().is_some() && why.index.is_empty()).then_some(note)
    }

    /// How a scaled cell's divisor is made, and how it compares with the textbook's.
    pub(super) fn scaling_notes(&self, cell: Cell, why: &Explanation) -> Option<[String; 2]> {
        let is_scaled = self.numbers == Numbers::Scaled && !cell.quantity.is_share();
        let over = why.over.as_ref().filter(|over| is_scaled && !over.factor.value.is_zero())?;
        let (name, divisor) = (&over.label, over.factor.value);
        let shares = cell.quantity.column(self.trellis, cell.step, Numbers::Scaled).into_iter();
        let parts = listed(shares.map(|share| significant(share * divisor, 4)), " + ", 4);
        let made = format!("{name} = {parts}, the step's sum before dividing.");
        let compared = match cell.quantity {
            Alpha => format!(
                "All the c multiply to {}. Rabiner's c is the reciprocal of this one.",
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
        Some([made, compared])
    }

    fn numbers_note(&self, cell: Cell, why: &Explanation) -> Option<String> {
        Some(match self.numbers {
            Numbers::Log => "In logs, products become sums, so nothing underflows.".into(),
            Numbers::Plain if cell.quantity == Gamma => {
                format!("The sum is {}, and is the same at every step.", self.likelihood_label())
            }
            Numbers::Plain if why.value.to_f64() == 0.0 && !why.value.is_zero() => {
                "A 64-bit float would hold 0 here, which is why programs scale or use logs.".into()
            }
            _ => return None,
        })
    }
}
