//! Writing results and data: as aligned text, CSV, JSON, Markdown, LaTeX, BED or `.npy`.

mod calendar;
mod columns;
mod data;
mod document;
mod escape;
pub(crate) mod json;
mod npy;
mod rows;
mod segments;
mod table;

pub(crate) use crate::model::are_dates;
pub(crate) use calendar::Calendar;
pub(crate) use columns::{IndexColumns, ValueColumns};
pub use data::DataFile;
pub(crate) use data::{DataSource, Layout, PIECE_CELLS};
pub(crate) use document::{Block, Document, Grid, Value};
pub(super) use escape::is_formula;
pub(crate) use npy::{write_npy_header, write_transition_scores};
pub use rows::Rows;
pub(crate) use rows::{Label, nats_digits};
pub(crate) use segments::{write_segments, write_supported_segments};
pub use table::{Column, Table};

pub(crate) use super::data::{date_of, days_of};
use crate::model::choices;

choices! {
    /// How results are written.
    Format {
        /// Aligned text, with six digits.
        Table = "table",
        /// JSON, with every digit. Each result has its own shape, so [`Table`] does not write it.
        Json = "json",
        /// Comma-separated values, with every digit.
        Csv = "csv",
        /// Tab-separated values, with every digit.
        Tsv = "tsv",
        /// A Markdown table.
        Markdown = "markdown",
        /// A LaTeX `tabular`, which needs no package.
        Latex = "latex",
        /// Genome intervals: tabs, and no header.
        Bed = "bed",
    }
}

impl Format {
    /// The format of a document that the extension of `path` names.
    pub fn of_document(path: &std::path::Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "md" | "markdown" => Some(Self::Markdown),
            "tex" => Some(Self::Latex),
            "csv" => Some(Self::Csv),
            _ => None,
        }
    }

    /// Whether people read this format. It is then aligned, and rounded to six digits.
    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Table | Self::Markdown | Self::Latex)
    }

    /// Whether a table of this many `sequences` has a column that names them. Formats for programs
    /// always do, so that their columns do not vary.
    pub fn names_sequences(self, sequences: usize) -> bool {
        sequences > 1 || !self.is_for_people()
    }
}
