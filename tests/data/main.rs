//! Data files, read through the library.

#![cfg(feature = "files")]

mod binary;
mod derived;
mod npy;
mod read_back;
mod stream;
mod table;
mod text;
mod times;

use hmm_tui::files::data::{Data, Failure, Options, Source, Target, read};
use hmm_tui::files::{Error, ModelFile};
use hmm_tui::math::Matrix;
use hmm_tui::model::{Categorical, Emissions, Model, Names, Reading, Sequence, Values};

/// A model of the states `x` and `y`, with these further lines.
fn model(lines: &str) -> Model {
    let text = format!("states = ['x', 'y']\ntransitions = [[0.5, 0.5], [0.5, 0.5]]\n{lines}");
    ModelFile::parse(&text, "test.toml").unwrap().model
}

fn gaussian(columns: usize) -> Model {
    let rows = format!("{:?}", vec![vec![1; columns]; 2]);
    model(&format!("emissions = {{ kind = 'gaussian', means = {rows}, variances = {rows} }}"))
}

fn categorical(symbols: &[&str]) -> Model {
    let rows = Matrix::filled(2, symbols.len(), 1.0 / symbols.len() as f64);
    let family = Categorical::new(Names::new(symbols.iter().copied()), rows);
    Model { emissions: Emissions::Categorical(family), ..gaussian(1) }
}

fn with_unknown(symbols: &[&str]) -> Model {
    let mut model = categorical(symbols);
    if let Emissions::Categorical(family) = &mut model.emissions {
        family.unknown = Some(symbols.len() - 1);
    }
    model
}

fn flags(change: impl FnOnce(&mut Reading)) -> Options {
    let mut options = Options::default();
    change(&mut options.reading);
    options
}

fn columns(names: &[&str]) -> Options {
    flags(|reading| reading.columns = names.iter().map(|&name| name.into()).collect())
}

fn file(name: &str, bytes: impl AsRef<[u8]>) -> Source {
    Source::Kept { name: name.into(), bytes: bytes.as_ref().into() }
}

fn load(source: Source, target: Target, options: &Options) -> Result<Data, Failure> {
    read(&[source], target, options, &mut |_| true)
}

fn csv(text: &str, model: &Model, options: &Options) -> Result<Data, Failure> {
    load(file("a.csv", text), Target::Model(model), options)
}

fn one_column(text: &str) -> String {
    shown(csv(text, &gaussian(1), &Options::default()))
}

fn fit(text: &str, options: &Options) -> Result<Data, Failure> {
    load(file("a.csv", text), Target::Fit(None), options)
}

fn values_text(sequence: &Sequence, symbols: Option<&Names>) -> String {
    let values: Vec<_> = match &sequence.values {
        Values::Symbols(codes) => codes
            .iter()
            .map(|code| code.map_or("_", |code| &symbols.unwrap()[code]).into())
            .collect(),
        Values::Numbers(rows) => rows.flat().iter().map(f64::to_string).collect(),
    };
    values.join(" ")
}

/// The values with `_` for a gap and `|` between sequences, or else the error.
fn shown(outcome: Result<Data, Failure>) -> String {
    match outcome {
        Ok(Data { sequences, symbols, .. }) => sequences
            .iter()
            .map(|it| values_text(it, symbols.as_ref()))
            .collect::<Vec<_>>()
            .join(" | "),
        Err(failure) => format!("error: {}", Error::from(failure)),
    }
}

#[track_caller]
fn assert_fails(shown: String, parts: &[&str]) {
    assert!(shown.starts_with("error") && parts.iter().all(|part| shown.contains(part)), "{shown}");
}
