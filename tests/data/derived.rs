//! Typed columns, derived columns and covariates.

use hmm_tui::model::{ColumnKind, Datum, MissingCovariates, Transform};

use super::*;

const TABLE: &str = "day,y,sex,ok,x\n1970-01-02,1,m,TRUE,2\n1970-01-03,NA,f,FALSE,\n1970-01-04,4,,no,3\n1970-01-05,9,o,yes,5\n";

fn terms(names: &[&str]) -> Options {
    Options { terms: names.iter().map(|&it| it.into()).collect(), ..columns(&["y"]) }
}

fn covariates(data: &Data) -> String {
    let all = data.sequences[0].covariates.as_ref().unwrap();
    let shown = |(at, name)| format!("{name}: {:?}", all.values.column(at).collect::<Vec<_>>());
    all.names.iter().enumerate().map(shown).collect::<Vec<_>>().join("; ").replace(".0", "")
}

#[test]
fn a_fit_gets_typed_columns() {
    let data = fit(TABLE, &columns(&["y:gamma", "sex", "ok"])).unwrap();
    let kinds: Vec<_> = data.typed.iter().map(|it| it.kind.clone()).collect();
    let levels = ColumnKind::Symbols(Names::new(["f", "m", "o"]));
    assert_eq!(kinds, [ColumnKind::Number, levels, ColumnKind::YesNo]);
    let first: Vec<_> = data.sequences[0].row(0).collect();
    assert_eq!(first, [Datum::Number(1.0), Datum::Symbol("m"), Datum::YesNo(true)]);
    let mut sequence = data.sequences[0].clone();
    let sex = |name: &str| (name == "sex").then_some(1);
    assert!(sequence.add_term("lag(sex, 1)", &sex).is_err(), "a symbol's index is not a number");
    sequence.add_term("sex=f", &sex).unwrap();
    assert_eq!(format!("{:?}", sequence.covariates.unwrap().values.flat()), "[0.0, 1.0, NaN, 0.0]");
    assert_eq!(data.suffixes, [Some("gamma".into()), None, None]);
    assert_eq!(shown(Ok(data)), "1 1 1 NaN 0 0 4 NaN 0 9 2 1");
    assert_eq!(fit("a:b\n1\n", &columns(&["a:b"])).unwrap().suffixes, [None]);
}

#[test]
fn the_source_of_a_lag_is_kept_beside_a_column_of_text() {
    let options = Options { term_sources: true, ..terms(&["sex", "lag(x)"]) };
    assert!(covariates(&fit(TABLE, &options).unwrap()).ends_with("; x: [2, NaN, 3, 5]"));
}

#[test]
fn a_column_of_two_values_is_yes_no_or_symbols() {
    let text = format!("a,b\n{}", "0,2.50\n1,400\n0,400\n".repeat(2));
    let data = fit(&text, &columns(&["a", "b"])).unwrap();
    assert_eq!(data.typed[0].kind, ColumnKind::YesNo);
    assert_eq!(data.typed[1].kind, ColumnKind::Symbols(Names::new(["2.5", "400"])));
    assert_eq!(fit(&text, &columns(&["a"])).unwrap().symbols, Some(Names::new(["0", "1"])));
    assert_eq!(fit(&text, &columns(&["a:normal"])).unwrap().symbols, None);
    assert!(
        shown(csv(&text, &categorical(&["2.5", "400"]), &columns(&["b"]))).starts_with("2.5 400")
    );
}

#[test]
fn a_column_is_derived_unless_the_table_has_that_name() {
    assert_eq!(shown(fit(TABLE, &columns(&["diff(y)", "sex=m*x"]))), "NaN 2 NaN NaN 3 NaN 5 0");
    assert_eq!(shown(fit("y,diff(y)\n1,7\n2,8\n", &columns(&["diff(y)"]))), "7 8");
    assert_fails(shown(fit("y\n1\n-2\n", &columns(&["log(y)"]))), &["a.csv:3", "-2", "log(y)"]);
    assert_fails(shown(fit(TABLE, &columns(&["log(sex)"]))), &["sex=m"]);
    assert_fails(shown(fit(TABLE, &columns(&["log(yy)"]))), &["yy", "did you mean"]);
}

#[test]
fn a_change_is_measured_from_the_last_known_value() {
    let mut options = terms(&["lag(y, 1)"]);
    options.reading.transform = Some(Transform::Diff);
    let data = fit(TABLE, &options).unwrap();
    assert_eq!((&data.columns[0][..], &data.reading.columns[0][..]), ("diff(y)", "y"));
    assert_eq!(covariates(&data), "lag(y, 1): [NaN, NaN, 3]");
    assert_eq!(shown(Ok(data)), "NaN 3 5");
}

#[test]
fn a_column_of_text_gives_indicators() {
    let data = fit(TABLE, &terms(&["day", "sex", "ok"])).unwrap();
    let expected =
        "day: [1, 2, 3, 4]; sex=m: [1, 0, NaN, 0]; sex=o: [0, 0, NaN, 1]; ok: [1, 0, 0, 1]";
    assert_eq!(covariates(&data), expected);
    assert_eq!(data.levels, [("sex".into(), Names::new(["f", "m", "o"]))]);
}

#[test]
fn a_missing_covariate_of_the_transitions_is_an_error() {
    let model = gaussian_with("effects.transitions.'lag(x, 1)' = [[0, 1], [1, 0]]");
    assert_fails(shown(csv(TABLE, &model, &columns(&["y"]))), &["a.csv:4", "--missing-covariates"]);
    let mut options = columns(&["y"]);
    options.reading.missing_covariates = Some(MissingCovariates::Previous);
    assert_eq!(covariates(&csv(TABLE, &model, &options).unwrap()), "lag(x, 1): [NaN, 2, 2, 3]");
    assert_fails(
        shown(load(file("a.txt", "1 2"), Target::Model(&model), &Options::default())),
        &["\"x\"", "table"],
    );
}

fn gaussian_with(line: &str) -> Model {
    model(&format!(
        "{line}\nemissions = {{ kind = 'gaussian', means = [0, 1], variances = [1, 1] }}"
    ))
}

#[test]
fn a_track_gives_steps_and_angles_within_each_sequence() {
    let options = flags(|it| (it.by, it.track) = (Some("id".into()), vec!["x".into(), "y".into()]));
    let read = shown(fit("id,x,y\na,0,0\nb,0,0\na,3,0\nb,3,4\na,3,2\n", &options));
    assert_eq!(read, format!("3 NaN 2 {} NaN NaN | 5 NaN NaN NaN", std::f64::consts::FRAC_PI_2));
}

#[test]
fn kept_cells_follow_their_steps() {
    let options = Options { keep: true, ..flags(|it| it.every = Some("1".into())) };
    let data = fit("time,x,note\n4,7,c\n2,2,\"b, b\"\n1,3,a\n", &options).unwrap();
    let (name, cells) = &data.kept[0][2];
    assert_eq!((&name[..], cells.iter().collect::<Vec<_>>()), ("note", vec!["a", "b, b", "", "c"]));
}

fn mixed() -> Model {
    model(
        "[emissions]\nkind = 'independent'
         columns.y = { distribution = 'gamma', mean = [1, 2], sd = 1 }
         columns.sky = { distribution = 'categorical', symbols = ['a b', '?'], probabilities = [[1, 0], [0, 1]] }
         columns.ok = { distribution = 'bernoulli', probability = [0.1, 0.9] }",
    )
}

#[test]
fn a_model_finds_each_column_by_name_else_by_position() {
    let read =
        |name, text| shown(load(file(name, text), Target::Model(&mixed()), &Options::default()));
    for (name, text) in [
        ("a.csv", "ok,other,sky,y\nyes,1,a b,1.5\n0,2,?,NA\n"),
        ("a.csv", "1.5,a b,true\n,?,false\n"),
        ("a.txt", "1.5 \"a b\" yes\n? ? 0\n"),
    ] {
        assert_eq!(read(name, text), "1.5 0 1 NaN 1 0", "{text}");
    }
    assert_fails(read("a.csv", "y,sky,ok\n1,?,1\n-2,?,1\n"), &["a.csv:3:1", "gamma", "normal"]);
    assert_fails(read("a.csv", "y,sky,ok\n1,?,1\n2,?,3\n"), &["a.csv:3:5", "yes or no"]);
    assert_fails(read("a.csv", "y,sky,ok\n1,c,1\n"), &["a.csv:2:3", "no symbol"]);
}

#[test]
fn a_fit_checks_the_support_of_the_distribution_that_it_names() {
    let text = "hits,shots\n0,3\n190,2\n";
    assert_eq!(shown(fit(text, &columns(&["hits:gamma"]))), "0 190");
    assert_fails(shown(fit(text, &columns(&["hits:von-mises"]))), &["a.csv:3:1", "radians"]);
    assert_fails(shown(fit(text, &columns(&["hits:binomial(shots)"]))), &["a.csv:3", "2 trials"]);
    assert_eq!(
        covariates(&fit(&text.replace("190", "1"), &columns(&["hits:binomial(shots)"])).unwrap()),
        "shots: [3, 2]"
    );
}
