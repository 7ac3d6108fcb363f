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
    /// The arguments are invalid, whatever the files hold.
    Usage(String),
    /// The error comes from a file, a model or the system.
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
                Impossibility::new(&data[sequence], position, 0, step).into()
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

    fn with_advice(cause: String, advice: String) -> Self {
        Self::Input(files::Error::new(cause).mend(advice))
    }

    /// Prints the error to stderr, and returns the exit status.
    pub fn report(self) -> ExitCode {
        let (error, status) = match self {
            Self::Usage(problem) => (files::Error::new(problem).mend("see `--help`"), 2),
            // A reader such as `head` closes the pipe once it has enough, which is not an error.
            Self::Input(error) if error.fault == Fault::Io(io::ErrorKind::BrokenPipe) => {
                return ExitCode::SUCCESS;
            }
            Self::Input(error) if error.fault == Fault::Cancelled => (error, 130),
            Self::Input(error) => (error, 1),
        };
        print_stderr(error.report(io::stderr().is_terminal() && crate::tui::wants_colour()));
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

/// The message for a sequence of probability zero.
pub struct Impossibility {
    pub cause: String,
    /// The command that explains it.
    pub advice: String,
}

impl Impossibility {
    /// For a sequence that is impossible at `step`. `piece` is the sequence after its first
    /// `before` steps, and `position` is its place in the input, if there are several.
    pub fn new(piece: &Sequence, position: Option<usize>, before: usize, step: usize) -> Self {
        let time = piece.times.as_ref().map(|times| format!(" ({})", times.get(step - before)));
        let (name, time, step) = (quoted(&piece.name), time.unwrap_or_default(), step + 1);
        let which =
            position.map(|position| format!("--sequence {} ", position + 1)).unwrap_or_default();
        Self {
            cause: format!(
                "sequence {name} has probability zero: it is impossible at step {step}{time}"
            ),
            advice: format!(
                "`hmm-tui explain` with `{which}--at {step}` shows which zero is the cause"
            ),
        }
    }
}

impl From<Impossibility> for Failure {
    fn from(Impossibility { cause, advice }: Impossibility) -> Self {
        Self::with_advice(cause, advice)
    }
}

/// Warns that numbers were written whose exponents are past the range of `f64`.
pub fn note_exponents() {
    note(["some numbers are past 1e±308, so Python, R and jq will read them as 0 or infinity; \
           `--numbers log` avoids that"]);
}

/// Writes a line to stderr. Errors are ignored, since stdout may still be open.
pub fn print_stderr(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes each of `notes` to stderr, after `note: `.
pub fn note(notes: impl IntoIterator<Item = impl AsRef<str>>) {
    notes
        .into_iter()
        .for_each(|note| print_stderr(format_args!("note: {}", printable(note.as_ref()))));
}

impl From<files::Error> for Failure {
    fn from(error: files::Error) -> Self {
        Self::Input(error)
    }
}

/// Errors on named files arrive as `files::Error`, so a bare I/O error comes from standard output.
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
            Undefined::MissingTerm { .. } => Self::with_advice(
                format!("the model needs more data: {why}"),
                "--future FILE gives the covariates of future steps".into(),
            ),
            Undefined::Explosive(_) => {
                Self::input(format!("the model cannot be trusted here: {why}"))
            }
            _ => Self::input(cause),
        }
    }
}
