//! The states as boxes in a row. Transitions to the right are drawn above them, and those to the
//! left below. Each box has its self-loop on top and its emissions inside.

mod emissions;

use std::collections::BTreeMap;
use std::ops::Range;

use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

use super::workspace;
use crate::figures::FigureKind;
use crate::math::significant;
use crate::model::Model;
use crate::tui::context::{Context, Layer, Scene, key};
use crate::tui::draw::{Canvas, glyphs, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::{short_name, widest};
use crate::tui::session::Session;
use crate::tui::session::at_step::AtStep;
use crate::tui::state::Place;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the state diagram",
    keys: &[
        &key("l <Right> j <Down>", "Highlight the next state's transitions", |cx| select(cx, 1))
            .hint("←→ state"),
        &key("h <Left> k <Up>", "Highlight the previous state's transitions", |cx| select(cx, -1)),
        &key("<Esc>", "Leave", |cx| cx.close::<Diagram>()).hint("Esc leave"),
    ],
    commands: &[],
};

/// The rows of a box with no emissions, and of a self-loop.
const BOX_ROWS: usize = 5;
const LOOP_ROWS: usize = 2;
/// The columns between two boxes, where the arrows' labels are written.
const GAP: usize = 6;

struct Diagram;

pub(super) fn open(cx: &mut Context) {
    workspace::open(cx, Diagram);
}

fn select(session: &mut Session, by: isize) {
    session.cursor.state =
        session.cursor.state.saturating_add_signed(by).min(session.model().states.len() - 1);
}

/// A transition between two positions in the row. Its horizontal part is `level` rows from the
/// boxes.
struct Arrow {
    from: usize,
    to: usize,
    level: usize,
}

/// The nonzero transitions in one direction. Short arrows nest inside long ones, and arrows that do
/// not overlap share a level.
fn arrows(model: &Model, shown: &Range<usize>, rightward: bool) -> Vec<Arrow> {
    let (mut arrows, mut heights) = (Vec::new(), vec![0; shown.len()]);
    for span in 1..shown.len() {
        for left in 0..shown.len() - span {
            let (from, to) = if rightward { (left, left + span) } else { (left + span, left) };
            if model.transitions.matrix()[(shown.start + from, shown.start + to)] > 0.0 {
                let gaps = &mut heights[left..left + span];
                // An arrow that passes over a box also clears its self-loop.
                let least = if rightward && span > 1 { LOOP_ROWS } else { 1 };
                let level = gaps.iter().max().map_or(1, |highest| highest + 1).max(least);
                gaps.fill(level);
                arrows.push(Arrow { from, to, level });
            }
        }
    }
    arrows
}

fn height(arrows: &[Arrow]) -> usize {
    arrows.iter().map(|arrow| arrow.level + 1).max().unwrap_or(0)
}

/// The layout of the boxes. `width` and `height` are those of one box.
struct BoxRow<'a> {
    model: &'a Model,
    area: Rect,
    shown: Range<usize>,
    left: usize,
    top: usize,
    width: usize,
    height: usize,
}

impl BoxRow<'_> {
    fn x(&self, place: usize) -> usize {
        self.left + place * (self.width + GAP)
    }

    /// The column where the arrow to or from `other` meets the box at `place`. The nearer `other`
    /// is, the nearer that column is to a corner.
    fn port(&self, place: usize, other: usize) -> usize {
        let pitch = if self.width >= 2 * self.shown.len() + 10 { 2 } else { 1 };
        match other < place {
            true => self.x(place) + 1 + pitch * (place - other - 1),
            false => self.x(place) + self.width - 2 - pitch * (other - place - 1),
        }
    }

    fn draw_box(&self, session: &Session, place: usize, canvas: &mut Canvas) {
        let (model, state, theme) = (self.model, self.shown.start + place, canvas.theme);
        let (x, y) = (self.area.x + self.x(place) as u16, self.area.y + self.top as u16);
        let frame = Rect::new(x, y, self.width as u16, self.height as u16).intersection(self.area);
        let style = if state == session.cursor.state { theme.state(state) } else { theme.border() };
        let block = Block::bordered().border_type(BorderType::Rounded);
        block.border_style(style).render(frame, canvas.buffer);
        let (cells, brief) = (self.width - 2, |value: f64| significant(value, 3));
        let mut ends = format!("π {}", brief(model.start[state]));
        ends.extend(model.end.as_ref().map(|end| format!(" end {}", brief(end[state]))));
        let stay = model.dwell(state).map_or("∞".into(), brief);
        let stay = match (self.draw_loop(session, place, canvas), model.transitions.durations()) {
            (Some(label), _) => format!("↻ {label}"),
            (None, _) if !model.normalized => String::new(),
            (None, Some(durations)) => format!("stay {stay}, {}", durations.kind()),
            (None, None) => format!("stay {stay}"),
        };
        let lines = [
            (short_name(&model.states, state, cells), theme.state(state).bold()),
            (ends, theme.dim()),
            (stay, theme.dim()),
        ];
        for (row, (label, style)) in lines.into_iter().enumerate() {
            let label = text::centre(&session.spelled(&label), cells);
            canvas.put(frame, 1, 1 + row, Span::styled(label, style));
        }
        if self.height > BOX_ROWS {
            let rule = format!("├{}┤", "─".repeat(cells));
            canvas.line(frame, BOX_ROWS - 1, Span::styled(rule, style));
            let margin = usize::from(cells >= 16);
            let (width, rows) = (cells - 2 * margin, self.height - BOX_ROWS - 1);
            let inner = frame.inner(Margin::new(1 + margin as u16, 0));
            let lines = emissions::lines(model, state, width, rows, theme);
            for (row, line) in lines.into_iter().enumerate() {
                canvas.line(inner, BOX_ROWS + row, line);
            }
        }
        canvas.on_click(frame, move |cx, _| cx.cursor.state = state);
    }

    /// Draws the self-loop of the box at `place`, between the ports of the other arrows. If there
    /// is one but no room for it, its probability is returned for the box to show.
    fn draw_loop(&self, session: &Session, place: usize, canvas: &mut Canvas) -> Option<String> {
        let state = self.shown.start + place;
        let probability = self.model.transitions.matrix()[(state, state)];
        let label = (probability > 0.0).then(|| text::number(probability, GAP - 1))?;
        let last = self.shown.len() - 1;
        let left = 1 + if place > 0 { self.port(place, 0) } else { self.x(place) };
        let right =
            if place < last { self.port(place, last) } else { self.x(place) + self.width - 1 };
        let Some(spare) = right.checked_sub(left + label.len() + 2) else { return Some(label) };
        let dash = if spare >= 4 { "─" } else { "" };
        let inside = format!("{dash}{label}{dash}");
        let (width, style) = (text::width(&inside), canvas.theme.state(state));
        let x = (self.x(place) + (self.width - width - 2) / 2).clamp(left, right - width - 2);
        let style = if state == session.cursor.state { style.bold() } else { style };
        canvas.put(self.area, x, self.top - 2, Span::styled(format!("╭{inside}╮"), style));
        canvas.put(self.area, x, self.top - 1, Span::styled(format!("│{:width$}▼", ""), style));
        None
    }

    fn draw_arrows(
        &self,
        session: &Session,
        arrows: &[Arrow],
        is_above: bool,
        canvas: &mut Canvas,
    ) {
        let y = |level: usize| {
            if is_above { self.top - 1 - level } else { self.top + self.height + level }
        };
        let style = |from: usize| match self.shown.start + from {
            state if state == session.cursor.state => canvas.theme.state(state).bold(),
            state => canvas.theme.state(state),
        };
        // For each cell: whether a line leaves it away from the boxes, towards them, to the left
        // and to the right, and its style.
        let mut cells: BTreeMap<(usize, usize), ([bool; 4], Style)> = BTreeMap::new();
        let mut labels = Vec::new();
        for &Arrow { from, to, level } in arrows {
            let (tail, head) = (self.port(from, to), self.port(to, from));
            let mut add = |x, level, sides: [bool; 4]| {
                let cell = cells.entry((x, level)).or_insert(([false; 4], style(from)));
                cell.0 = std::array::from_fn(|side| cell.0[side] || sides[side]);
            };
            for (x, rung) in
                [tail, head].into_iter().flat_map(|x| (0..=level).map(move |at| (x, at)))
            {
                add(x, rung, [rung < level, true, false, false]);
            }
            let (left, right) = (tail.min(head), tail.max(head));
            (left..=right).for_each(|x| add(x, level, [false, false, x > left, x < right]));
            let probability =
                self.model.transitions.matrix()[(self.shown.start + from, self.shown.start + to)];
            let label = text::number(probability, GAP - 1);
            let gap = if is_above { self.x(from + 1) } else { self.x(from) } - GAP;
            labels.push((
                gap + (GAP - label.len().min(GAP)) / 2,
                level,
                Span::styled(label, style(from)),
            ));
            labels.push((head, 0, Span::styled(if is_above { "▼" } else { "▲" }, style(from))));
        }
        for ((x, level), ([out, back, left, right], style)) in cells {
            let sides = if is_above { [out, back, left, right] } else { [back, out, left, right] };
            canvas.put(self.area, x, y(level), Span::styled(glyphs::junction(sides), style));
        }
        for (x, level, span) in labels {
            canvas.put(self.area, x, y(level), span);
        }
    }
}

impl Layer for Diagram {
    type Own = ();

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Screen;
    const IS_LESSON: bool = true;
    const FIGURE: Option<FigureKind> = Some(FigureKind::Diagram);

    fn draw(&self, scene: &Scene, frame: Rect, canvas: &mut Canvas) {
        let at_step = AtStep::of_chain(scene);
        let model = at_step.as_ref().map_or(&**scene.model(), |at| &at.model);
        let area = canvas.frame(frame, AtStep::title("State diagram", at_step.as_ref()), true);
        let (width, rows) = (usize::from(area.width), usize::from(area.height));
        let widest_box = (widest(&model.states, 32) + 4)
            .max(model.symbols().map_or(0, |all| widest(all, 26) + 14))
            .max(if width > 140 { 32 } else { 24 });
        let fitting = |count: usize| {
            let shown = text::page(scene.cursor.state, model.states.len(), count);
            let [above, under] = [true, false].map(|rightward| arrows(model, &shown, rightward));
            let cells = ((width + GAP) / count).saturating_sub(GAP).min(widest_box);
            let arrows = height(&above).max(LOOP_ROWS) + height(&under);
            let listed = emissions::rows(model).min(rows.saturating_sub(arrows + BOX_ROWS + 2));
            let box_height = BOX_ROWS + if listed > 0 { 1 + listed } else { 0 };
            let needed = arrows + box_height;
            let fits = cells >= (count + 2).max(10) && needed < rows;
            fits.then(|| {
                let left = (width + GAP - count * (cells + GAP)) / 2;
                let top = (rows - 1 - needed) / 2 + height(&above).max(LOOP_ROWS);
                (
                    BoxRow { model, area, shown, left, top, width: cells, height: box_height },
                    above,
                    under,
                )
            })
        };
        let Some((row, above, under)) = (1..=model.states.len().min(12)).rev().find_map(fitting)
        else {
            canvas.prose(area, 0, "The screen is too small for a diagram.", canvas.theme.dim());
            return;
        };
        (0..row.shown.len()).for_each(|place| row.draw_box(scene, place, canvas));
        row.draw_arrows(scene, &above, true, canvas);
        row.draw_arrows(scene, &under, false, canvas);
        let chain = match model.transitions.durations() {
            _ if !model.normalized => "arrows: weights   π: start",
            _ if model.transitions.rates().is_some() => {
                "arrows: rates   π: start   stay: mean time"
            }
            Some(_) => "arrows: where a stay ends   π: start   stay: mean steps",
            None if model.end.is_some() => "arrows: A   π: start   stay: mean steps, with no end",
            None => "arrows: A   π: start   stay: mean steps, 1 / (1 − a(i → i))",
        };
        let legend =
            [chain].into_iter().chain(emissions::legend(model)).collect::<Vec<_>>().join("   ");
        canvas.line(
            area,
            rows - 1,
            Span::styled(text::centre(&scene.spelled(&legend), width), canvas.theme.dim()),
        );
        if row.shown.len() < model.states.len() {
            let (first, last, all) = (row.shown.start + 1, row.shown.end, model.states.len());
            let cut = format!("only states {first} to {last} of {all}, and the moves among them");
            let cut = if cut.len() + 30 < width { cut } else { format!("{first}–{last}/{all}") };
            canvas.caption(frame, 0, Line::from(cut).italic());
        }
    }
}
