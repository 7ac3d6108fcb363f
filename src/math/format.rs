//! Formatting of numbers to a given count of significant digits.

use super::Wide;

/// Anything that [`significant`] can write: an `f64` of either sign, or a [`Wide`].
pub trait Number: Copy {
    /// The number as an `f64`, and the power of ten that multiplies it.
    fn scaled(self) -> (f64, i128);
}

impl Number for f64 {
    fn scaled(self) -> (f64, i128) {
        (self, 0)
    }
}

impl Number for Wide {
    fn scaled(self) -> (f64, i128) {
        if self.fits() {
            return (self.to_f64(), 0);
        }
        let (digits, power) = self.decimal();
        (digits, power as i128)
    }
}

/// Every power of ten that an `f64` holds exactly.
pub(crate) const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// The first `count` digits of a positive number, rounded, and the power of ten of the first.
fn round(value: f64, count: usize) -> (u64, i32) {
    // One multiplication gives the digits in nearly every case, ten times faster than exact decimal
    // arithmetic. 1233 / 2¹² is about log₁₀ 2.
    let low = (((value.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    for power in [low, low + 1] {
        let shift = count as i32 - 1 - power;
        let scale = POWERS_OF_TEN.get(shift as usize).copied().unwrap_or_else(|| 10f64.powi(shift));
        let digits = value * scale;
        let nearest = (digits + 0.5) as u64;
        let in_range = digits >= POWERS_OF_TEN[count - 1] && digits < POWERS_OF_TEN[count] - 1.0;
        if count < 12 && in_range && (digits - nearest as f64).abs() < 0.499 {
            return (nearest, power);
        }
    }
    let exact = format!("{value:.decimals$e}", decimals = count - 1).replace('.', "");
    let (digits, power) = exact.split_once('e').unwrap_or_default();
    (digits.parse().unwrap_or(0), power.parse().unwrap_or(0))
}

/// `value` rounded to `count` significant digits, without trailing zeros: `0.130218`, `3.18e-1505`.
pub fn significant(value: impl Number, count: usize) -> String {
    let mut text = String::new();
    write_significant(&mut text, value, count);
    text
}

/// Adds what [`significant`] gives to `out`.
pub fn write_significant(out: &mut String, value: impl Number, count: usize) {
    const ZEROS: &str = "00000000000000000";
    let ((value, extra), count) = (value.scaled(), count.clamp(1, ZEROS.len()));
    if value == 0.0 || !value.is_finite() {
        // Adding zero turns −0 into 0.
        return out.push_str(&(value + 0.0).to_string());
    }
    if value < 0.0 {
        out.push('-');
    }
    let ((digits, power), mut buffer) = (round(value.abs(), count), itoa::Buffer::new());
    let (digits, power) = (buffer.format(digits).trim_end_matches('0'), i128::from(power) + extra);
    let is_plain = (-4..count.max(6) as i128).contains(&power);
    if is_plain && power < 0 {
        return out.extend(["0.", &ZEROS[..(-power - 1) as usize], digits]);
    }
    let whole = if is_plain { power as usize + 1 } else { 1 };
    match digits.split_at_checked(whole) {
        Some((whole, "")) => out.push_str(whole),
        Some((whole, fraction)) => out.extend([whole, ".", fraction]),
        None => out.extend([digits, &ZEROS[..whole - digits.len()]]),
    }
    if !is_plain {
        out.extend(["e", itoa::Buffer::new().format(power)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_and_trims() {
        for (value, count, text) in [
            (0.130_218_000_1, 6, "0.130218"),
            (0.077, 6, "0.077"),
            (-66678.071, 6, "-66678.1"),
            (1200.0, 2, "1200"),
            (0.999_999_9, 3, "1"),
            (-0.0, 3, "0"),
            (0.0, 1, "0"),
            (1.5e-5, 3, "1.5e-5"),
            (1e9, 6, "1e9"),
            (f64::NEG_INFINITY, 6, "-inf"),
        ] {
            assert_eq!(significant(value, count), text);
        }
    }

    #[test]
    fn agrees_with_exact_rounding() {
        let sweep = (1..20_000).map(|at| 1.037_f64.powi(at - 10_000));
        for value in sweep.chain([0.5, 2.5, 0.125, 999_999.5, 1e-5, 5e-324, f64::MAX]) {
            for count in [1, 2, 6, 9, 17] {
                let exact = format!("{value:.decimals$e}", decimals = count - 1);
                assert_eq!(significant(value, count).parse::<f64>(), exact.parse(), "{exact}");
            }
        }
    }

    #[test]
    fn carries_into_a_wide_exponent() {
        assert_eq!(significant(Wide::from(9.9999e-300) * Wide::from(1e-300), 3), "1e-599");
    }
}
