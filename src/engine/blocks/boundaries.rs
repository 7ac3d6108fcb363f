//! The boundary pass: each block's exit vector is the next block's entry vector. Blocks are run
//! again until every one has started from the right entry.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Block, BlockJob, Exit, Pass, Plan};
use crate::engine::EngineError;
use crate::engine::arithmetic::{Accuracy, Semiring};
use crate::engine::operator::Direction;
use crate::math::Wide;

/// The result of one block, from which the next block starts.
pub trait BlockResult {
    type Boundary: Clone + std::fmt::Debug;

    fn boundary(&self) -> &Self::Boundary;
    /// Whether starting from `entry` is as good as starting from this result's boundary.
    fn matches(&self, entry: &Self::Boundary) -> bool;
}

impl<R: Semiring> BlockResult for Exit<R> {
    type Boundary = Vec<R::Weight>;

    fn boundary(&self) -> &Self::Boundary {
        &self.vector
    }

    fn matches(&self, entry: &Self::Boundary) -> bool {
        self.vector.iter().zip(entry).all(|(&ours, &theirs)| R::agree(ours, theirs))
    }
}

/// Each block's entry and result, in one direction.
#[derive(Clone, Debug)]
pub struct Boundaries<L: BlockResult> {
    direction: Direction,
    /// `None` for a block that opens its sequence, or for which there is not even a guess yet.
    pub entries: Vec<Option<L::Boundary>>,
    /// `None` for a block that has not run.
    pub results: Vec<Option<L>>,
}

impl<L: BlockResult> Boundaries<L> {
    pub fn new(direction: Direction, blocks: usize) -> Self {
        let results = std::iter::repeat_with(|| None).take(blocks).collect();
        Self { direction, entries: vec![None; blocks], results }
    }

    /// Replaces the blocks in `old` by `count` blocks that have not run.
    pub fn splice(&mut self, old: Range<usize>, count: usize) {
        self.entries.splice(old.clone(), vec![None; count]);
        self.results.splice(old, std::iter::repeat_with(|| None).take(count));
    }

    /// The block before `block` in this direction, or with `onward` the one after it.
    fn neighbour(&self, blocks: &[Block], block: usize, onward: bool) -> Option<usize> {
        let later = onward == (self.direction == Direction::Forward);
        let other = if later { block + 1 } else { block.checked_sub(1)? };
        (blocks.get(other)?.sequence == blocks[block].sequence).then_some(other)
    }

    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// The block before `block` in this direction.
    pub fn before(&self, blocks: &[Block], block: usize) -> Option<usize> {
        self.neighbour(blocks, block, false)
    }

    /// Whether `block` has an entry to start from, true or guessed, or needs none.
    pub fn can_start(&self, blocks: &[Block], block: usize) -> bool {
        self.entries[block].is_some() || self.before(blocks, block).is_none()
    }

    /// Whether `block` has not run, or ran from an entry that differs from its predecessor's
    /// result.
    fn is_wrong(&self, blocks: &[Block], block: usize) -> bool {
        let before = self.before(blocks, block).and_then(|other| self.results[other].as_ref());
        self.results[block].is_none()
            || before.is_some_and(|result| {
                self.entries[block].as_ref().is_none_or(|entry| !result.matches(entry))
            })
    }

    /// Runs blocks until each of `suspects`, and every block that it affects, has run from the
    /// right entry. `run` gives the results of the listed blocks. Returns the blocks that ran.
    pub fn converge(
        &mut self,
        blocks: &[Block],
        suspects: impl IntoIterator<Item = usize>,
        mut run: impl FnMut(&Self, Vec<usize>) -> Result<Vec<(usize, L)>, EngineError>,
    ) -> Result<BTreeSet<usize>, EngineError> {
        let wrong = suspects.into_iter().filter(|&block| self.is_wrong(blocks, block));
        let mut wrong: BTreeSet<usize> = wrong.collect();
        // The first of several consecutive wrong blocks is sure to be right after one more run.
        let is_first_wrong = |boundaries: &Self, wrong: &BTreeSet<usize>, block: usize| {
            boundaries.before(blocks, block).is_none_or(|other| !wrong.contains(&other))
        };
        let (mut ran, mut speculative, mut round) = (BTreeSet::new(), true, 0);
        while !wrong.is_empty() {
            let has_start = |&block: &usize| {
                self.entries[block].is_some()
                    || self.before(blocks, block).is_none_or(|other| self.results[other].is_some())
            };
            let mut chosen: Vec<usize> = wrong.iter().copied().filter(has_start).collect();
            if !speculative {
                chosen.retain(|&block| is_first_wrong(self, &wrong, block));
            }
            for &block in &chosen {
                if let Some(result) =
                    self.before(blocks, block).and_then(|at| self.results[at].as_ref())
                {
                    self.entries[block] = Some(result.boundary().clone());
                }
            }
            let before = wrong.len();
            for (block, result) in run(self, chosen.clone())? {
                self.results[block] = Some(result);
            }
            for &block in &chosen {
                ran.insert(block);
                for block in
                    [Some(block), self.neighbour(blocks, block, true)].into_iter().flatten()
                {
                    if self.is_wrong(blocks, block) {
                        wrong.insert(block)
                    } else {
                        wrong.remove(&block)
                    };
                }
            }
            // Running every wrong block at once saves time only while their number falls quickly.
            round += 1;
            speculative &= round < 2 || 4 * wrong.len() <= 3 * before;
        }
        Ok(ran)
    }
}

impl<R: Semiring> Boundaries<Exit<R>> {
    /// A copy of what is known of some blocks.
    pub fn part(&self, blocks: Range<usize>) -> Self {
        Self {
            direction: self.direction,
            entries: self.entries[blocks.clone()].to_vec(),
            results: self.results[blocks].to_vec(),
        }
    }

    /// The exits of some blocks that have run.
    pub fn exits(&self, blocks: Range<usize>) -> impl Iterator<Item = &Exit<R>> {
        self.results[blocks].iter().flatten()
    }

    /// The product of some blocks' gains.
    pub fn gain(&self, blocks: Range<usize>) -> Wide {
        self.exits(blocks).fold(Wide::ONE, |product, exit| product * exit.gain)
    }

    /// The lowest accuracy among some blocks.
    pub fn accuracy(&self, blocks: Range<usize>) -> Accuracy {
        self.exits(blocks).map(|exit| exit.accuracy).min().unwrap_or(Accuracy::Full)
    }
}

impl Plan {
    /// The blocks of each of `count` sequences.
    pub fn by_sequence(&self, count: usize) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        (0..count).map(move |sequence| {
            let start = end;
            end +=
                self.blocks[start..].iter().take_while(|block| block.sequence == sequence).count();
            start..end
        })
    }
}

impl<'a, R: Semiring> Pass<'a, R> {
    /// The job of one block, starting from its entry in `boundaries`.
    pub fn job<'b>(
        &self,
        plan: &Plan,
        boundaries: &'b Boundaries<Exit<R>>,
        block: usize,
    ) -> BlockJob<'b, R::Weight>
    where
        'a: 'b,
    {
        let Block { sequence, steps } = &plan.blocks[block];
        BlockJob::new(self.data[*sequence], steps.clone(), boundaries.entries[block].as_deref())
    }

    /// Runs the job of each of `members`, in groups and on all threads.
    pub fn sweep_all<'b>(
        &self,
        members: Vec<usize>,
        direction: Direction,
        job: impl Fn(usize) -> BlockJob<'b, R::Weight> + Sync,
    ) -> Result<Vec<(usize, Exit<R>)>, EngineError> {
        let work = |group: &[usize], workspaces: &mut _| {
            self.sweep(
                &group.iter().map(|&member| job(member)).collect::<Vec<_>>(),
                direction,
                workspaces,
            )
        };
        self.in_groups(members, |member| job(member).rows(), work)
    }

    /// The exits of `blocks`, each from the entry that `boundaries` has for it.
    fn run(
        &self,
        plan: &Plan,
        boundaries: &Boundaries<Exit<R>>,
        blocks: Vec<usize>,
    ) -> Result<Vec<(usize, Exit<R>)>, EngineError> {
        self.sweep_all(blocks, boundaries.direction, |block| self.job(plan, boundaries, block))
    }

    /// Runs [`Boundaries::converge`] with this pass. Returns the blocks that had to run.
    pub fn converge(
        &self,
        plan: &Plan,
        boundaries: &mut Boundaries<Exit<R>>,
        suspects: impl IntoIterator<Item = usize>,
    ) -> Result<BTreeSet<usize>, EngineError> {
        boundaries.converge(&plan.blocks, suspects, |boundaries, blocks| {
            self.run(plan, boundaries, blocks)
        })
    }

    /// The blocks that share their sequence with another.
    pub fn cut_blocks(&self, plan: &Plan) -> Vec<usize> {
        let is_cut = |Block { sequence, steps }: &Block| steps.len() < self.data[*sequence].len();
        (0..plan.blocks.len()).filter(|&block| is_cut(&plan.blocks[block])).collect()
    }

    /// Every block's true entry and exit in one direction.
    pub fn boundaries(
        &self,
        plan: &Plan,
        direction: Direction,
    ) -> Result<Boundaries<Exit<R>>, EngineError> {
        let mut boundaries = Boundaries::new(direction, plan.blocks.len());
        self.redo(plan, &mut boundaries, (0..plan.blocks.len()).collect())?;
        Ok(boundaries)
    }

    /// Discards the results of `blocks`, which are in order, and runs them again, with every block
    /// that their new results affect.
    pub fn redo(
        &self,
        plan: &Plan,
        boundaries: &mut Boundaries<Exit<R>>,
        mut blocks: Vec<usize>,
    ) -> Result<(), EngineError> {
        blocks.iter().for_each(|&block| {
            (boundaries.entries[block], boundaries.results[block]) = (None, None)
        });
        let cut = self.cut_blocks(plan);
        self.guess(
            plan,
            boundaries,
            cut.iter().copied().filter(|&block| boundaries.results[block].is_none()).collect(),
        )?;
        blocks.retain(|&block| boundaries.can_start(&plan.blocks, block));
        for (block, exit) in self.run(plan, boundaries, blocks)? {
            boundaries.results[block] = Some(exit);
        }
        self.converge(plan, boundaries, cut).map(drop)
    }

    /// Boundaries from which every block can start. They are guesses if possible, and else
    /// converged.
    pub fn start(
        &self,
        plan: &Plan,
        direction: Direction,
    ) -> Result<Boundaries<Exit<R>>, EngineError> {
        let (mut boundaries, cut) = (self.warm_up(plan, direction)?, self.cut_blocks(plan));
        if !cut.iter().all(|&block| boundaries.can_start(&plan.blocks, block)) {
            self.converge(plan, &mut boundaries, cut)?;
        }
        Ok(boundaries)
    }
}
