//! The structure of an explanation: terms that are summed or maximised, and then multiplied or
//! divided by some factors.

use std::cmp::Ordering;

use super::{Cell, Numbers};
use crate::math::Wide;
use crate::model::Entry;

/// Where a factor comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Another cell, or a part of one.
    Cell(Cell),
    /// An entry of the model.
    Entry(Entry),
    /// The likelihood b of one step's observation in one state.
    Emission {
        /// The step of the observation.
        step: usize,
        /// The emitting state.
        state: usize,
    },
    /// A combination of many numbers, such as a total.
    Aggregate,
}

/// One number in a product.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor {
    /// Its value, scaled if the explanation's numbers are.
    pub value: Wide,
    /// Where it comes from.
    pub input: Input,
}

/// A factor that stands outside the terms.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedFactor {
    /// Its name in the formula.
    pub label: String,
    /// Its value and origin.
    pub factor: Factor,
}

/// One product in the sum or the maximum.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// A few words, such as `from box2`.
    pub label: String,
    /// The state that it belongs to, if any.
    pub state: Option<usize>,
    /// A factor for each heading, or none if this term replaces several that were folded.
    pub factors: Vec<Factor>,
    /// The absolute value of the product.
    pub value: Wide,
    /// Whether it attains a maximum, or is the numerator of γ or of a filtered probability.
    pub is_chosen: bool,
    /// Whether the product and its first factor are below zero, as an observed number may be.
    pub is_negative: bool,
    /// This term's part of the explanation's divisor, if that is a sum over the same steps.
    pub divisor: Option<Wide>,
}

impl Term {
    pub(super) fn new(label: String, state: Option<usize>, factors: Vec<Factor>) -> Self {
        let value = factors.iter().fold(Wide::ONE, |product, factor| product * factor.value);
        Self { label, state, factors, value, is_chosen: false, is_negative: false, divisor: None }
    }

    /// The product with its sign.
    pub fn signed(&self) -> f64 {
        self.value.to_f64() * if self.is_negative { -1.0 } else { 1.0 }
    }

    fn rank(&self) -> (bool, Wide) {
        (self.is_chosen, self.value)
    }

    /// The first cell among its factors.
    pub fn source(&self) -> Option<Cell> {
        self.factors.iter().find_map(|factor| match factor.input {
            Input::Cell(cell) => Some(cell),
            _ => None,
        })
    }
}

/// What is done with the terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// There are no terms, and the value is the product of the named factors.
    Product,
    /// The terms are added.
    Sum,
    /// The largest term is taken.
    Max,
    /// The product of the named factors is divided by the sum of the terms.
    Denominator,
}

/// The arithmetic of one number, and what it means.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The number's name, such as `α₂(box1)`.
    pub subject: String,
    /// The engine's value, scaled if the numbers are.
    pub value: Wide,
    /// Whether the value and the sum of the terms are below zero, as a mean may be.
    pub is_negative: bool,
    /// How to write the numbers.
    pub numbers: Numbers,
    /// What is done with the terms.
    pub combine: Combine,
    /// What the terms range over, as it is written under Σ.
    pub index: &'static str,
    /// The name of each factor of a term.
    pub headings: Vec<String>,
    /// The products that are combined.
    pub terms: Vec<Term>,
    /// What the combined terms are multiplied by.
    pub times: Vec<NamedFactor>,
    /// What the result is divided by.
    pub over: Option<NamedFactor>,
    /// What the number means, in one sentence.
    pub meaning: String,
    /// A shorter form of `meaning`, which may be empty.
    pub short_meaning: String,
    /// Further sentences, with the most important first.
    pub notes: Vec<String>,
}

impl Explanation {
    /// A bare value, with no arithmetic yet.
    pub(super) fn new(subject: String, value: Wide) -> Self {
        Self {
            subject,
            value,
            is_negative: false,
            numbers: Numbers::Plain,
            combine: Combine::Product,
            index: "ᵢ",
            headings: Vec::new(),
            terms: Vec::new(),
            times: Vec::new(),
            over: None,
            meaning: String::new(),
            short_meaning: String::new(),
            notes: Vec::new(),
        }
    }

    /// The sum of the terms, or the largest.
    pub fn total(&self) -> Wide {
        self.combined(&self.terms).value
    }

    /// One term that combines `terms`: their sum, or their maximum.
    pub fn combined(&self, terms: &[Term]) -> Term {
        let values = terms.iter().map(|term| term.value);
        let has_signs = terms.iter().any(|term| term.is_negative);
        let signed = has_signs.then(|| terms.iter().map(Term::signed).sum::<f64>());
        let value = match self.combine {
            Combine::Product => Wide::ONE,
            Combine::Max => values.fold(Wide::ZERO, Wide::max),
            Combine::Sum | Combine::Denominator => {
                signed.map_or_else(|| values.sum(), |it| it.abs().into())
            }
        };
        Term {
            value,
            is_negative: signed.is_some_and(|sum| sum < 0.0),
            divisor: terms.iter().filter_map(|term| term.divisor).reduce(|a, b| a + b),
            ..Term::new(String::new(), None, Vec::new())
        }
    }

    /// The heading of the terms' parts of the divisor, if they have such parts.
    pub fn divisor_heading(&self) -> Option<&str> {
        let label = &self.over.as_ref()?.label;
        self.terms.first()?.divisor.map(|_| label.trim_start_matches("Σₜ "))
    }

    /// The value computed from the terms and factors, which should equal `value`.
    pub fn result(&self) -> Wide {
        let product = self.times.iter().fold(Wide::ONE, |all, named| all * named.factor.value);
        let product = product / self.over.as_ref().map_or(Wide::ONE, |over| over.factor.value);
        if self.combine == Combine::Denominator {
            product / self.total()
        } else {
            product * self.total()
        }
    }

    /// The first of the largest terms.
    pub fn largest_term(&self) -> Option<&Term> {
        self.terms.iter().reduce(|a, b| if b.rank() > a.rank() { b } else { a })
    }

    /// Puts the chosen terms first, and then the largest.
    pub fn sort(&mut self) {
        self.terms.sort_by(|a, b| b.rank().partial_cmp(&a.rank()).unwrap_or(Ordering::Equal));
    }

    /// If there are more than `limit` terms, keeps the largest and combines the rest into one.
    pub fn fold(&mut self, limit: usize) {
        if self.terms.len() > limit.max(1) {
            self.sort();
            let rest = self.terms.split_off(limit.max(1) - 1);
            let more = if self.terms.is_empty() { "terms" } else { "more" };
            self.terms
                .push(Term { label: format!("{} {more}", rest.len()), ..self.combined(&rest) });
        }
    }

    /// Where every factor comes from, those of the terms first.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        let named = self.times.iter().chain(&self.over).map(|named| &named.factor);
        self.terms.iter().flat_map(|term| &term.factors).chain(named).map(|factor| factor.input)
    }
}
