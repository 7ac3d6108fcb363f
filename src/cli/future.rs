//! `--future`: the covariates and the times of future steps.

use std::path::Path;

use super::flags::Inputs;
use super::job::Job;
use super::{Failure, Result};
use crate::engine::{Future, Undefined};
use crate::files;
use crate::files::data::{self, Options, Source, Target, Unknown};
use crate::files::output::{Calendar, are_dates, date_of};
use crate::math::Matrix;
use crate::model::{Covariates, Model, Names, Reading, Sequence, Times, counted, quoted};

/// The most future steps for a model that depends on time, since their times are all held in
/// memory.
const MAX_TIMED_STEPS: usize = 1_000_000;

/// The sequences of a `--future` file. Without the flag, there are none.
#[derive(Default)]
pub struct Futures(Vec<Sequence>);

/// The future steps of one sequence.
pub struct Horizon {
    pub steps: usize,
    pub future: Future,
    /// Continues the data's times, where the file gives none.
    calendar: Option<Calendar>,
}

impl Horizon {
    pub fn is_timed(&self) -> bool {
        self.future.times.is_some() || self.calendar.is_some()
    }

    /// The time label of a step, counted from 0 after the data. It is empty if there are no times.
    pub fn label(&self, step: usize) -> String {
        match (&self.future.times, &self.calendar) {
            (Some(times), _) => times.get(step).to_owned(),
            (None, Some(calendar)) => calendar.at(step + 1).0,
            (None, None) => String::new(),
        }
    }
}

impl Inputs {
    /// Like [`Inputs::load`], and also reads `future` and the columns that the model's terms are
    /// computed from.
    pub fn load_with_future(self, future: Option<&Path>) -> Result<(Job, Futures)> {
        let mut futures = Futures::default();
        let job = self.load_with(|model, feed| {
            futures = Futures::read(future, model, &feed.options)?;
            Futures::request_inputs(model, &mut feed.options)
        })?;
        Ok((job, futures))
    }
}

impl Futures {
    /// Adds the columns that the model's terms are computed from, since a lag needs their last
    /// values.
    pub fn request_inputs(model: &Model, options: &mut Options) -> Result<()> {
        options.terms.extend(model.inputs().map_err(Undefined::from)?);
        Ok(())
    }

    /// Reads the table at `path`, if there is one, with the data's `flags`. It must have the
    /// columns that the model's terms are computed from, and may have the data's time and grouping
    /// columns.
    pub fn read(path: Option<&Path>, model: &Model, flags: &Options) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let inputs = model.inputs().map_err(Undefined::from)?;
        if inputs.is_empty() && !model.depends_on_time() {
            return Err(Failure::input(
                "--future does not apply: the model depends on no covariate and no time",
            ));
        }
        let Reading { by, time, missing, levels, .. } = flags.reading.clone().or(&model.reading);
        // The reader requires observations, and future rows have none. A placeholder model
        // therefore reads the first column, in which every cell becomes a missing value.
        let mut placeholder = Model::placeholder("none");
        placeholder.reading = Reading { by, time, missing, levels, ..Reading::default() };
        let options = Options {
            reading: Reading { columns: vec!["1".into()], ..Reading::default() },
            unknown: Some(Unknown::Missing),
            terms: inputs,
            continuous: model.depends_on_time(),
            decimal: flags.decimal,
            encoding: flags.encoding.clone(),
            ..Options::default()
        };
        let sources = [Source::from_argument(path)];
        let data = data::read(&sources, Target::Model(&placeholder), &options, &mut |_| true);
        Ok(Self(data.map_err(files::Error::from)?.sequences))
    }

    /// The covariates and times that all sampled sequences share, and their length, which defaults
    /// to the number of rows.
    pub fn for_samples(&self, length: Option<usize>) -> Result<(Future, Option<usize>)> {
        match &self.0[..] {
            [] => Ok((Future::default(), length)),
            [rows] => {
                Ok((first_rows(rows, length.unwrap_or(rows.len()))?, length.or(Some(rows.len()))))
            }
            _ => Err(Failure::input("for `sample`, --future must hold one sequence")),
        }
    }

    /// The rows for the sequence called `name`. A file of one sequence applies to every name.
    fn rows(&self, name: &str) -> Result<Option<&Sequence>> {
        match &self.0[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            all => all.iter().find(|it| it.name == name).map(Some).ok_or_else(|| {
                Failure::input(format!("--future has no rows for the sequence {}", quoted(name)))
            }),
        }
    }

    /// The `steps` after `sequence`. The default is the file's number of rows, or 1 without a file.
    pub fn after(
        &self,
        model: &Model,
        sequence: &Sequence,
        steps: Option<usize>,
    ) -> Result<Horizon> {
        let rows = self.rows(&sequence.name)?;
        let steps = steps.or(rows.map(Sequence::len)).unwrap_or(1);
        let mut future = rows.map_or(Ok(Future::default()), |rows| first_rows(rows, steps))?;
        let calendar = sequence.times.as_ref().and_then(Calendar::after);
        let time_inputs = if rows.is_none() { inputs_of_time(model, sequence) } else { Vec::new() };
        if future.times.is_none() && (model.depends_on_time() || !time_inputs.is_empty()) {
            if steps > MAX_TIMED_STEPS {
                let limit = format!(
                    "for a model that depends on time, --steps has a limit of {MAX_TIMED_STEPS}"
                );
                return Err(Failure::usage(limit));
            }
            future.times = calendar.as_ref().map(|calendar| calendar.times(steps));
        }
        let times = future.times.as_ref().and_then(Times::numbers);
        if let Some(times) = times.filter(|_| !time_inputs.is_empty()) {
            let value = |step: usize, at: usize| time_inputs[at].1(times[step]).unwrap_or(f64::NAN);
            future.inputs = Covariates {
                names: Names::new(time_inputs.iter().map(|(name, _)| name)),
                values: Matrix::from_fn(times.len(), time_inputs.len(), value),
            };
        }
        Ok(Horizon { steps, future, calendar })
    }
}

/// A function of a step's time.
type TimePart = fn(f64) -> Option<f64>;

/// The time itself, and then the parts of a date that a table may hold as columns.
const TIME_PARTS: [TimePart; 8] = [
    Some,
    |days| Some(data::seconds_since_midnight(days) / 86_400.0),
    |days| Some(data::seconds_since_midnight(days) / 3600.0),
    |days| Some(date_of(days)?.hour().into()),
    |days| Some(date_of(days)?.day().into()),
    |days| Some(date_of(days)?.day_of_year().into()),
    |days| Some(date_of(days)?.month().into()),
    |days| Some(date_of(days)?.year().into()),
];

/// The inputs that equal a function of the time at every step, such as `hour` in `cos(hour, 24)`.
/// Their future values can be computed.
fn inputs_of_time(model: &Model, sequence: &Sequence) -> Vec<(String, TimePart)> {
    let part_of = |name: String| {
        let (covariates, times) = (sequence.covariates.as_ref()?, sequence.times.as_ref()?);
        let (at, numbers) = (covariates.position(&name)?, times.numbers()?);
        let known = || covariates.values.column(at).zip(numbers).filter(|it| !it.0.is_nan());
        // A constant column could match a part by coincidence.
        let first = known().next()?.0;
        known().find(|it| it.0 != first)?;
        let parts = if are_dates(times) { &TIME_PARTS[..] } else { &TIME_PARTS[..1] };
        let mut matching =
            parts.iter().filter(|part| known().all(|(value, &time)| part(time) == Some(value)));
        Some((name, *matching.next()?))
    };
    model.inputs().into_iter().flatten().filter_map(part_of).collect()
}

fn first_rows(rows: &Sequence, steps: usize) -> Result<Future> {
    if rows.len() < steps {
        let has = counted(rows.len(), "row");
        return Err(Failure::input(format!(
            "--future has {has}, but {steps} steps were requested"
        )));
    }
    let Sequence { covariates, times, .. } = rows.slice(0..steps);
    Ok(Future { inputs: covariates.unwrap_or_default(), times })
}
