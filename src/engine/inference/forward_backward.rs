//! Forward-backward over blocks. Each group of blocks is swept forward, keeping α, and then
//! backward. The posteriors of each chunk go to a [`Sink`].

use std::ops::Range;

use super::backward::BackwardSweep;
use super::posterior::PosteriorTables;
use super::{Counts, Score};
use crate::engine::EngineError;
use crate::engine::arithmetic::{Accuracy, Cell, Semiring, Weight};
use crate::engine::blocks::{
    BlockJob, Boundaries, Exit, Group, Keep, Pass, Plan, as_strip, on_all_threads,
};
use crate::engine::operator::Direction;
use crate::math::lanes::{LANES, Vector};
use crate::math::power_of_two;
use crate::model::emission::Strip;

/// Receives posteriors. If a block's guessed entry proves wrong, its batch is run again into a new
/// sink, which replaces the first.
pub trait Sink: Send {
    /// Takes P(state | all data) for a strip, whose lanes belong to `blocks`.
    fn take(&mut self, blocks: [usize; LANES], strip: &Strip, posteriors: &[Vector]);

    /// Where the expected transitions go, if they are wanted.
    fn counts(&mut self) -> Option<&mut Counts> {
        None
    }
}

/// The score of one sequence, and the accuracy of its posteriors.
pub struct SequenceOutcome {
    pub score: Score,
    pub accuracy: Accuracy,
    /// At most this much posterior weight went through the ε arcs.
    pub epsilon_mass: f64,
}

impl SequenceOutcome {
    /// Whether the posteriors are right to far more digits than an `f64` holds.
    pub fn is_accurate(&self) -> bool {
        self.accuracy == Accuracy::Full
            || (self.accuracy == Accuracy::UpperBound && self.epsilon_mass < power_of_two(-80))
    }
}

/// The results that are accurate. It is an error if one of those finds its sequence impossible.
pub fn accepted<T>(
    results: Vec<T>,
    outcomes: Vec<SequenceOutcome>,
) -> Result<Vec<Option<T>>, EngineError> {
    let accept = |(index, (result, outcome)): (usize, (T, SequenceOutcome))| {
        outcome.is_accurate().then(|| outcome.score.possible(index).map(|_| result)).transpose()
    };
    results.into_iter().zip(outcomes).enumerate().map(accept).collect()
}

/// One thread's tables: for groups in lanes, and for single blocks.
type ThreadTables<R> =
    (PosteriorTables<<R as Semiring>::Many>, PosteriorTables<<R as Semiring>::Weight>);

/// The results of both sweeps over one block.
struct Smoothed<R: Semiring> {
    block: usize,
    forward: Exit<R>,
    backward: Exit<R>,
    epsilon_mass: f64,
}

impl<R: Semiring> Pass<'_, R> {
    /// Runs forward-backward over every block, into at most `most` sinks.
    pub fn smooth<S: Sink>(
        &self,
        plan: &Plan,
        most: usize,
        new_sink: impl Fn() -> Result<S, EngineError> + Sync,
    ) -> Result<(Vec<S>, Vec<SequenceOutcome>), EngineError> {
        let start = |direction| self.start(plan, direction);
        self.smooth_from(plan, self.in_both_directions(plan, start)?, most, new_sink)
    }

    /// Like [`Pass::smooth`], from boundaries in which every block has an entry, true or guessed.
    pub fn smooth_from<S: Sink>(
        &self,
        plan: &Plan,
        [mut forward, mut backward]: [Boundaries<Exit<R>>; 2],
        most: usize,
        new_sink: impl Fn() -> Result<S, EngineError> + Sync,
    ) -> Result<(Vec<S>, Vec<SequenceOutcome>), EngineError> {
        let cut = self.cut_blocks(plan);

        let mut members: Vec<usize> = (0..plan.blocks.len()).collect();
        let batches = self.batches(&mut members, |at| plan.blocks[at].steps.len(), most);
        let mut sinks: Vec<Option<S>> = batches.iter().map(|_| None).collect();
        let mut epsilon_masses = vec![0.0; plan.blocks.len()];
        let mut pending: Vec<usize> = (0..batches.len()).collect();
        while !pending.is_empty() {
            let run = |&batch: &usize, (many, one): &mut ThreadTables<R>| {
                let (mut sink, mut smoothed) = (new_sink()?, Vec::new());
                for group in &batches[batch] {
                    let (blocks, boundaries) = (&members[group.clone()], [&forward, &backward]);
                    smoothed.extend(match blocks.len() {
                        1 => self.smooth_group(plan, blocks, boundaries, one, &mut sink)?,
                        _ => self.smooth_group(plan, blocks, boundaries, many, &mut sink)?,
                    });
                }
                Ok((sink, smoothed))
            };
            let first_time = sinks.iter().all(Option::is_none);
            for (&batch, (sink, smoothed)) in pending.iter().zip(on_all_threads(&pending, run)?) {
                sinks[batch] = Some(sink);
                for one in smoothed {
                    epsilon_masses[one.block] = one.epsilon_mass;
                    forward.results[one.block].get_or_insert(one.forward);
                    backward.results[one.block].get_or_insert(one.backward);
                }
            }
            pending.clear();
            if first_time {
                let mut rerun = self.converge(plan, &mut forward, cut.iter().copied())?;
                rerun.append(&mut self.converge(plan, &mut backward, cut.iter().copied())?);
                let is_stale = |group: &Range<usize>| {
                    members[group.clone()].iter().any(|at| rerun.contains(at))
                };
                pending.extend(
                    (0..batches.len())
                        .filter(|&at| !rerun.is_empty() && batches[at].iter().any(is_stale)),
                );
            }
        }
        let outcome = |blocks: Range<usize>| SequenceOutcome {
            accuracy: forward.accuracy(blocks.clone()).min(backward.accuracy(blocks.clone())),
            epsilon_mass: epsilon_masses[blocks.clone()].iter().sum(),
            score: Score::of(plan, &forward, blocks),
        };
        Ok((
            sinks.into_iter().flatten().collect(),
            plan.by_sequence(self.data.len()).map(outcome).collect(),
        ))
    }

    /// Does `work` forward and backward, on two threads if the data is worth it.
    pub fn in_both_directions<T: Send>(
        &self,
        plan: &Plan,
        work: impl Fn(Direction) -> Result<T, EngineError> + Sync,
    ) -> Result<[T; 2], EngineError> {
        let steps = plan.blocks.len() * plan.longest;
        if plan.blocks.len() <= self.data.len() || !self.is_worth_threads(steps) {
            return Ok([work(Direction::Forward)?, work(Direction::Backward)?]);
        }
        let (forward, backward) =
            rayon::join(|| work(Direction::Forward), || work(Direction::Backward));
        Ok([forward?, backward?])
    }

    /// Forward-backward over one group of blocks.
    fn smooth_group<C: Cell<Item = R::Weight>>(
        &self,
        plan: &Plan,
        blocks: &[usize],
        [forward, backward]: [&Boundaries<Exit<R>>; 2],
        tables: &mut PosteriorTables<C>,
        sink: &mut dyn Sink,
    ) -> Result<Vec<Smoothed<R>>, EngineError> {
        let jobs: Vec<BlockJob<_>> =
            blocks.iter().map(|&block| self.job(plan, forward, block)).collect();
        let group = Group { jobs: &jobs, direction: Direction::Forward };
        let keeps_likelihoods = self.keeps_likelihoods::<C>();
        let keep = if keeps_likelihoods { Keep::VectorsAndLikelihoods } else { Keep::Vectors };
        let exits = self.sweep_on(&group, &mut tables.forward, keep, &mut |_| {})?;

        let is_counted = sink.counts().is_some();
        let mut sweep = BackwardSweep::new(self, &group, is_counted, &mut tables.backward)?;
        let entry = |lane: usize| backward.entries[blocks[lane]].as_deref();
        let lanes = std::array::from_fn(|lane| *blocks.get(lane).unwrap_or(&blocks[0]));
        let (states, mut epsilon_flow) = (self.engine.states(), C::default());
        while let Some(rows) = sweep.next_chunk(
            keeps_likelihoods.then_some(&tables.forward.likelihoods[..]),
            entry,
            &mut tables.backward,
        )? {
            let strip = group.strip(self.engine.level, rows.clone());
            let counts = sink.counts().map(|counts| (counts, &strip));
            self.posterior_step(tables, rows.clone(), sweep.active, &mut epsilon_flow, counts)?;
            let posteriors = &mut tables.posteriors[..rows.len() * states];
            sink.take(
                lanes,
                &strip,
                as_strip(posteriors, &mut tables.vectors, strip.rows * states),
            );
        }
        let smoothed = |(lane, forward)| Smoothed {
            block: blocks[lane],
            forward,
            backward: sweep.exit(lane, &tables.backward),
            epsilon_mass: R::multiply(epsilon_flow.lane(lane), self.semiring.epsilon()).to_f64(),
        };
        Ok(exits.into_iter().enumerate().map(smoothed).collect())
    }
}
