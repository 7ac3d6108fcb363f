//! Every command writes every format for every kind of model.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::{Folder, ROOT};

const COMMANDS: [&str; 16] = [
    "score",
    "decode",
    "decode --segments",
    "decode --top 3",
    "decode --fill",
    "decode --probabilities --method filter",
    "decode --segments --probabilities",
    "decode --draws 2",
    "trellis --show psi",
    "predict --along",
    "trellis --show xi",
    "trellis --show delta --numbers log",
    "explain --at 2 --show gamma",
    "predict --steps 2",
    "diagnose",
    "train --iterations 2",
];

#[test]
fn results_are_well_formed_or_the_error_names_the_cause() {
    let folder = Folder::new();
    let saved = format!("{ROOT}/tests/models/saved");
    for path in hmm_tui::files::nearby_models(saved.as_ref()) {
        let model = path.display().to_string();
        let is_sampled =
            folder.run(&format!("hmm-tui sample '{model}' --length 9 --count 2 -o d.txt")).status
                == Some(0);
        // Models that need covariates or times have a table beside them.
        let table = format!("'{saved}/data.csv'");
        let has_table = folder.run(&format!("hmm-tui score '{model}' {table}")).status == Some(0);
        let data = if has_table {
            &table
        } else if is_sampled {
            "d.txt"
        } else {
            ""
        };
        for command in COMMANDS {
            let run = |format| {
                folder.run(&format!("hmm-tui {command} '{model}' {data} --format {format}"))
            };
            let (json, csv) = (run("json"), run("csv"));
            if json.status == Some(1) && !is_sampled {
                let names = [
                    "`scores`",
                    "normalized = false",
                    "no `observations`",
                    "--future",
                    "term \"shots\"",
                ];
                assert!(
                    names.iter().any(|name| json.err.contains(name)),
                    "{command} {model}: {}",
                    json.err
                );
                continue;
            }
            let parsed = serde_json::from_str::<serde_json::Value>(&json.out);
            assert!(parsed.is_ok(), "{command} {model}: {}{}", json.out, json.err);
            let rows: Result<Vec<_>, _> =
                csv::Reader::from_reader(csv.out.as_bytes()).records().collect();
            assert!(rows.is_ok_and(|rows| !rows.is_empty()), "{command} {model}: {}", csv.out);
            assert!(run("latex").out.contains(r"\end{tabular}"), "{command} {model}");
        }
    }
}

#[test]
fn long_output_is_whole_and_the_same_on_any_threads() {
    let folder = Folder::new();
    folder.ok("sample casino --length 40000 --count 2 -o d.txt");
    for (command, pointer) in [("decode", "path"), ("trellis --show gamma", "values")] {
        let json = |threads| folder.json(&format!("--threads {threads} {command} casino d.txt"));
        let one = json(1);
        assert_eq!(one["sequences"][1][pointer].as_array().unwrap().len(), 40_000);
        assert!(one == json(3));
    }
    let (gamma, last) = ("trellis casino d.txt --show gamma", "/sequences/0/values/39999");
    let alone = folder.json(&format!("{gamma} --from 40000"))["sequences"][0]["values"][0].clone();
    folder.near(gamma, last, alone, 1e-13);
    let table = folder.ok("decode casino d.txt").out;
    let columns = table.lines().filter_map(|line| line.find("fair").or(line.find("loaded")));
    assert_eq!(Vec::from_iter(columns), [25; 80_000]);
}

#[test]
fn every_format_has_time_labels_and_escaped_names() {
    let rows = "id,day,flow\n=1+1,2024-01-01,1100\n=1+1,2024-01-02,1120\na|b,2024-01-03,700\n";
    let folder = Folder::new().with("d.csv", rows);
    for (format, name) in [
        ("table", "=1+1"),
        ("json", "=1+1"),
        ("csv", "'=1+1"),
        ("markdown", r"a\|b"),
        ("latex", r"a\textbar{}b"),
    ] {
        for command in ["decode", "decode --segments", "trellis", "decode --fill"] {
            let arguments = format!("{command} nile d.csv --column flow --by id --format {format}");
            folder.prints(&arguments, &[name, "2024-01-02"]);
        }
    }
}

#[test]
fn following_prints_each_step_before_the_next_arrives() {
    let folder = Folder::new();
    let mut follow = folder.shell("exec hmm-tui decode weather - --follow --format json");
    let mut follow = follow.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follow.stdout.take().unwrap()).lines();
    for (symbol, state) in [("walk", "Sunny"), ("clean", "Rainy")] {
        writeln!(follow.stdin.as_ref().unwrap(), "{symbol}").unwrap();
        assert!(lines.next().unwrap().unwrap().contains(state));
    }
    assert!(follow.wait().unwrap().success());
}

#[test]
fn npy_and_json_have_the_same_values() {
    fn flat(value: &serde_json::Value) -> Vec<f64> {
        value
            .as_array()
            .map_or_else(|| vec![value.as_f64().unwrap()], |it| it.iter().flat_map(flat).collect())
    }
    let folder = Folder::new().with_small();
    folder.ok("sample small.toml --length 30000 --count 2 -o d.txt");
    for (flags, shape) in [
        ("--show gamma", &[60_000, 2][..]),
        ("--show gamma --from 2", &[59_998, 2]),
        ("--show xi --from 29990", &[20, 2, 2]),
        ("--show beta --numbers log --to 7", &[14, 2]),
    ] {
        let command = format!("trellis small.toml d.txt {flags}");
        let bytes =
            folder.shell(&format!("hmm-tui {command} --format npy")).output().unwrap().stdout;
        let array = npyz::NpyFile::new(&bytes[..]).unwrap();
        assert_eq!(array.shape(), shape);
        let json = folder.json(&command);
        let sequences = json["sequences"].as_array().unwrap();
        let want: Vec<f64> = sequences.iter().flat_map(|it| flat(&it["values"])).collect();
        let got = array.into_vec::<f64>().unwrap();
        assert!(got.len() == want.len() && got.iter().zip(want).all(|(a, b)| (a - b).abs() < 1e-9));
    }
    let refused = folder.run("hmm-tui trellis small.toml d.txt --format npy");
    assert!(refused.out.is_empty() && refused.err.contains("--numbers log"), "{}", refused.err);
}
