//! Popups and prompts.

mod menu;
mod prompt;
mod text_input;

pub(crate) use menu::Menu;
pub(crate) use prompt::{Completion, Prompt, starting};
pub(crate) use text_input::TextInput;

use crate::tui::context::Layer;
use crate::tui::keymap::Keymap;

pub(super) static KEYMAPS: &[&Keymap] = &[Prompt::<()>::KEYMAP, Menu::<()>::KEYMAP];
