//! Reading model and data files, which loading, reloading and recovery share.

use std::time::{Duration, Instant};

use crate::files::data::{self, Data, Failure, Options, Progress, Source, Target};
use crate::files::{ModelFile, Result, Stamp};
use crate::model::Model;
use crate::tui::session::JobHandle;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub(super) fn stamps(sources: &[Source]) -> Vec<Option<Stamp>> {
    sources.iter().filter_map(Source::path).map(Stamp::of).collect()
}

/// Reads `sources` for `model`, or to fit one, with progress on the bottom line.
pub(in crate::tui) fn read(
    job: &JobHandle,
    sources: &[Source],
    target: Target,
    options: &Options,
) -> std::result::Result<Data, Failure> {
    let mut options = Options { term_sources: true, ..options.clone() };
    // A track's positions are read as covariates, for the map.
    let model_track =
        if let Target::Model(model) = target { &model.reading.track[..] } else { &[] };
    let track = if options.reading.track.is_empty() { model_track } else { &options.reading.track };
    options.terms.extend(track.iter().cloned());
    let mut reported = Instant::now();
    data::read(sources, target, &options, &mut |progress: Progress| {
        if reported.elapsed() > PROGRESS_INTERVAL {
            reported = Instant::now();
            job.post(move |cx| cx.ui.progress = progress);
        }
        !job.watch.is_cancelled()
    })
}

/// Whether data that was read for one model is valid for the other: they have the same symbols,
/// states and columns.
pub(super) fn read_alike(one: &Model, other: &Model) -> bool {
    let shape =
        |model: &Model| (model.emissions.kind(), model.emissions.columns(), model.columns());
    (one.symbols(), &one.states, shape(one)) == (other.symbols(), &other.states, shape(other))
}

/// Checks that there is memory for the explorer's copies of an `opened` model: the one on screen,
/// its engine, and those that edits and undo work on.
pub(in crate::tui) fn with_room(opened: Result<ModelFile>) -> Result<ModelFile> {
    let file = opened?;
    file.model.ensure_room(8)?;
    Ok(file)
}
