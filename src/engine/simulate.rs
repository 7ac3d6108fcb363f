//! Drawing steps from a model whose parameters change with covariates, with time, or with lags of
//! its own observations. Samples and forecasts both use it.

use std::ops::Range;
use std::sync::Arc;

use rand_pcg::Pcg64Mcg;

use super::forecast::hazard_table;
use super::{Slot, Undefined};
use crate::math::{Matrix, draw};
use crate::model::term::{Evaluator, Field, Term};
use crate::model::{Codes, Covariates, Model, Names, Sequence, StepModel, Times};

/// The known inputs and times of future steps, with a row for each step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Future {
    /// The values of [`Model::inputs`].
    pub inputs: Covariates,
    /// The steps' times. Without them, steps are one unit of time apart.
    pub times: Option<Times>,
}

impl Future {
    /// The time from the step before `step` to it. The first step follows `last_time`.
    pub(super) fn elapsed(&self, step: usize, last_time: Option<f64>) -> f64 {
        let time = |step: usize| self.times.as_ref()?.numbers()?.get(step).copied();
        let before = step.checked_sub(1).map_or(last_time, time);
        time(step).zip(before).map_or(1.0, |(now, before)| now - before)
    }
}

/// The transition matrix of a step that takes `elapsed` time, given that the sequence goes on.
pub(super) fn transitions_over(model: &Model, elapsed: f64) -> Matrix {
    model
        .transitions
        .rates()
        .map_or_else(|| model.ongoing_transitions(), |rates| rates.over(elapsed))
}

/// The evaluators of a model's terms, with the earlier values that their lags need.
#[derive(Clone)]
pub(super) struct TermState {
    layout: Arc<Layout>,
    evaluators: Vec<Evaluator>,
    /// The current step's observations, and then its inputs.
    cells: Vec<f64>,
    step: usize,
}

/// The part of a [`TermState`] that is the same at every step.
struct Layout {
    names: Vec<String>,
    lookbacks: Vec<usize>,
    /// The number of observed columns, which come first in `cells`.
    observed: usize,
    inputs: Vec<String>,
    /// Whether each term reads the model's own observations.
    reads_observations: Vec<bool>,
}

impl TermState {
    /// The state before a sequence's first step.
    pub fn new(model: &Model) -> Result<Self, Undefined> {
        let (observed, inputs) = (model.observed_columns(), model.inputs()?);
        let field = |name: &str| match observed.iter().position(|column| column.name == name) {
            Some(index) => Some(Field { index, words: observed[index].symbols() }),
            None => {
                let index = observed.len() + inputs.iter().position(|input| input == name)?;
                Some(Field { index, words: None })
            }
        };
        let is_observed = |name: &&str| observed.iter().any(|column| column.name == *name);
        let names: Vec<String> = model.terms().iter().map(|term| term.name.clone()).collect();
        let terms = model.parsed_terms()?;
        if let Some(at) = terms.iter().position(|it| it.unlagged_columns().iter().any(is_observed))
        {
            return Err(Undefined::SameStep(names[at].clone()));
        }
        Ok(Self {
            evaluators: terms
                .iter()
                .map(|term| term.evaluator(&field))
                .collect::<Result<_, _>>()?,
            cells: vec![f64::NAN; observed.len() + inputs.len()],
            step: 0,
            layout: Layout {
                names,
                lookbacks: terms.iter().map(Term::lookback).collect(),
                observed: observed.len(),
                reads_observations: terms
                    .iter()
                    .map(|term| term.columns().iter().any(is_observed))
                    .collect(),
                inputs,
            }
            .into(),
        })
    }

    /// The state after the last step of `sequence`.
    pub fn after(model: &Model, sequence: &Sequence) -> Result<Self, Undefined> {
        let mut state = Self::new(model)?;
        let none = Covariates::default();
        for step in (0..sequence.len()).filter(|_| !model.terms().is_empty()) {
            state.set_inputs(sequence.covariates.as_ref().unwrap_or(&none), step);
            state.end_step(&sequence.values.numbers(step))?;
        }
        Ok(state)
    }

    /// Whether a term depends on the model's own observations.
    pub fn has_feedback(&self) -> bool {
        self.layout.reads_observations.contains(&true)
    }

    /// Fails if a term would have no value at the next steps, whose inputs are at `rows` of
    /// `future`.
    pub fn check(&self, future: &Future, rows: Range<usize>) -> Result<(), Undefined> {
        // Any value will do for the observations, and this one is in every function's domain.
        let (mut terms, observed) = (self.clone(), vec![1.0; self.layout.observed]);
        // Past the rows of the future, and the longest lag after them, every step is alike.
        let lookback = self.layout.lookbacks.iter().copied().max().unwrap_or(0);
        let last = future.inputs.values.height().saturating_add(lookback);
        for row in rows.take_while(|&row| row <= last) {
            terms.begin_step(future, row)?;
            terms.end_step(&observed)?;
        }
        Ok(())
    }

    fn set_inputs(&mut self, inputs: &Covariates, row: usize) {
        for (cell, name) in self.cells[self.layout.observed..].iter_mut().zip(&self.layout.inputs) {
            let column = inputs.position(name).filter(|_| row < inputs.values.height());
            *cell = column.map_or(f64::NAN, |column| inputs.values[(row, column)]);
        }
    }

    /// The terms at the next step, whose inputs are at `row` of `future`. A term whose lag would
    /// lie before the first step is NaN.
    pub fn begin_step(&mut self, future: &Future, row: usize) -> Result<Vec<f64>, Undefined> {
        self.set_inputs(&future.inputs, row);
        let value =
            |(index, evaluator): (usize, &mut Evaluator)| match evaluator.peek(&self.cells)? {
                value if value.is_nan() && self.step >= self.layout.lookbacks[index] => {
                    Err(Undefined::MissingTerm {
                        term: self.layout.names[index].clone(),
                        step: self.step,
                    })
                }
                value => Ok(value),
            };
        self.evaluators.iter_mut().enumerate().map(value).collect()
    }

    /// Records the step's observations, if they are known.
    pub fn end_step(&mut self, observed: &[f64]) -> Result<(), Undefined> {
        let cells = self.cells[..self.layout.observed].iter_mut().enumerate();
        cells.for_each(|(column, cell)| *cell = observed.get(column).copied().unwrap_or(f64::NAN));
        self.step += 1;
        Ok(self.evaluators.iter_mut().try_for_each(|it| it.advance(&self.cells).map(drop))?)
    }
}

/// One path that is being drawn.
#[derive(Clone)]
pub(super) struct Simulation {
    /// The state and its age at the latest step, or `None` before the first.
    pub slot: Option<Slot>,
    pub terms: TermState,
    pub random: Pcg64Mcg,
}

/// Draws the next step of a [`Simulation`]. One simulator can serve many simulations.
pub(super) struct Simulator<'a> {
    model: &'a Model,
    step_model: StepModel<'a>,
    hazards: Option<Matrix>,
    /// Whether the model's `end` may stop a path.
    may_stop: bool,
}

impl<'a> Simulator<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            step_model: StepModel::new(model),
            hazards: hazard_table(model),
            may_stop: true,
        }
    }

    /// A simulator of paths that never stop.
    pub fn ongoing(model: &'a Model) -> Self {
        Self { may_stop: false, ..Self::new(model) }
    }

    /// Draws the step at `row` of `future`, adds its observations to `values`, and returns its
    /// state. A symbol is added as its index. It returns `None` if the path stops instead.
    pub fn step(
        &mut self,
        simulation: &mut Simulation,
        future: &Future,
        row: usize,
        elapsed: f64,
        values: &mut Vec<f64>,
    ) -> Result<Option<usize>, Undefined> {
        let (terms, first) = (simulation.terms.begin_step(future, row)?, values.len());
        let state = self.draw(simulation, &terms, elapsed, values);
        simulation.terms.end_step(&values[first..])?;
        Ok(state)
    }

    /// A draw under the times and the covariates of `like`. See
    /// [`Sampler::replicate`](super::Sampler::replicate).
    pub fn replicate(
        &mut self,
        mut simulation: Simulation,
        like: &Sequence,
    ) -> Result<Sequence, Undefined> {
        let (model, layout) = (self.model, Arc::clone(&simulation.terms.layout));
        let future = Future {
            inputs: like.covariates.clone().unwrap_or_default(),
            times: like.times.clone(),
        };
        let (mut terms, mut states, mut values) =
            (model.term_values(like, 0..like.len()), Codes::default(), Vec::new());
        for step in 0..like.len() {
            let (first, terms) = (values.len(), terms.row_mut(step));
            simulation.terms.set_inputs(&future.inputs, step);
            let TermState { evaluators, cells, .. } = &mut simulation.terms;
            for index in (0..terms.len()).filter(|&index| layout.reads_observations[index]) {
                terms[index] = evaluators[index].peek(cells)?;
            }
            let Some(state) =
                self.draw(&mut simulation, terms, future.elapsed(step, None), &mut values)
            else {
                break;
            };
            states.push(Some(state));
            for (column, (new, old)) in
                values[first..].iter_mut().zip(like.values.numbers(step)).enumerate()
            {
                if old.is_nan() || model.lacks_term(column, terms) {
                    *new = old;
                }
            }
            simulation.terms.end_step(&values[first..])?;
        }
        let covariates = Covariates { names: Names::new(&layout.names), values: terms };
        let rest = Sequence {
            covariates: Some(covariates).filter(|it| !it.names.is_empty()),
            ..like.clone()
        }
        .slice(0..states.len());
        let Sequence { values, kinds, .. } = model.sequence_of(values);
        Ok(Sequence { values, kinds, labels: Some(states), ..rest })
    }

    fn draw(
        &mut self,
        simulation: &mut Simulation,
        terms: &[f64],
        elapsed: f64,
        values: &mut Vec<f64>,
    ) -> Option<usize> {
        let (Simulation { slot, random, .. }, model) = (simulation, self.step_model.at(terms));
        let next = match *slot {
            None => Slot { state: draw(&model.start, random), age: 0 },
            Some(Slot { state, age }) => {
                let hazard = self.hazards.as_ref().map(|it| it[(state, age.min(it.width() - 1))]);
                let end = model.end.as_ref().filter(|_| self.may_stop).map(|end| end[state]);
                if hazard.is_some_and(|hazard| draw(&[hazard, 1.0 - hazard], random) == 1) {
                    Slot { state, age: age + 1 }
                } else if end.is_some_and(|end| draw(&[end, 1.0 - end], random) == 0) {
                    return None;
                } else {
                    Slot {
                        state: draw(transitions_over(model, elapsed).row(state), random),
                        age: 0,
                    }
                }
            }
        };
        if let Some(source) = model.emissions.source(next.state) {
            source(random, values);
        } else if model.symbols().is_some() {
            values.push(draw(model.emissions.symbol_probabilities(next.state, 0), random) as f64);
        }
        *slot = Some(next);
        Some(next.state)
    }
}
