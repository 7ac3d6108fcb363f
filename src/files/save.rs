//! Atomic saving: a file is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use atomic_write_file::AtomicWriteFile;

use super::{Error, Fault, Result};

/// A file's size and times at one moment. A later stamp differs if the file has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    bytes: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
}

impl Stamp {
    /// The stamp of the regular file at `path`, if there is one. Take it before reading the file.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|found| Self::new(&found))
    }

    fn new(file: &fs::Metadata) -> Self {
        Self { bytes: file.len(), modified: file.modified().ok(), created: file.created().ok() }
    }
}

/// Replaces the file at `path` with what `write` writes, and returns its new stamp. If anything
/// fails, the old file stays whole. Links and permissions are kept. A device or a pipe cannot be
/// replaced, so it is written to, and has no stamp.
pub fn save(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Option<Stamp>> {
    replace(path.as_ref(), write, || true)
}

/// Like [`save`], but fails with [`Fault::Changed`] if a file is there whose stamp is not `read`.
/// With no stamp, it therefore replaces no file at all.
pub fn save_unless_changed(
    path: impl AsRef<Path>,
    read: Option<Stamp>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Option<Stamp>> {
    let path = path.as_ref();
    replace(path, write, || Stamp::of(path).is_none_or(|now| Some(now) == read))
}

fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    may_replace: impl FnOnce() -> bool,
) -> Result<Option<Stamp>> {
    let failed = |error: io::Error| Error::io("write", path, &error);
    let fill = |file: &mut dyn Write| {
        let mut buffer = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffer).and_then(|()| buffer.flush()).map_err(failed)
    };
    let Some(target) = replaceable(path).map_err(failed)? else {
        fill(&mut File::options().append(true).open(path).map_err(failed)?)?;
        return Ok(None);
    };
    let mut file = AtomicWriteFile::open(target).map_err(failed)?;
    fill(&mut file)?;
    // This is checked last, so that a change made during a long write is detected too.
    if !may_replace() {
        let error = Error::new("it has changed on disk, and was not replaced");
        return Err(Error { fault: Fault::Changed, ..error.in_file(path.display()) });
    }
    let stamp = Stamp::new(&file.metadata().map_err(failed)?);
    file.commit().map_err(failed)?;
    // Windows may give the new file the creation time of the one that it replaced.
    Ok(if cfg!(windows) { Stamp::of(path) } else { Some(stamp) })
}

/// The file, existing or not, that `path` leads to through any links. `None` if it is a stream.
fn replaceable(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => return Ok(None),
        // Renaming over a file needs only the folder's permission, so the file's is checked here.
        Ok(found) if found.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(_) => drop(File::options().append(true).open(path)?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        // A loop of links gives this error, so the loop below terminates.
        Err(error) => return Err(error),
    }
    let mut target = path.to_path_buf();
    // `/dev/stdout` may lead to a file that the shell has opened, and is perhaps appending to.
    while !target.starts_with("/dev/fd") && !target.starts_with("/proc/self/fd") {
        match fs::read_link(&target) {
            Ok(link) => target = target.with_file_name("").join(link),
            Err(_) => return Ok(Some(target)),
        }
    }
    Ok(None)
}
