//! The dialog that chooses a model: a built-in one, a new one, or a file in the working directory.

use std::path::{Path, PathBuf};

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::state::Disk;
use super::{load, new_model, paths, read, recovery, save};
use crate::explain::practice::Problem;
use crate::files::{BUILT_IN, ModelFile, Origin, nearby_models};
use crate::tui::context::{Context, Layer, Scene, key, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::overlays::{Menu, Prompt};
use crate::tui::state::{Action, Launch, Outcome, Pane, Place};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Choosing a model",
    keys: &[
        &key_in::<Disk>("j <Down>", "Next model", |cx| move_selection(cx, 1)).hint("↑↓ choose"),
        &key_in::<Disk>("k <Up>", "Previous model", |cx| move_selection(cx, -1)),
        &key_in::<Disk>("g <Home>", "First model", |cx| move_selection(cx, isize::MIN)),
        &key_in::<Disk>("G <End>", "Last model", |cx| move_selection(cx, isize::MAX)),
        &key_in("<Enter>", "Open it", choose).hint("⏎ open"),
        &key_in("n", "A new model", ask_for_new).hint("n new model"),
        &key_in::<Disk>("p", "An invented problem to practise on", |cx| {
            cx.attempt(|cx| open_problem(cx, ""))
        })
        .hint("p practice problem"),
        &key("<Esc>", "Go back to the open model", |cx| {
            if cx.has_model() {
                cx.close::<Picker>();
            }
        }),
        &key("? <F1>", "Help", |cx| cx.request(Action::Help)).hint("? help"),
        &key_in("q <C-c>", "Quit", save::quit).hint("q quit"),
    ],
    commands: &[],
};

struct Item {
    /// A path or a built-in name. `None` stands for a new model.
    model: Option<PathBuf>,
    summary: &'static str,
}

struct Picker {
    items: Vec<Item>,
    selected: usize,
    /// Whether the search for an earlier run's unsaved work is done, or not needed.
    has_checked_recovery: bool,
}

pub(in crate::tui) fn open(cx: &mut Context<Disk>) {
    let built_in = BUILT_IN
        .iter()
        .map(|model| Item { model: Some(model.name.into()), summary: model.summary });
    let nearby = nearby_models(Path::new(".")).into_iter();
    let nearby = nearby.map(|path| Item { model: Some(path), summary: "A file of yours" });
    let new = Item { model: None, summary: "Type in an exercise of your own" };
    cx.open(Picker {
        items: built_in.chain([new]).chain(nearby).collect(),
        selected: 0,
        has_checked_recovery: cx.has_model(),
    });
}

fn move_selection(cx: &mut Context<Disk>, by: isize) {
    cx.with(|picker: &mut Picker, _| {
        picker.selected = picker.selected.saturating_add_signed(by).min(picker.items.len() - 1);
    });
}

fn choose(cx: &mut Context<Disk>) {
    let chosen = cx.layers.get().map(|picker: &Picker| picker.items[picker.selected].model.clone());
    match chosen.flatten() {
        Some(model) => cx.attempt(|cx| open_path(cx, &model)),
        None => ask_for_new(cx),
    }
}

fn ask_for_new(cx: &mut Context<Disk>) {
    cx.open(Prompt::new("States / symbols, as in 3 / 2 or Hot Cold / a b c: ", open_new));
}

pub(in crate::tui) fn complete(typed: &str) -> Vec<String> {
    BUILT_IN.iter().map(|model| model.name.to_owned()).chain(paths::complete(typed)).collect()
}

pub(in crate::tui) fn open_named(cx: &mut Context<Disk>, name: &str) -> Outcome {
    if name.is_empty() {
        open(cx);
        return Ok(());
    }
    open_path(cx, &paths::expand(name))
}

pub(in crate::tui) fn open_new(cx: &mut Context<Disk>, shape: &str) -> Outcome {
    open_file(cx, ModelFile::new(new_model::parse(shape)?))
}

/// Opens an invented problem. `typed` is `[STATES [SEED [STEPS]]]`.
pub(in crate::tui) fn open_problem(cx: &mut Context<Disk>, typed: &str) -> Outcome {
    let numbers = typed.split_whitespace().map(str::parse).collect::<Result<Vec<u64>, _>>();
    let numbers = numbers
        .ok()
        .filter(|it| it.len() <= 3)
        .ok_or("give whole numbers: the states, a seed and the steps, as in :problem 3 7")?;
    let states = numbers.first().map_or(3, |&it| it as usize);
    let seed = numbers.get(1).copied().unwrap_or(0);
    let problem = Problem::invent(states, seed, numbers.get(2).map(|&it| it as usize))?;
    open_file(cx, new_model::problem_file(problem))
}

fn open_path(cx: &mut Context<Disk>, model: &Path) -> Outcome {
    open_file(cx, read::with_room(ModelFile::open_or_built_in(model))?)
}

fn open_file(cx: &mut Context<Disk>, file: ModelFile) -> Outcome {
    let replace = move |cx: &mut Context<Disk>| {
        while cx.layers.pop() {}
        cx.launch = Launch { look: cx.launch.look, ..Default::default() };
        // An invented problem has no file either, but it has observations and its own note.
        let is_new = matches!(file.origin, Origin::Memory) && file.observations.is_empty();
        load::open_model(cx, file);
        if is_new {
            cx.ui.focus = Pane::Model;
            cx.inform("Type a row, as in 0.2 0.5 0.3, or paste a matrix. Then i types the data");
        }
    };
    if cx.document.is_unsaved() {
        let menu = Menu::new("Open another model?", "This one has unsaved changes.");
        cx.open(menu.choice('y', "open, and discard them", replace).choice('n', "stay", |_| {}));
    } else {
        replace(cx);
    }
    Ok(())
}

impl Layer for Picker {
    type Own = Disk;

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Dialog;

    fn refresh(&mut self, cx: &mut Context<Disk>) {
        if !std::mem::replace(&mut self.has_checked_recovery, true) {
            recovery::offer_any(cx);
        }
    }

    fn draw(&self, _: &Scene<Disk>, area: Rect, canvas: &mut Canvas) {
        let name = |item: &Item| {
            item.model.as_ref().map_or("new model".into(), |path| path.display().to_string())
        };
        let names =
            self.items.iter().map(|item| text::width(&name(item))).max().unwrap_or(0).min(30);
        let summaries = self.items.iter().map(|item| text::width(item.summary)).max().unwrap_or(0);
        let inner =
            canvas.popup(area, names + summaries + 2, self.items.len() + 2, "Choose a model");
        let dim = canvas.theme.dim();
        let list = Rect { height: inner.height.saturating_sub(2), ..inner };
        let first = canvas.list(list, self.items.len(), self.selected, |at| {
            let item = &self.items[at];
            let summary =
                text::fit(item.summary, usize::from(list.width).saturating_sub(names + 2));
            Line::from(vec![text::pad(&name(item), names + 2).bold(), summary.into()])
        });
        let advice = "For data of your own: hmm-tui FILE --states 2..4";
        canvas.line(inner, usize::from(list.height) + 1, Span::styled(advice, dim));
        canvas.on_click_in::<Disk>(list, move |cx, at| {
            move_selection(cx, isize::MIN);
            move_selection(cx, (first + usize::from(at.y - list.y)) as isize);
            choose(cx);
        });
    }
}
