//! The exact gradient of ln P, from one E step.
//!
//! By Fisher's identity, ∇ ln P(data) is the gradient of the expected complete-data log-likelihood
//! at the model that the expectation was taken under. So it is a function of the expected counts.

use foldhash::HashMap;

use super::train::{duration_gradient, start_gradient};
use super::{Counts, Engine, EngineError};
use crate::model::{Entry, Model, Packing, Section, Sequence, Table};

/// ln P(data) with its gradient.
#[derive(Clone, Debug, PartialEq)]
pub struct Gradient {
    /// ln P(data, known labels).
    pub log_likelihood: f64,
    /// Its derivative by each coordinate of a [`Packing`].
    pub slopes: Vec<f64>,
}

impl Engine {
    /// ln P(data) and its gradient in the coordinates of `packing`, from one forward-backward pass.
    pub fn gradient(&self, data: &[Sequence], packing: &Packing) -> Result<Gradient, EngineError> {
        Ok(self.expect(data)?.gradient(self.model(), packing))
    }
}

impl Counts {
    /// The gradient at `model`, which must be the model that these counts were taken under.
    pub fn gradient(&self, model: &Model, packing: &Packing) -> Gradient {
        let of_table = |table| (table, self.table_gradient(model, table));
        let tables: HashMap<Table, Vec<f64>> = model.tables().into_iter().map(of_table).collect();
        let slope = |it: Entry| tables[&it.table][it.state * model.width(it.table) + it.column];
        Gradient { log_likelihood: self.log_likelihood, slopes: packing.gradient(model, slope) }
    }

    /// The derivative by the link of each entry of `table`, as [`Packing::gradient`] takes it.
    fn table_gradient(&self, model: &Model, table: Table) -> Vec<f64> {
        match table.section() {
            Section::Chain => (self.varying.as_ref())
                .and_then(|varying| varying.gradient(model, table))
                .unwrap_or_else(|| self.constant_chain_gradient(model, table)),
            Section::Emissions => model.emissions.gradient(&self.emissions, &model.effects, table),
            Section::Durations => (model.transitions.durations().zip(self.stays.as_ref()))
                .map_or_else(Vec::new, |(durations, counts)| {
                    duration_gradient(durations, counts, table)
                }),
        }
    }

    /// The gradient for constant transitions or a start: count − p × the row's total count. A
    /// stationary start adds its own dependence on the transitions.
    fn constant_chain_gradient(&self, model: &Model, table: Table) -> Vec<f64> {
        let through_start = (model.stationary && table == Table::Transitions)
            .then(|| start_gradient(model, &self.start))
            .flatten();
        let total = |state: usize| match table {
            Table::Start => self.start.iter().sum(),
            _ => {
                let stops = if model.end.is_some() { self.end[state] } else { 0.0 };
                self.transitions.row(state).iter().sum::<f64>() + stops
            }
        };
        let totals: Vec<f64> = (0..model.states.len()).map(total).collect();
        let slope = |entry: Entry| {
            let through_start = through_start
                .as_ref()
                .map_or(0.0, |through_start| through_start[(entry.state, entry.column)]);
            self.of_chain(entry) - model.get(entry) * totals[entry.state] + through_start
        };
        model.entries(table).map(slope).collect()
    }
}
