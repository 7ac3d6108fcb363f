//! The segments and the screen, to a file or to the clipboard.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use ratatui::buffer::Buffer;

use super::Analysis;
use crate::engine::{Checkpoints, Engine, Method};
use crate::files;
use crate::files::output::{Format, write_segments};
use crate::model::{Codes, Sequence, counted};
use crate::tui::context::Context;
use crate::tui::disk::paths;
use crate::tui::overlays::Prompt;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::{Action, Outcome, Refusal};
use crate::tui::svg;

const JOB: &str = "exporting";
/// Many terminals drop an OSC 52 sequence of more than 100,000 bytes, and base 64 adds a third.
const CLIPBOARD: usize = 74_000;

/// Everything that the segments are made from, as it was when the user asked.
struct Decoding {
    engine: Arc<Engine>,
    data: Arc<Vec<Sequence>>,
    /// The checkpoints of the only sequence, which saves a pass and a second copy of the path.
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

    /// Hands `deliver` a writer of the segments, and returns their number.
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

pub(super) fn names(_: &Session, typed: &str) -> Vec<String> {
    let usual = ["segments.csv", "segments.bed", "screen.svg", "screen.txt"].map(String::from);
    let usual = usual.into_iter().filter(|name| name.starts_with(typed));
    usual.chain(paths::complete(typed).into_iter().filter(|name| name.ends_with('/'))).collect()
}

pub(super) fn ask(cx: &mut Context<Analysis>) {
    cx.open(Prompt::new("Export to: ", export).completing(names));
}

pub(super) fn export(cx: &mut Context<Analysis>, typed: &str) -> Outcome {
    let path = paths::expand(typed);
    if cx.is_running(JOB) {
        return Err("The last export is still being written".into());
    }
    if paths::is_data_file(cx, &path) {
        return Err("That file holds the data, and is never replaced".into());
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        "csv" | "bed" => {
            let (format, decoding) =
                (if extension == "bed" { Format::Bed } else { Format::Csv }, Decoding::of(cx)?);
            paths::confirm_replace(cx, &path.clone(), move |cx| {
                save_segments(cx, decoding, format, path)
            });
        }
        "svg" | "txt" => cx.request(Action::ExportScreen(path)),
        "md" | "tex" => {
            return Err("`hmm-tui trellis` and `explain` take --format markdown or latex".into());
        }
        _ => {
            return Err(
                "Name a .csv or .bed file for the segments, or .svg or .txt for the screen".into(),
            );
        }
    }
    Ok(())
}

pub(in crate::tui) fn save_screen(cx: &mut Context<Analysis>, picture: &Buffer, path: PathBuf) {
    let screen =
        match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
            true => svg::picture(picture, cx.theme().background()),
            false => svg::text(picture),
        };
    paths::confirm_replace(cx, &path.clone(), move |cx| {
        match files::save(&path, |out| out.write_all(screen.as_bytes())) {
            Ok(_) => cx.say(format!("Wrote the screen to {}", path.display())),
            Err(error) => cx.warn(error),
        }
    });
}

fn save_segments(session: &mut Session, decoding: Decoding, format: Format, path: PathBuf) {
    session.say(format!("Writing {}…", path.display()));
    let work = move |_: &JobHandle| {
        let count = decoding.write(format, |write| Ok(files::save(&path, write).map(drop)?))?;
        Ok(format!("Wrote {} to {}", counted(count, "segment"), path.display()))
    };
    session.spawn(JOB, work, |session, written: Result<String, Refusal>| {
        session.attempt(|session| written.map(|said| session.say(said)))
    });
}

pub(in crate::tui) fn copy_screen(session: &mut Session, picture: &Buffer) {
    session.copy(svg::text(picture));
    session.say("Copied the screen");
}

pub(super) fn copy_segments(session: &mut Session) -> Outcome {
    let decoding = Decoding::of(session)?;
    let work = move |_: &JobHandle| {
        let mut room = io::Cursor::new(vec![0; CLIPBOARD].into_boxed_slice());
        let too_many = |_| {
            "The segments are too many for a terminal's clipboard: :export writes a file".into()
        };
        let count = decoding.write(Format::Csv, |write| write(&mut room).map_err(too_many))?;
        Ok((
            String::from_utf8_lossy(&room.get_ref()[..room.position() as usize]).into_owned(),
            count,
        ))
    };
    session.spawn("copying", work, |session, made: Result<_, Refusal>| match made {
        Ok((text, count)) => {
            session.copy(text);
            session.say(format!("Copied {} as CSV", counted(count, "segment")));
        }
        Err(refusal) => session.warn(refusal.0),
    });
    Ok(())
}
