//! The Kaplan-Meier estimate of the distribution of stays. A stay that the end of the data cuts
//! short is censored.

use std::collections::BTreeMap;

/// How many stays of one length ended, and how many were censored.
#[derive(Clone, Copy, Default)]
struct Outcomes {
    ended: f64,
    censored: f64,
}

/// One state's stays, by their length.
#[derive(Clone, Default)]
pub struct Survival(BTreeMap<usize, Outcomes>);

impl Survival {
    pub fn record(&mut self, length: usize, ended: bool) {
        let outcomes = self.0.entry(length).or_default();
        *if ended { &mut outcomes.ended } else { &mut outcomes.censored } += 1.0;
    }

    /// How many stays began.
    pub fn count(&self) -> usize {
        self.0.values().map(|it| (it.ended + it.censored) as usize).sum()
    }

    /// The share of stays that last over `length` steps. Beyond the longest observed length,
    /// `outlast(a, b)` gives the probability that a stay which lasts over a steps lasts over b.
    pub fn beyond(&self, length: usize, outlast: impl Fn(usize, usize) -> f64) -> f64 {
        let share =
            self.curve().take_while(|&(at, _)| at <= length).last().map_or(1.0, |(_, it)| it);
        if length > self.longest_observed() {
            share * outlast(self.longest_observed(), length)
        } else {
            share
        }
    }

    /// The mean length, where `rest(a)` is how much longer a stay that lasts over a steps is
    /// expected to last than that.
    pub fn mean(&self, rest: impl Fn(usize) -> f64) -> f64 {
        let (mut sum, mut before, mut share) = (0.0, 0, 1.0);
        for (length, after) in
            self.curve().take_while(|&(length, _)| length <= self.longest_observed())
        {
            (sum, before, share) = (sum + share * (length - before) as f64, length, after);
        }
        sum + share * ((self.longest_observed() - before) as f64 + rest(self.longest_observed()))
    }

    /// The greatest length at which a stay was seen either to end or to go on.
    fn longest_observed(&self) -> usize {
        self.0
            .last_key_value()
            .map_or(0, |(&length, outcomes)| length - usize::from(outcomes.ended == 0.0))
    }

    /// Each length that was seen, with the share of stays that outlast it.
    fn curve(&self) -> impl Iterator<Item = (usize, f64)> {
        let (mut left, mut share) = (self.count() as f64, 1.0);
        self.0.iter().map(move |(&length, outcomes)| {
            // Whether a stay ended at the very step where the data did is not known.
            left -= outcomes.censored;
            share *= 1.0 - outcomes.ended / left.max(1.0);
            left -= outcomes.ended;
            (length, share)
        })
    }
}
