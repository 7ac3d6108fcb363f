//! The support of a distribution, and the error message for a value outside it.

use std::f64::consts::{PI, TAU};

use super::{ALL, Distribution, LARGEST_COUNT};
use crate::model::limits::MAGNITUDE;

/// A full turn, with room for the rounding in a file that holds 2π to two decimals or more.
const FULL_TURN: f64 = TAU + 1e-3;

/// The values that a distribution can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// Any number.
    Real,
    /// Numbers above 0.
    Positive,
    /// Numbers strictly between 0 and 1.
    UnitInterval,
    /// Angles in radians, within ±2π.
    Circle,
    /// Whole numbers from 0 up.
    Counts,
    /// 1 for yes and 0 for no.
    YesNo,
    /// Whole numbers from 0 up to a number of trials.
    Successes,
    /// The indices of a list of symbols.
    Symbols,
}

impl Support {
    /// Whether `value` is in the support, given enough trials or symbols.
    #[inline]
    pub fn contains(self, value: f64) -> bool {
        let (least, greatest) = self.bounds();
        (least..=greatest).contains(&value) && (!self.is_discrete() || value == value as i64 as f64)
    }

    /// The least and the greatest value in the support.
    #[inline]
    pub fn bounds(self) -> (f64, f64) {
        match self {
            Self::Real => (-MAGNITUDE, MAGNITUDE),
            Self::Positive => (0f64.next_up(), MAGNITUDE),
            Self::UnitInterval => (0f64.next_up(), 1f64.next_down()),
            Self::Circle => (-FULL_TURN, FULL_TURN),
            Self::YesNo => (0.0, 1.0),
            Self::Counts | Self::Successes | Self::Symbols => (0.0, LARGEST_COUNT),
        }
    }

    /// Whether each value has a probability, and not a density.
    #[inline]
    pub fn is_discrete(self) -> bool {
        matches!(self, Self::Counts | Self::YesNo | Self::Successes | Self::Symbols)
    }

    /// Whether a distribution with this support may have an extra mass at 0.
    pub fn takes_zero(self) -> bool {
        matches!(self, Self::Positive | Self::UnitInterval | Self::Counts | Self::Successes)
    }

    /// The value itself, or for an angle the same direction in (−π, π].
    pub fn canonical(self, value: f64) -> f64 {
        match self {
            Self::Circle if value <= -PI || value > PI => PI - (PI - value).rem_euclid(TAU),
            _ => value,
        }
    }

    /// The values, in words.
    pub fn description(self) -> &'static str {
        match self {
            Self::Real => "any number",
            Self::Positive => "numbers above 0",
            Self::UnitInterval => "numbers above 0 and below 1",
            Self::Circle => "angles in radians, within ±2π",
            Self::Counts => "whole numbers from 0 up",
            Self::YesNo => "0 and 1, or no and yes",
            Self::Successes => "whole numbers from 0 up to the trials",
            Self::Symbols => "symbols from a list",
        }
    }
}

impl dyn Distribution {
    /// Why `value` cannot be an observation, if it cannot, and which distribution allows it. The
    /// text follows the value, as in "-2 is …". A gap is always accepted.
    pub fn objection(&self, value: f64, has_zero: bool) -> Option<String> {
        let (name, support) = (self.name(), self.support());
        if support.contains(value) || value.is_nan() || (has_zero && value == 0.0) {
            return None;
        } else if value.abs() > MAGNITUDE {
            return Some("is past the limit of 1e140".into());
        }
        let advice = match support {
            Support::Circle => "for degrees, name the column as radians(COLUMN)".into(),
            _ if value == 0.0 && support.takes_zero() => {
                format!("{name}+zero allows it, or `zero` in a model file")
            }
            _ => {
                let wider = match support.is_discrete() {
                    true => &[Support::Counts, Support::Positive, Support::Real][..],
                    false => &[Support::Positive, Support::Real],
                };
                let wider = wider.iter().copied().find(|wider| wider.contains(value));
                let suitable = ALL.iter().filter(|other| Some(other.support()) == wider);
                let names: Vec<_> = suitable.map(|other| other.name()).take(2).collect();
                format!("{} allows it", names.join(" or "))
            }
        };
        Some(format!("is not a value of {name}, which takes {}: {advice}", support.description()))
    }
}
