//! Typing and nudging the model's numbers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;

use super::spares;
use crate::model::{Entry, Model, ModelError, parse_number};
use crate::tui::overlays::Prompt;
use crate::tui::panes::{model::grid, short_label};
use crate::tui::{App, Change, Outcome};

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
fn held(app: &App, entry: Entry) -> Vec<Entry> {
    let typed = app.typed.entries.iter().copied().filter(|_| app.typed.revision == app.revision());
    typed.take_while(|&before| before != entry).collect()
}

/// Makes `edit` of the cursor's entry or row on a copy of the model.
fn change(app: &mut App, edit: impl FnOnce(&mut Model) -> Result<(), ModelError>) -> Outcome {
    let (entry, mut new) = (app.cursor.entry, spares::take(app));
    let before = new.excerpt(entry);
    edit(&mut new)?;
    if new.excerpt(entry) != before {
        let label = format!("the edit of {}", new.entry_label(entry));
        let (old, revision) = (Arc::clone(app.model()), app.revision());
        app.change(&label, [Change::Model(Arc::new(new))]);
        app.document.undo_by(before);
        spares::retire(app, old, revision, entry);
    }
    Ok(())
}

pub(in crate::tui) fn begin(app: &mut App, typed: &str) {
    let label = short_label(app, app.cursor.entry, usize::from(app.size.width) / 2) + " = ";
    app.open(Prompt::new(label, enter).typed(typed).mirrored());
}

/// Notes a key that may be the start of a number, before it does what it usually does.
fn note_opener(app: &mut App, key: char) {
    let follows_minus = key == '.' && app.pressed[1] == KeyCode::Char('-');
    app.typed.openers.retain(|opener| follows_minus && opener.key == '-');
    let (revision, had_run) = (app.revision(), app.run().is_some());
    app.typed.openers.push(Opener { key, pressed: Instant::now(), revision, had_run });
}

pub(in crate::tui) fn point(app: &mut App) {
    note_opener(app, '.');
    app.scrub(1);
}

pub(in crate::tui) fn minus(app: &mut App) {
    note_opener(app, '-');
    nudge(app, -1);
}

/// Starts typing with the digit that was pressed, and with any `-` or `.` just before it.
pub(in crate::tui) fn digit(app: &mut App) {
    let [KeyCode::Char(digit), before] = app.pressed else { return };
    let mut openers = std::mem::take(&mut app.typed.openers);
    let is_soon = |last: &Opener| !app.is_live || last.pressed.elapsed() < SAME_NUMBER;
    if !openers.last().is_some_and(|last| before == KeyCode::Char(last.key) && is_soon(last)) {
        openers.clear();
    }
    let is_row_begun = openers.first().is_some_and(|first| first.revision == app.typed.revision);
    let mut after = app.revision();
    for opener in openers.iter().rev() {
        app.stop_training();
        match std::mem::replace(&mut after, opener.revision) != opener.revision {
            true if opener.key == '.' && opener.had_run => app.scrub(-1),
            true if opener.key == '-' || app.run().is_some() => app.undo(),
            _ => {}
        }
    }
    if is_row_begun {
        app.typed.revision = app.revision();
    }
    begin(app, &openers.iter().map(|opener| opener.key).chain([digit]).collect::<String>());
}

/// Takes one number for the entry under the cursor, or several for its row, and moves on.
pub(super) fn enter(app: &mut App, text: &str) -> Outcome {
    let entry = app.cursor.entry;
    let text = text.replace(" /", "/").replace("/ ", "/");
    let words = text.split(|c: char| c.is_whitespace() || ",;[]，；、".contains(c));
    let values = words.filter(|word| !word.is_empty()).map(parse_number);
    let (values, mut held) = (values.collect::<Result<Vec<_>, _>>()?, held(app, entry));
    let section = grid::current(app);
    match values[..] {
        [] => return Ok(()),
        [value] => change(app, |model| model.set(entry, value, &held))?,
        _ if text.starts_with("0,")
            && values.len() == 2
            && !text.contains([' ', '.'])
            && values[1] > 1.0 =>
        {
            return Err("write decimals with a point, as in 0.5".into());
        }
        _ if app.model().row_entries(entry).len() == 1 && values.len() == section.columns => {
            let mut row =
                values.iter().enumerate().map(|(at, &value)| (section.entry(0, at), value));
            change(app, |model| row.try_for_each(|(entry, value)| model.set(entry, value, &[])))?;
        }
        _ => change(app, |model| model.set_row(entry, &values))?,
    }
    held.push(entry);
    if values.len() > 1 {
        held.clear();
        grid::move_column(app, isize::MAX);
    }
    (app.typed.entries, app.typed.revision) = (held, app.revision());
    grid::advance(app);
    Ok(())
}

pub(in crate::tui) fn nudge(app: &mut App, steps: i32) {
    let entry = app.cursor.entry;
    app.attempt(|app| change(app, |model| model.nudge(entry, steps, &[])));
}
