//! The lessons. One is open at a time, and most are drawn below the trellis, so that the model
//! stays in view and can be edited.

mod diagram;
mod drawing;
mod experiment;
mod forecast;
mod path_text;
mod paths;
mod restarts;
mod step;
mod tour;
mod walk;
mod workspace;

pub(super) use workspace::Lessons;

use crate::engine::Guess;
use crate::tui::context::{Context, command, key};
use crate::tui::keymap::Keymap;
use crate::tui::overlays::{Menu, starting};
use crate::tui::panes::why::{self, trail};
use crate::tui::state::Outcome;

/// A lesson in the menu: its key, its name on the command line, and what it shows.
struct Listing {
    letter: char,
    name: &'static str,
    help: &'static str,
    open: fn(&mut Context),
}

/// Makes the key table and the list of lessons from the same rows.
macro_rules! lessons {
    ($(($letter:literal, $name:literal, $help:literal, $open:expr),)*) => {
        const LESSONS: &[Listing] =
            &[$(Listing { letter: $letter, name: $name, help: $help, open: $open },)*];

        pub(super) static KEYMAP: Keymap = Keymap {
            title: "Learning",
            keys: &[
                &key("<Enter>", "Follow a term to the cell that it came from", |cx| trail::follow(cx)),
                &key("<Backspace>", "Come back along the trail", |cx| trail::back(cx)),
                &key("<Space>", "Pick another term to follow", |cx| trail::pick(cx, 1)),
                &key("Z", "Why at full screen, or back", |cx| why::zoom(cx)),
                &key("M", "The menu of lessons", menu).hint("M lessons"),
                $(&key(concat!($letter), $help, $open),)*
            ],
            commands: &[
                &command("lesson", "[NAME]", "Open a lesson, or their menu", named)
                    .completing(|_, typed| starting([$($name),*].into_iter(), typed)),
                &command("walk", "[ALGORITHM]", "Walk through an algorithm", walk::open_named)
                    .completing(|_, typed| starting(walk::Algorithm::NAMES.iter().copied(), typed)),
                &command("start", "sticky|random|uniform", "New starting values", restarts::start)
                    .completing(|_, typed| starting(Guess::NAMES.iter().copied(), typed)),
            ],
        };
    };
}

lessons! {
    ('w', "walk", "Walk through α, β or Viterbi: watch, or answer yourself", walk::open),
    ('W', "update", "Walk through one Baum-Welch update", walk::open_update),
    ('m', "matrix", "A step of the recursion in matrix form", step::open_matrix),
    ('b', "total", "α and β give the same P(O) at every step", step::open_totals),
    ('p', "paths", "The best paths, and why dynamic programming pays", paths::open),
    ('d', "draw", "Draw a path, and compare it with Viterbi's", drawing::open),
    ('P', "predict", "Predict the steps after the data", forecast::open),
    ('v', "diagram", "The state diagram, with expected stays", diagram::open),
    ('R', "restarts", "Compare restarts, and choose starting values", restarts::open),
    ('X', "experiment", "Sample, scramble, train, and compare with the truth", experiment::open),
    ('T', "tour", "A short tour of the screen", tour::open),
}

pub(super) static KEYMAPS: &[&Keymap] = &[
    &walk::KEYMAP,
    &walk::quiz::KEYMAP,
    &step::KEYMAP,
    &paths::KEYMAP,
    &drawing::KEYMAP,
    &forecast::KEYMAP,
    &diagram::KEYMAP,
    &restarts::KEYMAP,
    &experiment::KEYMAP,
    &tour::KEYMAP,
];

fn menu(cx: &mut Context) {
    let menu = Menu::new("Lessons", "These keys also work without this menu.").suggesting_first();
    cx.open(LESSONS.iter().fold(menu, |menu, it| menu.choice(it.letter, it.help, it.open)));
}

fn named(cx: &mut Context, name: &str) -> Outcome {
    let found = LESSONS.iter().find(|lesson| lesson.name == name);
    let open = found.map(|lesson| lesson.open).or(name.is_empty().then_some(menu));
    open.ok_or("there is no such lesson: Tab lists them")?(cx);
    Ok(())
}

pub(super) fn refresh(cx: &mut Context<Lessons>) {
    workspace::refresh(cx);
    tour::greet(cx);
    cx.counted.wants_next = walk::wants_counts(cx.layers);
    cx.ui.hides_answers = walk::is_asking(cx.layers);
}
