//! Every `console` block in the README and the manual matches the program's output.
//!
//! A line that starts with `$ ` is a command. The lines under it must appear in its output in that
//! order, ignoring whitespace, and `…` or `...` matches anything. A page's commands share one
//! folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Folder, ROOT};

fn without_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Each command of `page`, with the lines shown under it.
fn commands(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| line.trim() != "```") {
            match (line.trim_start().strip_prefix("$ "), commands.last_mut()) {
                (Some(command), _) => commands.push((command.into(), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => {
                    *command += &format!("\n{line}")
                }
                (None, Some((_, shown))) => shown.push(line),
                (None, None) => panic!("{line:?} has no command"),
            }
        }
    }
    commands
}

fn check(page: &Path) -> Result<(), String> {
    let (folder, text) = (Folder::new(), fs::read_to_string(page).unwrap());
    folder.run(&format!("cp -R '{ROOT}/models' .; cp -R '{ROOT}/docs/data/.' .; cp \"$DATA\"/* ."));
    for (command, shown) in commands(&text) {
        let ran = folder.run(&format!("exec 2>&1\n{command}"));
        let fault = |what: &str| format!("{}: `{command}` {what}:\n{}", page.display(), ran.out);
        if (ran.status == Some(0)) == shown.iter().any(|line| line.starts_with("error")) {
            return Err(fault("has the wrong exit status"));
        }
        let mut rest = &without_whitespace(&ran.out)[..];
        for piece in shown.iter().flat_map(|line| line.split('…')).flat_map(|it| it.split("..."))
        {
            let found = rest.split_once(&without_whitespace(piece));
            rest = found.ok_or_else(|| fault(&format!("does not print {piece:?}")))?.1;
        }
    }
    Ok(())
}

#[test]
fn console_blocks_match_the_output() {
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain([PathBuf::from(ROOT).join("README.md")]);
    let pages =
        pages.filter(|page| page.is_file() && page.extension().is_some_and(|it| it == "md"));
    let faults: Vec<String> = pages.filter_map(|page| check(&page).err()).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
