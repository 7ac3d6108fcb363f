//! `worksheet`: a problem sheet, or its worked solution.

use std::path::{Path, PathBuf};

use crate::cli::failure::note;
use crate::cli::flags::{DataFlags, Inputs, MAX_STEPS, count, one_of};
use crate::cli::input::check_output;
use crate::cli::job::Job;
use crate::cli::{Failure, Result, output};
use crate::engine::EngineError;
use crate::explain::practice::Problem;
use crate::files::data::Source;
use crate::files::output::Format;
use crate::model::counted;
use crate::worksheet::{MOST_STEPS, Request, WorksheetError, worksheet};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui worksheet boxes
  hmm-tui worksheet weather --obs 'walk walk clean' --solutions -o answers.tex
  hmm-tui worksheet --states 3 --seed 7
  hmm-tui --states 3 --seed 7      (the same problem, in the explorer)")]
pub struct Worksheet {
    /// A model file (.toml or .json), or a built-in model's name
    #[arg(required_unless_present = "states")]
    model: Option<PathBuf>,
    /// Data files, or `-` for standard input [default: the model's own observations]
    data: Vec<PathBuf>,
    /// Include the worked solution of every question
    #[arg(long)]
    solutions: bool,
    /// Invent a problem with this many states, round numbers and no ties
    #[arg(long, value_name = "N", conflicts_with = "model",
          value_parser = count(*Problem::STATES.start(), *Problem::STATES.end()))]
    states: Option<usize>,
    /// The random seed of the invented problem [default: 0]
    #[arg(long, value_name = "S", conflicts_with = "model")]
    seed: Option<u64>,
    /// The number of steps [default: all if there are at most 50, or else the first 8; 3 or 4 in a
    /// invented problem]
    #[arg(long, value_name = "T", value_parser = count(1, MOST_STEPS))]
    steps: Option<usize>,
    /// Which sequence, if the data holds several [default: the first]
    #[arg(long, value_name = "N", conflicts_with = "states", value_parser = count(1, MAX_STEPS))]
    sequence: Option<usize>,
    /// The output format; latex is a whole document [default: markdown, or latex if -o names a .tex
    /// file]
    #[arg(long, value_parser = one_of(&[Format::Markdown, Format::Latex, Format::Table], Format::name))]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: DataFlags,
}

impl Worksheet {
    pub fn run(self) -> Result<()> {
        let format = match (self.format, &self.output) {
            (Some(format), _) => format,
            (None, Some(path)) => format_of(path)?,
            (None, None) => Format::Markdown,
        };
        if let Some(path) = &self.output {
            let inputs = self.model.iter().chain(&self.data).cloned().map(Source::from_argument);
            check_output(path, &Vec::from_iter(inputs))?;
        }
        let job = match self.model {
            Some(model) => Inputs { model, data: self.data, flags: self.flags }.load()?,
            None if self.flags != DataFlags::default() => {
                return Err(Failure::usage(
                    "an invented problem has its own data: give a model to use yours",
                ));
            }
            None => {
                let problem =
                    Problem::invent(self.states.unwrap_or(0), self.seed.unwrap_or(0), self.steps);
                let Problem { model, sequence } =
                    problem.map_err(|error| Failure::usage(error.to_string()))?;
                Job::new(model, vec![sequence])
            }
        };
        let index = job.index_of(self.sequence.unwrap_or(1) - 1)?;
        if self.sequence.is_none() && job.data.len() > 1 {
            let all = counted(job.data.len(), "sequence");
            note([format!("this is the first of {all}: --sequence chooses another")]);
        }
        let request = Request { solutions: self.solutions, steps: self.steps };
        let sheet =
            worksheet(&job.engine, &job.data[index], &job.frozen, request).map_err(|error| {
                match error {
                    WorksheetError::Engine(EngineError::Impossible { step, .. }) => {
                        Failure::of_engine(
                            EngineError::Impossible { sequence: index, step },
                            &job.data,
                        )
                    }
                    WorksheetError::Engine(error) => error.into(),
                    error => Failure::input(error.to_string()),
                }
            })?;
        output::write_to(self.output.as_deref(), |out| sheet.write(out, format))
    }
}

/// The format for the extension of `path`. `.txt`, or no extension, gives Markdown.
fn format_of(path: &Path) -> Result<Format> {
    match (Format::of_document(path), path.extension()) {
        (Some(format), _) if format.is_for_people() => Ok(format),
        (_, Some(extension)) if !extension.eq_ignore_ascii_case("txt") => {
            Err(Failure::usage(format!(
                "a worksheet cannot be written as .{}: name a .md or .tex file",
                extension.to_string_lossy()
            )))
        }
        _ => Ok(Format::Markdown),
    }
}
