//! Excel and OpenDocument workbooks.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hmm_tui_fuzz::read("a.xlsx", input));
