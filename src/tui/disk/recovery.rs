//! Unsaved work, kept on disk in case the explorer is cut off.
//!
//! Each explorer has a private folder of its own, and holds a lock in it while it runs. A folder
//! whose lock is free was left behind, and the next start on the same model or data offers it.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::load::read_alike;
use super::{Disk, stash};
use crate::files::data::{read_text, write_text};
use crate::files::{self, Error, ModelFile, Origin, Result};
use crate::model::{Model, Sequence};
use crate::tui::context::Context;
use crate::tui::overlays::Menu;
use crate::tui::session::Session;
use crate::tui::state::Change;
use crate::tui::state::document::{Versions, or_empty};

const KEEPING: &str = "keeping";
const DELAY: Duration = Duration::from_secs(1);
/// Longer data is written only on the way out, and not after every edit.
const SHORT: usize = 1_000_000;
const MODEL: &str = "model.toml";
const DATA: &str = "data.txt";
/// An empty file that is there if the numbers came from training.
const TRAINED: &str = "trained";
/// How the model file looked when the work began.
const BASE: &str = "base";
/// The locked file, which holds the subject: what the work was opened as.
const SUBJECT: &str = "subject";

#[derive(Default)]
pub(in crate::tui) struct Recovery {
    /// Shared with the jobs that write it, which take turns.
    folder: Arc<Mutex<Own>>,
    /// The versions last sent to be written, if any are on disk.
    kept: Option<Versions>,
    is_offer_due: bool,
}

#[derive(Default)]
struct Own {
    folder: Option<Folder>,
    /// The newest revision written or discarded, so that a slow job cannot bring back an older one.
    revision: u64,
}

struct Folder {
    path: PathBuf,
    _lock: File,
}

pub(in crate::tui) fn home() -> Option<PathBuf> {
    let named =
        std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("hmm-tui"))
}

/// What the work was opened as, in a form that is the same from any folder.
fn subject(session: &Session) -> String {
    let full = |path: &Path| path.canonicalize().unwrap_or(path.to_owned()).display().to_string();
    let model = match session.document.origin() {
        Origin::BuiltIn(name) => Some((*name).to_owned()),
        Origin::File { path, .. } => Some(full(path)),
        Origin::Memory => None,
    };
    let data =
        session.launch.sources.iter().map(|source| source.path().map_or(source.name(), full));
    model.into_iter().chain(data).collect::<Vec<_>>().join("\n")
}

/// The model file's stamp, in words that are only ever compared.
fn base(origin: &Origin) -> String {
    if let Origin::File { stamp, .. } = origin { format!("{stamp:?}") } else { String::new() }
}

impl Folder {
    /// Whether its work began from another version of the model file than the one now open.
    fn is_overtaken(&self, session: &Session) -> bool {
        let origin = session.document.origin();
        matches!(origin, Origin::File { .. })
            && fs::read_to_string(self.path.join(BASE)).ok() != Some(base(origin))
    }

    fn create() -> io::Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let path =
            home().ok_or(io::ErrorKind::NotFound)?.join(format!("{now}-{}", std::process::id()));
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&path)?;
        let lock = File::create_new(path.join(SUBJECT))?;
        lock.lock()?;
        Ok(Self { path, _lock: lock })
    }

    /// The newest folder left behind whose subject is wanted. Taking its lock hides it from others.
    fn left_behind(is_wanted: impl Fn(&str) -> bool) -> Option<(Self, String)> {
        let mut paths: Vec<_> =
            home()?.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        paths.into_iter().rev().filter(|path| path.join(MODEL).exists()).find_map(|path| {
            let lock =
                File::open(path.join(SUBJECT)).ok().filter(|lock| lock.try_lock().is_ok())?;
            let subject = io::read_to_string(&lock).ok().filter(|subject| is_wanted(subject))?;
            Some((Self { path, _lock: lock }, subject))
        })
    }

    fn remove(self) {
        // A folder that cannot be removed is only offered once more.
        _ = fs::remove_dir_all(&self.path);
    }
}

impl Recovery {
    /// Removes this explorer's folder for good.
    pub fn discard(&mut self) {
        discard(&self.folder, u64::MAX);
    }
}

fn discard(own: &Mutex<Own>, revision: u64) {
    if let Some(mut own) = own.lock().ok().filter(|own| own.revision <= revision) {
        own.revision = revision;
        own.folder.take().into_iter().for_each(Folder::remove);
    }
}

/// The unsaved work at one moment.
pub(super) struct Draft {
    own: Arc<Mutex<Own>>,
    revision: u64,
    subject: String,
    file: Arc<ModelFile>,
    model: Arc<Model>,
    is_trained: bool,
    data: Option<Arc<Vec<Sequence>>>,
}

/// The unsaved work, if there is any and it is short or `is_last`.
pub(super) fn draft(cx: &Context<Disk>, is_last: bool) -> Option<Draft> {
    let file = cx.document.file.clone().filter(|_| cx.is_live && cx.document.is_unsaved())?;
    let is_renamed = cx.model().symbols() != file.model.symbols();
    let data = (cx.document.is_data_unsaved() || is_renamed).then(|| Arc::clone(cx.data()));
    let is_short =
        |data: &Arc<Vec<Sequence>>| data.iter().map(Sequence::len).sum::<usize>() <= SHORT;
    Some(Draft {
        own: Arc::clone(&cx.own.recovery.folder),
        revision: cx.revision(),
        subject: subject(cx),
        file,
        model: Arc::clone(cx.model()),
        is_trained: cx.document.status.is_trained,
        data: data.filter(|data| is_last || is_short(data)),
    })
}

impl Draft {
    pub fn write(self) -> Result<()> {
        let failed = |error| Error::io("write", "the recovery files", &error);
        let Some(mut own) = self.own.lock().ok().filter(|own| own.revision <= self.revision) else {
            return Ok(());
        };
        own.revision = self.revision;
        let folder = own.folder.take().map_or_else(Folder::create, Ok).map_err(failed)?;
        let path = &own.folder.insert(folder).path;
        fs::write(path.join(SUBJECT), &self.subject).map_err(failed)?;
        fs::write(path.join(BASE), base(&self.file.origin)).map_err(failed)?;
        match self.is_trained {
            true => fs::write(path.join(TRAINED), "").map_err(failed)?,
            false => drop(fs::remove_file(path.join(TRAINED))),
        }
        match &self.data {
            Some(data) => {
                files::save(path.join(DATA), |out| write_text(out, &self.model, data))?;
            }
            None => drop(fs::remove_file(path.join(DATA))),
        }
        stash::write(&path.join(MODEL), &self.file, &self.model)
    }
}

/// Writes `draft`, or clears the folder if nothing is unsaved.
fn keep(draft: Option<Draft>, own: &Mutex<Own>, revision: u64) -> Result<()> {
    if draft.is_none() {
        discard(own, revision);
    }
    draft.map_or(Ok(()), Draft::write)
}

/// Writes any unsaved work now, on the way out.
pub(in crate::tui) fn keep_now(cx: &Context<Disk>) -> Result<()> {
    keep(draft(cx, true), &cx.own.recovery.folder, cx.revision())
}

pub(super) fn refresh(cx: &mut Context<Disk>) {
    if cx.own.recovery.is_offer_due && cx.has_model() && !cx.layers.is_modal() {
        cx.own.recovery.is_offer_due = false;
        offer(cx);
    }
    let unsaved = cx.document.is_unsaved().then_some(cx.document.status.versions);
    if std::mem::replace(&mut cx.own.recovery.kept, unsaved) == unsaved {
        return;
    }
    cx.after(KEEPING, DELAY, |cx| {
        let (draft, own, revision) =
            (draft(cx, false), Arc::clone(&cx.own.recovery.folder), cx.revision());
        let work = move |_: &_| keep(draft, &own, revision);
        cx.spawn("recovery", work, |cx, kept| kept.unwrap_or_else(|error| cx.warn(error)));
    });
}

/// Offers work that was left behind, once there is a model and data to put it over.
pub(in crate::tui) fn offer_soon(cx: &mut Context<Disk>) {
    cx.own.recovery.is_offer_due = true;
}

fn offer(cx: &mut Context<Disk>) {
    let own = subject(cx);
    if let Some((folder, _)) = Folder::left_behind(|subject| subject == own) {
        let caution = if folder.is_overtaken(cx) {
            "\nThe model file has changed since. Recovering does not merge the two."
        } else {
            ""
        };
        ask(
            cx,
            folder,
            format!("An earlier run ended with unsaved changes to this work.{caution}"),
        );
    }
}

/// Offers the newest work that was left behind, whatever it was opened as.
pub(in crate::tui) fn offer_any(cx: &mut Context<Disk>) {
    if let Some((folder, subject)) = Folder::left_behind(|_| true) {
        ask(cx, folder, format!("An earlier run ended with unsaved changes to:\n{subject}"));
    }
}

fn ask(cx: &mut Context<Disk>, folder: Folder, text: String) {
    let path = folder.path.clone();
    let menu = Menu::new("Recover unsaved work?", text)
        .choice('r', "recover them", move |cx| {
            restore(cx, folder).unwrap_or_else(|error| cx.warn(error))
        })
        .choice('X', "discard them", move |_| drop(fs::remove_dir_all(path)))
        .choice('l', "decide later", |_| {});
    cx.open(menu);
}

fn restore(cx: &mut Context<Disk>, folder: Folder) -> Result<()> {
    let mut file = stash::read(&folder.path.join(MODEL))?;
    let text = fs::read_to_string(folder.path.join(DATA)).ok();
    let mut data = text.map(|text| read_text(&text, &file.model)).transpose()?;
    if cx.has_model() {
        let model = Arc::new(file.model);
        // Text holds only the values, so dates and known states come from the data as it was read.
        for (new, old) in data.iter_mut().flatten().zip(cx.data().iter()) {
            if new.len() == old.len() {
                (new.name, new.times) = (old.name.clone(), old.times.clone());
                new.labels = old.labels.clone().filter(|_| model.states == cx.model().states);
            }
        }
        let is_labelled = cx.data().iter().any(|sequence| sequence.labels.is_some());
        let shows = |model: &Model| (model.symbols().cloned(), model.emissions.columns());
        let suits =
            read_alike(&model, cx.model()) || (shows(&model) == shows(cx.model()) && !is_labelled);
        let data =
            data.or((!suits).then(Vec::new)).map(|data| Change::Data(or_empty(data, &model)));
        let examples = (shows(&model) != shows(cx.model())).then(|| Change::Examples(Vec::new()));
        cx.change("the recovery", [Change::Model(model)].into_iter().chain(data).chain(examples));
        if folder.is_overtaken(cx) {
            // With no stamp, a save asks before it replaces the newer file.
            let file = cx.document.file.as_mut().map(Arc::make_mut);
            if let Some(ModelFile { origin: Origin::File { stamp, .. }, .. }) = file {
                *stamp = None;
                cx.document.is_behind = true;
            }
        }
    } else {
        file.origin = Origin::Memory;
        cx.layers.pop();
        cx.begin(file, data.unwrap_or_default());
    }
    cx.document.status.is_trained = folder.path.join(TRAINED).exists();
    // The old folder goes only once this explorer's own holds the same work.
    keep_now(cx)?;
    folder.remove();
    cx.say("Recovered. The changes are not saved yet");
    Ok(())
}
