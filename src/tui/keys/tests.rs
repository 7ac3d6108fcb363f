use std::collections::HashSet;
use std::fmt::Write;
use std::path::Path;

use super::tables::{self, GLOBAL};
use crate::tui::keymap::Keymap;
use crate::tui::notation;

fn all() -> impl Iterator<Item = &'static Keymap> {
    tables::all().chain([&super::help::KEYMAP])
}

fn assert_distinct(keymaps: &[&Keymap]) {
    let mut seen = HashSet::new();
    for token in keymaps.iter().flat_map(|map| map.keys).flat_map(|row| row.keys.split(' ')) {
        let key = notation::press(token).unwrap_or_else(|| panic!("{token} is no key"));
        assert!(seen.insert(key), "{token} is bound twice in {}", keymaps[0].title);
    }
}

#[test]
fn no_key_or_command_is_bound_twice() {
    all().for_each(|keymap| assert_distinct(&[keymap]));
    assert_distinct(&GLOBAL);
    let mut names = HashSet::new();
    for command in all().flat_map(|keymap| keymap.commands) {
        assert!(names.insert(command.name), ":{} is there twice", command.name);
    }
}

/// The tables as Markdown.
fn reference() -> String {
    let code = |text: &str| format!("`{}`", text.replace('|', "\\|"));
    let mut page = String::new();
    for keymap in all().filter(|keymap| !keymap.keys.is_empty()) {
        writeln!(page, "\n### {}\n\n| Key | Does |\n|---|---|", keymap.title).unwrap();
        for row in keymap.keys {
            let keys: Vec<_> = row.label().split(' ').map(code).collect();
            writeln!(page, "| {} | {} |", keys.join(" "), row.help).unwrap();
        }
    }
    page += "\n### Commands\n\n| Command | Does |\n|---|---|\n";
    for command in all().flat_map(|keymap| keymap.commands) {
        writeln!(page, "| {} | {} |", code(&command.label()), command.help).unwrap();
    }
    page
}

/// `HMM_TUI_BLESS=1 cargo test the_manual_lists_every_key` rewrites the tables in `docs/keys.md`.
#[test]
fn the_manual_lists_every_key() {
    const HEADING: &str = "## Every key\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/keys.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (prose, tables) = page.split_once(HEADING).unwrap();
    match std::env::var_os("HMM_TUI_BLESS") {
        Some(_) => std::fs::write(&path, [prose, HEADING, &reference()].concat()).unwrap(),
        None => assert!(tables == reference(), "run this test with HMM_TUI_BLESS=1"),
    }
}
