//! The data over time, coloured by the Viterbi path, above that path and the states' probabilities.

mod map;
pub(super) mod states;
pub(super) mod timeline;
mod values;

use std::ops::Range;

use self::timeline::{Stretch, Timeline};
use super::chart::{COLOURED_STATES, Figure, GREY, LegendEntry, Panel, Row, Shape};
use super::{FigureError, Figures, Options, Result};
use crate::model::{Sequence, quoted};

/// The most columns that get a panel.
pub const COLUMNS: usize = 6;
/// Past this many steps, they are gathered into bins.
const DRAWN_SINGLY: usize = 1500;
/// About one for each pixel.
const BINS: usize = 760;
/// The most sequences that lines divide.
const DIVIDED: usize = 60;

pub fn draw(figures: &Figures, options: &Options) -> Result<Figure> {
    let (model, data, decoded) = (figures.model(), figures.data, figures.decoded()?);
    let wanted = |index: usize, sequence: &Sequence| -> Range<usize> {
        let Range { start, end } = options.steps.clone().unwrap_or(0..usize::MAX);
        let end = if options.sequence.is_none_or(|only| only == index) {
            end.min(sequence.len())
        } else {
            0
        };
        start.min(end)..end
    };
    let shown = data.iter().enumerate().map(|(index, it)| (index, wanted(index, it)));
    let shown = shown.filter(|(_, steps)| !steps.is_empty()).collect();
    let timeline = Timeline::new(data, shown, figures.time_title.as_deref())
        .ok_or_else(|| FigureError::Unavailable("the data has no such steps".into()))?;

    let (mut legend, mut panels) = (LegendEntry::states(&model.states), Vec::new());
    let painter =
        values::Painter { timeline: &timeline, paths: &decoded.paths, states: model.states.len() };
    for (title, name) in &figures.extra_series {
        let column = covariate(data, name)?;
        panels.push(painter.numbers(title, false, &column));
    }
    let columns = model.observed_columns();
    for (index, title) in figures.titles.iter().enumerate().take(COLUMNS) {
        let value = |stretch: &Stretch, step: usize| stretch.sequence.values.number(step, index);
        let is_angle = model.emissions.marginal(0, index).is_some_and(|it| it.is_circular());
        panels.push(match columns[index].symbols() {
            Some(symbols) => painter.symbols(title, symbols, &value, &mut legend),
            None => painter.numbers(title, is_angle, &value),
        });
    }
    let height = if panels.len() == 1 { 220.0 } else { 140.0 };
    let mut rows: Vec<Row> =
        panels.into_iter().map(|panel| Row::new(height, vec![panel])).collect();
    rows.push(states::path(&timeline, &decoded.paths, &model.states));
    let mut caption = String::from("The data, with the likeliest path of states (Viterbi)");
    if model.states.len() <= COLOURED_STATES {
        rows.push(Row::new(70.0, vec![states::probabilities(figures, &timeline, wanted)?]));
        caption += " and each state's probability given all the data";
    }
    caption += ".";
    if timeline.len() > DRAWN_SINGLY {
        caption += " Several steps share a pixel: numbers are drawn as their range, and a state that holds only some of them is paler.";
    }
    if figures.titles.len() > COLUMNS {
        caption +=
            &format!(" Only the first {COLUMNS} of {} columns are shown.", figures.titles.len());
    }
    let last = rows.len() - 1;
    for (index, panel) in rows.iter_mut().flat_map(|row| &mut row.panels).enumerate() {
        divide(panel, &timeline);
        if index < last {
            panel.x = panel.x.clone().unlabelled();
        }
    }
    if let Some(names) = &figures.track {
        caption += " On each map, a ring marks the start.";
        rows.splice(
            0..0,
            map::rows(
                &timeline,
                &decoded.paths,
                names,
                [covariate(data, &names[0])?, covariate(data, &names[1])?],
            ),
        );
    }
    Ok(Figure { rows, legend, caption })
}

/// A function that gives the covariate `name` at any step.
fn covariate(data: &[Sequence], name: &str) -> Result<impl Fn(&Stretch, usize) -> f64 + use<>> {
    let columns: Option<Vec<usize>> =
        data.iter().map(|it| it.covariates.as_ref()?.position(name)).collect();
    let missing = || FigureError::Unavailable(format!("the data has no column {}", quoted(name)));
    let columns = columns.ok_or_else(missing)?;
    Ok(move |stretch: &Stretch, step: usize| {
        let covariates = stretch.sequence.covariates.as_ref();
        covariates.map_or(f64::NAN, |it| it.values[(step, columns[stretch.index])])
    })
}

/// Draws a line between each sequence and the next.
fn divide(panel: &mut Panel, timeline: &Timeline) {
    for stretch in timeline.stretches.iter().skip(1).filter(|_| timeline.stretches.len() <= DIVIDED)
    {
        let (x, y) = (stretch.extent().start, panel.y.range.clone());
        panel.add(Shape::Line(vec![(x, y.start), (x, y.end)], 0.8), GREY);
    }
}
