//! Models and their files, through the library.
#![cfg(feature = "files")]

mod distributions;
mod editing;
mod effects;
mod exchange;
mod large;
mod rates;
mod reading;
mod regression;
mod saving;
mod segment;
mod writing;

use std::path::{Path, PathBuf};

use hmm_tui::files::ModelFile;

fn parse(text: &str) -> ModelFile {
    ModelFile::parse(text, "test.toml").unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn open(name: &str) -> ModelFile {
    ModelFile::open(name).unwrap_or_else(|error| panic!("{error}"))
}

/// The saved model `name`. There is one of every kind, and every later version must read them all
/// without loss.
fn saved(name: &str) -> ModelFile {
    ModelFile::open(saved_folder().join(name).with_extension("toml")).unwrap()
}

fn saved_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models/saved")
}

/// The built-in models, and then the saved ones.
fn every_file() -> Vec<ModelFile> {
    let built_in = hmm_tui::files::BUILT_IN.iter().map(|model| open(model.name));
    let saved = hmm_tui::files::nearby_models(&saved_folder());
    assert_eq!(saved.len(), 14);
    built_in.chain(saved.iter().map(|path| ModelFile::open(path).unwrap())).collect()
}
