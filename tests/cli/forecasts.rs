//! Forecasts with their spread, and states with their probabilities.

use serde_json::json;

use crate::Folder;

fn folder() -> Folder {
    let chain = "start = [0.5, 0.5]
        transitions = [[0.9571179290276659, 0.04288207097233403], [0.07586896269986527, 0.9241310373001347]]";
    let emissions = "kind = 'gaussian'\nmeans = [0, 2.75]\nvariances = [1, 4.1209]";
    let values = "-0.2910679 3.239593 4.297671 1.03237 -0.7179048 2.417852 -0.05498148 -0.09594959
        -0.3922911 0.392398 -0.4228234 0.9701543";
    Folder::new().with_model("m.toml", chain, emissions).with("d.txt", values)
}

#[test]
fn a_forecast_has_a_spread_and_quantiles() {
    let want = json!({ "sds": [[1.3002994355718036]], "quantiles": [[[-1.6210521163431613, 2.297881861901495]]] });
    let folder = folder();
    folder.near("predict m.toml d.txt --quantiles 0.05,0.95", "/sequences/0", want, 1e-7);
    folder.prints(
        "predict m.toml d.txt --quantiles 0.05 --format csv",
        &["mean value,sd value,q0.05 value"],
    );
    folder.fails("predict m.toml d.txt --quantiles 5", 2, "probability");
    folder.fails("predict weather --quantiles 0.5", 1, "numbers");
}

#[test]
fn a_backtest_never_looks_ahead() {
    let (folder, along) = (folder(), "predict m.toml d.txt --along");
    folder.gives(along, "/sequences/0/states/1", json!([0.830794317338985, 0.1692056826610148]));
    folder.gives(along, "/sequences/0/log_scores/1", json!(-3.3801223079437217));
    folder.near(along, "/sequences/0/residuals/1", json!([1.4834596081968536]), 1e-7);
    let outlier = "predict m.toml --obs '0 124.55' --along";
    folder.near(outlier, "/sequences/0/residuals/1", json!([60]), 0.1);
}

#[test]
fn states_come_with_their_probabilities() {
    let folder = folder();
    let filter = json!([0.05121767175229027, 0.9487823282477097]);
    folder.gives(
        "decode m.toml d.txt --method filter --probabilities",
        "/sequences/0/probabilities/1",
        filter,
    );
    let gamma = folder.json("trellis m.toml d.txt --show gamma")["sequences"][0]["values"].clone();
    folder.gives("decode m.toml d.txt --probabilities", "/sequences/0/probabilities", gamma);
    let dam = json!({ "start": 29, "start_interval": [27, 30] });
    folder.gives("decode nile --segments --probabilities", "/sequences/0/segments/1", dam);
}

#[test]
fn draws_depend_on_the_seed_alone() {
    let folder = folder();
    let draws = |flags: &str| {
        folder.json(&format!("decode m.toml d.txt {flags}"))["sequences"][0]["paths"].clone()
    };
    let many = draws("--draws 5000 --seed 1");
    assert_eq!(many[4999], draws("--draws 5001 --seed 1 --threads 1")[4999]);
    assert_ne!(many, draws("--draws 5000 --seed 2"));
}
