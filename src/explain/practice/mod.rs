//! Practice: a student types the next number, and a wrong one is traced to the slip that gives it.

mod arithmetic;
mod problem;
mod slips;
mod tally;

pub use arithmetic::AnswerError;
use arithmetic::{Signed, Typed};
pub use problem::Problem;
pub use slips::Slip;
pub use tally::{Attempt, Tally};

use super::{Cell, Combine, Expectation, Explainer, Explanation, Numbers, Quantity, subscript};
use crate::math::{Wide, significant};
use crate::model::{Entry, Names, Table, listed, quoted};

/// An answer within this share of the right one was probably only rounded too early.
const CLOSE: f64 = 0.02;

/// What a typed answer is found to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// It is right, to the digits given.
    Right,
    /// It agrees with the answer, but has only one digit.
    TooFewDigits,
    /// It is wrong only in its last digits.
    Close,
    /// It is what this slip gives.
    Slip(Slip),
    /// It is wrong, and no usual slip gives it.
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
            Self::Wrong => "Not right, and none of the usual slips gives that.",
        }
    }

    /// Whether it shows a fault in the method, and not only in the rounding.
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
    /// Any of the `right` states will do, since they tie.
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
    /// The rule in letters, and then with its numbers filled in.
    pub hints: Vec<String>,
    /// The answer, as it is shown.
    pub solution: String,
    answer: Answer,
}

impl Question {
    /// Asks for the number that `why` explains.
    fn number(why: &Explanation, slips: Vec<(Slip, Wide)>) -> Self {
        let written = |size: Wide| match why.numbers {
            Numbers::Log => Signed::from(size.ln()),
            _ => Signed { size, is_negative: why.is_negative },
        };
        let slips = slips.into_iter().map(|(slip, value)| (slip, written(value))).collect();
        let subject = why.written(&why.subject);
        let filled = why.substituted(6).map(|line| format!("{subject} = {line}"));
        let hints = match filled {
            Some(filled) => vec![why.formula(), filled],
            None => vec![why.meaning.clone()],
        };
        Self {
            subject,
            given: Vec::new(),
            hints,
            solution: why.write(6),
            answer: Answer::Number { right: written(why.value), slips },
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
                Ok(judge_number(&Typed::parse(typed)?, *right, slips))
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

fn judge_number(typed: &Typed, right: Signed, slips: &[(Slip, Signed)]) -> Judgement {
    let nearest = slips.iter().min_by(|a, b| typed.miss(a.1).total_cmp(&typed.miss(b.1)));
    let slip = nearest.filter(|(_, value)| typed.allows(*value));
    match slip {
        _ if typed.is_exactly(right) => Judgement::Right,
        // Arithmetic that comes to exactly a slip's value is that slip, however near the answer it is.
        Some(&(slip, value)) if !typed.is_one_number && typed.is_exactly(value) => {
            Judgement::Slip(slip)
        }
        _ if typed.allows(right) && !typed.is_vague() => Judgement::Right,
        Some(&(slip, value)) if typed.is_exactly(value) => Judgement::Slip(slip),
        _ if typed.allows(right) && typed.miss(right) < 1.0 => Judgement::TooFewDigits,
        Some(&(slip, _)) if !typed.is_vague() => Judgement::Slip(slip),
        _ if typed.miss(right) < CLOSE => Judgement::Close,
        _ => Judgement::Wrong,
    }
}

/// A state by its name in any case, by its number, or by a start of its name that no other shares.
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
        let why = self.cell(cell);
        Question { given: self.given(cell), ..Question::number(&why, self.cell_slips(cell, &why)) }
    }

    /// The columns of α and β that γ or ξ at `cell` is made from.
    fn given(&self, Cell { quantity, step, .. }: Cell) -> Vec<String> {
        let column = |quantity: Quantity, step| {
            let values = quantity.column(self.trellis, step, self.numbers).into_iter();
            let values =
                listed(values.map(|it| self.numbers.write(it, 6)), ", ", Explanation::MOST_WRITTEN);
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
                let why = self.arithmetic(Cell { quantity, step, state: 0, to: 0 });
                let over = why.over.iter().map(|it| {
                    format!(
                        ", {} = {}",
                        why.written(&it.label),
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

    /// Asks for the total that ends α, β or δ.
    pub fn total_question(&self, quantity: Quantity) -> Question {
        let why = self.total(quantity);
        Question::number(&why, self.total_slips(&why))
    }

    /// Asks for ψ at `step` and `state`, unless no path leads there.
    pub fn pointer_question(&self, step: usize, state: usize) -> Option<Question> {
        let cell = Quantity::Delta.at(step, state);
        let subject = format!("ψ{}({})", subscript(step + 1), self.name(state));
        let (why, right) = (self.arithmetic(cell), self.trellis.best_sources(step, state));
        let slips = self.pointer_slips(cell, &why);
        self.state_question(subject, &why, right, slips)
    }

    /// Asks for the state at `step` of the best path, whose state at the next step is `next`.
    pub fn backtrace_question(&self, step: usize, next: Option<usize>) -> Option<Question> {
        let subject = format!("q{}", subscript(step + 1));
        let Some(next) = next else {
            let why = self.total(Quantity::Delta);
            let best = why.terms.iter().filter(|term| term.value.share_of(why.value) > 1.0 - 1e-9);
            return self.state_question(
                subject,
                &why,
                best.filter_map(|term| term.state).collect(),
                Vec::new(),
            );
        };
        let mut question = self.pointer_question(step + 1, next)?;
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
        why: &Explanation,
        right: Vec<usize>,
        slips: Vec<(Slip, usize)>,
    ) -> Option<Question> {
        let solution =
            self.name(*right.first().filter(|_| why.combine == Combine::Max)?).to_owned();
        let product: Vec<_> = why.headings.iter().map(|heading| why.written(heading)).collect();
        let terms = why.terms.iter().take(Explanation::MOST_WRITTEN).filter_map(|term| {
            Some(format!("{}: {}", self.name(term.state?), why.write_factors(term, 6)))
        });
        let hints = vec![
            format!(
                "{subject} is the state i with the largest {}.",
                product.join(&format!(" {} ", why.numbers.times()))
            ),
            format!("Compare {}.", terms.collect::<Vec<_>>().join("; ")),
        ];
        let answer = Answer::State { names: self.model().states.clone(), right, slips };
        Some(Question { subject, given: Vec::new(), hints, solution, answer })
    }
}

impl Expectation {
    /// Asks for the re-estimate of `entry`, if it is one expected count over another.
    pub fn question(&self, entry: Entry) -> Option<Question> {
        let why = self.entry(entry)?;
        let why = Explanation { subject: format!("new {}", why.subject), ..why };
        let gammas = self.gammas(entry.state).map(|gamma| significant(gamma, 6));
        let gammas = listed(gammas, ", ", Explanation::MOST_WRITTEN);
        // The other tables' questions have γ on screen, and this one has ξ.
        let given = (entry.table == Table::Transitions && !gammas.is_empty())
            .then(|| format!("Given: γₜ({}) = {gammas}", self.model().states[entry.state]));
        Some(Question {
            given: given.into_iter().collect(),
            ..Question::number(&why, self.slips(entry, &why))
        })
    }
}

#[cfg(test)]
mod tests;
