//! The Viterbi algorithm.
//!
//! ```text
//! δ₁(j) = π(j) × b(j, o₁)
//! δₜ(j) = maxᵢ δₜ₋₁(i) × aₜ(i → j) × b(j, oₜ)
//! ψₜ(j) = the i that gives that maximum
//! q_T   = the j that maximises δ_T(j) × end(j), where end(j) is 1 in a model without `end`
//! qₜ₋₁  = ψₜ(qₜ)
//! ```
//!
//! δ comes from the forward loop, `Recursion` in `blocks/recursion.rs`, run on logs with maxima in
//! place of sums: see [`MaxPlus`]. `Pass::sweep_and_backtrace` below runs that loop and then
//! follows ψ, with the functions in [`super::backtrace`].
//!
//! Long data is cut into blocks, whose paths [`super::viterbi_blocks`] joins. With durations, the
//! path runs over *slots*: pairs of a state and the age of its stay.

use std::mem::take;

use super::backtrace::{
    best_last, record_sources, walk_back, walk_back_durations, walk_back_recorded,
};
use super::output::PathOutput;
use super::{Answers, Path, Score};
use crate::engine::arithmetic::{Cell, MaxPlus, Semiring};
use crate::engine::blocks::{Exit, Group, Keep, Need, Pass, Workspace};
use crate::engine::operator::{Direction, DurationEnd};
use crate::engine::{Engine, EngineError};
use crate::math::lanes::LANES;
use crate::math::memory;
use crate::model::{Codes, Sequence};

/// Shorter sequences are seldom cut into blocks, so ε would gain them nothing.
const FEWEST_FOR_EPSILON: usize = 1024;

impl Engine {
    /// The most likely path through each sequence.
    pub(super) fn viterbi(&self, data: &[Sequence]) -> Result<Vec<Path>, EngineError> {
        let mut answers = Answers::new(data);
        // Adding ε to every transition makes the blocks' boundaries converge sooner. The result
        // stands only if the path uses no ε arc, which can be checked only for a constant matrix.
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
            let avoids_epsilon = viterbi.avoids_epsilon(blocks.clone());
            let score = Score::of(&plan, &viterbi.deltas, blocks);
            let has_epsilon = self.semiring.epsilon() > MaxPlus::ZERO;
            if has_epsilon && (!avoids_epsilon || score.impossible_at.is_some()) {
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
        // The recursion rounds each log to a multiple of 2⁻⁴⁰, an error of 10⁻¹² a step. That is
        // too coarse for ten digits of a log near 0, and would be visible in a short worked
        // exercise. In those cases ln P is computed again from the path.
        let is_exercise = self.data.len() == 1 && states.len() <= 100;
        if !is_exercise && score.log_likelihood.abs() >= 0.05 * states.len() as f64 {
            return Ok(score.log_likelihood);
        }
        Ok(self.engine.path_logs(&self.data[index..=index], std::slice::from_ref(states))?[0])
    }

    /// Computes δ over a group, and leaves in `workspace.path` the best slot of each row and lane.
    /// A lane's path leads to its slot in `after`, if that is known, and else to its best last
    /// slot.
    pub(super) fn sweep_and_backtrace<C: Cell<Item = f64>>(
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
        let mut last_rows = [0; LANES];
        for (lane, job) in group.jobs.iter().enumerate() {
            last_rows[lane] = if after[lane].is_some() { job.steps.len() } else { job.rows() - 1 };
            path[last_rows[lane] * C::LANES + lane] = after[lane].unwrap_or(0) as u32;
        }
        // The recursion. With a constant matrix, δ is kept and ψ is computed from it afterwards.
        // With durations or varying matrices, what the backtrace needs is recorded chunk by chunk.
        let keep = if has_ages || varies { Keep::Nothing } else { Keep::Vectors };
        let exits = self.sweep_on(group, workspace, keep, &mut |chunk| {
            let (deltas, first) = (&chunk.vectors[width..], chunk.rows.start * states);
            if has_ages {
                let logs = &chunk.switching[states..];
                operator.best_endings(level, deltas, logs, chunk.ages, &mut endings[first..]);
            } else if varies {
                record_sources(level, states, chunk, &mut sources[first..chunk.rows.end * states]);
            }
            // Termination: the best last slot.
            for (lane, job) in group.jobs.iter().enumerate() {
                if after[lane].is_none() && chunk.rows.contains(&last_rows[lane]) {
                    let closes = job.steps.end + job.overrun == job.sequence.len();
                    let deltas = &deltas[(last_rows[lane] - chunk.rows.start) * width..];
                    path[last_rows[lane] * C::LANES + lane] =
                        best_last(operator, deltas, lane, closes) as u32;
                }
            }
        })?;
        // The backtrace.
        let last_rows = &last_rows[..group.jobs.len()];
        if has_ages {
            walk_back_durations(operator, &endings, last_rows, &mut path);
        } else if varies {
            walk_back_recorded(states, &sources, last_rows, &mut path);
        } else {
            walk_back(level, operator, &mut workspace.vectors[width..], last_rows, &mut path);
        }
        (workspace.path, workspace.endings, workspace.sources) = (path, endings, sources);
        Ok(exits)
    }
}
