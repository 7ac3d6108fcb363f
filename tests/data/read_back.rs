//! Whatever is written reads back as the same data.

use std::path::Path;

use hmm_tui::files::output::DataFile;
use hmm_tui::model::{Split, Transform};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

const FILES: [&str; 7] = ["a.csv", "a.tsv", "a.json", "a.txt", "a.csv.gz", "a.fa", "a.npy"];
/// Names that a reader or a spreadsheet could take for something else.
const NAMES: [&str; 22] = [
    "a",
    "-1",
    "09",
    "9",
    "1.5",
    "1,5",
    "NA",
    "?",
    ".",
    "null",
    "=1+1",
    "+",
    "a b",
    "x;y",
    "\"",
    "#",
    "Total",
    "sequence",
    "红",
    "2024-01-01",
    "yes",
    "'a",
];

/// A model's `[data]` table, none of which may apply to data that was written for that model.
fn readings(width: usize, numeric: bool) -> impl Strategy<Value = Reading> {
    let names = select(vec![vec![], vec!["price", "b c"], vec!["step", "time"], vec!["3", "2"]]);
    (names, any::<[bool; 4]>()).prop_map(move |(names, on)| Reading {
        columns: names.into_iter().take(width).map(String::from).collect(),
        by: on[0].then(|| "id".into()),
        time: on[1].then(|| "day".into()),
        split: on[2].then_some(Split::Paragraphs),
        transform: (on[3] && numeric).then_some(Transform::Diff),
        ..Reading::default()
    })
}

fn symbol_data() -> impl Strategy<Value = (Model, Vec<Values>)> {
    subsequence(&NAMES[..], 2..6).prop_flat_map(|symbols| {
        let codes = prop::collection::vec(prop::option::weighted(0.8, 0..symbols.len()), 1..8);
        let values = codes.prop_map(|codes| Values::Symbols(codes.into_iter().collect()));
        let model =
            readings(1, false).prop_map(move |reading| Model { reading, ..categorical(&symbols) });
        (model, prop::collection::vec(values, 1..3))
    })
}

fn number_data() -> impl Strategy<Value = (Model, Vec<Values>)> {
    (1..3_usize).prop_flat_map(|width| {
        let number =
            prop_oneof![-1e9..1e9, select(vec![f64::NAN, 0.0, -1.0, 1.234, 20240101.0, 1e-300])];
        let rows = prop::collection::vec(prop::collection::vec(number, width), 1..8);
        let values = rows.prop_map(|rows| Values::Numbers(Matrix::from_rows(&rows)));
        let model =
            readings(width, true).prop_map(move |reading| Model { reading, ..gaussian(width) });
        (model, prop::collection::vec(values, 1..3))
    })
}

/// A column of counts beside one of symbols.
fn mixed_data() -> impl Strategy<Value = (Model, Vec<Values>)> {
    let row = (select(vec![f64::NAN, 0.0, 7.0]), select(vec![f64::NAN, 0.0, 1.0]));
    let rows = prop::collection::vec(row.prop_map(<[f64; 2]>::from), 1..8);
    let values = rows.prop_map(|rows| Values::Numbers(Matrix::from_rows(&rows)));
    let symbols = prop_oneof![subsequence(&NAMES[..], 2), Just(vec!["1", "0"])];
    let mixed = symbols.prop_map(|symbols| {
        model(&format!(
            "[emissions]\nkind = 'independent'
             columns.step = {{ distribution = 'poisson', rate = [1, 2] }}
             columns.sky = {{ distribution = 'categorical', symbols = {symbols:?}, probabilities = [[1, 0], [0, 1]] }}"
        ))
    });
    (mixed, prop::collection::vec(values, 1..3))
}

#[test]
fn a_name_that_starts_like_a_guarded_formula_reads_back() {
    let model = categorical(&["=a", "'=b"]);
    let sequences = [Sequence { name: "'=s".into(), ..Sequence::of_symbols([0, 1]) }];
    let mut bytes = Vec::new();
    let kind = DataFile::for_path(Path::new("a.csv")).unwrap();
    kind.write(&mut bytes, &model, &[], &sequences[..]).unwrap();
    let data = load(file("a.csv", bytes), Target::Model(&model), &Options::default()).unwrap();
    assert_eq!(data.sequences[0].name, "'=s");
    assert_eq!(shown(Ok(data)), "=a '=b");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn saved_data_is_the_same_data(
        (model, values) in prop_oneof![symbol_data(), number_data(), mixed_data()],
        names in subsequence(&NAMES[..], 2),
        name in select(&FILES[..]),
        timed: bool,
    ) {
        let sequences: Vec<_> = values.into_iter().zip(names).map(|(values, name)| Sequence {
            times: timed.then(|| (0..values.len()).map(|step| (-(step as i32)).to_string()).collect()),
            ..Sequence::new(name, values)
        }).collect();
        let titles = model.column_titles();
        let mut bytes = Vec::new();
        let written = DataFile::for_path(Path::new(name)).unwrap().write(&mut bytes, &model, &titles, &sequences[..]);
        // An array cannot hold all data, and text cannot hold a column of symbols, so they may
        // refuse.
        let has_names = !["a.txt", "a.fa", "a.npy"].contains(&name);
        let may_refuse = name == "a.npy" || !has_names && model.columns().is_some();
        prop_assume!(written.is_ok() || !may_refuse);
        prop_assert!(written.is_ok(), "{:?}", written);
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let read = load(file(name, bytes), Target::Model(&model), &Options::default());
        let read = read.map_err(|error| TestCaseError::fail(format!("{error} in\n{text}")))?.sequences;
        let described = |it: &Sequence| {
            let times = it.times.as_ref().map(|times| times.iter().collect::<Vec<_>>().join(" "));
            (values_text(it, model.symbols()), has_names.then(|| (it.name.clone(), times)))
        };
        let [read, saved] = [read, sequences].map(|all| all.iter().map(described).collect::<Vec<_>>());
        prop_assert_eq!(read, saved, "{}", text);
    }
}
