//! Symbols of one character each, which may run together. Genomes are read this way, so each byte
//! value is interpreted once and then looked up in a table.

use super::style::{AMBIGUITY_CODES, SymbolStyle, call_length, is_boundary, is_quote};
use crate::files::Result;
use crate::files::data::alphabet::{Alphabet, GAPS};
use crate::files::data::buffer::TextBuffer;
use crate::files::data::draft::push_code;
use crate::math::OutOfMemory;
use crate::model::Codes;

// An entry of the table has a code in its low byte, and above it three one-byte counters, which a
// block of bytes cannot overflow.
const STEP: u32 = 1 << 8;
const AMBIGUOUS: u32 = 1 << 16;
const UNKNOWN: u32 = 1 << 24;
const BLOCK: usize = 128;

pub(super) struct Letters {
    pub style: SymbolStyle,
    /// How many ambiguity codes were read as gaps.
    pub ambiguous: usize,
    table: [u32; 256],
}

impl Letters {
    pub fn new(style: SymbolStyle) -> Self {
        Self { style, ambiguous: 0, table: [UNKNOWN; 256] }
    }

    /// The length of `tail` without any ending that may be the start of the unknown symbol's name.
    pub fn complete(&self, tail: &str) -> usize {
        let name = self.style.unknown.as_ref().map_or("", |(name, _)| name);
        let mut starts = name.char_indices().rev().map(|(at, _)| &name[..at]);
        starts.find_map(|start| tail.strip_suffix(start)).unwrap_or(tail).len()
    }

    pub fn scan(
        &mut self,
        text: &str,
        buffer: &TextBuffer,
        symbols: &mut Alphabet,
        codes: &mut Codes,
    ) -> Result<()> {
        let mut rest = text;
        while !rest.is_empty() {
            let (block, _) = rest.as_bytes().split_at(rest.len().min(BLOCK));
            if let Codes::Bytes(bytes) = codes
                && self.look_up(block, bytes)?
            {
                rest = &rest[block.len()..];
                continue;
            }
            let left = rest.len() - block.len();
            while rest.len() > left {
                rest = &rest[self.read_letter(rest, buffer, symbols, codes)?..];
            }
        }
        Ok(())
    }

    /// Translates a block without branches. Returns false, and adds nothing, if one of its bytes is
    /// not in the table yet.
    #[inline]
    fn look_up(&mut self, block: &[u8], codes: &mut Vec<u8>) -> Result<bool, OutOfMemory> {
        let (mut found, mut counters) = ([0; 256], 0_u32);
        for &byte in block {
            let entry = self.table[usize::from(byte)];
            found[usize::from(counters as u8)] = entry as u8;
            counters += entry >> 8;
        }
        let [steps, ambiguous, 0, _] = counters.to_le_bytes() else { return Ok(false) };
        codes.try_reserve(steps.into())?;
        codes.extend_from_slice(&found[..steps.into()]);
        self.ambiguous += usize::from(ambiguous);
        Ok(true)
    }

    /// Reads the first character of `text` without the table, adds it to the table if possible, and
    /// returns its length.
    fn read_letter(
        &mut self,
        text: &str,
        buffer: &TextBuffer,
        symbols: &mut Alphabet,
        codes: &mut Codes,
    ) -> Result<usize> {
        let Some(mut letter) = text.chars().next() else { return Ok(0) };
        let typed = &text[..letter.len_utf8()];
        let mut is_cacheable = letter.is_ascii();
        if let Some((name, code)) = &self.style.unknown {
            if text.starts_with(name) {
                push_code(codes, Some(*code))?;
                return Ok(name.len());
            }
            is_cacheable &= !name.starts_with(letter);
        }
        if let Some(length) = call_length(&text[..text.floor_char_boundary(16)])
            .filter(|_| symbols.exact("(").is_none())
        {
            return Ok(length);
        }
        if self.style.nucleotides && !symbols.is_open() && symbols.find(typed).is_none() {
            // RNA has U where DNA has T.
            letter = match letter.to_ascii_uppercase() {
                'U' => 'T',
                'T' => 'U',
                _ => letter,
            };
        }
        if self.style.capitals {
            letter.make_ascii_uppercase();
        }
        let mut utf8 = [0; 4];
        let name = &*letter.encode_utf8(&mut utf8);
        let (counters, code) = match symbols.find(name) {
            Some(code) if letter != '\n' => (STEP, Some(code)),
            _ if is_boundary(letter) || is_quote(letter) => (0, None),
            _ if GAPS.contains(&name) => (STEP, None),
            _ if self.style.nucleotides
                && AMBIGUITY_CODES.contains(letter.to_ascii_uppercase()) =>
            {
                self.ambiguous += 1;
                (STEP | AMBIGUOUS, None)
            }
            _ => {
                is_cacheable = false;
                (STEP, symbols.read_unlisted(name).map_err(|error| error.at(buffer.place(typed)))?)
            }
        };
        if counters != 0 {
            push_code(codes, code)?;
        }
        if is_cacheable && code < Some(Codes::BYTE_GAP.into()) {
            let byte = code.unwrap_or(Codes::BYTE_GAP.into()) as u32;
            self.table[usize::from(typed.as_bytes()[0])] = counters | byte;
        }
        Ok(typed.len())
    }
}
