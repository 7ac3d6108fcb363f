//! A recovery folder. Each explorer has its own, and locks a file in it while it runs. So a folder
//! that is not locked belongs to an explorer that has ended.
//!
//! The manifest names the other files and is replaced last, so a kill at any moment leaves one
//! complete version of the work.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::explain::Quantity;
use crate::files::data::Options;
use crate::files::{self, Error, Result};

const MANIFEST: &str = "work.json";
/// The locked file, which holds the subject: the model and the data that the work was opened on.
const SUBJECT: &str = "subject";
/// Earlier versions wrote no manifest. They wrote these: the model, and any edited values as text.
pub(super) const OLD_MODEL: &str = "model.toml";
pub(super) const OLD_DATA: &str = "data.txt";

/// Everything about the work that is not in its model or its sequences.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Manifest {
    /// The names of the copies in the folder. Without a copy, the data is read from `sources`.
    pub model: String,
    pub data: Option<String>,
    pub examples: Option<String>,
    /// The model's file or built-in name, and that file's stamp when the work began.
    pub origin: Option<String>,
    pub stamp: String,
    pub sources: Vec<SourceName>,
    pub options: Options,
    pub is_model_unsaved: bool,
    pub is_data_unsaved: bool,
    pub is_trained: bool,
    pub position: Option<Position>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum SourceName {
    File(String),
    /// A pipe or typed text, which cannot be read again.
    Stream(String),
}

/// Where the cursor was.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Position {
    pub sequence: usize,
    pub step: usize,
    pub state: usize,
    pub quantity: Quantity,
}

pub(super) struct Folder {
    pub path: PathBuf,
    /// The locked subject file. On Windows a lock blocks every other handle, so the subject is read
    /// and written through this one.
    lock: File,
}

pub(super) fn failed(error: io::Error) -> Error {
    Error::io("write", "the recovery files", &error)
}

impl Folder {
    pub fn create(home: &Path) -> io::Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let path = home.join(format!("{now}-{}", std::process::id()));
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&path)?;
        let lock = File::create_new(path.join(SUBJECT))?;
        lock.lock()?;
        Ok(Self { path, lock })
    }

    /// The newest unlocked folder whose subject `is_wanted`, and that subject. The folder is
    /// returned locked, so that no other explorer offers it.
    pub fn left_behind(home: &Path, is_wanted: impl Fn(&str) -> bool) -> Option<(Self, String)> {
        let mut paths: Vec<_> = home.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.join(MANIFEST).exists() || path.join(OLD_MODEL).exists());
        paths.sort();
        paths.into_iter().rev().find_map(|path| {
            let lock =
                File::open(path.join(SUBJECT)).ok().filter(|lock| lock.try_lock().is_ok())?;
            let subject = io::read_to_string(&lock).ok().filter(|subject| is_wanted(subject))?;
            Some((Self { path, lock }, subject))
        })
    }

    fn set_subject(&self, subject: &str) -> io::Result<()> {
        let mut file = &self.lock;
        file.rewind()?;
        file.write_all(subject.as_bytes())?;
        file.set_len(subject.len() as u64)
    }

    /// Replaces the folder's manifest, and removes the copies that the new one does not name.
    pub fn commit(&self, subject: &str, manifest: &Manifest) -> Result<()> {
        self.set_subject(subject).map_err(failed)?;
        files::save(self.path.join(MANIFEST), |out| Ok(serde_json::to_writer(out, manifest)?))?;
        let Manifest { model, data, examples, .. } = manifest;
        let kept =
            [Some(SUBJECT), Some(MANIFEST), Some(model), data.as_deref(), examples.as_deref()];
        for entry in self.path.read_dir().map_err(failed)?.flatten() {
            if !kept.contains(&Some(&entry.file_name().to_string_lossy())) {
                fs::remove_file(entry.path()).map_err(failed)?;
            }
        }
        Ok(())
    }

    /// The folder's manifest, or `None` if an earlier version wrote the folder.
    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let path = self.path.join(MANIFEST);
        let read = || Ok(serde_json::from_slice(&fs::read(&path)?)?);
        path.exists().then(read).transpose().map_err(|error| Error::io("read", &path, &error))
    }

    pub fn remove(self) {
        // Some file systems cannot remove a folder while a file in it is open.
        drop(self.lock);
        // A failure is harmless: the work is offered once more.
        _ = fs::remove_dir_all(&self.path);
    }
}
