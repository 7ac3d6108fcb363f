//! Moves that differ from step to step: through covariates, outside scores or continuous time.
//!
//! The matrices are computed a strip of steps at a time, as likelihoods are, and never stored
//! whole. Row r of a strip's table holds the N×N move into that row's step. A strip may include
//! step 0, or the step after the last, whose rows are filled but have no effect on any result.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::continuous::{Interval, Structure, intervals_in, times};
use super::covariates::{
    Predictor, RATE_LOGS, add_scores, log_softmax, scores_in, softmax, weight,
};
use super::statistics::{FirstStep, MoveStatistics, VaryingStatistics};
use crate::math::lanes::{Vector, with_small_constant};
use crate::math::{Matrix, Wide, normalize};
use crate::model::emission::Strip;
use crate::model::{Model, Sequence, Table, chain, limits};

/// Why the model's transitions cannot be computed for a sequence. Steps count from 0 here, and from
/// 1 in messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MoveError {
    /// It lacks a term of the model, or does not have it at every step.
    #[error("lacks a covariate that the model needs")]
    MissingTerm,
    /// A term is infinite, or past the limit.
    #[error("has a covariate past the limit of ±1e140 at step {}", .0 + 1)]
    TermTooLarge(usize),
    /// The model is in continuous time, and the sequence has no numeric times.
    #[error("has no numeric times, which a model with `rates` needs")]
    MissingTimes,
    /// The time at this step is missing, or earlier than the one before.
    #[error("has a time that is missing or decreases at step {}", .0 + 1)]
    TimeFalls(usize),
    /// The transition scores are not N×N for each move.
    #[error("needs transition scores of N×N for each move, where N is the number of states")]
    ScoreShape,
    /// A score of the move into this step is NaN, +∞ or past the limit.
    #[error("has a transition score that is NaN or past the limit of 1e140, into step {}", .0 + 1)]
    BadScore(usize),
    /// The model has a part that transition scores are not defined with.
    #[error("has transition scores, which do not combine with {0}")]
    ScoresUndefined(&'static str),
}

impl MoveError {
    /// This error, with its step renumbered for a part of a sequence that begins after `steps`.
    pub(crate) fn later(self, steps: usize) -> Self {
        match self {
            Self::TermTooLarge(step) => Self::TermTooLarge(step + steps),
            Self::TimeFalls(step) => Self::TimeFalls(step + steps),
            Self::BadScore(step) => Self::BadScore(step + steps),
            other => other,
        }
    }
}

impl Model {
    /// Whether the start or the moves depend on the data, even without transition scores.
    pub fn has_varying_transitions(&self) -> bool {
        self.transitions.rates().is_some()
            || self.effects.act_on(Table::Transitions)
            || self.effects.act_on(Table::Start)
    }

    /// Checks the covariates, times and transition scores of `sequence` against this model.
    pub(crate) fn check_moves(&self, sequence: &Sequence) -> Result<(), MoveError> {
        let is_too_large = |number: f64| number.abs() > limits::MAGNITUDE;
        for term in self.terms() {
            let covariates = sequence.covariates.as_ref();
            let covariates = covariates.filter(|it| it.values.height() == sequence.len());
            let column = covariates.and_then(|it| {
                let column = it.position(&term.name).filter(|&at| at < it.values.width())?;
                Some(it.values.column(column))
            });
            if let Some(step) = column.ok_or(MoveError::MissingTerm)?.position(is_too_large) {
                return Err(MoveError::TermTooLarge(step));
            }
        }
        if self.transitions.rates().is_some() {
            let times = times(sequence).filter(|times| times.len() == sequence.len());
            let falls = |pair: &[f64]| !(0.0..=limits::MAGNITUDE).contains(&(pair[1] - pair[0]));
            if let Some(before) = times.ok_or(MoveError::MissingTimes)?.windows(2).position(falls) {
                return Err(MoveError::TimeFalls(before + 1));
            }
        }
        let Some(scores) = &sequence.transition_scores else { return Ok(()) };
        let size = self.states.len().pow(2);
        let is_bad =
            |&score: &f64| score.is_nan() || (is_too_large(score) && score != f64::NEG_INFINITY);
        if self.transitions.durations().is_some() {
            Err(MoveError::ScoresUndefined("durations"))
        } else if self.transitions.rates().is_some() {
            Err(MoveError::ScoresUndefined("`rates`"))
        } else if self.end.is_some() && self.normalized {
            Err(MoveError::ScoresUndefined("`end`, unless `normalized = false`"))
        } else if scores.height() + 1 != sequence.len().max(1)
            || scores.flat().len() != scores.height() * size
        {
            Err(MoveError::ScoreShape)
        } else {
            scores
                .flat()
                .iter()
                .position(is_bad)
                .map_or(Ok(()), |at| Err(MoveError::BadScore(at / size + 1)))
        }
    }
}

/// What e^η stands for.
#[derive(Clone, Debug)]
pub(super) enum Entries {
    /// Probabilities, once each row is scaled to sum to 1.
    Probabilities,
    /// The weights of the moves, as they are.
    Weights,
    /// Rates in continuous time.
    Rates(Structure),
}

/// A model's start and moves, made ready to be computed at any step.
#[derive(Clone, Debug)]
pub struct VaryingTransitions {
    pub(super) states: usize,
    pub(super) moves: Predictor,
    pub(super) start: Predictor,
    pub(super) entries: Entries,
    normalized: bool,
    /// The one closed class of states, if the start is stationary and follows the terms.
    pub(super) stationary_class: Option<Vec<usize>>,
}

impl VaryingTransitions {
    /// Prepares a valid model that has no durations.
    pub fn new(model: &Model) -> Self {
        let entries = match model.transitions.rates() {
            Some(rates) => Entries::Rates(Structure::new(rates)),
            // With `end`, only the start can vary, and the rows already have their right sums.
            None if model.normalized && model.end.is_none() => Entries::Probabilities,
            None => Entries::Weights,
        };
        let class = || chain::closed_classes(model.transitions.matrix()).pop();
        Self {
            states: model.states.len(),
            moves: Predictor::new(model, model.transitions.table()),
            start: Predictor::new(model, Table::Start),
            entries,
            normalized: model.normalized,
            stationary_class: model.stationary.then(class).flatten(),
        }
    }

    /// About how many multiplications one step's matrix takes.
    pub fn cost(&self) -> usize {
        let each =
            if let Entries::Rates(_) = self.entries { self.states * (self.states + 14) } else { 0 };
        self.states.pow(2) * (each + 20 + self.moves.terms.len())
    }

    /// The weight of each state at the first step of a sequence that is not empty.
    pub fn start(&self, sequence: &Sequence) -> Vec<Wide> {
        if let Some(class) = &self.stationary_class {
            let matrix = self.base_at(&self.moves, &self.moves.terms_at(sequence, 0));
            return chain::stationary(&matrix, class).into_iter().map(Wide::from).collect();
        }
        let logs = self.start.logs_at(&self.start.terms_at(sequence, 0));
        if !self.normalized {
            return logs.into_iter().map(Wide::from_ln).collect();
        }
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        let weights: Vec<Wide> = logs.into_iter().map(|log| Wide::from_ln(log - top)).collect();
        let total: Wide = weights.iter().copied().sum();
        weights.into_iter().map(|weight| weight / total).collect()
    }

    /// The probabilities or the rates that `predictor` gives at these centred terms. No entry
    /// underflows to zero, since that could change which states are reachable.
    pub(super) fn base_at(&self, predictor: &Predictor, terms: &[f64]) -> Matrix {
        let mut matrix = Matrix::from_flat(self.states, predictor.logs_at(terms));
        let is_rates = matches!(self.entries, Entries::Rates(_));
        for row in matrix.rows_mut() {
            let top = if is_rates { 0.0 } else { row.iter().copied().fold(f64::MIN, f64::max) };
            for log in row.iter_mut() {
                let bounded = (*log - top).clamp(RATE_LOGS.0, RATE_LOGS.1);
                *log = if *log == f64::NEG_INFINITY { 0.0 } else { bounded.exp() };
            }
            if !is_rates {
                normalize(row);
            }
        }
        matrix
    }

    /// Writes the log of each move's weight.
    pub fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        self.write_predictor(strip, out);
        match &self.entries {
            Entries::Weights => {}
            Entries::Probabilities => {
                dispatch!(strip.level, simd => for row in out.chunks_exact_mut(self.states) {
                    log_softmax(simd, row);
                })
            }
            Entries::Rates(structure) => self.exponentiate(structure, strip, out, Output::Logs),
        }
    }

    /// Writes each move's weight, or 0 if it is under 2⁻⁶⁹⁰. A matrix with a weight above `largest`
    /// is written as zeros.
    pub fn weights(&self, strip: &Strip, largest: f64, out: &mut [Vector]) {
        self.write_predictor(strip, out);
        match &self.entries {
            Entries::Probabilities => {
                return dispatch!(strip.level, simd => with_small_constant!(self.states, states => {
                    for row in out.chunks_exact_mut(states) {
                        softmax(simd, row);
                    }
                }));
            }
            Entries::Weights => dispatch!(strip.level, simd => for cell in out.iter_mut() {
                cell.store(weight(cell.load(simd)));
            }),
            Entries::Rates(structure) => self.exponentiate(structure, strip, out, Output::Weights),
        }
        dispatch!(strip.level, simd => for matrix in out.chunks_exact_mut(self.states.pow(2)) {
            let is_too_large = crate::math::lanes::finite_max(simd, matrix).simd_gt(largest);
            for cell in matrix {
                cell.store(is_too_large.select(f64x8::splat(simd, 0.0), cell.load(simd)));
            }
        });
    }

    /// Writes η.
    fn write_predictor(&self, strip: &Strip, out: &mut [Vector]) {
        let (size, count) = (self.states.pow(2), self.moves.terms.len());
        let terms = self.moves.terms_in(strip);
        let scores = scores_in(strip, size);
        dispatch!(strip.level, simd => {
            with_small_constant!(count + 1, stride => for (row, matrix) in out.chunks_exact_mut(size).enumerate() {
                self.moves.write_logs(simd, &terms[row * (stride - 1)..][..stride - 1], 0, matrix);
            });
            add_scores(simd, &scores, out);
        });
    }

    /// Replaces the logs of the rates in each row of `table` with what `output` asks for.
    fn exponentiate(
        &self,
        structure: &Structure,
        strip: &Strip,
        table: &mut [Vector],
        output: Output,
    ) {
        let (lengths, size) = (intervals_in(strip), self.states.pow(2));
        dispatch!(strip.level, simd => {
            let mut interval = Interval::new(structure, f64x8::splat(simd, 0.0));
            with_small_constant!(self.states, states => for (row, cells) in table.chunks_exact_mut(size).enumerate() {
                interval.set(states, cells, lengths[row].load(simd));
                match output {
                    Output::Logs => interval.write_logs(cells),
                    Output::Expected(xi) => interval.write_expected(states, &xi[row * size..][..size], cells),
                    Output::Weights => for (cell, &weight) in cells.iter_mut().zip(&interval.weights) {
                        cell.store(weight);
                    },
                }
            });
        });
    }

    /// The statistics of no data. `is_scored` is whether the data has transition scores.
    pub fn empty_statistics(&self, is_scored: bool) -> VaryingStatistics {
        let terms = self.moves.terms.len();
        let varies = is_scored || terms > 0 || matches!(self.entries, Entries::Rates(_));
        let moves = varies.then(|| MoveStatistics::new(self.states, self.states, terms));
        VaryingStatistics { moves, first_steps: Vec::new() }
    }

    /// Adds ξ of the move into each row of a strip to `statistics`. It must be 0 where there is no
    /// move.
    pub fn accumulate(&self, strip: &Strip, xi: &[Vector], statistics: &mut VaryingStatistics) {
        let Some(statistics) = &mut statistics.moves else { return };
        let (terms, scores) = (self.moves.terms_in(strip), scores_in(strip, self.states.pow(2)));
        let Entries::Rates(structure) = &self.entries else {
            return statistics.add_moves(strip.level, &terms, &scores, xi);
        };
        let mut expected = vec![Vector::default(); xi.len()];
        self.write_predictor(strip, &mut expected);
        self.exponentiate(structure, strip, &mut expected, Output::Expected(xi));
        statistics.add_jumps(strip.level, &terms, &expected);
    }

    /// Adds γ of the first step of `sequence` to `statistics`.
    pub fn accumulate_start(
        &self,
        sequence: &Sequence,
        gamma: Vec<f64>,
        statistics: &mut VaryingStatistics,
    ) {
        let predictor = if self.stationary_class.is_some() { &self.moves } else { &self.start };
        statistics.add_first_step(FirstStep { terms: predictor.terms_at(sequence, 0), gamma });
    }
}

/// What to compute for each interval in continuous time.
#[derive(Clone, Copy)]
enum Output<'a> {
    Weights,
    Logs,
    /// The expected jumps and times, given this ξ.
    Expected(&'a [Vector]),
}
