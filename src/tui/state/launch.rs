//! The options with which the explorer starts.

use std::path::PathBuf;

use crate::engine::Fitting;
use crate::explain::practice::Problem;
use crate::files::data::{Options, Source};
use crate::tui::draw::ThemeName;

/// The model, the data and the settings with which the explorer starts.
#[derive(Clone, Default)]
pub struct Launch {
    /// A path or a built-in model's name. Without one, a model is picked, or fitted to `sources`.
    pub model: Option<PathBuf>,
    /// A generated practice problem, in place of a model and data.
    pub problem: Option<Problem>,
    /// The data. Without any, the model's own observations are shown.
    pub sources: Vec<Source>,
    /// How the data is read.
    pub options: Options,
    /// How to fit a model when there is none. Without it, the user is asked.
    pub fit: Option<Fitting>,
    /// Whether to keep reading as values arrive.
    pub follow: bool,
    /// How the screen looks.
    pub look: Look,
}

impl Launch {
    /// Opens `model` on its own observations.
    pub fn of(model: impl Into<PathBuf>) -> Self {
        Self { model: Some(model.into()), ..Self::default() }
    }
}

/// How the screen looks, and whether it takes the mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    /// `None` follows the terminal's background and `NO_COLOR`.
    pub theme: Option<ThemeName>,
    /// Whether to draw with ASCII alone.
    pub ascii: bool,
    /// Whether clicks and the wheel are taken from the terminal.
    pub mouse: bool,
}
