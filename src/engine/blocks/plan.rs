//! Where to cut the data into blocks.

use std::ops::Range;

use super::{BlockJob, Pass, Workspaces};
use crate::engine::EngineError;
use crate::engine::arithmetic::{Cell, Semiring};
use crate::engine::operator::Direction;
use crate::math::Wide;
use crate::math::lanes::LANES;

/// Two groups, so that two threads have work.
const FEWEST_BLOCKS: usize = 2 * LANES;
/// Less data than this is not worth cutting, if the chain mixes quickly.
const FEWEST_STEPS: usize = 1024;
/// Less data than this is not worth cutting, if the chain does not mix.
const FEWEST_STEPS_WITHOUT_MIXING: usize = 4096;
/// A step of this many multiplications is so slow that a third of `FEWEST_STEPS` is worth cutting.
const COSTLY_STEP: usize = 256;
/// The bytes to which the table of a group may grow, if that saves guesses.
const LARGEST_TABLE_BYTES: usize = 24 << 20;

/// Some steps of one sequence.
#[derive(Clone, Debug)]
pub struct Block {
    pub sequence: usize,
    pub steps: Range<usize>,
}

/// What a pass needs of its blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Only the boundaries, so blocks may be long.
    Boundaries,
    /// A table of each block, which must fit in memory, and preferably in the cache.
    Tables,
    /// A table for Viterbi's backtrace, with a column for each state but none for its ages.
    Path,
    /// Blocks so short that any one can be rebuilt between two key presses.
    Windows,
}

/// The blocks of some data, in order.
#[derive(Clone, Debug)]
pub struct Plan {
    pub blocks: Vec<Block>,
    /// The steps after which the vector no longer depends on a wrong start, if that happens soon.
    pub mixing_time: Option<usize>,
    /// The longest that a block may be.
    pub longest: usize,
}

impl Plan {
    /// Cuts `steps` of a sequence into equal blocks.
    pub fn cut(
        sequence: usize,
        steps: Range<usize>,
        longest: usize,
    ) -> impl Iterator<Item = Block> {
        let count = steps.len().div_ceil(longest);
        let edge = move |block: usize| {
            steps.start + (steps.len() as u128 * block as u128 / count as u128) as usize
        };
        (0..count).map(move |block| Block { sequence, steps: edge(block)..edge(block + 1) })
    }
}

impl<R: Semiring> Pass<'_, R> {
    /// Whether forward-backward keeps the likelihoods for its backward sweep.
    pub fn keeps_likelihoods<C: Cell>(&self) -> bool {
        C::LANES == 1 || !R::IS_PLAIN || !self.engine.kernel().is_cheap()
    }

    /// Cuts the data into blocks that suit `need`.
    pub fn plan(&self, need: Need) -> Result<Plan, EngineError> {
        let (slots, cost) = (self.engine.slots(), self.cost()?);
        let total: usize = self.data.iter().map(|sequence| sequence.len()).sum();
        let longest = self.data.iter().map(|sequence| sequence.len()).max().unwrap_or(0);
        let likelihoods = if need == Need::Tables && self.keeps_likelihoods::<R::Many>() {
            self.engine.states()
        } else {
            0
        };
        let row_bytes = (slots + 1 + likelihoods) * size_of::<R::Many>();
        // Below √T steps a block, the boundaries would take more memory than the tables.
        let most_steps = match need {
            Need::Boundaries => 1 << 16,
            Need::Path if self.engine.ages() > 1 => {
                (1 << 16).min((16 << 20) / (2 * self.engine.states() * size_of::<R::Many>()))
            }
            Need::Tables | Need::Path => (slots << 17).clamp(8 << 20, 48 << 20) / row_bytes,
            Need::Windows => {
                ((8 << 20) / cost).min((1 << 17) / slots).min((longest / 4096).max(4096))
            }
        }
        .max(longest.isqrt() / 2)
        .max(16);
        let share = total.div_ceil(FEWEST_BLOCKS);
        let mut plan = Plan { blocks: Vec::new(), mixing_time: None, longest: most_steps };
        let (fewest, fewest_without_mixing) = match cost < COSTLY_STEP {
            true => (FEWEST_STEPS, FEWEST_STEPS_WITHOUT_MIXING),
            false => (FEWEST_STEPS / 3, FEWEST_STEPS / 3),
        };
        let is_uneven = need != Need::Windows && longest > share && total >= fewest;
        if longest > most_steps || is_uneven {
            // With few slots, guessing from unit vectors is cheaper than estimating a long mixing
            // time.
            let limit = if self.can_guess_from_unit_vectors() { share / 4 } else { share };
            plan.mixing_time =
                self.estimate_mixing_time(limit.min(longest / 4).min(4 * most_steps).min(1 << 15))?;
            plan.longest = match (plan.mixing_time, need) {
                (_, Need::Windows) => most_steps,
                (None, _) if total < fewest_without_mixing => most_steps,
                (Some(mixing_time), Need::Tables | Need::Path) => {
                    // A chain that mixes slowly would spend most of its time on the guesses.
                    let most_steps =
                        most_steps.max((4 * mixing_time).min(LARGEST_TABLE_BYTES / row_bytes));
                    balanced_length(total, most_steps.min((12 * mixing_time).max(1024)))
                }
                _ => balanced_length(total, most_steps),
            };
        }
        for (index, sequence) in self.data.iter().enumerate() {
            match sequence.len() {
                len @ 1.. if len <= plan.longest => {
                    plan.blocks.push(Block { sequence: index, steps: 0..len })
                }
                len => plan.blocks.extend(Plan::cut(index, 0..len, plan.longest)),
            }
        }
        Ok(plan)
    }

    /// Estimates the mixing time: at four places, two different start vectors run until they agree.
    /// Gives up after `limit` steps.
    fn estimate_mixing_time(&self, limit: usize) -> Result<Option<usize>, EngineError> {
        let Some(&sequence) = self.data.iter().max_by_key(|sequence| sequence.len()) else {
            return Ok(None);
        };
        let places = if self.lanes() == 1 { 1 } else { LANES / 2 };
        // Even lanes start uniform, and odd ones far from uniform.
        let start =
            |lane: usize| self.vector(|slot| (1 + lane % 2 * 8 * (slot * slot % 61)) as f64);
        let mut vectors: Vec<_> = (0..2 * places).map(start).collect();
        let (mut done, mut workspaces) = (0, Workspaces::default());
        while done < limit {
            let end = limit.min(done + (done / 4).max(8));
            let job = |(lane, vector)| {
                let start = (sequence.len() - limit) * (lane / 2 * 2 + 1) / (2 * places);
                BlockJob::new(sequence, start + done..start + end, Some(Vec::as_slice(vector)))
            };
            let jobs: Vec<_> = vectors.iter().enumerate().map(job).collect();
            let mut next = Vec::new();
            for jobs in jobs.chunks(self.lanes()) {
                let exits = self.sweep(jobs, Direction::Forward, &mut workspaces)?;
                next.extend(exits.into_iter().map(|exit| exit.vector));
            }
            (vectors, done) = (next, end);
            let agree =
                |pair: &[Vec<_>]| pair[0].iter().zip(&pair[1]).all(|(&a, &b)| R::agree(a, b));
            if vectors.chunks_exact(2).all(agree) {
                // Other places may take longer than these four, so add a margin. Sums need less of
                // one than maxima.
                let margin = if R::SUMS {
                    (3 * done / 2).min(256 + done / 4)
                } else {
                    (3 * done).min(64 + done)
                };
                return Ok(Some(done + margin));
            }
        }
        Ok(None)
    }

    /// The vector whose slots are in proportion to `size`.
    pub fn vector(&self, size: impl Fn(usize) -> f64) -> Vec<R::Weight> {
        let sizes =
            (0..self.engine.slots()).map(|slot| self.semiring.weight(Wide::from(size(slot))));
        let total = sizes.clone().fold(R::ZERO, R::add);
        sizes.map(|size| R::share(size, total)).collect()
    }
}

/// The longest block, up to `most`, that cuts `total` steps into a whole number of pairs of groups.
fn balanced_length(total: usize, most: usize) -> usize {
    total.div_ceil(total.div_ceil(most).next_multiple_of(FEWEST_BLOCKS))
}
