//! Making forecasts, with the covariates and times of the steps that they are for.

use std::sync::Arc;

use rand::RngExt;

use super::predictions::{Observations, Predictions};
use super::{Forecast, Undefined};
use crate::engine::predictive::ColumnForecast;
use crate::engine::sample::generator;
use crate::engine::simulate::{Future, Simulation, Simulator, TermState, transitions_over};
use crate::engine::{Engine, EngineError, Filter, Slot};
use crate::math::{Matrix, Weighted, parallel, pieces};
use crate::model::{Model, Sequence, StepModel, limits};

/// The number of simulated paths that one thread advances together.
const PATHS_IN_A_GROUP: usize = 1000;

/// Forecasts the steps after a sequence, a few at a time.
///
/// The forecasts are exact, unless the model depends on lags of its own observations. Steps after
/// the first then come from [`Predictor::PATHS`] simulated paths, with a fixed seed.
#[derive(Clone)]
pub struct Predictor<'a> {
    model: Arc<Model>,
    future: &'a Future,
    forecast: Forecast,
    terms: TermState,
    /// Each column's distributions, unless they vary from step to step.
    constant: Option<Arc<[ColumnForecast]>>,
    /// The time of the last step of the data, if it has one.
    last_time: Option<f64>,
    /// The number of steps forecast so far.
    done: usize,
    simulations: Vec<Simulation>,
}

impl Engine {
    /// A filter that has seen all of `sequence`, in bounded memory.
    pub fn filter(&self, sequence: &Sequence) -> Result<Filter, EngineError> {
        let (mut filter, piece) = (Filter::new(self), ((1 << 17) / self.states()).max(256));
        if sequence.len() <= piece || sequence.transition_scores.is_some() {
            filter.push(sequence)?;
            return Ok(filter);
        }
        for steps in pieces(0..sequence.len(), piece) {
            filter.push(&sequence.slice(steps))?;
        }
        Ok(filter)
    }
}

impl<'a> Predictor<'a> {
    /// The number of simulated paths.
    pub const PATHS: usize = 20 * PATHS_IN_A_GROUP;

    /// Starts from `forecast`, which must have been made at the last step of `sequence`. Where the
    /// model has terms, `sequence` and `future` should both hold [`Model::inputs`] as covariates.
    pub fn new(
        engine: &Engine,
        sequence: &Sequence,
        forecast: Forecast,
        future: &'a Future,
    ) -> Result<Self, Undefined> {
        let model = Arc::clone(engine.model());
        Ok(Self {
            terms: TermState::after(&model, sequence)?,
            constant: model.terms().is_empty().then(|| ColumnForecast::for_one_step(&model).into()),
            last_time: sequence.times.as_ref().and_then(|times| times.numbers()?.last().copied()),
            model,
            future,
            forecast,
            done: 0,
            simulations: Vec::new(),
        })
    }

    /// Whether the steps after the first are simulated.
    pub fn is_simulated(&self) -> bool {
        self.terms.has_feedback()
    }

    /// Fails if a term would have no value in the next `steps` steps, without forecasting them.
    pub fn check(&self, steps: usize) -> Result<(), Undefined> {
        self.terms.check(self.future, self.done..self.done + steps)
    }

    /// The forecasts of at least one more step, and of at most `most`.
    pub fn next(&mut self, most: usize) -> Result<Predictions, Undefined> {
        if !self.is_simulated() {
            self.exact(most)
        } else if self.done > 0 {
            self.simulated(most.min(8))
        } else {
            self.start_simulations()?;
            self.exact(1)
        }
    }

    fn exact(&mut self, steps: usize) -> Result<Predictions, Undefined> {
        let (mut states, mut terms) = (Vec::new(), Vec::new());
        let varies = self.constant.is_none() || self.model.depends_on_time();
        let mut step_model = varies.then(|| StepModel::new(&self.model));
        for step in self.done..self.done + steps {
            if let Some(step_model) = &mut step_model {
                let values = self.terms.begin_step(self.future, step)?;
                let elapsed = self.future.elapsed(step, self.last_time);
                self.forecast.transitions = transitions_over(step_model.at(&values), elapsed);
                self.terms.end_step(&[])?;
                terms.extend(values);
            }
            states.extend(self.forecast.advance());
        }
        self.done += steps;
        let varying = || Observations::Varying(Matrix::from_flat(self.model.terms().len(), terms));
        Ok(Predictions {
            model: Arc::clone(&self.model),
            states: Matrix::from_flat(self.model.states.len(), states),
            observations: self.constant.clone().map_or_else(varying, Observations::Constant),
        })
    }

    /// Draws each path's last state from the filter, and then its first step.
    fn start_simulations(&mut self) -> Result<(), Undefined> {
        let shares = &self.forecast.shares;
        let slots = Weighted::new(shares.flat().iter().copied());
        let start = |number| {
            let mut random = generator(0, number);
            let drawn = slots.draw(&mut random);
            let slot = Slot { state: drawn / shares.width(), age: drawn % shares.width() };
            Simulation { slot: Some(slot), terms: self.terms.clone(), random }
        };
        self.simulations = (0..Self::PATHS).map(start).collect();
        self.simulate(0).map(drop)
    }

    /// Conditions the paths on there being another step. One that the model's `end` stops goes on
    /// as a copy of another, which is drawn by its probability of continuing.
    fn replace_stopped_paths(&mut self) {
        let Some(continuation) = &self.forecast.continuation else { return };
        let goes_on = |path: &Simulation| path.slot.map_or(1.0, |slot| continuation[slot.state]);
        if self.simulations.iter().all(|path| goes_on(path) == 0.0) {
            return;
        }
        let before = self.simulations.clone();
        let survivors = Weighted::new(before.iter().map(goes_on));
        for path in &mut self.simulations {
            if goes_on(path) <= path.random.random::<f64>() {
                let copy = &before[survivors.draw(&mut path.random)];
                (path.slot, path.terms) = (copy.slot, copy.terms.clone());
            }
        }
    }

    /// Advances every path to `step`. Returns the share of paths in each state, and their
    /// observations.
    fn simulate(&mut self, step: usize) -> Result<(Vec<f64>, Matrix), Undefined> {
        self.replace_stopped_paths();
        let (model, future) = (&*self.model, self.future);
        let elapsed = future.elapsed(step, self.last_time);
        let advance = |group: &mut [Simulation]| {
            let (mut simulator, mut values) = (Simulator::ongoing(model), Vec::new());
            for simulation in group {
                simulator.step(simulation, future, step, elapsed, &mut values)?;
            }
            Ok(values)
        };
        let groups = self.simulations.chunks_mut(PATHS_IN_A_GROUP);
        let values = parallel::try_map::<_, _, Undefined>(groups, advance)?.concat();
        let mut counts = vec![0.0; model.states.len()];
        self.simulations.iter().filter_map(|it| it.slot).for_each(|slot| counts[slot.state] += 1.0);
        let shares = counts.into_iter().map(|count| count / Self::PATHS as f64).collect();
        let draws = Matrix::from_flat(values.len() / Self::PATHS, values);
        // The first step has no drawn value fed back.
        if step > 0 && (0..draws.width()).any(|at| has_exploded(draws.column(at).collect())) {
            return Err(Undefined::Explosive(step));
        }
        Ok((shares, draws))
    }

    fn simulated(&mut self, steps: usize) -> Result<Predictions, Undefined> {
        let results = (self.done..self.done + steps).map(|step| self.simulate(step));
        let (states, draws): (Vec<Vec<f64>>, Vec<Matrix>) = results.collect::<Result<_, _>>()?;
        self.done += steps;
        Ok(Predictions {
            model: Arc::clone(&self.model),
            states: Matrix::from_rows(&states),
            observations: Observations::Simulated(draws),
        })
    }
}

/// Whether some of one column's `draws` are at the limit on numbers, or so far out that one alone
/// moves their mean by half the range of the central 99.8%.
fn has_exploded(mut draws: Vec<f64>) -> bool {
    let (count, tail) = (draws.len(), draws.len() / 1000);
    let mut ranked = |rank: usize| *draws.select_nth_unstable_by(rank, f64::total_cmp).1;
    let (low, high) = (ranked(tail), ranked(count - 1 - tail));
    let limit = if high > low { (high - low) * count as f64 / 2.0 } else { f64::INFINITY };
    draws.iter().any(|draw| draw.abs() >= limits::MAGNITUDE || (draw - low).abs() > limit)
}
