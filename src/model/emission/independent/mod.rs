//! Columns that are independent given the state, each with a distribution of its own.

mod column;

pub use column::{ColumnModel, ColumnParameter, Trials};
use foldhash::HashSet;

use super::factor::{self, Factor, Factors, Selection};
use super::{Family, Kernel, Marginal, Ratio, Source};
use crate::math::argmax;
use crate::model::distribution::Support;
use crate::model::distribution::bernoulli::Bernoulli;
use crate::model::{
    Constraint, Dimension, Effects, Entry, ModelError, Parameter, Parameterised, Remark, Role,
    Rules, Sharing, Statistics, Storage, Table, is_unprintable, limits, quoted,
};

/// Emissions with a distribution for each column.
#[derive(Clone, Debug, PartialEq)]
pub struct Independent {
    /// The columns, in the order of an observation's numbers.
    pub columns: Vec<ColumnModel>,
}

impl Independent {
    /// The column of `table`, and its position among that column's parameters.
    fn locate(&self, table: Table) -> Option<(usize, usize)> {
        let column = table.column().filter(|_| table.term().is_none())?;
        Some((
            column,
            self.columns.get(column)?.definitions().position(|it| it.key == table.key())?,
        ))
    }

    pub(super) fn kernel(&self, effects: &Effects) -> Box<dyn Kernel> {
        Factors::kernel(self.columns.len(), self.factors(effects))
    }

    fn factors(&self, effects: &Effects) -> Vec<Factor> {
        let mut factors = Vec::new();
        for (index, column) in self.columns.iter().enumerate() {
            let mut factor = Factor::new(index, column.distribution);
            for (definition, parameter) in column.definitions().zip(&column.parameters) {
                for at in 0..parameter.values.width() {
                    factor.add(self, effects, Table::of_column(index, definition.key), at);
                }
            }
            factor.trials.clone_from(&column.trials);
            factor.is_inflated = column.has_zero() && !is_split_at_zero(column);
            if is_split_at_zero(column) {
                factor.selection = Selection::NonZero;
                factors.push(Factor {
                    selection: Selection::IsZero,
                    terms: factor.terms.clone(),
                    parameters: Vec::from_iter(factor.parameters.pop()),
                    ..Factor::new(index, &Bernoulli)
                });
            }
            factors.push(factor);
        }
        factors
    }
}

/// Whether a column is two factors: whether its value is 0, and the density of the other values.
fn is_split_at_zero(column: &ColumnModel) -> bool {
    column.has_zero() && !column.distribution.support().is_discrete()
}

impl Parameterised for Independent {
    fn tables(&self) -> Vec<Table> {
        let own = |(index, column): (usize, &ColumnModel)| {
            column.definitions().map(move |definition| Table::of_column(index, definition.key))
        };
        self.columns.iter().enumerate().flat_map(own).collect()
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        let (column, at) = self.locate(table)?;
        let column = &self.columns[column];
        let shared = column.parameters.get(at)?.shared;
        let sharing = if shared { Sharing::Scalar } else { Sharing::Separate };
        let shape = Vec::from_iter(column.symbols.clone().map(Dimension::Levels));
        let takes_effects = column.parameters[at].values.width() <= limits::SYMBOLS_WITH_EFFECTS;
        Some(Parameter {
            sharing,
            takes_effects,
            ..Parameter::new(*column.definitions().nth(at)?, shape)
        })
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        let (column, at) = self.locate(table)?;
        Some(&self.columns[column].parameters.get(at)?.values)
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        let (column, at) = self.locate(table)?;
        Some(&mut self.columns[column].parameters.get_mut(at)?.values)
    }
}

impl Family for Independent {
    fn columns(&self) -> Option<usize> {
        Some(self.columns.len())
    }

    fn column_models(&self) -> &[ColumnModel] {
        &self.columns
    }

    fn column_models_mut(&mut self) -> &mut [ColumnModel] {
        &mut self.columns
    }

    fn symbol_probabilities(&self, state: usize, column: usize) -> &[f64] {
        let column = &self.columns[column];
        if column.symbols.is_some() { column.parameters[0].values.row(state) } else { &[] }
    }

    fn scale(&self, entry: Entry) -> Option<f64> {
        let (column, at) = self.locate(entry.table)?;
        let column = &self.columns[column];
        let mut definitions = column.definitions().zip(&column.parameters);
        match column.definitions().nth(at)?.constraint {
            Constraint::Angle => Some(1.0),
            Constraint::Real => definitions
                .find(|(definition, _)| definition.role == Role::Spread)
                .map(|(_, spread)| spread.values[(entry.state, 0)]),
            _ => None,
        }
    }

    fn check_sizes(&self, _: usize) -> Result<(), ModelError> {
        let mut seen = HashSet::default();
        for ColumnModel { name, .. } in &self.columns {
            let problem = match name.len() {
                0 => "has an empty name",
                len if len > limits::NAME_BYTES => "has too long a name",
                _ if name.contains(is_unprintable) => "has a control character in its name",
                _ if !seen.insert(name) => "is there twice",
                _ => continue,
            };
            return Err(ModelError::general(format!("the column {} {problem}", quoted(name))));
        }
        self.columns.iter().try_for_each(ColumnModel::check)
    }

    fn is_density(&self) -> bool {
        self.columns.iter().any(|column| !column.distribution.support().is_discrete())
    }

    fn source(&self, state: usize) -> Option<Source> {
        let sampler = |column: &ColumnModel| column.instance(state).sampler();
        Some(super::source_of(self.columns.iter().map(sampler).collect()))
    }

    fn marginal(&self, state: usize, column: usize) -> Option<Box<dyn Marginal>> {
        Some(Box::new(self.columns.get(column)?.instance(state)))
    }

    fn complete(&self, state: usize, row: &mut [f64]) {
        for (value, column) in row.iter_mut().zip(&self.columns).filter(|(it, _)| it.is_nan()) {
            *value = match column.distribution.support() {
                Support::Symbols => argmax(column.parameters[0].values.row(state)) as f64,
                _ => column.instance(state).mean(),
            };
        }
    }

    fn empty_statistics(&self, _: &Effects) -> Statistics {
        Statistics::default()
    }

    fn ratio(&self, statistics: &Statistics, entry: Entry) -> Option<Ratio> {
        let (column, _) = self.locate(entry.table)?;
        self.columns[column].symbols.as_ref()?;
        let splits = self.columns[..column].iter().filter(|it| is_split_at_zero(it)).count();
        let own = statistics.factors.get(column + splits).filter(|own| own.is_histogram())?;
        Some(Ratio { part: own.count(entry.column, entry.state), whole: own.weight(entry.state) })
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
        let factors = self.factors(effects);
        factor::reestimate(self, effects, &factors, statistics, rules, remarks);
    }
}
