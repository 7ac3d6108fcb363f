//! Symbols of any length, between separators.

use super::cache::WordCache;
use super::style::{SymbolStyle, call_length, is_boundary, is_quote};
use crate::files::Result;
use crate::files::data::alphabet::Alphabet;
use crate::files::data::buffer::TextBuffer;
use crate::files::data::draft::push_code;
use crate::files::data::swar;
use crate::math::OutOfMemory;
use crate::model::Codes;

pub(super) struct Words {
    pub style: SymbolStyle,
    cache: WordCache,
}

/// What some text starts with.
enum Token<'a> {
    Declared(usize),
    Value(&'a str),
    Nothing,
}

impl Words {
    pub fn new(style: SymbolStyle) -> Self {
        Self { style, cache: WordCache::default() }
    }

    pub fn scan(
        &mut self,
        text: &str,
        buffer: &TextBuffer,
        symbols: &mut Alphabet,
        codes: &mut Codes,
    ) -> Result<()> {
        let mut at = 0;
        while at < text.len() {
            if let Codes::Bytes(bytes) = codes
                && !self.style.spaced
            {
                at += self.read_cached(&text.as_bytes()[at..], bytes)?;
            }
            let rest = &text[at..];
            let (token, length) = self.token(rest, symbols);
            match token {
                Token::Declared(code) => {
                    self.cache.insert(&rest.as_bytes()[..length], code);
                    push_code(codes, Some(code))?;
                }
                Token::Value(value) => {
                    let code =
                        symbols.code(value).map_err(|error| error.at(buffer.place(value)))?;
                    push_code(codes, code)?;
                }
                Token::Nothing => {}
            }
            at += length;
        }
        Ok(())
    }

    /// Reads words for as long as they are in the cache, and returns the bytes consumed. The ends
    /// of a block's words are all found first, so that no look-up depends on the one before it.
    fn read_cached(&self, text: &[u8], codes: &mut Vec<u8>) -> Result<usize, OutOfMemory> {
        let comma = if self.style.longest_with_boundary == 0 { b',' } else { b' ' };
        let mut done = 0;
        while let Some(block) = text[done..].first_chunk::<72>() {
            let (mut found, mut count, mut start) = ([0; 64], 0, 0);
            let mut ends = swar::blanks(block, comma);
            while ends != 0 {
                let end = ends.trailing_zeros() as usize;
                if end > start {
                    let Some(code) = self.cache.get(&block[start..], end - start) else {
                        break;
                    };
                    found[count % 64] = code;
                    count += 1;
                }
                (start, ends) = (end + 1, ends & (ends - 1));
            }
            codes.try_reserve(count)?;
            codes.extend_from_slice(&found[..count]);
            done += start;
            if ends != 0 || start == 0 {
                break;
            }
        }
        Ok(done)
    }

    /// The token at the start of `text`, and its length.
    fn token<'a>(&self, text: &'a str, symbols: &Alphabet) -> (Token<'a>, usize) {
        if let Some((code, length)) = self.symbol_with_boundary(text, symbols) {
            return (Token::Declared(code), length);
        }
        let Some(first) = text.chars().next() else { return (Token::Nothing, 0) };
        let word = &text[..text.find(is_boundary).unwrap_or(text.len())];
        if word.is_empty() {
            (Token::Nothing, first.len_utf8())
        } else if let Some(code) = symbols.exact(word) {
            (Token::Declared(code), word.len())
        } else if let Some((inside, length)) = quotation(text, first) {
            (Token::Value(inside), length)
        } else if let Some(length) = call_length(text) {
            (Token::Nothing, length)
        } else {
            (symbols.find(word).map_or(Token::Value(word), Token::Declared), word.len())
        }
    }

    /// The index and the length of the longest declared symbol at the start of `text` that contains
    /// a boundary, such as `1,000`.
    fn symbol_with_boundary(&self, text: &str, symbols: &Alphabet) -> Option<(usize, usize)> {
        let candidate = &text[..text.floor_char_boundary(self.style.longest_with_boundary)];
        let stops = |it: char| it == '\n' || !self.style.spaced && it.is_whitespace();
        let candidate = candidate.split(stops).next()?;
        let first_boundary = candidate.find(is_boundary)?;
        let mut ends = candidate.char_indices().rev().take_while(|&(at, _)| at >= first_boundary);
        ends.find_map(|(at, last)| {
            let (name, after) = text.split_at(at + last.len_utf8());
            let whole = is_boundary(last) || after.chars().next().is_none_or(is_boundary);
            Some((whole.then(|| symbols.find(name))??, name.len()))
        })
    }
}

/// The text between the quote that starts `text` and one that ends a value on the same line, and
/// its length with the quotes.
pub(super) fn quotation(text: &str, opening: char) -> Option<(&str, usize)> {
    let rest = text.strip_prefix(is_quote)?;
    let candidate = rest[..rest.floor_char_boundary(256)].split('\n').next()?;
    let closing = match opening {
        '‘' => '’',
        '“' => '”',
        _ => opening,
    };
    let ends_value =
        |at: usize| rest[at + closing.len_utf8()..].chars().next().is_none_or(is_boundary);
    let (at, _) = candidate.match_indices(closing).find(|&(at, _)| at > 0 && ends_value(at))?;
    Some((&rest[..at], opening.len_utf8() + at + closing.len_utf8()))
}
