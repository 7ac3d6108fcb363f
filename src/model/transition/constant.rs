//! One transition matrix for every step. It is the engine's fast path, in `engine/operator/`.

use crate::model::{Constraint, Definition, Dimension, Parameter, Section, Table};

#[expect(non_upper_case_globals, reason = "it is used like the variant of an enum")]
impl Table {
    /// A: a column for each next state.
    pub const Transitions: Self = Self::new(Section::Chain, TRANSITIONS.key);
}

pub(super) const TRANSITIONS: Definition = Definition::new(
    "transitions",
    "A",
    Constraint::Simplex,
    "The chance that a step in {state} leads to {column}.",
)
.labelled("a");

pub(super) fn parameter() -> Parameter {
    Parameter::new(TRANSITIONS, [Dimension::States]).with_effects()
}
