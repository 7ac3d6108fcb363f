//! The `[data]` table: how a model reads new files the way it read its training data.

use std::collections::BTreeMap;

use super::choices;

/// How a model reads data files. Whatever is left out is decided from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "app", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Reading {
    /// The columns that hold the observations.
    pub columns: Vec<String>,
    /// The column whose value identifies which sequence a row belongs to.
    pub by: Option<String>,
    /// The column that labels the steps.
    pub time: Option<String>,
    /// Where the data is cut into sequences.
    pub split: Option<Split>,
    /// What is done to the numbers in `columns`.
    pub transform: Option<Transform>,
    /// The time between steps, such as `1h`. A time with no row is a gap.
    pub every: Option<String>,
    /// The two columns of positions that give the columns `step` and `angle`. It is empty if there
    /// is no track.
    pub track: Vec<String>,
    /// Further ways to write a missing value, such as `-999`.
    pub missing: Vec<String>,
    /// What stands in for a missing covariate of the transitions.
    pub missing_covariates: Option<MissingCovariates>,
    /// Columns of text that terms are taken from, each with the words that it may hold. Without
    /// this, any new word would pass for the reference level.
    pub levels: BTreeMap<String, Vec<String>>,
}

impl Reading {
    /// These choices, with any that are left out taken from `other`.
    pub fn or(self, other: &Self) -> Self {
        let list = |own: Vec<String>, other: &Vec<String>| {
            if own.is_empty() { other.clone() } else { own }
        };
        Self {
            columns: list(self.columns, &other.columns),
            by: self.by.or_else(|| other.by.clone()),
            time: self.time.or_else(|| other.time.clone()),
            split: self.split.or(other.split),
            transform: self.transform.or(other.transform),
            every: self.every.or_else(|| other.every.clone()),
            track: list(self.track, &other.track),
            missing: list(self.missing, &other.missing),
            missing_covariates: self.missing_covariates.or(other.missing_covariates),
            levels: other.levels.clone().into_iter().chain(self.levels).collect(),
        }
    }
}

impl Transform {
    /// What `column` is called after this transform, as in `diff(price)`.
    pub fn title(self, column: &str) -> String {
        if self == Self::None { column.into() } else { format!("{self}({column})") }
    }
}

choices! {
    /// Where the data is cut into sequences.
    Split {
        /// Nowhere: a file is one sequence.
        None = "none",
        /// At every line break, so that a row of a table is a sequence.
        Lines = "lines",
        /// At blank lines.
        Paragraphs = "paragraphs",
    }
}

choices! {
    /// What is done to numbers as they are read, within each sequence.
    Transform {
        /// Nothing.
        None = "none",
        /// Each value less the last known one.
        Diff = "diff",
        /// The natural logarithm.
        Log = "log",
        /// The logarithm of each value over the last known one.
        LogReturns = "log-returns",
    }
}

choices! {
    /// What stands in for a missing covariate of the transitions.
    MissingCovariates {
        /// Nothing: it is an error.
        Error = "error",
        /// The last known value in the sequence.
        Previous = "previous",
    }
}
