//! The flags that several commands share, and the checks on their values.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Failure, Result};
use crate::files::data::{Decimal, Input, Options, Order, Source, Unknown};
use crate::files::output::Format;
use crate::model::{MissingCovariates, Reading, Split, Transform};

/// The largest step number that a flag accepts, and the longest sample.
pub const MAX_STEPS: usize = 1 << 40;

/// Parses one of `choices` by its name.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&choice| name(choice))).try_map(move |typed| {
        choices.iter().copied().find(|&choice| name(choice) == typed).ok_or("no such choice")
    })
}

/// Parses any choice of a `choices!` enum.
macro_rules! choice {
    ($name:ty) => {
        $crate::cli::flags::one_of(<$name>::ALL, <$name>::name)
    };
}
pub(super) use choice;

/// Parses a whole number from `least` to `most`.
pub fn count(least: usize, most: usize) -> impl Fn(&str) -> Result<usize, String> + Clone {
    move |typed| match typed.trim().replace('_', "").parse::<f64>() {
        Ok(count) if count > most as f64 => Err(format!("it is past the limit of {most}")),
        Ok(count) if count >= least as f64 && count.fract() == 0.0 => Ok(count as usize),
        _ => Err(format!("it must be a whole number, from {least} to {most}")),
    }
}

/// The formats in which any table can be written.
const TABLE_FORMATS: &[Format] =
    &[Format::Table, Format::Json, Format::Csv, Format::Markdown, Format::Latex];

/// The table formats, and `None` for a format that only one command has.
pub const TABLES_OR_OTHER: &[Option<Format>] = &[
    Some(Format::Table),
    Some(Format::Json),
    Some(Format::Csv),
    Some(Format::Markdown),
    Some(Format::Latex),
    None,
];

#[derive(Args)]
pub struct FormatFlag {
    /// The output format. Tables show six digits; JSON and CSV have full precision
    #[arg(long, default_value = "table", value_parser = one_of(TABLE_FORMATS, Format::name))]
    pub format: Format,
}

/// The headings of the rarer flags, which `--help` lists and `-h` leaves out.
const ROWS_HEADING: &str = "Labels, sequences and covariates";
const FILES_HEADING: &str = "File formats";

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Reading data")]
pub struct DataFlags {
    /// The data itself, in place of a file; `?` is a missing value
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    obs: Option<String>,
    /// The kind of data file [default: by its extension]
    #[arg(long, value_name = "KIND", value_parser = choice!(Input))]
    #[arg(help_heading = FILES_HEADING, hide_short_help = true)]
    input: Option<Input>,
    /// A column of observations, or one derived such as log(x); repeat it for several
    #[arg(long = "column", value_name = "NAME")]
    columns: Vec<String>,
    /// The column that labels the steps [default: a column of dates]
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// The column that identifies each row's sequence
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// The column of known states, where an empty cell is unknown
    #[arg(long, value_name = "NAME")]
    #[arg(help_heading = ROWS_HEADING, hide_short_help = true)]
    labels: Option<String>,
    /// Read text as word/TAG pairs, a sentence to a line
    #[arg(long, conflicts_with_all = ["labels", "columns", "by", "time"])]
    #[arg(help_heading = ROWS_HEADING, hide_short_help = true)]
    tagged: bool,
    /// Where to split the data into sequences
    #[arg(long, value_name = "WHERE", value_parser = choice!(Split))]
    #[arg(help_heading = ROWS_HEADING, hide_short_help = true)]
    split: Option<Split>,
    /// A transformation to apply to numbers as they are read
    #[arg(long, value_name = "HOW", value_parser = choice!(Transform))]
    transform: Option<Transform>,
    /// The time between steps, such as 1h or 1d; a time with no row becomes a gap
    #[arg(long, value_name = "LENGTH")]
    every: Option<String>,
    /// Keep the rows from this time on
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    since: Option<String>,
    /// Keep the rows up to this time, including all of the day, month or year that it names
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    until: Option<String>,
    /// Two columns of positions, which give the columns `step` and `angle`
    #[arg(long, value_name = "X,Y", value_delimiter = ',')]
    track: Vec<String>,
    /// A value that stands for a missing one, such as -999; repeat it for several
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// How to replace a missing covariate of the transitions
    #[arg(long, value_name = "WHAT", value_parser = choice!(MissingCovariates))]
    #[arg(help_heading = ROWS_HEADING, hide_short_help = true)]
    missing_covariates: Option<MissingCovariates>,
    /// Log-weights of each transition from another model, as a (T−1)×N×N .npy file
    #[arg(long, value_name = "FILE")]
    #[arg(help_heading = ROWS_HEADING, hide_short_help = true)]
    transition_scores: Option<PathBuf>,
    /// The sheet of a workbook, by name or position [default: the first, unless it is a cover
    /// sheet]
    #[arg(long, value_name = "NAME")]
    #[arg(help_heading = FILES_HEADING, hide_short_help = true)]
    sheet: Option<String>,
    /// How to treat a symbol that is not in the model
    #[arg(long, value_name = "WHAT", value_parser = choice!(Unknown))]
    #[arg(help_heading = FILES_HEADING, hide_short_help = true)]
    unknown: Option<Unknown>,
    /// The order in which to read rows [default: dates, oldest first]
    #[arg(long, value_parser = choice!(Order))]
    #[arg(help_heading = FILES_HEADING, hide_short_help = true)]
    order: Option<Order>,
    /// The decimal mark, where the file is ambiguous
    #[arg(long, value_name = "MARK", value_parser = choice!(Decimal))]
    #[arg(help_heading = FILES_HEADING, hide_short_help = true)]
    decimal: Option<Decimal>,
    /// The encoding of text that is not UTF-8, such as gbk or windows-1252
    #[arg(long, value_name = "NAME")]
    #[arg(help_heading = FILES_HEADING, hide_short_help = true)]
    encoding: Option<String>,
}

/// The sources of the data, and how to read them. With no sources, the data is the model's own
/// observations.
pub struct DataSources {
    pub sources: Vec<Source>,
    pub options: Options,
}

impl DataFlags {
    pub fn has_labels(&self) -> bool {
        self.tagged || self.labels.is_some()
    }

    /// Combines these flags with the DATA arguments.
    pub fn sources(self, paths: Vec<PathBuf>) -> Result<DataSources> {
        let Self { obs, columns, time, by, split, transform, every, track, missing, .. } = self;
        let options = Options {
            reading: Reading {
                columns,
                by,
                time,
                split,
                transform,
                every,
                track,
                missing,
                missing_covariates: self.missing_covariates,
                ..Reading::default()
            },
            input: self.input,
            labels: self.labels,
            tagged: self.tagged,
            unknown: self.unknown,
            order: self.order,
            decimal: self.decimal,
            encoding: self.encoding,
            sheet: self.sheet,
            since: self.since,
            until: self.until,
            transition_scores: self.transition_scores,
            ..Options::default()
        };
        if obs.is_some() && !paths.is_empty() {
            return Err(Failure::usage("give the data as files or with --obs, not both"));
        }
        let files = paths.into_iter().map(Source::from_argument);
        let sources: Vec<Source> = files.chain(obs.map(Source::Inline)).collect();
        if sources.iter().filter(|&source| *source == Source::Stdin).count() > 1 {
            return Err(Failure::usage("standard input can be read only once"));
        }
        if sources.is_empty() && options != Options::default() {
            return Err(Failure::usage(
                "the flags for reading data need a data file, `-` or --obs",
            ));
        }
        Ok(DataSources { sources, options })
    }
}

// `MODEL [DATA...]`, and how to read the data.
#[derive(Args)]
pub struct Inputs {
    /// A model file (.toml or .json), or a built-in model's name
    #[arg(help_heading = None::<&str>)]
    pub model: PathBuf,
    /// Data files (text, FASTA, CSV, workbooks, Parquet, .npy), or `-` for standard input [default:
    /// the model's own observations]
    #[arg(help_heading = None::<&str>)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: DataFlags,
}
