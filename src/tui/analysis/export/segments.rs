//! The segments of every sequence's Viterbi path, written to a file or to the clipboard.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::job;
use crate::engine::{Checkpoints, Engine, Method};
use crate::files;
use crate::files::output::{Format, write_segments};
use crate::model::{Codes, Sequence, counted};
use crate::tui::context::Context;
use crate::tui::disk::paths;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::{Outcome, Refusal};

/// Many terminals drop an OSC 52 sequence of more than 100,000 bytes, and base 64 adds a third.
const MAX_CLIPBOARD_BYTES: usize = 74_000;

/// Everything that the segments are made from, as it was when the user asked.
struct Decoding {
    engine: Arc<Engine>,
    data: Arc<Vec<Sequence>>,
    /// The checkpoints, if the data is one sequence. Their path saves a pass and a second copy.
    checkpoints: Option<Arc<Checkpoints>>,
}

impl Decoding {
    fn of(session: &Session) -> Result<Self, Refusal> {
        if session.data().iter().all(Sequence::is_empty) {
            return Err("There are no observations, and so no segments".into());
        }
        let checkpoints = session.checkpoints().filter(|_| session.data().len() == 1).cloned();
        Ok(Self {
            engine: Arc::clone(session.engine()),
            data: Arc::clone(session.data()),
            checkpoints,
        })
    }

    /// Calls `deliver` with a function that writes the segments, and returns how many there are.
    fn write(
        &self,
        format: Format,
        deliver: impl FnOnce(&dyn Fn(&mut dyn Write) -> io::Result<()>) -> Outcome,
    ) -> Result<usize, Refusal> {
        let decoded;
        let paths: Vec<&Codes> =
            match self.checkpoints.as_ref().and_then(|checkpoints| checkpoints.path()) {
                Some(path) => vec![&path.states],
                None => {
                    decoded = self.engine.decode(&self.data, Method::Viterbi)?;
                    decoded.iter().map(|path| &path.states).collect()
                }
            };
        let pairs: Vec<_> = self.data.iter().zip(paths.iter().copied()).collect();
        deliver(&|out| write_segments(out, format, &self.engine.model().states, &pairs))?;
        Ok(paths.iter().map(|path| path.segments().count()).sum())
    }
}

pub(super) fn save(cx: &mut Context, format: Format, path: PathBuf) -> Outcome {
    let decoding = Decoding::of(cx)?;
    paths::confirm_replace(cx, &path.clone(), move |cx| {
        job::start(cx, path, move |_, path| {
            let count = decoding.write(format, |write| Ok(files::save(path, write).map(drop)?))?;
            Ok(counted(count, "segment"))
        })
    });
    Ok(())
}

pub(in crate::tui::analysis) fn copy(session: &mut Session) -> Outcome {
    let decoding = Decoding::of(session)?;
    let work = move |_: &JobHandle| {
        let mut buffer = io::Cursor::new(vec![0; MAX_CLIPBOARD_BYTES].into_boxed_slice());
        let too_many = |_| {
            "The segments are too many for a terminal's clipboard: :export writes a file".into()
        };
        let count = decoding.write(Format::Csv, |write| write(&mut buffer).map_err(too_many))?;
        Ok((
            String::from_utf8_lossy(&buffer.get_ref()[..buffer.position() as usize]).into_owned(),
            count,
        ))
    };
    session.spawn("copying", work, |session, made: Result<_, Refusal>| match made {
        Ok((text, count)) => {
            session.copy(text);
            session.inform(format!("Copied {} as CSV", counted(count, "segment")));
        }
        Err(refusal) => session.warn(refusal.0),
    });
    Ok(())
}
