//! `info`: the properties of a model that need no data.

use std::io;
use std::path::PathBuf;

use serde_json::json;

use crate::cli::Result;
use crate::cli::flags::FormatFlag;
use crate::cli::input::open_model;
use crate::cli::report::Report;
use crate::explain::CovariateValues;
use crate::files::output::{Column, Format};
use crate::model::{Entry, Model, Section, Table, counted};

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
        let file = open_model(&self.model)?;
        let (parameters, model) = (file.model.free_parameters(&file.frozen), file.model);
        let stationary = model.long_run_shares();
        let dwell: Vec<_> = (0..model.states.len()).map(|state| model.dwell(state)).collect();
        let covariates = CovariateValues::of_transitions(&model, &[]);
        Report::print(self.format.format, |report| {
            match report.format {
                Format::Json => report.json(&json!({
                    "name": model.name,
                    "states": model.states[..],
                    "emissions": model.emissions.kind().name(),
                    "parameters": parameters,
                    "stationary": stationary,
                    "dwell": dwell,
                    "at_covariates": covariates,
                }))?,
                _ => table(report, &model, parameters, &stationary, &dwell)?,
            }
            Ok(describe_covariates(report, &model, &covariates)?)
        })
    }
}

fn table(
    report: &mut Report,
    model: &Model,
    parameters: usize,
    classes: &[Vec<f64>],
    dwell: &[Option<f64>],
) -> Result<()> {
    model.name.iter().chain(&model.description).try_for_each(|text| report.sentence(text))?;
    let observations = match model.symbols() {
        Some(symbols) => counted(symbols.len(), "symbol"),
        None => counted(model.emissions.columns().unwrap_or(0), "column"),
    };
    let stays = model.transitions.durations().map(|it| format!(", with {} stays", it.kind()));
    let (states, parameters) =
        (counted(model.states.len(), "state"), counted(parameters, "parameter"));
    let (kind, stays) = (model.emissions.kind(), stays.unwrap_or_default());
    report.sentence(format!("{states}, {kind} over {observations}{stays}: {parameters}."))?;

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
    if report.format.is_for_people() {
        parameter_table(report, model)?;
    }

    if classes.len() > 1 {
        report.sentence(
            "The chain has several closed classes, each with its own stationary distribution.",
        )?;
    }
    if !model.normalized {
        report.sentence(
            "The model holds weights; these figures scale each row of transitions to sum to 1.",
        )?;
    } else if model.end.is_some() {
        report.sentence("These figures assume that the sequence does not stop.")?;
    }
    Ok(())
}

/// States the covariate values at which the stationary distribution and the stays hold.
fn describe_covariates(
    report: &mut Report,
    model: &Model,
    covariates: &CovariateValues,
) -> io::Result<()> {
    if covariates.is_empty() {
        return Ok(());
    }
    report.result_sentence(&format!(
        "The stationary shares and expected stays are at the covariates' centres: {covariates}."
    ))?;
    if !model.transitions_follow_a_cycle() {
        return report.sentence("`summary` gives them at the covariates' means in some data.");
    }
    report.result_sentence(
        "The transitions follow a cycle. With its cosine and sine both at 0, these figures are \
         for no point of the cycle: its effects are averaged out.",
    )?;
    report.sentence("`plot --show effects` draws the transitions and the shares over the cycle.")
}

/// The most parameters, or the most states, that are listed as rows.
const MAX_PARAMETERS: usize = 40;
/// The most states that are listed as columns. With more, the table is transposed, and has at most
/// this many parameters.
const MAX_TABLE_COLUMNS: usize = 10;

/// Writes each state's parameters and the effects on them. The start and the transition
/// probabilities are included only if they have effects. Nothing is written if there are too many
/// states.
pub fn parameter_table(report: &mut Report, model: &Model) -> io::Result<()> {
    let is_shown = |table: &Table| {
        let varies = model.effects.on(table.base()).next().is_some();
        table.section() != Section::Chain || varies || *table == Table::TransitionRates
    };
    let tables = model.tables().into_iter().filter(is_shown);
    let narrow = tables.filter(|&table| model.width(table) <= MAX_PARAMETERS);
    let entries = narrow.flat_map(|table| (0..model.width(table)).map(move |at| table.at(0, at)));
    // A covariance matrix is symmetric, so one triangle is enough.
    let is_first = |it: &Entry| {
        model
            .copies(*it)
            .iter()
            .all(|copy| copy.state > 0 || copy >= it || copy.table.term().is_some())
    };
    let shown: Vec<Entry> = entries.filter(is_first).collect();
    if shown.is_empty() || model.states.len() > MAX_PARAMETERS {
        return Ok(());
    }
    let label = |entry: &Entry| parameter_label(model, *entry);
    let value = |entry: &Entry, state| {
        // Training leaves values such as 1e-308 where the estimate is 0.
        Some(model.get(Entry { state, ..*entry })).filter(|it| it.abs() > 1e-200).unwrap_or(0.0)
    };
    let states = 0..model.states.len();
    let limit = if states.len() <= MAX_TABLE_COLUMNS { MAX_PARAMETERS } else { MAX_TABLE_COLUMNS };
    let (shown, rest) = shown.split_at(shown.len().min(limit));
    if states.len() <= MAX_TABLE_COLUMNS {
        let titles = model.states.iter().map(Column::number);
        let mut table = report.table([Column::text("parameter")].into_iter().chain(titles))?;
        for entry in shown {
            let values: Vec<f64> = states.clone().map(|state| value(entry, state)).collect();
            table.row()?.text(&label(entry)).numbers(&values).end();
        }
        table.finish()?;
    } else {
        let titles = shown.iter().map(label).map(Column::number);
        let mut table = report.table([Column::text("state")].into_iter().chain(titles))?;
        for state in states {
            let values: Vec<f64> = shown.iter().map(|entry| value(entry, state)).collect();
            table.row()?.text(&model.states[state]).numbers(&values).end();
        }
        table.finish()?;
    }
    match rest.len() {
        0 => Ok(()),
        more => report.sentence(format!("The model file has {more} more for each state.")),
    }
}

/// The name of the parameter in the column of `entry`, such as `step mean` or `move to high ~
/// water`.
fn parameter_label(model: &Model, entry: Entry) -> String {
    let base = entry.table.base();
    let Some(parameter) = model.parameter(base) else { return model.short_key(entry.table) };
    let within = if parameter.shape.is_empty() || model.width(base) == 1 {
        String::new()
    } else {
        model.column_label(base, entry.column)
    };
    let (owner, label) =
        (base.column().map(|at| model.data_column(at)), parameter.definition.label);
    let name = match (base.section(), owner) {
        (Section::Chain, _) if within.is_empty() => base.key().into(),
        (Section::Chain, _) => {
            format!("{} to {within}", if parameter.is_simplex() { "move" } else { "rate" })
        }
        (Section::Durations, _) => format!("duration {} {within}", base.key()),
        (_, Some(owner)) if parameter.is_simplex() => format!("P({owner}={within})"),
        (_, Some(owner)) => format!("{owner} {}", base.key()),
        _ if model.symbols().is_some() => format!("P({within})"),
        _ => format!("{within} {label}"),
    };
    match entry.table.term() {
        Some(term) => format!("{} ~ {}", name.trim(), model.terms()[term].name),
        None => name.trim().into(),
    }
}
