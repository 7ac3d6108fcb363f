//! `plot` and `report`.

use std::fs;

use crate::{Folder, ROOT};

#[test]
fn every_model_has_each_figure_or_a_reason() {
    let folder = Folder::new();
    for model in fs::read_dir(format!("{ROOT}/tests/models/saved")).unwrap() {
        let model = model.unwrap().path().display().to_string();
        let is_sampled =
            folder.run(&format!("hmm-tui sample '{model}' --length 40 -o d.csv")).status == Some(0);
        let data = if is_sampled { "d.csv" } else { "" };
        for kind in
            ["series", "densities", "diagram", "trellis", "residuals", "effects", "forecast"]
        {
            let ran = folder.run(&format!("hmm-tui plot '{model}' {data} --show {kind}"));
            let is_drawn =
                ran.status == Some(0) && ran.out.contains("</svg>") && !ran.out.contains("NaN");
            let is_refused =
                ran.status == Some(1) && (!is_sampled || ran.err.contains("no effects"));
            assert!(is_drawn || is_refused, "{model} {kind}: {}", ran.err);
        }
    }
}

#[test]
fn a_series_of_returns_shows_the_prices_and_the_dates() {
    let rows: String =
        (1..=28).map(|day| format!("2024-02-{day:02},{}\n", 5000 + day * day)).collect();
    let folder = Folder::new().with("d.csv", &format!("date,price\n{rows}"));
    let plot = "plot nile d.csv --column price --transform diff";
    folder.prints(plot, &["\nprice\n", "\ndiff(price)\n", "\n5400\n", "\n15 Feb 2024\n"]);
    folder.fails(&format!("{plot} -o d.pdf"), 2, ".svg or .png");
}

#[test]
fn the_trellis_has_a_note_only_if_its_sequence_is_cut() {
    let folder = Folder::new().with_small().with("d.txt", "abab\nabababababab\n");
    let plot = "plot small.toml d.txt --split lines --show trellis";
    assert!(!folder.ok(plot).err.contains("the trellis shows"));
    assert!(folder.ok(&format!("{plot} --sequence 2")).err.contains("the first 10 of 12 steps"));
}

#[test]
fn a_cycle_in_dates_is_labelled_in_hours_or_weekdays() {
    let row = |step: usize| {
        let (day, hour) = (1 + step / 24, step % 24);
        format!("2024-01-{day:02},{hour:02}:00:00,{},{}\n", step as f64 / 7.0, ["a", "b"][step % 2])
    };
    let rows = format!("Date,Time,x,s\n{}", String::from_iter((0..48).map(row)));
    for (cycle, labels, on_screen) in [
        ("Date, 1", ["Date (hours)", "18", "24"], " 20 "),
        ("Time, 1", ["Time (hours)", "18", "24"], " 20 "),
        // Day 0 is 1 January 1970.
        ("Date, 7", ["Date", "Thu", "Sun"], " Sat "),
        ("x, 1", ["x", "0.2", "1.0"], " 0.8 "),
    ] {
        let chain = format!(
            "transitions = [[0.5, 0.5], [0.5, 0.5]]
            effects.transitions.'cos({cycle})' = [[0, 1], [0, 0]]"
        );
        let folder =
            Folder::new().with_letters("m.toml", &chain, "[[1, 0], [0, 1]]").with("d.csv", &rows);
        let svg = folder.ok("plot m.toml d.csv --column s --show effects").out;
        for label in labels {
            assert!(svg.lines().any(|line| line == label), "{cycle} has no {label}");
        }
        let snapshot = "snapshot m.toml d.csv --column s --size 160x40 --keys B";
        folder.prints(snapshot, &[&format!(" by {} ", labels[0]), on_screen]);
    }
}

#[test]
fn a_report_is_self_contained_and_escapes_names() {
    let rows = "<script>x</script>\n".to_owned() + &"1\n2\n1.5\n0\n9\n11\n10\n12\n".repeat(6);
    let folder = Folder::new().with("d.csv", &rows);
    folder.ok("train d.csv --states 2 --emissions gaussian -o m.toml");
    folder.ok("report m.toml d.csv -o 'a b.html'");
    let page = folder.read("a b.html");
    let pieces = [
        "&lt;script&gt;x",
        "95% interval",
        "hmm-tui report m.toml d.csv -o 'a b.html'",
        "Figure 5.",
    ];
    assert!(pieces.iter().all(|piece| page.contains(piece)));
    assert!(["<script", "href=", "src=", "url("].iter().all(|piece| !page.contains(piece)));
    let untrained = folder.ok("report nile d.csv");
    assert!(untrained.out.contains("without intervals") && untrained.err.contains("no intervals"));
}
