//! The textbook algorithms in log space, slow and plain, sharing no code with the engine.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};
use statrs::function::gamma::ln_gamma;

use crate::math::Matrix;
use crate::model::*;

pub const LOG_ZERO: f64 = f64::NEG_INFINITY;

pub fn log_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = terms.clone().fold(LOG_ZERO, f64::max);
    if top == LOG_ZERO {
        LOG_ZERO
    } else {
        top + terms.map(|term| (term - top).exp()).sum::<f64>().ln()
    }
}

/// A sum whose rounding error grows only with the log of the number of terms.
fn pairwise_sum(mut terms: Vec<f64>) -> f64 {
    while terms.len() > 1 {
        terms = terms.chunks(2).map(|pair| pair.iter().sum()).collect();
    }
    terms.iter().sum()
}

/// The numbers whose logs these are, scaled to sum to 1. Subtracting the log of their sum would
/// lose precision where that log is large.
pub fn normalized_from_logs(mut logs: Vec<f64>) -> Vec<f64> {
    let top = logs.iter().copied().fold(LOG_ZERO, f64::max);
    logs.iter_mut().for_each(|log| *log = (*log - top).exp());
    crate::math::normalize(&mut logs);
    logs
}

fn log_normal(family: &Gaussian, normal: usize, point: &[f64]) -> f64 {
    let d = family.columns;
    let seen: Vec<usize> = (0..d).filter(|&at| !point[at].is_nan()).collect();
    let spread = |i: usize, j: usize| match family.covariance {
        Covariance::Full => family.spreads.flat()[(normal * d + i) * d + j],
        Covariance::Diagonal => f64::from(i == j) * family.spreads.flat()[normal * d + i],
    };
    let matrix = DMatrix::from_fn(seen.len(), seen.len(), |i, j| spread(seen[i], seen[j]));
    let offset = DVector::from_fn(seen.len(), |i, _| {
        point[seen[i]] - family.means.flat()[normal * d + seen[i]]
    });
    let distance = offset.dot(&(matrix.clone().try_inverse().unwrap() * &offset));
    -0.5 * (distance + matrix.determinant().ln() + seen.len() as f64 * TAU.ln())
}

pub fn log_emission(model: &Model, values: &Values, step: usize, state: usize) -> f64 {
    match (&model.emissions, values.get(step)) {
        _ if values.is_gap(step) => 0.0,
        (Emissions::Categorical(family), Observation::Symbol(Some(symbol))) => {
            family.probabilities[(state, symbol)].ln()
        }
        (Emissions::Gaussian(family), Observation::Numbers(point)) => {
            log_normal(family, state, &point)
        }
        (Emissions::Mixture(family), Observation::Numbers(point)) => {
            let weights = family.weights.row(state);
            log_sum((0..weights.len()).map(|k| {
                weights[k].ln() + log_normal(&family.components, state * weights.len() + k, &point)
            }))
        }
        (Emissions::Poisson(family), Observation::Numbers(point)) => {
            let term = |(&count, &rate): (&f64, &f64)| {
                if count == 0.0 { -rate } else { count * rate.ln() - rate - ln_gamma(count + 1.0) }
            };
            point
                .iter()
                .zip(family.rates.row(state))
                .filter(|(count, _)| !count.is_nan())
                .map(term)
                .sum()
        }
        (Emissions::Independent(family), Observation::Numbers(point)) => {
            let known = family.columns.iter().zip(point).filter(|(_, value)| !value.is_nan());
            known.map(|(column, value)| column.instance(state).ln_density(value)).sum()
        }
        (Emissions::Scores(family), Observation::Numbers(point)) => {
            point[state] - family.priors.as_ref().map_or(0.0, |priors| priors[state].ln())
        }
        _ => unreachable!(),
    }
}

/// ln base + Σ effect × (term − centre), for each entry of `table`.
fn linked(model: &Model, table: Table, sequence: &Sequence, step: usize) -> Vec<f64> {
    let mut logs: Vec<f64> = model.numbers(table).unwrap().iter().map(|base| base.ln()).collect();
    for effect in model.effects.on(table) {
        let (term, covariates) =
            (&model.terms()[effect.term], sequence.covariates.as_ref().unwrap());
        let value =
            covariates.values[(step, covariates.position(&term.name).unwrap())] - term.centre;
        let value = if value.is_nan() { 0.0 } else { value };
        logs.iter_mut().zip(&effect.slopes).for_each(|(log, slope)| *log += slope * value);
    }
    logs
}

fn scale_logs(row: &mut [f64]) {
    let total = log_sum(row.iter().copied());
    row.iter_mut().filter(|_| total > LOG_ZERO).for_each(|log| *log -= total);
}

fn log_product(left: &Matrix, right: &Matrix) -> Matrix {
    let side = left.width();
    Matrix::from_fn(side, side, |i, j| log_sum((0..side).map(|k| left[(i, k)] + right[(k, j)])))
}

/// The chain that jumps at the events of a Poisson process, and the rate of that process.
fn uniformised(log_rates: &Matrix) -> (Matrix, f64) {
    let exit = |state: usize| log_sum(log_rates.row(state).iter().copied()).exp();
    let side = log_rates.width();
    let event_rate = 1.0 + (0..side).map(exit).fold(0.0, f64::max);
    let log_rate = |i, j| if i == j { (event_rate - exit(i)).ln() } else { log_rates[(i, j)] };
    let jump = |i, j| log_rate(i, j) - event_rate.ln();
    (Matrix::from_fn(side, side, jump), event_rate)
}

pub fn log_start(model: &Model, sequence: &Sequence) -> Vec<f64> {
    let (table, states) = (model.transitions.table(), model.states.len());
    if !model.stationary || model.effects.on(table).next().is_none() {
        let mut logs = linked(model, Table::Start, sequence, 0);
        if model.normalized {
            scale_logs(&mut logs);
        }
        return logs;
    }
    let mut power = Matrix::from_flat(states, linked(model, table, sequence, 0));
    if model.transitions.rates().is_some() {
        power = uniformised(&power).0;
    }
    // Staying half of the time changes no share, and ends any cycle.
    power.rows_mut().for_each(scale_logs);
    (0..states).for_each(|i| power[(i, i)] = power[(i, i)].exp().ln_1p());
    for _ in 0..2500 {
        power.rows_mut().for_each(scale_logs);
        power = log_product(&power, &power);
    }
    // What is left in a transient state is far below any true share.
    power.row(0).iter().map(|&log| if log < -1e6 { LOG_ZERO } else { log }).collect()
}

/// The log of the move into `step`.
pub fn log_moves(model: &Model, sequence: &Sequence, step: usize) -> Matrix {
    let states = model.states.len();
    let mut logs =
        Matrix::from_flat(states, linked(model, model.transitions.table(), sequence, step));
    let Some(rates) = model.transitions.rates() else {
        let scores = sequence.transition_scores.iter().flat_map(|scores| scores.row(step - 1));
        logs.flat_mut().iter_mut().zip(scores).for_each(|(log, score)| *log += score);
        logs.rows_mut().filter(|_| model.normalized && model.end.is_none()).for_each(scale_logs);
        return logs;
    };
    let ((jumps, event_rate), times) =
        (uniformised(&logs), sequence.times.as_ref().unwrap().numbers().unwrap());
    let mean = event_rate * (times[step] - times[step - 1]);
    let mut term = Matrix::from_fn(states, states, |i, j| if i == j { -mean } else { LOG_ZERO });
    let mut sum = term.clone();
    for events in 1..25 + 3 * mean as usize {
        term = log_product(&term, &jumps);
        term.flat_mut().iter_mut().for_each(|log| *log += (mean / events as f64).ln());
        sum = Matrix::from_fn(states, states, |i, j| {
            log_sum([sum[(i, j)], term[(i, j)]].into_iter())
        });
    }
    let densities = log_product(&sum, &logs);
    Matrix::from_fn(states, states, |i, j| {
        if i != j && rates.exact.contains(&j) { densities[(i, j)] } else { sum[(i, j)] }
    })
}

/// ln P(path, data), straight from the definition.
pub fn log_joint(model: &Model, sequence: &Sequence, path: &[usize]) -> f64 {
    let mut sum = log_start(model, sequence)[path[0]]
        + model.end.as_ref().map_or(0.0, |end| end[path[path.len() - 1]].ln());
    sum += pairwise_sum(
        (0..path.len())
            .map(|step| log_emission(model, &sequence.values, step, path[step]))
            .collect(),
    );
    let Some(durations) = model.transitions.durations() else {
        let moves = (1..path.len()).map(|t| log_moves(model, sequence, t)[(path[t - 1], path[t])]);
        return sum + pairwise_sum(moves.collect());
    };
    let stays: Vec<&[usize]> = path.chunk_by(|a, b| a == b).collect();
    for (index, stay) in stays.iter().enumerate() {
        let mut tail = durations.stays(stay[0]).into_iter().skip(stay.len() - 1).map(|it| it.ln());
        sum += match stays.get(index + 1) {
            Some(next) => {
                tail.next().unwrap_or(LOG_ZERO)
                    + model.transitions.matrix()[(stay[0], next[0])].ln()
            }
            None => log_sum(tail),
        };
    }
    sum
}

/// Every path of `len` steps.
pub fn all_paths(states: usize, len: usize) -> impl Iterator<Item = Vec<usize>> + Clone {
    (0..states.pow(len as u32))
        .map(move |number| (0..len).map(|step| number / states.pow(step as u32) % states).collect())
}

/// A possible move between two slots.
#[derive(Clone, Copy)]
pub struct Arc {
    pub from: usize,
    pub to: usize,
    log_weight: f64,
}

/// The log-space tables over (state, age) pairs. Each row is kept with its largest entry at 0.
pub struct Tables {
    pub ages: usize,
    /// The arcs into each step after the first, or one list for all if they do not vary.
    arcs: Vec<Vec<Arc>>,
    pub emissions: Vec<Vec<f64>>,
    pub alpha: Vec<Vec<f64>>,
    pub beta: Vec<Vec<f64>>,
    pub delta: Vec<Vec<f64>>,
    /// What must be added to each row of α, β and δ to get its true logs.
    pub alpha_offsets: Vec<f64>,
    pub beta_offsets: Vec<f64>,
    pub delta_offsets: Vec<f64>,
    pub total: f64,
    pub best: f64,
}

fn arcs_into(arcs: &[Vec<Arc>], step: usize) -> &[Arc] {
    arcs.get(step.min(arcs.len()).wrapping_sub(1)).map_or(&[], Vec::as_slice)
}

impl Tables {
    pub fn new(model: &Model, sequence: &Sequence, labelled: bool) -> Self {
        let (states, len) = (model.states.len(), sequence.len());
        let ages = model.transitions.ages();
        let slots = states * ages;
        let arcs_of = |moves: Matrix| {
            let mut arcs = Vec::new();
            for from in 0..slots {
                let mut ends = 0.0;
                if let Some(durations) = model.transitions.durations() {
                    let tail: Vec<f64> = durations.stays(from / ages)[from % ages..]
                        .iter()
                        .map(|p| p.ln())
                        .collect();
                    let total = log_sum(tail.iter().copied());
                    ends = tail[0] - total;
                    let log_weight = log_sum(tail[1..].iter().copied()) - total;
                    arcs.push(Arc { from, to: from + 1, log_weight });
                }
                arcs.extend((0..states).map(|to| Arc {
                    from,
                    to: to * ages,
                    log_weight: ends + moves[(from / ages, to)],
                }));
            }
            arcs.retain(|arc| arc.log_weight > LOG_ZERO);
            arcs
        };
        let varies = model.has_varying_transitions() || sequence.transition_scores.is_some();
        let steps = 1..if varies { len } else { len.min(2) };
        let arcs: Vec<Vec<Arc>> =
            steps.map(|step| arcs_of(log_moves(model, sequence, step))).collect();
        let first = log_start(model, sequence);
        let emission = |step: usize, state: usize| {
            let label =
                sequence.labels.as_ref().filter(|_| labelled).and_then(|labels| labels.get(step));
            if label.is_some_and(|label| label != state) {
                LOG_ZERO
            } else {
                log_emission(model, &sequence.values, step, state)
            }
        };
        let emissions: Vec<Vec<f64>> =
            (0..len).map(|t| (0..states).map(|state| emission(t, state)).collect()).collect();
        let start: Vec<f64> =
            (0..slots).map(|at| if at % ages == 0 { first[at / ages] } else { LOG_ZERO }).collect();
        let end: Vec<f64> =
            (0..slots).map(|at| model.end.as_ref().map_or(0.0, |end| end[at].ln())).collect();
        let run = |backward: bool, plus: fn(f64, f64) -> f64| {
            let (mut rows, mut offsets) = (Vec::<Vec<f64>>::new(), Vec::<f64>::new());
            for k in 0..len {
                let mut row = if k > 0 {
                    vec![LOG_ZERO; slots]
                } else if backward {
                    end.clone()
                } else {
                    start.clone()
                };
                for &Arc { from, to, log_weight } in
                    arcs_into(&arcs, if backward { len - k } else { k }).iter().filter(|_| k > 0)
                {
                    if backward {
                        row[from] = plus(
                            row[from],
                            log_weight + emissions[len - k][to / ages] + rows[k - 1][to],
                        );
                    } else {
                        row[to] = plus(row[to], rows[k - 1][from] + log_weight);
                    }
                }
                (0..slots).filter(|_| !backward).for_each(|at| row[at] += emissions[k][at / ages]);
                let top = row.iter().copied().fold(LOG_ZERO, f64::max);
                row.iter_mut().filter(|_| top > LOG_ZERO).for_each(|entry| *entry -= top);
                offsets.push(offsets.last().unwrap_or(&0.0) + top);
                rows.push(row);
            }
            if backward {
                rows.reverse();
                offsets.reverse();
            }
            (rows, offsets)
        };
        let add: fn(f64, f64) -> f64 = |a, b| log_sum([a, b].into_iter());
        let ((alpha, alpha_offsets), (beta, beta_offsets), (delta, delta_offsets)) =
            (run(false, add), run(true, add), run(false, f64::max));
        let total =
            alpha_offsets[len - 1] + log_sum((0..slots).map(|at| alpha[len - 1][at] + end[at]));
        let best = delta_offsets[len - 1]
            + (0..slots).map(|at| delta[len - 1][at] + end[at]).fold(LOG_ZERO, f64::max);
        Self {
            ages,
            arcs,
            emissions,
            alpha,
            beta,
            delta,
            alpha_offsets,
            beta_offsets,
            delta_offsets,
            total,
            best,
        }
    }

    pub fn arcs_into(&self, step: usize) -> &[Arc] {
        arcs_into(&self.arcs, step)
    }

    fn shares(&self, logs: Vec<f64>) -> Vec<f64> {
        normalized_from_logs(logs).chunks(self.ages).map(|stay| stay.iter().sum()).collect()
    }

    pub fn gamma(&self, step: usize) -> Vec<f64> {
        self.shares(
            self.alpha[step]
                .iter()
                .zip(&self.beta[step])
                .map(|(alpha, beta)| alpha + beta)
                .collect(),
        )
    }

    pub fn filter(&self, step: usize) -> Vec<f64> {
        self.shares(self.alpha[step].clone())
    }

    /// The posterior of each arc, from `step` to the next.
    pub fn xi(&self, step: usize) -> Vec<f64> {
        let term = |&Arc { from, to, log_weight }: &Arc| {
            self.alpha[step][from]
                + log_weight
                + self.emissions[step + 1][to / self.ages]
                + self.beta[step + 1][to]
        };
        normalized_from_logs(self.arcs_into(step + 1).iter().map(term).collect())
    }
}
