//! The fan chart of one column: the last observations, and then the median and the prediction
//! intervals of the forecast.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::outlook::Outlook;
use crate::model::Values;
use crate::tui::draw::{Canvas, text};
use crate::tui::plot::Plot;
use crate::tui::session::Session;

/// The fan shows a multiple of this many steps ahead, enough to include the chosen step.
const PAGE: usize = 20;

/// Draws the fan of `outlook.fan_columns[fan]`, with a mark at the step `ahead`.
pub(super) fn draw(
    session: &Session,
    outlook: &Outlook,
    fan: usize,
    ahead: usize,
    area: Rect,
    canvas: &mut Canvas,
) {
    let Values::Numbers(rows) = &session.sequence().values else { return };
    let (theme, column, len) = (canvas.theme, outlook.fan_columns[fan], rows.height());
    let steps = &outlook.steps[..outlook.steps.len().min((ahead / PAGE + 1) * PAGE)];
    // Steps count from 1 on the axis.
    let past: Vec<_> = (len.saturating_sub(2 * steps.len())..len)
        .map(|step| ((step + 1) as f64, rows[(step, column)]))
        .collect();
    let future = || (len + 1..).zip(steps).map(|(step, it)| (step as f64, it.quantiles[fan]));

    let heights =
        past.iter().map(|point| point.1).chain(future().flat_map(|(_, it)| [it[0], it[4]]));
    let (low, high) = heights
        .filter(|it| it.is_finite())
        .fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
    if low > high {
        return;
    }
    let margin = if high > low { 0.03 * (high - low) } else { low.abs().max(1.0) };
    let across = past[0].0 - 0.5..(len + steps.len()) as f64 + 0.5;
    let plot = Plot::with_axes(
        canvas,
        Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area },
        across,
        low - margin..high + margin,
    );

    let band = |low: usize, high: usize| {
        move |x: f64| {
            let quantiles = steps.get((x.round() as usize).checked_sub(len + 1)?)?.quantiles[fan];
            Some((quantiles[low], quantiles[high]))
        }
    };
    let (outer, inner) = (theme.shade(0.25), theme.shade(0.6));
    plot.band(canvas, band(0, 4), outer);
    plot.band(canvas, band(1, 3), inner);
    for run in past.split(|point| point.1.is_nan()) {
        plot.points(canvas, run.iter().copied(), Style::new());
        plot.path(canvas, run, Style::new());
    }
    plot.path(canvas, &Vec::from_iter(future().map(|(x, it)| (x, it[2]))), theme.accent());
    let (mark, row) = plot.cell_at((len + 1 + ahead) as f64, steps[ahead].quantiles[fan][2]);
    canvas.put(plot.area, mark, row, Span::styled("●", theme.accent()));

    let swatch = |style: Style| Span::styled(if style.bg.is_some() { "  " } else { "░░" }, style);
    let mut legend = Line::default();
    if outlook.fan_columns.len() > 1 {
        legend.push_span(format!("{}  ", text::fit(&session.model().data_column(column), 16)));
    }
    legend.extend([Span::styled("⠒⠒", theme.accent()), " median  ".into()]);
    if inner.bg.is_some() {
        legend.extend([swatch(inner), " 50%  ".into()]);
    }
    legend.extend([swatch(outer), " 90%".into()]);
    canvas.line(area, 0, legend);
}
