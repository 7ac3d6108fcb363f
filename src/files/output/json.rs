//! JSON through serde_json, for results that may be far too large to hold.
//!
//! Arrays are iterators, which are consumed as they are written. Text that is JSON already, such as
//! a part that another thread has written, passes through serde as bytes.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeSeq, Serializer};
use serde_json::ser::{CompactFormatter, Formatter};

use super::Label;
use crate::math::Wide;

/// Writes `value` compactly. Numbers that are not finite are `null`.
pub fn write(out: impl Write, value: &impl Serialize) -> serde_json::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(out, Verbatim))
}

/// The compact format, except that bytes are written as they are, and −0 as 0.
struct Verbatim;

impl Formatter for Verbatim {
    #[inline]
    fn write_byte_array<W: ?Sized + Write>(&mut self, out: &mut W, json: &[u8]) -> io::Result<()> {
        out.write_all(json)
    }

    #[inline]
    fn write_f64<W: ?Sized + Write>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        CompactFormatter.write_f64(out, value + 0.0)
    }
}

/// Text that is JSON already. Only [`write`] passes it through.
pub struct Raw<'a>(pub &'a [u8]);

impl Serialize for Raw<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// The label must have been made for JSON.
impl Serialize for Label {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Raw(self.as_str().as_bytes()).serialize(serializer)
    }
}

/// A number that keeps its digits and its exponent past the range of `f64`.
pub struct WideNumber(pub Wide);

impl Serialize for WideNumber {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fits() {
            serializer.serialize_f64(self.0.to_f64())
        } else {
            Raw(self.0.to_string().as_bytes()).serialize(serializer)
        }
    }
}

/// An array of the items of the iterator that a function returns.
pub struct Array<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Array<F> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// Adds the items of `part`, which is the text of an array, to the array being written.
pub fn extend<A: SerializeSeq>(array: &mut A, part: &[u8]) -> Result<(), A::Error> {
    match part {
        [b'[', items @ .., b']'] if !items.is_empty() => array.serialize_element(&Raw(items)),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::output::Format;

    #[test]
    fn keeps_exponents_past_the_range_of_f64() {
        let tiny = Wide::from(0.5) * Wide::from(1e-300) * Wide::from(1e-300);
        let label = Label::new(Format::Json, "a\"b");
        let mut out = Vec::new();
        write(&mut out, &(WideNumber(tiny), Array(|| [-0.0, f64::NAN]), label)).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), format!(r#"[{tiny},[0.0,null],"a\"b"]"#));
        assert!(tiny.to_string().ends_with("e-601"));
    }
}
