//! The result of reading: the data with its description, or an error.

use std::sync::Arc;

use super::KeptColumns;
use super::alphabet::listed;
use super::kinds::{retype_two_values, sort_words};
use super::sink::Sink;
use crate::engine::TrainingData;
use crate::files::{Error, Result};
use crate::model::{
    Codes, Column, ColumnKind, Names, Reading, Sequence, Transform, Values, counted,
};

/// Data that has been read.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    /// At least one sequence, each of at least one step.
    pub sequences: Vec<Sequence>,
    /// Notes for the user on how the sources were read.
    pub notes: Vec<String>,
    /// For each sequence of text, how its steps of the model's `unknown` symbol were spelled, in
    /// order. A list is empty where that is not known.
    pub unseen: Vec<Vec<String>>,
    /// The symbols that the values index, or `None` for numbers.
    pub symbols: Option<Names>,
    /// The states that the labels index, if there are labels.
    pub states: Option<Names>,
    /// The names of the columns that hold the values, if they have any. A transformed one is
    /// named as such, as in `diff(price)`.
    pub columns: Vec<String>,
    /// Each column of the values, under its name in the data, or a name such as `value` if it has
    /// none.
    pub typed: Vec<Column>,
    /// For a fit, the distribution that the flags give each column, such as `poisson+zero`.
    pub suffixes: Vec<Option<String>>,
    /// For a fit, the terms that are columns of text, with their levels. Each level but the first
    /// has an indicator among the covariates, named as in `sex=male`.
    pub levels: Vec<(String, Names)>,
    /// Whether it was read as words with their tags.
    pub tagged: bool,
    /// A column that seems to divide the rows into sequences, though none was named.
    pub grouping: Option<String>,
    /// Under [`Options::keep`](super::Options::keep), the cells of each sequence's rows.
    pub kept: Vec<KeptColumns>,
    /// The `[data]` table for a model fitted to this data, so that it reads other files the same
    /// way.
    pub reading: Reading,
    /// One sentence on what was read.
    pub summary: String,
}

/// Why there is no [`Data`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// A source could not be read.
    #[error(transparent)]
    Error(#[from] Error),
    /// The user must choose the columns to read.
    #[error("{}", .0.error)]
    Columns(Box<ColumnChoice>),
}

/// The columns of a table that could hold the observations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnChoice {
    /// The error to report if the user cannot be asked.
    pub error: Error,
    /// How many columns the model needs. With no model it is 1, and more numeric ones will do.
    pub needed: usize,
    /// The columns, in the file's order.
    pub candidates: Vec<Candidate>,
    /// The columns that could identify each row's sequence.
    pub groups: Vec<Candidate>,
    /// The columns that could give each row's time.
    pub times: Vec<Candidate>,
    /// The columns that could hold known states.
    pub labels: Vec<Candidate>,
}

/// A column that a user may choose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The name that picks it in [`Reading::columns`].
    pub name: String,
    /// Its first few values.
    pub samples: Vec<String>,
    /// Whether it holds numbers.
    pub numeric: bool,
}

impl Failure {
    pub(super) fn in_file(self, name: &str) -> Self {
        match self {
            Self::Error(error) => Self::Error(error.in_file(name)),
            Self::Columns(choice) => Self::Columns(Box::new(ColumnChoice {
                error: choice.error.in_file(name),
                ..*choice
            })),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Error(error) => error,
            Failure::Columns(choice) => choice.error,
        }
    }
}

impl Data {
    /// This data as the input of [`fit`](crate::fit).
    pub fn for_training(&self) -> TrainingData<'_> {
        TrainingData {
            sequences: &self.sequences,
            states: self.states.clone(),
            columns: self.columns.clone(),
            suffixes: self.suffixes.clone(),
            levels: self.levels.clone(),
            reading: self.reading.clone(),
            tagged: self.tagged,
        }
    }

    pub(super) fn new(mut sink: Sink, mut sequences: Vec<Sequence>) -> Result<Self> {
        let labelled = sequences.iter().any(|sequence| sequence.labels.is_some());
        if sink.fitting {
            let (symbols, states) = (sink.symbols.sort(), sink.states.sort());
            for sequence in &mut sequences {
                if let Values::Symbols(codes) = &mut sequence.values {
                    renumber(codes, &symbols);
                }
                sequence.labels.iter_mut().for_each(|labels| renumber(labels, &states));
            }
            if sink.numeric != Some(true) && symbols.is_empty() {
                return Err(Error::new("every value in the data is missing"));
            }
            if labelled && states.is_empty() {
                return Err(Error::new("every label in the data is missing"));
            }
        }
        let levels = if sink.fitting { sort_words(&mut sink, &mut sequences)? } else { Vec::new() };
        if sink.infers_kinds && sink.units == Transform::None {
            retype_two_values(&mut sink, &mut sequences);
        }
        let is_symbols = sink.numeric != Some(true);
        let transform = Some(sink.units).filter(|&it| it != Transform::None);
        // A model with a distribution for each column holds their names itself.
        let columns =
            if sink.columns == sink.model_column_names { Vec::new() } else { sink.columns.clone() };
        let reading = Reading { columns, transform, ..sink.reading };
        let symbols = is_symbols.then_some(sink.symbols.names);
        let kinds = symbols.clone().map_or(sink.kinds, |names| vec![ColumnKind::Symbols(names)]);
        let kinds = Arc::from(kinds);
        sequences.iter_mut().filter(|_| sink.fitting).for_each(|it| it.set_kinds(&kinds));
        let name = |at: usize| {
            sink.columns.get(at).cloned().unwrap_or_else(|| Column::unnamed(at, kinds.len()))
        };
        let typed: Vec<_> = kinds
            .iter()
            .enumerate()
            .map(|(at, kind)| Column { name: name(at), kind: kind.clone() })
            .collect();
        let title = |column: &Column| match column.kind {
            ColumnKind::Number => sink.units.title(&column.name),
            _ => column.name.clone(),
        };
        sink.suffixes.resize(typed.len(), sink.options.distribution);
        let data = Self {
            sequences,
            notes: Vec::new(),
            unseen: Vec::new(),
            symbols,
            states: labelled.then_some(sink.states.names),
            columns: typed.iter().take(sink.columns.len()).map(title).collect(),
            typed,
            suffixes: sink.suffixes,
            levels,
            tagged: sink.options.tagged,
            grouping: sink.grouping,
            kept: Vec::new(),
            reading,
            summary: String::new(),
        };
        Ok(Self { summary: data.summarise(), ..data })
    }

    fn summarise(&self) -> String {
        let steps = counted(self.sequences.iter().map(Sequence::len).sum(), "step");
        let mut text = format!("Read {steps} in {} as ", counted(self.sequences.len(), "sequence"));
        text += &match (self.typed.len(), &self.symbols) {
            (_, Some(names)) => {
                format!("{} ({})", counted(names.len(), "symbol"), listed(names.iter()))
            }
            (width, _) if self.typed.iter().any(|it| it.kind != ColumnKind::Number) => {
                counted(width, "column")
            }
            (width @ 2.., _) => format!("{width} columns of numbers"),
            _ => "numbers".into(),
        };
        if !self.columns.is_empty() {
            text += &format!(", from {}", listed(self.typed.iter().map(|it| &it.name)));
        }
        if let Some(transform) = self.reading.transform {
            text += &format!(", after {transform}");
        }
        if let Some(states) = &self.states {
            text += &format!(", labelled with {}", counted(states.len(), "state"));
        }
        text + "."
    }
}

/// Replaces each index `i` with `new_indices[i]`. Gaps stay as they are.
fn renumber(codes: &mut Codes, new_indices: &[u32]) {
    let moved = |code: u32| new_indices.get(code as usize).copied().unwrap_or(code);
    match codes {
        Codes::Bytes(bytes) if new_indices.len() <= usize::from(Codes::BYTE_GAP) => {
            bytes.iter_mut().for_each(|code| *code = moved((*code).into()) as u8);
        }
        _ => {
            *codes = codes.iter().map(|code| code.map(|code| new_indices[code] as usize)).collect()
        }
    }
}
