//! The data over time, coloured by the Viterbi path, above that path and the states' probabilities.

mod map;
pub(super) mod states;
pub(super) mod timeline;
mod values;

use std::ops::Range;

use self::timeline::{ShownSequence, Timeline};
use super::chart::{Figure, GREY, LegendEntry, MAX_COLOURED_STATES, Panel, Row, Shape};
use super::{FigureError, Figures, Options, Result};
use crate::model::{Sequence, quoted};

/// The most columns that get a panel.
pub const MAX_COLUMNS: usize = 6;
/// The most steps that are drawn one by one. More are gathered into bins.
const MAX_UNBINNED_STEPS: usize = 1500;
/// The number of bins, which is about one for each pixel.
const BINS: usize = 760;
/// The most sequences that are separated by vertical lines.
const MAX_DIVIDED_SEQUENCES: usize = 60;

pub fn draw(figures: &Figures, options: &Options) -> Result<Figure> {
    let (model, data, decoding) = (figures.model(), figures.data, figures.decoding()?);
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
    let column_panels = values::ColumnPanels {
        timeline: &timeline,
        paths: &decoding.paths,
        states: model.states.len(),
    };
    for (title, name) in &figures.extra_series {
        let column = covariate(data, name)?;
        panels.push(column_panels.numbers(title, false, &column));
    }
    let columns = model.observed_columns();
    for (index, title) in figures.titles.iter().enumerate().take(MAX_COLUMNS) {
        let value = |part: &ShownSequence, step: usize| part.sequence.values.number(step, index);
        let is_angle = model.emissions.marginal(0, index).is_some_and(|it| it.is_circular());
        panels.push(match columns[index].symbols() {
            Some(symbols) => column_panels.symbols(title, symbols, &value, &mut legend),
            None => column_panels.numbers(title, is_angle, &value),
        });
    }
    let height = if panels.len() == 1 { 220.0 } else { 140.0 };
    let mut rows: Vec<Row> =
        panels.into_iter().map(|panel| Row::new(height, vec![panel])).collect();
    rows.push(states::path(&timeline, &decoding.paths, &model.states));
    let mut caption = String::from("The data, with the likeliest path of states (Viterbi)");
    if model.states.len() <= MAX_COLOURED_STATES {
        rows.push(Row::new(70.0, vec![states::probabilities(figures, &timeline, wanted)?]));
        caption += " and each state's probability given all the data";
    }
    caption += ".";
    if timeline.len() > MAX_UNBINNED_STEPS {
        caption += " Several steps share a pixel: numbers are drawn as their range, \
                    and a state that occupies only some of them is paler.";
    }
    if figures.titles.len() > MAX_COLUMNS {
        caption += &format!(
            " Only the first {MAX_COLUMNS} of {} columns are shown.",
            figures.titles.len()
        );
    }
    let last = rows.len() - 1;
    for (index, panel) in rows.iter_mut().flat_map(|row| &mut row.panels).enumerate() {
        add_dividers(panel, &timeline);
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
                &decoding.paths,
                names,
                [covariate(data, &names[0])?, covariate(data, &names[1])?],
            ),
        );
    }
    Ok(Figure { rows, legend, caption })
}

/// A function that gives the covariate `name` at any step.
fn covariate(
    data: &[Sequence],
    name: &str,
) -> Result<impl Fn(&ShownSequence, usize) -> f64 + use<>> {
    let columns: Option<Vec<usize>> =
        data.iter().map(|it| it.covariates.as_ref()?.position(name)).collect();
    let missing = || FigureError::Unavailable(format!("the data has no column {}", quoted(name)));
    let columns = columns.ok_or_else(missing)?;
    Ok(move |part: &ShownSequence, step: usize| {
        let covariates = part.sequence.covariates.as_ref();
        covariates.map_or(f64::NAN, |it| it.values[(step, columns[part.index])])
    })
}

/// Draws a line between each sequence and the next.
fn add_dividers(panel: &mut Panel, timeline: &Timeline) {
    for part in timeline
        .sequences
        .iter()
        .skip(1)
        .filter(|_| timeline.sequences.len() <= MAX_DIVIDED_SEQUENCES)
    {
        let (x, y) = (part.extent().start, panel.y.range.clone());
        panel.add(Shape::Line(vec![(x, y.start), (x, y.end)], 0.8), GREY);
    }
}
