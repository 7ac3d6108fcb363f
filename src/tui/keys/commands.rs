//! The command line, and the commands that belong to no mode.

use super::{Command, Outcome, Refusal, command};
use crate::explain::Numbers;
use crate::model::{Table, nearest, quoted};
use crate::tui::app::Request;
use crate::tui::disk::{self, paths};
use crate::tui::overlays::{Completion, Prompt};
use crate::tui::panes::trellis;
use crate::tui::{App, Pane, ThemeName, editing, overlays, training};

/// The most completions that are listed.
const LISTED: usize = 200;

pub(super) const COMMANDS: &[Command] = &[
    command("w", "[FILE]", "Save the model, and any edited data", |app, name| {
        disk::save::save(app, name, false)
    })
    .completing(|_, typed| paths::complete(typed)),
    command("wq", "[FILE]", "Save and quit", |app, name| disk::save::save(app, name, true))
        .completing(|_, typed| paths::complete(typed)),
    command("write-data", "FILE", "Save the observations as text", disk::save::save_data)
        .completing(|_, typed| paths::complete(typed)),
    command("q", "", "Quit", |app, _| done(app, disk::save::quit)),
    command("q!", "", "Quit, and discard unsaved work", |app, _| done(app, disk::save::leave)),
    command("open", "[MODEL]", "Open another model", overlays::picker::open_named)
        .completing(|_, typed| overlays::picker::complete(typed)),
    command(
        "new",
        "",
        "Start on a small model of your own, with no data",
        overlays::picker::open_new,
    ),
    command(
        "title",
        "TEXT",
        "Name the model, and drop its old description",
        editing::names::set_title,
    ),
    command("clear", "", "Delete every step of this sequence", |app, _| {
        done(app, editing::observations::clear)
    }),
    command("data", "FILE", "Read other data for this model", disk::load::read_named)
        .completing(|_, typed| paths::complete(typed)),
    command("reload", "", "Read the files again; u undoes it", |app, _| {
        done(app, disk::reload::now)
    }),
    command("sequence", "NAME|N", "Go to a sequence", sequence).completing(|app, typed| {
        starting(app.data().iter().map(|sequence| sequence.name.as_str()), typed)
    }),
    command("underflow", "", "Go to where a plain 64-bit α reaches 0", trellis::find_underflow),
    command("add-state", "NAME", "Add a state", editing::names::add_state),
    command("add-symbol", "NAME", "Add a symbol", editing::names::add_symbol),
    command(
        "freeze",
        "TABLE",
        "Hold a whole table still in training, or let it go",
        editing::freeze::named,
    )
    .completing(|app, _| {
        app.model().tables().iter().map(|&table| app.model().key(table)).collect()
    }),
    command("thaw", "", "Let everything train again", |app, _| done(app, editing::freeze::thaw)),
    command("train", "[UPDATES]", "Train, for at most so many updates", training::train_for),
    command("nudge", "", "Shake the numbers, to part states that are alike", training::nudge),
    command("pseudocount", "X", "Add X to each expected count", training::set_pseudocount),
    command("tolerance", "NATS", "Stop training at a gain this small", training::set_tolerance),
    command("numbers", "plain|scaled|log", "How the trellis writes its numbers", |app, name| {
        Numbers::named(name).map(|numbers| app.numbers = numbers).ok_or(one_of(Numbers::NAMES))
    })
    .completing(|_, typed| starting(Numbers::NAMES.iter().copied(), typed)),
    command("theme", "dark|light|mono", "Change the colours", |app, name| {
        app.launch.look.theme = Some(ThemeName::named(name).ok_or(one_of(ThemeName::NAMES))?);
        Ok(())
    })
    .completing(|_, typed| starting(ThemeName::NAMES.iter().copied(), typed)),
    command("ascii", "", "Draw with ASCII alone, or not", |app, _| {
        done(app, |app| app.launch.look.ascii ^= true)
    }),
    command("mouse", "", "Take the mouse, or leave it for selecting text", |app, _| {
        app.launch.look.mouse ^= true;
        app.say(if app.launch.look.mouse { "Mouse on" } else { "Mouse off" });
        done(app, |app| app.requests.push(Request::Mouse(app.launch.look.mouse)))
    }),
    command("help", "", "Help", |app, _| done(app, overlays::help::open)),
];

fn done(app: &mut App, action: fn(&mut App)) -> Outcome {
    action(app);
    Ok(())
}

fn one_of(names: &[&str]) -> Refusal {
    format!("choose one of {}", names.join(", ")).into()
}

/// The first of `names` that begin with `typed`, in either case.
pub(crate) fn starting<'a>(names: impl IntoIterator<Item = &'a str>, typed: &str) -> Vec<String> {
    let begins =
        |name: &&str| name.get(..typed.len()).is_some_and(|s| s.eq_ignore_ascii_case(typed));
    names.into_iter().filter(begins).take(LISTED).map(str::to_owned).collect()
}

fn every() -> impl Iterator<Item = &'static Command> {
    super::all().flat_map(|keymap| keymap.commands)
}

/// The command with this name, or the only one that begins with it.
fn named(name: &str) -> Result<&'static Command, Refusal> {
    let name = match name {
        "write" | "save" => "w",
        "quit" => "q",
        "quit!" => "q!",
        "e" | "edit" => "open",
        name => name,
    };
    let begun: Vec<_> = every().filter(|command| command.name.starts_with(name)).collect();
    let exact = begun.iter().find(|command| command.name == name);
    exact.or(begun.first().filter(|_| begun.len() == 1)).copied().ok_or_else(|| {
        let near = nearest(name, every().map(|command| command.name));
        let mend = near.map_or("Tab lists them".into(), |near| format!("did you mean :{near}?"));
        format!("there is no command {}; {mend}", quoted(name)).into()
    })
}

pub(super) fn open(app: &mut App) {
    app.open(Prompt::new(":", run).completing(complete));
}

fn run(app: &mut App, line: &str) -> Outcome {
    let (name, argument) = line.split_once(' ').unwrap_or((line, ""));
    match line.replace([',', '_'], "").parse::<usize>() {
        Ok(step) => app.go_to(step.saturating_sub(1)),
        Err(_) if line.is_empty() => {}
        Err(_) => (named(name)?.run)(app, argument.trim())?,
    }
    Ok(())
}

fn complete(app: &App, line: &str) -> Vec<Completion> {
    let Some((name, typed)) = line.split_once(' ') else {
        let offer = |command: &Command| Completion {
            text: format!(
                "{}{}",
                command.name,
                if command.arguments.is_empty() { "" } else { " " }
            ),
            help: command.help.to_owned(),
        };
        return every().filter(|command| command.name.starts_with(line)).map(offer).collect();
    };
    let typed = typed.trim_start();
    let found = named(name).map_or(Vec::new(), |command| (command.complete)(app, typed));
    let found = starting(found.iter().map(String::as_str), typed);
    found.into_iter().map(|argument| format!("{name} {argument}").into()).collect()
}

fn sequence(app: &mut App, name: &str) -> Outcome {
    let count = app.data().len();
    let by_number = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < count);
    let found = app.data().iter().position(|sequence| sequence.name == name).or_else(by_number);
    app.go_to_sequence(found.ok_or(format!("give a sequence's name, or a number up to {count}"))?);
    Ok(())
}

/// Asks for a name, and moves both cursors to it.
pub(super) fn find(app: &mut App) {
    fn names(app: &App) -> impl Iterator<Item = &str> {
        let symbols = app.model().symbols().into_iter().flat_map(|symbols| symbols.iter());
        app.model().states.iter().chain(symbols).map(String::as_str)
    }
    let go = |app: &mut App, typed: &str| {
        let found = (names(app).position(|name| name == typed))
            .or_else(|| names(app).position(|name| !starting([name], typed).is_empty()))
            .or_else(|| names(app).position(|name| name.contains(typed)))
            .ok_or(format!("no state or symbol is called {}", quoted(typed)))?;
        match found.checked_sub(app.model().states.len()) {
            None => {
                (app.cursor.state, app.cursor.entry.state, app.cursor.is_pinned) =
                    (found, found, true)
            }
            Some(symbol) => {
                app.cursor.entry = Table::Probabilities.at(app.cursor.entry.state, symbol);
                app.focus = Pane::Model;
            }
        }
        Ok(())
    };
    app.open(Prompt::new("Find: ", go).completing(|app, typed| starting(names(app), typed)));
}
