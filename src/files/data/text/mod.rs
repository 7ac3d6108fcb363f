//! Text and FASTA. This file finds where sequences begin and end, and a scanner reads their values.

mod cache;
mod guess;
mod letters;
mod mixed;
mod numbers;
mod style;
mod words;
mod write;

pub(super) use guess::{has_wanted_columns, is_table};
pub use write::{TextWriter, write_text};

use self::letters::Letters;
use self::numbers::Numbers;
use self::style::{SymbolStyle, is_boundary, is_no_break, is_separator};
use self::words::Words;
use super::alphabet::{Alphabet, check_length};
use super::buffer::{TextBuffer, first_line};
use super::draft::{Draft, push_code};
use super::sink::Sink;
use crate::files::{Error, Result};
use crate::model::{Codes, Split, counted, limits, quoted};

/// The comment that marks written numbers as already transformed.
const IN_MODEL_UNITS: &str = "# in the model's units";

/// The reader for each way of writing values.
enum Scanner {
    Letters(Box<Letters>),
    Words(Words),
    Numbers(Numbers),
    Mixed,
    Tagged,
}

pub(super) struct TextParser {
    name: String,
    fasta: bool,
    /// Whether the text was given on the command line or in a model, and so is in the model's
    /// units.
    inline: bool,
    scanner: Option<Scanner>,
    split: Split,
    /// Whether each line starts with its position, as R prints a vector.
    indexed: bool,
    /// The name on the last `>` line.
    record_name: Option<String>,
    /// How many sequences have been begun since that line.
    record_parts: usize,
    /// Whether the next value continues the last sequence.
    open: bool,
    /// Whether the line has been blank so far.
    blank: bool,
    /// Whether the line is one of FASTA's comments, which start with `;`.
    in_comment: bool,
}

impl TextParser {
    pub fn new(name: String, fasta: bool, inline: bool) -> Self {
        Self {
            name,
            fasta,
            inline,
            scanner: None,
            split: Split::None,
            indexed: false,
            record_name: None,
            record_parts: 0,
            open: false,
            blank: true,
            in_comment: false,
        }
    }

    /// Reads every complete value, and returns the bytes consumed.
    pub fn parse(&mut self, buffer: &TextBuffer, sink: &mut Sink) -> Result<usize> {
        if buffer.text.is_empty() && self.scanner.is_none() {
            return Ok(0);
        }
        let mut scanner = self.scanner.take().map_or_else(|| self.start(buffer, sink), Ok)?;
        let text = &buffer.text[..complete(buffer, &scanner)?];
        let has_comments = self.fasta && memchr::memchr(b';', text.as_bytes()).is_some();
        let by_line =
            self.split != Split::None || sink.width > Some(1) || self.indexed || has_comments;
        let mut rest = text;
        while !rest.is_empty() {
            let line_start = rest.len() < text.len() || buffer.column == 0;
            let marked = line_start && rest.starts_with(MARKS.map(char::from));
            let length = if by_line || marked || self.in_comment {
                first_line(rest).len()
            } else {
                unmarked_length(rest)
            };
            let stretch;
            (stretch, rest) = rest.split_at(length);
            self.in_comment =
                self.fasta && if line_start { stretch.starts_with(';') } else { self.in_comment };
            if self.in_comment {
                continue;
            }
            if !(marked
                && self
                    .read_mark(stretch, &scanner, sink)
                    .map_err(|it| it.at(buffer.place(stretch)))?)
            {
                let values = after_index(stretch).filter(|_| self.indexed && line_start);
                self.scan(values.unwrap_or(stretch), &mut scanner, buffer, sink)?;
            }
        }
        if buffer.ended {
            self.end_line(&text[text.len()..], buffer, sink)?;
            if let Scanner::Letters(letters) = &scanner
                && letters.ambiguous > 0
            {
                let count = counted(letters.ambiguous, "ambiguity code");
                sink.notes.push(format!("read {count}, such as N, as missing"));
            }
        }
        self.scanner = Some(scanner);
        Ok(text.len())
    }

    /// Chooses the scanner, the split and the transform from the start of the text.
    fn start(&mut self, buffer: &TextBuffer, sink: &mut Sink) -> Result<Scanner> {
        let flags = &sink.options.reading;
        self.indexed = buffer.text.trim_start().starts_with("[1] ")
            && after_index(&buffer.text).is_some()
            && sink.symbols.exact("[1]").is_none();
        let own = sink.model_reading.split.filter(|_| !buffer.text.starts_with('>'));
        self.split = flags.split.or(own).unwrap_or(Split::None);
        if self.inline || buffer.text.lines().take(2).any(|line| line == IN_MODEL_UNITS) {
            sink.skip_transform();
        } else {
            sink.choose_transform(false);
        }
        if sink.options.tagged {
            if *sink.numeric.get_or_insert(false) {
                return Err(Error::new("--tagged reads words, and the model is over numbers"));
            }
            self.split = Split::Lines;
            return Ok(Scanner::Tagged);
        }
        let style = match sink.fitting {
            true => guess::symbol_style(buffer, self.fasta, self.split, sink)?,
            false => SymbolStyle::of(&sink.symbols),
        };
        if sink.numeric == Some(true) && sink.width == Some(1) && !self.inline && !self.indexed {
            guess::note_columns(buffer, self.split, sink);
        }
        Ok(match sink.numeric {
            Some(true) if sink.is_mixed() => Scanner::Mixed,
            Some(true) => {
                Scanner::Numbers(Numbers::new(sink.options.decimal, sink.width.unwrap_or(1)))
            }
            _ if style.letters && !starts_with_float(&buffer.text, &sink.symbols) => {
                Scanner::Letters(Box::new(Letters::new(style)))
            }
            _ => Scanner::Words(Words::new(style)),
        })
    }

    /// Handles a line that starts with one of [`MARKS`]. Returns false if the line is values after
    /// all.
    fn read_mark(&mut self, line: &str, scanner: &Scanner, sink: &mut Sink) -> Result<bool> {
        let is_data = match scanner {
            Scanner::Tagged => {
                !line.starts_with("```") && line.split_whitespace().all(|it| it.contains('/'))
            }
            Scanner::Numbers(_) | Scanner::Mixed => false,
            Scanner::Letters(_) => is_declared(line, &sink.symbols, true),
            Scanner::Words(_) => is_declared(line, &sink.symbols, false),
        };
        let Some(title) = line.strip_prefix('>').filter(|_| !is_data) else {
            // In text that may hold any word, `#` may be one.
            let any_word = sink.symbols.unknown.is_some();
            let comment = line.starts_with("# ") && !any_word || sink.numeric == Some(true);
            return Ok(!is_data && (comment || line.starts_with("```")));
        };
        // A FASTA id is one word, but a name that this program wrote may be several.
        let whole = !self.fasta && !matches!(scanner, Scanner::Letters(it) if it.style.nucleotides);
        let name = if whole { title.trim() } else { title.split_whitespace().next().unwrap_or("") };
        check_length(name)?;
        self.record_name = Some(name.to_owned()).filter(|name| !name.is_empty());
        self.record_parts = 0;
        self.open = false;
        if self.split == Split::None {
            self.begin(sink)?;
        }
        Ok(true)
    }

    fn begin(&mut self, sink: &mut Sink) -> Result<()> {
        self.record_parts += 1;
        let name = self.record_name.as_ref().unwrap_or(&self.name);
        sink.begin(match self.split {
            Split::None => name.clone(),
            _ => [name, ":", itoa::Buffer::new().format(self.record_parts)].concat(),
        })?;
        self.open = true;
        Ok(())
    }

    fn scan(
        &mut self,
        text: &str,
        scanner: &mut Scanner,
        buffer: &TextBuffer,
        sink: &mut Sink,
    ) -> Result<()> {
        let blank = text.trim_start().is_empty();
        self.blank &= blank;
        let spaces_count = || text != "\n" && sink.symbols.exact(" ").is_some();
        if !self.open && (!blank || spaces_count()) {
            self.begin(sink)?;
        }
        if let Some(draft) = sink.drafts.last_mut().filter(|_| self.open) {
            match scanner {
                Scanner::Letters(it) => {
                    let has_commas = sink.symbols.exact(",").is_some();
                    with_gaps(text, has_commas, &mut draft.codes, |part, codes| {
                        it.scan(part, buffer, &mut sink.symbols, codes)
                    })?;
                }
                Scanner::Words(it) => {
                    let has_commas = it.style.longest_with_boundary > 0;
                    with_gaps(text, has_commas, &mut draft.codes, |part, codes| {
                        it.scan(part, buffer, &mut sink.symbols, codes)
                    })?;
                }
                Scanner::Numbers(it) => {
                    let width = sink.width.unwrap_or(1);
                    let from = draft.numbers.len() / width * width;
                    it.scan(text, buffer, &sink.rules, draft)?;
                    sink.rules
                        .check_steps(draft, from, width)
                        .map_err(|it| it.at(buffer.place(text)))?;
                }
                Scanner::Mixed => mixed::scan(text, buffer, sink)?,
                Scanner::Tagged => {
                    for pair in text
                        .split([' ', '\t', '\n', '\u{a0}', '\u{3000}'])
                        .filter(|it| !it.is_empty())
                    {
                        tag(pair, &mut sink.symbols, &mut sink.states, draft)
                            .map_err(|error| error.at(buffer.place(pair)))?;
                    }
                }
            }
        }
        if text.ends_with('\n') { self.end_line(text, buffer, sink) } else { Ok(()) }
    }

    fn end_line(&mut self, line: &str, buffer: &TextBuffer, sink: &Sink) -> Result<()> {
        self.open &= !(self.split == Split::Lines || self.split == Split::Paragraphs && self.blank);
        self.blank = true;
        let (width, draft) = (sink.width.unwrap_or(1), sink.drafts.last());
        match draft.map_or(0, |draft| draft.numbers.len() % width) {
            0 => Ok(()),
            over => {
                Err(Error::new(format!("this line ends after {over} of a step's {width} numbers"))
                    .at(buffer.place(line))
                    .mend("write each step on one line, with ? for a missing number"))
            }
        }
    }
}

/// Scans the symbols in `text`, with a gap wherever two commas have nothing between them, unless
/// the symbols themselves may have commas.
fn with_gaps(
    mut text: &str,
    has_commas: bool,
    codes: &mut Codes,
    mut scan: impl FnMut(&str, &mut Codes) -> Result<()>,
) -> Result<()> {
    // On a short line, looking for one byte is much faster than looking for two.
    if has_commas || memchr::memchr(b',', text.as_bytes()).is_none() {
        return scan(text, codes);
    }
    while let Some(at) = memchr::memmem::find(text.as_bytes(), b",,") {
        scan(&text[..=at], codes)?;
        push_code(codes, None)?;
        text = &text[at + 1..];
    }
    scan(text, codes)
}

/// What starts a line that names a sequence, a comment, or the fence of pasted Markdown.
const MARKS: [u8; 3] = *b">#`";

/// What follows the position, such as `[11]`, with which R starts a line of values.
fn after_index(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('[')?;
    let values = rest.trim_start_matches(|it: char| it.is_ascii_digit()).strip_prefix("] ")?;
    Some(values).filter(|values| !values.trim_start().starts_with('['))
}

/// Whether a line that starts with a mark starts with the model's symbols, and so is values.
fn is_declared(line: &str, symbols: &Alphabet, letters: bool) -> bool {
    let word = line.split(char::is_whitespace).next().unwrap_or_default();
    let declared = |text: &str| symbols.names.position(text).is_some();
    if letters {
        let mut utf8 = [0; 4];
        let is_value = |letter: char| letter == '?' || declared(letter.encode_utf8(&mut utf8));
        return word.chars().all(is_value);
    }
    declared(word) || declared(line.trim_end_matches('\n'))
}

/// Whether symbols that are digits have been saved as floats, as `numpy.savetxt` does.
fn starts_with_float(text: &str, symbols: &Alphabet) -> bool {
    let first = text.split(is_boundary).find(|word| !word.is_empty()).unwrap_or_default();
    first.contains('.') && symbols.exact(".").is_none() && symbols.find_value(first).is_some()
}

/// The length of the text that ends in a complete value, however the source continues.
fn complete(buffer: &TextBuffer, scanner: &Scanner) -> Result<usize> {
    let text = &buffer.text;
    let lines = buffer.whole_lines().len();
    let tail = &text[lines..];
    let after_last = |ends: &dyn Fn(char) -> bool| tail.trim_end_matches(|it| !ends(it)).len();
    let marked = (lines > 0 || buffer.column == 0) && tail.starts_with(MARKS.map(char::from));
    let more = match scanner {
        _ if buffer.ended => tail.len(),
        _ if marked => 0,
        Scanner::Letters(letters) => letters.complete(tail),
        Scanner::Words(words) if words.style.spaced => 0,
        Scanner::Mixed => 0,
        _ => match after_last(&|it| it.is_whitespace() && !is_no_break(it)) {
            // Only a space shows whether a comma is part of a value, so commas are a last resort.
            0 if tail.len() > 2 * limits::NAME_BYTES => {
                let length = after_last(&is_separator);
                let word = &tail[length..];
                check_length(word).map_err(|error| error.at(buffer.place(word)))?;
                length
            }
            length => length,
        },
    };
    Ok(lines + more)
}

/// The length of the lines before the next one that starts with a mark.
fn unmarked_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut marks = memchr::memchr3_iter(MARKS[0], MARKS[1], MARKS[2], bytes);
    marks.find(|&at| at > 0 && bytes[at - 1] == b'\n').unwrap_or(text.len())
}

/// Reads one `word/TAG`.
fn tag(pair: &str, words: &mut Alphabet, tags: &mut Alphabet, draft: &mut Draft) -> Result<()> {
    let halves = pair.rsplit_once('/').filter(|(word, tag)| !word.is_empty() && !tag.is_empty());
    let Some((word, tag)) = halves else {
        return Err(Error::new(format!("{} is not a word and its tag", quoted(pair)))
            .mend("write each as word/TAG"));
    };
    let code = |names: &mut Alphabet, name| match names.find(name) {
        None => names.read_unlisted(name),
        code => Ok(code),
    };
    let (word, tag) = (code(words, word)?, code(tags, tag)?);
    push_code(&mut draft.codes, word)?;
    Ok(push_code(draft.labels.get_or_insert_default(), tag)?)
}
