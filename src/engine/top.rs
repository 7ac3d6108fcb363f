//! The K best paths.
//!
//! This is Eppstein's method. Read from its last step back, any path is the Viterbi path with some
//! *sidetracks*: steps where it takes another predecessor than the best, at a loss that δ gives.
//! Losses add up, so the next best path always has one sidetrack more than a path already found.
//! After a sidetrack, the best predecessors soon rejoin the Viterbi path, whose own sidetracks are
//! listed only once. So the work is one pass, and a short detour for each path.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::arithmetic::MaxPlus;
use super::inference::DeltaBlock;
use super::operator::Direction;
use super::{Checkpoints, Engine, EngineError, Path, Slot};
use crate::model::{Codes, Sequence};

/// The likeliest paths through one sequence, best first.
#[derive(Clone, Debug)]
pub struct TopPaths {
    best: Path,
    ranks: Vec<Detour>,
}

/// How a path differs from a better one.
#[derive(Clone, Debug, Default)]
struct Detour {
    parent: usize,
    /// The best path's ln P minus this path's.
    loss: f64,
    /// The step of the sidetrack, and the states from there back to the Viterbi path.
    step: usize,
    states: Codes,
}

impl TopPaths {
    /// How many paths there are.
    pub fn len(&self) -> usize {
        self.ranks.len()
    }

    /// Whether there are no paths, which happens only if none were requested.
    pub fn is_empty(&self) -> bool {
        self.ranks.is_empty()
    }

    /// ln P(path, data) for the path of this rank, where 0 is the best.
    pub fn log_probability(&self, rank: usize) -> f64 {
        self.best.log_probability - self.ranks[rank].loss
    }

    /// The states of the path of this rank.
    pub fn states(&self, mut rank: usize) -> Codes {
        // From its sidetrack back, a detour's states take precedence over its parent's.
        let (mut states, mut first_unset) = (self.best.states.clone(), 0);
        while rank > 0 {
            let detour = &self.ranks[rank];
            for (step, state) in (first_unset..=detour.step).rev().zip(detour.states.iter()) {
                states.set(step, state);
            }
            (rank, first_unset) = (detour.parent, detour.step + 1);
        }
        states
    }
}

/// A candidate path. It follows the path of rank `parent` back from the end, and then takes `slot`
/// at `step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Sidetrack {
    /// The bits of the loss. It is not negative, so they sort in its order.
    loss: u64,
    parent: usize,
    step: usize,
    slot: Slot,
}

/// The best sidetracks so far, no more than can still be used.
struct Candidates {
    sidetracks: BTreeSet<Sidetrack>,
    /// The number of paths that are still wanted.
    room: usize,
    /// The loss that a sidetrack must be under.
    threshold: f64,
}

impl Candidates {
    fn offer(&mut self, loss: f64, parent: usize, step: usize, slot: Slot) {
        if loss >= self.threshold {
            return;
        }
        self.sidetracks.insert(Sidetrack { loss: loss.to_bits(), parent, step, slot });
        if self.sidetracks.len() > self.room {
            self.sidetracks.pop_last();
        }
        if let Some(worst) = self.sidetracks.last().filter(|_| self.sidetracks.len() == self.room) {
            self.threshold = f64::from_bits(worst.loss);
        }
    }

    fn take(&mut self) -> Option<Sidetrack> {
        self.room = self.room.checked_sub(1)?;
        self.sidetracks.pop_first()
    }
}

struct Search<'a> {
    checkpoints: &'a Checkpoints,
    engine: &'a Engine,
    sequence: &'a Sequence,
    best: &'a Codes,
    /// δ over the blocks used recently, by their index.
    blocks: HashMap<usize, DeltaBlock>,
    /// Each slot that the current step could take, with the log of the best path through it.
    sources: Vec<(Slot, f64)>,
    candidates: Candidates,
}

impl Search<'_> {
    /// Sets `sources` to the slots at `step` that can precede the slot `next`, or the end if that
    /// is `None`.
    fn find_sources(&mut self, step: usize, next: Option<Slot>) -> Result<(), EngineError> {
        /// The most values of δ to keep in `blocks`.
        const MOST_CACHED: usize = 1 << 23;
        let (engine, ages, index) =
            (self.engine, self.engine.ages(), self.checkpoints.block_of(step));
        if !self.blocks.contains_key(&index) {
            let block = self.checkpoints.delta_block(engine, self.sequence, index)?;
            if self.blocks.len() * block.size() >= MOST_CACHED {
                self.blocks.clear();
            }
            self.blocks.insert(index, block);
        }
        let (block, operator) =
            (&self.blocks[&index], engine.operator(MaxPlus::UNROUNDED, Direction::Forward)?);
        let deltas = block.deltas(step);
        self.sources.clear();
        let mut add = |slot: usize, log: f64| {
            if deltas[slot] + log > f64::NEG_INFINITY {
                self.sources
                    .push((Slot { state: slot / ages, age: slot % ages }, deltas[slot] + log));
            }
        };
        match (next, block.matrix_after(step)) {
            (None, _) => {
                operator.closing.iter().enumerate().for_each(|(slot, &log)| add(slot, log))
            }
            (Some(next), []) => operator.sources::<MaxPlus>(next.state * ages + next.age, add),
            (Some(next), matrix) => (0..operator.states)
                .for_each(|from| add(from, matrix[from * operator.states + next.state])),
        }
        Ok(())
    }

    /// The best of the sources, or the lowest of those that tie.
    fn best_source(&self) -> Option<(Slot, f64)> {
        self.sources
            .iter()
            .copied()
            .reduce(|best, other| if other.1 > best.1 { other } else { best })
    }

    /// Offers every source but the `chosen` one as a sidetrack from the path `parent`.
    fn offer_sidetracks(&mut self, step: usize, chosen: Slot, parent: usize, loss: f64) {
        let Some((_, top)) = self.best_source() else { return };
        for &(slot, log) in self.sources.iter().filter(|&&(slot, _)| slot != chosen) {
            self.candidates.offer(loss + (top - log), parent, step, slot);
        }
    }

    fn best_slot(&self, step: usize) -> Slot {
        let same = |&before: &usize| self.best.get(before) == self.best.get(step);
        let age = (0..step).rev().take(self.engine.ages() - 1).take_while(same).count();
        Slot { state: self.best.get(step).unwrap_or(0), age }
    }

    fn list_best_sidetracks(&mut self) -> Result<(), EngineError> {
        let mut next: Option<Slot> = None;
        for step in (0..self.sequence.len()).rev() {
            next = Some(match next {
                Some(Slot { state, age: age @ 1.. }) => Slot { state, age: age - 1 },
                _ => {
                    let chosen = self.best_slot(step);
                    self.find_sources(step, next)?;
                    self.offer_sidetracks(step, chosen, 0, 0.0);
                    chosen
                }
            });
        }
        Ok(())
    }

    /// Follows the best sources from `sidetrack` until they meet the Viterbi path, offering the
    /// sidetracks on the way as those of the path `rank`.
    fn follow(&mut self, sidetrack: Sidetrack, rank: usize) -> Result<Detour, EngineError> {
        let (loss, mut slot, mut states) =
            (f64::from_bits(sidetrack.loss), sidetrack.slot, Codes::default());
        for step in (0..=sidetrack.step).rev() {
            states.push(Some(slot.state));
            if step == 0 || (slot.age == 0 && self.best_slot(step) == slot) {
                break;
            } else if slot.age > 0 {
                slot.age -= 1;
                continue;
            }
            self.find_sources(step - 1, Some(slot))?;
            slot = self.best_source().map_or(slot, |(best, _)| best);
            self.offer_sidetracks(step - 1, slot, rank, loss);
        }
        self.engine.tick(states.len())?;
        Ok(Detour { parent: sidetrack.parent, loss, step: sidetrack.step, states })
    }
}

impl Checkpoints {
    /// Up to `count` paths, none of probability zero. The first is [`Checkpoints::path`].
    pub fn top_paths(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        count: usize,
    ) -> Result<TopPaths, EngineError> {
        let step = self.score().impossible_at.unwrap_or(0);
        let best = self.path().ok_or(EngineError::Impossible { sequence: 0, step })?;
        let mut ranks = vec![Detour::default(); count.min(1)];
        if count < 2 {
            return Ok(TopPaths { best: best.clone(), ranks });
        }
        let candidates =
            Candidates { sidetracks: BTreeSet::new(), room: count - 1, threshold: f64::INFINITY };
        let (blocks, sources) = Default::default();
        let mut search = Search {
            checkpoints: self,
            engine,
            sequence,
            best: &best.states,
            blocks,
            sources,
            candidates,
        };
        search.list_best_sidetracks()?;
        let best_sidetracks: Vec<Sidetrack> =
            search.candidates.sidetracks.iter().copied().collect();
        while let Some(sidetrack) = search.candidates.take() {
            let (rank, detour) = (ranks.len(), search.follow(sidetrack, ranks.len())?);
            let rejoins_at = detour.step + 1 - detour.states.len();
            for sidetrack in &best_sidetracks {
                let loss = detour.loss + f64::from_bits(sidetrack.loss);
                if loss >= search.candidates.threshold {
                    break;
                } else if sidetrack.step < rejoins_at {
                    search.candidates.offer(loss, rank, sidetrack.step, sidetrack.slot);
                }
            }
            ranks.push(detour);
        }
        Ok(TopPaths { best: best.clone(), ranks })
    }
}
