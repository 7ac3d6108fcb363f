//! `decode`: the states behind the data.

mod accuracy;
mod fill;
mod follow;
mod path;
mod paths;

use self::path::Decoded;
use self::paths::Choice;
use crate::cli::flags::{Inputs, choice, count, one_of};
use crate::cli::report::Report;
use crate::cli::{Failure, Result};
use crate::engine::Method;
use crate::files::output::Format;

const FORMATS: &[Format] =
    &[Format::Table, Format::Json, Format::Csv, Format::Markdown, Format::Latex, Format::Bed];

const INSTEAD: &str = "In place of a state for each step";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui decode weather --obs 'walk shop clean'
  hmm-tui decode model.toml prices.csv --probabilities --keep --format csv
  hmm-tui decode gc genome.fa.gz --segments --format bed
  hmm-tui decode boxes --top 3
  tail -f rolls.txt | hmm-tui decode casino - --follow")]
#[command(group = clap::ArgGroup::new("result").args(["segments", "top", "draws", "fill", "follow"]))]
pub struct Decode {
    /// The likeliest whole path, or each step's likeliest state given all the data, or given only
    /// the data so far [default: viterbi]
    #[arg(long, value_parser = choice!(Method))]
    method: Option<Method>,
    /// Add each state's probability: gamma, or the filter under --method filter. With --segments,
    /// add each segment's mean gamma and a 95% interval for its start
    #[arg(long, conflicts_with_all = ["top", "draws", "fill"])]
    probabilities: bool,
    /// Add every column of the input table to each step's row
    #[arg(long, conflicts_with = "result")]
    keep: bool,
    /// How to write the result; bed goes with --segments [default: table, or data with --fill]
    #[arg(long, value_parser = one_of(FORMATS, Format::name))]
    format: Option<Format>,
    /// Print each run of one state
    #[arg(long, help_heading = INSTEAD)]
    segments: bool,
    /// List the K likeliest paths
    #[arg(long, value_name = "K", value_parser = count(1, 100_000), help_heading = INSTEAD)]
    top: Option<usize>,
    /// Draw K paths from the posterior
    #[arg(long, value_name = "K", value_parser = count(1, 100_000), help_heading = INSTEAD)]
    draws: Option<usize>,
    /// The same seed gives the same draws [default: 0]
    #[arg(long, value_name = "S", requires = "draws", help_heading = INSTEAD)]
    seed: Option<u64>,
    /// Write the data with each missing value completed from everything else
    #[arg(long, help_heading = INSTEAD)]
    fill: bool,
    /// Filter a pipe or a growing file, and print each step as it arrives
    #[arg(long, conflicts_with = "labels", help_heading = INSTEAD)]
    follow: bool,
    #[command(flatten)]
    inputs: Inputs,
}

/// What the flags ask for.
enum Request {
    Steps(Method),
    Segments(Method),
    Paths(Choice),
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
            needs("--top", Method::Viterbi, Request::Paths(Choice::Likeliest(count)))
        } else if let Some(count) = self.draws {
            let draws = Choice::Drawn { count, seed: self.seed.unwrap_or(0) };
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
                let job = inputs.load_asking(|_, feed| {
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
            Request::Paths(choice) => paths::write(report, inputs.load()?, choice),
            Request::Fill => fill::write(report, inputs.load()?, self.format.is_none()),
            Request::Follow => follow::run(report, inputs),
        })
    }
}
