//! Reading a command's model and data, and checking that its output does not overwrite them.

use std::fs;
use std::io;
use std::path::Path;

use super::failure::note;
use super::flags::DataSources;
use super::progress::Progress;
use super::{Failure, Result};
use crate::files::data::{self, Data, Source, Target};
use crate::files::{self, Fault, ModelFile};

/// Opens a MODEL argument, and prints the reader's notes.
pub fn open_model(argument: &Path) -> Result<ModelFile> {
    let file = ModelFile::open(argument)?;
    note(&file.notes);
    Ok(file)
}

/// Whether `path` is `-`, or has the extension of a data file.
pub fn looks_like_data(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    path == "-"
        || ["txt", "gz"].contains(&&*extension)
        || data::Input::of_extension(&extension).is_some()
}

impl DataSources {
    /// Reads all the sources. There must be at least one.
    pub fn read(&self, target: Target) -> Result<Data> {
        let progress = Progress::start("reading");
        let data = data::read(&self.sources, target, &self.options, &mut |read| {
            progress.show_bytes(read.bytes, read.total);
            true
        });
        drop(progress);
        // A missing file with no extension is probably an observation that was typed without
        // `--obs`.
        let data = data.map_err(files::Error::from).map_err(|error| {
            let is_bare = error.file.as_ref().is_some_and(|name| !name.contains(['.', '/']));
            match error.fault {
                Fault::Io(io::ErrorKind::NotFound) if is_bare => {
                    error.mend("to type the data itself, use --obs, as in --obs 'a b c'")
                }
                _ => error,
            }
        })?;
        note(&data.notes);
        Ok(data)
    }

    /// The single source that `flag` reads as a stream.
    pub fn stream(&self, flag: &str) -> Result<&Source> {
        match &self.sources[..] {
            [source] => Ok(source),
            _ => Err(Failure::usage(format!("{flag} reads one file, or `-` for standard input"))),
        }
    }
}

/// The error for when no data is given and the model has no observations.
pub fn no_data(model: &Path) -> Failure {
    let error = files::Error::new("there is no data, and the model has no `observations`");
    error.in_file(model.display()).mend("add a data file, `-` for standard input, or --obs").into()
}

/// Fails if `output` is one of the `inputs`, or cannot be written. Commands call this before they
/// start long work.
pub fn check_output(output: &Path, inputs: &[Source]) -> Result<()> {
    let target = fs::canonicalize(output).ok();
    // Opening a pipe or a device may have side effects, so those are not tested.
    if target.as_ref().is_some_and(|target| !target.is_file() && !target.is_dir()) {
        return Ok(());
    }
    let is_target = |input: &Source| {
        let path =
            if *input == Source::Stdin { Some(Path::new("/dev/stdin")) } else { input.path() };
        target.is_some() && path.and_then(|path| fs::canonicalize(path).ok()) == target
    };
    if inputs.iter().any(is_target) {
        let error = files::Error::new("it is an input, and would be replaced");
        return Err(error.in_file(output.display()).mend("give the output another name").into());
    }
    // A save that is aborted at once tests the path, and leaves any existing file unchanged.
    match files::save(output, |_| Err(io::ErrorKind::Interrupted.into())) {
        Err(error) if error.fault != Fault::Io(io::ErrorKind::Interrupted) => Err(error.into()),
        _ => Ok(()),
    }
}
