//! Jobs whose replies need only the session.

use super::{Host, JobHandle, Session};
use crate::files::data::Progress;
use crate::tui::state::jobs::Name;

impl JobHandle {
    /// Runs `reply` on the explorer's thread, unless this job has been superseded by then.
    pub fn post(&self, reply: impl FnOnce(&mut Session) + Send + 'static) {
        self.send(Box::new(move |host| reply(host.session())));
    }
}

impl Session {
    /// Runs `work` on a thread of its own, and then `done` with its result on the explorer's
    /// thread.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        name: Name,
        work: impl FnOnce(&JobHandle) -> T + Send + 'static,
        done: impl FnOnce(&mut Session, T) + Send + 'static,
    ) {
        self.spawn_on_host(name, work, |host, result| done(host.session(), result));
    }

    pub fn spawn_on_host<T: Send + 'static>(
        &mut self,
        name: Name,
        work: impl FnOnce(&JobHandle) -> T + Send + 'static,
        done: impl FnOnce(&mut dyn Host, T) + Send + 'static,
    ) {
        let started = self.jobs.spawn(
            name,
            Box::new(move |job| {
                let result = work(job);
                Box::new(move |host| done(host, result))
            }),
        );
        started.unwrap_or_else(|error| self.warn(error));
    }

    /// Stops the job and the timer of this name. Their replies are dropped.
    pub fn cancel(&mut self, name: Name) {
        self.jobs.cancel(name);
    }

    pub fn is_running(&self, name: Name) -> bool {
        self.jobs.running().any(|running| running == name)
    }

    /// The text of the bottom line while the data is being read.
    pub fn progress(&self) -> Option<String> {
        let Progress { bytes, total } = self.ui.progress;
        let done = match total.filter(|&total| total > 0) {
            Some(total) => format!("{}%", (100 * bytes / total).min(100)),
            None => format!("{:.1} MB", bytes as f64 / 1e6),
        };
        self.is_running(super::LOADING).then(|| format!("Reading the data… {done}   Esc cancels"))
    }

    /// Stops loading or training, and returns whether either was running.
    pub fn stop_work(&mut self) -> bool {
        if !self.is_running(super::LOADING) {
            return self.stop_training();
        }
        self.cancel(super::LOADING);
        self.inform("Stopped reading. :reload reads the data again, and q quits");
        true
    }
}
