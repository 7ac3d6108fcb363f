//! What to try for each problem with a column, in the flags of `train`.

use super::bounds::ValueRange;
use super::shape::Departure;
use crate::model::Marginal;
use crate::model::distribution::{ALL, Distribution, Instance, Support, WeightedData};

pub const TRAIN: &str = "Train the model on this data.";

/// A state with fewer sampled values than this plays no part in choosing a distribution.
const FEWEST_VALUES: usize = 8;
/// Whole numbers up to this are treated as counts, and larger ones as measurements.
const LARGEST_COUNT: f64 = 1000.0;
/// A distribution is recommended only if it gains this many nats on the model's own.
const LEAST_GAIN: f64 = 3.0;

fn rough_fit(distribution: &'static dyn Distribution, values: &[f64]) -> Instance {
    let guess = distribution.guess(&WeightedData { values, ..Default::default() });
    let within = guess
        .iter()
        .zip(distribution.parameters())
        .map(|(value, it)| value.clamp(it.limits.0, it.limits.1));
    Instance::new(distribution, Vec::from_iter(within))
}

/// The remedies for one column.
pub struct Remedies<'a> {
    /// The column's name, if flags can name it.
    pub column: Option<&'a str>,
    pub range: &'a ValueRange,
    /// Its distribution in the first state.
    pub marginal: &'a dyn Marginal,
    /// Some of its values in each state.
    pub samples: Vec<Vec<f64>>,
    /// The longest lag that acts on it already, or `None` if the model cannot take lags.
    pub lags: Option<usize>,
    /// Whether its residuals are skewed to the left.
    pub is_left_skewed: bool,
}

impl Remedies<'_> {
    /// The flag that gives this column `distribution`.
    fn flag(&self, distribution: &str) -> String {
        match self.column {
            Some(name) => format!("`--column {name}:{distribution}`"),
            None => format!("`--emissions {distribution}`"),
        }
    }

    fn own(&self) -> Option<&'static dyn Distribution> {
        self.marginal.distribution()
    }

    /// Whether `support` contains the column's values. The supports that pass are all discrete or
    /// all continuous, so that their likelihoods can be compared.
    fn suits(&self, support: Support) -> bool {
        let ValueRange { lowest, highest, are_whole, .. } = *self.range;
        let are_counts =
            self.marginal.is_count() || are_whole && lowest >= 0.0 && highest <= LARGEST_COUNT;
        match support {
            _ if self.marginal.is_circular() => support == Support::Circle,
            Support::Circle | Support::YesNo | Support::Symbols | Support::Successes => false,
            Support::Counts => are_counts,
            _ => {
                !are_counts
                    && (lowest == 0.0 || support.contains(lowest))
                    && support.contains(highest)
            }
        }
    }

    /// The log-likelihood of the samples under a rough fit of `distribution` in each state, less a
    /// nat for each parameter. Zeros among positive numbers are left to an extra mass.
    fn score(&self, distribution: &'static dyn Distribution) -> f64 {
        let skips_zeros = self.range.lowest == 0.0
            && matches!(
                distribution.support(),
                Support::Real | Support::Positive | Support::UnitInterval
            );
        let score = |sample: &Vec<f64>| {
            let values: Vec<f64> =
                sample.iter().copied().filter(|&it| it != 0.0 || !skips_zeros).collect();
            if values.len() < FEWEST_VALUES {
                return 0.0;
            }
            let fitted = rough_fit(distribution, &values);
            values.iter().map(|&value| fitted.ln_density(value)).sum::<f64>()
                - fitted.parameters.len() as f64
        };
        self.samples.iter().map(score).sum::<f64>().max(f64::NEG_INFINITY)
    }

    /// Whether a fit of `distribution` has its mean below its median in some state.
    fn can_skew_left(&self, distribution: &'static dyn Distribution) -> bool {
        let samples = self.samples.iter().filter(|sample| sample.len() >= FEWEST_VALUES);
        samples
            .map(|sample| rough_fit(distribution, sample))
            .any(|fitted| fitted.below(fitted.mean()) < 0.499)
    }

    /// The distribution that fits the samples best, as a flag writes it, unless it is the model's
    /// own.
    fn better_distribution(&self) -> Option<String> {
        if self.marginal.support() == Support::Successes {
            return None;
        }
        let candidates = ALL
            .iter()
            .filter(|&&it| {
                self.suits(it.support()) && (!self.is_left_skewed || self.can_skew_left(it))
            })
            .map(|&it| (it, self.score(it)));
        let (best, score) = candidates.reduce(|a, b| if b.1 > a.1 { b } else { a })?;
        let own = self
            .own()
            .filter(|own| self.suits(own.support()))
            .map_or(f64::NEG_INFINITY, |own| self.score(own));
        let zero =
            if self.range.lowest == 0.0 && !best.support().contains(0.0) { "+zero" } else { "" };
        (score > own + LEAST_GAIN).then(|| format!("{}{zero}", best.name()))
    }

    /// What to try in place of the column's distribution, as the object of "try".
    fn alternative(&self) -> String {
        match self.better_distribution() {
            Some(name) => self.flag(&name),
            None if self.marginal.support() == Support::Real => {
                "more states, or a mixture with `--components 2`".into()
            }
            None => "more states, or covariates with `--formula`".into(),
        }
    }

    pub fn other_distribution(&self) -> String {
        format!("Try {}.", self.alternative())
    }

    pub fn departure(&self, departure: Departure) -> String {
        // A Poisson distribution has no parameter for its spread, so training would not change it.
        let is_spread_free =
            self.own().is_none_or(|own| own.parameters().len() > 1 || self.marginal.is_circular());
        match departure {
            Departure::Shifted(_) => TRAIN.into(),
            Departure::Narrow(_) if self.marginal.support() == Support::Counts => {
                format!(
                    "Try {} if they have a maximum, or else {}.",
                    self.flag("binomial(TRIALS)"),
                    self.flag("normal")
                )
            }
            Departure::Wide(_) | Departure::Narrow(_) if is_spread_free => {
                format!("{TRAIN} If it is trained already, try {}.", self.alternative())
            }
            _ => self.other_distribution(),
        }
    }

    pub fn outliers(&self) -> String {
        let other = self.better_distribution().map_or("one more state".into(), |it| self.flag(&it));
        format!("Write `?` for a value that is an error, or try {other}.")
    }

    pub fn point_mass(&self, value: f64) -> String {
        let positive = ALL
            .iter()
            .filter(|it| it.support() == Support::Positive)
            .map(|&it| (it, self.score(it)));
        match positive.reduce(|a, b| if b.1 > a.1 { b } else { a }) {
            Some((best, _)) if value == 0.0 && self.range.lowest == 0.0 => {
                format!("Try {}.", self.flag(&format!("{}+zero", best.name())))
            }
            _ => format!(
                "If it marks a missing value, add `--missing {value}`. With few distinct values, \
                 try {}.",
                self.flag("categorical")
            ),
        }
    }

    pub fn zeros(&self) -> String {
        match self.own() {
            Some(own) if own.support() == Support::Successes => {
                format!("Try {}.", self.flag(&format!("{}(TRIALS)+zero", own.name())))
            }
            Some(own) if self.marginal.is_count() => {
                format!("Try {}.", self.flag(&format!("{}+zero", own.name())))
            }
            _ => TRAIN.into(),
        }
    }

    /// The remedy for the autocorrelation `by_lag`, which runs from lag 1, is strongest at `lag`,
    /// and may have a `period`.
    pub fn autocorrelation(&self, lag: usize, by_lag: &[f64], period: Option<usize>) -> String {
        let support = self.marginal.support();
        let Some(lags) =
            self.lags.filter(|_| !matches!(support, Support::Circle | Support::Symbols))
        else {
            return "Try more states.".into();
        };
        if let Some(period) = period {
            return format!(
                "It peaks at lag {period}: try `cycle(TIME, PERIOD)` in a `--formula`, with a \
                 period of {period} steps."
            );
        }
        let wanted = lag.max(lags + 1);
        match support {
            Support::Real if lags == 0 && by_lag[0] > 0.8 => {
                "Try `--transform diff` for a trend or a random walk, or `--lags 1`.".into()
            }
            _ => format!("Try `--lags {wanted}`, or more states."),
        }
    }
}
