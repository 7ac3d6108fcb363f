//! Curves in braille dots and bars in blocks, drawn straight onto the canvas.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};

use crate::math::significant;
use crate::tui::draw::{Canvas, Theme, glyphs, text};

/// The bit of each dot in a braille cell, by column and then row.
const DOTS: [[u32; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];
const NO_DOTS: u32 = 0x2800;
/// The cells beside a plot that hold the numbers of its vertical axis.
const GUTTER: u16 = 8;

/// Draws a bar up `column` of `area`, to `share` of its height.
pub(crate) fn column(canvas: &mut Canvas, area: Rect, column: usize, share: f64, style: Style) {
    let height = usize::from(area.height);
    for row in 0..height {
        let level = glyphs::level(share * height as f64 - row as f64);
        if level != " " {
            canvas.put(area, column, height - 1 - row, Span::styled(level, style));
        }
    }
}

/// The style of bars that curves are drawn over.
pub(crate) fn backdrop(theme: Theme) -> Style {
    theme.shade(0.4).bg.map_or(theme.dim(), |colour| Style::new().fg(colour))
}

/// Round numbers within `range`, about `count` of them.
pub(crate) fn ticks(range: &Range<f64>, count: usize) -> impl Iterator<Item = f64> + use<> {
    let rough = (range.end - range.start) / count.max(1) as f64;
    let power = 10f64.powf(rough.log10().floor());
    let gap =
        [1.0, 2.0, 5.0].into_iter().find(|unit| unit * power >= rough).unwrap_or(10.0) * power;
    let (first, end) = ((range.start / gap).ceil(), range.end);
    (0..=count).map(move |tick| (first + tick as f64) * gap).take_while(move |&tick| tick <= end)
}

/// `low..high`, opened a little if it is a single point.
pub(crate) fn extent(low: f64, high: f64) -> Range<f64> {
    let margin = if high > low { 0.0 } else { (low.abs() / 10.0).max(0.5) };
    low - margin..high + margin
}

/// A rectangle of the screen, and the numbers that its sides stand for.
pub(crate) struct Plot {
    pub area: Rect,
    pub x: Range<f64>,
    pub y: Range<f64>,
}

impl Plot {
    /// What the axes leave of `area`.
    pub fn room(area: Rect) -> Rect {
        Rect::new(
            area.x + GUTTER,
            area.y,
            area.width.saturating_sub(GUTTER),
            area.height.saturating_sub(2),
        )
    }

    /// Draws axes along the left and the bottom of `area`, and returns the room within them.
    pub fn with_axes(canvas: &mut Canvas, area: Rect, x: Range<f64>, y: Range<f64>) -> Self {
        let plot = Self { area: Self::room(area), x, y };
        let Rect { width, height, .. } = plot.area;
        let (rule, dim) = (canvas.theme.border(), canvas.theme.dim());
        let (edge, floor) = (usize::from(GUTTER) - 1, usize::from(height));
        for row in 0..floor {
            canvas.put(area, edge, row, Span::styled("│", rule));
        }
        canvas.put(area, edge, floor, Span::styled(format!("└{}", "─".repeat(width.into())), rule));
        for tick in ticks(&plot.y, (2 * floor / 3).clamp(2, 6)) {
            let label = text::pad_left(&text::number(tick, edge), edge);
            let row = plot.dot_at(plot.x.start, tick).1 / 4;
            canvas.line(
                area,
                row,
                Line::from(vec![Span::styled(label, dim), Span::styled("┤", rule)]),
            );
        }
        let mut free = 0;
        for tick in ticks(&plot.x, usize::from(width) / 7) {
            let (label, at) = (significant(tick, 9), edge + 1 + plot.dot_at(tick, 0.0).0 / 2);
            let from = at.saturating_sub(label.len() / 2);
            if from >= free && from + label.len() <= area.width.into() {
                free = from + label.len() + 1;
                canvas.put(area, at, floor, Span::styled("┬", rule));
                canvas.put(area, from, floor + 1, Span::styled(label, dim));
            }
        }
        plot
    }

    /// The dot nearest to a point, from the top left.
    pub fn dot_at(&self, x: f64, y: f64) -> (usize, usize) {
        let along = |value: f64, range: &Range<f64>, dots: usize| {
            let share = (value - range.start) / (range.end - range.start);
            ((share * dots as f64) as usize).min(dots.saturating_sub(1))
        };
        let (across, up) = (2 * usize::from(self.area.width), 4 * usize::from(self.area.height));
        (along(x, &self.x, across), up.saturating_sub(1) - along(y, &self.y, up))
    }

    /// The value at `share` of the way across.
    fn across(&self, share: f64) -> f64 {
        self.x.start + share * (self.x.end - self.x.start)
    }

    fn set(&self, canvas: &mut Canvas, (x, y): (usize, usize), style: Style) {
        let at = (self.area.x + (x / 2) as u16, self.area.y + (y / 4) as u16);
        let Some(cell) = canvas.buffer.cell_mut(at).filter(|_| self.area.contains(at.into()))
        else {
            return;
        };
        let old = cell.symbol().chars().next().unwrap_or(' ');
        // A curve that crosses a bar leaves the bar's colour behind it.
        if matches!(old, '▅'..='█') {
            match cell.fg {
                Color::Reset => cell.modifier |= Modifier::REVERSED,
                colour => cell.bg = colour,
            }
        }
        let dots = if old as u32 & !0xff == NO_DOTS { old as u32 } else { NO_DOTS };
        cell.set_char(char::from_u32(dots | DOTS[x % 2][y % 4]).unwrap_or(old)).set_style(style);
    }

    pub fn point(&self, canvas: &mut Canvas, x: f64, y: f64, style: Style) {
        self.set(canvas, self.dot_at(x, y), style);
    }

    pub fn line(&self, canvas: &mut Canvas, from: (f64, f64), to: (f64, f64), style: Style) {
        let (from, to) = (self.dot_at(from.0, from.1), self.dot_at(to.0, to.1));
        let dots = from.0.abs_diff(to.0).max(from.1.abs_diff(to.1)).max(1);
        for dot in 0..=dots {
            let between =
                |from: usize, to: usize| (from * (dots - dot) + to * dot + dots / 2) / dots;
            self.set(canvas, (between(from.0, to.0), between(from.1, to.1)), style);
        }
    }

    /// `height` at each column of dots.
    fn trace(&self, height: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
        let dots = 2 * usize::from(self.area.width);
        let xs = (0..dots).map(|dot| self.across((dot as f64 + 0.5) / dots as f64));
        xs.map(|x| (x, height(x))).collect()
    }

    /// Curves are left out below this, so that they do not hide each other along the floor.
    fn floor(&self) -> f64 {
        self.y.start + (self.y.end - self.y.start) / 200.0
    }

    pub fn curve(&self, canvas: &mut Canvas, height: impl Fn(f64) -> f64, style: Style) {
        for pair in
            self.trace(height).windows(2).filter(|pair| pair[0].1.max(pair[1].1) > self.floor())
        {
            self.line(canvas, pair[0], pair[1], style);
        }
    }

    pub fn dotted(&self, canvas: &mut Canvas, height: impl Fn(f64) -> f64, style: Style) {
        for (x, y) in self.trace(height).into_iter().step_by(3).filter(|&(_, y)| y > self.floor()) {
            self.point(canvas, x, y, style);
        }
    }

    /// Fills each column up to `height` at its middle. Anything above nothing shows.
    pub fn bars(&self, canvas: &mut Canvas, height: impl Fn(f64) -> f64, style: Style) {
        let least = 1.0 / (8.0 * f64::from(self.area.height));
        for at in 0..self.area.width {
            let x = self.across((f64::from(at) + 0.5) / f64::from(self.area.width));
            let share = height(x) / self.y.end;
            if share > 1e-4 {
                column(canvas, self.area, at.into(), share.max(least), style);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_end() {
        assert_eq!(ticks(&(3.0..48.0), 5).collect::<Vec<_>>(), [10.0, 20.0, 30.0, 40.0]);
        assert_eq!(ticks(&(1.0..1.0), 5).count(), 0);
        assert_eq!(ticks(&(0.0..f64::NAN), 5).count(), 0);
    }
}
