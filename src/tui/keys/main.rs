//! The keys that apply in every pane.

use super::commands;
use crate::explain::{Numbers, Quantity};
use crate::tui::context::{Context, key, key_in};
use crate::tui::disk::{self, Disk};
use crate::tui::keymap::Keymap;
use crate::tui::panes::trellis;
use crate::tui::session::{LOADING, Session};
use crate::tui::state::{Action, Pane, Request};
use crate::tui::{editing, layout};

pub(super) static MOVING: Keymap = Keymap {
    title: "Moving",
    keys: &[
        &key("h <Left>", "Previous step", |cx| cx.move_by(-1)).hint("←→ step"),
        &key("l <Right>", "Next step", |cx| cx.move_by(1)),
        &key("k <Up>", "Previous state", |cx| trellis::move_row(cx, -1)).hint("↑↓ state"),
        &key("j <Down>", "Next state, and on from α to β", |cx| trellis::move_row(cx, 1)),
        &key("H <PageUp>", "A page of steps back", |cx| cx.session.move_by(-trellis::page(cx))),
        &key("L <PageDown>", "A page of steps on", |cx| cx.session.move_by(trellis::page(cx))),
        &key("g <Home>", "First step", |cx| cx.go_to(0)),
        &key("G <End>", "Last step", |cx| cx.go_to(usize::MAX)),
        &key("{", "Previous sequence", |cx| {
            cx.session.go_to_sequence(cx.cursor.sequence.saturating_sub(1));
        }),
        &key("}", "Next sequence", |cx| cx.session.go_to_sequence(cx.cursor.sequence + 1)),
        &key("/", "Find a state or a symbol by name", commands::find),
        &key("1", "α and β: forward and backward", |cx| show_quantity(cx, Quantity::Alpha)),
        &key("2", "γ: each state's probability, given all the data", |cx| {
            show_quantity(cx, Quantity::Gamma)
        }),
        &key("3", "Viterbi: δ and the best path", |cx| show_quantity(cx, Quantity::Delta)),
        &key("4", "Filter: each state's probability, given the past", |cx| {
            show_quantity(cx, Quantity::Filter)
        }),
        &key("5", "ξ: each transition's probability", |cx| show_quantity(cx, Quantity::Xi)),
        &key("#", "Plain, scaled or log numbers", |cx| next_numbers(cx)),
        &key("<Tab>", "Next pane", |cx| layout::cycle_focus(cx, true)).hint("Tab pane"),
        &key("<BackTab>", "Previous pane", |cx| layout::cycle_focus(cx, false)),
        &key("z", "This pane at full screen, or back", |cx| cx.ui.zoomed = !cx.ui.zoomed),
        &key("|", "The trellis as a table, or as a lattice", |cx| trellis::toggle_table(cx)),
        &key("&", "Present: only the trellis and Why, or back", |cx| layout::toggle_presenting(cx)),
    ],
    commands: &[],
};

pub(super) static GENERAL: Keymap = Keymap {
    title: "Editing, training and files",
    keys: &[
        &key_in("i", "Edit the observations at the cursor", editing::observations::insert)
            .hint("i edit data"),
        &key_in::<Disk>("t", "Start or stop training", |cx| {
            disk::once_done(cx, LOADING, |cx| cx.toggle_training())
        })
        .hint("t train"),
        &key(".", "One update forward", |cx| cx.step_through_updates(1)),
        &key(",", "One update back", |cx| cx.step_through_updates(-1)),
        &key("u", "Undo", |cx| cx.undo()),
        &key("<C-r>", "Redo", |cx| cx.redo()),
        &key_in::<Disk>("<C-s>", "Save", |cx| cx.attempt(|cx| disk::save::save(cx, "", false))),
        &key_in("O", "Open another model", disk::picker::open),
        &key(":", "Command line; a number goes to that step", |cx| {
            cx.request(Action::OpenCommandLine)
        }),
        &key("? <F1>", "Help", |cx| cx.request(Action::Help)).hint("? help"),
        &key("<C-l>", "Redraw the screen", |cx| cx.request(Action::Terminal(Request::Repaint))),
        &key("<Esc>", "Go back, or stop what is running", back),
        &key_in("q <C-c>", "Quit, asking first if there is unsaved work", disk::save::quit)
            .hint("q quit"),
    ],
    commands: commands::COMMANDS,
};

fn show_quantity(session: &mut Session, quantity: Quantity) {
    session.cursor.quantity = quantity;
}

fn next_numbers(session: &mut Session) {
    session.ui.numbers = Numbers::ALL[(session.ui.numbers as usize + 1) % Numbers::ALL.len()];
    session.inform(match session.ui.numbers {
        Numbers::Plain => "Plain numbers, with their true exponents",
        Numbers::Scaled => "Scaled numbers: each step sums to 1",
        Numbers::Log => "Natural logarithms: products become sums",
    });
}

/// Does the first of these that applies: closes the top layer, leaves full screen, stops loading or
/// training, gives the trellis the focus, or ends presenting.
pub(in crate::tui) fn back(cx: &mut Context) {
    if !cx.layers.pop() && !std::mem::take(&mut cx.ui.zoomed) && !cx.stop_work() {
        cx.ui.is_presenting &= cx.ui.focus != Pane::Trellis;
        cx.ui.focus = Pane::Trellis;
    }
}
