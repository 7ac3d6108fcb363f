//! From crossterm's events to keys that mean the same on every terminal and over every link.
//!
//! crossterm takes an Esc at the end of a packet for the Esc key, and the rest of its sequence for
//! typing. It also takes the terminal's answer about its background for typing. Both are put back
//! together here, so that nothing else has to read the terminal and risk consuming a key.
//!
//! A Windows console sends key releases too, and sends a paste as the keys that would type it.

use std::collections::VecDeque;
use std::time::Duration;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::input::{Background, Input, Mouse, MouseKind};

/// How long to wait after Esc for the rest of a sequence.
const AFTER_ESC: Duration = Duration::from_millis(30);
/// How long a sequence that has begun waits for each further character.
const WITHIN_SEQUENCE: Duration = Duration::from_millis(500);
/// On a Windows console, this many characters with no more than this time between them are a paste.
const LEAST_PASTE: usize = 3;
const WITHIN_PASTE: Duration = Duration::from_millis(1);

/// The key as a command: what a Chinese input method sends becomes the key that was pressed.
pub fn command_key(key: KeyEvent) -> KeyEvent {
    let KeyCode::Char(typed) = key.code else { return key };
    let meant = match typed {
        '！'..='～' => char::from_u32(typed as u32 - '！' as u32 + '!' as u32).unwrap_or(typed),
        '。' => '.',
        '、' => '/',
        '【' => '[',
        '】' => ']',
        '《' => '<',
        '》' => '>',
        _ => typed,
    };
    KeyEvent::new(KeyCode::Char(meant), key.modifiers)
}

/// The inputs from a `source`, which gives the next event if one comes within the time allowed.
pub(super) struct Decoder<S> {
    source: S,
    ahead: VecDeque<Input>,
    /// Whether the last input was an Esc whose sequence, if it had one, did not come in time.
    follows_esc: bool,
    /// Whether the source is a Windows console.
    is_console: bool,
    /// The keys that have been pressed there and not released.
    held: Vec<KeyCode>,
}

impl<S: FnMut(Option<Duration>) -> Option<Event>> Decoder<S> {
    pub(super) fn new(source: S, is_console: bool) -> Self {
        Self { source, ahead: VecDeque::new(), follows_esc: false, is_console, held: Vec::new() }
    }

    fn pull(&mut self, timeout: Option<Duration>) -> Option<Input> {
        while self.ahead.is_empty() {
            match (self.source)(timeout)? {
                Event::Key(key) if key.kind == KeyEventKind::Release => {
                    // A character that the keyboard lacks comes as a release with no press.
                    let is_foreign = key.code.as_char().is_some_and(|sent| !sent.is_ascii());
                    if self.held.pop().is_none() && is_foreign {
                        self.ahead.push_back(plain(key.code));
                    }
                }
                Event::Key(key) => {
                    if self.is_console && !self.held.contains(&key.code) {
                        self.held.push(key.code);
                    }
                    // Alt-x is how Esc and x arrive in one packet. With Ctrl it is Windows' AltGr.
                    if key.modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT {
                        self.ahead.push_back(plain(KeyCode::Esc));
                    }
                    self.ahead.push_back(normal(key));
                }
                Event::Paste(text) => self.ahead.push_back(pasted(&text)),
                Event::Mouse(event) => self.ahead.extend(mouse(event).map(Input::Mouse)),
                Event::Resize(..) => self.ahead.push_back(Input::Redraw),
                _ => {}
            }
        }
        self.ahead.pop_front()
    }

    /// The next input, if it is a character that is `wanted`. Any other input stays queued.
    fn character(&mut self, timeout: Duration, wanted: impl Fn(char) -> bool) -> Option<char> {
        let input = self.pull(Some(timeout))?;
        let sent = match input {
            Input::Key(key) => match (key.code, key.modifiers) {
                (KeyCode::Char(sent), KeyModifiers::NONE) => Some(sent),
                (KeyCode::Char('g'), KeyModifiers::CONTROL) => Some('\x07'),
                (KeyCode::Esc, _) => Some('\x1b'),
                (KeyCode::Enter, _) => Some('\n'),
                (KeyCode::Tab, _) => Some('\t'),
                (KeyCode::Backspace, _) => Some('\x7f'),
                _ => None,
            },
            _ => None,
        };
        sent.filter(|&sent| wanted(sent)).or_else(|| {
            self.ahead.push_front(input);
            None
        })
    }

    fn characters(&mut self, timeout: Duration, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.character(timeout, &wanted)).collect()
    }

    /// The next input from a Windows console. Text that comes too fast to be typed is a paste.
    fn key_or_paste(&mut self) -> Option<Input> {
        let first = self.pull(None)?;
        self.ahead.push_front(first);
        let is_text = |sent: char| !sent.is_control() || sent.is_whitespace();
        let text = self.characters(WITHIN_PASTE, is_text);
        // The repeats of a held key can arrive together too.
        let is_repeat = text.chars().all(|sent| text.starts_with(sent));
        if text.chars().count() >= LEAST_PASTE && !is_repeat {
            // A long paste comes in several parts.
            return Some(Input::Paste(text + &self.characters(AFTER_ESC, is_text)));
        }
        for sent in text.chars().rev() {
            self.ahead.push_front(plain(match sent {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                _ => KeyCode::Char(sent),
            }));
        }
        self.ahead.pop_front()
    }

    /// What follows `Esc [` or `Esc O`.
    fn split_key(&mut self) -> Option<Input> {
        let numbers = self.characters(WITHIN_SEQUENCE, |sent| matches!(sent, '0'..='?'));
        let last = self.character(WITHIN_SEQUENCE, |sent| matches!(sent, '@'..='~'));
        Some(plain(match (numbers.as_str(), last) {
            (_, None) => KeyCode::Esc,
            ("", Some('M')) => return self.x10_mouse(),
            (_, Some('M')) => return sgr_mouse(&numbers),
            (_, Some('A')) => KeyCode::Up,
            (_, Some('B')) => KeyCode::Down,
            (_, Some('C')) => KeyCode::Right,
            (_, Some('D')) => KeyCode::Left,
            (_, Some('Z')) => KeyCode::BackTab,
            (_, Some('H')) | ("1" | "7", Some('~')) => KeyCode::Home,
            (_, Some('F')) | ("4" | "8", Some('~')) => KeyCode::End,
            (_, Some('P')) | ("11", Some('~')) => KeyCode::F(1),
            ("3", Some('~')) => KeyCode::Delete,
            ("5", Some('~')) => KeyCode::PageUp,
            ("6", Some('~')) => KeyCode::PageDown,
            // crossterm drops the closing mark, so the paste ends where the text does.
            ("200", Some('~')) => {
                return Some(pasted(&self.characters(AFTER_ESC, |sent| sent != '\x1b')));
            }
            _ => return None,
        }))
    }

    /// What follows `Esc [ M`: the button, column and row, each as one byte with 32 added.
    /// crossterm drops a byte over 127, so fewer than three may come.
    fn x10_mouse(&mut self) -> Option<Input> {
        let mut field = || {
            let sent = self.character(WITHIN_SEQUENCE, |sent| sent >= ' ')?;
            Some(u16::try_from(sent as u32 - 32).unwrap_or(u16::MAX))
        };
        mouse_report(field()?, field()?, field()?)
    }

    /// Whether the `[` just read continues the Esc before it, as an arrow key or a mouse report.
    /// Nobody types the next character that fast.
    fn is_late_sequence(&mut self) -> bool {
        let next = self.character(AFTER_ESC, |sent| matches!(sent, 'A'..='D' | 'M' | '<'));
        next.inspect(|&sent| self.ahead.push_front(plain(KeyCode::Char(sent)))).is_some()
    }

    /// What follows `Esc ]`: `11;rgb:ffff/ffff/ffff`, then BEL or `Esc \`.
    fn answer(&mut self) -> Option<Input> {
        if self.character(WITHIN_SEQUENCE, |sent| sent == '1').is_none() {
            self.ahead.push_front(plain(KeyCode::Char(']')));
            return Some(plain(KeyCode::Esc));
        }
        let text = self.characters(WITHIN_SEQUENCE, |sent| !sent.is_control());
        if self.character(WITHIN_SEQUENCE, char::is_control) == Some('\x1b') {
            self.character(WITHIN_SEQUENCE, |sent| sent == '\\');
        }
        let colour = xterm_color::Color::parse(text.strip_prefix("1;")?.as_bytes()).ok()?;
        let light = colour.perceived_lightness() > 0.5;
        Some(Input::Background(if light { Background::Light } else { Background::Dark }))
    }
}

impl<S: FnMut(Option<Duration>) -> Option<Event>> Iterator for Decoder<S> {
    type Item = Input;

    fn next(&mut self) -> Option<Input> {
        if self.is_console {
            return self.ahead.pop_front().or_else(|| self.key_or_paste());
        }
        loop {
            let input = self.pull(None)?;
            let follows_esc = std::mem::take(&mut self.follows_esc);
            let whole = if input == plain(KeyCode::Esc) {
                match self.character(AFTER_ESC, |sent| matches!(sent, '[' | 'O' | ']')) {
                    Some(']') => self.answer(),
                    Some(_) => self.split_key(),
                    None => {
                        self.follows_esc = true;
                        Some(input)
                    }
                }
            } else if follows_esc && input == plain(KeyCode::Char('[')) && self.is_late_sequence() {
                self.split_key()
            } else {
                Some(input)
            };
            if whole.is_some() {
                return whole;
            }
        }
    }
}

fn plain(code: KeyCode) -> Input {
    Input::Key(code.into())
}

fn normal(key: KeyEvent) -> Input {
    let control = key.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT);
    match (key.code, control == KeyModifiers::CONTROL) {
        (KeyCode::Char('h'), true) => plain(KeyCode::Backspace),
        // Enter, if it was typed before the terminal became raw.
        (KeyCode::Char('j'), true) => plain(KeyCode::Enter),
        (KeyCode::Char('z'), true) if cfg!(unix) => Input::Suspend,
        // Windows applies Caps Lock to these.
        (KeyCode::Char(letter), true) => {
            Input::Key(KeyEvent::new(KeyCode::Char(letter.to_ascii_lowercase()), control))
        }
        (KeyCode::Char(_) | KeyCode::BackTab, _) => plain(key.code),
        _ => Input::Key(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT)),
    }
}

/// Terminals paste line breaks as carriage returns.
fn pasted(text: &str) -> Input {
    Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn mouse(event: MouseEvent) -> Option<Mouse> {
    let kind = match event.kind {
        MouseEventKind::Down(MouseButton::Left) => MouseKind::Click,
        MouseEventKind::ScrollUp => MouseKind::WheelUp,
        MouseEventKind::ScrollDown => MouseKind::WheelDown,
        _ => return None,
    };
    Some(Mouse { kind, at: Position::new(event.column, event.row) })
}

/// The parameters of an SGR press: `<button;column;row`.
fn sgr_mouse(parameters: &str) -> Option<Input> {
    let mut fields = parameters.strip_prefix('<')?.split(';').map(|field| field.parse().ok());
    mouse_report(fields.next()??, fields.next()??, fields.next()??)
}

/// A report in xterm's numbering, where cells count from 1.
fn mouse_report(button: u16, column: u16, row: u16) -> Option<Input> {
    const MODIFIER_BITS: u16 = 0b11100;
    let kind = match button & !MODIFIER_BITS {
        0 => MouseKind::Click,
        64 => MouseKind::WheelUp,
        65 => MouseKind::WheelDown,
        _ => return None,
    };
    let at = Position::new(column.checked_sub(1)?, row.checked_sub(1)?);
    Some(Input::Mouse(Mouse { kind, at }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(events: impl IntoIterator<Item = KeyEvent>) -> Vec<Input> {
        let mut events = events.into_iter().map(Event::Key);
        Decoder::new(|_| events.next(), false).collect()
    }

    /// The inputs from a Windows console, with a pause after each of the `bursts`.
    fn from_console(bursts: &[&[KeyEvent]]) -> Vec<Input> {
        let paused =
            |burst: &&[KeyEvent]| Vec::from_iter(burst.iter().copied().map(Some).chain([None]));
        let mut events = bursts.iter().flat_map(paused);
        let source = |timeout: Option<Duration>| match timeout {
            Some(_) => events.next()?.map(Event::Key),
            None => events.find_map(|event| event.map(Event::Key)),
        };
        Decoder::new(source, true).collect()
    }

    fn release(code: KeyCode) -> KeyEvent {
        KeyEvent::new_with_kind(code, KeyModifiers::NONE, KeyEventKind::Release)
    }

    fn pressed_and_released(text: &str) -> Vec<KeyEvent> {
        let code = |sent| if sent == '\n' { KeyCode::Enter } else { KeyCode::Char(sent) };
        text.chars().map(code).flat_map(|code| [code.into(), release(code)]).collect()
    }

    #[test]
    fn on_windows_a_burst_of_text_is_a_paste_and_typing_is_not() {
        let bursts = ["q\n", "0.5 0.5\nq", "", "lll", "é"].map(pressed_and_released);
        let key = |typed| plain(KeyCode::Char(typed));
        let paste = Input::Paste("0.5 0.5\nq".into());
        assert_eq!(
            from_console(&bursts.each_ref().map(Vec::as_slice)),
            [key('q'), plain(KeyCode::Enter), paste, key('l'), key('l'), key('l'), key('é')]
        );
    }

    #[test]
    fn on_windows_altgr_alt_codes_and_caps_lock_give_the_key_that_was_meant() {
        let with = |typed, modifiers| KeyEvent::new(KeyCode::Char(typed), modifiers);
        // On a French keyboard, @ is AltGr and à.
        let at =
            [with('@', KeyModifiers::CONTROL | KeyModifiers::ALT), release(KeyCode::Char('à'))];
        let alpha = [release(KeyCode::Enter), release(KeyCode::Char('α'))];
        assert_eq!(
            from_console(&[&at, &alpha, &[with('S', KeyModifiers::CONTROL)]]),
            [
                plain(KeyCode::Char('@')),
                plain(KeyCode::Char('α')),
                Input::Key(with('s', KeyModifiers::CONTROL))
            ]
        );
    }

    /// The inputs when every byte comes in a packet of its own.
    fn trickled(text: &str) -> Vec<Input> {
        decoded(text.chars().map(|sent| match sent {
            '\x1b' => KeyCode::Esc.into(),
            '\x07' => KeyEvent::new(KeyCode::Char('g'), KeyModifiers::CONTROL),
            _ => KeyCode::Char(sent).into(),
        }))
    }

    #[test]
    fn split_sequences_are_joined() {
        let keys = [KeyCode::Up, KeyCode::Char('x'), KeyCode::Left, KeyCode::PageDown];
        assert_eq!(trickled("\x1b[Ax\x1bOD\x1b[<0;3;4m\x1b[6~"), keys.map(plain));
        assert_eq!(trickled("\x1b[200~q d"), [Input::Paste("q d".into())]);
    }

    #[test]
    fn split_mouse_reports_are_clicks_and_never_keys() {
        let click = Input::Mouse(Mouse { kind: MouseKind::Click, at: Position::new(80, 4) });
        assert_eq!(trickled("\x1b[M q%\x1b[M#q%\x1b[<0;81;5M"), [click.clone(), click]);
        // The column was over 95, and its byte was lost.
        assert_eq!(trickled("\x1b[M q\x1b[C"), [plain(KeyCode::Right)]);
    }

    #[test]
    fn esc_and_a_key_stay_two_keys() {
        let keys = [KeyCode::Esc, KeyCode::Char('q')].map(plain);
        assert_eq!(trickled("\x1bq"), keys);
        assert_eq!(decoded([KeyEvent::new(KeyCode::Char('q'), KeyModifiers::ALT)]), keys);
    }

    #[test]
    fn keys_around_the_terminals_answer_are_kept() {
        let key = |typed| plain(KeyCode::Char(typed));
        assert_eq!(
            trickled("a\x1b]11;rgb:ffff/ffff/dddd\x1b\\b\x1b]11;rgb:00/10/20\x07c"),
            [
                key('a'),
                Input::Background(Background::Light),
                key('b'),
                Input::Background(Background::Dark),
                key('c')
            ]
        );
    }

    #[test]
    fn releases_are_dropped_and_ctrl_h_erases() {
        let erase = KeyEvent::new(KeyCode::Char('h'), KeyModifiers::CONTROL);
        let release = KeyEvent { kind: KeyEventKind::Release, ..erase };
        assert_eq!(decoded([erase, release]), [plain(KeyCode::Backspace)]);
    }

    #[test]
    fn full_width_keys_are_commands() {
        for (sent, meant) in [('？', '?'), ('：', ':'), ('。', '.'), ('，', ','), ('红', '红')]
        {
            assert_eq!(command_key(KeyCode::Char(sent).into()).code, KeyCode::Char(meant));
        }
    }
}
