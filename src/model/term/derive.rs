//! Computing a term from a sequence that has already been read.

use super::{Series, Term, TermError};
use crate::math::Matrix;
use crate::model::{Codes, Covariates, Names, Sequence};

/// A copy of one column, for a [`Series`] to borrow.
enum Source<'a> {
    Numbers(Vec<f64>),
    Words(Codes, &'a Names),
}

impl Sequence {
    /// The value of `term` at each step. It is computed from the covariates, and from the columns
    /// of observations that `column` finds by name.
    pub fn evaluate(
        &self,
        term: &Term,
        column: &dyn Fn(&str) -> Option<usize>,
    ) -> Result<Vec<f64>, TermError> {
        let copy = |name: &str| {
            let Some(at) = column(name) else {
                let all = self.covariates.as_ref()?;
                return Some(Source::Numbers(all.values.column(all.position(name)?).collect()));
            };
            let numbers = (0..self.len()).map(|step| self.values.number(step, at));
            let code = |number: f64| (!number.is_nan()).then_some(number as usize);
            match self.kind(at).symbols() {
                Some(symbols) => Some(Source::Words(numbers.map(code).collect(), symbols)),
                None => self.values.rows().map(|_| Source::Numbers(numbers.collect())),
            }
        };
        let sources: Vec<_> = term.columns().into_iter().map(|name| (name, copy(name))).collect();
        term.evaluate(self.len(), &|name| {
            Some(match sources.iter().find(|(known, _)| *known == name)?.1.as_ref()? {
                Source::Numbers(numbers) => Series::Numbers(numbers),
                Source::Words(codes, symbols) => Series::Words(codes, symbols),
            })
        })
    }

    /// Adds the term `text` to the covariates, as [`Sequence::evaluate`] computes it.
    pub fn add_term(
        &mut self,
        text: &str,
        column: &dyn Fn(&str) -> Option<usize>,
    ) -> Result<(), TermError> {
        let none = Covariates::default();
        let Covariates { names, values } = self.covariates.as_ref().unwrap_or(&none);
        let term = Term::parse(text, &|name| column(name).or(names.position(name)).is_some())?;
        let new = self.evaluate(&term, column)?;
        let cell = |step, at| if at < names.len() { values[(step, at)] } else { new[step] };
        self.covariates = Some(Covariates {
            values: Matrix::from_fn(self.len(), names.len() + 1, cell),
            names: Names::new(names.iter().map(String::as_str).chain([text])),
        });
        Ok(())
    }
}
