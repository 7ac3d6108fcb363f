//! Keys and commands as tables. Dispatch, hints, help and `docs/keys.md` all read the same rows.
//!
//! `context::key` and `context::command` make the rows. Handlers take different types of context,
//! so the tables hold them as trait objects.

use crossterm::event::KeyEvent;

use super::notation;
use super::session::{Host, Session};
use super::state::Outcome;

/// The keys and commands of one pane or mode.
pub(crate) struct Keymap {
    /// The heading in the help.
    pub title: &'static str,
    pub keys: &'static [&'static Binding],
    pub commands: &'static [&'static Command],
}

pub(crate) trait KeyHandler: Sync {
    fn run(&self, host: &mut dyn Host);
}

pub(crate) trait CommandHandler: Sync {
    fn run(&self, host: &mut dyn Host, argument: &str) -> Outcome;
}

/// One row of a key table.
pub(crate) struct Binding<H: ?Sized = dyn KeyHandler> {
    /// The keys, in the notation of `snapshot`, with spaces between them.
    pub keys: &'static str,
    pub help: &'static str,
    /// The hint on the bottom line: a key and a word or two. It is empty if there is none.
    pub hint: &'static str,
    pub handler: H,
}

/// One `:` command.
pub(crate) struct Command<H: ?Sized = dyn CommandHandler> {
    pub name: &'static str,
    /// How the help writes the arguments, such as `[FILE]`.
    pub arguments: &'static str,
    pub help: &'static str,
    /// The completions of the argument. The command line drops those that do not begin with the
    /// typed text.
    pub complete: fn(&Session, &str) -> Vec<String>,
    pub handler: H,
}

impl<H: Copy> Binding<H> {
    /// Shows `hint`, such as `"←→ step"`, on the bottom line while this row applies.
    pub const fn hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }
}

impl Binding {
    /// The key events that run this row.
    pub fn presses(&self) -> impl Iterator<Item = KeyEvent> {
        self.keys.split(' ').filter_map(notation::press)
    }

    /// The keys as people write them: `h ←`, `Ctrl-S`.
    pub fn label(&self) -> String {
        notation::labels(self.keys)
    }
}

impl<H: Copy> Command<H> {
    pub const fn completing(self, complete: fn(&Session, &str) -> Vec<String>) -> Self {
        Self { complete, ..self }
    }
}

impl Command {
    /// The command as it is typed: `:write [FILE]`.
    pub fn label(&self) -> String {
        format!(":{} {}", self.name, self.arguments).trim_end().to_owned()
    }
}

impl Keymap {
    pub fn find(&self, pressed: KeyEvent) -> Option<&'static Binding> {
        let same = |key: KeyEvent| (key.code, key.modifiers) == (pressed.code, pressed.modifiers);
        self.keys.iter().copied().find(|binding| binding.presses().any(same))
    }
}
