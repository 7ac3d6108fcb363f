//! Data in the format that a file's name asks for, written so that it reads back as the same data.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::ser::{Error as _, SerializeSeq};

use super::json::{self, Array};
use super::table::make_unique;
use super::{Column, Format, IndexColumns, Label, Rows, Table, ValueColumns, write_npy_header};
use crate::files::data::TextWriter;
use crate::files::{Error, Result};
use crate::math::parallel::{bundles, in_order};
use crate::math::pieces;
use crate::model::{Model, Sequence, Transform, Values};

/// Sequences to write. Each comes in pieces, so that it need not fit in memory.
pub trait DataSource: Sync {
    /// How many sequences there are.
    fn count(&self) -> usize;
    /// The name of each sequence, by its index. None is empty and no two are equal, since a table
    /// tells its sequences apart by name.
    fn names(&self) -> impl Fn(usize) -> String + Sync;
    /// The steps of a sequence, in order. Every call gives the same ones.
    fn pieces(&self, index: usize) -> impl Iterator<Item = Sequence>;
    /// The first columns of a table of these sequences.
    fn index_columns(&self, format: Format) -> IndexColumns;
    /// Whether the sequences have known states.
    fn is_labelled(&self) -> bool;
    /// The covariates that a table of these sequences holds.
    fn covariates(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The cells in a piece that one thread formats.
pub const PIECE_CELLS: usize = 1 << 15;

impl DataSource for [Sequence] {
    fn count(&self) -> usize {
        self.len()
    }

    fn names(&self) -> impl Fn(usize) -> String + Sync {
        let name = |(index, it): (usize, &Sequence)| {
            if it.name.is_empty() { (index + 1).to_string() } else { it.name.clone() }
        };
        let mut names = Vec::from_iter(self.iter().enumerate().map(name));
        make_unique(&mut names);
        move |index| names[index].clone()
    }

    fn pieces(&self, index: usize) -> impl Iterator<Item = Sequence> {
        let sequence = &self[index];
        pieces(0..sequence.len(), PIECE_CELLS).map(|steps| sequence.slice(steps))
    }

    fn index_columns(&self, format: Format) -> IndexColumns {
        IndexColumns::new(format, self)
    }

    fn is_labelled(&self) -> bool {
        self.iter().any(|sequence| sequence.labels.is_some())
    }

    fn covariates(&self) -> Vec<String> {
        let first = self.iter().find_map(|sequence| sequence.covariates.as_ref());
        first.map_or(Vec::new(), |covariates| covariates.names.to_vec())
    }
}

/// How data is laid out in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The values alone, as plain text or FASTA.
    Text,
    /// One NumPy array of the values.
    Npy,
    /// A table or JSON, with the times and the known states.
    Formatted(Format),
}

impl Layout {
    /// Text, unless `model` can read its data only from a table.
    pub fn usual(model: &Model) -> Self {
        let has_symbols = model.columns().iter().flatten().any(|column| column.symbols().is_some());
        let has_inputs = model.inputs().is_ok_and(|inputs| !inputs.is_empty());
        if has_symbols || has_inputs || model.depends_on_time() {
            Self::Formatted(Format::Csv)
        } else {
            Self::Text
        }
    }
}

/// The kind of a data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataFile {
    /// The layout of its content.
    pub layout: Layout,
    /// Whether it is compressed with gzip.
    pub compressed: bool,
}

impl DataFile {
    /// The kind of file that `path` would be read as. It fails if that kind cannot be written.
    pub fn for_path(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let inner = name.strip_suffix(".gz");
        let layout = match inner.unwrap_or(&name).rsplit_once('.').map_or("", |(_, end)| end) {
            "npy" => Layout::Npy,
            "csv" => Layout::Formatted(Format::Csv),
            "tsv" | "tab" => Layout::Formatted(Format::Tsv),
            "json" => Layout::Formatted(Format::Json),
            kind @ ("xlsx" | "xlsm" | "xlsb" | "xls" | "ods" | "parquet" | "pq" | "npz" | "zip"
            | "zst" | "bz2" | "xz") => {
                let error = Error::new(format!("data cannot be written as .{kind}"));
                let error = error.in_file(path.display());
                return Err(error.mend("end the name in .csv, .tsv, .txt, .fa, .json or .npy"));
            }
            _ => Layout::Text,
        };
        Ok(Self { layout, compressed: inner.is_some() })
    }

    /// Writes `data`, whose values are `model`'s. `titles` names its columns, if they have names.
    pub fn write(
        self,
        out: &mut dyn Write,
        model: &Model,
        titles: &[String],
        data: &(impl DataSource + ?Sized),
    ) -> io::Result<()> {
        if self.compressed {
            let mut packed = GzEncoder::new(out, Compression::fast());
            let mut buffer = io::BufWriter::with_capacity(1 << 16, &mut packed);
            Self { compressed: false, ..self }.write(&mut buffer, model, titles, data)?;
            buffer.into_inner()?;
            return packed.finish().map(drop);
        }
        match self.layout {
            Layout::Text | Layout::Npy if Layout::usual(model) != Layout::Text => {
                Err(io::Error::other("this model's data needs named columns; use .csv"))
            }
            Layout::Text => write_text(out, model, data),
            Layout::Npy => write_array(out, model, data),
            Layout::Formatted(Format::Json) => write_json(out, model, data),
            Layout::Formatted(format) => write_table(out, format, model, titles, data),
        }
    }
}

fn write_text(
    out: &mut dyn Write,
    model: &Model,
    data: &(impl DataSource + ?Sized),
) -> io::Result<()> {
    let mut writer = TextWriter::new(out, model, data.count() > 1);
    let name_of = data.names();
    for index in 0..data.count() {
        writer.begin(&name_of(index))?;
        data.pieces(index).try_for_each(|piece| writer.write(&piece.values))?;
    }
    writer.finish()
}

fn write_array(
    out: &mut dyn Write,
    model: &Model,
    data: &(impl DataSource + ?Sized),
) -> io::Result<()> {
    let refuse = |reason: &str| Err(io::Error::other(format!("{reason}; use .csv")));
    if data.count() > 1 {
        return refuse("an array holds only one sequence");
    } else if is_transformed(model) {
        return refuse("an array cannot record that its values are already transformed");
    }
    // The reader takes an integer for the symbol of that name, unless no symbol is a number.
    let symbols: &[String] = model.symbols().map_or(&[], |names| names);
    let as_integer = |name: &String| name.parse::<i32>().ok().filter(|it| it.to_string() == *name);
    let numbers: Vec<f64> = match symbols.iter().map(as_integer).collect::<Option<Vec<_>>>() {
        Some(integers) => integers.into_iter().map(f64::from).collect(),
        None if symbols.iter().any(|name| name.parse::<f64>().is_ok()) => {
            return refuse("an array cannot hold symbols of which only some are integers");
        }
        None => (0..symbols.len()).map(|code| code as f64).collect(),
    };
    let steps = data.pieces(0).map(|piece| piece.len()).sum();
    let shape = [steps, model.emissions.columns().unwrap_or(1)];
    write_npy_header(out, &shape[..1 + usize::from(shape[1] > 1)])?;
    data.pieces(0).try_for_each(|piece| match &piece.values {
        Values::Numbers(rows) => out.write_all(bytemuck::cast_slice(rows.flat())),
        Values::Symbols(codes) => {
            let values = codes.iter().map(|code| code.map_or(f64::NAN, |code| numbers[code]));
            out.write_all(bytemuck::cast_slice(&Vec::from_iter(values)))
        }
    })
}

#[derive(Serialize)]
struct JsonData<T> {
    sequences: T,
}

#[derive(Serialize)]
struct JsonSequence<'a, T, S, O, C> {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    states: Option<S>,
    observations: O,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    covariates: BTreeMap<&'a str, C>,
}

/// A JSON array over one sequence. `items` writes an array for each piece, and those are joined.
struct Joined<'a, D: ?Sized, F> {
    data: &'a D,
    index: usize,
    items: F,
}

impl<D, F> Serialize for Joined<'_, D, F>
where
    D: DataSource + ?Sized,
    F: Fn(&Sequence, &mut Vec<u8>) -> serde_json::Result<()>,
{
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut array, mut text) = (serializer.serialize_seq(None)?, Vec::new());
        for piece in self.data.pieces(self.index) {
            text.clear();
            (self.items)(&piece, &mut text).map_err(S::Error::custom)?;
            json::extend(&mut array, &text)?;
        }
        array.end()
    }
}

fn write_json(
    out: &mut dyn Write,
    model: &Model,
    data: &(impl DataSource + ?Sized),
) -> io::Result<()> {
    let values = ValueColumns::of_data(Format::Json, model, &[]);
    let names = Label::each(Format::Json, &model.states);
    let times = |piece: &Sequence, text: &mut Vec<u8>| {
        json::write(text, &Array(|| piece.times.iter().flat_map(|times| times.iter())))
    };
    let states = |piece: &Sequence, text: &mut Vec<u8>| {
        let state = |step| piece.labels.as_ref()?.get(step).map(|state| &names[state]);
        json::write(text, &Array(|| (0..piece.len()).map(state)))
    };
    let observations = |piece: &Sequence, text: &mut Vec<u8>| {
        json::write(text, &Array(|| (0..piece.len()).map(|step| values.json(&piece.values, step))))
    };
    let (timed, labelled) = (data.index_columns(Format::Json).timed, data.is_labelled());
    let terms = &data.covariates();
    let covariate = |index: usize, term: usize| {
        let items = move |piece: &Sequence, text: &mut Vec<u8>| {
            let known = piece.covariates.as_ref();
            let value = |step| Some(known?.values[(step, known?.position(&terms[term])?)]);
            json::write(text, &Vec::from_iter((0..piece.len()).map(value)))
        };
        (terms[term].as_str(), Joined { data, index, items })
    };
    let name_of = data.names();
    let sequence = |index| JsonSequence {
        name: name_of(index),
        times: timed.then_some(Joined { data, index, items: times }),
        states: labelled.then_some(Joined { data, index, items: states }),
        observations: Joined { data, index, items: observations },
        covariates: (0..terms.len()).map(|term| covariate(index, term)).collect(),
    };
    json::write(&mut *out, &JsonData { sequences: Array(|| (0..data.count()).map(&sequence)) })?;
    writeln!(out)
}

/// The titles of columns of scores: the states, unless those would be misread. Untitled columns are
/// read by position, and are not transformed again.
fn score_titles(model: &Model) -> &[String] {
    let is_taken = |name: &String| ["sequence", "step", "time", "state"].contains(&name.as_str());
    if is_transformed(model) || model.states.iter().any(is_taken) { &[] } else { &model.states }
}

fn is_transformed(model: &Model) -> bool {
    model.reading.transform.is_some_and(|transform| transform != Transform::None)
}

fn write_table(
    out: &mut dyn Write,
    format: Format,
    model: &Model,
    titles: &[String],
    data: &(impl DataSource + ?Sized),
) -> io::Result<()> {
    let (index_columns, labelled) = (data.index_columns(format), data.is_labelled());
    let titles = if model.emissions.is_generative() { titles } else { score_titles(model) };
    let values = ValueColumns::of_data(format, model, titles);
    let states = Label::each(format, &model.states);
    let mut terms = data.covariates();
    terms.retain(|term| !values.titles.contains(term));
    let name_of = data.names();
    let format_piece = |rows: &mut Rows, index: usize, before: usize, piece: &Sequence| {
        let known = piece.covariates.as_ref();
        let places: Vec<_> = terms.iter().map(|term| known?.position(term)).collect();
        let name = Label::new(format, &name_of(index));
        for step in 0..piece.len() {
            let time = piece.times.as_ref().map_or("", |times| times.get(step));
            let row = index_columns.write(rows, &name, before + step, time);
            values.write(row, &piece.values, step);
            for &place in &places {
                match known.zip(place).map(|(known, place)| known.values[(step, place)]) {
                    Some(value) if !value.is_nan() => row.number(value),
                    _ => row.blank(),
                };
            }
            match piece.labels.as_ref().and_then(|labels| labels.get(step)) {
                Some(state) => row.label(&states[state]).end(),
                None if labelled => row.blank().end(),
                None => row.end(),
            }
        }
    };
    let columns =
        index_columns.columns().chain(values.columns()).chain(terms.iter().map(Column::number));
    let mut table = Table::new(out, format, columns.chain(labelled.then(|| Column::text("state"))));
    let pieces = (0..data.count()).flat_map(|index| {
        data.pieces(index).scan(0, move |before, piece| {
            let start = std::mem::replace(before, *before + piece.len());
            Some((index, start, piece))
        })
    });
    let size = |(.., piece): &(usize, usize, Sequence)| piece.len();
    let bundles = bundles(pieces, size, PIECE_CELLS / values.titles.len().max(1));
    let make = |bundle: Vec<(usize, usize, Sequence)>| {
        let mut rows = Rows::new(format);
        for (index, before, piece) in bundle {
            format_piece(&mut rows, index, before, &piece);
        }
        Ok(rows)
    };
    in_order(bundles, make, |rows| table.write(&rows))?;
    table.finish()
}
