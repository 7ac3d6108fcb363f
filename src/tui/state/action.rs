//! The results of handlers: actions for the event loop, and the reasons for refusing a request.

use std::fmt::Display;
use std::ops::Range;
use std::path::PathBuf;

use super::view::ViewAction;
use crate::files::Error;
use crate::files::data::Data;

/// Something outside a handler's context, which the event loop does once the handler has returned.
pub(crate) enum Action {
    Terminal(Request),
    /// Leave the explorer, and report the error as a command would.
    Fail(Error),
    /// Run the row of a key table that has these keys, as a click on its hint does.
    Invoke(&'static str),
    Help,
    OpenCommandLine,
    RunCommand(String),
    Save,
    /// Quit, after asking about any unsaved work.
    Quit,
    PickModel,
    /// Read the data again, with the options as they are now.
    ReadData,
    /// Fit a first model to data that has just been read.
    Fit(Box<Data>),
    View(ViewAction),
    CopyScreen,
    ExportScreen(PathBuf),
    /// Stop the jobs that hold the checkpoints, so that their memory is freed.
    ReleaseCheckpoints,
    /// Tell the overview of an edit that changed γ and the path only within `changed`.
    Spliced {
        removed: Range<usize>,
        inserted: usize,
        changed: Range<usize>,
    },
}

/// Something that only the terminal can do.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Request {
    Quit,
    Suspend,
    Repaint,
    Mouse(bool),
    Copy(String),
}

/// Why something that the user asked for was not done.
#[derive(Debug)]
pub(crate) struct Refusal(pub String);

impl<E: Display> From<E> for Refusal {
    fn from(reason: E) -> Self {
        Self(reason.to_string())
    }
}

/// How something that the user asked for ended.
pub(crate) type Outcome = Result<(), Refusal>;
