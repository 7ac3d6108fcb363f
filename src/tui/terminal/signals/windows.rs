//! Windows has no job control, so the program is always in the foreground.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Signals, detach};
use crate::tui::terminal::input::Input;

impl Signals {
    /// Reports Ctrl-Break to `send`. A handler here can only set a flag, so a thread polls it.
    pub fn watch(send: impl Fn(Input) + Send + 'static) -> io::Result<Self> {
        let flags = Self::default();
        signal_hook::flag::register(signal_hook::consts::SIGBREAK, Arc::clone(&flags.ending))?;
        let ending = Arc::clone(&flags.ending);
        detach("signals", move || {
            while !ending.load(Ordering::SeqCst) {
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
            send(Input::Close);
        })?;
        Ok(flags)
    }

    pub fn is_foreground() -> bool {
        true
    }

    pub fn stop_pipeline() -> io::Result<()> {
        Ok(())
    }

    pub fn stop(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn await_foreground(&self) -> io::Result<bool> {
        Ok(!self.is_ending())
    }
}
