//! Model files: finding, reading and writing them.

mod built_in;
mod effects;
mod emissions;
mod hmmlearn;
mod independent;
mod keys;
mod lists;
mod node;
mod numbers;
mod observations;
mod parse;
mod patch;
mod print;
mod read;
mod shape;
mod sums;
mod tree;
mod value;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use built_in::{BUILT_IN, BuiltIn, is_model, nearby_models};
pub use tree::{model_json, model_json_frozen, model_keys};

use super::{Error, Fault, Place, Result, Stamp};
use crate::model::{Axis, Frozen, Model, Sequence, frozen_parts, limits};

/// A model as it was read, with the other contents of its file.
///
/// ```
/// use hmm_tui::files::ModelFile;
/// use hmm_tui::model::Table;
///
/// let file = ModelFile::open("weather")?;
/// let mut model = file.model.clone();
/// model.set(Table::Start.at(0, 0), 0.9, &[])?;
/// assert!(file.to_toml(&model, &file.observations)?.contains("start = [0.9, 0.1]"));
/// # Ok::<(), hmm_tui::files::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModelFile {
    /// The model.
    pub model: Model,
    /// The data to use when no other is given. There may be none.
    pub observations: Vec<Sequence>,
    /// The numbers that training leaves alone.
    pub frozen: Frozen,
    /// Notes for the user, such as on rows that were scaled to sum to 1.
    pub notes: Vec<String>,
    /// Where it came from.
    pub origin: Origin,
    /// The TOML that it was read from, whose comments and layout a save keeps.
    source: Option<Arc<String>>,
}

/// Where a model came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The built-in model of this name.
    BuiltIn(&'static str),
    /// A file.
    File {
        /// The file, as the user named it.
        path: PathBuf,
        /// The file as it was when it was read. A pipe has no stamp.
        stamp: Option<Stamp>,
    },
    /// No file: the model was built or parsed in memory.
    Memory,
}

/// Whether `path` ends in `.json`, in any case.
pub(crate) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn within_limit(bytes: usize, subject: &str) -> Result<()> {
    let limit = limits::MODEL_BYTES;
    let past =
        || Error::new(format!("{subject} past the limit of {} MB for a model file", limit >> 20));
    if bytes > limit { Err(past()) } else { Ok(()) }
}

impl ModelFile {
    /// A model that has no file yet.
    pub fn new(model: Model) -> Self {
        let (observations, frozen, notes) = Default::default();
        Self { model, observations, frozen, notes, origin: Origin::Memory, source: None }
    }

    /// Opens a MODEL argument: a TOML or JSON file, or a built-in model's bare name.
    pub fn open(argument: impl AsRef<Path>) -> Result<Self> {
        let path = argument.as_ref();
        if let Some(built_in) = BuiltIn::for_argument(path) {
            return Self::built_in(built_in);
        }
        let (stamp, mut bytes) = (Stamp::of(path), Vec::new());
        File::open(path)
            .and_then(|file| file.take(limits::MODEL_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(path, &error))?;
        within_limit(bytes.len(), "it is").map_err(|error| error.in_file(path.display()))?;
        bytes.drain(..if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        let (text, damaged) = match String::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(error) => {
                let (text, _, damaged) = encoding_rs::UTF_8.decode(error.as_bytes());
                (text.into_owned(), damaged)
            }
        };
        if !built_in::has_model_extension(path)
            && !text.contains("states")
            && !text.contains("transmat_")
        {
            let mend = "give a model before the data, or fit one from data with --states N";
            return Err(Error::new("this is not a model").in_file(path.display()).mend(mend));
        }
        if let Some(at) = damaged.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() {
            let error = Error::new("this is not UTF-8 text").at(Place::within(&text, 1, at..at));
            return Err(error.in_file(path.display()).mend("save the model as UTF-8"));
        }
        let file = Self::from_text(text, &path.to_string_lossy())?;
        Ok(Self { origin: Origin::File { path: path.into(), stamp }, ..file })
    }

    /// Like [`ModelFile::open`], but `weather.toml` is the built-in if there is no such file.
    pub fn open_or_built_in(argument: impl AsRef<Path>) -> Result<Self> {
        let path = argument.as_ref();
        match path.to_str().and_then(|path| BuiltIn::named(path.strip_suffix(".toml")?)) {
            Some(built_in) if path.symlink_metadata().is_err() => Self::built_in(built_in),
            _ => Self::open(path),
        }
    }

    fn built_in(model: &BuiltIn) -> Result<Self> {
        Ok(Self { origin: Origin::BuiltIn(model.name), ..Self::parse(model.text, model.name)? })
    }

    /// Reads the text of a model file, in TOML or JSON. Errors call the file `name`.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        Self::from_text(text.into(), name)
    }

    fn from_text(text: String, name: &str) -> Result<Self> {
        // No TOML file starts with a brace.
        let file = match text.trim_start().starts_with('{') || is_json(name.as_ref()) {
            true => Self::from_json(&text),
            false => Self::from_toml(&text).map(|file| Self { source: Some(text.into()), ..file }),
        };
        file.map_err(|error| error.in_file(name))
    }

    fn from_toml(text: &str) -> Result<Self> {
        parse::with_root(text, |root| {
            let (model, notes) = read::model(root)?;
            let mut frozen = Frozen::default();
            if let Some(list) = root.get("frozen") {
                for name in
                    list.items().ok_or_else(|| list.expected("a list, as in [\"start\"]"))?
                {
                    frozen.0.extend(
                        frozen_parts(&model, name.name()?).map_err(|error| name.locate(error))?,
                    );
                }
            }
            Ok(Self {
                observations: observations::read(root, &model)?,
                frozen,
                notes,
                ..Self::new(model)
            })
        })
    }

    fn from_json(text: &str) -> Result<Self> {
        let toml = print::document(&hmmlearn::read(text)?);
        let mut file = Self::from_toml(&toml).map_err(|error| {
            let place = error.place.and_then(|place| hmmlearn::locate(text, &toml, place.line));
            Error {
                place: place.map(Box::new),
                cause: hmmlearn::with_attribute_names(&error.cause),
                ..error
            }
        })?;
        file.notes.iter_mut().for_each(|note| *note = hmmlearn::with_attribute_names(note));
        Ok(file)
    }

    /// The TOML for `model` and `observations`, which reads back bit for bit. It keeps this file's
    /// order, comments and notation for whatever has not changed. A comment whose line is removed
    /// moves to the end.
    pub fn to_toml(&self, model: &Model, observations: &[Sequence]) -> Result<String> {
        self.to_toml_frozen(model, observations, &self.frozen.carried(&self.model, model))
    }

    /// Like [`ModelFile::to_toml`], with `frozen` in place of this file's frozen parameters.
    pub fn to_toml_frozen(
        &self,
        model: &Model,
        observations: &[Sequence],
        frozen: &Frozen,
    ) -> Result<String> {
        model.check()?;
        // A lower bound on the size, before any text is made: each step, and each number that
        // differs from its neighbour in the row, takes at least 2 bytes.
        let rows = model.tables().into_iter().flat_map(|table| model.views(table));
        let changes = rows.flat_map(|row| row.stored.windows(2)).filter(|pair| pair[0] != pair[1]);
        let steps: usize = observations.iter().map(Sequence::len).sum();
        within_limit(2 * (changes.count() + steps), "it would be")?;

        let tree = tree::file_tree(model, observations, frozen);
        let patched = patch::patch(self, model, &tree).filter(|it| it.len() <= limits::MODEL_BYTES);
        let read_back = patched.as_deref().and_then(|text| Self::from_toml(text).ok());
        let is_read_as = |model: &Model, frozen: &Frozen, observations: &[Sequence]| {
            read_back.as_ref().is_some_and(|it| {
                it.model == *model
                    && it.frozen == *frozen
                    && observations::keys(&it.model, &it.observations)
                        == observations::keys(model, observations)
            })
        };
        // Reading may scale a row or recompute the start. So patched text that does not read back
        // exactly is still kept if it reads the same as a new file would.
        let mut fresh = None;
        if !is_read_as(model, frozen, observations) {
            let text = print::document(&tree);
            within_limit(text.len(), "it would be")?;
            let new = Self::from_toml(&text).map_err(|error| Error { place: None, ..error })?;
            fresh = (!is_read_as(&new.model, &new.frozen, &new.observations)).then_some(text);
        }
        let count = |model: &Model, axis| model.names(axis).map(|names| names.len());
        let shrinks = |&axis: &Axis| count(model, axis) < count(&self.model, axis);
        // The comments of a removed state or symbol are removed with it.
        let keeps_comments = fresh.is_some() || !Axis::ALL.iter().any(shrinks);
        let text = fresh.or(patched).unwrap_or_default();
        let text = if keeps_comments { patch::with_lost_comments(self, text) } else { text };
        within_limit(text.len(), "it would be").map(|()| text)
    }

    /// The keys of `model` with this file's frozen parameters, ready to be written as JSON.
    pub(crate) fn keys_for(&self, model: &Model) -> impl serde::Serialize + use<> {
        tree::model_tree(model, &self.frozen.carried(&self.model, model))
    }

    /// The text to save at `path`: hmmlearn's JSON if it ends in `.json`, and otherwise TOML.
    pub fn text_for(
        &self,
        path: impl AsRef<Path>,
        model: &Model,
        observations: &[Sequence],
    ) -> Result<String> {
        self.text_for_frozen(path, model, observations, &self.frozen.carried(&self.model, model))
    }

    /// Like [`ModelFile::text_for`], with `frozen` in place of this file's frozen parameters.
    pub fn text_for_frozen(
        &self,
        path: impl AsRef<Path>,
        model: &Model,
        observations: &[Sequence],
        frozen: &Frozen,
    ) -> Result<String> {
        let json = || {
            model.check()?;
            let text = hmmlearn::write(model, frozen)?;
            within_limit(text.len(), "it would be").map(|()| text)
        };
        let text = if is_json(path.as_ref()) {
            json()
        } else {
            self.to_toml_frozen(model, observations, frozen)
        };
        text.map_err(|error| error.in_file(path.as_ref().display()))
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    let error = Error::io("read", path, error);
    if error.fault != Fault::Io(io::ErrorKind::NotFound) {
        return error;
    }
    let with_extension = path.with_added_extension("toml");
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_near = |name: &&str| strsim::osa_distance(&stem.to_lowercase(), name) <= name.len() / 4;
    match BUILT_IN.iter().map(|model| model.name).find(is_near) {
        _ if with_extension.is_file() => error.suggest(with_extension.to_str()),
        Some(name) => error.mend(format!("for the built-in model, give just the name `{name}`")),
        None => error.mend("`hmm-tui models` lists the built-in models"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_json_that_training_prints_keeps_the_frozen_parameters() {
        let weather = BuiltIn::named("weather").unwrap().text;
        let file = ModelFile::parse(&format!("frozen = ['start']\n{weather}"), "m.toml").unwrap();
        let printed = serde_json::json!({ "model": file.keys_for(&file.model) });
        assert_eq!(printed["model"]["frozen"], serde_json::json!(["start"]));
        assert_eq!(ModelFile::parse(&printed.to_string(), "m.json").unwrap().frozen, file.frozen);
    }
}
