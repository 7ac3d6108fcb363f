//! End-to-end tests of the explorer: they press keys, and check the screen and the files.

mod bytes;
mod columns;
mod covariates;
mod edited_data;
mod editing;
mod files;
mod first_steps;
mod folder;
mod imports;
mod lattice;
mod lessons;
mod looks;
mod practice;
mod random;
mod recovery;
mod refitting;
mod screens;
mod training;

use std::path::{Path, PathBuf};

use rand::{RngExt, SeedableRng};

use super::notation;
use super::session::Event;
use super::terminal::Input;
use super::{Driver, Launch};
use crate::files::ModelFile;
use crate::files::data::Source;
use crate::math::Matrix;
use crate::model::{Categorical, Emissions, Model, Names, Sequence};

fn open(model: impl Into<PathBuf>) -> Driver {
    Driver::new(Launch::of(model), 80, 24).unwrap()
}

fn open_at(model: &str, width: u16, height: u16) -> Driver {
    Driver::new(Launch::of(model), width, height).unwrap()
}

fn open_on(model: impl Into<PathBuf>, data: Source) -> Driver {
    Driver::new(Launch { sources: vec![data], ..Launch::of(model) }, 80, 24).unwrap()
}

fn inline(text: &str) -> Source {
    Source::Inline(text.into())
}

fn write(folder: &Path, name: &str, text: &str) -> PathBuf {
    let path = folder.join(name);
    std::fs::write(&path, text).unwrap();
    path
}

/// A dense model whose rows are uneven, as a tagger's are.
pub(super) fn vocabulary(states: usize, words: usize) -> Model {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let mut shares = |width| {
        let mut rows = Matrix::from_fn(states, width, |_, _| random.random::<f64>().powi(6) + 1e-4);
        for row in rows.rows_mut() {
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|share| *share /= total);
        }
        rows
    };
    let emissions = Categorical::new(Names::numbered("w", words), shares(words));
    let start = vec![1.0 / states as f64; states];
    let names = Names::numbered("s", states);
    Model::new(names, start, shares(states), Emissions::Categorical(emissions))
}

/// The explorer at 200×50 on such a model, and on `steps` random words.
pub(super) fn open_vocabulary(states: usize, words: usize, steps: usize) -> Driver {
    let mut random = rand_pcg::Pcg64::seed_from_u64(2);
    let data = Sequence::of_symbols((0..steps).map(|_| random.random_range(0..words)));
    let mut driver = Driver::new(Launch::of("boxes"), 200, 50).unwrap();
    driver.app.begin(ModelFile::new(vocabulary(states, words)), vec![data]);
    driver.settle();
    driver
}

impl Driver {
    fn press(&mut self, keys: &str) -> &mut Self {
        self.keys(keys).unwrap()
    }

    /// Presses keys without waiting for the background in between.
    fn burst(&mut self, keys: &str) -> &mut Self {
        for key in notation::tokens(keys).filter_map(notation::press) {
            self.app.handle(Event::Input(Input::Key(key)));
        }
        self
    }

    /// Checks that the screen has `wanted`, however it is spaced.
    #[track_caller]
    fn shows(&mut self, wanted: &str) -> &mut Self {
        assert!(self.has(wanted), "no {wanted:?} in\n{}", self.text());
        self
    }

    #[track_caller]
    fn lacks(&mut self, unwanted: &str) -> &mut Self {
        assert!(!self.has(unwanted), "{unwanted:?} in\n{}", self.text());
        self
    }

    fn has(&self, text: &str) -> bool {
        self.text().replace(' ', "").contains(&text.replace(' ', ""))
    }

    fn has_quit(&self) -> bool {
        self.app.requests.contains(&super::state::Request::Quit)
    }
}

const COIN: &str = r#"# My own coins.
states = ["fair", "bent"]
start = ["1/2", "1/2"]
transitions = [[0.9, 0.1], [0.2, 0.8]]  # sticky
observations = "H T H H H T H H"

[emissions]
symbols = ["H", "T"]
probabilities = [[0.5, 0.5], [0.8, 0.2]]
"#;

/// A model whose second state is never left, and never emits `a`.
const ONE_WAY: &str = r#"
states = ["early", "late"]
start = [1, 0]
transitions = [[0.5, 0.5], [0, 1]]
emissions = { symbols = ["a", "b"], probabilities = [[1, 0], [0, 1]] }
"#;
