//! Parquet files.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hmm_tui_fuzz::read("a.parquet", input));
