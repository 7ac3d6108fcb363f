//! Checks of the fit: pseudo-residuals or symbol counts, and the lengths of stays.

use super::axis::{Axis, Ticks};
use super::chart::{
    ACCENT, Colour, Figure, INK, LegendEntry, PALE, Panel, Point, Row, Shape, Swatch, state_colour,
    tint,
};
use super::{Figures, Result, unavailable};
use crate::engine::Undefined;
use crate::engine::diagnose::{Frequency, Residuals, StayBin};
use crate::engine::predictive::{normal_cdf, normal_quantile};
use crate::model::Names;

/// The most columns, symbols and states that are shown.
const MAX_COLUMNS: usize = 4;
const MAX_SYMBOLS: usize = 27;
const MAX_STATES: usize = 6;

pub fn draw(figures: &Figures) -> Result<Figure> {
    let model = figures.model();
    Undefined::check_probabilities(model)?;
    let (diagnosis, mut rows, mut sentences) = (figures.diagnosis()?, Vec::new(), Vec::new());
    let mut legend = vec![LegendEntry::new("expected under the model", INK, Swatch::Line)];
    for residuals in diagnosis.worst_first().into_iter().take(MAX_COLUMNS) {
        let title = &figures.titles[residuals.column];
        rows.push(Row::new(
            190.0,
            vec![quantiles(residuals, title), autocorrelation(residuals, title)],
        ));
    }
    if !rows.is_empty() {
        legend.insert(
            0,
            LegendEntry::new("95% range under the model", tint(PALE, 0.7), Swatch::Fill),
        );
        sentences.push(
            "One-step forecast pseudo-residuals, which are independent and \
             standard normal if the model is right.",
        );
    }
    if let Some(symbols) = model.symbols().filter(|_| !diagnosis.frequencies.is_empty()) {
        rows.push(Row::new(190.0, vec![frequencies(&diagnosis.frequencies, symbols)]));
        sentences.push("The count of each symbol, against the sum of its one-step forecasts.");
    }
    let visited = diagnosis.states.iter().enumerate().filter(|(_, it)| !it.stays.bins.is_empty());
    let panels: Vec<Panel> = visited
        .take(MAX_STATES)
        .map(|(state, it)| stays(&it.stays.bins, state, &model.states[state]))
        .collect();
    if !panels.is_empty() {
        sentences.push("The bars of stays are for one path drawn from the posterior.");
        rows.extend(Row::grid(130.0, if panels.len().is_multiple_of(3) { 3 } else { 2 }, panels));
    }
    if rows.is_empty() {
        return unavailable("there are no observations to check");
    }
    Ok(Figure { rows, legend, caption: sentences.join(" ") })
}

fn quantiles(residuals: &Residuals, title: &str) -> Panel {
    let points: Vec<Point> =
        residuals.quantiles.iter().map(|it| (it.expected, it.observed)).collect();
    let xs: Vec<f64> = points.iter().map(|point| point.0).collect();
    // Wilson's interval for the fraction of values below a quantile. It stays within 0 and 1 in the
    // tails.
    let bound = |z: f64| -> Vec<f64> {
        let (count, spread) = (residuals.count as f64, z * z / residuals.count as f64);
        let share = |p: f64| {
            (p + spread / 2.0 + z * (p * (1.0 - p) / count + spread / (4.0 * count)).sqrt())
                / (1.0 + spread)
        };
        xs.iter().map(|&x| normal_quantile(share(normal_cdf(x)))).collect()
    };
    let (low, high) = (bound(-1.96), bound(1.96));
    let y = Axis::around(
        "residual",
        points.iter().map(|point| point.1).chain(low.iter().chain(&high).copied()),
    );
    let mut panel = Panel::new(Axis::around("standard normal quantile", xs.iter().copied()), y)
        .titled(format!("{title}: Q-Q plot"));
    panel.add_band(&xs, &low, &high, tint(PALE, 0.7), 1.0);
    panel.add(Shape::Line(xs.iter().map(|&x| (x, x)).collect(), 1.0), INK);
    panel.add(Shape::Dots(points, 1.8), ACCENT);
    panel
}

fn autocorrelation(residuals: &Residuals, title: &str) -> Panel {
    let (correlations, band) = (&residuals.autocorrelation, residuals.band);
    let lags = 0.4..correlations.len().max(1) as f64 + 0.6;
    let y = Axis::around(
        "autocorrelation",
        correlations.iter().copied().chain([-1.5 * band, 1.5 * band]),
    );
    let mut panel = Panel::new(Axis::exact("lag", lags.clone()).with_ticks(Ticks::Integers), y);
    panel.add(Shape::Boxes(vec![[(lags.start, -band), (lags.end, band)]]), tint(PALE, 0.7));
    panel.add(Shape::Line(vec![(lags.start, 0.0), (lags.end, 0.0)], 1.0), INK);
    let bar = |(index, &it): (usize, &f64)| [(index as f64 + 0.88, 0.0), (index as f64 + 1.12, it)];
    panel.add(Shape::Boxes(correlations.iter().enumerate().map(bar).collect()), ACCENT);
    panel.titled(format!("{title}: autocorrelation of the residuals"))
}

/// Bars of observed values, with a line for each expected one. A pair is (observed, expected).
fn comparison(x: Axis, measure: &str, pairs: &[Point], colour: Colour) -> Panel {
    let mut panel = Panel::new(
        x,
        Axis::from_zero(measure, pairs.iter().flat_map(|&(seen, expected)| [seen, expected])),
    );
    let places = || (0..pairs.len()).map(|place| place as f64).zip(pairs);
    let bars = places()
        .filter(|(_, it)| it.0 > 0.0)
        .map(|(x, &(seen, _))| [(x - 0.38, 0.0), (x + 0.38, seen)]);
    panel.add(Shape::Boxes(bars.collect()), colour);
    for (x, &(_, expected)) in places() {
        panel.add(Shape::Line(vec![(x - 0.45, expected), (x + 0.45, expected)], 1.8), INK);
    }
    panel
}

fn frequencies(frequencies: &[Frequency], symbols: &Names) -> Panel {
    let shown = &frequencies[..frequencies.len().min(MAX_SYMBOLS)];
    let pairs: Vec<Point> = shown.iter().map(|it| (it.observed, it.predicted)).collect();
    comparison(
        Axis::named("symbol", shown.iter().map(|it| &symbols[it.symbol])),
        "count",
        &pairs,
        PALE,
    )
}

fn stays(bins: &[StayBin], state: usize, name: &str) -> Panel {
    let pairs: Vec<Point> = bins.iter().map(|bin| (bin.seen, bin.implied)).collect();
    let x = Axis::named("steps, up to", bins.iter().map(|bin| bin.lengths.end().to_string()));
    comparison(x, "share of stays", &pairs, tint(state_colour(state), 0.6))
        .titled(format!("stays in {name}"))
}
