//! Continuous time. The move into a step is P = exp(Q·Δt), where Δt is the time since the last
//! step.
//!
//! Entering a state d whose time of entry is exact has the density Σₖ P(i, k) × q(k, d).
//!
//! Training treats the path between two steps as missing data. Given a step's ξ, the expected time
//! in each state and the expected jumps between states are one derivative of the exponential.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::covariates::rate;
use crate::math::exponential::{Exponential, Number, SHORT_TIME_EXPONENT};
use crate::math::lanes::{self, LANES, Vector};
use crate::math::{Matrix, Wide};
use crate::model::emission::Strip;
use crate::model::{
    Constraint, Definition, Dimension, Model, ModelError, Parameter, Part, Section, Sequence,
    Table, Times, limits, quoted,
};

#[expect(non_upper_case_globals, reason = "it is used like the variant of an enum")]
impl Table {
    /// Q without its diagonal: a column for each next state.
    pub const TransitionRates: Self = Self::new(Section::Chain, RATES.key);
}

const RATES: Definition = Definition::new(
    "rates",
    "Q",
    Constraint::Positive,
    "The rate of moving from {state} to {column}, for each unit of time.",
)
.labelled("q")
.within(0.0, limits::MAGNITUDE);

pub(super) fn parameter() -> Parameter {
    Parameter {
        zero_diagonal: Some("the rate of leaving a state is the sum of the rest of its row"),
        ..Parameter::new(RATES, [Dimension::States]).with_effects()
    }
}

/// The generator of a Markov chain in continuous time.
#[derive(Clone, Debug, PartialEq)]
pub struct Rates {
    /// The rate of moving from i to j, at row i and column j. The diagonal is 0.
    pub matrix: Matrix,
    /// The absorbing states whose time of entry is known exactly.
    pub exact: Vec<usize>,
}

impl Rates {
    /// exp(Q·`time`): P(state j after that time | state i now). `exact` plays no part.
    pub fn over(&self, time: f64) -> Matrix {
        let structure = Structure::new(&Self { exact: Vec::new(), ..self.clone() });
        let logs: Vec<Vector> =
            self.matrix.flat().iter().map(|rate| Vector::all(rate.ln())).collect();
        let weights = dispatch!(Level::new(), simd => {
            let mut interval = Interval::new(&structure, f64x8::splat(simd, 0.0));
            interval.set(structure.states, &logs, f64x8::splat(simd, time.clamp(0.0, limits::MAGNITUDE)));
            interval.weights.iter().map(|weight| weight[0]).collect()
        });
        Matrix::from_flat(structure.states, weights)
    }

    /// Gives a `new` state rates to every other, and from every one that is not absorbing. Each is
    /// a `share` of the largest rate, since training could never raise a zero.
    pub(in crate::model) fn connect(&mut self, new: usize, share: f64) {
        let largest = self.matrix.flat().iter().copied().fold(0.0, f64::max);
        let rate = share * if largest > 0.0 { largest } else { 1.0 };
        for (state, row) in self.matrix.rows_mut().enumerate() {
            if state == new {
                row.fill(rate);
            }
            let is_absorbing = row.iter().all(|&rate| rate == 0.0);
            row[new] = if state == new || is_absorbing { 0.0 } else { rate };
        }
    }

    pub(super) fn check_combination(&self, model: &Model) -> Result<(), ModelError> {
        if model.end.is_some() {
            let problem = "`end` does not combine with `rates`: use an absorbing state";
            return Err(ModelError::new(Part::Table(Table::End), problem));
        }
        if !model.normalized {
            return Err(ModelError::general("`normalized = false` does not combine with `rates`"));
        }
        Ok(())
    }

    /// Checks that the exact states are absorbing.
    pub(in crate::model) fn check_exact(&self, model: &Model) -> Result<(), ModelError> {
        for &state in &self.exact {
            let missing = || ModelError::general("`exact` names a state that the model lacks");
            let (name, row) =
                model.states.get(state).zip(self.matrix.rows().nth(state)).ok_or_else(missing)?;
            if row.iter().any(|&rate| rate != 0.0) {
                let name = quoted(name);
                let problem =
                    format!("{name} is in `exact`, so it must be absorbing: its rates must be 0");
                return Err(ModelError::new(Part::Row(Table::TransitionRates, state), problem));
            }
        }
        Ok(())
    }
}

/// The time of each step, if it has times that are numbers or dates.
pub fn times(sequence: &Sequence) -> Option<&[f64]> {
    sequence.times.as_ref().and_then(Times::numbers)
}

/// Δt in each row of a strip. It is 0 where there is no move.
pub fn intervals_in(strip: &Strip) -> Vec<Vector> {
    let mut intervals = vec![Vector::default(); strip.rows];
    for (lane, run) in strip.runs.iter().enumerate() {
        let times = times(run.sequence).unwrap_or_default();
        for (row, cell) in intervals.iter_mut().take(run.len).enumerate() {
            let step = run.step(row, strip.reversed);
            if (1..times.len()).contains(&step) {
                cell.0[lane] = (times[step] - times[step - 1]).max(0.0);
            }
        }
    }
    intervals
}

/// A lane with a smaller probability than this is computed again in wide numbers.
const LEAST_PLAIN: f64 = 1e-140;

/// Which states are exact, and which states are reachable from each.
#[derive(Clone, Debug)]
pub struct Structure {
    states: usize,
    is_exact: Vec<bool>,
    is_reachable: Vec<bool>,
}

impl Structure {
    pub fn new(rates: &Rates) -> Self {
        let states = rates.matrix.height();
        let linked = |(at, &rate): (usize, &f64)| rate > 0.0 || at % (states + 1) == 0;
        let mut is_reachable: Vec<bool> =
            rates.matrix.flat().iter().enumerate().map(linked).collect();
        // Warshall's transitive closure.
        for through in 0..states {
            for from in 0..states {
                if is_reachable[from * states + through] {
                    (0..states).for_each(|to| {
                        is_reachable[from * states + to] |= is_reachable[through * states + to]
                    });
                }
            }
        }
        let is_exact = (0..states).map(|state| rates.exact.contains(&state)).collect();
        Self { states, is_exact, is_reachable }
    }
}

/// The move over one interval, or over eight side by side.
pub struct Interval<'a, T> {
    structure: &'a Structure,
    exponential: Exponential<T>,
    /// The weight of each move: a probability, or into an exact state a density.
    pub weights: Vec<T>,
    /// The expected jumps, with the expected time in each state on the diagonal.
    expected: Vec<T>,
}

impl<'a, T: Number> Interval<'a, T> {
    #[inline(always)]
    pub fn new(structure: &'a Structure, zero: T) -> Self {
        let blank = vec![zero; structure.states.pow(2)];
        let exponential = Exponential::new(structure.states, zero);
        Self { structure, exponential, weights: blank.clone(), expected: blank }
    }

    /// Computes exp(Q·Δt), and then the densities of entering the exact states.
    #[inline(always)]
    fn compute_weights(&mut self, states: usize) {
        self.exponential.compute::<false>(states);
        let Exponential { value, generator, time, .. } = &self.exponential;
        self.weights.copy_from_slice(value);
        for exact in (0..states).filter(|&state| self.structure.is_exact[state]) {
            for from in (0..states).filter(|&from| from != exact) {
                let mut density = time.like(0.0);
                for last in (0..states).filter(|&last| last != exact) {
                    density = value[from * states + last]
                        .times_plus(generator[last * states + exact], density);
                }
                self.weights[from * states + exact] = density;
            }
        }
    }

    /// Computes `expected`, which must hold ξ. The weights must be up to date.
    #[inline(always)]
    fn compute_expected(&mut self, states: usize) {
        let (is_exact, zero) = (&self.structure.is_exact, self.exponential.time.like(0.0));
        let Exponential { generator, direction, .. } = &mut self.exponential;
        // The derivative of ln P(data) by each weight is ξ ÷ weight.
        let slopes = &mut self.expected;
        for (slope, &weight) in slopes.iter_mut().zip(&self.weights) {
            *slope = slope.over(weight);
        }
        for from in 0..states {
            for to in 0..states {
                let mut slope = zero;
                if !is_exact[from] && !is_exact[to] {
                    slope = slopes[from * states + to];
                    for exact in (0..states).filter(|&state| is_exact[state]) {
                        slope = slopes[from * states + exact]
                            .times_plus(generator[to * states + exact], slope);
                    }
                }
                direction[to * states + from] = slope;
            }
        }
        self.exponential.compute::<true>(states);
        let Exponential { generator, value, derivative, direction: integrals, .. } =
            &mut self.exponential;
        for from in 0..states {
            for to in 0..states {
                let mut integral = derivative[to * states + from];
                // The jump into an exact state comes at the end of the interval.
                for first in (0..states).filter(|&first| is_exact[to] && !is_exact[first]) {
                    integral = slopes[first * states + to]
                        .times_plus(value[first * states + from], integral);
                }
                integrals[from * states + to] = if from == to {
                    derivative[from * (states + 1)]
                } else {
                    integral.times(generator[from * states + to])
                };
            }
        }
        slopes.copy_from_slice(integrals);
    }
}

impl<'a, S: Simd> Interval<'a, f64x8<S>> {
    /// Computes the weights, from the logs of the rates and the length of the interval.
    #[inline(always)]
    pub fn set(&mut self, states: usize, log_rates: &[Vector], length: f64x8<S>) {
        let (simd, generator) = (length.simd, &mut self.exponential.generator);
        let mut fastest = length.like(0.0);
        for from in 0..states {
            let mut exit = length.like(0.0);
            for at in from * states..(from + 1) * states {
                generator[at] = rate(log_rates[at].load(simd));
                exit += generator[at];
            }
            (generator[from * (states + 1)], fastest) = (exit, fastest.max(exit));
        }
        for state in 0..states {
            generator[state * (states + 1)] = fastest - generator[state * (states + 1)];
        }
        let doublings = (lanes::exponent(fastest * length) + (1.0 + SHORT_TIME_EXPONENT)).max(0.0);
        self.exponential.time = length * lanes::power_of_two(-doublings);
        self.exponential.doublings = doublings;
        self.exponential.most_doublings =
            doublings.to_array().into_iter().fold(0.0, f64::max) as usize;
        self.compute_weights(states);
    }

    /// Writes the logs of the weights.
    #[inline(always)]
    pub fn write_logs(&self, out: &mut [Vector]) {
        for (cell, &weight) in out.iter_mut().zip(&self.weights) {
            let log = lanes::ln(weight.max(f64::MIN_POSITIVE));
            cell.store(weight.if_above(0.0, log, weight.like(f64::NEG_INFINITY)));
        }
        for lane in self.lanes_near_underflow() {
            let wide = self.widened(lane);
            out.iter_mut().zip(&wide.weights).for_each(|(cell, weight)| cell.0[lane] = weight.ln());
        }
    }

    /// Writes the expected jumps given `xi`, with the expected time in each state on the diagonal.
    #[inline(always)]
    pub fn write_expected(&mut self, states: usize, xi: &[Vector], out: &mut [Vector]) {
        let simd = self.exponential.time.simd;
        for (cell, xi) in self.expected.iter_mut().zip(xi) {
            *cell = xi.load(simd);
        }
        self.compute_expected(states);
        for (cell, &expected) in out.iter_mut().zip(&self.expected) {
            cell.store(expected);
        }
        for lane in self.lanes_near_underflow() {
            let mut wide = self.widened(lane);
            wide.compute_wide_expected(xi.iter().map(|cell| cell.0[lane]).collect());
            out.iter_mut().zip(&wide.expected).for_each(|(cell, it)| cell.0[lane] = it.to_f64());
        }
    }

    /// The lanes in which a possible move has a weight below `LEAST_PLAIN`.
    #[inline(always)]
    fn lanes_near_underflow(&self) -> impl Iterator<Item = usize> + use<S> {
        let time = self.exponential.time;
        let mut least = time.like(1.0);
        for (&weight, &is_reachable) in self.weights.iter().zip(&self.structure.is_reachable) {
            least = if is_reachable { least.min(weight) } else { least };
        }
        // An interval of length 0 has exact zeros, which are not underflow.
        let least = time.if_above(0.0, least, time.like(1.0)).to_array();
        (0..LANES).filter(move |&lane| least[lane] < LEAST_PLAIN)
    }

    /// One lane's interval, with its weights, in numbers that cannot underflow.
    #[cold]
    fn widened(&self, lane: usize) -> Interval<'a, Wide> {
        let mut wide = Interval::new(self.structure, Wide::ZERO);
        let (from, to) = (&self.exponential, &mut wide.exponential);
        to.generator = from.generator.iter().map(|rate| Wide::from(rate[lane])).collect();
        (to.time, to.doublings) = (from.time[lane].into(), from.doublings[lane].into());
        to.most_doublings = from.doublings[lane] as usize;
        wide.compute_wide_weights();
        wide
    }
}

/// These are kept out of line, so that they are compiled once and not for each instruction set.
impl Interval<'_, Wide> {
    #[inline(never)]
    fn compute_wide_weights(&mut self) {
        self.compute_weights(self.structure.states);
    }

    #[inline(never)]
    fn compute_wide_expected(&mut self, xi: Vec<f64>) {
        self.expected = xi.into_iter().map(Wide::from).collect();
        self.compute_expected(self.structure.states);
    }
}
