//! An evenly spaced sample of a stream, in constant memory.

use super::fragment::expect_fragments;
use crate::engine::{Counts, EngineError, Watch};
use crate::model::{Model, Sequence};

/// The sample holds at most this many windows' worth of steps, and about half as many just after it
/// is thinned.
const WINDOWS: usize = 128;

/// Every 2^`halvings`-th window of the stream so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Reservoir {
    /// The windows, by whether they start a sequence, and then by whether they end one.
    windows: [[Windows; 2]; 2],
    seen: usize,
    halvings: u32,
}

#[derive(Clone, Debug, Default)]
struct Windows {
    /// The index of each among all the windows of the stream.
    indices: Vec<usize>,
    steps: Vec<Sequence>,
}

impl Reservoir {
    pub fn steps(&self) -> usize {
        self.windows.iter().flatten().flat_map(|it| &it.steps).map(Sequence::len).sum()
    }

    /// Samples `batch` in windows of `length`. Its first sequence may be `resumed` from the batch
    /// before, and its last may be `cut`.
    pub fn add(&mut self, batch: &[Sequence], resumed: bool, cut: bool, length: usize) {
        for (at, sequence) in batch.iter().enumerate() {
            for from in (0..sequence.len()).step_by(length) {
                let to = sequence.len().min(from + length);
                let starts = from == 0 && !(resumed && at == 0);
                let ends = to == sequence.len() && !(cut && at + 1 == batch.len());
                if self.seen.trailing_zeros() >= self.halvings {
                    let windows = &mut self.windows[usize::from(starts)][usize::from(ends)];
                    windows.indices.push(self.seen);
                    windows.steps.push(sequence.slice(from..to));
                }
                self.seen += 1;
            }
        }
        while self.steps() > WINDOWS * length {
            self.halvings += 1;
            for Windows { indices, steps } in self.windows.iter_mut().flatten() {
                let all = std::mem::take(indices).into_iter().zip(std::mem::take(steps));
                (*indices, *steps) =
                    all.filter(|it| it.0.trailing_zeros() >= self.halvings).unzip();
            }
        }
    }

    /// The expected counts of the sample under `model`, scaled up to `steps`.
    pub fn count(&self, model: &Model, steps: usize, watch: &Watch) -> Result<Counts, EngineError> {
        let (mut all, weight) = (Counts::empty(model)?, steps as f64 / self.steps() as f64);
        for (starts, ends) in [(false, false), (false, true), (true, false), (true, true)] {
            let windows = &self.windows[usize::from(starts)][usize::from(ends)].steps;
            if windows.is_empty() {
                continue;
            }
            let uniform = vec![1.0 / model.states.len() as f64; model.states.len()];
            let entry = (!starts).then_some(uniform);
            let counts = expect_fragments(model, windows, entry, !ends, watch)?.counts;
            all.blend(1.0, counts, weight, model);
        }
        Ok(all)
    }
}
