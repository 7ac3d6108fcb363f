//! The panel of one column.

use super::timeline::{Bins, Stretch, Timeline};
use super::{BINS, DRAWN_SINGLY};
use crate::figures::axis::Axis;
use crate::figures::chart::{
    COLOURED_STATES, COLOURED_SYMBOLS, Colour, GREY, INK, LegendEntry, PALE, Panel, Point, Shape,
    Swatch, state_colour, symbol_colour,
};
use crate::math::Matrix;
use crate::model::{Codes, Names};

/// The most steps, and the most symbols, that are drawn as a dot for each step.
const SYMBOL_STEPS: usize = 400;
const SYMBOL_ROWS: usize = 12;
/// The most steps whose values get a dot as well as a line.
const DOTTED: usize = 150;

/// A column's value at a step, where a symbol is its index and a gap is NaN.
type Value<'a> = dyn Fn(&Stretch, usize) -> f64 + 'a;

pub struct Painter<'a> {
    pub timeline: &'a Timeline<'a>,
    pub paths: &'a [Codes],
    pub states: usize,
}

impl Painter<'_> {
    /// The number of colours in use: one for each state, or just one if there are too many.
    fn colours(&self) -> usize {
        if self.states <= COLOURED_STATES { self.states } else { 1 }
    }

    fn colour_at(&self, stretch: &Stretch, step: usize) -> usize {
        self.paths[stretch.index].get(step).unwrap_or(0) % self.colours()
    }

    fn colour(&self, index: usize) -> Colour {
        if self.states <= COLOURED_STATES { state_colour(index) } else { GREY }
    }

    pub fn numbers(&self, title: &str, is_angle: bool, value: &Value) -> Panel {
        let values = self.timeline.steps().map(|(stretch, step)| value(stretch, step));
        let mut panel = Panel::new(self.timeline.axis.clone(), Axis::around(title, values));
        if self.timeline.len() > DRAWN_SINGLY {
            self.ranges(&mut panel, value);
            return panel;
        }
        // A line between angles would cross the panel wherever they wrap around.
        if !is_angle {
            self.lines(&mut panel, value);
        }
        if is_angle || self.timeline.len() <= DOTTED {
            self.dots(&mut panel, value);
        }
        panel
    }

    /// A line that changes colour halfway between steps.
    fn lines(&self, panel: &mut Panel, value: &Value) {
        const BREAK: Point = (f64::NAN, f64::NAN);
        let mut lines = vec![Vec::new(); self.colours()];
        for stretch in &self.timeline.stretches {
            let mut before: Option<(Point, usize)> = None;
            for step in stretch.steps.clone() {
                let (point, colour) =
                    ((stretch.x(step), value(stretch, step)), self.colour_at(stretch, step));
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
        for (stretch, step) in self.timeline.steps() {
            dots[self.colour_at(stretch, step)].push((stretch.x(step), value(stretch, step)));
        }
        let radius = if self.timeline.len() <= DOTTED { 2.4 } else { 1.5 };
        for (colour, dots) in dots.into_iter().enumerate() {
            panel.add(Shape::Dots(dots, radius), self.colour(colour));
        }
    }

    /// For each bin and state, a bar from the least value to the greatest, so that no spike is lost.
    fn ranges(&self, panel: &mut Panel, value: &Value) {
        let bins = Bins::new(&panel.x, BINS);
        let mut ranges = vec![vec![(f64::NAN, f64::NAN); BINS]; self.colours()];
        let mut before = (0, 0, f64::NAN);
        for (stretch, step) in self.timeline.steps() {
            let (bin, colour, value) =
                (bins.of(stretch.x(step)), self.colour_at(stretch, step), value(stretch, step));
            // A bar reaches to the last value of the bin before, as a line would.
            let joins = bin != before.0
                && colour == before.1
                && step > stretch.steps.start
                && !value.is_nan();
            let ((low, high), joined) =
                (&mut ranges[colour][bin], if joins { before.2 } else { value });
            (*low, *high) = (low.min(value).min(joined), high.max(value).max(joined));
            before = (bin, colour, value);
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

    /// A dot for each of a few symbols, or else the shares of the commonest along the data.
    /// Nucleotides are drawn as their G + C content.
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
                .map(|(stretch, step)| (stretch.x(step), value(stretch, step)))
                .filter(|it| !it.1.is_nan())
        };
        codes().for_each(|(_, code)| counts[code as usize] += 1);
        let mut shown: Vec<usize> = (0..symbols.len()).filter(|&code| counts[code] > 0).collect();
        if self.timeline.len() <= SYMBOL_STEPS && shown.len() <= SYMBOL_ROWS {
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
            self.dots(&mut panel, &|stretch, step| row(value(stretch, step)));
            return panel;
        }
        shown.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
        shown.truncate(COLOURED_SYMBOLS);
        shown.sort_unstable();
        // Wide bins keep the noise of a share under the differences between states.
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
            let strong: Vec<f64> =
                (0..bins.count).map(|bin| found[(1, bin)] + found[(2, bin)]).collect();
            let line = line(&strong);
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
