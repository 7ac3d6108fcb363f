//! Tables with a row for each step.

use std::ops::Range;

use super::{Report, in_batches};
use crate::cli::Result;
use crate::cli::job::Job;
use crate::engine::spans::Span;
use crate::files::output::{Column, IndexColumns, Label, PIECE_CELLS, Rows};
use crate::model::Sequence;

/// The rows of one span.
pub struct StepRows<'a> {
    rows: &'a mut Rows,
    index: IndexColumns,
    name: Label,
    sequence: &'a Sequence,
}

impl StepRows<'_> {
    /// Starts the row of `step`.
    #[inline]
    pub fn at(&mut self, step: usize) -> &mut Rows {
        let time = self.sequence.times.as_ref().map_or("", |times| times.get(step));
        self.index.write(self.rows, &self.name, step, time)
    }
}

impl Report<'_> {
    /// Writes a table of the `wanted` steps of the job's data. `fill` makes the rows of each span,
    /// in parallel. `width` is about the number of cells in a step, and sets the size of a batch.
    pub fn steps(
        &mut self,
        job: &Job,
        wanted: impl Fn(&Sequence) -> Range<usize>,
        columns: impl IntoIterator<Item = Column>,
        width: usize,
        fill: impl Fn(&Span, &mut StepRows) -> Result<()> + Sync,
    ) -> Result<()> {
        let (format, data) = (self.format, &job.data);
        let named = format.names_sequences(job.count());
        let index = IndexColumns { named, ..IndexColumns::new(format, data) };
        let make = |spans: Vec<Span>| -> Result<Rows> {
            let mut rows = Rows::new(format);
            for span @ Span { sequence, .. } in &spans {
                let name = Label::new(format, &sequence.name);
                fill(span, &mut StepRows { rows: &mut rows, index, name, sequence })?;
            }
            Ok(rows)
        };
        let mut table = self.table(index.columns().chain(columns))?;
        in_batches(data, wanted, PIECE_CELLS / width, make, |rows| Ok(table.write(&rows)?))?;
        Ok(table.finish()?)
    }
}
