//! The explorer's modules form layers, and only the event loop holds all the state.

use std::path::{Path, PathBuf};

/// Each module may import only those before it.
const ORDER: &[&str] = &[
    "terminal", "draw", "svg", "notation", "state", "session", "keymap", "context", "labels",
    "plot", "overlays", "disk", "editing", "panes", "analysis", "lessons", "layout", "keys",
    "screen", "app", "frontend",
];

struct Source {
    /// Below `src/tui`.
    path: PathBuf,
    /// Without comments and tests.
    code: String,
}

fn sources(root: &Path, below: &Path) -> Vec<Source> {
    let mut found = Vec::new();
    for entry in root.join(below).read_dir().unwrap() {
        let path = below.join(entry.unwrap().file_name());
        if path.file_stem().unwrap() == "tests" || path == Path::new("mod.rs") {
            continue;
        } else if root.join(&path).is_dir() {
            found.extend(sources(root, &path));
        } else {
            let text = std::fs::read_to_string(root.join(&path)).unwrap();
            let lines = text.lines().take_while(|&line| line != "mod tests {");
            let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            found.push(Source { path, code });
        }
    }
    found
}

fn all_sources() -> Vec<Source> {
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tui"), Path::new(""))
}

fn first_word(text: &str) -> &str {
    text.trim_start()
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .next()
        .unwrap()
}

impl Source {
    fn module(&self) -> &str {
        first_word(self.path.to_str().unwrap())
    }

    /// The names that it takes from `tui`, by either kind of path.
    fn imports(&self) -> Vec<&str> {
        let depth = self.path.iter().count() - usize::from(self.path.ends_with("mod.rs"));
        let prefixes = ["crate::tui::".to_owned(), "super::".repeat(depth)];
        let paths = prefixes.iter().flat_map(|prefix| self.code.split(prefix.as_str()).skip(1));
        paths
            .flat_map(|path| match path.strip_prefix('{') {
                Some(list) => list.split('}').next().unwrap().split(',').map(first_word).collect(),
                None => vec![first_word(path)],
            })
            .filter(|name| !name.is_empty())
            .collect()
    }
}

#[test]
fn imports_point_one_way() {
    for source in all_sources() {
        let file = source.path.display();
        let rank = |name| {
            let rank = ORDER.iter().position(|&listed| listed == name);
            rank.unwrap_or_else(|| panic!("{file} names {name}, which is not a module in ORDER"))
        };
        for name in source.imports() {
            assert!(rank(name) <= rank(source.module()), "{file} imports {name}, a later module");
        }
    }
}

#[test]
fn few_files_hold_all_the_state() {
    let holds = |source: &Source| {
        let mut words = source.code.split(|letter: char| !letter.is_alphanumeric());
        words.any(|word| matches!(word, "App" | "Parts"))
    };
    let holders: Vec<_> = all_sources().into_iter().filter(holds).map(|it| it.path).collect();
    assert!((1..=8).contains(&holders.len()), "{holders:?}");
}
