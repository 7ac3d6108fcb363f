//! Which steps the overview shows, and how they fall on its columns.

use std::ops::Range;

/// The fewest steps in view.
const CLOSEST: usize = 12;

/// The zoom, and the first step in view.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::tui::analysis) struct Window {
    start: usize,
    /// `None` shows everything, however long it becomes.
    span: Option<usize>,
}

impl Window {
    pub fn steps(self, len: usize) -> Range<usize> {
        let span = self.span.unwrap_or(len).min(len);
        let start = self.start.min(len - span);
        start..start + span
    }

    /// Turns the page if the cursor has left it. Scrolling would resend the chart at every step.
    pub fn follow(&mut self, cursor: usize, len: usize) {
        let steps = self.steps(len);
        self.start = if steps.contains(&cursor) {
            steps.start
        } else {
            cursor.saturating_sub(steps.len() / 2)
        };
    }

    /// Shows `factor` times as many steps, and moves `anchor` a little toward the middle.
    pub fn zoom(&mut self, factor: f64, anchor: usize, len: usize) {
        let steps = self.steps(len);
        let span = ((steps.len() as f64 * factor).round() as usize).max(CLOSEST);
        let before =
            (2 * anchor.saturating_sub(steps.start) * span / steps.len().max(1) + span / 2) / 3;
        *self = Self { start: anchor.saturating_sub(before), span: (span < len).then_some(span) };
    }

    /// Shows `steps` in the middle half of the view.
    pub fn frame(&mut self, steps: Range<usize>) {
        let span = (2 * steps.len()).max(CLOSEST);
        *self =
            Self { start: steps.start.saturating_sub((span - steps.len()) / 2), span: Some(span) };
    }
}

/// A map between steps and screen columns. There may be more of either.
#[derive(Clone, Debug)]
pub(super) struct Ruler {
    pub steps: Range<usize>,
    pub columns: usize,
}

impl Ruler {
    /// The steps under `column`: at least one.
    pub fn under(&self, column: usize) -> Range<usize> {
        let edge =
            |column: usize| self.steps.start + column * self.steps.len() / self.columns.max(1);
        edge(column)..edge(column + 1).max(edge(column) + 1)
    }

    /// The columns that show `step`: at least one.
    pub fn over(&self, step: usize) -> Range<usize> {
        let offset = step.saturating_sub(self.steps.start);
        let edge = |offset: usize| (offset * self.columns).div_ceil(self.steps.len().max(1));
        edge(offset).min(edge(offset + 1).saturating_sub(1))..edge(offset + 1)
    }

    pub fn middle(&self, step: usize) -> usize {
        let columns = self.over(step);
        columns.start + columns.len() / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_step_is_under_the_columns_that_show_it() {
        for (len, columns) in (1..60).flat_map(|len| (1..40).map(move |columns| (len, columns))) {
            let ruler = Ruler { steps: 7..7 + len, columns };
            for step in ruler.steps.clone() {
                let mut over = ruler.over(step);
                assert!(!over.is_empty() && over.end <= columns);
                assert!(over.all(|column| ruler.under(column).contains(&step)));
            }
        }
    }

    #[test]
    fn zooming_keeps_the_anchor_in_view_down_to_single_steps_and_back() {
        let (mut window, len) = (Window::default(), 10_000_000);
        for factor in [[0.5; 30], [2.0; 30]].as_flattened() {
            window.zoom(*factor, 7_654_321, len);
            assert!(window.steps(len).contains(&7_654_321));
        }
        assert_eq!(window.steps(len), 0..len);
    }
}
