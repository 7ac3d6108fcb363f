use std::f64::consts::{FRAC_PI_2, PI};

use super::*;
use crate::model::{Codes, Names};

const NAN: f64 = f64::NAN;

fn values(text: &str) -> Result<Vec<f64>, TermError> {
    let codes: Codes = [Some(0), Some(1), None, Some(1), Some(0)].into_iter().collect();
    let words = Names::new(["female", "male"]);
    let find = |name: &str| match name {
        "x" => Some(Series::Numbers(&[1.0, 2.0, NAN, 8.0, 6.0])),
        "log(x)" | "a*b" | "speed (m, s)" => Some(Series::Numbers(&[5.0, 4.0, 3.0, 0.0, 1.0])),
        "sex" => Some(Series::Words(&codes, &words)),
        _ => None,
    };
    Term::parse(text, &|name| find(name).is_some())?.evaluate(5, &find)
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], within: f64) {
    let close = |(a, b): (&f64, &f64)| (a - b).abs() < within || (a.is_nan() && b.is_nan());
    let same = actual.len() == expected.len() && actual.iter().zip(expected).all(close);
    assert!(same, "{actual:?} is not {expected:?}");
}

#[test]
fn evaluates_each_kind_of_term() {
    let cases = [
        ("diff(x)", [NAN, 1.0, NAN, 6.0, -2.0]),
        ("log-returns(x)", [NAN, 2_f64.ln(), NAN, 4_f64.ln(), 0.75_f64.ln()]),
        ("lag(x, 2)", [NAN, NAN, 1.0, 2.0, NAN]),
        ("lag( diff(x) )", [NAN, NAN, 1.0, NAN, 6.0]),
        ("cos(x, 4)", [0.0, -1.0, NAN, 1.0, -1.0]),
        ("sin(x, 4)", [1.0, 0.0, NAN, 0.0, 0.0]),
        ("sex=male * x", [0.0, 2.0, NAN, 8.0, 0.0]),
        ("sex=other", [0.0, 0.0, NAN, 0.0, 0.0]),
        ("x=2", [0.0, 1.0, NAN, 0.0, 0.0]),
        ("log(x)", [5.0, 4.0, 3.0, 0.0, 1.0]),
        ("lag(speed (m, s), 1)", [NAN, 5.0, 4.0, 3.0, 0.0]),
        ("`a*b`*x", [5.0, 8.0, NAN, 0.0, 6.0]),
    ];
    for (text, expected) in cases {
        assert_close(&values(text).unwrap(), &expected, 1e-12);
    }
}

#[test]
fn errors_name_the_cause() {
    let deep = format!("{}x{}", "diff(".repeat(100), ")".repeat(100));
    let cases = [
        ("lag(x, 0)", "from 1"),
        ("cos(x)", "period"),
        ("diff(x, 2)", "one column"),
        ("x*", "missing"),
        ("diff(y)", "no column \"y\""),
        ("sex*x", "sex=male"),
        ("x=male", "never equals"),
        (&deep, "nests"),
    ];
    for (text, expected) in cases {
        let message = values(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(matches!(values("log(a*b)"), Err(TermError::Domain { row: 3, .. })));
}

#[test]
fn displayed_terms_parse_back() {
    for text in
        ["lag(diff(x), 2)*sex=male", "cos(`t (h)`, 0.5)", "`a``b`=`1,5`", "log(x y)", "log(`t+1`)"]
    {
        assert_eq!(Term::parse(text, &|_| false).unwrap().to_string(), text);
    }
}

#[test]
fn a_lag_is_known_before_its_row_is() {
    let term = Term::parse("lag(diff(y), 2)*x", &|_| false).unwrap();
    assert_eq!((term.lookback(), term.unlagged_columns()), (3, vec!["x"]));
    let field = |name: &str| Some(Field { index: usize::from(name == "x"), words: None });
    let mut evaluator = term.evaluator(&field).unwrap();
    let (mut peeked, mut advanced) = (Vec::new(), Vec::new());
    for y in [1.0, 4.0, 9.0, 16.0, 25.0] {
        peeked.push(evaluator.peek(&[NAN, 2.0]).unwrap());
        advanced.push(evaluator.advance(&[y, 2.0]).unwrap());
    }
    assert_close(&peeked, &[NAN, NAN, NAN, 6.0, 10.0], 1e-12);
    assert_close(&advanced, &peeked, 1e-12);
}

#[test]
fn a_planar_track_turns_anticlockwise() {
    let (x, y) = ([0.0, 3.0, 3.0, 3.0, 3.0, 3.0, 4.0], [0.0, 0.0, 4.0, 2.0, 2.0, 3.0, 3.0]);
    let track = Track::new(&x, &y, Geometry::from_names("Easting", "Northing")).unwrap();
    assert_close(&track.step, &[3.0, 4.0, 2.0, 0.0, 1.0, 1.0, NAN], 1e-12);
    assert_close(&track.angle, &[NAN, FRAC_PI_2, PI, NAN, NAN, -FRAC_PI_2, NAN], 1e-12);
}

#[test]
fn a_geographic_track_follows_great_circles() {
    // East along the equator across the date line, north to 45°, and on along the meridian.
    let (latitude, longitude) = ([0.0, 0.0, 45.0, 46.0], [179.5, -179.5, -179.5, -179.5]);
    let geometry = Geometry::from_names("location-lat", "location-long");
    let track = Track::new(&latitude, &longitude, geometry).unwrap();
    assert_close(&track.step, &[111.195, 5003.779, 111.195, NAN], 1e-3);
    assert_close(&track.angle, &[NAN, FRAC_PI_2, 0.0, NAN], 1e-9);
    // Three points of one great circle, whose bearing changes along it.
    let track = Track::new(&[0.0, 45.0, 0.0], &[0.0, 90.0, 180.0], geometry).unwrap();
    assert_close(&track.angle, &[NAN, 0.0, NAN], 1e-9);
    assert!(Track::new(&longitude, &latitude, geometry).is_err());
}
