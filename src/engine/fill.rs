//! Completing the gaps in data.

use std::slice::from_ref;

use super::spans::{CheckpointCache, Span, batches};
use super::{Engine, EngineError, Method, Trellis};
use crate::math::parallel::in_order;
use crate::math::{argmax, normalize};
use crate::model::distribution::Support;
use crate::model::{Model, Sequence, Values};

impl Model {
    /// `row`, with the expected value in place of each missing number. For an angle that is the
    /// mean direction, and for a column of symbols the index of the likeliest.
    fn completed(&self, states: &[f64], row: &[f64]) -> Option<Vec<f64>> {
        let (mut sums, mut guess) = (vec![0.0; row.len()], row.to_vec());
        for (state, share) in states.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            guess.copy_from_slice(row);
            self.emissions.complete(state, &mut guess);
            sums.iter_mut().zip(&guess).for_each(|(sum, value)| *sum += share * value);
        }
        for column in (0..row.len()).filter(|&column| row[column].is_nan()) {
            match self.emissions.support(column) {
                Some(Support::Symbols) => {
                    sums[column] = argmax(&self.mixed_symbols(states, column)) as f64
                }
                Some(Support::Circle) => sums[column] = self.expected_column(states, column)?,
                _ => {}
            }
        }
        sums.iter_mut().zip(row).filter(|(_, seen)| !seen.is_nan()).for_each(|(to, &x)| *to = x);
        sums.iter().any(|sum| !sum.is_nan()).then_some(sums)
    }
}

impl Trellis {
    /// What is missing at `step`, given everything else: the probability of each symbol, or the row
    /// of numbers with expected values in its gaps. A number whose term is missing stays NaN. The
    /// result is `None` if nothing is missing, and for a model of scores.
    pub fn completion(&self, sequence: &Sequence, step: usize) -> Option<Vec<f64>> {
        if !sequence.values.lacks_any(step) {
            return None;
        }
        let base = self.engine().model();
        let terms = base.term_values(sequence, step..step + 1);
        let model = base.at(terms.flat());
        let states: Vec<f64> =
            (0..model.states.len()).map(|it| self.gamma(step, it).to_f64()).collect();
        let Values::Numbers(rows) = &sequence.values else {
            let mut symbols = model.expected(&states)?;
            normalize(&mut symbols);
            return Some(symbols).filter(|_| !base.lacks_term(0, terms.flat()));
        };
        let mut row = model.completed(&states, rows.row(step))?;
        for column in (0..row.len()).filter(|&column| base.lacks_term(column, terms.flat())) {
            row[column] = rows[(step, column)];
        }
        Some(row)
    }
}

impl Engine {
    /// `data` with the likeliest symbol or the expected number in each gap, given everything else.
    /// Counts are rounded. Scores stay as they are.
    pub fn filled(&self, data: &[Sequence]) -> Result<Vec<Sequence>, EngineError> {
        for (index, score) in self.score(data)?.into_iter().enumerate() {
            score.possible(index)?;
        }
        let (cache, mut filled) = (CheckpointCache::new(self, data)?, data.to_vec());
        let complete = |spans: Vec<Span>| {
            let mut guesses = Vec::new();
            for span @ Span { index, sequence, steps, .. } in &spans {
                let mut gaps =
                    steps.clone().filter(|&step| sequence.values.lacks_any(step)).peekable();
                let Some(&first) = gaps.peek() else { continue };
                let trellis = cache.of(span)?.forward_backward(self, sequence, first..steps.end)?;
                guesses.extend(gaps.filter_map(|step| {
                    Some((*index, step, self.nearest_values(trellis.completion(sequence, step)?)))
                }));
            }
            Ok::<_, EngineError>(guesses)
        };
        in_order(
            batches(data, |it| 0..it.len(), CheckpointCache::window_steps(self)),
            complete,
            |guesses| {
                for (index, step, guess) in guesses {
                    let values = &mut filled[index].values;
                    guess
                        .into_iter()
                        .enumerate()
                        .for_each(|(at, value)| values.set(step, at, value));
                }
                Ok(())
            },
        )?;
        if self.model().symbols().is_some() {
            self.refill_impossible(data, &mut filled)?;
        }
        Ok(filled)
    }

    /// Symbols that are each the likeliest at their own step may be impossible together. This
    /// refills such sequences from their Viterbi path, which is always possible.
    fn refill_impossible(
        &self,
        data: &[Sequence],
        filled: &mut [Sequence],
    ) -> Result<(), EngineError> {
        let scores = self.score(filled)?;
        for (index, _) in scores.iter().enumerate().filter(|(_, it)| it.impossible_at.is_some()) {
            let path = self.decode(from_ref(&data[index]), Method::Viterbi)?.swap_remove(0).states;
            let states = path.iter().flatten().enumerate();
            for (step, state) in states.filter(|&(step, _)| data[index].values.is_gap(step)) {
                let symbol = argmax(self.model().emissions.symbol_probabilities(state, 0));
                filled[index].values.set(step, 0, symbol as f64);
            }
        }
        Ok(())
    }

    /// The values in the emissions' support that are nearest to a [`Trellis::completion`].
    fn nearest_values(&self, mut completion: Vec<f64>) -> Vec<f64> {
        let emissions = &self.model().emissions;
        if emissions.symbols().is_some() {
            return vec![argmax(&completion) as f64];
        }
        for (column, value) in completion.iter_mut().enumerate() {
            if value.fract() != 0.0 && emissions.support(column).is_some_and(Support::is_discrete) {
                *value = value.round();
            }
        }
        completion
    }
}
