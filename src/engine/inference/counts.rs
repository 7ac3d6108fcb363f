//! The E step of Baum-Welch: the expected counts, summed over all sequences.
//!
//! ```text
//! start(i)          = γ₁(i)
//! transitions(i, j) = Σₜ ξₜ(i, j)
//! end(i)            = γ_T(i)
//! emissions(i)      = Σₜ γₜ(i) × the sufficient statistics of oₜ
//! ```

use super::forward_backward::{SequenceOutcome, Sink};
use super::renumbered;
use super::stays::{StayCounts, Stretch};
use crate::engine::arithmetic::{Accuracy, Exact, Scaled, Semiring};
use crate::engine::blocks::{BlockJob, Group, Need, Pass, as_strip};
use crate::engine::operator::Direction;
use crate::engine::{Engine, EngineError};
use crate::math::lanes::{LANES, Vector, sum_lanes};
use crate::math::parallel::bundles;
use crate::math::{Matrix, OutOfMemory, RowView, parallel, power_of_two};
use crate::model::emission::{Kernel, Strip};
use crate::model::{
    Model, Role, Sequence, Statistics, Table, VaryingStatistics, VaryingTransitions,
};

/// Expected counts given the data, summed over all sequences.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    /// ln P(data, known labels) under the model that the E step ran with.
    pub log_likelihood: f64,
    /// Σ γ(i) at the first steps.
    pub start: Vec<f64>,
    /// Σₜ ξₜ(i, j). For a semi-Markov model, the stays in i that were followed by one in j.
    pub transitions: Matrix,
    /// Σ γ(i) at the last steps.
    pub end: Vec<f64>,
    /// The expected durations of a semi-Markov model.
    pub stays: Option<DurationCounts>,
    /// The further statistics that the M step needs, if the start or the moves depend on the data.
    pub varying: Option<VaryingStatistics>,
    /// The emission family's statistics.
    pub emissions: Statistics,
}

/// Expected stays in state i that reached d + 1 steps, at row i and column d. A stay that the end
/// of the data cut off is in neither table at its last length.
#[derive(Clone, Debug, PartialEq)]
pub struct DurationCounts {
    /// The stays that ended at that length.
    pub ended: Matrix,
    /// The stays that continued past that length.
    pub went_on: Matrix,
}

impl Counts {
    /// The counts of no data.
    pub fn empty(model: &Model) -> Result<Self, OutOfMemory> {
        let states = model.states.len();
        let stays = model.transitions.durations().map(|distribution| {
            let blank = || Matrix::try_zeros(states, distribution.max());
            Ok::<_, OutOfMemory>(DurationCounts { ended: blank()?, went_on: blank()? })
        });
        Ok(Self {
            log_likelihood: 0.0,
            start: vec![0.0; states],
            transitions: match model.transitions.matrix().is_sparse() {
                true => Matrix::blank(states, states),
                false => Matrix::try_zeros(states, states)?,
            },
            end: vec![0.0; states],
            stays: stays.transpose()?,
            varying: None,
            emissions: model.emissions.empty_statistics(&model.effects),
        })
    }

    /// Adds ξ of the move into each row of `strip`.
    pub(super) fn add_xi(&mut self, varying: &VaryingTransitions, strip: &Strip, xi: &[Vector]) {
        let size = self.transitions.flat().len();
        for (entry, count) in self.transitions.flat_mut().iter_mut().enumerate() {
            *count += sum_lanes(xi[entry..].iter().step_by(size)).iter().sum::<f64>();
        }
        if let Some(statistics) = &mut self.varying {
            varying.accumulate(strip, xi, statistics);
        }
    }

    /// Every count but those of the transitions and the emissions.
    fn other_counts_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let stays = self
            .stays
            .iter_mut()
            .flat_map(|stays| [stays.ended.flat_mut(), stays.went_on.flat_mut()]);
        [&mut self.start[..], &mut self.end[..]].into_iter().chain(stays)
    }

    /// Becomes `keep` × these counts + `add` × `other`, which may come from an earlier or later
    /// form of `model`.
    pub fn blend(&mut self, keep: f64, mut other: Self, add: f64, model: &Model) {
        if self.emissions.centres != other.emissions.centres {
            model.emissions.recentre(&mut self.emissions, &other.emissions.centres);
        }
        let mix = |ours: &mut [f64], theirs: &[f64]| {
            ours.iter_mut()
                .zip(theirs)
                .for_each(|(ours, theirs)| *ours = keep * *ours + add * theirs);
        };
        self.log_likelihood = keep * self.log_likelihood + add * other.log_likelihood;
        self.emissions.blend(keep, std::mem::take(&mut other.emissions), add);
        self.transitions.blend(keep, &other.transitions, add);
        self.other_counts_mut()
            .zip(other.other_counts_mut())
            .for_each(|(ours, theirs)| mix(ours, theirs));
        if self.varying.is_some() || other.varying.is_some() {
            self.varying.get_or_insert_default().blend(
                keep,
                other.varying.unwrap_or_default(),
                add,
            );
        }
    }

    /// Whether some row's total count is positive, but so small that `noise` could distort it.
    fn has_row_near_noise(&self, model: &Model, noise: f64) -> bool {
        let near_noise = |count: f64| count > 0.0 && count < noise * power_of_two(44);
        let exits = |(state, row): (usize, RowView)| {
            row.sum() + if model.end.is_some() { self.end[state] } else { 0.0 }
        };
        let states = 0..model.states.len();
        let of_table = |table: Table| {
            let Some(parameter) = model.emissions.parameter(table) else { return false };
            // A simplex has one total for its row, and a spread has the data of its mean.
            let columns = match parameter.definition.role {
                Role::Spread => 0,
                _ if parameter.is_simplex() => 1,
                _ => model.width(table),
            };
            let entries =
                states.clone().flat_map(|state| (0..columns).map(move |at| table.at(state, at)));
            entries
                .filter_map(|it| model.emissions.ratio(&self.emissions, it))
                .any(|it| near_noise(it.whole))
        };
        let mut factors = self.emissions.factors.iter();
        self.transitions.views().enumerate().map(exits).any(near_noise)
            || factors.any(|factor| states.clone().any(|state| near_noise(factor.weight(state))))
            || model.emissions.tables().into_iter().filter(|it| it.column().is_none()).any(of_table)
    }

    /// Clears the counts that may be nothing but `noise`, so that what cannot happen counts as
    /// zero.
    fn clear_noise(&mut self, model: &Model, noise: f64) {
        let clear = |counts: &mut [f64]| {
            counts.iter_mut().filter(|count| **count < noise).for_each(|count| *count = 0.0)
        };
        self.other_counts_mut().for_each(clear);
        (0..model.states.len()).for_each(|state| clear(self.transitions.stored_mut(state).1));
        if model.symbols().is_some() {
            clear(&mut self.emissions.values);
        }
    }
}

/// The sink that adds posteriors to the counts.
struct Counter<'a> {
    kernel: &'a dyn Kernel,
    varying: Option<&'a VaryingTransitions>,
    counts: Counts,
}

impl Sink for Counter<'_> {
    fn take(&mut self, _: [usize; LANES], strip: &Strip, posteriors: &[Vector]) {
        self.kernel.accumulate(strip, posteriors, &mut self.counts.emissions);
        for (lane, run) in strip.runs.iter().enumerate().filter(|(_, run)| run.len > 0) {
            let add = |counts: &mut [f64], row: usize| {
                let vectors = &posteriors[row * counts.len()..];
                counts.iter_mut().zip(vectors).for_each(|(count, vector)| *count += vector.0[lane]);
            };
            if run.start == 0 {
                add(&mut self.counts.start, 0);
                if let Some((varying, statistics)) = self.varying.zip(self.counts.varying.as_mut())
                {
                    let gamma = posteriors[..self.counts.start.len()].iter().map(|it| it.0[lane]);
                    varying.accumulate_start(run.sequence, gamma.collect(), statistics);
                }
            }
            if run.start + run.len == run.sequence.len() {
                add(&mut self.counts.end, run.len - 1);
            }
        }
    }

    fn counts(&mut self) -> Option<&mut Counts> {
        Some(&mut self.counts)
    }
}

impl Engine {
    /// The expected counts, with labelled steps held to their states.
    pub fn expect(&self, data: &[Sequence]) -> Result<Counts, EngineError> {
        self.check_inputs(data)?;
        let counts = self.expect_about(data, None)?;
        match self.model().emissions.better_centres(&counts.emissions) {
            Some(centres) => self.expect_about(data, Some(&centres)),
            None => Ok(counts),
        }
    }

    /// The expected counts, with the emissions' moments taken about `centres` if they are given.
    /// Long durations first try sums over whole stays. Otherwise each sequence runs in scaled `f64`
    /// if that is accurate, and in wide numbers if not.
    fn expect_about(
        &self,
        data: &[Sequence],
        centres: Option<&[f64]>,
    ) -> Result<Counts, EngineError> {
        if let Some(counts) = self.count_by_stays(data, centres)? {
            return Ok(counts);
        }
        let model = self.model();
        let count_exactly = |places: &[usize]| {
            let (counts, outcomes) = self.count(Exact, data, places, centres)?;
            let possible =
                |(at, outcome): (usize, &SequenceOutcome)| outcome.score.possible(at).map(drop);
            outcomes
                .iter()
                .enumerate()
                .try_for_each(possible)
                .map_err(|error| renumbered(error, places))?;
            Ok::<_, EngineError>(counts)
        };
        let all: Vec<usize> = (0..data.len()).collect();
        let (mut in_scaled, mut in_exact) =
            (if self.fits_f64() { all.clone() } else { Vec::new() }, Vec::new());
        while !in_scaled.is_empty() {
            let (mut counts, outcomes) = self.count(Scaled::USUAL, data, &in_scaled, centres)?;
            if !outcomes.iter().all(SequenceOutcome::is_accurate) {
                let mut outcomes = outcomes.iter();
                in_exact.extend(in_scaled.extract_if(.., |_| {
                    !outcomes.next().is_some_and(SequenceOutcome::is_accurate)
                }));
                continue;
            }
            let bounded = outcomes.iter().filter(|outcome| outcome.accuracy != Accuracy::Full);
            let epsilon_mass: f64 = bounded.map(|outcome| outcome.epsilon_mass).sum();
            if !in_exact.is_empty() {
                in_exact.sort_unstable();
                counts.blend(1.0, count_exactly(&in_exact)?, 1.0, model);
            }
            // The second term covers likelihoods that were raised to the least normal number.
            let raised: f64 =
                outcomes.iter().map(|outcome| outcome.epsilon_mass * power_of_two(-20)).sum();
            let raised = if model.symbols().is_some() { 0.0 } else { raised };
            if counts.has_row_near_noise(model, epsilon_mass + raised + power_of_two(-1000)) {
                break;
            }
            counts.clear_noise(model, 4.0 * epsilon_mass);
            return Ok(counts);
        }
        count_exactly(&all)
    }

    fn empty_counts(&self, centres: Option<&[f64]>) -> Result<Counts, OutOfMemory> {
        let mut counts = Counts::empty(self.model())?;
        let pairs = counts.emissions.centres.iter_mut().zip(centres.into_iter().flatten());
        pairs.for_each(|(to, &at)| *to = at);
        Ok(counts)
    }

    /// The counts of a model with long durations, by whole stays, if that method is accurate on
    /// every sequence.
    fn count_by_stays(
        &self,
        data: &[Sequence],
        centres: Option<&[f64]>,
    ) -> Result<Option<Counts>, EngineError> {
        let Some(mut pass) = self.stays_for_posteriors()? else { return Ok(None) };
        pass.labelled = true;
        let count = |batch: Vec<&Sequence>| {
            let counts = self.empty_counts(centres)?;
            let mut counter = Counter { kernel: self.kernel(), varying: None, counts };
            let (mut stays, mut vectors) = (StayCounts::new(&pass)?, Default::default());
            for sequence in batch {
                let accumulate = |stretch: &Stretch, mut gamma: Matrix| {
                    let jobs = &[BlockJob::<f64>::new(sequence, stretch.steps.clone(), None)];
                    let (group, states) =
                        (Group { jobs, direction: Direction::Forward }, gamma.width());
                    for rows in pass.chunks(gamma.height()) {
                        let cells = &mut gamma.flat_mut()[rows.start * states..rows.end * states];
                        let strip = group.strip(self.level, rows);
                        let posteriors = as_strip(cells, &mut vectors, strip.rows * states);
                        counter.take([0; LANES], &strip, posteriors);
                    }
                };
                let Some(log) = pass.smooth(sequence, Some(&mut stays), accumulate)? else {
                    return Ok(None);
                };
                counter.counts.log_likelihood += log;
            }
            stays.write(&pass, &mut counter.counts);
            Ok(Some(counter.counts))
        };
        let share = data.iter().map(Sequence::len).sum::<usize>().div_ceil(16).max(1024);
        let batches: Vec<_> = bundles(data.iter(), |sequence| sequence.len(), share).collect();
        let counts: Option<Vec<_>> =
            parallel::try_map::<_, _, EngineError>(batches, count)?.into_iter().collect();
        Ok(counts.and_then(|counts| self.sum_of(counts)))
    }

    fn sum_of(&self, counts: impl IntoIterator<Item = Counts>) -> Option<Counts> {
        counts.into_iter().reduce(|mut sum, counts| {
            sum.blend(1.0, counts, 1.0, self.model());
            sum
        })
    }

    /// The counts of the sequences at `places` in one arithmetic, and the outcome of each.
    fn count<R: Semiring>(
        &self,
        semiring: R,
        data: &[Sequence],
        places: &[usize],
        centres: Option<&[f64]>,
    ) -> Result<(Counts, Vec<SequenceOutcome>), EngineError> {
        let data: Vec<&Sequence> = places.iter().map(|&at| &data[at]).collect();
        let pass = Pass { labelled: true, ..self.pass(semiring, &data) };
        let is_scored = data.iter().any(|sequence| sequence.transition_scores.is_some());
        let empty = || {
            let mut counts = self.empty_counts(centres)?;
            counts.varying = pass.varying.map(|varying| varying.empty_statistics(is_scored));
            Ok::<_, EngineError>(counts)
        };
        // Each batch has counts of its own, so that the order of the sums is fixed.
        let size = self.model().parameters() + self.states().pow(2) + self.slots();
        let counter =
            || Ok(Counter { kernel: self.kernel(), varying: pass.varying, counts: empty()? });
        let (counters, outcomes) =
            pass.smooth(&pass.plan(Need::Tables)?, ((1 << 20) / size).min(4096), counter)?;
        let sum = self.sum_of(counters.into_iter().map(|counter| counter.counts));
        let mut counts = sum.map_or_else(empty, Ok)?;
        counts.log_likelihood = outcomes.iter().map(|outcome| outcome.score.log_likelihood).sum();
        Ok((counts, outcomes))
    }
}
