//! The form of every explanation: terms that are summed or maximised, times or over some factors.

use std::cmp::Ordering;

use super::{Cell, Numbers};
use crate::math::Wide;
use crate::model::Entry;

/// Where a factor comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Another cell, or a part of one.
    Cell(Cell),
    /// One of the model's numbers.
    Entry(Entry),
    /// How well a state explains what was seen.
    Emission {
        /// The step.
        step: usize,
        /// The state.
        state: usize,
    },
    /// Many numbers together, as for a total.
    Aggregate,
}

/// One number in a product.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor {
    /// The number.
    pub value: Wide,
    /// Where it comes from.
    pub input: Input,
}

/// A factor that stands outside the terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    /// Its name in the formula.
    pub label: String,
    /// The factor.
    pub factor: Factor,
}

/// One product.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// A few words, such as `from box2`.
    pub label: String,
    /// The state that it stands for.
    pub state: Option<usize>,
    /// One for each heading, or none if this term stands for many that were folded.
    pub factors: Vec<Factor>,
    /// The product.
    pub value: Wide,
    /// Whether it is a largest term of a maximum, or the numerator of a share.
    pub is_chosen: bool,
    /// Whether the product and its first factor are below zero, as an observed number may be.
    pub is_negative: bool,
    /// What this term adds to the explanation's divisor, if that is a sum over the same steps.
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

    /// The cell that this term came from.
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
    /// There are none, and the named factors are all.
    Product,
    /// They are added.
    Sum,
    /// The largest is taken.
    Max,
    /// The named factors are divided by their sum.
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
    /// The terms.
    pub terms: Vec<Term>,
    /// What the combined terms are multiplied by.
    pub times: Vec<Named>,
    /// What the result is divided by.
    pub over: Option<Named>,
    /// One plain sentence.
    pub meaning: String,
    /// The same in a few words, or nothing.
    pub gist: String,
    /// Whatever else there is to say, a sentence each, the most important first.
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
            gist: String::new(),
            notes: Vec::new(),
        }
    }

    /// The sum of the terms, or the largest.
    pub fn total(&self) -> Wide {
        self.combined(&self.terms).value
    }

    /// One term for some of the terms: their sum, or the largest.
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

    /// The name of what each term adds to the divisor, if they do.
    pub fn divisor_heading(&self) -> Option<&str> {
        let label = &self.over.as_ref()?.label;
        self.terms.first()?.divisor.map(|_| label.trim_start_matches("Σₜ "))
    }

    /// A term's product, to `digits` significant digits.
    pub fn write_term(&self, term: &Term, digits: usize) -> String {
        let sign = if term.is_negative { "-" } else { "" };
        format!("{sign}{}", self.numbers.write(term.value, digits))
    }

    /// What the terms and factors come to.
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

    /// If there are more than `most` terms, keeps the largest and makes one term of the rest.
    pub fn fold(&mut self, most: usize) {
        if self.terms.len() > most.max(1) {
            self.sort();
            let rest = self.terms.split_off(most.max(1) - 1);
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

    /// A name as the formula has it, which is its logarithm if the numbers are logs.
    pub fn written(&self, label: &str) -> String {
        if self.numbers == Numbers::Log { format!("ln {label}") } else { label.into() }
    }

    /// The rule in letters, such as `α₂(box1) = [ Σᵢ α₁(i) · a(i → box1) ] · b(box1, 白)`.
    pub fn formula(&self) -> String {
        let is_log = self.numbers == Numbers::Log;
        let (times, over) = if is_log { (" + ", " − ") } else { (" · ", " / ") };
        let term: Vec<_> = self.headings.iter().map(|heading| self.written(heading)).collect();
        let (term, index) = (term.join(times), self.index);

        let terms = match self.combine {
            Combine::Max if self.times.is_empty() => format!("max{index} {term}"),
            Combine::Max => format!("[ max{index} {term} ]"),
            _ if is_log => format!("ln Σ{index} exp[ {term} ]"),
            Combine::Sum if !self.times.is_empty() => format!("[ Σ{index} {term} ]"),
            _ => format!("Σ{index} {term}"),
        };
        let line = self.arrange(terms, [times, over], |named| self.written(&named.label));
        format!("{} = {}", self.written(&self.subject), line.unwrap_or_else(|| self.write(6)))
    }

    /// The last line of the arithmetic, such as `0.154 × 0.5 = 0.077`.
    pub fn conclusion(&self, digits: usize) -> String {
        let write = |value| self.numbers.write(value, digits);
        let signs = [self.numbers.times(), self.numbers.over()].map(|sign| format!(" {sign} "));
        let signs = signs.each_ref().map(String::as_str);
        match self.arrange(write(self.total()), signs, |named| write(named.factor.value)) {
            Some(line) if line.contains(' ') => {
                let line = line.replace("− -", "+ ").replace("+ -", "− ");
                format!("{}{line} = {}", self.sign(), self.write(digits))
            }
            _ => self.write(digits),
        }
    }

    /// The most terms that are written out in one line.
    pub const MOST_WRITTEN: usize = 12;

    /// A term's factors, such as `0.1 × 0.5`.
    pub fn write_factors(&self, term: &Term, digits: usize) -> String {
        if term.factors.len() < 2 {
            return self.write_term(term, digits);
        }
        let factors: Vec<_> =
            term.factors.iter().map(|it| self.numbers.write(it.value, digits)).collect();
        factors.join(&format!(" {} ", self.numbers.times())).replace("+ -", "− ")
    }

    /// The formula with its numbers filled in, such as `(0.1 × 0.5 + 0.16 × 0.3) × 0.5`, unless there
    /// is no arithmetic.
    pub fn substituted(&self, digits: usize) -> Option<String> {
        let mut why = self.clone();
        let divisors: Vec<_> = why.terms.iter().filter_map(|term| term.divisor).collect();
        if !divisors.is_empty() {
            why.terms.retain(|term| !term.value.is_zero());
        }
        why.fold(Self::MOST_WRITTEN);
        let products: Vec<_> =
            why.terms.iter().map(|term| why.write_factors(term, digits)).collect();
        let sum = |parts: &[String]| match parts {
            [] => "0".into(),
            [only] if !only.contains(' ') => only.clone(),
            _ => format!("({})", parts.join(" + ").replace("+ -", "− ")),
        };
        let terms = match why.combine {
            Combine::Max => format!("max({})", products.join(", ")),
            _ if why.numbers == Numbers::Log => format!("ln(exp({}))", products.join(") + exp(")),
            Combine::Sum if why.times.is_empty() && why.over.is_none() => products.join(" + "),
            _ => sum(&products),
        };
        let write = |value| why.numbers.write(value, digits);
        if (1..=Self::MOST_WRITTEN).contains(&divisors.len()) {
            return Some(format!(
                "{terms} ÷ {}",
                sum(&Vec::from_iter(divisors.into_iter().map(write)))
            ));
        }
        let signs = [why.numbers.times(), why.numbers.over()].map(|sign| format!(" {sign} "));
        let line =
            why.arrange(terms, signs.each_ref().map(String::as_str), |it| write(it.factor.value));
        line.filter(|line| line.contains(' '))
            .map(|line| line.replace("− -", "+ ").replace("+ -", "− "))
    }

    /// The whole working in one line: the name, the formula's numbers, and the result.
    pub fn worked(&self, digits: usize) -> String {
        let (subject, conclusion) = (self.written(&self.subject), self.conclusion(digits));
        match self.substituted(digits).filter(|line| !conclusion.starts_with(line)) {
            Some(line) => format!("{subject} = {line} = {conclusion}"),
            None => format!("{subject} = {conclusion}"),
        }
    }

    fn sign(&self) -> &'static str {
        if self.is_negative { "-" } else { "" }
    }

    /// The value, to `digits` significant digits.
    pub fn write(&self, digits: usize) -> String {
        format!("{}{}", self.sign(), self.numbers.write(self.value, digits))
    }

    /// The terms and the named factors in one line, unless there are none of either.
    fn arrange(
        &self,
        terms: String,
        [times, over]: [&str; 2],
        write: impl Fn(&Named) -> String,
    ) -> Option<String> {
        let mut above: Vec<String> = self.times.iter().map(&write).collect();
        let mut below: Vec<String> = self.over.iter().map(&write).collect();
        match self.combine {
            Combine::Product => {}
            Combine::Sum | Combine::Max => above.insert(0, terms),
            Combine::Denominator => below.push(terms),
        }
        below.insert(0, above.join(times));
        Some(below.join(over)).filter(|line| !line.is_empty())
    }
}
