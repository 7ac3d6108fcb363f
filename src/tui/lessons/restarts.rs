//! Restarts side by side, to show that the optimum depends on the starting values.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::workspace::{self, LESSON, Lesson, Task, Workspace};
use crate::engine::{Guess, Restarts, Trained, guess, restarts};
use crate::tui::context::{Context, Scene, key};
use crate::tui::draw::{Canvas, below, text};
use crate::tui::keymap::Keymap;
use crate::tui::overlays::Menu;
use crate::tui::panes::bars::log_likelihood;
use crate::tui::plot::{Plot, extent};
use crate::tui::session::JobHandle;
use crate::tui::state::{Change, Outcome};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the restarts",
    keys: &[
        &key("j <Down>", "The next run", |cx| select(cx, 1)).hint("↑↓ run"),
        &key("k <Up>", "The run before", |cx| select(cx, -1)),
        &key("<Enter>", "Take this run's model", adopt).hint("⏎ take it"),
        &key("r", "Run other restarts", |cx| cx.with(Comparison::run)).hint("r again"),
        &key("s", "Choose starting values, to train by hand", ask_for_start).hint("s start from…"),
        &key("<Esc>", "Leave", |cx| cx.close::<Comparison>()),
    ],
    commands: &[],
};

const RUNS: usize = 6;
/// Runs whose final ln P differ by less than this count as the same optimum.
const SAME_OPTIMUM: f64 = 0.01;

#[derive(Default)]
struct Comparison {
    runs: Task<Restarts>,
    /// The run that the user has selected. `None` stands for the best one.
    selected: Option<usize>,
    seed: u64,
}

pub(super) fn open(cx: &mut Context) {
    cx.stop_training();
    workspace::open_on_data(cx, Comparison::default());
}

fn select(cx: &mut Context, by: isize) {
    cx.with(|lesson: &mut Comparison, _| {
        let Some(Restarts { runs, best }) = lesson.runs.get() else { return };
        let at = lesson.selected.unwrap_or(*best).saturating_add_signed(by);
        lesson.selected = Some(at.min(runs.len() - 1));
    });
}

fn adopt(cx: &mut Context) {
    let Some(run) = cx.layers.get::<Comparison>().and_then(Comparison::chosen) else { return };
    let model = Arc::new(run.model.clone());
    cx.close::<Comparison>();
    cx.change("the restart", [Change::Model(model)]);
    cx.document.status.is_trained = true;
    cx.inform("This is the restart's model now. u brings yours back");
}

fn ask_for_start(cx: &mut Context) {
    cx.close::<Comparison>();
    let choices = [
        ('s', Guess::Sticky, "Sticky: each state mostly stays, which suits long regimes"),
        ('r', Guess::Random, "Random: any values"),
        ('u', Guess::Uniform, "Uniform: every state alike, to see training get stuck"),
    ];
    let menu = Menu::new("Starting values", "Zeros and frozen entries stay. u undoes it.");
    cx.open(choices.into_iter().fold(menu, |menu, (letter, kind, label)| {
        menu.choice(letter, label, move |cx| start_from(cx, kind))
    }));
}

pub(super) fn start(cx: &mut Context, name: &str) -> Outcome {
    match Guess::named(name) {
        Some(kind) => start_from(cx, kind),
        None if name.is_empty() => ask_for_start(cx),
        None => return Err("choose sticky, random or uniform".into()),
    }
    Ok(())
}

fn start_from(cx: &mut Context, kind: Guess) {
    cx.stop_training();
    let (model, data, frozen) =
        (Arc::clone(cx.model()), Arc::clone(cx.data()), cx.frozen().clone());
    let revision = cx.revision();
    let work = move |_: &JobHandle| guess(&model, &data, kind, &frozen, revision);
    cx.spawn("guessing", work, move |cx, model| match model {
        Ok(model) if cx.revision() == revision => {
            let is_stuck = !crate::engine::interchangeable(&model).is_empty();
            cx.change("the starting values", [Change::Model(Arc::new(model))]);
            if is_stuck {
                explain_stuck(cx)
            } else {
                cx.inform(format!("Now {kind}. Press t to train"))
            }
        }
        Ok(_) => cx.warn("The model changed meanwhile, so it keeps its values"),
        Err(error) => cx.warn(error),
    });
}

fn explain_stuck(cx: &mut Context) {
    let why = "The states are now alike, so the data cannot favour one: each gets the same γ at every \
               step. Equal γ gives equal counts, and equal counts give equal numbers again.\n\n\
               The first update learns the data's overall frequencies, and then nothing moves. Any \
               small difference breaks the tie.";
    let menu = Menu::new("Why uniform values get stuck", why)
        .choice('t', "Train, and watch it stall", |cx| cx.toggle_training())
        .choice('n', "Nudge the states apart first", |cx| {
            cx.attempt(|cx| crate::tui::session::training::nudge(cx, ""));
        });
    cx.open(menu);
}

impl Comparison {
    fn chosen(&self) -> Option<&Trained> {
        let Restarts { runs, best } = self.runs.get()?;
        runs.get(self.selected.unwrap_or(*best))
    }

    fn run(&mut self, cx: &mut Context) {
        cx.stop_training();
        let (model, data, rules) =
            (Arc::clone(cx.model()), Arc::clone(cx.data()), cx.training_rules());
        (self.seed, self.selected) = (self.seed + 1, None);
        let seed = self.seed;
        self.runs.start(
            cx,
            |it: &mut Self| &mut it.runs,
            move |watch| Ok(restarts(&model, &data, &rules, RUNS, seed, watch, &|_| {})?),
        );
    }
}

/// Draws each run's ln P against its updates, with `selected` on top.
fn draw_curves(runs: &[Trained], selected: usize, area: Rect, canvas: &mut Canvas) {
    // The axis starts after the first update, whose large gain would flatten the rest of the
    // curves.
    let after_one = runs.iter().filter_map(|run| run.history.get(1).or(run.history.first()));
    let low = after_one.copied().filter(|it| it.is_finite()).fold(f64::INFINITY, f64::min);
    let high = runs.iter().map(Trained::log_likelihood).fold(low, f64::max);
    let longest = runs.iter().map(|run| run.iterations).max().unwrap_or(0).max(2);
    let plot = Plot::with_axes(canvas, area, 0.0..longest as f64, extent(low, high));
    for at in (0..runs.len()).filter(|&at| at != selected).chain([selected]) {
        let style = if at == selected { canvas.theme.accent().bold() } else { canvas.theme.dim() };
        let point = |update: usize| {
            (update as f64, runs[at].history[update.min(runs[at].iterations)].max(low))
        };
        // A run that has stopped is extended as a level line, so that the heights can be compared.
        plot.path(canvas, &Vec::from_iter((0..=longest).map(point)), style);
    }
}

impl Lesson for Comparison {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let workspace =
            Workspace::draw(scene, canvas, "Restarts: ln P by update", "Run, ln P, updates");
        let theme = canvas.theme;
        let Some(Restarts { runs, best }) = self.runs.get_or_explain(workspace.main, canvas) else {
            return;
        };
        let (selected, best_ln_p) = (self.selected.unwrap_or(*best), runs[*best].log_likelihood());
        let is_best = |run: &Trained| (run.log_likelihood() - best_ln_p).abs() < SAME_OPTIMUM;
        canvas.list(workspace.side, runs.len(), selected, |at| {
            let name = if at == 0 { "yours".into() } else { format!("#{at}") };
            // Adding 0 turns −0 into 0.
            let end = (runs[at].log_likelihood() * 1e4).round() / 1e4 + 0.0;
            let end = text::pad_left(&log_likelihood(end), 12);
            let mark = if is_best(&runs[at]) { "✓" } else { " " };
            let updates = Span::styled(format!("{:5}", runs[at].iterations), theme.dim());
            Line::from(vec![
                format!("{name:5}{end} ").into(),
                Span::styled(mark, theme.good()),
                updates,
            ])
        });
        let verdict = match runs.iter().filter(|run| is_best(run)).count() {
            all if all == runs.len() => format!("All {all} runs ✓ reach the same ln P."),
            some => format!("{some} of {} ✓ reach the best ln P found.", runs.len()),
        };
        canvas.line(workspace.main, 0, verdict);
        draw_curves(runs, selected, below(workspace.main, 1), canvas);
    }

    fn refresh(&mut self, cx: &mut Context) {
        // Training changes the model many times a second, and would start the runs over each time.
        if cx.is_training() {
            cx.cancel(LESSON);
            cx.close::<Self>();
        } else if !self.runs.is_current(cx) {
            self.run(cx);
        }
    }
}
