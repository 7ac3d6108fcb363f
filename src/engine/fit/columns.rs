//! The distribution of each column: as it was named, or as the column's type and values suggest.

use std::f64::consts::{PI, TAU};
use std::fmt;

use super::fitting::require;
use super::scale::Scale;
use super::{Fitting, TrainingData};
use crate::engine::train::column;
use crate::model::distribution::{self, Distribution, Support};
use crate::model::term::split_call;
use crate::model::{ColumnKind, Emissions, Kind, Model, ModelError, Trials, nearest, quoted};

/// A distribution for one column. It displays as a flag names it, such as `poisson+zero`.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnChoice {
    /// The distribution.
    pub distribution: &'static dyn Distribution,
    /// Whether it has an extra mass at 0.
    pub zero: bool,
    /// The trials of a binomial.
    pub trials: Option<Trials>,
    /// Whether the fit is to try the other distributions that suit the values.
    pub auto: bool,
}

impl fmt::Display for ColumnChoice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let trials = match &self.trials {
            Some(Trials::Fixed(count)) => format!("({count})"),
            Some(Trials::Column(name)) => format!("({name})"),
            None => String::new(),
        };
        write!(out, "{}{trials}{}", self.distribution.name(), if self.zero { "+zero" } else { "" })
    }
}

impl ColumnChoice {
    fn plain(distribution: &'static dyn Distribution) -> Self {
        Self { distribution, zero: false, trials: None, auto: false }
    }

    /// The first distribution in the list with this support.
    fn usual(support: Support) -> Self {
        let first = distribution::ALL.iter().find(|it| it.support() == support);
        Self::plain(*first.unwrap_or(&distribution::ALL[0]))
    }

    /// Parses a name, perhaps with trials in parentheses, and perhaps followed by `+zero`.
    pub fn parse(text: &str) -> Result<Self, ModelError> {
        let (rest, zero) = text.strip_suffix("+zero").map_or((text, false), |rest| (rest, true));
        let (name, trials) = split_call(rest).map_or((rest, None), |(name, it)| (name, Some(it)));
        let Some(distribution) = distribution::find(name) else {
            let names = distribution::ALL.iter().map(|it| it.name()).chain(["auto"]);
            let hint = match nearest(name, names.clone()) {
                Some(near) => format!("did you mean {}?", quoted(near)),
                None => format!("choose from {}", names.collect::<Vec<_>>().join(", ")),
            };
            return Err(ModelError::general(format!(
                "{} is no distribution: {hint}",
                quoted(name)
            )));
        };
        let support = distribution.support();
        require(!zero || support.takes_zero(), || {
            format!("{name} takes no `+zero`, which is for positive values and counts")
        })?;
        require(trials.is_some() == (support == Support::Successes), || match trials {
            Some(_) => format!("{name} has no trials: write it without parentheses"),
            None => format!("{name} needs its trials, as in {name}(10) or {name}(COLUMN)"),
        })?;
        let trials = trials.map(str::trim).map(|text| match text.parse::<u32>() {
            Ok(count) => Trials::Fixed(count.into()),
            Err(_) => Trials::Column(text.into()),
        });
        Ok(Self { distribution, zero, trials, auto: false })
    }

    /// The distributions of a model of independent columns. Any other model has none.
    pub(super) fn all_of(model: &Model) -> Vec<Self> {
        let Emissions::Independent(all) = &model.emissions else { return Vec::new() };
        let choices = all.columns.iter().map(|column| Self {
            zero: column.has_zero(),
            trials: column.trials.clone(),
            ..Self::plain(column.distribution)
        });
        choices.collect()
    }

    /// The distribution of a column of this type, when none is named.
    pub fn default_for(kind: &ColumnKind) -> Self {
        Self::usual(match kind {
            ColumnKind::Number => Support::Real,
            ColumnKind::YesNo => Support::YesNo,
            ColumnKind::Symbols(_) => Support::Symbols,
        })
    }

    /// The distributions that can show these values, and whose likelihoods can be compared: all
    /// give probabilities, all give densities, or all give a density with a mass at 0.
    pub fn suitable(kind: &ColumnKind, values: impl Iterator<Item = f64> + Clone) -> Vec<Self> {
        if *kind != ColumnKind::Number {
            return vec![Self::default_for(kind)];
        }
        let values = values.filter(|value| !value.is_nan());
        let has_zero = values.clone().any(|value| value == 0.0);
        let holds = |support: Support| values.clone().all(|it| it == 0.0 || support.contains(it));
        let span =
            values.clone().fold(f64::MIN, f64::max) - values.clone().fold(f64::MAX, f64::min);
        let (is_count, is_positive) = (holds(Support::Counts), holds(Support::Positive));
        let suits = |support: Support| match support {
            Support::Counts => is_count,
            _ if is_count || support.is_discrete() => false,
            Support::Positive | Support::UnitInterval => holds(support),
            _ if is_positive && has_zero => false,
            // Values that fill little of the circle give no sign of being angles.
            Support::Circle => holds(support) && (1.5 * PI..TAU + 1e-3).contains(&span),
            _ => true,
        };
        let mut choices = Vec::new();
        for &distribution in distribution::ALL.iter().filter(|it| suits(it.support())) {
            let (plain, support) = (Self::plain(distribution), distribution.support());
            choices.extend((!has_zero || support.contains(0.0)).then(|| plain.clone()));
            choices
                .extend((has_zero && support.takes_zero()).then_some(Self { zero: true, ..plain }));
        }
        choices
    }

    /// Whether it is the first distribution in the list with this support, and nothing more.
    pub(super) fn is_usual(&self, support: Support) -> bool {
        self.distribution == Self::usual(support).distribution && !self.zero
    }
}

/// The distribution of each column of numbers. One that is `auto` begins as the most flexible.
pub(super) fn choose_columns(
    input: &TrainingData,
    fitting: &Fitting,
    scales: &[Scale],
) -> Result<Vec<ColumnChoice>, ModelError> {
    let is_gaussian = matches!(fitting.emissions, Some(Kind::Gaussian | Kind::Mixture))
        || fitting.covariance.is_some()
        || fitting.components.is_some_and(|count| count > 1);
    let of_all = match fitting.emissions {
        _ if fitting.distribution.is_some() => fitting.distribution.as_deref(),
        Some(kind @ (Kind::Poisson | Kind::Categorical)) => Some(kind.name()),
        _ => is_gaussian.then_some("normal"),
    };
    let named = |at: usize| {
        let is_own =
            |name: &String| input.columns.get(at) == Some(name) || *name == input.column_key(at);
        let given = fitting.distributions.iter().rfind(|(name, _)| is_own(name));
        given.map(|(_, text)| &**text).or_else(|| input.suffixes.get(at)?.as_deref())
    };
    if input.symbols.is_some() {
        let asked = named(0).or(of_all).unwrap_or("auto");
        return require(["auto", Kind::Categorical.name()].contains(&asked), || {
            format!("the data is symbols, which {asked} emissions do not describe")
        })
        .map(|()| Vec::new());
    }
    let choose = |(at, scale): (usize, &Scale)| {
        let (values, name) = (column(input.sequences, at), input.column_name(at));
        let kind = input.kinds.get(at).unwrap_or(&ColumnKind::Number);
        let is_text = matches!(kind, ColumnKind::Symbols(_));
        // A distribution for every column leaves out those that hold text.
        let mut choice = match named(at).or(of_all.filter(|_| !is_text || is_gaussian)) {
            None => ColumnChoice::default_for(kind),
            Some("auto") => {
                let suitable = ColumnChoice::suitable(kind, values.clone()).into_iter().rev();
                let most = suitable.max_by_key(|it| it.distribution.parameters().len().min(2));
                ColumnChoice { auto: true, ..most.unwrap_or(ColumnChoice::default_for(kind)) }
            }
            Some(text) => ColumnChoice::parse(text)?,
        };
        let (distribution, support) = (choice.distribution, choice.distribution.support());
        require(is_text == (support == Support::Symbols), || {
            let found = if is_text { "symbols" } else { "numbers" };
            format!("{name} holds {found}, which {choice} emissions do not describe")
        })?;
        let needs_zero = support.takes_zero() && !support.contains(0.0);
        choice.zero |= needs_zero && values.clone().any(|value| value == 0.0);
        let outside = values.filter(|&value| !support.contains(value));
        for value in outside {
            if let Some(why) = distribution.objection(value, choice.zero) {
                return Err(ModelError::general(format!("{value} in {name} {why}")));
            }
        }
        let noise = (4.0 * f64::EPSILON * scale.moments.mean.abs()).max(1e-145);
        require(support.is_discrete() || scale.moments.variance.sqrt() > noise, || {
            let remedy = if scales.len() > 1 { "leave it out" } else { "pick another" };
            format!("{name} is constant, so it has no variance to fit: {remedy}")
        })?;
        Ok(choice)
    };
    scales.iter().enumerate().map(choose).collect()
}
