//! The transition operator: how weight passes from one step's slots to the next step's.
//!
//! A slot is a state, or for a semi-Markov model a state and the steps already spent in it. The
//! backward recursion is the forward one on the transposed matrix, so each direction has its own
//! [`Operator`].

mod counting;
mod durations;
mod endings;
mod matrix;

use std::sync::OnceLock;

pub use counting::{AgeFactors, XiFactors, dot};
pub use durations::{DurationOperator, StateHazards};
pub use endings::DurationEnd;
use matrix::TransitionMatrix;

use super::Engine;
use super::arithmetic::{MaxPlus, Semiring};
use crate::math::lanes::LANES;
use crate::math::pick::PickTable;
use crate::math::{OutOfMemory, Wide, memory};
use crate::model::Model;

/// The direction in which a recursion runs through time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// One arithmetic's operator for each direction, made when first needed.
pub type Cache<W> = [OnceLock<Result<Box<Operator<W>>, OutOfMemory>>; 2];

/// A model's operators in every arithmetic.
#[derive(Default)]
pub struct OperatorCache {
    pub plain: Cache<f64>,
    pub wide: Cache<Wide>,
    pub logs: Cache<f64>,
    pub grid_logs: Cache<f64>,
}

/// A model's start, transitions, durations and end, for one direction and one arithmetic.
pub struct Operator<W> {
    pub states: usize,
    pub ages: usize,
    pub direction: Direction,
    /// Each slot's weight before the first step in this direction.
    pub opening: Vec<W>,
    /// Each slot's weight after the last step in this direction.
    pub closing: Vec<W>,
    pub matrix: TransitionMatrix<W>,
    pub durations: Option<DurationOperator<W>>,
    /// The transposed matrix, for Viterbi's backtrace in lanes.
    columns: OnceLock<PickTable>,
}

impl Engine {
    pub(super) fn operator<R: Semiring>(
        &self,
        semiring: R,
        direction: Direction,
    ) -> Result<&Operator<R::Weight>, OutOfMemory> {
        let cached = &semiring.cache(&self.compiled.operators)[direction as usize];
        let operator = cached.get_or_init(|| {
            Operator::new(self.model(), self.ages(), semiring, direction).map(Box::new)
        });
        operator.as_deref().map_err(|&error| error)
    }
}

impl<W: Copy + PartialEq> Operator<W> {
    fn new<R: Semiring<Weight = W>>(
        model: &Model,
        ages: usize,
        semiring: R,
        direction: Direction,
    ) -> Result<Self, OutOfMemory> {
        let states = model.states.len();
        let weight = |value: f64| semiring.weight(Wide::from(value));
        let mut start = memory::filled(R::ZERO, states * ages)?;
        start.iter_mut().step_by(ages).zip(&model.start).for_each(|(to, &p)| *to = weight(p));
        // The last stay is cut off by the end of the data, so it may have any age.
        let mut end = memory::filled(R::ONE, states * ages)?;
        end.iter_mut().zip(model.end.iter().flatten()).for_each(|(to, &p)| *to = weight(p));
        let (opening, closing) =
            if direction == Direction::Forward { (start, end) } else { (end, start) };
        let durations = model
            .transitions
            .durations()
            .map(|distribution| DurationOperator::new(distribution, states, semiring, direction));
        let matrix = TransitionMatrix::new(model.transitions.matrix(), direction, |probability| {
            semiring.transition_weight(probability.into())
        })?;
        Ok(Self {
            states,
            ages,
            direction,
            opening,
            closing,
            matrix,
            durations: durations.transpose()?,
            columns: OnceLock::new(),
        })
    }

    pub fn slots(&self) -> usize {
        self.opening.len()
    }

    /// The multiplications in one step.
    pub fn cost(&self) -> usize {
        self.matrix.arcs() + 4 * self.slots()
    }

    /// The weight of the transition from `source` to `target`, in a forward operator.
    #[inline]
    pub fn between<R: Semiring<Weight = W>>(&self, source: usize, target: usize) -> W {
        self.matrix.between(source, target).unwrap_or(R::ZERO)
    }

    /// Visits each state with a transition into `state`, in a forward operator.
    #[inline(always)]
    pub fn moves_into(&self, state: usize, visit: impl FnMut(usize, W)) {
        self.matrix.sources(state, visit);
    }

    /// Visits each slot that may lead to `slot`, lowest first, with the weight of that move, in a
    /// forward operator.
    #[inline(always)]
    pub fn sources<R: Semiring<Weight = W>>(&self, slot: usize, visit: impl FnMut(usize, W)) {
        match &self.durations {
            None => self.matrix.sources(slot, visit),
            Some(durations) => durations.sources::<R>(&self.matrix, slot, visit),
        }
    }
}

impl Operator<f64> {
    /// The transposed matrix of a max-plus operator, if it has no durations and is dense or small.
    pub fn columns(&self) -> Option<&PickTable> {
        let is_whole = self.states <= LANES || self.matrix.arcs() == self.states.pow(2);
        let entry = |target, source| self.between::<MaxPlus>(source, target);
        (is_whole && self.durations.is_none())
            .then(|| self.columns.get_or_init(|| PickTable::new(self.states, self.states, entry)))
    }
}
