//! `train`: its results, and that they are never lost.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::Folder;

#[test]
fn follows_eisners_spreadsheet_and_saves_what_it_reports() {
    let (folder, train) = (Folder::new(), "train ice-cream --iterations 10 --tolerance 0");
    let want = json!({ "outcome": "limit", "iterations": 10, "log_likelihood": -35.3342724478286 });
    folder.gives(&format!("{train} -o out.toml"), "", want);
    folder.gives(train, "/history/1", json!(-36.742292593249));
    folder.gives("score out.toml", "/log_likelihood", json!(-35.3342724478286));
    folder.prints(&format!("{train} --format markdown"), &["transitions", "0.933723", "-35.3343"]);
    assert_eq!(folder.ok(train).out, folder.read("out.toml"));
}

#[test]
fn segments_a_genome() {
    let folder = Folder::new();
    let want = json!({ "outcome": "converged", "log_likelihood": -66678.071275 });
    folder.near("train gc $DATA/lambda.fa.gz -o out.toml", "", want, 0.001);
    let bed = ["\t176\t22499\tGC", "\t38365\t46493\tGC"];
    folder.prints("decode out.toml $DATA/lambda.fa.gz --segments --format bed", &bed);
}

#[test]
fn keeps_frozen_values_and_comments_and_records_the_reading_flags() {
    let folder = Folder::new().with_small().with("d.txt", "a a b a\nb b b a b\na\n");
    let train =
        "train small.toml d.txt --iterations 3 --tolerance 0 --freeze start --freeze transitions";
    let rows =
        [[0.7431101387606616, 0.25688986123933844], [0.36312161404604587, 0.6368783859539542]];
    let model = json!({ "start": [0.6, 0.4], "emissions": { "probabilities": rows } });
    folder.gives(train, "/model", model);
    folder.ok("train small.toml d.txt --split lines --iterations 4 --tolerance 0 -o small.toml");
    assert!(folder.read("small.toml").contains("# mine"));
    folder.gives("score small.toml d.txt", "/log_likelihood", json!(-6.701425114380572));
}

#[test]
fn fits_from_data_alone() {
    let folder = Folder::new();
    folder.ok("decode earthquakes --format csv > counts.csv");
    let fit = "train counts.csv --column value --emissions poisson --states";
    let candidates = json!([
        { "states": 2, "parameters": 5, "aic": 693.7574, "bic": 707.1216 },
        { "states": 3, "parameters": 11, "aic": 679.055, "bic": 708.4561 },
    ]);
    folder.near(
        &format!("{fit} 2..3 --start free"),
        "",
        json!({ "log_likelihood": -341.8787, "candidates": candidates }),
        0.005,
    );
    folder.near(
        &format!("{fit} 3 --start stationary"),
        "/log_likelihood",
        json!(-329.46028),
        0.002,
    );
    folder.prints("snapshot counts.csv --column value --states 2", &["Fitted 2 states"]);
    let geyser = "train $DATA/faithful.csv --column eruptions --column waiting --states 2";
    folder.near(
        &format!("{geyser} --covariance full --start free"),
        "/log_likelihood",
        json!(-1096.1041),
        0.002,
    );
}

#[test]
fn estimates_a_tagger_and_prints_unseen_words_as_typed() {
    let folder = Folder::new().with("tags.txt", "a/D cat/N naps/V\ncats/N nap/V\na/D nap/N\n");
    folder.ok("train tags.txt --tagged --pseudocount 0 -o plain.toml");
    let want = json!({ "path": ["D", "N", "V"], "log_probability": -2.1972245773362196 });
    folder.gives("decode plain.toml --obs 'a nap naps'", "/sequences/0", want);
    folder.ok("train tags.txt --tagged -o smooth.toml");
    folder.prints("decode smooth.toml --obs 'a ferret naps' --format csv", &["2,ferret,N"]);
}

#[test]
fn refuses_an_output_that_is_an_input_or_cannot_be_written() {
    let folder = Folder::new().with_small().with("d.txt", "abba");
    folder.fails("train small.toml d.txt -o ./d.txt", 1, "it is an input");
    folder.fails("train small.toml - -o d.txt < d.txt", 1, "it is an input");
    folder.fails("sample small.toml -o small.toml", 1, "it is an input");
    folder.fails("train small.toml missing.txt -o nowhere/out.toml", 1, "nowhere/out.toml");
    assert_eq!(folder.read("d.txt"), "abba");
}

#[test]
#[cfg(target_os = "linux")]
fn a_model_that_cannot_be_saved_is_printed() {
    let ran = Folder::new().run("hmm-tui train boxes -o /dev/full");
    assert!(ran.status == Some(1) && ran.out.contains("transitions"), "{}", ran.err);
}

#[test]
fn an_interrupted_stream_prints_the_model_so_far() {
    let folder = Folder::new().with_small();
    let mut train = folder.shell("exec hmm-tui train small.toml - --online --format json");
    let mut train =
        train.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // The write is far larger than any buffer, so training has begun when it returns.
    let mut pipe = train.stdin.take().unwrap();
    pipe.write_all(format!("{:999}\n", "a a a b b").repeat(3000).as_bytes()).unwrap();
    folder.run(&format!("kill -INT {}", train.id()));
    let done = train.wait_with_output().unwrap();
    let json: serde_json::Value = serde_json::from_slice(&done.stdout).unwrap();
    assert!(done.status.success() && json["outcome"] == "interrupted");
    assert_ne!(json["model"]["transitions"][0][0], 0.7);
}

#[test]
fn lags_with_durations_are_an_error() {
    let folder = Folder::new().with("d.csv", "y\n1.5\n2.1\n0.3\n4.4\n2.2\n3.9\n0.8\n1.1\n");
    let fit = "train d.csv --states 2 --lags 1 --durations poisson";
    folder.fails(fit, 1, "durations do not combine with lags");
}

#[test]
fn two_values_are_symbols_and_the_parameters_are_shown() {
    let bursts = "0 0 0 0 0 0 0 0 0 0 0 0 1 1 0 1 1 1 0 1 1 1 ".repeat(6);
    let folder = Folder::new().with("bursts.txt", &bursts);
    folder.gives("train bursts.txt --states 2", "/model/emissions/kind", json!("categorical"));
    folder.ok("train bursts.txt --states 2 -o out.toml");
    folder.prints("info out.toml", &["0-rich", "P(1)"]);
}

#[test]
fn an_autoregression_from_data_alone_matches_the_trained_built_in() {
    let folder = Folder::new();
    folder.ok("decode interest --format csv > rates.csv");
    for train in
        ["train interest", "train rates.csv --column rate --lags 1 --states 2 --start free"]
    {
        folder.near(train, "/log_likelihood", json!(-187.4691), 0.002);
    }
}

#[test]
fn the_refit_of_a_diagnosis_keeps_what_is_frozen() {
    let chain =
        "transitions = [[0.9, 0.1], [0.1, 0.9]]\nfrozen = ['start', 'transitions', 'emissions']";
    let folder = Folder::new()
        .with_model("m.toml", chain, "kind = 'gaussian'\nmeans = [0, 0]\nvariances = [1, 1]")
        .with("d.txt", &"4 6 5 3 7 ".repeat(20));
    // The last 20 values under a standard normal. Their squares sum to 540.
    let held_out = -270.0 - 10.0 * std::f64::consts::TAU.ln();
    folder.gives("diagnose m.toml d.txt", "/held_out/refitted", json!(held_out));
    folder.prints("diagnose m.toml d.txt --format csv", &["fewer frozen parameters"]);
    folder.prints("report m.toml d.txt", &["fewer frozen parameters"]);
}

#[test]
fn an_effect_on_a_spread_keeps_to_the_floor() {
    let rows: String = (0..40)
        .map(|at| format!("{},{}\n", at % 7 * u8::from(at > 0), u8::from(at == 0)))
        .collect();
    let column = "distribution = 'normal'\nmean = [0, 0]\nsd = [1, 1]\neffects.sd.z = [0, 0]";
    let chain = "transitions = [[0.5, 0.5], [0.5, 0.5]]\nfrozen = ['y.mean']";
    let folder = Folder::new()
        .with_model(
            "m.toml",
            chain,
            &format!("kind = 'independent'\n[emissions.columns.y]\n{column}"),
        )
        .with("d.csv", &format!("y,z\n{rows}"));
    // The first value is at the mean, so its sd falls to the floor of whole numbers, 1/√12.
    let squares: f64 = (1..40).map(|at| f64::from(at % 7).powi(2)).sum();
    let rest = -19.5 * ((std::f64::consts::TAU * squares / 39.0).ln() + 1.0);
    let expected = rest - 0.5 * (std::f64::consts::TAU / 12.0).ln();
    folder.near("train m.toml d.csv", "/log_likelihood", json!(expected), 0.01);
}

#[test]
fn a_level_that_the_fit_never_saw_is_refused() {
    let row = |at: usize| format!("{},{}\n", at * 7 % 11, ["rural", "urban"][at % 2]);
    let folder = Folder::new()
        .with("d.csv", &format!("y,region\n{}", (0..40).map(row).collect::<String>()))
        .with("new.csv", "y,region\n1,rural\n2,city\n")
        .with("future.csv", "region\nsuburb\n");
    folder.ok("train d.csv --column y --states 1 --formula y~region -o m.toml");
    folder.fails("score m.toml new.csv", 1, "\"city\" is not a level");
    folder.fails("predict m.toml d.csv --future future.csv", 1, "\"suburb\" is not a level");
}

#[test]
fn scores_are_fitted_from_their_table() {
    let folder = Folder::new().with("d.csv", "A,B\n-2,-1\n-0.5,-3\n-4,-1\n");
    // The best chain alternates, and so takes the higher score of every row.
    let train = "train d.csv --emissions scores --states 2 --start free";
    folder.near(train, "/log_likelihood", json!(-2.5), 0.01);
}
