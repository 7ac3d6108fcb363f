//! The lines between the table's columns: the inputs of the cursor's cell, and the Viterbi path.

use ratatui::style::Style;
use ratatui::text::Span;

use super::marks;
use super::table::{GUTTER, Table};
use crate::explain::{Cell, Quantity};
use crate::tui::draw::{Canvas, glyphs};
use crate::tui::state::Mark;

impl Table<'_> {
    /// The line that `cell` is drawn on, if it is in view.
    fn line(&self, cell: Cell) -> Option<usize> {
        let row = self
            .rows
            .iter()
            .find(|row| !row.is_psi && Cell { step: cell.step, ..row.cell } == cell)?;
        self.cells.steps.contains(&cell.step).then_some(row.line)
    }

    /// Joins `sources`, the largest first, to `target` in the next column or the one before.
    fn join(
        &self,
        sources: &[Cell],
        target: Cell,
        is_input: bool,
        style: Style,
        canvas: &mut Canvas,
    ) {
        let lines: Vec<_> = sources.iter().filter_map(|&source| self.line(source)).collect();
        let (Some(end), false) = (self.line(target), lines.is_empty()) else { return };
        let is_forward = sources[0].step < target.step;
        let (top, bottom) =
            lines.iter().fold((end, end), |(top, bottom), &line| (top.min(line), bottom.max(line)));
        let left = self.left(sources[0].step.max(target.step)) - GUTTER;
        for line in top..=bottom {
            let is_source = lines.contains(&line);
            let tail = match is_source {
                true if self.line(sources[0]) == Some(line) => "━",
                true => "─",
                false => " ",
            };
            let head = match (line == end, is_input, is_forward) {
                (false, ..) => " ",
                (true, false, _) => "━",
                (true, true, true) => "▶",
                (true, true, false) => "◀",
            };
            let (ends, sides) = match is_forward {
                true => ([tail, head], [is_source, line == end]),
                false => ([head, tail], [line == end, is_source]),
            };
            let junction = if is_input { glyphs::junction } else { glyphs::heavy_junction };
            let middle = junction([line > top, line < bottom, sides[0], sides[1]]);
            for (x, part) in (left..).zip([ends[0], middle, ends[1]]).filter(|it| it.1 != " ") {
                canvas.put(self.area, x, line, Span::styled(part, style));
            }
        }
    }
}

pub(super) fn draw(table: &Table, canvas: &mut Canvas) {
    let (cells, scene) = (table.cells, table.cells.scene);
    let target = scene.cell();
    let feeds =
        |cell: &Cell| cell.quantity == target.quantity && cell.step.abs_diff(target.step) == 1;
    let mut sources: Vec<_> = cells.lit.cells.iter().copied().filter(feeds).collect();
    let from = sources.first().map(|source| source.step);
    sources.retain(|source| Some(source.step) == from);
    table.join(&sources, target, true, canvas.theme.lit(), canvas);
    if scene.is_crowded() || target.quantity == Quantity::Xi {
        return;
    }
    let on_path = |step: usize| {
        let mut column = (0..scene.model().states.len()).map(|at| target.quantity.at(step, at));
        column.find(|&it| cells.mark(it) == Some(Mark::Chosen) || marks::is_on_best_path(scene, it))
    };
    for step in cells.steps.clone().skip(1) {
        let Some((before, cell)) = on_path(step - 1).zip(on_path(step)) else { continue };
        // The heavy line of the cursor's largest input may be this part of the path already.
        let is_drawn = [(before, cell), (cell, before)]
            .iter()
            .any(|(source, end)| sources.first() == Some(source) && *end == target);
        if !is_drawn {
            table.join(&[before], cell, false, canvas.theme.state(cell.state), canvas);
        }
    }
}
