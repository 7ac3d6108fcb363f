//! File names as people type them.

use std::any::Any;
use std::path::{Path, PathBuf, is_separator};

use crate::tui::context::Context;
use crate::tui::overlays::Menu;
use crate::tui::session::Session;

/// The most entries of a folder that completion reads.
const MAX_ENTRIES: usize = 5000;

/// The path that `typed` names, where `~` is the home folder. Enclosing quotes are removed, since
/// Windows adds them to a copied path.
pub(crate) fn expand(typed: &str) -> PathBuf {
    let typed = typed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(typed);
    let below_home = typed.strip_prefix('~').and_then(|rest| rest.strip_prefix(is_separator));
    let at_home = below_home.zip(std::env::home_dir());
    at_home.map_or(typed.into(), |(rest, home)| home.join(rest))
}

/// The files and folders whose paths begin with `typed`.
pub(crate) fn complete(typed: &str) -> Vec<String> {
    let (folder, prefix) = typed.split_at(typed.rfind(is_separator).map_or(0, |at| at + 1));
    let entries = Path::new(".").join(expand(folder)).read_dir().into_iter().flatten().flatten();
    let offer = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_wanted = name.starts_with(prefix) && !(prefix.is_empty() && name.starts_with('.'));
        is_wanted.then(|| format!("{folder}{name}{}", if entry.path().is_dir() { "/" } else { "" }))
    };
    let mut found: Vec<_> = entries.take(MAX_ENTRIES).filter_map(offer).collect();
    found.sort();
    found
}

/// Whether `path` ends in this extension, ignoring ASCII case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Whether two paths name the same existing file.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().ok().is_some_and(|one| other.canonicalize().ok() == Some(one))
}

/// Whether `path` is one of the files that the data was read from.
pub(crate) fn is_data_file(session: &Session, path: &Path) -> bool {
    session.launch.sources.iter().filter_map(|source| source.path()).any(|it| is_same(it, path))
}

/// Runs `write`. If `path` is an existing file, it first asks the user.
pub(crate) fn confirm_replace<P: Any>(
    cx: &mut Context<P>,
    path: &Path,
    write: impl FnOnce(&mut Context<P>) + 'static,
) {
    if !path.is_file() {
        return write(cx);
    }
    let question = format!("{} already exists.", path.display());
    let menu = Menu::new("Replace the file?", question);
    cx.open(menu.choice('y', "replace it", write).choice('n', "keep it", |_| {}));
}
