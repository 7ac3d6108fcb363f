//! The segments of the Viterbi path, which are its runs of one state, as a list. The cursor follows
//! the selection.

use std::cmp::Reverse;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::Span;
use rayon::slice::ParallelSliceMut;

use super::keys::{LEAVE, NEXT, PREVIOUS};
use crate::math::OutOfMemory;
use crate::model::{Codes, Segment};
use crate::tui::analysis::export;
use crate::tui::analysis::table::{self, ColumnHeading, List, ListState};
use crate::tui::context::{Context, Scene, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::{step_label, widest};
use crate::tui::state::ViewAction;

const JOB: &str = "listing segments";

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Segments",
    keys: &[
        &Segments::DOWN,
        &Segments::UP,
        &Segments::PAGE_DOWN,
        &Segments::PAGE_UP,
        &Segments::FIRST,
        &Segments::LAST,
        &Segments::SORT_NEXT,
        &Segments::SORT_PREVIOUS,
        &key_in("f", "List the next state alone", filter).hint("f one state"),
        &key_in("<Enter>", "Chart this segment", chart).hint("⏎ chart"),
        &key_in("x", "Export the segments", export::ask).hint("x export"),
        &Segments::REVERSE,
        &NEXT,
        &PREVIOUS,
        &LEAVE,
    ],
    commands: &[],
};

#[derive(Default)]
pub(super) struct Segments {
    table: ListState,
    /// The state whose segments are listed, if not all of them.
    only: Option<usize>,
    listed: Listed,
    asked: Option<Request>,
}

#[derive(Clone, Copy, PartialEq)]
struct Request {
    revision: u64,
    sequence: usize,
    sort: usize,
    only: Option<usize>,
}

#[derive(Default)]
struct Listed {
    rows: Vec<Segment>,
    longest: usize,
    /// The row that contained the cursor's step at the time of the request.
    at_cursor: Option<usize>,
}

fn list(path: &Codes, request: Request, cursor: usize) -> Result<Listed, OutOfMemory> {
    let mut rows = Vec::new();
    for run in path.segments().filter(|run| request.only.is_none_or(|state| state == run.state)) {
        rows.try_reserve(1)?;
        rows.push(run);
    }
    let by_length = |run: &Segment| (Reverse(run.steps.len()), run.steps.start);
    if request.sort > 0 {
        rows.par_sort_unstable_by_key(|run| {
            (if request.sort == 1 { 0 } else { run.state }, by_length(run))
        });
    }
    let longest = rows.iter().map(|run| run.steps.len()).max().unwrap_or(0);
    Ok(Listed { longest, at_cursor: rows.iter().position(|run| run.steps.contains(&cursor)), rows })
}

/// The rows are kept only while they are on screen, since there may be millions.
pub(super) fn refresh(cx: &mut Context<Segments>, is_shown: bool) {
    let Segments { table, only, asked, .. } = *cx.own;
    if !is_shown {
        cx.cancel(JOB);
        *cx.own = Segments { table: ListState { len: 0, ..table }, only, ..Segments::default() };
        return;
    }
    let only = only.filter(|&state| state < cx.model().states.len());
    let request =
        Request { revision: cx.revision(), sequence: cx.cursor.sequence, sort: table.sort, only };
    let Some(checkpoints) =
        cx.checkpoints().filter(|_| asked != Some(request) && !cx.is_running(JOB))
    else {
        return;
    };
    let (checkpoints, cursor) = (Arc::clone(checkpoints), cx.cursor.step);
    let is_reordered = asked.is_some_and(|asked| (asked.sort, asked.only) != (request.sort, only));
    cx.own.asked = Some(request);
    let work = move |_: &_| {
        checkpoints.path().map_or(Ok(Listed::default()), |path| list(&path.states, request, cursor))
    };
    cx.spawn(JOB, work, move |cx, listed| {
        let listed = listed.inspect_err(|error| cx.warn(error)).unwrap_or_default();
        let Segments { table, listed: held, .. } = &mut *cx.own;
        table.len = listed.rows.len();
        table.selected = listed.at_cursor.filter(|_| !is_reordered).map_or(0, |at| table.index(at));
        *held = listed;
        if is_reordered {
            Segments::on_select(cx);
        }
    });
}

fn selected(scene: &Scene<Segments>) -> Option<Segment> {
    let Segments { table, listed, .. } = scene.own;
    listed.rows.get(table.index(table.selected)).cloned()
}

impl List for Segments {
    /// By position, by length and by state.
    const SORTABLE_COLUMNS: usize = 3;

    fn table(&mut self) -> &mut ListState {
        &mut self.table
    }

    /// Moves the cursor to the segment.
    fn on_select(cx: &mut Context<Self>) {
        if let Some(Segment { steps, state }) = selected(&cx.scene()) {
            cx.go_to(steps.start);
            cx.cursor.state = state.min(cx.model().states.len() - 1);
        }
    }
}

fn chart(cx: &mut Context<Segments>) {
    if let Some(run) = selected(&cx.scene()) {
        Segments::on_select(cx);
        cx.request_view(ViewAction::Chart(run.steps));
    }
}

fn filter(cx: &mut Context<Segments>) {
    let next = cx.own.only.map_or(0, |state| state + 1);
    cx.own.only = (next < cx.model().states.len()).then_some(next);
}

pub(super) fn draw(scene: &Scene<Segments>, area: Rect, canvas: &mut Canvas) {
    let (Segments { table, only, listed, .. }, theme) = (scene.own, canvas.theme);
    let name = |state: usize| scene.model().states.get(state).map_or("", String::as_str);
    let title = only.map_or("Segments".into(), |state| format!("Segments of {}", name(state)));
    let inner = canvas.frame(area, title, true);
    let position = match scene.is_running(JOB) || scene.checkpoints().is_none() {
        true => Span::styled("updating…", theme.lit()),
        false => Span::styled(
            format!(
                "{} of {}",
                text::grouped(table.len.min(table.selected + 1)),
                text::grouped(table.len)
            ),
            theme.dim(),
        ),
    };
    canvas.caption(area, 0, position);
    let label = text::width(&step_label(scene, scene.sequence().len().saturating_sub(1))).max(3);
    let names = widest(&scene.model().states, 20);
    let headings = [
        ColumnHeading { title: "from – to", width: (2 * label + 3).max(11), is_text: true },
        ColumnHeading {
            title: "steps",
            width: text::grouped(listed.longest).len().max(7),
            is_text: false,
        },
        ColumnHeading { title: "state", width: names.max(7), is_text: true },
    ];
    let used: usize = headings.iter().map(|heading| heading.width + 2).sum();
    table.draw::<Segments>(&headings, inner, canvas, |index| {
        let Segment { steps, state } = &listed.rows[index];
        let [from, to] = [steps.start, steps.end - 1]
            .map(|step| text::pad_left(&step_label(scene, step), label));
        let room = usize::from(inner.width).saturating_sub(used).min(60);
        vec![
            format!("{from} – {to}").into(),
            text::grouped(steps.len()).into(),
            Span::styled(name(*state).to_owned(), theme.state(*state)),
            Span::styled(
                table::thin_bar(steps.len() as f64 / listed.longest as f64, room),
                theme.state(*state),
            ),
        ]
    });
}
