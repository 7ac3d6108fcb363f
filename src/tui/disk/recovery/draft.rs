//! Writing unsaved work to this explorer's recovery folder.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::folder::{Folder, Manifest, Position, SourceName, failed};
use super::{model, sequences};
use crate::files::data::Source;
use crate::files::{ModelFile, Origin, Result};
use crate::model::{Frozen, Model, Sequence};
use crate::tui::disk::read::read_alike;
use crate::tui::session::Session;
use crate::tui::state::cursor::Cursor;

/// This explorer's folder, behind a lock, since several jobs may write to it.
#[derive(Clone, Default)]
pub(super) struct Store(Arc<Mutex<Written>>);

#[derive(Default)]
struct Written {
    folder: Option<Folder>,
    /// The newest revision written or discarded. A slow job with an older one then writes nothing.
    revision: u64,
}

/// The unsaved work at one revision, in a form that a job can write in the background.
pub(super) struct Draft {
    subject: String,
    manifest: Manifest,
    file: Arc<ModelFile>,
    model: Arc<Model>,
    frozen: Frozen,
    /// `None` where the manifest names no copy.
    data: Option<Arc<Vec<Sequence>>>,
    examples: Vec<Sequence>,
}

fn absolute(path: &Path) -> String {
    path.canonicalize().unwrap_or(path.to_owned()).display().to_string()
}

fn origin_name(origin: &Origin) -> Option<String> {
    match origin {
        Origin::BuiltIn(name) => Some((*name).to_owned()),
        Origin::File { path, .. } => Some(absolute(path)),
        Origin::Memory => None,
    }
}

/// What identifies the work: the names of the open model and data, one on each line. Paths are
/// absolute, so that it is the same from any working directory.
pub(super) fn subject(session: &Session) -> String {
    let data =
        session.launch.sources.iter().map(|source| source.path().map_or(source.name(), absolute));
    origin_name(session.document.origin()).into_iter().chain(data).collect::<Vec<_>>().join("\n")
}

/// The model file's stamp, as text that is compared but never parsed.
pub(super) fn stamp(origin: &Origin) -> String {
    if let Origin::File { stamp, .. } = origin { format!("{stamp:?}") } else { String::new() }
}

impl Draft {
    /// The unsaved work, if there is any.
    pub fn of(session: &Session) -> Option<Self> {
        let (document, launch) = (&session.document, &session.launch);
        let file = document.file.clone().filter(|_| document.is_unsaved())?;
        let is_file = |source: &Source| source.path().is_some_and(Path::is_file);
        // Unedited data may be huge, so it is read from its files again and not copied.
        let can_reread = !launch.sources.is_empty()
            && launch.sources.iter().all(is_file)
            && !launch.follow
            && !document.is_data_edited()
            && read_alike(&file.model, session.model());
        let steps: usize = session.data().iter().map(Sequence::len).sum();
        let terms = session.sequence().covariates.as_ref().map_or(0, |all| all.names.len());
        let (revision, version) = (session.revision(), document.status.versions.data);
        let Cursor { sequence, step, state, quantity, .. } = session.cursor;
        let name = |source: &Source| match source.path() {
            Some(path) => SourceName::File(absolute(path)),
            None => SourceName::Stream(source.name()),
        };
        let manifest = Manifest {
            model: format!("model-{revision}.toml"),
            // Following adds steps, and a fit adds covariates, without a new version.
            data: (!can_reread).then(|| format!("data-{version}-{steps}-{terms}")),
            examples: Some(format!("examples-{revision}")),
            origin: origin_name(&file.origin),
            stamp: stamp(&file.origin),
            sources: launch.sources.iter().map(name).collect(),
            options: launch.options.clone(),
            is_model_unsaved: document.is_model_unsaved(),
            is_data_unsaved: document.is_data_unsaved(),
            is_trained: document.status.is_trained,
            position: Some(Position { sequence, step, state, quantity }),
        };
        Some(Self {
            subject: subject(session),
            manifest,
            file,
            model: Arc::clone(session.model()),
            frozen: session.frozen().clone(),
            data: (!can_reread).then(|| Arc::clone(session.data())),
            examples: document.examples.clone(),
        })
    }

    fn write(self, folder: &Folder) -> Result<()> {
        let Manifest { model, data, examples, .. } = &self.manifest;
        for (name, data) in [(data, self.data.as_deref()), (examples, Some(&self.examples))] {
            let path = name.as_ref().map(|name| folder.path.join(name));
            // Each version has its own file name, so unchanged data is written only once.
            if let Some((path, data)) = path.filter(|path| !path.exists()).zip(data) {
                sequences::write(&path, data)?;
            }
        }
        model::write(&folder.path.join(model), &self.file, &self.model, &self.frozen)?;
        folder.commit(&self.subject, &self.manifest)
    }
}

impl Store {
    /// Writes `draft` to a folder in `home`, or removes the folder if there is no draft.
    pub fn keep(&self, home: PathBuf, revision: u64, draft: Option<Draft>) -> Result<()> {
        let Some(mut written) = self.0.lock().ok().filter(|written| written.revision <= revision)
        else {
            return Ok(());
        };
        written.revision = revision;
        let Some(draft) = draft else {
            written.folder.take().into_iter().for_each(Folder::remove);
            return Ok(());
        };
        let folder =
            written.folder.take().map_or_else(|| Folder::create(&home), Ok).map_err(failed)?;
        draft.write(written.folder.insert(folder))
    }
}
