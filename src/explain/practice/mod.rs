//! Practice questions: a student types the next number, and a wrong answer is compared with the
//! results of common slips.

mod arithmetic;
mod problem;
mod slips;
mod tally;

pub use arithmetic::AnswerError;
use arithmetic::{Signed, TypedAnswer};
pub use problem::Problem;
pub use slips::Slip;
pub use tally::{Attempt, Tally};

use super::{Cell, Combine, Expectation, Explainer, Explanation, Numbers, Quantity, subscript};
use crate::math::{Wide, significant};
use crate::model::{Codes, Entry, Frozen, Names, Table, listed, quoted};

/// An answer within this relative error was probably just rounded too early.
const CLOSE: f64 = 0.02;

/// The verdict on a typed answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// It is right, to the digits given.
    Right,
    /// It agrees with the answer, but has only one digit.
    TooFewDigits,
    /// It is wrong only in its last digits.
    Close,
    /// It equals the result of this slip.
    Slip(Slip),
    /// It is wrong, and matches no common slip.
    Wrong,
}

impl Judgement {
    /// What to tell the student.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Right => "Right.",
            Self::TooFewDigits => "Right so far: give one more digit.",
            Self::Close => "Close, but a last digit is off. Round only at the end.",
            Self::Slip(slip) => slip.sentence(),
            Self::Wrong => "Not right, and it matches none of the common slips.",
        }
    }

    /// Whether the method is wrong, and not just the rounding.
    pub fn is_mistake(self) -> bool {
        matches!(self, Self::Slip(_) | Self::Wrong)
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Answer {
    Number {
        right: Signed,
        slips: Vec<(Slip, Signed)>,
    },
    /// Several states are `right` if they tie.
    State {
        names: Names,
        right: Vec<usize>,
        slips: Vec<(Slip, usize)>,
    },
}

/// One number or state to be worked out.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// What is asked for, such as `α₂(box1)`.
    pub subject: String,
    /// Numbers that the answer needs, from tables other than its own.
    pub given: Vec<String>,
    /// The formula in symbols, and then with its numbers substituted.
    pub hints: Vec<String>,
    /// The answer, as it is shown.
    pub solution: String,
    answer: Answer,
}

impl Question {
    /// Asks for the number that `explanation` explains.
    fn number(explanation: &Explanation, slips: Vec<(Slip, Wide)>) -> Self {
        let written = |magnitude: Wide| match explanation.numbers {
            Numbers::Log => Signed::from(magnitude.ln()),
            _ => Signed { magnitude, is_negative: explanation.is_negative },
        };
        let slips = slips.into_iter().map(|(slip, value)| (slip, written(value))).collect();
        let subject = explanation.written(&explanation.subject);
        let filled = explanation.substituted(6).map(|line| format!("{subject} = {line}"));
        let hints = match filled {
            Some(filled) => vec![explanation.formula(), filled],
            None => vec![explanation.meaning.clone()],
        };
        Self {
            subject,
            given: Vec::new(),
            hints,
            solution: explanation.write(6),
            answer: Answer::Number { right: written(explanation.value), slips },
        }
    }

    /// Whether the answer is a state's name, and not a number.
    pub fn wants_state(&self) -> bool {
        matches!(self.answer, Answer::State { .. })
    }

    /// Marks `typed`: a number or arithmetic, or else a state's name or number.
    pub fn judge(&self, typed: &str) -> Result<Judgement, AnswerError> {
        match &self.answer {
            Answer::Number { right, slips } => {
                Ok(judge_number(&TypedAnswer::parse(typed)?, *right, slips))
            }
            Answer::State { names, right, slips } => {
                let state = find_state(names, typed.trim())?;
                let slip = slips.iter().find(|&&(_, gives)| gives == state);
                Ok(match slip {
                    _ if right.contains(&state) => Judgement::Right,
                    Some(&(slip, _)) => Judgement::Slip(slip),
                    None => Judgement::Wrong,
                })
            }
        }
    }
}

fn judge_number(typed: &TypedAnswer, right: Signed, slips: &[(Slip, Signed)]) -> Judgement {
    let nearest =
        slips.iter().min_by(|a, b| typed.relative_error(a.1).total_cmp(&typed.relative_error(b.1)));
    let slip = nearest.filter(|(_, value)| typed.rounds_to(*value));
    match slip {
        _ if typed.is_exactly(right) => Judgement::Right,
        // An expression that equals a slip's value exactly is that slip, however close it is to the
        // answer.
        Some(&(slip, value)) if !typed.is_one_number && typed.is_exactly(value) => {
            Judgement::Slip(slip)
        }
        _ if typed.rounds_to(right) && !typed.has_too_few_digits() => Judgement::Right,
        Some(&(slip, value)) if typed.is_exactly(value) => Judgement::Slip(slip),
        _ if typed.rounds_to(right) && typed.relative_error(right) < 1.0 => Judgement::TooFewDigits,
        Some(&(slip, _)) if !typed.has_too_few_digits() => Judgement::Slip(slip),
        _ if typed.relative_error(right) < CLOSE => Judgement::Close,
        _ => Judgement::Wrong,
    }
}

/// Finds a state by its name in any case, by its number, or by a unique prefix of its name.
fn find_state(names: &Names, typed: &str) -> Result<usize, AnswerError> {
    let lower = typed.to_lowercase();
    let only = |matches: &dyn Fn(&str) -> bool| {
        let mut found = (0..names.len()).filter(|&at| matches(&names[at].to_lowercase()));
        found.next().filter(|_| found.next().is_none())
    };
    let numbered = || typed.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < names.len());
    names
        .position(typed)
        .or_else(|| only(&|name| name == lower))
        .or_else(numbered)
        .or_else(|| only(&|name| name.starts_with(&lower)))
        .ok_or_else(|| AnswerError::NoSuchState(quoted(typed), names.len()))
}

impl Explainer<'_> {
    /// Asks for `cell`.
    pub fn cell_question(&self, cell: Cell) -> Question {
        let explanation = self.cell(cell);
        Question {
            given: self.given(cell),
            ..Question::number(&explanation, self.cell_slips(cell, &explanation))
        }
    }

    /// The columns of α and β from which γ or ξ at `cell` is computed.
    fn given(&self, Cell { quantity, step, .. }: Cell) -> Vec<String> {
        let column = |quantity: Quantity, step| {
            let values = quantity.column(self.trellis, step, self.numbers).into_iter();
            let values = listed(
                values.map(|it| self.numbers.write(it, 6)),
                ", ",
                Explanation::MAX_WRITTEN_TERMS,
            );
            let log = if self.numbers == Numbers::Log { "ln " } else { "" };
            format!("{log}{} = ({values})", quantity.symbol(step, self.numbers))
        };
        match quantity {
            Quantity::Gamma => vec![format!(
                "Given: {}, {}",
                column(Quantity::Alpha, step),
                column(Quantity::Beta, step)
            )],
            Quantity::Xi if !self.is_last(step) => {
                let explanation = self.arithmetic(Cell { quantity, step, state: 0, to: 0 });
                let over = explanation.over.iter().map(|it| {
                    format!(
                        ", {} = {}",
                        explanation.written(&it.label),
                        self.numbers.write(it.factor.value, 6)
                    )
                });
                vec![format!(
                    "Given: {}, {}{}",
                    column(Quantity::Alpha, step),
                    column(Quantity::Beta, step + 1),
                    String::from_iter(over)
                )]
            }
            _ => Vec::new(),
        }
    }

    /// Asks for the termination of α, β or δ.
    pub fn total_question(&self, quantity: Quantity) -> Question {
        let explanation = self.total(quantity);
        Question::number(&explanation, self.total_slips(&explanation))
    }

    /// Asks for ψ at `step` and `state`, unless no path leads there.
    pub fn backpointer_question(&self, step: usize, state: usize) -> Option<Question> {
        let cell = Quantity::Delta.at(step, state);
        let subject = format!("ψ{}({})", subscript(step + 1), self.name(state));
        let (explanation, right) = (self.arithmetic(cell), self.trellis.best_sources(step, state));
        let slips = self.backpointer_slips(cell, &explanation);
        self.state_question(subject, &explanation, right, slips)
    }

    /// Asks for the state at `step` of `path`, which is the best path.
    pub fn backtrace_question(&self, step: usize, path: &Codes) -> Option<Question> {
        let subject = format!("q{}", subscript(step + 1));
        if self.is_last(step) {
            let explanation = self.total(Quantity::Delta);
            let best = explanation
                .terms
                .iter()
                .filter(|term| term.value.share_of(explanation.value) > 1.0 - 1e-9);
            return self.state_question(
                subject,
                &explanation,
                best.filter_map(|term| term.state).collect(),
                Vec::new(),
            );
        }
        if self.model().transitions.durations().is_some() {
            // A state's ψ is the best over all ages, and the path may have another age.
            let (state, names) = (path.get(step)?, self.model().states.clone());
            let hint = "Follow the terms back from the last step, through each age of a stay.";
            return Some(Question {
                subject,
                given: Vec::new(),
                hints: vec![hint.into()],
                solution: self.name(state).into(),
                answer: Answer::State { names, right: vec![state], slips: Vec::new() },
            });
        }
        let mut question = self.backpointer_question(step + 1, path.get(step + 1)?)?;
        let rule = format!(
            "{subject} = {}: follow the backpointer of the path's next state.",
            question.subject
        );
        question.hints.insert(0, rule);
        if let Answer::State { slips, .. } = &mut question.answer {
            slips.retain(|(slip, _)| *slip == Slip::LargestDelta);
        }
        Some(Question { subject, ..question })
    }

    fn state_question(
        &self,
        subject: String,
        explanation: &Explanation,
        right: Vec<usize>,
        slips: Vec<(Slip, usize)>,
    ) -> Option<Question> {
        let solution =
            self.name(*right.first().filter(|_| explanation.combine == Combine::Max)?).to_owned();
        let product: Vec<_> =
            explanation.headings.iter().map(|heading| explanation.written(heading)).collect();
        let terms =
            explanation.terms.iter().take(Explanation::MAX_WRITTEN_TERMS).filter_map(|term| {
                Some(format!("{}: {}", self.name(term.state?), explanation.write_factors(term, 6)))
            });
        let hints = vec![
            format!(
                "{subject} is the state i with the largest {}.",
                product.join(&format!(" {} ", explanation.numbers.times()))
            ),
            format!("Compare {}.", terms.collect::<Vec<_>>().join("; ")),
        ];
        let answer = Answer::State { names: self.model().states.clone(), right, slips };
        Some(Question { subject, given: Vec::new(), hints, solution, answer })
    }
}

impl Expectation {
    /// Asks for the re-estimate of `entry`, if it is a ratio of sums of the trellis's γ and ξ.
    pub fn question(&self, entry: Entry, frozen: &Frozen) -> Option<Question> {
        let explanation =
            self.entry(entry, frozen).filter(|_| !frozen.contains(entry) && !self.is_labelled)?;
        let explanation =
            Explanation { subject: format!("new {}", explanation.subject), ..explanation };
        let gammas = self.gammas(entry.state).map(|gamma| significant(gamma, 6));
        let gammas = listed(gammas, ", ", Explanation::MAX_WRITTEN_TERMS);
        // For transitions the screen shows ξ, so γ is given here. For the other tables it shows γ.
        let given = (entry.table == Table::Transitions && !gammas.is_empty())
            .then(|| format!("Given: γₜ({}) = {gammas}", self.model().states[entry.state]));
        Some(Question {
            given: given.into_iter().collect(),
            ..Question::number(&explanation, self.slips(entry, &explanation))
        })
    }
}

#[cfg(test)]
mod tests;
