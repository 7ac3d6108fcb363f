//! Signals. Each system's file installs the handlers, and does the job control that it has.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Starts a thread that is never joined: after a hang-up, crossterm's `read` never returns.
pub(super) fn detach(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name(name.into()).spawn(work).map(drop)
}

/// Flags that the signal handlers set.
#[derive(Default)]
pub(super) struct Signals {
    /// SIGTSTP: the process should give the terminal back and stop.
    stop: Arc<AtomicBool>,
    /// SIGCONT: a shell may have changed the terminal's modes and screen.
    continued: Arc<AtomicBool>,
    /// A signal that ends the program.
    ending: Arc<AtomicBool>,
}

impl Signals {
    pub fn take_stop(&self) -> bool {
        self.stop.swap(false, Ordering::SeqCst)
    }

    pub fn take_continued(&self) -> bool {
        self.continued.swap(false, Ordering::SeqCst)
    }

    fn is_ending(&self) -> bool {
        self.ending.load(Ordering::SeqCst)
    }
}
