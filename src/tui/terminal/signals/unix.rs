//! Signals and job control on Unix.
//!
//! A process in the background is stopped again as soon as it sets the terminal's modes or reads
//! from it. `kill %1` continues a stopped job in the background, so the explorer touches the
//! terminal only in the foreground, and is then free to keep its edits and exit.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Signal, getpgrp, getsid, kill_current_process_group};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGTTIN};
use signal_hook::{flag, iterator, low_level};

use super::{Signals, detach};
use crate::tui::terminal::input::Input;

const ENDING: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
/// How long to run in the background before stopping again. The handler of a signal that came
/// with SIGCONT may be running on another thread.
const HANDLER_WAIT: Duration = Duration::from_millis(500);

/// Whether a job-control shell started the program. The session leader's group has no such
/// parent, so nothing would continue it after a stop.
fn has_job_control() -> bool {
    getsid(None).is_ok_and(|session| session != getpgrp())
}

impl Signals {
    /// Installs the handlers, and reports signals and the loss of the terminal to `send`.
    pub fn watch(send: impl Fn(Input) + Clone + Send + 'static) -> io::Result<Self> {
        let flags = Self::default();
        flag::register(SIGTSTP, Arc::clone(&flags.stop))?;
        flag::register(SIGCONT, Arc::clone(&flags.continued))?;
        for signal in ENDING {
            flag::register(signal, Arc::clone(&flags.ending))?;
        }
        // The key thread may read in the background, which must not stop a process that is exiting.
        flag::register(SIGTTIN, Arc::default())?;
        let mut signals = iterator::Signals::new(ENDING.iter().chain(&[SIGCONT, SIGTSTP]))?;
        let on_signal = send.clone();
        detach("signals", move || {
            for signal in &mut signals {
                on_signal(if ENDING.contains(&signal) { Input::Close } else { Input::Redraw });
            }
        })?;
        // SIGHUP goes to the shell, which need not pass it on.
        detach("hang-up", move || {
            let output = io::stdout();
            let mut watched = [PollFd::new(&output, PollFlags::empty())];
            let _ = rustix::io::retry_on_intr(|| poll(&mut watched, None));
            if watched[0].revents().contains(PollFlags::HUP) {
                send(Input::Close);
            }
        })?;
        Ok(flags)
    }

    /// Whether the terminal belongs to this job now.
    pub fn is_foreground() -> bool {
        rustix::termios::tcgetpgrp(io::stdout()).ok().is_none_or(|group| group == getpgrp())
    }

    /// Sends SIGTSTP to the whole pipeline, as Ctrl-Z does when the terminal is not raw.
    pub fn stop_pipeline() -> io::Result<()> {
        Ok(kill_current_process_group(Signal::TSTP)?)
    }

    /// Stops this process until it is continued.
    pub fn stop(&self) -> io::Result<()> {
        if has_job_control() && !self.is_ending() {
            low_level::raise(SIGSTOP)?;
        }
        self.take_stop();
        Ok(())
    }

    /// Stays stopped until the job is in the foreground. Returns false if it must end instead.
    pub fn await_foreground(&self) -> io::Result<bool> {
        let mut since = Instant::now();
        while !self.is_ending() && !Self::is_foreground() && has_job_control() {
            // `sleep` starts again after each signal, and SIGTTIN may come without pause.
            std::thread::park_timeout(HANDLER_WAIT / 50);
            if since.elapsed() > HANDLER_WAIT && !Self::is_foreground() {
                self.stop()?;
                since = Instant::now();
            }
        }
        Ok(!self.is_ending())
    }
}
