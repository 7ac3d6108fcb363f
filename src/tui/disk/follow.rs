//! Following a pipe or a growing file. New values are not edits: they cannot be undone, and need no
//! saving. A file that is rewritten or rotated continues as a new sequence.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::read::read_alike;
use super::state::Disk;
use crate::explain::Quantity;
use crate::files::Result;
use crate::files::data::{Options, Piece, Source, Stream};
use crate::tui::context::Context;
use crate::tui::session::{FOLLOWING, JobHandle};
use crate::tui::state::Change;
use crate::tui::state::document::or_empty;

/// How long the results of a pass stay on screen before new values are appended.
const PAUSE: Duration = Duration::from_millis(40);

pub(super) fn start(cx: &mut Context<Disk>) {
    let Some(source) = cx.launch.sources.last().cloned() else { return };
    let model = Arc::clone(cx.model());
    let options = Options { term_sources: true, ..cx.launch.options.clone() };
    cx.own.followed.clear();
    cx.own.followed_for = Some(Arc::clone(&model));
    cx.cursor.quantity = Quantity::Filter;
    // A snapshot must end, so it does not wait for a file to grow.
    let waits = cx.is_live;
    let work = move |job: &JobHandle| -> Result<()> {
        let mut stream = Stream::open(&source, &model, &options, waits)?;
        while let Some(batch) = stream.next_batch()?.filter(|_| !job.watch.is_cancelled()) {
            if !batch.pieces.is_empty() || !batch.notes.is_empty() {
                job.post_in::<Disk>(move |cx| {
                    cx.note(&batch.notes.join(". "));
                    cx.own.arrived.extend(batch.pieces);
                });
            }
        }
        Ok(())
    };
    cx.spawn(FOLLOWING, work, |cx, ended| match ended {
        Ok(()) => cx.inform("The input has ended"),
        Err(error) if is_untouched(cx) => cx.fail(error),
        Err(error) => cx.warn(format!("Stopped following: {error}")),
    });
}

/// Whether no values have arrived, and the user has changed nothing.
fn is_untouched(cx: &Context<Disk>) -> bool {
    cx.own.arrived.is_empty() && cx.sequence().is_empty() && !cx.document.has_history()
}

/// Follows a file again from its start, if following has stopped. Returns whether it did so.
pub(super) fn resume(cx: &mut Context<Disk>) -> bool {
    let is_file = cx.launch.sources.last().and_then(Source::path).is_some_and(Path::is_file);
    if !cx.launch.follow || !is_file || cx.is_running(FOLLOWING) {
        return false;
    }
    cx.own.arrived.clear();
    cx.session.change("the reload", [Change::Data(or_empty(Vec::new(), cx.model()))]);
    cx.document.mark_data_as_read();
    start(cx);
    true
}

/// Appends the values that have arrived, unless a pass shares the data: appending would copy it.
pub(super) fn refresh(cx: &mut Context<Disk>) {
    let is_busy = cx.is_inferring() || cx.is_training();
    if cx.own.arrived.is_empty() || is_busy || cx.jobs.has_timer(FOLLOWING) {
        return;
    }
    match cx.is_live {
        true => cx.after(FOLLOWING, PAUSE, append_arrived),
        false => append_arrived(cx),
    }
}

fn append_arrived(cx: &mut Context<Disk>) {
    if cx.is_training() {
        return;
    }
    // The run's log-likelihoods were computed on less data, so it no longer applies.
    cx.document.status.run = None;
    let arrived = std::mem::take(&mut cx.own.arrived);
    if !cx.own.followed_for.as_ref().is_some_and(|model| read_alike(model, cx.model())) {
        cx.cancel(FOLLOWING);
        return cx.warn("Stopped following, because the model's states or symbols changed");
    }
    let is_at_end =
        cx.cursor.sequence + 1 == cx.data().len() && cx.cursor.step + 1 >= cx.sequence().len();
    for Piece { index, sequence: with } in arrived {
        // A stream may skip an index, as when its file is rotated before it has any rows.
        let next = cx.own.followed.len();
        let index = *cx.own.followed.entry(index).or_insert(next);
        match cx.data().get(index).map(|sequence| sequence.len()) {
            Some(end @ 1..) => drop(cx.apply(Change::Splice {
                sequence: index,
                steps: end..end,
                with: Box::new(with),
            })),
            len => {
                let mut data = std::mem::take(&mut cx.document.data);
                let sequences = Arc::make_mut(&mut data);
                if len.is_some() {
                    sequences[index] = with
                } else {
                    sequences.push(with)
                }
                cx.apply(Change::Data(data));
            }
        }
    }
    if is_at_end {
        cx.go_to_sequence(usize::MAX);
        cx.go_to(usize::MAX);
    }
}
