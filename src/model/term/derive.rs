//! Adding a term to a sequence that has already been read.

use super::{Series, Term, TermError};
use crate::math::Matrix;
use crate::model::{Covariates, Names, Sequence, Values};

impl Sequence {
    /// Adds the term `text` to the covariates. It is computed from the other covariates, and from
    /// the columns of numbers that `column` finds by name.
    pub fn add_term(
        &mut self,
        text: &str,
        column: &dyn Fn(&str) -> Option<usize>,
    ) -> Result<(), TermError> {
        let none = Covariates { names: Names::new::<&str>([]), values: Matrix::default() };
        let Covariates { names, values } = self.covariates.as_ref().unwrap_or(&none);
        let numbers = |name: &str| match (column(name), &self.values) {
            (Some(at), Values::Numbers(rows)) => Some(rows.column(at).collect::<Vec<f64>>()),
            _ => Some(values.column(names.position(name)?).collect()),
        };
        let term = Term::parse(text, &|name| column(name).or(names.position(name)).is_some())?;
        let sources: Vec<_> =
            term.columns().into_iter().map(|name| (name, numbers(name))).collect();
        let find =
            |name: &str| Some(Series::Numbers(sources.iter().find(|it| it.0 == name)?.1.as_ref()?));
        let new = term.evaluate(self.len(), &find)?;
        let cell = |step, at| if at < names.len() { values[(step, at)] } else { new[step] };
        self.covariates = Some(Covariates {
            values: Matrix::from_fn(self.len(), names.len() + 1, cell),
            names: Names::new(names.iter().map(String::as_str).chain([text])),
        });
        Ok(())
    }
}
