//! `--show psi`: the predecessor of each state on the best path to it.

use std::io::Write;
use std::ops::Range;

use super::{StepSelection, TableJson};
use crate::cli::Result;
use crate::cli::report::{self, Report, json};
use crate::engine::spans::Span;
use crate::files::output::{Column, Format, Label, Rows, ValueColumns, write_npy_header};

/// ψ at some steps. It is `None` at the first step, and for a state that no path reaches. A tie
/// goes to the lowest state, as in `decode`.
fn rows(steps: &StepSelection, span: &Span) -> Result<Vec<Vec<Option<usize>>>> {
    let (checkpoints, states) = (steps.cache.of(span)?, steps.job.model().states.len());
    let mut rows = Vec::new();
    for window in steps.cache.windows(span) {
        let trellis = checkpoints.trellis(&steps.job.engine, span.sequence, window.clone())?;
        let source = |step, state| trellis.best_sources(step, state).first().copied();
        rows.extend(window.map(|step| (0..states).map(|state| source(step, state)).collect()));
    }
    Ok(rows)
}

/// Writes ψ as a `.npy` array of state indices from 0, with NaN where there is no predecessor.
pub fn array(steps: &StepSelection, out: &mut dyn Write) -> Result<()> {
    let (data, states) = (&steps.job.data, steps.job.model().states.len());
    write_npy_header(out, &[data.iter().map(|it| steps.wanted(it).len()).sum(), states])?;
    let make = |spans: Vec<Span>| {
        let mut numbers = Vec::new();
        for span in &spans {
            let cells = rows(steps, span)?.into_iter().flatten();
            numbers.extend(cells.map(|state| state.map_or(f64::NAN, |state| state as f64)));
        }
        Ok(numbers)
    };
    let write = |numbers: Vec<f64>| Ok(out.write_all(bytemuck::cast_slice(&numbers))?);
    report::in_batches(data, |it| steps.wanted(it), (1 << 16) / states, make, write)
}

pub fn write(steps: &StepSelection, report: &mut Report) -> Result<()> {
    let (job, format) = (steps.job, report.format);
    let (model, names) = (job.model(), &Label::each(format, &job.model().states));
    if format == Format::Json {
        let result = |index: usize| {
            let wanted = steps.wanted(&job.data[index]);
            let named = move |range: Range<usize>| {
                let name = |state: Option<usize>| state.map(|state| &names[state]);
                let rows = rows(steps, &steps.span(index, range))?.into_iter();
                Ok(Vec::from_iter(rows.map(|row| Vec::from_iter(row.into_iter().map(name)))))
            };
            let times = json::times(&job.data[index], wanted.clone());
            Ok(TableJson { times, values: json::by_range(wanted, names.len(), named) })
        };
        let sequences = json::sequences(job, |it| it.len() * names.len(), result);
        return report.json_sequences(json::States { states: &model.states }, sequences);
    }
    let values = ValueColumns::new(format, model, &job.columns);
    let columns = values.columns().chain(model.states.iter().map(Column::text));
    report.steps(
        job,
        |it| steps.wanted(it),
        columns,
        names.len(),
        |span, table| {
            for (step, sources) in span.steps.clone().zip(rows(steps, span)?) {
                let row = values.write(table.at(step), &span.sequence.values, step);
                let cell = |row, source: Option<usize>| match source {
                    Some(state) => Rows::label(row, &names[state]),
                    None => Rows::blank(row),
                };
                sources.into_iter().fold(row, cell).end();
            }
            Ok(())
        },
    )
}
