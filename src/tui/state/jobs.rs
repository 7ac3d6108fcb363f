//! Background jobs and timers, whose replies run on a host `H` on the explorer's thread.
//!
//! For each name, at most one job runs and one is queued. A new request supersedes both, and any
//! later reply from a superseded job is dropped.

use std::collections::BTreeMap;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use crate::engine::Watch;
use crate::files::{Error, Result};
use crate::tui::terminal::Input;

pub(crate) type Name = &'static str;
type Reply<H> = Box<dyn FnOnce(&mut H) + Send>;
type Work<H> = Box<dyn FnOnce(&JobHandle<H>) -> Reply<H> + Send>;
type Alarm<H> = Box<dyn FnOnce(&mut H)>;

/// A message on the explorer's only channel: input from the terminal, or a report from a job.
pub(crate) enum Event<H: ?Sized> {
    Input(Input),
    Report(Report<H>),
}

/// A message from a job.
pub(crate) struct Report<H: ?Sized> {
    name: Name,
    reply: Reply<H>,
    is_last: bool,
}

/// A running job's link to the explorer.
pub(crate) struct JobHandle<H: ?Sized> {
    /// Cancelled when the job is superseded or the explorer ends.
    pub watch: Watch,
    name: Name,
    events: Sender<Event<H>>,
}

impl<H: ?Sized> JobHandle<H> {
    pub fn send(&self, reply: Reply<H>) {
        self.report(reply, false);
    }

    fn report(&self, reply: Reply<H>, is_last: bool) {
        let report = Report { name: self.name, reply, is_last };
        if self.events.send(Event::Report(report)).is_err() {
            self.watch.cancel();
        }
    }
}

/// The job that runs under a name, and the one that waits for it to end.
struct Slot<H: ?Sized> {
    watch: Watch,
    is_wanted: bool,
    waiting: Option<Work<H>>,
}

impl<H: ?Sized> Drop for Slot<H> {
    fn drop(&mut self) {
        self.watch.cancel();
    }
}

pub(crate) struct Jobs<H: ?Sized> {
    events: Sender<Event<H>>,
    slots: BTreeMap<Name, Slot<H>>,
    timers: BTreeMap<Name, (Instant, Alarm<H>)>,
}

impl<H: ?Sized + 'static> Jobs<H> {
    pub fn new(events: Sender<Event<H>>) -> Self {
        Self { events, slots: BTreeMap::new(), timers: BTreeMap::new() }
    }

    pub fn spawn(&mut self, name: Name, work: Work<H>) -> Result<()> {
        self.cancel(name);
        if let Some(slot) = self.slots.get_mut(name) {
            slot.waiting = Some(work);
            return Ok(());
        }
        self.start(name, work)
    }

    fn start(&mut self, name: Name, work: Work<H>) -> Result<()> {
        let watch = Watch::default();
        let job = JobHandle { watch: watch.clone(), name, events: self.events.clone() };
        let run = move || {
            lower_priority();
            job.report(work(&job), true)
        };
        let thread = std::thread::Builder::new().spawn(run);
        thread.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        self.slots.insert(name, Slot { watch, is_wanted: true, waiting: None });
        Ok(())
    }

    pub fn cancel(&mut self, name: Name) {
        self.timers.remove(name);
        if let Some(slot) = self.slots.get_mut(name) {
            slot.watch.cancel();
            (slot.is_wanted, slot.waiting) = (false, None);
        }
    }

    /// The names of the jobs whose results are awaited.
    pub fn running(&self) -> impl Iterator<Item = Name> {
        let is_awaited = |slot: &Slot<H>| slot.is_wanted || slot.waiting.is_some();
        self.slots.iter().filter(move |(_, slot)| is_awaited(slot)).map(|(&name, _)| name)
    }

    /// The watch of the job of this name, which counts its progress.
    pub fn watch(&self, name: Name) -> Option<&Watch> {
        self.slots.get(name).filter(|slot| slot.is_wanted).map(|slot| &slot.watch)
    }

    /// The reply in `report`, if it is still wanted. The end of a job starts the one that waits.
    pub fn receive(
        &mut self,
        Report { name, reply, is_last }: Report<H>,
    ) -> Result<Option<Reply<H>>> {
        let is_wanted = self.watch(name).is_some();
        let ended = is_last.then(|| self.slots.remove(name)).flatten();
        if let Some(work) = ended.and_then(|mut slot| slot.waiting.take()) {
            self.start(name, work)?;
        }
        Ok(is_wanted.then_some(reply))
    }

    pub fn after(&mut self, name: Name, delay: Duration, alarm: Alarm<H>) {
        self.timers.insert(name, (Instant::now() + delay, alarm));
    }

    pub fn has_timer(&self, name: Name) -> bool {
        self.timers.contains_key(name)
    }

    /// When the next timer is due.
    pub fn deadline(&self) -> Option<Instant> {
        self.timers.values().map(|&(due, _)| due).min()
    }

    /// Removes and returns the timers that are due by `now`.
    pub fn take_due(&mut self, now: Instant) -> Vec<Alarm<H>> {
        self.timers.extract_if(.., |_, (due, _)| *due <= now).map(|(_, (_, alarm))| alarm).collect()
    }
}

/// Lowers this thread's priority, so that keys are answered first when every core is busy.
pub(crate) fn lower_priority() {
    // On other systems this call would lower the priority of the whole process.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(None, 10);
}
