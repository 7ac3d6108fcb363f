//! The commands that belong to no mode.

use crate::explain::Numbers;
use crate::model::{Axis, quoted};
use crate::tui::context::{Context, command, command_in};
use crate::tui::disk::{self, Disk, paths};
use crate::tui::draw::ThemeName;
use crate::tui::editing;
use crate::tui::keymap::Command;
use crate::tui::layout;
use crate::tui::overlays::{Prompt, starting};
use crate::tui::panes::trellis;
use crate::tui::session::{Session, training};
use crate::tui::state::{Action, Outcome, Pane, Refusal, Request};

pub(super) const COMMANDS: &[&Command] = &[
    &command_in::<Disk>("w", "[FILE]", "Save the model, and any edited data", |cx, name| {
        disk::save::save(cx, name, false)
    })
    .completing(|_, typed| paths::complete(typed)),
    &command_in::<Disk>("wq", "[FILE]", "Save and quit", |cx, name| {
        disk::save::save(cx, name, true)
    })
    .completing(|_, typed| paths::complete(typed)),
    &command_in::<Disk>(
        "write-data",
        "FILE",
        "Save the data, in the format of the file's extension",
        |cx, name| disk::save::save_data(cx, name, false),
    )
    .completing(|_, typed| paths::complete(typed)),
    &command_in::<Disk>("q", "", "Quit", |cx, _| {
        disk::save::quit(cx);
        Ok(())
    }),
    &command_in::<Disk>("q!", "", "Quit, and discard unsaved work", |cx, _| {
        disk::save::quit_unasked(cx);
        Ok(())
    }),
    &command_in("open", "[MODEL]", "Open another model", disk::picker::open_named)
        .completing(|_, typed| disk::picker::complete(typed)),
    &command_in(
        "new",
        "[STATES] [/ SYMBOLS]",
        "A model of your own, from counts or names: 3, or Hot Cold / a b c",
        disk::picker::open_new,
    ),
    &command_in(
        "problem",
        "[STATES [SEED [STEPS]]]",
        "Invent an exercise with round numbers",
        disk::picker::open_problem,
    ),
    &command("title", "TEXT", "Name the model, and drop its old description", |cx, argument| {
        editing::names::set_title(cx, argument)
    }),
    &command("clear", "", "Delete every step of this sequence", |cx, _| {
        editing::observations::clear(cx);
        Ok(())
    }),
    &command("set", "COVARIATE VALUE", "Change a covariate at this step", |cx, typed| {
        editing::observations::set_covariate(cx, typed)
    })
    .completing(editing::observations::covariate_names),
    &command_in("data", "FILE", "Read other data for this model", disk::load::read_named)
        .completing(|_, typed| paths::complete(typed)),
    &command_in::<Disk>("reload", "", "Read the files again; u undoes it", |cx, _| {
        disk::reload::reload_all(cx);
        Ok(())
    }),
    &command("sequence", "NAME|N", "Go to a sequence", |cx, name| go_to_sequence(cx, name))
        .completing(|session, typed| {
            starting(session.data().iter().map(|sequence| sequence.name.as_str()), typed)
        }),
    &command("underflow", "", "Go to where a plain 64-bit α reaches 0", |cx, _| {
        trellis::find_underflow(cx)
    }),
    &command("add-state", "NAME", "Add a state", |cx, argument| {
        editing::names::add_named(cx, Axis::State, argument)
    }),
    &command("add-symbol", "NAME", "Add a symbol", |cx, argument| {
        editing::names::add_named(cx, Axis::Symbol, argument)
    }),
    &command(
        "freeze",
        "TABLE",
        "Freeze a whole table in training, or unfreeze it",
        |cx, argument| editing::freeze::named(cx, argument),
    )
    .completing(|session, _| {
        session.model().tables().iter().map(|&table| session.model().key(table)).collect()
    }),
    &command("thaw", "", "Unfreeze everything", |cx, _| {
        editing::freeze::thaw(cx);
        Ok(())
    }),
    &command("train", "[UPDATES]", "Train, for at most so many updates", |cx, argument| {
        training::train_for(cx, argument)
    }),
    &command("errors", "", "Compute the confidence intervals, even on long data", |cx, _| {
        cx.find_errors();
        cx.ui.focus = if cx.layers.iter().next().is_none() { Pane::Model } else { cx.ui.focus };
        Ok(())
    }),
    &command(
        "sample",
        "[STEPS]",
        "Replace the data by a sample of the untrained model",
        |cx, steps| training::sample(cx, steps),
    ),
    &command("nudge", "", "Perturb the numbers, to separate identical states", |cx, argument| {
        training::nudge(cx, argument)
    }),
    &command("pseudocount", "X", "Add X to each expected count", |cx, argument| {
        training::set_pseudocount(cx, argument)
    }),
    &command(
        "tolerance",
        "NATS",
        "Stop training once ln P gains less than this",
        |cx, argument| training::set_tolerance(cx, argument),
    ),
    &command("numbers", "plain|scaled|log", "How the trellis writes its numbers", |cx, name| {
        Numbers::named(name).map(|numbers| cx.ui.numbers = numbers).ok_or(one_of(Numbers::NAMES))
    })
    .completing(|_, typed| starting(Numbers::NAMES.iter().copied(), typed)),
    &command("theme", "dark|light|mono", "Change the colours", |cx, name| {
        cx.launch.look.theme = Some(ThemeName::named(name).ok_or(one_of(ThemeName::NAMES))?);
        Ok(())
    })
    .completing(|_, typed| starting(ThemeName::NAMES.iter().copied(), typed)),
    &command("present", "", "Only the trellis and Why, for a projector, or back", |cx, _| {
        layout::toggle_presenting(cx);
        Ok(())
    }),
    &command("ascii", "", "Draw with ASCII alone, or not", |cx, _| {
        cx.launch.look.ascii ^= true;
        Ok(())
    }),
    &command("mouse", "", "Capture the mouse, or release it for selecting text", |cx, _| {
        cx.launch.look.mouse ^= true;
        cx.session.inform(if cx.launch.look.mouse { "Mouse on" } else { "Mouse off" });
        cx.session.request(Action::Terminal(Request::Mouse(cx.launch.look.mouse)));
        Ok(())
    }),
    &command("help", "", "Help", |cx, _| {
        cx.request(Action::Help);
        Ok(())
    }),
];

fn one_of(names: &[&str]) -> Refusal {
    format!("choose one of {}", names.join(", ")).into()
}

fn go_to_sequence(session: &mut Session, name: &str) -> Outcome {
    let count = session.data().len();
    let by_number = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < count);
    let found = session.data().iter().position(|sequence| sequence.name == name).or_else(by_number);
    session
        .go_to_sequence(found.ok_or(format!("give a sequence's name, or a number up to {count}"))?);
    Ok(())
}

/// Asks for the name of a state or a symbol. A state gets the cursors of the trellis and of the
/// Model pane, and a symbol only the latter.
pub(super) fn find(cx: &mut Context) {
    let go = |cx: &mut Context, typed: &str| {
        let found = (names(cx).position(|name| name == typed))
            .or_else(|| names(cx).position(|name| !starting([name], typed).is_empty()))
            .or_else(|| names(cx).position(|name| name.contains(typed)))
            .ok_or(format!("no state or symbol is called {}", quoted(typed)))?;
        match found.checked_sub(cx.model().states.len()) {
            None => {
                (cx.cursor.state, cx.cursor.entry.state, cx.cursor.is_pinned) = (found, found, true)
            }
            Some(symbol) => {
                let table = cx.model().emission_matrix().ok_or("this model has no symbols")?;
                cx.cursor.entry = table.at(cx.cursor.entry.state, symbol);
                cx.ui.focus = Pane::Model;
            }
        }
        Ok(())
    };
    cx.open(Prompt::new("Find: ", go).completing(|session, typed| starting(names(session), typed)));
}

/// The names of the states, and then those of the symbols.
fn names(session: &Session) -> impl Iterator<Item = &str> {
    let symbols = session.model().symbols().into_iter().flat_map(|symbols| symbols.iter());
    session.model().states.iter().chain(symbols).map(String::as_str)
}
