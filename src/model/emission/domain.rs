//! The data that a family of emissions takes. The file readers use it before a model exists.

use crate::model::distribution::{LARGEST_COUNT, Support};
use crate::model::limits::MAGNITUDE;

/// What a family's observations are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// One column of symbols.
    Symbols,
    /// Columns of any numbers.
    Numbers,
    /// Columns of whole numbers from 0 up.
    Counts,
    /// Columns that each have the type and the support of their own distribution.
    Mixed,
    /// A log-likelihood for each state. The model does not describe the data behind them.
    Scores,
}

impl Domain {
    /// Why `value` cannot be an observation, if it cannot. The text follows the value.
    #[inline]
    pub fn objection(self, value: f64) -> Option<&'static str> {
        match self {
            Self::Counts if Support::Counts.contains(value) || value.is_nan() => None,
            Self::Counts if value > LARGEST_COUNT => Some("is past the limit of 9e15 for a count"),
            Self::Counts => Some("is not a count: Poisson data is whole numbers from 0 up"),
            // −∞ is the log of zero, which rules a state out.
            Self::Scores if value == f64::NEG_INFINITY => None,
            _ => (value.abs() > MAGNITUDE).then_some("is past the limit of 1e140"),
        }
    }
}
