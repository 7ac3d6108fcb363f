//! Which numbers may be observations, and which stand for a missing one.

use std::borrow::Cow;

use super::draft::Draft;
use super::{Decimal, numerals};
use crate::files::{Error, Result};
use crate::model::{ColumnModel, Domain, Transform, limits, quoted};

/// Why a number is refused. It follows the number in a message.
type Objection = Option<Cow<'static, str>>;

pub(super) struct Rules {
    /// What a column may hold, unless it has a distribution of its own.
    domain: Domain,
    /// The distribution of each column, for those that have one of their own.
    pub columns: Vec<Option<ColumnModel>>,
    /// The transform that the current source's numbers get before they are checked.
    pub transform: Transform,
    /// Whether `--since` or `--until` is given. A value is then checked against its distribution
    /// only once its row is known to be kept.
    pub has_window: bool,
    /// The values of `--missing`, as text.
    markers: Vec<String>,
    /// Those values of `--missing` that are numbers.
    sentinels: Vec<f64>,
}

impl Rules {
    pub fn new(domain: Domain, markers: &[String]) -> Self {
        let number = |text: &String| numerals::parse(text, &mut Some(Decimal::Point)).ok();
        let sentinels = markers.iter().filter_map(number).collect();
        Self {
            domain,
            columns: Vec::new(),
            transform: Transform::None,
            has_window: false,
            markers: markers.to_vec(),
            sentinels,
        }
    }

    pub fn is_scores(&self) -> bool {
        self.domain == Domain::Scores
    }

    /// Whether every column has the same rules.
    pub fn is_uniform(&self) -> bool {
        self.columns.iter().all(Option::is_none)
    }

    /// Each column of successes whose trials are another column, with that column's name.
    pub fn trials(&self) -> impl Iterator<Item = (usize, &str)> {
        let columns = self.columns.iter().enumerate();
        columns.filter_map(|(at, column)| Some((at, column.as_ref()?.trials_column()?)))
    }

    pub fn is_marker(&self, text: &str) -> bool {
        self.markers.iter().any(|marker| marker == text)
    }

    /// `value`, or NaN if it stands for a missing one.
    #[inline]
    pub fn without_sentinel(&self, value: f64) -> f64 {
        if self.sentinels.contains(&value) { f64::NAN } else { value }
    }

    /// Why `value` cannot be observed in `column`, if it cannot.
    #[inline]
    pub fn objection(&self, column: usize, value: f64) -> Objection {
        match self.columns.get(column) {
            Some(Some(column)) => column.objection(value).map(Cow::from),
            _ => self.domain.objection(value).map(Cow::from),
        }
    }

    /// Why `value` is refused before any transform, as an observation in `column` or else as any
    /// other number.
    #[inline]
    pub fn raw_objection(&self, column: Option<usize>, value: f64) -> Objection {
        match (column, self.transform) {
            (Some(column), Transform::None) if !self.has_window => self.objection(column, value),
            (Some(_), Transform::Log | Transform::LogReturns) if value <= 0.0 => {
                Some("has no logarithm, which the transform needs".into())
            }
            _ => Domain::Numbers.objection(value).map(Cow::from),
        }
    }

    /// Whether none of `numbers` is missing or refused. The test of their magnitude has no early
    /// exit, so that it vectorises.
    #[inline(always)]
    pub fn are_plain(&self, column: Option<usize>, numbers: &[f64]) -> bool {
        let has_rules = self.domain == Domain::Counts
            || !self.is_uniform()
            || self.transform != Transform::None
            || !self.sentinels.is_empty();
        let passes = |&value: &f64| {
            self.raw_objection(column, value).is_none() && !self.sentinels.contains(&value)
        };
        numbers.iter().fold(true, |all, value| all & (value.abs() <= limits::MAGNITUDE))
            && (!has_rules || numbers.iter().all(passes))
    }

    /// The checked number in `text`, or NaN if it is missing. See [`numerals::parse`] for
    /// `decimal`.
    #[inline]
    pub fn number(
        &self,
        text: &str,
        decimal: &mut Option<Decimal>,
        column: Option<usize>,
    ) -> Result<f64> {
        if self.is_marker(text) {
            return Ok(f64::NAN);
        }
        let value = self.without_sentinel(numerals::parse(text, decimal)?);
        let refuse = |reason| {
            let mend = format!("if it stands for no data, add --missing {text}");
            Err(Error::new(format!("{} {reason}", quoted(text))).mend(mend))
        };
        self.raw_objection(column, value).map_or(Ok(value), refuse)
    }

    /// Refuses a step that has scores for only some states, which would favour the others.
    #[inline]
    pub fn check_step(&self, mut step: impl Iterator<Item = f64>) -> Result<()> {
        let is_gap = step.next().is_some_and(f64::is_nan);
        if self.is_scores() && step.any(|score| score.is_nan() != is_gap) {
            return Err(Error::new("this step has scores for only some of the states")
                .mend("give all of them or none; -inf rules a state out"));
        }
        Ok(())
    }

    /// Checks the whole steps in a draft's numbers after `from`, and drops them if one is refused.
    #[inline]
    pub fn check_steps(&self, draft: &mut Draft, from: usize, width: usize) -> Result<()> {
        let mut steps = draft.numbers[from..].chunks_exact(width).take_while(|_| self.is_scores());
        let checked = steps.try_for_each(|step| self.check_step(step.iter().copied()));
        checked.inspect_err(|_| draft.numbers.truncate(from))
    }
}

/// Checks one step's successes and trials, each of which comes with the name of its column.
pub(crate) fn check_trials(
    (successes, own): (f64, &str),
    (trials, name): (f64, &str),
) -> Result<()> {
    if trials < 0.0 || trials.fract() > 0.0 {
        Err(Error::new(format!("{trials} is not a number of trials (column {})", quoted(name))))
    } else if successes > trials {
        let (own, name) = (quoted(own), quoted(name));
        Err(Error::new(format!(
            "{successes} (column {own}) is more successes than the {trials} trials (column {name})"
        )))
    } else {
        Ok(())
    }
}
