//! The commands, one to a file.

mod convert;
mod decode;
mod diagnose;
mod explain;
mod explore;
mod info;
mod manual;
mod models;
mod plot;
mod predict;
mod report;
mod sample;
mod score;
mod snapshot;
mod summary;
mod train;
mod trellis;
mod worksheet;

pub use explore::Explore;

use super::Result;

// Only the chosen command's flags are built, which shortens every start. A doc comment on a struct
// of flags would then replace the description below, so those structs have plain comments.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Compute the likelihood of the data (the forward algorithm)
    Score(score::Score),
    /// Infer the hidden states (Viterbi, the posterior or the filter)
    Decode(decode::Decode),
    /// Print a table of the recursions: alpha, beta, gamma, filter, delta, psi or xi
    Trellis(trellis::Trellis),
    /// Show the arithmetic of one cell of the trellis, term by term
    Explain(explain::Explain),
    /// Print a problem sheet or its worked solution, for a model or an invented problem
    Worksheet(worksheet::Worksheet),
    /// Forecast the states and observations past the end of the data
    Predict(predict::Predict),
    /// Draw sequences from a model
    Sample(sample::Sample),
    /// Improve a model with Baum-Welch, or fit one from data alone
    Train(train::Train),
    /// Give standard errors and confidence intervals for a fitted model
    Summary(summary::Summary),
    /// Draw a figure for a paper, as SVG or PNG
    Plot(plot::Plot),
    /// Write one HTML page with the estimates, the figures and the diagnostics
    Report(report::Report),
    /// Check how well a model fits the data
    Diagnose(diagnose::Diagnose),
    /// Describe a model: its size, its stationary distribution and its expected stays
    Info(info::Info),
    /// Convert a model between TOML and hmmlearn's JSON
    Convert(convert::Convert),
    /// List the built-in models, or print one to start from
    Models(models::Models),
    /// Print the explorer's screen, as text or a picture
    Snapshot(snapshot::Snapshot),
    /// Print a completion script for a shell
    Completions(manual::Completions),
    /// Print the man page
    Man(manual::Man),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Score(command) => command.run(),
            Self::Decode(command) => command.run(),
            Self::Trellis(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Worksheet(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Sample(command) => command.run(),
            Self::Train(command) => command.run(),
            Self::Summary(command) => command.run(),
            Self::Plot(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Diagnose(command) => command.run(),
            Self::Info(command) => command.run(),
            Self::Convert(command) => command.run(),
            Self::Models(command) => command.run(),
            Self::Snapshot(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}
