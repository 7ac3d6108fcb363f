//! Plots: ratatui's `Canvas` draws the lines and points, and its `Sparkline` the bars.
//!
//! The axes are our own, because ratatui's `Chart` can only space its labels evenly, which rules
//! out round numbers, and it misplaces all but the first, middle and last.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::canvas::{self as shapes, Points};
use ratatui::widgets::{Sparkline, Widget};

use crate::math::significant;
use crate::tui::draw::{Canvas, Theme, text};

/// The cells beside a plot that hold the numbers of its vertical axis.
const GUTTER: u16 = 8;

pub(crate) type Point = (f64, f64);

/// Renders `widget` over `area`. Its blank cells are transparent, and `style` patches the others.
fn overlay(canvas: &mut Canvas, area: Rect, widget: impl Widget, style: Style) {
    let mut layer = Buffer::empty(area);
    widget.render(area, &mut layer);
    for (at, new) in area.positions().zip(&layer.content).filter(|(_, new)| new.symbol() != " ") {
        let Some(cell) = canvas.buffer.cell_mut(at) else { continue };
        // A curve that crosses a bar keeps the bar's colour behind it.
        if cell.symbol().starts_with(|old| matches!(old, '▅'..='█')) {
            match cell.fg {
                Color::Reset => cell.modifier |= Modifier::REVERSED,
                colour => cell.bg = colour,
            }
        }
        cell.set_symbol(new.symbol()).set_fg(new.fg).set_style(style);
    }
}

/// Draws a bar in each column of `area`. Each of `shares` is a fraction of the height.
pub(crate) fn columns(
    canvas: &mut Canvas,
    area: Rect,
    shares: impl Iterator<Item = f64>,
    style: Style,
) {
    let eighths = 8 * u64::from(area.height);
    let heights = shares.map(|share| (share.clamp(0.0, 1.0) * eighths as f64).round() as u64);
    overlay(canvas, area, Sparkline::default().data(heights).max(eighths), style);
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

/// `low..high`, widened if it is a single point.
pub(crate) fn extent(low: f64, high: f64) -> Range<f64> {
    let margin = if high > low { 0.0 } else { (low.abs() / 10.0).max(0.5) };
    low - margin..high + margin
}

/// A rectangle of the screen, and the ranges of its two axes.
pub(crate) struct Plot {
    pub area: Rect,
    pub x: Range<f64>,
    pub y: Range<f64>,
}

impl Plot {
    /// The part of `area` that is left for the data once the axes are drawn.
    pub fn room(area: Rect) -> Rect {
        Rect::new(
            area.x + GUTTER,
            area.y,
            area.width.saturating_sub(GUTTER),
            area.height.saturating_sub(2),
        )
    }

    /// Draws axes along the left and the bottom of `area`, and returns the plot within them.
    pub fn with_axes(canvas: &mut Canvas, area: Rect, x: Range<f64>, y: Range<f64>) -> Self {
        Self::labelled(canvas, area, x, y, |tick| Some(significant(tick, 9)))
    }

    /// Like [`Plot::with_axes`], with horizontal ticks at whole numbers only. Tick `i` is labelled
    /// `names[i]` if there is such a name.
    pub fn with_whole_axes(
        canvas: &mut Canvas,
        area: Rect,
        x: Range<f64>,
        y: Range<f64>,
        names: &[String],
    ) -> Self {
        let name = |tick: f64| {
            names
                .get(tick as usize)
                .map_or_else(|| significant(tick, 9), |name| text::fit(name, 12))
        };
        Self::labelled(canvas, area, x, y, |tick| (tick.fract() == 0.0).then(|| name(tick)))
    }

    fn labelled(
        canvas: &mut Canvas,
        area: Rect,
        x: Range<f64>,
        y: Range<f64>,
        label: impl Fn(f64) -> Option<String>,
    ) -> Self {
        let plot = Self { area: Self::room(area), x, y };
        let Rect { width, height, .. } = plot.area;
        let (rule, dim) = (canvas.theme.border(), canvas.theme.dim());
        let (axis_column, axis_row) = (usize::from(GUTTER) - 1, usize::from(height));
        for row in 0..axis_row {
            canvas.put(area, axis_column, row, Span::styled("│", rule));
        }
        let axis = format!("└{}", "─".repeat(width.into()));
        canvas.put(area, axis_column, axis_row, Span::styled(axis, rule));
        for tick in ticks(&plot.y, (2 * axis_row / 3).clamp(2, 6)) {
            let label = text::pad_left(&text::number(tick, axis_column), axis_column);
            let row = plot.cell_at(plot.x.start, tick).1;
            canvas.line(
                area,
                row,
                Line::from(vec![Span::styled(label, dim), Span::styled("┤", rule)]),
            );
        }
        let mut first_free_column = 0;
        for tick in ticks(&plot.x, usize::from(width) / 7) {
            let Some(label) = label(tick) else { continue };
            let (cells, at) = (text::width(&label), axis_column + 1 + plot.cell_at(tick, 0.0).0);
            let from = at.saturating_sub(cells / 2);
            if from >= first_free_column && from + cells <= area.width.into() {
                first_free_column = from + cells + 1;
                canvas.put(area, at, axis_row, Span::styled("┬", rule));
                canvas.put(area, from, axis_row + 1, Span::styled(label, dim));
            }
        }
        plot
    }

    /// The width and the height of the plot, in braille dots.
    fn dots(&self) -> Point {
        (2.0 * f64::from(self.area.width), 4.0 * f64::from(self.area.height))
    }

    /// The dot that holds a point, from the bottom left. A point outside goes to the nearest edge.
    fn dot_at(&self, (x, y): Point) -> Point {
        let along = |value: f64, range: &Range<f64>, dots: f64| {
            ((value - range.start) / (range.end - range.start) * dots)
                .floor()
                .max(0.0)
                .min(dots - 1.0)
        };
        (along(x, &self.x, self.dots().0), along(y, &self.y, self.dots().1))
    }

    /// The column and the row of the cell that holds a point, from the top left.
    pub fn cell_at(&self, x: f64, y: f64) -> (usize, usize) {
        let (across, up) = self.dot_at((x, y));
        (across as usize / 2, (self.dots().1 - 1.0 - up) as usize / 4)
    }

    /// Draws shapes whose coordinates are dots.
    fn paint(&self, canvas: &mut Canvas, style: Style, paint: impl Fn(&mut shapes::Context)) {
        let (across, up) = self.dots();
        let shapes =
            shapes::Canvas::default().x_bounds([0.0, across - 1.0]).y_bounds([0.0, up - 1.0]);
        overlay(canvas, self.area, shapes.paint(paint), style);
    }

    fn line_in_dots(&self, [from, to]: [Point; 2], style: Style) -> shapes::Line {
        let (from, to) = (self.dot_at(from), self.dot_at(to));
        shapes::Line::new(from.0, from.1, to.0, to.1, style.fg.unwrap_or_default())
    }

    pub fn points(
        &self,
        canvas: &mut Canvas,
        points: impl IntoIterator<Item = Point>,
        style: Style,
    ) {
        let coords: Vec<_> = points.into_iter().map(|point| self.dot_at(point)).collect();
        self.paint(canvas, style, |shapes| {
            shapes.draw(&Points { coords: &coords, color: Color::Reset })
        });
    }

    pub fn lines(
        &self,
        canvas: &mut Canvas,
        lines: impl IntoIterator<Item = [Point; 2]>,
        style: Style,
    ) {
        let lines: Vec<_> = lines.into_iter().map(|line| self.line_in_dots(line, style)).collect();
        self.paint(canvas, style, |shapes| lines.iter().for_each(|line| shapes.draw(line)));
    }

    /// Draws each line in the colour of its own style. A cell that two share takes the later
    /// colour.
    pub fn coloured_lines(&self, canvas: &mut Canvas, lines: &[([Point; 2], Style)]) {
        self.paint(canvas, Style::new(), |shapes| {
            lines.iter().for_each(|&(line, style)| shapes.draw(&self.line_in_dots(line, style)));
        });
    }

    /// Joins `points` in order.
    pub fn path(&self, canvas: &mut Canvas, points: &[Point], style: Style) {
        self.lines(canvas, points.windows(2).map(|pair| [pair[0], pair[1]]), style);
    }

    /// The midpoints of `count` equal parts of the horizontal axis.
    pub fn midpoints(&self, count: usize) -> impl Iterator<Item = f64> {
        (0..count).map(move |at| {
            self.x.start + (at as f64 + 0.5) / count as f64 * (self.x.end - self.x.start)
        })
    }

    /// The points (x, `height`(x)), one for each column of dots.
    pub fn trace(&self, height: impl Fn(f64) -> f64) -> Vec<Point> {
        self.midpoints(self.dots().0 as usize).map(|x| (x, height(x))).collect()
    }

    /// Curves are not drawn below this height, where their tails would overlap along the axis.
    fn curve_cutoff(&self) -> f64 {
        self.y.start + (self.y.end - self.y.start) / 200.0
    }

    /// Draws the graph of `height` as a solid line.
    pub fn curve(&self, canvas: &mut Canvas, height: impl Fn(f64) -> f64, style: Style) {
        let points = self.trace(height);
        let pairs = points.windows(2).filter(|pair| pair[0].1.max(pair[1].1) > self.curve_cutoff());
        self.lines(canvas, pairs.map(|pair| [pair[0], pair[1]]), style);
    }

    /// Draws the graph of `height` as a dotted line.
    pub fn dotted(&self, canvas: &mut Canvas, height: impl Fn(f64) -> f64, style: Style) {
        let points = self.trace(height).into_iter().step_by(3);
        self.points(canvas, points.filter(|&(_, y)| y > self.curve_cutoff()), style);
    }

    /// Shades each column between the lower and upper limits that `span` gives at its midpoint.
    pub fn band(
        &self,
        canvas: &mut Canvas,
        span: impl Fn(f64) -> Option<(f64, f64)>,
        style: Style,
    ) {
        for x in self.midpoints(self.area.width.into()) {
            let Some((low, high)) = span(x) else { continue };
            let ((column, top), (_, bottom)) = (self.cell_at(x, high), self.cell_at(x, low));
            // Without a background colour, the band is drawn with a shading character.
            let fill = Span::styled(if style.bg.is_some() { " " } else { "░" }, style);
            (top..=bottom).for_each(|row| _ = canvas.put(self.area, column, row, fill.clone()));
        }
    }

    /// Fills each column up to `height` at its midpoint. A bar that is not negligible gets at least
    /// an eighth of a cell.
    pub fn bars(&self, canvas: &mut Canvas, height: impl Fn(f64) -> f64, style: Style) {
        let least = 1.0 / (8.0 * f64::from(self.area.height));
        let shares = self.midpoints(self.area.width.into()).map(|x| height(x) / self.y.end);
        let visible = shares.map(|share| if share > 1e-4 { share.max(least) } else { 0.0 });
        columns(canvas, self.area, visible, style);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_an_empty_range_has_none() {
        assert_eq!(ticks(&(3.0..48.0), 5).collect::<Vec<_>>(), [10.0, 20.0, 30.0, 40.0]);
        assert_eq!(ticks(&(1.0..1.0), 5).count(), 0);
        assert_eq!(ticks(&(0.0..f64::NAN), 5).count(), 0);
    }
}
