//! A two-state model and a table of data in a temporary folder.

use super::*;

const CHAIN: &str =
    "states = ['A', 'B']\nstart = [0.6, 0.4]\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n";
pub(super) const SCORES: &str = "emissions.kind = 'scores'";
pub(super) const SYMBOLS: &str = "data.columns = ['o']\n\
    emissions = { symbols = ['x', 'y'], probabilities = [[0.8, 0.2], [0.3, 0.7]] }\n";

/// [`SYMBOLS`], with an effect of `term` on the transitions.
pub(super) fn driven_by(term: &str) -> String {
    format!("{SYMBOLS}effects.transitions.'{term}' = [[0, 1], [-1, 0]]")
}

/// A folder with `m.toml`, which is [`CHAIN`] and more, and `d.csv`.
pub(super) struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn new(model: &str, rows: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "m.toml", &format!("{CHAIN}{model}"));
        write(folder.path(), "d.csv", rows);
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn launch(&self, data: &str) -> Launch {
        Launch { sources: vec![Source::File(self.path(data))], ..Launch::of(self.path("m.toml")) }
    }

    pub fn open(&self, data: &str) -> Driver {
        Driver::new(self.launch(data), 200, 40).unwrap()
    }

    /// The keys that answer a prompt with the file `name`.
    pub fn answer(&self, name: &str) -> String {
        format!("{}<Enter>", self.path(name).display())
    }

    /// The keys that save the data as `name`.
    pub fn save(&self, name: &str) -> String {
        format!(":write-data {}", self.answer(name))
    }
}
