use hmm_tui::model::Kind;

use super::*;

fn array(kind: &str, fortran: &str, shape: &str, bytes: &[u8]) -> Source {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let length = (header.len() as u16).to_le_bytes();
    file("a.npy", [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), bytes].concat())
}

fn fitted(source: Source) -> String {
    shown(load(source, Target::Fit(None), &Options::default()))
}

#[test]
fn every_kind_of_number() {
    for (kind, bytes, value) in [
        ("<f8", &1.5_f64.to_le_bytes()[..], "1.5"),
        (">f4", &1.5_f32.to_be_bytes(), "1.5"),
        ("<f2", &[0, 0x3e], "1.5"),
        (">i8", &(-7_i64).to_be_bytes(), "-7"),
        ("<u2", &[1, 1], "257"),
        ("|b1", &[1], "1"),
    ] {
        assert_eq!(fitted(array(kind, "False", "(1,)", bytes)), value);
    }
    assert_fails(fitted(array("<c16", "False", "(1,)", &[0; 16])), &["c16", "astype"]);
}

#[test]
fn rows_are_steps_in_either_order() {
    let matrix = |fortran| array("|u1", fortran, "(3, 2)", &[1, 2, 3, 4, 5, 6]);
    assert_eq!(fitted(matrix("False")), "1 2 3 4 5 6");
    assert_eq!(fitted(matrix("True")), "1 4 2 5 3 6");
    assert_eq!(shown(load(matrix("True"), Target::Fit(None), &columns(&["2"]))), "4 5 6");
    let narrow = load(matrix("False"), Target::Model(&gaussian(1)), &Options::default());
    assert_fails(shown(narrow), &["2 columns", "the model has 1"]);
}

#[test]
fn integers_are_symbols_by_name_or_else_by_position() {
    let read = |target| {
        shown(load(array("|i1", "False", "(3, 1)", &[2, 1, 2]), target, &Options::default()))
    };
    let models = [&["2", "1"][..], &["a", "b", "c"], &["a", "b"]].map(categorical);
    assert_eq!(read(Target::Model(&models[0])), "2 1 2");
    assert_eq!(read(Target::Model(&models[1])), "c b c");
    assert_fails(read(Target::Model(&models[2])), &["row 1", "\"2\""]);
    assert_eq!(read(Target::Fit(Some(Kind::Categorical))), "2 1 2");
}

#[test]
fn an_invalid_header_is_refused() {
    assert_fails(fitted(array("<f8", "False", "(1000000000000,)", &[0; 8])), &["ends before"]);
    for shape in ["(99999999999, 99999999999)", "(-1,)", &"(".repeat(500)] {
        assert_fails(fitted(array("<f8", "False", shape, &[])), &["header"]);
    }
    assert_fails(fitted(file("a.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff")), &["header"]);
}
