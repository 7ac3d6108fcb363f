//! A distribution as a flag names it, such as `poisson+zero` or `binomial(shots)`.

use std::f64::consts::{PI, TAU};
use std::fmt;

use super::{Distribution, Support};
use crate::model::term::split_call;
use crate::model::{ColumnKind, ColumnModel, ModelError, Trials, nearest, quoted};

/// A distribution for one column. It displays as a flag names it, such as `poisson+zero`.
#[derive(Clone, Debug, PartialEq)]
pub struct DistributionChoice {
    /// The distribution.
    pub distribution: &'static dyn Distribution,
    /// Whether it has an extra mass at 0.
    pub zero: bool,
    /// The trials of a binomial.
    pub trials: Option<Trials>,
    /// Whether the fit is to try the other distributions that suit the values.
    pub auto: bool,
}

impl fmt::Display for DistributionChoice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let trials = match &self.trials {
            Some(Trials::Fixed(count)) => format!("({count})"),
            Some(Trials::Column(name)) => format!("({name})"),
            None => String::new(),
        };
        write!(out, "{}{trials}{}", self.distribution.name(), if self.zero { "+zero" } else { "" })
    }
}

impl DistributionChoice {
    fn plain(distribution: &'static dyn Distribution) -> Self {
        Self { distribution, zero: false, trials: None, auto: false }
    }

    /// The first distribution in the list with this support.
    fn usual(support: Support) -> Self {
        let first = super::ALL.iter().find(|it| it.support() == support);
        Self::plain(*first.unwrap_or(&super::ALL[0]))
    }

    /// Parses a name, perhaps with trials in parentheses, and perhaps followed by `+zero`.
    pub fn parse(text: &str) -> Result<Self, ModelError> {
        let (rest, zero) = text.strip_suffix("+zero").map_or((text, false), |rest| (rest, true));
        let (name, trials) = split_call(rest).map_or((rest, None), |(name, it)| (name, Some(it)));
        let Some(distribution) = super::find(name) else {
            let names = super::ALL.iter().map(|it| it.name()).chain(["auto"]);
            let hint = match nearest(name, names.clone()) {
                Some(near) => format!("did you mean {}?", quoted(near)),
                None => format!("choose from {}", names.collect::<Vec<_>>().join(", ")),
            };
            return Err(ModelError::general(format!(
                "{} is not a distribution: {hint}",
                quoted(name)
            )));
        };
        let support = distribution.support();
        let problem = match (trials, support == Support::Successes) {
            _ if zero && !support.takes_zero() => {
                Some("takes no `+zero`, which is for positive values and counts".into())
            }
            (Some(_), false) => Some("has no trials: write it without parentheses".into()),
            (None, true) => Some(format!("needs its trials, as in {name}(10) or {name}(COLUMN)")),
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(ModelError::general(format!("{name} {problem}")));
        }
        let trials = trials.map(str::trim).map(|text| match text.parse::<u32>() {
            Ok(count) => Trials::Fixed(count.into()),
            Err(_) => Trials::Column(text.into()),
        });
        Ok(Self { distribution, zero, trials, auto: false })
    }

    /// The choice that gave `column`.
    pub fn of(column: &ColumnModel) -> Self {
        Self {
            zero: column.has_zero(),
            trials: column.trials.clone(),
            ..Self::plain(column.distribution)
        }
    }

    /// A column with this distribution and one state, whose parameters are valid but arbitrary.
    pub fn column(&self, name: &str) -> ColumnModel {
        let column = ColumnModel {
            trials: self.trials.clone(),
            ..ColumnModel::new(name, self.distribution, 1)
        };
        if self.zero { column.with_zero() } else { column }
    }

    /// The distribution of a column of this type, when none is named.
    pub fn default_for(kind: &ColumnKind) -> Self {
        Self::usual(match kind {
            ColumnKind::Number => Support::Real,
            ColumnKind::YesNo => Support::YesNo,
            ColumnKind::Symbols(_) => Support::Symbols,
        })
    }

    /// The distributions whose support holds these values, and whose likelihoods can be compared:
    /// all give probabilities, all give densities, or all give a density with a mass at 0.
    pub fn suitable(kind: &ColumnKind, values: impl Iterator<Item = f64> + Clone) -> Vec<Self> {
        if *kind != ColumnKind::Number {
            return vec![Self::default_for(kind)];
        }
        let values = values.filter(|value| !value.is_nan());
        let has_zero = values.clone().any(|value| value == 0.0);
        let fits_values =
            |support: Support| values.clone().all(|it| it == 0.0 || support.contains(it));
        let span =
            values.clone().fold(f64::MIN, f64::max) - values.clone().fold(f64::MAX, f64::min);
        let (is_count, is_positive) =
            (fits_values(Support::Counts), fits_values(Support::Positive));
        let suits = |support: Support| match support {
            Support::Counts => is_count,
            _ if is_count || support.is_discrete() => false,
            Support::Positive | Support::UnitInterval => fits_values(support),
            _ if is_positive && has_zero => false,
            // Values that fill little of the circle are not taken to be angles.
            Support::Circle => fits_values(support) && (1.5 * PI..TAU + 1e-3).contains(&span),
            _ => true,
        };
        let mut choices = Vec::new();
        for &distribution in super::ALL.iter().filter(|it| suits(it.support())) {
            let (plain, support) = (Self::plain(distribution), distribution.support());
            choices.extend((!has_zero || support.contains(0.0)).then(|| plain.clone()));
            choices
                .extend((has_zero && support.takes_zero()).then_some(Self { zero: true, ..plain }));
        }
        choices
    }

    /// Whether it is the first distribution in the list with this support, and has no extra mass at
    /// 0.
    pub(crate) fn is_usual(&self, support: Support) -> bool {
        self.distribution == Self::usual(support).distribution && !self.zero
    }
}
