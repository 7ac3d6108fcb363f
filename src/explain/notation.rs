//! Writing observations, formulas and arithmetic as text.

use super::{Combine, Explanation, NamedFactor, Numbers, Term};
use crate::math::significant;
use crate::model::{Datum, Sequence, listed};

/// `count` as a subscript.
pub fn subscript(count: usize) -> String {
    let low = |digit: char| char::from_u32('₀' as u32 + digit.to_digit(10)?);
    count.to_string().chars().filter_map(low).collect()
}

/// The observation at `step`, with `?` for a missing value.
pub fn observation(sequence: &Sequence, step: usize) -> String {
    listed(sequence.row(step).map(|datum| datum_text(datum, 6)), ",", 4)
}

/// A symbol, a number to `digits` significant digits, or `?` if the value is missing.
pub fn datum_text(datum: Datum, digits: usize) -> String {
    match datum {
        Datum::Missing => "?".into(),
        Datum::Number(value) => significant(value, digits),
        Datum::YesNo(is_yes) => u8::from(is_yes).to_string(),
        Datum::Symbol(symbol) => symbol.into(),
    }
}

/// A number as it is written within a sentence.
pub(super) fn number(value: f64) -> String {
    significant(value, 5)
}

/// Merges each + or − in `line` with the sign of a negative number after it.
pub(super) fn simplify_signs(line: &str) -> String {
    line.replace("− -", "+ ").replace("+ -", "− ")
}

impl Explanation {
    /// A term's product, to `digits` significant digits.
    pub fn write_term(&self, term: &Term, digits: usize) -> String {
        let sign = if term.is_negative { "-" } else { "" };
        format!("{sign}{}", self.numbers.write(term.value, digits))
    }

    /// `label`, preceded by `ln` if the numbers are logarithms.
    pub fn written(&self, label: &str) -> String {
        if self.numbers == Numbers::Log { format!("ln {label}") } else { label.into() }
    }

    /// The formula in symbols, such as `α₂(box1) = [ Σᵢ α₁(i) · a(i → box1) ] · b(box1, 白)`.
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
        match self.with_factor_values(self.numbers.write(self.total(), digits), digits) {
            Some(line) => format!("{}{line} = {}", self.sign(), self.write(digits)),
            None => self.write(digits),
        }
    }

    /// The most terms that are written out in one line.
    pub const MAX_WRITTEN_TERMS: usize = 12;

    /// A term's factors, such as `0.1 × 0.5`.
    pub fn write_factors(&self, term: &Term, digits: usize) -> String {
        if term.factors.len() < 2 {
            return self.write_term(term, digits);
        }
        let factors: Vec<_> =
            term.factors.iter().map(|it| self.numbers.write(it.value, digits)).collect();
        simplify_signs(&factors.join(&format!(" {} ", self.numbers.times())))
    }

    /// The formula with its numbers filled in, such as `(0.1 × 0.5 + 0.16 × 0.3) × 0.5`, unless
    /// there is no arithmetic.
    pub fn substituted(&self, digits: usize) -> Option<String> {
        let mut folded = self.clone();
        let divisors: Vec<_> = folded.terms.iter().filter_map(|term| term.divisor).collect();
        if !divisors.is_empty() {
            folded.terms.retain(|term| !term.value.is_zero());
        }
        folded.fold(Self::MAX_WRITTEN_TERMS);
        let products: Vec<_> =
            folded.terms.iter().map(|term| folded.write_factors(term, digits)).collect();
        let sum = |parts: &[String]| match parts {
            [] => "0".into(),
            [only] if !only.contains(' ') => only.clone(),
            _ => format!("({})", simplify_signs(&parts.join(" + "))),
        };
        let terms = match folded.combine {
            Combine::Max => format!("max({})", products.join(", ")),
            _ if folded.numbers == Numbers::Log => {
                format!("ln(exp({}))", products.join(") + exp("))
            }
            Combine::Sum if folded.times.is_empty() && folded.over.is_none() => {
                products.join(" + ")
            }
            _ => sum(&products),
        };
        let write = |value| folded.numbers.write(value, digits);
        if (1..=Self::MAX_WRITTEN_TERMS).contains(&divisors.len()) {
            return Some(format!(
                "{terms} ÷ {}",
                sum(&Vec::from_iter(divisors.into_iter().map(write)))
            ));
        }
        self.with_factor_values(terms, digits)
    }

    /// `terms` with the values of the named factors, unless that leaves nothing to compute.
    fn with_factor_values(&self, terms: String, digits: usize) -> Option<String> {
        let signs = [self.numbers.times(), self.numbers.over()].map(|sign| format!(" {sign} "));
        let write = |named: &NamedFactor| self.numbers.write(named.factor.value, digits);
        let line = self.arrange(terms, signs.each_ref().map(String::as_str), write)?;
        line.contains(' ').then(|| simplify_signs(&line))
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

    /// Joins `terms` and the named factors with the operators for a product and a quotient. It is
    /// `None` if there is nothing to join.
    fn arrange(
        &self,
        terms: String,
        [times, over]: [&str; 2],
        write: impl Fn(&NamedFactor) -> String,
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
