//! Reference values. Those for `boxes` are from Li Hang's textbook, and the rest are from exact
//! decimal arithmetic.

use serde_json::json;

use crate::Folder;

#[test]
fn scores() {
    let folder = Folder::new().with_small();
    let boxes = json!({ "log_likelihood": -2.038545309915233, "steps": 3, "parameters": 11 });
    folder.gives("score boxes", "", boxes);
    folder.prints("score boxes", &["0.130218"]);
    for (arguments, log_likelihood) in [
        ("boxes --obs '红 白 红 白'", -2.811898527361634),
        ("weather --obs 'walk shop clean'", -3.3928721329161653),
        ("ice-cream", -41.5378178210752),
        ("gc $DATA/lambda.fa.gz", -66925.27763437753),
        ("small.toml --obs 'a ? b'", -1.3386477076525376),
        ("small.toml --obs 'a z b' --unknown missing", -1.3386477076525376),
    ] {
        folder.near(&format!("score {arguments}"), "/log_likelihood", json!(log_likelihood), 1e-7);
    }
}

#[test]
fn paths() {
    let (folder, first) = (Folder::new().with_small(), "/sequences/0");
    let path = |log: f64, path: &str| json!({ "log_probability": log, "path": Vec::from_iter(path.split(' ')) });
    folder.gives(
        "decode boxes --obs 红白红白",
        first,
        path(-5.80117482066485, "box3 box2 box2 box2"),
    );
    folder.gives(
        "decode boxes --method posterior",
        first,
        path(-4.953876960277647, "box3 box2 box3"),
    );
    folder.gives(
        "decode small.toml --obs bab --method filter",
        first,
        json!({ "path": ["y", "x", "y"] }),
    );
    let best = [
        path(-4.219907785197447, "box3 box3 box3"),
        path(-4.5972020163389145, "box3 box2 box2"),
        path(-4.645992180508347, "box2 box2 box2"),
    ];
    folder.gives("decode boxes --top 3", first, json!({ "paths": best }));
    let segments = json!([{ "start": 1, "end": 28 }, { "start": 29, "end": 100 }]);
    folder.gives("decode nile --segments", first, json!({ "segments": segments }));
}

#[test]
fn the_trellis() {
    let folder = Folder::new();
    for (flags, row) in [
        ("alpha", json!([0.077, 0.1104, 0.0606])),
        ("beta", json!([0.54, 0.49, 0.57])),
        ("gamma", json!([0.3193106943740497, 0.41542643874118784, 0.26526286688476247])),
        ("filter", json!([0.31048387096774194, 0.4451612903225806, 0.24435483870967742])),
        ("viterbi", json!([0.028, 0.0504, 0.042])),
        ("delta", json!([0.028, 0.0504, 0.042])),
        (
            "beta --numbers log",
            json!([-0.6161861394238171, -0.7133498878774648, -0.5621189181535412]),
        ),
        ("beta --numbers scaled", json!([0.3375, 0.30625, 0.35625])),
    ] {
        folder.gives(
            &format!("trellis boxes --from 2 --to 2 --show {flags}"),
            "/sequences/0/values",
            json!([row]),
        );
    }
    let xi = json!([0.14782902517317115, 0.04730528805541477, 0.12417638114546375]);
    folder.gives("trellis boxes --show xi", "/sequences/0/values/1/0", xi);
    folder.gives("trellis boxes --show xi --obs 红", "/sequences/0/values", json!([]));
}

#[test]
fn explanations() {
    let folder = Folder::new();
    folder.prints("explain boxes --at 2 --state box1", &["0.048", "0.056", "0.154", "0.077"]);
    folder
        .prints("explain boxes --show beta --state box2", &["0.081", "0.147", "0.0342", "0.2622"]);
    folder.gives("explain boxes --at 2", "", json!({ "subject": "α₂(box2)", "value": 0.1104 }));
    folder.fails("explain boxes --state box9", 1, "did you mean");
    folder.prints("snapshot boxes --keys l", &["t = 2/3", "0.154", "0.077"]);
}

#[test]
fn explain_gives_the_update_that_training_makes() {
    let folder = Folder::new();
    let entry = "explain boxes --update a --state box1 --next box3";
    folder.prints(entry, &["0.0393955", "0.188223", "0.163572 ÷ 0.507534 = 0.322288"]);
    folder.prints(&format!("{entry} --format csv"), &["t=2,0.124176", ",0.31931"]);
    folder.prints(&format!("{entry} --format markdown"), &["| t=2 ", "0.319311"]);
    folder.prints(&format!("{entry} --format latex"), &[r"$\xi{}_t$", "0.319311"]);
    folder.fails("explain boxes --update means", 1, "transitions");
    folder.fails("explain boxes --update b --symbol green", 1, "no symbol");
    folder.fails("explain boxes --update pi --next box1", 2, "only --state");
    folder.fails("explain boxes --update a --at 2", 2, "--at");
    for (model, flags, place) in [
        ("boxes", "pi --state box2", "/start/1"),
        ("weather", "b --state Sunny --symbol shop", "/emissions/probabilities/1/1"),
        ("nile --obs '-900 800 -1200 ? 1000'", "means --state low", "/emissions/means/0"),
        ("nile", "variances --state high", "/emissions/variances/1"),
    ] {
        let trained = folder.json(&format!("train {model} --iterations 1"));
        let explanation = folder.json(&format!("explain {model} --update {flags}"));
        let number = |value: &serde_json::Value| value.as_f64().unwrap();
        let sum = |key: &str| {
            explanation["terms"].as_array().unwrap().iter().map(|it| number(&it[key])).sum::<f64>()
        };
        let wanted = number(trained["model"].pointer(place).unwrap());
        for value in [number(&explanation["value"]), sum("value") / sum("divisor")] {
            assert!((value / wanted - 1.0).abs() < 1e-9, "{flags}: {value} against {wanted}");
        }
    }
}

#[test]
fn a_state_that_would_underflow_is_recovered() {
    let chain = "start = [1, 0]\ntransitions = [[0.9, 0.1], [0, 1]]";
    let folder = Folder::new().with_letters("m.toml", chain, "[[0.9, 0.1], [0.1, 0.9]]");
    let folder = folder.with("d.txt", &("b".repeat(400) + &"a".repeat(1000)));
    folder.gives("score m.toml d.txt", "/log_likelihood", json!(-1173.7799280187687));
    let last = json!([0.9861111111111112, 0.01388888888888889]);
    folder.gives("trellis m.toml d.txt --show gamma", "/sequences/0/values/1399", last);
    for format in ["table", "json", "csv"] {
        folder.prints(&format!("trellis m.toml d.txt --from 1400 --format {format}"), &["e-510"]);
    }
}

#[test]
fn probability_zero_is_an_error_only_when_conditioned_on() {
    let chain = "start = [1, 0]\ntransitions = [[0.5, 0.5], [0, 1]]";
    let folder = Folder::new().with_letters("m.toml", chain, "[[1, 0], [0, 1]]");
    let answer = json!({ "log_likelihood": null, "sequences": [{ "impossible_at": 4 }] });
    folder.gives("score m.toml --obs aaba", "", answer);
    folder.gives("trellis m.toml --obs aaba", "/sequences/0/values/3", json!([0, 0]));
    for command in [
        "decode",
        "decode --top 2",
        "decode --fill",
        "trellis --show gamma",
        "predict",
        "diagnose",
        "train",
    ] {
        folder.fails(&format!("{command} m.toml --obs aaba"), 1, "step 4");
    }
    let followed = folder.run("printf aaba | hmm-tui decode m.toml - --follow --format csv");
    assert!(followed.out.lines().count() == 4 && followed.err.contains("step 4"));
}

#[test]
fn forecasts_and_stationary_distributions() {
    let folder = Folder::new().with_letters(
        "apart.toml",
        "transitions = [[1, 0], [0, 1]]",
        "[[1, 0], [0, 1]]",
    );
    let states = json!([0.3320180313013562, 0.3334850327911656, 0.33449693590747825]);
    folder.gives("predict boxes --steps 3", "/sequences/0/states/2", states);
    let symbols = json!([0.5385369150194289, 0.46146308498057104]);
    folder.gives("predict boxes", "/sequences/0/symbols", json!([symbols]));
    let weather = json!({ "stationary": [[4.0 / 7.0, 3.0 / 7.0]], "dwell": [10.0 / 3.0, 2.5] });
    folder.gives("info weather", "", weather);
    folder.gives(
        "info apart.toml",
        "",
        json!({ "stationary": [[1, 0], [0, 1]], "dwell": [null, null] }),
    );
}

#[test]
fn semi_markov_models() {
    let model = "states = ['a', 'b', 'c']
        start = [0.5, 0.25, 0.25]
        transitions = [[0, 0.25, 0.75], [0.5, 0, 0.5], [0.125, 0.875, 0]]
        observations = '0 0 1 1 ? 0 1 1 0'
        durations = { kind = 'table', probabilities = [[0.125, 0.375, 0.5], [0.5, 0.5, 0], [0, 0.25, 0.75]] }
        emissions = { symbols = ['0', '1'], probabilities = [[0.8, 0.2], [0.3, 0.7], [0.55, 0.45]] }";
    let folder = Folder::new().with("m.toml", model);
    folder.gives("score m.toml", "/log_likelihood", json!(-5.3319045465317885));
    folder.gives("decode m.toml", "/sequences/0/log_probability", json!(-7.870047410995452));
    let gap = json!([0.21910261610077106, 0.16356549080941385, 0.6173318930898151]);
    folder.gives("trellis m.toml --show gamma", "/sequences/0/values/4", gap);
}

#[test]
fn samples_read_back_and_gaps_are_filled() {
    let flip = "[[0, 1], [1, 0]]";
    let folder = Folder::new().with_letters(
        "m.toml",
        &format!("start = [1, 0]\ntransitions = {flip}"),
        flip,
    );
    let drawn = json!({ "states": ["x", "y", "x"], "observations": ["b", "a", "b"] });
    folder.gives("sample m.toml --length 3", "/sequences/0", drawn);
    assert_eq!(folder.ok("decode m.toml --obs 'b ? ? a' --fill").out, "b a b a\n");
    for model in ["weather", "gc", "nile", "earthquakes"] {
        folder.ok(&format!("sample {model} --length 7 --count 2 -o drawn.txt"));
        folder.gives(
            &format!("score {model} drawn.txt"),
            "/sequences",
            json!([{ "steps": 7 }, { "steps": 7 }]),
        );
    }
}

#[test]
fn known_states_measure_accuracy() {
    let folder = Folder::new().with_small().with("d.csv", "seen,state\na,x\na,y\nb,y\nb,\n");
    let measured = json!({ "accuracy": 2.0 / 3.0, "confusion": [[1, 0], [1, 1]] });
    folder.gives("decode small.toml d.csv --column seen --labels state", "", measured);
}

#[test]
fn conversion_preserves_a_model() {
    let folder = Folder::new();
    folder.ok("convert boxes out.json && hmm-tui convert out.json out.toml");
    folder.gives("score out.toml --obs 红白红", "/log_likelihood", json!(-2.038545309915233));
}
