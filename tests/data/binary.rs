//! Workbooks and Parquet. pandas wrote the files, and Gnumeric converted the workbook.

use rand::{RngExt, SeedableRng};

use super::*;

const BOOKS: [&str; 3] = ["book.xlsx", "book.xls", "book.ods"];
const FRAMES: [&str; 3] = ["snappy.parquet", "gzip.parquet", "zstd.parquet"];

fn content(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn open(name: &str, options: &Options) -> Result<Data, Failure> {
    load(file(name, content(name)), Target::Fit(None), options)
}

#[test]
fn workbooks_and_parquet_files_read_as_tables() {
    for name in BOOKS.into_iter().chain(FRAMES) {
        let data = open(name, &columns(&["x", "ok"])).unwrap();
        let days = data.sequences[0].times.as_ref().unwrap();
        assert!(days.iter().eq(["2024-01-01", "2024-01-02", "2024-01-03"]), "{name}");
        assert_eq!(shown(Ok(data)), "1.5 1 NaN 0 -4 1", "{name}");
    }
    assert_eq!(shown(open(FRAMES[0], &columns(&["word"]))), "NA _ a, \"b\"");
    assert_fails(shown(open("brotli.parquet", &columns(&["x"]))), &["brotli", "snappy"]);
}

#[test]
fn a_sheet_is_chosen_by_name_or_position() {
    let sheet = |name: &str| {
        shown(open(BOOKS[0], &Options { sheet: Some(name.into()), ..columns(&["x"]) }))
    };
    assert_eq!([sheet("data"), sheet("2")], ["1.5 NaN -4"; 2]);
    assert_fails(sheet("Faulty"), &["book.xlsx:4", "n.d."]);
    assert_fails(sheet("Date"), &["did you mean \"Data\""]);
}

#[test]
fn other_binary_files_are_recognised_in_the_error() {
    for (bytes, what) in [
        (&b"\x89HDF\r\n\x1a\n\0"[..], "HDF5"),
        (b"ARROW1\0\0", "Feather"),
        (b"\x01\xff\0\x07", "not"),
    ] {
        let error = shown(load(file("a.dat", bytes), Target::Fit(None), &Options::default()));
        assert!(error.contains(what) && !error.contains("--encoding"), "{error}");
    }
}

#[test]
fn a_damaged_file_gives_an_error_or_data() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    for name in BOOKS.into_iter().chain(FRAMES) {
        let refused = (0..30).filter(|_| {
            let mut bytes = content(name);
            let length = bytes.len();
            (0..8).for_each(|_| bytes[random.random_range(0..length)] = random.random());
            load(file(name, bytes), Target::Fit(None), &columns(&["x"])).is_err()
        });
        assert!(refused.count() > 0, "{name}");
    }
}

#[test]
fn periods_and_zoned_times_are_dates() {
    for (column, wanted) in [
        ("month", ["2023-12-01", "2024-01-01"]),
        ("quarter", ["2023-10-01", "2024-01-01"]),
        ("fiscal year", ["2023-04-01", "2024-04-01"]),
        ("week", ["2023-12-25", "2024-01-01"]),
        ("week to Friday", ["2023-12-30", "2024-01-06"]),
        ("business day", ["2023-12-29", "2024-01-01"]),
        ("early business day", ["1969-12-26", "1969-12-29"]),
        ("Berlin", ["2023-12-30 23:00:00+00:00", "2023-12-31 23:00:00+00:00"]),
    ] {
        let options = flags(|it| (it.columns, it.time) = (vec!["x".into()], Some(column.into())));
        let data = open("periods.parquet", &options).unwrap();
        assert_eq!(Vec::from_iter(data.sequences[0].times.as_ref().unwrap().iter()), wanted);
    }
}
