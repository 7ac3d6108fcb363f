//! Each symbol's count, against the sum of its forecast probabilities. Training makes those agree, so
//! the counts of pairs of symbols are tested too.

use super::evidence::{Count, Doubt, about, add_to};
use super::remedy::TRAIN;
use super::{Diagnosis, Topic};
use crate::engine::spans::Span;
use crate::math::Matrix;
use crate::model::{Model, Values, quoted};

/// The most symbols whose pairs are counted.
const PAIRED: usize = 256;

/// How often one symbol came.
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
    /// The sum of the forecasts of the states, in each context.
    forecasts: Matrix,
    /// The count of each symbol, in each context.
    counts: Matrix,
}

impl SymbolSums {
    pub fn new(model: &Model) -> Self {
        let symbols = model.symbols().map_or(0, |symbols| symbols.len());
        let contexts = if symbols <= PAIRED { symbols + 1 } else { 1 };
        let zeros = |width| Matrix::filled(contexts, width, 0.0);
        Self { forecasts: zeros(model.states.len()), counts: zeros(symbols) }
    }

    pub fn add(&mut self, span: &Span, forecasts: &Matrix) {
        let Values::Symbols(codes) = &span.sequence.values else { return };
        let none = self.forecasts.height() - 1;
        let mut before = span.steps.start.checked_sub(1).and_then(|step| codes.get(step));
        for (step, forecast) in span.steps.clone().zip(forecasts.rows()) {
            let context = before.map_or(none, |symbol| symbol.min(none));
            before = codes.get(step);
            if let Some(symbol) = before {
                add_to(self.forecasts.row_mut(context), forecast);
                self.counts[(context, symbol)] += 1.0;
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        add_to(self.forecasts.flat_mut(), other.forecasts.flat());
        add_to(self.counts.flat_mut(), other.counts.flat());
    }

    pub fn report(&self, model: &Model, found: &mut Diagnosis) {
        let Some(symbols) = model.symbols() else { return };
        let context = |(states, counts): (&[f64], &[f64])| -> Vec<Count> {
            let expected = model.expected(states).unwrap_or_default();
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

        let times = |count: Count| {
            format!("{} times, where the model expects {}.", count.observed, about(count.expected))
        };
        let doubt = worst(&singles).map(|at| Doubt {
            evidence: singles[at].evidence(),
            sentence: format!("{} occurs {} {TRAIN}", quoted(&symbols[at]), times(singles[at])),
        });
        let well = "Each symbol occurs about as often as the model forecasts.";
        found.findings.extend(Topic::Frequencies.findings(doubt, well));
        if pairs.len() > 1 {
            let pairs = pairs[..symbols.len()].concat();
            let doubt = worst(&pairs).map(|at| {
                let [before, after] =
                    [at / symbols.len(), at % symbols.len()].map(|it| quoted(&symbols[it]));
                let sentence = format!("The symbols are serially dependent beyond what the states explain: {before} is followed by {after} {} Try more states.", times(pairs[at]));
Doubt { evidence: pairs[at].evidence(), sentence }
            });
            let well = "What follows each symbol is about what the model forecasts.";
            found.findings.extend(Topic::Memory.findings(doubt, well));
        }
    }
}

/// The count with the most evidence against it, among those that are off by over a tenth.
fn worst(counts: &[Count]) -> Option<usize> {
    let off = (0..counts.len()).filter(|&at| counts[at].is_off(1.1, counts.len()));
    off.max_by(|&a, &b| counts[a].evidence().total_cmp(&counts[b].evidence()))
}
