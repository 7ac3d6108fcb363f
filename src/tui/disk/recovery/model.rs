//! The recovery copy of a model: its TOML. A large vocabulary would take seconds and many times its
//! memory to write as text, so its emission probabilities follow the TOML as raw numbers after a
//! NUL.

use std::io::Write;
use std::path::Path;

use crate::files::{self, Error, ModelFile, Result};
use crate::math::RowView;
use crate::model::{Frozen, Model, Section, Table};

/// The most numbers of one table that are written as text.
const MAX_TEXT_NUMBERS: usize = 100_000;

/// Saves `model` at `path`, with the comments of `file` unless it is large.
pub(super) fn write(path: &Path, file: &ModelFile, model: &Model, frozen: &Frozen) -> Result<()> {
    // Dots in the states' names can make a frozen mark ambiguous. The model is then copied without
    // its marks.
    let toml = |file: &ModelFile, model: &Model| {
        file.to_toml_frozen(model, &[], frozen)
            .or_else(|_| file.to_toml_frozen(model, &[], &Frozen::default()))
    };
    let large = large_table(model);
    let text = match large {
        None => toml(file, model)?,
        Some(table) => {
            // The TOML gets placeholder rows with all their mass on the first entry, which are
            // sparse in memory and in text.
            let (mut outline, mut row) = (model.clone(), vec![0.0; model.width(table)]);
            row[0] = 1.0;
            (0..model.states.len()).for_each(|state| outline.replace_row(table, state, &row));
            toml(&ModelFile::new(outline.clone()), &outline)? + "\0"
        }
    };
    let mut rows = large.into_iter().flat_map(|table| model.views(table)).map(RowView::to_vec);
    let write = |out: &mut dyn Write| {
        out.write_all(text.as_bytes())?;
        rows.try_for_each(|row| out.write_all(bytemuck::cast_slice(&row)))
    };
    files::save(path, write).map(drop)
}

pub(super) fn read(path: &Path) -> Result<ModelFile> {
    let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, &error))?;
    let Some(end) = memchr::memchr(0, &bytes) else { return ModelFile::open(path) };
    let ModelFile { mut model, frozen, .. } =
        ModelFile::parse(&String::from_utf8_lossy(&bytes[..end]), &path.to_string_lossy())?;
    let raw = &bytes[end + 1..];
    let table = large_table(&model).and_then(|table| model.numbers_mut(table));
    let table = table.map(bytemuck::cast_slice_mut::<f64, u8>).filter(|it| it.len() == raw.len());
    let is_valid = table.map(|it| it.copy_from_slice(raw)).is_some() && model.check().is_ok();
    let damaged = || Error::new("the recovery file is damaged").in_file(path.display());
    let mut file = is_valid.then(|| ModelFile::new(model)).ok_or_else(damaged)?;
    file.frozen = frozen;
    Ok(file)
}

/// The first table that has too many probabilities to write as text.
fn large_table(model: &Model) -> Option<Table> {
    let is_large = |table| model.states.len() * model.width(table) > MAX_TEXT_NUMBERS;
    model.tables().into_iter().find(|&table| {
        let is_plain = model.is_simplex(table) && model.effects.on(table).next().is_none();
        table.section() == Section::Emissions && is_plain && is_large(table)
    })
}
#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::tests::vocabulary;

    #[test]
    fn a_large_model_is_restored_bit_for_bit_unless_the_file_is_truncated() {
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
