//! Keys as text: a letter stands for itself, and any other key has a name such as `<Enter>`.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// Each named key: its name in the notation, its label in the help, and its code.
const NAMES: &[(&str, &str, KeyCode)] = &[
    ("Left", "←", KeyCode::Left),
    ("Right", "→", KeyCode::Right),
    ("Up", "↑", KeyCode::Up),
    ("Down", "↓", KeyCode::Down),
    ("Home", "Home", KeyCode::Home),
    ("End", "End", KeyCode::End),
    ("PageUp", "PgUp", KeyCode::PageUp),
    ("PageDown", "PgDn", KeyCode::PageDown),
    ("Enter", "Enter", KeyCode::Enter),
    ("Esc", "Esc", KeyCode::Esc),
    ("Tab", "Tab", KeyCode::Tab),
    ("BackTab", "Shift-Tab", KeyCode::BackTab),
    ("S-Tab", "Shift-Tab", KeyCode::BackTab),
    ("Backspace", "Backspace", KeyCode::Backspace),
    ("Delete", "Delete", KeyCode::Delete),
    ("Space", "Space", KeyCode::Char(' ')),
    ("lt", "<", KeyCode::Char('<')),
    ("F1", "F1", KeyCode::F(1)),
];

/// The text between the brackets of a token such as `<Enter>`.
fn name(token: &str) -> Option<&str> {
    token.strip_prefix('<')?.strip_suffix('>')
}

/// The row of [`NAMES`] with this name or label, in either case.
fn named(name: &str) -> Option<&'static (&'static str, &'static str, KeyCode)> {
    NAMES.iter().find(|(own, label, _)| [own, label].iter().any(|n| n.eq_ignore_ascii_case(name)))
}

/// The letter of a name such as `C-s` or `Ctrl-S`.
fn control_letter(name: &str) -> Option<char> {
    let (prefix, letter) = name.split_once('-')?;
    let is_control = ["c", "ctrl"].iter().any(|known| known.eq_ignore_ascii_case(prefix));
    letter.parse::<char>().ok().filter(|_| is_control).map(|letter| letter.to_ascii_lowercase())
}

/// The key that `token` names: `h`, `<Left>` or `<C-s>`.
pub(in crate::tui) fn press(token: &str) -> Option<KeyEvent> {
    if let Ok(letter) = token.parse() {
        return Some(KeyCode::Char(letter).into());
    }
    let name = name(token)?;
    let control = |letter| KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL);
    control_letter(name).map(control).or_else(|| Some(named(name)?.2.into()))
}

/// The labels that the help shows for `keys`, which are tokens separated by spaces.
pub(in crate::tui) fn labels(keys: &str) -> String {
    keys.split(' ').map(label).collect::<Vec<_>>().join(" ")
}

fn label(token: &str) -> String {
    let control = |letter: char| format!("Ctrl-{}", letter.to_ascii_uppercase());
    let spelled =
        |name| control_letter(name).map(control).or_else(|| Some(named(name)?.1.to_owned()));
    name(token).and_then(spelled).unwrap_or_else(|| token.to_owned())
}

/// Cuts a string of keys into tokens. A `<` that opens no name is a key of its own.
pub(in crate::tui) fn tokens(mut keys: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_name = |text: &&str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let inner = keys.strip_prefix('<').and_then(|rest| Some(rest.split_once('>')?.0));
        let length = match inner.filter(|text| text.len() > 1).filter(is_name) {
            Some(inner) => inner.len() + 2,
            None => keys.chars().next()?.len_utf8(),
        };
        let (token, rest) = keys.split_at(length);
        keys = rest;
        Some(token)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_letters_mix() {
        let found: Vec<_> = tokens("i红<Space><<c-S>>").map(label).collect();
        assert_eq!(found, ["i", "红", "Space", "<", "Ctrl-S", ">"]);
        assert_eq!(press("<enter>"), Some(KeyCode::Enter.into()));
        assert_eq!(press("<Entre>"), None);
    }
}
