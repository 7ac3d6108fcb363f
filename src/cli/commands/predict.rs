//! `predict`: the steps past the end of the data.

use rayon::prelude::*;

use crate::cli::Result;
use crate::cli::flags::{FormatFlag, Inputs, count};
use crate::cli::input::Job;
use crate::cli::report::{Json, Report, Seen, Stub};
use crate::engine::spans::in_order;
use crate::engine::{Engine, EngineError, Filter, Forecast};
use crate::files::output::{Column, Format, Label, Rows};
use crate::math::{Matrix, significant};
use crate::model::{Model, Sequence};

/// The most symbols that get a column each in a table for people.
const SYMBOLS: usize = 12;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hmm-tui predict weather --obs 'walk shop clean' --steps 3")]
pub struct Predict {
    /// How many steps to forecast
    #[arg(long, value_name = "K", default_value = "1", value_parser = count(1, 1_000_000_000))]
    steps: usize,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    inputs: Inputs,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let job = self.inputs.load()?;
        let filters: Vec<Filter> = job.run("filtering", 1, |engine| {
            let each = job.data.par_iter().enumerate().map(|(index, it)| filter(engine, index, it));
            each.collect::<Vec<_>>().into_iter().collect()
        })?;
        // A model that has no forecast is refused before anything is written.
        Forecast::after(&filters[0])?;
        let write = if self.format.format == Format::Json { json } else { table };
        Report::print(self.format.format, |report| write(report, &job, &filters, self.steps))
    }
}

fn filter(engine: &Engine, index: usize, sequence: &Sequence) -> Result<Filter, EngineError> {
    let mut filter = Filter::new(engine);
    let piece = ((1 << 17) / engine.model().states.len()).max(256);
    for start in (0..sequence.len()).step_by(piece) {
        match filter.push(&sequence.slice(start..sequence.len().min(start + piece))) {
            Err(EngineError::Impossible { step, .. }) => {
                Err(EngineError::Impossible { sequence: index, step })
            }
            other => other,
        }?;
    }
    Ok(filter)
}

/// The states' forecasts for `steps` steps, in pieces, each with the steps that come before it.
fn pieces(filter: &Filter, steps: usize) -> Result<impl Iterator<Item = (usize, Matrix)>> {
    let (model, mut forecast) = (filter.engine().model(), Forecast::after(filter)?);
    let states = model.states.len();
    let size = ((1 << 15) / (states + model.symbols().map_or(1, |symbols| symbols.len()))).max(1);
    Ok((0..steps).step_by(size).map(move |before| {
        let rows = forecast.by_ref().take(size.min(steps - before));
        (before, Matrix::from_flat(states, rows.flatten().collect()))
    }))
}

/// The key of what the steps are expected to show, if the model says.
fn shown(model: &Model) -> Option<&'static str> {
    model
        .expected(&model.start)
        .map(|_| if model.symbols().is_some() { "symbols" } else { "means" })
}

fn json(report: &mut Report, job: &Job, filters: &[Filter], steps: usize) -> Result<()> {
    let (model, mut top) = (job.model(), Json::default());
    top.key("states").value(&model.states[..]);
    if let Some(symbols) = model.symbols() {
        top.key("symbols").value(&symbols[..]);
    }
    let keys = ["states"].into_iter().chain(shown(model));
    report.sequences(top, |report, json| {
        for (sequence, filter) in job.data.iter().zip(filters) {
            json.open('{').key("name").text(&sequence.name);
            for key in keys.clone() {
                let make = |(_, states): (usize, Matrix)| -> Result<Json> {
                    let mut piece = Json::default();
                    for row in states.rows() {
                        let expected = (key != "states").then(|| model.expected(row)).flatten();
                        piece.numbers(expected.as_deref().unwrap_or(row));
                    }
                    Ok(piece)
                };
                json.key(key).open('[');
                in_order(pieces(filter, steps)?, make, |piece| {
                    Ok(report.spill(json.append(&piece))?)
                })?;
                json.close(']');
            }
            json.close('}');
        }
        Ok(())
    })
}

fn table(report: &mut Report, job: &Job, filters: &[Filter], steps: usize) -> Result<()> {
    let (model, format) = (job.model(), report.format);
    let vocabulary = model.symbols().filter(|it| it.len() > SYMBOLS && format.is_for_people());
    let shown: Vec<Column> = match model.symbols() {
        _ if vocabulary.is_some() => vec![Column::text("likeliest symbols")],
        Some(symbols) => {
            symbols.iter().map(|name| Column::number(format!("shows {name}"))).collect()
        }
        None => {
            let titles = Seen::new(format, model, &job.columns).titles.into_iter();
            titles.map(|name| Column::number(format!("mean {name}"))).collect()
        }
    };
    let stub = Stub::new(format, &job.data);
    let stub = Stub { timed: false, last: stub.last + steps, ..stub };
    if let [Sequence { times: Some(times), .. }] = &job.data[..] {
        report.say(format!(
            "The data ends at step {}, {}.",
            times.len(),
            times.get(times.len() - 1)
        ))?;
    }
    let states = model.states.iter().map(Column::number);
    let mut table = report.table(stub.columns().chain(states).chain(shown))?;
    for (sequence, filter) in job.data.iter().zip(filters) {
        let name = Label::new(format, &sequence.name);
        let make = |(before, states): (usize, Matrix)| -> Result<Rows> {
            let mut rows = Rows::new(format);
            for (step, shares) in (sequence.len() + before..).zip(states.rows()) {
                let row = stub.write(&mut rows, &name, step, "").numbers(shares);
                let expected = model.expected(shares).unwrap_or_default();
                match vocabulary {
                    Some(symbols) => row.text(&likeliest(symbols, &expected)).end(),
                    None => row.numbers(&expected).end(),
                }
            }
            Ok(rows)
        };
        in_order(pieces(filter, steps)?, make, |rows| Ok(table.write(&rows)?))?;
    }
    Ok(table.finish()?)
}

/// The five likeliest of more than five `symbols`, with their chances.
fn likeliest(symbols: &[String], chances: &[f64]) -> String {
    let mut order: Vec<usize> = (0..symbols.len()).collect();
    let by_chance = |&a: &usize, &b: &usize| chances[b].total_cmp(&chances[a]).then(a.cmp(&b));
    let (best, ..) = order.select_nth_unstable_by(5, by_chance);
    best.sort_by(by_chance);
    let shown = |&at: &usize| format!("{} {}", symbols[at], significant(chances[at], 3));
    best.iter().map(shown).collect::<Vec<_>>().join(", ")
}
