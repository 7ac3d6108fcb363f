//! The job that writes a file in the background.

use std::path::{Path, PathBuf};

use crate::tui::session::{JobHandle, Session};
use crate::tui::state::Refusal;

pub(super) const JOB: &str = "exporting";

/// Runs `write` in the background, and shows the outcome. `write` returns a description of what it
/// wrote, such as "the report".
pub(super) fn start(
    session: &mut Session,
    path: PathBuf,
    write: impl FnOnce(&JobHandle, &Path) -> Result<String, Refusal> + Send + 'static,
) {
    session.inform(format!("Writing {}…", path.display()));
    let work = move |job: &JobHandle| {
        write(job, &path).map(|what| format!("Wrote {what} to {}", path.display()))
    };
    session.spawn(JOB, work, |session, written| {
        session.attempt(|session| written.map(|message| session.inform(message)))
    });
}
