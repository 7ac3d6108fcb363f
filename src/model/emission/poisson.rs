//! Counts, with independent columns.

use super::factor::{self, Factor, Factors};
use super::{Family, Kernel, Marginal, Ratio, Source};
use crate::math::Matrix;
use crate::model::distribution::{self, Distribution, Instance, LARGEST_COUNT};
use crate::model::{
    Constraint, Definition, Dimension, Effects, Entry, NO_DATA, Parameter, Parameterised, Remark,
    Role, Rules, Section, Statistics, Storage, Table,
};

const DISTRIBUTION: &dyn Distribution = &distribution::poisson::Poisson;

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// Poisson rates: a column for each column of the data.
    pub const Rates: Self = Self::new(Section::Emissions, RATES.key);
}

const RATES: Definition = Definition::new(
    "rates",
    "λ",
    Constraint::Positive,
    "The expected count{of} at a step in {state}.",
)
.labelled("rate")
.with_role(Role::Location)
.within(0.0, LARGEST_COUNT);

/// Poisson counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Poisson {
    /// The expected count of column d in state i, at row i and column d.
    pub rates: Matrix,
}

impl Poisson {
    fn factors(&self, effects: &Effects) -> Vec<Factor> {
        let factor = |column| {
            let mut factor = Factor::new(column, DISTRIBUTION);
            factor.add(self, effects, Table::Rates, column);
            factor
        };
        (0..self.rates.width()).map(factor).collect()
    }

    pub(super) fn kernel(&self, effects: &Effects) -> Box<dyn Kernel> {
        Factors::kernel(self.rates.width(), self.factors(effects))
    }

    fn instance(&self, state: usize, column: usize) -> Instance {
        Instance::new(DISTRIBUTION, [self.rates[(state, column)]])
    }
}

impl Parameterised for Poisson {
    fn tables(&self) -> Vec<Table> {
        vec![Table::Rates]
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        let shape = [Dimension::Columns(self.rates.width())];
        (table == Table::Rates).then(|| Parameter::new(RATES, shape).with_effects())
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        (table == Table::Rates).then_some(&self.rates)
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        (table == Table::Rates).then_some(&mut self.rates)
    }
}

impl Family for Poisson {
    fn columns(&self) -> Option<usize> {
        Some(self.rates.width())
    }

    fn is_density(&self) -> bool {
        false
    }

    fn source(&self, state: usize) -> Option<Source> {
        let sampler = |column| self.instance(state, column).sampler();
        Some(super::source_of((0..self.rates.width()).map(sampler).collect()))
    }

    fn marginal(&self, state: usize, column: usize) -> Option<Box<dyn Marginal>> {
        Some(Box::new(self.instance(state, column)))
    }

    fn empty_statistics(&self, _: &Effects) -> Statistics {
        Statistics::default()
    }

    fn ratio(&self, statistics: &Statistics, entry: Entry) -> Option<Ratio> {
        let own = statistics.factors.get(entry.column).filter(|_| entry.table == Table::Rates)?;
        let whole = own.weight(entry.state);
        Some(Ratio { part: whole * own.mean(entry.state)?, whole })
    }

    fn gradient(&self, statistics: &Statistics, effects: &Effects, table: Table) -> Vec<f64> {
        factor::gradient(&self.factors(effects), statistics, table)
    }

    fn reestimate(
        &mut self,
        statistics: &Statistics,
        effects: &mut Effects,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) {
        let table = Table::Rates;
        if effects.act_on(table) {
            let factors = self.factors(effects);
            return factor::reestimate(self, effects, &factors, statistics, rules, remarks);
        }
        // Without effects, the best rate is the weighted mean. It is exactly 0 for a state that
        // emits only zeros, where the general M step, which works on ln λ, would stop at 10⁻¹².
        for (state, rates) in self.rates.rows_mut().enumerate() {
            for (column, rate) in rates.iter_mut().enumerate() {
                let own = statistics.factors.get(column).filter(|own| own.weight(state) >= NO_DATA);
                match own.and_then(|own| own.mean(state)) {
                    _ if *rate == 0.0 || rules.frozen.contains(table.at(state, column)) => {}
                    Some(mean) => *rate = mean,
                    None => remarks.push(Remark::NoData { table, state }),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::lanes::{LANES, Vector};
    use crate::model::Sequence;
    use crate::model::emission::{Run, Strip};

    #[test]
    fn the_rate_of_a_column_of_zeros_is_exactly_zero() {
        let mut family = Poisson { rates: Matrix::filled(1, 2, 5.0) };
        let (mut effects, mut remarks) = (Effects::default(), Vec::new());
        let sequence = &Sequence::of_numbers(2, vec![0.0, 1.0, 0.0, 4.0]);
        let runs = [Run { sequence, start: 0, len: 2 }; LANES];
        let strip = Strip { level: fearless_simd::Level::new(), runs, rows: 2, reversed: false };
        let mut statistics = family.empty_statistics(&effects);
        family.kernel(&effects).accumulate(&strip, &[Vector::all(1.0); 2], &mut statistics);
        family.reestimate(&statistics, &mut effects, &Rules::default(), &mut remarks);
        assert_eq!((family.rates.flat(), &remarks[..]), (&[0.0, 2.5][..], &[][..]));
    }
}
