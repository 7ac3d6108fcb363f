//! The built-in models, and the search for model files in a folder.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::is_json;

/// A model that is compiled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    /// The name that selects it as a MODEL argument.
    pub name: &'static str,
    /// The text of its model file.
    pub text: &'static str,
    /// What it shows, in a few words.
    pub summary: &'static str,
}

macro_rules! built_in {
    ($($name:literal: $summary:literal,)*) => {
        /// Every built-in model, simplest first.
        pub const BUILT_IN: &[BuiltIn] = &[$(BuiltIn {
            name: $name,
            text: include_str!(concat!("../../../models/", $name, ".toml")),
            summary: $summary,
        },)*];
    };
}

built_in! {
    "weather": "Guess the weather from what a friend does",
    "umbrella": "Guess the weather from an umbrella",
    "boxes": "Coloured balls from three boxes, as in Li Hang",
    "ice-cream": "Eisner's diary of ice creams, for Baum-Welch",
    "dice": "Which of three dice was rolled?",
    "casino": "Catch a casino switching to a loaded die",
    "gc": "AT-rich and GC-rich regions of a genome",
    "nile": "The year the Nile's flow dropped (Gaussian)",
    "earthquakes": "Calm and active periods (Poisson counts)",
    "interest": "Steady and turbulent interest rates (autoregression)",
    "movement": "An animal rests, forages and travels (steps and turns)",
    "segment": "Cut a Chinese sentence into words",
}

impl BuiltIn {
    /// The built-in model with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|model| model.name == name)
    }

    /// The built-in model that a MODEL argument names, unless a file has that name.
    pub(super) fn for_argument(argument: &Path) -> Option<&'static Self> {
        Self::named(argument.to_str()?).filter(|_| !argument.is_file())
    }
}

/// Whether an argument names a model, by its extension or as a built-in, and not data.
pub fn is_model(argument: &Path) -> bool {
    has_model_extension(argument) || BuiltIn::for_argument(argument).is_some()
}

pub(super) fn has_model_extension(path: &Path) -> bool {
    is_json(path) || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
}

/// The files in `folder` and its `models` folder that look like models, sorted by name.
pub fn nearby_models(folder: &Path) -> Vec<PathBuf> {
    /// A folder may hold a million files, and the picker must open at once.
    const ENTRIES: usize = 10_000;
    const MODELS: usize = 200;
    let entries =
        [folder.into(), folder.join("models")].into_iter().flat_map(fs::read_dir).flatten();
    let paths = entries.take(ENTRIES).flatten().map(|entry| entry.path());
    let candidates = paths.filter(|path| has_model_extension(path) && path.is_file()).take(MODELS);
    let without_dot = |path: PathBuf| path.strip_prefix(".").unwrap_or(&path).to_path_buf();
    let mut models: Vec<PathBuf> =
        candidates.filter(|path| starts_like_a_model(path)).map(without_dot).collect();
    models.sort();
    models
}

fn starts_like_a_model(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(1 << 14).read_to_end(&mut head));
    let (head, ..) = encoding_rs::UTF_8.decode(&head);
    let declares_states = |line: &str| {
        line.trim().strip_prefix("states").is_some_and(|it| it.trim().starts_with('='))
    };
    read.is_ok() && (head.contains("\"startprob_\"") || head.lines().any(declares_states))
}
