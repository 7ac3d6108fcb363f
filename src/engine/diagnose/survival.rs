//! The law of the stays that were seen, by Kaplan and Meier's rule: a stay that the end of the data
//! cuts short counts for as long as it lasted.

use std::collections::BTreeMap;

/// What became of the stays of one length.
#[derive(Clone, Copy, Default)]
struct Hazards {
    ended: f64,
    cut: f64,
}

/// One state's stays, by their length.
#[derive(Clone, Default)]
pub struct Survival(BTreeMap<usize, Hazards>);

impl Survival {
    pub fn record(&mut self, length: usize, ended: bool) {
        let hazards = self.0.entry(length).or_default();
        *if ended { &mut hazards.ended } else { &mut hazards.cut } += 1.0;
    }

    /// How many stays began.
    pub fn count(&self) -> usize {
        self.0.values().map(|it| (it.ended + it.cut) as usize).sum()
    }

    /// The steps that they took in all.
    pub fn duration(&self) -> f64 {
        self.0.iter().map(|(&length, it)| length as f64 * (it.ended + it.cut)).sum()
    }

    /// The share of stays that last over `length` steps. Where the data has nothing to say,
    /// `outlast(a, b)` gives the chance that one which lasts over a steps lasts over b.
    pub fn beyond(&self, length: usize, outlast: impl Fn(usize, usize) -> f64) -> f64 {
        let share =
            self.steps().take_while(|&(at, _)| at <= length).last().map_or(1.0, |(_, it)| it);
        if length > self.known() { share * outlast(self.known(), length) } else { share }
    }

    /// The mean length, where `rest(a)` is how much longer a stay that lasts over a steps is
    /// expected to last than that.
    pub fn mean(&self, rest: impl Fn(usize) -> f64) -> f64 {
        let (mut sum, mut before, mut share) = (0.0, 0, 1.0);
        for (length, after) in self.steps().take_while(|&(length, _)| length <= self.known()) {
            (sum, before, share) = (sum + share * (length - before) as f64, length, after);
        }
        sum + share * ((self.known() - before) as f64 + rest(self.known()))
    }

    /// The greatest length at which a stay was seen either to end or to go on.
    fn known(&self) -> usize {
        self.0
            .last_key_value()
            .map_or(0, |(&length, hazards)| length - usize::from(hazards.ended == 0.0))
    }

    /// Each length that was seen, with the share of stays that outlast it.
    fn steps(&self) -> impl Iterator<Item = (usize, f64)> {
        let (mut left, mut share) = (self.count() as f64, 1.0);
        self.0.iter().map(move |(&length, hazards)| {
            // Whether a stay ended at the very step where the data did is not known.
            left -= hazards.cut;
            share *= 1.0 - hazards.ended / left.max(1.0);
            left -= hazards.ended;
            (length, share)
        })
    }
}
