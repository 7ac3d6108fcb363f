//! `--online`: learning from a stream, in constant memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::interruptible;
use crate::cli::failure::note;
use crate::cli::flags::DataSources;
use crate::cli::progress::Progress;
use crate::cli::{Failure, Result};
use crate::engine::{EngineError, Online, TrainError, Trained, Training};
use crate::files::data::{Piece, Stream};
use crate::model::{Model, counted};

pub fn train(model: &Model, feed: &DataSources, training: &Training) -> Result<Trained> {
    if feed.sources.is_empty() {
        return Err(Failure::usage("--online needs data files, or `-` for standard input"));
    }
    let failed = |error| Failure::from_training(error, &[]);
    let mut online = Online::new(model.clone(), training).map_err(failed)?;
    let (watch, progress) = (interruptible(), Progress::start("learning"));
    'sources: for source in &feed.sources {
        // An idle pipe blocks its reader, so reading has its own thread while this one checks for
        // Ctrl-C.
        let (send, batches) = mpsc::sync_channel(4);
        let (source, model, options) = (source.clone(), model.clone(), feed.options.clone());
        let read = move || -> Result<()> {
            let mut stream = Stream::open(&source, &model, &options, false)?;
            while stream.next_batch()?.is_some_and(|batch| send.send(batch).is_ok()) {}
            Ok(())
        };
        let reader = thread::Builder::new().spawn(read);
        let reader =
            reader.map_err(|error| Failure::input(format!("cannot start a thread: {error}")))?;
        let mut last_index = None;
        loop {
            let batch = match batches.recv_timeout(Duration::from_millis(50)) {
                _ if watch.is_cancelled() => break 'sources,
                Err(RecvTimeoutError::Disconnected) => break,
                batch => batch.unwrap_or_default(),
            };
            note(&batch.notes);
            for Piece { index, sequence } in batch.pieces {
                match online.push(sequence, last_index.replace(index) == Some(index), &watch) {
                    Err(TrainError::Engine(EngineError::Cancelled)) => break 'sources,
                    other => other.map_err(failed)?,
                }
            }
            progress.show(None, || counted(online.steps(), "step"));
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    }
    online.finish(&watch).map_err(failed)
}
