//! Writing a result to the file that `-o` names, or to standard output.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::flag;

use super::Result;
use super::report::print;
use crate::files;

/// Calls `write` with the file at `path`, or with standard output if there is no path.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    match path {
        Some(path) => save(path, write),
        None => print(|out| Ok(write(out)?)),
    }
}

/// Like [`files::save`], but a signal such as Ctrl-C stops the writing, so that the temporary file
/// is removed and any existing file is unchanged.
fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let stopped = Arc::new(AtomicBool::new(false));
    // A pipe or a device has no temporary file, and a write to one may block.
    if path.metadata().ok().is_none_or(|found| found.is_file()) {
        // Under `nohup`, which redirects standard error, a hang-up must stay ignored.
        #[cfg(unix)]
        let hang_up = Some(signal_hook::consts::SIGHUP)
            .filter(|_| io::IsTerminal::is_terminal(&io::stderr()));
        #[cfg(not(unix))]
        let hang_up = None;
        for signal in signal_hook::consts::TERM_SIGNALS.iter().copied().chain(hang_up) {
            // Without a handler the signal still ends the program, so a failure here is ignored.
            let _ = flag::register(signal, Arc::clone(&stopped));
        }
    }
    match files::save(path, |out| write(&mut Stoppable { out, stopped: &stopped })) {
        Err(_) if stopped.load(Ordering::Relaxed) => Err(files::Error::cancelled().into()),
        other => Ok(other.map(drop)?),
    }
}

struct Stoppable<'a> {
    out: &'a mut dyn Write,
    stopped: &'a AtomicBool,
}

impl Write for Stoppable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Not `Interrupted`, which `write_all` would retry.
        if self.stopped.load(Ordering::Relaxed) {
            return Err(io::Error::other("stopped by a signal"));
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
