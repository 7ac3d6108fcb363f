//! Random models and data with many hard cases: zeros, tiny entries, outliers and gaps.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::math::draw;
use crate::math::{Matrix, normalize};
use crate::model::*;

/// The shape of a transition matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Dense,
    /// With zeros and tiny entries, in the start and the emissions too.
    Rough,
    Sticky,
    Cyclic,
    Disconnected,
    LeftToRight,
}

pub const SHAPES: [Shape; 6] = [
    Shape::Dense,
    Shape::Rough,
    Shape::Sticky,
    Shape::Cyclic,
    Shape::Disconnected,
    Shape::LeftToRight,
];

/// A seeded generator of models and data.
pub struct Generator(pub Pcg64);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    fn entry(&mut self, rough: bool) -> f64 {
        match self.below(8) {
            0 | 1 if rough => 0.0,
            2 if rough => 10f64.powf(self.between(-300.0, 0.0)),
            _ => self.between(0.05, 1.0),
        }
    }

    fn row(&mut self, len: usize, rough: bool) -> Vec<f64> {
        let mut row: Vec<f64> = (0..len).map(|_| self.entry(rough)).collect();
        row[self.below(len)] = 1.0;
        normalize(&mut row);
        row
    }

    fn rows(&mut self, count: usize, len: usize, rough: bool) -> Matrix {
        Matrix::from_rows(&(0..count).map(|_| self.row(len, rough)).collect::<Vec<_>>())
    }

    fn transitions(&mut self, states: usize, shape: Shape) -> Matrix {
        let mut rows = self.rows(states, states, shape == Shape::Rough);
        for (from, row) in rows.rows_mut().enumerate() {
            for (to, entry) in row.iter_mut().enumerate() {
                *entry *= match shape {
                    Shape::Sticky if to != from => 1e-3,
                    Shape::Cyclic => f64::from(to == (from + 1) % states),
                    Shape::Disconnected => f64::from(to % 2 == from % 2),
                    Shape::LeftToRight if to == from + 1 => 0.02,
                    Shape::LeftToRight => f64::from(to == from),
                    _ => 1.0,
                };
            }
            normalize(row);
        }
        rows
    }

    fn normals(&mut self, states: usize, per_state: usize) -> Gaussian {
        let (columns, full) = (1 + self.below(3), self.chance(0.5));
        let largest_mean = if self.chance(0.2) { 40.0 } else { 2.0 };
        let means = Matrix::from_fn(states, per_state * columns, |_, _| {
            self.between(-largest_mean, largest_mean)
        });
        let mut spreads = Vec::new();
        for _ in 0..states * per_state {
            let loadings: Vec<f64> = (0..columns).map(|_| self.between(-1.0, 1.0)).collect();
            for (i, j) in (0..columns * columns).map(|at| (at / columns, at % columns)) {
                if full || i == j {
                    spreads.push(
                        loadings[i] * loadings[j]
                            + if i == j { self.between(0.2, 2.0) } else { 0.0 },
                    );
                }
            }
        }
        let spreads = Matrix::from_flat(spreads.len() / states, spreads);
        let covariance = if full { Covariance::Full } else { Covariance::Diagonal };
        Gaussian { columns, means, spreads, covariance, tied: false }
    }

    /// Any distribution, perhaps with an extra mass at 0 or a shared parameter.
    fn column(&mut self, index: usize, states: usize, rough: bool) -> ColumnModel {
        let distribution = distribution::ALL[self.below(distribution::ALL.len())];
        let mut column = ColumnModel::new(format!("c{index}"), distribution, states);
        match distribution.support() {
            distribution::Support::Symbols => {
                column = column.with_symbols(Names::numbered("o", 3));
                column.parameters[0].values = self.rows(states, 3, rough);
                return column;
            }
            distribution::Support::Successes => column.trials = Some(Trials::Fixed(20.0)),
            _ => {}
        }
        if distribution.support().takes_zero() && self.chance(0.4) {
            column = column.with_zero();
        }
        for (definition, parameter) in column.definitions().zip(&mut column.parameters) {
            let link = definition.constraint.link();
            parameter.values.flat_mut().fill_with(|| link.invert(self.between(-0.5, 2.0)));
        }
        if let Some(last) = column.definitions().last().filter(|_| self.chance(0.2)) {
            column.share(last.key).unwrap();
        }
        column
    }

    pub fn emissions(&mut self, states: usize, kind: Kind, rough: bool) -> Emissions {
        match kind {
            Kind::Categorical => {
                let symbols = if self.chance(0.1) { 300 } else { 2 + self.below(18) };
                let table = self.rows(states, symbols, rough);
                Emissions::Categorical(Categorical::new(Names::numbered("o", symbols), table))
            }
            Kind::Gaussian => Emissions::Gaussian(self.normals(states, 1)),
            Kind::Poisson => {
                let (columns, size) =
                    (1 + self.below(2), if self.chance(0.2) { 3000.0 } else { 9.0 });
                let rates = Matrix::from_fn(states, columns, |_, _| self.entry(rough) * size);
                Emissions::Poisson(Poisson { rates })
            }
            Kind::Mixture => {
                let components = 1 + self.below(3);
                let weights = self.rows(states, components, rough);
                Emissions::Mixture(Mixture {
                    weights,
                    components: self.normals(states, components),
                })
            }
            Kind::Independent => {
                let columns = (0..1 + self.below(3)).map(|at| self.column(at, states, rough));
                Emissions::Independent(Independent { columns: columns.collect() })
            }
            Kind::Scores => {
                let priors = self.chance(0.5).then(|| self.row(states, false));
                Emissions::Scores(Scores { states, priors })
            }
        }
    }

    /// A plain model of one shape and kind.
    pub fn plain(&mut self, states: usize, shape: Shape, kind: Kind) -> Model {
        let rough = shape == Shape::Rough;
        let mut start = self.row(states, rough);
        if shape == Shape::LeftToRight {
            start = (0..states).map(|state| f64::from(state == 0)).collect();
        }
        let (transitions, emissions) =
            (self.transitions(states, shape), self.emissions(states, kind, rough));
        Model::new(Names::numbered("s", states), start, transitions, emissions)
    }

    /// Any model, perhaps with `end`, weights or durations.
    pub fn model(&mut self, states: usize) -> Model {
        let shape = SHAPES[self.below(SHAPES.len())];
        let kind = Kind::ALL.get(self.below(8)).copied().unwrap_or(Kind::Categorical);
        let mut model = self.plain(states, shape, kind);
        match self.below(8) {
            0 => {
                let end: Vec<f64> = (0..states).map(|_| self.entry(true) / 2.0).collect();
                for (row, end) in model.transitions.matrix_mut().rows_mut().zip(&end) {
                    row.iter_mut().for_each(|entry| *entry *= 1.0 - end);
                }
                model.end = Some(end);
            }
            1 => {
                let size = [1e-200, 7.0, 1e140][self.below(3)];
                model
                    .transitions
                    .matrix_mut()
                    .flat_mut()
                    .iter_mut()
                    .for_each(|entry| *entry *= size);
                model.normalized = false;
            }
            2 | 3 if states > 1 => self.add_durations(&mut model),
            _ => {}
        }
        model
    }

    pub fn add_durations(&mut self, model: &mut Model) {
        let max = 1 + self.below(9);
        self.add_durations_up_to(model, max);
    }

    pub fn add_durations_up_to(&mut self, model: &mut Model, max: usize) {
        let states = model.states.len();
        for (from, row) in model.transitions.matrix_mut().rows_mut().enumerate() {
            row[(from + 1) % states] += 0.1;
            row[from] = 0.0;
            normalize(row);
        }
        let kind = self.below(3);
        let mut each = |low, high| (0..states).map(|_| self.between(low, high)).collect();
        model.transitions.set_durations(Some(match kind {
            0 => Durations::Poisson { rates: each(0.1, 5.0), max },
            1 => Durations::NegativeBinomial {
                successes: each(0.5, 4.0),
                probabilities: each(0.1, 0.9),
                max,
            },
            _ => Durations::Table { probabilities: self.rows(states, max, true) },
        }));
    }

    /// Data that mostly follows the model's chain, with gaps. If `has_outliers`, it also has jumps
    /// to arbitrary states, and values that are 100 times too large.
    pub fn sequence(&mut self, model: &Model, len: usize, has_outliers: bool) -> Sequence {
        let (states, chain) = (model.states.len(), model.ongoing_transitions());
        let (mut state, mut symbols, mut numbers) =
            (draw(&model.start, &mut self.0), Vec::new(), Vec::new());
        for _ in 0..len {
            let scores = |generator: &mut Self| {
                let score = |at| generator.between(-3.0, 0.0) + f64::from(at == state);
                Observation::Numbers((0..states).map(score).collect())
            };
            let gap = self.chance(0.05);
            let observation = match (&model.emissions, model.emissions.source(state)) {
                (Emissions::Categorical(family), _) => {
                    Observation::Symbol(Some(draw(family.probabilities.row(state), &mut self.0)))
                }
                (_, Some(source)) => {
                    let mut row = Vec::new();
                    source(&mut self.0, &mut row);
                    Observation::Numbers(row)
                }
                _ => scores(self),
            };
            match observation {
                Observation::Symbol(symbol) => symbols.push(symbol.filter(|_| !gap)),
                Observation::Numbers(row) => {
                    numbers.extend(row.into_iter().enumerate().map(|(at, value)| {
                        let can_be_outlier =
                            model.emissions.column_objection(at, value * 100.0).is_none();
                        if gap || (model.emissions.kind() != Kind::Scores && self.chance(0.03)) {
                            f64::NAN
                        } else if has_outliers && can_be_outlier && self.chance(0.3 / len as f64) {
                            value * 100.0
                        } else {
                            value
                        }
                    }))
                }
            }
            let jumps = has_outliers && self.chance((2.0 / len as f64).min(0.3));
            state = if jumps { self.below(states) } else { draw(chain.row(state), &mut self.0) };
        }
        let sequence = match model.emissions.columns() {
            Some(columns) => Sequence::of_numbers(columns, numbers),
            None => Sequence::of_symbols(symbols),
        };
        sequence.with_kinds(model.column_kinds())
    }
}
