//! The recovery copy of a model: its TOML. A large vocabulary would take seconds and many times its
//! memory to write as text, so its emission probabilities follow the TOML as raw numbers after a NUL.

use std::path::Path;

use crate::files::{self, Error, ModelFile, Result};
use crate::model::{Frozen, Model, Section, Table};

/// The most numbers in a table that are written as text.
const MOST_SPELLED: usize = 100_000;

/// Saves `model` at `path`, with the comments of `file` unless it is large.
pub(super) fn write(path: &Path, file: &ModelFile, model: &Model, frozen: &Frozen) -> Result<()> {
    // Dots in the states' names can make a mark ambiguous, and the model must be copied anyway.
    let toml = |file: &ModelFile, model: &Model| {
        file.to_toml_frozen(model, &[], frozen)
            .or_else(|_| file.to_toml_frozen(model, &[], &Frozen::default()))
    };
    let large = large_table(model);
    let raw = large.and_then(|table| model.numbers(table));
    let text = match large {
        None => toml(file, model)?,
        Some(table) => {
            // Uniform rows are written as one number each.
            let mut outline = ModelFile::new(model.clone());
            let even = 1.0 / model.width(table) as f64;
            outline.model.numbers_mut(table).unwrap_or_default().fill(even);
            toml(&outline, &outline.model)? + "\0"
        }
    };
    let parts = [text.as_bytes(), bytemuck::cast_slice(raw.unwrap_or_default())];
    files::save(path, |out| parts.iter().try_for_each(|part| out.write_all(part))).map(drop)
}

pub(super) fn read(path: &Path) -> Result<ModelFile> {
    let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, &error))?;
    let Some(end) = memchr::memchr(0, &bytes) else { return ModelFile::open(path) };
    let ModelFile { mut model, frozen, .. } =
        ModelFile::parse(&String::from_utf8_lossy(&bytes[..end]), &path.to_string_lossy())?;
    let (raw, table) =
        (&bytes[end + 1..], large_table(&model).and_then(|table| model.numbers_mut(table)));
    let table = table.map(bytemuck::cast_slice_mut::<f64, u8>).filter(|it| it.len() == raw.len());
    let is_sound = table.map(|it| it.copy_from_slice(raw)).is_some() && model.check().is_ok();
    let damaged = || Error::new("the recovery file is damaged").in_file(path.display());
    let mut file = is_sound.then(|| ModelFile::new(model)).ok_or_else(damaged)?;
    file.frozen = frozen;
    Ok(file)
}

/// The first table that has too many probabilities to write as text.
fn large_table(model: &Model) -> Option<Table> {
    let is_large = |table| model.numbers(table).is_some_and(|all| all.len() > MOST_SPELLED);
    model.tables().into_iter().find(|&table| {
        table.section() == Section::Emissions && model.is_simplex(table) && is_large(table)
    })
}
#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::tests::vocabulary;

    #[test]
    fn a_large_model_comes_back_bit_for_bit_unless_it_is_cut_short() {
        let (folder, model) = (tempfile::tempdir().unwrap(), vocabulary(3, 40_000));
        let path = folder.path().join("model.toml");
        write(&path, &ModelFile::new(model.clone()), &model, &Frozen::default()).unwrap();
        assert!(read(&path).unwrap().model == model);
        let bytes = std::fs::read(&path).unwrap();
        assert!(bytes.len() < 12 * 3 * 40_000, "{} bytes", bytes.len());
        std::fs::write(&path, &bytes[..bytes.len() - 8]).unwrap();
        assert!(read(&path).is_err_and(|error| error.to_string().contains("damaged")));
    }
}
