//! The lines between columns: those that feed the cursor's cell, and the Viterbi path.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::page::{GUTTER, Page};
use crate::explain::{Cell, Quantity};
use crate::tui::draw::{Canvas, glyphs};
use crate::tui::state::Mark;

impl Page<'_> {
    /// The line that `cell` is drawn on, if it is in view.
    fn line(&self, cell: Cell) -> Option<usize> {
        let row = self.rows.iter().find(|row| Cell { step: cell.step, ..row.cell } == cell)?;
        self.steps.contains(&cell.step).then_some(row.line)
    }

    /// Joins `sources`, the weightiest first, to `target` in the next column or the one before.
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
                true if is_input && self.line(sources[0]) == Some(line) => "━",
                true => "─",
                false => " ",
            };
            let head = match (line == end, is_input, is_forward) {
                (false, ..) => " ",
                (true, false, _) => "─",
                (true, true, true) => "▶",
                (true, true, false) => "◀",
            };
            let (ends, sides) = match is_forward {
                true => ([tail, head], [is_source, line == end]),
                false => ([head, tail], [line == end, is_source]),
            };
            let middle = glyphs::junction([line > top, line < bottom, sides[0], sides[1]]);
            let parts = [ends[0], middle, ends[1]].map(|part| Span::styled(part, style));
            canvas.put(self.area, left, line, Line::from_iter(parts));
        }
    }
}

pub(super) fn draw(page: &Page, canvas: &mut Canvas) {
    let (cx, target) = (page.scene, page.scene.cell());
    let feeds =
        |cell: &Cell| cell.quantity == target.quantity && cell.step.abs_diff(target.step) == 1;
    let mut sources: Vec<_> = page.lit.cells.iter().copied().filter(feeds).collect();
    let from = sources.first().map(|source| source.step);
    sources.retain(|source| Some(source.step) == from);
    let path = cx
        .checkpoints()
        .and_then(|checkpoints| checkpoints.path())
        .filter(|_| target.quantity == Quantity::Delta);
    let on_path = |step: usize| {
        let cell = Cell { step, state: path?.states.get(step)?, ..target };
        (page.mark(cell) != Some(Mark::Hidden)).then_some(cell)
    };
    // A mode that marks cells may be building the path up, and must not have it given away.
    if !cx.is_crowded() && cx.layers.iter().all(|layer| layer.highlights(cx).is_none()) {
        for step in page.steps.clone().skip(1).filter(|&step| step != target.step || from.is_none())
        {
            if let Some((before, cell)) = on_path(step - 1).zip(on_path(step)) {
                page.join(&[before], cell, false, canvas.theme.state(cell.state), canvas);
            }
        }
    }
    page.join(&sources, target, true, canvas.theme.lit(), canvas);
}
