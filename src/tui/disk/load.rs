//! Reading the data in the background, so that the first frame never waits for it.

use std::sync::Arc;

use super::read::{read, read_alike, stamps};
use super::state::Disk;
use super::{chooser, follow, paths, recovery};
use crate::files::ModelFile;
use crate::files::data::{Data, Failure, Progress, Source, Target};
use crate::tui::context::Context;
use crate::tui::session::{FOLLOWING, JobHandle, LOADING, Session};
use crate::tui::state::document::or_empty;
use crate::tui::state::{Action, Change, Outcome};

/// Opens `file` with no history, on the data of the launch, or else on its own observations.
pub(in crate::tui) fn open_model(cx: &mut Context<Disk>, file: ModelFile) {
    let uses_examples = cx.launch.sources.is_empty();
    let notes = file.notes.join(". ");
    let data = if uses_examples { file.observations.clone() } else { Vec::new() };
    cx.cancel(LOADING);
    cx.cancel(FOLLOWING);
    cx.own.recovery.forget_offer();
    *cx.own = Disk { recovery: std::mem::take(&mut cx.own.recovery), ..Disk::default() };
    cx.begin(file, data);
    cx.note(&notes);
    match (uses_examples, cx.launch.follow) {
        (true, _) => recovery::offer_soon(cx),
        (false, true) => {
            follow::start(cx);
            recovery::offer_soon(cx);
        }
        (false, false) => load_data(cx),
    }
}

/// Reads the data of the launch. If it cannot be read, the explorer ends with the error.
pub(crate) fn load_data(cx: &mut Context<Disk>) {
    load(cx, cx.launch.sources.clone(), true);
}

pub(in crate::tui) fn read_named(cx: &mut Context<Disk>, name: &str) -> Outcome {
    if name.is_empty() {
        return Err("name a data file".into());
    }
    if cx.document.is_data_unsaved() {
        return Err("the data on screen has unsaved edits; save or undo them first".into());
    }
    if cx.launch.sources.is_empty() {
        cx.document.examples = cx.data().to_vec();
    }
    load(cx, vec![Source::File(paths::expand(name))], false);
    Ok(())
}

/// Reads `sources` in the background. If `is_launch`, an error ends the explorer, unless the user
/// is choosing columns or has unsaved work.
fn load(cx: &mut Context<Disk>, sources: Vec<Source>, is_launch: bool) {
    let model = cx.has_model().then(|| Arc::clone(cx.model()));
    let (options, read_for) = (cx.launch.options.clone(), model.clone());
    let kind = cx.launch.fit.as_ref().and_then(|fit| fit.emissions);
    let work = move |job: &JobHandle| {
        // A pipe can be read only once, and the choice of columns needs a second reading.
        let may_choose = model.is_none() || options.input.is_some();
        let keep = |source: Source| if may_choose { source.kept() } else { Ok(source) };
        let sources: Vec<_> = sources.into_iter().map(keep).collect::<Result<_, _>>()?;
        let stamps = stamps(&sources);
        let target = model.as_deref().map_or(Target::Fit(kind), Target::Model);
        Ok((read(job, &sources, target, &options), sources, stamps))
    };
    cx.ui.progress = Progress::default();
    cx.spawn(LOADING, work, move |cx, outcome| match outcome {
        Err(error) | Ok((Err(Failure::Error(error)), ..)) => {
            let is_choosing = cx.layers.get::<chooser::Chooser>().is_some();
            match is_launch && !is_choosing && !cx.document.is_unsaved() {
                true => cx.fail(error),
                false => cx.warn(error),
            }
        }
        Ok((Err(Failure::Columns(choice)), sources, _)) => {
            if !is_launch {
                cx.own.launch_before_choice = Some(cx.launch.clone());
                cx.launch.follow = false;
            }
            cx.launch.sources = sources;
            chooser::choose_columns(cx, *choice);
            recovery::offer_soon(cx);
        }
        Ok((Ok(data), sources, stamps)) => {
            cx.close::<chooser::Chooser>();
            cx.own.launch_before_choice = None;
            // Following goes on until other data has been read.
            cx.launch.follow &= is_launch;
            if !cx.launch.follow {
                cx.cancel(FOLLOWING);
                cx.own.arrived.clear();
            }
            (cx.launch.sources, cx.own.data_stamps) = (sources, stamps);
            cx.note(&data.notes.join(". "));
            match read_for {
                None => cx.request(Action::Fit(Box::new(data))),
                Some(model) if read_alike(&model, cx.model()) => install(cx, data),
                Some(_) => load(cx, cx.launch.sources.clone(), false),
            }
            recovery::offer_soon(cx);
        }
    });
}

fn install(session: &mut Session, data: Data) {
    let is_first = !session.document.has_history() && session.sequence().is_empty();
    session.change("reading the data", [Change::Data(or_empty(data.sequences, session.model()))]);
    session.document.mark_data_as_read();
    if is_first {
        session.document.forget_undo();
        session.choose_first_view();
    }
}
