//! The posterior support for the segments of a path.

use super::paths::windows;
use super::{Checkpoints, Engine, EngineError};
use crate::model::{Codes, Segment, SegmentSupport, Sequence};

/// The share of the posterior that an interval for a segment's start leaves out on each side.
const TAIL: f64 = 0.025;

impl Checkpoints {
    /// The mean posterior probability of each segment of `path`, and an interval for its start.
    ///
    /// Near one change of state, γₜ of the new state is P(the change is at t or before). So a 95%
    /// interval for a start runs from where γ last rose above 2.5% to where it first reaches 97.5%.
    /// It stays within the segment and the one before it.
    pub fn segment_support(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        path: &Codes,
    ) -> Result<Vec<SegmentSupport>, EngineError> {
        let (mut segments, mut support) = (path.segments(), Vec::<SegmentSupport>::new());
        let (mut current, mut has_latest) = (Segment { steps: 0..0, state: 0 }, true);
        // For each state, the step since which γ has been above the tail.
        let mut plausible_since = vec![0; engine.states()];
        for steps in windows(engine, sequence) {
            let posteriors = self.posteriors(engine, sequence, steps.clone())?;
            for (step, gamma) in steps.zip(posteriors.rows()) {
                if let Some(next) = (step == current.steps.end).then(|| segments.next()).flatten() {
                    let earliest =
                        plausible_since[next.state].max(current.steps.start + 1).min(step);
                    support.push(SegmentSupport { probability: 0.0, earliest, latest: step });
                    (current, has_latest) = (next, step == 0);
                }
                if let Some(last) = support.last_mut() {
                    last.probability += gamma[current.state] / current.steps.len() as f64;
                    last.latest = if has_latest { last.latest } else { step };
                    has_latest |= gamma[current.state] >= 1.0 - TAIL;
                }
                for (since, _) in plausible_since.iter_mut().zip(gamma).filter(|it| *it.1 <= TAIL) {
                    *since = step + 1;
                }
            }
        }
        support.iter_mut().for_each(|it| it.probability = it.probability.min(1.0));
        Ok(support)
    }
}
