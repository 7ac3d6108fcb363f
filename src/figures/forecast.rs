//! The end of the data, and a fan of the forecast's quantiles after it.

use super::axis::Axis;
use super::chart::{
    ACCENT, Figure, GREY, INK, LegendEntry, MAX_COLOURED_STATES, MAX_COLOURED_SYMBOLS, Panel,
    Point, Row, Shape, Swatch, symbol_colour, tint,
};
use super::series::timeline::{rising_times, time_axis};
use super::series::{MAX_COLUMNS, states};
use super::{Figures, Options, Result, unavailable};
use crate::engine::{Checkpoints, Forecast, Predictor};
use crate::files::output::Calendar;
use crate::math::{Matrix, largest};
use crate::model::{Sequence, Values};

const MAX_STEPS: usize = 1000;
/// The median, and then the ends of each interval.
const LEVELS: [f64; 7] = [0.5, 0.025, 0.975, 0.1, 0.9, 0.25, 0.75];
const INTERVALS: [(&str, f64); 3] = [("95%", 0.2), ("80%", 0.38), ("50%", 0.6)];

/// The positions on the axis of the past and future steps, and whether those are times.
fn positions(
    sequence: &Sequence,
    options: &Options,
    first: usize,
    ahead: usize,
) -> (Vec<f64>, bool) {
    let timed = || {
        let continued = || Some(Calendar::after(sequence.times.as_ref()?)?.times(ahead));
        let future = options.future.times.clone().or_else(continued)?;
        let xs = [&rising_times(sequence)?[first..], future.numbers()?.get(..ahead)?].concat();
        xs.is_sorted().then_some(xs)
    };
    timed().map_or_else(
        || ((first + 1..=sequence.len() + ahead).map(|step| step as f64).collect(), false),
        |xs| (xs, true),
    )
}

pub fn draw(figures: &Figures, options: &Options) -> Result<Figure> {
    let (model, engine, index) = (figures.model(), figures.engine, options.sequence.unwrap_or(0));
    let sequence = &figures.data[index];
    let ahead = options.ahead.unwrap_or_else(|| Options::usual_ahead(sequence));
    if !(1..=MAX_STEPS).contains(&ahead) || sequence.is_empty() {
        return unavailable(format!(
            "a figure of a forecast needs data, and from 1 to {MAX_STEPS} steps ahead"
        ));
    }
    let past = sequence.len().saturating_sub((3 * ahead).max(40))..sequence.len();
    let checkpoints = Checkpoints::new(engine, sequence)?;
    checkpoints.score().possible(index)?;
    let last = past.end - 1;
    let forecast = Forecast::from_step(
        &checkpoints.forward_backward(engine, sequence, last..past.end)?,
        last,
    )?;
    let mut predictor = Predictor::new(engine, sequence, forecast, &options.future)?;
    let mut shares = checkpoints.posteriors(engine, sequence, past.clone())?;
    let (mut quantiles, mut symbols) = (Vec::new(), Vec::new());
    while shares.height() < past.len() + ahead {
        let predictions = predictor.next(past.len() + ahead - shares.height())?;
        quantiles.extend(predictions.quantiles(&LEVELS).into_flat());
        symbols.extend(predictions.symbols().into_flat());
        shares.splice(shares.height()..shares.height(), &predictions.states);
    }

    let (xs, is_timed) = positions(sequence, options, past.start, ahead);
    let edge = |at: usize| match at {
        0 => xs[0] - (xs[1] - xs[0]) / 2.0,
        _ if at == xs.len() => xs[at - 1] + (xs[at - 1] - xs[at - 2]) / 2.0,
        _ => xs[at - 1].midpoint(xs[at]),
    };
    let x = time_axis(sequence, is_timed, figures.time_title.as_deref(), edge(0)..edge(xs.len()));
    let (past_xs, future_xs) = xs.split_at(past.len());
    let (mut legend, mut panels) = (LegendEntry::states(&model.states), Vec::new());
    let columns = model.observed_columns();
    if let Values::Numbers(rows) = &sequence.values {
        let numeric = figures
            .titles
            .iter()
            .enumerate()
            .filter(|(column, _)| columns[*column].symbols().is_none());
        for (column, title) in numeric.take(MAX_COLUMNS) {
            let observed =
                past_xs.iter().zip(past.clone()).map(|(&x, step)| (x, rows[(step, column)]));
            let each = quantiles.len() / ahead;
            let fan = Matrix::from_fn(LEVELS.len(), ahead, |level, step| {
                quantiles[step * each + column * LEVELS.len() + level]
            });
            panels.push(fan_panel(
                x.clone(),
                title,
                observed.collect(),
                future_xs,
                &fan,
                edge(past.len())..edge(xs.len()),
            ));
        }
        if !panels.is_empty() {
            legend.extend([
                LegendEntry::new("data", INK, Swatch::Line),
                LegendEntry::new("median", ACCENT, Swatch::Line),
            ]);
            legend.extend(INTERVALS.iter().rev().map(|(name, strength)| {
                LegendEntry::new(name, tint(ACCENT, *strength), Swatch::Fill)
            }));
        }
    }
    if panels.is_empty() && !symbols.is_empty() {
        let probabilities = Matrix::from_flat(symbols.len() / ahead, symbols);
        panels.push(likeliest_symbols(
            x.clone(),
            &model.all_symbols(),
            future_xs,
            &probabilities,
            &mut legend,
        ));
    }
    let height = if panels.len() == 1 { 240.0 } else { 150.0 };
    let mut rows: Vec<Row> =
        panels.into_iter().map(|panel| Row::new(height, vec![panel])).collect();
    if model.states.len() <= MAX_COLOURED_STATES {
        rows.iter_mut().for_each(|row| row.panels[0].x = x.clone().unlabelled());
        let cells = shares.rows().enumerate().map(|(at, shares)| (edge(at)..edge(at + 1), shares));
        rows.push(Row::new(80.0, vec![states::stacked(x, cells.collect())]));
    }
    for panel in rows.iter_mut().flat_map(|row| &mut row.panels) {
        let (now, y) = (edge(past.len()), panel.y.range.clone());
        panel.add(Shape::Dashed(vec![(now, y.start), (now, y.end)], 1.0), GREY);
    }
    let caption = format!(
        "The forecast of the {ahead} steps after {}, with the states' probabilities. \
         It takes the parameters as known.",
        if figures.data.len() > 1 { sequence.name.as_str() } else { "the data" }
    );
    Ok(Figure { rows, legend, caption })
}

/// The panel of one numeric column. `fan` has a row for each of [`LEVELS`], and its bands are
/// extended to cover `span`.
fn fan_panel(
    x: Axis,
    title: &str,
    observed: Vec<Point>,
    future_xs: &[f64],
    fan: &Matrix,
    span: std::ops::Range<f64>,
) -> Panel {
    let y =
        Axis::around(title, observed.iter().map(|point| point.1).chain(fan.flat().iter().copied()));
    let mut panel = Panel::new(x, y);
    let xs = [&[span.start], future_xs, &[span.end]].concat();
    let level = |row: usize| {
        [&fan.row(row)[..1], fan.row(row), &fan.row(row)[future_xs.len() - 1..]].concat()
    };
    for (index, (_, strength)) in INTERVALS.into_iter().enumerate() {
        panel.add_band(
            &xs,
            &level(2 * index + 1),
            &level(2 * index + 2),
            tint(ACCENT, strength),
            1.0,
        );
    }
    panel.add(Shape::Line(xs.iter().copied().zip(level(0)).collect(), 2.0), ACCENT);
    panel.add(Shape::Line(observed, 1.1), INK);
    panel
}

fn likeliest_symbols(
    x: Axis,
    names: &[String],
    xs: &[f64],
    probabilities: &Matrix,
    legend: &mut Vec<LegendEntry>,
) -> Panel {
    let totals: Vec<f64> = (0..names.len()).map(|code| probabilities.column(code).sum()).collect();
    let mut shown = largest(&totals, MAX_COLOURED_SYMBOLS);
    shown.sort_unstable();
    let y = Axis::from_zero(
        "probability of each symbol",
        shown.iter().flat_map(|&code| probabilities.column(code)),
    );
    let mut panel = Panel::new(x, y);
    for (rank, &code) in shown.iter().enumerate() {
        // Earlier lines are wider, so that one which a later line covers still shows.
        let width = 1.2 + 3.6 * (shown.len() - 1 - rank) as f64 / shown.len() as f64;
        panel.add(
            Shape::Line(xs.iter().copied().zip(probabilities.column(code)).collect(), width),
            symbol_colour(rank),
        );
        legend.push(LegendEntry::new(&names[code], symbol_colour(rank), Swatch::Line));
    }
    panel
}
