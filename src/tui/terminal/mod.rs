//! The terminal itself: setting its modes, drawing on it, and restoring it however the program
//! ends.

mod environment;
mod input;
mod keys;
mod paint;
mod signals;

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event;
pub use environment::{needs_ascii, wants_colour};
pub use input::{Background, Input, Mouse, MouseKind};
pub use keys::command_key;
pub(super) use paint::{Painter, palette_index, visible};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};
use signals::{Signals, detach};

/// The alternate screen, no wrapping at the edge, no cursor, and bracketed paste.
const ENTER: &str = "\x1b[?1049h\x1b[?7l\x1b[?25l\x1b[?2004h";
const LEAVE: &str = "\x1b[m\x1b[?2004l\x1b[?25h\x1b[?7h\x1b[?1049l";
const ASK_BACKGROUND: &str = "\x1b]11;?\x07";

/// Whether the explorer's modes are set. It is locked while writing, so no frame follows a restore.
static TAKEN: Mutex<bool> = Mutex::new(false);

/// The terminal in the explorer's modes. Dropping this restores the original ones.
pub struct Terminal {
    painter: Painter,
    mouse: bool,
    signals: Signals,
}

impl Terminal {
    /// Sets the modes, and passes all input to `send` from threads that are never joined.
    /// Any other panic hook must be installed first.
    pub fn open(
        mouse: bool,
        send: impl Fn(Input) + Clone + Send + Sync + 'static,
    ) -> io::Result<Self> {
        environment::require_screen()?;
        let (report, close) = (std::panic::take_hook(), send.clone());
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            close(Input::Close);
        }));
        let signals = Signals::watch(send.clone())?;
        let mut terminal = Self { painter: Painter::default(), mouse, signals };
        terminal.enter()?;
        read_keys(send)?;
        Ok(terminal)
    }

    /// Asks for the background colour, and returns false if this terminal cannot be asked. The
    /// answer, if there is one, comes as [`Input::Background`].
    pub fn ask_background(&mut self) -> io::Result<bool> {
        let can_ask = environment::can_ask_background();
        if can_ask {
            write(ASK_BACKGROUND.as_bytes())?;
        }
        Ok(can_ask)
    }

    fn enter(&mut self) -> io::Result<()> {
        if !self.signals.await_foreground()? {
            // `Input::Close` is on its way, and until then nothing is written.
            return Ok(());
        }
        self.signals.take_continued();
        *taken() = true;
        // `enable_raw_mode` does nothing if crossterm has recorded the mode as raw already.
        crossterm::terminal::disable_raw_mode()?;
        crossterm::terminal::enable_raw_mode()?;
        self.repaint();
        write(ENTER.as_bytes())?;
        self.set_mouse(self.mouse)
    }

    /// The size in cells. A terminal that does not know its own is taken to be 80×24.
    pub fn size(&self) -> Size {
        match crossterm::terminal::size() {
            Ok((width @ 1.., height @ 1..)) => Size::new(width, height),
            _ => Size::new(80, 24),
        }
    }

    /// Shows what `render` puts in a blank buffer, with the caret at the position that it returns.
    /// Only changes are sent, in one write. An error means that the terminal has gone.
    pub fn draw(&mut self, render: impl FnOnce(&mut Buffer) -> Option<Position>) -> io::Result<()> {
        if self.signals.take_stop() {
            self.stop()?;
        } else if self.signals.take_continued() {
            self.enter()?;
        }
        let mut frame = Buffer::empty(Rect::from((Position::ORIGIN, self.size())));
        let cursor = render(&mut frame);
        write(self.painter.paint(frame, cursor).as_bytes())
    }

    /// Makes the next frame a whole one. Unlike ratatui's `clear`, it asks the terminal nothing.
    pub fn repaint(&mut self) {
        self.painter = Painter::default();
    }

    /// Asks for clicks and the wheel, or leaves them to the terminal, for selecting text.
    pub fn set_mouse(&mut self, on: bool) -> io::Result<()> {
        self.mouse = on;
        let taken = taken();
        if *taken { capture_mouse(on) } else { Ok(()) }
    }

    /// Puts `text` on the clipboard of the machine where the user sits, through OSC 52.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        let mut command = Vec::new();
        crossterm::queue!(command, CopyToClipboard::to_clipboard_from(text))?;
        write(&command)
    }

    /// Restores the terminal and stops the job, as Ctrl-Z does. Returns when the job is continued.
    pub fn suspend(&mut self) -> io::Result<()> {
        restore();
        Signals::stop_pipeline()?;
        self.stop()
    }

    fn stop(&mut self) -> io::Result<()> {
        restore();
        self.signals.stop()?;
        self.enter()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

/// Reads the keyboard, from the terminal itself if standard input is a pipe.
fn read_keys(send: impl Fn(Input) + Send + 'static) -> io::Result<()> {
    let source = |timeout: Option<Duration>| {
        let ready = timeout.is_none_or(|wait| event::poll(wait).unwrap_or(false));
        ready.then(event::read)?.ok()
    };
    detach("keys", move || {
        keys::Decoder::new(source, cfg!(windows)).for_each(&send);
        send(Input::Close);
    })
}

fn taken() -> MutexGuard<'static, bool> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write(bytes: &[u8]) -> io::Result<()> {
    let taken = taken();
    if *taken { write_now(bytes) } else { Ok(()) }
}

fn write_now(bytes: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(bytes)?;
    output.flush()
}

/// Asks for clicks and the wheel only. crossterm's command also asks for every move of the pointer.
#[cfg(unix)]
fn capture_mouse(on: bool) -> io::Result<()> {
    write_now(if on { b"\x1b[?1000h\x1b[?1006h" } else { b"\x1b[?1006l\x1b[?1000l" })
}

/// On Windows the mouse is a mode of the console, and no escape sequence sets it.
#[cfg(windows)]
fn capture_mouse(on: bool) -> io::Result<()> {
    // Disabling returns to the mode from before the first enabling, and fails if there was none.
    crossterm::execute!(io::stdout(), event::EnableMouseCapture)?;
    if on { Ok(()) } else { crossterm::execute!(io::stdout(), event::DisableMouseCapture) }
}

/// Restores the original modes, once. Failure is silent, since there is nowhere to report it.
fn restore() {
    let mut taken = taken();
    if std::mem::take(&mut *taken) {
        let _ = capture_mouse(false);
        let _ = write_now(LEAVE.as_bytes());
        // In the background the modes are the shell's, and setting them would stop the process.
        if Signals::is_foreground() {
            let _ = crossterm::terminal::disable_raw_mode();
        }
    }
}
