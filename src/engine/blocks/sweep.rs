//! Running the recursion over a group of blocks, a cache-sized chunk of rows at a time.

use std::ops::Range;

use super::{BlockJob, Group, Recursion, Scaling, Staging, shift_factor, shifts};
use crate::engine::arithmetic::{Accuracy, Cell, Semiring, Weight};
use crate::engine::operator::{Direction, DurationEnd, Operator};
use crate::engine::{Engine, EngineError};
use crate::math::lanes::{LANES, Vector, sum_lanes};
use crate::math::{Scratch, Vectors, Wide, memory};
use crate::model::{Sequence, VaryingTransitions};

/// An engine, an arithmetic and the data that a recursion runs over.
#[derive(Clone, Copy)]
pub struct Pass<'a, R> {
    pub engine: &'a Engine,
    pub semiring: R,
    pub data: &'a [&'a Sequence],
    /// Whether a labelled step can only be in its labelled state.
    pub labelled: bool,
    /// The start and the moves, if they depend on the data.
    pub varying: Option<&'a VaryingTransitions>,
}

/// The result of running one block.
#[derive(Clone, Debug)]
pub struct Exit<R: Semiring> {
    /// The last vector, summing to 1. It is left empty where the sequence closes.
    pub vector: Vec<R::Weight>,
    /// The factor from `vector` to the unscaled vector, given an entry that sums to 1. Where the
    /// sequence closes, it is the unscaled vector's dot product with the closing weights.
    pub gain: Wide,
    pub accuracy: Accuracy,
    /// The first row whose vector was all zero.
    pub zero_at: Option<usize>,
}

/// Which tables a sweep keeps for all its rows. The others hold only the latest chunk.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    Nothing,
    /// No table, but each chunk has the predictions of all its rows.
    Predictions,
    Vectors,
    VectorsAndLikelihoods,
}

/// The tables of one thread, reused from group to group.
#[derive(Default)]
pub struct Workspace<C: Cell> {
    pub likelihoods: Scratch<C>,
    /// The transition matrix of each row of the latest chunk, if they vary.
    pub matrices: Vec<C>,
    pub vectors: Scratch<C>,
    pub predictions: Vec<C>,
    pub scalings: Vec<Scaling<C>>,
    pub switching: Vec<C>,
    /// The Viterbi path's slot in each row and lane.
    pub path: Vec<u32>,
    /// For each row and state, the best way for a stay to end there.
    pub endings: Vec<DurationEnd<C>>,
    /// For each row and state, ψ, if the transitions vary.
    pub sources: Vec<C>,
    pub staging: Staging,
    /// The shift of the likelihoods in each row and lane of the latest strip, if they have any.
    pub shifts: Vectors,
}

/// A workspace for groups in lanes, and one for single jobs.
pub struct Workspaces<R: Semiring> {
    pub many: Workspace<R::Many>,
    pub one: Workspace<R::Weight>,
}

impl<R: Semiring> Default for Workspaces<R> {
    fn default() -> Self {
        Self { many: Workspace::default(), one: Workspace::default() }
    }
}

/// The rows that a sweep has just run, laid out as in [`Recursion`].
pub struct Chunk<'a, C> {
    pub rows: Range<usize>,
    /// How many ages a stay may have reached by their end.
    pub ages: usize,
    pub predictions: &'a [C],
    pub vectors: &'a [C],
    pub scalings: &'a [Scaling<C>],
    pub switching: &'a [C],
    pub matrices: &'a [C],
    shifts: &'a [Vector],
}

impl<C: Cell> Chunk<'_, C> {
    /// The log that was subtracted from one lane's likelihoods in each row. It is empty if the
    /// kernel does not shift them.
    pub fn shifts(&self, lane: usize) -> impl Iterator<Item = f64> {
        shifts::<C>(self.shifts, lane).take(self.rows.len())
    }
}

impl<R: Semiring> Pass<'_, R> {
    pub fn operator(&self, direction: Direction) -> Result<&Operator<R::Weight>, EngineError> {
        Ok(self.engine.operator(self.semiring, direction)?)
    }

    /// About how many multiplications one step takes.
    pub fn cost(&self) -> Result<usize, EngineError> {
        Ok(self.operator(Direction::Forward)?.cost()
            + self.varying.map_or(0, VaryingTransitions::cost))
    }

    /// The rows in a chunk: enough to amortise a call, few enough to stay in the cache.
    pub fn chunk_rows<C: Cell>(&self) -> usize {
        let rows = match (self.engine.slots(), self.engine.ages()) {
            (states, _) if self.varying.is_some() => (2048 / states.pow(2)).clamp(1, 128),
            (slots, 1) => (1024 / slots).clamp(16, 128),
            (slots, _) => (4096 / slots).min(64),
        };
        (rows * LANES / C::LANES).max(1)
    }

    /// Runs `jobs` and keeps nothing but their exits.
    pub fn sweep(
        &self,
        jobs: &[BlockJob<R::Weight>],
        direction: Direction,
        workspaces: &mut Workspaces<R>,
    ) -> Result<Vec<Exit<R>>, EngineError> {
        let group = Group { jobs, direction };
        match jobs.len() {
            1 => self.sweep_on(&group, &mut workspaces.one, Keep::Nothing, &mut |_| {}),
            _ => self.sweep_on(&group, &mut workspaces.many, Keep::Nothing, &mut |_| {}),
        }
    }

    /// Runs `group`, and passes each chunk to `visit`.
    pub fn sweep_on<C: Cell<Item = R::Weight>>(
        &self,
        group: &Group<R::Weight>,
        workspace: &mut Workspace<C>,
        keep: Keep,
        visit: &mut dyn FnMut(&Chunk<C>),
    ) -> Result<Vec<Exit<R>>, EngineError> {
        let operator = self.operator(group.direction)?;
        let (states, width, all_rows) = (operator.states, operator.slots() + 1, group.rows());
        let chunk_rows = self.chunk_rows::<C>().min(all_rows);
        let place = |kept: Keep, row: usize| if keep >= kept { row } else { 0 };
        let predicted_rows = if keep == Keep::Predictions { chunk_rows } else { 1 };
        workspace.prepare(
            operator,
            chunk_rows,
            place(Keep::Vectors, all_rows).max(chunk_rows),
            predicted_rows,
        )?;
        let likelihood_rows = place(Keep::VectorsAndLikelihoods, all_rows).max(chunk_rows);
        workspace.likelihoods.grow(C::default(), likelihood_rows * states)?;

        let mut opening = 0;
        for lane in 0..C::LANES {
            let entry = group.jobs.get(lane).and_then(|job| job.entry);
            opening |= u8::from(entry.is_none()) << lane;
            enter::<R, C>(&mut workspace.vectors[..width], &mut workspace.scalings[0], lane, entry);
        }
        let blank =
            Exit { vector: Vec::new(), gain: Wide::ONE, accuracy: Accuracy::Full, zero_at: None };
        let mut exits = vec![blank; group.jobs.len()];
        let (mut total_shift, starts) = ([0.0; LANES], self.starts(group));
        // If every lane opens its sequence, no stay is old yet, and the older ages can be left at
        // zero.
        let all_open =
            group.direction == Direction::Forward && opening == u8::MAX >> (LANES - C::LANES);
        let skips_old_ages = operator.ages > 1 && keep == Keep::Nothing && all_open;
        if skips_old_ages {
            let mut zero = C::default();
            (0..C::LANES).for_each(|lane| zero.set_lane(lane, R::ZERO));
            workspace.vectors[width..(chunk_rows + 1) * width].fill(zero);
        }
        for first in (0..all_rows).step_by(chunk_rows.max(1)) {
            let rows = first..all_rows.min(first + chunk_rows);
            let cells = place(Keep::VectorsAndLikelihoods, first) * states..;
            let cells = cells.start..cells.start + rows.len() * states;
            self.fill(group, rows.clone(), workspace, cells.clone());
            self.fill_matrices(group, rows.clone(), group.direction, workspace)?;
            let vectors = &mut workspace.vectors[place(Keep::Vectors, first) * width..];
            let (vectors, scalings) =
                (&mut vectors[..(rows.len() + 1) * width], &mut workspace.scalings[..=rows.len()]);
            let (likelihoods, predictions) = (
                &workspace.likelihoods[cells],
                &mut workspace.predictions[..predicted_rows * operator.slots()],
            );
            let (opening, switching) = (std::mem::take(&mut opening), &mut workspace.switching[..]);
            let initial_ages = if skips_old_ages { first } else { operator.ages };
            Recursion {
                operator,
                likelihoods,
                matrices: &workspace.matrices,
                starts: &starts,
                reversed: false,
                opening,
                initial_ages,
                predictions,
                keeps_predictions: keep == Keep::Predictions,
                vectors,
                scalings,
                switching,
            }
            .run(self.semiring, self.engine.level);

            let ages = operator.ages.min(initial_ages + rows.len());
            let chunk = Chunk {
                rows,
                ages,
                predictions,
                vectors,
                scalings,
                switching,
                matrices: &workspace.matrices,
                shifts: &workspace.shifts,
            };
            let shifts = sum_lanes(chunk.shifts);
            for (lane, exit) in exits.iter_mut().enumerate() {
                total_shift[lane] += match group.jobs[lane].steps.len().saturating_sub(first) {
                    own if own >= chunk.rows.len() && C::LANES > 1 => shifts[lane],
                    own if own >= chunk.rows.len() => shifts.iter().sum(),
                    own => chunk.shifts(lane).take(own).sum(),
                };
                self.update_exit(operator, group, lane, &chunk, total_shift[lane], exit);
            }
            visit(&chunk);
            let rows = chunk.rows.len();
            scalings[0] = scalings[rows];
            if keep < Keep::Vectors {
                vectors.copy_within(rows * width.., 0);
            }
            self.engine.tick(rows * group.jobs.len())?;
        }
        Ok(exits)
    }

    /// Brings a lane's exit up to date with `chunk`. `total_shift` is the sum of the shifts of its
    /// likelihoods so far.
    fn update_exit<C: Cell<Item = R::Weight>>(
        &self,
        operator: &Operator<R::Weight>,
        group: &Group<R::Weight>,
        lane: usize,
        chunk: &Chunk<C>,
        total_shift: f64,
        exit: &mut Exit<R>,
    ) {
        let job = &group.jobs[lane];
        let rows = job.steps.len().min(chunk.rows.end).saturating_sub(chunk.rows.start);
        if rows == 0 {
            return;
        }
        let is_zero = |scaling: &Scaling<C>| scaling.least_total.lane(lane) == R::ZERO;
        if exit.zero_at.is_none() && is_zero(&chunk.scalings[rows]) {
            exit.zero_at =
                chunk.scalings[1..].iter().position(is_zero).map(|row| chunk.rows.start + row);
        }
        if chunk.rows.start + rows == job.steps.len() {
            let closes = match group.direction {
                Direction::Forward => job.steps.end == job.sequence.len() && !job.open_ended,
                Direction::Backward => job.steps.start == 0,
            };
            let vector = &chunk.vectors[rows * (operator.slots() + 1)..][..=operator.slots()];
            let closing = closes.then(|| self.closing(operator, job.sequence));
            let exit_without_shifts =
                self.exit(vector, &chunk.scalings[rows], lane, closing.as_deref());
            *exit = Exit {
                gain: exit_without_shifts.gain * shift_factor(total_shift),
                zero_at: exit.zero_at,
                ..exit_without_shifts
            };
        }
    }

    /// The exit of a lane, given its last vector and scaling. The gain does not include the
    /// likelihoods' shifts.
    pub fn exit<C: Cell<Item = R::Weight>>(
        &self,
        vector: &[C],
        scaling: &Scaling<C>,
        lane: usize,
        closing: Option<&[R::Weight]>,
    ) -> Exit<R> {
        let mut entries = vector.iter().map(|cell| cell.lane(lane));
        let sum = entries.next_back().unwrap_or(R::ZERO);
        let mut accuracy = self
            .semiring
            .accuracy(scaling.least_total.lane(lane), scaling.least_predicted.lane(lane));
        let (total, vector) = match closing {
            None => (sum, entries.map(|entry| R::share(entry, sum)).collect()),
            Some(weights) => {
                let terms = entries.zip(weights).map(|(entry, &weight)| R::multiply(entry, weight));
                (terms.fold(R::ZERO, R::add), Vec::new())
            }
        };
        if closing.is_some() {
            // Closing is one more step, and must pass the same test for underflow.
            accuracy = accuracy.min(self.semiring.accuracy(total, Weight::from_f64(f64::MAX)));
        }
        Exit {
            vector,
            gain: R::factor(scaling.exponent.lane(lane)) * R::wide(total),
            accuracy,
            zero_at: None,
        }
    }
}

impl<C: Cell> Workspace<C> {
    /// Makes room to run `rows` at a time, and to hold `kept` rows of vectors and `predictions`
    /// rows of predictions.
    pub fn prepare(
        &mut self,
        operator: &Operator<C::Item>,
        rows: usize,
        kept: usize,
        predictions: usize,
    ) -> Result<(), EngineError> {
        self.vectors.grow(C::default(), (kept + 1) * (operator.slots() + 1))?;
        memory::grow(&mut self.predictions, C::default(), predictions * operator.slots())?;
        memory::grow(&mut self.scalings, Scaling::default(), rows + 1)?;
        let switching = if operator.ages > 1 { (rows + 1) * operator.states } else { 0 };
        Ok(memory::grow(&mut self.switching, C::default(), switching)?)
    }
}

/// Puts a job's entry in one lane of the input row. A lane that opens a sequence gets zeros, which
/// its first step ignores.
pub fn enter<R: Semiring, C: Cell<Item = R::Weight>>(
    row: &mut [C],
    scaling: &mut Scaling<C>,
    lane: usize,
    entry: Option<&[R::Weight]>,
) {
    let Some((total, cells)) = row.split_last_mut() else { return };
    total.set_lane(lane, R::ONE);
    for (slot, cell) in cells.iter_mut().enumerate() {
        cell.set_lane(lane, entry.map_or(R::ZERO, |entry| entry[slot]));
    }
    scaling.reset::<R>(lane);
}
