//! The factor b, and what a gap would probably have shown.

use super::words::{column_values, listed, number};
use super::{Explainer, Factor, Input, Named, observation, subscript};
use crate::math::{Wide, significant};
use crate::model::{
    Emissions, Entry, Gaussian, Marginal, Mixture, Model, Observation, Section, Table, Values,
};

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

    pub(super) fn emission_factor(&self, step: usize, state: usize) -> Named {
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
        // Of a categorical column, only the probability of the symbol that was seen counts.
        let places = |table: Table| match (table.column(), &self.sequence.values) {
            (Some(column), Values::Numbers(rows)) if rows[(step, column)].is_nan() => 0..0,
            (Some(column), Values::Numbers(rows)) if self.model().width(table) > 1 => {
                rows[(step, column)] as usize..rows[(step, column)] as usize + 1
            }
            _ => 0..self.model().width(table),
        };
        let row = |table: Table| places(table).map(move |at| table.at(state, at));
        tables.flat_map(|table| row(table).take(MOST_ENTRIES)).collect()
    }

    /// How b is worked out, a sentence at a time: its value, each column's formula, and the
    /// parameters that depend on the step. It is empty if b is just an entry of B.
    pub fn emission_notes(&self, step: usize, state: usize) -> Vec<String> {
        if self.sequence.values.is_gap(step) {
            return Vec::new();
        }
        let (base, terms) = (self.model(), self.terms_at(step));
        let columns = 0..base.emissions.columns().unwrap_or(1);
        if columns.clone().all(|column| base.lacks_term(column, &terms)) {
            return vec![format!(
                "A term is missing at step {}, so its observation is a gap and b is 1.",
                step + 1
            )];
        }
        let mut notes = Vec::new();
        if let Observation::Numbers(mut seen) = self.sequence.values.get(step) {
            columns
                .filter(|&column| base.lacks_term(column, &terms))
                .for_each(|column| seen[column] = f64::NAN);
            let model = base.at(&terms);
            notes.extend(self.emission_value(&model, step, state, &seen));
            notes.extend(formulas(&model, state, &seen));
        }
        let entries = if base.effects.is_empty() {
            Vec::new()
        } else {
            self.entries(Input::Emission { step, state })
        };
        let derivations = entries.into_iter().map(|entry| self.derivation(entry, step));
        notes.extend(derivations.filter(|lines| !lines.is_empty()).take(MOST).flatten());
        notes
    }

    /// b as the likelihood of `seen` under `model`, which has the parameters of `step`.
    fn emission_value(
        &self,
        model: &Model,
        step: usize,
        state: usize,
        seen: &[f64],
    ) -> Option<String> {
        let b = self.emission_factor(step, state);
        let working = match &model.emissions {
            Emissions::Gaussian(family) => normal(family, state, 0),
            Emissions::Mixture(family) => mixture(family, state, seen),
            Emissions::Scores(_) if seen[state].is_nan() => return None,
            Emissions::Scores(family) => {
                let prior = family
                    .priors
                    .as_ref()
                    .map(|priors| format!(" / prior {}", number(priors[state])));
                format!("exp(score {}){}", number(seen[state]), prior.unwrap_or_default())
            }
            _ => {
                let columns = Vec::from_iter(marginals(model, state, seen));
                let factor =
                    |(_, value, marginal): &(usize, f64, Box<dyn Marginal>)| match columns.len() {
                        1 => marginal.description(),
                        _ => format!(
                            "{} from {}",
                            significant(Wide::from_ln(marginal.ln_density(*value)), 5),
                            marginal.description()
                        ),
                    };
                listed(columns.iter().map(factor), " × ", MOST)
            }
        };
        let remark = match model.emissions.is_density() {
            true if b.factor.value > Wide::ONE => ": a density, so it may exceed 1",
            true => ", a density",
            false => "",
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

/// Each column that is not missing from `seen`, with its value and its distribution in `state`.
fn marginals<'a>(
    model: &'a Model,
    state: usize,
    seen: &'a [f64],
) -> impl Iterator<Item = (usize, f64, Box<dyn Marginal>)> + 'a {
    let known = seen.iter().enumerate().filter(|(_, value)| !value.is_nan());
    known.filter_map(move |(column, &value)| {
        Some((column, value, model.emissions.marginal(state, column)?))
    })
}

/// The formula of each column's factor, unless a covariance matrix joins the columns.
fn formulas(model: &Model, state: usize, seen: &[f64]) -> Vec<String> {
    let are_joined =
        seen.len() > 1 && model.described().any(|(_, it)| it.covariance_side().is_some());
    let formula = |(column, value, marginal): (usize, f64, Box<dyn Marginal>)| {
        let of = if seen.len() > 1 {
            format!("For {}, that", model.data_column(column))
        } else {
            "That".into()
        };
        match marginal.working(value) {
            Some(working) => Some(format!("{of} is {working}.")),
            None => (marginal.mass(value) > 0.0 && !marginal.is_count())
                .then(|| format!("{of} is z, the probability of exactly 0.")),
        }
    };
    marginals(model, state, seen).filter(|_| !are_joined).filter_map(formula).take(MOST).collect()
}

/// A state's weighted components, and then what each contributes at `seen`.
fn mixture(family: &Mixture, state: usize, seen: &[f64]) -> String {
    let component =
        |(at, &weight)| format!("{} × {}", number(weight), normal(&family.components, state, at));
    let components =
        listed(family.weights.row(state).iter().enumerate().map(component), " + ", MOST);
    let parts =
        family.component_logs(state, seen).into_iter().map(|ln| significant(Wide::from_ln(ln), 5));
    if family.weights.width() > 1 {
        format!("{components} = {}", listed(parts, " + ", MOST))
    } else {
        components
    }
}

/// The likeliest symbols with their probabilities, or else the expected numbers.
pub fn describe(model: &Model, expected: &[f64]) -> String {
    let Some(symbols) = model.symbols() else {
        let values = listed(column_values(model, expected, 5), ", ", MOST);
        return if expected.len() == 1 {
            format!("about {values}")
        } else {
            format!("about [{values}]")
        };
    };
    let each = |at: usize| format!("{} {:.1}%", symbols[at], 100.0 * expected[at]);
    listed(likeliest(expected, MOST + 1).into_iter().map(each), ", ", MOST)
}

/// The places of the `most` largest probabilities, the largest first.
pub fn likeliest(probabilities: &[f64], most: usize) -> Vec<usize> {
    let larger =
        |&a: &usize, &b: &usize| probabilities[b].total_cmp(&probabilities[a]).then(a.cmp(&b));
    let mut places: Vec<usize> = (0..probabilities.len()).collect();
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

/// One of a state's normal distributions, with its parameters.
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
