//! The `:` prompt, which runs the commands of every table.

use super::tables;
use crate::model::{nearest, quoted};
use crate::tui::context::Context;
use crate::tui::keymap::Command;
use crate::tui::overlays::{Completion, Prompt, starting};
use crate::tui::session::{Host, Session};
use crate::tui::state::{Action, Outcome, Refusal};

fn all_commands() -> impl Iterator<Item = &'static Command> {
    tables::all().flat_map(|keymap| keymap.commands).copied()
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
    let matches: Vec<_> = all_commands().filter(|command| command.name.starts_with(name)).collect();
    let exact = matches.iter().find(|command| command.name == name);
    exact.or(matches.first().filter(|_| matches.len() == 1)).copied().ok_or_else(|| {
        let near = nearest(name, all_commands().map(|command| command.name));
        let advice = near.map_or("Tab lists them".into(), |near| format!("did you mean :{near}?"));
        format!("there is no command {}; {advice}", quoted(name)).into()
    })
}

fn prompt() -> Prompt {
    let submit = |cx: &mut Context, line: &str| {
        cx.request(Action::RunCommand(line.to_owned()));
        Ok(())
    };
    Prompt::new(":", submit).completing(complete)
}

pub(in crate::tui) fn open(cx: &mut Context) {
    cx.open(prompt());
}

/// Shows a line that was refused, for the user to correct.
pub(in crate::tui) fn reopen(cx: &mut Context, line: String, refusal: Refusal) {
    cx.open(prompt().typed(line).refused(refusal));
}

/// Runs the command on `line`. A line that is a number goes to that step.
pub(in crate::tui) fn run(host: &mut dyn Host, line: &str) -> Outcome {
    let (name, argument) = line.split_once(' ').unwrap_or((line, ""));
    match line.replace([',', '_'], "").parse::<usize>() {
        Ok(step) => host.session().go_to(step.saturating_sub(1)),
        Err(_) if line.is_empty() => {}
        Err(_) => named(name)?.handler.run(host, argument.trim())?,
    }
    Ok(())
}

fn complete(session: &Session, line: &str) -> Vec<Completion> {
    let Some((name, typed)) = line.split_once(' ') else {
        let offer = |command: &Command| Completion {
            text: format!(
                "{}{}",
                command.name,
                if command.arguments.is_empty() { "" } else { " " }
            ),
            help: command.help.to_owned(),
        };
        return all_commands()
            .filter(|command| command.name.starts_with(line))
            .map(offer)
            .collect();
    };
    let typed = typed.trim_start();
    let found = named(name).map_or(Vec::new(), |command| (command.complete)(session, typed));
    let found = starting(found.iter().map(String::as_str), typed);
    found.into_iter().map(|argument| format!("{name} {argument}").into()).collect()
}
