//! The stays seen, against those that the model implies.
//!
//! The Viterbi path drops short stays, so it would fail the test even under the true model. A path
//! drawn from the posterior does not: if the data came from the model, that path has the model's
//! distribution exactly. Stays are compared by their hazard at each age, so that one censored by
//! the end of the data counts for as long as it was seen.

use std::ops::RangeInclusive;

use super::evidence::{Count, Doubt, about};
use super::remedy::TRAIN;
use super::survival::Survival;
use super::{Finding, Topic, Verdict};
use crate::engine::forecast::hazard_table;
use crate::engine::paths::{PathSampler, Window};
use crate::engine::spans::Span;
use crate::engine::{Engine, Slot};
use crate::math::Matrix;
use crate::model::{Codes, Model, Segment, Sequence, quoted};

/// The stays in one state, along a path drawn from the posterior.
#[derive(Clone, Debug, PartialEq)]
pub struct Stays {
    /// The number of stays that began.
    pub count: usize,
    /// Their mean length, if any was seen to end. It allows for censored stays.
    pub seen_mean: Option<f64>,
    /// The model's expected stay in steps, unless it is endless or the model implies none. Where
    /// the transitions vary, it is that of the mean hazard over the steps spent in the state.
    pub implied_mean: Option<f64>,
    /// The distribution of lengths, in ever wider bins, up to the longest seen. It is empty if the
    /// model holds weights or has exact states.
    pub bins: Vec<StayBin>,
}

/// The share of a state's stays that have certain lengths.
#[derive(Clone, Debug, PartialEq)]
pub struct StayBin {
    /// The lengths, in steps.
    pub lengths: RangeInclusive<usize>,
    /// The share seen, allowing for censored stays. Past the longest, they are
    /// taken to follow the model.
    pub seen: f64,
    /// The share under the model.
    pub implied: f64,
}

/// The lengths 1, 2, 3–4, 5–8 and so on.
fn lengths(bin: usize) -> RangeInclusive<usize> {
    (1 << bin) / 2 + 1..=1 << bin
}

fn bin_of(age: usize) -> usize {
    (age + 1).next_power_of_two().ilog2() as usize
}

/// With fewer expected ends than this, even a large difference may not be significant.
const FEWEST_ENDS: f64 = 20.0;

fn ends(count: Count) -> String {
    format!("{} end, where the model expects {}", count.observed, about(count.expected))
}

/// One state's stays, while their length is in one bin.
#[derive(Clone, Copy, Default)]
struct Exposure {
    /// The steps after which a stay could have been seen to end.
    steps: f64,
    ends: Count,
}

/// The sums behind the checks of stays.
pub struct StaySums<'a> {
    engine: &'a Engine,
    model: &'a Model,
    /// Each state's probability of leaving, by age, where the last age stands for all later ones.
    /// It is `None` if that depends on the step.
    hazards: Option<Matrix>,
    /// For each state, each bin of lengths.
    bins: Vec<Vec<Exposure>>,
    seen: Vec<Survival>,
    /// The state and age of the drawn path at the latest step.
    slot: Slot,
}

impl<'a> StaySums<'a> {
    pub fn new(engine: &'a Engine, data: &[Sequence]) -> Self {
        let (model, states) = (engine.model(), engine.states());
        let leaving = |state, _| model.dwell(state).map_or(0.0, f64::recip);
        let is_constant = !data.iter().any(|sequence| engine.transitions_vary(sequence));
        Self {
            engine,
            model,
            hazards: is_constant.then(|| {
                hazard_table(model).unwrap_or_else(|| Matrix::from_fn(states, 1, leaving))
            }),
            bins: vec![vec![Exposure::default()]; states],
            seen: vec![Survival::default(); states],
            slot: Slot { state: 0, age: 0 },
        }
    }

    /// The model's hazard. Where it varies, this is its mean over the steps seen at such an age.
    fn hazard(&self, Slot { state, age }: Slot) -> f64 {
        let Some(hazards) = &self.hazards else {
            let bin = self.bins[state].iter().take(bin_of(age) + 1).rfind(|bin| bin.steps > 0.0);
            return bin.map_or(0.0, |bin| bin.ends.expected / bin.steps);
        };
        hazards[(state, age.min(hazards.width() - 1))]
    }

    /// Extends the drawn path through `span`. Spans must come in order.
    pub fn add(&mut self, sampler: &mut PathSampler, span: &Span, window: &Window) {
        for step in span.steps.clone() {
            let (from, to) = (self.slot, sampler.next(window, step));
            self.slot = to;
            if step == 0 {
                continue;
            }
            let hazard = match self.hazards {
                Some(_) => self.hazard(from),
                None => {
                    let row = window.transitions_from(self.engine, from.state, step);
                    1.0 - row.get(from.state) / row.sum().max(f64::MIN_POSITIVE)
                }
            };
            self.count_step(from, hazard, to.age == 0);
        }
        if span.is_last() && !span.steps.is_empty() {
            self.seen[self.slot.state].record(self.slot.age + 1, false);
        }
    }

    /// Adds a whole path, under transitions that are constant.
    pub fn add_path(&mut self, path: &Codes) {
        for Segment { steps, state } in path.segments() {
            for step in steps.start + 1..path.len().min(steps.end + 1) {
                let slot = Slot { state, age: step - 1 - steps.start };
                self.count_step(slot, self.hazard(slot), step == steps.end);
            }
            if steps.end == path.len() {
                self.seen[state].record(steps.len(), false);
            }
        }
    }

    /// Counts one step after which a stay could end.
    fn count_step(&mut self, Slot { state, age }: Slot, hazard: f64, ends: bool) {
        let (bins, at) = (&mut self.bins[state], bin_of(age));
        if at == bins.len() {
            bins.push(Exposure::default());
        }
        bins[at].steps += 1.0;
        bins[at].ends.expected += hazard;
        if ends {
            bins[at].ends.observed += 1.0;
            self.seen[state].record(age + 1, true);
        }
    }

    fn total(&self, state: usize) -> Count {
        let sum = |part: fn(Count) -> f64| self.bins[state].iter().map(|bin| part(bin.ends)).sum();
        Count { observed: sum(|ends| ends.observed), expected: sum(|ends| ends.expected) }
    }

    /// Whether the model gives a stay's end a probability at each step. Weights do not, and nor
    /// does a state whose time of entry is exact, since entering it causes an observation.
    fn has_hazards(&self) -> bool {
        self.model.normalized && !self.model.has_exact_states()
    }

    pub fn of(&self, state: usize) -> Stays {
        let (seen, durations) = (&self.seen[state], self.model.transitions.durations());
        let outlast = |from: usize, to: usize| match &self.hazards {
            Some(hazards) if hazards.width() == 1 => {
                (1.0 - hazards[(state, 0)]).powf((from..to).len() as f64)
            }
            _ => (from..to).map(|age| 1.0 - self.hazard(Slot { state, age })).product(),
        };
        let bin = |at: usize| {
            let (before, last) = (lengths(at).start() - 1, *lengths(at).end());
            let seen = seen.beyond(before, outlast) - seen.beyond(last, outlast);
            StayBin { lengths: lengths(at), seen, implied: outlast(0, before) - outlast(0, last) }
        };
        let rest = |from: usize| {
            let ages = from..self.engine.ages();
            ages.rev().fold(0.0, |rest, age| 1.0 + (1.0 - self.hazard(Slot { state, age })) * rest)
        };
        let Count { observed, expected } = self.total(state);
        // A geometric mean stay is best estimated from how often the stays end. A sequence's
        // last step is not at risk, since no stay can be seen to end after it.
        let at_risk: f64 = self.bins[state].iter().map(|bin| bin.steps).sum();
        let seen_mean = if durations.is_some() { seen.mean(rest) } else { at_risk / observed };
        let implied_mean = match self.hazards {
            Some(_) => self.model.dwell(state),
            None => (expected > 0.0).then(|| at_risk / expected),
        };
        let bins =
            if self.has_hazards() && seen.count() > 0 { 0..self.bins[state].len() } else { 0..0 };
        Stays {
            count: seen.count(),
            seen_mean: (observed > 0.0).then_some(seen_mean),
            implied_mean: implied_mean.filter(|_| self.has_hazards()),
            bins: bins.map(bin).collect(),
        }
    }

    fn doubt(&self, state: usize, tests: usize) -> Option<Doubt> {
        let (name, total) = (quoted(&self.model.states[state]), self.total(state));
        if total.differs(1.15, tests) {
            let how = if total.observed > total.expected { "shorter" } else { "longer" };
            let sentence = format!(
                "Stays in {name} are {how} than the model implies: {}. {TRAIN}",
                ends(total)
            );
            return Some(Doubt { evidence: total.evidence(), sentence });
        }
        let off = self.bins[state]
            .iter()
            .map(|bin| bin.ends)
            .enumerate()
            .filter(|(_, bin)| bin.differs(1.25, tests));
        let (at, bin) = off.max_by(|a, b| a.1.evidence().total_cmp(&b.1.evidence()))?;
        let length = match lengths(at).into_inner() {
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        let (expected, remedy) = match self.model.transitions.durations() {
            Some(_) => ("the model's", "`--durations table`"),
            None if self.hazards.is_none() || !self.model.terms().is_empty() => {
                ("the model's", "more states, or more terms in `--formula`")
            }
            None => ("a geometric", "`--durations negative-binomial`"),
        };
        let sentence = format!(
            "Stays in {name} do not follow {expected} distribution: at length {length}, {}. Try \
             {remedy}.",
            ends(bin)
        );
        Some(Doubt { evidence: bin.evidence(), sentence })
    }

    pub fn findings(&self) -> Vec<Finding> {
        if !self.has_hazards() {
            return Vec::new();
        }
        let tests = self.bins.iter().map(|bins| bins.len() + 1).sum();
        let mut doubts =
            (0..self.bins.len()).filter_map(|state| self.doubt(state, tests)).peekable();
        // A difference that would matter, but is not significant, gets a note.
        let is_inconclusive = |&state: &usize| {
            let Count { observed, expected } = self.total(state);
            let (less, more) = (observed.min(expected), observed.max(expected));
            more > 0.0 && (expected < FEWEST_ENDS || more > 1.25 * less)
        };
        match (0..self.bins.len()).find(is_inconclusive).filter(|_| doubts.peek().is_none()) {
            Some(state) => {
                let (name, ends) = (quoted(&self.model.states[state]), ends(self.total(state)));
                let sentence = format!(
                    "There are too few stays in {name} to judge whether they last as the model \
                     implies: {ends}."
                );
                vec![Topic::Stays.finding(Verdict::Note, sentence)]
            }
            None => {
                Topic::Stays.findings(doubts, "The states last about as long as the model implies.")
            }
        }
    }
}
