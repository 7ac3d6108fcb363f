//! Every cell of a table as text, for output that repeats its input.

use std::borrow::Cow;

use crate::math::OutOfMemory;
use crate::model::Times;

/// The columns of a table by name, each with a cell for every step of one sequence.
pub type KeptColumns = Vec<(String, Times)>;

#[derive(Default)]
pub(super) struct KeptCells {
    columns: KeptColumns,
    /// The line on which each row starts.
    lines: Vec<usize>,
}

impl KeptCells {
    pub fn begin(&mut self, names: &[String]) {
        self.columns = names.iter().map(|name| (name.clone(), Times::default())).collect();
    }

    pub fn push<'a>(
        &mut self,
        line: usize,
        cell: impl Fn(usize) -> Cow<'a, str>,
    ) -> Result<(), OutOfMemory> {
        for (at, (_, cells)) in self.columns.iter_mut().enumerate() {
            let text = cell(at);
            cells.try_reserve(1, text.len())?;
            cells.push(&text);
        }
        self.lines.try_reserve(1)?;
        self.lines.push(line);
        Ok(())
    }

    /// The rows that start on `lines`. A step that has no row has a line of NaN, and empty cells.
    pub fn rows(&self, lines: &[f64]) -> KeptColumns {
        let rows: Vec<_> =
            lines.iter().map(|&line| self.lines.binary_search(&(line as usize)).ok()).collect();
        let pick =
            |cells: &Times| rows.iter().map(|row| row.map_or("", |row| cells.get(row))).collect();
        self.columns.iter().map(|(name, cells)| (name.clone(), pick(cells))).collect()
    }
}
