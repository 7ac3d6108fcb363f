//! Blocks that run side by side, and the strips in which the emission kernels see them.

use std::ops::Range;

use fearless_simd::Level;

use crate::engine::operator::Direction;
use crate::math::lanes::LANES;
use crate::model::Sequence;
use crate::model::emission::{Run, Strip};

/// Some steps to run the recursion over.
#[derive(Clone)]
pub struct BlockJob<'a, W> {
    pub sequence: &'a Sequence,
    pub steps: Range<usize>,
    /// The vector just outside the steps, summing to 1, or `None` to open the sequence there.
    pub entry: Option<&'a [W]>,
    /// How many more steps to run, past those whose result is wanted.
    pub overrun: usize,
    /// Whether more data follows, so that the end of `sequence` does not close it.
    pub open_ended: bool,
}

impl<'a, W> BlockJob<'a, W> {
    pub fn new(sequence: &'a Sequence, steps: Range<usize>, entry: Option<&'a [W]>) -> Self {
        Self { sequence, steps, entry, overrun: 0, open_ended: false }
    }

    /// The rows that the job takes up.
    pub fn rows(&self) -> usize {
        self.steps.len() + self.overrun
    }
}

/// One job, or up to eight in vector lanes. Row r of a lane is its job's r-th step in `direction`.
pub struct Group<'a, 'b, W> {
    pub jobs: &'b [BlockJob<'a, W>],
    pub direction: Direction,
}

impl<'a, W> Group<'a, '_, W> {
    pub fn rows(&self) -> usize {
        self.jobs.iter().map(BlockJob::rows).max().unwrap_or(0)
    }

    /// The steps of a lane's job that fall within `rows`.
    pub fn run(&self, lane: usize, rows: Range<usize>) -> Run<'a> {
        let Some(job) = self.jobs.get(lane) else {
            return Run { sequence: self.jobs[0].sequence, start: 0, len: 0 };
        };
        let (first, end) = (rows.start.min(job.rows()), rows.end.min(job.rows()));
        let start = match self.direction {
            Direction::Forward => job.steps.start + first,
            Direction::Backward => job.steps.end - end,
        };
        Run { sequence: job.sequence, start, len: end - first }
    }

    /// The strip for `rows`. The kernels always work on eight lanes, so the rows of a single job
    /// are split: lane k takes the k-th eighth of them.
    pub fn strip(&self, level: Level, rows: Range<usize>) -> Strip<'a> {
        let reversed = self.direction == Direction::Backward;
        if self.jobs.len() > 1 {
            let runs = std::array::from_fn(|lane| self.run(lane, rows.clone()));
            return Strip { level, runs, rows: rows.len(), reversed };
        }
        let share = rows.len().div_ceil(LANES);
        let edge = |lane: usize| (rows.start + lane * share).min(rows.end);
        let runs = std::array::from_fn(|lane| self.run(0, edge(lane)..edge(lane + 1)));
        Strip { level, runs, rows: share, reversed }
    }
}
