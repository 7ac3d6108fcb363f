//! Writing a result to a file that the user has named.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::flag;

use super::Result;
use super::flags::Feed;
use super::input::check_output;
use crate::files::{self, data::Source};

/// Fails if writing `path` would replace the data or one of the `others`, or could not be done.
pub fn check(path: &Path, feed: &Feed, others: &[PathBuf]) -> Result<()> {
    let inputs = feed.sources.iter().cloned().chain(others.iter().cloned().map(Source::File));
    check_output(path, &Vec::from_iter(inputs))
}

/// Like [`files::save`], but a signal such as Ctrl-C stops the writing, so that the temporary file is
/// removed and any old file stays whole.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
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
            // Without a handler the signal still ends the program, so a failure is no reason to stop.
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
