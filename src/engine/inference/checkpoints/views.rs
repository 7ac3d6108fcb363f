//! Rebuilding some steps of checkpoints from the boundaries around them.

use std::ops::Range;

use super::{Checkpoints, Statistics, with_neighbours};
use crate::engine::arithmetic::{Best, Exact, Scaled, Semiring};
use crate::engine::blocks::{Exit, Job, Pass, Plan, Relay};
use crate::engine::inference::window::Sheet;
use crate::engine::links::Direction::{self, Backward, Forward};
use crate::engine::{Engine, EngineError, Scan, Trellis};
use crate::math::{Matrix, Wide};
use crate::model::Sequence;

fn parts<R: Semiring>(relays: &[Relay<Exit<R>>; 2], blocks: Range<usize>) -> [Relay<Exit<R>>; 2] {
    relays.each_ref().map(|relay| relay.part(blocks.clone()))
}

impl Checkpoints {
    /// Every number over `steps`, which are cut to fit the sequence.
    pub fn trellis(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Trellis, EngineError> {
        let mut trellis = self.forward_backward(engine, sequence, steps)?;
        let data = [sequence];
        trellis.best_priors = self.sheet(
            &engine.pass(Best::UNROUNDED, &data),
            &self.routes.deltas,
            Forward,
            trellis.steps(),
        )?;
        Ok(trellis)
    }

    /// Like [`Checkpoints::trellis`], but without δ, which saves a third of the time.
    pub fn forward_backward(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Trellis, EngineError> {
        let (steps, data) = (with_neighbours(steps, sequence), [sequence]);
        let sheet = |direction: Direction| match &self.sums {
            Statistics::Scaled([forward, _]) if direction == Forward && engine.ages() > 1 => {
                self.sheet_of_ages(&engine.pass(Exact, &data), forward, steps.clone())
            }
            Statistics::Scaled(relays) => self.sheet(
                &engine.pass(Scaled::BY_STATE, &data),
                &relays[direction as usize],
                direction,
                steps.clone(),
            ),
            Statistics::Exact(relays) => self.sheet(
                &engine.pass(Exact, &data),
                &relays[direction as usize],
                direction,
                steps.clone(),
            ),
        };
        Trellis::from_sheets(engine, sequence, steps.clone(), [sheet(Forward)?, sheet(Backward)?])
    }

    /// γ and the surprise over `steps` as plain numbers, many times faster than a trellis. It works on
    /// whole blocks, and is fastest on eight or more at once.
    pub fn scan(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Scan, EngineError> {
        let (data, (blocks, plan)) = ([sequence], self.part(&steps));
        match &self.sums {
            Statistics::Scaled(all) => {
                engine.pass(Scaled::BY_STATE, &data).scan(&plan, parts(all, blocks), steps)
            }
            Statistics::Exact(all) => {
                engine.pass(Exact, &data).scan(&plan, parts(all, blocks), steps)
            }
        }
    }

    /// [`Scan::posteriors`] alone, which is several times faster again.
    pub fn posteriors(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Matrix, EngineError> {
        let (data, (blocks, plan)) = ([sequence], self.part(&steps));
        match &self.sums {
            Statistics::Scaled(all) => engine.pass(Scaled::BY_STATE, &data).scan_posteriors(
                &plan,
                parts(all, blocks),
                steps,
            ),
            Statistics::Exact(all) => {
                engine.pass(Exact, &data).scan_posteriors(&plan, parts(all, blocks), steps)
            }
        }
    }

    /// The blocks that cover `steps`, and a plan of just those.
    fn part(&self, steps: &Range<usize>) -> (Range<usize>, Plan) {
        let blocks = self.covering(steps.clone());
        (blocks.clone(), Plan { blocks: self.plan.blocks[blocks].to_vec(), ..self.plan })
    }

    /// The priors of every age, from boundaries that are right only state by state. Once the longest
    /// stay has passed, each age stems from a new stay, which is right.
    fn sheet_of_ages(
        &self,
        pass: &Pass<Exact>,
        relay: &Relay<Exit<Scaled>>,
        steps: Range<usize>,
    ) -> Result<Sheet, EngineError> {
        let mut sheet = Sheet::new(steps.clone(), pass.engine.slots())?;
        if !steps.is_empty() {
            let block =
                self.covering(steps.start.saturating_sub(pass.engine.ages())..steps.end).start;
            let entry = relay.entries[block].as_ref();
            let entry: Option<Vec<_>> =
                entry.map(|it| it.iter().copied().map(Wide::from).collect());
            let steps = self.plan.blocks[block].steps.start..steps.end;
            let job = Job::new(pass.data[0], steps, entry.as_deref());
            pass.record(job, Forward, relay.gain(0..block), &mut sheet)?;
        }
        Ok(sheet)
    }

    /// The priors over `steps`, run from the nearest boundary before them.
    fn sheet<R: Semiring>(
        &self,
        pass: &Pass<R>,
        relay: &Relay<Exit<R>>,
        direction: Direction,
        steps: Range<usize>,
    ) -> Result<Sheet, EngineError> {
        let mut sheet = Sheet::new(steps.clone(), pass.engine.slots())?;
        let (blocks, all) = (self.covering(steps.clone()), &self.plan.blocks);
        if !steps.is_empty() {
            let (block, before, steps) = match direction {
                Forward => {
                    (blocks.start, 0..blocks.start, all[blocks.start].steps.start..steps.end)
                }
                Backward => (
                    blocks.end - 1,
                    blocks.end..all.len(),
                    steps.start..all[blocks.end - 1].steps.end,
                ),
            };
            let job = Job { steps, ..pass.job(&self.plan, relay, block) };
            pass.record(job, direction, relay.gain(before), &mut sheet)?;
        }
        Ok(sheet)
    }
}
