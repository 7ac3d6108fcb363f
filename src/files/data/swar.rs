//! Searches eight bytes at a time, as one integer (SIMD within a register). Values are too short
//! for a call to `memchr` to pay off, and a loop over their bytes would mispredict where each one
//! ends.

/// A one in each byte.
pub(super) const ONES: u64 = u64::MAX / 255;

/// Sets the high bit of the first byte of `word` that is below `limit`. Later bytes are
/// unspecified.
#[inline]
pub(super) fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7)
}

/// Like [`below`], for the first byte of `word` that is `byte`.
#[inline]
pub(super) fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// A bit for each of the first 64 bytes of `block` that is a space, a tab, a line break or `other`.
#[inline]
pub(super) fn blanks(block: &[u8; 72], other: u8) -> u64 {
    let is_blank = |byte: u8| (byte == b' ') | (byte == b'\t') | (byte == b'\n') | (byte == other);
    let flags: [u8; 64] = std::array::from_fn(|at| is_blank(block[at]).into());
    // The product gathers the low bit of each byte in the top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
}

/// The index of the first byte from `at` on that `mark` flags, or else the length of `bytes`.
#[inline]
pub(super) fn find(bytes: &[u8], mut at: usize, mark: impl Fn(u64) -> u64) -> usize {
    while let Some(&chunk) = bytes[at..].first_chunk() {
        match mark(u64::from_le_bytes(chunk)) {
            0 => at += 8,
            marks => return at + marks.trailing_zeros() as usize / 8,
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| mark(byte.into()) & 0x80 == 0).count()
}
