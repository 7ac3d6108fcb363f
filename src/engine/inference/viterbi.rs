//! The Viterbi algorithm.
//!
//! ```text
//! δ₁(j) = π(j) × b(j, o₁)
//! δₜ(j) = maxᵢ δₜ₋₁(i) × aₜ(i → j) × b(j, oₜ)
//! ψₜ(j) = the i that gives that maximum
//! ```
//!
//! It is the one recursion in logs, with maxima in place of sums. The path is then traced back from
//! the best last state through ψ, in [`super::backtrace`]. Each block is traced from a guess at the
//! state that follows it, and again if that guess was wrong.
//!
//! The maximum itself is taken by [`MaxPlus`]'s addition, in `engine/arithmetic/semirings.rs`.

use std::collections::BTreeSet;
use std::mem::take;

use super::backtrace::{
    best_last, best_source, record_sources, walk_back, walk_back_durations, walk_back_recorded,
};
use super::output::PathOutput;
use super::{Answers, Path, Score};
use crate::engine::arithmetic::{Accuracy, Cell, MaxPlus, Semiring};
use crate::engine::blocks::{
    BlockJob, BlockResult, Boundaries, Exit, Group, Keep, Need, Pass, Plan, Workspace,
};
use crate::engine::operator::{Direction, DurationEnd};
use crate::engine::{Engine, EngineError};
use crate::math::lanes::LANES;
use crate::math::memory;
use crate::model::{Codes, Sequence};

/// Shorter sequences are seldom cut into blocks, so ε would gain them nothing.
const FEWEST_FOR_EPSILON: usize = 1024;

/// The outcome of tracing back through one block.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The path's slot at the block's first step.
    first: usize,
    /// Whether the path used only the model's transitions, and no ε arc.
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

impl Engine {
    /// The most likely path through each sequence.
    pub(super) fn viterbi(&self, data: &[Sequence]) -> Result<Vec<Path>, EngineError> {
        let mut answers = Answers::new(data);
        // ε helps blocks to agree sooner, but only a constant matrix can be checked for its use.
        let is_constant = self.ages() == 1 && !data.iter().any(|it| self.transitions_vary(it));
        if is_constant && data.iter().any(|sequence| sequence.len() >= FEWEST_FOR_EPSILON) {
            answers.attempt(|data| self.pass(MaxPlus::WITH_EPSILON, data).viterbi())?;
        }
        answers.attempt(|data| self.pass(MaxPlus::WITHOUT_EPSILON, data).viterbi())?;
        Ok(answers.finish())
    }
}

impl Pass<'_, MaxPlus> {
    /// Each sequence's best path, or `None` where it uses an ε arc.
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
        // The grid's rounding is 10⁻¹² a step. That is too coarse for ten digits of a log near 0,
        // and it would show in a worked exercise, so those are computed again from the path.
        let is_exercise = self.data.len() == 1 && states.len() <= 100;
        if !is_exercise && score.log_likelihood.abs() >= 0.05 * states.len() as f64 {
            return Ok(score.log_likelihood);
        }
        Ok(self.engine.path_logs(&self.data[index..=index], std::slice::from_ref(states))?[0])
    }

    /// Writes the best paths, and returns the boundaries needed to update them after an edit.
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

    /// Updates δ and the path in `suspects`, and in every block that they affect. Returns those
    /// blocks.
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
        let ahead = match known {
            None => plan.mixing_time.unwrap_or(256).min(plan.longest / 2).max(1),
            // A matrix that varies is known only by running the step that it leads into.
            Some(_) => usize::from(self.varying.is_some()),
        };
        let job = |block: usize| {
            let job = self.job(plan, deltas, block);
            let overrun = ahead.min(job.sequence.len() - job.steps.end);
            BlockJob { overrun, ..job }
        };
        self.in_groups(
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
        )
    }

    /// Computes δ over a group, and leaves in `workspace.path` the best slot of each row and lane.
    /// A lane's path leads to its slot in `after`, if that is known, and else to its best last slot.
    fn sweep_and_backtrace<C: Cell<Item = f64>>(
        &self,
        group: &Group<f64>,
        after: [Option<usize>; LANES],
        workspace: &mut Workspace<C>,
    ) -> Result<Vec<Exit<MaxPlus>>, EngineError> {
        let (operator, level) = (self.operator(Direction::Forward)?, self.engine.level);
        let (states, width) = (operator.states, operator.slots() + 1);
        let (has_ages, varies) = (operator.ages > 1, self.varying.is_some());
        let mut path = take(&mut workspace.path);
        let (mut endings, mut sources) =
            (take(&mut workspace.endings), take(&mut workspace.sources));
        let cells = |is_needed: bool| usize::from(is_needed) * group.rows() * states;
        memory::grow(&mut path, 0, (group.rows() + 1) * C::LANES)?;
        memory::grow(&mut endings, DurationEnd::default(), cells(has_ages))?;
        memory::grow(&mut sources, C::default(), cells(varies))?;
        // The row that each lane's backtrace starts from.
        let mut tops = [0; LANES];
        for (lane, job) in group.jobs.iter().enumerate() {
            tops[lane] = if after[lane].is_some() { job.steps.len() } else { job.rows() - 1 };
            path[tops[lane] * C::LANES + lane] = after[lane].unwrap_or(0) as u32;
        }
        let keep = if has_ages || varies { Keep::Nothing } else { Keep::Vectors };
        let exits = self.sweep_on(group, workspace, keep, &mut |chunk| {
            let (deltas, first) = (&chunk.vectors[width..], chunk.rows.start * states);
            if has_ages {
                let logs = &chunk.switching[states..];
                operator.best_endings(level, deltas, logs, chunk.ages, &mut endings[first..]);
            } else if varies {
                record_sources(level, states, chunk, &mut sources[first..chunk.rows.end * states]);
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
        } else if varies {
            walk_back_recorded(states, &sources, tops, &mut path);
        } else {
            walk_back(level, operator, &mut workspace.vectors[width..], tops, &mut path);
        }
        (workspace.path, workspace.endings, workspace.sources) = (path, endings, sources);
        Ok(exits)
    }

    fn trace_group<C: Cell<Item = f64>>(
        &self,
        group: &Group<f64>,
        after: [Option<usize>; LANES],
        blocks: &[usize],
        workspace: &mut Workspace<C>,
        output: &PathOutput,
    ) -> Result<Vec<Traced>, EngineError> {
        let operator = self.operator(Direction::Forward)?;
        let exits = self.sweep_and_backtrace(group, after, workspace)?;
        let (width, path) = (operator.slots() + 1, &workspace.path);
        if operator.ages == 1 && C::LANES > 1 {
            output.write_lanes(self.engine.level, blocks, &path.as_chunks().0[..group.rows()]);
        }
        let traced = |(lane, exit): (usize, Exit<MaxPlus>)| {
            let (job, slot) =
                (&group.jobs[lane], |row: usize| path[row * C::LANES + lane] as usize);
            let own = job.steps.len();
            match operator.ages as u32 {
                1 if C::LANES > 1 => {}
                1 => output.write(blocks[lane], 0, path.iter().copied()),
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
