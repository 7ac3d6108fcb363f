//! Drawing a figure: SVG with plotters, and PNG from that with resvg.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::{tiny_skia, usvg};

use super::axis::Tick;
use super::chart::{
    self, Colour, FONT_SIZE, Figure, INK, Mark, Panel, Point, Row, Shape, Swatch, WIDTH, text_width,
};
use super::{FigureError, Result};
use crate::model::printable;

/// plotters has only integer coordinates, so it draws on a grid this many times finer than a pixel.
const GRID: f64 = 10.0;
/// The pixels of a PNG for each pixel of the figure: about 300 to the inch at a page's width.
const PNG_SCALE: f32 = 2.5;
const FONTS: &str = "Helvetica, Arial, Liberation Sans, DejaVu Sans, sans-serif";

const LINE_HEIGHT: f64 = 20.0;
const RIGHT_MARGIN: f64 = 24.0;
const TICK_LENGTH: f64 = 4.0;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

fn to_grid(pixels: f64) -> i32 {
    (pixels * GRID).round() as i32
}

fn font(size: f64, colour: Colour, horizontal: HPos) -> TextStyle<'static> {
    // plotters divides sizes by 1.24 when it writes SVG.
    let font = FontDesc::new(FontFamily::Name(FONTS), 1.24 * size * GRID, FontStyle::Normal);
    font.color(&colour).pos(Pos::new(horizontal, VPos::Center))
}

/// `text` without the characters that XML forbids.
fn xml_safe(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

impl Figure {
    /// The figure as an SVG document.
    pub fn svg(&self) -> Result<String> {
        let (legend, mut svg) = (self.legend_positions(), String::new());
        let top = legend.last().map_or(0.0, |&(_, y)| y + LINE_HEIGHT / 2.0);
        let height = (top + self.rows.iter().map(Row::full_height).sum::<f64>() + 4.0).ceil();
        let size = (to_grid(WIDTH) as u32, to_grid(height) as u32);
        let drawn =
            self.draw(SVGBackend::with_string(&mut svg, size).into_drawing_area(), &legend, top);
        drawn.map_err(|error| FigureError::Drawing(error.to_string()))?;
        let on_grid = format!(r#"width="{}" height="{}""#, size.0, size.1);
        Ok(svg.replacen(
            &on_grid,
            &format!(r#"width="{WIDTH}" height="{height}" stroke-linejoin="round""#),
            1,
        ))
    }

    /// The figure as a PNG file, set in the system's fonts.
    pub fn png(&self) -> Result<Vec<u8>> {
        let failed = |cause: &dyn std::fmt::Display| FigureError::Drawing(cause.to_string());
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_system_fonts();
        let family = fonts.faces().find_map(|face| Some(face.families.first()?.0.clone()));
        fonts.set_sans_serif_family(family.ok_or_else(|| {
            failed(&"a PNG needs a font, and none is installed; an SVG needs none")
        })?);
        let font = &usvg::FontdbResolver::new(move || fonts);
        let resolvers = usvg::Resolvers { font, ..usvg::Resolvers::default() };
        let tree = usvg::Tree::from_str(&self.svg()?, &usvg::Options::default(), &resolvers)
            .map_err(|error| failed(&error))?;
        let size = tree.size().to_int_size().scale_by(PNG_SCALE);
        let pixmap = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
        let mut pixmap = pixmap.ok_or_else(|| failed(&"it is too large"))?;
        resvg::render(
            &tree,
            tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE),
            &mut pixmap.as_mut(),
        );
        pixmap.encode_png().map_err(|error| failed(&error))
    }

    /// Where each entry of the legend starts. Entries run along lines above the panels.
    fn legend_positions(&self) -> Vec<Point> {
        let start = self.left_margin(1).max(12.0);
        let place = |(x, y): &mut Point, label: &str| {
            let width = text_width(label) + 42.0;
            if *x > start && *x + width > WIDTH {
                (*x, *y) = (start, *y + LINE_HEIGHT);
            }
            *x += width;
            Some((*x - width, *y))
        };
        self.legend.iter().map(|entry| &entry.label[..]).scan((start, 14.0), place).collect()
    }

    /// The width of the vertical axis, which is the same in all rows with this number of `columns`.
    fn left_margin(&self, columns: usize) -> f64 {
        let rows = self.rows.iter().filter(|row| row.columns == columns);
        let panels = rows.flat_map(|row| row.panels.iter().map(move |panel| (panel, row.height)));
        let margin = |(panel, height): (&Panel, f64)| {
            let labels =
                panel.y.ticks(height, false).into_iter().map(|tick| text_width(&tick.label));
            labels.fold(0.0, f64::max) + if panel.y.title.is_empty() { 12.0 } else { 36.0 }
        };
        panels.filter(|(panel, _)| panel.has_axes).map(margin).fold(0.0, f64::max)
    }

    fn draw(&self, root: Area, legend: &[Point], mut top: f64) -> Drawn {
        root.fill(&chart::WHITE)?;
        for (entry, &(x, y)) in self.legend.iter().zip(legend) {
            let (across, colour) = (vec![(x, y), (x + 20.0, y)], entry.colour);
            let shape = match entry.swatch {
                Swatch::Fill => Shape::Boxes(vec![[(x + 4.0, y - 5.0), (x + 20.0, y + 5.0)]]),
                Swatch::Line => Shape::Line(across, 2.0),
                Swatch::Dashed => Shape::Dashed(across, 1.5),
            };
            draw_mark(&root, &Mark { shape, colour, opacity: 1.0 }, &|(x, y)| {
                (to_grid(x), to_grid(y))
            })?;
            let style = font(FONT_SIZE, INK, HPos::Left);
            root.draw_text(&xml_safe(&entry.label), &style, (to_grid(x + 26.0), to_grid(y)))?;
        }
        for row in &self.rows {
            let (width, left) = (WIDTH / row.columns as f64, self.left_margin(row.columns));
            for (place, panel) in row.panels.iter().enumerate() {
                let corner = (to_grid(width * place as f64), to_grid(top));
                let area =
                    root.clone().shrink(corner, (to_grid(width), to_grid(row.full_height())));
                draw_panel(&area, panel, row, left)?;
            }
            top += row.full_height();
        }
        root.present()
    }
}

impl Row {
    fn top_margin(&self) -> f64 {
        if self.panels.iter().any(|panel| !panel.title.is_empty()) { 30.0 } else { 10.0 }
    }

    fn bottom_margin(&self) -> f64 {
        let margin =
            |panel: &Panel| match (panel.has_axes && panel.x.is_labelled, panel.x.title.is_empty())
            {
                (false, _) => 6.0,
                (true, true) => 26.0,
                (true, false) => 46.0,
            };
        self.panels.iter().map(margin).fold(0.0, f64::max)
    }

    fn full_height(&self) -> f64 {
        self.top_margin() + self.height + self.bottom_margin()
    }
}

/// A linear scale with explicit ticks.
struct Scale {
    range: Range<f64>,
    ticks: Vec<Tick>,
    is_labelled: bool,
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// Values outside the range are clamped to it.
    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let share = (value - self.range.start) / (self.range.end - self.range.start);
        from + (share.clamp(0.0, 1.0) * f64::from(to - from)).round() as i32
    }

    fn key_points<H: KeyPointHint>(&self, hint: H) -> Vec<f64> {
        self.ticks.iter().map(|tick| tick.at).take(hint.max_num_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|tick| tick.at == *value && self.is_labelled);
        tick.map(|tick| xml_safe(&tick.label)).unwrap_or_default()
    }
}

fn draw_panel(area: &Area, panel: &Panel, row: &Row, left: f64) -> Drawn {
    let (left, right) = if panel.has_axes { (left, RIGHT_MARGIN) } else { (0.0, 0.0) };
    let (width, top) = (WIDTH / row.columns as f64 - left - right, row.top_margin());
    let (mut x, mut y) = (panel.x.clone(), panel.y.clone());
    if let Some(aspect) = panel.aspect {
        let unit = ((x.range.end - x.range.start) * aspect / width)
            .max((y.range.end - y.range.start) / row.height);
        for (axis, length) in [(&mut x, width / aspect), (&mut y, row.height)] {
            let middle = axis.range.start.midpoint(axis.range.end);
            axis.range = middle - unit * length / 2.0..middle + unit * length / 2.0;
        }
    }
    let [x_scale, y_scale] =
        [(&x, width, true), (&y, row.height, false)].map(|(axis, length, is_horizontal)| Scale {
            range: axis.range.clone(),
            ticks: axis.ticks(length, is_horizontal),
            is_labelled: axis.is_labelled,
        });
    let mut chart = ChartBuilder::on(area)
        .margin_top(to_grid(top))
        .margin_right(to_grid(right))
        .x_label_area_size(to_grid(row.bottom_margin()))
        .y_label_area_size(to_grid(left))
        .build_cartesian_2d(x_scale, y_scale)?;
    let origin = area.get_base_pixel();
    let place = |point: Point| {
        let (x, y) = chart.backend_coord(&point);
        (x - origin.0, y - origin.1)
    };
    panel.marks.iter().try_for_each(|mark| draw_mark(area, mark, &place))?;
    if !panel.has_axes {
        return Ok(());
    }
    let mut mesh = chart.configure_mesh();
    mesh.disable_mesh().x_labels(usize::from(u8::MAX)).y_labels(usize::from(u8::MAX));
    mesh.axis_style(INK.stroke_width(to_grid(0.8) as u32))
        .set_all_tick_mark_size(to_grid(TICK_LENGTH));
    mesh.label_style(font(FONT_SIZE - 1.0, INK, HPos::Center)).draw()?;
    // plotters sets axis titles against the edge of the panel, where they would touch the next one.
    let (centred, middle) = (font(FONT_SIZE, INK, HPos::Center), left + width / 2.0);
    let fitted = |text: &str, length: f64| {
        xml_safe(&chart::shortened(text, (length / text_width("n") * 1.15) as usize))
    };
    area.draw_text(
        &fitted(&x.title, width),
        &centred,
        (to_grid(middle), to_grid(top + row.height + 34.0)),
    )?;
    let upright = centred.transform(FontTransform::Rotate270);
    area.draw_text(
        &fitted(&y.title, row.height + 16.0),
        &upright,
        (to_grid(13.0), to_grid(top + row.height / 2.0)),
    )?;
    area.draw_text(
        &fitted(&panel.title, width + right),
        &font(FONT_SIZE, INK, HPos::Left),
        (to_grid(left), to_grid(top - 12.0)),
    )
}

fn draw_mark(area: &Area, mark: &Mark, place: &dyn Fn(Point) -> (i32, i32)) -> Drawn {
    let colour = mark.colour.mix((mark.opacity * 100.0).round() / 100.0);
    let is_finite = |point: &Point| point.0.is_finite() && point.1.is_finite();
    let placed = |points: &[Point]| -> Vec<_> {
        points.iter().copied().filter(is_finite).map(place).collect()
    };
    let stroke = |width: f64| colour.stroke_width(to_grid(width) as u32);
    match &mark.shape {
        Shape::Line(points, width) => {
            points.split(|point| !is_finite(point)).try_for_each(|run| match run {
                [] => Ok(()),
                [only] => {
                    area.draw(&Circle::new(place(*only), to_grid(1.2 * width), colour.filled()))
                }
                _ => area.draw(&PathElement::new(placed(run), stroke(*width))),
            })
        }
        Shape::Dashed(points, width) => {
            let (dash, gap) = (to_grid(5.0), to_grid(3.5));
            points.split(|point| !is_finite(point)).try_for_each(|run| {
                area.draw(&DashedPathElement::new(placed(run), dash, gap, stroke(*width)))
            })
        }
        Shape::Polygon(points) => area.draw(&Polygon::new(placed(points), colour.filled())),
        Shape::Boxes(boxes) => {
            boxes.iter().filter(|it| it.iter().all(is_finite)).try_for_each(|corners| {
                let [(x0, y0), (x1, y1)] = corners.map(place);
                let widened = |from: i32, to: i32| {
                    let lacking = (to_grid(1.0) - (to - from).abs()).max(0) / 2;
                    (from.min(to) - lacking, from.max(to) + lacking)
                };
                let ((x0, x1), (y0, y1)) = (widened(x0, x1), widened(y0, y1));
                area.draw(&Rectangle::new([(x0, y0), (x1, y1)], colour.filled()))
            })
        }
        Shape::Dots(points, radius) => placed(points)
            .into_iter()
            .try_for_each(|at| area.draw(&Circle::new(at, to_grid(*radius), colour.filled()))),
        Shape::Ring(at, radius, width) => {
            area.draw(&Circle::new(place(*at), to_grid(*radius), stroke(*width)))
        }
        Shape::Label(at, text) => {
            area.draw_text(&xml_safe(text), &font(FONT_SIZE, mark.colour, HPos::Left), place(*at))
        }
        Shape::Text(at, text, size) => {
            area.draw_text(&xml_safe(text), &font(*size, mark.colour, HPos::Center), place(*at))
        }
    }
}
