//! How Baum-Welch re-estimates one entry of a model.

use super::counts::SequenceTrellis;
use super::statistic::{RatioLabels, Statistic};
use super::{Combine, Explanation, Factor, Input, NamedFactor, Term};
use crate::engine::{Counts, Engine, EngineError};
use crate::math::significant;
use crate::model::{Entry, Frozen, Model, NO_DATA, Ratio, Section, Sequence, Table};

/// The E step of an update: the expected counts, given the data.
#[derive(Clone, Debug)]
pub struct Expectation {
    engine: Engine,
    counts: Counts,
    /// The trellis of each sequence. It is empty if the steps are not listed one by one.
    trellises: Vec<SequenceTrellis>,
    /// Whether the counts are also given known states, which the explorer's γ and ξ are not.
    pub(crate) is_labelled: bool,
}

impl Expectation {
    /// Makes one pass over `data`.
    pub fn new(engine: &Engine, data: &[Sequence]) -> Result<Self, EngineError> {
        let counts = engine.expect(data)?;
        let is_labelled = data.iter().any(|it| it.labels.is_some());
        let trellises = if is_labelled { Vec::new() } else { SequenceTrellis::of(engine, data)? };
        Ok(Self { engine: engine.clone(), counts, trellises, is_labelled })
    }

    /// The model under which the counts are expected.
    pub fn model(&self) -> &Model {
        self.engine.model()
    }

    /// The two expected counts whose ratio re-estimates `entry`, if its update is such a ratio.
    pub(crate) fn ratio(&self, entry: Entry) -> Option<Ratio> {
        let model = self.model();
        // Effects on the emissions are fitted together with their bases, by regression.
        let is_regression = entry.table.section() == Section::Emissions
            && model.effects.list.iter().any(|it| {
                it.base.section() == Section::Emissions && it.base.column() == entry.table.column()
            });
        self.counts.ratio(model, entry).filter(|_| !is_regression && !self.is_tied_to_start(entry))
    }

    /// Whether `entry` is a stationary start, or one of the numbers that determine it.
    fn is_tied_to_start(&self, entry: Entry) -> bool {
        self.model().stationary && entry.table.section() == Section::Chain
    }

    /// γ(`state`) at every step, if the steps are listed.
    pub(super) fn gammas(&self, state: usize) -> impl Iterator<Item = f64> {
        self.trellises.iter().flat_map(move |it| it.gammas(state))
    }

    /// The sum of γ(`state`) over the sequences' last steps, if the steps are listed.
    pub(super) fn last_gamma(&self, state: usize) -> Option<f64> {
        self.trellises.iter().filter_map(|it| it.gammas(state).next_back()).reduce(|a, b| a + b)
    }

    /// Whether the update of `entry` involves a frozen number: one in its distribution, one that it
    /// shares, or a mean that it measures deviations from.
    fn depends_on_frozen(&self, entry: Entry, frozen: &Frozen) -> bool {
        if frozen.0.is_empty() {
            return false;
        }
        let model = self.model();
        let is_shared =
            model.parameter(entry.table).is_some_and(|it| it.sharing.period().is_some());
        let means = Statistic::Values.table(model);
        let row = |table: Table| (0..model.width(table)).map(move |at| table.at(entry.state, at));
        let mut involved = model.distribution(entry).unwrap_or_default();
        involved.retain(|&it| model.get(it) > 0.0);
        match Statistic::of(model, entry.table) {
            Some(Statistic::Squares) => {
                involved.extend(means.map(|table| Entry { table, ..entry }))
            }
            Some(Statistic::Products) => {
                involved.extend(means.into_iter().chain([entry.table]).flat_map(row))
            }
            _ => {}
        }
        involved.into_iter().chain([entry]).any(|it| frozen.holds(it, is_shared))
    }

    /// A sentence on how `entry` is updated, for when [`Expectation::entry`] has no explanation.
    pub fn without_ratio(&self, entry: Entry, frozen: &Frozen) -> &'static str {
        if self.depends_on_frozen(entry, frozen) {
            "Its update depends on a frozen entry."
        } else if self.is_tied_to_start(entry) {
            "An update solves for it, since the start follows the transitions."
        } else {
            "An update solves for it, to maximise the expected log-likelihood."
        }
    }

    /// Explains the update of `entry`, if it is frozen or a ratio of expected counts. Pseudocounts
    /// and minimum variances are ignored.
    pub fn entry(&self, entry: Entry, frozen: &Frozen) -> Option<Explanation> {
        let model = self.model();
        let unchanged = |meaning| Explanation {
            is_negative: model.get(entry) < 0.0,
            meaning,
            ..Explanation::new(model.entry_label(entry), model.get(entry).abs().into())
        };
        if frozen.contains(entry) {
            return Some(unchanged("It is frozen, so the update leaves it alone.".into()));
        }
        let Ratio { part, whole } =
            self.ratio(entry).filter(|_| !self.depends_on_frozen(entry, frozen))?;
        let statistic = Statistic::of(model, entry.table)?;
        let labels = RatioLabels::new(model, entry, statistic);
        let named = |label: &str, value: f64| NamedFactor {
            label: label.into(),
            factor: Factor { value: value.abs().into(), input: Input::Aggregate },
        };
        if whole < NO_DATA {
            let state = &model.states[entry.state];
            return Some(unchanged(format!(
                "{state} has no expected counts, so the value is unchanged."
            )));
        }
        let mut explanation =
            Explanation::new(model.entry_label(entry), (part / whole).abs().into());
        explanation.is_negative = part < 0.0;
        explanation.over = Some(named(&labels.denominator, whole));
        explanation.meaning = format!(
            "Expected{}: {} {}, over {} {}.",
            if self.is_labelled { ", given the known states" } else { "" },
            significant(part, 3),
            labels.numerator_words,
            significant(whole, 3),
            labels.denominator_words
        );
        explanation.notes = self.notes(entry, part, whole);
        explanation.terms = self.terms(entry, statistic).unwrap_or_else(|| {
            let all = Term::new("all the data".into(), None, vec![named("", part).factor]);
            vec![Term { is_negative: part < 0.0, divisor: Some(whole.into()), ..all }]
        });
        // The sums for π run over sequences, and those for durations over stays.
        let is_by_step = entry.table != Table::Start && entry.table.section() != Section::Durations;
        explanation.index = if is_by_step { "ₜ" } else { "" };
        (explanation.combine, explanation.headings) = (Combine::Sum, vec![labels.numerator]);
        Some(explanation)
    }

    /// Notes on known states, on whether a probability rises or falls, and on missing steps.
    fn notes(&self, entry: Entry, part: f64, whole: f64) -> Vec<String> {
        let unchanged = self.model().get(entry) * whole;
        let changes =
            self.model().is_simplex(entry.table) && (part - unchanged).abs() > 1e-9 * whole;
        let direction = changes.then(|| {
            let direction = if part > unchanged { "rises" } else { "falls" };
            let (new, old) =
                (significant(part / whole, 3), significant(self.model().get(entry), 3));
            format!("That is a share of {new}, so it {direction} from {old}.")
        });
        let has_gaps = entry.table.section() == Section::Emissions
            && self.trellises.iter().any(SequenceTrellis::has_gaps);
        let gaps = has_gaps.then(|| "Steps with a ? are in neither sum.".into());
        let labels =
            self.is_labelled.then(|| "The trellis shows γ and ξ without the known states.".into());
        [labels, direction, gaps].into_iter().flatten().collect()
    }

    /// Each step's contribution to the two sums of `entry`, if the steps are listed.
    fn terms(&self, entry: Entry, statistic: Statistic) -> Option<Vec<Term>> {
        if self.trellises.is_empty()
            || !self.trellises.iter().all(|it| it.can_list(entry.table, statistic))
        {
            return None;
        }
        let means = Statistic::Values.table(self.model()).filter(|_| statistic.is_deviation());
        let means = means.into_iter().flat_map(|table| {
            (0..self.model().width(table)).map(move |at| table.at(entry.state, at))
        });
        let means =
            Vec::from_iter(means.filter_map(|mean| self.ratio(mean)).map(|it| it.part / it.whole));
        Some(self.trellises.iter().flat_map(|it| it.terms(entry, statistic, &means)).collect())
    }
}
