//! Models and sequences: plain data and its checks, independent of inference and of files.
//!
//! Steps, states and symbols are counted from 0 here. Only what users read counts from 1.

mod chain;
mod check;
mod choices;
mod codes;
mod column;
pub mod distribution;
mod edit;
mod effects;
pub(crate) mod emission;
mod entry;
mod estimate;
mod frozen;
pub mod limits;
mod names;
mod observed;
mod packing;
mod parameter;
mod reading;
mod sequence;
mod step;
mod tables;
pub mod term;
mod text;
mod times;
mod transition;

pub(crate) use chain::stationary_gradient;
pub use check::ModelError;
pub(crate) use check::check_count;
pub(crate) use choices::choices;
pub use codes::{Codes, Segment, SegmentSupport};
pub use column::{Column, ColumnKind, Datum};
pub use distribution::DistributionChoice;
pub(crate) use edit::Excerpt;
pub use edit::{Axis, Removal, parse_number};
pub use effects::{Covariate, Effect, Effects};
pub(crate) use emission::Ratio;
pub use emission::{
    Categorical, ColumnModel, ColumnParameter, Covariance, Domain, Emissions, Family, Gaussian,
    Independent, Kind, Marginal, Mixture, Poisson, Scores, Source, Trials,
};
pub use entry::{Entry, Frozen, Part, Section, Table};
pub(crate) use estimate::simplex_gradient;
pub(crate) use estimate::{NO_DATA, Remark, Rules, Statistics};
pub use frozen::frozen_parts;
pub use names::Names;
pub(crate) use names::nearest;
pub use packing::Packing;
pub use parameter::{Constraint, Definition, Dimension, Link, Parameter, Role, Sharing};
pub(crate) use parameter::{Parameterised, Storage};
pub use reading::{MissingCovariates, Reading, Split, Transform};
pub use sequence::{Covariates, Observation, Sequence, Values};
pub(crate) use step::StepModel;
pub(crate) use text::{counted, is_unprintable, listed, printable, quoted};
pub use times::{Times, are_dates};
pub(crate) use transition::VaryingTransitions;
pub use transition::{DurationKind, Durations, Rates, Transitions};
pub(crate) use transition::{Hazard, MoveError, VaryingStatistics};

use crate::math::{Matrix, OutOfMemory, memory};

/// A hidden Markov model, or a semi-Markov one.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// A title to display.
    pub name: Option<String>,
    /// What the model is about.
    pub description: Option<String>,
    /// The hidden states, in the user's order.
    pub states: Names,
    /// P(the first state is i).
    pub start: Vec<f64>,
    /// Whether `start` is tied to the transitions, as their stationary distribution.
    pub stationary: bool,
    /// How the state moves from one step to the next.
    pub transitions: Transitions,
    /// P(the sequence stops | the state is i). Each completes its row of `transitions`.
    pub end: Option<Vec<f64>>,
    /// False if the rows are weights that need not sum to 1.
    pub normalized: bool,
    /// The distribution of the observations in each state.
    pub emissions: Emissions,
    /// The effects of covariates on the numbers above.
    pub effects: Effects,
    /// How this model reads data files.
    pub reading: Reading,
}

impl Model {
    /// A model with no name, no `end` and no effects. A plain matrix will do for `transitions`.
    pub fn new(
        states: Names,
        start: Vec<f64>,
        transitions: impl Into<Transitions>,
        emissions: Emissions,
    ) -> Self {
        let mut effects = Effects::default();
        for (_, name) in emissions.trials() {
            effects.term(name);
        }
        Self {
            name: None,
            description: None,
            states,
            start,
            stationary: false,
            transitions: transitions.into(),
            end: None,
            normalized: true,
            emissions,
            effects,
            reading: Reading::default(),
        }
    }

    /// The symbols, if the model is over symbols.
    pub fn symbols(&self) -> Option<&Names> {
        self.emissions.symbols()
    }

    /// The normals of a Gaussian or mixture model.
    pub fn normals(&self) -> Option<&Gaussian> {
        self.emissions.normals()
    }

    /// A model of one state and one symbol, for code that needs a model before a real one is
    /// loaded.
    pub(crate) fn placeholder(name: &str) -> Self {
        let (one, certain) = (Names::new([name]), Matrix::filled(1, 1, 1.0));
        let emissions = Emissions::Categorical(Categorical::new(one.clone(), certain.clone()));
        Self::new(one, vec![1.0], certain, emissions)
    }

    /// The terms that its data must supply as covariates: those of effects, and columns of trials.
    pub fn terms(&self) -> &[Covariate] {
        &self.effects.terms
    }

    /// Checks that there is memory for this many more `copies` of the parameters, since a clone
    /// that fails aborts.
    pub(crate) fn ensure_room(&self, copies: usize) -> Result<(), OutOfMemory> {
        let width: usize = self.tables().into_iter().map(|table| self.width(table)).sum();
        memory::ensure_room((self.states.len() * width * size_of::<f64>()).saturating_mul(copies))
    }
}

/// How well a model explains data, with the usual penalties for its size. Lower criteria are
/// better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Criteria {
    /// ln P(data).
    pub log_likelihood: f64,
    /// The model's free parameters.
    pub parameters: usize,
    /// The steps in the data.
    pub steps: usize,
}

impl Criteria {
    /// Akaike's information criterion.
    pub fn aic(&self) -> f64 {
        2.0 * (self.parameters as f64 - self.log_likelihood)
    }

    /// The Bayesian information criterion.
    pub fn bic(&self) -> f64 {
        self.parameters as f64 * (self.steps as f64).ln() - 2.0 * self.log_likelihood
    }
}
