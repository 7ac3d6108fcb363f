//! A direct-mapped cache from words of up to eight bytes to their codes. A word is packed into one
//! integer, so a look-up takes a multiplication and one comparison.

use crate::model::Codes;

/// The bits of the hash, which set the size of the cache.
const BITS: u32 = 10;
/// No word of UTF-8 has these bytes.
const NO_WORD: u64 = u64::MAX;

pub(super) struct WordCache(Box<[(u64, u8); 1 << BITS]>);

impl Default for WordCache {
    fn default() -> Self {
        Self(Box::new([(NO_WORD, 0); _]))
    }
}

impl WordCache {
    /// The code of the first `length` bytes of `text`, if it is in the cache.
    #[inline(always)]
    pub fn get(&self, text: &[u8], length: usize) -> Option<u8> {
        let bytes = text.first_chunk().filter(|_| (1..=8).contains(&length))?;
        let word = u64::from_le_bytes(*bytes) << (64 - 8 * length);
        let (known, code) = self.0[slot(word)];
        (known == word).then_some(code)
    }

    pub fn insert(&mut self, word: &[u8], code: usize) {
        if word.len() <= 8 && code < Codes::BYTE_GAP.into() {
            let word = word.iter().fold(0, |all, &byte| all >> 8 | u64::from(byte) << 56);
            self.0[slot(word)] = (word, code as u8);
        }
    }
}

#[inline(always)]
fn slot(word: u64) -> usize {
    ((word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BITS)) as usize
}
