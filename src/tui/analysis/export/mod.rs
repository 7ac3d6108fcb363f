//! The view, a figure, the report, a worksheet, the segments or the screen, to a file or to the clipboard.

mod figure;
mod job;
mod pane;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use ratatui::buffer::Buffer;

use self::pane::Export;
use crate::engine::{Checkpoints, Engine, Method};
use crate::figures::FigureKind;
use crate::files;
use crate::files::output::{Format, Grid, write_segments};
use crate::model::{Codes, Sequence, counted};
use crate::tui::context::Context;
use crate::tui::disk::paths;
use crate::tui::overlays::Prompt;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::{Action, Outcome, Refusal, View, ViewAction};
use crate::tui::svg;
use crate::worksheet::{MOST_STATES, Request, worksheet};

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
    let usual = [
        "view.md",
        "view.tex",
        "view.csv",
        "figure.png",
        "report.html",
        "segments.bed",
        "screen.svg",
        "screen.txt",
    ]
    .map(String::from);
    let usual = usual.into_iter().filter(|name| name.starts_with(typed));
    usual.chain(paths::complete(typed).into_iter().filter(|name| name.ends_with('/'))).collect()
}

pub(super) fn ask(cx: &mut Context) {
    cx.open(Prompt::new("Export to: ", export).completing(names));
}

/// The file that `typed` names, if it may be written now.
fn destination(session: &Session, typed: &str) -> Result<PathBuf, Refusal> {
    let path = paths::expand(typed);
    if session.is_running(job::JOB) {
        return Err("The last export is still being written".into());
    }
    if paths::is_data_file(session, &path) {
        return Err("That file holds the data, and is never replaced".into());
    }
    Ok(path)
}

pub(super) fn export(cx: &mut Context, typed: &str) -> Outcome {
    let named = typed
        .split_once(' ')
        .and_then(|(kind, name)| Some((FigureKind::named(kind)?, name.trim())));
    let path = destination(cx, named.map_or(typed, |named| named.1))?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let shows_segments = matches!(cx.layers.view(), Some(View::Segments | View::Chart));
    let format = match (extension.as_str(), Format::of_document(&path)) {
        ("svg" | "png", _) if named.is_some() => return figure::save(cx, named.map(|named| named.0), path),
        _ if named.is_some() => return Err("A figure is a .svg or .png file".into()),
        ("png", _) => {
            let kind = figure::on_screen(&cx.scene());
            return figure::save(cx, Some(kind), path);
        }
        ("html" | "htm", _) => return figure::save(cx, None, path),
        ("svg" | "txt", _) => {
            cx.request(Action::ExportScreen(path));
            return Ok(());
        }
        ("bed", _) => Format::Bed,
        (_, Some(format)) => format,
        (_, None) => return Err("Name a .md, .tex or .csv file for this view, .png for its figure, .html for the report, .bed for the segments, or .svg or .txt for the screen".into()),
    };
    if shows_segments || format == Format::Bed {
        let decoding = Decoding::of(cx)?;
        paths::confirm_replace(cx, &path.clone(), move |cx| {
            job::start(cx, path, move |_, path| {
                let count =
                    decoding.write(format, |write| Ok(files::save(path, write).map(drop)?))?;
                Ok(counted(count, "segment"))
            })
        });
    } else if cx.layers.view().is_some() {
        cx.request_view(ViewAction::Export(path, format));
    } else {
        let advice = if is_exercise_size(cx) || cx.layers.lesson().is_some() {
            ". :solution writes the whole working"
        } else {
            ""
        };
        let export = pane::on_screen(&cx.scene(), format)?;
        save_document(cx, export, format, path, advice.into());
    }
    Ok(())
}

/// Whether a worked solution would cover the whole of the cursor's sequence.
fn is_exercise_size(session: &Session) -> bool {
    let len = session.sequence().len();
    let covered = Request { solutions: true, steps: None }.steps_of(len);
    len > 0 && covered == len && session.model().states.len() <= MOST_STATES
}

/// The end of a message, if training has replaced the numbers that the exercise began with.
fn training_note(session: &Session) -> String {
    match session.run().filter(|run| run.at > 0 && !run.was_trained) {
        Some(run) => format!(", with the numbers after {}. u goes back", counted(run.at, "update")),
        None if session.document.status.is_trained => ", with the numbers after training".into(),
        None => String::new(),
    }
}

/// Writes the problem sheet of the cursor's sequence, or its worked `solutions`.
pub(super) fn export_worksheet(cx: &mut Context, typed: &str, solutions: bool) -> Outcome {
    if typed.split_whitespace().any(|word| word.starts_with("--solution")) {
        return Err("For the worked solution, type :solution FILE.md".into());
    }
    let noun = if solutions { "solution" } else { "worksheet" };
    let path =
        destination(cx, &if typed.is_empty() { format!("{noun}.md") } else { typed.into() })?;
    let format = Format::of_document(&path)
        .filter(|it| it.is_for_people())
        .ok_or("Name a .md or .tex file")?;
    let (len, request) = (cx.sequence().len(), Request { solutions, steps: None });
    let document = worksheet(cx.engine(), cx.sequence(), request)?;
    let subject = match request.steps_of(len) {
        steps if steps < len => format!("the {noun} for the first {steps} steps"),
        _ => format!("the {noun}"),
    };
    let note = training_note(cx);
    save_document(cx, Export { document, subject }, format, path, note);
    Ok(())
}

pub(super) fn save_table(
    cx: &mut Context,
    subject: &str,
    grid: Grid,
    format: Format,
    path: PathBuf,
) {
    save_document(cx, Export::of(subject, [grid]), format, path, String::new());
}

fn save_document(cx: &mut Context, export: Export, format: Format, path: PathBuf, advice: String) {
    paths::confirm_replace(cx, &path.clone(), move |cx| {
        match files::save(&path, |out| export.document.write(out, format)) {
            Ok(_) => cx.say(format!("Wrote {} to {}{advice}", export.subject, path.display())),
            Err(error) => cx.warn(error),
        }
    });
}

pub(in crate::tui) fn save_screen(cx: &mut Context, picture: &Buffer, path: PathBuf) {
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
