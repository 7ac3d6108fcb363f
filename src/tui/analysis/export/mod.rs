//! Exporting to a file or the clipboard: a view, a figure, the report, a worksheet, the segments or
//! the screen.

mod figure;
mod job;
mod pane;
pub(super) mod segments;

use std::io::{self, Write};
use std::path::PathBuf;

use ratatui::buffer::Buffer;

use self::pane::Export;
use crate::figures::FigureKind;
use crate::files;
use crate::files::output::{Format, Grid};
use crate::model::counted;
use crate::tui::context::Context;
use crate::tui::disk::paths;
use crate::tui::overlays::Prompt;
use crate::tui::session::Session;
use crate::tui::state::{Action, Outcome, Refusal, View, ViewAction};
use crate::tui::svg;
use crate::worksheet::{MOST_STATES, Request, worksheet};

const EXTENSIONS: &str = "Name a .md, .tex or .csv file for this view, .png for its figure, .html \
    for the report, .bed for the segments, or .svg or .txt for the screen";

/// The completions of an export's file name: one example of each kind, and then the folders.
pub(super) fn completions(_: &Session, typed: &str) -> Vec<String> {
    let examples = [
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
    let examples = examples.into_iter().filter(|name| name.starts_with(typed));
    examples.chain(paths::complete(typed).into_iter().filter(|name| name.ends_with('/'))).collect()
}

pub(super) fn ask(cx: &mut Context) {
    cx.open(Prompt::new("Export to: ", export).completing(completions));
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

/// Runs `:export [FIGURE] FILE`. The extension and the open view decide what is written.
pub(super) fn export(cx: &mut Context, typed: &str) -> Outcome {
    let named = typed
        .split_once(' ')
        .and_then(|(kind, name)| Some((FigureKind::named(kind)?, name.trim())));
    let path = destination(cx, named.map_or(typed, |named| named.1))?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let shows_segments = matches!(cx.layers.view(), Some(View::Segments | View::Chart));
    let format = match (extension.as_str(), Format::of_document(&path)) {
        ("svg" | "png", _) if named.is_some() => {
            return figure::save(cx, named.map(|named| named.0), path);
        }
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
        (_, None) => return Err(EXTENSIONS.into()),
    };
    if shows_segments || format == Format::Bed {
        segments::save(cx, format, path)?;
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

/// A clause for the end of a message, if training has replaced the exercise's original numbers.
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
    let document = worksheet(cx.engine(), cx.sequence(), cx.frozen(), request)?;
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
    let message = format!("Wrote {} to {}{advice}", export.subject, path.display());
    save(cx, path, message, move |out| export.document.write(out, format));
}

pub(in crate::tui) fn save_screen(cx: &mut Context, picture: &Buffer, path: PathBuf) {
    let screen = match paths::has_extension(&path, "svg") {
        true => svg::picture(picture, cx.theme().background()),
        false => svg::text(picture),
    };
    let message = format!("Wrote the screen to {}", path.display());
    save(cx, path, message, move |out| out.write_all(screen.as_bytes()));
}

/// Writes a small file on the explorer's thread, and shows `message` if that succeeds.
fn save(
    cx: &mut Context,
    path: PathBuf,
    message: String,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()> + 'static,
) {
    paths::confirm_replace(cx, &path.clone(), move |cx| match files::save(&path, write) {
        Ok(_) => cx.inform(message),
        Err(error) => cx.warn(error),
    });
}

pub(in crate::tui) fn copy_screen(session: &mut Session, picture: &Buffer) {
    session.copy(svg::text(picture));
    session.inform("Copied the screen");
}
