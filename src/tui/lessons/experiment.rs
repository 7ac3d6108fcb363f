//! Whether training recovers a known model: sample from it, train from random values, and compare.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::workspace::{self, Lesson, Task, Workspace};
use crate::engine::{
    Engine, Guess, Method, Trainer, Training, Watch, guess, match_states, matched,
};
use crate::model::{Codes, Entry, Model, Sequence, Table};
use crate::tui::context::{Context, Scene, key};
use crate::tui::draw::{Canvas, below, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::short_label;
use crate::tui::panes::bars::log_likelihood;
use crate::tui::session::training::{sampled, unlabelled};
use crate::tui::state::{Change, Refusal};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the experiment",
    keys: &[
        &key("j <Down>", "The next entry", |cx| scroll(cx, 1)).hint("↑↓ entry"),
        &key("k <Up>", "The entry before", |cx| scroll(cx, -1)),
        &key("r", "Another sample, and other starting values", |cx| rerun(cx, 0)).hint("r again"),
        &key("+ =", "Ten times the steps", |cx| rerun(cx, 1)).hint("+- steps"),
        &key("-", "A tenth of the steps", |cx| rerun(cx, -1)),
        &key("<Enter>", "Put the sample and the scrambled model on screen", adopt_sample)
            .hint("⏎ train it yourself"),
        &key("<Esc>", "Leave", |cx| cx.close::<Experiment>()),
    ],
    commands: &[],
};

const LENGTHS: [usize; 4] = [100, 1000, 10_000, 100_000];
/// The most entries that are listed from each table.
const MAX_LISTED: usize = 400;

struct Experiment {
    results: Task<Results>,
    /// An index into [`LENGTHS`].
    length: usize,
    seed: u64,
    selected: usize,
}

struct Results {
    /// Labelled with the true states.
    sample: Vec<Sequence>,
    scrambled: Model,
    /// The trained model, with its states reordered to match the true ones.
    learnt: Model,
    is_relabelled: bool,
    updates: usize,
    entries: Vec<Entry>,
    /// The true model's results on the sample, and then the learnt model's.
    assessments: [Assessment; 2],
}

struct Assessment {
    log_likelihood: f64,
    /// The share of the steps that Viterbi gets right.
    accuracy: f64,
    /// Viterbi's path through the first sequence.
    path: Codes,
}

pub(super) fn open(cx: &mut Context) {
    cx.stop_training();
    workspace::open(cx, Experiment { results: Task::default(), length: 1, seed: 1, selected: 0 });
}

fn scroll(cx: &mut Context, by: isize) {
    cx.with(|it: &mut Experiment, _| {
        let last = it.results.get().map_or(0, |results| results.entries.len() - 1);
        it.selected = it.selected.saturating_add_signed(by).min(last);
    });
}

/// Runs again with the next longer or shorter sample, or if `longer` is 0 with another seed.
fn rerun(cx: &mut Context, longer: isize) {
    cx.with(|it: &mut Experiment, _| {
        it.length = it.length.saturating_add_signed(longer).min(LENGTHS.len() - 1);
        (it.seed, it.results) = (it.seed + u64::from(longer == 0), Task::default());
    });
}

fn adopt_sample(cx: &mut Context) {
    let Some(results) = cx.layers.get::<Experiment>().and_then(|it| it.results.get()) else {
        return;
    };
    let (model, data) = (results.scrambled.clone(), unlabelled(&results.sample));
    cx.close::<Experiment>();
    cx.change("the experiment", [Change::Model(Arc::new(model)), Change::Data(Arc::new(data))]);
    cx.inform("The sample and the scrambled model. t trains, and u goes back to the true model");
}

fn run(
    truth: &Model,
    steps: usize,
    seed: u64,
    rules: &Training,
    watch: &Watch,
) -> Result<Results, Refusal> {
    let sample = sampled(truth, steps, seed)?;
    let data = unlabelled(&sample);
    let scrambled = guess(truth, &data, Guess::Random, &rules.frozen, seed)?;
    let trained =
        Trainer::new(scrambled.clone(), &data, rules, watch)?.run(&data, watch, |_| {})?;
    let learnt = matched(truth, &trained.model);
    let assess = |model: &Model| -> Result<Assessment, Refusal> {
        let engine = Engine::new(model.clone()).watching(watch.clone());
        let mut paths = engine.decode(&data, Method::Viterbi)?;
        let found = paths.iter().flat_map(|path| path.states.iter());
        let truths = sample.iter().flat_map(|it| it.labels.iter().flat_map(Codes::iter));
        let accuracy = found.zip(truths).filter(|(a, b)| a == b).count() as f64 / steps as f64;
        let log_likelihood = engine.log_likelihood(&data)?;
        Ok(Assessment { log_likelihood, accuracy, path: paths.swap_remove(0).states })
    };
    let entries = |table: Table| {
        let width = truth.width(table);
        (0..MAX_LISTED.min(width * truth.states.len()))
            .map(move |at| table.at(at / width, at % width))
    };
    // π comes last, since one sequence gives only one observation of it.
    let mut tables = truth.tables();
    tables.rotate_left(1);
    Ok(Results {
        assessments: [assess(truth)?, assess(&learnt)?],
        is_relabelled: !match_states(truth, &trained.model).is_sorted(),
        updates: trained.iterations,
        entries: tables.into_iter().flat_map(entries).collect(),
        sample,
        scrambled,
        learnt,
    })
}

impl Results {
    fn draw_assessments(&self, area: Rect, canvas: &mut Canvas) {
        let theme = canvas.theme;
        let cells = (usize::from(area.width).saturating_sub(6) / 2).min(14);
        let row = |label: &str, [truth, learnt]: [String; 2], style: Style| {
            let figures = text::pad_left(&truth, cells) + &text::pad_left(&learnt, cells);
            Line::from(vec![
                Span::styled(text::pad(label, 6), theme.dim()),
                Span::styled(figures, style),
            ])
        };
        let strip = |label: &str, path: &Codes| {
            let block = |state: Option<usize>| {
                let state = state.unwrap_or(0);
                Span::styled(["█", "▄", "▀", "░"][state % 4], theme.state(state))
            };
            let steps = path.iter().take(area.width.into()).map(block);
            [Span::styled(text::pad(label, 7), theme.dim())].into_iter().chain(steps).collect()
        };
        let mut lines = vec![
            row("", ["true".into(), "learnt".into()], theme.dim()),
            row(
                "ln P",
                self.assessments.each_ref().map(|it| log_likelihood(it.log_likelihood)),
                Style::new(),
            ),
            row(
                "right",
                self.assessments.each_ref().map(|it| format!("{:.1}%", 100.0 * it.accuracy)),
                Style::new(),
            ),
        ];
        lines.extend(self.sample[0].labels.as_ref().map(|states| strip("states", states)));
        lines.push(strip("found", &self.assessments[1].path));
        canvas.paragraph(area, lines);
        let [truth, learnt] = &self.assessments;
        let verdict = match learnt.log_likelihood >= truth.log_likelihood {
            true if truth.accuracy < 0.6 => "Such similar states need many more steps.",
            true => "More steps get closer.",
            false => "A poor optimum: try r.",
        };
        let more = "“right” is the share of the true states that Viterbi finds. A learnt model may beat the true one on its own sample.";
        let row = canvas.prose(area, 5, verdict, theme.dim());
        if area.height > 10 {
            canvas.prose(area, row + 1, more, theme.dim());
        }
    }
}

impl Lesson for Experiment {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let title =
            format!("Relearning from {} sampled steps", text::grouped(LENGTHS[self.length]));
        let workspace = Workspace::draw(scene, canvas, &title, "On the sample");
        let theme = canvas.theme;
        let Some(results) = self.results.get_or_explain(workspace.main, canvas) else { return };
        results.draw_assessments(workspace.side, canvas);
        let label = usize::from(workspace.main.width).saturating_sub(27).min(32);
        let columns = |name: &str, cells: [String; 3]| {
            text::pad(name, label) + &cells.map(|cell| text::pad_left(&cell, 9)).concat()
        };
        let heads = columns("", ["true", "learnt", "off by"].map(String::from));
        canvas.line(workspace.main, 0, Span::styled(heads, theme.dim()));
        let list =
            Rect { height: workspace.main.height.saturating_sub(2), ..below(workspace.main, 1) };
        canvas.list(list, results.entries.len(), self.selected, |at| {
            let entry = results.entries[at];
            let (truth, learnt) = (scene.model().get(entry), results.learnt.get(entry));
            let write = |value: f64| match scene.model().is_simplex(entry.table) {
                true => format!("{value:.3}"),
                false => text::number(value, 7),
            };
            columns(
                &short_label(scene, entry, label),
                [truth, learnt, (learnt - truth).abs()].map(write),
            )
            .into()
        });
        let names = if results.is_relabelled {
            "; states relabelled to match"
        } else {
            " from random values"
        };
        let how = format!("{}{names}", crate::model::counted(results.updates, "update"));
        canvas.line(
            workspace.main,
            usize::from(list.height).min(results.entries.len()) + 1,
            Span::styled(how, theme.dim()),
        );
    }

    fn refresh(&mut self, cx: &mut Context) {
        // The model on screen serves as the true one, so the experiment ends if training changes
        // it.
        if cx.is_training() {
            cx.close::<Self>();
        } else if !self.results.is_current(cx) {
            let (truth, rules) = (Arc::clone(cx.model()), cx.training_rules());
            let (steps, seed) = (LENGTHS[self.length], self.seed);
            self.selected = 0;
            self.results.start(
                cx,
                |it: &mut Self| &mut it.results,
                move |watch| run(&truth, steps, seed, &rules, watch),
            );
        }
    }
}
