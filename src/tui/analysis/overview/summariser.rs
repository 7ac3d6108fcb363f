//! Summarises runs of steps, from the data and the checkpoints.

use std::ops::Range;

use super::digest::{Bin, Spread, Values};
use super::signal::Signal;
use crate::engine::{Checkpoints, Engine};
use crate::model::Sequence;

/// The number of γ values (steps × states) that one thread scans at a time.
const PIECE: usize = 1 << 16;

pub(super) struct Summariser<'a> {
    pub engine: &'a Engine,
    pub checkpoints: &'a Checkpoints,
    pub sequence: &'a Sequence,
    pub signals: &'a [Signal],
}

impl Summariser<'_> {
    fn piece(&self) -> usize {
        (PIECE / self.engine.model().states.len()).max(2048)
    }

    /// Neighbouring runs, in groups that are each worth one scan.
    pub fn group<'r>(&self, runs: &'r [Range<usize>]) -> Vec<&'r [Range<usize>]> {
        let together = |a: &Range<usize>, b: &Range<usize>| {
            a.end == b.start && a.start / self.piece() == b.start / self.piece()
        };
        runs.chunk_by(together).collect()
    }

    pub fn bins(&self, runs: &[Range<usize>]) -> Vec<Bin> {
        let mut bins: Vec<_> = runs.iter().map(|steps| self.observed(steps.clone())).collect();
        let (mut at, steps) = (0, runs[0].start..runs[runs.len() - 1].end);
        // Impossible data has no posterior, and its bins hold the data alone.
        for start in
            steps.clone().step_by(2 * self.piece()).filter(|_| self.checkpoints.path().is_some())
        {
            let piece = start..steps.end.min(start + 2 * self.piece());
            let Ok(scan) = self.checkpoints.scan(self.engine, self.sequence, piece.clone()) else {
                break;
            };
            for (step, (gamma, &surprise)) in piece.zip(scan.posteriors.rows().zip(&scan.surprises))
            {
                at += usize::from(step == runs[at].end);
                bins[at].add_posterior(step, gamma, surprise);
            }
        }
        bins
    }

    fn values(&self, signal: &Signal, steps: Range<usize>) -> Values {
        let value = |step| signal.at(&self.sequence.values, step);
        let spread = Spread::over(steps.clone().filter_map(value));
        let path = self.checkpoints.path().filter(|_| !signal.is_share());
        let state_at = |end: f64| {
            let states = &path?.states;
            Some(states.get(steps.clone().find(|&step| value(step) == Some(end))?)? as u32)
        };
        Values { spread, extremes: [spread.low, spread.high].map(state_at) }
    }

    /// The part of a summary that comes from the data and the path.
    fn observed(&self, steps: Range<usize>) -> Bin {
        let mut bin = Bin::empty(self.engine.model().states.len());
        bin.data = self.signals.iter().map(|signal| self.values(signal, steps.clone())).collect();
        if let Some(path) = self.checkpoints.path() {
            let path = path.states.slice(steps.clone());
            path.segments().for_each(|run| bin.visits[run.state] += run.steps.len() as u32);

            if let Some(labels) = &self.sequence.labels {
                let known =
                    steps.zip(path.iter()).filter_map(|(step, ours)| labels.get(step).zip(ours));
                for (theirs, ours) in known {
                    bin.known += 1;
                    bin.mistakes += usize::from(theirs != ours);
                }
            }
        }
        bin
    }
}
