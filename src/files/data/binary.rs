//! Helpers for the readers of binary formats, and the recognition of formats that are not read.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::files::{Error, Result};

/// The first bytes of each kind of file, its description, and the suggested fix.
const SIGNATURES: [(&[u8], &str, &str); 20] = [
    (b"\x1f\x8b", "compressed with gzip", "end its name in .gz, or pipe it through zcat"),
    (b"BZh9", "compressed with bzip2", UNPACK),
    (b"\xfd7zXZ", "compressed with xz", UNPACK),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (
        b"PK\x03\x04",
        "a zip archive, an .npz file or a workbook",
        "unpack it, or for a workbook add --input workbook",
    ),
    (b"\xd0\xcf\x11\xe0", "an Office document", "for a workbook, add --input workbook"),
    (b"PAR1", "a Parquet file", "add --input parquet"),
    (b"\x93NUMPY", "a NumPy array", "add --input npy"),
    (b"ARROW1", "a Feather or Arrow file", EXPORT),
    (b"\x89HDF", "an HDF5 or NetCDF file", EXPORT),
    (b"CDF\x01", "a NetCDF file", EXPORT),
    (b"MATLAB 5", "a MATLAB file", EXPORT),
    (b"SQLite format", "an SQLite database", EXPORT),
    (b"<stata_dta>", "a Stata file", EXPORT),
    (b"$FL2", "an SPSS file", EXPORT),
    (b"\x80\x04\x95", "a Python pickle", EXPORT),
    (b"\x80\x05\x95", "a Python pickle", EXPORT),
    (b"%PDF-", "a PDF document", EXPORT),
    (b"\x89PNG", "a PNG image", EXPORT),
];
const UNPACK: &str = "unpack it first";
const EXPORT: &str = "save the data as CSV, Parquet or .npy";

/// The error for a source that starts with `bytes`, if they show that it is not text.
pub(super) fn refusal(name: &str, bytes: &[u8]) -> Option<Error> {
    // R's data files start like any gzip file, so they are recognised by their names.
    let is_r = [".rds", ".rdata", ".rda"].iter().any(|it| name.to_lowercase().ends_with(it));
    let known = SIGNATURES.iter().find(|(start, ..)| bytes.starts_with(start));
    let (what, mend) =
        if is_r { ("an R data file", EXPORT) } else { known.map(|it| (it.1, it.2))? };
    Some(Error::new(format!("it is {what}, not text")).mend(mend))
}

/// The error for a file that a library could not read as `what`.
pub(super) fn damaged(what: &str, reason: impl Display) -> Error {
    let reason: String = reason.to_string().chars().take(200).collect();
    Error::new(format!("it cannot be read as {what}: {reason}"))
}

/// Adds `text` to a row of CSV.
pub(super) fn push_quoted(text: &str, out: &mut Vec<u8>) {
    out.extend(["\"", &text.replace('"', "\"\""), "\""].into_iter().flat_map(str::bytes));
}

/// Runs a library's reader of `what`. Those for workbooks and Parquet panic on some damaged files.
/// That is bad input, so it becomes an error and is not reported as a crash.
pub(super) fn catch_panic<T>(what: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_EXPECTED.get() {
                report(panic);
            }
        }));
    });
    IS_EXPECTED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_EXPECTED.set(false);
    outcome.unwrap_or_else(|_| Err(damaged(what, "it is damaged")))
}
