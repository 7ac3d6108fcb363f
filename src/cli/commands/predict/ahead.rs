//! Forecasts of the steps after the data.

use super::columns::{ForecastColumns, SequenceJson};
use crate::cli::failure::note;
use crate::cli::future::{Futures, Horizon};
use crate::cli::job::Job;
use crate::cli::report::{Report, json};
use crate::cli::{Failure, Result};
use crate::engine::{Filter, Forecast, Predictions, Predictor};
use crate::files::output::{Format, IndexColumns, Label, PIECE_CELLS, Rows};
use crate::math::parallel;
use crate::math::parallel::in_order;
use crate::model::Sequence;

/// The forecasts of one sequence.
struct SequenceForecast<'a> {
    horizon: &'a Horizon,
    predictor: Predictor<'a>,
    /// The most steps in a piece.
    piece_steps: usize,
}

impl SequenceForecast<'_> {
    /// The forecasts in pieces, each with the number of steps before it.
    fn into_pieces(self) -> impl Iterator<Item = Result<(usize, Predictions)>> {
        let (mut predictor, mut done) = (self.predictor, 0);
        std::iter::from_fn(move || {
            let (before, left) = (done, self.horizon.steps - done);
            let piece = (left > 0).then(|| predictor.next(self.piece_steps.min(left)))?;
            done += piece.as_ref().map_or(left, Predictions::len);
            Some(piece.map(|piece| (before, piece)).map_err(Failure::from))
        })
    }
}

pub fn write(
    report: &mut Report,
    mut job: Job,
    futures: &Futures,
    steps: Option<usize>,
    levels: &[f64],
) -> Result<()> {
    let filters: Vec<Filter> = job.run_on_possible("filtering", 1, |engine, data| {
        parallel::try_map(data, |sequence| engine.filter(sequence))
    })?;
    let horizons = job.data.iter().map(|sequence| futures.after(job.model(), sequence, steps));
    let horizons: Vec<Horizon> = horizons.collect::<Result<_>>()?;
    let layout = ForecastColumns::new(&job, report.format, levels);
    let ahead = |index: usize| -> Result<SequenceForecast> {
        let (horizon, forecast) = (&horizons[index], Forecast::after(&filters[index])?);
        let predictor = Predictor::new(&job.engine, &job.data[index], forecast, &horizon.future)?;
        Ok(SequenceForecast {
            horizon,
            predictor,
            piece_steps: (PIECE_CELLS / layout.width()).max(1),
        })
    };
    // Check every sequence first, so that an error does not follow partial output.
    let is_simulated = ahead(0)?.predictor.is_simulated();
    for index in (0..job.data.len()).filter(|_| !job.model().terms().is_empty()) {
        ahead(index)?.predictor.check(horizons[index].steps)?;
    }
    note((is_simulated && horizons.iter().any(|it| it.steps > 1)).then(|| {
        let paths = Predictor::PATHS;
        format!(
            "the model has lags, so the steps after the first come from {paths} simulated paths"
        )
    }));
    if report.format == Format::Json {
        return json(report, &job, &layout, &horizons, &ahead);
    }
    let index = IndexColumns {
        named: report.format.names_sequences(job.count()),
        timed: horizons.iter().any(Horizon::is_timed),
        last: job
            .data
            .iter()
            .zip(&horizons)
            .map(|(it, next)| it.len() + next.steps)
            .max()
            .unwrap_or(0),
    };
    table(report, &job, &layout, index, &ahead)
}

fn json<'a>(
    report: &mut Report,
    job: &Job,
    layout: &ForecastColumns,
    horizons: &[Horizon],
    ahead: &(dyn Fn(usize) -> Result<SequenceForecast<'a>> + Sync),
) -> Result<()> {
    let result = |index: usize| {
        let horizon = &horizons[index];
        let array = move |key| {
            let pieces = move || Ok(ahead(index)?.into_pieces());
            json::joined(pieces, move |piece| Ok(layout.json(key, piece?.1)))
        };
        let times = horizon
            .is_timed()
            .then(|| json::by_step(0..horizon.steps, 1, move |step| horizon.label(step)));
        Ok(SequenceJson { times, keys: layout.keys().collect(), array })
    };
    let size = horizons.iter().map(|it| it.steps).max().unwrap_or(0) * layout.width();
    report.json_sequences(layout.header(), json::sequences(job, |_| size, result))
}

fn table<'a>(
    report: &mut Report,
    job: &Job,
    layout: &ForecastColumns,
    index: IndexColumns,
    ahead: &dyn Fn(usize) -> Result<SequenceForecast<'a>>,
) -> Result<()> {
    let format = report.format;
    if let [Sequence { times: Some(times), .. }] = &job.data[..] {
        let (step, time) = (times.len(), times.get(times.len() - 1));
        let comma = if time.is_empty() { "" } else { ", " };
        report.sentence(format!("The data ends at step {step}{comma}{time}."))?;
    }
    if let ([title], Some(_)) = (&job.columns[..], job.reading.transform) {
        report.sentence(format!("The forecasts are of {title}."))?;
    }
    let mut table = report.table(index.columns().chain(layout.columns()))?;
    for (number, sequence) in job.data.iter().enumerate() {
        let (ahead, name) = (ahead(number)?, Label::new(format, &sequence.name));
        let horizon = ahead.horizon;
        let make = |piece: Result<(usize, Predictions)>| -> Result<Rows> {
            let (before, predictions) = piece?;
            let (mut rows, cells) = (Rows::new(format), layout.cells(&predictions));
            for (row, step) in (before..before + predictions.len()).enumerate() {
                cells(
                    index.write(&mut rows, &name, sequence.len() + step, &horizon.label(step)),
                    row,
                );
                rows.end();
            }
            Ok(rows)
        };
        in_order(ahead.into_pieces(), make, |rows| Ok(table.write(&rows)?))?;
    }
    Ok(table.finish()?)
}
