//! The one number a step that stands for the data in a chart.

use crate::model::{Categorical, Emissions, Model, Values};
use crate::tui::labels::column_name;

/// The most symbols that a label lists.
const NAMED: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::tui::analysis) struct Signal {
    pub label: String,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::tui::analysis) enum Source {
    /// A column of numbers.
    Column(usize),
    /// 1 for the marked symbols and 0 for the others, so that a mean is a share, like GC content.
    Share(Vec<bool>),
}

impl Signal {
    /// The `choice`-th signal, counting round: a column, or the symbols that a state favours.
    pub fn new(model: &Model, choice: usize) -> Self {
        if let Emissions::Categorical(family) = &model.emissions {
            let states = model.states.len();
            return Self::favoured(family, model, states - 1 - choice % states);
        }
        let columns = model.emissions.columns().unwrap_or(1);
        let column = choice % columns;
        let label = column_name(model, column).unwrap_or("value".into());
        Self { label, source: Source::Column(column) }
    }

    fn favoured(family: &Categorical, model: &Model, state: usize) -> Self {
        let table = &family.probabilities;
        let mut totals = vec![0.0; table.width()];
        for row in table.rows() {
            totals.iter_mut().zip(row).for_each(|(total, chance)| *total += chance);
        }
        let above_average = |(own, total): (&f64, f64)| own * table.height() as f64 > total;
        let mut marked: Vec<bool> =
            table.row(state).iter().zip(totals).map(above_average).collect();
        marked[0] |= !marked.contains(&true);
        let symbols = family.symbols.iter().zip(&marked).filter(|(_, marked)| **marked);
        let names: Vec<_> = symbols.map(|(name, _)| name.as_str()).take(NAMED + 1).collect();
        let label = match names.len() {
            1 => format!("share {}", names[0]),
            2..=NAMED => names.join("+"),
            _ => format!("{}-like", model.states[state]),
        };
        Self { label, source: Source::Share(marked) }
    }

    pub fn is_share(&self) -> bool {
        matches!(self.source, Source::Share(_))
    }

    /// The value at `step`, unless it is missing.
    #[inline]
    pub fn at(&self, values: &Values, step: usize) -> Option<f64> {
        match (&self.source, values) {
            (Source::Share(marked), Values::Symbols(codes)) => {
                marked.get(codes.get(step)?).map(|&marked| f64::from(marked))
            }
            (Source::Column(column), Values::Numbers(rows)) => {
                rows.row(step).get(*column).copied().filter(|value| value.is_finite())
            }
            _ => None,
        }
    }
}
