//! The algorithms: [`forward`], [`backward`], [`viterbi`] and [`posterior`]. Each is a short use of
//! the one recursion in `blocks/`. Long durations have a method of their own, in [`stays`].

mod backtrace;
mod backward;
mod checkpoints;
mod counts;
mod decode;
mod filter;
mod forward;
mod forward_backward;
mod output;
mod path;
mod posterior;
mod preview;
mod scan;
mod stays;
mod table;
mod transitions;
mod trellis;
mod viterbi;
mod viterbi_blocks;

pub use checkpoints::{Checkpoints, DeltaBlock};
pub use counts::{Counts, DurationCounts};
pub use decode::Method;
pub use filter::Filter;
pub use forward::Score;
pub use path::Path;
pub use scan::Scan;
pub use stays::{ByStays, PathDraw};
pub use trellis::{Slot, Trellis};

use super::arithmetic::{Scaled, Semiring};
use super::blocks::Pass;
use super::{Engine, EngineError};
use crate::math::parallel;
use crate::model::Sequence;

impl Engine {
    fn pass<'a, R: Semiring>(&'a self, semiring: R, data: &'a [&'a Sequence]) -> Pass<'a, R> {
        Pass { engine: self, semiring, data, labelled: false, varying: self.varying(data) }
    }

    /// Whether the model's weights are small enough for plain `f64`. Probabilities always are.
    fn fits_f64(&self) -> bool {
        let model = self.model();
        let fits = |table| {
            model.numbers(table).into_iter().flatten().all(|&w| w <= Scaled::LARGEST_WEIGHT)
        };

        model.normalized
            || model.tables().into_iter().filter(|&table| model.is_simplex(table)).all(fits)
    }
}

/// A result for each sequence, from the fastest method that is accurate on it.
struct Answers<'a, T> {
    data: &'a [Sequence],
    answers: Vec<Option<T>>,
}

impl<'a, T> Answers<'a, T> {
    fn new(data: &'a [Sequence]) -> Self {
        Self { data, answers: data.iter().map(|_| None).collect() }
    }

    /// Gives `method` the sequences that have no result yet. It returns `None` where it is not
    /// accurate.
    fn attempt(
        &mut self,
        method: impl FnOnce(&[&'a Sequence]) -> Result<Vec<Option<T>>, EngineError>,
    ) -> Result<(), EngineError> {
        let open: Vec<usize> =
            (0..self.data.len()).filter(|&at| self.answers[at].is_none()).collect();
        if !open.is_empty() {
            let found = method(&open.iter().map(|&at| &self.data[at]).collect::<Vec<_>>());
            let found = found.map_err(|error| renumbered(error, &open))?;
            open.into_iter().zip(found).for_each(|(at, answer)| self.answers[at] = answer);
        }
        Ok(())
    }

    /// Like `attempt`, for a method that takes one sequence at a time.
    fn attempt_each(
        &mut self,
        method: impl Fn(&Sequence) -> Result<Option<T>, EngineError> + Sync,
    ) -> Result<(), EngineError>
    where
        T: Send,
    {
        self.attempt(|data| parallel::try_map(data, |sequence| method(sequence)))
    }

    fn finish(self) -> Vec<T> {
        self.answers.into_iter().flatten().collect()
    }
}

/// `error` with its sequence numbered within all the data, when it came from those at `places`.
fn renumbered(error: EngineError, places: &[usize]) -> EngineError {
    match error {
        EngineError::Impossible { sequence, step } => {
            EngineError::Impossible { sequence: places[sequence], step }
        }
        other => other,
    }
}
