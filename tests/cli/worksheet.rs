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
