//! `worksheet`: the questions, their working, and invented problems.

use crate::Folder;

#[test]
fn only_the_solutions_hold_li_hangs_answers() {
    let folder = Folder::new();
    for format in ["markdown", "latex"] {
        let sheet = folder.run(&format!("hmm-tui worksheet boxes --format {format}")).out;
        let solutions =
            folder.run(&format!("hmm-tui worksheet boxes --format {format} --solutions")).out;
        for answer in ["0.130218", "0.0147", "0.2451", "0.1104", "0.322288"] {
            assert!(solutions.contains(answer) && !sheet.contains(answer), "{answer} in {format}");
        }
    }
}

#[test]
fn the_explorer_opens_the_problem_that_a_worksheet_invents() {
    let folder = Folder::new();
    let printed = folder.run("hmm-tui worksheet --states 3 --seed 7 --solutions").out;
    assert!(printed.contains("The best path: urn"), "{printed}");
    for (opening, keys) in [("--states 3 --seed 7", ""), ("boxes", ":problem 3 7<Enter>")] {
        let snapshot = format!("hmm-tui snapshot {opening} --keys '{keys}:solution<Enter>'");
        assert_eq!(
            folder.run(&format!("rm -f solution.md; {snapshot} > screen; cat solution.md")).out,
            printed
        );
    }
    assert_ne!(folder.run("hmm-tui worksheet --states 3 --seed 8 --solutions").out, printed);
}

#[test]
fn a_missing_covariate_is_noted_once() {
    let solutions = Folder::new().ok("worksheet interest --solutions").out;
    assert_eq!(solutions.matches("A covariate is missing at step 1,").count(), 1, "{solutions}");
}

#[test]
fn an_unsupported_extension_is_refused() {
    let folder = Folder::new();
    for name in ["s.pdf", "s.html", "s.csv"] {
        let line =
            format!("hmm-tui worksheet boxes -o {name} 2>&1 || test -e {name} || echo refused");
        let output = folder.run(&line).out;
        assert!(
            output.contains("name a .md or .tex file") && output.contains("refused"),
            "{output}"
        );
    }
}

#[test]
fn frozen_entries_keep_their_values() {
    let chain = "frozen = ['transitions', 'means']\nstart = [0.6, 0.4]
transitions = [[0.9, 0.1], [0.2, 0.8]]\nobservations = [1.697, 2.264, 2.724]";
    let emissions = "kind = 'gaussian'\nmeans = [0, 3]\nvariances = [1, 1]";
    let folder = Folder::new().with_model("m.toml", chain, emissions);
    folder.near("explain m.toml --update a", "/value", 0.9.into(), 1e-12);
    folder.fails("explain m.toml --update variances", 1, "depends on a frozen entry");
    let solutions = folder.ok("worksheet m.toml --solutions").out;
    assert!(solutions.contains("to 0.01307") && !solutions.contains("new a(x"), "{solutions}");
    folder.ok("snapshot m.toml --keys ':solution<Enter>'");
    assert_eq!(folder.read("solution.md"), solutions);
}

#[test]
fn a_worksheet_gives_each_steps_inputs_and_their_rule() {
    let rows = "[[0.8, 0.2], [0.3, 0.7]]";
    let effects =
        "transitions = [[0.9, 0.1], [0.2, 0.8]]\neffects.transitions.z = [[0, 1], [-1, 0]]";
    let folder = Folder::new()
        .with("d.csv", "t,o,z\n0.5,a,2.9\n1.75,b,1.3\n4,a,0.7\n")
        .with_letters("effects.toml", effects, rows)
        .with_letters("rates.toml", "rates = [[0, 0.3], [0.5, 0]]", rows);
    let has = |arguments: &str, phrases: &[&str]| {
        let sheet = folder.ok(&format!("worksheet {arguments}")).out.replace(' ', "");
        for phrase in phrases {
            assert!(sheet.contains(&phrase.replace(' ', "")), "no {phrase} in {sheet}");
        }
    };
    let rule = "base × exp(Σ effect × (term − centre)), scaled";
    has("effects.toml d.csv --column o", &["z (centre 0) | 2.9 | 1.3 | 0.7", "base a(row", rule]);
    has("rates.toml d.csv --column o --time t", &["Δt | | 1.25 | 2.25", "exp(QΔt)"]);
    has("interest", &["| ? | 2.82 | 3.08", "base + Σ effect"]);
}
