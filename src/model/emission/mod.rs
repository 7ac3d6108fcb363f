//! How a step's likelihood is made. A family implements [`Family`] for its numbers, and has a
//! [`Kernel`] for its inner loops. A new distribution of one column needs no new family: see
//! [`super::distribution`].

mod categorical;
mod domain;
mod factor;
mod gaussian;
mod independent;
mod kernel;
mod lookup;
mod mixture;
mod poisson;
mod scores;
mod strip;
mod symbols;
mod tabulated;

use std::ops::{Deref, DerefMut};

pub use categorical::Categorical;
pub use domain::Domain;
pub(crate) use factor::FactorStatistics;
pub use gaussian::{Covariance, Gaussian};
pub use independent::{ColumnModel, ColumnParameter, Independent, Trials};
pub(crate) use kernel::{Kernel, on_grid, round_to_grid, split_logs};
pub use mixture::Mixture;
pub use poisson::Poisson;
use rand::Rng;
pub use scores::Scores;
pub(crate) use strip::{Run, Strip};

pub use super::distribution::Marginal;
use super::distribution::Support;
use super::{
    ColumnKind, Effects, Entry, ModelError, Names, Parameterised, Remark, Rules, Statistics, Table,
    choices, listed,
};
use crate::math::{Wide, significant};

/// The most factors, components or numbers that [`Family::working`] spells out in one list.
const MOST_SHOWN: usize = 4;

macro_rules! families {
    ($($(#[$doc:meta])* $family:ident = $name:literal of $domain:ident,)*) => {
        choices! {
            /// Which family of emissions, by its name in files and flags.
            Kind { $($(#[$doc])* $family = $name,)* }
        }

        impl Kind {
            /// The data that it takes.
            pub fn domain(self) -> Domain {
                match self { $(Self::$family => Domain::$domain,)* }
            }
        }

        /// The emission distributions of all states. It dereferences to [`Family`].
        #[derive(Clone, Debug, PartialEq)]
        pub enum Emissions {
            $($(#[$doc])* $family($family),)*
        }

        impl Emissions {
            /// Which family this is.
            pub fn kind(&self) -> Kind {
                match self { $(Self::$family(_) => Kind::$family,)* }
            }

            /// The inner loops, with the constants that depend on no data precomputed.
            pub(crate) fn kernel(&self, effects: &Effects) -> Box<dyn Kernel> {
                match self { $(Self::$family(family) => family.kernel(effects),)* }
            }
        }

        impl Deref for Emissions {
            type Target = dyn Family;

            fn deref(&self) -> &Self::Target {
                match self { $(Self::$family(family) => family,)* }
            }
        }

        impl DerefMut for Emissions {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self { $(Self::$family(family) => family,)* }
            }
        }
    };
}

families! {
    /// One symbol from a list.
    Categorical = "categorical" of Symbols,
    /// Normal numbers, in one or many columns.
    Gaussian = "gaussian" of Numbers,
    /// Counts, in one or many columns.
    Poisson = "poisson" of Counts,
    /// A mixture of normal components.
    Mixture = "gaussian-mixture" of Numbers,
    /// Columns with a distribution each.
    Independent = "independent" of Mixed,
    /// Log-likelihoods from an outside model.
    Scores = "scores" of Scores,
}

impl Emissions {
    /// Whether they are a distribution over observations, as outside scores are not.
    pub fn is_generative(&self) -> bool {
        self.kind().domain() != Domain::Scores
    }

    /// The name of a column, if the family itself names its columns.
    pub fn column_name(&self, column: usize) -> Option<&str> {
        self.column_models().get(column).map(|column| column.name.as_str())
    }

    /// The type of the data that a column takes.
    pub fn column_kind(&self, column: usize) -> ColumnKind {
        match self.column_models().get(column) {
            Some(column) => column.kind(),
            None => self.symbols().cloned().map_or(ColumnKind::Number, ColumnKind::Symbols),
        }
    }

    /// The support of a column, if it has a distribution. Plain symbols and scores have none.
    pub fn support(&self, column: usize) -> Option<Support> {
        self.marginal(0, column).map(|marginal| marginal.support())
    }

    /// The number of columns that have a distribution.
    pub fn distributed_columns(&self) -> usize {
        self.support(0).and(self.columns()).unwrap_or(0)
    }

    /// Why `value` cannot be an observation in any column, if it cannot.
    pub fn objection(&self, value: f64) -> Option<&'static str> {
        self.kind().domain().objection(value)
    }

    /// Why `value` cannot be an observation in `column`, if it cannot. The text follows the value.
    pub fn column_objection(&self, column: usize, value: f64) -> Option<String> {
        match self.column_models().get(column) {
            Some(column) => column.objection(value),
            None => self.objection(value).map(String::from),
        }
    }

    /// Each column that counts successes out of a covariate's trials, with that covariate's name.
    pub fn trials(&self) -> impl Iterator<Item = (usize, &str)> {
        let columns = self.column_models().iter().enumerate();
        columns.filter_map(|(at, column)| Some((at, column.trials_column()?)))
    }
}

/// What every emission family can do with its numbers. A method has a default only where that is
/// right for any family without the feature that it asks about.
pub trait Family: Parameterised {
    /// The columns of numbers in an observation, or `None` for symbols.
    fn columns(&self) -> Option<usize>;

    /// Its columns, if each has a name and a distribution of its own.
    fn column_models(&self) -> &[ColumnModel] {
        &[]
    }

    /// [`Family::column_models`], to change.
    fn column_models_mut(&mut self) -> &mut [ColumnModel] {
        &mut []
    }

    /// The symbols, if an observation is one symbol.
    fn symbols(&self) -> Option<&Names> {
        None
    }

    /// The index of the symbol that stands for any value outside the list.
    fn unknown_symbol(&self) -> Option<usize> {
        None
    }

    /// Replaces the symbols. The tables that are indexed by them are left as they are.
    fn set_symbols(&mut self, _symbols: Names, _unknown: Option<usize>) {}

    /// The probability of each symbol of `column` in `state`. It is empty for a column of numbers.
    fn symbol_probabilities(&self, _state: usize, _column: usize) -> &[f64] {
        &[]
    }

    /// Its multivariate normals, if it is a Gaussian or a mixture.
    fn normals(&self) -> Option<&Gaussian> {
        None
    }

    /// A typical scale for changes to a number that may pass through zero, such as the standard
    /// deviation that goes with a mean.
    fn scale(&self, _entry: Entry) -> Option<f64> {
        None
    }

    /// Checks the sizes that the shapes of its tables are made of.
    fn check_sizes(&self, _states: usize) -> Result<(), ModelError> {
        Ok(())
    }

    /// Checks what is particular to the family, given finite numbers in tables of the right shape.
    fn check(&self) -> Result<(), ModelError> {
        Ok(())
    }

    /// Whether its kernel gives every number its true likelihood, so that data needs no check.
    fn takes_any_number(&self) -> bool {
        false
    }

    /// Whether a likelihood is a density, which may exceed 1, and not a probability.
    fn is_density(&self) -> bool;

    /// A sampler of the observations of `state`, if they are numbers and the family is generative.
    fn source(&self, state: usize) -> Option<Source>;

    /// The distribution of one column in one state, for families of numbers that have one.
    fn marginal(&self, state: usize, column: usize) -> Option<Box<dyn Marginal>>;

    /// The likelihood of `observation` in `state` as a formula with its numbers, for an
    /// explanation. The default is the product of the marginals, which a family of dependent
    /// columns must replace.
    fn working(&self, state: usize, observation: &[f64]) -> Option<String> {
        let known = observation.iter().enumerate().filter(|(_, value)| !value.is_nan());
        let columns: Vec<_> =
            known.filter_map(|(at, &value)| Some((value, self.marginal(state, at)?))).collect();
        let factor = |(value, marginal): &(f64, Box<dyn Marginal>)| {
            let (own, description) =
                (Wide::from_ln(marginal.ln_density(*value)), marginal.description());
            match columns.len() {
                1 => description,
                _ => format!("{} from {description}", significant(own, 5)),
            }
        };
        Some(listed(columns.iter().map(factor), " × ", MOST_SHOWN))
    }

    /// The probability that `state` drew `observation` from each of its components. Without a
    /// mixture it has just one.
    fn responsibilities(&self, _state: usize, _observation: &[f64]) -> Vec<f64> {
        vec![1.0]
    }

    /// The weights and distributions of the components of [`Family::marginal`], if it is a mixture.
    fn components(&self, _state: usize, _column: usize) -> Vec<(f64, Box<dyn Marginal>)> {
        Vec::new()
    }

    /// Replaces each missing number of `row` by its expectation in `state`, given the others.
    fn complete(&self, state: usize, row: &mut [f64]) {
        for (column, value) in row.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            *value = self.marginal(state, column).map_or(f64::NAN, |marginal| marginal.mean());
        }
    }

    /// Statistics of no data.
    fn empty_statistics(&self, effects: &Effects) -> Statistics;

    /// Centres nearer the data, if the moments in `statistics` were taken about points so far from
    /// it that they lost precision.
    fn better_centres(&self, _statistics: &Statistics) -> Option<Vec<f64>> {
        None
    }

    /// Converts `statistics` to moments about other centres.
    fn recentre(&self, _statistics: &mut Statistics, _centres: &[f64]) {}

    /// The expected statistic of `entry` and the expected number of steps behind it, if their ratio
    /// is its M step before freezing, pseudocounts and limits apply.
    fn ratio(&self, statistics: &Statistics, entry: Entry) -> Option<Ratio>;

    /// The derivative of ln P by the link of each entry of `table`, at the numbers that
    /// `statistics` were taken under, as [`super::Packing::gradient`] takes it.
    fn gradient(&self, statistics: &Statistics, effects: &Effects, table: Table) -> Vec<f64>;

    /// The M step: sets its parameters, and the effects on them, to maximise the expected
    /// log-likelihood given `statistics`.
    fn reestimate(
        &mut self,
        statistics: &Statistics,
        effects: &mut Effects,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    );
}

/// Appends one random row to a list of numbers. Constants that its draws share are computed when it
/// is made.
pub type Source = Box<dyn Fn(&mut dyn Rng, &mut Vec<f64>) + Send + Sync>;

/// Rows with one number from each of `samplers`.
fn source_of(samplers: Vec<super::distribution::Sampler>) -> Source {
    Box::new(move |random, out| out.extend(samplers.iter().map(|draw| draw(random))))
}

/// A re-estimated number, as one expected quantity over another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    /// The expected count, sum or sum of squares.
    pub part: f64,
    /// The expected number of steps that it came from.
    pub whole: f64,
}
