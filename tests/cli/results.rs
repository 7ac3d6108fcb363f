//! The commands' output is valid for the programs that read it.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::Folder;

fn coin() -> Folder {
    let chain = "start = [1, 0]\ntransitions = [[0.5, 0.5], [0, 1]]";
    Folder::new().with_letters("m.toml", chain, "[[1, 0], [0.5, 0.5]]")
}

#[test]
fn one_impossible_sequence_does_not_stop_the_others() {
    let folder = coin().with("d.txt", "aab\nbaa\nabb\n").with("none.txt", "ba\nbb\n");
    let batch = "m.toml d.txt --split lines";
    let paths = json!([{}, { "impossible_at": 1 }, { "path": ["x", "y", "y"] }]);
    folder.gives(&format!("decode {batch}"), "/sequences", paths);
    for command in [
        "decode --segments",
        "decode --top 2",
        "decode --draws 2",
        "decode --fill",
        "trellis --show gamma",
        "predict",
        "predict --along",
    ] {
        let sequences = json!([{}, { "impossible_at": 1 }, {}]);
        folder.gives(&format!("{command} {batch}"), "/sequences", sequences);
        let ran = folder.ok(&format!("{command} {batch} --format csv"));
        assert!(
            ran.err.contains("`--sequence 2 --at 1`") && ran.out.lines().count() > 2,
            "{}",
            ran.err
        );
        folder.fails(&format!("{command} m.toml none.txt --split lines"), 1, "--sequence 1 --at 1");
    }
    for command in ["diagnose", "explain --update a"] {
        assert!(folder.ok(&format!("{command} {batch}")).err.contains("left out"));
    }
    for command in ["explain --show gamma", "worksheet"] {
        folder.fails(&format!("{command} {batch} --sequence 2"), 1, "`--sequence 2 --at 1`");
        folder.fails(&format!("{command} {batch} --sequence 4"), 1, "past the data's 3 sequences");
    }
    let followed =
        folder.run("cat d.txt | hmm-tui decode m.toml - --split lines --follow --format csv");
    assert_eq!((followed.status, followed.out.lines().count()), (Some(0), 7));
    let array = format!("hmm-tui trellis {batch} --show gamma --format npy");
    let bytes = folder.shell(&array).output().unwrap().stdout;
    let gamma = npyz::NpyFile::new(&bytes[..]).unwrap().into_vec::<f64>().unwrap();
    assert!((0..18).all(|at| gamma[at].is_nan() == (6..12).contains(&at)), "{gamma:?}");
}

#[test]
fn numbers_past_the_range_of_a_float_keep_their_digits_and_get_a_note() {
    let folder = Folder::new();
    folder.ok("sample casino --length 1000 -o d.txt");
    for format in ["json", "csv"] {
        let plain = folder.ok(&format!("trellis casino d.txt --format {format}"));
        assert!(plain.out.contains("e-700") && plain.err.contains("--numbers log"));
        assert_eq!(folder.ok(&format!("trellis casino d.txt --to 9 --format {format}")).err, "");
    }
}

#[test]
fn backpointers_are_a_table_of_states() {
    let psi = json!([[null, null, null], ["box3", "box3", "box3"], ["box2", "box2", "box3"]]);
    Folder::new().gives("trellis boxes --show psi", "/sequences/0/values", psi);
    Folder::new().gives(
        "trellis boxes --show psi --from 3",
        "/sequences/0/values",
        json!([["box2", "box2", "box3"]]),
    );
}

#[test]
fn column_titles_are_unique_and_name_their_transform() {
    let folder = Folder::new().with("d.csv", "step,price\n900,1\n800,900\n1000,1900\n");
    folder
        .prints("decode nile d.csv --column step --format csv", &["sequence,step,step_2,state\n"]);
    folder.prints(
        "decode nile d.csv --column price --transform diff --format csv",
        &[",diff(price),"],
    );
}

#[test]
fn an_interrupted_sample_leaves_no_file() {
    let folder = Folder::new();
    let mut child =
        folder.shell("exec hmm-tui sample casino --length 1e12 -o out.txt").spawn().unwrap();
    let sizes = || {
        fs::read_dir(folder.0.path())
            .unwrap()
            .filter_map(|it| Some(it.ok()?.metadata().ok()?.len()))
    };
    while sizes().sum::<u64>() == 0 && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(5));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!((child.wait().unwrap().code(), sizes().count()), (Some(130), 0));
}

#[test]
fn bed_holds_the_rows_coordinates() {
    let emissions = "kind = 'gaussian'\nmeans = [0, 10]\nvariances = [4, 4]";
    let folder = Folder::new()
        .with_model("m.toml", "transitions = [[0.9, 0.1], [0.1, 0.9]]", emissions)
        .with(
            "ends.csv",
            "chrom,start,end,v\ntrack1,100,150,0\ntrack1,200,250,0\ntrack1,300,320,10\n",
        )
        .with("bins.csv", "chrom,start,v\nc,100,0\nc,200,0\nc,300,10\nc,500,10\n")
        .with("sites.csv", "chrom,start,v\nc,100,0\nc,170,0\nc,300,10\n")
        .with("halves.csv", "chrom,start,v\nc,0.5,0\nc,1.5,0\n");
    let bed = |file: &str| {
        format!(
            "decode m.toml {file}.csv --by chrom --time start --column v --segments --format bed"
        )
    };
    assert_eq!(folder.ok(&bed("ends")).out, "_track1\t100\t250\tx\n_track1\t300\t320\ty\n");
    assert_eq!(folder.ok(&bed("bins")).out, "c\t100\t300\tx\nc\t300\t600\ty\n");
    assert_eq!(folder.ok(&bed("sites")).out, "c\t100\t171\tx\nc\t300\t301\ty\n");
    folder.fails(&bed("halves"), 1, "whole coordinates");
}

#[test]
fn what_is_written_reads_back_as_the_same_data() {
    let chain = "transitions = [[0.9, 0.1], [0.2, 0.8]]";
    let returns = "kind = 'gaussian'\nmeans = [0, 1]\nvariances = [1, 4]
        [data]\ncolumns = ['step']\ntransform = 'diff'\nby = 'id'\ntime = 'day'";
    let mixed = "kind = 'independent'
        columns.n = { distribution = 'poisson', rate = [1, 5], effects.rate.'lag(n, 1)' = 0.05 }
        columns.state = { distribution = 'categorical', symbols = ['=a', '-1', 'b,c'], probabilities = [[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]] }";
    let folder = Folder::new()
        .with_model(
            "signs.toml",
            chain,
            "symbols = ['-1', '+x', '1']\nprobabilities = [[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]",
        )
        .with_letters("letters.toml", chain, "[[0.9, 0.1], [0.3, 0.7]]")
        .with_model("returns.toml", chain, returns)
        .with_model("mixed.toml", chain, mixed);
    for (model, count, files) in [
        ("signs.toml", 2, &["d.txt", "d.tsv", "d.csv.gz", "d.json"][..]),
        ("letters.toml", 1, &["d.fa", "d.fa.gz", "d.npy", "d.md", "d"]),
        ("returns.toml", 2, &["d.txt", "d.tsv", "d.json"]),
        ("mixed.toml", 2, &["d.tsv", "d.json"]),
    ] {
        let sample = |file: &str| {
            folder.ok(&format!("sample {model} --length 30 --count {count} -o {file}"))
        };
        let score = |file: &str| {
            folder.json(&format!("score {model} {file}"))["log_likelihood"].as_f64().unwrap()
        };
        sample("d.csv");
        for file in files {
            sample(file);
            assert_eq!(score(file), score("d.csv"), "{model} {file}");
        }
        for command in [
            "decode --probabilities --keep",
            "decode --fill",
            "trellis --show gamma",
            "predict --along",
        ] {
            folder.ok(&format!("{command} {model} d.csv --format csv > out.csv"));
            assert_eq!(score("out.csv"), score("d.csv"), "{model} {command}");
        }
    }
    folder.fails("sample letters.toml -o d.xlsx", 1, ".csv");
    folder.fails("sample returns.toml -o d.npy", 1, "transformed");
}
