//! The emission factor b, and the imputed value of a missing observation.

use super::notation::datum_text;
use super::{Explainer, Factor, Input, NamedFactor, observation, subscript};
use crate::math::{Wide, largest, significant};
use crate::model::{Entry, Model, Observation, Section, Table, listed};

/// The most symbols or columns that one sentence names.
const MAX_LISTED: usize = 4;
/// The most entries that are listed from one row, which may hold millions of covariances.
const MAX_ENTRIES: usize = 256;

impl Explainer<'_> {
    pub(super) fn emission(&self, step: usize, state: usize) -> Factor {
        Factor { value: self.trellis.emission(step, state), input: Input::Emission { step, state } }
    }

    pub(super) fn emission_label(&self, step: usize, state: &str) -> String {
        match self.model().emissions.columns() {
            Some(2..) => format!("b({state}, o{})", subscript(step + 1)),
            _ => format!("b({state}, {})", observation(self.sequence, step)),
        }
    }

    pub(super) fn emission_factor(&self, step: usize, state: usize) -> NamedFactor {
        let label = self.emission_label(step, self.name(state));
        NamedFactor { label, factor: self.emission(step, state) }
    }

    /// The model's entries that `input` is computed from.
    pub fn entries(&self, input: Input) -> Vec<Entry> {
        let (step, state) = match input {
            Input::Entry(entry) => return vec![entry],
            Input::Emission { step, state } if !self.sequence.values.is_gap(step) => (step, state),
            _ => return Vec::new(),
        };
        let model = self.model();
        let tables = model.tables().into_iter().filter(|it| it.section() == Section::Emissions);
        if self.sequence.values.rows().is_none() {
            let symbol = self.sequence.values.number(step, 0) as usize;
            return Vec::from_iter(model.emission_matrix().map(|table| table.at(state, symbol)));
        }
        // A categorical column uses only the probability of the observed symbol.
        let columns = |table: Table| match table
            .column()
            .map(|column| self.sequence.values.number(step, column))
        {
            Some(observed) if observed.is_nan() => 0..0,
            Some(observed) if model.width(table) > 1 => observed as usize..observed as usize + 1,
            _ => 0..model.width(table),
        };
        let row = |table: Table| columns(table).map(move |at| table.at(state, at));
        tables.flat_map(|table| row(table).take(MAX_ENTRIES)).collect()
    }

    /// Sentences that derive b: its value, each column's formula, and the parameters that depend on
    /// the step. There are none if b is just an entry of B.
    pub fn emission_notes(&self, step: usize, state: usize) -> Vec<String> {
        if self.sequence.values.is_gap(step) {
            return Vec::new();
        }
        let (base, terms) = (self.model(), self.terms_at(step));
        let columns = 0..base.emissions.columns().unwrap_or(1);
        if columns.clone().all(|column| base.lacks_term(column, &terms)) {
            return vec![format!(
                "A covariate is missing at step {}, so the observation is ignored and b is 1.",
                step + 1
            )];
        }
        let mut notes = Vec::new();
        if let Observation::Numbers(mut observed) = self.sequence.values.get(step) {
            columns
                .filter(|&column| base.lacks_term(column, &terms))
                .for_each(|column| observed[column] = f64::NAN);
            let model = base.at(&terms);
            notes.extend(self.emission_value(&model, step, state, &observed));
            notes.extend(formulas(&model, state, &observed));
        }
        let entries = if base.effects.is_empty() {
            Vec::new()
        } else {
            self.entries(Input::Emission { step, state })
        };
        let derivations = entries.into_iter().map(|entry| self.derivation(entry, step));
        notes.extend(derivations.filter(|lines| !lines.is_empty()).take(MAX_LISTED).flatten());
        notes
    }

    /// b as the likelihood of `observed` under `model`, which has the parameters of `step`.
    fn emission_value(
        &self,
        model: &Model,
        step: usize,
        state: usize,
        observed: &[f64],
    ) -> Option<String> {
        let b = self.emission_factor(step, state);
        let working = model.emissions.working(state, observed)?;
        let remark = match model.emissions.is_density() {
            true if b.factor.value > Wide::ONE => ": a density, so it may exceed 1",
            true => ", a density",
            false => "",
        };
        let partial = observed.iter().any(|value| value.is_nan());
        let rest = if partial { " Only the observed columns are used." } else { "" };
        Some(format!("{} = {working} = {}{remark}.{rest}", b.label, significant(b.factor.value, 5)))
    }

    /// A sentence with the imputed value, if a value is missing at `step`.
    pub fn gap_note(&self, step: usize) -> Option<String> {
        let imputed = self.trellis.completion(self.sequence, step)?;
        let imputed = describe(self.model(), &imputed);
        let note = format!("Given all the rest, the ? at step {} is {imputed}.", step + 1);
        (!self.likelihood(step).is_zero()).then_some(note)
    }
}

/// The formula of each column's factor, unless the columns have a full covariance matrix.
fn formulas(model: &Model, state: usize, observed: &[f64]) -> Vec<String> {
    let are_correlated = observed.len() > 1 && model.covariance_side().is_some();
    let formula = |(column, &value): (usize, &f64)| {
        let marginal = model.emissions.marginal(state, column).filter(|_| !value.is_nan())?;
        let of = if observed.len() > 1 {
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
    observed
        .iter()
        .enumerate()
        .filter(|_| !are_correlated)
        .filter_map(formula)
        .take(MAX_LISTED)
        .collect()
}

/// The likeliest symbols with their probabilities, or else the expected numbers.
pub fn describe(model: &Model, expected: &[f64]) -> String {
    let Some(symbols) = model.symbols() else {
        let each = |(at, &value)| datum_text(model.emissions.column_kind(at).read(value), 5);
        let values = listed(expected.iter().enumerate().map(each), ", ", MAX_LISTED);
        return if expected.len() == 1 {
            format!("about {values}")
        } else {
            format!("about [{values}]")
        };
    };
    let each = |at: usize| format!("{} {:.1}%", symbols[at], 100.0 * expected[at]);
    listed(largest(expected, MAX_LISTED + 1).into_iter().map(each), ", ", MAX_LISTED)
}
