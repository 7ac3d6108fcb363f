//! Evaluates a typed answer, with a bound on the error that the rounding of its numbers allows.

use std::f64::consts::{LN_10, PI};

use crate::math::Wide;
use crate::model::quoted;

/// This also bounds the depth of the recursion.
const MOST_CHARACTERS: usize = 600;
/// Within arithmetic, a number with fewer significant digits than this is taken to be exact, as the
/// model's own numbers usually are.
const ROUNDED_DIGITS: usize = 3;
/// The relative error of the computation itself.
const NOISE: f64 = 1e-9;

/// Why a typed answer cannot be marked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AnswerError {
    /// It stops where more must follow.
    #[error("{0} is missing at the end")]
    Unfinished(&'static str),
    /// It cannot be read from this point on.
    #[error("cannot read {0}: type a number, or arithmetic such as (0.1*0.5 + 0.2)/3")]
    Unreadable(String),
    /// It divides by zero, or the like.
    #[error("that has no value: look for a division by 0, or the log or root of a negative number")]
    Undefined,
    /// It is past the limit.
    #[error("an answer has at most {MOST_CHARACTERS} characters")]
    TooLong,
    /// It is not one of the states, of which there are so many.
    #[error("{0} is not a state: type a state's name, or its number from 1 to {1}")]
    NoSuchState(String, usize),
}

/// A number of any sign that cannot underflow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signed {
    pub size: Wide,
    pub is_negative: bool,
}

impl From<f64> for Signed {
    /// The log of zero becomes the largest negative number, so that `ln(0)` matches it.
    fn from(value: f64) -> Self {
        Self { size: value.abs().min(f64::MAX).into(), is_negative: value < 0.0 }
    }
}

impl Signed {
    fn to_f64(self) -> f64 {
        if self.is_negative { -self.size.to_f64() } else { self.size.to_f64() }
    }

    fn negated(self) -> Self {
        Self { is_negative: !self.is_negative, ..self }
    }

    fn plus(self, other: Self) -> Self {
        let (large, small) = if self.size >= other.size { (self, other) } else { (other, self) };
        let size = match large.is_negative == small.is_negative {
            true => large.size + small.size,
            false => large.size * Wide::from(1.0 - small.size.share_of(large.size)),
        };
        Self { size, ..large }
    }

    fn distance(self, other: Self) -> Wide {
        self.plus(other.negated()).size
    }
}

/// A value, and how far the rounding of its inputs may have moved it, to first order.
#[derive(Clone, Copy, Debug)]
struct Estimate {
    value: Signed,
    error: Wide,
}

type Evaluated = Result<Estimate, AnswerError>;

impl Estimate {
    fn exact(value: f64) -> Self {
        Self { value: value.into(), error: Wide::ZERO }
    }

    fn negated(self) -> Self {
        Self { value: self.value.negated(), ..self }
    }

    fn plus(self, other: Self) -> Self {
        Self { value: self.value.plus(other.value), error: self.error + other.error }
    }

    fn times(self, other: Self) -> Self {
        let (a, b) = (self.value, other.value);
        let value = Signed { size: a.size * b.size, is_negative: a.is_negative != b.is_negative };
        Self { value, error: a.size * other.error + b.size * self.error }
    }

    fn power(self, exponent: Self) -> Evaluated {
        let (Signed { size, is_negative }, exponent) = (self.value, exponent.value.to_f64());
        if size.is_zero() && exponent > 0.0 {
            return Ok(self);
        } else if is_negative && exponent.fract() != 0.0 {
            return Err(AnswerError::Undefined);
        }
        let raised = exponential(size.ln() * exponent)?;
        let value = Signed { size: raised, is_negative: is_negative && exponent % 2.0 != 0.0 };
        Ok(Self { value, error: raised * (self.error / size) * exponent.abs().into() })
    }

    fn ln(self) -> Evaluated {
        match self.value {
            Signed { size, .. } if size.is_zero() => Ok(Self::exact(f64::NEG_INFINITY)),
            Signed { is_negative: true, .. } => Err(AnswerError::Undefined),
            Signed { size, .. } => Ok(Self { value: size.ln().into(), error: self.error / size }),
        }
    }

    fn exp(self) -> Evaluated {
        let size = exponential(self.value.to_f64())?;
        Ok(Self { value: Signed { size, is_negative: false }, error: size * self.error })
    }

    fn max(self, other: Self) -> Self {
        if self.value.plus(other.value.negated()).is_negative { other } else { self }
    }
}

fn exponential(ln: f64) -> Result<Wide, AnswerError> {
    if ln.abs() < 1e15 { Ok(Wide::from_ln(ln)) } else { Err(AnswerError::Undefined) }
}

/// A decimal number as it was written.
struct Literal {
    /// Its error is half a unit in its last place.
    rounded: Estimate,
    significant_digits: usize,
}

/// A recursive-descent parser that evaluates as it goes.
struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    /// Passes over one of `signs`, if it comes next.
    fn take(&mut self, signs: &[&str]) -> bool {
        let rest = signs.iter().find_map(|sign| self.rest.trim_start().strip_prefix(sign));
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &'static str) -> AnswerError {
        match self.rest.trim() {
            "" => AnswerError::Unfinished(what),
            rest => AnswerError::Unreadable(quoted(rest)),
        }
    }

    fn sum(&mut self) -> Evaluated {
        let mut total = self.product()?;
        loop {
            total = match () {
                () if self.take(&["+"]) => total.plus(self.product()?),
                () if self.take(&["-", "−"]) => total.plus(self.product()?.negated()),
                () => return Ok(total),
            };
        }
    }

    fn product(&mut self) -> Evaluated {
        let mut total = self.signed()?;
        loop {
            // A bracket straight after a factor multiplies, as in (0.1)(0.5).
            if self.take(&["*", "×", "·", "x"]) || self.rest.trim_start().starts_with(['(', '['])
            {
                total = total.times(self.signed()?);
            } else if self.take(&["/", "÷"]) {
                total = total.times(self.signed()?.power(Estimate::exact(-1.0))?);
            } else {
                return Ok(total);
            }
        }
    }

    fn signed(&mut self) -> Evaluated {
        if self.take(&["-", "−"]) {
            return Ok(self.signed()?.negated());
        }
        let base = self.atom()?;
        if self.take(&["^", "**"]) { base.power(self.signed()?) } else { Ok(base) }
    }

    fn atom(&mut self) -> Evaluated {
        if self.take(&["max"]) {
            self.bracketed(true)
        } else if self.take(&["ln", "log"]) {
            self.bracketed(false)?.ln()
        } else if self.take(&["exp"]) {
            self.bracketed(false)?.exp()
        } else if self.take(&["sqrt", "√"]) {
            self.bracketed(false)?.power(Estimate::exact(0.5))
        } else if self.take(&["pi", "π"]) {
            Ok(Estimate::exact(PI))
        } else if self.take(&["inf", "∞"]) {
            Ok(Estimate::exact(f64::INFINITY))
        } else if self.rest.trim_start().starts_with(['(', '[']) {
            self.bracketed(false)
        } else {
            let Literal { rounded, significant_digits } = self.literal()?;
            let error =
                if significant_digits < ROUNDED_DIGITS { Wide::ZERO } else { rounded.error };
            Ok(Estimate { error, ..rounded })
        }
    }

    /// What stands in brackets, or the largest of a list there.
    fn bracketed(&mut self, is_list: bool) -> Evaluated {
        if !self.take(&["(", "[", "{"]) {
            return Err(self.expected("an opening bracket"));
        }
        let mut largest = self.sum()?;
        while is_list && self.take(&[",", ";"]) {
            largest = largest.max(self.sum()?);
        }
        if self.take(&[")", "]", "}"]) {
            Ok(largest)
        } else {
            Err(self.expected("a closing bracket"))
        }
    }

    fn literal(&mut self) -> Result<Literal, AnswerError> {
        let text = self.rest.trim_start();
        let (digits, rest) = text.split_at(
            text.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(text.len()),
        );
        let mantissa = digits.parse::<f64>().ok().filter(|it| it.is_finite());
        let mantissa = mantissa.ok_or_else(|| self.expected("a number"))?;
        self.rest = rest;
        // The exponent is read apart from the digits, since it may be past the range of an `f64`.
        let mut exponent = 0.0;
        if let Some(text) = rest.strip_prefix(['e', 'E']) {
            let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
            let rest = unsigned.trim_start_matches(|it: char| it.is_ascii_digit());
            exponent = text[..text.len() - rest.len()]
                .parse()
                .map_err(|_| self.expected("an exponent"))?;
            self.rest = rest;
        }
        if self.take(&["%"]) {
            exponent -= 2.0;
        }
        let decimals = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let size = Wide::from(mantissa) * exponential(exponent * LN_10)?;
        let error = Wide::from(0.5) * exponential((exponent - decimals as f64) * LN_10)?;
        Ok(Literal {
            rounded: Estimate { value: Signed { size, is_negative: false }, error },
            significant_digits: digits.replace('.', "").trim_start_matches('0').len(),
        })
    }
}

/// A typed answer, evaluated.
#[derive(Clone, Copy, Debug)]
pub struct Typed {
    estimate: Estimate,
    /// Whether it is a number alone, which stands for all that rounds to it.
    pub is_one_number: bool,
    /// The significant digits of that number.
    digits: usize,
}

impl Typed {
    /// Of a chain such as `0.154 * 0.5 = 0.077`, the last part is the answer.
    pub fn parse(text: &str) -> Result<Self, AnswerError> {
        if text.chars().count() > MOST_CHARACTERS {
            return Err(AnswerError::TooLong);
        }
        let text = text.rsplit('=').find(|part| !part.trim().is_empty()).unwrap_or_default();
        // Outside the list of a maximum, a comma can only be a decimal mark.
        let text = if text.contains("max") { text.to_owned() } else { text.replace(',', ".") };

        let mut parser = Parser { rest: &text };
        let is_negative = parser.take(&["-", "−"]);
        if let Some(Literal { rounded, significant_digits }) =
            parser.literal().ok().filter(|_| parser.rest.trim().is_empty())
        {
            let estimate = if is_negative { rounded.negated() } else { rounded };
            return Ok(Self { estimate, is_one_number: true, digits: significant_digits });
        }
        let mut parser = Parser { rest: &text };
        let estimate = parser.sum()?;
        match parser.rest.trim() {
            "" => Ok(Self { estimate, is_one_number: false, digits: 0 }),
            rest => Err(AnswerError::Unreadable(quoted(rest))),
        }
    }

    /// The distance from `target`, relative to its size.
    pub fn miss(&self, target: Signed) -> f64 {
        match self.estimate.value.distance(target) {
            distance if target.size.is_zero() && !distance.is_zero() => f64::INFINITY,
            distance => distance.share_of(target.size),
        }
    }

    pub fn is_exactly(&self, target: Signed) -> bool {
        self.miss(target) < NOISE
    }

    /// Whether rounding could account for the distance from `target`.
    pub fn allows(&self, target: Signed) -> bool {
        self.estimate.value.distance(target) <= self.estimate.error + target.size * NOISE.into()
    }

    /// Whether it has too few digits to show that it was worked out.
    pub fn is_vague(&self) -> bool {
        self.is_one_number && self.digits < 2
    }
}
