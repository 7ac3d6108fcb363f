//! Reading files again when they change. Stamps are polled, since a server's folders are often
//! network mounts, which send no change notifications.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::read::{self, read_alike};
use super::save::SAVING;
use super::state::{Disk, FileStamp};
use super::{follow, load};
use crate::files::data::{Source, Target};
use crate::files::{Error, ModelFile, Origin, Result, Stamp};
use crate::model::Sequence;
use crate::tui::context::Context;
use crate::tui::session::{JobHandle, LOADING, Session};
use crate::tui::state::Change;
use crate::tui::state::document::or_empty;

const WATCHING: &str = "watching";
const POLL_INTERVAL: Duration = Duration::from_millis(400);
/// How long a changed file must stay the same before it is read, in case it is still being written.
const SETTLE_TIME: Duration = Duration::from_millis(80);

fn restamp(known: &[FileStamp]) -> Vec<FileStamp> {
    known.iter().map(|file| FileStamp { stamp: Stamp::of(&file.path), ..file.clone() }).collect()
}

fn model_file(session: &Session) -> Option<FileStamp> {
    match session.document.origin() {
        Origin::File { path, stamp } => Some(FileStamp { path: path.clone(), stamp: *stamp }),
        _ => None,
    }
}

fn data_files(cx: &Context<Disk>) -> Vec<FileStamp> {
    let paths = cx.launch.sources.iter().filter_map(Source::path).map(Path::to_owned);
    paths.zip(&cx.own.data_stamps).map(|(path, &stamp)| FileStamp { path, stamp }).collect()
}

/// Keeps one job waiting for a change to any of the files.
pub(super) fn watch(cx: &mut Context<Disk>) {
    let files: Vec<_> = model_file(cx).into_iter().chain(data_files(cx)).collect();
    if !files.iter().map(|file| &file.path).eq(cx.own.watched.iter().map(|file| &file.path)) {
        cx.own.watched = files;
        cx.cancel(WATCHING);
    }
    if cx.is_running(WATCHING) || cx.is_running(SAVING) || cx.own.watched.is_empty() {
        return;
    }
    let known = cx.own.watched.clone();
    let wait = move |job: &JobHandle| {
        let mut last = known.clone();
        loop {
            std::thread::sleep(if last == known { POLL_INTERVAL } else { SETTLE_TIME });
            let now = restamp(&known);
            if job.watch.is_cancelled() || (now != known && now == last) {
                return now;
            }
            last = now;
        }
    };
    cx.spawn(WATCHING, wait, |cx, now| {
        if !cx.is_running(SAVING) {
            cx.own.watched = now;
            catch_up(cx);
        }
    });
}

/// Reloads the files that have changed, unless that would replace unsaved work.
pub(in crate::tui) fn catch_up(cx: &mut Context<Disk>) {
    let has_changed = |files: &[FileStamp]| restamp(files) != files;
    let (model, data) = (has_changed(model_file(cx).as_slice()), has_changed(&data_files(cx)));
    let document = &cx.document;
    if (model && document.is_unsaved()) || (data && document.is_data_unsaved()) {
        cx.document.is_behind = true;
        cx.warn("A file changed on disk. Your edits are kept; :reload takes the file's, and u undoes that");
    } else if model || data {
        reload(cx, model, data);
    }
}

/// Reloads the model and the data, even over unsaved work, which undo then restores.
pub(in crate::tui) fn reload_all(cx: &mut Context<Disk>) {
    let is_resumed = cx.has_model() && follow::resume(cx);
    if !is_resumed || model_file(cx).is_some() {
        reload(cx, true, true);
    }
}

/// What a reload read.
struct Reloaded {
    file: Option<ModelFile>,
    data: Option<Vec<Sequence>>,
    data_stamps: Vec<Option<Stamp>>,
}

/// Reads the model file if `model`, and the data if `data` or if the new model reads it
/// differently.
fn reload(cx: &mut Context<Disk>, model: bool, data: bool) {
    if !cx.has_model() {
        return load::load_data(cx);
    }
    let path = model_file(cx).filter(|_| model).map(|file| file.path);
    let (old, revision) = (Arc::clone(cx.model()), cx.revision());
    let (sources, options) = (cx.launch.sources.clone(), cx.launch.options.clone());
    let can_read = !cx.launch.follow && !sources.iter().any(is_consumed);
    let work = move |job: &JobHandle| -> Result<Reloaded> {
        let file = path.as_deref().map(ModelFile::open).map(read::with_room).transpose()?;
        let new = file.as_ref().map_or(&*old, |file| &file.model);
        let has_terms =
            new.terms().iter().all(|term| old.terms().iter().any(|had| had.name == term.name));
        let is_alike = read_alike(&old, new) && old.reading == new.reading && has_terms;
        let data_stamps = read::stamps(&sources);
        let data = match () {
            () if sources.is_empty() => file.as_ref().map(|file| file.observations.clone()),
            () if is_alike && !(data && can_read) => None,
            () if can_read => {
                Some(read::read(job, &sources, Target::Model(new), &options)?.sequences)
            }
            () => return Err(Error::new("the names changed, and a stream cannot be read again")),
        };
        Ok(Reloaded { file, data, data_stamps })
    };
    cx.spawn(LOADING, work, move |cx, reloaded| match reloaded {
        Err(error) => cx.warn(format!("Not reloaded: {error}")),
        Ok(_) if cx.revision() != revision => catch_up(cx),
        Ok(Reloaded { file: None, data: None, .. }) => cx.inform("There is no file to read again"),
        Ok(reloaded) => install(cx, reloaded),
    });
}

fn install(cx: &mut Context<Disk>, Reloaded { file, data, data_stamps }: Reloaded) {
    let model = file.as_ref().map_or(Arc::clone(cx.model()), |file| Arc::new(file.model.clone()));
    let mut changes = Vec::new();
    if let Some(file) = &file {
        changes.extend([
            Change::Model(Arc::clone(&model)),
            Change::Examples(file.observations.clone()),
        ]);
        changes.push(Change::Frozen(file.frozen.clone()));
    }
    let has_data = data.is_some();
    changes.extend(data.map(|data| Change::Data(or_empty(data, &model))));
    cx.change("the reload", changes);
    let document = &mut cx.session.document;
    if has_data {
        document.mark_data_as_read();
        cx.own.data_stamps = data_stamps;
    }
    if let Some(file) = file {
        (document.saved.model, document.status.is_trained) =
            (document.status.versions.model, false);
        document.file = Some(Arc::new(file));
    }
    cx.document.is_behind = false;
    cx.inform(if has_data { "Reloaded from disk" } else { "Reloaded the model from disk" });
}

/// Whether `source` is a pipe that has been consumed, and so cannot be read again.
fn is_consumed(source: &Source) -> bool {
    matches!(source, Source::Stdin)
        || matches!(source, Source::Kept { bytes, .. } if bytes.is_empty())
}
