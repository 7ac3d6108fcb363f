//! Adding, renaming and removing states and symbols.

use std::sync::Arc;

use super::grid::{self, Heading};
use super::state::Editing;
use crate::model::{Axis, Entry, Model, Sequence, quoted};
use crate::tui::context::Context;
use crate::tui::overlays::{Menu, Prompt};
use crate::tui::session::Session;
use crate::tui::state::{Change, Outcome};

/// Runs `action` on the state at the Model pane's cursor. Where a symbol could be meant instead, it
/// asks which.
fn with_axis(
    cx: &mut Context<Editing>,
    verb: &str,
    is_new: bool,
    action: fn(&mut Context<Editing>, Axis, usize),
) {
    let Entry { state, column, .. } = cx.cursor.entry;
    let symbols =
        cx.model().symbols().filter(|_| is_new || grid::current(cx).heading == Heading::Symbols);
    let Some(symbols) = symbols else { return action(cx, Axis::State, state) };
    let (of_state, of_symbol) = match is_new {
        true => ("a state".into(), "a symbol".into()),
        false => (
            format!("the state {}", quoted(&cx.model().states[state])),
            format!("the symbol {}", quoted(&symbols[column])),
        ),
    };
    let menu = Menu::new(verb, "")
        .choice('s', of_state, move |cx| action(cx, Axis::State, state))
        .choice('y', of_symbol, move |cx| action(cx, Axis::Symbol, column));
    cx.open(if is_new { menu.suggesting_first() } else { menu });
}

fn name_of(model: &Model, axis: Axis, index: usize) -> String {
    model.names(axis).and_then(|names| names.get(index)).cloned().unwrap_or_default()
}

pub(in crate::tui) fn add(cx: &mut Context<Editing>) {
    with_axis(cx, "Add", true, |cx, axis, _| {
        cx.open(Prompt::new(format!("New {axis}: "), move |cx, name| add_named(cx, axis, name)));
    });
}

/// Scores are given for each state, so the states cannot change without the data.
fn check_columns(session: &Session, model: &Model) -> Outcome {
    let scores = if model.states.len() == session.model().states.len() {
        return Ok(());
    } else if !model.emissions.is_generative() {
        "one column of scores for each state"
    } else if session.data().iter().any(Sequence::has_transition_scores) {
        "a transition score for each pair of states"
    } else {
        return Ok(());
    };
    Err(format!("the data has {scores}, so the states are fixed").into())
}

pub(in crate::tui) fn add_named(session: &mut Session, axis: Axis, name: &str) -> Outcome {
    let mut model = Model::clone(session.model());
    model.add_name(axis, name)?;
    check_columns(session, &model)?;
    session.change(&format!("adding {}", quoted(name)), [Change::Model(Arc::new(model))]);
    Ok(())
}

pub(in crate::tui) fn set_title(session: &mut Session, title: &str) -> Outcome {
    let name = (!title.is_empty()).then(|| title.to_owned());
    let model = Model { name, description: None, ..Model::clone(session.model()) };
    model.check()?;
    session.change("the title", [Change::Model(Arc::new(model))]);
    Ok(())
}

/// Whether the data uses the names on `axis`: as values, as known states or as titles of scores.
fn is_named_in_data(session: &Session, axis: Axis) -> bool {
    let is_always = axis == Axis::Symbol || !session.model().emissions.is_generative();
    session.data().iter().any(|it| it.labels.is_some() || (is_always && !it.is_empty()))
}

pub(in crate::tui) fn rename(cx: &mut Context<Editing>) {
    with_axis(cx, "Rename", false, |cx, axis, index| {
        let old = name_of(cx.model(), axis, index);
        let answer = move |cx: &mut Context<Editing>, name: &str| {
            let mut model = Model::clone(cx.model());
            model.names(axis).and_then(|names| names.get(index)).ok_or("it is no longer there")?;
            model.rename(axis, index, name)?;
            // The data's file has the old name, so the data needs saving too.
            let data = is_named_in_data(cx, axis).then(|| Change::Data(Arc::clone(cx.data())));
            cx.change("the renaming", [Change::Model(Arc::new(model))].into_iter().chain(data));
            Ok(())
        };
        cx.open(Prompt::new(format!("Rename the {axis} {} to: ", quoted(&old)), answer));
    });
}

pub(in crate::tui) fn remove(cx: &mut Context<Editing>) {
    with_axis(cx, "Remove", false, |cx, axis, index| cx.attempt(|cx| remove_at(cx, axis, index)));
}

fn remove_at(session: &mut Session, axis: Axis, index: usize) -> Outcome {
    let mut model = Model::clone(session.model());
    let name = quoted(
        model.names(axis).and_then(|names| names.get(index)).ok_or("it is no longer there")?,
    );
    let removal = model.remove(axis, index)?;
    check_columns(session, &model)?;
    let updated = |sequences: &Vec<_>| {
        let mut sequences = sequences.clone();
        sequences.iter_mut().for_each(|sequence| removal.apply(sequence));
        sequences
    };
    let frozen = session.frozen().carried(session.model(), &model);
    let mut changes = vec![
        Change::Model(Arc::new(model)),
        Change::Frozen(frozen),
        Change::Examples(updated(&session.document.examples)),
    ];
    if axis == Axis::Symbol || is_named_in_data(session, axis) {
        changes.push(Change::Data(Arc::new(updated(session.data()))));
    }
    session.change(&format!("removing {name}"), changes);
    let gaps = if axis == Axis::Symbol { ", and left gaps where it was seen" } else { "" };
    session.inform(format!("Removed the {axis} {name}{gaps}. u brings it back"));
    Ok(())
}
