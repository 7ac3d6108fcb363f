//! The forward pass by whole stays.
//!
//! With B(t) the running product of a state's likelihoods, a stay from s to t explains its data
//! with B(t) / B(s − 1). So each start has the fixed weight begins(s) / B(s − 1), and `ends` is
//! B(t) times a dot product of those weights with the distribution of lengths.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::{ByStays, Lengths};
use crate::engine::EngineError;
use crate::engine::arithmetic::Exact;
use crate::engine::blocks::{BlockJob, Group, Pass, Workspace, shifts};
use crate::engine::operator::Direction;
use crate::math::{Matrix, OutOfMemory, Products, Wide, WideVec, pieces, power_of_two};
use crate::model::Sequence;

/// Sums of a few exponents up to this are exact.
const LARGEST_EXPONENT: f64 = power_of_two(50);

/// The weights of one state's starts.
pub(super) struct Starts {
    /// The step of the first weight.
    pub first: usize,
    weights: WideVec,
}

impl Starts {
    /// The weights of the starts in `steps`, with room for the others up to `end`.
    fn part(&self, steps: Range<usize>, end: usize) -> Result<Self, OutOfMemory> {
        let weights = steps.clone().map(|step| self.weights.get(step - self.first));
        Ok(Self { first: steps.start, weights: WideVec::new(end - steps.start, weights)? })
    }

    /// The weight of each start in `steps`, times the entry of `lengths` for a stay to their end.
    #[inline(always)]
    pub fn times<'a>(&'a self, steps: Range<usize>, lengths: &'a WideVec) -> Products<'a> {
        self.weights.times_last(steps.start - self.first, lengths, steps.len())
    }
}

/// One state's numbers at one step.
#[derive(Clone, Copy)]
pub(super) struct Forward {
    /// The earliest start of a stay that may still be under way.
    pub oldest: usize,
    /// B, the running product of the state's likelihoods.
    pub product: Wide,
    /// P(the data before this step, and a stay begins at it).
    pub begins: Wide,
    /// P(the data up to this step, and a stay ends with it). At the last step it may go on.
    pub ends: Wide,
}

/// The state of the forward pass before some step.
pub(super) struct Boundary {
    starts: Vec<Starts>,
    /// The numbers of the step before, but with `begins` of this one.
    latest: Vec<Forward>,
    /// The sum of `ends`.
    pub total: Wide,
    /// The sum of the shifts that were subtracted from the log-likelihoods so far.
    shift: f64,
    /// Whether every exponent so far is below `LARGEST_EXPONENT`.
    is_in_range: bool,
}

impl Boundary {
    pub fn start(pass: &ByStays) -> Result<Self, OutOfMemory> {
        let probabilities = pass.engine.model().start.iter();
        let none = |_| Ok(Starts { first: 0, weights: WideVec::new(0, [])? });
        let blank = Forward { oldest: 0, product: Wide::ONE, begins: Wide::ZERO, ends: Wide::ZERO };
        Ok(Self {
            starts: probabilities.clone().map(none).collect::<Result<_, OutOfMemory>>()?,
            latest: probabilities
                .map(|&probability| Forward { begins: probability.into(), ..blank })
                .collect(),
            total: Wide::ONE,
            shift: 0.0,
            is_in_range: true,
        })
    }

    /// ln P, if this is the end of a sequence that is possible and within range.
    pub fn log_likelihood(&self) -> Option<f64> {
        (self.is_in_range && !self.total.is_zero()).then(|| self.total.ln() + self.shift)
    }

    /// A copy of this boundary, which is at `step`, with room for the starts up to `end`.
    fn extended(&self, step: usize, end: usize) -> Result<Self, OutOfMemory> {
        let live = self.starts.iter().zip(&self.latest);
        let starts = live.map(|(starts, latest)| starts.part(latest.oldest..step, end));
        Ok(Self { starts: starts.collect::<Result<_, _>>()?, latest: self.latest.clone(), ..*self })
    }
}

/// The forward pass's numbers over some steps.
pub struct Stretch {
    /// The steps.
    pub steps: Range<usize>,
    /// P(state | the observations before this step), if those were asked for.
    pub forecasts: Matrix,
    pub(super) starts: Vec<Starts>,
    rows: Vec<Forward>,
    /// The sequence's last step.
    pub(super) last: usize,
}

impl Stretch {
    #[inline(always)]
    pub(super) fn row(&self, step: usize) -> &[Forward] {
        &self.rows[(step - self.steps.start) * self.starts.len()..][..self.starts.len()]
    }
}

impl Lengths {
    /// The weights of the lengths of stays that end at a step, which may be the data's last.
    #[inline(always)]
    pub(super) fn ending(&self, is_last: bool) -> &WideVec {
        if is_last { &self.at_least } else { &self.exactly }
    }
}

impl ByStays<'_> {
    /// Runs over `steps` from the boundary `before` them. Also returns the one after them.
    pub(super) fn forward(
        &self,
        sequence: &Sequence,
        steps: Range<usize>,
        before: &Boundary,
        with_forecasts: bool,
    ) -> Result<(Stretch, Boundary), EngineError> {
        let (engine, states, data) = (self.engine, self.lengths.len(), [sequence]);
        let pass = Pass { labelled: self.labelled, ..engine.pass(Exact, &data) };
        let jobs = &[BlockJob::new(sequence, steps.clone(), None)];
        let group = Group { jobs, direction: Direction::Forward };
        let mut now = before.extended(steps.start, steps.end)?;
        let mut stretch = Stretch {
            steps: steps.clone(),
            forecasts: Matrix::try_zeros(if with_forecasts { steps.len() } else { 0 }, states)?,
            starts: Vec::new(),
            rows: Vec::new(),
            last: sequence.len() - 1,
        };
        stretch.rows.try_reserve_exact(steps.len() * states).map_err(OutOfMemory::from)?;
        let (mut workspace, mut forecasts) = (Workspace::default(), vec![Wide::ZERO; states]);
        for rows in self.chunks(steps.len()) {
            let cells = rows.len() * states;
            workspace.likelihoods.grow(Wide::ZERO, cells)?;
            pass.fill(&group, rows.clone(), &mut workspace, 0..cells);
            now.shift += shifts::<Wide>(&workspace.shifts, 0).take(rows.len()).sum::<f64>();
            let likelihoods = workspace.likelihoods.chunks_exact(states);
            dispatch!(engine.level, simd => for (row, likelihoods) in rows.clone().zip(likelihoods) {
                let step = steps.start + row;
                self.begin_stays(step, &mut now);
                if with_forecasts {
                    self.forecast(simd, step, &now, &mut forecasts);
                    let total: Wide = forecasts.iter().copied().sum();
                    for (share, part) in stretch.forecasts.row_mut(row).iter_mut().zip(&forecasts) {
                        *share = part.share_of(total);
                    }
                }
                self.end_stays(simd, step, step == stretch.last, likelihoods, &mut now);
                stretch.rows.extend_from_slice(&now.latest);
                self.switch(&mut now.latest);
            });
            engine.tick(rows.len())?;
        }
        now.total = now.latest.iter().map(|it| it.ends).sum();
        let after = now.extended(steps.end, steps.end)?;
        Ok((Stretch { starts: now.starts, ..stretch }, after))
    }

    /// Cuts `rows` into chunks whose likelihoods stay in the cache.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        pieces(0..rows, (4096 / self.lengths.len()).clamp(8, 1024))
    }

    /// Adds the starts at `step`, and drops those that are too old or that the new ones outweigh.
    #[inline(always)]
    fn begin_stays(&self, step: usize, now: &mut Boundary) {
        let states = now.starts.iter_mut().zip(&mut now.latest).zip(&self.lengths);
        for ((Starts { first, weights }, latest), lengths) in states {
            let weight = latest.begins / latest.product;
            weights.set(step - *first, weight);
            latest.oldest = latest.oldest.max((step + 1).saturating_sub(lengths.longest));
            // Zeros are below any weight that is in range.
            let least = (weight.exponent() - lengths.dominance_margin).max(-LARGEST_EXPONENT * 4.0);
            while latest.oldest < step && weights.get(latest.oldest - *first).exponent() < least {
                latest.oldest += 1;
            }
            let begun = if weight.is_zero() { 0.0 } else { latest.begins.exponent() };
            now.is_in_range &= begun.abs() < LARGEST_EXPONENT;
        }
    }

    /// P(the data before `step`, and each state at it).
    #[inline(always)]
    fn forecast<S: Simd>(&self, simd: S, step: usize, now: &Boundary, forecasts: &mut [Wide]) {
        for (state, (forecast, latest)) in forecasts.iter_mut().zip(&now.latest).enumerate() {
            let lengths = &self.lengths[state].at_least;
            let stays = now.starts[state].times(latest.oldest..step + 1, lengths);
            *forecast = latest.product * stays.sum(simd);
        }
    }

    /// Multiplies in the likelihoods at `step`, and computes `ends`.
    #[inline(always)]
    fn end_stays<S: Simd>(
        &self,
        simd: S,
        step: usize,
        is_last: bool,
        likelihoods: &[Wide],
        now: &mut Boundary,
    ) {
        for (state, (latest, &likelihood)) in now.latest.iter_mut().zip(likelihoods).enumerate() {
            latest.product = latest.product * likelihood;
            if likelihood.is_zero() {
                // No stay outlasts this step, so the product can begin again.
                (latest.oldest, latest.product) = (step + 1, Wide::ONE);
            }
            let lengths = self.lengths[state].ending(is_last);
            let stays = now.starts[state].times(latest.oldest..step + 1, lengths);
            latest.ends = latest.product * stays.sum(simd);
            now.is_in_range &= latest.product.exponent().abs() < LARGEST_EXPONENT;
        }
    }

    /// Computes `begins` of the next step from `ends`.
    #[inline(always)]
    fn switch(&self, latest: &mut [Forward]) {
        latest.iter_mut().for_each(|it| it.begins = Wide::ZERO);
        for switch in &self.switches {
            let flow = latest[switch.from].ends * switch.weight;
            latest[switch.to].begins = latest[switch.to].begins + flow;
        }
    }
}
