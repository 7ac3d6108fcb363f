use hmm_tui::files::{ModelFile, Origin, is_model};
use hmm_tui::model::{Observation, Table};

use crate::{open, parse};

const SMALL: &str = r#"states = ["calm", "storm"]
start = [0.6, 0.4]
transitions = [[0.7, 0.3], [0.2, 0.8]]
[emissions]
symbols = ["a", "b"]
probabilities = [[0.9, 0.1], [0.3, 0.7]]
"#;

const NORMAL: &str = r#"states = ["low", "high"]
transitions = [[0.7, 0.3], [0.2, 0.8]]
[emissions]
kind = "gaussian"
means = [0, 5]
variances = [1, 2]
"#;

#[track_caller]
fn refuses(text: &str, expected: &str) {
    let message = ModelFile::parse(text, "m.toml").unwrap_err().to_string();
    assert!(message.contains(expected), "{message}\nlacks: {expected}");
}

#[test]
fn rows_by_name_are_stored_in_the_order_of_the_states() {
    let model = parse(
        r#"states = ["b", 7]
        start = { 7 = 1 }
        transitions = { 7 = { b = 1 }, b = ["1/4", "75%"] }
        emissions = { symbols = [1, 2, 3], probabilities = { b = { 2 = 0.5 } }, unlisted = [0.25, "1/3"] }"#,
    )
    .model;
    assert_eq!(*model.states, ["b", "7"]);
    assert_eq!(model.start, [0.0, 1.0]);
    assert_eq!(model.transitions.matrix().flat(), [0.25, 0.75, 1.0, 0.0]);
    assert_eq!(model.row(Table::Probabilities, 0), [0.25, 0.5, 0.25]);
    assert_eq!(model.row(Table::Probabilities, 1), [1.0 / 3.0; 3]);
}

#[test]
fn a_single_name_needs_no_brackets_and_a_number_no_quotes() {
    let reading = parse(&format!("{NORMAL}[data]\ncolumns = 2\nmissing = -999")).model.reading;
    assert_eq!([reading.columns, reading.missing], [["2"], ["-999"]]);
}

#[test]
fn the_start_may_be_left_out_or_stationary() {
    assert_eq!(parse(NORMAL).model.start, [0.5, 0.5]);
    let steady = SMALL.replace("[0.6, 0.4]", "\"stationary\"");
    assert!((parse(&steady).model.start[0] - 0.4).abs() < 1e-15);
    refuses(
        &steady.replace("[[0.7, 0.3], [0.2, 0.8]]", "[[1, 0], [0, 1]]"),
        "2:9: a stationary start is ambiguous",
    );
}

#[test]
fn a_sum_may_be_off_only_by_rounding() {
    let with = |row: &str| SMALL.replace("[0.2, 0.8]", row);
    let rounded = parse(&with("[0.33, 0.66]"));
    assert!((rounded.model.transitions.matrix()[(1, 0)] - 1.0 / 3.0).abs() < 1e-15);
    assert!(rounded.notes[0].contains("\"storm\" in `transitions` sums to 0.99;"));
    let single = parse(&with("[0.2000001, 0.8]"));
    assert!(single.notes.is_empty() && single.model.transitions.matrix()[(1, 1)] < 0.8);
    assert_eq!(parse(&with("[0.2000000000001, 0.8]")).model.transitions.matrix()[(1, 1)], 0.8);
    refuses(
        &with("[0.01, 0.999]"),
        "3:28: the row of \"storm\" in `transitions` sums to 1.009, not 1",
    );
    refuses(&with("[0.5, 0.48]"), "sums to 0.98");
    refuses(&with("[\"1/2\", \"99/200\"]"), "sums to 0.995");
    refuses(
        &SMALL.replace("[0.7, 0.3], [0.2, 0.8]", "[0.7, 0.4], [0.3, 0.6]"),
        "the columns sum to 1",
    );
    assert_eq!(
        parse(&format!("normalized = false\n{}", with("[2, 3]"))).model.transitions.matrix().row(1),
        [2.0, 3.0]
    );
}

#[test]
fn errors_name_the_place_the_cause_and_the_fix() {
    for (from, to, expected) in [
        ("start", "strat", "m.toml:2:1: unknown key \"strat\"; did you mean \"start\"?"),
        ("start", "pi", "did you mean \"start\"?"),
        ("start", "B", "did you mean \"probabilities\", under [emissions]"),
        ("[0.6, 0.4]", "[1.2, -0.2]", "2:15: π(storm) is -0.2"),
        ("[0.6, 0.4]", "[nan, 1]", "2:10: π(calm) is NaN"),
        ("[0.6, 0.4]", "[1/2, 1/2]", "put a fraction in quotes"),
        ("[0.6, 0.4]", "[0.6 0.4]", "put a comma between"),
        ("[0.6, 0.4]", "[1., 0.]", "no bare point"),
        ("[0.6, 0.4]", "{\"calm\": 1}", "write a table as in"),
        ("\"calm\"", "calm", "put this name in quotes"),
        ("[0.6, 0.4]", "[.6, .4]", "write 0.5, not .5"),
        ("[0.6, 0.4]", "[\"1/0\", 1]", "\"1/0\" is not a number"),
        ("[0.6, 0.4]", "[1]", "needs 2 numbers here, one for each state, but has 1"),
        ("[0.6, 0.4]", "{ strom = 1 }", "no state \"strom\"; did you mean \"storm\"?"),
        ("\"calm\"", "“calm”", "plain ASCII"),
        ("\"storm\"", "\"calm\"", "1:19: the state \"calm\" is there twice"),
        ("\"storm\"", "\"\\u001b[2J\"", "\"\\u{1b}[2J\" has a control character"),
        ("\"storm\"", "\"\"", "empty name"),
        ("symbols", "observations = \"a\"\nsymbols", "it goes at the top of the file"),
        ("symbols", "means", "with kind = \"gaussian\""),
        ("symbols", "kind = \"gausian\"\nsymbols", "did you mean \"gaussian\"?"),
        ("symbols", "unknown = \"c\"\nsymbols", "\"c\" is not one of the symbols"),
        ("start", "end = [0.1, 0]\nstart", "with its `end`, sums to 1.1"),
        ("start", "observations = \"a b z\"\nstart", "m.toml:2:21: "),
        ("start", "observations = \"a b\"\ntimes = [1]\nstart", "1 label for 2 observations"),
        (
            "[emissions]",
            "[durations]\nkind = \"poisson\"\nrates = [1, 2]\nmax = 9\n[emissions]",
            "3:17: a(calm → calm) is 0.7",
        ),
    ] {
        refuses(&SMALL.replacen(from, to, 1), expected);
    }
    refuses("", "`states` is missing");
    refuses(
        &NORMAL.replace("[1, 2]", "[1, 0]"),
        "6:17: variance(high) is 0, but a variance must be above 0",
    );
    refuses(&NORMAL.replace("[0, 5]", "{ low = 0 }"), "needs 2 numbers here");
    refuses(&format!("{NORMAL}tied = true"), "variance(high) is 2, but `tied`");
    refuses(
        &format!("{NORMAL}[data]\ncolumns = [\"x\", \"y\"]"),
        "take 1 column, but this names 2",
    );
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let many: Vec<_> = (0..4097).collect();
    refuses(
        &SMALL.replace(r#"["calm", "storm"]"#, &format!("{many:?}")),
        "4097 states are past the limit of 4096",
    );
    refuses(&NORMAL.replace("[0, 5]", &format!("[{many:?}]")), "4097 columns are past the limit");
    refuses(&SMALL.replace("calm", &"x".repeat(4097)), "limit of 4096 bytes");
    refuses(&format!("{SMALL}[durations]\nkind = \"poisson\"\nmax = 100001"), "limit of 100000");
    refuses(&format!("states = {}", "[".repeat(100_000)), "not valid TOML");
    refuses(&format!("{{\"a\": {}", "[".repeat(100_000)), "not valid JSON");
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((64 << 20) + 1).unwrap();
    assert!(ModelFile::open(file.path()).unwrap_err().cause.contains("limit of 64 MB"));
}

#[test]
fn a_single_column_may_be_nested_or_not() {
    let nested = NORMAL.replace("[0, 5]", "[[0], [5]]").replace("[1, 2]", "[[1], [2]]");
    assert_eq!(parse(&nested).model, parse(NORMAL).model);
}

#[test]
fn observations_take_every_form() {
    let lengths = |model: &str, observations: &str| {
        let file = parse(&format!("observations = {observations}\n{model}"));
        file.observations.iter().map(|sequence| sequence.len()).collect::<Vec<_>>()
    };
    assert_eq!(lengths(SMALL, "\"ab?a\""), [4]);
    assert_eq!(lengths(SMALL, r#"[["a", "?"], ["b"]]"#), [2, 1]);
    assert_eq!(lengths(SMALL, "[]"), [0; 0]);
    assert_eq!(lengths(NORMAL, r#"[1.5, "?", nan]"#), [3]);
    assert_eq!(lengths(NORMAL, "[[[1], [2]], [[3]]]"), [2, 1]);
    let nile = &open("nile").observations[0];
    assert_eq!(nile.values.get(0), Observation::Numbers(vec![1120.0]));
    assert_eq!(nile.times.as_ref().unwrap().get(99), "1970");
}

#[test]
fn windows_encodings_read_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.toml");
    let text = format!("\u{feff}{}", SMALL.replace("calm", "晴").replace('\n', "\r\n"));
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(*ModelFile::open(&path).unwrap().model.states, ["晴", "storm"]);
    }
    std::fs::write(&path, b"states = [\"\xe9t\xe9\"]").unwrap();
    assert!(ModelFile::open(&path).unwrap_err().to_string().contains("1:12: this is not UTF-8"));
}

#[test]
fn only_the_explorer_takes_a_missing_file_for_a_built_in() {
    assert!(
        ModelFile::open("weather.toml")
            .unwrap_err()
            .to_string()
            .contains("just the name `weather`")
    );
    assert_eq!(
        ModelFile::open_or_built_in("weather.toml").unwrap().origin,
        Origin::BuiltIn("weather")
    );
    assert!(ModelFile::open_or_built_in("src/weather.toml").is_err());
    assert!(
        ModelFile::open("LICENSE")
            .unwrap_err()
            .to_string()
            .contains("not a model; give a model before")
    );
    assert!(!ModelFile::open("model.json").unwrap_err().to_string().contains("boxes"));
    assert!(is_model("gc".as_ref()) && is_model("A.JSON".as_ref()) && !is_model("gc.csv".as_ref()));
}

#[test]
fn every_built_in_opens_cleanly_with_data() {
    for built_in in hmm_tui::files::BUILT_IN {
        let file = open(built_in.name);
        assert_eq!((file.model.check(), file.notes.len()), (Ok(()), 0), "{}", built_in.name);
        assert!(!file.observations.is_empty(), "{}", built_in.name);
    }
}

#[test]
fn long_rows_follow_the_same_rules_as_short_ones() {
    let symbols: Vec<String> = (0..80).map(|at| format!("s{at}")).collect();
    let with = |first: &str, rest: &str| {
        let row = format!("[{first},\n{}]", format!("{rest}, ").repeat(79));
        format!(
            "states = [\"a\"]\ntransitions = [[1]]\n[emissions]\nsymbols = {symbols:?}\nprobabilities = [{row}]"
        )
    };
    assert_eq!(
        parse(&with("2.1e-1", "0.01")).model.row(Table::Probabilities, 0)[..2],
        [0.21, 0.01]
    );
    assert!(parse(&with("0.2", "0.01")).notes[0].contains("sums to 0.99;"));
    refuses(&with("-0.21", "0.01"), "5:19: b(a, s0) is -0.21");
    refuses(&with("0.21, 0", "0.01"), "needs 80 numbers here, one for each symbol, but has 81");
    refuses(&with("0.21 0", "0.01"), "not valid TOML");
    refuses(&with("0.21,", "0.01"), "not valid TOML");
    refuses(&with("0.2.1", "0.01"), "5:19: expected a number, not \"0.2.1\"");
    let numbered = with("0.21", "0.01").replace("\"s", "100").replace("\", ", ", ");
    let numbered = parse(&numbered.replace("79\"", "79")).model;
    assert_eq!(numbered.symbols().unwrap()[79], *"10079");
    let list = format!("{:?}", [1; 200]);
    let file = parse(&format!("description = \"{list}\"\n{}", with("0.21", "0.01")));
    assert_eq!(file.model.description.as_ref(), Some(&list));
    assert_eq!(parse(&format!("observations = {list}\n{NORMAL}")).observations[0].len(), 200);
}
