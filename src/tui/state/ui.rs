//! The arrangement of the screen, and the message on its bottom line.

use crossterm::event::KeyCode;
use ratatui::layout::{Position, Rect, Size};
use ratatui::style::Style;

use crate::explain::Cell;
use crate::explain::Numbers;
use crate::files::data::Progress;
use crate::model::Entry;
use crate::tui::draw::Theme;
use crate::tui::terminal::Background;

pub(crate) struct Ui {
    pub size: Size,
    pub background: Background,
    /// Where the panes are. The event loop works it out again after every change.
    pub layout: Layout,
    pub focus: Pane,
    /// Whether the focused pane fills the screen.
    pub zoomed: bool,
    /// Whether Why fills the screen, while the keys still move the cursor in the model.
    pub is_why_zoomed: bool,
    /// Whether the user has reversed the default of showing or hiding the overview.
    pub is_overview_toggled: bool,
    /// Whether a student is typing answers, which the header and the decoded path would give away.
    pub hides_answers: bool,
    /// Whether only the trellis and Why are on screen, as for a projector.
    pub is_presenting: bool,
    /// Whether the trellis is a table even where a lattice would fit.
    pub prefers_table: bool,
    pub numbers: Numbers,
    pub message: Option<Message>,
    /// How much of the data has been read.
    pub progress: Progress,
    /// The key being handled, and the one before it.
    pub pressed: [KeyCode; 2],
}

impl Default for Ui {
    fn default() -> Self {
        Self {
            size: Size::new(80, 24),
            background: Background::Dark,
            layout: Layout::default(),
            focus: Pane::Trellis,
            zoomed: false,
            is_why_zoomed: false,
            is_overview_toggled: false,
            hides_answers: false,
            is_presenting: false,
            prefers_table: false,
            numbers: Numbers::Plain,
            message: None,
            progress: Progress::default(),
            pressed: [KeyCode::Null; 2],
        }
    }
}

/// A line for the user, shown until the next key.
pub(crate) struct Message {
    pub text: String,
    pub is_warning: bool,
}

impl Message {
    pub fn style(&self, theme: Theme) -> Style {
        if self.is_warning { theme.warning() } else { Style::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pane {
    Trellis,
    Model,
    Observations,
    Training,
    Why,
    Overview,
}

impl Pane {
    /// In the order that Tab takes.
    pub const ALL: [Self; 6] =
        [Self::Trellis, Self::Model, Self::Observations, Self::Training, Self::Why, Self::Overview];

    /// Whether its horizontal axis is the steps or the updates, so that the wheel moves along it.
    pub fn runs_sideways(self) -> bool {
        matches!(self, Self::Trellis | Self::Observations | Self::Training)
    }
}

#[derive(Default)]
pub(crate) struct Layout {
    pub header: Rect,
    /// The model's description, under the header. A low screen has no room for it.
    pub description: Rect,
    /// The area that the panes share.
    pub body: Rect,
    pub footer: Rect,
    pub panes: Vec<(Pane, Rect)>,
}

impl Layout {
    /// Where `pane` is, if it is on screen.
    pub fn area(&self, pane: Pane) -> Option<Rect> {
        self.panes.iter().find(|placed| placed.0 == pane).map(|placed| placed.1)
    }

    pub fn pane_at(&self, at: Position) -> Option<Pane> {
        self.panes.iter().find(|placed| placed.1.contains(at)).map(|placed| placed.0)
    }
}

/// Where a layer is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In place of all the panes.
    Screen,
    /// Over the panes. It is given their whole area, and draws on a part of it.
    Popup,
    /// Like a popup, but the keys of everything beneath are switched off.
    Dialog,
    /// On the bottom line, in place of the hints. It is given the whole screen, and every key.
    Bottom,
}

impl Place {
    pub fn is_modal(self) -> bool {
        matches!(self, Self::Dialog | Self::Bottom)
    }
}

/// What a layer does to a cell of the trellis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// Not yet reached in a walk-through or a quiz.
    Hidden,
    /// An input of what is being explained.
    Lit,
    /// On a path that is being shown.
    Chosen,
}

/// The inputs of what is being explained, which are highlighted in every pane.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lit {
    /// Cells of the trellis, the largest first.
    pub cells: Vec<Cell>,
    pub entries: Vec<Entry>,
    /// The steps whose observations are inputs.
    pub steps: Vec<usize>,
}
