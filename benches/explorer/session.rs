//! An explorer under the stopwatch. Times run from a key's write to the last byte of its frame.

use std::path::Path;
use std::time::{Duration, Instant};

use portable_pty::CommandBuilder;

use crate::pty::{PATIENCE, Pty};

/// Silence for this long ends a frame, which is written all at once.
const FRAME_GAP: Duration = Duration::from_micros(1500);

pub struct Session {
    pub pty: Pty,
    /// From the start of the process to the end of its first frame.
    pub first_frame: Reply,
}

/// What an action cost.
#[derive(Clone, Copy, Default)]
pub struct Reply {
    pub time: Duration,
    pub bytes: usize,
}

impl Session {
    /// Starts the explorer on a terminal that answers no questions, which is the slower case.
    pub fn open(
        program: &Path,
        folder: &Path,
        arguments: &str,
        (width, height): (u16, u16),
    ) -> Self {
        let mut command = CommandBuilder::new(program);
        command.args(arguments.split(' '));
        command.cwd(folder);
        // A folder of its own, or it would offer to recover the last session's work.
        command.env("XDG_STATE_HOME", tempfile::tempdir_in(folder).unwrap().keep());
        let began = Instant::now();
        let mut session =
            Self { pty: Pty::spawn(command, width, height), first_frame: Reply::default() };
        session.first_frame = session.until(began, |screen| screen.contains("Trellis"));
        session
    }

    /// Reads until the screen is `done`, and then to the end of that frame.
    fn until(&mut self, began: Instant, mut done: impl FnMut(&str) -> bool) -> Reply {
        let (mut reply, mut patience) = (Reply::default(), PATIENCE);
        while let count @ 1.. = self.pty.receive(patience) {
            reply = Reply { time: began.elapsed(), bytes: reply.bytes + count };
            if patience == PATIENCE && done(&self.pty.text()) {
                patience = FRAME_GAP;
            }
        }
        assert!(patience == FRAME_GAP, "the screen never came:\n{}", self.pty.text());
        reply
    }

    pub fn press(&mut self, keys: &str, done: impl FnMut(&str) -> bool) -> Reply {
        let began = Instant::now();
        self.pty.send(keys);
        self.until(began, done)
    }

    /// Presses `keys`, which must bring the cursor to `step`.
    pub fn reach(&mut self, keys: &str, step: usize) -> Reply {
        let title = format!("t = {step}/");
        self.press(keys, |screen| screen.contains(&title))
    }

    /// Waits until no work is left, whatever the screen says.
    pub fn settle(&mut self) {
        self.pty.wait_until("a settled screen", |pty| is_exact(&pty.text()));
        loop {
            let before = self.cpu();
            if self.listen(Duration::from_millis(150)) == 0 && self.cpu() == before {
                return;
            }
        }
    }

    /// The bytes that come during `time`.
    pub fn listen(&mut self, time: Duration) -> usize {
        let (began, mut bytes) = (Instant::now(), 0);
        while let Some(left) = time.checked_sub(began.elapsed()) {
            bytes += self.pty.receive(left);
        }
        bytes
    }

    fn process_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.pty.child.process_id().unwrap()))
            .unwrap()
    }

    /// The processor time used so far, to the kernel's tick of 10 ms.
    pub fn cpu(&self) -> Duration {
        let ticks = self
            .process_file("stat")
            .split(' ')
            .skip(13)
            .take(2)
            .flat_map(str::parse::<u64>)
            .sum::<u64>();
        Duration::from_millis(10 * ticks)
    }

    pub fn peak_megabytes(&self) -> f64 {
        let status = self.process_file("status");
        let kibibytes = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        kibibytes.unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
    }

    /// Holds → for two seconds, and returns how long the screen goes on moving after the release.
    ///
    /// The link is worked out, not waited for: each byte queues behind the earlier ones at 1
    /// Mbit/s, with no limit to the queue, and a round trip adds 100 ms.
    pub fn overrun(&mut self) -> Duration {
        let (repeat, began) = (Duration::from_secs(1) / 30, Instant::now());
        let (mut released, mut link_free) = (Duration::ZERO, Duration::ZERO);
        for tick in 1..=75 {
            if tick <= 60 {
                self.pty.send("\x1b[C");
                released = began.elapsed();
            }
            while let Some(left) = (repeat * tick).checked_sub(began.elapsed()) {
                if let count @ 1.. = self.pty.receive(left) {
                    link_free =
                        link_free.max(began.elapsed()) + Duration::from_micros(8 * count as u64);
                }
            }
        }
        link_free.saturating_sub(released) + Duration::from_millis(100)
    }
}

/// Whether the likelihood and the overview are both final.
pub fn is_exact(screen: &str) -> bool {
    screen.contains("ln P = -")
        && !["= …", "updating…", "Reading the"].iter().any(|sign| screen.contains(sign))
}
