//! Errors, notes and exit statuses.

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
                let position = (data.len() > 1).then_some(sequence);
                let (cause, advice) = describe_impossible(&data[sequence], position, 0, step);
                Self::advised(cause, advice)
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

    pub fn advised(cause: String, advice: String) -> Self {
        Self::Input(files::Error::new(cause).mend(advice))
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

impl Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Usage(problem) => problem.fmt(out),
            Self::Input(error) => error.fmt(out),
        }
    }
}

/// What is wrong with a sequence that is impossible at `step`, and how to see why. `piece` is the
/// sequence after its first `before` steps. `position` is its place in the input, if there are several.
pub fn describe_impossible(
    piece: &Sequence,
    position: Option<usize>,
    before: usize,
    step: usize,
) -> (String, String) {
    let time = piece.times.as_ref().map(|times| format!(" ({})", times.get(step - before)));
    let (name, time, step) = (quoted(&piece.name), time.unwrap_or_default(), step + 1);
    let which =
        position.map(|position| format!("--sequence {} ", position + 1)).unwrap_or_default();
    (
        format!("sequence {name} has probability zero: it is impossible at step {step}{time}"),
        format!("`hmm-tui explain` with `{which}--at {step}` shows which zero is the cause"),
    )
}

/// Warns that numbers were written whose exponents are past the range of `f64`.
pub fn note_exponents() {
    note(["some numbers are past 1e±308, so Python, R and jq will read them as 0 or infinity; \
           `--numbers log` avoids that"]);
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
        let cause = format!("this command is not defined for the model: {why}");
        match why {
            Undefined::MissingTerm { .. } => Self::advised(
                cause,
                "--future FILE gives the covariates of the steps to come".into(),
            ),
            Undefined::Explosive(_) => {
                Self::input(format!("the model cannot be trusted here: {why}"))
            }
            _ => Self::input(cause),
        }
    }
}
