//! The most likely path. Going forward keeps only the maxima, δ. The way back works out each ψ again
//! from them, which costs N for each step where storing it would cost N².

use std::collections::BTreeSet;
use std::mem::take;

use super::backtrace::{best_last, best_source, walk_back, walk_back_stays};
use super::canvas::StateCanvas;
use super::{Path, Score};
use crate::engine::EngineError;
use crate::engine::arithmetic::{Best, Cell, Semiring, Trust};
use crate::engine::blocks::{Bench, Exit, Group, Job, Keep, Leg, Need, Pass, Plan, Relay};
use crate::engine::links::{Direction, Ending};
use crate::math::lanes::LANES;
use crate::math::memory;
use crate::model::Codes;

/// The outcome of tracing back through one block.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The path's slot at the block's first step.
    first: usize,
    /// Whether the path used only real transitions, and never the floor.
    real: bool,
}

impl Leg for Trace {
    type Baton = usize;

    fn baton(&self) -> &usize {
        &self.first
    }

    fn matches(&self, entry: &usize) -> bool {
        self.first == *entry
    }
}

/// δ at every boundary, and the path's slot just after every block.
#[derive(Clone, Debug)]
pub struct Routes {
    pub deltas: Relay<Exit<Best>>,
    pub traces: Relay<Trace>,
}

struct Traced {
    exit: Exit<Best>,
    trace: Trace,
    /// The slot that the path was taken to have just after the block.
    after: Option<usize>,
}

impl Pass<'_, Best> {
    /// Each sequence's best path, or `None` where the floor took part in it.
    pub fn viterbi(&self) -> Result<Vec<Option<Path>>, EngineError> {
        let plan = self.plan(Need::Path)?;
        let mut paths = StateCanvas::paths(self.data, self.engine.states())?;
        let routes = self.routes(&plan, &mut paths)?;
        let mut found = Vec::with_capacity(paths.len());
        for (index, (blocks, states)) in plan.by_sequence(paths.len()).zip(paths).enumerate() {
            let real = routes.traces.legs[blocks.clone()].iter().flatten().all(|trace| trace.real);
            let score = Score::of(&plan, &routes.deltas, blocks);
            let floored = self.semiring.floor() > Best::ZERO;
            if floored && (!real || score.impossible_at.is_some()) {
                found.push(None);
            } else {
                let log_probability = self.path_log(index, &states, score.possible(index)?)?;
                found.push(Some(Path { states, log_probability }));
            }
        }
        Ok(found)
    }

    /// ln P of the best path of sequence `index`, given the score that the recursion found for it.
    pub fn path_log(&self, index: usize, states: &Codes, score: Score) -> Result<f64, EngineError> {
        // The grid is good to 10⁻¹² a step. That is not ten digits of a path that is all but certain,
        // and it would show in the digits of an exercise.
        let is_exercise = self.data.len() == 1 && states.len() <= 100;
        if !is_exercise && score.log_likelihood.abs() >= 0.05 * states.len() as f64 {
            return Ok(score.log_likelihood);
        }
        Ok(self.engine.path_logs(&self.data[index..=index], std::slice::from_ref(states))?[0])
    }

    /// Writes the best paths, and returns what it takes to mend them after an edit.
    pub fn routes(&self, plan: &Plan, paths: &mut [Codes]) -> Result<Routes, EngineError> {
        let (cut, count) = (self.cut_blocks(plan), plan.blocks.len());
        let deltas = self.start(plan, Direction::Forward)?;
        let mut routes = Routes { deltas, traces: Relay::new(Direction::Backward, count) };
        let canvas = StateCanvas::new(plan, paths);

        self.trace_ahead(plan, &mut routes, (0..count).collect(), &canvas)?;
        self.reroute(plan, &mut routes, &cut, &canvas)?;
        Ok(routes)
    }

    /// Mends δ and the path in `suspects`, and wherever that changes them. Returns those blocks.
    pub fn reroute(
        &self,
        plan: &Plan,
        routes: &mut Routes,
        suspects: &[usize],
        canvas: &StateCanvas,
    ) -> Result<BTreeSet<usize>, EngineError> {
        let mut changed = self.settle(plan, &mut routes.deltas, suspects.iter().copied())?;
        self.trace_ahead(plan, routes, changed.iter().copied().collect(), canvas)?;
        let Routes { deltas, traces } = routes;
        let beside = changed.iter().flat_map(|&block| [block.saturating_sub(1), block]);
        let suspects: Vec<usize> = suspects.iter().copied().chain(beside).collect();
        changed.append(&mut traces.settle(&plan.blocks, suspects, |traces, blocks| {
            let traced = self.trace(plan, deltas, Some(&traces.entries), blocks, canvas)?;
            Ok(traced.into_iter().map(|(block, traced)| (block, traced.trace)).collect())
        })?);
        Ok(changed)
    }

    /// Traces `blocks` from a guess at how the path goes on, made by looking a little past each.
    fn trace_ahead(
        &self,
        plan: &Plan,
        routes: &mut Routes,
        blocks: Vec<usize>,
        canvas: &StateCanvas,
    ) -> Result<(), EngineError> {
        for (block, traced) in self.trace(plan, &routes.deltas, None, blocks, canvas)? {
            routes.deltas.legs[block].get_or_insert(traced.exit);
            routes.traces.legs[block] = Some(traced.trace);
            routes.traces.entries[block] = traced.after;
        }
        Ok(())
    }

    fn trace(
        &self,
        plan: &Plan,
        deltas: &Relay<Exit<Best>>,
        known: Option<&[Option<usize>]>,
        blocks: Vec<usize>,
        canvas: &StateCanvas,
    ) -> Result<Vec<(usize, Traced)>, EngineError> {
        let ahead = plan.memory.unwrap_or(256).min(plan.longest / 2).max(1);
        let job = |block: usize| {
            let job = self.job(plan, deltas, block);
            let overrun =
                if known.is_some() { 0 } else { ahead.min(job.sequence.len() - job.steps.end) };
            Job { overrun, ..job }
        };
        let traced = self.in_groups(
            blocks,
            |block| plan.blocks[block].steps.len(),
            |blocks, benches| {
                let jobs: Vec<_> = blocks.iter().map(|&block| job(block)).collect();
                let group = Group { jobs: &jobs, direction: Direction::Forward };
                let after = std::array::from_fn(|lane| known?[*blocks.get(lane)?]);
                match jobs.len() {
                    1 => self.trace_group(&group, after, blocks, &mut benches.one, canvas),
                    _ => self.trace_group(&group, after, blocks, &mut benches.many, canvas),
                }
            },
        )?;
        Ok(traced.collect())
    }

    fn trace_group<C: Cell<Item = f64>>(
        &self,
        group: &Group<f64>,
        after: [Option<usize>; LANES],
        blocks: &[usize],
        bench: &mut Bench<C>,
        canvas: &StateCanvas,
    ) -> Result<Vec<Traced>, EngineError> {
        let (links, level) = (self.links(Direction::Forward)?, self.engine.level);
        let (width, has_ages) = (links.slots() + 1, links.ages > 1);
        // The path's slot in each row and lane, with one more row for what follows.
        let (mut trail, mut endings) = (take(&mut bench.trail), take(&mut bench.endings));
        memory::grow(&mut trail, 0, (group.rows() + 1) * C::LANES)?;
        memory::grow(
            &mut endings,
            Ending::default(),
            usize::from(has_ages) * group.rows() * links.states,
        )?;
        let mut tops = [0; LANES];
        for (lane, job) in group.jobs.iter().enumerate() {
            tops[lane] = job.rows() - usize::from(after[lane].is_none());
            trail[tops[lane] * C::LANES + lane] = after[lane].unwrap_or(0) as u32;
        }
        // Of all the ages of a stay, the way back needs only the best one to end at.
        let keep = if has_ages { Keep::Nothing } else { Keep::Vectors };
        let exits = self.sweep_on(group, bench, keep, &mut |chunk| {
            let deltas = &chunk.vectors[width..];
            if has_ages {
                let endings = &mut endings[chunk.rows.start * links.states..];
                links.best_endings(
                    level,
                    deltas,
                    &chunk.moving[links.states..],
                    chunk.ages,
                    endings,
                );
            }
            for (lane, job) in group.jobs.iter().enumerate() {
                if after[lane].is_none() && chunk.rows.contains(&tops[lane]) {
                    let closes = job.steps.end + job.overrun == job.sequence.len();
                    let deltas = &deltas[(tops[lane] - chunk.rows.start) * width..];
                    trail[tops[lane] * C::LANES + lane] =
                        best_last(links, deltas, lane, closes) as u32;
                }
            }
        })?;
        let tops = &tops[..group.jobs.len()];
        if has_ages {
            walk_back_stays(links, &endings, tops, &mut trail);
        } else {
            walk_back(level, links, &mut bench.vectors[width..], tops, &mut trail);
        }
        (bench.trail, bench.endings) = (trail, endings);
        let trail = &bench.trail;

        let traced = |(lane, exit): (usize, Exit<Best>)| {
            let (job, slot) =
                (&group.jobs[lane], |row: usize| trail[row * C::LANES + lane] as usize);
            let own = job.steps.len();
            match links.ages as u32 {
                1 => canvas.write(
                    blocks[lane],
                    0,
                    trail.chunks_exact(C::LANES).map(|slots| slots[lane % C::LANES]),
                ),
                ages => canvas.write(blocks[lane], 0, (0..own).map(|row| slot(row) as u32 / ages)),
            }
            // Row 0 of the vectors is the entry, so this covers the step into the block too.
            let is_real = |row: usize| {
                let before = &bench.vectors[row * width..][..width];
                let log = match row.checked_sub(1).map(slot) {
                    Some(source) => {
                        before[source].lane(lane) + links.between::<Best>(source, slot(row))
                    }
                    None => best_source(links, before, lane, slot(row)).log,
                };
                log > before[width - 1].lane(lane) + self.semiring.floor() + 1.0
            };
            let real = self.semiring.floor() == Best::ZERO
                || exit.trust == Trust::Full
                || (usize::from(job.entry.is_none())..own).all(is_real);
            let after = (job.steps.end < job.sequence.len()).then(|| slot(own));
            Traced { exit, trace: Trace { first: slot(0), real }, after }
        };
        Ok(exits.into_iter().enumerate().map(traced).collect())
    }
}
