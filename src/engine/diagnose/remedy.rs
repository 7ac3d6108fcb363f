//! What to try for each problem with a column, in the flags of `train`.

use super::bounds::Range;
use super::shape::Departure;

pub const TRAIN: &str = "Train the model on this data.";

/// The remedies for one column.
pub struct Remedies<'a> {
    /// The column's name, if flags can name it.
    pub column: Option<&'a str>,
    pub range: &'a Range,
}

impl Remedies<'_> {
    /// The flag that gives this column `distribution`.
    fn flag(&self, distribution: &str) -> String {
        match self.column {
            Some(name) => format!("`--column {name}:{distribution}`"),
            None => format!("`--emissions {distribution}`"),
        }
    }

    fn best_distribution(&self) -> &'static str {
        match self.range {
            Range { lowest: 0.0.., are_whole: true, .. } => "negative-binomial",
            Range { lowest, highest, .. } if *lowest > 0.0 && *highest < 1.0 => "beta",
            Range { lowest: 0.0.., .. } => "gamma",
            _ => "student-t",
        }
    }

    pub fn other_distribution(&self) -> String {
        format!("Try {}.", self.flag(self.best_distribution()))
    }

    pub fn departure(&self, departure: Departure) -> String {
        match departure {
            Departure::Shifted(_) | Departure::Narrow(_) => TRAIN.into(),
            _ => self.other_distribution(),
        }
    }

    pub fn outliers(&self) -> String {
        format!("Write `?` for a value that is an error. {}", self.other_distribution())
    }

    pub fn zeros(&self) -> String {
        format!("Try {}.", self.flag("poisson+zero"))
    }

    pub fn autocorrelation(&self, lag: usize, correlation: f64) -> String {
        match lag {
            1 if correlation > 0.8 => {
                "Try `--transform diff` for a trend or a random walk, or `--lags 1`.".into()
            }
            1..=3 => format!("Try `--lags {lag}`, or more states."),
            _ => format!(
                "Try `--lags {lag}`, or `cycle(TIME, PERIOD)` in a `--formula` if they are periodic."
            ),
        }
    }
}
