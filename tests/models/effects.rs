use hmm_tui::files::ModelFile;
use hmm_tui::model::{Axis, Frozen, Packing, Table, frozen_parts};

use crate::parse;

const WITH_EFFECTS: &str = r#"states = ["low", "high"]
transitions = [[0.9, 0.1], [0.2, 0.8]]
effects.transitions.rain = [[0, -0.4], [1.1, 0]] # on the log-odds
effects.transitions."lag(wind, 1)" = 0.5

[centres]
year = 1990

[emissions]
kind = "gaussian"
means = [1, 5]
variances = [1, 2]
effects.means.year = 0.25 # shared
"#;

#[test]
fn effects_are_read_in_the_shape_of_their_parameter() {
    let model = parse(WITH_EFFECTS).model;
    let terms: Vec<_> = model.terms().iter().map(|it| (it.name.as_str(), it.centre)).collect();
    assert_eq!(terms, [("rain", 0.0), ("lag(wind, 1)", 0.0), ("year", 1990.0)]);
    assert_eq!(model.numbers(Table::Transitions.effect(0)).unwrap(), [0.0, -0.4, 1.1, 0.0]);
    // One number for a row of probabilities is the effect on each move against staying.
    assert_eq!(model.numbers(Table::Transitions.effect(1)).unwrap(), [0.0, 0.5, 0.5, 0.0]);
    assert_eq!(model.numbers(Table::Means.effect(2)).unwrap(), [0.25, 0.25]);
    assert_eq!(model.entry_label(Table::Transitions.effect(0).at(0, 1)), "rain on a(low → high)");
    assert_eq!(model.parameters(), 1 + 2 + 2 + 1 + 4 + 1);
    assert_eq!(Packing::new(&model, &Frozen::default()).pack(&model).len(), model.parameters());
}

#[test]
fn effects_survive_edits_and_saving() {
    let file = parse(WITH_EFFECTS);
    let mut model = file.model.clone();
    model.set(Table::Transitions.effect(0).at(1, 0), 2.0, &[]).unwrap();
    model.set(Table::Means.effect(2).at(1, 0), 0.5, &[]).unwrap();
    let text = file.to_toml(&model, &[]).unwrap();
    assert_eq!(text, WITH_EFFECTS.replace("[1.1, 0]", "[2, 0]").replace("0.25", "0.5"));

    // Once staying is impossible, the first possible transition is the reference for the effects.
    let mut forced = model.clone();
    forced.set(Table::Transitions.at(0, 0), 0.0, &[]).unwrap();
    assert_eq!(forced.numbers(Table::Transitions.effect(1)).unwrap(), [0.0, 0.0, 0.5, 0.0]);

    model.add_name(Axis::State, "mid").unwrap();
    model.add_effect(Table::Means, "rain", false).unwrap();
    for text in [&file, &ModelFile::new(model.clone())].map(|it| it.to_toml(&model, &[]).unwrap()) {
        assert_eq!(parse(&text).model, model, "{text}");
    }
}

#[test]
fn invalid_effects_are_refused_by_name() {
    for (from, to, cause) in [
        ("effects.means", "effects.variances", "cannot have an effect on `emissions.variances`"),
        ("effects.means", "effects.mean", "did you mean \"means\""),
        ("year = 1990", "yaer = 1990", "no effect has the term \"yaer\""),
        ("[1.1, 0]]", "[1.1]]", "needs 2 numbers"),
    ] {
        let error = ModelFile::parse(&WITH_EFFECTS.replace(from, to), "m.toml").unwrap_err();
        let message = format!("{error} {}", error.mend.as_deref().unwrap_or_default());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn freezing_leaves_as_many_parameters_as_the_optimiser_has() {
    let with_end = "states = ['low', 'high']
        transitions = [[0.8, 0.1], [0.2, 0.7]]
        end = [0.1, 0.1]
        [emissions]
        kind = 'gaussian'
        means = [[0, 0], [1, 1]]
        covariances = [[[1, 0.5], [0.5, 1]], [[2, 0.5], [0.5, 2]]]";
    for (text, targets, held) in [
        (WITH_EFFECTS, "start transitions.low.high", 2),
        (WITH_EFFECTS, "effects.transitions.rain", 2),
        (WITH_EFFECTS, "emissions.effects.means.year.high", 1),
        (with_end, "end", 2),
        (with_end, "end transitions", 4),
        (with_end, "covariances.low", 3),
    ] {
        let model = parse(text).model;
        let parts = targets.split(' ').flat_map(|it| frozen_parts(&model, it).unwrap());
        let frozen = Frozen(parts.collect());
        assert_eq!(model.free_parameters(&frozen), model.parameters() - held, "{targets}");
        assert_eq!(model.free_parameters(&frozen), Packing::new(&model, &frozen).entries().len());
    }
}
