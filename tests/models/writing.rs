use hmm_tui::engine::Engine;
use hmm_tui::files::data::{Options, Source, Target, read};
use hmm_tui::files::{ModelFile, Origin, model_json};
use hmm_tui::math::{Matrix, normalize};
use hmm_tui::model::{Axis, Categorical, Emissions, Kind, Model, Names, Sequence, Table};
use rand::{RngExt, SeedableRng};

use crate::{every_file, open, parse, saved, saved_folder};

fn fresh(model: &Model, observations: &[Sequence]) -> String {
    ModelFile::new(model.clone()).to_toml(model, observations).unwrap()
}

fn edited(file: &ModelFile, edit: impl FnOnce(&mut Model)) -> String {
    let mut model = file.model.clone();
    edit(&mut model);
    let text = file.to_toml(&model, &file.observations).unwrap();
    assert_eq!(parse(&text).model, model);
    text
}

#[test]
fn saved_models_open_whole() {
    for file in every_file() {
        if let Origin::File { path, .. } = &file.origin {
            let blank = ModelFile::new(file.model.clone());
            let text = blank.to_toml_frozen(&file.model, &file.observations, &file.frozen);
            assert_eq!(text.unwrap(), std::fs::read_to_string(path).unwrap());
        }
    }
    assert_eq!(saved("mixture").model.row(Table::Means, 1), [9.0, 1.0, 15.0, 1e-7]);
    assert_eq!(saved("poisson-stays").model.transitions.durations().unwrap().max(), 40);
    assert_eq!(
        model_json(&open("nile").model)["emissions"]["means"],
        serde_json::json!([850.0, 1100.0])
    );
}

/// Each value is from a plain forward pass over SciPy's densities and matrix exponential.
#[test]
fn saved_models_read_their_table_and_score_it_as_before() {
    let table = [Source::File(saved_folder().join("data.csv"))];
    for (name, wanted) in [
        ("columns", -150.664_742_798_784_3),
        ("emission-effects", -29.693_653_954_363_7),
        ("lags", -4.590_439_305_498_521),
        ("chain-effects", -5.996_664_408_032_680_5),
        ("continuous", -6.920_233_523_846_9),
        ("symbol-effects", -7.111_557_449_725_435),
    ] {
        let model = saved(name).model;
        let data = read(&table, Target::Model(&model), &Options::default(), &mut |_| true).unwrap();
        let scores = Engine::new(model).score(&data.sequences).unwrap();
        let found: f64 = scores.iter().map(|score| score.log_likelihood).sum();
        assert!((found - wanted).abs() < 1e-10, "{name}: {found}");
    }
    assert!(saved("symbol-effects").frozen.contains(Table::Transitions.at(0, 1)));
}

/// Whether `text` has none of what TOML 1.1 added to the syntax that models use: line breaks and a
/// trailing comma in an inline table, and the escapes `\e` and `\x`.
fn is_toml_1_0(text: &str) -> bool {
    use toml_parser::lexer::TokenKind::*;
    let (mut open, mut previous) = (Vec::new(), Newline);
    for kind in toml_parser::Source::new(text).lex().map(|token| token.kind()) {
        match kind {
            Whitespace => continue,
            Newline if open.last() == Some(&LeftCurlyBracket) => return false,
            RightCurlyBracket if previous == Comma => return false,
            LeftCurlyBracket | LeftSquareBracket => open.push(kind),
            RightCurlyBracket | RightSquareBracket => drop(open.pop()),
            _ => {}
        }
        previous = kind;
    }
    !text.contains(r"\e") && !text.contains(r"\x")
}

#[test]
fn built_in_and_written_models_are_toml_1_0() {
    assert!(!is_toml_1_0("a = {\nb = 1 }") && !is_toml_1_0("a = { b = 1, }"));
    for file in every_file() {
        let mut model = file.model.clone();
        model.description = Some("\u{1b}\u{7f}".into());
        model.rename(Axis::State, 0, "新").unwrap();
        for text in [
            file.to_toml(&file.model, &file.observations).unwrap(),
            file.to_toml(&model, &file.observations).unwrap(),
            fresh(&model, &file.observations),
        ] {
            assert!(is_toml_1_0(&text), "{text}");
        }
    }
}

#[test]
fn any_names_and_gaps_read_back() {
    let names = Names::new(["?", "a \"b\"\\", "nan", "1.5", "#]", "红"]);
    let family = Categorical::new(names.clone(), Matrix::filled(6, 6, 1.0 / 6.0));
    let mut model = Model::new(
        names,
        vec![1.0 / 6.0; 6],
        family.probabilities.clone(),
        Emissions::Categorical(family),
    );
    model.description = Some("two\nlines \u{202e}\u{9b} ".repeat(20));
    let mut data =
        [Sequence::of_symbols([Some(0), None, Some(2)]), Sequence::of_symbols([1, 3, 4])];
    data.iter_mut().for_each(|it| it.times = Some(["Mon", "Tue", "Wed"].into_iter().collect()));
    let text = fresh(&model, &data);
    assert!(!text.contains(['\u{202e}', '\u{9b}']));
    let file = parse(&text);
    assert_eq!(file.model, model);
    assert!(
        file.observations
            .iter()
            .map(|it| (&it.values, &it.times))
            .eq(data.iter().map(|it| (&it.values, &it.times)))
    );
}

#[test]
fn a_large_vocabulary_lists_only_what_differs() {
    let mut counts =
        Matrix::from_fn(2, 20_000, |state, word| if word % 500 == state { 7.1 } else { 0.1 });
    counts.rows_mut().for_each(|row| _ = normalize(row));
    let mut model = open("weather").model;
    model.emissions =
        Emissions::Categorical(Categorical::new(Names::numbered("w", 20_000), counts));
    let text = format!("# mine\n{}", fresh(&model, &[]));
    assert!(text.contains("unlisted = [") && text.matches(" = ").count() < 100);
    let file = parse(&text);
    assert_eq!(file.model, model);
    let text = edited(&file, |model| model.set(Table::Probabilities.at(0, 7), 0.5, &[]).unwrap());
    assert!(
        text.starts_with("# mine")
            && text.contains("w8 = 0.5\n")
            && text.matches(" = ").count() < 100
    );
}

#[test]
fn an_edit_changes_only_its_own_numbers() {
    let dice =
        include_str!("../../models/dice.toml").replace("\"1/3\"", "0.33").replace('\n', "\r\n");
    let text = edited(&parse(&dice), |model| {
        let row = [0.125, 0.25, 0.25, 0.25, 0.0, 0.0, 0.0, 0.125];
        model.set_row(Table::Probabilities.at(0, 0), &row).unwrap();
    });
    assert_eq!(
        text,
        dice.replace("1 = \"1/4\"", "1 = 0.125").replace("4 = \"1/4\"", "4 = \"1/4\", 8 = 0.125")
    );
}

#[test]
fn an_inline_table_keeps_its_spacing_and_its_quotes() {
    let text = r#"states = ["a", "b"]
start = {a=0.5,   'b'  =0.5  }
transitions = { a = {"a"=0.75,b=0.25}, b   = {  b=1} }
emissions = {kind="poisson",  rates={"a"=1,b=2}}
"#;
    let file = parse(text);
    let set = |entry, value| edited(&file, |model| model.set(entry, value, &[]).unwrap());
    assert_eq!(set(Table::Rates.at(1, 0), 3.0), text.replace("b=2", "b=3"));
    assert_eq!(set(Table::Transitions.at(1, 0), 0.5), text.replace("b=1}", "b=0.5, a = 0.5}"));
    let renamed = edited(&file, |model| model.rename(Axis::State, 0, "c").unwrap());
    assert!(renamed.contains("start = {c=0.5,   'b'  =0.5  }\n"), "{renamed}");
}

#[test]
fn comments_follow_their_rows() {
    let file = parse(
        r#"states = ["a", "b", "c"]  # three
transitions = [  # from, to
  [0.5, 0.5, 0],  # first
  # about b
  ["1/2", 0, "1/2"],  # b
  [0, 0.5, 0.5]  # last
]

[emissions]
kind = "poisson"
# the quiet one
rates.a = 1
# the middle one
rates.b = 2  # two
rates.c = 3
"#,
    );
    let renamed = edited(&file, |model| {
        model.rename(Axis::State, 1, "mid dle").unwrap();
        model.remove(Axis::State, 2).unwrap();
    });
    let expected = r#"states = ["a", "mid dle"]  # three
transitions = [  # from, to
  [0.5, 0.5],  # first
  # about b
  [1, 0]  # mid dle
]
"#;
    assert!(renamed.starts_with(expected), "{renamed}");
    assert!(
        renamed.ends_with("rates.a = 1\n# the middle one\nrates.\"mid dle\" = 2  # two\n"),
        "{renamed}"
    );
    let added = edited(&file, |model| model.add_name(Axis::State, "d").unwrap());
    assert!(
        added.contains("[0, 0.45, 0.45, 0.1],  # last\n  [0.25, 0.25, 0.25, 0.25]\n]"),
        "{added}"
    );
    assert!(added.ends_with("rates.c = 3\nrates.d = 5.5\n"), "{added}");
}

#[test]
fn any_series_of_edits_saves_exactly_and_keeps_comments() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    for file in every_file() {
        let text = format!("# mine\n{}", file.to_toml(&file.model, &file.observations).unwrap());
        let file = parse(&text);
        let (mut model, mut data) = (file.model.clone(), file.observations.clone());
        for round in 0..25 {
            let axis = if model.symbols().is_some() && random.random() {
                Axis::Symbol
            } else {
                Axis::State
            };
            let at = random.random_range(0..model.names(axis).unwrap().len());
            let table = model.tables()[random.random_range(0..model.tables().len())];
            let entry =
                table.at(at % model.states.len(), random.random_range(0..model.width(table)));
            // Some of these edits are refused. The model must still save afterwards.
            let _ = match random.random_range(0..5) {
                0 => model.add_name(axis, &format!("new {round}")),
                1 => model.rename(axis, at, &format!("名{round}")),
                2 => {
                    model.remove(axis, at).map(|gone| data.iter_mut().for_each(|it| gone.apply(it)))
                }
                _ => model.set(entry, random.random(), &[]),
            };
            let text = file.to_toml(&model, &data).unwrap();
            let read = parse(&text);
            assert!(text.starts_with("# mine\n"), "{text}");
            assert_eq!(read.model, model);
            assert_eq!(fresh(&model, &read.observations), fresh(&model, &data));
        }
    }
}

#[test]
fn another_kind_of_model_replaces_the_keys_of_the_first() {
    let (file, other) = (open("umbrella"), saved("poisson-stays"));
    let text = file.to_toml(&other.model, &[]).unwrap();
    assert!(text.contains("# Rows may go by name"), "{text}");
    assert_eq!(parse(&text).model.emissions.kind(), Kind::Poisson);
}

#[test]
fn a_model_that_would_be_refused_is_not_written() {
    let file = open("weather");
    let mut model = file.model.clone();
    model.start[0] = f64::NAN;
    assert!(
        file.text_for("m.toml", &model, &[]).is_err()
            && file.text_for("m.json", &model, &[]).is_err()
    );
    let mut model = file.model.clone();
    model.description = Some("x".repeat(64 << 20));
    assert!(file.to_toml(&model, &[]).unwrap_err().cause.contains("limit of 64 MB"));
}

#[test]
fn a_comment_that_loses_its_line_moves_to_the_end() {
    let text = "states = ['a']
transitions = [[1]]
observations = [
  1,  # Monday
  2,
]
[emissions]
kind = 'poisson'
# From the survey.
rates = [3]
";
    let file = parse(text);
    for (model, lost) in [(&file.model, "# Monday"), (&open("nile").model, "# From the survey.")] {
        let model = Model { states: Names::numbered("s", model.states.len()), ..model.clone() };
        let saved = file.to_toml(&model, &[]).unwrap();
        assert!(saved.contains(lost) && parse(&saved).model == model, "{saved}");
    }
}

#[test]
fn a_third_is_saved_as_a_fraction() {
    let thirds = |model: &mut Model| {
        model.set_row(Table::Start.at(0, 0), &[1.0 / 3.0, 2.0 / 3.0]).unwrap();
    };
    assert!(edited(&open("weather"), thirds).contains(r#"start = ["1/3", "2/3"]"#));
}

#[test]
fn a_long_row_keeps_its_layout_and_the_spelling_of_what_has_not_changed() {
    let symbols: Vec<String> = (100..200).map(|name| name.to_string()).collect();
    let row = format!("[\n  {}\n]", ["0.010, 1e-2,  0.01, 0.01,"; 25].join("\n  "));
    let text = format!(
        "states = ['x'] # mine\ntransitions = [[1]]\n[emissions]\nsymbols = [{}]\nprobabilities = [{row}] # flat\n",
        symbols.join(",")
    );
    let file = parse(&text);
    let changed = edited(&file, |model| {
        model.numbers_mut(Table::Probabilities).unwrap()[..2].copy_from_slice(&[0.015, 0.005]);
    });
    assert_eq!(changed, text.replacen("0.010, 1e-2", "0.015, 0.005", 1));
    let renamed = edited(&file, |model| model.rename(Axis::Symbol, 1, "one").unwrap());
    assert_eq!(renamed, text.replace("101", "\"one\""));
}
