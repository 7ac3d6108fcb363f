use hmm_tui::files::ModelFile;
use hmm_tui::model::{Axis, Table};

use crate::parse;

const ILLNESS: &str = r#"states = ["well", "ill", "dead"]
rates = [[0, 0.2, 0.01], [0.1, 0, 0.3], [0, 0, 0]] # a year
exact = ["dead"]
effects.rates.age = 0.05

[emissions]
kind = "poisson"
rates = [1, 4, 0]
"#;

#[test]
fn rates_survive_edits_and_saving() {
    let file = parse(ILLNESS);
    assert_eq!(file.model.transitions.rates().unwrap().exact, [2]);
    assert_eq!(file.model.dwell(1), Some(2.5));
    let mut model = file.model.clone();
    model.set(Table::TransitionRates.at(0, 1), 0.7, &[]).unwrap();
    assert_eq!(file.to_toml(&model, &[]).unwrap(), ILLNESS.replace("0.2", "0.7"));

    model.rename(Axis::State, 2, "gone").unwrap();
    model.add_name(Axis::State, "worse").unwrap();
    model.remove(Axis::State, 0).unwrap();
    for text in [&file, &ModelFile::new(model.clone())].map(|it| it.to_toml(&model, &[]).unwrap()) {
        assert_eq!(parse(&text).model, model, "{text}");
    }
}

#[test]
fn what_continuous_time_does_not_define_is_refused_by_name() {
    for (from, to, cause) in [
        ("[0, 0, 0]]", "[1, 0, 0]]", "must be absorbing"),
        ("[[0, 0.2", "[[-0.21, 0.2", "it must be 0, because"),
        ("exact = [\"dead\"]", "exact = [\"deda\"]", "there is no state \"deda\""),
        ("effects.rates.age = 0.05", "end = [0, 0, 1]", "`end` does not combine with `rates`"),
        ("exact", "end = [0, 0, 1]\nexact", "do not combine with `end`"),
        ("exact", "normalized = false\nexact", "does not combine with `rates`"),
        ("exact", "transitions = [[1]]\nexact", "does not combine with `transitions`"),
        ("rates = [[", "transitions = [[", "`exact` is for a model in continuous time"),
    ] {
        let error = ModelFile::parse(&ILLNESS.replacen(from, to, 1), "test.toml").unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
