//! `--follow`: the filter of each step as it arrives, in constant memory.

use std::collections::BTreeMap;

use crate::cli::failure::note;
use crate::cli::flags::Inputs;
use crate::cli::input::open_model;
use crate::cli::report::{Json, Report, Seen, Stub};
use crate::cli::{Failure, Result};
use crate::engine::{Engine, EngineError, Filter, Method};
use crate::files::data::{Piece, Stream};
use crate::files::output::{Column, Format, Label};
use crate::math::Matrix;
use crate::model::{Sequence, Split};

/// Some new steps of one sequence.
struct Arrival {
    sequence: Sequence,
    /// The steps that came before these.
    before: usize,
    /// The filter at each step.
    shares: Matrix,
}

/// Filters a stream. Every step before an impossible one is handed over before the error.
struct Follower {
    engine: Engine,
    stream: Stream,
    pieces: std::vec::IntoIter<Piece>,
    filters: BTreeMap<usize, Filter>,
    /// Whether a sequence may go on after another has begun.
    interleaved: bool,
    fault: Option<Failure>,
}

impl Follower {
    fn next(&mut self) -> Result<Option<Arrival>> {
        self.fault.take().map_or(Ok(()), Err)?;
        let Piece { index, mut sequence } = loop {
            if let Some(piece) = self.pieces.next() {
                break piece;
            }
            let Some(batch) = self.stream.next_batch()? else { return Ok(None) };
            note(&batch.notes);
            self.pieces = batch.pieces.into_iter();
        };
        if !self.interleaved {
            self.filters.retain(|&open, _| open == index);
        }
        let filter = self.filters.entry(index).or_insert_with(|| Filter::new(&self.engine));
        let before = filter.steps();
        let shares = match filter.push(&sequence) {
            Err(EngineError::Impossible { step, .. }) => {
                let time = sequence.times.as_ref().map(|times| times.get(step - before));
                self.fault = Some(Failure::impossible(&sequence.name, step, time));
                sequence = sequence.slice(0..step - before);
                filter.push(&sequence)
            }
            other => other,
        }?;
        Ok(Some(Arrival { sequence, before, shares }))
    }
}

pub fn run(report: &mut Report, inputs: Inputs) -> Result<()> {
    let feed = inputs.flags.feed(inputs.data)?;
    let (source, model) = (feed.stream("--follow")?, open_model(&inputs.model)?.model);
    let (ours, its) = (&feed.options.reading, model.reading.clone());
    let interleaved = ours.by.is_some() || its.by.is_some();
    let is_split = ours.split.or(its.split).is_some_and(|split| split != Split::None);
    let stream = Stream::open(source, &model, &feed.options, true)?;
    let (engine, pieces, filters) = (Engine::new(model), Default::default(), BTreeMap::new());
    let follower = Follower { engine, stream, pieces, filters, interleaved, fault: None };
    match report.format {
        Format::Json => json(report, follower),
        _ => table(report, follower, interleaved || is_split),
    }
}

/// One object to a line, since the whole never ends.
fn json(report: &mut Report, mut follower: Follower) -> Result<()> {
    let states = Label::each(Format::Json, &follower.engine.model().states);
    while let Some(Arrival { sequence, before, shares }) = follower.next()? {
        let (mut json, name) = (Json::default(), [Label::new(Format::Json, &sequence.name)]);
        for (step, shares) in shares.rows().enumerate() {
            json.open('{').key("name").label(&name, Some(0)).key("step").count(before + step + 1);
            if let Some(times) = &sequence.times {
                json.key("time").text(times.get(step));
            }
            json.key("state").label(&states, Some(Method::pick(shares.iter().copied())));
            json.key("filter").numbers(shares).close('}').end_line();
        }
        report.finish(&json)?;
    }
    Ok(())
}

fn table(report: &mut Report, mut follower: Follower, several: bool) -> Result<()> {
    let (model, format) = (follower.engine.model().clone(), report.format);
    let mut next = follower.next()?;
    let timed = next.as_ref().is_some_and(|first| first.sequence.times.is_some());
    let stub = Stub { named: several || !format.is_for_people(), timed, last: 999_999 };
    let (seen, states) = (Seen::new(format, &model, &[]), Label::each(format, &model.states));
    // Rows go out before later ones are known, so there is room for the widest from the start.
    let shares = model.states.iter().map(|name| Column::number(name).with_room(1, 10));
    let widest = states.iter().map(Label::width).max().unwrap_or(0);
    let state = Column::text("state").with_room(0, widest);
    let mut table =
        report.table(stub.columns().chain(seen.roomy_columns()).chain([state]).chain(shares))?;
    while let Some(Arrival { sequence, before, shares }) = next {
        let name = Label::new(format, &sequence.name);
        for (step, shares) in shares.rows().enumerate() {
            let time = sequence.times.as_ref().map_or("", |times| times.get(step));
            let row = stub.write(table.row()?, &name, before + step, time);
            let state = &states[Method::pick(shares.iter().copied())];
            seen.write(row, &sequence.values, step).label(state).numbers(shares).end();
        }
        table.flush()?;
        next = follower.next()?;
    }
    Ok(table.finish()?)
}
