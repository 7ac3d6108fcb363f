//! Saving, quitting, reloading and following files.

use std::fs::read_to_string;

use super::folder::{Folder, SYMBOLS};
use super::*;
use crate::tui::disk::reload::catch_up;

/// What the watcher does when it sees a file change.
fn detect_change(driver: &mut Driver) -> &mut Driver {
    catch_up(&mut driver.app.parts.context());
    driver.settle();
    driver
}

#[test]
fn a_save_keeps_comments_and_holds_edited_observations() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "coin.toml", COIN);
    open(&path).press("iT<Esc><Tab>j0.75<Enter><C-s>").shows("Saved").lacks("unsaved");
    let saved = read_to_string(&path).unwrap();
    for kept in ["# My own coins.", "\"1/2\"", "[[0.75, 0.25], [0.2, 0.8]]  # sticky"] {
        assert!(saved.contains(kept), "{saved}");
    }
    open(&path).shows("t = 1/9");
}

#[test]
fn trained_values_and_other_files_are_replaced_only_if_the_user_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "coin.toml", COIN);
    let other = write(folder.path(), "b.toml", "mine");
    let mut coin = open(&path);
    coin.press(".<C-s>").shows("trained values").press(&format!("a{}<Enter>", other.display()));
    coin.shows("Replace the file?").press("n").shows("unsaved");
    assert_eq!([&path, &other].map(|path| read_to_string(path).unwrap()), [COIN, "mine"]);
    coin.press("<C-s>y").lacks("unsaved");
    assert_eq!(open(&path).app.model(), coin.app.model());
}

#[test]
fn a_failed_save_keeps_the_edits() {
    let folder = tempfile::tempdir().unwrap();
    let keys = format!("<Tab>+:wq {}/no/such.toml<Enter>", folder.path().display());
    assert!(!open("weather").press(&keys).shows("Not saved").shows("unsaved").has_quit());
}

#[test]
fn data_edited_from_a_file_gets_a_new_name() {
    let folder = tempfile::tempdir().unwrap();
    let model = write(folder.path(), "coin.toml", COIN);
    let data = write(folder.path(), "d.txt", "H H");
    let mut coin = open_on(&model, Source::File(data.clone()));
    let new = folder.path().join("new.txt");
    coin.press("iT<Esc>qs").shows("Save the edited data as");
    coin.press(&format!("{}<Enter>", data.display())).shows("a new name");
    assert!(coin.press(&format!("<C-u>{}<Enter>", new.display())).has_quit());
    assert_eq!([&model, &data].map(|path| read_to_string(path).unwrap()), [COIN, "H H"]);
    open_on(&model, Source::File(new)).shows("seen T H H");
}

#[test]
fn quitting_asks_only_about_unsaved_work() {
    assert!(open("boxes").press("q").has_quit());
    let mut boxes = open("boxes");
    assert!(!boxes.press("<Tab>+q").shows("unsaved changes").press("<Esc><Esc><Esc>").has_quit());
    assert!(boxes.press(":q!<Enter>").has_quit());
}

#[test]
fn changed_files_reload_and_broken_ones_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let model = write(folder.path(), "coin.toml", COIN);
    let data = write(folder.path(), "d.txt", "H H");
    let mut coin = open_on(&model, Source::File(data));
    write(folder.path(), "d.txt", "H H T");
    detect_change(&mut coin).shows("t = 1/3").lacks("unsaved");
    write(folder.path(), "coin.toml", &COIN[..70]);
    detect_change(&mut coin).shows("Not reloaded").shows("bent");
    write(
        folder.path(),
        "coin.toml",
        &COIN.replace("bent", "loaded").replace(r#"["H", "T"]"#, r#"["T", "H"]"#),
    );
    detect_change(&mut coin).shows("loaded").shows("seen H H T");
}

#[test]
fn neither_side_loses_its_edits_when_both_change_the_model() {
    let folder = tempfile::tempdir().unwrap();
    let (path, theirs) = (write(folder.path(), "coin.toml", COIN), COIN.replace("bent", "loaded"));
    let mut coin = open(&path);
    let ours = coin.press("<Tab>+").app.model().clone();
    write(folder.path(), "coin.toml", &theirs);
    detect_change(&mut coin)
        .shows("Your edits are kept")
        .press("<C-s>")
        .shows("The file has changed");
    assert_eq!(read_to_string(&path).unwrap(), theirs);
    assert_eq!(coin.press("<Esc>:reload<Enter>").shows("loaded").press("u").app.model(), &ours);
}

#[test]
fn data_that_cannot_be_read_is_an_error() {
    let launch = Launch { sources: vec![inline("walk swim")], ..Launch::of("weather") };
    assert!(Driver::new(launch, 80, 24).err().unwrap().to_string().contains("swim"));
}

#[test]
fn followed_values_are_filtered_and_are_no_edit() {
    let folder = tempfile::tempdir().unwrap();
    let sources = vec![Source::File(write(folder.path(), "d.txt", "walk\nshop\nclean\n"))];
    let launch = Launch { sources, follow: true, ..Launch::of("weather") };
    let mut followed = Driver::new(launch, 80, 24).unwrap();
    followed.shows("t = 3/3").shows("P(O) = 0.033612").shows("filter 1: walk").lacks("unsaved");
}

#[test]
fn keys_typed_ahead_wait_for_the_save() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "coin.toml", COIN);
    assert!(open(&path).burst("<Tab>+<C-s>q").press("<Wait>").has_quit());
    assert_ne!(read_to_string(&path).unwrap(), COIN);
}

#[test]
fn an_unreadable_followed_file_is_an_error_and_a_reload_resumes_following() {
    let folder = tempfile::tempdir().unwrap();
    let follow = |text| {
        let sources = vec![Source::File(write(folder.path(), "d.txt", text))];
        Driver::new(Launch { sources, follow: true, ..Launch::of("weather") }, 80, 24)
    };
    assert!(follow("swim\n").err().unwrap().to_string().contains("swim"));
    let mut followed = follow("walk\nshop\n").unwrap();
    write(folder.path(), "d.txt", "walk\nshop\nclean\n");
    followed.press(":reload<Enter>").shows("P(O) = 0.033612").lacks("unsaved");
}

#[test]
fn cancelling_the_choice_of_columns_keeps_the_data_file_that_is_on_screen() {
    let folder = tempfile::tempdir().unwrap();
    let first = write(folder.path(), "first.txt", "900 950 1000");
    let other = write(folder.path(), "other.csv", "p,q\n900.5,1000.2\n850.1,1100.7\n870.3,901.1\n");
    let mut nile = open_on("nile", Source::File(first.clone()));
    nile.press(&format!(":data {}<Enter>", other.display())).shows("Which column").press("T<Esc>");
    assert_eq!(nile.app.launch.options.reading.time, None);
    write(folder.path(), "first.txt", "900 950 1000 1050");
    nile.press(":reload<Enter>").shows("t = 1/4");
    nile.press(&format!(":write-data {}<Enter>", first.display())).shows("a new name");
}

#[test]
fn a_report_names_the_model_file_that_is_open_now() {
    let folder = tempfile::tempdir().unwrap();
    let (model, report) = (write(folder.path(), "coin.toml", COIN), folder.path().join("r.html"));
    let keys = format!(":open {}<Enter>:export {}<Enter>", model.display(), report.display());
    open("boxes").press(&keys).shows("Wrote the report");
    let html = read_to_string(report).unwrap();
    assert!(html.contains("coin.toml") && !html.contains("made in the explorer"));
}

#[test]
fn following_ends_only_once_other_data_has_been_read() {
    let folder = Folder::new(SYMBOLS, "o\nx\n");
    let mut driver =
        Driver::new(Launch { follow: true, ..folder.launch("d.csv") }, 200, 40).unwrap();
    driver.press(&format!(":data {}", folder.answer("none.csv"))).shows("none.csv");
    assert!(driver.app.launch.follow);
    write(folder.0.path(), "e.csv", "o\nx\ny\n");
    driver.press(&format!(":data {}", folder.answer("e.csv"))).shows("t = 1/2");
    assert!(!driver.app.launch.follow);
}
