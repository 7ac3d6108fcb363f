//! The K best paths.
//!
//! Read from its last step back, any path is the Viterbi path with some turns: places where it takes
//! another source than the best, at a loss that δ tells. A path's loss is the sum over its turns, so
//! the next best path is always one turn more than a path already found. After a turn, the best
//! sources soon lead back to the Viterbi path, whose own turns are listed only once. So the work is
//! one pass, and a short detour for each path.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::spans::CheckpointCache;
use super::{Checkpoints, Engine, EngineError, Path, Slot};
use crate::math::Wide;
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
    /// The nats by which it falls short of the best path.
    loss: f64,
    /// The step of the turn, and the states from there back to the Viterbi path.
    step: usize,
    states: Codes,
}

impl TopPaths {
    /// How many paths there are.
    pub fn len(&self) -> usize {
        self.ranks.len()
    }

    /// Whether none were asked for.
    pub fn is_empty(&self) -> bool {
        self.ranks.is_empty()
    }

    /// ln P(path, data) for the path of this rank, where 0 is the best.
    pub fn log_probability(&self, rank: usize) -> f64 {
        self.best.log_probability - self.ranks[rank].loss
    }

    /// The states of the path of this rank.
    pub fn states(&self, mut rank: usize) -> Codes {
        // A detour overrules its parent from its turn back.
        let (mut states, mut settled) = (self.best.states.clone(), 0);
        while rank > 0 {
            let detour = &self.ranks[rank];
            for (step, state) in (settled..=detour.step).rev().zip(detour.states.iter()) {
                states.set(step, state);
            }
            (rank, settled) = (detour.parent, detour.step + 1);
        }
        states
    }
}

/// A path yet to be ranked: the path of rank `parent`, but for taking `slot` at `step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    /// The bits of the loss, which sort as it does since it is not negative.
    loss: u64,
    parent: usize,
    step: usize,
    slot: Slot,
}

/// The best turns so far, no more than can still be used.
struct Shortlist {
    turns: BTreeSet<Turn>,
    room: usize,
    /// The loss that a turn must be under, and its exponential.
    bar: f64,
    factor: f64,
}

impl Shortlist {
    fn offer(&mut self, loss: f64, parent: usize, step: usize, slot: Slot) {
        if loss >= self.bar {
            return;
        }
        self.turns.insert(Turn { loss: loss.to_bits(), parent, step, slot });
        if self.turns.len() > self.room {
            self.turns.pop_last();
        }
        if let Some(worst) = self.turns.last().filter(|_| self.turns.len() == self.room) {
            self.bar = f64::from_bits(worst.loss);
            self.factor = self.bar.exp();
        }
    }

    fn take(&mut self) -> Option<Turn> {
        self.room = self.room.checked_sub(1)?;
        self.turns.pop_first()
    }
}

struct Search<'a> {
    checkpoints: &'a Checkpoints,
    engine: &'a Engine,
    sequence: &'a Sequence,
    best: &'a Codes,
    /// δ of each slot over the windows used lately, by their first step.
    windows: HashMap<usize, Vec<Wide>>,
    links: HashMap<Slot, Vec<(Slot, Wide)>>,
    /// Each slot that the step in hand could take, with the best that a path through it can do.
    sources: Vec<(Slot, Wide)>,
    shortlist: Shortlist,
}

impl Search<'_> {
    /// Finds the sources at `step` of the slot at the `next` step, or of the end.
    fn look(&mut self, step: usize, next: Option<Slot>) -> Result<(), EngineError> {
        /// The most numbers to keep in windows.
        const KEPT: usize = 1 << 22;
        let (engine, size) = (self.engine, CheckpointCache::window(self.engine));
        let (first, ages) = (step - step % size, engine.ages());
        let slots =
            (0..engine.states()).flat_map(|state| (0..ages).map(move |age| Slot { state, age }));
        if !self.windows.contains_key(&first) {
            if self.windows.len() * size * engine.slots() >= KEPT {
                self.windows.clear();
            }
            let steps = first..self.sequence.len().min(first + size);
            let trellis = &self.checkpoints.trellis(engine, self.sequence, steps.clone())?;
            let row = |step| slots.clone().map(move |slot| trellis.slot_delta(step, slot));
            self.windows.insert(first, steps.flat_map(row).collect());
        }
        self.sources.clear();
        if let Some(next) = next {
            let links = self.links.entry(next).or_insert_with(|| engine.links_into(next));
            self.sources.extend_from_slice(links);
        } else {
            let last = self.checkpoints.forward_backward(engine, self.sequence, step..step + 1)?;
            self.sources.extend(slots.map(|slot| (slot, last.slot_beta(step, slot))));
        }
        let deltas = &self.windows[&first][(step - first) * engine.slots()..];
        for (Slot { state, age }, weight) in &mut self.sources {
            *weight = *weight * deltas[*state * ages + *age];
        }
        Ok(())
    }

    /// Offers every source but the `chosen` one as a turn off the path `parent`.
    fn offer_turns(&mut self, step: usize, chosen: Slot, parent: usize, loss: f64) {
        let top = self.sources.iter().map(|&(_, weight)| weight).fold(Wide::ZERO, Wide::max);
        for &(slot, weight) in self.sources.iter().filter(|(_, weight)| !weight.is_zero()) {
            // Most turns can be turned down without a logarithm.
            if slot != chosen && top.share_of(weight) <= self.shortlist.factor {
                self.shortlist.offer(loss + (top / weight).ln(), parent, step, slot);
            }
        }
    }

    fn best_slot(&self, step: usize) -> Slot {
        let same = |&before: &usize| self.best.get(before) == self.best.get(step);
        let age = (0..step).rev().take(self.engine.ages() - 1).take_while(same).count();
        Slot { state: self.best.get(step).unwrap_or(0), age }
    }

    fn list_best_turns(&mut self) -> Result<(), EngineError> {
        let mut next: Option<Slot> = None;
        for step in (0..self.sequence.len()).rev() {
            next = Some(match next {
                Some(Slot { state, age: age @ 1.. }) => Slot { state, age: age - 1 },
                _ => {
                    let chosen = self.best_slot(step);
                    self.look(step, next)?;
                    self.offer_turns(step, chosen, 0, 0.0);
                    chosen
                }
            });
        }
        Ok(())
    }

    /// Follows the best sources from `turn` until they meet the Viterbi path, offering the turns
    /// on the way as those of the path `rank`.
    fn follow(&mut self, turn: Turn, rank: usize) -> Result<Detour, EngineError> {
        let (loss, mut slot, mut states) = (f64::from_bits(turn.loss), turn.slot, Codes::default());
        for step in (0..=turn.step).rev() {
            states.push(Some(slot.state));
            if step == 0 || (slot.age == 0 && self.best_slot(step) == slot) {
                break;
            } else if slot.age > 0 {
                slot.age -= 1;
                continue;
            }
            self.look(step - 1, Some(slot))?;
            let better =
                |best: (Slot, Wide), it: &(Slot, Wide)| if it.1 > best.1 { *it } else { best };
            slot = self.sources.iter().fold((slot, Wide::ZERO), better).0;
            self.offer_turns(step - 1, slot, rank, loss);
        }
        self.engine.tick(states.len())?;
        Ok(Detour { parent: turn.parent, loss, step: turn.step, states })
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
        let shortlist = Shortlist {
            turns: BTreeSet::new(),
            room: count - 1,
            bar: f64::INFINITY,
            factor: f64::INFINITY,
        };
        let (windows, links, sources) = Default::default();
        let mut search = Search {
            checkpoints: self,
            engine,
            sequence,
            best: &best.states,
            windows,
            links,
            sources,
            shortlist,
        };
        search.list_best_turns()?;
        let best_turns: Vec<Turn> = search.shortlist.turns.iter().copied().collect();
        while let Some(turn) = search.shortlist.take() {
            let (rank, detour) = (ranks.len(), search.follow(turn, ranks.len())?);
            let met = detour.step + 1 - detour.states.len();
            for turn in &best_turns {
                let loss = detour.loss + f64::from_bits(turn.loss);
                if loss >= search.shortlist.bar {
                    break;
                } else if turn.step < met {
                    search.shortlist.offer(loss, rank, turn.step, turn.slot);
                }
            }
            ranks.push(detour);
        }
        Ok(TopPaths { best: best.clone(), ranks })
    }
}
