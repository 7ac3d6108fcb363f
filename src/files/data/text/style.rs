//! The characters that separate values, and the properties of an alphabet that affect how it is
//! read.

use crate::files::data::alphabet::Alphabet;

/// Whether `letter` separates one value from the next.
pub(super) fn is_separator(letter: char) -> bool {
    letter.is_whitespace()
        || matches!(letter, ',' | ';' | '，' | '；' | '、' | '\u{feff}' | '\u{200b}')
}

/// Whether `letter` is a space that may also occur inside a number.
pub(super) fn is_no_break(letter: char) -> bool {
    matches!(letter, '\u{a0}' | '\u{202f}')
}

/// Whether `letter` is a separator, or a bracket of a pasted list.
pub(super) fn is_boundary(letter: char) -> bool {
    is_separator(letter) || matches!(letter, '[' | ']' | '(' | ')' | '{' | '}')
}

/// Whether `letter` opens or closes a quoted value.
pub(super) fn is_quote(letter: char) -> bool {
    matches!(letter, '\'' | '"' | '‘' | '’' | '“' | '”')
}

/// The length of the call that `text` starts with, as in the pasted `np.float64(` or `array(`.
pub(super) fn call_length(text: &str) -> Option<usize> {
    let name = &text[..text.find(is_boundary)?];
    let known = name.starts_with("np.") || matches!(name, "array" | "tensor" | "c");
    (known && text[name.len()..].starts_with('(')).then_some(name.len() + 1)
}

/// The letters that stand for one of several bases, or for none.
pub(super) const AMBIGUITY_CODES: &str = "NRYSWKMBDHVX-";

/// How an alphabet's symbols are written in text.
#[derive(Clone, Debug, Default)]
pub(super) struct SymbolStyle {
    /// Every symbol is one character, so they may run together.
    pub letters: bool,
    /// The symbols are the bases of DNA or RNA.
    pub nucleotides: bool,
    /// Letters that join the alphabet are made capitals, since FASTA uses case only for masking.
    pub capitals: bool,
    /// Some symbol holds a space.
    pub spaced: bool,
    /// The length in bytes of the longest symbol that contains a boundary, or 0 if none does.
    pub longest_with_boundary: usize,
    /// The name and index of the `unknown` symbol, if its name is more than one character.
    pub unknown: Option<(String, usize)>,
}

impl SymbolStyle {
    pub fn of(symbols: &Alphabet) -> Self {
        let names = &symbols.names;
        let is_letter = |name: &str| name.chars().nth(1).is_none();
        let unknown = symbols
            .unknown
            .map(|code| (names[code].clone(), code))
            .filter(|(name, _)| !is_letter(name));
        let count = names.iter().filter(|name| is_letter(name)).count();
        let has = |base| symbols.find(base).is_some();
        let odd = || names.iter().filter(|name| name.contains(is_boundary));
        Self {
            letters: count + usize::from(unknown.is_some()) == names.len(),
            nucleotides: names.len() <= 6
                && has("A")
                && has("C")
                && has("G")
                && (has("T") || has("U")),
            capitals: false,
            spaced: odd().any(|name| name.contains(char::is_whitespace)),
            longest_with_boundary: odd().map(String::len).max().unwrap_or(0),
            unknown,
        }
    }
}
