//! How a command ends badly, and what it says on the way.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use crate::engine::{EngineError, TrainError, Undefined};
use crate::files::{self, Fault};
use crate::model::{ModelError, Sequence, printable, quoted};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The arguments make no sense, whatever the files hold.
    Usage(String),
    /// A file, a model or the system is at fault.
    Input(files::Error),
}

impl Failure {
    pub fn usage(problem: impl Into<String>) -> Self {
        Self::Usage(problem.into())
    }

    pub fn input(problem: impl Into<String>) -> Self {
        Self::Input(files::Error::new(problem))
    }

    /// `error`, with the name of the sequence of `data` that it is about.
    pub fn of_engine(error: EngineError, data: &[Sequence]) -> Self {
        match error {
            EngineError::Impossible { sequence, step } if sequence < data.len() => {
                let Sequence { name, times, .. } = &data[sequence];
                Self::impossible(name, step, times.as_ref().map(|times| times.get(step)))
            }
            other => other.into(),
        }
    }

    /// Like [`Failure::of_engine`], for training.
    pub fn from_training(error: TrainError, data: &[Sequence]) -> Self {
        match error {
            TrainError::Engine(error) => Self::of_engine(error, data),
            other => Self::input(other.to_string()),
        }
    }

    /// The sequence `name` cannot be conditioned on.
    pub fn impossible(name: &str, step: usize, time: Option<&str>) -> Self {
        let (name, step) = (quoted(name), step + 1);
        let time = time.map(|time| format!(" ({time})")).unwrap_or_default();
        let cause =
            format!("sequence {name} has probability zero: it is impossible at step {step}{time}");
        let mend = format!("`hmm-tui explain` with `--at {step}` shows which zero is the cause");
        Self::Input(files::Error::new(cause).mend(mend))
    }

    /// Tells the user, and gives the exit status.
    pub fn report(self) -> ExitCode {
        let (error, status) = match self {
            Self::Usage(problem) => (files::Error::new(problem).mend("see `--help`"), 2),
            // Whoever closed the pipe has all that they wanted.
            Self::Input(error) if error.fault == Fault::Io(io::ErrorKind::BrokenPipe) => {
                return ExitCode::SUCCESS;
            }
            Self::Input(error) if error.fault == Fault::Cancelled => (error, 130),
            Self::Input(error) => (error, 1),
        };
        tell(error.report(io::stderr().is_terminal() && crate::tui::wants_colour()));
        ExitCode::from(status)
    }
}

/// Writes a line to stderr. If that is closed, the result may still be wanted, so nothing fails.
pub fn tell(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Tells the user things that they should know, but that are not the result.
pub fn note(notes: impl IntoIterator<Item = impl AsRef<str>>) {
    notes.into_iter().for_each(|note| tell(format_args!("note: {}", printable(note.as_ref()))));
}

impl From<files::Error> for Failure {
    fn from(error: files::Error) -> Self {
        Self::Input(error)
    }
}

/// Files report their own errors, so a bare one comes from writing the result.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Input(files::Error::io("write", "standard output", &error))
    }
}

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Cancelled => files::Error::cancelled().into(),
            other => Self::input(other.to_string()),
        }
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self::Input(error.into())
    }
}

impl From<Undefined> for Failure {
    fn from(why: Undefined) -> Self {
        Self::input(format!("this command is not defined for the model: {why}"))
    }
}
