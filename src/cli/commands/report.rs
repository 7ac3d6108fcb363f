//! `report`: one HTML page on a model and its data.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::plot::FigureFlags;
use super::summary::UncertaintyFlags;
use crate::cli::failure::note;
use crate::cli::flags::Inputs;
use crate::cli::input::no_data;
use crate::cli::progress::Progress;
use crate::cli::{Failure, Result, output};
use crate::figures::{self, Provenance};

#[derive(clap::Args)]
#[command(after_help = "Example:
  hmm-tui train prices.csv --column Close --transform log-returns --states 2 -o model.toml
  hmm-tui report model.toml prices.csv -o report.html")]
pub struct Report {
    /// The page to write, ending in .html [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Intervals")]
    uncertainty: UncertaintyFlags,
    #[command(flatten)]
    figure: FigureFlags,
    #[command(flatten)]
    inputs: Inputs,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let is_page = |path: &Path| {
            path.extension()
                .is_none_or(|it| it.eq_ignore_ascii_case("html") || it.eq_ignore_ascii_case("htm"))
        };
        match &self.output {
            Some(path) if !is_page(path) => return Err(Failure::usage("-o must end in .html")),
            None if io::stdout().is_terminal() => {
                return Err(Failure::usage("name the page's file, as in -o report.html"));
            }
            _ => {}
        }
        let model = self.inputs.model.clone();
        let (job, options) = self.figure.load(self.inputs, self.output.as_deref())?;
        if job.data.is_empty() {
            return Err(no_data(&model));
        }
        let summary = self.uncertainty.try_summary(&job)?;
        let no_summary = summary.as_ref().err().cloned();
        note(no_summary.iter().map(|why| format!("the report has no intervals: {why}")));
        let mut figures = self.figure.figures(&job);
        figures.summary = summary.ok();
        figures.frozen = self.uncertainty.frozen(&job)?;
        let impossible_notes = job.impossible.iter().take(20).map(|it| {
            format!(
                "{} is left out, since it is impossible at step {}",
                it.sequence.name,
                it.step + 1
            )
        });
        let provenance = Provenance {
            model: model.display().to_string(),
            sources: job.sources.clone(),
            reading: job.reading.clone(),
            notes: job.notes.iter().cloned().chain(impossible_notes).collect(),
            no_summary,
            command: command_line(std::env::args_os().skip(1)),
        };
        let progress = Progress::start("drawing");
        let page = figures::report(&figures, &provenance, &options)?;
        drop(progress);
        output::write_to(self.output.as_deref(), |out| out.write_all(page.as_bytes()))
    }
}

/// The command with these `arguments`, quoted for a POSIX shell.
fn command_line(arguments: impl Iterator<Item = OsString>) -> String {
    let quoted = |argument: OsString| {
        let text = argument.to_string_lossy();
        let is_plain = !text.is_empty()
            && text.chars().all(|it| it.is_alphanumeric() || "-_./:,=+@".contains(it));
        if is_plain { text.into_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
    };
    ["hmm-tui".to_owned()].into_iter().chain(arguments.map(quoted)).collect::<Vec<_>>().join(" ")
}
