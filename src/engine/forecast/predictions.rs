//! The forecast distributions of some consecutive steps, with their means, spreads and quantiles.

use std::sync::Arc;

use super::mixture;
use crate::engine::predictive::ColumnForecast;
use crate::math::{Matrix, normalize};
use crate::model::distribution::Support;
use crate::model::{Column, Model, StepModel};

/// Forecasts of consecutive steps. Each method gives a matrix with a row for each step, which holds
/// NaN where the forecast is not defined, as when a term is missing, or for the mean of symbols.
#[derive(Clone)]
pub struct Predictions {
    pub(super) model: Arc<Model>,
    /// The probability of each state.
    pub states: Matrix,
    pub(super) observations: Observations,
}

/// The distribution of the observations, given the state.
#[derive(Clone)]
pub(super) enum Observations {
    /// The same at every step.
    Constant(Arc<[ColumnForecast]>),
    /// It depends on these terms, which have a row for each step.
    Varying(Matrix),
    /// It is known only by draws: a matrix for each step, with a row for each draw.
    Simulated(Vec<Matrix>),
}

/// The forecast of one step.
enum Step<'a> {
    Mixture { model: &'a Model, columns: &'a [ColumnForecast], states: &'a [f64] },
    Draws(&'a Matrix),
}

impl Predictions {
    /// The number of steps.
    pub fn len(&self) -> usize {
        self.states.height()
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A matrix of this `width`, whose rows `fill` writes from each step's index and forecast.
    fn table(&self, width: usize, fill: impl Fn(usize, &Step, &mut [f64])) -> Matrix {
        let mut table = Matrix::filled(self.len(), width, f64::NAN);
        let mut step_model = None;
        for (index, states) in self.states.rows().enumerate().filter(|_| width > 0) {
            let row = table.row_mut(index);
            match &self.observations {
                Observations::Constant(columns) => {
                    fill(index, &Step::Mixture { model: &self.model, columns, states }, row);
                }
                Observations::Simulated(draws) => fill(index, &Step::Draws(&draws[index]), row),
                Observations::Varying(terms) => {
                    let step_model = step_model.get_or_insert_with(|| StepModel::new(&self.model));
                    let model = step_model.at(terms.row(index));
                    let columns = &ColumnForecast::for_one_step(model);
                    fill(index, &Step::Mixture { model, columns, states }, row);
                }
            }
        }
        table
    }

    /// A matrix with `each` numbers for every column, which `fill` writes for one step and column.
    fn by_column(&self, each: usize, fill: impl Fn(usize, &Step, usize, &mut [f64])) -> Matrix {
        let columns = self.model.observed_columns();
        self.table(self.model.emissions.distributed_columns() * each, |index, step, row| {
            for (column, cells) in row.chunks_mut(each).enumerate() {
                if columns[column].symbols().is_none() && !self.lacks_term(index, column) {
                    fill(index, step, column, cells);
                }
            }
        })
    }

    fn lacks_term(&self, index: usize, column: usize) -> bool {
        let Observations::Varying(terms) = &self.observations else { return false };
        self.model.lacks_term(column, terms.row(index))
    }

    fn is_angle(&self, column: usize) -> bool {
        self.model.emissions.support(column) == Some(Support::Circle)
    }

    /// The probability of each of [`Model::all_symbols`].
    pub fn symbols(&self) -> Matrix {
        let count = |column: &Column| column.symbols().map_or(0, |symbols| symbols.len());
        let counts: Vec<usize> = self.model.observed_columns().iter().map(count).collect();
        self.table(counts.iter().sum(), |index, step, mut row| {
            for (column, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                let cells;
                (cells, row) = row.split_at_mut(count);
                match step {
                    _ if self.lacks_term(index, column) => {}
                    Step::Mixture { model, states, .. } => {
                        cells.copy_from_slice(&model.mixed_symbols(states, column))
                    }
                    Step::Draws(draws) => {
                        cells.fill(0.0);
                        draws.column(column).for_each(|code| cells[code as usize] += 1.0);
                        normalize(cells);
                    }
                }
            }
        })
    }

    /// The mean of each column, or for angles the mean direction.
    pub fn means(&self) -> Matrix {
        self.by_column(1, |_, step, column, cell| {
            cell[0] = match step {
                Step::Mixture { columns, states, .. } => {
                    mixture::mean(columns[column].marginals(), states)
                }
                Step::Draws(draws) if self.is_angle(column) => resultant(draws, column).direction,
                Step::Draws(draws) => average(draws.column(column)),
            }
        })
    }

    /// The standard deviation of each column.
    pub fn sds(&self) -> Matrix {
        self.by_column(1, |_, step, column, cell| {
            cell[0] = match step {
                Step::Mixture { columns, states, .. } => {
                    mixture::sd(columns[column].marginals(), states)
                }
                Step::Draws(draws) if self.is_angle(column) => {
                    mixture::circular_sd(1.0 - resultant(draws, column).length)
                }
                Step::Draws(draws) => {
                    let mean = average(draws.column(column));
                    average(draws.column(column).map(|value| (value - mean).powi(2))).sqrt()
                }
            }
        })
    }

    /// For each column in turn, its quantile at each of `levels`, which lie strictly between 0 and
    /// 1.
    pub fn quantiles(&self, levels: &[f64]) -> Matrix {
        self.by_column(levels.len(), |_, step, column, cells| match step {
            Step::Mixture { columns, states, .. } => {
                let marginals = columns[column].marginals();
                for (cell, &level) in cells.iter_mut().zip(levels) {
                    *cell = mixture::quantile(marginals, states, level);
                }
            }
            Step::Draws(draws) => {
                let mut values: Vec<f64> = draws.column(column).collect();
                for (cell, level) in cells.iter_mut().zip(levels) {
                    let rank =
                        ((level * values.len() as f64).ceil() as usize).clamp(1, values.len());
                    *cell = *values.select_nth_unstable_by(rank - 1, f64::total_cmp).1;
                }
            }
        })
    }

    /// The normal score Φ⁻¹(P(X ≤ x)) of each value in `observed`, from row `first` on. A count
    /// takes the middle of its step in the distribution function.
    pub fn residuals(&self, observed: &Matrix, first: usize) -> Matrix {
        self.by_column(1, |index, step, column, cell| {
            let value = observed[(first + index, column)];
            if let Step::Mixture { columns, states, .. } = step
                && !value.is_nan()
            {
                cell[0] = columns[column].residual(states, value, 0.5);
            }
        })
    }
}

/// The mean of some angles, taken as unit vectors.
struct Resultant {
    direction: f64,
    length: f64,
}

fn resultant(draws: &Matrix, column: usize) -> Resultant {
    let [sin, cos] = [f64::sin, f64::cos].map(|of| average(draws.column(column).map(of)));
    Resultant { direction: sin.atan2(cos), length: sin.hypot(cos) }
}

fn average(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
