//! What a model's number means, and how Baum-Welch re-estimates it.

use super::counts::Steps;
use super::{Combine, Explanation, Factor, Input, Named, Term};
use crate::engine::{Counts, Engine, EngineError};
use crate::math::significant;
use crate::model::{Entry, Model, NO_DATA, Ratio, Section, Sequence, Table};

/// One plain sentence on what the number at `entry` is.
pub fn entry_meaning(model: &Model, entry: Entry) -> String {
    model.meaning(entry)
}

/// The first half of an update: what a model expects to have happened, given the data.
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
        self.counts.ratio(self.model(), entry)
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
        let Ratio { part, whole } = self.counts.ratio(model, entry)?;
        let words = Words::of(model, entry);
        let named = |label: &str, value: f64| Named {
            label: label.into(),
            factor: Factor { value: value.abs().into(), input: Input::Many },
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
        why.over = Some(named(&words.whole, whole));
        why.meaning = format!(
            "Expected: {} {}, over {} {}.",
            significant(part, 3),
            words.counted,
            significant(whole, 3),
            words.among
        );
        why.notes = self.notes(entry, part, whole);
        why.terms = self.terms(entry).unwrap_or_else(|| {
            let all = Term::new("all the data".into(), None, vec![named("", part).factor]);
            vec![Term { is_negative: part < 0.0, divisor: Some(whole.into()), ..all }]
        });
        // Starts are summed over sequences, and stays over themselves.
        let is_by_step = entry.table != Table::Start && entry.table.section() != Section::Durations;
        why.index = if is_by_step { "ₜ" } else { "" };
        (why.combine, why.headings) = (Combine::Sum, vec![words.part]);
        Some(why)
    }

    /// Which way a share moves and why, and which steps do not count.
    fn notes(&self, entry: Entry, part: f64, whole: f64) -> Vec<String> {
        let foreseen = self.model().get(entry) * whole;
        let moves = self.model().is_simplex(entry.table) && (part - foreseen).abs() > 1e-9 * whole;
        let way = moves.then(|| {
            let way = if part > foreseen { "rises" } else { "falls" };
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
    fn terms(&self, entry: Entry) -> Option<Vec<Term>> {
        if self.steps.is_empty() || !self.steps.iter().all(|steps| steps.can_list(entry.table)) {
            return None;
        }
        let mean = |at| self.counts.ratio(self.model(), Table::Means.at(entry.state, at));
        let means = (0..self.model().width(Table::Means)).filter_map(mean);
        let means: Vec<f64> = means.map(|Ratio { part, whole }| part / whole).collect();
        Some(self.steps.iter().flat_map(|steps| steps.terms(entry, &means)).collect())
    }
}

/// The two sides of an entry's ratio, in letters and in words.
struct Words {
    part: String,
    whole: String,
    counted: String,
    among: String,
}

impl Words {
    fn of(model: &Model, entry: Entry) -> Self {
        let name = &model.states[entry.state];
        let column = model.column_label(entry.table, entry.column);
        // A mixture's normals each count only the steps that their component drew.
        let (components, table) = (model.width(Table::Weights), entry.table);
        let (inside, place) = match model.normals() {
            Some(normals) if normals.tied && normals.spread_table() == table => {
                ("any".into(), "all states, which share it".into())
            }
            Some(_)
                if components > 1
                    && table.section() == Section::Emissions
                    && table != Table::Weights =>
            {
                let own = entry.column / (model.width(table) / components) + 1;
                (format!("{name}, #{own}"), format!("{name} that draw from #{own}"))
            }
            _ => (name.clone(), name.clone()),
        };
        let gamma = format!("γₜ({inside})");
        let weighed = |by: &str, counted: &str| (format!("{gamma}{by}"), counted.to_owned());
        let (part, counted) = match entry.table {
            Table::Start => (format!("γ₁({name})"), format!("starts in {name}")),
            Table::Transitions => (format!("ξₜ({name} → {column})"), format!("moves to {column}")),
            Table::End => weighed(" · [t = T]", "stops"),
            Table::Probabilities => {
                weighed(&format!(" · [oₜ = {column}]"), &format!("sightings of {column}"))
            }
            Table::Weights => (format!("γₜ({name}, {column})"), format!("draws from {column}")),
            Table::Means | Table::Rates => weighed(" · oₜ", "as the sum of the values"),
            Table::Variances => weighed(" · [oₜ − new mean]²", "as the sum of squares"),
            Table::Covariances => weighed(" · deviations", "as the sum of products"),
            Table::StayRates => ("extra steps".into(), "steps past a stay's first".into()),
            _ => (format!("stays of {column}"), format!("stays of length {column}")),
        };
        let (whole, among) = match entry.table {
            Table::Start => ("sequences".into(), "starts in all".into()),
            Table::Transitions if model.transitions.durations().is_some() => {
                ("ended stays".into(), format!("moves out of {name}"))
            }
            Table::Transitions => (format!("Σₜ {gamma}"), format!("moves from {name}")),
            table if table.section() == Section::Durations => {
                ("stays".into(), format!("stays in {name}"))
            }
            _ => (format!("Σₜ {gamma}"), format!("steps in {place}")),
        };
        Self { part, whole, counted, among }
    }
}
