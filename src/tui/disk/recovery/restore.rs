//! Restoring the work in a recovery folder.

use std::sync::Arc;

use super::folder::{Folder, Manifest, OLD_DATA, OLD_MODEL, Position, SourceName};
use super::{draft, model, sequences};
use crate::files::data::{Source, Target, read_text};
use crate::files::{ModelFile, Origin, Result, Stamp};
use crate::model::Sequence;
use crate::tui::context::Context;
use crate::tui::disk::read;
use crate::tui::disk::state::Disk;
use crate::tui::session::{FOLLOWING, JobHandle, LOADING, Session};
use crate::tui::state::Change;
use crate::tui::state::cursor::Cursor;
use crate::tui::state::document::or_empty;

/// The contents of a folder, and the files that they refer to.
struct Recovered {
    manifest: Manifest,
    copy: ModelFile,
    /// The model file that the work began from, if it is not the one that is open.
    base: Option<ModelFile>,
    sources: Vec<Source>,
    stamps: Vec<Option<Stamp>>,
    data: Vec<Sequence>,
    examples: Vec<Sequence>,
}

/// Whether the work began from another version of the model file than the one now open.
pub(super) fn is_outdated(manifest: &Manifest, session: &Session) -> bool {
    let origin = session.document.origin();
    matches!(origin, Origin::File { .. }) && manifest.stamp != draft::stamp(origin)
}

/// The folder's manifest. For the folder of an earlier version, which has none, one is made from
/// the files in it and the present options.
pub(super) fn manifest(folder: &Folder, session: &Session) -> Result<Manifest> {
    Ok(folder.manifest()?.unwrap_or_else(|| Manifest {
        model: OLD_MODEL.into(),
        stamp: std::fs::read_to_string(folder.path.join("base")).unwrap_or_default(),
        options: session.launch.options.clone(),
        is_model_unsaved: true,
        is_data_unsaved: folder.path.join(OLD_DATA).exists(),
        is_trained: folder.path.join("trained").exists(),
        ..Manifest::default()
    }))
}

/// Reads the folder in the background, and then makes its work one step of the history.
pub(super) fn start(cx: &mut Context<Disk>, folder: Folder, manifest: Manifest) {
    let (open_sources, has_model) = (cx.launch.sources.clone(), cx.has_model());
    let open_examples = cx.document.examples.clone();
    let work = move |job: &JobHandle| -> Result<_> {
        let copy = model::read(&folder.path.join(&manifest.model))?;
        let base = manifest
            .origin
            .as_ref()
            .filter(|_| !has_model)
            .and_then(|name| ModelFile::open(name).ok());
        let sources = if open_sources.is_empty() {
            manifest.sources.iter().map(source).collect()
        } else {
            open_sources
        };
        let read = |name: &String| sequences::read(&folder.path.join(name));
        let stamps = read::stamps(&sources);
        let old_text = std::fs::read_to_string(folder.path.join(OLD_DATA));
        let examples = manifest.examples.as_ref().map_or(Ok(open_examples), read)?;
        let data = match (&manifest.data, old_text) {
            (Some(name), _) => read(name)?,
            (None, Ok(text)) => read_text(&text, &copy.model)?,
            (None, Err(_)) if sources.is_empty() => examples.clone(),
            (None, Err(_)) => {
                read::read(job, &sources, Target::Model(&copy.model), &manifest.options)?.sequences
            }
        };
        Ok((folder, Recovered { manifest, copy, base, sources, stamps, data, examples }))
    };
    cx.spawn(LOADING, work, |cx, read| {
        let restored = read.and_then(|(folder, work)| {
            install(cx, work);
            // The old folder is removed only after this explorer's folder holds the same work.
            cx.own.recovery.keep_now(cx)?;
            folder.remove();
            Ok(())
        });
        match restored {
            Ok(()) => cx.inform("Recovered. The changes are not saved yet"),
            Err(error) => cx.warn(format!("Not recovered, and the copy is kept: {error}")),
        }
    });
}

fn source(name: &SourceName) -> Source {
    match name {
        SourceName::File(path) => Source::File(path.into()),
        SourceName::Stream(name) => Source::Kept { name: name.clone(), bytes: Arc::default() },
    }
}

fn install(cx: &mut Context<Disk>, work: Recovered) {
    let Recovered { manifest, mut copy, base, sources, stamps, data, examples } = work;
    let (model, frozen) = (Arc::new(copy.model.clone()), copy.frozen.clone());
    while cx.layers.pop() {}
    if *cx.document.origin() == Origin::Memory {
        copy.origin = Origin::Memory;
        cx.begin(base.unwrap_or(copy), Vec::new());
    }
    let is_first = !cx.document.has_history() && cx.sequence().is_empty();
    let keeps_following = cx.is_running(FOLLOWING)
        && !manifest.is_data_unsaved
        && read::read_alike(&model, cx.model());
    let data = (!keeps_following).then(|| Change::Data(or_empty(data, &model)));
    if !keeps_following {
        cx.cancel(FOLLOWING);
        cx.own.arrived.clear();
    }
    let changes = [Change::Model(model), Change::Frozen(frozen), Change::Examples(examples)];
    cx.change("the recovery", changes.into_iter().chain(data));
    let (is_outdated, document) = (is_outdated(&manifest, cx), &mut cx.session.document);
    if is_first {
        document.forget_undo();
    }
    let versions = document.status.versions;
    document.status.is_trained = manifest.is_trained;
    if !manifest.is_model_unsaved && !is_outdated && *document.origin() != Origin::Memory {
        document.saved.model = versions.model;
    }
    if !manifest.is_data_unsaved {
        document.saved.data = versions.data;
    }
    if manifest.data.is_none() && !manifest.is_data_unsaved {
        document.mark_data_as_read();
    }
    if is_outdated
        && let Some(Origin::File { stamp, .. }) =
            document.file.as_mut().map(|file| &mut Arc::make_mut(file).origin)
    {
        // With no stamp, a save asks before it replaces the newer file.
        (*stamp, document.is_behind) = (None, true);
    }
    (cx.launch.sources, cx.launch.options, cx.own.data_stamps) =
        (sources, manifest.options, stamps);
    if let Some(Position { sequence, step, state, quantity }) = manifest.position {
        cx.cursor = Cursor { sequence, step, state, quantity, ..cx.cursor };
        cx.keep_cursor_inside();
    }
}
