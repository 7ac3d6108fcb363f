//! `--future`: the covariates and the times of the steps to come.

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

/// The most steps whose times are worked out at once, for a model that depends on them.
const TIMED_STEPS: usize = 1_000_000;

/// The sequences of a `--future` file. Without the flag, there are none.
#[derive(Default)]
pub struct Futures(Vec<Sequence>);

/// The steps to come after one sequence.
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

    /// The time label of a step, counted from 0 after the data, or nothing if there is none.
    pub fn label(&self, step: usize) -> String {
        match (&self.future.times, &self.calendar) {
            (Some(times), _) => times.get(step).to_owned(),
            (None, Some(calendar)) => calendar.at(step + 1).0,
            (None, None) => String::new(),
        }
    }
}

impl Inputs {
    /// Like [`Inputs::load`], with what the model's terms need in order to continue past the data.
    pub fn load_with_future(self, future: Option<&Path>) -> Result<(Job, Futures)> {
        let mut futures = Futures::default();
        let job = self.load_asking(|model, feed| {
            futures = Futures::read(future, model, &feed.options)?;
            Futures::request_inputs(model, &mut feed.options)
        })?;
        Ok((job, futures))
    }
}

impl Futures {
    /// Asks for the columns behind the model's terms, since a lag needs their last values.
    pub fn request_inputs(model: &Model, options: &mut Options) -> Result<()> {
        options.terms.extend(model.inputs().map_err(Undefined::from)?);
        Ok(())
    }

    /// Reads the table at `path`, if there is one, as the data's `flags` say. It needs the columns
    /// behind the model's terms. It may also have the data's time and grouping columns.
    pub fn read(path: Option<&Path>, model: &Model, flags: &Options) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let inputs = model.inputs().map_err(Undefined::from)?;
        if inputs.is_empty() && !model.depends_on_time() {
            return Err(Failure::input(
                "--future does not apply: the model depends on no covariate and no time",
            ));
        }
        let Reading { by, time, missing, .. } = flags.reading.clone().or(&model.reading);
        // The reader wants observations, and there are none yet. So it gets a model that takes any
        // cell of the first column, as a gap.
        let mut stand_in = Model::placeholder("none");
        stand_in.reading = Reading { by, time, missing, ..Reading::default() };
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
        let data = data::read(&sources, Target::Model(&stand_in), &options, &mut |_| true);
        Ok(Self(data.map_err(files::Error::from)?.sequences))
    }

    /// What is known of the `length` steps of every sampled sequence. By default they are the file's rows.
    pub fn for_samples(&self, length: Option<usize>) -> Result<(Future, Option<usize>)> {
        match &self.0[..] {
            [] => Ok((Future::default(), length)),
            [rows] => {
                Ok((first_rows(rows, length.unwrap_or(rows.len()))?, length.or(Some(rows.len()))))
            }
            _ => Err(Failure::input("for `sample`, --future must hold one sequence")),
        }
    }

    /// The rows for the sequence called `name`. A file of one sequence serves every name.
    fn rows(&self, name: &str) -> Result<Option<&Sequence>> {
        match &self.0[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            all => all.iter().find(|it| it.name == name).map(Some).ok_or_else(|| {
                Failure::input(format!("--future has no rows for the sequence {}", quoted(name)))
            }),
        }
    }

    /// The `steps` after `sequence`. By default they are the file's rows, or else one step.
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
        let of_time = if rows.is_none() { inputs_of_time(model, sequence) } else { Vec::new() };
        if future.times.is_none() && (model.depends_on_time() || !of_time.is_empty()) {
            if steps > TIMED_STEPS {
                let limit = format!(
                    "for a model that depends on time, --steps has a limit of {TIMED_STEPS}"
                );
                return Err(Failure::usage(limit));
            }
            future.times = calendar.as_ref().map(|calendar| calendar.times(steps));
        }
        let times = future.times.as_ref().and_then(Times::numbers);
        if let Some(times) = times.filter(|_| !of_time.is_empty()) {
            let value = |step: usize, at: usize| of_time[at].1(times[step]).unwrap_or(f64::NAN);
            future.inputs = Covariates {
                names: Names::new(of_time.iter().map(|(name, _)| name)),
                values: Matrix::from_fn(times.len(), of_time.len(), value),
            };
        }
        Ok(Horizon { steps, future, calendar })
    }
}

/// A function of a step's time.
type TimePart = fn(f64) -> Option<f64>;

/// The time itself, and then the parts of a date that tables have columns for.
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

/// The inputs that follow from the time at every step, such as `hour` in `cos(hour, 24)`. Their
/// future is known.
fn inputs_of_time(model: &Model, sequence: &Sequence) -> Vec<(String, TimePart)> {
    let part_of = |name: String| {
        let (covariates, times) = (sequence.covariates.as_ref()?, sequence.times.as_ref()?);
        let (at, numbers) = (covariates.position(&name)?, times.numbers()?);
        let known = || covariates.values.column(at).zip(numbers).filter(|it| !it.0.is_nan());
        // A constant could equal a part by chance.
        let first = known().next()?.0;
        known().find(|it| it.0 != first)?;
        let parts = if are_dates(times) { &TIME_PARTS[..] } else { &TIME_PARTS[..1] };
        let mut fitting =
            parts.iter().filter(|part| known().all(|(value, &time)| part(time) == Some(value)));
        Some((name, *fitting.next()?))
    };
    model.inputs().into_iter().flatten().filter_map(part_of).collect()
}

fn first_rows(rows: &Sequence, steps: usize) -> Result<Future> {
    if rows.len() < steps {
        let has = counted(rows.len(), "row");
        return Err(Failure::input(format!("--future has {has}, and {steps} steps are wanted")));
    }
    let Sequence { covariates, times, .. } = rows.slice(0..steps);
    Ok(Future { inputs: covariates.unwrap_or_default(), times })
}
