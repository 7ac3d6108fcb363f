//! Common slips. The result of each is computed by changing the correct arithmetic in that one way.

use crate::explain::Quantity::{Alpha, Beta, Delta, Filter, Gamma, Xi};
use crate::explain::{Cell, Combine, Expectation, Explainer, Explanation, Factor, Input, Numbers};
use crate::math::Wide;
use crate::model::{Entry, Table};

/// A mistake that students often make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slip {
    /// a(j → i) is used for a(i → j).
    Transposed,
    /// The emission probability is left out.
    EmissionLeftOut,
    /// The emission probability is taken one step too early.
    EmissionTooEarly,
    /// The emission probability is taken one step too late.
    EmissionTooLate,
    /// The emission probability is that of the state left, instead of the state entered.
    EmissionOfOtherState,
    /// The transition probability is left out.
    TransitionLeftOut,
    /// The start probability is left out.
    StartLeftOut,
    /// The terms are added instead of maximised.
    SumForMaximum,
    /// The terms are maximised instead of added.
    MaximumForSum,
    /// Only the term of the self-transition is counted.
    OwnTermOnly,
    /// β is left out.
    BetaLeftOut,
    /// The numerator is not divided.
    NotDivided,
    /// γ or ξ is divided by the sum of its own step's α, and not by P(O).
    DividedByAlpha,
    /// ξ is divided by the probability of its first state, and not by P(O).
    DividedByRow,
    /// A count of transitions is divided by a sum of γ that includes the last step.
    LastStepCounted,
    /// A count of observations is divided by a sum of γ that lacks the last step.
    LastStepLeftOut,
    /// A count is divided by the total of its column, and not of its row.
    DividedByColumn,
    /// A count is divided by the number of steps.
    DividedBySteps,
    /// The value before the update is given.
    OldValue,
    /// ψ is taken as the state with the largest δ, without the transition probability.
    LargestDelta,
}

impl Slip {
    /// A short name, for the list of a student's slips.
    pub fn name(self) -> &'static str {
        self.name_and_sentence().0
    }

    /// What went wrong, and what is right.
    pub fn sentence(self) -> &'static str {
        self.name_and_sentence().1
    }

    fn name_and_sentence(self) -> (&'static str, &'static str) {
        const WRONG_STEP: &str = "b from the wrong step";
        const DENOMINATOR: &str = "the wrong denominator";
        match self {
            Self::Transposed => (
                "A transposed",
                "That has A transposed. A row is the state you leave, a column the one you enter.",
            ),
            Self::EmissionLeftOut => {
                ("b left out", "That has b left out: the state must also emit the observation.")
            }
            Self::EmissionTooEarly => (
                WRONG_STEP,
                "That takes b from the wrong step: the observation is one step too early.",
            ),
            Self::EmissionTooLate => (
                WRONG_STEP,
                "That takes b from the wrong step: the observation is one step too late.",
            ),
            Self::EmissionOfOtherState => (
                "b of the wrong state",
                "That takes b of the wrong state: the state that is entered emits, not the one left.",
            ),
            Self::TransitionLeftOut => {
                ("a left out", "That has a left out: each move has its transition probability.")
            }
            Self::StartLeftOut => {
                ("π left out", "That has π left out: a path must first start in the state.")
            }
            Self::SumForMaximum => (
                "a sum for a maximum",
                "That is a sum, where Viterbi takes the maximum: only the best path counts.",
            ),
            Self::MaximumForSum => (
                "a maximum for a sum",
                "That is the maximum, where a sum is wanted: every path counts.",
            ),
            Self::OwnTermOnly => (
                "only one term",
                "That has only the term that stays in this state. Every state has a term.",
            ),
            Self::BetaLeftOut => {
                ("β left out", "That has β left out, so it ignores the observations still to come.")
            }
            Self::NotDivided => {
                ("not divided", "That is only the numerator: it is still to be divided.")
            }
            Self::DividedByAlpha => (
                DENOMINATOR,
                "That has the wrong denominator: this step's sum of α. P(O) is that of the last step.",
            ),
            Self::DividedByRow => {
                (DENOMINATOR, "That has the wrong denominator: this state's α·β. Divide by P(O).")
            }
            Self::LastStepCounted => (
                DENOMINATOR,
                "That has the wrong denominator: no move follows the last step, so leave its γ out.",
            ),
            Self::LastStepLeftOut => (
                DENOMINATOR,
                "That has the wrong denominator: the last step emits too, so include its γ.",
            ),
            Self::DividedByColumn => (
                DENOMINATOR,
                "That has the wrong denominator: the column's total. It is the row that sums to 1.",
            ),
            Self::DividedBySteps => (
                DENOMINATOR,
                "That has the wrong denominator: all the steps. Count only those in this state, Σγ.",
            ),
            Self::OldValue => ("the old value", "That is the value before the update."),
            Self::LargestDelta => (
                "the largest δ for ψ",
                "That state has the largest δ, but ψ is the largest of δ times the move's a.",
            ),
        }
    }
}

/// A copy of `explanation` in which each factor takes the value that `change` returns for it, if
/// any. It is `None` if no factor changes.
fn changed(
    explanation: &Explanation,
    change: impl Fn(Input) -> Option<Wide>,
) -> Option<Explanation> {
    let (mut explanation, mut any) = (explanation.clone(), false);
    let mut apply = |factor: &mut Factor| {
        let value = change(factor.input);
        any |= value.is_some();
        factor.value = value.unwrap_or(factor.value);
        factor.value
    };
    for term in &mut explanation.terms {
        term.value =
            term.factors.iter_mut().fold(Wide::ONE, |product, factor| product * apply(factor));
    }
    for named in &mut explanation.times {
        apply(&mut named.factor);
    }
    any.then_some(explanation)
}

/// The result of `explanation` without the factors that are `unwanted`.
fn without(explanation: &Explanation, unwanted: impl Fn(Input) -> bool) -> Option<Wide> {
    changed(explanation, |input| unwanted(input).then_some(Wide::ONE)).map(|it| it.result())
}

fn is_entry_of(table: Table) -> impl Fn(Input) -> bool {
    move |input| matches!(input, Input::Entry(entry) if entry.table == table)
}

fn sum_and_maximum_swapped(explanation: &Explanation) -> Option<(Slip, Wide)> {
    let (slip, combine) = match explanation.combine {
        Combine::Sum => (Slip::MaximumForSum, Combine::Max),
        Combine::Max => (Slip::SumForMaximum, Combine::Sum),
        Combine::Product | Combine::Denominator => return None,
    };
    Some((slip, Explanation { combine, ..explanation.clone() }.result()))
}

fn with_values(slips: impl IntoIterator<Item = (Slip, Option<Wide>)>) -> Vec<(Slip, Wide)> {
    slips.into_iter().filter_map(|(slip, value)| Some((slip, value?))).collect()
}

impl Explainer<'_> {
    /// `explanation` with A transposed. It is `None` with durations, where the factor of a
    /// transition is not just an entry of A.
    fn transposed(&self, cell: Cell, explanation: &Explanation) -> Option<Explanation> {
        let into = if matches!(cell.quantity, Beta | Xi) { cell.step + 1 } else { cell.step };
        changed(explanation, |input| match input {
            Input::Entry(Entry { table, state, column })
                if table == self.model().transitions.table()
                    && self.model().transitions.durations().is_none() =>
            {
                Some(self.transition(into, column, state).value)
            }
            _ => None,
        })
    }

    /// The result of `explanation` with each b taken `by` steps later.
    fn emission_shifted(&self, explanation: &Explanation, by: isize) -> Option<Wide> {
        let shifted = |input| {
            let Input::Emission { step, state } = input else { return None };
            let step =
                step.checked_add_signed(by).filter(|it| self.trellis.steps().contains(it))?;
            Some(self.trellis.emission(step, state))
        };
        changed(explanation, shifted).map(|it| it.result())
    }

    /// The result of `explanation` with b taken from the state left, instead of the state entered.
    fn emission_of_other_state(&self, cell: Cell, explanation: &Explanation) -> Option<Wide> {
        if matches!(cell.quantity, Beta | Xi) {
            let own = |input| match input {
                Input::Emission { step, .. } => Some(self.trellis.emission(step, cell.state)),
                _ => None,
            };
            return changed(explanation, own).map(|it| it.result());
        }
        let mut explanation = Explanation { times: Vec::new(), ..explanation.clone() };
        for term in &mut explanation.terms {
            term.value = term.value * self.trellis.emission(cell.step, term.state?);
        }
        (explanation.combine != Combine::Product).then(|| explanation.result())
    }

    /// The slips that leave a factor out.
    fn omissions(&self, explanation: &Explanation) -> Vec<(Slip, Wide)> {
        with_values([
            (
                Slip::EmissionLeftOut,
                without(explanation, |input| matches!(input, Input::Emission { .. })),
            ),
            (
                Slip::TransitionLeftOut,
                without(explanation, is_entry_of(self.model().transitions.table())),
            ),
            (Slip::StartLeftOut, without(explanation, is_entry_of(Table::Start))),
            (
                Slip::BetaLeftOut,
                without(
                    explanation,
                    |input| matches!(input, Input::Cell(cell) if cell.quantity == Beta),
                ),
            ),
        ])
    }

    /// The value of `cell` under each slip, with the commonest slips first.
    pub(super) fn cell_slips(&self, cell: Cell, explanation: &Explanation) -> Vec<(Slip, Wide)> {
        let mut slips = with_values([(
            Slip::Transposed,
            self.transposed(cell, explanation).map(|it| it.result()),
        )]);
        slips.extend(self.omissions(explanation));
        slips.extend(sum_and_maximum_swapped(explanation));
        slips.extend(with_values([
            (Slip::EmissionTooEarly, self.emission_shifted(explanation, -1)),
            (Slip::EmissionTooLate, self.emission_shifted(explanation, 1)),
            (Slip::EmissionOfOtherState, self.emission_of_other_state(cell, explanation)),
        ]));
        let Cell { quantity, step, state, .. } = cell;
        let divisor = match explanation.combine {
            Combine::Denominator => Some(explanation.total()),
            _ => explanation.over.as_ref().map(|over| over.factor.value),
        };
        let numerator = divisor.map(|divisor| explanation.result() * divisor);
        slips.extend(numerator.map(|value| (Slip::NotDivided, value)));
        match quantity {
            Alpha | Beta | Delta => {
                let mut own = explanation.clone();
                own.terms.retain(|term| term.state == Some(state));
                slips.extend((own.terms.len() == 1).then(|| (Slip::OwnTermOnly, own.result())));
            }
            Gamma | Xi if self.numbers != Numbers::Scaled => {
                let alphas = self.states().map(|state| self.trellis.alpha(step, state)).sum();
                let row = self.trellis.alpha(step, state) * self.trellis.beta(step, state);
                slips.extend(with_values([
                    (Slip::DividedByAlpha, numerator.map(|it| it / alphas)),
                    (Slip::DividedByRow, numerator.filter(|_| quantity == Xi).map(|it| it / row)),
                ]));
            }
            Gamma | Xi | Filter => {}
        }
        slips
    }

    /// The value of a termination under each slip.
    pub(super) fn total_slips(&self, explanation: &Explanation) -> Vec<(Slip, Wide)> {
        self.omissions(explanation)
            .into_iter()
            .chain(sum_and_maximum_swapped(explanation))
            .collect()
    }

    /// The backpointer of `cell` under each slip.
    pub(super) fn backpointer_slips(
        &self,
        cell: Cell,
        explanation: &Explanation,
    ) -> Vec<(Slip, usize)> {
        let delta_alone = changed(explanation, |input| {
            is_entry_of(self.model().transitions.table())(input).then_some(Wide::ONE)
        });
        let best = |(slip, explanation): (Slip, Option<Explanation>)| {
            let largest =
                explanation?.terms.into_iter().reduce(|a, b| if b.value > a.value { b } else { a });
            Some((slip, largest?.state?))
        };
        [(Slip::LargestDelta, delta_alone), (Slip::Transposed, self.transposed(cell, explanation))]
            .into_iter()
            .filter_map(best)
            .collect()
    }
}

impl Expectation {
    /// The re-estimate of `entry` under each slip.
    pub(super) fn slips(&self, entry: Entry, explanation: &Explanation) -> Vec<(Slip, Wide)> {
        let (model, Entry { table, state, column }) = (self.model(), entry);
        let mut slips = vec![(Slip::OldValue, model.get(entry).abs().into())];
        let Some(ratio) = self.ratio(entry).filter(|_| explanation.over.is_some()) else {
            return slips;
        };
        let over = |whole: f64| (whole > 0.0).then(|| Wide::from(ratio.part.abs() / whole));
        let of_column =
            || (0..model.states.len()).filter_map(|state| self.ratio(table.at(state, column)));
        slips.push((Slip::NotDivided, ratio.part.abs().into()));
        if table == Table::Start {
            return slips;
        }
        let last = self.last_gamma(state);
        slips.extend(with_values(match table {
            Table::Transitions => {
                let reverse =
                    self.ratio(table.at(column, state)).map(|it| (it.part / ratio.whole).into());
                vec![
                    (Slip::LastStepCounted, last.and_then(|last| over(ratio.whole + last))),
                    (Slip::Transposed, reverse),
                ]
            }
            _ => vec![(Slip::LastStepLeftOut, last.and_then(|last| over(ratio.whole - last)))],
        }));
        slips.extend(with_values([
            (
                Slip::DividedByColumn,
                over(of_column().map(|it| it.part).sum()).filter(|_| model.is_simplex(table)),
            ),
            (Slip::DividedBySteps, over(of_column().map(|it| it.whole).sum())),
        ]));
        slips
    }
}
