//! The one description of each parameter. Files, checks, editing, freezing, restarts, explanations
//! and the optimiser all read this description, so none of them needs to know a model's family.

use super::{Names, Table, limits};
use crate::math::Matrix;

/// The values that a parameter may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Any number.
    Real,
    /// Radians.
    Angle,
    /// Above 0, or also 0 if the range allows it. A zero stays zero in training.
    Positive,
    /// From 0 to 1, each entry by itself.
    UnitInterval,
    /// Probabilities that sum to 1: along each state's row, or over the states if each has one.
    Simplex,
    /// Symmetric, positive definite matrices, over the last two dimensions.
    Covariance,
}

impl Constraint {
    /// The scale on which the parameter is unconstrained, and on which effects add up.
    pub fn link(self) -> Link {
        match self {
            Self::Real | Self::Angle | Self::Covariance => Link::Identity,
            Self::Positive | Self::Simplex => Link::Log,
            Self::UnitInterval => Link::Logit,
        }
    }
}

/// A map from a parameter's values onto the real line. The entries of a simplex use `Log`, and are
/// scaled to sum to 1 on the way back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// x
    Identity,
    /// ln x
    Log,
    /// ln(x / (1 − x))
    Logit,
}

impl Link {
    /// `value` on the unconstrained scale.
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log => value.ln(),
            Self::Logit => value.ln() - (-value).ln_1p(),
        }
    }

    /// The value that `linked` stands for.
    pub fn invert(self, linked: f64) -> f64 {
        match self {
            Self::Identity => linked,
            Self::Log => linked.exp(),
            Self::Logit => 1.0 / (1.0 + (-linked).exp()),
        }
    }

    /// The derivative of a value with respect to its link, at `value`.
    pub fn slope(self, value: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Log => value,
            Self::Logit => value * (1.0 - value),
        }
    }
}

/// What a parameter does to a distribution. Starting values and state names depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Raising it raises the values, as a mean or a rate does.
    Location,
    /// It sets how widely the values vary.
    Spread,
    /// Anything else that is estimated.
    Other,
    /// It is given by the user, and never estimated.
    Given,
}

/// What is true of a parameter in every model that has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Definition {
    /// Its key in a model file, such as `sd`.
    pub key: &'static str,
    /// Its letter in formulas, such as `σ`. It may be empty.
    pub symbol: &'static str,
    /// The short name of one entry, such as `sd` in `sd(high, wind)`.
    pub label: &'static str,
    /// A sentence on what one entry is, in which `{state}` and `{column}` stand for its row and
    /// column, and `{of}` for " of" and the column, if it has a name.
    pub meaning: &'static str,
    /// The values that it may take.
    pub constraint: Constraint,
    /// What it does to its distribution.
    pub role: Role,
    /// The least and the greatest value that a model may hold.
    pub range: (f64, f64),
    /// Where an estimate stops, if the data would drive it further.
    pub limits: (f64, f64),
}

impl Definition {
    /// A parameter with the widest range that its constraint allows, labelled by its key.
    pub const fn new(
        key: &'static str,
        symbol: &'static str,
        constraint: Constraint,
        meaning: &'static str,
    ) -> Self {
        let range = match constraint {
            Constraint::Real | Constraint::Angle => (-limits::MAGNITUDE, limits::MAGNITUDE),
            Constraint::Positive => (1e-300, f64::MAX),
            Constraint::UnitInterval => (0.0, 1.0),
            // A row that is over 1 is reported by its sum, which gives the more useful message.
            Constraint::Simplex => (0.0, f64::MAX),
            Constraint::Covariance => (f64::MIN, f64::MAX),
        };
        Self {
            key,
            symbol,
            label: key,
            meaning,
            constraint,
            role: Role::Other,
            range,
            limits: range,
        }
    }

    /// This definition, with another label for its entries.
    pub const fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// This definition, with a role.
    pub const fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// This definition, with another range. The limits of estimates become that range too.
    pub const fn within(self, least: f64, greatest: f64) -> Self {
        Self { range: (least, greatest), limits: (least, greatest), ..self }
    }

    /// This definition, with limits on estimates that are narrower than its range.
    pub const fn limited(self, least: f64, greatest: f64) -> Self {
        Self { limits: (least, greatest), ..self }
    }
}

/// One level of nesting within a state's row.
#[derive(Clone, Debug, PartialEq)]
pub enum Dimension {
    /// The model's states, as the targets of a move.
    States,
    /// The model's symbols.
    Symbols,
    /// The symbols of one categorical column.
    Levels(Names),
    /// This many components of a mixture.
    Components(usize),
    /// This many columns of the data.
    Columns(usize),
    /// Durations from 1 up to this.
    Durations(usize),
}

/// Which of a parameter's numbers are bound to be equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Each number is free.
    Separate,
    /// They are all one number, which a file states once.
    Scalar,
    /// They repeat in blocks of this size, as one covariance matrix does for all states.
    Tied(usize),
}

impl Sharing {
    /// How often the numbers repeat, if they do.
    pub fn period(self) -> Option<usize> {
        match self {
            Self::Separate => None,
            Self::Scalar => Some(1),
            Self::Tied(size) => Some(size),
        }
    }
}

/// One table of one model's numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// What is true of it in every model.
    pub definition: Definition,
    /// How a state's row is nested, from the outside in. With none, each state has one number.
    pub shape: Vec<Dimension>,
    /// Which of its numbers are bound to be equal.
    pub sharing: Sharing,
    /// Why the diagonal must be 0, if it must.
    pub zero_diagonal: Option<&'static str>,
    /// Whether covariates may have effects on it.
    pub takes_effects: bool,
}

impl Parameter {
    /// A parameter with separate numbers and no effects.
    pub fn new(definition: Definition, shape: impl Into<Vec<Dimension>>) -> Self {
        let (shape, sharing) = (shape.into(), Sharing::Separate);
        Self { definition, shape, sharing, zero_diagonal: None, takes_effects: false }
    }

    /// This parameter, allowing the effects of covariates.
    pub fn with_effects(self) -> Self {
        Self { takes_effects: true, ..self }
    }

    /// Whether it holds probabilities that sum to 1, or the weights that stand for them.
    pub fn is_simplex(&self) -> bool {
        self.definition.constraint == Constraint::Simplex
    }

    /// Whether its numbers each lie between 0 and 1.
    pub fn is_probability(&self) -> bool {
        self.is_simplex() || self.definition.constraint == Constraint::UnitInterval
    }

    /// `subject`, the name of one of its entries, on the scale that effects act on: "the log of
    /// rate(low)".
    pub fn on_link_scale(&self, subject: &str) -> String {
        match self.definition.constraint {
            Constraint::Positive => format!("the log of {subject}"),
            Constraint::UnitInterval | Constraint::Simplex => format!("the log-odds of {subject}"),
            _ => subject.into(),
        }
    }

    /// The side of each matrix, if it holds covariance matrices.
    pub fn covariance_side(&self) -> Option<usize> {
        match (self.definition.constraint, self.shape.last()) {
            (Constraint::Covariance, Some(&Dimension::Columns(side))) => Some(side),
            _ => None,
        }
    }
}

/// A part of a model that holds parameters, and describes them.
pub trait Parameterised {
    /// Its tables, in the order of the file.
    fn tables(&self) -> Vec<Table>;

    /// The description of `table`, if it is one of its own.
    fn parameter(&self, table: Table) -> Option<Parameter>;

    /// The numbers of `table`, if it is one of its own.
    fn storage(&self, table: Table) -> Option<&dyn Storage>;

    /// The numbers of `table`, to change.
    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage>;
}

/// Where a table's numbers are kept: a list with one for each state, or a matrix with a row for
/// each.
pub trait Storage {
    /// The numbers, row after row. A sparse matrix is expanded, as by [`Matrix::flat`].
    fn numbers(&self) -> &[f64];

    /// The numbers, to change.
    fn numbers_mut(&mut self) -> &mut [f64];

    /// The row of `state`, in a model of this many `states`, to change.
    fn row_mut(&mut self, state: usize, states: usize) -> &mut [f64] {
        let width = self.count() / states;
        &mut self.numbers_mut()[state * width..][..width]
    }

    /// The matrix, if it is one. Reading a large one by its rows is cheaper than
    /// [`Storage::numbers`].
    fn matrix(&self) -> Option<&Matrix> {
        None
    }

    /// The matrix, to change.
    fn matrix_mut(&mut self) -> Option<&mut Matrix> {
        None
    }

    /// How many numbers there are.
    fn count(&self) -> usize {
        self.matrix().map_or_else(|| self.numbers().len(), |it| it.height() * it.width())
    }

    /// Replaces the numbers with rows of `width`.
    fn replace(&mut self, width: usize, numbers: Vec<f64>);
}

impl Storage for Vec<f64> {
    fn numbers(&self) -> &[f64] {
        self
    }

    fn numbers_mut(&mut self) -> &mut [f64] {
        self
    }

    fn replace(&mut self, _: usize, numbers: Vec<f64>) {
        *self = numbers;
    }
}

impl Storage for Matrix {
    fn numbers(&self) -> &[f64] {
        self.flat()
    }

    fn numbers_mut(&mut self) -> &mut [f64] {
        self.flat_mut()
    }

    fn row_mut(&mut self, state: usize, _: usize) -> &mut [f64] {
        self.row_mut(state)
    }

    fn matrix(&self) -> Option<&Matrix> {
        Some(self)
    }

    fn matrix_mut(&mut self) -> Option<&mut Matrix> {
        Some(self)
    }

    fn replace(&mut self, width: usize, numbers: Vec<f64>) {
        *self = Self::from_flat(width, numbers);
    }
}
