//! `worksheet`: a problem sheet, or its worked solution.

use std::path::{Path, PathBuf};

use crate::cli::failure::note;
use crate::cli::flags::{DataFlags, Inputs, STEPS, count, one_of};
use crate::cli::input::check_output;
use crate::cli::report::print;
use crate::cli::{Failure, Result};
use crate::engine::Engine;
use crate::explain::practice::Problem;
use crate::files;
use crate::files::data::Source;
use crate::files::output::Format;
use crate::model::{Sequence, counted};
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
    /// Work out every question
    #[arg(long)]
    solutions: bool,
    /// Invent a problem with this many states, round numbers and no ties
    #[arg(long, value_name = "N", conflicts_with = "model",
          value_parser = count(*Problem::STATES.start(), *Problem::STATES.end()))]
    states: Option<usize>,
    /// The same seed invents the same problem [default: 0]
    #[arg(long, value_name = "S", conflicts_with = "model")]
    seed: Option<u64>,
    /// The steps to use or invent [default: all of up to 50, or else the first 8; 3 or 4 if invented]
    #[arg(long, value_name = "T", value_parser = count(1, MOST_STEPS))]
    steps: Option<usize>,
    /// Which sequence, if the data holds several [default: the first]
    #[arg(long, value_name = "N", conflicts_with = "states", value_parser = count(1, STEPS))]
    sequence: Option<usize>,
    /// LaTeX is a whole document [default: markdown, or latex if -o names a .tex file]
    #[arg(long, value_parser = one_of(&[Format::Markdown, Format::Latex, Format::Table], Format::name))]
    format: Option<Format>,
    /// Write to this file, in place of standard output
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
        let (engine, sequence) = match self.model {
            Some(model) => {
                given(Inputs { model, data: self.data, flags: self.flags }, self.sequence)?
            }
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
                (Engine::new(model), sequence)
            }
        };
        let request = Request { solutions: self.solutions, steps: self.steps };
        let sheet = worksheet(&engine, &sequence, request).map_err(|error| match error {
            WorksheetError::Engine(error) => Failure::of_engine(error, &[sequence]),
            error => Failure::input(error.to_string()),
        })?;
        match &self.output {
            Some(path) => Ok(files::save(path, |out| sheet.write(out, format)).map(drop)?),
            None => print(|out| Ok(sheet.write(out, format)?)),
        }
    }
}

/// The format that the extension of `path` asks for. Plain text gets Markdown.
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

/// The user's model, and the sequence with this `number`.
fn given(inputs: Inputs, number: Option<usize>) -> Result<(Engine, Sequence)> {
    let mut job = inputs.load()?;
    let all = counted(job.data.len(), "sequence");
    match number {
        Some(number) if number > job.data.len() => {
            Err(Failure::input(format!("--sequence {number} is past the data's {all}")))
        }
        _ if job.data.is_empty() => Err(Failure::input(WorksheetError::NoData.to_string())),
        _ => {
            let is_open = number.is_none() && job.data.len() > 1;
            note(
                is_open.then(|| format!("this is the first of {all}: --sequence chooses another")),
            );
            Ok((job.engine, job.data.swap_remove(number.unwrap_or(1) - 1)))
        }
    }
}
