//! Keys of the Model pane that have an action of their own, and may also begin a number.
//!
//! `3` is the Viterbi view and `.` is an update, yet `3/4` and `.25` are numbers. Such a key acts
//! at once, and its action is undone if the next key can only be part of a number.

use std::time::{Duration, Instant};

use crossterm::event::KeyCode;

use super::entries;
use super::state::{Editing, Prefix};
use crate::tui::context::Context;
use crate::tui::state::Action;
use crate::tui::state::cursor::VIEWS;

/// A key that comes this soon after another may belong to the same number.
const MAX_KEY_GAP: Duration = Duration::from_secs(2);

/// Forgets the prefixes, unless the key being handled comes straight after the last of them.
fn forget_stale(cx: &mut Context<Editing>) {
    let is_fresh = |last: &Prefix| {
        cx.ui.pressed[1] == KeyCode::Char(last.key)
            && (!cx.is_live || last.pressed.elapsed() < MAX_KEY_GAP)
    };
    if !cx.own.prefixes.last().is_some_and(is_fresh) {
        cx.own.prefixes.clear();
    }
}

/// Records `key` as a prefix. Call this before its usual action.
fn record_prefix(cx: &mut Context<Editing>, key: char) {
    let (revision, had_run, view) = (cx.revision(), cx.run().is_some(), cx.cursor.quantity);
    cx.own.prefixes.push(Prefix { key, pressed: Instant::now(), revision, had_run, view });
}

fn has_only_digits(cx: &Context<Editing>) -> bool {
    cx.own.prefixes.iter().all(|prefix| prefix.key.is_ascii_digit())
}

pub(in crate::tui) fn point(cx: &mut Context<Editing>) {
    forget_stale(cx);
    // A number has one point, so two in a row are two updates.
    if cx.own.prefixes.iter().any(|prefix| prefix.key == '.') {
        cx.own.prefixes.clear();
    }
    record_prefix(cx, '.');
    cx.step_through_updates(1);
}

pub(in crate::tui) fn minus(cx: &mut Context<Editing>) {
    cx.own.prefixes.clear();
    record_prefix(cx, '-');
    entries::nudge(cx, -1);
}

/// On a probability, 1 to 5 switch views as they do everywhere else. Other digits begin a number.
pub(in crate::tui) fn digit(cx: &mut Context<Editing>) {
    let KeyCode::Char(digit) = cx.ui.pressed[0] else { return };
    forget_stale(cx);
    let is_probability = cx.model().normalized && cx.model().is_simplex(cx.cursor.entry.table);
    let view = digit.to_digit(10).and_then(|at| VIEWS.get((at as usize).checked_sub(1)?));
    match view.filter(|_| is_probability && has_only_digits(cx)) {
        Some(&view) => {
            record_prefix(cx, digit);
            cx.cursor.quantity = view;
        }
        None => begin_number(cx, Some(digit)),
    }
}

/// Handles `/`, `%` or a space. After digits, each of them continues a number.
pub(in crate::tui) fn suffix(cx: &mut Context<Editing>) {
    let KeyCode::Char(key) = cx.ui.pressed[0] else { return };
    forget_stale(cx);
    if has_only_digits(cx) && !cx.own.prefixes.is_empty() {
        begin_number(cx, Some(key));
    } else if key == '/' {
        cx.request(Action::Invoke("/"));
    }
}

/// Opens the prompt. A `1` just before is offered in it, and needs a second Enter.
pub(in crate::tui) fn enter(cx: &mut Context<Editing>) {
    forget_stale(cx);
    if !matches!(cx.own.prefixes[..], [Prefix { key: '1', .. }]) {
        cx.own.prefixes.clear();
    }
    begin_number(cx, None);
}

/// Undoes the actions of the prefixes, and opens the prompt with them and `last` typed.
fn begin_number(cx: &mut Context<Editing>, last: Option<char>) {
    let prefixes = std::mem::take(&mut cx.own.prefixes);
    let is_row_begun =
        prefixes.first().is_some_and(|first| first.revision == cx.own.typed.revision);
    let mut after = cx.revision();
    for prefix in prefixes.iter().rev() {
        cx.cursor.quantity = prefix.view;
        if prefix.key.is_ascii_digit() {
            continue;
        }
        cx.stop_training();
        match std::mem::replace(&mut after, prefix.revision) != prefix.revision {
            true if prefix.key == '.' && prefix.had_run => cx.step_through_updates(-1),
            true if prefix.key == '-' || cx.run().is_some() => cx.undo(),
            _ => {}
        }
    }
    if is_row_begun {
        cx.own.typed.revision = cx.revision();
    }
    let typed: String = prefixes.iter().map(|prefix| prefix.key).chain(last).collect();
    entries::open_prompt(cx, &typed);
}
