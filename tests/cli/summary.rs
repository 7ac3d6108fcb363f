//! `summary`, and the covariate values at which it and `info` give stays and shares.

use serde_json::json;

use crate::Folder;

/// The expected errors are from a numerical Hessian of the likelihood.
#[test]
fn other_parameters_have_errors_when_one_is_on_its_boundary() {
    let folder = Folder::new();
    folder.ok("train earthquakes -o quakes.toml");
    let ran = folder.ok("summary quakes.toml");
    assert!(ran.out.contains("on its boundary") && ran.err.contains("a(active → calm)"));
    let errors = json!({"emissions": {"rates": [0.6605, 0.8702, 1.6798]}});
    folder.near("summary quakes.toml", "/standard_errors", errors, 1e-3);
    assert!(folder.json("summary quakes.toml")["standard_errors"]["transitions"][2][0].is_null());
    folder.fails("summary earthquakes", 1, "hmm-tui train");
}

#[test]
fn the_level_sets_the_width_of_an_interval() {
    let folder = Folder::new();
    folder.ok("train nile -o nile.toml");
    let found = folder.json("summary nile.toml --level 0.5");
    let mean = |key: &str| found[key]["emissions"]["means"][0].as_f64().unwrap();
    let deviations = (mean("upper") - mean("model")) / mean("standard_errors");
    assert!((deviations - 0.674_489_75).abs() < 1e-6, "{deviations}");
    folder.prints(
        "summary nile.toml --format csv",
        &["parameter,estimate,standard_error,lower,upper"],
    );
    folder.prints("summary nile.toml --bootstrap 20 --format latex", &["tabular", "20 refits"]);
    folder.fails("summary nile.toml --level 95", 1, "between 0 and 1");
}

#[test]
fn stays_are_given_at_the_covariates_mean() {
    // Of 20 moves out of each state, 4 are changes where z is 0, and 10 where it is 1.
    let rows = |z: u8, runs: &str| String::from_iter(runs.chars().map(|it| format!("{z},{it}\n")));
    let data =
        format!("z,s\n0,b\n{}{}", rows(0, &"aaaaabbbbb".repeat(4)), rows(1, &"aabb".repeat(10)));
    let chain = "transitions = [[0.5, 0.5], [0.5, 0.5]]\neffects.transitions.z = [[0, 0], [0, 0]]";
    let folder =
        Folder::new().with_letters("m.toml", chain, "[[1, 0], [0, 1]]").with("d.csv", &data);
    folder.ok("train m.toml d.csv --column s --tolerance 1e-9 -o m.toml");
    let odds_of_staying = 4_f64.powf(1.0 - 40.0 / 81.0);
    let table = folder.ok("summary m.toml d.csv --format csv").out;
    let row = table.lines().find(|row| row.starts_with("expected stay(x)")).unwrap();
    let stay: f64 = row.split(',').nth(1).unwrap().parse().unwrap();
    assert!((stay - 1.0 - odds_of_staying).abs() < 1e-3, "{stay}");
    folder.gives("summary m.toml d.csv", "/at_covariates", json!({ "z": 40.0 / 81.0 }));
    for command in ["summary", "report"] {
        folder.prints(&format!("{command} m.toml d.csv"), &["means: z = 0.493827."]);
    }
}

#[test]
fn info_gives_stays_at_the_covariates_centres() {
    let chain = "transitions = [[0.75, 0.25], [0.5, 0.5]]
        effects.transitions.z = [[0, 1], [0, 0]]
        centres.z = 20";
    let folder = Folder::new().with_letters("m.toml", chain, "[[1, 0], [0, 1]]");
    folder.gives("info m.toml", "", json!({ "dwell": [4, 2], "at_covariates": { "z": 20 } }));
    folder.prints("info m.toml", &["centres: z = 20."]);
    assert!(folder.ok("info m.toml --format csv").err.contains("z = 20"));
    assert_eq!(folder.json("info weather")["at_covariates"], json!({}));
}

#[test]
fn exact_entries_have_no_bootstrap() {
    let chain = "start = [1, 0]\nrates = [[0, 0.125], [0, 0]]\nexact = ['y']";
    let folder = Folder::new()
        .with_letters("m.toml", chain, "[[1, 0], [0, 1]]")
        .with("d.csv", "id,t,s\n1,0,a\n1,3,b\n2,0,a\n2,5,a\n");
    let summary = "summary m.toml d.csv --by id --time t --column s";
    folder.near(summary, "/standard_errors/rates/0/1", json!(0.125), 1e-4);
    folder.fails(&format!("{summary} --bootstrap 20"), 1, "`exact`");
}

#[test]
fn cyclic_transitions_are_drawn_as_their_frequencies_and_have_no_expected_stay() {
    let rows = "aaaabbbb".repeat(5) + "aaabbbbbaaaaabbba";
    let rows = String::from_iter(rows.chars().enumerate().map(|(t, it)| format!("{t},{it}\n")));
    let chain = "transitions = [[0.5, 0.5], [0.5, 0.5]]\neffects.transitions.'sin(t, 8)' = [[0, 0], [0, 0]]";
    let folder = Folder::new()
        .with_letters("m.toml", chain, "[[1, 0], [0, 1]]")
        .with("d.csv", &format!("t,s\n{rows}"));
    folder.ok("train m.toml d.csv --column s -o m.toml");
    assert_eq!(folder.json("summary m.toml d.csv")["dwell"]["estimates"], json!([]));
    assert_eq!(folder.json("summary m.toml d.csv")["at_covariates"], json!({}));
    folder.prints("info m.toml", &["centres: sin(t, 8) = 0.", "follow a cycle"]);
    // Each state is left 7 times in 28 steps.
    folder.prints("plot m.toml d.csv --show diagram", &["0.25", "0.75", "expected stay 4"]);
}

#[test]
fn end_with_covariates_has_no_bootstrap() {
    let chain = "transitions = [[0.5, 0.25], [0.25, 0.5]]\nend = [0.25, 0.25]";
    let emissions = "kind = 'gaussian'\nmeans = [0, 3]\nvariances = [1, 1]\neffects.means.z = 1";
    let folder =
        Folder::new().with_model("m.toml", chain, emissions).with("d.csv", "z,v\n0,1\n1,4\n");
    folder.fails("summary m.toml d.csv --column v --bootstrap 20", 1, "`end` and covariates");
}

/// Data in which each state is left 5 times in 20 steps, and a model fitted to it with scores.
fn scored() -> (Folder, &'static str) {
    let folder = Folder::new()
        .with_letters("m.toml", "transitions = [[0.5, 0.5], [0.5, 0.5]]", "[[1, 0], [0, 1]]")
        .with("d.txt", &("aaaabbbb".repeat(5) + "a"));
    folder.ok("trellis m.toml d.txt --show xi --format npy > s.npy");
    let inputs = "m.toml d.txt --transition-scores s.npy";
    folder.ok(&format!("train {inputs} -o m.toml"));
    (folder, inputs)
}

#[test]
fn transition_scores_have_no_bootstrap() {
    let (folder, inputs) = scored();
    let reason = "no bootstrap with transition scores";
    folder.fails(&format!("summary {inputs} --bootstrap 20"), 1, reason);
}

#[test]
fn scored_transitions_are_drawn_as_their_frequencies_and_have_no_expected_stay() {
    let (folder, inputs) = scored();
    let none = json!({ "dwell": { "estimates": [] }, "stationary": { "estimates": [] } });
    folder.gives(&format!("summary {inputs}"), "", none);
    let pieces = ["\n0.25\n", "\n0.75\n", "expected stay 4\n", "their expected frequencies in"];
    folder.prints(&format!("report {inputs}"), &pieces);
    assert!(folder.ok(&format!("summary {inputs}")).err.contains("no single expected stay"));
}

#[test]
fn the_model_in_a_summary_or_a_report_keeps_its_frozen_parameters() {
    let (folder, _) = scored();
    let text = format!("frozen = ['transitions']\n{}", folder.read("m.toml"));
    let folder = folder.with("m.toml", &text);
    let found = folder.json("summary m.toml d.txt");
    for key in ["model", "standard_errors", "lower", "upper"] {
        assert_eq!(found[key]["frozen"], json!(["transitions"]), "{key}");
    }
    folder.prints("report m.toml d.txt --freeze start", &[r#"frozen = ["start", "transitions"]"#]);
}

#[test]
fn frozen_parameters_do_not_count_in_the_criteria() {
    let chain = "start = [1, 0]\ntransitions = [[0.75, 0.25], [0.25, 0.75]]\nfrozen = ['start', 'emissions']";
    let folder = Folder::new()
        .with_letters("m.toml", chain, "[[1, 0], [0, 1]]")
        .with("d.txt", &("aaaabbbb".repeat(5) + "a"));
    let deviance = -2.0 * (30.0 * 0.75_f64.ln() + 10.0 * 0.25_f64.ln());
    let want =
        json!({ "parameters": 2, "aic": deviance + 4.0, "bic": deviance + 2.0 * 41_f64.ln() });
    folder.gives("score m.toml d.txt", "", want.clone());
    folder.gives("summary m.toml d.txt", "", want);
    folder.gives("info m.toml", "/parameters", json!(2));
    folder.prints("report m.toml d.txt", &["2 free parameters"]);
    folder.prints("report m.toml --obs abababababab", &["2 free parameters", "without intervals"]);
}

#[test]
fn stays_under_end_are_said_to_assume_no_stop() {
    let chain = "start = [1, 0]\ntransitions = [[0.75, 0.25], [0.2, 0.6]]\nend = [0, 0.2]";
    let folder = Folder::new()
        .with_letters("m.toml", chain, "[[1, 0], [0, 1]]")
        .with("d.txt", "aaaabbbbaaaab");
    // Of the steps in y that do not stop, 0.2 / 0.8 leave it.
    folder.gives("summary m.toml d.txt", "/dwell/estimates", json!([4, 4]));
    assert!(folder.ok("summary m.toml d.txt").err.contains("the sequence does not stop"));
    folder
        .prints("plot m.toml --show diagram", &["expected stay 4, if the sequence does not stop"]);
}
