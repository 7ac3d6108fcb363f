//! `score`: the likelihood of the data.

use serde::Serialize;
use serde_json::json;

use crate::cli::Result;
use crate::cli::flags::{FormatFlag, Inputs};
use crate::cli::job::Job;
use crate::cli::report::{Report, nats};
use crate::engine;
use crate::files::output::json::Array;
use crate::files::output::{Column, Format};
use crate::model::{Criteria, Sequence, counted};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hmm-tui score weather --obs 'walk shop clean'")]
pub struct Score {
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    inputs: Inputs,
}

impl Score {
    pub fn run(self) -> Result<()> {
        let job = self.inputs.load()?;
        let scores = job.scores()?;
        let total = Criteria {
            log_likelihood: scores.iter().map(|score| score.log_likelihood).sum(),
            parameters: job.model().free_parameters(&job.frozen),
            steps: job.steps(),
        };
        let write = if self.format.format == Format::Json { json } else { table };
        Report::print(self.format.format, |report| write(report, &job, &scores, total))
    }
}

#[derive(Serialize)]
struct SequenceJson<'a> {
    name: &'a str,
    steps: usize,
    log_likelihood: f64,
    impossible_at: Option<usize>,
}

fn json<'a>(
    report: &mut Report,
    job: &'a Job,
    scores: &[engine::Score],
    total: Criteria,
) -> Result<()> {
    let entry = |(sequence, score): (&'a Sequence, &engine::Score)| SequenceJson {
        name: &sequence.name,
        steps: sequence.len(),
        log_likelihood: score.log_likelihood,
        impossible_at: score.impossible_at.map(|step| step + 1),
    };
    let header = json!({
        "log_likelihood": total.log_likelihood, "steps": total.steps, "parameters": total.parameters,
        "aic": total.aic(), "bic": total.bic(),
    });
    report.json_sequences(header, Array(|| job.data.iter().zip(scores).map(entry)))
}

fn table(report: &mut Report, job: &Job, scores: &[engine::Score], total: Criteria) -> Result<()> {
    let (model, for_people) = (job.model(), report.format.is_for_people());
    let titles = match (for_people, model.normalized, model.emissions.is_density()) {
        (false, ..) => ["log_likelihood", "per_step", "likelihood", "impossible_at"],
        (_, false, _) => ["ln Z", "per step", "total weight Z", "impossible at"],
        (_, _, true) => ["ln P", "per step", "density", "impossible at"],
        _ => ["ln P", "per step", "P", "impossible at"],
    };
    let lists_impossible = !for_people || scores.iter().any(|score| score.impossible_at.is_some());
    let numbers = titles.into_iter().take(3 + usize::from(lists_impossible)).map(Column::number);
    let columns = [Column::text("sequence"), Column::number("steps")].into_iter().chain(numbers);
    let mut table = report.table(columns)?;
    for (sequence, &engine::Score { log_likelihood, impossible_at }) in job.data.iter().zip(scores)
    {
        let row = table.row()?.text(&sequence.name).count(sequence.len()).nats(log_likelihood);
        row.number(log_likelihood / sequence.len() as f64).exp(log_likelihood);
        match impossible_at {
            Some(step) => row.count(step + 1).end(),
            None if lists_impossible => row.blank().end(),
            None => row.end(),
        }
    }
    table.finish()?;
    if scores.len() > 1 {
        let (steps, sum) = (counted(total.steps, "step"), nats(total.log_likelihood));
        report.sentence(format!(
            "{} = {sum} in all, over {steps} in {} sequences.",
            titles[0],
            scores.len()
        ))?;
    }
    if total.log_likelihood.is_finite() && model.normalized {
        let (aic, bic) = (nats(total.aic()), nats(total.bic()));
        report.sentence(format!(
            "With {}, AIC = {aic} and BIC = {bic}.",
            counted(total.parameters, "parameter")
        ))?;
    }
    Ok(())
}
