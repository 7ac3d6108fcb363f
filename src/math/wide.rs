//! Non-negative numbers with the precision of an `f64` and an exponent of practically unlimited
//! range.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2};
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Div, Mul};

/// The rounding errors of `LN_2` and `LOG10_2`, which a large exponent would magnify.
pub(super) const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const LOG10_2_REST: f64 = -2.803_728_127_785_170_4e-18;

const FRACTION_BITS: u64 = (1 << 52) - 1;

/// 2 to the power of `exponent`, which must lie in `-1022..=1023`.
pub(crate) const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A probability, density or weight that never underflows.
///
/// ```
/// use hmm_tui::math::{Wide, significant};
///
/// let tiny = Wide::from(1e-300) * Wide::from(2.5e-300);
/// assert_eq!(significant(tiny, 3), "2.5e-600");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Wide {
    /// A whole number. It comes first so that the derived `PartialOrd` orders by value.
    exponent: f64,
    /// In `1.0..2.0`, or zero.
    mantissa: f64,
}

impl Wide {
    /// Exactly zero.
    pub const ZERO: Self = Self { exponent: -1e305, mantissa: 0.0 };
    /// A number with a smaller log than this is taken as zero.
    pub(crate) const LEAST_LN: f64 = -1e292;
    /// Exactly one.
    pub const ONE: Self = Self { exponent: 0.0, mantissa: 1.0 };

    /// `value` × 2^`exponent`, for a finite, non-negative value and a whole exponent.
    #[inline]
    pub fn new(value: f64, exponent: f64) -> Self {
        if value >= f64::MIN_POSITIVE {
            let bits = value.to_bits();
            Self {
                exponent: exponent + ((bits >> 52) as i64 - 1023) as f64,
                mantissa: f64::from_bits(bits & FRACTION_BITS | 1f64.to_bits()),
            }
        } else if value > 0.0 {
            Self::from_subnormal(value, exponent)
        } else {
            Self::ZERO
        }
    }

    #[cold]
    fn from_subnormal(value: f64, exponent: f64) -> Self {
        Self::new(value * power_of_two(64), exponent - 64.0)
    }

    /// The number whose natural logarithm is `ln`.
    pub fn from_ln(ln: f64) -> Self {
        if ln < Self::LEAST_LN {
            return Self::ZERO;
        }
        let exponent = (ln * LOG2_E).round();
        let rest = (-exponent).mul_add(LN_2, ln) - exponent * LN_2_REST;
        Self::new(rest.clamp(-1.0, 1.0).exp(), exponent)
    }

    /// The natural logarithm, which is −∞ for zero.
    pub fn ln(self) -> f64 {
        if self.fits() { self.to_f64().ln() } else { self.mantissa.ln() + self.exponent * LN_2 }
    }

    /// The nearest `f64`, which may be zero or infinite.
    #[inline]
    pub fn to_f64(self) -> f64 {
        let exponent = i64::from(self.exponent.clamp(-2000.0, 2000.0) as i32);
        self.mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    /// mantissa × 2^exponent, from parts that are already normalised.
    #[inline]
    pub(crate) fn from_normal_parts(mantissa: f64, exponent: f64) -> Self {
        Self { exponent, mantissa }
    }

    #[inline]
    pub(crate) fn mantissa(self) -> f64 {
        self.mantissa
    }

    /// ⌊log₂⌋, which for zero is finite, but far below that of any other number.
    #[inline]
    pub(crate) fn exponent(self) -> f64 {
        self.exponent
    }

    /// Whether this is exactly zero.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    /// Whether an `f64` holds this number at full precision.
    pub fn fits(self) -> bool {
        self.is_zero() || (-1022.0..=1023.0).contains(&self.exponent)
    }

    /// This number divided by `whole`, as an `f64`. It is zero if `whole` is.
    #[inline]
    pub fn share_of(self, whole: Self) -> f64 {
        (self / whole).to_f64()
    }

    /// The larger of the two.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// The leading digits, in `1.0..10.0`, and the power of ten of a number that is not zero.
    pub(super) fn decimal(self) -> (f64, f64) {
        let whole = (self.exponent * LOG10_2).floor();
        let rest = self.exponent.mul_add(LOG10_2, -whole) + self.exponent * LOG10_2_REST;
        let digits = self.mantissa * 10f64.powf(rest.clamp(-1.0, 2.0));
        let excess = digits.log10().floor();
        (digits / 10f64.powf(excess), whole + excess)
    }
}

impl Default for Wide {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<f64> for Wide {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0.0)
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (large, small) =
            if self.exponent >= other.exponent { (self, other) } else { (other, self) };
        let gap = small.exponent - large.exponent;
        if gap > -64.0 {
            Self::new(large.mantissa + small.mantissa * power_of_two(gap as i64), large.exponent)
        } else {
            large
        }
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

/// Division by zero gives zero: a probability conditioned on an impossible event is taken as 0.
impl Div for Wide {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        if other.is_zero() {
            return Self::ZERO;
        }
        Self::new(self.mantissa / other.mantissa, self.exponent - other.exponent)
    }
}

impl Sum for Wide {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

/// Full precision and the true exponent, as a valid JSON number.
impl fmt::Display for Wide {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = zmij::Buffer::new();
        if self.fits() {
            return out.write_str(buffer.format(self.to_f64()));
        }
        let (digits, power) = self.decimal();
        out.write_str(buffer.format(digits))?;
        out.write_str("e")?;
        out.write_str(itoa::Buffer::new().format(power as i128))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_plain_arithmetic_where_that_works() {
        let (a, b) = (Wide::from(0.3), Wide::from(0.007));
        assert_eq!((a + b).to_f64(), 0.3 + 0.007);
        assert_eq!((a * b).to_f64(), 0.3 * 0.007);
        assert_eq!((a / b).to_f64(), 0.3 / 0.007);
        assert_eq!(Wide::from(5e-324).to_f64(), 5e-324);
        assert!(Wide::ZERO < b && b < a);
    }

    #[test]
    fn zero_stays_zero() {
        assert_eq!(Wide::ZERO + Wide::ZERO, Wide::ZERO);
        assert_eq!(Wide::ZERO * Wide::ONE, Wide::ZERO);
        assert_eq!(Wide::ZERO.ln(), f64::NEG_INFINITY);
        assert_eq!(Wide::from_ln(f64::NEG_INFINITY).to_string(), "0.0");
    }

    #[test]
    fn stays_accurate_at_huge_exponents() {
        // e^−1,000,000,000 = 1.24953427192101…e−434294482
        let text = Wide::from_ln(-1e9).to_string();
        assert!(text.starts_with("1.2495342719210") && text.ends_with("e-434294482"), "{text}");
        assert!((Wide::from_ln(-12345.678).ln() + 12345.678).abs() < 1e-11);
    }
}
