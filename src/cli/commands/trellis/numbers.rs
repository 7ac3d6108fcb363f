//! The tables of numbers: α, β, γ, the filter, δ and ξ.

use std::io::Write;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Serialize, Serializer};

use super::{StepSelection, TableJson, View};
use crate::cli::Result;
use crate::cli::failure::note_exponents;
use crate::cli::job::Item;
use crate::cli::report::{self, Report, json};
use crate::engine::Checkpoints;
use crate::engine::spans::Span;
use crate::explain::{Cell, Numbers, Quantity};
use crate::files::output::json::{Array, WideNumber};
use crate::files::output::{Column, Format, Label, ValueColumns, write_npy_header};
use crate::math::{Matrix, Wide};

pub struct NumberTable<'a> {
    steps: &'a StepSelection<'a>,
    view: View,
    /// Whether a number has been written that is past the range of `f64`.
    is_out_of_range: AtomicBool,
}

/// The numbers of some steps, one step after another.
enum Block {
    Plain(Matrix),
    Logs(Vec<f64>),
    Wide(Vec<Wide>),
}

impl<'a> NumberTable<'a> {
    pub fn new(steps: &'a StepSelection, view: View) -> Self {
        Self { steps, view, is_out_of_range: AtomicBool::new(false) }
    }

    fn states(&self) -> usize {
        self.steps.job.model().states.len()
    }

    fn is_xi(&self) -> bool {
        self.view.show == Quantity::Xi
    }

    /// How many rows of N numbers each step has.
    fn rows_in_a_step(&self) -> usize {
        if self.is_xi() { self.states() } else { 1 }
    }

    /// How many numbers each step has.
    fn width(&self) -> usize {
        self.states() * self.rows_in_a_step()
    }

    /// The width by which steps are divided into batches. It is a third of the true one, since the
    /// engine is faster on long spans.
    fn batch_width(&self) -> usize {
        (self.width() + 1).div_ceil(3)
    }

    /// γ over `span` as `f64`, if γ is requested and no value is under `threshold`. That is many
    /// times faster than wide numbers, and as accurate while no value is near underflow.
    fn plain_gamma(
        &self,
        checkpoints: &Checkpoints,
        span: &Span,
        threshold: f64,
    ) -> Result<Option<Matrix>> {
        let is_wanted = self.view.show == Quantity::Gamma && span.steps.len() >= 100;
        if !is_wanted || (threshold > 0.0 && !checkpoints.is_plain()) {
            return Ok(None);
        }
        let gamma =
            checkpoints.posteriors(&self.steps.job.engine, span.sequence, span.steps.clone())?;
        Ok(gamma
            .flat()
            .iter()
            .fold(true, |all, &share| all & (share >= threshold))
            .then_some(gamma))
    }

    /// The numbers over `span`. If a value of γ is under `threshold`, wide numbers are used.
    fn block(&self, span: &Span, threshold: f64) -> Result<Block> {
        let (View { show: quantity, numbers }, engine) = (self.view, &self.steps.job.engine);
        let (checkpoints, is_log) = (self.steps.cache.of(span)?, numbers == Numbers::Log);
        if let Some(gamma) = self.plain_gamma(&checkpoints, span, threshold)? {
            let logs = || Block::Logs(gamma.flat().iter().map(|share| share.ln()).collect());
            return Ok(if is_log { logs() } else { Block::Plain(gamma) });
        }
        let mut values = Vec::with_capacity(span.steps.len() * self.width());
        for steps in self.steps.cache.windows(span) {
            let trellis = match quantity {
                Quantity::Delta => checkpoints.trellis(engine, span.sequence, steps.clone())?,
                _ => checkpoints.forward_backward(engine, span.sequence, steps.clone())?,
            };
            for step in steps {
                let scale = quantity.scale(&trellis, step, numbers);
                for state in 0..self.states() {
                    let cells =
                        (0..self.rows_in_a_step()).map(|to| Cell { quantity, step, state, to });
                    values.extend(cells.map(|cell| cell.value(&trellis) / scale));
                }
            }
        }
        if is_log {
            return Ok(Block::Logs(values.into_iter().map(Wide::ln).collect()));
        }
        if !values.iter().all(|value| value.fits()) {
            self.is_out_of_range.store(true, Ordering::Relaxed);
        }
        Ok(Block::Wide(values))
    }

    /// The numbers over `span`, of which even the smallest have full relative precision.
    fn precise_block(&self, span: &Span) -> Result<Block> {
        self.block(span, 1e-60)
    }

    /// Writes one `.npy` array, in which the sequences follow one another. The rows of an
    /// impossible sequence are NaN.
    pub fn array(&self, out: &mut dyn Write) -> Result<()> {
        let (steps, job, states) = (self.steps, self.steps.job, self.states());
        let all = job.data.iter().chain(job.impossible.iter().map(|it| &it.sequence));
        let rows = all.map(|sequence| steps.wanted(sequence).len()).sum();
        write_npy_header(out, &[rows, states, states][..2 + usize::from(self.is_xi())])?;
        let mut position = 0;
        // Writes the impossible sequences that are not yet written and precede position `end`.
        let mut write_impossible_before = |out: &mut dyn Write, end: usize| {
            for item in (position..end).map(|position| job.item(position)) {
                if let Item::Impossible(it) = item {
                    let row = vec![f64::NAN; self.width()];
                    steps
                        .wanted(&it.sequence)
                        .try_for_each(|_| out.write_all(bytemuck::cast_slice(&row)))?;
                }
            }
            position = end;
            std::io::Result::Ok(())
        };
        let rounded = |span: &Span| {
            let numbers = match if self.view.is_plain_gamma() {
                self.block(span, 0.0)
            } else {
                self.precise_block(span)
            }? {
                Block::Plain(gamma) => gamma.into_flat(),
                Block::Logs(logs) => logs,
                Block::Wide(values) => values.into_iter().map(Wide::to_f64).collect(),
            };
            Ok((span.index, numbers))
        };
        let make = |spans: Vec<Span>| spans.iter().map(rounded).collect();
        let take = |blocks: Vec<(usize, Vec<f64>)>| {
            for (index, numbers) in blocks {
                write_impossible_before(out, job.position(index))?;
                out.write_all(bytemuck::cast_slice(&numbers))?;
            }
            Ok(())
        };
        report::in_batches(&job.data, |it| steps.wanted(it), (1 << 19) / self.width(), make, take)?;
        Ok(write_impossible_before(out, job.count())?)
    }

    pub fn write(&self, report: &mut Report) -> Result<()> {
        if report.format == Format::Json { self.json(report) } else { self.table(report) }?;
        if self.is_out_of_range.load(Ordering::Relaxed) && !report.format.is_for_people() {
            note_exponents();
        }
        Ok(())
    }

    fn json(&self, report: &mut Report) -> Result<()> {
        let (steps, job) = (self.steps, self.steps.job);
        let result = |index: usize| {
            let wanted = steps.wanted(&job.data[index]);
            let values = move |range: Range<usize>| {
                let block = self.precise_block(&steps.span(index, range.clone()))?;
                Ok(BlockJson {
                    block,
                    steps: range.len(),
                    states: self.states(),
                    is_xi: self.is_xi(),
                })
            };
            let times = json::times(&job.data[index], wanted.clone());
            Ok(TableJson { times, values: json::by_range(wanted, self.batch_width(), values) })
        };
        let sequences = json::sequences(job, |it| it.len() * self.batch_width(), result);
        report.json_sequences(json::States { states: &job.model().states }, sequences)
    }

    fn table(&self, report: &mut Report) -> Result<()> {
        let (job, format, states) = (self.steps.job, report.format, self.states());
        let values = ValueColumns::new(format, job.model(), &job.columns);
        let names = Label::each(format, &job.model().states);
        let title = |name: &String| if self.is_xi() { format!("to {name}") } else { name.clone() };
        let columns = (values.columns().chain(self.is_xi().then(|| Column::text("from"))))
            .chain(job.model().states.iter().map(title).map(Column::number));
        report.steps(
            job,
            |it| self.steps.wanted(it),
            columns,
            self.batch_width(),
            |span, rows| {
                let (block, mut cells) = (self.precise_block(span)?, 0..states);
                for step in span.steps.clone() {
                    for from in &names[..self.rows_in_a_step()] {
                        let row = values.write(rows.at(step), &span.sequence.values, step);
                        if self.is_xi() {
                            row.label(from);
                        }
                        match &block {
                            Block::Plain(gamma) => row.numbers(&gamma.flat()[cells.clone()]),
                            Block::Logs(logs) => {
                                logs[cells.clone()].iter().fold(row, |row, &it| row.nats(it))
                            }
                            Block::Wide(wide) => {
                                wide[cells.clone()].iter().fold(row, |row, &it| row.wide(it))
                            }
                        }
                        .end();
                        cells = cells.end..cells.end + states;
                    }
                }
                Ok(())
            },
        )
    }
}

/// An array with a row for each step, or for ξ a matrix.
struct BlockJson {
    block: Block,
    steps: usize,
    states: usize,
    is_xi: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum RowJson<'a, W> {
    Plain(&'a [f64]),
    Wide(W),
}

impl Serialize for BlockJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let states = self.states;
        let row = |row: usize| match &self.block {
            Block::Plain(gamma) => RowJson::Plain(gamma.row(row)),
            Block::Logs(logs) => RowJson::Plain(&logs[row * states..][..states]),
            Block::Wide(wide) => RowJson::Wide(Array(move || {
                wide[row * states..][..states].iter().copied().map(WideNumber)
            })),
        };
        let matrix = |step: usize| Array(move || (step * states..(step + 1) * states).map(row));
        if self.is_xi {
            serializer.collect_seq((0..self.steps).map(matrix))
        } else {
            serializer.collect_seq((0..self.steps).map(row))
        }
    }
}
