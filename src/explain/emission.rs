//! The factor b, for each family, and what a gap would probably have shown.

use super::words::{listed, number};
use super::{Explainer, Factor, Input, Named, observation, subscript};
use crate::math::{Wide, significant};
use crate::model::{Emissions, Entry, Gaussian, Marginal, Model, Observation, Section, Table};

/// The most symbols or components that one sentence names.
const MOST: usize = 4;
/// The most entries that are listed from one row, which may hold millions of covariances.
const MOST_ENTRIES: usize = 256;

impl Explainer<'_> {
    pub(super) fn emission(&self, step: usize, state: usize) -> Factor {
        Factor { value: self.trellis.emission(step, state), input: Input::Emission { step, state } }
    }

    pub(super) fn emission_label(&self, step: usize, state: &str) -> String {
        match self.model().emissions.columns() {
            Some(2..) => format!("b({state}, o{})", subscript(step + 1)),
            _ => format!("b({state}, {})", observation(self.model(), self.sequence, step)),
        }
    }

    pub(super) fn shown(&self, step: usize, state: usize) -> Named {
        let label = self.emission_label(step, self.name(state));
        Named { label, factor: self.emission(step, state) }
    }

    /// The model's numbers that `input` is made of.
    pub fn entries(&self, input: Input) -> Vec<Entry> {
        let (step, state) = match input {
            Input::Entry(entry) => return vec![entry],
            Input::Emission { step, state } if !self.sequence.values.is_gap(step) => (step, state),
            _ => return Vec::new(),
        };
        if let Observation::Symbol(Some(symbol)) = self.sequence.values.get(step) {
            return vec![Table::Probabilities.at(state, symbol)];
        }
        let tables =
            self.model().tables().into_iter().filter(|table| table.section() == Section::Emissions);
        let row = |table: Table| (0..self.model().width(table)).map(move |at| table.at(state, at));
        tables.flat_map(|table| row(table).take(MOST_ENTRIES)).collect()
    }

    /// How b is worked out, unless it is just an entry of B.
    pub fn emission_note(&self, step: usize, state: usize) -> Option<String> {
        let Observation::Numbers(seen) = self.sequence.values.get(step) else { return None };
        if self.sequence.values.is_gap(step) {
            return None;
        }
        let (model, b) = (self.model(), self.shown(step, state));
        let is_large = b.factor.value > Wide::ONE;
        let density = if is_large { ": a density, so it may exceed 1" } else { ", a density" };
        let (working, remark) = match &model.emissions {
            Emissions::Categorical(_) => return None,
            Emissions::Gaussian(family) => (normal(family, state, 0), density),
            Emissions::Poisson(family) => {
                (format!("Poisson(rate {})", vector(family.rates.row(state))), "")
            }
            Emissions::Mixture(family) => {
                let count = family.weights.width();
                let laws = family.weights.row(state).iter().enumerate().map(|(k, &weight)| {
                    format!("{} × {}", number(weight), normal(&family.components, state, k))
                });
                let parts = family.component_logs(state, &seen);
                let parts = parts.into_iter().map(|ln| significant(Wide::from_ln(ln), 5));
                let (laws, parts) = (listed(laws, " + ", MOST), listed(parts, " + ", MOST));
                (if count > 1 { format!("{laws} = {parts}") } else { laws }, density)
            }
            Emissions::Independent(family) => {
                let known = seen.iter().enumerate().filter(|(_, value)| !value.is_nan());
                let factors = known.map(|(at, &value)| {
                    let own = family.columns[at].instance(state);
                    let ln = Wide::from_ln(own.ln_density(value));
                    format!("{} from {}", significant(ln, 5), own.description())
                });
                (
                    listed(factors, " × ", MOST),
                    if model.emissions.is_density() { density } else { "" },
                )
            }
            Emissions::Scores(_) if seen[state].is_nan() => return None,
            Emissions::Scores(family) => {
                let score = format!("exp(score {})", number(seen[state]));
                match &family.priors {
                    Some(priors) => (format!("{score} / prior {}", number(priors[state])), ""),
                    None => (score, ""),
                }
            }
        };
        let partial = seen.iter().any(|value| value.is_nan());
        let rest = if partial { " Only the columns that were seen count." } else { "" };
        Some(format!("{} = {working} = {}{remark}.{rest}", b.label, significant(b.factor.value, 5)))
    }

    /// What was probably there, if something is missing at `step`.
    pub fn gap_note(&self, step: usize) -> Option<String> {
        let guess = self.trellis.completion(self.sequence, step)?;
        let guess = describe(self.model(), &guess);
        let note = format!("Given all the rest, the ? at step {} is {guess}.", step + 1);
        (!self.likelihood(step).is_zero()).then_some(note)
    }
}

/// The likeliest symbols with their chances, or else the expected numbers.
pub fn describe(model: &Model, expected: &[f64]) -> String {
    let Some(symbols) = model.symbols() else { return format!("about {}", vector(expected)) };
    let each = |at: usize| format!("{} {:.1}%", symbols[at], 100.0 * expected[at]);
    listed(likeliest(expected, MOST + 1).into_iter().map(each), ", ", MOST)
}

/// The places of the `most` largest chances, the largest first.
pub fn likeliest(chances: &[f64], most: usize) -> Vec<usize> {
    let larger = |&a: &usize, &b: &usize| chances[b].total_cmp(&chances[a]).then(a.cmp(&b));
    let mut places: Vec<usize> = (0..chances.len()).collect();
    if most < places.len() {
        places.select_nth_unstable_by(most, larger);
        places.truncate(most);
    }
    places.sort_by(larger);
    places
}

fn vector(values: &[f64]) -> String {
    let list = listed(values.iter().map(|&value| number(value)), ", ", MOST);
    if values.len() == 1 { list } else { format!("[{list}]") }
}

/// One of a state's normal laws, with its parameters.
fn normal(family: &Gaussian, state: usize, component: usize) -> String {
    let own = |row: &[f64]| {
        let len = row.len() / family.per_state();
        vector(&row[component * len..][..len])
    };
    let is_matrix = family.spreads.width() > family.means.width();
    let spread = if is_matrix { "covariances" } else { "variance" };
    let (mean, spreads) = (own(family.means.row(state)), own(family.spreads.row(state)));
    format!("Normal(mean {mean}, {spread} {spreads})")
}
