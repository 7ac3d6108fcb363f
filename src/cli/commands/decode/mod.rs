//! `decode`: the hidden states of the data.

mod accuracy;
mod fill;
mod follow;
mod path;
mod paths;

use self::path::Decoded;
use self::paths::Selection;
use crate::cli::flags::{Inputs, choice, count, one_of};
use crate::cli::report::Report;
use crate::cli::{Failure, Result};
use crate::engine::Method;
use crate::files::output::Format;

const FORMATS: &[Format] =
    &[Format::Table, Format::Json, Format::Csv, Format::Markdown, Format::Latex, Format::Bed];

const ALTERNATIVES_HEADING: &str = "Other results, instead of each step's state";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui decode weather --obs 'walk shop clean'
  hmm-tui decode model.toml prices.csv --probabilities --keep --format csv
  hmm-tui decode gc genome.fa.gz --segments --format bed
  hmm-tui decode boxes --top 3
  tail -f rolls.txt | hmm-tui decode casino - --follow")]
#[command(group = clap::ArgGroup::new("result").args(["segments", "top", "draws", "fill", "follow"]))]
pub struct Decode {
    /// viterbi: the most probable path. posterior: each step's most probable state, given all the
    /// data. filter: the same, given only the data so far [default: viterbi]
    #[arg(long, value_parser = choice!(Method))]
    method: Option<Method>,
    /// Add each state's probability: gamma, or the filtered probability under --method filter. With
    /// --segments, add each segment's mean gamma and a 95% interval for its start
    #[arg(long, conflicts_with_all = ["top", "draws", "fill"])]
    probabilities: bool,
    /// Add every column of the input table to each step's row
    #[arg(long, conflicts_with = "result")]
    keep: bool,
    /// The output format; bed needs --segments [default: table, or a data file with --fill]
    #[arg(long, value_parser = one_of(FORMATS, Format::name))]
    format: Option<Format>,
    /// Print each run of one state
    #[arg(long, help_heading = ALTERNATIVES_HEADING)]
    segments: bool,
    /// List the K most probable paths
    #[arg(long, value_name = "K", value_parser = count(1, 100_000), help_heading = ALTERNATIVES_HEADING)]
    top: Option<usize>,
    /// Draw K paths from the posterior
    #[arg(long, value_name = "K", value_parser = count(1, 100_000), help_heading = ALTERNATIVES_HEADING)]
    draws: Option<usize>,
    /// The random seed of the draws [default: 0]
    #[arg(long, value_name = "S", requires = "draws", help_heading = ALTERNATIVES_HEADING)]
    seed: Option<u64>,
    /// Write the data with each missing value imputed from the rest
    #[arg(long, help_heading = ALTERNATIVES_HEADING)]
    fill: bool,
    /// Filter a pipe or a growing file, and print each step as it arrives
    #[arg(long, conflicts_with = "labels", help_heading = ALTERNATIVES_HEADING)]
    follow: bool,
    #[command(flatten)]
    inputs: Inputs,
}

/// The result that the flags select.
enum Request {
    Steps(Method),
    Segments(Method),
    Paths(Selection),
    Fill,
    Follow,
}

impl Decode {
    fn request(&self) -> Result<Request> {
        let needs = |flag: &str, method: Method, request: Request| match self.method {
            Some(other) if other != method => {
                Err(Failure::usage(format!("{flag} goes with --method {method}, not {other}")))
            }
            _ => Ok(request),
        };
        let method = self.method.unwrap_or(Method::Viterbi);
        if self.keep && self.format == Some(Format::Json) {
            Err(Failure::usage("--keep adds columns to a table; use it with --format csv"))
        } else if self.segments {
            Ok(Request::Segments(method))
        } else if self.format == Some(Format::Bed) {
            Err(Failure::usage("--format bed needs --segments"))
        } else if let Some(count) = self.top {
            needs("--top", Method::Viterbi, Request::Paths(Selection::Likeliest(count)))
        } else if let Some(count) = self.draws {
            let draws = Selection::Drawn { count, seed: self.seed.unwrap_or(0) };
            needs("--draws", Method::Posterior, Request::Paths(draws))
        } else if self.fill {
            needs("--fill", Method::Posterior, Request::Fill)
        } else if self.follow {
            needs("--follow", Method::Filter, Request::Follow)
        } else {
            Ok(Request::Steps(method))
        }
    }

    pub fn run(self) -> Result<()> {
        let (request, inputs, probabilities) = (self.request()?, self.inputs, self.probabilities);
        Report::print(self.format.unwrap_or(Format::Table), |report| match request {
            Request::Steps(method) => {
                let job = inputs.load_with(|_, feed| {
                    feed.options.keep = self.keep;
                    Ok(())
                })?;
                if self.keep && job.kept.iter().all(Vec::is_empty) {
                    return Err(Failure::input(
                        "--keep needs the data to be a table, such as a CSV file",
                    ));
                }
                Decoded::new(job, method)?.steps(report, probabilities)
            }
            Request::Segments(method) => {
                Decoded::new(inputs.load()?, method)?.segments(report, probabilities)
            }
            Request::Paths(selection) => paths::write(report, inputs.load()?, selection),
            Request::Fill => fill::write(report, inputs.load()?, self.format.is_none()),
            Request::Follow => follow::run(report, inputs),
        })
    }
}
