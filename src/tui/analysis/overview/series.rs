//! The data's columns, one above another, each coloured by Viterbi's states.

use std::ops::Range;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::digest::{Bin, Digest, Spread};
use super::signal::Signal;
use super::window::Ruler;
use crate::tui::draw::{Canvas, text};
use crate::tui::plot::{self, Plot};

/// A share is smoothed over at least this many steps, since over fewer it is mostly noise.
const SMOOTH: usize = 16;
/// The rows that a line needs to show its shape and the ends of its axis.
const LINE_ROWS: usize = 3;

fn least_rows(signal: &Signal) -> usize {
    if signal.is_density() { 1 } else { LINE_ROWS }
}

/// The rows that show every one of `signals`.
pub(super) fn wanted_rows(signals: &[Signal]) -> usize {
    signals.iter().map(least_rows).sum()
}

pub(super) struct Series<'a> {
    pub digest: &'a Digest,
    pub steps: Range<usize>,
    /// Where the labels go.
    pub gutter: Rect,
}

impl Series<'_> {
    /// Draws as many of `signals` as `area` has room for.
    pub fn draw(&self, signals: &[Signal], area: Rect, canvas: &mut Canvas) {
        let fitting = (2..=signals.len())
            .rfind(|&count| wanted_rows(&signals[..count]) <= area.height.into());
        let signals = &signals[..fitting.unwrap_or(1)];
        let bins = |columns| self.digest.columns(&Ruler { steps: self.steps.clone(), columns });
        // A line has two dots in each cell, and a bar has one.
        let width = usize::from(area.width);
        let by_dot = bins(self.steps.len().min(2 * width));
        let by_cell = if signals.iter().any(Signal::is_density) { bins(width) } else { Vec::new() };
        let rows = signals.iter().map(|signal| Constraint::Fill(least_rows(signal) as u16));
        for (index, &strip) in Layout::vertical(rows).split(area).iter().enumerate() {
            let gutter = Rect { y: strip.y, height: strip.height, ..self.gutter };
            match signals[index].is_density() {
                true => draw_density(&by_cell, index, strip, canvas),
                false => self.draw_line(&by_dot, index, &signals[index], gutter, strip, canvas),
            }
            let middle = usize::from(strip.height).saturating_sub(1) / 2;
            draw_label(gutter, middle, &signals[index].label, Style::new(), canvas);
        }
    }

    fn draw_line(
        &self,
        bins: &[Bin],
        index: usize,
        signal: &Signal,
        gutter: Rect,
        area: Rect,
        canvas: &mut Canvas,
    ) {
        let radius = (SMOOTH * bins.len() / self.steps.len().max(1)).min(bins.len() / 8) / 2;
        let smoothed = |at: usize| {
            let near = &bins[at.saturating_sub(radius)..bins.len().min(at + radius + 1)];
            let all =
                near.iter().map(|bin| bin.values(index).spread).fold(Spread::EMPTY, Spread::join);
            all.mean().map_or(Spread::EMPTY, Spread::of)
        };
        let shown = |at: usize| {
            if signal.is_share() { smoothed(at) } else { bins[at].values(index).spread }
        };
        let spreads: Vec<_> = (0..bins.len()).map(shown).collect();
        let Some((low, high)) = scale(&spreads) else { return };
        let (plot, theme) =
            (Plot { area, x: 0.0..bins.len() as f64, y: plot::extent(low, high) }, canvas.theme);
        let styles: Vec<_> = bins.iter().map(|bin| state_style(bin, canvas)).collect();
        let point = |at: usize| Some((at as f64 + 0.5, spreads[at].mean()?));
        // A line that joins two different states is grey.
        let join = |at: usize| {
            let style = if styles[at - 1] == styles[at] { styles[at] } else { theme.border() };
            Some(([point(at - 1)?, point(at)?], style))
        };
        let mut lines: Vec<_> = (1..bins.len()).filter_map(join).collect();
        let joins = lines.len();
        for (at, from) in (0..bins.len()).filter_map(|at| Some((at, point(at)?))) {
            for (end, state) in
                [spreads[at].low, spreads[at].high].into_iter().zip(bins[at].values(index).extremes)
            {
                let style = state.map_or(styles[at], |state| theme.state(state as usize));
                lines.push(([from, (from.0, end)], style));
            }
        }
        // A cell holds two vertical strokes and has one colour, so the longer one is drawn last.
        let length = |[from, to]: [plot::Point; 2]| (to.1 - from.1).abs();
        lines[joins..].sort_by(|a, b| length(a.0).total_cmp(&length(b.0)));
        plot.coloured_lines(canvas, &lines);
        for (at, spread) in spreads.iter().enumerate() {
            for ((is_clipped, edge, mark), state) in
                [(spread.high > high, high, "▲"), (spread.low < low, low, "▼")]
                    .into_iter()
                    .zip(bins[at].values(index).extremes.into_iter().rev())
            {
                let (column, row) = plot.cell_at(at as f64 + 0.5, edge);
                if is_clipped {
                    canvas.put(
                        area,
                        column,
                        row,
                        Span::styled(
                            mark,
                            state.map_or(styles[at], |state| theme.state(state as usize)),
                        ),
                    );
                }
            }
        }
        if usize::from(area.height) >= LINE_ROWS {
            let label = |value: f64| match signal.is_share() {
                true => format!("{:.0}%", 100.0 * value),
                false => text::number(value, 7),
            };
            draw_label(gutter, 0, &label(high), theme.dim(), canvas);
            draw_label(gutter, usize::from(area.height) - 1, &label(low), theme.dim(), canvas);
        }
    }
}

fn state_style(bin: &Bin, canvas: &Canvas) -> Style {
    bin.main_state().map_or(canvas.theme.dim(), |state| canvas.theme.state(state))
}

/// A bar in each cell, as high as the share of its steps at which the signal is 1.
fn draw_density(bins: &[Bin], index: usize, area: Rect, canvas: &mut Canvas) {
    // The top eighth stays clear, to separate this track from the one above.
    let eighth = 1.0 / (8.0 * f64::from(area.height));
    let height = |bin: &Bin| {
        let share = bin.values(index).spread.mean().filter(|&share| share > 0.0);
        share.map_or(0.0, |share| (share * (1.0 - eighth)).max(eighth))
    };
    let mut x = area.x;
    for run in bins.chunk_by(|a, b| a.main_state() == b.main_state()) {
        let part = Rect { x, width: run.len() as u16, ..area };
        plot::columns(canvas, part, run.iter().map(height), state_style(&run[0], canvas));
        x = part.right();
    }
}

/// The ends of the vertical axis: the range of the values, less outliers so far out that they would
/// flatten the rest. `None` if there are no values.
fn scale(spreads: &[Spread]) -> Option<(f64, f64)> {
    let sorted = |end: fn(&Spread) -> f64| {
        let mut ends: Vec<_> = spreads.iter().filter(|spread| spread.count > 0).map(end).collect();
        ends.sort_by(f64::total_cmp);
        ends
    };
    let (lows, highs) = (sorted(|spread| spread.low), sorted(|spread| spread.high));
    let last = lows.len().checked_sub(1)?;
    let tail = if last < 10 { 0 } else { 1 + last / 50 };
    let (low, high) = (lows[tail], highs[last - tail]);
    let margin = if high > low { 2.0 * (high - low) } else { f64::INFINITY };
    let low = lows.into_iter().find(|&end| end >= low - margin)?;
    Some((low, highs.into_iter().rfind(|&end| end <= high + margin)?))
}

/// The height at which to draw `share`, so that only 0 looks empty and only 1 looks full.
pub(super) fn visible(share: f64) -> f64 {
    if share > 0.0 && share < 1.0 { share.clamp(0.125, 0.875) } else { share }
}

/// Writes a label at the right of `gutter`.
pub(super) fn draw_label(gutter: Rect, row: usize, label: &str, style: Style, canvas: &mut Canvas) {
    canvas.right(gutter, row, Line::styled(text::fit(label, gutter.width.into()), style));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_far_outlier_is_left_off_the_scale() {
        let with = |odd: f64, rest: fn(u32) -> f64| {
            scale(&Vec::from_iter((0..99).map(rest).chain([odd]).map(Spread::of)))
        };
        assert_eq!(with(1e20, |at| f64::from(at % 10)), Some((0.0, 9.0)));
        assert_eq!(with(-20.0, |at| f64::from(at % 10)), Some((0.0, 9.0)));
        assert_eq!(with(20.0, |at| f64::from(at % 10)), Some((0.0, 20.0)));
        assert_eq!(with(400.0, |_| 0.0), Some((0.0, 400.0)));
        assert_eq!(scale(&[Spread::EMPTY]), None);
    }
}
