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
struct Sidetrack {
    /// The bits of the loss, which sort as it does since it is not negative.
    loss: u64,
    parent: usize,
    step: usize,
    slot: Slot,
}

/// The best turns so far, no more than can still be used.
struct Candidates {
    sidetracks: BTreeSet<Sidetrack>,
    room: usize,
    /// The loss that a turn must be under, and its exponential.
    threshold: f64,
    factor: f64,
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
            self.factor = self.threshold.exp();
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
    /// δ of each slot over the windows used lately, by their first step.
    windows: HashMap<usize, Vec<Wide>>,
    operator: HashMap<Slot, Vec<(Slot, Wide)>>,
    /// Each slot that the step in hand could take, with the best that a path through it can do.
    sources: Vec<(Slot, Wide)>,
    candidates: Candidates,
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
            let operator = self.operator.entry(next).or_insert_with(|| engine.links_into(next));
            self.sources.extend_from_slice(operator);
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
    fn offer_sidetracks(&mut self, step: usize, chosen: Slot, parent: usize, loss: f64) {
        let top = self.sources.iter().map(|&(_, weight)| weight).fold(Wide::ZERO, Wide::max);
        for &(slot, weight) in self.sources.iter().filter(|(_, weight)| !weight.is_zero()) {
            // Most turns can be turned down without a logarithm.
            if slot != chosen && top.share_of(weight) <= self.candidates.factor {
                self.candidates.offer(loss + (top / weight).ln(), parent, step, slot);
            }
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
                    self.look(step, next)?;
                    self.offer_sidetracks(step, chosen, 0, 0.0);
                    chosen
                }
            });
        }
        Ok(())
    }

    /// Follows the best sources from `sidetrack` until they meet the Viterbi path, offering the turns
    /// on the way as those of the path `rank`.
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
            self.look(step - 1, Some(slot))?;
            let better =
                |best: (Slot, Wide), it: &(Slot, Wide)| if it.1 > best.1 { *it } else { best };
            slot = self.sources.iter().fold((slot, Wide::ZERO), better).0;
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
        let candidates = Candidates {
            sidetracks: BTreeSet::new(),
            room: count - 1,
            threshold: f64::INFINITY,
            factor: f64::INFINITY,
        };
        let (windows, operator, sources) = Default::default();
        let mut search = Search {
            checkpoints: self,
            engine,
            sequence,
            best: &best.states,
            windows,
            operator,
            sources,
            candidates,
        };
        search.list_best_sidetracks()?;
        let best_sidetracks: Vec<Sidetrack> =
            search.candidates.sidetracks.iter().copied().collect();
        while let Some(sidetrack) = search.candidates.take() {
            let (rank, detour) = (ranks.len(), search.follow(sidetrack, ranks.len())?);
            let met = detour.step + 1 - detour.states.len();
            for sidetrack in &best_sidetracks {
                let loss = detour.loss + f64::from_bits(sidetrack.loss);
                if loss >= search.candidates.threshold {
                    break;
                } else if sidetrack.step < met {
                    search.candidates.offer(loss, rank, sidetrack.step, sidetrack.slot);
                }
            }
            ranks.push(detour);
        }
        Ok(TopPaths { best: best.clone(), ranks })
    }
}
