//! The imports between the explorer's files have no cycle, its modules form layers, and only the
//! event loop holds all the state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Each module may import only those before it.
const ORDER: &[&str] = &[
    "terminal", "draw", "svg", "notation", "state", "session", "keymap", "context", "labels",
    "plot", "overlays", "disk", "editing", "panes", "analysis", "lessons", "layout", "keys",
    "screen", "app", "frontend",
];

/// A module's path below `tui`.
type Module = Vec<String>;

/// The code of each file below `folder`, without comments and tests.
fn sources(folder: &Path, parent: &[String]) -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = Vec::from_iter(parent.iter().cloned().chain((name != "mod").then_some(name)));
        if module.last().is_none_or(|name| name == "tests") {
            continue;
        } else if path.is_dir() {
            found.extend(sources(&path, &module));
        } else {
            let text = std::fs::read_to_string(path).unwrap().replace("pub(in crate", "");
            let lines = text.lines().take_while(|&line| line != "mod tests {");
            let code = lines.flat_map(|line| [line.split("//").next().unwrap(), " "]);
            found.insert(module, code.collect());
        }
    }
    found
}

fn all_sources() -> BTreeMap<Module, String> {
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tui"), &[])
}

/// Every path in `code`, with `a::{b, c::d}` expanded to `a::b` and `a::c::d`.
fn paths(code: &str) -> Vec<Vec<String>> {
    let (mut found, mut prefixes, mut path) = (Vec::new(), vec![String::new()], String::new());
    for letter in code.chars() {
        if letter.is_alphanumeric() || "_:".contains(letter) {
            path.push(letter);
            continue;
        }
        let whole = prefixes.last().unwrap().clone() + &std::mem::take(&mut path);
        if letter == '{' && whole.ends_with("::") {
            prefixes.push(whole);
            continue;
        } else if letter == '}' && prefixes.len() > 1 {
            prefixes.pop();
        }
        if whole.contains("::") && !whole.ends_with("::") {
            found.push(whole.split("::").filter(|&it| it != "self").map(String::from).collect());
        }
    }
    found
}

/// The files that each file takes a name from.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let files = all_sources();
    let of = |(module, code): (&Module, &String)| {
        let (mut imported, mut aliases) = (BTreeSet::new(), BTreeMap::<String, Module>::new());
        for path in paths(code) {
            let ups = path.iter().take_while(|name| *name == "super").count();
            let whole = match &path[..] {
                [first, second, rest @ ..] if first == "crate" && second == "tui" => rest.to_vec(),
                [first, rest @ ..] if aliases.contains_key(first) => {
                    [&aliases[first], rest].concat()
                }
                _ => [&module[..module.len() - ups], &path[ups..]].concat(),
            };
            let mut prefixes = (1..=whole.len()).map(|len| &whole[..len]);
            let Some(file) = prefixes.rfind(|it| files.contains_key(*it)) else { continue };
            // Importing a module is no dependency on its own file, until a name is taken from it.
            if file == whole {
                aliases.insert(whole.last().unwrap().clone(), whole);
            } else if file != module {
                imported.insert(file.to_vec());
            }
        }
        (module.clone(), imported)
    };
    files.iter().map(of).collect()
}

#[test]
fn the_imports_have_no_cycle() {
    let mut left = imports();
    let module = |path: &str| Vec::from_iter(path.split('/').map(String::from));
    for (file, imported) in
        [("app", "disk/load"), ("disk/load", "disk/state"), ("disk", "disk/follow")]
    {
        assert!(left[&module(file)].contains(&module(imported)), "{file} imports {imported}");
    }
    // A file that imports none of those left, or that none of them imports, is on no cycle.
    let is_end = |file: &Module, left: &BTreeMap<Module, BTreeSet<Module>>| {
        !left[file].iter().any(|it| left.contains_key(it))
            || !left.values().any(|it| it.contains(file))
    };
    while let Some(file) = left.keys().find(|file| is_end(file, &left)).cloned() {
        left.remove(&file);
    }
    assert!(
        left.is_empty(),
        "on a cycle: {:?}",
        Vec::from_iter(left.keys().map(|it| it.join("/")))
    );
}

#[test]
fn modules_import_only_earlier_ones() {
    let rank = |file: &Module| {
        let rank = ORDER.iter().position(|&listed| listed == file[0]);
        rank.unwrap_or_else(|| panic!("{} is not in ORDER", file[0]))
    };
    for (file, imported) in imports() {
        assert!(imported.iter().all(|it| rank(it) <= rank(&file)), "{file:?} imports {imported:?}");
    }
}

#[test]
fn few_files_hold_all_the_state() {
    let mut holders = all_sources();
    holders.retain(|_, code| {
        code.split(|letter: char| !letter.is_alphanumeric())
            .any(|word| matches!(word, "App" | "Parts"))
    });
    assert!((1..=8).contains(&holders.len()), "{:?}", holders.keys());
}
