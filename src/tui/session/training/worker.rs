//! The thread that trains. It sends its updates in batches, so that the screen is redrawn less
//! often.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::engine::{Checkpoints, Engine, Outcome, TrainError, Trainer, Training};
use crate::model::{Model, Sequence};
use crate::tui::session::JobHandle;

/// The least time between reports.
const REPORT_INTERVAL: Duration = Duration::from_millis(80);
/// From this many steps, the old checkpoints are freed before new ones are made.
const HUGE: usize = 20_000_000;

/// The updates since the last report.
#[derive(Default)]
pub(super) struct Report {
    /// The log-likelihood before training.
    pub before: f64,
    /// Each new model, with its log-likelihood.
    pub updates: Vec<(Arc<Model>, f64)>,
    pub notes: Vec<String>,
    pub view: Option<NewCheckpoints>,
}

/// The last model's checkpoints, sent with it so that all panes update together and none goes
/// blank.
pub(super) struct NewCheckpoints {
    pub engine: Engine,
    pub sequence: usize,
    pub checkpoints: Checkpoints,
}

pub(super) struct Ending {
    pub report: Report,
    pub outcome: Outcome,
}

pub(super) fn train(
    job: &JobHandle,
    model: Arc<Model>,
    data: &[Sequence],
    sequence: usize,
    rules: &Training,
) -> Result<Ending, TrainError> {
    let mut trainer = Trainer::new(model, data, rules, &job.watch)?;
    let (mut updates, mut due) = (Vec::new(), Instant::now() + REPORT_INTERVAL);
    loop {
        trainer.step(data, &job.watch)?;
        updates.extend(trainer.history().last().map(|&now| (Arc::clone(trainer.model()), now)));
        let began = Instant::now();
        if began < due && trainer.outcome().is_none() {
            continue;
        }
        if data[sequence].len() >= HUGE {
            free_checkpoints(job, sequence);
        }
        let engine = Engine::new(Arc::clone(trainer.model()));
        let checkpoints =
            Checkpoints::new(&engine.watching(job.watch.clone()), &data[sequence]).ok();
        let report = Report {
            before: trainer.history()[0],
            updates: std::mem::take(&mut updates),
            notes: trainer.notes(),
            view: checkpoints.map(|checkpoints| NewCheckpoints { engine, sequence, checkpoints }),
        };
        match trainer.outcome() {
            Some(outcome) => return Ok(Ending { report, outcome }),
            None => job.post(|session| session.take_report(report)),
        }
        // Reports take at most a fifth of the training time.
        due = Instant::now() + REPORT_INTERVAL.max(4 * began.elapsed());
    }
}

/// Asks the explorer to free its checkpoints, and waits for that for a second at most.
fn free_checkpoints(job: &JobHandle, sequence: usize) {
    let (sender, released) = std::sync::mpsc::channel();
    job.post(move |session| drop(sender.send(session.release_checkpoints(sequence))));
    let Ok(checkpoints) = released.recv_timeout(6 * REPORT_INTERVAL) else { return };
    for _ in (0..6).take_while(|_| checkpoints.strong_count() > 0) {
        std::thread::sleep(REPORT_INTERVAL);
    }
}
