//! Symbols from a list, each with a probability in each state.

use super::factor::{self, Factor, Factors};
use super::symbols::SymbolKernel;
use super::{Family, Kernel, Marginal, Ratio, Source};
use crate::math::Matrix;
use crate::math::lanes::LANES;
use crate::model::{
    Constraint, Definition, Dimension, Effects, Entry, ModelError, Names, Parameter, Parameterised,
    Remark, Rules, Section, Statistics, Storage, Table, distribution, limits, simplex_gradient,
};

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// B: a column for each symbol.
    pub const Probabilities: Self = Self::new(Section::Emissions, PROBABILITIES.key);
}

const PROBABILITIES: Definition = Definition::new(
    "probabilities",
    "B",
    Constraint::Simplex,
    "The chance that a step in {state} shows {column}.",
)
.labelled("b");

/// The textbook emission matrix B.
#[derive(Clone, Debug, PartialEq)]
pub struct Categorical {
    /// The symbols, in the user's order.
    pub symbols: Names,
    /// P(symbol k | state i), at row i and column k.
    pub probabilities: Matrix,
    /// The symbol that values outside the list become.
    pub unknown: Option<usize>,
}

impl Categorical {
    /// A family with no symbol for unseen values.
    pub fn new(symbols: Names, probabilities: Matrix) -> Self {
        Self { symbols, probabilities, unknown: None }
    }

    /// With effects, the probabilities differ from step to step, and are run as a factor.
    fn factors(&self, effects: &Effects) -> Option<Vec<Factor>> {
        effects.on(Table::Probabilities).next()?;
        let mut factor = Factor::new(0, &distribution::categorical::Categorical);
        (0..self.symbols.len()).for_each(|at| factor.add(self, effects, Table::Probabilities, at));
        Some(vec![factor])
    }

    pub(super) fn kernel(&self, effects: &Effects) -> Box<dyn Kernel> {
        if let Some(factors) = self.factors(effects) {
            return Box::new(Factors::new(1, factors));
        }
        Box::new(SymbolKernel::new(self.probabilities.clone()))
    }

    /// The length of a row of the statistics. They have a row for each symbol and then one for
    /// gaps, with a count for each state, padded to whole vectors.
    fn stride(&self) -> usize {
        self.probabilities.height().next_multiple_of(LANES)
    }
}

impl Parameterised for Categorical {
    fn tables(&self) -> Vec<Table> {
        vec![Table::Probabilities]
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        let takes_effects = self.symbols.len() <= limits::SYMBOLS_WITH_EFFECTS;
        (table == Table::Probabilities).then(|| Parameter {
            takes_effects,
            ..Parameter::new(PROBABILITIES, [Dimension::Symbols])
        })
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        (table == Table::Probabilities).then_some(&self.probabilities)
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        (table == Table::Probabilities).then_some(&mut self.probabilities)
    }
}

impl Family for Categorical {
    fn columns(&self) -> Option<usize> {
        None
    }

    fn symbols(&self) -> Option<&Names> {
        Some(&self.symbols)
    }

    fn unknown_symbol(&self) -> Option<usize> {
        self.unknown
    }

    fn set_symbols(&mut self, symbols: Names, unknown: Option<usize>) {
        (self.symbols, self.unknown) = (symbols, unknown);
    }

    fn symbol_probabilities(&self, state: usize, _: usize) -> &[f64] {
        self.probabilities.row(state)
    }

    fn is_density(&self) -> bool {
        false
    }

    fn source(&self, _: usize) -> Option<Source> {
        None
    }

    fn marginal(&self, _: usize, _: usize) -> Option<Box<dyn Marginal>> {
        None
    }

    fn check_sizes(&self, _: usize) -> Result<(), ModelError> {
        match self.unknown >= Some(self.symbols.len()) {
            true => Err(ModelError::general("`unknown` is not one of the symbols")),
            false => Ok(()),
        }
    }

    fn empty_statistics(&self, _: &Effects) -> Statistics {
        let values = vec![0.0; (self.symbols.len() + 1) * self.stride()];
        Statistics { values, ..Statistics::default() }
    }

    fn ratio(&self, statistics: &Statistics, entry: Entry) -> Option<Ratio> {
        let count = |symbol: usize| statistics.values[symbol * self.stride() + entry.state];
        (entry.table == Table::Probabilities && statistics.factors.is_empty()).then(|| Ratio {
            part: count(entry.column),
            whole: (0..self.symbols.len()).map(count).sum(),
        })
    }

    fn gradient(&self, statistics: &Statistics, effects: &Effects, table: Table) -> Vec<f64> {
        if let Some(factors) = self.factors(effects) {
            return factor::gradient(&factors, statistics, table);
        }
        let of_state = |(state, row)| {
            simplex_gradient(row, |symbol| statistics.values[symbol * self.stride() + state])
        };
        self.probabilities.rows().enumerate().flat_map(of_state).collect()
    }

    fn reestimate(
        &mut self,
        statistics: &Statistics,
        effects: &mut Effects,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) {
        if let Some(factors) = self.factors(effects) {
            return factor::reestimate(self, effects, &factors, statistics, rules, remarks);
        }
        let (table, stride) = (Table::Probabilities, self.stride());
        for state in 0..self.probabilities.height() {
            let (symbols, row) = self.probabilities.stored_mut(state);
            let count = |at: usize| statistics.values[symbols.of(at) * stride + state];
            if !rules.reestimate(row, count, |at| table.at(state, symbols.of(at))) {
                remarks.push(Remark::NoData { table, state });
            }
        }
    }
}
