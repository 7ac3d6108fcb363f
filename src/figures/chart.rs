//! A figure as data: rows of panels, each with two axes and some marks. Sizes are in CSS pixels.

use plotters::style::{Color, HSLColor, RGBColor};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::axis::Axis;
use crate::model::Names;

pub type Colour = RGBColor;
pub type Point = (f64, f64);

/// The width of every figure: a page's text width at about 125 pixels to the inch.
pub const WIDTH: f64 = 860.0;
pub const FONT_SIZE: f64 = 13.0;
/// The most states whose colours can be distinguished.
pub const MAX_COLOURED_STATES: usize = 16;

pub const INK: Colour = RGBColor(0x22, 0x22, 0x22);
pub const GREY: Colour = RGBColor(0x80, 0x80, 0x80);
pub const PALE: Colour = RGBColor(0xcf, 0xcf, 0xcf);
/// For forecasts and residuals, which belong to no state.
pub const ACCENT: Colour = RGBColor(0x5b, 0x4a, 0x9c);
pub const WHITE: Colour = RGBColor(0xff, 0xff, 0xff);

/// Okabe and Ito's palette for colour-blind readers, in the explorer's order, with its yellow
/// darkened.
const STATE_COLOURS: [Colour; 8] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x8a, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x99, 0x90, 0x1c),
    RGBColor(0xc4, 0x40, 0x00),
    RGBColor(0x6f, 0x4f, 0xb8),
    RGBColor(0x55, 0x55, 0x55),
];

/// Paul Tol's muted palette, so that symbols are not confused with states.
const SYMBOL_COLOURS: [Colour; 8] = [
    RGBColor(0x33, 0x22, 0x88),
    RGBColor(0x44, 0xaa, 0x99),
    RGBColor(0x99, 0x99, 0x33),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0x88, 0xcc, 0xee),
    RGBColor(0x11, 0x77, 0x33),
    RGBColor(0xcc, 0x66, 0x77),
    RGBColor(0xaa, 0x44, 0x99),
];
pub const MAX_COLOURED_SYMBOLS: usize = SYMBOL_COLOURS.len();

pub fn state_colour(state: usize) -> Colour {
    STATE_COLOURS.get(state).copied().unwrap_or_else(|| {
        // Steps of the golden ratio keep any number of hues apart.
        let (red, green, blue) = HSLColor((state as f64 * 0.618_034).fract(), 0.5, 0.55).rgb();
        RGBColor(red, green, blue)
    })
}

pub fn symbol_colour(rank: usize) -> Colour {
    SYMBOL_COLOURS[rank % MAX_COLOURED_SYMBOLS]
}

/// `colour` mixed with white, from none of it at `strength` 0 to all of it at 1.
pub fn tint(RGBColor(red, green, blue): Colour, strength: f64) -> Colour {
    let mix = |part: u8| (255.0 - strength.clamp(0.0, 1.0) * f64::from(255 - part)).round() as u8;
    RGBColor(mix(red), mix(green), mix(blue))
}

/// The approximate width of `text`. The reader's font is not known, so this overestimates.
pub fn text_width(text: &str) -> f64 {
    0.56 * FONT_SIZE * text.width() as f64
}

/// `text`, truncated to the width of about `cells` Latin letters.
pub fn shortened(text: &str, cells: usize) -> String {
    if text.width() <= cells {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(1);
        used < cells
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The shape of a [`Mark`], in the coordinates of its panel's axes.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// A line of this width, which breaks wherever a point is not finite.
    Line(Vec<Point>, f64),
    /// A dashed line of this width, which breaks like a solid one.
    Dashed(Vec<Point>, f64),
    Polygon(Vec<Point>),
    /// Rectangles by opposite corners. Each is drawn at least one pixel wide and high.
    Boxes(Vec<[Point; 2]>),
    /// Discs of this radius.
    Dots(Vec<Point>, f64),
    /// A circle's outline, by its radius and its line's width.
    Ring(Point, f64, f64),
    /// Centred text of this size.
    Text(Point, String, f64),
    /// Text that starts at a point.
    Label(Point, String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub shape: Shape,
    pub colour: Colour,
    pub opacity: f64,
}

#[derive(Clone, Debug)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Whether the axes are drawn. A diagram has none.
    pub has_axes: bool,
    /// On a map, the length of a unit of x over that of a unit of y.
    pub aspect: Option<f64>,
    pub marks: Vec<Mark>,
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { title: String::new(), x, y, has_axes: true, aspect: None, marks: Vec::new() }
    }

    /// A panel without axes whose coordinates are pixels, with y rising upward.
    pub fn blank(height: f64) -> Self {
        Self {
            has_axes: false,
            ..Self::new(Axis::exact("", 0.0..WIDTH), Axis::exact("", 0.0..height))
        }
    }

    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    pub fn add(&mut self, shape: Shape, colour: Colour) {
        self.add_translucent(shape, colour, 1.0);
    }

    pub fn add_translucent(&mut self, shape: Shape, colour: Colour, opacity: f64) {
        self.marks.push(Mark { shape, colour, opacity });
    }

    /// The area between two curves over `xs`. Points where either is not finite are left out.
    pub fn add_band(
        &mut self,
        xs: &[f64],
        low: &[f64],
        high: &[f64],
        colour: Colour,
        opacity: f64,
    ) {
        let known = (0..xs.len()).filter(|&at| low[at].is_finite() && high[at].is_finite());
        let outline = known
            .clone()
            .map(|at| (xs[at], low[at]))
            .chain(known.rev().map(|at| (xs[at], high[at])));
        self.add_translucent(Shape::Polygon(outline.collect()), colour, opacity);
    }

    pub fn add_text(&mut self, at: Point, text: impl Into<String>, colour: Colour) {
        self.add(Shape::Text(at, text.into(), FONT_SIZE), colour);
    }
}

/// Panels side by side.
#[derive(Clone, Debug)]
pub struct Row {
    /// The height of the plotting areas, without their titles and tick labels.
    pub height: f64,
    pub panels: Vec<Panel>,
    /// The number of equal columns, which the panels fill from the left.
    pub columns: usize,
}

impl Row {
    pub fn new(height: f64, panels: Vec<Panel>) -> Self {
        Self { height, columns: panels.len(), panels }
    }

    /// Arranges `panels` in rows of at most `columns`.
    pub fn grid(height: f64, columns: usize, panels: Vec<Panel>) -> Vec<Self> {
        let columns = columns.min(panels.len()).max(1);
        panels
            .chunks(columns)
            .map(|panels| Self { height, panels: panels.to_vec(), columns })
            .collect()
    }
}

/// How an entry of the legend is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swatch {
    Fill,
    Line,
    Dashed,
}

#[derive(Clone, Debug)]
pub struct LegendEntry {
    pub label: String,
    pub colour: Colour,
    pub swatch: Swatch,
}

impl LegendEntry {
    pub fn new(label: &str, colour: Colour, swatch: Swatch) -> Self {
        Self { label: shortened(label, 48), colour, swatch }
    }

    /// An entry for each state, unless there are too many for distinct colours.
    pub fn states(names: &Names) -> Vec<Self> {
        let entry =
            |(state, name): (usize, &String)| Self::new(name, state_colour(state), Swatch::Fill);
        names.iter().enumerate().filter(|_| names.len() <= MAX_COLOURED_STATES).map(entry).collect()
    }
}

/// A figure, ready to be written as SVG or PNG.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(super) rows: Vec<Row>,
    pub(super) legend: Vec<LegendEntry>,
    /// A sentence or two that describe the figure.
    pub caption: String,
}
