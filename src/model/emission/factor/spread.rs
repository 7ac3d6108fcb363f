//! The minimum variance of a factor whose spread depends on covariates.
//!
//! The limit then applies at each step, which no bound on a single coefficient expresses. So the M
//! step first ignores it, and is repeated within [`VaryingSpread::bounds`] if it went too far.

use std::ops::RangeInclusive;

use super::objective::Objective;
use super::observed::Observed;
use crate::math::lanes::LANES;
use crate::model::Rules;

/// The limit applies at the steps where the state has more than this posterior probability. At the
/// others, an effect may be extrapolated to any spread without raising ln P.
const LEAST_WEIGHT: f64 = 0.01;

/// The linear predictor of one state's spread.
pub struct VaryingSpread<'a> {
    objective: &'a Objective<'a>,
    state: usize,
    /// What the predictor may be at any step.
    allowed: RangeInclusive<f64>,
    /// The position of its base among the factor's coefficients. Its effects follow.
    first: usize,
    /// The term of each coefficient, or `None` for the base.
    terms: Vec<Option<usize>>,
}

impl<'a> VaryingSpread<'a> {
    /// It is `None` unless the factor has a limited spread with effects.
    pub fn of(objective: &'a Objective, state: usize, rules: &Rules) -> Option<Self> {
        let factor = objective.factor;
        let varies = |(at, _): &(usize, _)| factor.parameters[*at].varies();
        let (parameter, range) = factor.spread_limit(state, rules).filter(varies)?;
        let (predictor, link) =
            (&factor.parameters[parameter], factor.parameters[parameter].link());
        Some(Self {
            objective,
            state,
            allowed: link.apply(*range.start())..=link.apply(*range.end()),
            first: factor.coefficients().position(|(at, _)| at == parameter)?,
            terms: predictor.coefficients.iter().map(|it| it.term).collect(),
        })
    }

    /// Whether the coefficients `linked` pass the limit at some step.
    pub fn is_exceeded(&self, linked: &[f64]) -> bool {
        let mut is_exceeded = false;
        self.each_step(linked, |predicted, _| is_exceeded |= !self.allowed.contains(&predicted));
        is_exceeded
    }

    /// The positions of the spread's coefficients, each with bounds around its value in `linked`.
    /// Each gets an equal share of the distance to the limit, so all can move at once.
    pub fn bounds(&self, linked: &[f64]) -> impl Iterator<Item = (usize, (f64, f64))> + use<> {
        let count = self.terms.len();
        let mut bounds = vec![(f64::NEG_INFINITY, f64::INFINITY); count];
        self.each_step(linked, |predicted, term| {
            let down = (self.allowed.start() - predicted).min(0.0) / count as f64;
            let up = (self.allowed.end() - predicted).max(0.0) / count as f64;
            for (at, bound) in bounds.iter_mut().enumerate().filter(|it| term(it.0) != 0.0) {
                let [a, b] = [down, up].map(|change| linked[self.first + at] + change / term(at));
                *bound = (bound.0.max(a.min(b)), bound.1.min(a.max(b)));
            }
        });
        (self.first..).zip(bounds)
    }

    /// Visits the state's steps, with the predictor and the term of each of its coefficients.
    #[inline]
    fn each_step(&self, linked: &[f64], mut visit: impl FnMut(f64, &dyn Fn(usize) -> f64)) {
        let states = self.objective.factor.states();
        // A state that has almost no steps is the likeliest to narrow onto one.
        let least = LEAST_WEIGHT * self.objective.statistics.weight(self.state).min(1.0);
        for (_, sample) in &self.objective.statistics.samples {
            let Observed { values, terms, .. } = &sample.observed;
            for (row, values) in values.iter().enumerate() {
                let mut predicted = [linked[self.first]; LANES];
                for (term, slope) in self.terms.iter().flatten().zip(&linked[self.first + 1..]) {
                    let terms = &terms[*term][row].0;
                    predicted.iter_mut().zip(terms).for_each(|(sum, term)| *sum += slope * term);
                }
                let weights = &sample.weights[row * states + self.state].0;
                let is_held = |&lane: &usize| weights[lane] > least && !values.0[lane].is_nan();
                for lane in (0..LANES).filter(is_held) {
                    let term = |at: usize| self.terms[at].map_or(1.0, |it| terms[it][row].0[lane]);
                    visit(predicted[lane], &term);
                }
            }
        }
    }
}
