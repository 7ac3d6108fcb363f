//! Fast parsing of plain numbers: a sign, digits and one decimal mark. Bytes are processed eight at
//! a time and without branches, so that the compiler can vectorise over several numbers.

use std::ops::Range;

use super::swar::ONES;

/// How many numbers of a column are read together.
pub(super) const BATCH: usize = 64;

/// A number's text: the last 8 × `WORDS` bytes up to its end, of which `length` follow its sign.
#[derive(Clone, Copy)]
struct NumberText<const WORDS: usize> {
    words: [u64; WORDS],
    length: u64,
    negative: bool,
}

impl<const WORDS: usize> NumberText<WORDS> {
    const NOTHING: Self = Self { words: [0; WORDS], length: 0, negative: false };

    #[inline(always)]
    fn new(bytes: &[u8], span: Range<usize>) -> Self {
        let last = bytes.get(span.end.wrapping_sub(8 * WORDS)..span.end);
        let (Some(last), Some(&first)) = (last, bytes.get(span.start)) else {
            return Self::NOTHING;
        };
        let (words, negative) = (last.as_chunks().0, first == b'-');
        let length = (span.end - span.start).wrapping_sub(negative.into()) as u64;
        Self { words: std::array::from_fn(|at| u64::from_le_bytes(words[at])), length, negative }
    }

    /// The correctly rounded value, or NaN if the text is not plain or has over 19 significant
    /// digits.
    #[inline(always)]
    fn value(self, mark: u8) -> f64 {
        let (mut digits, mut marks) = ([0; WORDS], [0; WORDS]);
        let (mut invalid, mut any_mark, mut mark_scale) = (0, 0, 1.0);
        for at in 0..WORDS {
            let count = (self.length as i64 - 8 * (WORDS - 1 - at) as i64).clamp(0, 8) as u64;
            digits[at] =
                (self.words[at] ^ (ONES * 0x30)) & !(u64::MAX >> (4 * count) >> (4 * count));
            // A one in each byte that is not a digit.
            marks[at] = (digits[at].wrapping_add(ONES * 0x76) | digits[at]) >> 7 & ONES;
            invalid |=
                (digits[at] ^ (ONES * u64::from(mark ^ 0x30))) & marks[at].wrapping_mul(0xff);
            invalid |= if any_mark != 0 { marks[at] } else { 0 };
            mark_scale *= if any_mark != 0 { 1e8 } else { 1.0 };
            any_mark |= marks[at];
        }
        // The digits before the mark move up into its place.
        let (mut parts, mut is_before) = ([0.0; WORDS], false);
        for at in (0..WORDS).rev() {
            let moved = digits[at] << 8 | if at > 0 { digits[at - 1] >> 56 } else { 0 };
            is_before |= marks[at] != 0;
            let before = if is_before { (marks[at] << 8).wrapping_sub(1) } else { 0 };
            parts[at] = joined(moved & before | digits[at] & !before);
        }
        // With the mark as the digit 1 and all other digits as 0, the text is the power of ten to
        // divide by.
        let scale = if any_mark == 0 { 1.0 } else { joined(any_mark) * mark_scale };
        let size = quotient(parts, scale);
        let is_plain = (invalid | any_mark & any_mark.wrapping_sub(1) == 0)
            & (self.length > u64::from(any_mark != 0))
            & (self.length <= 8 * WORDS as u64)
            & (WORDS < 3 || (parts[0] < 1e3) & (scale <= 1e20));
        if is_plain {
            f64::from_bits(size.to_bits() | u64::from(self.negative) << 63)
        } else {
            f64::NAN
        }
    }
}

/// Joins eight digits, one to a byte, into pairs, then fours, then one number.
#[inline(always)]
fn joined(digits: u64) -> f64 {
    const WHOLE: f64 = (1u64 << 52) as f64;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16);
    f64::from_bits(WHOLE.to_bits() | ((fours & 0xffff) * 10_000 + (fours >> 32 & 0xffff))) - WHOLE
}

/// The integer whose digits are in `parts`, eight in each, divided by `scale`, which is exact.
#[inline(always)]
fn quotient<const WORDS: usize>(parts: [f64; WORDS], scale: f64) -> f64 {
    let (low, high) =
        (parts[WORDS - 1], if WORDS == 3 { parts[0] * 1e8 + parts[1] } else { parts[0] });
    if WORDS == 1 {
        return low / scale;
    }
    // The integer may not fit an `f64`, and rounding it before the division would round twice. So
    // the errors of both roundings are computed exactly, and correct the quotient.
    let top = high * 1e8;
    let rest = high.mul_add(1e8, -top) + low;
    let (all, rough) = (top + rest, (top + rest) / scale);
    rough + ((-rough).mul_add(scale, all) + (top - all + rest)) / scale
}

/// The number in `bytes[span]`, if it is plain and at most eight bytes long after its sign.
#[inline(always)]
pub(super) fn short_number(bytes: &[u8], span: Range<usize>, mark: u8) -> Option<f64> {
    let number = (span.len() <= 9).then(|| NumberText::<1>::new(bytes, span).value(mark));
    number.filter(|number| !number.is_nan())
}

/// The number in each of at most [`BATCH`] `spans`, or NaN for any that is not plain, and
/// perhaps for one that is longer than `longest`.
#[inline(always)]
pub(super) fn numbers(
    bytes: &[u8],
    spans: impl Iterator<Item = Range<usize>>,
    longest: usize,
    mark: u8,
) -> [f64; BATCH] {
    match longest {
        ..=8 => batch::<1>(bytes, spans, mark),
        9..=16 => batch::<2>(bytes, spans, mark),
        _ => batch::<3>(bytes, spans, mark),
    }
}

#[inline(always)]
fn batch<const WORDS: usize>(
    bytes: &[u8],
    spans: impl Iterator<Item = Range<usize>>,
    mark: u8,
) -> [f64; BATCH] {
    // One array for each field, so that each loads directly into vector registers.
    let (mut words, mut lengths, mut signs) = ([[0; BATCH]; WORDS], [0; BATCH], [0; BATCH]);
    for (at, span) in (0..BATCH).zip(spans) {
        let text = NumberText::<WORDS>::new(bytes, span);
        (0..WORDS).for_each(|word| words[word][at] = text.words[word]);
        (lengths[at], signs[at]) = (text.length, u64::from(text.negative));
    }
    let mut numbers = [0.0; BATCH];
    for (at, number) in numbers.iter_mut().enumerate() {
        let words = std::array::from_fn(|word| words[word][at]);
        *number = NumberText::<WORDS> { words, length: lengths[at], negative: signs[at] != 0 }
            .value(mark);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The bits that [`numbers`] gives for `text`, in a column of up to `longest` bytes.
    fn parsed(text: &str, longest: usize) -> Option<u64> {
        let padded = format!("99999999999999.9,-99999999é.9,{text}\n");
        let span = padded.len() - 1 - text.len()..padded.len() - 1;
        let number = numbers(padded.as_bytes(), std::iter::once(span), longest, b'.')[0];
        (!number.is_nan()).then_some(number.to_bits())
    }

    fn expected(text: &str) -> Option<u64> {
        text.parse::<f64>().ok().map(f64::to_bits)
    }

    #[test]
    fn any_text_gives_what_the_standard_library_makes_of_it_or_nothing() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let letters = "000001234567890123456789012345678901234567899999...-e:/é";
        let letters: Vec<_> = letters.chars().collect();
        for _ in 0..100_000 {
            let length = random.random_range(0..27);
            let text: String =
                (0..length).map(|_| letters[random.random_range(0..letters.len())]).collect();
            let longest = [8, 16, 24][random.random_range(0..3)];
            let must = !text.contains('e') && text.len() <= longest.min(19);
            let parsed = parsed(&text, longest);
            assert!(parsed == expected(&text) || !must && parsed.is_none(), "{text}");
        }
    }

    #[test]
    fn long_numbers_are_rounded_correctly_even_beside_a_tie() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(2);
        for _ in 0..50_000 {
            let value = 10f64.powf(random.random_range(-2.0..17.9));
            // Halfway to the next number, as nearly as 19 digits can come.
            let decimals = 18usize.saturating_add_signed(-value.log10().floor() as isize);
            let units =
                |it: f64| format!("{it:.decimals$}").replace('.', "").parse::<u128>().unwrap();
            let (half, scale) =
                (units(value).midpoint(units(value.next_up())), 10u128.pow(decimals as u32));
            for text in
                [value.to_string(), format!("-{}.{:0decimals$}", half / scale, half % scale)]
            {
                assert_eq!(parsed(&text, 24), expected(&text), "{text}");
            }
        }
    }
}
