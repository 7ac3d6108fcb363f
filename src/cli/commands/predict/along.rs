//! `--along`: each step of the data, forecast from the steps before it.

use std::ops::Range;

use super::columns::{ForecastColumns, Key, SequenceJson, StepArray};
use crate::cli::job::Job;
use crate::cli::report::{Report, json};
use crate::cli::{Failure, Result};
use crate::engine::spans::{CheckpointCache, Span};
use crate::engine::{Backtest, Predictions};
use crate::files::data::first_since;
use crate::files::output::{Column, Format, ValueColumns};
use crate::math::Matrix;
use crate::model::{Sequence, Values};

/// The forecasts of a span's steps, with their log scores.
type Forecaster<'a> = dyn Fn(&Span) -> Result<(Predictions, Vec<f64>)> + Sync + 'a;

/// The steps of a sequence that are shown.
type Wanted<'a> = dyn Fn(&Sequence) -> Range<usize> + Sync + 'a;

pub fn write(report: &mut Report, mut job: Job, since: Option<&str>, levels: &[f64]) -> Result<()> {
    let backtest = Backtest::new(&job.engine)?;
    job.keep_possible()?;
    let first = |it: &Sequence| since.map_or(Ok(0), |since| first_since(since, it.times.as_ref()));
    let firsts = job.data.iter().map(first).collect::<Result<Vec<_>, _>>()?;
    if firsts.iter().zip(&job.data).all(|(&first, sequence)| first == sequence.len()) {
        return Err(Failure::input("none of the data's rows is within --since and --until"));
    }
    let wanted = |it: &Sequence| first(it).unwrap_or(0)..it.len();
    let cache = job.run("filtering", 4, |engine| CheckpointCache::new(engine, &job.data))?;
    let forecast = |span: &Span| {
        Ok(backtest.forecasts(&*cache.of(span)?, span.sequence, span.steps.clone())?)
    };
    let layout = ForecastColumns::new(&job, report.format, levels);
    let write = if report.format == Format::Json { json } else { table };
    write(report, &job, &layout, &wanted, &forecast)
}

fn residuals(predictions: &Predictions, span: &Span) -> Matrix {
    match &span.sequence.values {
        Values::Numbers(observed) => predictions.residuals(observed, span.steps.start),
        Values::Symbols(_) => Matrix::filled(span.steps.len(), 0, 0.0),
    }
}

fn json(
    report: &mut Report,
    job: &Job,
    layout: &ForecastColumns,
    wanted: &Wanted,
    forecast: &Forecaster,
) -> Result<()> {
    let mut keys: Vec<Key> = layout.keys().chain([Key::LogScores]).collect();
    keys.extend((!layout.titles.is_empty()).then_some(Key::Residuals));
    let result = |index: usize| {
        let sequence = &job.data[index];
        let Range { start, end } = wanted(sequence);
        let array = move |key| {
            let part = move |steps: Range<usize>| {
                let span = Span { index, sequence, steps, wanted: start..end };
                let (predictions, log_scores) = forecast(&span)?;
                Ok(match key {
                    Key::LogScores => StepArray::Flat(log_scores),
                    Key::Residuals => StepArray::Rows(residuals(&predictions, &span)),
                    _ => layout.json(key, predictions),
                })
            };
            json::by_range(start..end, layout.width().div_ceil(4), part)
        };
        Ok(SequenceJson { times: json::times(sequence, start..end), keys: keys.clone(), array })
    };
    report.json_sequences(
        layout.header(),
        json::sequences(job, |it| it.len() * layout.width(), result),
    )
}

fn table(
    report: &mut Report,
    job: &Job,
    layout: &ForecastColumns,
    wanted: &Wanted,
    forecast: &Forecaster,
) -> Result<()> {
    let values = ValueColumns::new(report.format, job.model(), &job.columns);
    let log_score = if report.format.is_for_people() { "log score" } else { "log_score" };
    let columns = (values.columns().chain(layout.columns()).chain([Column::number(log_score)]))
        .chain(layout.numeric_columns("residual"));
    report.steps(job, wanted, columns, layout.width().div_ceil(2), |span, rows| {
        let (predictions, log_scores) = forecast(span)?;
        let (cells, residuals) = (layout.cells(&predictions), residuals(&predictions, span));
        for (index, step) in span.steps.clone().enumerate() {
            let row = values.write(rows.at(step), &span.sequence.values, step);
            cells(row, index);
            layout.add_numeric(row.number(log_scores[index]), residuals.row(index));
            row.end();
        }
        Ok(())
    })
}
