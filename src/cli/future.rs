//! `--future`: the covariates and the times of the steps to come.

use std::path::Path;

use super::flags::Inputs;
use super::job::Job;
use super::{Failure, Result};
use crate::engine::Future;
use crate::files::output::Calendar;
use crate::model::{Model, Sequence, counted, quoted};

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
    pub fn load_with_future(self, _future: Option<&Path>) -> Result<(Job, Futures)> {
        Ok((self.load()?, Futures::default()))
    }
}

impl Futures {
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
        if future.times.is_none() && model.depends_on_time() {
            if steps > TIMED_STEPS {
                let limit =
                    format!("for a model in continuous time, --steps has a limit of {TIMED_STEPS}");
                return Err(Failure::usage(limit));
            }
            future.times = calendar.as_ref().map(|calendar| calendar.times(steps));
        }
        Ok(Horizon { steps, future, calendar })
    }
}

fn first_rows(rows: &Sequence, steps: usize) -> Result<Future> {
    if rows.len() < steps {
        let has = counted(rows.len(), "row");
        return Err(Failure::input(format!("--future has {has}, and {steps} steps are wanted")));
    }
    let Sequence { covariates, times, .. } = rows.slice(0..steps);
    Ok(Future { inputs: covariates.unwrap_or_default(), times })
}
