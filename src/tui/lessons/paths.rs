//! The paths in order of probability. Summing them is the slow way to P(O), and the lesson compares
//! its cost with that of the trellis.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::path_text::{differing_steps, mark, path_line, window};
use super::workspace::{self, Lesson, Task, Workspace};
use crate::engine::{Checkpoints, Engine};
use crate::explain::{Cell, Quantity};
use crate::math::{Wide, significant};
use crate::model::{Codes, Sequence};
use crate::tui::context::{Context, Scene, key};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::panes::why;
use crate::tui::session::Session;
use crate::tui::state::{Lit, Mark, Refusal};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the list of paths",
    keys: &[
        &key("j <Down>", "The next best path", |cx| select(cx, 1)).hint("↑↓ path"),
        &key("k <Up>", "The path before", |cx| select(cx, -1)),
        &key("G <End>", "The last path listed", |cx| select(cx, isize::MAX)),
        &key("g <Home>", "The best path", |cx| select(cx, isize::MIN)),
        &key("<Enter>", "Draw a path, starting from this one", redraw).hint("⏎ redraw it"),
        &key("<Esc>", "Leave", |cx| cx.close::<Paths>()),
    ],
    commands: &[],
};

/// The most paths that are listed, and the most steps in all of them together.
const MAX_PATHS: usize = 1024;
const MAX_TOTAL_STEPS: usize = 2_000_000;
/// The most state names on one page, so that turning it is quick on a slow link.
const PAGE_STEPS: usize = 100;

#[derive(Default)]
struct Paths {
    ranking: Task<Ranking>,
    selected: usize,
}

struct Ranking {
    paths: Vec<RankedPath>,
    /// Whether every possible path is listed.
    is_complete: bool,
    likelihood: Wide,
}

struct RankedPath {
    states: Codes,
    /// The joint probability of the path and the data.
    probability: Wide,
    /// The sum of the probabilities of this path and all the better ones.
    cumulative: Wide,
    /// The first step at which it differs from the best path.
    first_difference: Option<usize>,
    /// The number of steps at which it differs from the best path.
    differences: usize,
}

pub(super) fn open(cx: &mut Context) {
    cx.cursor.quantity = Quantity::Delta;
    workspace::open_on_data(cx, Paths::default());
}

fn rank(
    engine: &Engine,
    sequence: &Sequence,
    checkpoints: &Checkpoints,
) -> Result<Ranking, Refusal> {
    let count = (MAX_TOTAL_STEPS / sequence.len()).clamp(2, MAX_PATHS);
    let top = checkpoints.top_paths(engine, sequence, count + 1)?;
    let (mut cumulative, best) = (Wide::ZERO, top.states(0));
    let ranked = |rank| {
        let (states, probability) = (top.states(rank), Wide::from_ln(top.log_probability(rank)));
        cumulative = cumulative + probability;
        let first_difference = differing_steps(&states, &best).next();
        let differences = differing_steps(&states, &best).count();
        RankedPath { states, probability, cumulative, first_difference, differences }
    };
    let paths = (0..top.len().min(count)).map(ranked).collect();
    let likelihood = Wide::from_ln(checkpoints.score().log_likelihood);
    Ok(Ranking { paths, is_complete: top.len() <= count, likelihood })
}

fn select(cx: &mut Context, by: isize) {
    cx.with(|lesson: &mut Paths, cx| {
        let Some(Ranking { paths, .. }) = lesson.ranking.get() else { return };
        lesson.selected = lesson.selected.saturating_add_signed(by).min(paths.len() - 1);
        let path = &paths[lesson.selected];
        cx.session.go_to(path.first_difference.unwrap_or(cx.cursor.step));
    });
}

fn redraw(cx: &mut Context) {
    if let Some(states) = cx.layers.get::<Paths>().and_then(Paths::states).cloned() {
        super::drawing::open_from(cx, Some(states));
    }
}

impl Paths {
    fn states(&self) -> Option<&Codes> {
        Some(&self.ranking.get()?.paths.get(self.selected)?.states)
    }
}

impl Ranking {
    /// A path's probability, the cumulative probability, and the latter's share of P(O).
    fn figures(
        &self,
        RankedPath { probability, cumulative, .. }: &RankedPath,
        digits: usize,
    ) -> [String; 3] {
        let share = text::percent(*cumulative / self.likelihood);
        [significant(*probability, digits), significant(*cumulative, digits), share]
    }

    fn draw(&self, session: &Session, selected: usize, area: Rect, canvas: &mut Canvas) {
        let (theme, width, len) = (canvas.theme, usize::from(area.width), session.sequence().len());
        let most = if 3 * len < width { (PAGE_STEPS / len).clamp(4, 16) } else { 16 };
        let rows = usize::from(area.height).saturating_sub(2).min(most);
        let shown = text::page(selected, self.paths.len(), rows);
        let digits = if len > 8 && width < 80 { 3 } else { 5 };
        let mut rows = vec![
            [why::explainer(session).map_or("probability", |it| it.noun()), "sum", "so far"]
                .map(String::from),
        ];
        rows.extend(self.paths[shown.clone()].iter().map(|path| self.figures(path, digits)));
        let widths =
            [0, 1, 2].map(|at| rows.iter().map(|row| row[at].len() + 1).max().unwrap_or(0));
        let rank = shown.end.to_string().len();
        let room = width.saturating_sub(rank + widths.iter().sum::<usize>() + 3);
        // A path too long to list is described by the first step where it differs from the best.
        let (lists_states, best) = (window(session, room).len() == len, &self.paths[0].states);
        let used = if lists_states {
            path_line(session, best, None, 0..len, room).width()
        } else {
            room.min(24)
        };
        let bars = if room > used + 5 { (room - used).min(20) } else { 0 };
        let columns =
            |row: &[String; 3]| [0, 1, 2].map(|at| text::pad(&row[at], widths[at])).concat();
        let head = match used {
            _ if lists_states => text::pad("path", used),
            13.. => text::pad("steps changed", used),
            _ => text::pad("changes", used),
        };
        canvas.put(
            area,
            rank + 2,
            0,
            Span::styled(format!("{head} {}", columns(&rows[0])), theme.dim()),
        );
        for (row, at) in (1..).zip(shown.clone()) {
            let path = &self.paths[at];
            let style = if at == selected { theme.accent().bold() } else { theme.dim() };
            let pointer = if at == selected { "▸" } else { " " };
            let mut line = Line::from(Span::styled(format!("{pointer}{:rank$} ", at + 1), style));
            let (changes, is_roomy) = (path.differences, used >= 2 * len.to_string().len() + 9);
            match path.first_difference {
                _ if lists_states => {
                    line.extend(path_line(session, &path.states, Some(best), 0..len, room))
                }
                Some(step) if is_roomy => {
                    line.push_span(text::pad(&format!("{changes}, from t={}", step + 1), used))
                }
                Some(_) => line.push_span(text::pad(&changes.to_string(), used)),
                None => line.push_span(text::pad("the best", used)),
            }
            line.push_span(Span::styled(
                format!(" {}", columns(&rows[row])),
                if at == selected { style } else { Style::new() },
            ));
            let bar = bars as f64 * path.cumulative.share_of(self.likelihood);
            line.push_span(Span::styled("━".repeat(bar.round() as usize), style));
            canvas.line(area, row, line);
        }
        let listed = self.paths.last().map_or(Wide::ZERO, |last| last.cumulative) / self.likelihood;
        let name = if session.model().normalized { "P(O)" } else { "Z" };
        let (count, whole) = (self.paths.len(), significant(self.likelihood, 6));
        let these = if self.is_complete { "All" } else { "These" };
        let sum = format!("{these} {count}: {} of {name} = {whole}", text::percent(listed));
        let more = ["  ↓ more", " ↓"]
            .into_iter()
            .find(|more| text::width(&sum) + text::width(more) <= width);
        let more = more.filter(|_| shown.end < count).unwrap_or("");
        let sum = [Span::styled(sum, Style::new().bold()), Span::styled(more, theme.accent())];
        canvas.line(area, shown.len() + 1, Line::from_iter(sum));
    }
}

/// Sentences on the number of paths, and on the multiplications with and without the trellis.
fn costs(session: &Session) -> [String; 4] {
    let (states, steps) = (session.model().states.len() as f64, session.sequence().len() as f64);
    let paths = Wide::from_ln(steps * states.ln());
    let count = |value: Wide| significant(value, if value.to_f64() < 1e6 { 6 } else { 2 });
    let stays = session.model().transitions.durations().map_or(0.0, |it| it.max() as f64 * states);
    let (slow, fast) = (paths * Wide::from(steps), Wide::from(steps * (states * states + stays)));
    let trellis = if stays > 0.0 { "T(N²+N·max)" } else { "T·N²" };
    [
        format!("Nᵀ = {} paths", count(paths)),
        format!("By path: T·Nᵀ = {}", count(slow)),
        format!("Trellis: {trellis} = {}", count(fast)),
        match slow > fast {
            true => format!(
                "That is {} times fewer products, since paths share their prefixes.",
                count(slow / fast)
            ),
            false => "The trellis pays off on longer data.".into(),
        },
    ]
}

impl Lesson for Paths {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let title = match self.ranking.get() {
            Some(Ranking { paths, is_complete: true, .. }) => {
                format!("All {} possible paths, best first", paths.len())
            }
            Some(Ranking { paths, .. }) => {
                format!("The best {}; the rest are left out", paths.len())
            }
            None => "The best paths".into(),
        };
        let workspace = Workspace::draw(scene, canvas, &title, "The work");
        workspace.draw_remarks(canvas, &costs(scene));
        if let Some(ranking) = self.ranking.get_or_explain(workspace.main, canvas) {
            ranking.draw(scene, self.selected, workspace.main, canvas);
        }
    }

    fn mark(&self, _: &Session, cell: Cell) -> Option<Mark> {
        mark(self.states()?, cell)
    }

    fn lit(&self, _: &Session) -> Option<Lit> {
        Some(Lit::default())
    }

    fn refresh(&mut self, cx: &mut Context) {
        self.ranking.keep_current(cx, |lesson: &mut Self| &mut lesson.ranking, rank);
        if let Some(Ranking { paths, .. }) = self.ranking.get() {
            self.selected = self.selected.min(paths.len() - 1);
            cx.cursor.state = paths[self.selected].states.get(cx.cursor.step).unwrap_or(0);
        }
    }
}
