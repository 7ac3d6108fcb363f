//! Each symbol's count, against the sum of its forecast probabilities. Training makes those agree,
//! so the counts of pairs of symbols are tested too.

use super::evidence::{Count, Doubt, add_to};
use super::remedy::TRAIN;
use super::{Diagnosis, Topic, memory_findings};
use crate::engine::spans::Span;
use crate::math::Matrix;
use crate::model::{Model, StepModel, Values, quoted};

/// Pairs are counted only if there are at most this many symbols.
const MOST_PAIRED_SYMBOLS: usize = 256;

/// The predicted and the observed count of one symbol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frequency {
    /// The symbol.
    pub symbol: usize,
    /// The sum of its forecast probabilities.
    pub predicted: f64,
    /// Its count.
    pub observed: f64,
}

/// Statistics by context, which is the symbol before. The last context is for no known symbol.
pub struct SymbolSums {
    /// The sum of the forecasts in each context: of the states, or of the symbols themselves if the
    /// emissions vary from step to step.
    forecasts: Matrix,
    /// The count of each symbol, in each context.
    counts: Matrix,
}

impl SymbolSums {
    pub fn new(model: &Model) -> Self {
        let symbols = model.symbols().map_or(0, |symbols| symbols.len());
        let contexts = if symbols <= MOST_PAIRED_SYMBOLS { symbols + 1 } else { 1 };
        let zeros = |width| Matrix::filled(contexts, width, 0.0);
        let forecasts = zeros(if model.emissions_vary() { symbols } else { model.states.len() });
        Self { forecasts, counts: zeros(symbols) }
    }

    pub fn add(&mut self, model: &Model, span: &Span, forecasts: &Matrix) {
        let Values::Symbols(codes) = &span.sequence.values else { return };
        let none = self.forecasts.height() - 1;
        let mut step_model = model.emissions_vary().then(|| StepModel::new(model));
        let terms = model.term_values(span.sequence, span.steps.clone());
        let mut before = span.steps.start.checked_sub(1).and_then(|step| codes.get(step));
        for (step, forecast) in span.steps.clone().zip(forecasts.rows()) {
            let context = before.map_or(none, |symbol| symbol.min(none));
            before = codes.get(step);
            let Some(symbol) = before else { continue };
            match &mut step_model {
                None => add_to(self.forecasts.row_mut(context), forecast),
                Some(step_model) => {
                    let terms = terms.row(step - span.steps.start);
                    if model.lacks_term(0, terms) {
                        continue;
                    }
                    let symbols = step_model.at(terms).expected(forecast).unwrap_or_default();
                    add_to(self.forecasts.row_mut(context), &symbols);
                }
            }
            self.counts[(context, symbol)] += 1.0;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        add_to(self.forecasts.flat_mut(), other.forecasts.flat());
        add_to(self.counts.flat_mut(), other.counts.flat());
    }

    pub fn report(&self, model: &Model, found: &mut Diagnosis) {
        let Some(symbols) = model.symbols() else { return };
        let context = |(forecasts, counts): (&[f64], &[f64])| -> Vec<Count> {
            let expected = if model.emissions_vary() {
                forecasts.to_vec()
            } else {
                model.expected(forecasts).unwrap_or_default()
            };
            counts
                .iter()
                .zip(expected)
                .map(|(&observed, expected)| Count { observed, expected })
                .collect()
        };
        let pairs: Vec<Vec<Count>> =
            self.forecasts.rows().zip(self.counts.rows()).map(context).collect();
        let total = |symbol: usize| Count {
            observed: pairs.iter().map(|row| row[symbol].observed).sum(),
            expected: pairs.iter().map(|row| row[symbol].expected).sum(),
        };
        let singles: Vec<Count> = (0..symbols.len()).map(total).collect();
        let frequency = |(symbol, count): (usize, &Count)| Frequency {
            symbol,
            predicted: count.expected,
            observed: count.observed,
        };
        found.frequencies = singles.iter().enumerate().map(frequency).collect();
        found.frequencies.sort_by(|a, b| b.observed.total_cmp(&a.observed));

        let doubt = worst(&singles, 1).map(|at| Doubt {
            evidence: singles[at].evidence(),
            sentence: format!(
                "{} occurs {}. {TRAIN}",
                quoted(&symbols[at]),
                singles[at].describe()
            ),
        });
        let if_good = "Each symbol occurs about as often as the model forecasts.";
        found.findings.extend(Topic::Frequencies.findings(doubt, if_good));
        if pairs.len() > 1 {
            let pairs = pairs[..symbols.len()].concat();
            let doubt = worst(&pairs, 1).map(|at| {
                let [before, after] =
                    [at / symbols.len(), at % symbols.len()].map(|it| quoted(&symbols[it]));
                let sentence = format!(
                    "The symbols are serially dependent beyond what the states explain: {before} \
                     is followed by {after} {}. Try more states.",
                    pairs[at].describe()
                );
                Doubt { evidence: pairs[at].evidence(), sentence }
            });
            let if_good = "What follows each symbol is about what the model forecasts.";
            let observed = pairs.iter().map(|count| count.observed).sum();
            found.findings.extend(memory_findings(Vec::from_iter(doubt), observed, if_good));
        }
    }
}

/// The index of the count with the most evidence against the model, among those that are off by
/// over a tenth. The threshold allows for as many counts in each of `columns`.
pub fn worst(counts: &[Count], columns: usize) -> Option<usize> {
    let off = (0..counts.len()).filter(|&at| counts[at].differs(1.1, columns * counts.len()));
    off.max_by(|&a, &b| counts[a].evidence().total_cmp(&counts[b].evidence()))
}
