//! The panel of one column.

use super::timeline::{Bins, ShownSequence, Timeline};
use super::{BINS, MAX_UNBINNED_STEPS};
use crate::figures::axis::Axis;
use crate::figures::chart::{
    Colour, GREY, INK, LegendEntry, MAX_COLOURED_STATES, MAX_COLOURED_SYMBOLS, PALE, Panel, Point,
    Shape, Swatch, state_colour, symbol_colour,
};
use crate::math::Matrix;
use crate::model::{Codes, Names};

/// The most steps, and the most symbols, that are drawn as a dot for each step.
const MAX_SYMBOL_DOTS: usize = 400;
const MAX_SYMBOL_ROWS: usize = 12;
/// The most steps whose values get a dot as well as a line.
const MAX_DOTTED_STEPS: usize = 150;

/// A column's value at a step, where a symbol is its index and a gap is NaN.
type Value<'a> = dyn Fn(&ShownSequence, usize) -> f64 + 'a;

pub struct ColumnPanels<'a> {
    pub timeline: &'a Timeline<'a>,
    pub paths: &'a [Codes],
    pub states: usize,
}

impl ColumnPanels<'_> {
    /// The number of colours in use: one for each state, or just one if there are too many.
    fn colours(&self) -> usize {
        if self.states <= MAX_COLOURED_STATES { self.states } else { 1 }
    }

    fn colour_at(&self, part: &ShownSequence, step: usize) -> usize {
        self.paths[part.index].get(step).unwrap_or(0) % self.colours()
    }

    fn colour(&self, index: usize) -> Colour {
        if self.states <= MAX_COLOURED_STATES { state_colour(index) } else { GREY }
    }

    pub fn numbers(&self, title: &str, is_angle: bool, value: &Value) -> Panel {
        let values = self.timeline.steps().map(|(part, step)| value(part, step));
        let mut panel = Panel::new(self.timeline.axis.clone(), Axis::around(title, values));
        if self.timeline.len() > MAX_UNBINNED_STEPS {
            self.ranges(&mut panel, value);
            return panel;
        }
        // A line between angles would cross the panel wherever they wrap around.
        if !is_angle {
            self.lines(&mut panel, value);
        }
        if is_angle || self.timeline.len() <= MAX_DOTTED_STEPS {
            self.dots(&mut panel, value);
        }
        panel
    }

    /// A line that changes colour halfway between steps.
    fn lines(&self, panel: &mut Panel, value: &Value) {
        const BREAK: Point = (f64::NAN, f64::NAN);
        let mut lines = vec![Vec::new(); self.colours()];
        for part in &self.timeline.sequences {
            let mut before: Option<(Point, usize)> = None;
            for step in part.steps.clone() {
                let (point, colour) =
                    ((part.x(step), value(part, step)), self.colour_at(part, step));
                if let Some((last, other)) =
                    before.replace((point, colour)).filter(|it| it.1 != colour)
                {
                    let middle = (last.0.midpoint(point.0), last.1.midpoint(point.1));
                    lines[other].extend([middle, BREAK]);
                    lines[colour].push(middle);
                }
                lines[colour].push(point);
            }
            lines.iter_mut().for_each(|line| line.push(BREAK));
        }
        for (colour, line) in lines.into_iter().enumerate() {
            panel.add(Shape::Line(line, 1.1), self.colour(colour));
        }
    }

    fn dots(&self, panel: &mut Panel, value: &Value) {
        let mut dots = vec![Vec::new(); self.colours()];
        for (part, step) in self.timeline.steps() {
            dots[self.colour_at(part, step)].push((part.x(step), value(part, step)));
        }
        let radius = if self.timeline.len() <= MAX_DOTTED_STEPS { 2.4 } else { 1.5 };
        for (colour, dots) in dots.into_iter().enumerate() {
            panel.add(Shape::Dots(dots, radius), self.colour(colour));
        }
    }

    /// For each bin and state, a bar from the least value to the greatest, so that no spike is
    /// lost.
    fn ranges(&self, panel: &mut Panel, value: &Value) {
        let bins = Bins::new(&panel.x, BINS);
        let mut ranges = vec![vec![(f64::NAN, f64::NAN); BINS]; self.colours()];
        let (mut last_bin, mut last_colour, mut last_value) = (0, 0, f64::NAN);
        for (part, step) in self.timeline.steps() {
            let (bin, colour, value) =
                (bins.of(part.x(step)), self.colour_at(part, step), value(part, step));
            // A bar extends to the last value of the previous bin, as a line would.
            let joins = bin != last_bin
                && colour == last_colour
                && step > part.steps.start
                && !value.is_nan();
            let ((low, high), joined) =
                (&mut ranges[colour][bin], if joins { last_value } else { value });
            (*low, *high) = (low.min(value).min(joined), high.max(value).max(joined));
            (last_bin, last_colour, last_value) = (bin, colour, value);
        }
        // States with wide ranges are drawn first, so that they hide no others.
        let width = |ranges: &[Point]| {
            let widths =
                ranges.iter().map(|(low, high)| high - low).filter(|width| !width.is_nan());
            widths.clone().sum::<f64>() / widths.count().max(1) as f64
        };
        let mut ranges: Vec<_> = ranges.into_iter().enumerate().collect();
        ranges.sort_by(|a, b| width(&b.1).total_cmp(&width(&a.1)));
        for (colour, ranges) in ranges {
            let bar = |(bin, (low, high)): (usize, Point)| {
                [(bins.edge(bin as f64), low), (bins.edge(bin as f64 + 1.15), high)]
            };
            panel.add(
                Shape::Boxes(ranges.into_iter().enumerate().map(bar).collect()),
                self.colour(colour),
            );
        }
    }

    /// For short data over few symbols, a dot for each step. Otherwise, the local frequency of each
    /// of the commonest symbols, or the G + C content of nucleotides.
    pub fn symbols(
        &self,
        title: &str,
        symbols: &Names,
        value: &Value,
        legend: &mut Vec<LegendEntry>,
    ) -> Panel {
        let mut counts = vec![0_usize; symbols.len()];
        let codes = || {
            self.timeline
                .steps()
                .map(|(part, step)| (part.x(step), value(part, step)))
                .filter(|it| !it.1.is_nan())
        };
        codes().for_each(|(_, code)| counts[code as usize] += 1);
        let mut shown: Vec<usize> = (0..symbols.len()).filter(|&code| counts[code] > 0).collect();
        if self.timeline.len() <= MAX_SYMBOL_DOTS && shown.len() <= MAX_SYMBOL_ROWS {
            let row = |code: f64| {
                shown.iter().position(|&it| it as f64 == code).map_or(f64::NAN, |row| row as f64)
            };
            let mut panel = Panel::new(
                self.timeline.axis.clone(),
                Axis::named(title, shown.iter().map(|&code| &symbols[code])),
            );
            for row in 0..shown.len() {
                let ends = [panel.x.range.start, panel.x.range.end].map(|x| (x, row as f64));
                panel.add(Shape::Line(ends.into(), 0.4), PALE);
            }
            self.dots(&mut panel, &|part, step| row(value(part, step)));
            return panel;
        }
        shown.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
        shown.truncate(MAX_COLOURED_SYMBOLS);
        shown.sort_unstable();
        // Bins are wide, so that sampling noise does not hide the differences between states.
        let bins = Bins::new(
            &self.timeline.axis,
            ((self.timeline.len() as f64).sqrt() as usize / 3).clamp(2, 300),
        );
        let (mut totals, mut found) =
            (vec![0.0; bins.count], Matrix::filled(shown.len(), bins.count, 0.0));
        for (x, code) in codes() {
            totals[bins.of(x)] += 1.0;
            if let Ok(rank) = shown.binary_search(&(code as usize)) {
                found[(rank, bins.of(x))] += 1.0;
            }
        }
        let line = |found: &[f64]| -> Vec<Point> {
            (0..bins.count)
                .map(|bin| (bins.edge(bin as f64 + 0.5), found[bin] / totals[bin]))
                .collect()
        };
        let names: String = shown.iter().map(|&code| symbols[code].to_ascii_uppercase()).collect();
        if ["ACGT", "ACGU", "ACGTN"].contains(&&names[..]) {
            let gc_counts: Vec<f64> =
                (0..bins.count).map(|bin| found[(1, bin)] + found[(2, bin)]).collect();
            let line = line(&gc_counts);
            let mut panel = Panel::new(
                self.timeline.axis.clone(),
                Axis::around("G + C content", line.iter().map(|it| it.1)),
            );
            panel.add(Shape::Line(line, 1.4), INK);
            return panel;
        }
        let lines: Vec<Vec<Point>> = found.rows().map(line).collect();
        let y = Axis::around(
            &format!("share of each {title}"),
            lines.iter().flatten().map(|point| point.1),
        );
        let mut panel = Panel::new(self.timeline.axis.clone(), y);
        for (rank, line) in lines.into_iter().enumerate() {
            panel.add(Shape::Line(line, 1.4), symbol_colour(rank));
            let name = &symbols[shown[rank]];
            let label = if name.trim().is_empty() { format!("“{name}”") } else { name.clone() };
            legend.push(LegendEntry::new(&label, symbol_colour(rank), Swatch::Line));
        }
        panel
    }
}
