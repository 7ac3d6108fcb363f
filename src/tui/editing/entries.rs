//! Typing and nudging the model's numbers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;

use super::{Editing, grid, spares};
use crate::model::{Entry, Model, ModelError, parse_number};
use crate::tui::context::Context;
use crate::tui::labels::short_label;
use crate::tui::overlays::Prompt;
use crate::tui::state::{Change, Outcome};

/// The entries typed so far, one after another. They do not make room for the next.
#[derive(Default)]
pub(in crate::tui) struct Typed {
    entries: Vec<Entry>,
    /// The revision that the last of them made. Any other change starts afresh.
    revision: u64,
    /// The latest keys that did something of their own, but may have been the start of a number.
    openers: Vec<Opener>,
}

/// A `-` or a `.`, and what is needed to take back its nudge or its update.
struct Opener {
    key: char,
    pressed: Instant,
    revision: u64,
    had_run: bool,
}

/// A digit that comes this soon after a `-` or a `.` belongs to the same number.
const SAME_NUMBER: Duration = Duration::from_secs(2);

/// The entries that hold still while `entry` changes.
fn held(cx: &Context<Editing>, entry: Entry) -> Vec<Entry> {
    let typed =
        cx.own.typed.entries.iter().copied().filter(|_| cx.own.typed.revision == cx.revision());
    typed.take_while(|&before| before != entry).collect()
}

/// Makes `edit` of the cursor's entry or row on a copy of the model.
fn change(
    cx: &mut Context<Editing>,
    edit: impl FnOnce(&mut Model) -> Result<(), ModelError>,
) -> Outcome {
    let (entry, mut new) = (cx.cursor.entry, spares::take(cx));
    let before = new.excerpt(entry);
    edit(&mut new)?;
    if new.excerpt(entry) != before {
        let label = format!("the edit of {}", new.entry_label(entry));
        let (old, revision) = (Arc::clone(cx.model()), cx.revision());
        cx.change(&label, [Change::Model(Arc::new(new))]);
        cx.document.undo_by(before);
        spares::retire(cx, old, revision, entry);
    }
    Ok(())
}

pub(in crate::tui) fn begin(cx: &mut Context<Editing>, typed: &str) {
    let label = short_label(cx, cx.cursor.entry, usize::from(cx.ui.size.width) / 2) + " = ";
    cx.open(Prompt::new(label, enter).typed(typed).mirrored());
}

/// Notes a key that may be the start of a number, before it does what it usually does.
fn note_opener(cx: &mut Context<Editing>, key: char) {
    let follows_minus = key == '.' && cx.ui.pressed[1] == KeyCode::Char('-');
    cx.own.typed.openers.retain(|opener| follows_minus && opener.key == '-');
    let (revision, had_run) = (cx.revision(), cx.run().is_some());
    cx.own.typed.openers.push(Opener { key, pressed: Instant::now(), revision, had_run });
}

pub(in crate::tui) fn point(cx: &mut Context<Editing>) {
    note_opener(cx, '.');
    cx.scrub(1);
}

pub(in crate::tui) fn minus(cx: &mut Context<Editing>) {
    note_opener(cx, '-');
    nudge(cx, -1);
}

/// Starts typing with the digit that was pressed, and with any `-` or `.` just before it.
pub(in crate::tui) fn digit(cx: &mut Context<Editing>) {
    let [KeyCode::Char(digit), before] = cx.ui.pressed else { return };
    let mut openers = std::mem::take(&mut cx.own.typed.openers);
    let is_soon = |last: &Opener| !cx.is_live || last.pressed.elapsed() < SAME_NUMBER;
    if !openers.last().is_some_and(|last| before == KeyCode::Char(last.key) && is_soon(last)) {
        openers.clear();
    }
    let is_row_begun = openers.first().is_some_and(|first| first.revision == cx.own.typed.revision);
    let mut after = cx.revision();
    for opener in openers.iter().rev() {
        cx.stop_training();
        match std::mem::replace(&mut after, opener.revision) != opener.revision {
            true if opener.key == '.' && opener.had_run => cx.scrub(-1),
            true if opener.key == '-' || cx.run().is_some() => cx.undo(),
            _ => {}
        }
    }
    if is_row_begun {
        cx.own.typed.revision = cx.revision();
    }
    begin(cx, &openers.iter().map(|opener| opener.key).chain([digit]).collect::<String>());
}

/// Takes one number for the entry under the cursor, or several for its row, and moves on.
pub(super) fn enter(cx: &mut Context<Editing>, text: &str) -> Outcome {
    let entry = cx.cursor.entry;
    let text = text.replace(" /", "/").replace("/ ", "/");
    let words = text.split(|c: char| c.is_whitespace() || ",;[]，；、".contains(c));
    let values = words.filter(|word| !word.is_empty()).map(parse_number);
    let (values, mut held) = (values.collect::<Result<Vec<_>, _>>()?, held(cx, entry));
    let section = grid::current(cx);
    match values[..] {
        [] => return Ok(()),
        [value] => change(cx, |model| model.set(entry, value, &held))?,
        _ if text.starts_with("0,")
            && values.len() == 2
            && !text.contains([' ', '.'])
            && values[1] > 1.0 =>
        {
            return Err("write decimals with a point, as in 0.5".into());
        }
        _ if cx.model().row_entries(entry).len() == 1 && values.len() == section.columns => {
            let mut row =
                values.iter().enumerate().map(|(at, &value)| (section.entry(0, at), value));
            change(cx, |model| row.try_for_each(|(entry, value)| model.set(entry, value, &[])))?;
        }
        _ => change(cx, |model| model.set_row(entry, &values))?,
    }
    held.push(entry);
    if values.len() > 1 {
        held.clear();
        grid::move_column(cx, isize::MAX);
    }
    (cx.own.typed.entries, cx.own.typed.revision) = (held, cx.revision());
    grid::advance(cx);
    Ok(())
}

pub(in crate::tui) fn nudge(cx: &mut Context<Editing>, steps: i32) {
    let entry = cx.cursor.entry;
    cx.attempt(|cx| change(cx, |model| model.nudge(entry, steps, &[])));
}
