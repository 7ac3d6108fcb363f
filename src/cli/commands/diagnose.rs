//! `diagnose`: whether the model is any good.

use serde_json::{Value, json};

use crate::cli::Result;
use crate::cli::flags::{FormatFlag, Inputs};
use crate::cli::job::Job;
use crate::cli::report::Report;
use crate::engine::diagnose::{Diagnosis, Finding, Residuals, StateUse};
use crate::files::output::{Column, Format, ValueColumns};
use crate::model::Model;
use crate::tui::wrap;

/// The most symbols that people are shown.
const SYMBOLS: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hmm-tui diagnose earthquakes")]
pub struct Diagnose {
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    inputs: Inputs,
}

impl Diagnose {
    pub fn run(self) -> Result<()> {
        let mut job = self.inputs.load()?;
        let frozen = job.frozen.clone();
        let found = job.run_on_possible("diagnosing", 12, |engine, data| {
            engine.diagnose_frozen(data, &frozen)
        })?;
        let columns = ValueColumns::new(Format::Table, job.model(), &job.columns).titles;
        Report::print(self.format.format, |report| match report.format {
            Format::Json => report.json(&json(job.model(), &found, &columns)),
            _ => tables(report, &job, &found, &columns),
        })
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, each: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(each).collect()
}

fn json(model: &Model, found: &Diagnosis, columns: &[String]) -> Value {
    json!({
        "findings": list(&found.findings, |it| json!({
            "topic": it.topic.name(), "verdict": it.verdict.name(), "sentence": it.sentence,
        })),
        "residuals": list(&found.residuals, |it| json!({
            "column": columns[it.column], "count": it.count,
            "mean": it.mean, "deviation": it.deviation,
            "quantiles": list(&it.quantiles, |at| json!({ "expected": at.expected, "observed": at.observed })),
            "autocorrelation": it.autocorrelation, "band": it.band, "evidence": it.evidence,
            "outliers": list(&it.outliers, |at| json!({
                "sequence": at.sequence + 1, "step": at.step + 1, "value": at.value, "residual": at.residual,
            })),
        })),
        "frequencies": list(&found.frequencies, |it| json!({
            "symbol": model.symbols().map(|symbols| &symbols[it.symbol]),
            "predicted": it.predicted, "observed": it.observed,
        })),
        "states": list(model.states.iter().zip(&found.states), |(name, StateUse { share, stays })| json!({
            "name": name, "share": share, "stays": stays.count,
            "seen_stay": stays.seen_mean, "implied_stay": stays.implied_mean,
            "lengths": list(&stays.bins, |bin| json!({
                "from": bin.lengths.start(), "to": bin.lengths.end(),
                "seen": bin.seen, "implied": bin.implied,
            })),
        })),
        "gain": found.gain.map(|it| json!({
            "log_likelihood": it.model.log_likelihood, "one_state": it.one_state.log_likelihood,
            "nats": it.nats(),
        })),
        "held_out": found.held_out.map(|it| json!({
            "trained_steps": it.trained_steps, "steps": it.steps,
            "refitted": it.refitted, "given": it.given, "one_state": it.one_state,
        })),
    })
}

fn tables(report: &mut Report, job: &Job, found: &Diagnosis, columns: &[String]) -> Result<()> {
    // Lines are kept within a terminal of 80 columns.
    let cells = if report.format == Format::Table { 57 } else { usize::MAX };
    let mut table = report.table(["verdict", "topic", "finding"].map(Column::text))?;
    for Finding { topic, verdict, sentence } in &found.findings {
        let mut heads = [verdict.name(), topic.name()];
        for line in wrap(sentence, cells) {
            let [verdict, topic] = std::mem::take(&mut heads);
            table.row()?.text(verdict).text(topic).text(line.trim_end()).end();
        }
    }
    table.finish()?;
    // A CSV file holds one table.
    if !report.format.is_for_people() || found.states.is_empty() {
        return Ok(());
    }
    let titled = |first: &str, numbers: &[&str]| {
        Vec::from_iter(
            [Column::text(first)].into_iter().chain(numbers.iter().map(|&it| Column::number(it))),
        )
    };

    let mut table = report.table(titled("state", &["share", "stays", "mean stay", "implied"]))?;
    for (name, StateUse { share, stays }) in job.model().states.iter().zip(&found.states) {
        let lacking = if stays.bins.is_empty() { f64::NAN } else { f64::INFINITY };
        let means = [stays.seen_mean.unwrap_or(f64::NAN), stays.implied_mean.unwrap_or(lacking)];
        table.row()?.text(name).number(*share).count(stays.count).numbers(&means).end();
    }
    table.finish()?;

    if let Some(symbols) = job.model().symbols().filter(|_| !found.frequencies.is_empty()) {
        let mut table = report.table(titled("symbol", &["observed", "predicted"]))?;
        for it in found.frequencies.iter().take(SYMBOLS) {
            table
                .row()?
                .text(&symbols[it.symbol])
                .count(it.observed as usize)
                .number(it.predicted)
                .end();
        }
        table.finish()?;
        if symbols.len() > SYMBOLS {
            report.sentence(format!(
                "These are the {SYMBOLS} commonest of {} symbols.",
                symbols.len()
            ))?;
        }
    }
    if !found.residuals.is_empty() {
        let titles = ["count", "mean", "deviation", "lowest", "highest", "lag-1 correlation"];
        let mut table = report.table(titled("residuals", &titles))?;
        for Residuals { column, count, mean, deviation, quantiles, autocorrelation, .. } in
            found.worst_first()
        {
            let ends = [quantiles.first(), quantiles.last()]
                .map(|end| end.map_or(f64::NAN, |it| it.observed));
            let row =
                table.row()?.text(&columns[*column]).count(*count).numbers(&[*mean, *deviation]);
            row.numbers(&ends).number(autocorrelation.first().copied().unwrap_or(f64::NAN)).end();
        }
        table.finish()?;
    }
    Ok(())
}
