//! How Baum-Welch re-estimates one of a model's numbers.

use super::counts::Steps;
use super::statistic::{RatioLabels, Statistic};
use super::{Combine, Explanation, Factor, Input, Named, Term};
use crate::engine::{Counts, Engine, EngineError};
use crate::math::significant;
use crate::model::{Entry, Model, NO_DATA, Ratio, Section, Sequence, Table};

/// The E step of an update: the expected counts, given the data.
#[derive(Clone, Debug)]
pub struct Expectation {
    engine: Engine,
    counts: Counts,
    /// Empty if the steps are not listed.
    steps: Vec<Steps>,
}

impl Expectation {
    /// Makes one pass over `data`.
    pub fn new(engine: &Engine, data: &[Sequence]) -> Result<Self, EngineError> {
        let counts = engine.expect(data)?;
        Ok(Self { engine: engine.clone(), counts, steps: Steps::of(engine, data)? })
    }

    /// The model that the counts were taken with.
    pub fn model(&self) -> &Model {
        self.engine.model()
    }

    /// The two expected amounts whose ratio re-estimates `entry`, if it is found that way.
    pub(crate) fn ratio(&self, entry: Entry) -> Option<Ratio> {
        let model = self.model();
        // Effects on the emissions are fitted together with their bases, by regression.
        let is_regression = entry.table.section() == Section::Emissions
            && model.effects.list.iter().any(|it| {
                it.base.section() == Section::Emissions && it.base.column() == entry.table.column()
            });
        self.counts.ratio(model, entry).filter(|_| !is_regression)
    }

    /// γ(`state`) at every step, if the steps are listed.
    pub(super) fn gammas(&self, state: usize) -> impl Iterator<Item = f64> {
        self.steps.iter().flat_map(move |steps| steps.gammas(state))
    }

    /// The sum of γ(`state`) over the sequences' last steps, if the steps are listed.
    pub(super) fn last_gamma(&self, state: usize) -> Option<f64> {
        self.steps.iter().filter_map(|steps| steps.gammas(state).next_back()).reduce(|a, b| a + b)
    }

    /// The next value of `entry` as one expected amount over another, if it is found that way.
    /// Pseudocounts, floors and frozen entries are not allowed for.
    pub fn entry(&self, entry: Entry) -> Option<Explanation> {
        let model = self.model();
        let Ratio { part, whole } = self.ratio(entry)?;
        let statistic = Statistic::of(model, entry.table)?;
        let words = RatioLabels::new(model, entry, statistic);
        let named = |label: &str, value: f64| Named {
            label: label.into(),
            factor: Factor { value: value.abs().into(), input: Input::Aggregate },
        };
        let mut why = Explanation::new(model.entry_label(entry), (part / whole).into());
        if whole < NO_DATA {
            why.value = model.get(entry).abs().into();
            why.is_negative = model.get(entry) < 0.0;
            why.meaning =
                format!("{} got no data, so it keeps its value.", model.states[entry.state]);
            return Some(why);
        }
        (why.value, why.is_negative) = ((part / whole).abs().into(), part < 0.0);
        why.over = Some(named(&words.denominator, whole));
        why.meaning = format!(
            "Expected: {} {}, over {} {}.",
            significant(part, 3),
            words.counted,
            significant(whole, 3),
            words.among
        );
        why.notes = self.notes(entry, part, whole);
        why.terms = self.terms(entry, statistic).unwrap_or_else(|| {
            let all = Term::new("all the data".into(), None, vec![named("", part).factor]);
            vec![Term { is_negative: part < 0.0, divisor: Some(whole.into()), ..all }]
        });
        // Starts are summed over sequences, and stays over themselves.
        let is_by_step = entry.table != Table::Start && entry.table.section() != Section::Durations;
        why.index = if is_by_step { "ₜ" } else { "" };
        (why.combine, why.headings) = (Combine::Sum, vec![words.numerator]);
        Some(why)
    }

    /// Which way a probability moves, and which steps do not count.
    fn notes(&self, entry: Entry, part: f64, whole: f64) -> Vec<String> {
        let unchanged = self.model().get(entry) * whole;
        let moves = self.model().is_simplex(entry.table) && (part - unchanged).abs() > 1e-9 * whole;
        let way = moves.then(|| {
            let way = if part > unchanged { "rises" } else { "falls" };
            let (new, old) =
                (significant(part / whole, 3), significant(self.model().get(entry), 3));
            format!("That is a share of {new}, so it {way} from {old}.")
        });
        let skips =
            entry.table.section() == Section::Emissions && self.steps.iter().any(Steps::has_gaps);
        let gaps = skips.then(|| "Steps with a ? are in neither sum.".into());
        let tie = (self.model().stationary && entry.table == Table::Transitions).then(|| {
            "The start is tied to A, so the update moves on a little from this ratio.".into()
        });
        [tie, way, gaps].into_iter().flatten().collect()
    }

    /// What each step adds to the two sums of `entry`, if the steps are listed.
    fn terms(&self, entry: Entry, statistic: Statistic) -> Option<Vec<Term>> {
        if self.steps.is_empty()
            || !self.steps.iter().all(|steps| steps.can_list(entry.table, statistic))
        {
            return None;
        }
        let means = Statistic::Values.table(self.model()).filter(|_| statistic.is_deviation());
        let means = means.into_iter().flat_map(|table| {
            (0..self.model().width(table)).map(move |at| table.at(entry.state, at))
        });
        let means =
            Vec::from_iter(means.filter_map(|mean| self.ratio(mean)).map(|it| it.part / it.whole));
        Some(self.steps.iter().flat_map(|steps| steps.terms(entry, statistic, &means)).collect())
    }
}
