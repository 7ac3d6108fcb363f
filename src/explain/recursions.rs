//! The textbook's formulas, filled in with the numbers of one cell.

use super::Quantity::{Alpha, Beta, Delta, Filter, Gamma, Xi};
use super::{
    Cell, Combine, Explainer, Explanation, Factor, Input, NamedFactor, Numbers, Quantity, Term,
    subscript,
};
use crate::math::Wide;
use crate::model::{Entry, Table};

/// One step of one table, whose cells are given as factors, scaled if the explainer's numbers are.
pub(super) struct TrellisColumn<'a> {
    explainer: &'a Explainer<'a>,
    quantity: Quantity,
    step: usize,
    scale: Wide,
}

impl TrellisColumn<'_> {
    /// A factor that is a part of the cell of `state`, such as one age of a stay, from its unscaled
    /// value.
    pub fn part(&self, state: usize, plain: Wide) -> Factor {
        Factor { value: plain / self.scale, input: Input::Cell(self.quantity.at(self.step, state)) }
    }

    pub fn factor(&self, state: usize) -> Factor {
        self.part(state, self.quantity.at(self.step, state).value(self.explainer.trellis))
    }

    /// The name of a cell, with `inside` between its brackets.
    pub fn label(&self, inside: &str) -> String {
        format!("{}({inside})", self.quantity.symbol(self.step, self.explainer.numbers))
    }

    fn named(&self, state: usize) -> NamedFactor {
        NamedFactor { label: self.label(self.explainer.name(state)), factor: self.factor(state) }
    }
}

impl Explainer<'_> {
    /// The arithmetic of `cell`, with all its terms in the order of the states.
    pub fn cell(&self, cell: Cell) -> Explanation {
        let explanation = self.arithmetic(cell);
        let (meaning, short_meaning) = (self.meaning(cell), self.short_meaning(cell.quantity));
        let mut notes = self.notes(cell, &explanation);
        // For scaled numbers, the origin of the divisor is the first thing to explain.
        let Some([divisor, more]) = self.scaling_notes(cell, &explanation) else {
            return Explanation { meaning, short_meaning, notes, ..explanation };
        };
        let at = usize::from(explanation.value.is_zero()).min(notes.len());
        notes.splice(at..at, [more, meaning]);
        Explanation { meaning: divisor, short_meaning: String::new(), notes, ..explanation }
    }

    /// Like [`Explainer::cell`], without the meaning and the notes.
    pub(crate) fn arithmetic(&self, cell: Cell) -> Explanation {
        let Cell { quantity, step, state, .. } = cell;
        let value = cell.value(self.trellis) / self.column(quantity, step).scale;
        let mut explanation = Explanation::new(cell.label(self.model(), self.numbers), value);
        explanation.numbers = self.numbers;
        match quantity {
            Alpha | Delta if step == 0 => {
                explanation.times =
                    vec![self.start_factor(state), self.emission_factor(step, state)];
            }
            Alpha | Delta => self.forward(cell, &mut explanation),
            Beta if self.is_last(step) => explanation
                .times
                .extend(self.model().end.as_ref().map(|_| self.named(Table::End.at(state, 0)))),
            Beta => self.backward(cell, &mut explanation),
            Gamma => self.normalised_product(cell, &[Alpha, Beta], &mut explanation),
            Filter => self.normalised_product(cell, &[Alpha], &mut explanation),
            Xi if self.is_last(step) => {}
            Xi => self.xi(cell, &mut explanation),
        }
        if self.numbers == Numbers::Scaled && !quantity.is_share() {
            self.rescale(cell, &mut explanation);
        }

        explanation
    }

    pub(super) fn column(&self, quantity: Quantity, step: usize) -> TrellisColumn<'_> {
        let scale = quantity.scale(self.trellis, step, self.numbers);
        TrellisColumn { explainer: self, quantity, step, scale }
    }

    pub(super) fn entry(&self, entry: Entry) -> Factor {
        Factor { value: self.model().get(entry).into(), input: Input::Entry(entry) }
    }

    /// The probability of starting in `state`, given the first step's covariates.
    pub(super) fn start(&self, state: usize) -> Factor {
        let start = self.trellis.engine().start_of(self.sequence);
        let constant = self.entry(Table::Start.at(state, 0));
        start.map_or(constant, |start| Factor { value: start[state].into(), ..constant })
    }

    pub(super) fn start_factor(&self, state: usize) -> NamedFactor {
        NamedFactor {
            label: self.model().entry_label(Table::Start.at(state, 0)),
            factor: self.start(state),
        }
    }

    /// The probability of the transition into `step`. Its input is the model's entry that it
    /// derives from.
    pub(super) fn transition(&self, step: usize, from: usize, to: usize) -> Factor {
        let entry = self.model().transitions.table().at(from, to);
        Factor { value: self.trellis.transition(step, from, to), input: Input::Entry(entry) }
    }

    pub(super) fn transition_label(&self, from: usize, to: usize) -> String {
        format!("a({} → {})", self.name(from), self.name(to))
    }

    pub(super) fn transition_factor(&self, step: usize, from: usize, to: usize) -> NamedFactor {
        NamedFactor {
            label: self.transition_label(from, to),
            factor: self.transition(step, from, to),
        }
    }

    pub(super) fn named(&self, entry: Entry) -> NamedFactor {
        NamedFactor { label: self.model().entry_label(entry), factor: self.entry(entry) }
    }

    /// α or δ: a term for each transition into the state, times the state's emission.
    fn forward(&self, cell: Cell, explanation: &mut Explanation) {
        let Cell { quantity, step, state, .. } = cell;
        explanation.combine = if quantity == Delta { Combine::Max } else { Combine::Sum };
        explanation.times = vec![self.emission_factor(step, state)];
        if let Some(durations) = self.model().transitions.durations() {
            self.forward_with_durations(durations, cell, explanation);
        } else {
            let before = self.column(quantity, step - 1);
            explanation.headings = vec![before.label("i"), format!("a(i → {})", self.name(state))];
            explanation.terms = self.each_state("from ", |from| {
                vec![before.factor(from), self.transition(step, from, state)]
            });
        }
        if quantity == Delta {
            let (sources, best) = (self.trellis.best_sources(step, state), explanation.total());
            for term in &mut explanation.terms {
                // A semi-Markov state has a term for each age of its stay, and not all are best.
                term.is_chosen = term.state.is_some_and(|from| sources.contains(&from))
                    && term.value.share_of(best) > 1.0 - 1e-9;
            }
        }
    }

    /// β: a term for each transition out of the state, with the next emission and β.
    fn backward(&self, cell: Cell, explanation: &mut Explanation) {
        let (next, state) = (cell.step + 1, cell.state);
        (explanation.combine, explanation.index) = (Combine::Sum, "ⱼ");
        if let Some(durations) = self.model().transitions.durations() {
            return self.backward_with_durations(durations, cell, explanation);
        }
        let after = self.column(Beta, next);
        let leaving = format!("a({} → j)", self.name(state));
        explanation.headings = vec![leaving, self.emission_label(next, "j"), after.label("j")];
        explanation.terms = self.each_state("to ", |to| {
            let transition = self.transition(next, state, to);
            vec![transition, self.emission(next, to), after.factor(to)]
        });
    }

    /// γ or the filter: one state's product over the sum of every state's.
    fn normalised_product(&self, cell: Cell, of: &[Quantity], explanation: &mut Explanation) {
        let columns: Vec<_> = of.iter().map(|&quantity| self.column(quantity, cell.step)).collect();
        explanation.combine = Combine::Denominator;
        explanation.headings = columns.iter().map(|column| column.label("i")).collect();
        explanation.times = columns.iter().map(|column| column.named(cell.state)).collect();
        explanation.terms =
            self.each_state("", |at| columns.iter().map(|one| one.factor(at)).collect());
        explanation.terms[cell.state].is_chosen = true;
    }

    /// ξ: α · a · b · β over P(O).
    fn xi(&self, cell: Cell, explanation: &mut Explanation) {
        let Cell { step, state, to, .. } = cell;
        let (before, after) = (self.column(Alpha, step), self.column(Beta, step + 1));
        let label = if self.numbers == Numbers::Scaled { "total" } else { self.likelihood_label() };
        let value = self.likelihood(step) / before.scale / after.scale;
        explanation.over = Some(NamedFactor {
            label: label.into(),
            factor: Factor { value, input: Input::Aggregate },
        });
        if let Some(durations) = self.model().transitions.durations() {
            self.xi_with_durations(durations, cell, explanation);
        } else {
            let transition = self.transition_factor(step + 1, state, to);
            explanation.times = vec![
                before.named(state),
                transition,
                self.emission_factor(step + 1, to),
                after.named(to),
            ];
        }
        self.correct_preview(explanation);
    }

    /// Σᵢ α(i) β(i) at `step`, which equals P(O) at every step.
    pub fn likelihood(&self, step: usize) -> Wide {
        let both = |state| self.trellis.alpha(step, state) * self.trellis.beta(step, state);
        self.states().map(both).sum()
    }

    /// Adds the scaling divisor: it makes this step sum to 1, given that the step it is computed
    /// from does.
    fn rescale(&self, Cell { quantity, step, .. }: Cell, explanation: &mut Explanation) {
        let source = match quantity {
            Beta => Some(step + 1).filter(|_| !self.is_last(step)),
            _ => step.checked_sub(1),
        };
        let before = source.map_or(Wide::ONE, |source| self.column(quantity, source).scale);
        let factor =
            Factor { value: self.column(quantity, step).scale / before, input: Input::Aggregate };
        if explanation.combine == Combine::Product && explanation.times.is_empty() {
            let one = Factor { value: Wide::ONE, input: Input::Aggregate };
            explanation.times.push(NamedFactor { label: "1".into(), factor: one });
        }
        // α, β and δ each have their own divisor, so each has its own letter.
        let letter = match quantity {
            Alpha => "c",
            Beta => "d",
            _ => "e",
        };
        explanation.over =
            Some(NamedFactor { label: format!("{letter}{}", subscript(step + 1)), factor });
        self.correct_preview(explanation);
    }

    /// The steps of a preview trellis have no common scale, so the divisor is solved for from the
    /// cell's value.
    fn correct_preview(&self, explanation: &mut Explanation) {
        let excess = explanation.result() / explanation.value;
        if let Some(over) = explanation.over.as_mut().filter(|_| self.trellis.is_preview()) {
            over.factor.value = over.factor.value * excess;
        }
    }

    pub(super) fn each_state(
        &self,
        word: &str,
        factors: impl Fn(usize) -> Vec<Factor>,
    ) -> Vec<Term> {
        let term = |at| Term::new(format!("{word}{}", self.name(at)), Some(at), factors(at));
        self.states().map(term).collect()
    }
}
