//! Reading what a command works on, and keeping the command from writing over it.

use std::fs;
use std::io;
use std::path::Path;

use super::failure::note;
use super::flags::Feed;
use super::progress::Progress;
use super::{Failure, Result};
use crate::files::data::{self, Data, Source, Target};
use crate::files::{self, Fault, ModelFile};

/// Opens a MODEL argument, and passes on what there is to say of it.
pub fn open_model(argument: &Path) -> Result<ModelFile> {
    let file = ModelFile::open(argument)?;
    note(&file.notes);
    Ok(file)
}

/// Whether a path that stands where a model could is plainly data.
pub fn looks_like_data(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    path == "-"
        || ["txt", "gz"].contains(&&*extension)
        || data::Input::of_extension(&extension).is_some()
}

impl Feed {
    /// Reads every source, of which there must be one.
    pub fn read(&self, target: Target) -> Result<Data> {
        let progress = Progress::start("reading");
        let data = data::read(&self.sources, target, &self.options, &mut |read| {
            progress.show_bytes(read.bytes, read.total);
            true
        });
        drop(progress);
        // A missing file with no extension may well be a value, typed in the wrong place.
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

    /// The one source that `flag` reads as it arrives.
    pub fn stream(&self, flag: &str) -> Result<&Source> {
        match &self.sources[..] {
            [source] => Ok(source),
            _ => Err(Failure::usage(format!("{flag} reads one file, or `-` for standard input"))),
        }
    }
}

/// The error for a command that was given no data, by a model that has none of its own.
pub fn no_data(model: &Path) -> Failure {
    let error = files::Error::new("there is no data, and the model has no `observations`");
    error.in_file(model.display()).mend("add a data file, `-` for standard input, or --obs").into()
}

/// Fails if writing `output` would destroy one of the `inputs`, or could not be done at all.
/// A long run asks first, so that it is not in vain.
pub fn check_output(output: &Path, inputs: &[Source]) -> Result<()> {
    let target = fs::canonicalize(output).ok();
    // Merely opening a pipe or a device may have effects.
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
    match files::save(output, |_| Err(io::ErrorKind::Interrupted.into())) {
        Err(error) if error.fault != Fault::Io(io::ErrorKind::Interrupted) => Err(error.into()),
        _ => Ok(()),
    }
}
