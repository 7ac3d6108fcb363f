//! Guessing each block's entry before its neighbour has run. A wrong guess only costs time.

use std::ops::Range;

use super::{Block, BlockJob, Boundaries, Exit, Pass, Plan};
use crate::engine::EngineError;
use crate::engine::arithmetic::Semiring;
use crate::engine::operator::Direction;
use crate::math::Wide;
use crate::model::Sequence;

/// Up to this many slots, running every block from every slot in parallel is faster than running
/// the blocks serially.
const FEW_SLOTS: usize = 4;

impl<R: Semiring> Pass<'_, R> {
    /// Boundaries in which no block has run, with whatever entries can be guessed.
    pub fn warm_up(
        &self,
        plan: &Plan,
        direction: Direction,
    ) -> Result<Boundaries<Exit<R>>, EngineError> {
        let mut boundaries = Boundaries::new(direction, plan.blocks.len());
        self.guess(plan, &mut boundaries, self.cut_blocks(plan))?;
        Ok(boundaries)
    }

    /// Guesses the entries of `blocks`, which are in order, if there is a cheap way to.
    pub fn guess(
        &self,
        plan: &Plan,
        boundaries: &mut Boundaries<Exit<R>>,
        mut blocks: Vec<usize>,
    ) -> Result<(), EngineError> {
        blocks.retain(|&block| boundaries.before(&plan.blocks, block).is_some());
        match plan.mixing_time {
            _ if blocks.is_empty() => Ok(()),
            Some(mixing_time) => self.guess_from_nearby(plan, mixing_time, boundaries, blocks),
            None if self.can_guess_from_unit_vectors() && blocks.len() >= 8 => {
                self.guess_from_unit_vectors(plan, boundaries, blocks)
            }
            None => Ok(()),
        }
    }

    pub fn can_guess_from_unit_vectors(&self) -> bool {
        R::SUMS && self.engine.slots() <= FEW_SLOTS
    }

    /// Guesses for a chain that mixes, by running over the `mixing_time` steps before each block.
    fn guess_from_nearby(
        &self,
        plan: &Plan,
        mixing_time: usize,
        boundaries: &mut Boundaries<Exit<R>>,
        blocks: Vec<usize>,
    ) -> Result<(), EngineError> {
        let (flat, direction) = (self.vector(|_| 1.0), boundaries.direction());
        let job = |block: usize| {
            let Block { sequence, steps } = &plan.blocks[block];
            lead_in(self.data[*sequence], steps, mixing_time, direction, &flat)
        };
        let exits = self.sweep_all(blocks, direction, job)?;
        exits.into_iter().for_each(|(block, exit)| boundaries.entries[block] = Some(exit.vector));
        Ok(())
    }

    /// Guesses for a chain that does not mix. The recursion is linear, so a block's exit is a
    /// weighted sum of its exits from each unit vector, and those can be computed before the entry
    /// is known.
    fn guess_from_unit_vectors(
        &self,
        plan: &Plan,
        boundaries: &mut Boundaries<Exit<R>>,
        mut blocks: Vec<usize>,
    ) -> Result<(), EngineError> {
        let (slots, direction) = (self.engine.slots(), boundaries.direction());
        if direction == Direction::Backward {
            blocks.reverse();
        }
        let previous_blocks: Vec<usize> =
            blocks.iter().filter_map(|&block| boundaries.before(&plan.blocks, block)).collect();
        let units: Vec<_> =
            (0..slots).map(|unit| self.vector(|slot| f64::from(slot == unit))).collect();
        let job = |part: usize| {
            let previous = previous_blocks[part / slots];
            let Block { sequence, steps } = &plan.blocks[previous];
            let entry = boundaries.before(&plan.blocks, previous).map(|_| &units[part % slots][..]);
            BlockJob::new(self.data[*sequence], steps.clone(), entry)
        };
        let mut parts =
            self.sweep_all((0..previous_blocks.len() * slots).collect(), direction, job)?;
        parts.sort_unstable_by_key(|&(part, _)| part);
        for ((block, previous), parts) in
            blocks.into_iter().zip(previous_blocks).zip(parts.chunks_exact(slots))
        {
            let entry = boundaries.entries[previous].as_ref().unwrap_or(&units[0]);
            let term = |slot: usize, (&share, (_, exit)): (&R::Weight, &(usize, Exit<R>))| {
                R::wide(share) * exit.gain * R::wide(exit.vector[slot])
            };
            let sums: Vec<Wide> = (0..slots)
                .map(|slot| entry.iter().zip(parts).map(|part| term(slot, part)).sum())
                .collect();
            let total: Wide = sums.iter().copied().sum();
            boundaries.entries[block] =
                Some(sums.into_iter().map(|sum| self.semiring.weight(sum / total)).collect());
        }
        Ok(())
    }
}

/// The job that runs up to `steps` from `margin` steps away: from `guess`, or from the end of the
/// sequence if that is nearer.
pub fn lead_in<'a, W>(
    sequence: &'a Sequence,
    steps: &Range<usize>,
    margin: usize,
    direction: Direction,
    guess: &'a [W],
) -> BlockJob<'a, W> {
    let (steps, opens) = match direction {
        Direction::Forward => {
            (steps.start.saturating_sub(margin)..steps.start, steps.start <= margin)
        }
        Direction::Backward => {
            let end = sequence.len().min(steps.end + margin);
            (steps.end..end, end == sequence.len())
        }
    };
    BlockJob::new(sequence, steps, (!opens).then_some(guess))
}
