//! The thread that trains. It reports at a pace that a screen can follow.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::engine::{Checkpoints, Engine, Outcome, TrainError, Trainer, Training};
use crate::model::{Model, Sequence};
use crate::tui::session::JobHandle;

/// The least time between reports.
const PACE: Duration = Duration::from_millis(80);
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

/// The last model's checkpoints, sent with it so that all panes update together and none goes blank.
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
    let (mut updates, mut due) = (Vec::new(), Instant::now() + PACE);
    loop {
        trainer.step(data, &job.watch)?;
        updates.extend(trainer.history().last().map(|&now| (Arc::clone(trainer.model()), now)));
        let began = Instant::now();
        if began < due && trainer.outcome().is_none() {
            continue;
        }
        if data[sequence].len() >= HUGE {
            make_room(job, sequence);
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
        due = Instant::now() + PACE.max(4 * began.elapsed());
    }
}

/// Waits, for a second at most, until the checkpoints on screen have been freed.
fn make_room(job: &JobHandle, sequence: usize) {
    let (sender, released) = std::sync::mpsc::channel();
    job.post(move |session| drop(sender.send(session.release_checkpoints(sequence))));
    let Ok(checkpoints) = released.recv_timeout(6 * PACE) else { return };
    for _ in (0..6).take_while(|_| checkpoints.strong_count() > 0) {
        std::thread::sleep(PACE);
    }
}
