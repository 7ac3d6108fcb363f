//! The stays seen, against those that the model implies.
//!
//! The Viterbi path irons out short stays, so it would speak against even the true model. A path
//! drawn from the posterior does not: if the model made the data, that path follows the model's law
//! exactly. Stays are compared by their chance of ending at each age, so that one cut short by the
//! end of the data counts for as long as it was seen.

use std::ops::RangeInclusive;

use super::evidence::{Count, Doubt, about};
use super::remedy::TRAIN;
use super::survival::Survival;
use super::{Finding, Topic, Verdict};
use crate::engine::Slot;
use crate::engine::forecast::hazard_table;
use crate::engine::paths::{PathSampler, Window};
use crate::engine::spans::Span;
use crate::math::Matrix;
use crate::model::{Model, quoted};

/// The stays in one state, along a path drawn from the posterior.
#[derive(Clone, Debug, PartialEq)]
pub struct Stays {
    /// How many began.
    pub count: usize,
    /// Their mean length, if any was seen to end. It allows for those that the data cuts short.
    pub seen_mean: Option<f64>,
    /// The model's expected stay, unless it is endless or the model holds weights.
    pub implied_mean: Option<f64>,
    /// The distribution of lengths, in ever wider bins, up to the longest seen. Weights imply none.
    pub bins: Vec<StayBin>,
}

/// The share of a state's stays that have certain lengths.
#[derive(Clone, Debug, PartialEq)]
pub struct StayBin {
    /// The lengths, in steps.
    pub lengths: RangeInclusive<usize>,
    /// The share seen, allowing for stays that the data cuts short. Past the longest, they are
    /// taken to follow the model.
    pub seen: f64,
    /// The share under the model.
    pub implied: f64,
}

/// The lengths 1, 2, 3–4, 5–8 and so on.
fn lengths(bin: usize) -> RangeInclusive<usize> {
    (1 << bin) / 2 + 1..=1 << bin
}

/// With fewer ends to expect than this, even a large gap could hide in chance.
const ENOUGH: f64 = 20.0;

fn ends(count: Count) -> String {
    format!("{} end, where the model expects {}", count.observed, about(count.expected))
}

pub struct Tally<'a> {
    model: &'a Model,
    /// Each state's chance of leaving, by age. The last age stands for all later ones.
    hazards: Matrix,
    /// The ends seen and expected in each state, for each bin of lengths.
    bins: Vec<Vec<Count>>,
    seen: Vec<Survival>,
    /// Where the path is.
    slot: Slot,
}

impl<'a> Tally<'a> {
    pub fn new(model: &'a Model) -> Self {
        let states = model.states.len();
        let leaving = |state, _| model.dwell(state).map_or(0.0, f64::recip);
        Self {
            model,
            hazards: hazard_table(model).unwrap_or_else(|| Matrix::from_fn(states, 1, leaving)),
            bins: vec![Vec::new(); states],
            seen: vec![Survival::default(); states],
            slot: Slot { state: 0, age: 0 },
        }
    }

    fn hazard(&self, Slot { state, age }: Slot) -> f64 {
        self.hazards[(state, age.min(self.hazards.width() - 1))]
    }

    /// Draws the path on through `span`. Spans must come in order.
    pub fn walk(&mut self, sampler: &mut PathSampler, span: &Span, window: &Window) {
        for step in span.steps.clone() {
            let slot = sampler.next(window, step);
            if step > 0 && slot.age == 0 {
                self.record(true);
            }
            self.slot = slot;
        }
        if span.is_last() && !span.steps.is_empty() {
            self.record(false);
        }
    }

    /// Counts the present stay, which has `ended` or been cut short.
    fn record(&mut self, ended: bool) {
        let Slot { state, age } = self.slot;
        let last = (age + 1).next_power_of_two().ilog2() as usize;
        let mut bins = std::mem::take(&mut self.bins[state]);
        bins.resize(bins.len().max(last + 1), Count::default());
        for (at, bin) in bins.iter_mut().enumerate().take(last + 1) {
            let ages = lengths(at).start() - 1..(*lengths(at).end()).min(age + usize::from(ended));
            bin.expected += match self.hazards.row(state) {
                [constant] => constant * ages.len() as f64,
                _ => ages.map(|age| self.hazard(Slot { state, age })).sum(),
            };
        }
        bins[last].observed += f64::from(ended);
        self.seen[state].record(age + 1, ended);
        self.bins[state] = bins;
    }

    fn total(&self, state: usize) -> Count {
        let sum = |part: fn(&Count) -> f64| self.bins[state].iter().map(part).sum();
        Count { observed: sum(|bin| bin.observed), expected: sum(|bin| bin.expected) }
    }

    pub fn of(&self, state: usize) -> Stays {
        let (seen, hazards) = (&self.seen[state], self.hazards.row(state));
        let outlast = |from: usize, to: usize| match hazards {
            [constant] => (1.0 - constant).powf((to - from) as f64),
            _ => (from..to).map(|age| 1.0 - self.hazard(Slot { state, age })).product(),
        };
        let bin = |at: usize| {
            let (before, last) = (lengths(at).start() - 1, *lengths(at).end());
            let seen = seen.beyond(before, outlast) - seen.beyond(last, outlast);
            StayBin { lengths: lengths(at), seen, implied: outlast(0, before) - outlast(0, last) }
        };
        let rest = |from: usize| {
            hazards.iter().skip(from).rev().fold(0.0, |rest, it| 1.0 + (1.0 - it) * rest)
        };
        let mean = |ended: f64| match self.model.transitions.durations() {
            Some(_) => seen.mean(rest),
            // A geometric law is best judged by how often its stays end.
            None => seen.duration() / ended,
        };
        let (ended, has_law) = (self.total(state).observed, self.model.normalized);
        Stays {
            count: seen.count(),
            seen_mean: (ended > 0.0).then(|| mean(ended)),
            implied_mean: self.model.dwell(state).filter(|_| has_law),
            bins: (0..self.bins[state].len()).filter(|_| has_law).map(bin).collect(),
        }
    }

    fn doubt(&self, state: usize, tests: usize) -> Option<Doubt> {
        let (name, total) = (quoted(&self.model.states[state]), self.total(state));
        if total.is_off(1.15, tests) {
            let how = if total.observed > total.expected { "shorter" } else { "longer" };
            let sentence = format!(
                "Stays in {name} are {how} than the model implies: {}. {TRAIN}",
                ends(total)
            );
            return Some(Doubt { evidence: total.evidence(), sentence });
        }
        let off = self.bins[state].iter().enumerate().filter(|(_, bin)| bin.is_off(1.25, tests));
        let (at, bin) = off.max_by(|a, b| a.1.evidence().total_cmp(&b.1.evidence()))?;
        let length = match lengths(at).into_inner() {
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        let (expected, remedy) = match self.model.transitions.durations() {
            Some(_) => ("the model's", "`--durations table`"),
            None => ("a geometric", "`--durations negative-binomial`"),
        };
        let sentence = format!(
            "Stays in {name} do not follow {expected} distribution: at length {length}, {}. Try {remedy}.",
            ends(*bin)
        );
        Some(Doubt { evidence: bin.evidence(), sentence })
    }

    pub fn findings(&self) -> Vec<Finding> {
        let tests = self.bins.iter().map(|bins| bins.len() + 1).sum();
        let mut doubts =
            (0..self.bins.len()).filter_map(|state| self.doubt(state, tests)).peekable();
        // A gap that would matter, but that chance could have made, clears nobody.
        let is_open = |&state: &usize| {
            let Count { observed, expected } = self.total(state);
            let (less, more) = (observed.min(expected), observed.max(expected));
            more > 0.0 && (expected < ENOUGH || more > 1.25 * less)
        };
        match (0..self.bins.len()).find(is_open).filter(|_| doubts.peek().is_none()) {
            Some(state) => {
                let (name, ends) = (quoted(&self.model.states[state]), ends(self.total(state)));
                let sentence = format!(
                    "There are too few stays in {name} to tell if they last as the model implies: {ends}."
                );
                vec![Topic::Stays.finding(Verdict::Note, sentence)]
            }
            None => {
                Topic::Stays.findings(doubts, "The states last about as long as the model implies.")
            }
        }
    }
}
