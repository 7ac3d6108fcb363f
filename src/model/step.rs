//! A model at one step: the effects of that step's covariates, applied to its parameters.

use std::borrow::Cow;
use std::ops::Range;

use super::term::{Term, TermError};
use super::{Effect, Effects, Model, Parameter, Section, Sequence, Table, Trials};
use crate::math::{Matrix, softmax};

/// A copy of a model without effects, whose numbers are set for one step after another.
pub struct StepModel<'a> {
    base: &'a Model,
    current: Model,
    /// Each table that has effects, once.
    tables: Vec<(Table, Parameter)>,
}

impl<'a> StepModel<'a> {
    /// Copies `base`.
    pub fn new(base: &'a Model) -> Self {
        let tables = base.tables().into_iter().filter(|&table| base.effects.act_on(table));
        Self {
            base,
            current: Model { effects: Effects::default(), ..base.clone() },
            tables: tables.filter_map(|table| Some((table, base.parameter(table)?))).collect(),
        }
    }

    /// The model where [`Model::terms`] have these values. A NaN counts as the term's centre.
    pub fn at(&mut self, terms: &[f64]) -> &Model {
        let base = self.base;
        let offset =
            |term: usize| Some(terms[term] - base.terms()[term].centre).filter(|it| !it.is_nan());
        for (table, parameter) in &self.tables {
            let (link, (least, greatest)) =
                (parameter.definition.constraint.link(), parameter.definition.range);
            let (Some(from), Some(to)) = (base.numbers(*table), self.current.numbers_mut(*table))
            else {
                continue;
            };
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = link.apply(from));
            for effect in base.effects.on(*table) {
                let offset = offset(effect.term).unwrap_or(0.0);
                to.iter_mut().zip(&effect.slopes).for_each(|(to, slope)| *to += slope * offset);
            }
            if !parameter.is_simplex() {
                to.iter_mut().for_each(|value| *value = link.invert(*value).clamp(least, greatest));
                continue;
            }
            let width =
                if parameter.shape.is_empty() { to.len() } else { to.len() / base.states.len() };
            let mut ends = base.end.clone().filter(|_| *table == Table::Transitions);
            for (state, row) in to.chunks_mut(width).enumerate() {
                let end = ends.as_mut().map(|ends| &mut ends[state]);
                from_logs(row, end, base.normalized);
            }
            self.current.end = ends.or(self.current.end.take());
        }
        for (column, term) in base.trial_terms() {
            let trials = Trials::Fixed(terms[term].max(0.0));
            self.current.emissions.column_models_mut()[column].trials = Some(trials);
        }
        if base.stationary
            && self.tables.iter().any(|(table, _)| *table == base.transitions.table())
        {
            self.current.start = self.current.long_run_shares().swap_remove(0);
        }
        &self.current
    }
}

/// Turns a row of log-weights into weights. If it is `normalized`, they are scaled to sum to 1 with
/// `end`.
fn from_logs(row: &mut [f64], end: Option<&mut f64>, normalized: bool) {
    let mut all: Vec<f64> = row.iter().copied().chain(end.as_deref().map(|end| end.ln())).collect();
    match normalized {
        true => softmax(&mut all),
        false => all.iter_mut().for_each(|log| *log = log.exp()),
    }
    row.iter_mut().chain(end).zip(all).for_each(|(to, from)| *to = from);
}

impl Model {
    /// The model, without effects, where [`Model::terms`] have these values. A NaN counts as the
    /// term's centre. For many steps, a `StepModel` saves copying.
    pub fn at(&self, terms: &[f64]) -> Cow<'_, Self> {
        if self.terms().is_empty() {
            return Cow::Borrowed(self);
        }
        let mut step_model = StepModel::new(self);
        step_model.at(terms);
        Cow::Owned(step_model.current)
    }

    /// Whether the moves follow a cycle. No step then has every term near its mean, so the stays
    /// and the shares at those means describe nothing in the data.
    pub fn transitions_follow_a_cycle(&self) -> bool {
        let terms = self.parsed_terms().unwrap_or_default();
        let mut effects = self.effects.on(self.transitions.table());
        effects.any(|effect| terms.get(effect.term).is_some_and(Term::is_cyclic))
    }

    /// The mean of each of [`Model::terms`] in `data`, or NaN for one that has no values there.
    pub fn term_means(&self, data: &[Sequence]) -> Vec<f64> {
        let mean = |name: &str| {
            let columns = data.iter().filter_map(|sequence| {
                let covariates = sequence.covariates.as_ref()?;
                Some(covariates.values.column(covariates.position(name)?))
            });
            let known = columns.flatten().filter(|value| !value.is_nan());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
            sum / count
        };
        self.terms().iter().map(|term| mean(&term.name)).collect()
    }

    /// Whether the distribution of the observations in a state depends on the step's terms.
    pub fn emissions_vary(&self) -> bool {
        let is_on_emissions = |effect: &Effect| effect.base.section() == Section::Emissions;
        self.effects.list.iter().any(is_on_emissions) || self.trial_terms().next().is_some()
    }

    /// Whether the time between steps matters.
    pub fn depends_on_time(&self) -> bool {
        self.transitions.rates().is_some()
    }

    /// The values of [`Model::terms`] at `steps` of `sequence`, with NaN for any that it lacks.
    pub fn term_values(&self, sequence: &Sequence, steps: Range<usize>) -> Matrix {
        let covariates = sequence.covariates.as_ref();
        let columns: Vec<_> =
            self.terms().iter().map(|term| covariates?.position(&term.name)).collect();
        Matrix::from_fn(steps.len(), columns.len(), |row, term| {
            let found = covariates.zip(columns[term]);
            found.map_or(f64::NAN, |(it, column)| it.values[(steps.start + row, column)])
        })
    }

    /// Each column whose trials are a covariate, with that covariate's index in [`Model::terms`].
    pub fn trial_terms(&self) -> impl Iterator<Item = (usize, usize)> {
        let position = |name| self.terms().iter().position(|term| term.name == name);
        let all = self.emissions.trials();
        all.filter_map(move |(column, name)| Some((column, position(name)?)))
    }

    /// Whether the distribution of `column` depends on one of `terms` that is NaN.
    pub fn lacks_term(&self, column: usize, terms: &[f64]) -> bool {
        self.trial_terms().any(|(own, term)| own == column && terms[term].is_nan())
            || self.effects.list.iter().any(|effect| {
                terms[effect.term].is_nan()
                    && effect.base.section() == Section::Emissions
                    && effect.base.column().is_none_or(|own| own == column)
            })
    }

    /// [`Model::terms`], parsed. An indicator of a column other than the model's own becomes a
    /// column named like `sex=male`, since covariates hold only numbers.
    pub fn parsed_terms(&self) -> Result<Vec<Term>, TermError> {
        let observed = if self.terms().is_empty() { Vec::new() } else { self.observed_columns() };
        let is_observed = |name: &str| observed.iter().any(|column| column.name == name);
        let parse = |name: &str| Ok(Term::parse(name, &is_observed)?.with_inputs(&is_observed));
        self.terms().iter().map(|term| parse(&term.name)).collect()
    }

    /// What the terms are computed from, apart from the model's own observations: columns and
    /// indicators, each once. Samples and forecasts need these for the steps to come.
    pub fn inputs(&self) -> Result<Vec<String>, TermError> {
        let (terms, mut inputs) = (self.parsed_terms()?, Vec::<String>::new());
        let observed = if terms.is_empty() { Vec::new() } else { self.observed_columns() };
        for name in terms.iter().flat_map(Term::columns) {
            if !observed.iter().any(|column| column.name == name)
                && !inputs.iter().any(|it| it == name)
            {
                inputs.push(name.to_owned());
            }
        }
        Ok(inputs)
    }
}
