//! One line of text being typed, with the editing keys of a shell.

use crossterm::event::{KeyCode, KeyModifiers};
use ratatui::layout::{Position, Rect};
use tui_input::InputRequest as Request;

use crate::tui::draw::{Canvas, text};
use crate::tui::terminal::Input;

/// A paste is cut to this many bytes, which is far more than any valid answer.
const MAX_PASTE_BYTES: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct TextInput(tui_input::Input);

impl TextInput {
    pub fn new(text: impl Into<String>) -> Self {
        Self(tui_input::Input::new(text.into()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    /// Applies `input` if it types or edits text, and returns whether it did.
    pub fn input(&mut self, input: &Input) -> bool {
        let key = match input {
            Input::Key(key) => key,
            Input::Paste(pasted) => {
                self.paste(pasted);
                return true;
            }
            _ => return false,
        };
        let request = match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char(letter), false) if !letter.is_control() => Request::InsertChar(letter),
            (KeyCode::Backspace, _) => Request::DeletePrevChar,
            (KeyCode::Delete, _) => Request::DeleteNextChar,
            (KeyCode::Left, _) => Request::GoToPrevChar,
            (KeyCode::Right, _) => Request::GoToNextChar,
            (KeyCode::Home, _) | (KeyCode::Char('a'), true) => Request::GoToStart,
            (KeyCode::End, _) | (KeyCode::Char('e'), true) => Request::GoToEnd,
            (KeyCode::Char('w'), true) => Request::DeletePrevWord,
            (KeyCode::Char('u'), true) => Request::DeleteFromStart,
            (KeyCode::Char('k'), true) => Request::DeleteTillEnd,
            _ => return false,
        };
        self.0.handle(request);
        true
    }

    fn paste(&mut self, pasted: &str) {
        let pasted = pasted[..pasted.floor_char_boundary(MAX_PASTE_BYTES)].trim_end();
        let pasted = pasted.replace(char::is_control, " ");
        let (old, cursor) = (self.0.value().chars(), self.0.cursor());
        let text: String =
            old.clone().take(cursor).chain(pasted.chars()).chain(old.skip(cursor)).collect();
        self.0 = tui_input::Input::new(text).with_cursor(cursor + pasted.chars().count());
    }

    /// Draws the part of the text that holds the caret, on the first row of `area`.
    pub fn draw(&self, area: Rect, canvas: &mut Canvas) {
        if area.is_empty() {
            return;
        }
        let scroll = self.0.visual_scroll(usize::from(area.width) - 1);
        let mut skipped = 0;
        let hidden = |letter: char| {
            let is_hidden = skipped < scroll;
            skipped += text::width(letter.encode_utf8(&mut [0; 4]));
            is_hidden
        };
        canvas.line(area, 0, self.text().trim_start_matches(hidden));
        let column = self.0.visual_cursor().saturating_sub(scroll) as u16;
        canvas.caret = Some(Position::new(area.x + column.min(area.width - 1), area.y));
    }
}
