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
fn a_report_stands_alone_and_keeps_names_as_text() {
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
