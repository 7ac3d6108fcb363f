//! The forecast of the steps after the data: a table of distributions that converge to the
//! stationary one, and a fan chart.

mod fan;
mod outlook;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use self::outlook::{MAX_STEPS, Outlook};
use super::workspace::{self, Lesson, Task, Workspace};
use crate::figures::FigureKind;
use crate::math::significant;
use crate::model::{Model, printable};
use crate::tui::context::{Context, Scene, key};
use crate::tui::draw::{Canvas, below, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::{short_name, widest};
use crate::tui::session::Session;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the forecast",
    keys: &[
        &key("l <Right>", "Look further ahead", |cx| look_ahead(cx, 1)).hint("←→ ahead"),
        &key("h <Left>", "Look less far", |cx| look_ahead(cx, -1)),
        &key("G <End>", "The furthest step", |cx| look_ahead(cx, isize::MAX)),
        &key("g <Home>", "The next step", |cx| look_ahead(cx, isize::MIN)),
        &key("j <Down>", "The next column's fan", |cx| change_column(cx, 1)),
        &key("k <Up>", "The fan of the column before", |cx| change_column(cx, -1)),
        &key("<Space>", "The table or the fan, where only one fits", |cx| {
            cx.with(|lesson: &mut ForecastLesson, _| lesson.prefers_table ^= true)
        }),
        &key("<Esc>", "Leave", |cx| cx.close::<ForecastLesson>()),
    ],
    commands: &[],
};

/// With at least so many rows to spare under the table, the fan is drawn there too.
const FAN_ROWS: usize = 10;

#[derive(Default)]
struct ForecastLesson {
    outlook: Task<Outlook>,
    /// The selected step, where 0 is the first after the data.
    ahead: usize,
    /// The fan that is shown, as an index into `Outlook::fan_columns`.
    fan: usize,
    /// Whether the table is shown, where there is no room for both it and the fan.
    prefers_table: bool,
}

pub(super) fn open(cx: &mut Context) {
    cx.cursor.quantity = crate::explain::Quantity::Filter;
    cx.go_to(usize::MAX);
    workspace::open_on_data(cx, ForecastLesson::default());
}

fn look_ahead(cx: &mut Context, by: isize) {
    cx.with(|lesson: &mut ForecastLesson, _| lesson.ahead = lesson.ahead.saturating_add_signed(by));
}

fn change_column(cx: &mut Context, by: isize) {
    cx.with(|lesson: &mut ForecastLesson, _| lesson.fan = lesson.fan.saturating_add_signed(by));
}

fn emission_label(model: &Model, at: usize, cells: usize) -> String {
    match model.symbols() {
        Some(symbols) => short_name(symbols, at, cells),
        None if model.emissions.columns() == Some(1) => "mean".into(),
        None => model.data_column(at),
    }
}

/// How each step's distribution of states follows from the one before.
fn rule(model: &Model) -> &'static str {
    match () {
        () if model.depends_on_time() => "Each step is the one before times exp(QΔt).",
        () if model.transitions.durations().is_some() => {
            "At each step a stay goes on, or it ends and A gives the next state."
        }
        () if model.end.is_some() => {
            "The sequence is assumed to go on, so each step is rescaled to sum to 1."
        }
        () if model.has_varying_transitions() => "Each step is the one before times its own A.",
        () => "Each step is the one before times A.",
    }
}

impl Lesson for ForecastLesson {
    const KEYMAP: &'static Keymap = &KEYMAP;
    const FIGURE: Option<FigureKind> = Some(FigureKind::Forecast);

    fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let workspace = Workspace::draw(scene, canvas, "Forecast", "What comes next");
        let Some(outlook) = self.outlook.get_or_explain(workspace.main, canvas) else { return };
        let area = workspace.main;
        let table_rows = outlook.states.len() + outlook.emissions.len() + 3;
        let has_both = usize::from(area.height) >= table_rows + FAN_ROWS;
        let has_fan = !outlook.fan_columns.is_empty();
        let mut remarks = self.remarks(scene, outlook);
        let key_hints = [
            (outlook.fan_columns.len() > 1).then_some("↑↓ change the column."),
            (has_fan && !has_both && self.prefers_table).then_some("Space shows the fan."),
        ];
        let at = remarks.len().min(2);
        remarks.splice(at..at, key_hints.into_iter().flatten().map(String::from));
        workspace.draw_remarks(canvas, &remarks);
        if !has_fan || has_both || self.prefers_table {
            self.draw_table(scene, outlook, area, canvas);
        }
        if has_fan && (has_both || !self.prefers_table) {
            let rest = below(area, if has_both { table_rows } else { 0 });
            fan::draw(scene, outlook, self.fan, self.ahead, rest, canvas);
            if !has_both && area.width > 40 + 18 * u16::from(outlook.fan_columns.len() > 1) {
                canvas.right(area, 0, Line::from_iter(canvas.theme.hint("Space table")));
            }
        }
    }

    fn refresh(&mut self, cx: &mut Context) {
        self.outlook.keep_current(cx, |lesson: &mut Self| &mut lesson.outlook, Outlook::new);
        if let Some(outlook) = self.outlook.get() {
            self.ahead = self.ahead.min(outlook.steps.len() - 1);
            self.fan = self.fan.min(outlook.fan_columns.len().saturating_sub(1));
        }
    }
}

impl ForecastLesson {
    fn remarks(&self, session: &Session, outlook: &Outlook) -> Vec<String> {
        let step = &outlook.steps[self.ahead];
        let number = format!("Step {}", session.sequence().len() + 1 + self.ahead);
        let name = step
            .time
            .as_ref()
            .map_or(number.clone(), |time| format!("{number} ({})", printable(time)));
        let mut remarks = vec![format!("{name} {}.", step.summary)];
        if let Some([low, .., high]) = step.quantiles.get(self.fan) {
            remarks.push(format!(
                "With a probability of 90% it lies from {} to {}.",
                significant(*low, 4),
                significant(*high, 4)
            ));
        }
        remarks.push(rule(session.model()).into());
        let can_end = session.model().end.is_some();
        let long_run = match outlook.long_run {
            Some(_) if can_end => Some("∞ is the limit, given that the sequence lasts that long."),
            Some(_) => {
                Some("∞ is the stationary distribution: the long-run average, whatever the data.")
            }
            None if can_end || !session.model().terms().is_empty() => None,
            None => Some("This chain has several stationary distributions."),
        };
        remarks.extend(long_run.map(String::from));
        remarks
    }

    fn draw_table(&self, scene: &Scene, outlook: &Outlook, area: Rect, canvas: &mut Canvas) {
        let (model, theme, first) = (scene.model(), canvas.theme, scene.sequence().len() + 1);
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        let longest =
            widest(&model.states, 24).max(model.symbols().map_or(0, |all| widest(all, 24)));
        let label = (width / 5).clamp(2, longest.max(11) + 1);
        let cells = (first + MAX_STEPS).to_string().len().max(6) + 2;
        let across = (width.saturating_sub(label) / cells).saturating_sub(1).max(1);
        let page = text::page(self.ahead, outlook.steps.len(), across);
        let rows = height.saturating_sub(3);
        let shown =
            outlook.emissions.len().min(rows.saturating_sub(outlook.states.len()).max(rows / 2));
        let states = outlook.states.len().min(rows - shown);
        for (row, &state) in outlook.states[..states].iter().enumerate() {
            canvas.line(
                area,
                1 + row,
                Span::styled(short_name(&model.states, state, label - 1), theme.state(state)),
            );
        }
        for (row, &at) in outlook.emissions[..shown].iter().enumerate() {
            canvas.line(
                area,
                2 + states + row,
                text::fit(&emission_label(model, at, label - 1), label - 1),
            );
        }
        if states < model.states.len() || model.symbols().is_some_and(|all| shown < all.len()) {
            canvas.line(
                area,
                2 + states + shown,
                Span::styled("Some rows are left out.", theme.dim()),
            );
        }
        let steps = page.map(|at| ((first + at).to_string(), &outlook.steps[at], at == self.ahead));
        let long_run = outlook.long_run.iter().map(|column| (scene.spelled("∞"), column, false));
        for (place, (head, column, is_selected)) in steps.chain(long_run).enumerate() {
            let probability = |&value: &f64| {
                Span::styled(format!(" {}", text::share(value, cells - 2)), theme.shade(value))
            };
            let expected = |value: &f64| match model.symbols() {
                Some(_) => probability(value),
                None => format!(" {}", text::number(*value, cells - 2)).into(),
            };
            let style = if is_selected { theme.cursor() } else { theme.dim() };
            let head = Span::styled(format!(" {}", text::pad(&head, cells - 2)), style);
            let spans = [head].into_iter().chain(column.states[..states].iter().map(probability));
            let spans =
                spans.chain(["".into()]).chain(column.emissions[..shown].iter().map(expected));
            for (row, span) in spans.enumerate() {
                canvas.put(area, label + place * cells, row, Line::from(span));
            }
        }
    }
}
