//! The steps after the data, as they drift toward the chain's long-run shares.

use ratatui::text::{Line, Span};

use super::workspace::{self, Lesson, Work, Workspace};
use crate::engine::{Checkpoints, Engine, Forecast};
use crate::explain::{describe, likeliest};
use crate::model::{Model, Sequence};
use crate::tui::context::{Context, Scene, key};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::{short_name, widest};
use crate::tui::panes::model::share;
use crate::tui::state::Refusal;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the forecast",
    keys: &[
        &key("l <Right>", "Look further ahead", |cx| look(cx, 1)).hint("←→ ahead"),
        &key("h <Left>", "Look less far", |cx| look(cx, -1)),
        &key("G <End>", "The furthest step", |cx| look(cx, isize::MAX)),
        &key("g <Home>", "The next step", |cx| look(cx, isize::MIN)),
        &key("<Esc>", "Leave", |cx| cx.close::<Prediction>()),
    ],
    commands: &[],
};

/// The most steps ahead, the most multiplications for them, and the most rows of each kind.
const STEPS: usize = 500;
const WORK: usize = 100_000_000;
const ROWS: usize = 24;

#[derive(Default)]
struct Prediction {
    outlook: Work<Outlook>,
    ahead: usize,
}

struct Outlook {
    /// The states and the symbols or columns that have rows, the likeliest first if they are many.
    states: Vec<usize>,
    shown: Vec<usize>,
    steps: Vec<Column>,
    /// Unless the chain has several places to settle.
    long_run: Option<Column>,
}

struct Column {
    states: Vec<f64>,
    shown: Vec<f64>,
    /// What will probably happen.
    words: String,
}

pub(super) fn open(cx: &mut Context) {
    cx.cursor.quantity = crate::explain::Quantity::Filter;
    cx.go_to(usize::MAX);
    workspace::open_on_data(cx, Prediction::default());
}

fn look(cx: &mut Context, by: isize) {
    cx.with(|lesson: &mut Prediction, _| lesson.ahead = lesson.ahead.saturating_add_signed(by));
}

fn foresee(
    engine: &Engine,
    sequence: &Sequence,
    checkpoints: &Checkpoints,
) -> Result<Outlook, Refusal> {
    let (model, last) = (engine.model(), sequence.len() - 1);
    let forecast = Forecast::from_step(
        &checkpoints.forward_backward(engine, sequence, last..last + 1)?,
        last,
    )?;
    let ages = model.transitions.durations().map_or(0, |law| law.max() * model.states.len());
    let count = (WORK / (model.parameters() + ages + 1)).clamp(3, STEPS);
    let steps: Vec<Vec<f64>> = forecast.take(count).collect();
    let rows = |values: &[f64], are_chances: bool| match values.len() {
        5.. if are_chances => likeliest(values, ROWS),
        len => (0..len.min(ROWS)).collect(),
    };
    let states = rows(&steps[0], true);
    let shown = rows(&model.expected(&steps[0]).unwrap_or_default(), model.symbols().is_some());
    let column = |chances: &Vec<f64>| {
        let (expected, best) = (model.expected(chances), crate::math::argmax(chances));
        let state =
            format!("is likeliest in {} ({:.1}%)", model.states[best], 100.0 * chances[best]);
        Column {
            states: states.iter().map(|&at| chances[at]).collect(),
            shown: expected.iter().flat_map(|all| shown.iter().map(|&at| all[at])).collect(),
            words: match &expected {
                Some(expected) => format!("should show {}, and {state}", describe(model, expected)),
                None => state,
            },
        }
    };
    let long_run = model.long_run_shares();
    let long_run = long_run.first().filter(|_| long_run.len() == 1).map(column);
    let steps = steps.iter().map(column).collect();
    Ok(Outlook { states, shown, steps, long_run })
}

fn shown_label(model: &Model, at: usize, cells: usize) -> String {
    match model.symbols() {
        Some(symbols) => short_name(symbols, at, cells),
        None if model.emissions.columns() == Some(1) => "mean".into(),
        None => model.data_column(at),
    }
}

impl Lesson for Prediction {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let workspace = Workspace::draw(scene, canvas, "Forecast", "What comes next");
        let Some(outlook) = self.outlook.or_say(workspace.main, canvas) else { return };
        let (model, theme, first) = (scene.model(), canvas.theme, scene.sequence().len() + 1);
        workspace.remark(
            canvas,
            &[
                format!("Step {} {}.", first + self.ahead, outlook.steps[self.ahead].words)
                    .as_str(),
                "Each step is the one before times A.",
                match outlook.long_run {
                    Some(_) => {
                        "∞ is the stationary distribution: the long-run average, whatever the data."
                    }
                    None => "This chain has several closed classes, so no one long run.",
                },
            ],
        );
        let (width, height) =
            (usize::from(workspace.main.width), usize::from(workspace.main.height));
        let longest =
            widest(&model.states, 24).max(model.symbols().map_or(0, |all| widest(all, 24)));
        let (label, cells) = (
            (width / 5).clamp(2, longest.max(11) + 1),
            (first + STEPS).to_string().len().max(6) + 2,
        );
        let across = (width.saturating_sub(label) / cells).saturating_sub(1).max(1);
        let page = text::page(self.ahead, outlook.steps.len(), across);
        let rows = height.saturating_sub(3);
        let shown =
            outlook.shown.len().min(rows.saturating_sub(outlook.states.len()).max(rows / 2));
        let states = outlook.states.len().min(rows - shown);
        for (row, &state) in outlook.states[..states].iter().enumerate() {
            canvas.line(
                workspace.main,
                1 + row,
                Span::styled(short_name(&model.states, state, label - 1), theme.state(state)),
            );
        }
        for (row, &at) in outlook.shown[..shown].iter().enumerate() {
            canvas.line(
                workspace.main,
                2 + states + row,
                text::fit(&shown_label(model, at, label - 1), label - 1),
            );
        }
        if states < model.states.len() || model.symbols().is_some_and(|all| shown < all.len()) {
            canvas.line(
                workspace.main,
                2 + states + shown,
                Span::styled("Some rows are left out.", theme.dim()),
            );
        }
        let steps = page.map(|at| ((first + at).to_string(), &outlook.steps[at], at == self.ahead));
        let long_run = outlook.long_run.iter().map(|column| (scene.spelled("∞"), column, false));
        for (place, (head, column, is_selected)) in steps.chain(long_run).enumerate() {
            let chance = |&value: &f64| {
                Span::styled(format!(" {}", share(value, cells - 2)), theme.shade(value))
            };
            let expected = |value: &f64| match model.symbols() {
                Some(_) => chance(value),
                None => format!(" {}", text::number(*value, cells - 2)).into(),
            };
            let style = if is_selected { theme.cursor() } else { theme.dim() };
            let head = Span::styled(format!(" {}", text::pad(&head, cells - 2)), style);
            let spans = [head].into_iter().chain(column.states[..states].iter().map(chance));
            let spans = spans.chain(["".into()]).chain(column.shown[..shown].iter().map(expected));
            for (row, span) in spans.enumerate() {
                canvas.put(workspace.main, label + place * cells, row, Line::from(span));
            }
        }
    }

    fn refresh(&mut self, cx: &mut Context) {
        self.outlook.keep_up(cx, |lesson: &mut Self| &mut lesson.outlook, foresee);
        if let Some(outlook) = self.outlook.get() {
            self.ahead = self.ahead.min(outlook.steps.len() - 1);
        }
    }
}
