//! The most likely path. Going forward keeps only the maxima, δ. The way back works out each ψ again
//! from them, which costs N for each step where storing it would cost N².

use std::collections::BTreeSet;
use std::mem::take;

use super::backtrace::{best_last, best_source, walk_back, walk_back_durations};
use super::output::PathOutput;
use super::{Path, Score};
use crate::engine::EngineError;
use crate::engine::arithmetic::{Accuracy, Cell, MaxPlus, Semiring};
use crate::engine::blocks::{
    BlockJob, BlockResult, Boundaries, Exit, Group, Keep, Need, Pass, Plan, Workspace,
};
use crate::engine::operator::{Direction, DurationEnd};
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

impl BlockResult for Trace {
    type Boundary = usize;

    fn boundary(&self) -> &usize {
        &self.first
    }

    fn matches(&self, entry: &usize) -> bool {
        self.first == *entry
    }
}

/// δ at every boundary, and the path's slot just after every block.
#[derive(Clone, Debug)]
pub struct ViterbiBoundaries {
    pub deltas: Boundaries<Exit<MaxPlus>>,
    pub traces: Boundaries<Trace>,
}

struct Traced {
    exit: Exit<MaxPlus>,
    trace: Trace,
    /// The slot that the path was taken to have just after the block.
    after: Option<usize>,
}

impl Pass<'_, MaxPlus> {
    /// Each sequence's best path, or `None` where the floor took part in it.
    pub fn viterbi(&self) -> Result<Vec<Option<Path>>, EngineError> {
        let plan = self.plan(Need::Path)?;
        let mut paths = PathOutput::paths(self.data, self.engine.states())?;
        let viterbi = self.trace_all(&plan, &mut paths)?;
        let mut found = Vec::with_capacity(paths.len());
        for (index, (blocks, states)) in plan.by_sequence(paths.len()).zip(paths).enumerate() {
            let real =
                viterbi.traces.results[blocks.clone()].iter().flatten().all(|trace| trace.real);
            let score = Score::of(&plan, &viterbi.deltas, blocks);
            let has_epsilon = self.semiring.epsilon() > MaxPlus::ZERO;
            if has_epsilon && (!real || score.impossible_at.is_some()) {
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
    pub fn trace_all(
        &self,
        plan: &Plan,
        paths: &mut [Codes],
    ) -> Result<ViterbiBoundaries, EngineError> {
        let (cut, count) = (self.cut_blocks(plan), plan.blocks.len());
        let deltas = self.start(plan, Direction::Forward)?;
        let mut viterbi =
            ViterbiBoundaries { deltas, traces: Boundaries::new(Direction::Backward, count) };
        let output = PathOutput::new(plan, paths);

        self.trace_ahead(plan, &mut viterbi, (0..count).collect(), &output)?;
        self.update_paths(plan, &mut viterbi, &cut, &output)?;
        Ok(viterbi)
    }

    /// Mends δ and the path in `suspects`, and wherever that changes them. Returns those blocks.
    pub fn update_paths(
        &self,
        plan: &Plan,
        viterbi: &mut ViterbiBoundaries,
        suspects: &[usize],
        output: &PathOutput,
    ) -> Result<BTreeSet<usize>, EngineError> {
        let mut changed = self.converge(plan, &mut viterbi.deltas, suspects.iter().copied())?;
        self.trace_ahead(plan, viterbi, changed.iter().copied().collect(), output)?;
        let ViterbiBoundaries { deltas, traces } = viterbi;
        let beside = changed.iter().flat_map(|&block| [block.saturating_sub(1), block]);
        let suspects: Vec<usize> = suspects.iter().copied().chain(beside).collect();
        changed.append(&mut traces.converge(&plan.blocks, suspects, |traces, blocks| {
            let traced = self.trace(plan, deltas, Some(&traces.entries), blocks, output)?;
            Ok(traced.into_iter().map(|(block, traced)| (block, traced.trace)).collect())
        })?);
        Ok(changed)
    }

    /// Traces `blocks` from a guess at how the path goes on, made by looking a little past each.
    fn trace_ahead(
        &self,
        plan: &Plan,
        viterbi: &mut ViterbiBoundaries,
        blocks: Vec<usize>,
        output: &PathOutput,
    ) -> Result<(), EngineError> {
        for (block, traced) in self.trace(plan, &viterbi.deltas, None, blocks, output)? {
            viterbi.deltas.results[block].get_or_insert(traced.exit);
            viterbi.traces.results[block] = Some(traced.trace);
            viterbi.traces.entries[block] = traced.after;
        }
        Ok(())
    }

    fn trace(
        &self,
        plan: &Plan,
        deltas: &Boundaries<Exit<MaxPlus>>,
        known: Option<&[Option<usize>]>,
        blocks: Vec<usize>,
        output: &PathOutput,
    ) -> Result<Vec<(usize, Traced)>, EngineError> {
        let ahead = plan.mixing_time.unwrap_or(256).min(plan.longest / 2).max(1);
        let job = |block: usize| {
            let job = self.job(plan, deltas, block);
            let overrun =
                if known.is_some() { 0 } else { ahead.min(job.sequence.len() - job.steps.end) };
            BlockJob { overrun, ..job }
        };
        let traced = self.in_groups(
            blocks,
            |block| plan.blocks[block].steps.len(),
            |blocks, workspaces| {
                let jobs: Vec<_> = blocks.iter().map(|&block| job(block)).collect();
                let group = Group { jobs: &jobs, direction: Direction::Forward };
                let after = std::array::from_fn(|lane| known?[*blocks.get(lane)?]);
                match jobs.len() {
                    1 => self.trace_group(&group, after, blocks, &mut workspaces.one, output),
                    _ => self.trace_group(&group, after, blocks, &mut workspaces.many, output),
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
        workspace: &mut Workspace<C>,
        output: &PathOutput,
    ) -> Result<Vec<Traced>, EngineError> {
        let (operator, level) = (self.operator(Direction::Forward)?, self.engine.level);
        let (width, has_ages) = (operator.slots() + 1, operator.ages > 1);
        // The path's slot in each row and lane, with one more row for what follows.
        let (mut path, mut endings) = (take(&mut workspace.path), take(&mut workspace.endings));
        memory::grow(&mut path, 0, (group.rows() + 1) * C::LANES)?;
        memory::grow(
            &mut endings,
            DurationEnd::default(),
            usize::from(has_ages) * group.rows() * operator.states,
        )?;
        let mut tops = [0; LANES];
        for (lane, job) in group.jobs.iter().enumerate() {
            tops[lane] = job.rows() - usize::from(after[lane].is_none());
            path[tops[lane] * C::LANES + lane] = after[lane].unwrap_or(0) as u32;
        }
        // Of all the ages of a stay, the way back needs only the best one to end at.
        let keep = if has_ages { Keep::Nothing } else { Keep::Vectors };
        let exits = self.sweep_on(group, workspace, keep, &mut |chunk| {
            let deltas = &chunk.vectors[width..];
            if has_ages {
                let endings = &mut endings[chunk.rows.start * operator.states..];
                operator.best_endings(
                    level,
                    deltas,
                    &chunk.moving[operator.states..],
                    chunk.ages,
                    endings,
                );
            }
            for (lane, job) in group.jobs.iter().enumerate() {
                if after[lane].is_none() && chunk.rows.contains(&tops[lane]) {
                    let closes = job.steps.end + job.overrun == job.sequence.len();
                    let deltas = &deltas[(tops[lane] - chunk.rows.start) * width..];
                    path[tops[lane] * C::LANES + lane] =
                        best_last(operator, deltas, lane, closes) as u32;
                }
            }
        })?;
        let tops = &tops[..group.jobs.len()];
        if has_ages {
            walk_back_durations(operator, &endings, tops, &mut path);
        } else {
            walk_back(level, operator, &mut workspace.vectors[width..], tops, &mut path);
        }
        (workspace.path, workspace.endings) = (path, endings);
        let path = &workspace.path;

        let traced = |(lane, exit): (usize, Exit<MaxPlus>)| {
            let (job, slot) =
                (&group.jobs[lane], |row: usize| path[row * C::LANES + lane] as usize);
            let own = job.steps.len();
            match operator.ages as u32 {
                1 => output.write(
                    blocks[lane],
                    0,
                    path.chunks_exact(C::LANES).map(|slots| slots[lane % C::LANES]),
                ),
                ages => output.write(blocks[lane], 0, (0..own).map(|row| slot(row) as u32 / ages)),
            }
            // Row 0 of the vectors is the entry, so this covers the step into the block too.
            let is_real = |row: usize| {
                let before = &workspace.vectors[row * width..][..width];
                let log = match row.checked_sub(1).map(slot) {
                    Some(source) => {
                        before[source].lane(lane) + operator.between::<MaxPlus>(source, slot(row))
                    }
                    None => best_source(operator, before, lane, slot(row)).log,
                };
                log > before[width - 1].lane(lane) + self.semiring.epsilon() + 1.0
            };
            let real = self.semiring.epsilon() == MaxPlus::ZERO
                || exit.accuracy == Accuracy::Full
                || (usize::from(job.entry.is_none())..own).all(is_real);
            let after = (job.steps.end < job.sequence.len()).then(|| slot(own));
            Traced { exit, trace: Trace { first: slot(0), real }, after }
        };
        Ok(exits.into_iter().enumerate().map(traced).collect())
    }
}
