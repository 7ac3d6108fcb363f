//! A digest summarises a range of steps in a bounded number of bins, so that the cost of drawing
//! does not grow with the data.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::window::Ruler;

/// The largest value of a quantity, and its step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tui::analysis) struct Peak {
    pub value: f64,
    pub step: usize,
}

impl Peak {
    const NONE: Self = Self { value: f64::NEG_INFINITY, step: 0 };

    /// The earlier step wins a tie.
    #[inline]
    pub fn raise(&mut self, value: f64, step: usize) {
        if value > self.value {
            *self = Self { value, step };
        }
    }
}

/// The range and the mean of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tui::analysis) struct Spread {
    pub low: f64,
    pub high: f64,
    sum: f64,
    pub count: usize,
}

impl Spread {
    pub const EMPTY: Self =
        Self { low: f64::INFINITY, high: f64::NEG_INFINITY, sum: 0.0, count: 0 };

    #[inline]
    pub fn of(value: f64) -> Self {
        Self { low: value, high: value, sum: value, count: 1 }
    }

    pub fn over(values: impl Iterator<Item = f64>) -> Self {
        values.map(Self::of).fold(Self::EMPTY, Self::join)
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            low: if other.low < self.low { other.low } else { self.low },
            high: if other.high > self.high { other.high } else { self.high },
            sum: self.sum + other.sum,
            count: self.count + other.count,
        }
    }

    pub fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// One signal over a run of steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tui::analysis) struct Values {
    pub spread: Spread,
    /// Viterbi's states at the lowest value and at the highest.
    pub extremes: [Option<u32>; 2],
}

impl Values {
    pub const EMPTY: Self = Self { spread: Spread::EMPTY, extremes: [None; 2] };

    fn join(self, other: Self) -> Self {
        let beyond = [other.spread.low < self.spread.low, other.spread.high > self.spread.high];
        let extremes =
            [0, 1].map(|end| if beyond[end] { other.extremes[end] } else { self.extremes[end] });
        Self { spread: self.spread.join(other.spread), extremes }
    }
}

/// The summary of a run of steps.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::tui::analysis) struct Bin {
    /// The steps that Viterbi spends in each state. They are counted, so none can round away.
    pub visits: Vec<u32>,
    /// Σ γ, for each state.
    pub posterior: Vec<f32>,
    /// The values of each signal.
    pub data: Vec<Values>,
    /// 1 − the largest γ.
    pub doubt: Spread,
    pub least_certain: Peak,
    /// −ln P(the observation | those before it).
    pub surprise: Peak,
    /// The steps whose known state is not Viterbi's.
    pub mistakes: usize,
    /// The steps whose state is known.
    pub known: usize,
}

impl Bin {
    pub fn empty(states: usize) -> Self {
        Self {
            visits: vec![0; states],
            posterior: vec![0.0; states],
            data: Vec::new(),
            doubt: Spread::EMPTY,
            least_certain: Peak::NONE,
            surprise: Peak::NONE,
            mistakes: 0,
            known: 0,
        }
    }

    /// Adds one step's γ and surprise.
    #[inline]
    pub fn add_posterior(&mut self, step: usize, gamma: &[f64], surprise: f64) {
        let mut largest = 0.0;
        for (sum, &share) in self.posterior.iter_mut().zip(gamma) {
            *sum += share as f32;
            largest = if share > largest { share } else { largest };
        }
        self.doubt = self.doubt.join(Spread::of(1.0 - largest));
        self.least_certain.raise(1.0 - largest, step);
        self.surprise.raise(surprise, step);
    }

    fn merge(&mut self, other: &Self) {
        self.visits.iter_mut().zip(&other.visits).for_each(|(a, b)| *a = a.saturating_add(*b));
        self.posterior.iter_mut().zip(&other.posterior).for_each(|(a, b)| *a += b);
        self.data.resize(self.data.len().max(other.data.len()), Values::EMPTY);
        self.data.iter_mut().zip(&other.data).for_each(|(a, &b)| *a = a.join(b));
        self.doubt = self.doubt.join(other.doubt);
        self.least_certain.raise(other.least_certain.value, other.least_certain.step);
        self.surprise.raise(other.surprise.value, other.surprise.step);
        self.mistakes += other.mistakes;
        self.known += other.known;
    }

    pub fn values(&self, signal: usize) -> Values {
        self.data.get(signal).copied().unwrap_or(Values::EMPTY)
    }

    /// The states that Viterbi visits here, with their steps.
    pub fn visited(&self) -> impl DoubleEndedIterator<Item = (usize, u32)> {
        self.visits.iter().copied().enumerate().filter(|&(_, steps)| steps > 0)
    }

    /// The state that Viterbi visits most. The lowest wins a tie.
    pub fn main_state(&self) -> Option<usize> {
        let most = self.visits.iter().fold(1, |most, &steps| most.max(steps));
        self.visits.iter().position(|&steps| steps == most)
    }

    /// The mean of γ(`state`).
    pub fn share(&self, state: usize) -> f64 {
        f64::from(self.posterior[state]) / self.doubt.count.max(1) as f64
    }
}

#[derive(Debug)]
struct Entry {
    steps: Range<usize>,
    /// An outdated summary is still drawn until it is replaced.
    bin: Option<Bin>,
    is_current: bool,
}

/// Summaries of consecutive runs of steps.
#[derive(Debug, Default)]
pub(in crate::tui::analysis) struct Digest {
    entries: Vec<Entry>,
    pub states: usize,
    version: u64,
}

fn next_version() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Digest {
    /// The number of bins: several for each screen column, and fewer with many states.
    fn capacity(states: usize) -> usize {
        ((1 << 19) / states.max(1)).clamp(1024, 8192)
    }

    /// A digest of `steps` in which no bin has been computed.
    pub fn blank(steps: Range<usize>, states: usize) -> Self {
        let bin_len = steps.len().div_ceil(Self::capacity(states)).max(1);
        let entry = |start: usize| Entry {
            steps: start..steps.end.min(start + bin_len),
            bin: None,
            is_current: false,
        };
        let entries = steps.clone().step_by(bin_len).map(entry).collect();
        Self { entries, states, version: next_version() }
    }

    /// A number that changes with the bins, and that no other digest has.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn steps(&self) -> Range<usize> {
        let ends = self.entries.first().zip(self.entries.last());
        ends.map_or(0..0, |(first, last)| first.steps.start..last.steps.end)
    }

    fn overlapping(&self, steps: &Range<usize>) -> Range<usize> {
        let first = self.entries.partition_point(|entry| entry.steps.end <= steps.start);
        first..self.entries.partition_point(|entry| entry.steps.start < steps.end).max(first)
    }

    /// Whether this is fine enough to draw `window` from.
    pub fn resolves(&self, window: &Range<usize>) -> bool {
        let held = self.steps();
        let needed = window.len().min(Self::capacity(self.states) / 8);
        held.start <= window.start
            && window.end <= held.end
            && self.overlapping(window).len() >= needed
    }

    /// The bins that overlap `steps`, merged into one.
    pub fn over(&self, steps: Range<usize>) -> Bin {
        let mut all = Bin::empty(self.states);
        let entries = &self.entries[self.overlapping(&steps)];
        entries.iter().flat_map(|entry| &entry.bin).for_each(|bin| all.merge(bin));
        all
    }

    /// One merged bin for each column of `ruler`.
    pub(super) fn columns(&self, ruler: &Ruler) -> Vec<Bin> {
        (0..ruler.columns).map(|column| self.over(ruler.under(column))).collect()
    }

    pub fn bins(&self) -> impl Iterator<Item = &Bin> {
        self.entries.iter().flat_map(|entry| &entry.bin)
    }

    pub fn is_current(&self) -> bool {
        self.entries.iter().all(|entry| entry.is_current)
    }

    pub fn is_filled(&self) -> bool {
        self.entries.iter().all(|entry| entry.bin.is_some())
    }

    /// The runs that must be summarised again.
    pub fn outdated(&self) -> Vec<Range<usize>> {
        let outdated = self.entries.iter().filter(|entry| !entry.is_current);
        outdated.map(|entry| entry.steps.clone()).collect()
    }

    pub fn outdate(&mut self, steps: Range<usize>) {
        let touched = self.overlapping(&steps);
        self.entries[touched].iter_mut().for_each(|entry| entry.is_current = false);
    }

    /// Takes the summary of one of the runs from [`Digest::outdated`].
    pub fn fill(&mut self, steps: Range<usize>, bin: Bin, is_current: bool) {
        let at = self.overlapping(&steps).start;
        if let Some(entry) = self.entries.get_mut(at).filter(|entry| entry.steps == steps) {
            *entry = Entry { steps, bin: Some(bin), is_current };
            self.version = next_version();
        }
    }

    /// Shifts the bins after an edit of the data. Returns false, and changes nothing, if the edited
    /// bin would become empty or far longer than the others.
    pub fn splice(&mut self, removed: Range<usize>, inserted: usize) -> bool {
        let bin_len = self.steps().len() / Self::capacity(self.states);
        let touched = self.overlapping(&(removed.start.saturating_sub(1)..removed.end.max(1)));
        let Some(first) = self.entries.get(touched.start).filter(|_| !touched.is_empty()) else {
            return false;
        };
        let shifted = |step: usize| (step + inserted).saturating_sub(removed.len());
        let steps = first.steps.start..shifted(self.entries[touched.end - 1].steps.end);
        if bin_len < 2 || !(1..=4 * bin_len).contains(&steps.len()) {
            return false;
        }
        for entry in &mut self.entries[touched.end..] {
            entry.steps = shifted(entry.steps.start)..shifted(entry.steps.end);
            if let Some(bin) = &mut entry.bin {
                bin.least_certain.step = shifted(bin.least_certain.step);
                bin.surprise.step = shifted(bin.surprise.step);
            }
        }
        let bin = self.entries[touched.start].bin.take();
        self.entries.splice(touched, [Entry { steps, bin, is_current: false }]);
        self.version = next_version();
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(steps: usize) -> Digest {
        let mut digest = Digest::blank(0..steps, 2);
        for steps in digest.outdated() {
            let surprise = Peak { value: steps.start as f64, step: steps.start };
            digest.fill(steps, Bin { surprise, ..Bin::empty(2) }, true);
        }
        digest
    }

    #[test]
    fn its_size_does_not_follow_the_data() {
        assert_eq!(Digest::blank(0..1 << 40, 2).outdated().len(), 8192);
        assert!(filled(1000).resolves(&(10..20)));
        assert!(!filled(1_000_000).resolves(&(10..20)));
    }

    #[test]
    fn an_edit_outdates_only_its_own_bin() {
        let mut digest = filled(819_200);
        assert!(digest.splice(250..251, 4));
        assert_eq!((digest.outdated().pop(), digest.outdated().len()), (Some(200..303), 1));
        assert_eq!(digest.over(digest.steps()).surprise.step, 819_103);
        assert!(digest.splice(819_203..819_203, 1) && digest.splice(0..0, 1));
        assert_eq!(digest.steps(), 0..819_205);
        assert!(!digest.splice(5..5, 10_000));
    }
}
