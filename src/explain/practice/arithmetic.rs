//! Evaluates a typed answer, with a bound on the error that the rounding of its numbers allows.

use std::f64::consts::{LN_10, PI};

use crate::math::Wide;
use crate::model::quoted;

/// The longest answer. This also bounds the parser's depth of recursion.
const MAX_CHARACTERS: usize = 600;
/// Within arithmetic, a number with fewer significant digits than this is taken to be exact, as the
/// model's own numbers usually are.
const ROUNDED_DIGITS: usize = 3;
/// The relative error of the computation itself.
const TOLERANCE: f64 = 1e-9;

/// Why a typed answer cannot be marked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AnswerError {
    /// The text ends where the named item must follow.
    #[error("{0} is missing at the end")]
    Unfinished(&'static str),
    /// The text cannot be parsed from this point on.
    #[error("cannot read {0}: type a number, or arithmetic such as (0.1*0.5 + 0.2)/3")]
    Unreadable(String),
    /// The expression has no value, as after a division by zero.
    #[error("that has no value: look for a division by 0, or the log or root of a negative number")]
    Undefined,
    /// The text is longer than `MAX_CHARACTERS`.
    #[error("an answer has at most {MAX_CHARACTERS} characters")]
    TooLong,
    /// The text names no state. The number is that of the model's states.
    #[error("{0} is not a state: type a state's name, or its number from 1 to {1}")]
    NoSuchState(String, usize),
}

/// A number of any sign that cannot underflow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signed {
    pub magnitude: Wide,
    pub is_negative: bool,
}

impl From<f64> for Signed {
    /// The log of zero becomes the largest negative number, so that `ln(0)` matches it.
    fn from(value: f64) -> Self {
        Self { magnitude: value.abs().min(f64::MAX).into(), is_negative: value < 0.0 }
    }
}

impl Signed {
    fn to_f64(self) -> f64 {
        if self.is_negative { -self.magnitude.to_f64() } else { self.magnitude.to_f64() }
    }

    fn negated(self) -> Self {
        Self { is_negative: !self.is_negative, ..self }
    }

    fn plus(self, other: Self) -> Self {
        let (large, small) =
            if self.magnitude >= other.magnitude { (self, other) } else { (other, self) };
        let magnitude = match large.is_negative == small.is_negative {
            true => large.magnitude + small.magnitude,
            false => large.magnitude * Wide::from(1.0 - small.magnitude.share_of(large.magnitude)),
        };
        Self { magnitude, ..large }
    }

    fn distance(self, other: Self) -> Wide {
        self.plus(other.negated()).magnitude
    }
}

/// A value, with a first-order bound on the error from the rounding of its inputs.
#[derive(Clone, Copy, Debug)]
struct Approximation {
    value: Signed,
    error: Wide,
}

type Evaluated = Result<Approximation, AnswerError>;

impl Approximation {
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
        let value = Signed {
            magnitude: a.magnitude * b.magnitude,
            is_negative: a.is_negative != b.is_negative,
        };
        Self { value, error: a.magnitude * other.error + b.magnitude * self.error }
    }

    fn power(self, exponent: Self) -> Evaluated {
        let (Signed { magnitude, is_negative }, exponent) = (self.value, exponent.value.to_f64());
        if magnitude.is_zero() && exponent > 0.0 {
            return Ok(self);
        } else if is_negative && exponent.fract() != 0.0 {
            return Err(AnswerError::Undefined);
        }
        let raised = exponential(magnitude.ln() * exponent)?;
        let value = Signed { magnitude: raised, is_negative: is_negative && exponent % 2.0 != 0.0 };
        Ok(Self { value, error: raised * (self.error / magnitude) * exponent.abs().into() })
    }

    fn ln(self) -> Evaluated {
        match self.value {
            Signed { magnitude, .. } if magnitude.is_zero() => Ok(Self::exact(f64::NEG_INFINITY)),
            Signed { is_negative: true, .. } => Err(AnswerError::Undefined),
            Signed { magnitude, .. } => {
                Ok(Self { value: magnitude.ln().into(), error: self.error / magnitude })
            }
        }
    }

    fn exp(self) -> Evaluated {
        let magnitude = exponential(self.value.to_f64())?;
        Ok(Self { value: Signed { magnitude, is_negative: false }, error: magnitude * self.error })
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
    rounded: Approximation,
    significant_digits: usize,
}

/// A recursive-descent parser that evaluates as it goes.
struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    /// Consumes one of `tokens`, if it comes next.
    fn take(&mut self, tokens: &[&str]) -> bool {
        let rest = tokens.iter().find_map(|sign| self.rest.trim_start().strip_prefix(sign));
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
                total = total.times(self.signed()?.power(Approximation::exact(-1.0))?);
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
            self.bracketed(false)?.power(Approximation::exact(0.5))
        } else if self.take(&["pi", "π"]) {
            Ok(Approximation::exact(PI))
        } else if self.take(&["inf", "∞"]) {
            Ok(Approximation::exact(f64::INFINITY))
        } else if self.rest.trim_start().starts_with(['(', '[']) {
            self.bracketed(false)
        } else {
            let Literal { rounded, significant_digits } = self.literal()?;
            let error =
                if significant_digits < ROUNDED_DIGITS { Wide::ZERO } else { rounded.error };
            Ok(Approximation { error, ..rounded })
        }
    }

    /// An expression in brackets, or the maximum of a list in brackets if `is_list` is set.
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
        // The exponent is parsed separately, since the number may be outside the range of `f64`.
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
        let magnitude = Wide::from(mantissa) * exponential(exponent * LN_10)?;
        let error = Wide::from(0.5) * exponential((exponent - decimals as f64) * LN_10)?;
        Ok(Literal {
            rounded: Approximation { value: Signed { magnitude, is_negative: false }, error },
            significant_digits: digits.replace('.', "").trim_start_matches('0').len(),
        })
    }
}

/// A typed answer, evaluated.
#[derive(Clone, Copy, Debug)]
pub struct TypedAnswer {
    approximation: Approximation,
    /// Whether it is a single number, which matches any value that rounds to it.
    pub is_one_number: bool,
    /// The significant digits of that number.
    digits: usize,
}

impl TypedAnswer {
    /// Evaluates `text`. In a chain such as `0.154 * 0.5 = 0.077`, the last part is the answer.
    pub fn parse(text: &str) -> Result<Self, AnswerError> {
        if text.chars().count() > MAX_CHARACTERS {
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
            let approximation = if is_negative { rounded.negated() } else { rounded };
            return Ok(Self { approximation, is_one_number: true, digits: significant_digits });
        }
        let mut parser = Parser { rest: &text };
        let approximation = parser.sum()?;
        match parser.rest.trim() {
            "" => Ok(Self { approximation, is_one_number: false, digits: 0 }),
            rest => Err(AnswerError::Unreadable(quoted(rest))),
        }
    }

    /// The distance from `target`, relative to the magnitude of `target`.
    pub fn relative_error(&self, target: Signed) -> f64 {
        match self.approximation.value.distance(target) {
            distance if target.magnitude.is_zero() && !distance.is_zero() => f64::INFINITY,
            distance => distance.share_of(target.magnitude),
        }
    }

    pub fn is_exactly(&self, target: Signed) -> bool {
        self.relative_error(target) < TOLERANCE
    }

    /// Whether rounding could account for the distance from `target`.
    pub fn rounds_to(&self, target: Signed) -> bool {
        self.approximation.value.distance(target)
            <= self.approximation.error + target.magnitude * TOLERANCE.into()
    }

    /// Whether it is a single number with under two significant digits, which could be a guess.
    pub fn has_too_few_digits(&self) -> bool {
        self.is_one_number && self.digits < 2
    }
}
