use std::fs::File;
use std::io::Write;

use hmm_tui::files::data::Stream;
use hmm_tui::model::Transform;

use super::*;

/// What a followed file gives after each of `writes`, as `index:values`.
fn follow(name: &str, model: &Model, options: &Options, writes: &[&[u8]]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let mut file = File::create(&path).unwrap();
    let mut stream = Stream::open(&Source::File(path), model, options, true).unwrap();
    let after = |bytes: &&[u8]| {
        file.write_all(bytes).unwrap();
        let pieces = match stream.next_batch() {
            Ok(batch) => batch.unwrap().pieces,
            Err(error) => return format!("error: {error}"),
        };
        let shown = pieces
            .iter()
            .map(|it| format!("{}:{}", it.index, values_text(&it.sequence, model.symbols())));
        shown.collect::<Vec<_>>().join(" ")
    };
    writes.iter().map(after).collect()
}

#[test]
fn a_value_is_returned_once_it_is_complete() {
    let (model, options) = (categorical(&["walk", "shop"]), Options::default());
    let writes: [&[u8]; 6] = [b"walk sh", b"", b"op\r", b"\n>ne", b"xt\nwalk\nrun\n", b""];
    let seen = follow("a.txt", &model, &options, &writes);
    assert_eq!(seen[..5], ["0:walk", "", "0:shop", "", "1:walk"]);
    assert_fails(seen[5].clone(), &["a.txt:4:1", "run"]);
    let writes: [&[u8]; 2] = [b"a\xe7", b"\xba\xa2"];
    assert_eq!(follow("a.txt", &categorical(&["a", "红"]), &options, &writes), ["0:a", "0:红"]);
    let writes: [&[u8]; 2] = [b"1 2\n3 ", b"4\n"];
    assert_eq!(follow("a.txt", &gaussian(2), &options, &writes), ["0:1 2", "0:3 4"]);
}

#[test]
fn a_table_keeps_its_sequences_and_differences_across_batches() {
    let options = flags(|it| (it.by, it.transform) = (Some("id".into()), Some(Transform::Diff)));
    let writes: [&[u8]; 4] = [b"id,x\n", b"a,1\nb,10\na,", b"3\n", b"b,15\na,7\n"];
    assert_eq!(follow("a.csv", &gaussian(1), &options, &writes), ["", "", "0:2", "0:4 1:5"]);
}

#[test]
fn newest_first_rows_are_not_followed() {
    let text = b"day,x\n2024-01-03,1\n2024-01-02,1\n2024-01-01,1\n";
    assert_fails(
        follow("a.csv", &gaussian(1), &Options::default(), &[text]).concat(),
        &["newest first"],
    );
}

#[test]
fn a_table_in_a_text_file_is_followed_as_one() {
    let writes: [&[u8]; 3] = [b"day x\n", b"2024-01-01 5\n", b"2024-01-04 7\n"];
    let options = Options::default();
    assert_eq!(follow("a.txt", &gaussian(1), &options, &writes), ["", "0:5", "0:7"]);
    let options = flags(|it| it.every = Some("1d".into()));
    assert_eq!(follow("a.txt", &gaussian(1), &options, &writes), ["", "0:5", "0:NaN NaN 7"]);
}

#[test]
fn a_rewritten_or_rotated_file_is_read_from_its_start() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    std::fs::write(&path, "x\n1\n2\n").unwrap();
    let source = Source::File(path.clone());
    let mut stream = Stream::open(&source, &gaussian(1), &Options::default(), true).unwrap();
    let mut next = || {
        let batches = [(); 2].map(|()| stream.next_batch().unwrap().unwrap());
        let pieces = batches.iter().flat_map(|batch| &batch.pieces);
        let values: String =
            pieces.map(|it| format!("{}:{}", it.index, values_text(&it.sequence, None))).collect();
        (values, batches.map(|batch| batch.notes.concat()).concat())
    };
    assert_eq!(next().0, "0:1 2");
    std::fs::write(&path, "x\n3\n4\n5\n").unwrap();
    let (values, notes) = next();
    assert!(values == "1:3 4 5" && notes.contains("rewritten"), "{values} {notes}");
    std::fs::rename(&path, folder.path().join("old.csv")).unwrap();
    std::fs::write(&path, "x\n6\n").unwrap();
    let (values, notes) = next();
    assert!(values == "2:6" && notes.contains("replaced"), "{values} {notes}");
}
