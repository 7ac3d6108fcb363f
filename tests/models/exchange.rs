use hmm_tui::files::{ModelFile, model_json};
use hmm_tui::model::{Model, Table};
use serde_json::{Value, json};

use crate::{open, parse, saved};

fn from_hmmlearn(mut attributes: Value) -> Result<Model, String> {
    attributes["startprob_"] = json!([0.5, 0.5]);
    attributes["transmat_"] = json!([[0.8, 0.2], [0.3, 0.7]]);
    let file = ModelFile::parse(&attributes.to_string(), "m.json");
    file.map(|file| file.model).map_err(|error| error.to_string())
}

#[test]
fn models_survive_json() {
    for file in [open("boxes"), open("nile"), saved("full"), saved("mixture"), saved("vocabulary")]
    {
        assert_eq!(parse(&file.text_for("m.json", &file.model, &[]).unwrap()).model, file.model);
        assert_eq!(
            parse(&json!({ "model": model_json(&file.model) }).to_string()).model,
            file.model
        );
    }
}

#[test]
fn frozen_parameters_survive_json() {
    let file = parse(
        "states = ['a', 'b']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]
        frozen = ['transitions.a', 'means.b']
        emissions = { kind = 'gaussian', means = [0, 5], variances = [1, 2] }",
    );
    assert_eq!(file.frozen.0.len(), 2);
    assert_eq!(parse(&file.text_for("m.json", &file.model, &[]).unwrap()).frozen, file.frozen);
}

#[test]
fn what_hmmlearn_lacks_is_refused_by_name() {
    for (file, what) in [
        (open("ice-cream"), "`end`"),
        (saved("table-stays"), "durations"),
        (saved("scores"), "scores"),
    ] {
        assert!(file.text_for("m.json", &file.model, &[]).unwrap_err().cause.contains(what));
    }
}

#[test]
fn covars_are_read_in_the_shapes_of_getter_and_setter() {
    let (one, two, tied) =
        (json!([[1, 0], [0, 1]]), json!([[2, 0], [0, 2]]), json!([[2, 1], [1, 3]]));
    let (round, shared) = (vec![1.0, 1.0, 2.0, 2.0], [2.0, 1.0, 1.0, 3.0].repeat(2));
    for (kind, covars, table, expected) in [
        ("spherical", json!([1, 2]), Table::Variances, &round),
        ("spherical", json!([one, one, two, two]), Table::Variances, &round),
        ("diag", json!([[1, 1], [2, 2]]), Table::Variances, &round),
        ("diag", json!([one, two]), Table::Variances, &round),
        ("tied", tied.clone(), Table::Covariances, &shared),
        ("tied", json!([tied, tied]), Table::Covariances, &shared),
        ("full", json!([tied, tied]), Table::Covariances, &shared),
    ] {
        let attributes =
            json!({ "covariance_type": kind, "means_": [[0, 1], [3, 4]], "covars_": covars });
        let model = from_hmmlearn(attributes).unwrap();
        assert_eq!(model.numbers(table).unwrap(), expected);
        assert_eq!(model.normals().unwrap().tied, kind == "tied");
    }
}

#[test]
fn a_tied_mixture_shares_a_matrix_only_within_each_state() {
    let model = from_hmmlearn(json!({
        "covariance_type": "tied",
        "weights_": [[0.5, 0.5], [0.5, 0.5]],
        "means_": [[[0], [1]], [[2], [3]]],
        "covars_": [[[4]], [[9]]],
    }));
    assert_eq!(model.unwrap().numbers(Table::Covariances).unwrap(), [4.0, 4.0, 9.0, 9.0]);
}

#[test]
fn errors_use_the_names_in_the_file() {
    let message = from_hmmlearn(json!({ "emissionprob_": [[0.5, 0.5], [0.5, 0.4]] })).unwrap_err();
    assert!(message.contains("the row of \"1\" in `emissionprob_` sums to 0.9"), "{message}");
    assert!(
        from_hmmlearn(json!({ "means_": [[0], [1]] }))
            .unwrap_err()
            .contains("`covars_` is missing")
    );
}

#[test]
fn errors_point_into_the_json() {
    let json = r#"{
  "startprob_": [0.5, 0.5],
  "transmat_": [[0.5, 0.5],
                [0.25, 0.75]],
  "lambdas_": [[1], [2]]
}"#;
    for (right, wrong, place) in
        [("0.75", "0.5", ":4:17:"), ("[2]", "[-2]", ":5:"), ("0.5],", "null],", ":2:3:")]
    {
        let message = ModelFile::parse(&json.replacen(right, wrong, 1), "m.json").unwrap_err();
        assert!(message.to_string().contains(place), "{message}");
    }
}
