//! What comes from the terminal, in a form that is the same on every system.

use crossterm::event::KeyEvent;
use ratatui::layout::Position;

/// Something that the user, the terminal or the system did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// A key was pressed.
    Key(KeyEvent),
    /// Text was pasted.
    Paste(String),
    /// A click, or a turn of the wheel.
    Mouse(Mouse),
    /// The screen must be drawn again, as after a resize.
    Redraw,
    /// The terminal reported its background colour.
    Background(Background),
    /// Ctrl-Z, which [`Terminal::suspend`] carries out.
    Suspend,
    /// The program must end without asking: the link dropped, a signal came or a thread panicked.
    Close,
}

/// What the mouse did, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mouse {
    /// What it did.
    pub kind: MouseKind,
    /// The cell under the pointer.
    pub at: Position,
}

/// What a mouse can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MouseKind {
    /// The left button went down.
    Click,
    /// The wheel turned away from the user.
    WheelUp,
    /// The wheel turned toward the user.
    WheelDown,
}

/// The shade of the terminal's own background.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Background {
    /// Light text on dark.
    #[default]
    Dark,
    /// Dark text on light.
    Light,
}
