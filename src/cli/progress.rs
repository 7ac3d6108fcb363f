//! A progress bar, which appears only on a terminal and only after a delay.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::engine::Watch;

/// The delay before the bar appears, and the interval between its redraws.
const DELAY: Duration = Duration::from_millis(300);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// The bar's length, to which fractions are scaled.
const BAR_LENGTH: u64 = 1000;

/// Shows progress until it is dropped, and then clears its line.
pub struct Progress {
    bar: ProgressBar,
    /// The thread that redraws the bar, which stops when the sender is dropped.
    drawer: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// A bar that the caller updates with [`Progress::show`].
    pub fn start(activity: &'static str) -> Self {
        Self::new(activity, |_| {})
    }

    /// A bar that shows the steps counted by `watch`, out of about `steps`.
    pub fn following(activity: &'static str, watch: Watch, steps: usize) -> Self {
        Self::new(activity, move |bar| set_fraction(bar, watch.steps() as f64 / steps as f64))
    }

    fn new(activity: &'static str, update: impl Fn(&ProgressBar) + Send + 'static) -> Self {
        let bar = ProgressBar::hidden().with_prefix(activity);
        let (shown, (stop, stopped)) = (bar.clone(), mpsc::channel());
        let draw = move || {
            let mut wait = DELAY;
            while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                update(&shown);
                let template = match shown.length() {
                    Some(_) => "{prefix} [{bar:24}] {percent:>3}% {elapsed}  {wide_msg}",
                    None => "{prefix} {elapsed}  {wide_msg}",
                };
                if let Ok(style) = ProgressStyle::with_template(template) {
                    shown.set_style(style.progress_chars("=> "));
                }
                if std::mem::replace(&mut wait, REDRAW_INTERVAL) == DELAY {
                    shown.set_draw_target(ProgressDrawTarget::stderr());
                }
                shown.tick();
            }
        };
        let drawer = io::stderr().is_terminal().then(|| thread::Builder::new().spawn(draw).ok());
        Self { bar, drawer: drawer.flatten().map(|thread| (stop, thread)) }
    }

    /// Sets the fraction done, if it is known, and the message beside the bar.
    pub fn show(&self, fraction: Option<f64>, message: impl FnOnce() -> String) {
        if self.drawer.is_some() {
            fraction.into_iter().for_each(|fraction| set_fraction(&self.bar, fraction));
            self.bar.set_message(message());
        }
    }

    pub fn show_bytes(&self, bytes: u64, total: Option<u64>) {
        self.show(total.map(|total| bytes as f64 / total as f64), || HumanBytes(bytes).to_string());
    }
}

fn set_fraction(bar: &ProgressBar, fraction: f64) {
    bar.set_length(BAR_LENGTH);
    // Totals are estimates, so the bar stops short of 100%.
    bar.set_position((fraction.min(0.99) * BAR_LENGTH as f64) as u64);
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.drawer.take() {
            drop(stop);
            let _ = thread.join();
            self.bar.finish_and_clear();
        }
    }
}
