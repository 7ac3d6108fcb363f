//! Viterbi over blocks.
//!
//! A block's backtrace starts from the path's slot just after the block, which is not known until
//! the next block has been traced. So each block guesses that slot by running a little past its
//! end, and is traced again if the guess was wrong.

use std::collections::BTreeSet;
use std::ops::Range;

use super::backtrace::best_source;
use super::output::PathOutput;
use crate::engine::EngineError;
use crate::engine::arithmetic::{Accuracy, Cell, MaxPlus, Semiring};
use crate::engine::blocks::{
    BlockJob, BlockResult, Boundaries, Exit, Group, Pass, Plan, Workspace,
};
use crate::engine::operator::Direction;
use crate::math::lanes::LANES;
use crate::model::Codes;

/// The outcome of tracing back through one block.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The path's slot at the block's first step.
    first: usize,
    /// Whether the path used only the model's transitions, and no ε arc.
    avoids_epsilon: bool,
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

impl ViterbiBoundaries {
    /// Whether the path through `blocks` uses no ε arc.
    pub fn avoids_epsilon(&self, blocks: Range<usize>) -> bool {
        self.traces.results[blocks].iter().flatten().all(|trace| trace.avoids_epsilon)
    }
}

/// The results of running and tracing one block.
struct Traced {
    exit: Exit<MaxPlus>,
    trace: Trace,
    /// The slot that the path was taken to have just after the block.
    after: Option<usize>,
}

impl Pass<'_, MaxPlus> {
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

    /// Runs and traces `blocks`. Each path leads to its block's slot in `known`, or without `known`
    /// to a guessed slot.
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

    /// Traces one group of blocks, writes their states to `output`, and checks the paths for ε
    /// arcs.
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
            let is_model_arc = |row: usize| {
                let before = &workspace.vectors[row * width..][..width];
                let log = match row.checked_sub(1).map(slot) {
                    Some(source) => {
                        before[source].lane(lane) + operator.between::<MaxPlus>(source, slot(row))
                    }
                    None => best_source(operator, before, lane, slot(row)).log,
                };
                log > before[width - 1].lane(lane) + self.semiring.epsilon() + 1.0
            };
            let avoids_epsilon = self.semiring.epsilon() == MaxPlus::ZERO
                || exit.accuracy == Accuracy::Full
                || (usize::from(job.entry.is_none())..own).all(is_model_arc);
            let after = (job.steps.end < job.sequence.len()).then(|| slot(own));
            Traced { exit, trace: Trace { first: slot(0), avoids_epsilon }, after }
        };
        Ok(exits.into_iter().enumerate().map(traced).collect())
    }
}
