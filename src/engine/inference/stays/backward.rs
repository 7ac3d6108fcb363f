//! The backward pass by whole stays, which distributes the posterior of each stay's end over its
//! possible starts.
//!
//! ```text
//! P(a stay in j from s to t | data) = P(one ends at t | data) × the share of s in ends(j, t)
//! ```
//!
//! γ, ξ and the counts of lengths are sums of these terms, so nothing is subtracted.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use rand::Rng;

use super::{ByStays, Stretch};
use crate::engine::{Counts, EngineError};
use crate::math::lanes::LANES;
use crate::math::{Matrix, OutOfMemory, Products, Wide, draw, memory, normalize};
use crate::model::Codes;

/// The expected switches and stays. Stays run from the longest to the shortest, with padding.
pub struct StayCounts {
    switches: Vec<f64>,
    ended: Matrix,
    /// The stays that the end of the data cut off.
    cut_off: Matrix,
}

impl StayCounts {
    pub fn new(pass: &ByStays) -> Result<Self, OutOfMemory> {
        let blank = || Matrix::try_zeros(pass.lengths.len(), pass.engine.ages() + LANES);
        let switches = memory::filled(0.0, pass.switches.len())?;
        Ok(Self { switches, ended: blank()?, cut_off: blank()? })
    }

    /// Writes the counts of transitions and of stays.
    pub fn write(&self, pass: &ByStays, counts: &mut Counts) {
        for (switch, &count) in pass.switches.iter().zip(&self.switches) {
            counts.transitions[(switch.from, switch.to)] = count;
        }
        let (ages, Some(stays)) = (pass.engine.ages(), &mut counts.stays) else { return };
        for state in 0..pass.lengths.len() {
            let mut longer = 0.0;
            for (at, age) in (0..ages).rev().enumerate() {
                stays.ended[(state, age)] = self.ended[(state, at)];
                stays.went_on[(state, age)] = longer;
                longer += self.ended[(state, at)] + self.cut_off[(state, at)];
            }
        }
    }
}

/// The state of the backward pass, once it has run over the steps after some step.
pub(super) struct Backward<'a> {
    pass: &'a ByStays<'a>,
    /// For each state, P(a stay ends at this step | data) / `ends`.
    after_end: Vec<Wide>,
    /// For each state, P(a stay begins at the next step | data) / `begins`.
    after_start: Vec<Wide>,
    /// For each state and each start up to this step, P(a stay from there is under way | data).
    under_way: Vec<Vec<f64>>,
}

impl<'a> Backward<'a> {
    /// `total` is P(data), on the scale of the forward pass.
    pub fn new(pass: &'a ByStays<'a>, total: Wide) -> Self {
        let states = pass.lengths.len();
        Self {
            pass,
            after_end: vec![Wide::ONE / total; states],
            after_start: vec![Wide::ZERO; states],
            under_way: vec![Vec::new(); states],
        }
    }

    /// Returns γ over `stretch`, which must come just before the stretch of the previous call.
    pub fn run(
        &mut self,
        stretch: &Stretch,
        mut counts: Option<&mut StayCounts>,
    ) -> Result<Matrix, EngineError> {
        let (steps, engine) = (stretch.steps.clone(), self.pass.engine);
        for (under_way, starts) in self.under_way.iter_mut().zip(&stretch.starts) {
            let later = std::mem::replace(
                under_way,
                memory::filled(0.0, steps.end - starts.first + LANES)?,
            );
            under_way[steps.end - starts.first - later.len()..][..later.len()]
                .copy_from_slice(&later);
        }
        let mut posteriors = Matrix::try_zeros(steps.len(), stretch.starts.len())?;
        for rows in self.pass.chunks(steps.len()) {
            dispatch!(engine.level, simd => for back in rows.clone() {
                let step = steps.end - 1 - back;
                if step < stretch.last {
                    self.switch(stretch, step, counts.as_deref_mut());
                }
                let gamma = posteriors.row_mut(step - steps.start);
                for (state, gamma) in gamma.iter_mut().enumerate() {
                    let counts = counts.as_deref_mut();
                    *gamma = self.distribute_over_starts(simd, stretch, step, state, counts);
                }
                normalize(gamma);
            });
            engine.tick(rows.len())?;
        }
        for (under_way, starts) in self.under_way.iter_mut().zip(&stretch.starts) {
            under_way.truncate(steps.start - starts.first);
        }
        Ok(posteriors)
    }

    /// Goes back through the switches out of `step`.
    #[inline(always)]
    fn switch(&mut self, stretch: &Stretch, step: usize, mut counts: Option<&mut StayCounts>) {
        self.after_end.fill(Wide::ZERO);
        for (at, switch) in self.pass.switches.iter().enumerate() {
            let onward = switch.weight * self.after_start[switch.to];
            self.after_end[switch.from] = self.after_end[switch.from] + onward;
            if let Some(counts) = &mut counts {
                counts.switches[at] += (stretch.row(step)[switch.from].ends * onward).to_f64();
            }
        }
    }

    /// Shares the stays in `state` that end at `step` among their starts, and returns its γ.
    #[inline(always)]
    fn distribute_over_starts<S: Simd>(
        &mut self,
        simd: S,
        stretch: &Stretch,
        step: usize,
        state: usize,
        counts: Option<&mut StayCounts>,
    ) -> f64 {
        let (forward, first) = (stretch.row(step)[state], stretch.starts[state].first);
        let (stays, ages) = (self.pass.stays_to(stretch, step, state), self.pass.engine.ages());
        let factor = forward.product * self.after_end[state];
        let mut by_length = counts.map(|counts| {
            let table = if step == stretch.last { &mut counts.cut_off } else { &mut counts.ended };
            table.row_mut(state)[ages + forward.oldest - (step + 1)..].as_chunks_mut().0
        });
        let under_way = &mut self.under_way[state];
        let by_start =
            &mut under_way[forward.oldest - first..].as_chunks_mut().0[..stays.vectors()];
        let mut gamma = f64x8::splat(simd, 0.0);
        for (at, sums) in by_start.iter_mut().enumerate() {
            let posterior = stays.scaled(simd, at, factor);
            gamma += add_to(sums, posterior);
            if let Some(by_length) = &mut by_length {
                add_to(&mut by_length[at], posterior);
            }
        }
        let begun = std::mem::take(&mut under_way[step - first]);
        self.after_start[state] = Wide::from(begun) / forward.begins;
        gamma.reduce_sum()
    }
}

/// Adds `terms` to `sums`, and returns the new sums.
#[inline(always)]
fn add_to<S: Simd>(sums: &mut [f64; LANES], terms: f64x8<S>) -> f64x8<S> {
    let new = f64x8::load_array_ref(terms.simd, sums) + terms;
    new.store_array(sums);
    new
}

impl ByStays<'_> {
    /// The terms of `ends`, divided by the running product of likelihoods, from the oldest start
    /// on.
    #[inline(always)]
    fn stays_to<'a>(&'a self, stretch: &'a Stretch, step: usize, state: usize) -> Products<'a> {
        let lengths = self.lengths[state].ending(step == stretch.last);
        stretch.starts[state].times(stretch.row(step)[state].oldest..step + 1, lengths)
    }
}

/// A path that is being drawn from the posterior, a stay at a time from its end.
pub struct PathDraw {
    pub states: Codes,
    /// The steps that are still to be drawn.
    left: usize,
}

impl PathDraw {
    pub fn new(pass: &ByStays, steps: usize) -> Result<Self, OutOfMemory> {
        Ok(Self { states: Codes::gaps(steps, pass.lengths.len())?, left: steps })
    }

    /// Draws the stays that end in `stretch`, which must come just before the stretch of the
    /// previous call.
    pub fn extend(&mut self, pass: &ByStays, stretch: &Stretch, random: &mut impl Rng) {
        let (matrix, mut weights) = (pass.engine.model().transitions.matrix(), Vec::new());
        while self.left > stretch.steps.start {
            let step = self.left - 1;
            let next = (step < stretch.last).then(|| self.states.get(step + 1)).flatten();
            let flows = stretch.row(step).iter().enumerate().map(|(from, forward)| {
                forward.ends * next.map_or(Wide::ONE, |to| matrix[(from, to)].into())
            });
            let total: Wide = flows.clone().sum();
            weights.clear();
            weights.extend(flows.map(|flow| flow.share_of(total)));
            let state = draw(&weights, random);

            let (forward, stays) = (stretch.row(step)[state], pass.stays_to(stretch, step, state));
            weights.clear();
            dispatch!(pass.engine.level, simd => for at in 0..stays.vectors() {
                weights.extend(stays.scaled(simd, at, forward.product / forward.ends).as_slice());
            });
            self.left = forward.oldest + draw(&weights, random);
            (self.left..=step).for_each(|step| self.states.set(step, Some(state)));
        }
    }
}
