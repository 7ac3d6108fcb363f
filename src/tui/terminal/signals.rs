//! Signals and job control.
//!
//! A process in the background is stopped again as soon as it sets the terminal's modes or reads
//! from it. `kill %1` continues a stopped job in the background, so the explorer touches the
//! terminal only in the foreground, and is then free to keep its edits and exit.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::input::Input;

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

#[cfg(unix)]
mod unix {
    use std::time::{Duration, Instant};

    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::process::{Signal, getpgrp, getsid, kill_current_process_group};
    use signal_hook::consts::{
        SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGTTIN,
    };
    use signal_hook::{flag, iterator, low_level};

    use super::{Arc, Input, Signals, detach, io};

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
}

/// Windows has no job control, so the program is always in the foreground.
#[cfg(windows)]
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
