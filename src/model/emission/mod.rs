//! How a step's likelihood is made. A family implements [`Family`] for its numbers, and has a
//! [`Kernel`] for its inner loops. A new distribution of one column needs no new family: see
//! [`super::distribution`].

mod categorical;
mod factor;
mod gaussian;
mod independent;
mod kernel;
mod lookup;
mod mixture;
mod poisson;
mod scores;

use std::ops::{Deref, DerefMut};

pub use categorical::Categorical;
pub(crate) use factor::FactorStatistics;
pub use gaussian::{Covariance, Gaussian};
pub use independent::{ColumnModel, ColumnParameter, Independent, Trials};
pub(crate) use kernel::{Kernel, Run, Strip, on_grid, round_to_grid, split_logs};
pub use mixture::Mixture;
pub use poisson::Poisson;
use rand::Rng;
pub use scores::Scores;

pub use super::distribution::Marginal;
use super::{Effects, Entry, ModelError, Parameterised, Remark, Rules, Statistics, Table, choices};

macro_rules! families {
    ($($(#[$doc:meta])* $family:ident = $name:literal,)*) => {
        choices! {
            /// Which family of emissions, by its name in files and flags.
            Kind { $($(#[$doc])* $family = $name,)* }
        }

        /// What the states show. It dereferences to [`Family`].
        #[derive(Clone, Debug, PartialEq)]
        pub enum Emissions {
            $($(#[$doc])* $family($family),)*
        }

        impl Emissions {
            /// Which family this is.
            pub fn kind(&self) -> Kind {
                match self { $(Self::$family(_) => Kind::$family,)* }
            }

            /// The inner loops, with the constants that depend on no data worked out.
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
    Categorical = "categorical",
    /// Normal numbers, in one or many columns.
    Gaussian = "gaussian",
    /// Counts, in one or many columns.
    Poisson = "poisson",
    /// A mixture of normal components.
    Mixture = "gaussian-mixture",
    /// Columns with a distribution each.
    Independent = "independent",
    /// Log-likelihoods from an outside model.
    Scores = "scores",
}

/// What every emission family can do with its numbers.
pub trait Family: Parameterised {
    /// The columns of numbers in an observation, or `None` for symbols.
    fn columns(&self) -> Option<usize>;

    /// The name of a column, if the family itself names its columns.
    fn column_name(&self, _column: usize) -> Option<&str> {
        None
    }

    /// Each column that counts successes out of a covariate's trials, with that covariate's name.
    fn trials(&self) -> Vec<(usize, &str)> {
        Vec::new()
    }

    /// The size of a notable change in a number that may pass through zero, such as the standard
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

    /// Why `value` cannot be an observation in any column, if it cannot.
    fn objection(&self, value: f64) -> Option<&'static str> {
        (value.abs() > super::limits::MAGNITUDE).then_some("is past the limit of 1e140")
    }

    /// Why `value` cannot be an observation in `column`, if it cannot. The text follows the value.
    fn column_objection(&self, _column: usize, value: f64) -> Option<String> {
        self.objection(value).map(String::from)
    }

    /// Whether a likelihood is a density, which may exceed 1, and not a probability.
    fn is_density(&self) -> bool {
        false
    }

    /// Random rows of numbers from `state`, if the family has numbers and can make them.
    fn source(&self, _state: usize) -> Option<Source> {
        None
    }

    /// The distribution of one column in one state, for families of numbers that have one.
    fn marginal(&self, _state: usize, _column: usize) -> Option<Box<dyn Marginal>> {
        None
    }

    /// The weights and distributions that [`Family::marginal`] blends, if it is a mixture.
    fn components(&self, _state: usize, _column: usize) -> Vec<(f64, Box<dyn Marginal>)> {
        Vec::new()
    }

    /// What the missing numbers of `row` are expected to be in `state`, given the others.
    fn complete(&self, state: usize, row: &mut [f64]) {
        for (column, value) in row.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            *value = self.marginal(state, column).map_or(f64::NAN, |marginal| marginal.mean());
        }
    }

    /// Statistics of no data.
    fn empty_statistics(&self, effects: &Effects) -> Statistics;

    /// Centres nearer the data, if the moments in `sums` were taken about points so far from it that
    /// they lost digits.
    fn better_centres(&self, _sums: &Statistics) -> Option<Vec<f64>> {
        None
    }

    /// Converts `sums` to moments about other centres.
    fn recentre(&self, _sums: &mut Statistics, _centres: &[f64]) {}

    /// The expected amount of data behind an entry, and the entry's statistic, whose ratio is the
    /// entry's new value before any rule applies.
    fn ratio(&self, sums: &Statistics, entry: Entry) -> Option<Ratio>;

    /// The derivative of ln P by the link of each entry of `table`, at the numbers that `sums` were
    /// taken under, as [`super::Packing::gradient`] takes it.
    fn gradient(&self, sums: &Statistics, effects: &Effects, table: Table) -> Vec<f64>;

    /// The M step: moves its numbers, and the effects on them, to those that explain `sums` best.
    fn reestimate(
        &mut self,
        sums: &Statistics,
        effects: &mut Effects,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    );
}

/// Adds one random row to a list of numbers. What its draws share is worked out beforehand.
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
