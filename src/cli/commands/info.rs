//! `info`: what a model says by itself, with no data.

use std::path::PathBuf;

use serde_json::json;

use crate::cli::Result;
use crate::cli::flags::FormatFlag;
use crate::cli::input::open_model;
use crate::cli::report::Report;
use crate::files::output::{Column, Format};
use crate::model::{Model, counted};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hmm-tui info weather")]
pub struct Info {
    /// A model file (.toml or .json), or a built-in model's name
    model: PathBuf,
    #[command(flatten)]
    format: FormatFlag,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let model = open_model(&self.model)?.model;
        let stationary = model.long_run_shares();
        let dwell: Vec<_> = (0..model.states.len()).map(|state| model.dwell(state)).collect();
        Report::print(self.format.format, |report| match report.format {
            Format::Json => report.json(&json!({
                "name": model.name,
                "states": model.states[..],
                "emissions": model.emissions.kind().name(),
                "parameters": model.parameters(),
                "stationary": stationary,
                "dwell": dwell,
            })),
            _ => table(report, &model, &stationary, &dwell),
        })
    }
}

fn table(
    report: &mut Report,
    model: &Model,
    classes: &[Vec<f64>],
    dwell: &[Option<f64>],
) -> Result<()> {
    model.name.iter().chain(&model.description).try_for_each(|text| report.say(text))?;
    let shows = match model.symbols() {
        Some(symbols) => counted(symbols.len(), "symbol"),
        None => counted(model.emissions.columns().unwrap_or(0), "column"),
    };
    let stays = model.transitions.durations().map(|law| format!(", with {} stays", law.kind()));
    let (states, parameters) =
        (counted(model.states.len(), "state"), counted(model.parameters(), "parameter"));
    let (kind, stays) = (model.emissions.kind(), stays.unwrap_or_default());
    report.say(format!("{states}, {kind} over {shows}{stays}: {parameters}."))?;

    let titles = (1..=classes.len()).map(|class| match classes.len() {
        1 => "stationary".to_owned(),
        _ => format!("stationary {class}"),
    });
    let stay = if report.format.is_for_people() { "expected stay" } else { "dwell" };
    let titles = ["start".into()].into_iter().chain(titles).chain([stay.into()]);
    let mut table =
        report.table([Column::text("state")].into_iter().chain(titles.map(Column::number)))?;
    for (state, name) in model.states.iter().enumerate() {
        let row = table.row()?.text(name).number(model.start[state]);
        let row = classes.iter().fold(row, |row, shares| row.number(shares[state]));
        row.number(dwell[state].unwrap_or(f64::INFINITY)).end();
    }
    table.finish()?;

    if classes.len() > 1 {
        report.say(
            "The chain settles in one of several closed classes, each with its own long run.",
        )?;
    }
    if !model.normalized {
        report.say(
            "The model holds weights; these figures scale each row of transitions to sum to 1.",
        )?;
    } else if model.end.is_some() {
        report.say("These figures assume that the sequence does not stop.")?;
    }
    Ok(())
}
