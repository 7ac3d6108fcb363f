//! Likelihoods that are a product of factors, each the density of one column given the state.
//!
//! Independent columns, Poisson counts, diagonal Gaussians and symbols with covariates all reduce
//! to a list of [`Factor`]s, and share the code here: log-densities, statistics and the M step.

mod compiled;
mod kernel;
mod objective;
mod observed;
mod spread;
mod squares;
mod statistics;
mod update;

pub(super) use kernel::Factors;
pub(crate) use statistics::FactorStatistics;
pub(super) use update::{gradient, reestimate};

use super::Trials;
use crate::model::distribution::{Distribution, Support};
use crate::model::{Covariate, Definition, Effects, Entry, Link, Parameterised, Sharing, Table};

/// Which values of its column a factor models. A density with an extra mass at 0 is two factors,
/// which have no parameter in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// Every value.
    All,
    /// The values other than 0.
    NonZero,
    /// Whether each value is 0.
    IsZero,
}

/// One factor of a step's likelihood, with a copy of its parameters.
#[derive(Clone, Debug)]
pub struct Factor {
    pub column: usize,
    pub selection: Selection,
    pub distribution: &'static dyn Distribution,
    /// Whether the last parameter is an extra mass at 0, on top of the distribution's own.
    pub is_inflated: bool,
    pub trials: Option<Trials>,
    /// The terms that act on the column. Where one is missing, the value is a gap.
    pub terms: Vec<Covariate>,
    pub parameters: Vec<Predictor>,
}

/// One parameter of a factor: link⁻¹(link(base) + Σ effect × term).
#[derive(Clone, Debug)]
pub struct Predictor {
    pub definition: Definition,
    /// The base, and then each effect.
    pub coefficients: Vec<Coefficient>,
}

/// A base or an effect: one column of one of the model's tables.
#[derive(Clone, Debug)]
pub struct Coefficient {
    table: Table,
    index: usize,
    /// For an effect, its position in [`Factor::terms`].
    term: Option<usize>,
    /// Whether the whole table is one number.
    is_shared: bool,
    /// Its value in each state.
    pub values: Vec<f64>,
}

impl Coefficient {
    fn entry(&self, state: usize) -> Entry {
        self.table.at(state, self.index)
    }
}

impl Predictor {
    /// A parameter with these values, no effects and no address, for likelihoods alone.
    pub fn fixed(definition: Definition, values: Vec<f64>) -> Self {
        let table = Table::of_column(0, definition.key);
        let base = Coefficient { table, index: 0, term: None, is_shared: false, values };
        Self { definition, coefficients: vec![base] }
    }

    fn link(&self) -> Link {
        self.definition.constraint.link()
    }

    fn base(&self, state: usize) -> f64 {
        self.coefficients[0].values[state]
    }

    fn varies(&self) -> bool {
        self.coefficients.len() > 1
    }

    /// A state's coefficients on the link's scale.
    fn linked(&self, state: usize) -> impl Iterator<Item = f64> {
        let effects = self.coefficients[1..].iter().map(move |effect| effect.values[state]);
        [self.link().apply(self.base(state))].into_iter().chain(effects)
    }
}

impl Factor {
    /// A factor of every value in a column, as yet without parameters.
    pub fn new(column: usize, distribution: &'static dyn Distribution) -> Self {
        Self {
            column,
            selection: Selection::All,
            distribution,
            is_inflated: false,
            trials: None,
            terms: Vec::new(),
            parameters: Vec::new(),
        }
    }

    /// Adds the parameter in column `index` of one of `family`'s tables, with the effects on it.
    pub fn add(
        &mut self,
        family: &dyn Parameterised,
        effects: &Effects,
        table: Table,
        index: usize,
    ) {
        let Some((parameter, storage)) = family.parameter(table).zip(family.storage(table)) else {
            return;
        };
        let width = storage.matrix().map(|matrix| matrix.width()).unwrap_or(1);
        let column = |numbers: &[f64]| numbers[index..].iter().step_by(width).copied().collect();
        let (is_shared, values) = (parameter.sharing == Sharing::Scalar, column(storage.numbers()));
        let mut coefficients = vec![Coefficient { table, index, term: None, is_shared, values }];
        for effect in effects.on(table) {
            let term = &effects.terms[effect.term];
            if !self.terms.contains(term) {
                self.terms.push(term.clone());
            }
            coefficients.push(Coefficient {
                table: effect.table(),
                index,
                term: self.terms.iter().position(|known| known == term),
                is_shared: effect.shared,
                values: column(&effect.slopes),
            });
        }
        self.parameters.push(Predictor { definition: parameter.definition, coefficients });
    }

    fn states(&self) -> usize {
        self.parameters[0].coefficients[0].values.len()
    }

    fn varies(&self) -> bool {
        self.parameters.iter().any(Predictor::varies)
    }

    /// Whether its values are whole numbers, each with the same probability at every step.
    fn is_plain_count(&self) -> bool {
        let depends_on_step =
            !self.terms.is_empty() || matches!(self.trials, Some(Trials::Column(_)));
        self.distribution.support().is_discrete() && !depends_on_step
    }

    /// Whether it is a plain table of symbols' probabilities, which needs no formula.
    fn is_table(&self) -> bool {
        self.distribution.support() == Support::Symbols && !self.varies()
    }

    /// Every base and effect, with the position of its parameter.
    fn coefficients(&self) -> impl Iterator<Item = (usize, &Coefficient)> {
        let all = self.parameters.iter().enumerate();
        all.flat_map(|(at, parameter)| parameter.coefficients.iter().map(move |it| (at, it)))
    }

    /// A state's coefficients on their links' scales, in the same order.
    fn linked(&self, state: usize) -> Vec<f64> {
        self.parameters.iter().flat_map(|parameter| parameter.linked(state)).collect()
    }
}
