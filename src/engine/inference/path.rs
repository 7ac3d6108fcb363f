//! A path through the states, and the probability of any path.

use crate::engine::arithmetic::Scaled;
use crate::engine::blocks::{Block, BlockJob, Group, Plan};
use crate::engine::operator::Direction;
use crate::engine::{Engine, EngineError};
use crate::math::Wide;
use crate::math::lanes::{LANES, Vector};
use crate::model::{Codes, Durations, Model, Segment, Sequence};

/// A state for every step.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// The states.
    pub states: Codes,
    /// ln P(path, data), which is −∞ if the model cannot follow the path.
    pub log_probability: f64,
}

impl Engine {
    /// ln P(`states`, `sequence`), for a path with one state for every step.
    pub fn path_log_probability(
        &self,
        sequence: &Sequence,
        states: &Codes,
    ) -> Result<f64, EngineError> {
        self.check_inputs(std::slice::from_ref(sequence))?;
        if states.len() != sequence.len() || states.bound() > self.states() {
            return Err(EngineError::Mismatch { sequence: 0 });
        }
        Ok(self.path_logs(&[sequence], std::slice::from_ref(states))?[0])
    }

    /// ln P(path, sequence) of each pair.
    pub(super) fn path_logs(
        &self,
        data: &[&Sequence],
        paths: &[Codes],
    ) -> Result<Vec<f64>, EngineError> {
        let cut =
            |(index, sequence): (usize, &&Sequence)| Plan::cut(index, 0..sequence.len(), 1 << 14);
        let blocks: Vec<_> = data.iter().enumerate().flat_map(cut).collect();
        let (pass, chain) = (self.pass(Scaled::USUAL, data), ChainLogs::new(self.model()));
        let states = self.states();
        let most =
            (4096 / if pass.varying.is_some() { states * states } else { states }).clamp(1, 128);
        let work = |members: &[usize], _: &mut _| {
            let job = |&at: &usize| {
                BlockJob::<f64>::new(data[blocks[at].sequence], blocks[at].steps.clone(), None)
            };
            let jobs: Vec<_> = members.iter().map(job).collect();
            let group = Group { jobs: &jobs, direction: Direction::Forward };
            let (mut sums, mut logs) = (vec![0.0; jobs.len()], Vec::<Vector>::new());
            let mut moves = Vec::<Vector>::new();
            let most = if jobs.len() == 1 { most * LANES } else { most };
            for first in (0..group.rows()).step_by(most) {
                let strip = group.strip(self.level, first..group.rows().min(first + most));
                logs.resize(strip.rows * states, Vector::default());
                self.kernel().logs(&strip, &mut logs);
                if let Some(varying) = pass.varying {
                    moves.resize(strip.rows * states * states, Vector::default());
                    varying.logs(&strip, &mut moves);
                }
                for (lane, run) in strip.runs.iter().enumerate().filter(|(_, run)| run.len > 0) {
                    let job = lane.min(jobs.len() - 1);
                    let path = &paths[blocks[members[job]].sequence];
                    let log = |row: usize| {
                        path.get(run.start + row)
                            .map_or(0.0, |state| logs[row * states + state].0[lane])
                    };
                    sums[job] += (0..run.len).map(log).sum::<f64>();
                    let move_log = |row: usize| {
                        let (from, to) = (
                            path.get((run.start + row).checked_sub(1)?)?,
                            path.get(run.start + row)?,
                        );
                        Some(moves[(row * states + from) * states + to].0[lane])
                    };
                    if !moves.is_empty() {
                        sums[job] += (0..run.len).filter_map(move_log).sum::<f64>();
                    }
                }
                self.tick(0)?;
            }
            for (sum, &at) in sums.iter_mut().zip(members) {
                let Block { sequence, steps } = &blocks[at];
                let path = &paths[*sequence];
                *sum += chain.log_of_end(path, steps)
                    + match pass.varying {
                        None => chain.log(path, steps.clone()),
                        Some(varying) => {
                            let first = path.get(0).filter(|_| steps.start == 0);
                            first.map_or(0.0, |state| varying.start(data[*sequence])[state].ln())
                        }
                    };
            }
            Ok(sums)
        };
        let mut totals = vec![0.0; data.len()];
        for (at, sum) in
            pass.in_groups((0..blocks.len()).collect(), |at| blocks[at].steps.len(), work)?
        {
            totals[blocks[at].sequence] += sum;
        }
        if chain.durations.is_empty() {
            return Ok(totals);
        }
        Ok(totals
            .into_iter()
            .zip(paths)
            .map(|(total, path)| total + chain.log_of_durations(path))
            .collect())
    }
}

/// The part of a path's probability that does not depend on the observations.
struct ChainLogs<'a> {
    model: &'a Model,
    /// ln a(i → i), or 0 if the model has durations.
    repeats: Vec<f64>,
    /// The distribution of each state's durations, or nothing without durations.
    durations: Vec<LengthProbabilities>,
}

/// For each d, the probability that a stay lasts exactly, or at least, d + 1 steps.
struct LengthProbabilities {
    exactly: Vec<Wide>,
    at_least: Vec<Wide>,
}

impl<'a> ChainLogs<'a> {
    fn new(model: &'a Model) -> Self {
        let states = 0..model.states.len();
        let repeat = |state| {
            if model.transitions.durations().is_some() {
                0.0
            } else {
                model.transitions.matrix()[(state, state)].ln()
            }
        };
        let of_each_state = |durations: &'a Durations| {
            states.clone().map(|state| LengthProbabilities {
                exactly: durations.stays(state),
                at_least: durations.survival(state),
            })
        };
        Self {
            model,
            repeats: states.clone().map(repeat).collect(),
            durations: model.transitions.durations().into_iter().flat_map(of_each_state).collect(),
        }
    }

    /// ln P of arriving at each of `steps`, under a constant matrix.
    fn log(&self, path: &Codes, steps: std::ops::Range<usize>) -> f64 {
        let (mut product, mut sum, mut repeats) = (Wide::ONE, 0.0, 0.0);
        // Repeats are counted, since adding the same log many times would accumulate rounding
        // error.
        let total = |state: usize, repeats: f64| {
            if repeats > 0.0 { repeats * self.repeats[state] } else { 0.0 }
        };
        let mut before = steps.start.checked_sub(1).and_then(|step| path.get(step));
        for state in steps.clone().filter_map(|step| path.get(step)) {
            match before.replace(state) {
                None => product = product * Wide::from(self.model.start[state]),
                Some(before) if before == state => repeats += 1.0,
                Some(before) => {
                    sum += total(before, std::mem::take(&mut repeats));
                    product =
                        product * Wide::from(self.model.transitions.matrix()[(before, state)]);
                }
            }
        }
        sum += before.map_or(0.0, |state| total(state, repeats));
        sum + product.ln()
    }

    /// ln P of stopping, if `steps` are the last of `path`.
    fn log_of_end(&self, path: &Codes, steps: &std::ops::Range<usize>) -> f64 {
        let last = path.get(steps.end - 1).filter(|_| steps.end == path.len());
        self.model.end.as_ref().zip(last).map_or(0.0, |(end, state)| end[state].ln())
    }

    /// ln P of the lengths of the path's stays.
    fn log_of_durations(&self, path: &Codes) -> f64 {
        let probability = |segment: Segment| {
            let LengthProbabilities { exactly, at_least } = &self.durations[segment.state];
            // The end of the data cuts off the last stay.
            let probabilities = if segment.steps.end == path.len() { at_least } else { exactly };
            probabilities.get(segment.steps.len() - 1).copied().unwrap_or(Wide::ZERO)
        };
        path.segments()
            .map(probability)
            .fold(Wide::ONE, |product, probability| product * probability)
            .ln()
    }
}
