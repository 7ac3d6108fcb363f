//! `--follow`: the filtered probabilities of each step as it arrives, in constant memory.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cli::failure::{Impossibility, note};
use crate::cli::flags::Inputs;
use crate::cli::input::open_model;
use crate::cli::report::Report;
use crate::cli::{Failure, Result};
use crate::engine::{Engine, EngineError, Filter, Method};
use crate::files::data::{Piece, Stream};
use crate::files::output::{Column, Format, IndexColumns, Label, ValueColumns};
use crate::math::Matrix;
use crate::model::{Sequence, Split};

/// Some new steps of one sequence.
struct Update {
    sequence: Sequence,
    /// How many steps came before these.
    before: usize,
    /// The filtered probabilities, with a row for each step.
    probabilities: Matrix,
    /// Whether the step after these is impossible, which ends the sequence.
    is_impossible: bool,
}

/// Filters a stream. An impossible sequence is followed up to its first impossible step.
struct Follower {
    engine: Engine,
    stream: Stream,
    pieces: std::vec::IntoIter<Piece>,
    /// The filter of each open sequence, or `None` once it is impossible.
    filters: BTreeMap<usize, Option<Filter>>,
    /// Whether the stream may hold several sequences.
    has_several: bool,
    /// Whether a sequence may continue after another has begun.
    is_interleaved: bool,
    /// How many sequences have begun, and how many of those are impossible.
    begun: usize,
    impossible: usize,
    /// The error of the first impossible sequence. It is returned only if all are impossible.
    failure: Option<Failure>,
}

impl Follower {
    fn next(&mut self) -> Result<Option<Update>> {
        if !self.has_several {
            self.failure.take().map_or(Ok(()), Err)?;
        }
        loop {
            if let Some(piece) = self.pieces.next() {
                match self.filter(piece)? {
                    Some(update) => return Ok(Some(update)),
                    None => continue,
                }
            }
            let Some(batch) = self.stream.next_batch()? else {
                let failure = self.failure.take().filter(|_| self.impossible == self.begun);
                return failure.map_or(Ok(None), Err);
            };
            note(&batch.notes);
            self.pieces = batch.pieces.into_iter();
        }
    }

    fn filter(&mut self, Piece { index, sequence }: Piece) -> Result<Option<Update>> {
        if !self.is_interleaved {
            self.filters.retain(|&open, _| open == index);
        }
        self.begun = self.begun.max(index + 1);
        self.has_several |= index > 0;
        let entry = self.filters.entry(index).or_insert_with(|| Some(Filter::new(&self.engine)));
        let Some(filter) = entry else { return Ok(None) };
        let before = filter.steps();
        let step = match filter.push(&sequence) {
            Err(EngineError::Impossible { step, .. }) => step,
            other => {
                let probabilities = other?;
                return Ok(Some(Update { sequence, before, probabilities, is_impossible: false }));
            }
        };
        let impossibility =
            Impossibility::new(&sequence, self.has_several.then_some(index), before, step);
        note(
            self.has_several
                .then(|| format!("{}, and the rest of it is left out", impossibility.cause)),
        );
        self.failure.get_or_insert_with(|| impossibility.into());
        let sequence = sequence.slice(0..step - before);
        let probabilities = filter.push(&sequence)?;
        (*entry, self.impossible) = (None, self.impossible + 1);
        Ok(Some(Update { sequence, before, probabilities, is_impossible: true }))
    }
}

pub fn run(report: &mut Report, inputs: Inputs) -> Result<()> {
    let feed = inputs.flags.sources(inputs.data)?;
    let (source, model) = (feed.stream("--follow")?, open_model(&inputs.model)?.model);
    let (flags, remembered) = (&feed.options.reading, model.reading.clone());
    let is_interleaved = flags.by.is_some() || remembered.by.is_some();
    let is_split = flags.split.or(remembered.split).is_some_and(|split| split != Split::None);
    let follower = Follower {
        stream: Stream::open(source, &model, &feed.options, true)?,
        engine: Engine::new(model),
        pieces: Default::default(),
        filters: BTreeMap::new(),
        has_several: is_interleaved || is_split,
        is_interleaved,
        begun: 0,
        impossible: 0,
        failure: None,
    };
    match report.format {
        Format::Json => json(report, follower),
        _ => table(report, follower),
    }
}

#[derive(Serialize)]
struct Step<'a> {
    name: &'a Label,
    step: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<&'a str>,
    state: &'a Label,
    filter: &'a [f64],
}

/// Writes one JSON object on each line, since a stream may never end.
fn json(report: &mut Report, mut follower: Follower) -> Result<()> {
    let states = Label::each(Format::Json, &follower.engine.model().states);
    while let Some(Update { sequence, before, probabilities, is_impossible }) = follower.next()? {
        let name = &Label::new(Format::Json, &sequence.name);
        for (row, filter) in probabilities.rows().enumerate() {
            let time = sequence.times.as_ref().map(|times| times.get(row));
            let state = &states[Method::pick(filter.iter().copied())];
            report.json(&Step { name, step: before + row + 1, time, state, filter })?;
        }
        if is_impossible && follower.has_several {
            let step = before + sequence.len() + 1;
            report.json(&serde_json::json!({ "name": sequence.name, "impossible_at": step }))?;
        }
        report.flush()?;
    }
    Ok(())
}

fn table(report: &mut Report, mut follower: Follower) -> Result<()> {
    let (model, format) = (follower.engine.model().clone(), report.format);
    let mut next = follower.next()?;
    let timed = next.as_ref().is_some_and(|first| first.sequence.times.is_some());
    let named = follower.has_several || !format.is_for_people();
    let index = IndexColumns { named, timed, last: 999_999 };
    let (values, states) = (
        ValueColumns::new(format, &model, &model.column_titles()),
        Label::each(format, &model.states),
    );
    // Rows are written before later ones are known, so each column starts at its greatest width.
    let filter = model.states.iter().map(|name| Column::number(name).with_room(1, 10));
    let widest = states.iter().map(Label::width).max().unwrap_or(0);
    let state = Column::text("state").with_room(0, widest);
    let mut table =
        report.table(index.columns().chain(values.wide_columns()).chain([state]).chain(filter))?;
    while let Some(Update { sequence, before, probabilities, .. }) = next {
        let name = Label::new(format, &sequence.name);
        for (step, filter) in probabilities.rows().enumerate() {
            let time = sequence.times.as_ref().map_or("", |times| times.get(step));
            let row = index.write(table.row()?, &name, before + step, time);
            let state = &states[Method::pick(filter.iter().copied())];
            values.write(row, &sequence.values, step).label(state).numbers(filter).end();
        }
        table.flush()?;
        next = follower.next()?;
    }
    Ok(table.finish()?)
}
