//! Saving and quitting, with a question wherever something could be lost.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::paths;
use super::state::{Disk, once_done};
use crate::files::output::{DataFile, Layout, write_transition_scores};
use crate::files::{self, Fault, ModelFile, Origin, Stamp};
use crate::model::{Model, Sequence, Transform, quoted};
use crate::tui::context::Context;
use crate::tui::overlays::{Menu, Prompt};
use crate::tui::session::{JobHandle, Session, terms};
use crate::tui::state::{Action, Outcome, Request};

pub(super) const SAVING: &str = "saving";

/// Saves the model as `name`, or where it came from, and then any edited data that it cannot hold.
pub(in crate::tui) fn save(cx: &mut Context<Disk>, name: &str, then_quit: bool) -> Outcome {
    if !cx.has_model() || cx.is_running(SAVING) {
        return Err(
            if cx.has_model() { "still saving" } else { "there is no model to save" }.into()
        );
    }
    cx.stop_training();
    let document = &cx.document;
    let is_only_data = document.is_data_unsaved() && !document.is_model_unsaved();
    let mut named = (!name.is_empty()).then(|| paths::expand(name));
    if let Some(path) = named.as_mut().filter(|path| path.extension().is_none() && !path.exists()) {
        path.set_extension("toml");
    }
    match (named, document.origin().clone()) {
        (None, _) if is_only_data && !is_data_in_model(cx) => finish_saving(cx, then_quit),
        (named, Origin::File { path, stamp })
            if named.as_ref().is_none_or(|named| paths::is_same(named, &path)) =>
        {
            save_in_place(cx, path, stamp, then_quit);
        }
        (Some(path), _) => {
            if paths::is_data_file(cx, &path) {
                return Err("that is the data file; give the model another name".into());
            }
            let stamp = Stamp::of(&path);
            paths::confirm_replace(cx, &path.clone(), move |cx| {
                write_model(cx, path, stamp, then_quit)
            });
        }
        (None, _) => ask_model_name(cx, then_quit),
    }
    Ok(())
}

/// Whether the data is saved as the model's `observations`, which have no place for covariates.
fn is_data_in_model(session: &Session) -> bool {
    let is_plain = |it: &Sequence| it.is_empty() || terms::external(session.model(), it).is_empty();
    session.launch.sources.is_empty() && session.data().iter().all(is_plain)
}

fn save_in_place(cx: &mut Context<Disk>, path: PathBuf, stamp: Option<Stamp>, then_quit: bool) {
    if !cx.document.is_unsaved() {
        cx.inform(format!("{} has no changes to save", path.display()));
        return finish_saving(cx, then_quit);
    }
    if !(cx.document.status.is_trained && cx.document.is_model_unsaved()) {
        return write_model(cx, path, stamp, then_quit);
    }
    let question = format!("Saving writes trained values over your own in {}.", path.display());
    let menu = Menu::new("Save the trained model?", question);
    cx.open(with_save_choices(menu, path, stamp, then_quit));
}

/// Adds the choices of saving under another name, replacing `path`, and not saving.
fn with_save_choices(
    menu: Menu<Disk>,
    path: PathBuf,
    stamp: Option<Stamp>,
    then_quit: bool,
) -> Menu<Disk> {
    menu.choice('a', "save as a new file", move |cx| ask_model_name(cx, then_quit))
        .choice('y', "replace the file", move |cx| write_model(cx, path, stamp, then_quit))
        .choice('n', "do not save", |_| {})
}

/// The stem of the name that is suggested for a new file: that of the model, or else of the data.
fn stem(session: &Session) -> String {
    let of = |path: &Path| path.file_prefix().unwrap_or_default().display().to_string();
    match session.document.origin() {
        Origin::BuiltIn(name) => (*name).to_owned(),
        Origin::File { path, .. } => of(path),
        Origin::Memory => session
            .launch
            .sources
            .iter()
            .find_map(|source| source.path())
            .map_or("model".into(), of),
    }
}

/// Asks for a file name. An empty answer takes `offered`.
fn ask_file_name(
    cx: &mut Context<Disk>,
    what: &str,
    offered: String,
    answer: impl Fn(&mut Context<Disk>, &str) -> Outcome + 'static,
) {
    let label = format!("Save the {what} as ({offered}): ");
    let answer = move |cx: &mut Context<Disk>, name: &str| {
        answer(cx, if name.is_empty() { &offered } else { name })
    };
    let complete = |_: &Session, typed: &str| {
        if typed.is_empty() { Vec::new() } else { paths::complete(typed) }
    };
    cx.open(Prompt::new(label, answer).completing(complete));
}

fn ask_model_name(cx: &mut Context<Disk>, then_quit: bool) {
    let ending = if cx.document.status.is_trained { "-trained" } else { "" };
    ask_file_name(cx, "model", format!("{}{ending}.toml", stem(cx)), move |cx, name| {
        save(cx, name, then_quit)
    });
}

/// Writes the model in the background. If the file's stamp is no longer `expected`, it asks first.
fn write_model(cx: &mut Context<Disk>, path: PathBuf, expected: Option<Stamp>, then_quit: bool) {
    let Some(file) = cx.document.file.clone() else { return };
    let (model, versions) = (Arc::clone(cx.model()), cx.document.status.versions);
    let is_json = paths::has_extension(&path, "json");
    // JSON has no place for observations.
    let holds_data = is_data_in_model(cx) && !is_json;
    let data =
        if holds_data { Arc::clone(cx.data()) } else { Arc::new(cx.document.examples.clone()) };
    let (target, frozen) = (path.clone(), cx.frozen().clone());
    let copy_for_recovery = cx.own.recovery.copier(cx);
    let work = move |_: &JobHandle| -> files::Result<_> {
        // A recovery copy comes first, in case of a kill during the save. Its error is ignored,
        // since the save reports its own.
        _ = copy_for_recovery();
        let observations =
            if data.iter().all(|sequence| sequence.is_empty()) { &[] } else { &data[..] };
        let text = file.text_for_frozen(&target, &model, observations, &frozen)?;
        let stamp =
            files::save_unless_changed(&target, expected, |out| out.write_all(text.as_bytes()))?;
        let origin = Origin::File { path: target.clone(), stamp };
        let mut saved: Option<ModelFile> = stamp.map(|_| ModelFile::open(&target)).transpose()?;
        saved.iter_mut().for_each(|file| file.origin = origin.clone());
        Ok(saved)
    };
    cx.spawn(SAVING, work, move |cx, saved| match saved {
        // The target has no stamp, as a pipe has none, so the work still counts as unsaved.
        Ok(None) => cx.inform(format!("Written to {}", path.display())),
        Ok(Some(file)) => {
            let document = &mut cx.document;
            (document.file, document.saved.model) = (Some(Arc::new(file)), versions.model);
            document.status.is_trained &= document.is_model_unsaved();
            if holds_data {
                document.saved.data = versions.data;
            }
            cx.document.is_behind = false;
            cx.inform(format!("Saved {}", path.display()));
            finish_saving(cx, then_quit);
        }
        Err(error) if error.fault == Fault::Changed => {
            let menu = Menu::new(
                "The file has changed",
                format!("Someone has changed {} since it was read.", path.display()),
            );
            cx.open(with_save_choices(menu, path.clone(), Stamp::of(&path), then_quit));
        }
        Err(error) => cx.warn(format!("Not saved, and your edits are still here: {error}")),
    });
}

/// The rest of a save, once the model is saved: asks where to save edited data, and then quits if
/// `then_quit`.
fn finish_saving(cx: &mut Context<Disk>, then_quit: bool) {
    if cx.document.is_data_unsaved() {
        let answer = move |cx: &mut Context<Disk>, name: &str| save_data(cx, name, then_quit);
        let extension = if extra_parts(cx).is_empty() && !needs_table(cx) { "txt" } else { "csv" };
        let mut name = format!("{}-data.{extension}", stem(cx));
        while paths::is_data_file(cx, Path::new(&name)) {
            name.insert_str(name.len() - extension.len() - 1, "-edited");
        }
        ask_file_name(cx, "edited data", name, answer);
    } else if then_quit {
        quit(cx);
    }
}

fn needs_table(session: &Session) -> bool {
    Layout::usual(session.model()) != Layout::Text
}

/// The names of what the data has besides its values. Only a table can hold these.
fn extra_parts(session: &Session) -> Vec<&'static str> {
    let any = |has: fn(&Sequence) -> bool| session.data().iter().any(has);
    let parts = [
        ("times", any(|it| it.times.is_some())),
        ("known states", any(|it| it.labels.is_some())),
        ("covariates", any(|it| it.covariates.is_some())),
        ("transform", transform(session) != Transform::None),
    ];
    parts.into_iter().filter_map(|(name, is_there)| is_there.then_some(name)).collect()
}

fn transform(session: &Session) -> Transform {
    session
        .launch
        .options
        .reading
        .transform
        .or(session.model().reading.transform)
        .unwrap_or(Transform::None)
}

/// Saves the data as `name`, after asking if that format would lose some of it.
pub(in crate::tui) fn save_data(cx: &mut Context<Disk>, name: &str, then_quit: bool) -> Outcome {
    if name.is_empty() || cx.is_running(SAVING) {
        return Err(if name.is_empty() { "name a file" } else { "still saving" }.into());
    }
    let path = paths::expand(name);
    if paths::is_data_file(cx, &path) {
        return Err(
            "that is the file that the data came from; give the edited data a new name".into()
        );
    }
    for sequence in cx.data().iter() {
        if let Some((step, term)) = terms::first_missing(cx.model(), sequence) {
            let (step, name, term) = (step + 1, quoted(&sequence.name), quoted(term));
            return Err(format!(
                "the transitions need {term} at step {step} of {name}; fill it in first"
            )
            .into());
        }
    }
    let (file, lost) = (DataFile::for_path(&path)?, extra_parts(cx));
    // Where only a table will do, the writer refuses anything else, so there is nothing to ask.
    if lost.is_empty() || needs_table(cx) || matches!(file.layout, Layout::Formatted(_)) {
        write_data(cx, path, file, then_quit);
    } else if transform(cx) != Transform::None {
        return Err(format!(
            "read back, these values would get {} a second time; name a .csv file",
            transform(cx)
        )
        .into());
    } else {
        let table = path.with_extension("csv").display().to_string();
        let menu = Menu::new(
            "Save only the values?",
            format!("{name} has no place for the data's {}.", lost.join(", ")),
        )
        .choice('c', format!("save everything as {table}"), move |cx| {
            cx.attempt(|cx| save_data(cx, &table, then_quit))
        })
        .choice('y', "save only the values", move |cx| write_data(cx, path, file, then_quit))
        .choice('n', "do not save", |_| {});
        cx.open(menu);
    }
    Ok(())
}

/// The names of the columns of values, with any transform.
pub(in crate::tui) fn column_titles(session: &Session) -> Vec<String> {
    let model = session.model();
    let names = session.launch.options.reading.clone().or(&model.reading).columns;
    let names = model
        .columns()
        .map_or(names, |columns| columns.into_iter().map(|column| column.name).collect());
    names.iter().map(|name| transform(session).title(name)).collect()
}

fn write_data(cx: &mut Context<Disk>, path: PathBuf, file: DataFile, then_quit: bool) {
    let (mut model, data) = (Model::clone(cx.model()), Arc::clone(cx.data()));
    model.reading.transform = Some(transform(cx));
    // A title such as `diff(price)` marks the values as transformed, so that reading them back does
    // not transform them again.
    let titles = column_titles(cx);
    let version = cx.document.status.versions.data;
    let is_scored = data.iter().any(Sequence::has_transition_scores);
    let scores = is_scored.then(|| path.with_extension("transitions.npy"));
    let beside =
        scores.as_ref().map(|it| format!(", and {} for --transition-scores", it.display()));
    let message = format!("Saved {}{}", path.display(), beside.unwrap_or_default());
    let done = move |cx: &mut Context<Disk>, saved: files::Result<_>| match saved {
        Ok(_) => {
            cx.document.saved.data = version;
            cx.inform(message);
            if then_quit {
                quit(cx);
            }
        }
        Err(error) => cx.warn(format!("Not saved, and your edits are still here: {error}")),
    };
    let targets = (path.clone(), scores.clone());
    let work = move |_: &JobHandle| {
        files::save(path, |out| file.write(out, &model, &titles, &data[..]))?;
        let states = model.states.len();
        let save = |path| files::save(path, |out| write_transition_scores(out, states, &data));
        scores.map(save).transpose()
    };
    let write = move |cx: &mut Context<Disk>| {
        cx.spawn(SAVING, work, done);
    };
    paths::confirm_replace(cx, &targets.0, move |cx| match targets.1 {
        Some(scores) => paths::confirm_replace(cx, &scores, write),
        None => write(cx),
    });
}

/// Quits without asking, once any save has finished.
pub(in crate::tui) fn quit_unasked(cx: &mut Context<Disk>) {
    once_done(cx, SAVING, |cx| cx.request(Action::Terminal(Request::Quit)));
}

/// Quits once any save has finished, after asking about unsaved work.
pub(in crate::tui) fn quit(cx: &mut Context<Disk>) {
    once_done(cx, SAVING, ask_to_quit);
}

fn ask_to_quit(cx: &mut Context<Disk>) {
    if !cx.document.is_unsaved() {
        return quit_unasked(cx);
    }
    let what = match (cx.document.is_model_unsaved(), cx.document.is_data_unsaved()) {
        (true, true) => "The model and the data have",
        (true, false) => "The model has",
        (false, _) => "The data has",
    };
    let menu = Menu::new("Quit?", format!("{what} unsaved changes."))
        .choice('s', "save, then quit", |cx| cx.attempt(|cx| save(cx, "", true)))
        .choice('y', "quit, and discard them", quit_unasked)
        .choice('n', "stay", |_| {});
    cx.open(menu);
}
