//! `summary`: each parameter with its standard error and interval.

use serde_json::{Value, json};

use crate::cli::flags::{FormatFlag, Inputs};
use crate::cli::job::Job;
use crate::cli::progress::Progress;
use crate::cli::report::{Report, nats};
use crate::cli::{Failure, Result, failure};
use crate::engine::{self, Estimate, Held, Interval, TrainError, Uncertainty, Watch, frozen_parts};
use crate::explain::CovariateValues;
use crate::files::model_json_frozen;
use crate::files::output::{Column, Format};
use crate::math::significant;
use crate::model::{Frozen, counted};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hmm-tui train nile -o nile.toml\n  hmm-tui summary nile.toml")]
pub struct Summary {
    #[command(flatten)]
    uncertainty: UncertaintyFlags,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    inputs: Inputs,
}

// The flags that choose how standard errors are computed.
#[derive(clap::Args)]
pub struct UncertaintyFlags {
    /// The confidence level of the intervals
    #[arg(long, default_value_t = 0.95, value_name = "P")]
    level: f64,
    /// Use a parametric bootstrap with this many samples, instead of the observed information
    #[arg(long, value_name = "B")]
    bootstrap: Option<usize>,
    /// The random seed of the bootstrap
    #[arg(long, default_value_t = 0, requires = "bootstrap")]
    seed: u64,
    /// Parameters that were held fixed in training, named as for `train`
    #[arg(long, value_name = "WHAT")]
    freeze: Vec<String>,
}

impl UncertaintyFlags {
    /// The parameters that the model file or `--freeze` names as frozen.
    pub fn frozen(&self, job: &Job) -> Result<Frozen> {
        let mut frozen = job.frozen.clone();
        for target in &self.freeze {
            frozen.0.extend(
                frozen_parts(job.model(), target).map_err(|it| Failure::input(it.problem))?,
            );
        }
        Ok(frozen)
    }

    /// Computes the summary. The outer error is for invalid flags, and the inner one for a model
    /// that has no summary on this data.
    fn summary(&self, job: &Job) -> Result<Result<engine::Summary, TrainError>> {
        let Self { level, bootstrap, seed, .. } = *self;
        let frozen = self.frozen(job)?;
        let watch = Watch::default();
        // A refit takes some tens of updates. The information matrix takes a pass for each
        // parameter.
        let passes =
            bootstrap.map_or(job.model().parameters() + 10, |samples| samples.saturating_mul(20));
        let _progress = Progress::following(
            "estimating",
            watch.clone(),
            job.steps().saturating_mul(2 * passes),
        );
        let uncertainty = Uncertainty { level, bootstrap, seed, frozen };
        uncertainty.check()?;
        Ok(engine::summary(job.model(), &job.data, &uncertainty, &watch))
    }

    /// The summary, or the reason that there is none, for a command that can continue without it.
    pub fn try_summary(&self, job: &Job) -> Result<Result<engine::Summary, String>> {
        Ok(self.summary(job)?.map_err(|error| error.to_string()))
    }
}

impl Summary {
    pub fn run(self) -> Result<()> {
        let mut job = self.inputs.load()?;
        job.keep_possible()?;
        let (summary, bootstrap) = (self.uncertainty.summary(&job)?, self.uncertainty.bootstrap);
        let summary = summary.map_err(|error| Failure::from_training(error, &job.data))?;
        let covariates = CovariateValues::of_summary(&summary, &job.data);
        Report::print(self.format.format, |report| match report.format {
            Format::Json => report.json(&as_json(&summary, &covariates)),
            _ => table(report, &summary, &covariates, bootstrap),
        })?;
        failure::note(&summary.notes);
        Ok(())
    }
}

fn as_json(summary: &engine::Summary, covariates: &CovariateValues) -> Value {
    let shaped = |part: fn(Interval) -> f64| {
        let mut keys = model_json_frozen(&summary.shaped(part), &summary.frozen);
        // A model writes a stationary start as a keyword, but its entries have standard errors too.
        keys["start"] = json!(summary.shaped(part).start);
        keys
    };
    let derived = |estimates: &[Estimate]| {
        let each = |part: fn(Interval) -> f64| -> Vec<_> {
            estimates.iter().map(|it| it.interval.map(part)).collect()
        };
        json!({
            "estimates": estimates.iter().map(|it| it.value).collect::<Vec<_>>(),
            "standard_errors": each(|it| it.standard_error),
            "lower": each(|it| it.lower),
            "upper": each(|it| it.upper),
        })
    };
    let criteria = summary.criteria;
    json!({
        "log_likelihood": criteria.log_likelihood,
        "parameters": criteria.parameters,
        "aic": criteria.aic(),
        "bic": criteria.bic(),
        "level": summary.level,
        "model": model_json_frozen(&summary.model, &summary.frozen),
        "standard_errors": shaped(|it| it.standard_error),
        "lower": shaped(|it| it.lower),
        "upper": shaped(|it| it.upper),
        "dwell": derived(&summary.stays),
        "stationary": derived(&summary.shares),
        "at_covariates": covariates,
        "notes": summary.notes,
    })
}

fn table(
    report: &mut Report,
    summary: &engine::Summary,
    covariates: &CovariateValues,
    bootstrap: Option<usize>,
) -> Result<()> {
    let percent = significant(100.0 * summary.level, 6);
    let titles = match report.format.is_for_people() {
        true => ["estimate".into(), "std. error".into(), format!("{percent}% from"), "to".into()],
        false => ["estimate", "standard_error", "lower", "upper"].map(String::from),
    };
    let numbers = titles.into_iter().map(Column::number);
    let columns =
        [Column::text("parameter")].into_iter().chain(numbers).chain([Column::text("note")]);
    let mut table = report.table(columns)?;
    for line in summary.lines() {
        let row = table.row()?.text(&line.label).number(line.estimate.value);
        let row = match line.estimate.interval {
            Some(Interval { standard_error, lower, upper }) => {
                row.numbers(&[standard_error, lower, upper])
            }
            None => row.blank().blank().blank(),
        };
        row.text(line.held.map_or("", Held::label)).end();
    }
    table.finish()?;
    if let Some(sentence) = covariates.summary_sentence() {
        report.result_sentence(&sentence)?;
    }
    let criteria = summary.criteria;
    report.sentence(format!(
        "ln P = {} with {}: AIC = {} and BIC = {}.",
        nats(criteria.log_likelihood),
        counted(criteria.parameters, "parameter"),
        nats(criteria.aic()),
        nats(criteria.bic())
    ))?;
    Ok(report.sentence(match bootstrap {
        Some(samples) => format!("The errors come from {samples} refits of samples of the model."),
        None => "The errors come from the observed information.".into(),
    })?)
}
