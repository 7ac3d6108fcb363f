//! A list of the sequences, with the log-likelihood of each.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::keys::{LEAVE, NEXT, PREVIOUS};
use crate::files::output::{Grid, Value};
use crate::tui::analysis::overview::digest::Spread;
use crate::tui::analysis::table::{self, ColumnHeading, List, ListState};
use crate::tui::context::{Context, Scene, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::state::ViewAction;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Sequences",
    keys: &[
        &Sequences::DOWN,
        &Sequences::UP,
        &Sequences::PAGE_DOWN,
        &Sequences::PAGE_UP,
        &Sequences::FIRST,
        &Sequences::LAST,
        &Sequences::SORT_NEXT,
        &Sequences::SORT_PREVIOUS,
        &Sequences::REVERSE,
        &key_in("<Enter>", "Open this sequence", open).hint("⏎ open"),
        &NEXT,
        &PREVIOUS,
        &LEAVE,
    ],
    commands: &[],
};

#[derive(Default)]
pub(super) struct Sequences {
    table: ListState,
    rows: Vec<Row>,
    /// The revision that the scores in `rows` were computed at.
    scored: Option<u64>,
    sorted_by: usize,
}

impl List for Sequences {
    /// In the data's order, by name, by length, by ln P and by ln P per step.
    const SORTABLE_COLUMNS: usize = 5;

    fn table(&mut self) -> &mut ListState {
        &mut self.table
    }
}

struct Row {
    sequence: usize,
    steps: usize,
    log_likelihood: f64,
}

impl Row {
    fn per_step(&self) -> f64 {
        self.log_likelihood / self.steps.max(1) as f64
    }
}

pub(super) fn refresh(cx: &mut Context<Sequences>) {
    let Sequences { table, scored, sorted_by, .. } = *cx.own;
    let mut rows = std::mem::take(&mut cx.own.rows);
    let (data, revision) = (cx.data(), cx.revision());
    let only =
        cx.checkpoints().filter(|_| data.len() == 1).map(|checkpoints| [checkpoints.score()]);
    let scores =
        cx.scores().or(only.as_ref().map(|only| &only[..])).filter(|_| scored != Some(revision));
    if let Some(scores) = scores {
        let row = |sequence: usize| Row {
            sequence,
            steps: data[sequence].len(),
            log_likelihood: scores[sequence].log_likelihood,
        };
        rows = (0..data.len()).map(row).collect();
    } else if rows.len() != data.len() {
        rows.clear();
    }
    if scores.is_some() || sorted_by != table.sort {
        // The longest sequences come first, or those with the lowest ln P.
        rows.sort_by(|a, b| match table.sort {
            0 => a.sequence.cmp(&b.sequence),
            1 => data[a.sequence].name.cmp(&data[b.sequence].name),
            2 => b.steps.cmp(&a.steps),
            3 => a.log_likelihood.total_cmp(&b.log_likelihood),
            _ => a.per_step().total_cmp(&b.per_step()),
        });
    }
    let selected = table.selected.min(data.len() - 1);
    let table = ListState { len: rows.len(), selected, ..table };
    let scored = scores.map(|_| revision).or(scored);
    *cx.own = Sequences { table, rows, scored, sorted_by: table.sort };
}

fn open(cx: &mut Context<Sequences>) {
    let Sequences { table, rows, .. } = &*cx.own;
    if let Some(&Row { sequence, .. }) = rows.get(table.index(table.selected)) {
        cx.go_to_sequence(sequence);
        cx.request_view(ViewAction::Close);
    }
}

pub(super) fn draw(scene: &Scene<Sequences>, area: Rect, canvas: &mut Canvas) {
    let (Sequences { table, rows, scored, .. }, theme) = (scene.own, canvas.theme);
    let inner = canvas.frame(area, "Sequences", true);
    let is_final = *scored == Some(scene.revision());
    let caption = match is_final {
        true => Span::styled(text::grouped(rows.len()), theme.dim()),
        false => Span::styled("updating…", theme.lit()),
    };
    canvas.caption(area, 0, caption);
    let number = |title, width| ColumnHeading { title, width, is_text: false };
    let name = usize::from(inner.width).saturating_sub(58).clamp(8, 32);
    let headings = [
        number("no.", 7),
        ColumnHeading { title: "name", width: name, is_text: true },
        number("steps", 11),
        number("ln P", 10),
        number("per step", 10),
    ];
    let finite = rows.iter().map(Row::per_step).filter(|value| value.is_finite());
    let Spread { low, high, .. } = Spread::over(finite);
    let room = usize::from(inner.width).saturating_sub(name + 48).min(60);
    let style = if is_final { Default::default() } else { theme.dim() };
    table.draw::<Sequences>(&headings, inner, canvas, |index| {
        let row = &rows[index];
        let mark = if row.sequence == scene.cursor.sequence { "▸" } else { "" };
        let score = |value: f64| match value.is_finite() {
            true => Span::styled(text::number(value, 10), style),
            false => Span::styled("impossible", theme.warning()),
        };
        vec![
            Span::styled(format!("{mark}{}", text::grouped(row.sequence + 1)), theme.dim()),
            scene.data()[row.sequence].name.clone().into(),
            text::grouped(row.steps).into(),
            score(row.log_likelihood),
            score(row.per_step()),
            Span::styled(table::thin_bar((row.per_step() - low) / (high - low), room), theme.dim()),
        ]
    });
}

/// The list, in its present order.
pub(super) fn grid(scene: &Scene<Sequences>) -> Grid {
    let Sequences { table, rows, .. } = scene.own;
    let row = |row: &Row| {
        let name = Value::Text(scene.data()[row.sequence].name.clone());
        (
            (row.sequence + 1).to_string(),
            vec![
                name,
                Value::Count(row.steps),
                Value::Nats(row.log_likelihood),
                Value::Number(row.per_step()),
            ],
        )
    };
    Grid {
        corner: "sequence".into(),
        titles: ["name", "steps", "ln P", "per step"].map(String::from).into(),
        rows: (0..rows.len()).map(|at| row(&rows[table.index(at)])).collect(),
    }
}
