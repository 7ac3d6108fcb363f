//! The options for reading data.

use std::path::PathBuf;

use crate::model::{Kind, Model, Reading, choices};

/// The data flags. Whatever is left out comes from the model's `[data]` table, or from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "app", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Options {
    /// The choices that a model can also make. These override its own.
    pub reading: Reading,
    /// The kind of file, which overrides its extension.
    pub input: Option<Input>,
    /// The column of known states.
    pub labels: Option<String>,
    /// Whether text is `word/TAG` pairs, a sentence to a line.
    pub tagged: bool,
    /// How to read a symbol that the model lacks.
    pub unknown: Option<Unknown>,
    /// The order in which rows are read.
    pub order: Option<Order>,
    /// The mark before a number's fraction.
    pub decimal: Option<Decimal>,
    /// The encoding of text that has no byte-order mark, by its WHATWG label.
    pub encoding: Option<String>,
    /// The sheet of a workbook, by name or position.
    pub sheet: Option<String>,
    /// The time of the first rows to keep.
    pub since: Option<String>,
    /// The time of the last rows to keep. A day, a month or a year is kept whole.
    pub until: Option<String>,
    /// An `.npy` file of log-weights, N×N for each move of each sequence in turn.
    pub transition_scores: Option<PathBuf>,
    /// Whether to keep every column of a table as text, in [`Data::kept`](super::Data::kept).
    pub keep: bool,
    /// Whether to add as covariates what a table's observations were computed from: the positions
    /// of a track, and each transformed column under its [`original_name`].
    pub originals: bool,
    /// Whether to add as covariates the columns that terms are computed from, so that those can
    /// be computed again after an edit, and continued in a forecast from a saved copy.
    pub term_sources: bool,
    /// For a fit, the distribution of each column that does not name one, as `step:gamma` does.
    pub distribution: Option<String>,
    /// Terms to evaluate besides a model's own. For a fit, a column of text gives an indicator for
    /// each of its levels but the first.
    pub terms: Vec<String>,
    /// Those of `terms` that will drive the transitions, and so must not be missing.
    pub move_terms: Vec<String>,
    /// Whether the fit is in continuous time, so that every row needs a time, and none may fall.
    pub continuous: bool,
}

/// The covariate that holds `column` before its transform, under [`Options::originals`].
pub fn original_name(column: &str) -> String {
    format!("{column} (original)")
}

impl Options {
    /// Whether `--since` or `--until` is given.
    pub(super) fn has_time_range(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// The first flag given that applies only to tables.
    pub(super) fn table_flag(&self) -> Option<&'static str> {
        let Reading { columns, by, time, every, track, .. } = &self.reading;
        let flags = [
            ("--by", by.is_some()),
            ("--time", time.is_some()),
            ("--labels", self.labels.is_some()),
            ("--every", every.is_some()),
            ("--track", !track.is_empty()),
            ("--since", self.since.is_some()),
            ("--until", self.until.is_some()),
            ("--column", !columns.is_empty()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}

/// What data is read for.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// A model, whose symbols, columns and states the data must have.
    Model(&'a Model),
    /// A model yet to be fitted, of this family or of one that suits the data.
    Fit(Option<Kind>),
}

choices! {
    /// The kinds of data file.
    Input {
        /// Values between spaces, line breaks, commas or semicolons.
        Text = "text",
        /// Records of letters, each under a `>name` line.
        Fasta = "fasta",
        /// A table, whose separator is found from the file.
        Csv = "csv",
        /// A table, most likely separated by tabs.
        Tsv = "tsv",
        /// A NumPy array.
        Npy = "npy",
        /// An Excel or OpenDocument workbook.
        Workbook = "workbook",
        /// An Apache Parquet file.
        Parquet = "parquet",
    }
}

choices! {
    /// How to read a symbol that the model lacks.
    Unknown {
        /// It is an error, unless the model has an `unknown` symbol.
        Error = "error",
        /// It is a gap.
        Missing = "missing",
    }
}

choices! {
    /// The order in which a table's rows are read.
    Order {
        /// From the bottom if they are dated newest first, else from the top.
        Dates = "dates",
        /// From the top.
        File = "file",
        /// From the bottom.
        Reverse = "reverse",
    }
}

choices! {
    /// The mark before a number's fraction.
    Decimal {
        /// As in 1,234.5.
        Point = "point",
        /// As in 1.234,5.
        Comma = "comma",
    }
}

impl Input {
    /// The kind that a file's extension, in lower case, stands for.
    pub fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "fa" | "fasta" | "fna" | "faa" | "fas" | "ffn" => Self::Fasta,
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "npy" => Self::Npy,
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Self::Workbook,
            "parquet" | "pq" => Self::Parquet,
            _ => return None,
        })
    }
}

impl Decimal {
    pub(super) fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }
}
