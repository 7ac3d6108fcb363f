//! From a source's bytes to windows of text in which every line break is `\n`.

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::binary;
use super::source::Bytes;
use crate::files::{Error, Result};
use crate::model::quoted;

/// One block of decoded text.
#[derive(Default)]
pub(super) struct Window {
    pub text: String,
    /// Whether the source ends here.
    pub last: bool,
    /// The decoding error that cut the text short, if any. It has no line number yet.
    pub error: Option<Error>,
}

pub(super) struct Decoding {
    pub bytes: Bytes,
    decoder: Decoder,
    raw: Vec<u8>,
    /// Whether the last window ended in `\r`, so that a `\n` may complete that line break.
    after_return: bool,
    /// The start of a line that was kept out of the last window.
    held: String,
}

impl Decoding {
    pub fn new(bytes: Bytes, encoding: Option<&str>, window: usize) -> Result<Self> {
        let named = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::new(format!("there is no encoding called {}", quoted(label)))
                    .mend("try utf-8, utf-16, windows-1252, latin1, gbk, big5, shift_jis or euc-kr")
            })
        };
        let decoder = encoding.map_or(Ok(UTF_8), named)?.new_decoder();
        Ok(Self { bytes, decoder, raw: vec![0; window], after_return: false, held: String::new() })
    }

    /// Reads a whole window. With `whole_lines`, an unfinished last line is held back for the next
    /// one. A table's parser then consumes all of each window, so the next need not be appended to
    /// a remainder.
    pub fn fill(&mut self, window: &mut Window, whole_lines: bool) -> Result<()> {
        let count = self.bytes.read_full(&mut self.raw)?;
        self.decode(count, count < self.raw.len(), window);
        if whole_lines
            && !window.last
            && window.error.is_none()
            && let Some(end) = memchr::memrchr(b'\n', window.text.as_bytes())
        {
            self.held.extend([window.text.drain(end + 1..).as_str()]);
        }
        Ok(())
    }

    /// Reads whatever has arrived, and returns whether anything had. A source that `grows` never
    /// ends.
    pub fn poll(&mut self, window: &mut Window, grows: bool) -> Result<bool> {
        let count = self.bytes.read_some(&mut self.raw)?;
        self.decode(count, count == 0 && !grows, window);
        Ok(count > 0)
    }

    fn decode(&mut self, count: usize, last: bool, window: &mut Window) {
        let (text, start) = (&mut window.text, self.held.len());
        text.clear();
        text.reserve(start + self.decoder.max_utf8_buffer_length(count).unwrap_or_default());
        text.push_str(self.held.drain(..).as_str());
        let (outcome, _) =
            self.decoder.decode_to_string_without_replacement(&self.raw[..count], text, last);
        let zero_or_return = memchr::memchr2(0, b'\r', text.as_bytes());
        self.unify_line_breaks(text, start, zero_or_return.is_some());
        let zero = zero_or_return.and_then(|_| memchr::memchr(0, text.as_bytes()));
        text.truncate(zero.unwrap_or(text.len()));
        let cause = match (zero, outcome) {
            (Some(_), _) => Some("this is not text: it holds a zero byte".into()),
            (None, DecoderResult::InputEmpty) => None,
            (None, _) => Some(format!("this is not {} text", self.decoder.encoding().name())),
        };
        let mend = || match zero {
            // Only text in UTF-16 has a zero in every other byte.
            Some(0 | 1)
                if self.raw[..count].iter().take(64).filter(|&&it| it == 0).count() * 3
                    > count.min(64) =>
            {
                "if it is UTF-16, add --encoding utf-16le or utf-16be"
            }
            _ if self.raw[..count].contains(&0) => "save the data as CSV, Parquet or .npy",
            _ => "name its encoding, as in --encoding windows-1252, gbk, shift_jis or utf-16",
        };
        window.error = cause.map(|cause: String| {
            let known = binary::refusal(&self.bytes.name, &self.raw[..count]);
            known.unwrap_or_else(|| Error::new(cause).mend(mend()))
        });
        window.last = last;
    }

    fn unify_line_breaks(&mut self, text: &mut String, start: usize, may_have_returns: bool) {
        if text.len() == start {
            return;
        }
        let split_pair = self.after_return && text[start..].starts_with('\n');
        self.after_return = text.ends_with('\r');
        if !split_pair && !may_have_returns {
            return;
        }
        let new = text.split_off(start);
        let mut from = usize::from(split_pair);
        for at in memchr::memchr_iter(b'\r', new.as_bytes()) {
            text.push_str(&new[from..at]);
            from = at + 1;
            if !new[from..].starts_with('\n') {
                text.push('\n');
            }
        }
        text.push_str(&new[from..]);
    }
}
