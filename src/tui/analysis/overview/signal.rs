//! The series that a chart draws for the data: one number for each step.

use crate::model::{ColumnKind, Model, Names, Table, Values};
use crate::tui::labels::column_name;

/// The most symbols that a label lists.
const NAMED: usize = 4;
/// The most columns that are stacked in a chart.
const STACKED: usize = 12;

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
    /// 1 where a column of symbols, or of yes and no, holds this value.
    Level { column: usize, value: f64 },
}

impl Signal {
    /// The signal of number `choice`, which wraps around: a column, or the symbols that are
    /// likelier in one state than on average.
    pub fn new(model: &Model, choice: usize) -> Self {
        if let Some((symbols, table)) = model.symbols().zip(model.emission_matrix()) {
            let states = model.states.len();
            return Self::favoured(model, symbols, table, states - 1 - choice % states);
        }
        let columns = model.emissions.columns().unwrap_or(1);
        let column = choice % columns;
        let label = column_name(model, column).unwrap_or("value".into());
        match model.observed_columns().swap_remove(column).kind {
            ColumnKind::Number => Self { label, source: Source::Column(column) },
            ColumnKind::YesNo => Self { label, source: Source::Level { column, value: 1.0 } },
            ColumnKind::Symbols(symbols) => {
                // Each time that `choice` wraps around, the column shows another symbol.
                let code = symbols.len() - 1 - choice / columns % symbols.len();
                Self {
                    label: format!("{label}={}", symbols[code]),
                    source: Source::Level { column, value: code as f64 },
                }
            }
        }
    }

    /// The `first` signal and the columns after it.
    pub fn stack(model: &Model, first: usize) -> Vec<Self> {
        let count = model.emissions.columns().unwrap_or(1).min(STACKED);
        (first..first + count).map(|choice| Self::new(model, choice)).collect()
    }

    fn favoured(model: &Model, symbols: &Names, table: Table, state: usize) -> Self {
        let (mut totals, states) = (vec![0.0; symbols.len()], model.states.len());
        for row in (0..states).map(|state| model.row(table, state)) {
            totals.iter_mut().zip(row).for_each(|(total, chance)| *total += chance);
        }
        let above_average = |(own, total): (&f64, f64)| own * states as f64 > total;
        let mut marked: Vec<bool> =
            model.row(table, state).iter().zip(totals).map(above_average).collect();
        marked[0] |= !marked.contains(&true);
        let symbols = symbols.iter().zip(&marked).filter(|(_, marked)| **marked);
        let names: Vec<_> = symbols.map(|(name, _)| name.as_str()).take(NAMED + 1).collect();
        let label = match names.len() {
            1 => format!("share {}", names[0]),
            2..=NAMED => names.join("+"),
            _ => format!("{}-like", model.states[state]),
        };
        Self { label, source: Source::Share(marked) }
    }

    /// Whether it is 1 or 0, and is drawn as the share of the steps in each cell that have 1.
    pub fn is_density(&self) -> bool {
        matches!(self.source, Source::Level { .. })
    }

    pub fn is_share(&self) -> bool {
        !matches!(self.source, Source::Column(_))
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
            (&Source::Level { column, value }, Values::Numbers(rows)) => rows
                .row(step)
                .get(column)
                .filter(|seen| !seen.is_nan())
                .map(|&seen| f64::from(seen == value)),
            _ => None,
        }
    }
}
