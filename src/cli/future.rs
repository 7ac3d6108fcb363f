//! `--future`: the covariates and the times of the steps to come.

use std::path::Path;

use super::flags::Inputs;
use super::job::Job;
use super::{Failure, Result};
use crate::engine::{Future, Undefined};
use crate::files;
use crate::files::data::{self, Options, Source, Target, Unknown};
use crate::files::output::Calendar;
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
        let clock = time_input(model, sequence).filter(|_| rows.is_none());
        if future.times.is_none() && (model.depends_on_time() || clock.is_some()) {
            if steps > TIMED_STEPS {
                let limit = format!(
                    "for a model that depends on time, --steps has a limit of {TIMED_STEPS}"
                );
                return Err(Failure::usage(limit));
            }
            future.times = calendar.as_ref().map(|calendar| calendar.times(steps));
        }
        if let Some((name, numbers)) = clock.zip(future.times.as_ref().and_then(Times::numbers)) {
            future.inputs = Covariates {
                names: Names::new([name]),
                values: Matrix::from_flat(1, numbers.to_vec()),
            };
        }
        Ok(Horizon { steps, future, calendar })
    }
}

/// The input that is the sequence's own time, as in `cos(date, 365.25)`. Its future is known.
fn time_input(model: &Model, sequence: &Sequence) -> Option<String> {
    let (covariates, times) = (sequence.covariates.as_ref()?, sequence.times.as_ref()?.numbers()?);
    let is_time = |name: &String| {
        covariates
            .position(name)
            .is_some_and(|at| covariates.values.column(at).eq(times.iter().copied()))
    };
    model.inputs().ok()?.into_iter().find(is_time)
}

fn first_rows(rows: &Sequence, steps: usize) -> Result<Future> {
    if rows.len() < steps {
        let has = counted(rows.len(), "row");
        return Err(Failure::input(format!("--future has {has}, and {steps} steps are wanted")));
    }
    let Sequence { covariates, times, .. } = rows.slice(0..steps);
    Ok(Future { inputs: covariates.unwrap_or_default(), times })
}
